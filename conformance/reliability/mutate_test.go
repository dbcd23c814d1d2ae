package reliability

import (
	"maps"
	"net/http"
	"net/url"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/fake-emr/fake-emr/internal/server"
	"github.com/fake-emr/fake-emr/internal/tour"
)

func TestTourCallsEveryOperation(t *testing.T) {
	t.Parallel()
	steps := tour.Steps()
	for _, service := range server.Services() {
		for _, op := range service.Operations {
			if !slices.ContainsFunc(steps, func(s tour.Step) bool { return s.Service == service.Name && s.Operation == op.Name }) {
				t.Errorf("internal/tour/tour.txt lacks %s %s", service.Name, op.Name)
			}
		}
	}
}

// Each member of each valid request is dropped, emptied, and given wrong types and extreme
// values. A refusal must change nothing. What is accepted must survive reads and time.
func TestMutatedRequests(t *testing.T) {
	t.Parallel()
	_, c := start(t, server.Options{})
	ok(t, c.Control(http.MethodPost, "clock/pause", ""))
	lap, accepted, refused := tour.NewLap(1), 0, 0
	reads := map[string][]tour.Step{}
	for _, step := range tour.Steps() {
		if step.Reads() {
			reads[step.Service] = append(reads[step.Service], step)
		}
	}
	for _, step := range tour.Steps() {
		valid, before := lap.Request(step), snapshot(t, c)
		for _, request := range mutations(valid) {
			reply := survive(t, c, request)
			if reply.Status != http.StatusOK || step.Reads() {
				refused++
				if snapshot(t, c) != before {
					t.Fatalf("%s %.2000s: answered %d %s, and changed the account", step.Name(), request.Input, reply.Status, reply.Body)
				}
				continue
			}
			accepted++
			for _, read := range reads[step.Service] {
				survive(t, c, lap.Request(read))
			}
			advance(t, c, "2h")
			ok(t, c.Control(http.MethodPut, "snapshot", before))
		}
		check(t, lap.Take(step, c.Send(valid)))
	}
	t.Logf("%d mutations were accepted, and %d were refused or only read", accepted, refused)
	if accepted < 100 || refused < 1000 {
		t.Error("too few mutations of one kind to prove anything")
	}
}

// survive sends a request that may be nonsense, and requires a 200 or a 4xx.
func survive(t testing.TB, c tour.Client, request tour.Request) (reply tour.Reply) {
	t.Helper()
	defer func() {
		if failure := recover(); failure != nil {
			t.Errorf("%s %s %.2000s: panic: %v\n%s", request.Service, request.Operation, request.Input, failure, debug.Stack())
			t.FailNow()
		}
	}()
	if reply = c.Send(request); reply.Status != http.StatusOK && (reply.Status < 400 || reply.Status > 499) {
		t.Fatalf("%s %s %.2000s: %d %s", request.Service, request.Operation, request.Input, reply.Status, reply.Body)
	}
	return reply
}

func mutations(valid tour.Request) (all []tour.Request) {
	with := func(input string) {
		mutated := valid
		mutated.Input = input
		all = append(all, mutated)
	}
	if valid.Service == "emr-serverless" {
		for _, label := range []string{"applicationId", "jobRunId", "sessionId", "resourceArn"} {
			mutated := valid
			mutated.Labels = maps.Clone(valid.Labels)
			mutated.Labels[label] = "0 \xff/.."
			all = append(all, mutated)
		}
	}
	if strings.HasPrefix(valid.Input, "{") {
		with(valid.Input[:len(valid.Input)/2])
		for _, variant := range jsonVariants(valid.Input) {
			with(variant)
		}
		return all
	}
	form, isQuery := strings.CutPrefix(valid.Input, "?")
	values, _ := url.ParseQuery(form)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		for _, value := range [][]string{nil, {""}, {"x\x00<\xff"}, {"-1"}, {"99999999999"}, {strings.Repeat("x", 3000)}} {
			changed := maps.Clone(values)
			changed[name] = value
			with(map[bool]string{true: "?"}[isQuery] + changed.Encode())
		}
	}
	return all
}

// absent stands for a member or item that is left out.
type absent struct{}

func jsonVariants(text string) (texts []string) {
	var document any
	if json.Unmarshal([]byte(text), &document) != nil {
		return nil
	}
	for _, variant := range variants(document) {
		if data, err := json.Marshal(variant, json.Deterministic(true)); err == nil {
			texts = append(texts, string(data))
		}
	}
	return texts
}

// variants returns copies of a value with one thing changed.
func variants(value any) (all []any) {
	switch v := value.(type) {
	case map[string]any:
		all = append(all, map[string]any{}, 1)
		for _, name := range slices.Sorted(maps.Keys(v)) {
			for _, variant := range append(variants(v[name]), absent{}) {
				changed := maps.Clone(v)
				if changed[name] = variant; variant == any(absent{}) {
					delete(changed, name)
				}
				all = append(all, changed)
			}
		}
	case []any:
		all = append(all, []any{}, []any{nil}, slices.Concat(v, v), "x")
		for i := range v {
			for _, variant := range variants(v[i]) {
				changed := slices.Clone(v)
				changed[i] = variant
				all = append(all, changed)
			}
		}
	case string:
		all = append(all, "", "no such\u0001<thing>", strings.Repeat("9", 11000), true)
		for _, inner := range jsonVariants(v) { // Cloud Control carries documents as strings
			all = append(all, inner)
		}
	case float64:
		all = append(all, 0, -1, 1<<31-1, 1e18, "x")
	case bool:
		all = append(all, !v, "x")
	}
	return all
}

// FuzzRequests sends any input to any operation of an account that has one of everything.
func FuzzRequests(f *testing.F) {
	_, c := start(f, server.Options{})
	ok(f, c.Control(http.MethodPost, "clock/pause", ""))
	steps, lap := tour.Steps(), tour.NewLap(1)
	check(f, lap.Walk(c, tour.Building()))
	for i, step := range steps {
		f.Add(uint(i), lap.Request(step).Input)
	}
	before := snapshot(f, c)
	f.Fuzz(func(t *testing.T, which uint, input string) {
		request := lap.Request(steps[which%uint(len(steps))])
		if query, isQuery := strings.CutPrefix(input, "?"); isQuery {
			values, _ := url.ParseQuery(query)
			input = "?" + values.Encode()
		}
		request.Input = input
		reply := survive(t, c, request)
		if snapshot(t, c) == before {
			return
		}
		if reply.Status != http.StatusOK {
			t.Fatalf("%s was refused with %s, and changed the account", request.Operation, reply.Body)
		}
		advance(t, c, "2h")
		ok(t, c.Control(http.MethodPut, "snapshot", before))
	})
}

// FuzzControl sends any body to the control calls that take one, and any header to the router.
func FuzzControl(f *testing.F) {
	_, c := start(f, server.Options{})
	lap := tour.NewLap(1)
	check(f, lap.Walk(c, tour.Building()))
	resource := "resources/" + lap["cluster"]
	paths := []string{"rules", "clock/advance", "snapshot", resource + "/load", resource + "/kill", resource + "/reclaim", "resources/" + lap["stepId"] + "/fail"}
	for i, body := range []string{
		"rules:\n- match: {name: a*}\n  fail: {exitCode: 2}", `{"by":"10m"}`, `{"format":1,"rows":[{"key":2,"kind":"cluster","data":{}}]}`,
		`{"demand":3,"metrics":{"a":1}}`, `{"instances":["i-1"]}`, `{"count":1}`, `{"exitCode":3}`,
	} {
		f.Add(uint(i), body, "AWS4-HMAC-SHA256 Credential=123456789012/20270101/us-east-1/sts/aws4_request")
	}
	before := snapshot(f, c)
	f.Fuzz(func(t *testing.T, which uint, body, authorization string) {
		request := c.HTTP(tour.EMR("ListClusters", `{"Marker":"`+body+`"}`))
		request.Header.Set("Authorization", authorization)
		replies := []tour.Reply{c.Do(request), c.Control(http.MethodGet, "calls", ""), c.Control(http.MethodPost, paths[which%uint(len(paths))], body)}
		for _, reply := range replies {
			if reply.Status >= http.StatusInternalServerError {
				t.Fatalf("%d %s", reply.Status, reply.Body)
			}
		}
		ok(t, c.Control(http.MethodPost, "reset", ""))
		ok(t, c.Control(http.MethodPut, "snapshot", before))
	})
}

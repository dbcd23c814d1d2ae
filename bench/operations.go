package main

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fake-emr/fake-emr/internal/testbin"
	"github.com/fake-emr/fake-emr/internal/tour"
)

// account is a server with state of some size. The small one still has full pages, so that like is compared with like.
type account struct {
	*target
	oldest, stepped, step, wide, app, run string
	times                                 map[string][]time.Duration
}

func (s *session) fillAccount(clusters, steps, nodes, others int) *account {
	a := &account{target: s.fake("--in-memory"), times: map[string][]time.Duration{}}
	for range 60 { // older than all the rest, so a filter must find them behind those
		ok(a.Send(tour.EMR("TerminateJobFlows", `{"JobFlowIds":["`+fillClusters(a.Client, 1)+`"]}`)))
	}
	a.oldest, a.stepped = fillClusters(a.Client, clusters), fillClusters(a.Client, 1)
	a.step = fillSteps(a.Client, a.stepped, steps)
	a.wide = ok(a.Send(tour.EMR("RunJobFlow", strings.Replace(tour.ThreeNodes, ":3,", ":"+strconv.Itoa(nodes)+",", 1)))).Text("JobFlowId")
	a.app = fill(a.Client, others, func(i string) tour.Request { return tour.CreateApplication("filler" + i) }).Text("applicationId")
	a.run = fill(a.Client, clusters, func(i string) tour.Request { return tour.StartJobRun(a.app, i) }).Text("jobRunId")
	ok(a.Send(tour.Serverless("ListJobRuns", "", a.app)))
	for _, step := range tour.Steps() {
		if slices.Contains([]string{"CreateRole", "CreatePolicy", "CreateInstanceProfile", "CreateVpc", "CreateSecurityConfiguration"}, step.Operation) {
			fill(a.Client, others, func(i string) tour.Request { return tour.NewLap(1e6 + must(strconv.Atoi(i))).Request(step) })
		}
	}
	return a
}

func (a *account) time(name string, fn func()) { a.times[name] = append(a.times[name], timed(fn)) }

// reads are those whose cost could grow with the state that was filled in.
func (a *account) reads() map[string]tour.Request {
	return map[string]tour.Request{
		"DescribeCluster, the oldest":     tour.OnCluster("DescribeCluster", a.oldest),
		"DescribeCluster, many steps":     tour.OnCluster("DescribeCluster", a.stepped),
		"DescribeCluster, many nodes":     tour.OnCluster("DescribeCluster", a.wide),
		"ListClusters":                    tour.EMR("ListClusters", `{}`),
		"ListClusters, a rare state":      tour.EMR("ListClusters", `{"ClusterStates":["TERMINATED"]}`),
		"DescribeStep, many steps":        tour.EMR("DescribeStep", `{"ClusterId":"`+a.stepped+`","StepId":"`+a.step+`"}`),
		"ListSteps, many steps":           tour.OnCluster("ListSteps", a.stepped),
		"ListSteps, an absent state":      tour.EMR("ListSteps", `{"ClusterId":"`+a.stepped+`","StepStates":["FAILED"]}`),
		"ListInstances, many nodes":       tour.OnCluster("ListInstances", a.wide),
		"ListInstanceGroups, many nodes":  tour.OnCluster("ListInstanceGroups", a.wide),
		"GetJobRun, many runs":            tour.Serverless("GetJobRun", "", a.app, a.run),
		"ListJobRuns, many runs":          tour.Serverless("ListJobRuns", "", a.app),
		"ListJobRuns, by state and mode":  tour.Serverless("ListJobRuns", "?states=FAILED&states=SUCCESS&mode=BATCH", a.app),
		"ListApplications, many of those": tour.Serverless("ListApplications", ""),
	}
}

// controls calls the control API and each subcommand. It leaves the rules and the clock's state as they were.
func (a *account) controls() {
	held := func() string { return ok(a.Send(tour.AddSteps(a.oldest, 1))).Text("StepIds") }
	control := func(method, path, body string) {
		name := strings.NewReplacer(a.oldest, "ID", a.step, "ID").Replace(path)
		a.time("control "+method+" "+name, func() { ok(a.Control(method, path, body)) })
	}
	command := func(name string, args ...string) {
		cmd := exec.Command(must(testbin.Binary()), append(strings.Fields(name), args...)...)
		cmd.Env = testbin.Environment(a.URL)
		a.time("command "+name, func() { check(cmd.Run()) })
	}
	control(http.MethodGet, "health", "")
	control(http.MethodPost, "clock/pause", "")
	control(http.MethodPost, "clock/advance", `{"by":"1s"}`)
	control(http.MethodPost, "rules", `{"rules":[{"hold":"RUNNING"}]}`)
	command("fail", held())
	command("finish", held())
	command("release", held())
	control(http.MethodDelete, "rules", "")
	control(http.MethodPut, "resources/"+a.oldest+"/load", `{"demand":3}`)
	control(http.MethodGet, "resources/"+a.step+"/logs", "")
	control(http.MethodGet, "events?resource="+a.step, "")
	control(http.MethodGet, "calls", "")
	command("clock advance", "3s")
	command("clock resume")
	command("logs", a.step)
	for _, name := range []string{"health", "env", "rules", "status", "calls", "events", "exec -- true"} {
		command(name)
	}
}

// operations times every operation over HTTP, one at a time, on a small server and a large one in turn.
func (s *session) operations() {
	fmt.Printf("Large: %d clusters, %d steps on one, %d nodes in one, %[1]d job runs in one application, and %[2]d each of applications, roles and VPCs. Small: 100 of each.\n",
		100_000*s.scale, 10_000*s.scale, 2000*s.scale)
	both := []*account{s.fillAccount(100, 100, 100, 100), s.fillAccount(100_000*s.scale, 10_000*s.scale, 2000*s.scale, 10_000*s.scale)}
	for _, name := range slices.Sorted(maps.Keys(both[0].reads())) {
		requests := []tour.Request{both[0].reads()[name], both[1].reads()[name]}
		for range 1001 {
			for i, a := range both {
				a.time(name, func() { ok(a.Send(requests[i])) })
			}
		}
	}
	compare("Reads of the state that grew", both, 20)

	steps := tour.Steps()
	for n := range 151 {
		laps := []tour.Lap{tour.NewLap(n), tour.NewLap(n)}
		for _, step := range steps {
			for i, a := range both {
				var reply tour.Reply
				request := laps[i].Request(step)
				a.time(step.Name(), func() { reply = a.Send(request) })
				check(laps[i].Take(step, reply))
			}
		}
	}
	compare("Every operation", both, 6)

	for range 9 {
		for _, a := range both {
			a.controls()
		}
	}
	compare("The control API and subcommands", both, 4)

	for _, a := range both { // these handle a whole account, and so grow with it
		var snapshot string
		a.time("control GET snapshot", func() { snapshot = ok(a.Control(http.MethodGet, "snapshot", "")).Body })
		if s.scale == 1 { // a larger one is past the limit on an import
			a.time("control PUT snapshot", func() { ok(a.Control(http.MethodPut, "snapshot", snapshot)) })
		}
		a.time("control POST reset", func() { ok(a.Control(http.MethodPost, "reset", "")) })
	}
	compare("Whole accounts", both, 3)
}

// compare prints the worst ratios and the slowest calls of what has been timed since the last time.
func compare(title string, both []*account, show int) {
	small, large := both[0].times, both[1].times
	growth := func(name string) float64 { return ratio(median(large[name]), median(small[name])) }
	names := slices.SortedFunc(maps.Keys(small), func(a, b string) int { return cmp.Compare(growth(b), growth(a)) })
	fmt.Printf("\n%s (%d): median ratio of large to small %.2f. The worst ratios, then the slowest:\n", title, len(names), growth(names[len(names)/2]))
	worst := slices.Clone(names[:min(show, len(names))])
	rest := names[len(worst):]
	slices.SortFunc(rest, func(a, b string) int { return cmp.Compare(median(large[b]), median(large[a])) })
	for _, name := range append(worst, rest[:min(show, len(rest))]...) {
		report("  "+name, "%.2f× (%v, from %v)", growth(name), median(large[name]).Round(time.Microsecond), median(small[name]).Round(time.Microsecond))
	}
	clear(small)
	clear(large)
}

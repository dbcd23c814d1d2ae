package reliability

import (
	"bytes"
	"compress/gzip"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	gocmp "github.com/google/go-cmp/cmp"

	"github.com/fake-emr/fake-emr/internal/server"
	"github.com/fake-emr/fake-emr/internal/state"
	"github.com/fake-emr/fake-emr/internal/tour"
)

var newFixture = flag.Bool("new-fixture", false, "write the fixture of the current store format; never for a format that has been released")

// fixture is a store as some version wrote it, with what that version answered from it.
type fixture struct {
	Store   []byte
	Lap     tour.Lap
	Answers []answer
}

type answer struct {
	Service, Operation, Input string
	Body                      any
}

// repeatable reports whether a step's answer holds no fresh token or request id.
func repeatable(s tour.Step) bool {
	return s.Reads() && !s.Refused && !slices.ContainsFunc([]string{"URL", "Endpoint", "Dashboard", "Credentials"}, func(word string) bool {
		return s.Service != "ec2" && strings.Contains(s.Operation, word)
	})
}

func bodyOf(reply tour.Reply) any {
	if decoded := reply.JSON(); decoded != nil {
		return decoded
	}
	return regexp.MustCompile(`(?i)<requestId>[^<]*`).ReplaceAllString(reply.Body, "")
}

func writeFixture(t *testing.T, path string) {
	t.Helper()
	var f fixture
	f.Store = read(t, filled(t, func(c tour.Client, lap tour.Lap) {
		ok(t, c.Control(http.MethodPost, "rules", `{"rules":[{"fail":{"attempts":1,"message":"m"},"duration":"1m"}]}`))
		job := tour.StartJobRun(lap["applicationId"], "retried")
		job.Input = strings.Replace(job.Input, "{", `{"retryPolicy":{"maxAttempts":2},`, 1)
		lap["retried"] = ok(t, c.Send(job)).Text("jobRunId")
		f.Lap = lap
		for _, step := range slices.DeleteFunc(tour.Building(), func(s tour.Step) bool { return !repeatable(s) }) {
			if request := lap.Request(step); c.Send(request).Status == http.StatusOK {
				f.Answers = append(f.Answers, answer{request.Service, request.Operation, request.Input, bodyOf(c.Send(request))})
			}
		}
	}))
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	check(t, json.MarshalWrite(zip, f))
	check(t, zip.Close())
	check(t, os.WriteFile(path, packed.Bytes(), 0o600))
}

// Every format's fixture must open and answer as it did, and its work in flight must carry on.
func TestFixtureStoresOpen(t *testing.T) {
	t.Parallel()
	path := func(format int) string { return fmt.Sprintf("testdata/store-format-%d.json.gz", format) }
	if *newFixture {
		writeFixture(t, path(state.Format))
	}
	for format := 1; format <= state.Format; format++ {
		zip, err := gzip.NewReader(bytes.NewReader(read(t, path(format))))
		check(t, err)
		var f fixture
		check(t, json.UnmarshalRead(zip, &f))
		dir := t.TempDir()
		check(t, os.WriteFile(filepath.Join(dir, state.FileName), f.Store, 0o600))
		_, c := start(t, server.Options{DataDir: dir})
		if len(f.Answers) < 60 {
			t.Fatalf("the fixture has only %d answers", len(f.Answers))
		}
		for _, want := range f.Answers {
			if strings.Contains(want.Operation, "Release") || want.Operation == "ListSupportedInstanceTypes" || want.Operation == "DescribeType" {
				continue // these come from the program, not the store
			}
			got := bodyOf(ok(t, c.Send(tour.Request{Service: want.Service, Operation: want.Operation, Input: want.Input, Labels: f.Lap})))
			if diff := gocmp.Diff(want.Body, got); diff != "" {
				t.Errorf("format %d, %s:\n%s", format, want.Operation, diff)
			}
		}
		advance(t, c, "3m")
		run := ok(t, c.Send(tour.Serverless("GetJobRun", "", f.Lap["applicationId"], f.Lap["retried"])))
		if run.Text("state") != "SUCCESS" || !strings.Contains(run.Body, `"attempt":2`) {
			t.Errorf("format %d: the job run in flight became %s", format, run.Body)
		}
	}
}

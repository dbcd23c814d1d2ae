package conformance

import (
	"bytes"
	stdjson "encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"
	"github.com/go-json-experiment/json"

	"github.com/fake-emr/fake-emr/emrtest"
	"github.com/fake-emr/fake-emr/internal/server"
	"github.com/fake-emr/fake-emr/internal/tour"
)

func (w *world) stateOfCluster(id string) types.ClusterState {
	return must(w.emr.DescribeCluster(w.Context(), &emr.DescribeClusterInput{ClusterId: &id})).Cluster.Status.State
}

func (w *world) addPlainSteps(cluster string, n int) []string {
	steps := make([]types.StepConfig, n)
	for i := range steps {
		steps[i] = types.StepConfig{Name: new("step"), ActionOnFailure: types.ActionOnFailureContinue, HadoopJarStep: &types.HadoopJarStepConfig{Jar: new("job.jar")}}
	}
	return must(w.emr.AddJobFlowSteps(w.Context(), &emr.AddJobFlowStepsInput{JobFlowId: &cluster, Steps: steps})).StepIds
}

func (w *world) raw() tour.Client { return tour.Remote(w.fake.URL) }

func TestClockMovesOneAccount(t *testing.T) {
	runPaused(t, func(w *world) {
		other := w.using(w.fake.Account("111111111111"), "us-east-1")
		start := w.fake.Clock().Now
		mine, theirs := w.launchPlain("mine"), other.launchPlain("theirs")
		w.equal(w.fake.Clock(), emrtest.Clock{Now: start, Paused: true, Next: start.Add(23 * time.Second), Timing: "realistic"})

		// The instances come to exist after 23 s, but that is no event.
		w.equal(w.fake.AdvanceToNextEvent().Now, start.Add(270*time.Second))
		w.equal(w.fake.Advance(time.Minute-time.Millisecond).Paused, true)
		w.restart()
		w.equal(w.stateOfCluster(mine), types.ClusterStateStarting)
		w.fake.Advance(time.Millisecond)
		w.equal(w.stateOfCluster(mine), types.ClusterStateWaiting)
		w.equal(other.stateOfCluster(theirs), types.ClusterStateStarting)

		// With nothing left but an expiry, the next event is none.
		must(w.emr.TerminateJobFlows(w.Context(), &emr.TerminateJobFlowsInput{JobFlowIds: []string{mine}}))
		ended := w.fake.AdvanceToNextEvent().Now
		w.equal(w.fake.AdvanceToNextEvent(), emrtest.Clock{Now: ended, Paused: true, Timing: "realistic"})
		w.equal(w.stateOfCluster(mine), types.ClusterStateTerminated)
	})
}

func TestClockResumesWhereItStood(t *testing.T) {
	inBubble(t, func(w *world) {
		start := w.fake.Clock().Now
		w.fake.Pause()
		cluster := w.launchPlain("c")
		step := w.addPlainSteps(cluster, 1)[0]
		time.Sleep(time.Hour)
		must(w.emr.DescribeStep(w.Context(), &emr.DescribeStepInput{ClusterId: &cluster, StepId: &step}))
		w.equal(w.states(step, "EMR Step Status Change"), []string{"PENDING", "RUNNING"})

		// Nothing looks at the step from here on: it finishes by itself, and the stream says so.
		w.fake.Resume()
		event := w.fake.WaitForEvent(w.Context(), func(e emrtest.Event) bool { return e.Detail["state"] == "COMPLETED" })
		w.equal(event.Time, start.Add(2*time.Second))
		w.equal(time.Since(start), time.Hour+2*time.Second)

		w.fake.Advance(48 * time.Hour)
		response, err := w.fake.Config().HTTPClient.Do(must(http.NewRequestWithContext(w.Context(), http.MethodGet, w.fake.URL+"/applications", nil)))
		w.ok(err)
		w.ok(response.Body.Close())
		w.equal(response.Header.Get("Date"), time.Now().UTC().Format(http.TimeFormat))
	})
}

func TestClockADayOfStepsInOneAdvance(t *testing.T) {
	runPaused(t, func(w *world) {
		for range 4 { // a cluster takes 256 at a time
			w.addPlainSteps(w.launchPlain("c"), 250)
		}
		w.fake.Advance(24 * time.Hour)
		completed := 0
		for _, event := range w.fake.Events() {
			if event.Detail["state"] == "COMPLETED" {
				completed++
			}
		}
		w.equal(completed, 1000)
	})
}

func TestControlRefusals(t *testing.T) {
	run(t, func(w *world) {
		cluster := w.launchPlain("c")
		for _, test := range []struct {
			method, path, body string
			status             int
			want               string
		}{
			{"POST", "clock/advance", `{}`, 400, `give either {\"by\": \"10m\"} or {\"next\": true}`},
			{"POST", "clock/advance", `{"by":"soon"}`, 400, `line 1: by: must be a duration such as`},
			{"POST", "clock/advance", `{"by":"-1s"}`, 400, "moves forward only"},
			{"POST", "clock/advance", `{"by":"9000h"}`, 400, "366 days"},
			{"GET", "reset", "", 405, "does not take GET"},
			{"GET", "nothing", "", 404, "has no /_fake/nothing"},
			{"GET", "clock?account=12", "", 400, "account must be 12 digits"},
			{"GET", "events?after=x", "", 400, "after must be a whole number"},
			{"POST", "rules", "rules:\n  - hold: RUNNING\n  - fial: {}\n", 400, "line 3: rules[1].fial: unknown field"},
			{"PUT", "rules", strings.Repeat(" ", 2<<20), 413, "larger than 1 MiB"},
			{"POST", "resources/j-NONE/release", "", 404, "has no resource"},
			{"POST", "resources/" + cluster + "/release", "", 409, "has no hold"},
			{"POST", "resources/" + cluster + "/fail", "", 400, "is of kind cluster"},
			{"PUT", "snapshot", "{}", 400, "it has format 0"},
			{"PUT", "snapshot", strings.Replace(string(w.fake.Snapshot()), "WAITING", "RUNNING", 1), 400, "checksum does not match"},
		} {
			if reply := w.raw().Control(test.method, test.path, test.body); reply.Status != test.status || !strings.Contains(reply.Body, test.want) {
				w.Errorf("%s %s: got %d %s, want %d %s", test.method, test.path, reply.Status, reply.Body, test.status, test.want)
			}
		}
		w.equal(len(w.fake.Rules()), 0)
		w.equal(w.stateOfCluster(cluster), types.ClusterStateWaiting)
	})
}

func TestResetIsPerAccount(t *testing.T) {
	atStartUp := func(o *server.Options) { o.Rules = must(server.ParseRules([]byte(`rules: [{name: file, fail: {}}]`))) }
	run(t, func(w *world) {
		other := w.using(w.fake.Account("111111111111"), "us-east-1")
		other.launchPlain("theirs")
		first := w.launchPlain("mine")
		w.fake.AddRules(emrtest.Rule{Name: "test", Succeed: true})
		w.equal([]string{w.fake.Rules()[0].Name, w.fake.Rules()[1].Name}, []string{"test", "file"})
		w.fake.Pause()
		w.fake.Reset()
		w.equal([]int{len(w.fake.Events()), len(w.fake.Calls("*")), len(w.fake.Rules())}, []int{0, 0, 1})
		w.restart()
		w.equal(w.fake.Clock().Paused, false)
		w.equal(w.clusterNames(), []string(nil))
		w.equal(other.clusterNames(), []string{"theirs"})
		w.equal(w.launchPlain("again"), first) // the same seed gives the same ids
	}, atStartUp)
}

func TestSnapshotMovesBetweenAccounts(t *testing.T) {
	runPaused(t, func(w *world) {
		cluster := w.launchPlain("kept")
		w.fake.AddRules(emrtest.Rule{Fail: &emrtest.Failure{}})
		saved, at := w.fake.Snapshot(), w.fake.Clock()
		w.launchPlain("later")
		w.fake.Advance(time.Hour)

		other := w.using(w.fake.Account("111111111111"), "us-east-1")
		var reformatted bytes.Buffer
		w.ok(stdjson.Indent(&reformatted, saved, "", "\t"))
		other.fake.Restore([]byte("\ufeff" + strings.ReplaceAll(reformatted.String(), "\n", "\r\n")))
		w.fake.Restore(saved)
		w.restart()
		for _, account := range []*world{w, other} {
			w.equal(account.clusterNames(), []string{"kept"})
			w.equal(account.fake.Clock(), at)
			w.equal(len(account.fake.Rules()), 1)
			account.fake.Advance(6 * time.Minute)
			w.equal(account.stateOfCluster(cluster), types.ClusterStateWaiting)
		}
		described := must(other.emr.DescribeCluster(w.Context(), &emr.DescribeClusterInput{ClusterId: &cluster}))
		w.equal(*described.Cluster.ClusterArn, "arn:aws:elasticmapreduce:us-east-1:111111111111:cluster/"+cluster)
	})
}

func TestCallLogHasInputsButNoSecrets(t *testing.T) {
	run(t, func(w *world) {
		in := plainLaunch("c")
		in.KerberosAttributes = &types.KerberosAttributes{Realm: new("REALM"), KdcAdminPassword: new("hunter2")}
		in.Configurations = []types.Configuration{{Classification: new("hive-site"), Properties: map[string]string{"javax.jdo.option.ConnectionPassword": "hunter2"}}}
		in.Steps = []types.StepConfig{{Name: new("s"), HadoopJarStep: &types.HadoopJarStepConfig{
			Jar: new("j"), Args: []string{"--password", "hunter2", "--conf", "fs.s3a.secret.key=hunter2", "postgres://me:hunter2@db/x", "plain"},
			Properties: []types.KeyValue{{Key: new("api_token"), Value: new("hunter2")}},
		}}}
		must(w.emr.RunJobFlow(w.Context(), in))
		w.invalidRequest(errorOf(w.emr.DescribeCluster(w.Context(), &emr.DescribeClusterInput{ClusterId: new("j-1")})), "Cluster id…")

		calls := w.fake.Calls("*")
		text := fmt.Sprint(calls[0].Input)
		if strings.Contains(text, "hunter2") || !strings.Contains(text, "Realm:REALM") || !strings.Contains(text, "plain") {
			w.Errorf("the input is logged as %s", text)
		}
		failed := calls[1]
		failed.Time, failed.Millis = time.Time{}, 0
		w.equal(failed, emrtest.Call{
			Seq: 2, Service: "elasticmapreduce", Operation: "DescribeCluster", Region: "us-east-1", Status: 400,
			Error: "InvalidRequestException", Message: "Cluster id 'j-1' is not valid.", Input: map[string]any{"ClusterId": "j-1"},
		})
	})
}

func TestLogsAreBounded(t *testing.T) {
	t.Parallel()
	s := must(server.New(server.Options{}))
	defer s.Close(0)
	w, c := &world{T: t}, tour.InProcess(s)
	const launches = 2600
	for range launches {
		c.Send(tour.EMR("RunJobFlow", tour.ThreeNodes))
	}
	for log, want := range map[string][2]float64{"calls": {launches, 1000}, "events": {launches * 8, 20_000}} {
		answer := c.Control(http.MethodGet, log, "").JSON()
		kept, _ := answer[log].([]any)
		w.equal([]any{answer["last"], float64(len(kept)), answer["dropped"]}, []any{want[0], want[1], want[0] - want[1]})
		newest, _ := c.Control(http.MethodGet, fmt.Sprint(log, "?after=", want[0]-1), "").JSON()[log].([]any)
		w.equal(newest, kept[len(kept)-1:])
	}
}

func TestWebhookGetsEveryEventInOrder(t *testing.T) {
	t.Parallel()
	received, refusals := make(chan emrtest.Event, 100), atomic.Int32{}
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var event emrtest.Event
		if refusals.Add(1) == 2 || json.Unmarshal(must(io.ReadAll(r.Body)), &event) != nil {
			w.WriteHeader(http.StatusBadGateway) // once, to see it retried
			return
		}
		received <- event
	}))
	defer receiver.Close()
	s := must(server.New(server.Options{Webhook: must(url.Parse(receiver.URL)), DataDir: t.TempDir()}))
	front := httptest.NewServer(s)
	w := (&world{T: t}).using(emrtest.Connect(t, front.URL), "eu-west-1")
	cluster := w.launchPlain("c")
	listed := w.fake.Events()
	for _, want := range listed {
		w.equal(<-received, want)
	}
	front.Close()
	w.ok(s.Close(0))
	first := listed[0]
	w.equal(len(listed), 5)
	w.equal([]any{first.Version, first.Source, first.DetailType, first.Account, first.Region, first.Resources, first.Detail["clusterId"], first.Detail["stateChangeReason"]},
		[]any{"0", "aws.emr", "EMR Cluster State Change", "123456789012", "eu-west-1", []string{}, cluster, `{"code":""}`})
}

// A poll that is repeated is answered from memory, which must never outlast a change or the hour.
func TestRepeatedPollsStayTrue(t *testing.T) {
	inBubble(t, func(w *world) {
		cluster := w.launchPlain("c")
		describe := func(w *world) (*emr.DescribeClusterOutput, error) {
			return w.emr.DescribeCluster(w.Context(), &emr.DescribeClusterInput{ClusterId: &cluster})
		}
		hours := func() int32 { return *must(describe(w)).Cluster.NormalizedInstanceHours }
		w.equal([]int32{hours(), hours()}, []int32{8, 8})
		time.Sleep(time.Hour - time.Millisecond)
		w.equal(hours(), int32(8))
		time.Sleep(time.Millisecond)
		w.equal(hours(), int32(16))
		w.invalidRequest(errorOf(describe(w.using(w.fake, "eu-west-1"))), "Cluster id…")

		w.fake.Pause()
		step := w.addPlainSteps(cluster, 1)[0]
		state := func() types.StepState {
			return must(w.emr.DescribeStep(w.Context(), &emr.DescribeStepInput{ClusterId: &cluster, StepId: &step})).Step.Status.State
		}
		w.equal([]types.StepState{state(), state()}, []types.StepState{"RUNNING", "RUNNING"})
		w.fake.Resume()
		w.equal(state(), types.StepStateCompleted)

		hours()
		w.fake.AddRules(emrtest.Rule{Count: 1, Error: "ThrottlingException"})
		w.refused(errorOf(describe(w)), http.StatusBadRequest, "ThrottlingException", "Rate exceeded")
		w.fake.Reset()
		w.invalidRequest(errorOf(describe(w)), "Cluster id…")
	})
}

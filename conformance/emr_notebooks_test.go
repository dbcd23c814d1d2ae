package conformance

import (
	"fmt"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"

	"github.com/fake-emr/fake-emr/emrtest"
)

const notebookChange = "EMR Notebook Execution State Change"

// notebookRequest uses the execution's name for its editor too.
func notebookRequest(cluster, name string) *emr.StartNotebookExecutionInput {
	return &emr.StartNotebookExecutionInput{
		ExecutionEngine: &types.ExecutionEngineConfig{Id: &cluster}, ServiceRole: new("notebooks"), NotebookExecutionName: &name, EditorId: new("e-" + name), RelativePath: new("run.ipynb"),
	}
}

func notebookHost(in *emr.RunJobFlowInput) {
	clusterApplications("Spark", "JupyterEnterpriseGateway")(in)
}

func (w *world) notebookStart(cluster, name string) string {
	return *must(w.emr.StartNotebookExecution(w.Context(), notebookRequest(cluster, name))).NotebookExecutionId
}

func (w *world) notebookGet(id string) *types.NotebookExecution {
	return must(w.emr.DescribeNotebookExecution(w.Context(), &emr.DescribeNotebookExecutionInput{NotebookExecutionId: &id})).NotebookExecution
}

func (w *world) notebookIn(id, status string) {
	w.Helper()
	w.equal(string(w.notebookGet(id).Status), status)
}

func (w *world) notebookStop(id string) error {
	return errorOf(w.emr.StopNotebookExecution(w.Context(), &emr.StopNotebookExecutionInput{NotebookExecutionId: &id}))
}

func (w *world) notebookNames(in emr.ListNotebookExecutionsInput) []string {
	return clusterPages(w, emr.NewListNotebookExecutionsPaginator(w.emr, &in), func(out *emr.ListNotebookExecutionsOutput) []string {
		return clusterPluck(out.NotebookExecutions, func(n types.NotebookExecutionSummary) string { return *n.NotebookExecutionName })
	})
}

func TestNotebookReadsBackWhole(t *testing.T) {
	runPaused(t, func(w *world) {
		cluster := w.clusterBooted(notebookHost, clusterGroups())
		in, started := notebookRequest(cluster, "a"), w.fake.Clock().Now
		in.ExecutionEngine = &types.ExecutionEngineConfig{Id: &cluster, Type: "EMR", ExecutionRoleArn: new(clusterRole), MasterInstanceSecurityGroupId: new("sg-m")}
		in.EnvironmentVariables, in.NotebookInstanceSecurityGroupId, in.NotebookParams, in.Tags = map[string]string{"A": "1"}, new("sg-n"), new("{}"), clusterTags("k", "v")
		in.NotebookS3Location, in.OutputNotebookFormat = &types.NotebookS3LocationFromInput{Bucket: new("in"), Key: new("run.ipynb")}, "HTML"
		in.OutputNotebookS3Location = &types.OutputNotebookS3LocationFromInput{Bucket: new("out"), Key: new("runs")}
		w.clusterWhole(in)
		id := *must(w.emr.StartNotebookExecution(w.Context(), in)).NotebookExecutionId
		w.clusterMatches(id, "ex-[0-9A-Z]{25}")
		source := &types.NotebookS3LocationForOutput{Bucket: new("in"), Key: new("run.ipynb")}
		w.equal(must(w.emr.ListNotebookExecutions(w.Context(), &emr.ListNotebookExecutionsInput{})).NotebookExecutions, []types.NotebookExecutionSummary{{
			NotebookExecutionId: &id, NotebookExecutionName: new("a"), EditorId: in.EditorId, ExecutionEngineId: &cluster, NotebookS3Location: source, Status: "START_PENDING", StartTime: &started,
		}})

		w.fake.Advance(time.Hour)
		w.clusterWent(id, notebookChange, "START_PENDING STARTING RUNNING FINISHING FINISHED")
		w.restart()
		got := w.notebookGet(id)
		w.equal(got.EndTime.After(started), true)
		w.equal(got, &types.NotebookExecution{
			NotebookExecutionId: &id, Arn: new("arn:aws:elasticmapreduce:us-east-1:123456789012:notebook-execution/" + id), NotebookExecutionName: new("a"), EditorId: in.EditorId,
			Status: "FINISHED", StartTime: &started, EndTime: got.EndTime, LastStateChangeReason: got.LastStateChangeReason,
			ExecutionEngine: in.ExecutionEngine, EnvironmentVariables: in.EnvironmentVariables, NotebookInstanceSecurityGroupId: new("sg-n"), NotebookParams: new("{}"), Tags: in.Tags,
			NotebookS3Location: source, OutputNotebookFormat: "HTML", OutputNotebookS3Location: &types.OutputNotebookS3LocationForOutput{Bucket: new("out"), Key: new("runs")},
			OutputNotebookURI: new("s3://out/runs/" + id + "/run.html"),
		})
	})
}

func TestNotebookEndings(t *testing.T) {
	run(t, func(w *world) {
		w.fake.AddRules(clusterRule(emrtest.Notebook, "raises", emrtest.Rule{Fail: &emrtest.Failure{Message: "KeyError"}}))
		cluster := w.clusterLaunch(notebookHost)
		ends := func(id, status, reason string) {
			w.Helper()
			got := w.notebookGet(id)
			w.clusterMatches(string(got.Status)+" "+*got.LastStateChangeReason, status+" "+reason)
			w.studioRefuses(w.notebookStop(id), "Unable to stop Execution because it is in "+status+" state.")
		}
		fromS3 := notebookRequest(cluster, "s3")
		fromS3.EditorId, fromS3.RelativePath = nil, nil
		w.invalidRequest(errorOf(w.emr.StartNotebookExecution(w.Context(), fromS3)), "Either EditorId and RelativePath…")
		fromS3.NotebookS3Location = &types.NotebookS3LocationFromInput{Bucket: new("in"), Key: new("run.ipynb")}
		ends(*must(w.emr.StartNotebookExecution(w.Context(), fromS3)).NotebookExecutionId, "FINISHED", ".*")
		ends(w.notebookStart(cluster, "raises"), "FAILED", "KeyError")
		ends(w.notebookStart(w.clusterLaunch(), "a"), "FAILED", ".*does not have JupyterEnterpriseGateway application installed.*")

		w.fake.Pause()
		stopped, failed, finished, orphan := w.notebookStart(cluster, "a"), w.notebookStart(cluster, "a"), w.notebookStart(cluster, "raises"), w.notebookStart(cluster, "a")
		w.ok(w.notebookStop(stopped))
		w.fake.Fail(failed, 1, "boom")
		w.fake.Finish(finished)
		w.ok(w.clusterEnd(cluster))
		w.clusterWent(stopped, notebookChange, "START_PENDING STARTING RUNNING STOP_PENDING STOPPING STOPPED")
		ends(failed, "FAILED", "boom")
		ends(finished, "FINISHED", ".*")
		ends(orphan, "FAILED", "The cluster terminated.")

		const unknown = "ex-AAAAAAAAAAAAAAAAAAAAAAAAA"
		w.studioRefuses(w.notebookStop(unknown), "Execution does not exist")
		w.studioRefuses(errorOf(w.emr.DescribeNotebookExecution(w.Context(), &emr.DescribeNotebookExecutionInput{NotebookExecutionId: new(unknown)})), "Execution does not exist")
		w.validation(errorOf(w.emr.StartNotebookExecution(w.Context(), notebookRequest(clusterMadeUp, "a"))), "The EMR cluster Id null is not available")
		w.validation(errorOf(w.emr.StartNotebookExecution(w.Context(), notebookRequest(cluster, "a"))), "The EMR cluster Id "+cluster+" is not available")
	})
}

func TestNotebookIsHeldInEachState(t *testing.T) {
	run(t, func(w *world) {
		cluster := w.clusterLaunch(notebookHost)
		for state, end := range map[string]string{
			"START_PENDING": "FINISHED", "STARTING": "FINISHED", "RUNNING": "FINISHED", "FINISHING": "FINISHED", "FAILING": "FAILED", "STOP_PENDING": "STOPPED", "STOPPING": "STOPPED",
		} {
			rule := emrtest.Rule{Hold: state}
			if end == "FAILED" {
				rule.Fail = &emrtest.Failure{}
			}
			w.fake.AddRules(clusterRule(emrtest.Notebook, state, rule))
			id := w.notebookStart(cluster, state)
			if end == "STOPPED" {
				w.ok(w.notebookStop(id))
			}
			w.fake.Advance(time.Hour)
			w.notebookIn(id, state)
			w.fake.Release(id)
			w.notebookIn(id, end)
		}
	})
}

func TestNotebookKeepsItsClusterFromIdling(t *testing.T) {
	run(t, func(w *world) {
		w.fake.Pause()
		w.fake.AddRules(clusterRule(emrtest.Notebook, "", emrtest.Rule{Duration: emrtest.Duration(time.Hour)}))
		cluster := w.clusterLaunch(notebookHost, clusterIdle(60))
		id := w.notebookStart(cluster, "a")
		w.restart()
		w.fake.Advance(time.Hour)
		w.notebookIn(id, "FINISHED")
		w.clusterIn(cluster, "WAITING")
		w.fake.Advance(time.Minute)
		w.clusterIn(cluster, "TERMINATED")
	})
}

func TestNotebookListFiltersAndPages(t *testing.T) {
	run(t, func(w *world) {
		w.fake.Pause()
		first, second := w.clusterLaunch(notebookHost), w.clusterLaunch(notebookHost)
		w.notebookStart(first, "old")
		w.fake.Advance(31 * 24 * time.Hour)
		w.notebookStart(first, "done")
		between := w.fake.Advance(time.Hour).Now
		w.fake.Advance(time.Hour)
		var names []string
		for i := range 51 {
			names = append(names, fmt.Sprint(i))
			w.notebookStart(second, names[i])
		}
		for _, test := range []struct {
			in   emr.ListNotebookExecutionsInput
			want []string
		}{
			{emr.ListNotebookExecutionsInput{}, append(clusterReversed(names), "done")}, // From defaults to 30 days ago
			{emr.ListNotebookExecutionsInput{From: &between}, clusterReversed(names)},
			{emr.ListNotebookExecutionsInput{From: new(time.Unix(0, 0)), To: &between}, []string{"done", "old"}},
			{emr.ListNotebookExecutionsInput{EditorId: new("e-7")}, []string{"7"}},
			{emr.ListNotebookExecutionsInput{Status: "FINISHED", ExecutionEngineId: &first}, []string{"done"}},
			{emr.ListNotebookExecutionsInput{Status: "FINISHED", ExecutionEngineId: &second}, nil},
		} {
			w.equal(w.notebookNames(test.in), test.want)
		}
		w.studioRefuses(errorOf(w.emr.ListNotebookExecutions(w.Context(), &emr.ListNotebookExecutionsInput{Status: "DONE"})), "Invalid Execution Status: DONE")
	})
}

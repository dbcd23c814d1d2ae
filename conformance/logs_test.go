package conformance

import (
	"compress/gzip"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"
	"github.com/aws/aws-sdk-go-v2/service/emrserverless"
	serverless "github.com/aws/aws-sdk-go-v2/service/emrserverless/types"

	"github.com/fake-emr/fake-emr/emrtest"
	"github.com/fake-emr/fake-emr/internal/runner"
	"github.com/fake-emr/fake-emr/internal/server"
)

// loggedStep launches a cluster with a LogUri and one step.
func (w *world) loggedStep(args ...string) (cluster, step string) {
	cluster = *must(w.emr.RunJobFlow(w.Context(), &emr.RunJobFlowInput{
		Name: new("logs"), ReleaseLabel: new("emr-7.5.0"), LogUri: new("s3n://logs/my emr"), ServiceRole: new("EMR_DefaultRole"), JobFlowRole: new("EMR_EC2_DefaultRole"),
		Instances: &types.JobFlowInstancesConfig{MasterInstanceType: new("m5.xlarge"), InstanceCount: aws.Int32(1), KeepJobFlowAliveWhenNoSteps: new(true)},
	})).JobFlowId
	return cluster, must(w.emr.AddJobFlowSteps(w.Context(), &emr.AddJobFlowStepsInput{JobFlowId: &cluster, Steps: []types.StepConfig{{
		Name: new("step"), ActionOnFailure: types.ActionOnFailureContinue, HadoopJarStep: &types.HadoopJarStepConfig{Jar: new("command-runner.jar"), Args: args},
	}}})).StepIds[0]
}

// loggedRun starts a job run that has an S3 log location and may be tried so many times.
func (w *world) loggedRun(kind string, attempts int32) (folder, id string) {
	app := must(w.serverless.CreateApplication(w.Context(), &emrserverless.CreateApplicationInput{
		ReleaseLabel: new("emr-7.5.0"), Type: &kind,
		MonitoringConfiguration: &serverless.MonitoringConfiguration{S3MonitoringConfiguration: &serverless.S3MonitoringConfiguration{LogUri: new("s3://logs/")}},
	})).ApplicationId
	var driver serverless.JobDriver = &serverless.JobDriverMemberSparkSubmit{Value: serverless.SparkSubmit{EntryPoint: new("s3://code/job.py")}}
	if kind == "HIVE" {
		driver = &serverless.JobDriverMemberHive{Value: serverless.Hive{Query: new("s3://code/job.sql")}}
	}
	id = *must(w.serverless.StartJobRun(w.Context(), &emrserverless.StartJobRunInput{
		ApplicationId: app, ExecutionRoleArn: new("arn:aws:iam::123456789012:role/job"), JobDriver: driver, RetryPolicy: &serverless.RetryPolicy{MaxAttempts: &attempts},
	})).JobRunId
	return "/logs/applications/" + *app + "/jobs/" + id + "/", id
}

func (w *world) openLog(id, query string) *http.Response {
	return must(http.Get(w.fake.URL + "/_fake/resources/" + id + "/logs?" + query))
}

func TestSimulatedLogs(t *testing.T) {
	run(t, func(w *world) {
		w.fake.Pause()
		_, id := w.loggedStep("spark-submit", "--conf", "spark.db.password=hunter2", "job.py")
		notice := "fake-emr: " + id + " is simulated, so its command is not run.\n"
		w.equal(w.fake.Logs(id, emrtest.Stdout), notice)
		follower := w.openLog(id, "follow&stream=stderr")
		defer follower.Body.Close()
		w.equal(follower.Header.Get("Content-Type"), "text/plain; charset=utf-8")

		w.fake.Fail(id, 3, "out of luck")
		want := notice + "fake-emr: " + id + " ended as FAILED. Its exit code was 3. out of luck\nCommand exiting with ret '3'\n"
		w.equal(string(must(io.ReadAll(follower.Body))), want)
		w.restart()
		w.equal(w.fake.Logs(id, emrtest.Stderr), want)
		controller := w.fake.Logs(id, emrtest.Controller)
		if !strings.Contains(controller, "startExec 'hadoop jar command-runner.jar spark-submit --conf spark.db.password=******** job.py'") ||
			!strings.Contains(controller, "WARN Step failed with exitCode 3") {
			w.Errorf("the controller log is\n%s", controller)
		}
	})
}

func TestReadingLogsFinishesNothing(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) { // no time passes, so only a read could finish the run
		w := (&world{T: t}).using(emrtest.New(t, emrtest.WithoutListener()), "us-east-1")
		_, id := w.loggedRun("SPARK", 1)
		w.fake.Logs(id, emrtest.Stdout)
		states := w.states(id, "EMR Serverless Job Run State Change")
		w.equal(states[len(states)-1], "RUNNING")
	})
}

func TestLogQueries(t *testing.T) {
	run(t, func(w *world) {
		w.fake.Pause()
		cluster, step := w.loggedStep("true")
		_, id := w.loggedRun("SPARK", 2)
		w.fake.Fail(id, 4, "first try")
		for _, c := range []struct {
			id, query string
			status    int
			text      string
		}{
			{id, "attempt=1", 200, "ExitCode: 4. Last few exceptions: first try"},
			{id, "attempt=2", 200, "is simulated"},
			{id, "attempt=3", 404, "no attempt 3"},
			{step, "attempt=2", 404, "no attempt 2"},
			{step, "attempt=x", 400, "whole number"},
			{step, "stream=../state.db", 400, "stdout, stderr or controller"},
			{cluster, "", 400, "a step or job run"},
			{"s-NONE", "", 404, "no resource"},
		} {
			response := w.openLog(c.id, c.query)
			if text := string(must(io.ReadAll(response.Body))); response.StatusCode != c.status || !strings.Contains(text, c.text) {
				w.Errorf("%s?%s: got %d %s, want %d %s", c.id, c.query, response.StatusCode, text, c.status, c.text)
			}
			w.ok(response.Body.Close())
		}
	})
}

// logLines is a server's log.
type logLines chan string

func (l logLines) Write(line []byte) (int, error) {
	l <- string(line)
	return len(line), nil
}

// uploadingTo makes the handler the upstream, and has logs uploaded there.
func uploadingTo(t *testing.T, log logLines, handler http.HandlerFunc) option {
	upstream := upstreamOf(t, handler)
	return func(o *server.Options) {
		upstream(o)
		o.Log, o.Runner = log, runner.New(runner.Config{DataDir: o.DataDir, Upstream: o.Upstream, AccessKey: "test", SecretKey: "test"})
	}
}

// runWithBucket gives each mode an S3 of its own, and a function that waits for so many uploads.
func runWithBucket(t *testing.T, test func(w *world, uploads func(n int) map[string]string)) {
	type upload struct{ path, text string }
	buckets := map[bool]chan upload{false: make(chan upload, 100), true: make(chan upload, 100)}
	run(t, func(w *world) {
		test(w, func(n int) map[string]string {
			objects := map[string]string{}
			for range n {
				select {
				case u := <-buckets[w.host.options.DataDir != ""]:
					objects[u.path] = u.text
				case <-time.After(time.Minute):
					w.Fatalf("got only %v", objects)
				}
			}
			return objects
		})
	}, func(o *server.Options) {
		bucket := buckets[o.DataDir != ""]
		uploadingTo(t, make(logLines, 100), func(_ http.ResponseWriter, r *http.Request) {
			bucket <- upload{r.URL.Path, string(must(io.ReadAll(must(gzip.NewReader(r.Body)))))}
		})(o)
	})
}

// A step that does not use YARN has logs under steps/ and node/, and none under containers/:
// https://github.com/dagster-io/dagster/issues/27050
func TestStepLogsReachS3(t *testing.T) {
	runWithBucket(t, func(w *world, uploads func(int) map[string]string) {
		cluster, id := w.loggedStep("bash", "-c", "exit 2")
		status := must(w.emr.DescribeStep(w.Context(), &emr.DescribeStepInput{ClusterId: &cluster, StepId: &id})).Step.Status
		w.equal(status.State, types.StepStateFailed)
		primary := *must(w.emr.ListInstances(w.Context(), &emr.ListInstancesInput{ClusterId: &cluster})).Instances[0].Ec2InstanceId
		root := "/logs/my emr/" + cluster
		w.equal(uploads(5), map[string]string{
			root + "/steps/" + id + "/stdout.gz":                                        w.fake.Logs(id, emrtest.Stdout),
			root + "/steps/" + id + "/stderr.gz":                                        w.fake.Logs(id, emrtest.Stderr),
			root + "/steps/" + id + "/controller.gz":                                    w.fake.Logs(id, emrtest.Controller),
			root + "/steps/" + id + "/syslog.gz":                                        "",
			root + "/node/" + primary + "/daemons/instance-state/instance-state.log.gz": "",
		})
	})
}

func TestJobRunLogsReachS3(t *testing.T) {
	runWithBucket(t, func(w *world, uploads func(int) map[string]string) {
		w.fake.Pause()
		expect := func(folder, text string) {
			objects := uploads(2)
			if !strings.Contains(objects[folder+"stdout.gz"], text) || !strings.Contains(objects[folder+"stderr.gz"], text) {
				w.Errorf("got %v, want %q in both logs under %s", objects, text, folder)
			}
		}
		folder, id := w.loggedRun("HIVE", 1)
		w.fake.Finish(id)
		expect(folder+"HIVE_DRIVER/", "ended as SUCCESS")
		folder, id = w.loggedRun("SPARK", 2)
		w.fake.Fail(id, 1, "first try")
		expect(folder+"attempts/1/SPARK_DRIVER/", "first try")
		w.fake.Finish(id)
		expect(folder+"attempts/2/SPARK_DRIVER/", "ended as SUCCESS")
	})
}

func TestFailedUploadChangesNothing(t *testing.T) {
	log := make(logLines, 100)
	run(t, func(w *world) {
		cluster, id := w.loggedStep("true")
		w.fake.Advance(time.Minute)
		if line := <-log; !strings.Contains(line, id+" were not uploaded") || !strings.Contains(line, "NoSuchBucket") {
			w.Errorf("the server logged %q", line)
		}
		w.equal(must(w.emr.DescribeStep(w.Context(), &emr.DescribeStepInput{ClusterId: &cluster, StepId: &id})).Step.Status.State, types.StepStateCompleted)
	}, uploadingTo(t, log, func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "<Error><Code>NoSuchBucket</Code></Error>", http.StatusNotFound)
	}))
}

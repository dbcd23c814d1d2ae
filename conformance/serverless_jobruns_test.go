package conformance

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/emrserverless"
	"github.com/aws/aws-sdk-go-v2/service/emrserverless/types"

	"github.com/fake-emr/fake-emr/emrtest"
)

// https://github.com/localstack/localstack/issues/8449 and https://github.com/getmoto/moto/pull/10189
func TestJobRunSucceedsOnTheFirstPoll(t *testing.T) {
	run(t, func(w *world) {
		a := w.applicationNew(applicationOn("emr-7.0.0"))
		r := a.submit()
		got := must(r.attempt(new(int32(1)))).JobRun
		w.equal([]any{string(got.State), *got.ExecutionRole, *got.ExecutionTimeoutMinutes, string(got.Mode)}, []any{"SUCCESS", jobRunRole, int64(720), "BATCH"})
		w.equal(*got.TotalExecutionDurationSeconds > 0, true)
		w.equal(r.history(), []string{"SUBMITTED", "PENDING", "SCHEDULED", "RUNNING", "SUCCESS"})
		a.is("STARTED")
	})
}

func TestJobRunFinishesUnread(t *testing.T) {
	run(t, func(w *world) {
		w.fake.Pause()
		r := w.applicationNew().submit()
		r.is("RUNNING") // reads do not count while the clock is paused
		w.fake.Advance(1999 * time.Millisecond)
		r.is("RUNNING")
		w.fake.Resume()
		w.fake.WaitForEvent(w.Context(), func(e emrtest.Event) bool { return e.Detail["jobRunId"] == r.run && e.Detail["state"] == "SUCCESS" })
		got := r.get()
		w.equal(got.EndedAt.Sub(*got.CreatedAt), 2*time.Second)
	})
}

func TestJobRunListFinishesRunsUnlessItAsksForLiveOnes(t *testing.T) {
	run(t, func(w *world) {
		a, succeeded := w.applicationNew(), emrserverless.ListJobRunsInput{States: []types.JobRunState{"SUCCESS"}}
		held, r := a.submit(jobRunTagged("fake-emr:hold", "SUBMITTED")), a.submit()
		w.equal(a.runs(emrserverless.ListJobRunsInput{States: []types.JobRunState{"RUNNING"}}), [][]string{{r.run}})
		w.equal(a.runs(succeeded), [][]string{{r.run}})
		w.fake.Release(held.run)
		w.equal(a.runs(succeeded), [][]string{{r.run, held.run}})
	})
}

func TestJobRunPassesThroughEveryState(t *testing.T) {
	runPaused(t, func(w *world) {
		a := w.applicationNew()
		w.ok(a.start())
		created := w.fake.AdvanceToNextEvent().Now
		r := a.submit()
		for _, step := range [][2]string{
			{"SUBMITTED", "SUBMITTED"}, {"PENDING", "The JobRun is pending scheduling."},
			{"SCHEDULED", "The job has been scheduled and is acquiring resources to run."}, {"RUNNING", ""},
		} {
			r.is(step[0], step[1])
			got := r.get()
			w.equal([]bool{got.StartedAt != nil, got.EndedAt != nil, got.TotalExecutionDurationSeconds != nil}, []bool{step[0] == "RUNNING", false, false})
			w.restart()
			w.fake.AdvanceToNextEvent()
		}
		r.is("SUCCESS")
		w.equal(w.serverlessEvents(r.run, jobRunEvent)[len(r.history())-1].Detail, map[string]any{
			"jobRunId": r.run, "applicationId": a.id, "arn": r.arn(), "releaseLabel": "emr-7.9.0", "state": "SUCCESS", "previousState": "RUNNING",
			"createdBy": "arn:aws:iam::123456789012:root", "createdAt": serverlessStamp(created), "updatedAt": serverlessStamp(w.fake.Clock().Now),
		})
	})
}

func TestJobRunReadsBackWhole(t *testing.T) {
	runPaused(t, func(w *world) {
		a := w.applicationNew(applicationWhole)
		w.ok(a.start())
		created := w.fake.AdvanceToNextEvent().Now
		in := jobRunInput{
			ApplicationId: &a.id, Name: new("a && b"), ExecutionRoleArn: new(jobRunRole), ExecutionTimeoutMinutes: new(int64(10)), Mode: "BATCH", Tags: map[string]string{"k": "v"},
			ExecutionIamPolicy: &types.JobRunExecutionIamPolicy{Policy: new(`{ "Statement": [] }`), PolicyArns: []string{"arn:aws:iam::aws:policy/ReadOnlyAccess"}},
			RetryPolicy:        &types.RetryPolicy{MaxAttempts: new(int32(2)), MaxFailedAttemptsPerHour: new(int32(3))},
			JobDriver: &types.JobDriverMemberSparkSubmit{Value: types.SparkSubmit{
				EntryPoint: new(jobRunScript), EntryPointArguments: []string{"", "<é>"}, SparkSubmitParameters: new("--conf 'unbalanced"),
			}},
			ConfigurationOverrides: &types.ConfigurationOverrides{
				ApplicationConfiguration: applicationConfigurations(), MonitoringConfiguration: applicationMonitoring(),
				DiskEncryptionConfiguration: &types.DiskEncryptionConfiguration{EncryptionKeyArn: new(serverlessKey), EncryptionContext: map[string]string{"k": "v"}},
			},
		}
		r := a.submit(func(to *jobRunInput) { *to = in })
		w.fake.Advance(10 * time.Minute)
		w.restart()
		started, app := created.Add(jobRunLeadTime), a.get()
		ended := started.Add(time.Minute)
		// For a minute, a driver of 4 vCPUs and three executors of 2, each with 16 GB of memory and 20 GB of disk.
		w.equal(r.get(), &types.JobRun{
			ApplicationId: &a.id, JobRunId: &r.run, Arn: new(r.arn()), CreatedBy: new("arn:aws:iam::123456789012:root"), ReleaseLabel: new("emr-7.13.0"),
			State: "SUCCESS", StateDetails: new(""), Attempt: new(int32(1)), QueuedDurationMilliseconds: new(int64(0)), TotalExecutionDurationSeconds: new(int32(60)),
			CreatedAt: &created, AttemptCreatedAt: &created, StartedAt: &started, EndedAt: &ended, UpdatedAt: &ended, AttemptUpdatedAt: &ended,
			Name: in.Name, ExecutionRole: in.ExecutionRoleArn, ExecutionTimeoutMinutes: in.ExecutionTimeoutMinutes, Mode: in.Mode, Tags: in.Tags,
			ExecutionIamPolicy: in.ExecutionIamPolicy, RetryPolicy: in.RetryPolicy, JobDriver: in.JobDriver, ConfigurationOverrides: in.ConfigurationOverrides,
			NetworkConfiguration: app.NetworkConfiguration, ImageConfiguration: app.ImageConfiguration, WorkerTypeSpecifications: app.WorkerTypeSpecifications,
			TotalResourceUtilization:  &types.TotalResourceUtilization{VCPUHour: new(0.167), MemoryGBHour: new(1.067), StorageGBHour: new(1.333)},
			BilledResourceUtilization: &types.ResourceUtilization{VCPUHour: new(0.167), MemoryGBHour: new(1.067), StorageGBHour: new(0.0)},
		})
		w.equal(must(w.serverless.ListJobRuns(w.Context(), &emrserverless.ListJobRunsInput{ApplicationId: &a.id})).JobRuns, []types.JobRunSummary{{
			ApplicationId: &a.id, Id: &r.run, Arn: new(r.arn()), CreatedBy: r.get().CreatedBy, ReleaseLabel: new("emr-7.13.0"), Type: new("Spark"),
			Name: in.Name, Mode: "BATCH", ExecutionRole: in.ExecutionRoleArn, State: "SUCCESS", StateDetails: new(""), Attempt: new(int32(1)),
			CreatedAt: &created, AttemptCreatedAt: &created, UpdatedAt: &ended, AttemptUpdatedAt: &ended,
		}})
		w.equal(r.attempts(50), [][]types.JobRunAttemptSummary{{{
			ApplicationId: &a.id, Id: &r.run, Arn: new(r.arn()), CreatedBy: r.get().CreatedBy, ReleaseLabel: new("emr-7.13.0"), Type: new("Spark"),
			Name: in.Name, Mode: "BATCH", ExecutionRole: in.ExecutionRoleArn, State: "SUCCESS", StateDetails: new(""), Attempt: new(int32(1)),
			JobCreatedAt: &created, CreatedAt: &created, UpdatedAt: &ended,
		}}})
	})
}

func TestJobRunOnHive(t *testing.T) {
	run(t, func(w *world) {
		driver := &types.JobDriverMemberHive{Value: types.Hive{Query: new("s3://bucket/query.sql"), InitQueryFile: new("s3://bucket/init.sql"), Parameters: new("--hivevar a=b")}}
		query := func(in *jobRunInput) { in.JobDriver = driver }
		hive := w.applicationNew(func(in *applicationInput) { in.Type = new("HIVE") })
		r := hive.submit(query)
		w.restart()
		r.is("SUCCESS")
		w.equal(r.get().JobDriver, driver)
		w.validation(errorOf(hive.trySubmit()), "The job driver does not suit an application of type Hive.")
		w.validation(errorOf(w.applicationNew().trySubmit(query)), "The job driver does not suit an application of type Spark.")
	})
}

func TestJobRunThatIsUnknown(t *testing.T) {
	run(t, func(w *world) {
		r := w.applicationNew().submit()
		for _, unknown := range []serverlessRun{{r.serverlessApp, "11" + r.run[2:]}, {w.applicationNew(), r.run}} {
			w.serverlessLacks(errorOf(unknown.attempt(nil)), "Job Run with given ID doesn't exist")
			w.serverlessLacks(unknown.cancel(nil), "Job Run with given ID doesn't exist")
			w.validation(errorOf(unknown.dashboard(nil)), "Job Run with given ID doesn't exist.")
		}
		w.serverlessLacks(errorOf(r.attempt(new(int32(999)))), "Job Run with given attempt doesn't exist")
		w.serverlessLacks(errorOf(r.dashboard(new(int32(999)))), "Job Run with given attempt doesn't exist")
	})
}

func (r serverlessRun) dashboard(attempt *int32) (*emrserverless.GetDashboardForJobRunOutput, error) {
	w := r.w
	return w.serverless.GetDashboardForJobRun(w.Context(), &emrserverless.GetDashboardForJobRunInput{ApplicationId: &r.id, JobRunId: &r.run, Attempt: attempt})
}

// serverlessOpens checks that a URL leads to this server, and that opening it is no server error.
func (w *world) serverlessOpens(url string) {
	w.Helper()
	if !strings.HasPrefix(url, w.fake.URL+"/") {
		w.Fatalf("%s is not on %s", url, w.fake.URL)
	}
	response, err := w.fake.Config().HTTPClient.Do(must(http.NewRequestWithContext(w.Context(), http.MethodGet, url, nil)))
	w.ok(err)
	w.ok(response.Body.Close())
	w.equal(response.StatusCode < 500, true)
}

func TestJobRunDashboard(t *testing.T) {
	runPaused(t, func(w *world) {
		r := w.applicationNew().submit()
		w.validation(errorOf(r.dashboard(nil)), "The dashboard is not available for a job run that is still SUBMITTED.")
		for _, state := range []string{"RUNNING", "SUCCESS"} {
			w.fake.Advance(time.Minute)
			r.is(state)
			url := *must(r.dashboard(nil)).Url
			w.equal(*must(r.dashboard(new(int32(1)))).Url == url, false)
			w.serverlessOpens(url)
		}
	})
}

func TestJobRunListFiltersAndPages(t *testing.T) {
	type filter = emrserverless.ListJobRunsInput
	run(t, func(w *world) {
		w.fake.Pause()
		a, fail := w.applicationNew(), jobRunTagged("fake-emr:outcome", "fail")
		var ids []string
		var times []time.Time
		for _, change := range []func(*jobRunInput){jobRunNamed("0"), fail, jobRunNamed("2"), fail, jobRunStreaming, jobRunNamed("5")} {
			ids, times = append(ids, a.submit(change).run), append(times, w.fake.Clock().Now)
			w.fake.Advance(time.Minute)
		}
		w.applicationNew().submit()
		w.equal(a.runs(filter{MaxResults: new(int32(4))}), [][]string{{ids[5], ids[4], ids[3], ids[2]}, {ids[1], ids[0]}})
		w.equal(a.runs(filter{Mode: "STREAMING"}), [][]string{{ids[4]}})
		w.equal(a.runs(filter{Mode: "BATCH", States: []types.JobRunState{"RUNNING"}}), [][]string{nil})
		w.equal(a.runs(filter{CreatedAtAfter: &times[1], CreatedAtBefore: &times[3]}), [][]string{{ids[3], ids[2], ids[1]}})

		states := []types.JobRunState{"FAILED", "QUEUED", "SUCCESS", "FAILED", "RUNNING", "CANCELLED"}
		w.equal(a.runs(filter{States: states, MaxResults: new(int32(2))}), [][]string{{ids[3], ids[1]}, {ids[4], ids[5]}, {ids[2], ids[0]}})
		w.equal(a.runs(filter{States: states, MaxResults: new(int32(3))}), [][]string{{ids[3], ids[1], ids[4]}, {ids[5], ids[2], ids[0]}})

		// A token keeps its place as runs are added, and across a restart.
		token := must(w.serverless.ListJobRuns(w.Context(), &filter{ApplicationId: &a.id, MaxResults: new(int32(5))})).NextToken
		a.submit()
		w.restart()
		w.equal(a.runs(filter{NextToken: token}), [][]string{{ids[0]}})
		for _, bad := range []string{"never-issued", "0", "-", "9-", *token + "0"} {
			w.validation(errorOf(w.serverless.ListJobRuns(w.Context(), &filter{ApplicationId: &a.id, NextToken: &bad})), "Invalid token encountered")
		}
	})
}

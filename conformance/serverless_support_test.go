package conformance

import (
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/emrserverless"
	"github.com/aws/aws-sdk-go-v2/service/emrserverless/types"

	"github.com/fake-emr/fake-emr/emrtest"
)

const (
	applicationEvent = "EMR Serverless Application State Change"
	jobRunEvent      = "EMR Serverless Job Run State Change"
	jobRunRetryEvent = "EMR Serverless Job Run Retry"
	jobRunUsageEvent = "EMR Serverless Job Resource Utilization Update"

	applicationARNs  = "arn:aws:emr-serverless:us-east-1:123456789012:/applications/"
	jobRunRole       = "arn:aws:iam::123456789012:role/job"
	jobRunScript     = "s3://bucket/job.py"
	jobRunFailed     = "Job failed, please check complete logs in configured logging destination. ExitCode: "
	serverlessKey    = "arn:aws:kms:us-east-1:123456789012:key/1234abcd-12ab-34cd-56ef-1234567890ab"
	serverlessAbsent = "00f0000000000000"

	// jobRunLeadTime is how long realistic timing takes from SUBMITTED to RUNNING.
	jobRunLeadTime = 40 * time.Second
)

type (
	applicationInput = emrserverless.CreateApplicationInput
	jobRunInput      = emrserverless.StartJobRunInput
)

// serverlessApp is an application, and serverlessRun one of its job runs.
type serverlessApp struct {
	w  *world
	id string
}

type serverlessRun struct {
	serverlessApp
	run string
}

func applicationRequest(changes ...func(*applicationInput)) *applicationInput {
	in := &applicationInput{ReleaseLabel: new("emr-7.9.0"), Type: new("SPARK")}
	for _, change := range changes {
		change(in)
	}
	return in
}

func applicationOn(release string) func(*applicationInput) {
	return func(in *applicationInput) { in.ReleaseLabel = &release }
}

func applicationCapped(cpu, memory string) func(*applicationInput) {
	return func(in *applicationInput) {
		in.MaximumCapacity = &types.MaximumAllowedResources{Cpu: &cpu, Memory: &memory}
	}
}

func applicationQueue(runs, minutes int32) func(*applicationInput) {
	return func(in *applicationInput) {
		in.SchedulerConfiguration = &types.SchedulerConfiguration{MaxConcurrentRuns: &runs, QueueTimeoutMinutes: &minutes}
	}
}

func applicationWithSessions(in *applicationInput) {
	in.ReleaseLabel, in.InteractiveConfiguration = new("emr-7.13.0"), &types.InteractiveConfiguration{SessionEnabled: new(true)}
}

func (w *world) applicationRefusal(changes ...func(*applicationInput)) error {
	return errorOf(w.serverless.CreateApplication(w.Context(), applicationRequest(changes...)))
}

func (w *world) applicationNew(changes ...func(*applicationInput)) serverlessApp {
	return serverlessApp{w, *must(w.serverless.CreateApplication(w.Context(), applicationRequest(changes...))).ApplicationId}
}

func (a serverlessApp) get() *types.Application {
	w := a.w
	return must(w.serverless.GetApplication(w.Context(), &emrserverless.GetApplicationInput{ApplicationId: &a.id})).Application
}

func (a serverlessApp) is(state string) {
	a.w.Helper()
	a.w.equal(string(a.get().State), state)
}

func (a serverlessApp) start() error {
	w := a.w
	return errorOf(w.serverless.StartApplication(w.Context(), &emrserverless.StartApplicationInput{ApplicationId: &a.id}))
}

func (a serverlessApp) stop() error {
	w := a.w
	return errorOf(w.serverless.StopApplication(w.Context(), &emrserverless.StopApplicationInput{ApplicationId: &a.id}))
}

func (a serverlessApp) delete() error {
	w := a.w
	return errorOf(w.serverless.DeleteApplication(w.Context(), &emrserverless.DeleteApplicationInput{ApplicationId: &a.id}))
}

func (a serverlessApp) update(in emrserverless.UpdateApplicationInput) error {
	w := a.w
	in.ApplicationId = &a.id
	return errorOf(w.serverless.UpdateApplication(w.Context(), &in))
}

func (a serverlessApp) trySubmit(changes ...func(*jobRunInput)) (*emrserverless.StartJobRunOutput, error) {
	w := a.w
	in := &jobRunInput{
		ApplicationId: &a.id, ExecutionRoleArn: new(jobRunRole),
		JobDriver: &types.JobDriverMemberSparkSubmit{Value: types.SparkSubmit{EntryPoint: new(jobRunScript)}},
	}
	for _, change := range changes {
		change(in)
	}
	return w.serverless.StartJobRun(w.Context(), in)
}

func (a serverlessApp) submit(changes ...func(*jobRunInput)) serverlessRun {
	return serverlessRun{a, *must(a.trySubmit(changes...)).JobRunId}
}

// runs lists the ids of the job runs that pass the filter, page by page.
func (a serverlessApp) runs(in emrserverless.ListJobRunsInput) (pages [][]string) {
	w := a.w
	in.ApplicationId = &a.id
	for pager := emrserverless.NewListJobRunsPaginator(w.serverless, &in); pager.HasMorePages(); {
		var ids []string
		for _, r := range must(pager.NextPage(w.Context())).JobRuns {
			ids = append(ids, *r.Id)
		}
		pages = append(pages, ids)
	}
	return pages
}

func jobRunNamed(name string) func(*jobRunInput) {
	return func(in *jobRunInput) { in.Name = &name }
}

func jobRunTagged(key, value string) func(*jobRunInput) {
	return func(in *jobRunInput) { in.Tags = map[string]string{key: value} }
}

func jobRunWith(parameters string) func(*jobRunInput) {
	return func(in *jobRunInput) {
		in.JobDriver = &types.JobDriverMemberSparkSubmit{Value: types.SparkSubmit{EntryPoint: new(jobRunScript), SparkSubmitParameters: &parameters}}
	}
}

func jobRunAttempts(most int32) func(*jobRunInput) {
	return func(in *jobRunInput) { in.RetryPolicy = &types.RetryPolicy{MaxAttempts: &most} }
}

func jobRunTimeout(minutes int64) func(*jobRunInput) {
	return func(in *jobRunInput) { in.ExecutionTimeoutMinutes = &minutes }
}

func jobRunStreaming(in *jobRunInput) { in.Mode = types.JobRunModeStreaming }

// jobRunsTake makes every job run from now on run for so long.
func (w *world) jobRunsTake(d time.Duration) {
	w.fake.AddRules(emrtest.Rule{Duration: emrtest.Duration(d)})
}

func (r serverlessRun) attempt(number *int32) (*emrserverless.GetJobRunOutput, error) {
	w := r.w
	return w.serverless.GetJobRun(w.Context(), &emrserverless.GetJobRunInput{ApplicationId: &r.id, JobRunId: &r.run, Attempt: number})
}

func (r serverlessRun) get() *types.JobRun { return must(r.attempt(nil)).JobRun }

// is checks the run's state, and its details if they are given.
func (r serverlessRun) is(state string, details ...string) {
	r.w.Helper()
	got := r.get()
	r.w.equal([]string{string(got.State), *got.StateDetails}[:1+len(details)], append([]string{state}, details...))
}

func (r serverlessRun) cancel(grace *int32) error {
	w := r.w
	out, err := w.serverless.CancelJobRun(w.Context(), &emrserverless.CancelJobRunInput{ApplicationId: &r.id, JobRunId: &r.run, ShutdownGracePeriodInSeconds: grace})
	if err == nil {
		w.equal([]string{*out.ApplicationId, *out.JobRunId}, []string{r.id, r.run})
	}
	return err
}

func (r serverlessRun) history() []string { return r.w.states(r.run, jobRunEvent) }

func (r serverlessRun) arn() string { return applicationARNs + r.id + "/jobruns/" + r.run }

func (w *world) serverlessEvents(id, detailType string) (events []emrtest.Event) {
	for _, event := range w.fake.EventsOf(id) {
		if event.DetailType == detailType {
			events = append(events, event)
		}
	}
	return events
}

func (w *world) serverlessLacks(err error, message string) {
	w.Helper()
	w.refused(err, 404, "ResourceNotFoundException", message)
}

// serverlessAtOnce makes a call so many times at once, and counts each id that came back.
func (w *world) serverlessAtOnce(times int, call func() (id *string, err error)) map[string]int {
	var group sync.WaitGroup
	ids, errs := make([]*string, times), make([]error, times)
	for i := range times {
		group.Go(func() { ids[i], errs[i] = call() })
	}
	group.Wait()
	counts := map[string]int{}
	for i, id := range ids {
		w.ok(errs[i])
		counts[*id]++
	}
	return counts
}

// serverlessStamp is a time as the detail of an event has it.
func serverlessStamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000000Z") }

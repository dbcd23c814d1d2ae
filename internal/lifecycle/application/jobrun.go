package application

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/emrserverless"
	"github.com/aws/aws-sdk-go-v2/service/emrserverless/types"

	"github.com/fake-emr/fake-emr/internal/lifecycle"
	"github.com/fake-emr/fake-emr/internal/scenario"
)

// The states of a job run.
const (
	Submitted  = "SUBMITTED"
	Queued     = "QUEUED"
	Pending    = "PENDING"
	Scheduled  = "SCHEDULED"
	Running    = "RUNNING"
	Success    = "SUCCESS"
	Failed     = "FAILED"
	Cancelling = "CANCELLING"
	Cancelled  = "CANCELLED"
)

// Attempt is one try at a job run.
type Attempt struct {
	Number                       int
	State, Details               string
	Begun, Since, Started, Ended lifecycle.Time
}

// JobRun is one job run.
type JobRun struct {
	lifecycle.Row
	lifecycle.Token
	lifecycle.Work
	Attempt
	// Past holds the most recent earlier attempts.
	Past []Attempt

	// Spec is the StartJobRun request, with its defaults filled in. Its driver has moved to Spark or Hive.
	Spec  *emrserverless.StartJobRunInput
	Spark *types.SparkSubmit
	Hive  *types.Hive
	// Inherited is what the run took from its application when it was submitted.
	Inherited Inherited
	Workers   Workers
	// Defect is why the run will fail without starting, if it will.
	Defect string

	// Admitted is when the run got its slot, and Reported up to when its use has been reported.
	Admitted, Reported lifecycle.Time
	WaitedMillis       int64
	// Grace is how many seconds a cancel waits.
	Grace   int64
	History lifecycle.History

	app *Application
}

// Inherited is the settings of an application that its job runs and sessions keep.
type Inherited struct {
	Release     string
	Image       *types.ImageConfigurationInput
	Network     *types.NetworkConfiguration
	WorkerTypes map[string]types.WorkerTypeSpecificationInput
}

func (a *Application) inherit() Inherited {
	return Inherited{*a.Spec.ReleaseLabel, a.Spec.ImageConfiguration, a.Spec.NetworkConfiguration, a.Spec.WorkerTypeSpecifications}
}

// Kind implements lifecycle.Resource.
func (*JobRun) Kind() string { return "job-run" }

// Facet implements lifecycle.Faceted.
func (r *JobRun) Facet() string { return RunFacet(r.State, r.Spec.Mode) }

// RunFacet is the facet of the job runs in a state and mode.
func RunFacet(state string, mode types.JobRunMode) string {
	if mode == types.JobRunModeStreaming {
		return state + " " + string(mode)
	}
	return state
}

// Attach implements lifecycle.Child.
func (r *JobRun) Attach(parent lifecycle.Resource) {
	r.app, _ = parent.(*Application)
	r.count(1)
}

// count adds the run, as it stands, to its application's tallies, or with -1 takes it out.
func (r *JobRun) count(sign int) {
	a := r.app
	if r.State == "" || r.Ended != 0 {
		return
	}
	a.live += sign
	index := &a.queued
	switch {
	case r.Admitted != 0:
		index, a.used = &a.admitted, a.used.Plus(r.Workers.Total(), sign)
	case sign > 0 && (r.State != Queued || r.Holds(Queued)):
		return
	}
	if sign > 0 {
		index.Set(r.Seq, r)
		a.unread = a.unread || !r.Read
	} else {
		index.Delete(r.Seq)
	}
}

// Application is the run's application.
func (r *JobRun) Application() *Application { return r.app }

// Name is the run's name, if it has one.
func (r *JobRun) Name() string { return aws.ToString(r.Spec.Name) }

// ARN is the run's ARN.
func (r *JobRun) ARN(e *lifecycle.Env) string {
	return e.ARN(service, "/applications/"+r.app.ID+"/jobruns/"+r.ID)
}

func (r *JobRun) streams() bool { return r.Spec.Mode == types.JobRunModeStreaming }

// command returns what the run executes: its entry point and arguments, or its query, and the
// unparsed parameters that go before them.
func (r *JobRun) command() (args []string, parameters string) {
	switch {
	case r.Spark != nil:
		return append([]string{*r.Spark.EntryPoint}, r.Spark.EntryPointArguments...), aws.ToString(r.Spark.SparkSubmitParameters)
	case r.Hive != nil:
		return []string{*r.Hive.Query}, aws.ToString(r.Hive.Parameters)
	}
	return nil, ""
}

// NewJobRun prepares a job run, and takes ownership of the request. Nothing changes until Submit.
func (a *Application) NewJobRun(in *emrserverless.StartJobRunInput, token lifecycle.Token) *JobRun {
	r := &JobRun{Spec: in, Token: token, Inherited: a.inherit(), app: a}
	switch driver := in.JobDriver.(type) {
	case *types.JobDriverMemberSparkSubmit:
		r.Spark = &driver.Value
	case *types.JobDriverMemberHive:
		r.Hive = &driver.Value
	}
	in.JobDriver, in.ClientToken, in.ApplicationId = nil, nil, nil
	_, parameters := r.command()
	r.Workers = workersFor(*a.Spec.Type, r.configurations(), parameters)
	return r
}

// Submit enters the job run.
func (r *JobRun) Submit(e *lifecycle.Env) {
	a := r.app
	e.Add(r, a)
	r.ID = e.IDs.Serverless(r.Seq)
	subject := a.subject(scenario.JobRun, r.Spec.Name, r.Spec.Tags)
	if len(e.Rules.Entries) > 0 {
		args, parameters := r.command()
		subject.Args = slices.Concat(args, Words(parameters))
	}
	outcome := scenario.WithHoldTag(e.Decide(subject), "", r.Spec.Tags[scenario.HoldTag])
	if _, fail := subject.Tag(scenario.OutcomeTag); fail {
		outcome = scenario.WithFailTag(outcome)
	}
	r.Work = lifecycle.NewWork(e, outcome, r.Spark != nil && r.Defect == "")
	r.Number, r.Begun = 1, e.Now
	r.enter(e, Submitted, Submitted, "")
	a.workChanged(e, true)
}

// configurations returns the application's, followed by the run's own, which win.
func (r *JobRun) configurations() []types.Configuration {
	if own := r.Spec.ConfigurationOverrides; own != nil {
		return slices.Concat(r.app.Spec.RuntimeConfiguration, own.ApplicationConfiguration)
	}
	return r.app.Spec.RuntimeConfiguration
}

// Tags returns the run's tags.
func (r *JobRun) Tags() map[string]string { return r.Spec.Tags }

// SetTags replaces the tags, and follows a change to the steering tags.
func (r *JobRun) SetTags(e *lifecycle.Env, tags map[string]string) {
	r.steer(e, func() bool {
		r.Outcome = scenario.WithHoldTag(r.Outcome, r.Spec.Tags[scenario.HoldTag], tags[scenario.HoldTag])
		if _, fail := tags[scenario.OutcomeTag]; fail && r.Ended == 0 {
			r.Outcome = scenario.WithFailTag(r.Outcome)
		}
		r.Spec.Tags = tags
		return true
	})
}

// Release implements lifecycle.Releaser.
func (r *JobRun) Release(e *lifecycle.Env) bool { return r.Ended == 0 && r.steer(e, r.Outcome.Release) }

// Finish implements lifecycle.Finisher.
func (r *JobRun) Finish(e *lifecycle.Env, result lifecycle.Result) bool {
	return r.Ended == 0 && r.State != Cancelling && r.steer(e, func() bool {
		r.Result, r.Real = &result, r.Real && r.State == Running
		return true
	})
}

// steer makes a change that may lift or set a hold, and so move the run in or out of the queue.
func (r *JobRun) steer(e *lifecycle.Env, change func() bool) bool {
	r.count(-1)
	changed := change()
	r.count(1)
	if changed {
		e.Touch(r)
		r.app.wakeQueue(e)
	}
	return changed
}

// Recover implements lifecycle.Recoverer.
func (r *JobRun) Recover(e *lifecycle.Env) {
	if r.Real && r.State == Running {
		r.Finish(e, lifecycle.Orphaned())
	}
}

// Look notes that a client has read the run. Under instant timing that finishes it, and so
// whatever it is queued behind.
func (r *JobRun) Look(e *lifecycle.Env) {
	if r.Ended != 0 || !r.Hurry(e) {
		return
	}
	if e.Touch(r); r.State == Queued && !r.Holds(Queued) {
		r.app.hurryUpTo(e, r.Seq)
	}
}

// AttemptNumbered returns the current attempt or an earlier one, or nil.
func (r *JobRun) AttemptNumbered(n int) *Attempt {
	if n == r.Number {
		return &r.Attempt
	}
	if i := slices.IndexFunc(r.Past, func(a Attempt) bool { return a.Number == n }); i >= 0 {
		return &r.Past[i]
	}
	return nil
}

// Job implements lifecycle.Worker.
func (r *JobRun) Job(e *lifecycle.Env) lifecycle.Job {
	job := lifecycle.Job{
		Account: e.Account, Region: r.Region, ID: r.ID, ParentID: r.app.ID, Name: r.Name(), Serverless: true, Attempt: r.Number,
		Real: r.Real, Grace: time.Duration(r.Grace) * time.Second, Hive: *r.app.Spec.Type == Hive, LogURI: r.logURI(),
		Started: r.Started, Ended: r.Ended, State: r.State, Conf: map[string]string{}, Env: map[string]string{},
	}
	job.Args, job.Parameters = r.command()
	if r.Result != nil {
		job.Result = *r.Result
	}
	job.SetPhase(r.State == Cancelling)
	for _, config := range r.configurations() {
		job.Configure(*config.Classification, config.Properties)
		for _, nested := range config.Configurations {
			job.Configure(*config.Classification+"/"+*nested.Classification, nested.Properties)
		}
	}
	return job
}

func (r *JobRun) logURI() string {
	location := func(m *types.MonitoringConfiguration) *string {
		if m == nil || m.S3MonitoringConfiguration == nil {
			return nil
		}
		return m.S3MonitoringConfiguration.LogUri
	}
	own := cmp.Or(r.Spec.ConfigurationOverrides, &types.ConfigurationOverrides{}).MonitoringConfiguration
	path := []string{"applications", r.app.ID, "jobs", r.ID}
	if r.streams() || r.maxAttempts() > 1 {
		path = append(path, "attempts", strconv.Itoa(r.Number))
	}
	return lifecycle.LogFolder(cmp.Or(location(own), location(r.app.Spec.MonitoringConfiguration)), path...)
}

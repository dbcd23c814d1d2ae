package cluster

import (
	"cmp"
	"path"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"

	"github.com/fake-emr/fake-emr/internal/lifecycle"
	"github.com/fake-emr/fake-emr/internal/scenario"
)

// The states of a step, besides Running.
const (
	Pending       = "PENDING"
	CancelPending = "CANCEL_PENDING"
	Completed     = "COMPLETED"
	Cancelled     = "CANCELLED"
	Failed        = "FAILED"
)

// MaxActiveSteps is AWS's limit on steps that are pending or running.
const MaxActiveSteps = 256

// Step is one step. Its cluster advances it.
type Step struct {
	lifecycle.Row
	lifecycle.Work
	Config           types.StepConfig
	ExecutionRoleArn *string

	State                       string
	Started, CancelAsked, Ended lifecycle.Time
	// Why says what cancelled the step.
	Why string
	// Kill is set by a cancel with TERMINATE_PROCESS.
	Kill bool

	cluster *Cluster
}

// Kind implements lifecycle.Resource.
func (*Step) Kind() string { return "step" }

// Facet implements lifecycle.Faceted.
func (s *Step) Facet() string { return s.State }

// Attach implements lifecycle.Child.
func (s *Step) Attach(parent lifecycle.Resource) {
	if s.cluster, _ = parent.(*Cluster); s.Ended == 0 {
		s.cluster.active = append(s.cluster.active, s)
	}
}

// Cluster is the step's cluster.
func (s *Step) Cluster() *Cluster { return s.cluster }

// Name is the step's name.
func (s *Step) Name() string { return aws.ToString(s.Config.Name) }

// IsSpark reports whether the step calls spark-submit or spark-sql.
func (s *Step) IsSpark() bool {
	jar := s.Config.HadoopJarStep
	return path.Base(aws.ToString(jar.Jar)) == "command-runner.jar" && len(jar.Args) > 0 &&
		(path.Base(jar.Args[0]) == "spark-submit" || path.Base(jar.Args[0]) == "spark-sql")
}

// ActiveSteps returns the steps that have not ended, in submission order.
func (c *Cluster) ActiveSteps() []*Step { return c.active }

// AddSteps queues steps.
func (c *Cluster) AddSteps(e *lifecycle.Env, configs []types.StepConfig, role *string) (ids []string) {
	for _, config := range configs {
		s := &Step{Config: config, ExecutionRoleArn: role}
		if s.Config.ActionOnFailure == "" {
			s.Config.ActionOnFailure = types.ActionOnFailureTerminateCluster
			if *c.Spec.StepConcurrencyLevel > 1 {
				s.Config.ActionOnFailure = types.ActionOnFailureContinue
			}
		}
		e.Add(s, c)
		s.ID = e.IDs.Long("s-", s.Seq, 20)
		subject := c.subject(scenario.Step, s.Name())
		subject.Args = config.HadoopJarStep.Args
		outcome := e.Decide(subject)
		if _, fail := c.Tag(scenario.OutcomeTag); fail {
			outcome = scenario.WithFailTag(outcome)
		}
		s.Work = lifecycle.NewWork(e, outcome, s.IsSpark())
		s.enter(e, Pending)
		ids = append(ids, s.ID)
	}
	e.Touch(c)
	return ids
}

func (s *Step) enter(e *lifecycle.Env, state string) {
	s.State = state
	e.Touch(s)
	e.Emit(&stepNotice{
		who: s.cluster.who(), id: s.ID, name: s.Name(), state: state, action: s.Config.ActionOnFailure, started: s.Started,
		simulated: e.Spark && !s.Real,
	})
	if state != Pending {
		e.Report(s)
	}
}

func (s *Step) end(e *lifecycle.Env, state, why string) {
	c := s.cluster
	c.active = slices.DeleteFunc(c.active, func(other *Step) bool { return other == s })
	if len(c.active) == 0 {
		c.active = nil
	}
	s.Ended, s.Why, c.WorkEnded = e.Now, cmp.Or(s.Why, why), e.Now
	s.enter(e, state)
}

func (c *Cluster) advanceSteps(e *lifecycle.Env) bool {
	var next *Step
	slots := int(*c.Spec.StepConcurrencyLevel)
	for _, s := range c.active {
		switch {
		case s.advanceCancel(e):
			return true
		case s.State == Running && (s.Result != nil || !c.Outcome.Holds(Running)) && s.Done(e, s.Created, s.Started):
			s.conclude(e)
			return true
		case s.Started != 0:
			slots--
		case s.State == Pending && next == nil:
			next = s
		}
	}
	if next == nil || slots <= 0 || next.Holds(Pending) || c.State == Waiting && c.Outcome.Holds(Waiting) ||
		!e.Reached(max(next.Created, c.WorkEnded).Add(e.Timing.Handover)) {
		return false
	}
	if c.State == Waiting {
		c.enter(e, Running, "", "Running step", "")
	}
	c.StepsRan, c.LastFailed, next.Started = true, false, e.Now
	next.Begin(e)
	next.enter(e, Running)
	return true
}

// advanceCancels lets a cancel finish while the cluster is still launching.
func (c *Cluster) advanceCancels(e *lifecycle.Env) bool {
	return slices.ContainsFunc(c.active, func(s *Step) bool { return s.advanceCancel(e) })
}

func (s *Step) advanceCancel(e *lifecycle.Env) bool {
	if s.State != CancelPending || s.Outcome.Holds(CancelPending) || !e.Reached(s.CancelAsked.Add(e.Timing.Handover)) {
		return false
	}
	s.end(e, Cancelled, "")
	return true
}

// conclude ends a running step by its result, and carries out its ActionOnFailure.
func (s *Step) conclude(e *lifecycle.Env) {
	c := s.cluster
	result := s.Verdict(1, s.Config.HadoopJarStep.Args)
	if result != (lifecycle.Result{}) {
		s.Result = &result
	}
	if c.LastFailed = result.Failed(); !c.LastFailed {
		s.end(e, Completed, "")
		return
	}
	c.StepFailed = true
	s.end(e, Failed, "")
	switch action := s.Config.ActionOnFailure; {
	case *c.Spec.StepConcurrencyLevel > 1 || action == types.ActionOnFailureContinue:
	case action == types.ActionOnFailureCancelAndWait:
		for _, other := range slices.Clone(c.active) {
			if other.State == Pending {
				other.end(e, Cancelled, "Step "+s.ID+" failed with CANCEL_AND_WAIT.")
			}
		}
	case !c.Protected() || !c.KeepsAlive(): // protection does not save a cluster that terminates itself
		c.Terminate(e, stepFailure, "Shut down as step failed", result.Rule)
	}
}

// Cancel asks a pending or running step to stop.
func (s *Step) Cancel(e *lifecycle.Env, kill bool) {
	s.CancelAsked, s.Kill, s.Why = e.Now, kill, "Cancelled by user request."
	s.enter(e, CancelPending)
	e.Touch(s.cluster)
}

// Look notes that a client has read the step. Under instant timing that finishes it, and so
// whatever it is waiting behind.
func (s *Step) Look(e *lifecycle.Env) {
	if s.Ended != 0 {
		return
	}
	for _, other := range s.cluster.active {
		if (other == s || s.State == Pending && other.Seq < s.Seq) && other.Hurry(e) {
			e.Touch(other)
			e.Touch(s.cluster)
		}
	}
}

// Finish implements lifecycle.Finisher.
func (s *Step) Finish(e *lifecycle.Env, result lifecycle.Result) bool {
	if s.State != Pending && s.State != Running {
		return false
	}
	s.Result, s.Real = &result, s.Real && s.State == Running
	e.Touch(s)
	e.Touch(s.cluster)
	return true
}

// Release implements lifecycle.Releaser.
func (s *Step) Release(e *lifecycle.Env) bool {
	if s.Ended != 0 || !e.Release(s, s.Outcome) {
		return false
	}
	e.Touch(s.cluster)
	return true
}

// Recover implements lifecycle.Recoverer.
func (s *Step) Recover(e *lifecycle.Env) {
	if s.Real && s.State == Running {
		s.Finish(e, lifecycle.Orphaned())
	}
}

// LogURI is the s3:// folder of the step's logs, or empty.
func (s *Step) LogURI() string {
	base := s.cluster.Spec.LogUri
	if m := s.Config.StepMonitoringConfiguration; m != nil && m.S3MonitoringConfiguration != nil {
		base = cmp.Or(m.S3MonitoringConfiguration.LogUri, base)
	}
	return lifecycle.LogFolder(base, s.cluster.ID, "steps", s.ID)
}

// Job implements lifecycle.Worker.
func (s *Step) Job(e *lifecycle.Env) lifecycle.Job {
	c, jar := s.cluster, s.Config.HadoopJarStep
	job := lifecycle.Job{
		Account: e.Account, Region: s.Region, ID: s.ID, ParentID: c.ID, Name: s.Name(), Attempt: 1, Real: s.Real, Kill: s.Kill,
		Jar: aws.ToString(jar.Jar), MainClass: aws.ToString(jar.MainClass), Args: jar.Args,
		LogURI: s.LogURI(), Started: s.Started, Ended: s.Ended, State: s.State, Conf: map[string]string{}, Env: map[string]string{},
	}
	if primary, ok := c.Primary(e); ok {
		job.NodeLogURI = lifecycle.LogFolder(c.Spec.LogUri, c.ID, "node", primary.EC2ID())
	}
	if s.Result != nil {
		job.Result = *s.Result
	}
	job.SetPhase(s.State == CancelPending)
	// spark-submit runs on the primary node, whose own configuration wins over the cluster's.
	for _, config := range slices.Concat(c.Spec.Configurations, c.Pool(Master).configurations()) {
		job.Configure(aws.ToString(config.Classification), config.Properties)
		for _, nested := range config.Configurations {
			job.Configure(aws.ToString(config.Classification)+"/"+aws.ToString(nested.Classification), nested.Properties)
		}
	}
	return job
}

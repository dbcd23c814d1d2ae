package admin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/fake-emr/fake-emr/internal/control"
	"github.com/fake-emr/fake-emr/internal/handlers/emr"
	"github.com/fake-emr/fake-emr/internal/lifecycle"
	"github.com/fake-emr/fake-emr/internal/lifecycle/application"
	"github.com/fake-emr/fake-emr/internal/lifecycle/cluster"
	"github.com/fake-emr/fake-emr/internal/scenario"
	"github.com/fake-emr/fake-emr/internal/secrets"
)

// moment keeps an unset time unset.
func moment(t lifecycle.Time) time.Time { return aws.ToTime(t.Ptr()) }

// status masks the reason, which may quote an exception of work that really ran.
func status(state, why, rule string, since lifecycle.Time) control.Status {
	return control.Status{State: state, Why: secrets.Text(why), Rule: rule, Since: moment(since)}
}

func nameOf(resource lifecycle.Resource) string {
	switch r := resource.(type) {
	case interface{ Name() string }:
		return r.Name()
	case *cluster.Notebook:
		return aws.ToString(r.Spec.NotebookExecutionName)
	case *cluster.Session:
		return aws.ToString(r.Spec.Name)
	case *application.Session:
		return aws.ToString(r.Spec.Name)
	case *emr.Studio:
		return aws.ToString(r.Spec.Name)
	}
	return ""
}

// summary is a control.Summary being made.
type summary struct{ control.Summary }

func summaryOf(resource lifecycle.Resource) control.Summary {
	row := resource.Base()
	s := summary{control.Summary{ID: row.ID, Kind: resource.Kind(), Name: nameOf(resource), Region: row.Region, Created: moment(row.Created)}}
	switch r := resource.(type) {
	case *cluster.Cluster:
		s.cluster(r)
	case *cluster.Step:
		s.step(r)
	case *cluster.Notebook:
		s.Status, s.Ended = status(r.State, r.Why, "", r.Since), moment(r.Ended)
		s.work(&r.Work, r.Stoppable())
	case *cluster.Session:
		s.session(&r.Session)
	case *application.Application:
		s.application(r)
	case *application.JobRun:
		s.jobRun(r)
	case *application.Session:
		s.session(&r.Session)
	}
	s.Why = explain(s.Kind, s.Status)
	return s.Summary
}

// explain returns the recorded reason for a state or, where AWS gives none, what the state means.
func explain(kind string, s control.Status) string {
	if s.Why == "AUTO_STOPPING" {
		return "Idle for as long as auto-stop allows."
	}
	if s.Why != "" && s.Why != s.State {
		return s.Why
	}
	switch s.State {
	case cluster.Starting:
		if kind == (*cluster.Cluster)(nil).Kind() {
			return "Provisioning instances."
		}
		return "Acquiring resources."
	case application.Submitted:
		return "Submitted by user request."
	case application.Queued:
		return "Waiting for a slot or for capacity."
	case cluster.Pending:
		return "Waiting for its turn."
	case application.Scheduled:
		return "Acquiring workers."
	case cluster.Running:
		return "Started to run."
	case cluster.Completed, application.Success:
		return "Exit code 0."
	case application.Started:
		return "Ready for work."
	case lifecycle.SessionIdle:
		return "Ready, with nothing to run."
	case application.Stopping, application.Stopped:
		return "Stopped by user request."
	}
	return ""
}

func (s *summary) offer(action string, applies bool) {
	if applies && !slices.Contains(s.Actions, action) {
		s.Actions = append(s.Actions, action)
	}
}

// steer shows what a rule or tag is doing to a resource that has not ended.
func (s *summary) steer(o *scenario.Outcome) {
	if o == nil || !s.Ended.IsZero() {
		return
	}
	s.offer("release", o.Hold != "" || o.NoCapacity != nil)
	if o.Holds(s.State) {
		s.Held, s.Rule, s.Why = true, o.Rule, heldText(s.State)
	}
}

func heldText(state string) string { return "Held in " + state + " until it is released." }

// lastRule names what caused a resource's own latest transition.
func lastRule(history []control.Transition) string {
	for _, t := range slices.Backward(history) {
		if t.Of == "" {
			return t.Rule
		}
	}
	return ""
}

func transitions(history lifecycle.History) []control.Transition {
	list, ender := make([]control.Transition, len(history)), ""
	for i, m := range history {
		list[i] = control.Transition{Of: m.Of, Status: control.Status{State: m.State, Why: m.Why, Rule: m.Rule, Since: moment(m.At)}}
		switch {
		case m.Of != "":
		case m.State == "SCALING": // a decision, and not a state of the cluster
			list[i].Of = "capacity"
		case m.State == cluster.Terminating:
			ender = m.Rule
		case m.State == cluster.TerminatedWithErrors: // what began the shutdown caused its end too
			list[i].Rule = cmp.Or(m.Rule, ender)
		}
	}
	return list
}

func (s *summary) cluster(k *cluster.Cluster) {
	s.Status = status(k.State, k.Message, lastRule(transitions(k.History)), k.Since)
	s.Code, s.Started, s.Ended = k.Code, moment(k.Ready), moment(k.Ended)
	s.Release = aws.ToString(cmp.Or(k.Spec.ReleaseLabel, k.Spec.AmiVersion))
	for _, p := range k.Pools {
		s.offer("release", !k.Ending() && p.Outcome != nil && (p.Outcome.Hold != "" || p.Outcome.NoCapacity != nil))
		if why, rule := shortage(k, p); why != "" && k.Ready == 0 && p.Role != cluster.Task {
			s.Why, s.Rule = why, rule
		}
		for i := range p.Batches {
			if b := &p.Batches[i]; b.Exists() {
				s.Nodes += b.Count
				s.offer("reclaim", b.Market == cluster.Spot && !k.Ending())
			}
		}
	}
	s.steer(k.Outcome)
	s.offer("load", !k.Ending())
}

// shortage says which of a pool's requests a rule leaves unfulfilled, if any.
func shortage(k *cluster.Cluster, p *cluster.Pool) (why, rule string) {
	for _, o := range []*scenario.Outcome{p.Outcome, k.Outcome} {
		if o == nil || o.NoCapacity == nil {
			continue
		}
		for i := range p.Batches {
			b := &p.Batches[i]
			if b.State == cluster.Awaiting && b.Ended == 0 && scenario.Glob(o.NoCapacity.InstanceType, b.Type) && scenario.Glob(o.NoCapacity.Market, b.Market.String()) {
				return fmt.Sprintf("No %s capacity for %s until the cluster is released.", b.Market, b.Type), o.Rule
			}
		}
	}
	return "", ""
}

// work shows what decides, or decided, how a step, job run or notebook execution ends.
func (s *summary) work(w *lifecycle.Work, finishable bool) {
	switch {
	case w.Result != nil && (s.State == cluster.Failed || s.State == cluster.Completed || s.State == cluster.Finished):
		s.Rule = cmp.Or(s.Rule, w.Result.Rule)
	case s.Kind == (*cluster.Notebook)(nil).Kind() && s.State == cluster.Failed && w.Outcome.Failure() != nil:
		s.Rule = w.Outcome.Rule
	case s.State != cluster.Running || s.Why != "":
	case w.Real:
		s.Why = "Running on Spark."
	case w.Timed():
		s.Why, s.Rule = fmt.Sprintf("Runs for %s.", time.Duration(w.Outcome.Duration)), w.Outcome.Rule
	default:
		s.Why = "Running as simulated work."
	}
	if w.Result == nil || !finishable { // a result overrides a hold
		s.steer(w.Outcome)
	}
	s.offer("finish", finishable)
	s.offer("fail", finishable)
}

func (s *summary) step(step *cluster.Step) {
	k, why, rule := step.Cluster(), step.Why, ""
	live := step.State == cluster.Pending || step.State == cluster.Running
	switch {
	case step.State == cluster.Failed && step.Result != nil:
		why = failureText(step.Result)
	case live && k.Up() && k.Outcome.Holds(k.State):
		why, rule = "The cluster is held in "+k.State+".", k.Outcome.Rule
	case step.State == cluster.Pending && !k.Up():
		why = "Waiting for the cluster, which is " + k.State + "."
	case step.State == cluster.Pending && k.ActiveSteps()[0] != step:
		why = "Waiting behind earlier steps."
	case step.State == cluster.Pending:
		why = "About to start."
	}
	s.Status = status(step.State, why, rule, max(step.Created, step.Started, step.CancelAsked, step.Ended))
	s.Started, s.Ended = moment(step.Started), moment(step.Ended)
	s.work(&step.Work, live)
}

func failureText(result *lifecycle.Result) string {
	return strings.TrimSpace(fmt.Sprintf("Exit code %d. %s", result.ExitCode, cmp.Or(result.Message, result.Reason)))
}

func (s *summary) session(session *lifecycle.Session) {
	s.Status, s.Started, s.Ended = status(session.State, session.Why, "", session.Since), moment(session.Started), moment(session.Ended)
	if session.State == lifecycle.SessionFailed {
		s.Rule = session.Outcome.Label()
	}
	s.steer(session.Outcome)
}

func (s *summary) application(app *application.Application) {
	why := app.Details
	switch {
	case app.State == application.Terminated:
		why, s.Ended = "Deleted by user request.", moment(app.Since)
	case app.State == application.Started && app.Busy():
		why = "Has live job runs or sessions."
	}
	s.Status, s.Release = status(app.State, why, lastRule(transitions(app.History)), app.Since), aws.ToString(app.Spec.ReleaseLabel)
	s.steer(app.Outcome)
}

func (s *summary) jobRun(run *application.JobRun) {
	why := run.Details
	if app := run.Application(); run.State == application.Pending && app.State != application.Started {
		why = "Waiting for the application, which is " + app.State + "."
	}
	if run.Number > 1 {
		s.Attempt = run.Number
	}
	s.Status = status(run.State, why, lastRule(transitions(run.History)), run.Since)
	s.Started, s.Ended, s.Release = moment(run.Started), moment(run.Ended), run.Inherited.Release
	s.work(&run.Work, run.Ended == 0 && run.State != application.Cancelling)
}

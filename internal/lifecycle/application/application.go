// Package application is the state machine of an EMR Serverless application, with its job runs
// and sessions. Its commands expect input that has been validated.
package application

import (
	"cmp"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/emrserverless"
	"github.com/aws/aws-sdk-go-v2/service/emrserverless/types"
	"github.com/tidwall/btree"

	"github.com/fake-emr/fake-emr/internal/catalog"
	"github.com/fake-emr/fake-emr/internal/lifecycle"
	"github.com/fake-emr/fake-emr/internal/scenario"
)

// Retention is how long a deleted application, or an ended job run or session, can still be read.
const Retention = 30 * lifecycle.Day

// What a scheduler configuration has in place of a member that it leaves out.
const (
	DefaultConcurrentRuns int32 = 15
	DefaultQueueMinutes   int32 = 360
)

// The states of an application.
const (
	Creating   = "CREATING"
	Created    = "CREATED"
	Starting   = "STARTING"
	Started    = "STARTED"
	Stopping   = "STOPPING"
	Stopped    = "STOPPED"
	Terminated = "TERMINATED"
)

// The types of application, as AWS returns them.
const (
	Spark = "Spark"
	Hive  = "Hive"
)

// Application is one application.
type Application struct {
	lifecycle.Row
	lifecycle.Token
	// Spec is the CreateApplication request, as later calls have changed it. Its members are
	// replaced and never changed in place, so job runs and events may share them.
	Spec *emrserverless.CreateApplicationInput
	// Updates holds the client tokens of the most recent updates.
	Updates []lifecycle.Token

	State, Details string
	Since, Updated lifecycle.Time
	// WorkEnded is when it last ran out of job runs and sessions.
	WorkEnded lifecycle.Time
	Outcome   *scenario.Outcome
	History   lifecycle.History

	// What follows is derived from the live job runs and sessions, as they attach and change.
	live     int
	sessions btree.Map[uint64, *Session]
	queued   btree.Map[uint64, *JobRun] // waiting for a slot, and not held
	admitted btree.Map[uint64, *JobRun] // holding a slot
	used     Resources
	unread   bool
}

// Kind implements lifecycle.Resource.
func (*Application) Kind() string { return "application" }

// Facet implements lifecycle.Faceted.
func (a *Application) Facet() string { return a.State }

// Name is the application's name, if it has one.
func (a *Application) Name() string { return aws.ToString(a.Spec.Name) }

// ARN is the application's ARN.
func (a *Application) ARN(e *lifecycle.Env) string { return e.ARN(service, "/applications/"+a.ID) }

// Version is the number of the application's release.
func (a *Application) Version() catalog.Version { return catalog.VersionOf(*a.Spec.ReleaseLabel) }

// Busy reports whether any job run or session is live.
func (a *Application) Busy() bool { return a.live+a.sessions.Len() > 0 }

// Queued is how many job runs wait for a slot.
func (a *Application) Queued() int { return a.queued.Len() }

// Used is what the admitted job runs hold.
func (a *Application) Used() Resources { return a.used }

// AutoStarts reports whether work starts the application.
func (a *Application) AutoStarts() bool {
	config := a.Spec.AutoStartConfiguration
	return config == nil || config.Enabled == nil || *config.Enabled
}

// AutoStop returns whether the application stops when idle, and after how many minutes.
func (a *Application) AutoStop() (enabled bool, minutes int32) {
	config := cmp.Or(a.Spec.AutoStopConfiguration, &types.AutoStopConfig{})
	return config.Enabled == nil || *config.Enabled, cmp.Or(aws.ToInt32(config.IdleTimeoutMinutes), 15)
}

// Scheduler returns how many job runs may be admitted at once and how long the rest may wait, or
// zeros if the application does not queue. From 7.3.0 it does by default. An empty configuration
// turns queueing off (hashicorp/terraform-provider-aws#44589).
func (a *Application) Scheduler() (runs int, minutes int64) {
	config := cmp.Or(a.Spec.SchedulerConfiguration, &types.SchedulerConfiguration{})
	if config.MaxConcurrentRuns == nil && config.QueueTimeoutMinutes == nil && (a.Spec.SchedulerConfiguration != nil || a.Version() < catalog.V(7, 3)) {
		return 0, 0
	}
	return int(cmp.Or(aws.ToInt32(config.MaxConcurrentRuns), DefaultConcurrentRuns)), int64(cmp.Or(aws.ToInt32(config.QueueTimeoutMinutes), DefaultQueueMinutes))
}

// Create enters a new application, and takes ownership of the request.
func Create(e *lifecycle.Env, in *emrserverless.CreateApplicationInput, token lifecycle.Token) *Application {
	a := &Application{Spec: in, Token: token}
	e.Add(a, nil)
	a.ID = e.IDs.Serverless(a.Seq)
	a.Outcome = scenario.WithHoldTag(e.Decide(a.subject(scenario.Application, in.Name, nil)), "", in.Tags[scenario.HoldTag])
	a.enter(e, Creating, "Application created by user.")
	return a
}

// subject lets rules match a job run's or session's own tags, and then the application's.
func (a *Application) subject(kind scenario.Kind, name *string, tags map[string]string) scenario.Subject {
	return scenario.Subject{Kind: kind, Name: aws.ToString(name), Tag: func(key string) (string, bool) {
		if value, ok := tags[key]; ok {
			return value, true
		}
		value, ok := a.Spec.Tags[key]
		return value, ok
	}}
}

func (a *Application) enter(e *lifecycle.Env, state, details string) {
	a.State, a.Details, a.Since, a.Updated = state, details, e.Now, e.Now
	mark := lifecycle.Mark{At: e.Now, State: state, Why: details}
	if a.Outcome.Holds(state) {
		mark.Rule = a.Outcome.Rule
	}
	a.History.Note(mark)
	e.Touch(a)
	e.Emit(a.notice())
}

// Start starts an application that is CREATED or STOPPED.
func (a *Application) Start(e *lifecycle.Env) { a.enter(e, Starting, "") }

// Stop stops an application that has no live work.
func (a *Application) Stop(e *lifecycle.Env) { a.enter(e, Stopping, "") }

// Delete ends an application that is CREATED or STOPPED. It stays readable.
func (a *Application) Delete(e *lifecycle.Env) { a.enter(e, Terminated, a.Details) }

// Update replaces the application's settings.
func (a *Application) Update(e *lifecycle.Env, spec *emrserverless.CreateApplicationInput, token lifecycle.Token) {
	a.Spec, a.Updated, a.Updates = spec, e.Now, lifecycle.Recent(a.Updates, token, 20)
	e.Touch(a)
	a.wakeQueue(e)
}

// Tags returns the application's tags.
func (a *Application) Tags() map[string]string { return a.Spec.Tags }

// SetTags replaces the tags, and follows a change to the hold tag.
func (a *Application) SetTags(e *lifecycle.Env, tags map[string]string) {
	a.Outcome = scenario.WithHoldTag(a.Outcome, a.Spec.Tags[scenario.HoldTag], tags[scenario.HoldTag])
	a.Spec.Tags = tags
	e.Touch(a)
}

// Release implements lifecycle.Releaser.
func (a *Application) Release(e *lifecycle.Env) bool { return e.Release(a, a.Outcome) }

// Advance implements lifecycle.Machine.
func (a *Application) Advance(e *lifecycle.Env) bool {
	after := func(d time.Duration) bool { return e.Reached(a.Since.Add(d)) }
	autoStop, idleMinutes := a.AutoStop()
	switch {
	case a.State == Terminated:
		if e.Expired(a.Since.Add(Retention)) {
			e.Remove(a)
		}
		return false
	case a.Outcome.Holds(a.State):
		return false
	case a.State == Creating: // AWS passes through this too quickly for its API to show it
		a.enter(e, Created, a.Details)
	case (a.State == Created || a.State == Stopped) && a.Busy():
		a.enter(e, Starting, "")
	case a.State == Starting && after(e.Timing.Handover) && (len(a.Spec.InitialCapacity) == 0 || after(e.Timing.Start)):
		a.enter(e, Started, "")
		a.admitted.Scan(func(_ uint64, r *JobRun) bool { e.Touch(r); return true })
		a.sessions.Scan(func(_ uint64, s *Session) bool { e.Touch(s); return true })
	case a.State == Started && autoStop && !a.Busy() && e.Reached(max(a.Since, a.WorkEnded).AddMinutes(int64(idleMinutes))):
		a.enter(e, Stopping, "AUTO_STOPPING")
	case a.State == Stopping && after(e.Timing.Handover):
		a.enter(e, Stopped, a.Details)
	default:
		return false
	}
	return true
}

// workChanged is called as a job run or session comes or goes. The application's row changes only
// when it becomes busy or idle, so a busy one costs its job runs nothing.
func (a *Application) workChanged(e *lifecycle.Env, came bool) {
	switch count := a.live + a.sessions.Len(); {
	case came && count == 1:
		e.Touch(a)
	case !came && count == 0:
		a.WorkEnded = e.Now
		e.Touch(a)
	}
}

// wakeQueue lets the job run at the head of the queue see whether its turn has come.
func (a *Application) wakeQueue(e *lifecycle.Env) {
	if _, head, ok := a.queued.Min(); ok {
		e.Touch(head)
	}
}

// Look notes that a client has read all the job runs, which under instant timing finishes them.
func (a *Application) Look(e *lifecycle.Env) {
	if a.unread && e.ReadsCount() {
		a.unread = false
		a.hurryUpTo(e, ^uint64(0))
	}
}

// hurryUpTo marks as read the admitted job runs, and the queued ones up to a Seq.
func (a *Application) hurryUpTo(e *lifecycle.Env, last uint64) {
	hurry := func(r *JobRun) bool {
		if r.Hurry(e) {
			e.Touch(r)
		}
		return true
	}
	a.admitted.Scan(func(_ uint64, r *JobRun) bool { return hurry(r) })
	a.queued.Scan(func(seq uint64, r *JobRun) bool { return seq <= last && hurry(r) })
}

// Queues reports whether job runs can wait their turn.
func (a *Application) Queues() bool {
	runs, _ := a.Scheduler()
	return runs > 0
}

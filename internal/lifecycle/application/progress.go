package application

import (
	"cmp"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/emrserverless/types"

	"github.com/fake-emr/fake-emr/internal/catalog"
	"github.com/fake-emr/fake-emr/internal/lifecycle"
)

const (
	pendingDetails = "The JobRun is pending scheduling."
	// maxPastAttempts bounds the history of a streaming run that fails too rarely ever to stop.
	maxPastAttempts = 100
	reportEvery     = 30 * time.Minute
)

// enter changes the state, and records it.
func (r *JobRun) enter(e *lifecycle.Env, state, details, rule string) {
	before := r.State
	r.count(-1)
	r.WaitedMillis = r.QueuedFor(e.Now).Milliseconds()
	r.State, r.Details, r.Since = state, details, e.Now
	switch state {
	case Pending:
		r.Admitted = cmp.Or(r.Admitted, e.Now)
	case Running:
		r.Started, r.Reported = e.Now, e.Now
	case Success, Failed, Cancelled:
		r.Ended = e.Now
	}
	r.count(1)
	if rule == "" && r.Holds(state) {
		rule = r.Outcome.Rule
	}
	r.note(e, before, rule)
	if state == Running || state == Cancelling || r.Ended != 0 {
		e.Report(r)
	}
	if r.Ended != 0 {
		r.report(e)
		r.app.workChanged(e, false)
	}
	if r.Ended != 0 || before == Queued {
		r.app.wakeQueue(e)
	}
}

func (r *JobRun) note(e *lifecycle.Env, before, rule string) {
	// The usual details of the passing states are left out, to keep a job run small.
	mark := lifecycle.Mark{At: e.Now, State: r.State, Rule: rule}
	if r.Ended != 0 || r.State == Cancelling {
		mark.Why = r.Details
	}
	r.History.Note(mark)
	e.Touch(r)
	e.Emit(&runNotice{run: r.identity(), state: r.State, before: before, simulated: e.Spark && !r.Real})
}

// Advance implements lifecycle.Machine.
func (r *JobRun) Advance(e *lifecycle.Env) bool {
	after := func(d time.Duration) bool { return e.Reached(r.Since.Add(d)) }
	switch {
	case r.Ended != 0:
		if e.Expired(r.Ended.Add(Retention)) {
			e.Remove(r)
		}
		return false
	case r.State == Running:
		return r.advanceRunning(e)
	case r.State == Queued:
		return r.advanceQueued(e)
	case r.Holds(r.State):
		return false
	case r.State == Submitted && r.Defect != "":
		// It takes AWS a while, so a cancel can come first. The run never starts, so no rule about how it runs applies.
		if !r.Read && !after(e.Timing.Work) {
			return false
		}
		r.enter(e, Failed, r.Defect, "")
	case r.State == Submitted && after(e.Timing.Handover):
		if r.Holds(Queued) || r.app.queued.Len() > 0 || !r.hasTurn() {
			r.enter(e, Queued, "The JobRun is queued.", "")
		} else {
			r.admit(e)
		}
	case r.State == Pending && r.app.State == Started && e.Reached(max(r.Since, r.app.Since).Add(e.Timing.Handover)):
		r.enter(e, Scheduled, "The job has been scheduled and is acquiring resources to run.", "")
	case r.State == Scheduled && after(e.Timing.Start):
		r.Begin(e)
		r.enter(e, Running, "", "")
	case r.State == Cancelling && after(max(e.Timing.Handover, time.Duration(r.Grace)*time.Second)):
		r.enter(e, Cancelled, r.Details, "")
	default:
		return false
	}
	return true
}

// hasTurn reports whether the run can leave the queue. An application that queues also lets a
// run wait for capacity that others hold.
func (r *JobRun) hasTurn() bool {
	a := r.app
	limit, _ := a.Scheduler()
	if limit == 0 || a.admitted.Len() == 0 {
		return true
	}
	_, fits := r.Workers.within(a.free())
	_, couldFit := r.Workers.within(a.maximum())
	return a.admitted.Len() < limit && (fits || !couldFit)
}

func (r *JobRun) advanceQueued(e *lifecycle.Env) bool {
	if _, head, _ := r.app.queued.Min(); head == r && r.hasTurn() {
		r.admit(e)
		return true
	}
	_, minutes := r.app.Scheduler()
	if minutes == 0 || !e.Reached(r.Since.AddMinutes(minutes)) {
		return false
	}
	r.cancel(e, fmt.Sprintf("The job run was queued for longer than the queue timeout of %d minutes.", minutes), 0)
	return true
}

// admit gives the run its workers, or fails it if the application's maximum capacity has no room for them.
func (r *JobRun) admit(e *lifecycle.Env) {
	workers, fits := r.Workers.within(r.app.free())
	switch _, couldFit := r.Workers.within(r.app.maximum()); {
	case !couldFit:
		r.enter(e, Failed, "Job failed as application has exceeded maximumCapacity settings.", "")
	case !fits:
		r.enter(e, Failed, "Job failed due to Worker could not be allocated as the application has exceeded maximumCapacity.", "")
	default:
		r.Workers = workers
		r.enter(e, Pending, pendingDetails, "")
	}
}

func (r *JobRun) advanceRunning(e *lifecycle.Env) bool {
	result := r.Verdict(r.Number, nil)
	// A streaming job has no end of its own: it runs until it fails or is cancelled, or a rule says otherwise.
	endless := r.streams() && r.Result == nil && !result.Failed() && !r.Timed() && (r.Outcome == nil || !r.Outcome.Succeed)
	timeout := aws.ToInt64(r.Spec.ExecutionTimeoutMinutes)
	switch {
	case !endless && r.Done(e, r.Created, r.Started):
		r.conclude(e, result)
	case timeout > 0 && e.Reached(r.Started.AddMinutes(timeout)):
		r.cancel(e, fmt.Sprintf("The job run exceeded its execution timeout of %d minutes.", timeout), 0)
	case e.Reached(r.Reported.Add(reportEvery)):
		r.report(e)
	default:
		return false
	}
	return true
}

func (r *JobRun) conclude(e *lifecycle.Env, result lifecycle.Result) {
	if !result.Failed() {
		r.enter(e, Success, "", result.Rule)
		return
	}
	r.Result = &result
	details := fmt.Sprintf("Job failed, please check complete logs in configured logging destination. ExitCode: %d.", result.ExitCode)
	if result.Message != "" {
		details += " Last few exceptions: " + result.Message
	}
	if result.Final || !r.mayRetry(e) {
		r.enter(e, Failed, details, result.Rule)
		return
	}
	// The run keeps its slot, and AWS reports a retry rather than a failure.
	r.State, r.Details, r.Since, r.Ended = Failed, details, e.Now, e.Now
	r.History.Note(lifecycle.Mark{At: e.Now, Of: fmt.Sprint("attempt ", r.Number), State: Failed, Why: details, Rule: result.Rule})
	e.Report(r)
	r.report(e)
	e.Emit(&retryNotice{run: r.identity(), failed: r.Attempt})
	r.Past = lifecycle.Recent(r.Past, r.Attempt, maxPastAttempts)
	r.Result, r.Attempt = nil, Attempt{Number: r.Number + 1, State: Pending, Details: pendingDetails, Begun: e.Now, Since: e.Now}
	r.note(e, Running, "")
}

func (r *JobRun) policy() *types.RetryPolicy { return cmp.Or(r.Spec.RetryPolicy, &types.RetryPolicy{}) }

func (r *JobRun) maxAttempts() int { return int(max(aws.ToInt32(r.policy().MaxAttempts), 1)) }

func (r *JobRun) mayRetry(e *lifecycle.Env) bool {
	if !r.streams() {
		return r.Number < r.maxAttempts()
	}
	failures := 1
	for _, past := range r.Past {
		if past.Ended > e.Now.Add(-time.Hour) {
			failures++
		}
	}
	return failures < int(cmp.Or(aws.ToInt32(r.policy().MaxFailedAttemptsPerHour), 5))
}

// Cancel starts to cancel a live run. The grace period, in seconds, may be nil for the default.
func (r *JobRun) Cancel(e *lifecycle.Env, grace *int32) {
	seconds := int64(aws.ToInt32(grace))
	// The default for streaming is AWS's time and not the user's, so instant timing skips it.
	if grace == nil && r.streams() && !e.Timing.OnRead && catalog.VersionOf(r.Inherited.Release) >= catalog.V(7, 9) {
		seconds = 120
	}
	r.cancel(e, "Cancelled by user request.", seconds)
}

func (r *JobRun) cancel(e *lifecycle.Env, details string, grace int64) {
	if r.State == Running {
		r.Grace = grace
	}
	r.enter(e, Cancelling, details, "")
}

// report emits the use since the last report.
func (r *JobRun) report(e *lifecycle.Env) {
	e.Emit(&usageNotice{run: r.identity(), mode: r.Spec.Mode, workers: r.Workers, attempt: r.Attempt, from: cmp.Or(r.Reported, r.Begun)})
	r.Reported = e.Now
}

// QueuedFor is how long the run has spent in the queue.
func (r *JobRun) QueuedFor(now lifecycle.Time) time.Duration {
	if r.State == Queued {
		return now.Sub(r.Since)
	}
	return time.Duration(r.WaitedMillis) * time.Millisecond
}

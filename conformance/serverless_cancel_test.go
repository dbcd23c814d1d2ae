package conformance

import (
	"testing"
	"time"
)

func TestJobRunCancelledStraightAway(t *testing.T) {
	run(t, func(w *world) {
		a := w.applicationNew()
		r := a.submit()
		w.ok(r.cancel(nil))
		r.is("CANCELLED")
		w.ok(r.cancel(nil))
		w.equal(r.history(), []string{"SUBMITTED", "PENDING", "SCHEDULED", "RUNNING", "CANCELLING", "CANCELLED"})

		stream := a.submit(jobRunStreaming)
		w.ok(stream.cancel(nil))
		stream.is("CANCELLED")

		for state, ended := range map[string]serverlessRun{"SUCCESS": a.submit(), "FAILED": a.submit(jobRunTagged("fake-emr:outcome", "fail"))} {
			ended.is(state)
			w.validation(ended.cancel(nil), "Job run is not in a cancellable state")
			ended.is(state)
		}
		w.ok(a.stop())
	})
}

func TestJobRunCanBeCancelledInEachLiveState(t *testing.T) {
	runPaused(t, func(w *world) {
		w.jobRunsTake(time.Hour)
		a := w.applicationNew()
		sibling := a.submit()
		for _, state := range []string{"SUBMITTED", "QUEUED", "PENDING", "SCHEDULED", "RUNNING"} {
			r := a.submit(jobRunTagged("fake-emr:hold", state))
			w.fake.Advance(time.Minute)
			r.is(state)
			w.ok(r.cancel(new(int32(0))))
			r.is("CANCELLING")
			w.fake.Advance(5 * time.Second)
			r.is("CANCELLED")
			got := r.get()
			w.equal([]bool{got.StartedAt != nil, *got.TotalExecutionDurationSeconds > 0, got.EndedAt != nil}, []bool{state == "RUNNING", state == "RUNNING", true})
		}
		sibling.is("RUNNING")
	})
}

func TestJobRunCancelWaitsOutItsGrace(t *testing.T) {
	runPaused(t, func(w *world) {
		w.jobRunsTake(time.Hour)
		a := w.applicationNew()
		batch, stream, old := a.submit(), a.submit(jobRunStreaming), w.applicationNew(applicationOn("emr-7.8.0")).submit(jobRunStreaming)
		w.fake.Advance(jobRunLeadTime)
		for _, seconds := range []int32{-1, 14, 1801} {
			w.validation(batch.cancel(&seconds), "shutdownGracePeriodInSeconds, unless it is 0, must be between 15 and 1800.")
		}
		w.validation(old.cancel(new(int32(15))), "shutdownGracePeriodInSeconds is supported from release emr-7.9.0.")

		early := a.submit()
		w.ok(early.cancel(new(int32(1800)))) // only a RUNNING job has a grace period
		w.ok(old.cancel(nil))
		w.ok(stream.cancel(nil)) // streaming has 120 s by default
		w.ok(batch.cancel(new(int32(300))))
		w.ok(batch.cancel(new(int32(0)))) // ignored
		w.restart()
		w.fake.Advance(119 * time.Second)
		early.is("CANCELLED")
		old.is("CANCELLED")
		stream.is("CANCELLING")
		w.fake.Advance(time.Second)
		stream.is("CANCELLED")
		w.fake.Advance(179 * time.Second)
		batch.is("CANCELLING")
		w.validation(a.stop(), "Application "+a.id+" cannot be STOPPED…")
		w.fake.Advance(time.Second)
		batch.is("CANCELLED")
		w.ok(a.stop())
	})
}

func TestJobRunTimesOut(t *testing.T) {
	run(t, func(w *world) {
		w.fake.Pause()
		w.jobRunsTake(100 * time.Hour)
		a := w.applicationNew()
		brief, usual, unlimited, stream := a.submit(jobRunTimeout(10)), a.submit(), a.submit(jobRunTimeout(0)), a.submit(jobRunStreaming)
		w.fake.Advance(10*time.Minute - time.Second)
		brief.is("RUNNING")
		w.fake.Advance(48 * time.Hour)
		brief.is("CANCELLED", "The job run exceeded its execution timeout of 10 minutes.")
		w.equal(brief.history()[3:], []string{"RUNNING", "CANCELLING", "CANCELLED"})
		w.equal([]int32{*brief.get().TotalExecutionDurationSeconds, *usual.get().TotalExecutionDurationSeconds}, []int32{600, 720 * 60})
		unlimited.is("RUNNING")
		stream.is("RUNNING")
	})
}

func TestJobRunTimeoutIsBoundedOnNewReleases(t *testing.T) {
	run(t, func(w *world) {
		before, from := w.applicationNew(applicationOn("emr-7.10.0")), w.applicationNew(applicationOn("emr-7.11.0"))
		from.submit(jobRunTimeout(10080)).is("SUCCESS")
		for _, minutes := range []int64{0, 10081} {
			before.submit(jobRunTimeout(minutes)).is("SUCCESS")
			from.submit(jobRunTimeout(minutes), jobRunStreaming).is("RUNNING")
			w.validation(errorOf(from.trySubmit(jobRunTimeout(minutes))), "executionTimeoutMinutes must be between 1 and 10080…")
		}
	})
}

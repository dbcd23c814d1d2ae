package conformance

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/emrserverless"
	"github.com/aws/aws-sdk-go-v2/service/emrserverless/types"

	"github.com/fake-emr/fake-emr/emrtest"
)

func (r serverlessRun) attempts(size int32) (pages [][]types.JobRunAttemptSummary) {
	w := r.w
	for pager := emrserverless.NewListJobRunAttemptsPaginator(w.serverless, &emrserverless.ListJobRunAttemptsInput{ApplicationId: &r.id, JobRunId: &r.run, MaxResults: &size}); pager.HasMorePages(); {
		pages = append(pages, must(pager.NextPage(w.Context())).JobRunAttempts)
	}
	return pages
}

// tried checks the states of the attempts, from the first.
func (r serverlessRun) tried(states ...string) {
	r.w.Helper()
	got, want := map[int]string{}, map[int]string{}
	for _, page := range r.attempts(2) {
		for _, attempt := range page {
			got[int(*attempt.Attempt)] += string(attempt.State)
		}
	}
	for i, state := range states {
		want[i+1] = state
	}
	r.w.equal(got, want)
}

// https://github.com/aws-samples/emr-serverless-samples/issues/22
func TestJobRunFailsByRule(t *testing.T) {
	run(t, func(w *world) {
		w.fake.AddRules(
			emrtest.Rule{Match: emrtest.Match{Name: "*-fine"}, Succeed: true},
			emrtest.Rule{Match: emrtest.Match{Name: "nightly-*"}, Fail: &emrtest.Failure{Message: "ValueError: no rows"}},
			emrtest.Rule{Match: emrtest.Match{Arg: "spark.big=*"}, Fail: &emrtest.Failure{ExitCode: 137}},
			emrtest.Rule{Match: emrtest.Match{Tag: "team=da*"}, Skip: 1, Count: 1, Fail: &emrtest.Failure{ExitCode: 2}},
		)
		a := w.applicationNew()
		r := a.submit(jobRunNamed("nightly-1"))
		r.is("FAILED", jobRunFailed+"1. Last few exceptions: ValueError: no rows")
		w.equal(*r.get().TotalExecutionDurationSeconds > 0, true)
		w.equal(r.history(), []string{"SUBMITTED", "PENDING", "SCHEDULED", "RUNNING", "FAILED"})
		r.tried("FAILED")
		a.submit(jobRunNamed("nightly-fine")).is("SUCCESS")
		a.submit(jobRunWith("--conf spark.big=true")).is("FAILED", jobRunFailed+"137.")
		for _, state := range []string{"SUCCESS", "FAILED", "SUCCESS"} {
			a.submit(jobRunTagged("team", "data")).is(state)
		}
	})
}

func TestJobRunTakesItsDuration(t *testing.T) {
	run(t, func(w *world) {
		w.jobRunsTake(time.Hour)
		r := w.applicationNew().submit()
		r.is("RUNNING") // a read does not finish it
		w.fake.Advance(2 * time.Hour)
		r.is("SUCCESS")
		w.equal(*r.get().TotalExecutionDurationSeconds, int32(3600))
	})
}

func TestJobRunCanBeHeldInEachState(t *testing.T) {
	run(t, func(w *world) {
		a := w.applicationNew()
		for _, state := range []string{"SUBMITTED", "QUEUED", "PENDING", "SCHEDULED", "RUNNING", "CANCELLING"} {
			w.fake.AddRules(emrtest.Rule{Match: emrtest.Match{Name: state}, Hold: state})
			r, end := a.submit(jobRunNamed(state)), "SUCCESS"
			if state == "CANCELLING" {
				w.ok(r.cancel(nil))
				end = "CANCELLED"
			}
			w.fake.Advance(time.Hour)
			w.restart()
			r.is(state)
			a.submit().is("SUCCESS") // it is in no one's way
			w.fake.Release(r.run)
			r.is(end)
		}
	})
}

func TestJobRunFinishesOrFailsNow(t *testing.T) {
	runPaused(t, func(w *world) {
		w.jobRunsTake(time.Hour)
		a := w.applicationNew()
		good, bad, held, again, stream := a.submit(), a.submit(), a.submit(jobRunTagged("fake-emr:hold", "RUNNING")), a.submit(jobRunAttempts(2)), a.submit(jobRunStreaming)
		w.fake.Advance(time.Minute)
		early := a.submit()
		for _, r := range []serverlessRun{good, held, stream} {
			w.fake.Finish(r.run)
			r.is("SUCCESS")
		}
		for _, r := range []serverlessRun{bad, again, early} {
			w.fake.Fail(r.run, 3, "boom")
		}
		bad.is("FAILED", jobRunFailed+"3. Last few exceptions: boom")
		early.is("SUBMITTED")
		w.fake.Advance(jobRunLeadTime)
		early.is("FAILED", jobRunFailed+"3. Last few exceptions: boom")
		again.tried("FAILED", "RUNNING")
	})
}

func TestJobRunRetriesABatch(t *testing.T) {
	run(t, func(w *world) {
		w.fake.AddRules(emrtest.Rule{Fail: &emrtest.Failure{Attempts: 2, ExitCode: 9}})
		a := w.applicationNew()
		a.submit().tried("FAILED")
		a.submit(jobRunAttempts(2)).tried("FAILED", "FAILED")
		r := a.submit(jobRunAttempts(10))
		r.is("SUCCESS")
		w.restart()
		r.tried("FAILED", "FAILED", "SUCCESS")
		w.equal(*r.get().Attempt, int32(3))
		second := must(r.attempt(new(int32(2)))).JobRun
		w.equal([]any{*second.Attempt, string(second.State), *second.StateDetails}, []any{int32(2), "FAILED", jobRunFailed + "9."})

		w.validation(errorOf(a.trySubmit(jobRunAttempts(11))), "maxAttempts must be between 1 and 10.")
		old := w.applicationNew(applicationOn("emr-7.0.0"))
		w.validation(errorOf(old.trySubmit(jobRunAttempts(2))), "retryPolicy is supported from release emr-7.1.0.")
		w.validation(errorOf(old.trySubmit(jobRunStreaming)), "Streaming mode is supported from release emr-7.1.0.")
		w.validation(errorOf(w.serverless.ListJobRunAttempts(w.Context(), &emrserverless.ListJobRunAttemptsInput{ApplicationId: &a.id, JobRunId: &r.run, NextToken: new("never")})), "Invalid token encountered")
	})
}

func TestJobRunRetryEvent(t *testing.T) {
	runPaused(t, func(w *world) {
		w.fake.AddRules(emrtest.Rule{Fail: &emrtest.Failure{Attempts: 1}})
		r := w.applicationNew().submit(jobRunAttempts(2))
		w.fake.Advance(10 * time.Minute)
		got := r.get()
		created, failed := serverlessStamp(*got.CreatedAt), got.CreatedAt.Add(jobRunLeadTime+time.Minute)
		w.equal(*got.AttemptCreatedAt, failed)
		events := w.serverlessEvents(r.run, jobRunRetryEvent)
		w.equal(len(events), 1)
		w.equal(events[0].Detail, map[string]any{
			"jobRunId": r.run, "applicationId": r.id, "arn": r.arn(), "releaseLabel": "emr-7.9.0", "createdBy": *got.CreatedBy, "createdAt": created, "updatedAt": serverlessStamp(failed),
			"previousAttempt": 1.0, "previousAttemptState": "FAILED", "previousAttemptCreatedAt": created, "previousAttemptEndedAt": serverlessStamp(failed),
			"newAttempt": 2.0, "newAttemptCreatedAt": serverlessStamp(failed),
		})
		w.equal(r.history(), []string{"SUBMITTED", "PENDING", "SCHEDULED", "RUNNING", "PENDING", "SCHEDULED", "RUNNING", "SUCCESS"})
	})
}

func TestJobRunStreamsUntilItFailsTooOften(t *testing.T) {
	run(t, func(w *world) {
		w.fake.Pause()
		failing := func(name string, after time.Duration, attempts int) emrtest.Rule {
			return emrtest.Rule{Match: emrtest.Match{Name: name}, Duration: emrtest.Duration(after), Fail: &emrtest.Failure{Attempts: attempts}}
		}
		w.fake.AddRules(failing("often", 10*time.Minute, 0), failing("seldom", 70*time.Minute, 0), failing("at-first", 0, 2))
		perHour := func(most int32) func(*jobRunInput) {
			return func(in *jobRunInput) { in.RetryPolicy = &types.RetryPolicy{MaxFailedAttemptsPerHour: &most} }
		}
		a := w.applicationNew()
		healthy, recovered := a.submit(jobRunStreaming), a.submit(jobRunStreaming, jobRunNamed("at-first"))
		usual, touchy := a.submit(jobRunStreaming, jobRunNamed("often")), a.submit(jobRunStreaming, jobRunNamed("often"), perHour(2))
		seldom := a.submit(jobRunStreaming, jobRunNamed("seldom"), perHour(2))
		w.fake.Advance(24 * time.Hour)
		healthy.tried("RUNNING")
		recovered.tried("FAILED", "FAILED", "RUNNING")
		usual.tried("FAILED", "FAILED", "FAILED", "FAILED", "FAILED")
		touchy.tried("FAILED", "FAILED")
		seldom.is("RUNNING")
		w.equal(*seldom.get().Attempt, int32(21)) // 20 spans of 70 minutes fit in a day
		w.validation(errorOf(a.trySubmit(jobRunStreaming, perHour(11))), "maxFailedAttemptsPerHour must be between 1 and 10.")
	})
}

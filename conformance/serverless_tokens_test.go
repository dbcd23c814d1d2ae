package conformance

import (
	"cmp"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/emrserverless"
)

const serverlessChanged = "Request did not match the original"

func TestApplicationTokenIsIdempotent(t *testing.T) {
	run(t, func(w *world) {
		token := func(in *applicationInput) { in.ClientToken, in.Type = new("once"), new("SPARK") }
		create := func() (*string, error) {
			out, err := w.serverless.CreateApplication(w.Context(), applicationRequest(applicationWhole, token))
			return cmp.Or(out, &emrserverless.CreateApplicationOutput{}).Arn, err
		}
		arns := w.serverlessAtOnce(8, create)
		a := w.applicationNew(applicationWhole, token)
		w.equal(arns, map[string]int{applicationARNs + a.id: 8})

		w.ok(w.serverlessTag(applicationARNs+a.id, "later", "change"))
		w.restart()
		w.refused(w.applicationRefusal(token), 409, "ConflictException", serverlessChanged)
		w.equal(*must(create()), applicationARNs+a.id)
		w.equal(w.applicationPages(50), [][]string{{a.id}})
		w.equal(*a.get().Name, "whole")
	})
}

func TestApplicationUpdateTokenIsIdempotent(t *testing.T) {
	run(t, func(w *world) {
		a := w.applicationNew()
		to := func(token, release string) error {
			return a.update(emrserverless.UpdateApplicationInput{ClientToken: &token, ReleaseLabel: &release})
		}
		w.ok(to("first", "emr-7.1.0"))
		w.ok(to("second", "emr-7.2.0"))
		w.restart()
		w.ok(to("first", "emr-7.1.0"))
		w.refused(to("first", "emr-7.3.0"), 409, "ConflictException", serverlessChanged)
		w.equal(*a.get().ReleaseLabel, "emr-7.2.0")
	})
}

func TestJobRunTokenIsIdempotent(t *testing.T) {
	run(t, func(w *world) {
		a, token := w.applicationNew(), func(in *jobRunInput) { in.ClientToken = new("once") }
		submit := func(changes ...func(*jobRunInput)) func() (*string, error) {
			return func() (*string, error) {
				out, err := a.trySubmit(changes...)
				return cmp.Or(out, &emrserverless.StartJobRunOutput{}).JobRunId, err
			}
		}
		ids := w.serverlessAtOnce(8, submit(token))
		r := a.submit(token)
		w.equal(ids, map[string]int{r.run: 8})
		r.is("SUCCESS")
		w.restart()
		w.refused(errorOf(a.trySubmit(token, jobRunWith("--verbose"))), 409, "ConflictException", serverlessChanged)
		w.equal(*must(a.trySubmit(token)).Arn, r.arn())
		w.equal(w.applicationNew().submit(token).run == r.run, false)

		w.ok(a.stop())
		w.equal(len(w.serverlessAtOnce(6, submit())), 6) // while it starts again
		w.equal(len(a.runs(emrserverless.ListJobRunsInput{})[0]), 7)
	})
}

func TestServerlessSessionTokenIsIdempotent(t *testing.T) {
	run(t, func(w *world) {
		a, token := w.applicationNew(applicationWithSessions), func(in *emrserverless.StartSessionInput) { in.ClientToken = new("once") }
		ids := w.serverlessAtOnce(8, func() (*string, error) {
			out, err := a.trySession(token)
			return cmp.Or(out, &emrserverless.StartSessionOutput{}).SessionId, err
		})
		w.restart()
		w.validation(errorOf(a.trySession(token, func(in *emrserverless.StartSessionInput) { in.Name = new("other") })), serverlessChanged)
		w.equal(ids, map[string]int{a.session(token).session: 8})
	})
}

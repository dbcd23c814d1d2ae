package conformance

import (
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/emrserverless"
	"github.com/aws/aws-sdk-go-v2/service/emrserverless/types"

	"github.com/fake-emr/fake-emr/emrtest"
)

const (
	applicationCannotStart = "Application cannot be STARTED. Applications must be in one of the following statuses: [CREATED, STOPPED]"
	applicationCannotStop  = "Application cannot be STOPPED. Applications must be in one of the following statuses: [STARTING, STARTED]"
)

func (w *world) applicationPages(size int32, states ...types.ApplicationState) (pages [][]string) {
	for pager := emrserverless.NewListApplicationsPaginator(w.serverless, &emrserverless.ListApplicationsInput{MaxResults: &size, States: states}); pager.HasMorePages(); {
		var ids []string
		for _, a := range must(pager.NextPage(w.Context())).Applications {
			ids = append(ids, *a.Id)
		}
		pages = append(pages, ids)
	}
	return pages
}

func TestApplicationPassesThroughEveryState(t *testing.T) {
	runPaused(t, func(w *world) {
		a := w.applicationNew()
		inUse := "Application " + a.id + " must be in of the following statuses [CREATED, STOPPED]. Current status: "
		w.validation(a.stop(), applicationCannotStop)

		w.ok(a.start())
		a.is("STARTING")
		w.validation(a.start(), applicationCannotStart)
		w.validation(a.delete(), inUse+"STARTING")
		w.restart()
		w.fake.AdvanceToNextEvent()
		w.validation(a.delete(), inUse+"STARTED")
		w.ok(a.start())
		a.is("STARTED")

		w.ok(a.stop())
		a.is("STOPPING")
		w.validation(a.stop(), applicationCannotStop)
		w.fake.AdvanceToNextEvent()
		a.is("STOPPED")
		w.validation(a.stop(), applicationCannotStop)

		w.ok(a.start())
		w.ok(a.stop()) // from STARTING
		w.fake.AdvanceToNextEvent()
		w.ok(a.delete())
		w.ok(a.delete())
		a.is("TERMINATED")
		w.validation(a.start(), applicationCannotStart)
		w.validation(a.stop(), applicationCannotStop)
		w.validation(errorOf(a.trySubmit()), "Job run cannot be started as Application is in TERMINATED state")
	})
}

func TestApplicationEvents(t *testing.T) {
	run(t, func(w *world) {
		w.fake.Pause()
		a := w.applicationNew(func(in *applicationInput) { in.Name, in.Type = new("etl"), new("hive") })
		created, now := *a.get().CreatedAt, w.fake.Advance(time.Minute).Now
		w.ok(a.start())
		a.is("STARTED") // under instant timing, machines take no time
		w.ok(a.stop())
		w.ok(a.delete())
		w.equal(w.states(a.id, applicationEvent), []string{"CREATING", "CREATED", "STARTING", "STARTED", "STOPPING", "STOPPED", "TERMINATED"})
		event := w.fake.EventsOf(a.id)[3]
		w.equal(event, emrtest.Event{
			Version: "0", ID: event.ID, DetailType: applicationEvent, Source: "aws.emr-serverless", Account: "123456789012", Region: "us-east-1",
			Time: now.Truncate(time.Second), Resources: []string{}, Detail: map[string]any{
				"applicationId": a.id, "applicationName": "etl", "arn": applicationARNs + a.id, "releaseLabel": "emr-7.9.0", "state": "STARTED", "type": "HIVE",
				"createdAt": serverlessStamp(created), "updatedAt": serverlessStamp(now),
				"autoStopConfig": map[string]any{"enabled": true, "idleTimeout": 15.0}, "autoStartConfig": map[string]any{"enabled": true},
			},
		})
	})
}

func TestApplicationWaitsForItsWarmWorkers(t *testing.T) {
	runPaused(t, func(w *world) {
		cold, warm := w.applicationNew(), w.applicationNew(applicationWhole)
		w.ok(cold.start())
		w.ok(warm.start())
		w.fake.AdvanceToNextEvent()
		cold.is("STARTED")
		warm.is("STARTING")
		w.fake.AdvanceToNextEvent()
		warm.is("STARTED")
	})
}

func TestApplicationStopsWhenIdle(t *testing.T) {
	run(t, func(w *world) {
		w.fake.Pause()
		w.jobRunsTake(time.Hour)
		stopping := func(config types.AutoStopConfig) serverlessApp {
			a := w.applicationNew(func(in *applicationInput) { in.AutoStopConfiguration = &config })
			w.ok(a.start())
			return a
		}
		brief, never, busy := stopping(types.AutoStopConfig{IdleTimeoutMinutes: new(int32(1))}), stopping(types.AutoStopConfig{Enabled: new(false)}), w.applicationNew()
		busy.submit()
		w.fake.Advance(59 * time.Second)
		brief.is("STARTED")
		w.fake.Advance(time.Second)
		brief.is("STOPPED")
		w.equal(*brief.get().StateDetails, "AUTO_STOPPING")

		w.validation(busy.stop(), "Application "+busy.id+" cannot be STOPPED while it has job runs or sessions that have not ended.")
		w.fake.Advance(73 * time.Minute) // the run ended after 60, and the default is 15 more
		w.restart()
		busy.is("STARTED")
		w.fake.Advance(time.Minute)
		busy.is("STOPPED")
		never.is("STARTED")
		busy.submit().is("RUNNING")
		busy.is("STARTED")
	})
}

func TestApplicationRestartsForARunThatComesAsItStops(t *testing.T) {
	runPaused(t, func(w *world) {
		a := w.applicationNew()
		w.ok(a.start())
		w.ok(a.stop())
		r := a.submit()
		w.fake.Advance(5 * time.Minute)
		r.is("SUCCESS")
		w.equal(w.states(a.id, applicationEvent)[3:], []string{"STOPPING", "STOPPED", "STARTING", "STARTED"})
	})
}

func TestApplicationWithoutAutoStartRefusesRuns(t *testing.T) {
	run(t, func(w *world) {
		a := w.applicationNew(func(in *applicationInput) { in.AutoStartConfiguration = &types.AutoStartConfig{Enabled: new(false)} })
		token := func(in *jobRunInput) { in.ClientToken = new("once") }
		w.validation(errorOf(a.trySubmit(token)), "Job run cannot be started as Application is not in STARTED state and auto-start is disabled")
		a.is("CREATED")
		w.equal(a.runs(emrserverless.ListJobRunsInput{}), [][]string{nil})
		w.ok(a.start())
		a.submit(token).is("SUCCESS") // the refusal did not use up the token
	})
}

func TestApplicationCanBeHeld(t *testing.T) {
	run(t, func(w *world) {
		w.fake.Pause()
		for _, state := range []string{"CREATING", "STARTING", "STARTED", "STOPPING"} {
			w.fake.AddRules(emrtest.Rule{Match: emrtest.Match{Kind: emrtest.Application, Name: state}, Hold: state})
			byRule := w.applicationNew(func(in *applicationInput) { in.Name = &state })
			byTag := w.applicationNew(func(in *applicationInput) { in.Tags = map[string]string{"fake-emr:hold": state} })
			first, second := byRule.submit(), byTag.submit()
			w.fake.Advance(time.Hour)
			byRule.is(state)
			byTag.is(state)
			if state == "CREATING" || state == "STARTING" {
				first.is("PENDING")
			}
			w.fake.Release(byRule.id)
			w.ok(w.serverlessUntag(applicationARNs+byTag.id, "fake-emr:hold"))
			w.fake.Advance(time.Hour)
			first.is("SUCCESS")
			second.is("SUCCESS")
			byRule.is("STOPPED")
			byTag.is("STOPPED")
		}
	})
}

func TestApplicationThatIsUnknown(t *testing.T) {
	run(t, func(w *world) {
		here := w.applicationNew()
		elsewhere, other := w.using(w.fake, "eu-west-1"), w.using(w.fake.Account("999999999999"), "us-east-1")
		for _, a := range []serverlessApp{{w, strings.Repeat("a", 19)}, {w, strings.Repeat("0", 32)}, {elsewhere, here.id}, {other, here.id}} {
			api, r, s := a.w.serverless, serverlessRun{a, serverlessAbsent}, serverlessSession{a, serverlessAbsent}
			for _, err := range []error{
				errorOf(api.GetApplication(w.Context(), &emrserverless.GetApplicationInput{ApplicationId: &a.id})),
				errorOf(api.ListJobRuns(w.Context(), &emrserverless.ListJobRunsInput{ApplicationId: &a.id})),
				errorOf(api.ListSessions(w.Context(), &emrserverless.ListSessionsInput{ApplicationId: &a.id})),
				a.start(), a.stop(), a.delete(), a.update(emrserverless.UpdateApplicationInput{}),
				errorOf(a.trySubmit()), r.cancel(nil), errorOf(r.dashboard(nil)), errorOf(a.trySession()), s.terminate(),
			} {
				w.serverlessLacks(err, "Application does not exist")
			}
		}
	})
}

func TestApplicationListIsGroupedByState(t *testing.T) {
	run(t, func(w *world) {
		a, b, c, d, gone := w.applicationNew(), w.applicationNew(), w.applicationNew(), w.applicationNew(applicationWhole), w.applicationNew()
		w.ok(a.start())
		w.ok(c.start())
		w.ok(gone.delete())
		w.equal(*gone.get().StateDetails, "Application created by user.")

		w.equal(w.applicationPages(3), [][]string{{d.id, c.id, b.id}, {a.id}})
		w.equal(w.applicationPages(50, "CREATING", "CREATED"), [][]string{{d.id, b.id}})
		w.equal(w.applicationPages(2, "STARTED", "CREATED", "STOPPED"), [][]string{{d.id, b.id}, {c.id, a.id}})
		w.equal(w.applicationPages(1, "TERMINATED"), [][]string{{gone.id}})

		list := func(in emrserverless.ListApplicationsInput) (*emrserverless.ListApplicationsOutput, error) {
			return w.serverless.ListApplications(w.Context(), &in)
		}
		got := d.get()
		w.equal(must(list(emrserverless.ListApplicationsInput{})).Applications[0], types.ApplicationSummary{
			Id: &d.id, Arn: got.Arn, Name: new("whole"), ReleaseLabel: new("emr-7.13.0"), Type: new("Spark"), Architecture: "ARM64",
			State: "CREATED", StateDetails: got.StateDetails, CreatedAt: got.CreatedAt, UpdatedAt: got.UpdatedAt,
		})
		const badSize = "1 validation error detected: Value at 'maxResults' failed to satisfy constraint: Member must have value "
		w.validation(errorOf(list(emrserverless.ListApplicationsInput{MaxResults: new(int32(51))})), badSize+"less than or equal to 50")
		w.validation(errorOf(list(emrserverless.ListApplicationsInput{MaxResults: new(int32(0))})), badSize+"greater than or equal to 1")
		w.validation(errorOf(list(emrserverless.ListApplicationsInput{NextToken: new("never")})), "Invalid token encountered")
	})
}

func TestServerlessResourcesExpire(t *testing.T) {
	run(t, func(w *world) {
		w.fake.Pause()
		const day = 24 * time.Hour
		kept, gone := w.applicationNew(applicationWithSessions), w.applicationNew()
		r, s := kept.submit(), kept.session()
		w.ok(s.terminate())
		w.ok(gone.delete())
		w.fake.Advance(29 * day)
		r.is("SUCCESS")
		s.is("TERMINATED")
		gone.is("TERMINATED")
		w.restart()
		w.fake.Advance(2 * day)
		w.serverlessLacks(errorOf(r.attempt(nil)), "Job Run with given ID doesn't exist")
		w.serverlessLacks(s.terminate(), "Session with given ID doesn't exist")
		w.serverlessLacks(gone.delete(), "Application does not exist")
		kept.is("STOPPED")
	})
}

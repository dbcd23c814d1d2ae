package conformance

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/emrserverless"
	"github.com/aws/aws-sdk-go-v2/service/emrserverless/types"

	"github.com/fake-emr/fake-emr/emrtest"
)

type serverlessSession struct {
	serverlessApp
	session string
}

func (a serverlessApp) trySession(changes ...func(*emrserverless.StartSessionInput)) (*emrserverless.StartSessionOutput, error) {
	w, in := a.w, &emrserverless.StartSessionInput{ApplicationId: &a.id, ExecutionRoleArn: new(jobRunRole)}
	for _, change := range changes {
		change(in)
	}
	return w.serverless.StartSession(w.Context(), in)
}

func (a serverlessApp) session(changes ...func(*emrserverless.StartSessionInput)) serverlessSession {
	return serverlessSession{a, *must(a.trySession(changes...)).SessionId}
}

func (a serverlessApp) sessions(in emrserverless.ListSessionsInput) (all []types.SessionSummary) {
	w := a.w
	in.ApplicationId, in.MaxResults = &a.id, new(int32(2))
	for pager := emrserverless.NewListSessionsPaginator(w.serverless, &in); pager.HasMorePages(); {
		all = append(all, must(pager.NextPage(w.Context())).Sessions...)
	}
	return all
}

func (s serverlessSession) get() *types.Session {
	w := s.w
	return must(w.serverless.GetSession(w.Context(), &emrserverless.GetSessionInput{ApplicationId: &s.id, SessionId: &s.session})).Session
}

func (s serverlessSession) is(state string) {
	s.w.Helper()
	s.w.equal(string(s.get().State), state)
}

func (s serverlessSession) endpoint() (*emrserverless.GetSessionEndpointOutput, error) {
	w := s.w
	return w.serverless.GetSessionEndpoint(w.Context(), &emrserverless.GetSessionEndpointInput{ApplicationId: &s.id, SessionId: &s.session})
}

func (s serverlessSession) terminate() error {
	w := s.w
	out, err := w.serverless.TerminateSession(w.Context(), &emrserverless.TerminateSessionInput{ApplicationId: &s.id, SessionId: &s.session})
	if err == nil {
		w.equal([]string{*out.ApplicationId, *out.SessionId}, []string{s.id, s.session})
	}
	return err
}

func TestServerlessSessionPassesThroughEveryState(t *testing.T) {
	runPaused(t, func(w *world) {
		a := w.applicationNew(applicationWithSessions)
		w.ok(a.start())
		w.fake.AdvanceToNextEvent()
		s := a.session()
		w.validation(errorOf(s.endpoint()), "Session "+s.session+" has no endpoint while it is SUBMITTED.")
		for _, state := range []string{"SUBMITTED", "STARTING", "STARTED"} {
			s.is(state)
			w.restart()
			w.fake.AdvanceToNextEvent()
		}
		w.fake.Advance(time.Hour)
		s.is("IDLE")
		a.is("STARTED")

		endpoint := must(s.endpoint())
		w.equal([]any{*endpoint.ApplicationId, *endpoint.SessionId, *endpoint.AuthToken != "", endpoint.AuthTokenExpiresAt.After(time.Now())}, []any{a.id, s.session, true, true})
		w.serverlessOpens(*endpoint.Endpoint)
		w.serverlessOpens(*must(w.serverless.GetResourceDashboard(w.Context(), &emrserverless.GetResourceDashboardInput{ApplicationId: &a.id, ResourceId: &s.session, ResourceType: "SESSION"})).Url)

		w.ok(s.terminate())
		s.is("TERMINATING")
		w.validation(a.stop(), "Application "+a.id+" cannot be STOPPED…")
		w.fake.AdvanceToNextEvent()
		w.ok(s.terminate())
		s.is("TERMINATED")
		w.ok(a.stop())
	})
}

func TestServerlessSessionReadsBackWholeAndIdlesOut(t *testing.T) {
	run(t, func(w *world) {
		w.fake.Pause()
		a, created := w.applicationNew(applicationWhole), w.fake.Clock().Now
		w.validation(errorOf(a.trySession()), "Session cannot be started as Application is not in STARTED state and auto-start is disabled")
		w.ok(a.start())
		overrides, tags := &types.SessionConfigurationOverrides{RuntimeConfiguration: applicationConfigurations()}, map[string]string{"k": "v"}
		out := must(a.trySession(func(in *emrserverless.StartSessionInput) {
			in.Name, in.IdleTimeoutMinutes, in.Tags, in.ConfigurationOverrides = new("notebook"), new(int64(30)), tags, overrides
		}))
		s := serverlessSession{a, *out.SessionId}
		w.equal(*out.Arn, applicationARNs+a.id+"/sessions/"+s.session)
		w.equal(s.get().IdleSince, &created)
		w.fake.Advance(time.Hour)
		w.equal(w.states(s.session, "EMR Serverless Session State Change"), []string{"SUBMITTED", "STARTING", "STARTED", "IDLE", "TERMINATING", "TERMINATED"})
		w.restart()
		ended, root, why := created.Add(30*time.Minute), new("arn:aws:iam::123456789012:root"), new("The session reached its idle timeout.")
		// For half an hour, a driver of 4 vCPUs and three executors of 2, each with 16 GB of memory and 20 GB of disk.
		w.equal(s.get(), &types.Session{
			ApplicationId: &a.id, SessionId: &s.session, Arn: out.Arn, CreatedBy: root, ReleaseLabel: new("emr-7.13.0"), ExecutionRoleArn: new(jobRunRole),
			State: "TERMINATED", StateDetails: why, CreatedAt: &created, StartedAt: &created, EndedAt: &ended, UpdatedAt: &ended,
			Name: new("notebook"), IdleTimeoutMinutes: new(int64(30)), Tags: tags, ConfigurationOverrides: overrides, NetworkConfiguration: a.get().NetworkConfiguration,
			TotalExecutionDurationSeconds: new(int64(1800)),
			TotalResourceUtilization:      &types.TotalResourceUtilization{VCPUHour: new(5.0), MemoryGBHour: new(32.0), StorageGBHour: new(40.0)},
			BilledResourceUtilization:     &types.ResourceUtilization{VCPUHour: new(5.0), MemoryGBHour: new(32.0), StorageGBHour: new(0.0)},
		})
		w.equal(a.sessions(emrserverless.ListSessionsInput{}), []types.SessionSummary{{
			ApplicationId: &a.id, SessionId: &s.session, Arn: out.Arn, CreatedBy: root, ReleaseLabel: new("emr-7.13.0"), ExecutionRoleArn: new(jobRunRole),
			Name: new("notebook"), State: "TERMINATED", StateDetails: why, CreatedAt: &created, UpdatedAt: &ended,
		}})
	})
}

func TestServerlessSessionRefusals(t *testing.T) {
	run(t, func(w *world) {
		plain := w.applicationNew(applicationOn("emr-7.13.0"))
		w.validation(errorOf(plain.trySession()), "Sessions are not enabled on this application")
		w.equal(must(w.serverless.ListSessions(w.Context(), &emrserverless.ListSessionsInput{ApplicationId: &plain.id})).Sessions, []types.SessionSummary{})
		w.validation(errorOf(w.applicationNew(applicationWithSessions, applicationOn("emr-7.9.0")).trySession()), "StartSession is supported from release emr-7.13.0.")
		s := w.applicationNew(applicationWithSessions).session()
		for _, unknown := range []serverlessSession{{s.serverlessApp, "11" + s.session[2:]}, {plain, s.session}} {
			w.serverlessLacks(unknown.terminate(), "Session with given ID doesn't exist")
			w.serverlessLacks(errorOf(unknown.endpoint()), "Session with given ID doesn't exist")
		}
	})
}

func TestServerlessSessionWaitsForItsApplication(t *testing.T) {
	run(t, func(w *world) {
		a := w.applicationNew(applicationWithSessions, func(in *applicationInput) { in.Tags = map[string]string{"fake-emr:hold": "STARTING"} })
		s := a.session()
		a.is("STARTING")
		s.is("STARTING")
		w.fake.Release(a.id)
		s.is("IDLE")
	})
}

func TestServerlessSessionFollowsRules(t *testing.T) {
	run(t, func(w *world) {
		a := w.applicationNew(applicationWithSessions)
		for _, state := range []string{"SUBMITTED", "STARTING", "STARTED", "BUSY"} {
			w.fake.AddRules(emrtest.Rule{Match: emrtest.Match{Kind: emrtest.Session}, Count: 1, Hold: state})
			s := a.session()
			s.is(state)
			w.fake.Release(s.session)
			s.is("IDLE")
		}
		w.fake.AddRules(emrtest.Rule{Match: emrtest.Match{Kind: emrtest.Session}, Fail: &emrtest.Failure{Message: "no room"}})
		failed := a.session().get()
		w.equal([]string{string(failed.State), *failed.StateDetails}, []string{"FAILED", "no room"})
	})
}

func TestServerlessSessionListIsGroupedByState(t *testing.T) {
	run(t, func(w *world) {
		w.fake.Pause()
		a := w.applicationNew(applicationWithSessions)
		first, ended := a.session(), a.session()
		between := w.fake.Advance(time.Minute).Now
		w.fake.Advance(time.Minute)
		last := a.session()
		w.ok(ended.terminate())
		ids := func(in emrserverless.ListSessionsInput) (ids []string) {
			for _, s := range a.sessions(in) {
				ids = append(ids, *s.SessionId)
			}
			return ids
		}
		w.equal(ids(emrserverless.ListSessionsInput{States: []types.SessionState{"STARTED", "IDLE", "BUSY"}}), []string{last.session, first.session})
		w.equal(ids(emrserverless.ListSessionsInput{States: []types.SessionState{"IDLE", "TERMINATED"}}), []string{last.session, first.session, ended.session})
		w.equal(ids(emrserverless.ListSessionsInput{CreatedAtAfter: &between}), []string{last.session})
		w.equal(ids(emrserverless.ListSessionsInput{CreatedAtBefore: &between}), []string{ended.session, first.session})
	})
}

package serverless

import (
	"cmp"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/emrserverless"
	"github.com/aws/aws-sdk-go-v2/service/emrserverless/types"

	"github.com/fake-emr/fake-emr/internal/apierr"
	"github.com/fake-emr/fake-emr/internal/engine"
	"github.com/fake-emr/fake-emr/internal/handlers"
	"github.com/fake-emr/fake-emr/internal/lifecycle/application"
	"github.com/fake-emr/fake-emr/internal/scenario"
)

func findSession(c *call, applicationID, id *string) (*application.Session, error) {
	a, err := findApplication(c, applicationID)
	if err != nil {
		return nil, err
	}
	s, ok := engine.Get[*application.Session](c.Tx, *id)
	if !ok || s.Parent != a.Seq {
		return nil, apierr.NotFound("Session with given ID doesn't exist")
	}
	return s, nil
}

func startSession(c *call, in *emrserverless.StartSessionInput) (*emrserverless.StartSessionOutput, error) {
	a, err := findApplication(c, in.ApplicationId)
	if err != nil {
		return nil, err
	}
	token, s, seen, same := handlers.Replay[*application.Session](c, a.ID, in.ClientToken, in)
	switch interactive := a.Spec.InteractiveConfiguration; {
	case seen && !same: // a 400 here, where the other operations answer 409
		return nil, apierr.Validation(changedRequest)
	case seen:
	case interactive == nil || !aws.ToBool(interactive.SessionEnabled):
		return nil, apierr.Validation("Sessions are not enabled on this application")
	default:
		if err := cmp.Or(since(true, a.Version(), "emr-7.13.0", "StartSession"), checkTakesWork(a, "Session"), checkTags(scenario.Session, in.Tags)); err != nil {
			return nil, err
		}
		if defect := roleDefect(c, *in.ExecutionRoleArn); defect != "" {
			return nil, apierr.Validation("%s", defect)
		}
		s = a.StartSession(c.Env, in, token)
	}
	return &emrserverless.StartSessionOutput{ApplicationId: &a.ID, SessionId: &s.ID, Arn: new(s.ARN(c.Env))}, nil
}

func sessionOf(c *call, s *application.Session) *types.Session {
	out := &types.Session{
		ApplicationId: &s.Application().ID, SessionId: &s.ID, Arn: new(s.ARN(c.Env)), CreatedBy: new(c.Caller()), ReleaseLabel: &s.Inherited.Release,
		State: types.SessionState(s.State), StateDetails: &s.Why,
		CreatedAt: s.Created.Ptr(), UpdatedAt: s.Since.Ptr(), StartedAt: s.Started.Ptr(), IdleSince: s.IdleSince().Ptr(), EndedAt: s.Ended.Ptr(),
		Name: s.Spec.Name, ExecutionRoleArn: s.Spec.ExecutionRoleArn, IdleTimeoutMinutes: s.Spec.IdleTimeoutMinutes, Tags: orEmpty(s.Spec.Tags),
		ConfigurationOverrides: s.Spec.ConfigurationOverrides, NetworkConfiguration: s.Inherited.Network,
	}
	if s.Ended != 0 {
		out.TotalExecutionDurationSeconds = new(application.Seconds(s.Started, s.Ended))
		out.TotalResourceUtilization, out.BilledResourceUtilization = usageOf(s.Workers, *out.TotalExecutionDurationSeconds)
	}
	return out
}

func getSession(c *call, in *emrserverless.GetSessionInput) (*emrserverless.GetSessionOutput, error) {
	s, err := findSession(c, in.ApplicationId, in.SessionId)
	if err != nil {
		return nil, err
	}
	return &emrserverless.GetSessionOutput{Session: sessionOf(c, s)}, nil
}

func listSessions(c *call, in *emrserverless.ListSessionsInput) (*emrserverless.ListSessionsOutput, error) {
	a, err := findApplication(c, in.ApplicationId)
	if err != nil {
		return nil, err
	}
	list, err := newListing(engine.Query[*application.Session]{
		Parent: a.Seq, From: in.CreatedAtAfter, To: in.CreatedAtBefore, Marker: in.NextToken, Limit: limit(in.MaxResults),
	}, groupsOf(in.States, stateFacet, nil))
	if err != nil {
		return nil, err
	}
	sessions, next := list.page(c)
	return &emrserverless.ListSessionsOutput{NextToken: next, Sessions: handlers.Map(sessions, func(session *application.Session) types.SessionSummary {
		s := sessionOf(c, session)
		return types.SessionSummary{
			ApplicationId: s.ApplicationId, SessionId: s.SessionId, Arn: s.Arn, CreatedBy: s.CreatedBy, ReleaseLabel: s.ReleaseLabel, Name: s.Name,
			ExecutionRoleArn: s.ExecutionRoleArn, State: s.State, StateDetails: s.StateDetails, CreatedAt: s.CreatedAt, UpdatedAt: s.UpdatedAt,
		}
	})}, nil
}

func getSessionEndpoint(c *call, in *emrserverless.GetSessionEndpointInput) (*emrserverless.GetSessionEndpointOutput, error) {
	s, err := findSession(c, in.ApplicationId, in.SessionId)
	if err != nil {
		return nil, err
	}
	if !s.Ready() {
		return nil, apierr.Validation("Session %s has no endpoint while it is %s.", s.ID, s.State)
	}
	token, expires := handlers.AuthToken(time.Hour)
	return &emrserverless.GetSessionEndpointOutput{
		ApplicationId: in.ApplicationId, SessionId: &s.ID, Endpoint: new(c.ConsoleURL(s.ID, "")), AuthToken: &token, AuthTokenExpiresAt: &expires,
	}, nil
}

func terminateSession(c *call, in *emrserverless.TerminateSessionInput) (*emrserverless.TerminateSessionOutput, error) {
	s, err := findSession(c, in.ApplicationId, in.SessionId)
	if err != nil {
		return nil, err
	}
	s.Terminate(c.Env)
	return &emrserverless.TerminateSessionOutput{ApplicationId: in.ApplicationId, SessionId: &s.ID}, nil
}

func getResourceDashboard(c *call, in *emrserverless.GetResourceDashboardInput) (*emrserverless.GetResourceDashboardOutput, error) {
	s, err := findSession(c, in.ApplicationId, in.ResourceId)
	if err != nil {
		return nil, err
	}
	return &emrserverless.GetResourceDashboardOutput{Url: dashboardURL(c, s.ID)}, nil
}

package emr

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"

	"github.com/fake-emr/fake-emr/internal/apierr"
	"github.com/fake-emr/fake-emr/internal/engine"
	"github.com/fake-emr/fake-emr/internal/handlers"
	"github.com/fake-emr/fake-emr/internal/lifecycle/cluster"
)

func findSessionHost(c *call, id *string) (*cluster.Cluster, error) {
	k, err := findCluster(c, id, asInvalidRequest)
	if err == nil && !aws.ToBool(k.Spec.SessionEnabled) {
		return nil, apierr.InvalidRequest("Sessions are not enabled on cluster '%s'. Set SessionEnabled to true when creating the cluster to enable sessions.", k.ID)
	}
	return k, err
}

func findSession(c *call, clusterID, id *string) (*cluster.Session, error) {
	if digits, ok := strings.CutPrefix(*id, "is-"); !ok || digits == "" {
		return nil, apierr.Validation("sessionId '%.256s/session/%.256s' is not valid.", *clusterID, *id)
	}
	k, err := findCluster(c, clusterID, asInvalidRequest)
	if err != nil {
		return nil, err
	}
	s, ok := engine.Get[*cluster.Session](c.Tx, *id)
	if !ok || s.Parent != k.Seq {
		return nil, apierr.InvalidRequest("Session id '%.256s' is not valid.", *id)
	}
	return s, nil
}

func sessionARN(c *call, s *cluster.Session) *string {
	return new(s.Cluster().ARN(c.Env) + "/session/" + s.ID)
}

func startSession(c *call, in *emr.StartSessionInput) (*emr.StartSessionOutput, error) {
	k, err := findSessionHost(c, in.ClusterId)
	if err != nil {
		return nil, err
	}
	token, s, seen, same := handlers.Replay[*cluster.Session](c, k.ID, in.ClientRequestToken, in)
	switch {
	case seen && !same:
		return nil, apierr.InvalidRequest("Request did not match the original")
	case seen:
	case !k.Up():
		return nil, apierr.InvalidRequest("StartSession is not supported for cluster '%s' in state %s. The cluster must be in RUNNING or WAITING state.", k.ID, k.State)
	case aws.ToInt64(in.SessionIdleTimeoutInMinutes) < 0:
		return nil, apierr.InvalidRequest("SessionIdleTimeoutInMinutes must not be negative.")
	default:
		if err := checkTags(nil, in.Tags, apierr.InvalidRequest); err != nil {
			return nil, err
		}
		in.Tags = mergeTags(nil, in.Tags)
		s = k.StartSession(c.Env, in, token)
	}
	return &emr.StartSessionOutput{Id: &s.ID, Arn: sessionARN(c, s), AccountId: &c.Account, ClusterId: &k.ID, State: types.SessionState(s.State)}, nil
}

func sessionOf(c *call, s *cluster.Session) types.Session {
	k := s.Cluster()
	session := types.Session{
		Id: &s.ID, Arn: sessionARN(c, s), AccountId: &c.Account, ClusterId: &k.ID, ReleaseLabel: k.Spec.ReleaseLabel,
		State: types.SessionState(s.State), StateChangeReason: given(&s.Why),
		CreatedAt: s.Created.Ptr(), UpdatedAt: s.Since.Ptr(), StartedAt: s.Started.Ptr(), IdleSince: s.IdleSince().Ptr(), EndedAt: s.Ended.Ptr(),
		Name: s.Spec.Name, ExecutionRoleArn: s.Spec.ExecutionRoleArn, EngineConfigurations: s.Spec.EngineConfigurations, Tags: s.Spec.Tags,
		MonitoringConfiguration: s.Spec.MonitoringConfiguration, SessionIdleTimeoutInMinutes: s.Spec.SessionIdleTimeoutInMinutes,
	}
	if s.Ready() {
		session.ServerUrl = new(c.ConsoleURL(s.ID, ""))
	}
	return session
}

func getSession(c *call, in *emr.GetSessionInput) (*emr.GetSessionOutput, error) {
	s, err := findSession(c, in.ClusterId, in.SessionId)
	if err != nil {
		return nil, err
	}
	return &emr.GetSessionOutput{Session: new(sessionOf(c, s))}, nil
}

func listSessions(c *call, in *emr.ListSessionsInput) (*emr.ListSessionsOutput, error) {
	k, err := findSessionHost(c, in.ClusterId)
	if err != nil {
		return nil, err
	}
	sessions, next, err := page(c, engine.Query[*cluster.Session]{
		Parent: k.Seq, Facets: handlers.Strings(in.SessionStates), Marker: in.NextToken, Limit: int(aws.ToInt32(in.MaxResults)),
	})
	return &emr.ListSessionsOutput{NextToken: next, Sessions: handlers.Map(sessions, func(s *cluster.Session) types.Session { return sessionOf(c, s) })}, err
}

func getSessionEndpoint(c *call, in *emr.GetSessionEndpointInput) (*emr.GetSessionEndpointOutput, error) {
	s, err := findSession(c, in.ClusterId, in.SessionId)
	if err != nil {
		return nil, err
	}
	if !s.Ready() {
		return nil, apierr.InvalidRequest("GetSessionEndpoint is not supported because Session %s is in %s state.", s.ID, s.State)
	}
	token, expires := handlers.AuthToken(time.Hour)
	return &emr.GetSessionEndpointOutput{Endpoint: new(c.ConsoleURL(s.ID, "")), AuthToken: &token, AuthTokenExpirationTime: &expires}, nil
}

func terminateSession(c *call, in *emr.TerminateSessionInput) (*emr.TerminateSessionOutput, error) {
	s, err := findSession(c, in.ClusterId, in.SessionId)
	if err != nil {
		return nil, err
	}
	s.Terminate(c.Env)
	return &emr.TerminateSessionOutput{ClusterId: in.ClusterId, SessionId: &s.ID, State: types.SessionState(s.State)}, nil
}

func getClusterSessionCredentials(c *call, in *emr.GetClusterSessionCredentialsInput) (*emr.GetClusterSessionCredentialsOutput, error) {
	k, err := findCluster(c, in.ClusterId, func(*call, string) error {
		return apierr.InvalidRequest("Cluster id is not valid.").WithCode("InvalidClusterId")
	})
	switch {
	case err != nil:
		return nil, err
	case !k.RuntimeRoles && !k.IdentityCenter:
		return nil, apierr.InvalidRequest("You haven’t enabled runtime roles or IAM Identity Center for your cluster in its security configuration.")
	case !k.Up():
		return nil, apierr.InvalidRequest("Credentials are available only while the cluster is running or waiting.")
	}
	user := sha256.Sum256([]byte(*cmp.Or(in.ExecutionRoleArn, new(c.Caller()))))
	return &emr.GetClusterSessionCredentialsOutput{
		Credentials: &types.CredentialsMemberUsernamePassword{Value: types.UsernamePassword{Username: new(hex.EncodeToString(user[:16])), Password: new(rand.Text())}},
		ExpiresAt:   new(time.Now().Add(time.Hour)),
	}, nil
}

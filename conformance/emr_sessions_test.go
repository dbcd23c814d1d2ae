package conformance

import (
	"encoding/base64"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"
	"github.com/go-json-experiment/json"

	"github.com/fake-emr/fake-emr/emrtest"
)

func clusterWithSessions(in *emr.RunJobFlowInput) {
	in.ReleaseLabel, in.SessionEnabled = new("emr-spark-8.0.0"), new(true)
}

// clusterSession is one session of a cluster.
type clusterSession struct {
	*world
	cluster, id string
}

func (w *world) clusterStartSession(cluster, name string) clusterSession {
	return clusterSession{w, cluster, *must(w.emr.StartSession(w.Context(), &emr.StartSessionInput{ClusterId: &cluster, Name: &name})).Id}
}

func (s clusterSession) get() (*emr.GetSessionOutput, error) {
	return s.emr.GetSession(s.Context(), &emr.GetSessionInput{ClusterId: &s.cluster, SessionId: &s.id})
}

func (s clusterSession) endpoint() (*emr.GetSessionEndpointOutput, error) {
	return s.emr.GetSessionEndpoint(s.Context(), &emr.GetSessionEndpointInput{ClusterId: &s.cluster, SessionId: &s.id})
}

func (s clusterSession) terminate() (*emr.TerminateSessionOutput, error) {
	return s.emr.TerminateSession(s.Context(), &emr.TerminateSessionInput{ClusterId: &s.cluster, SessionId: &s.id})
}

func (s clusterSession) in(state string) {
	s.Helper()
	s.equal(string(must(s.get()).Session.State), state)
}

func TestClusterSessionReadsBackWhole(t *testing.T) {
	run(t, func(w *world) {
		w.fake.Pause()
		cluster, now := w.clusterLaunch(clusterWithSessions, clusterGroups()), w.fake.Clock().Now
		on, key, logs := new(true), new("arn:aws:kms:us-east-1:123456789012:key/1"), map[string][]string{"SPARK_DRIVER": {"STDOUT"}}
		in := &emr.StartSessionInput{
			ClusterId: &cluster, ClientRequestToken: new("once"), Name: new("adhoc"), ExecutionRoleArn: new(clusterRole), Tags: clusterTags("a", "1", "b", "2"),
			EngineConfigurations: clusterConfigurations(), SessionIdleTimeoutInMinutes: new(int64(1)),
			MonitoringConfiguration: &types.SessionMonitoringConfiguration{
				CloudWatchLoggingConfiguration: &types.SessionCloudWatchLoggingConfiguration{Enabled: on, EncryptionKeyArn: key, LogGroup: new("g"), LogStreamNamePrefix: new("p"), LogTypes: logs},
				ManagedLoggingConfiguration:    &types.SessionManagedLoggingConfiguration{Enabled: on, EncryptionKeyArn: key},
				S3LoggingConfiguration:         &types.SessionS3LoggingConfiguration{Enabled: on, EncryptionKeyArn: key, LogUri: new("s3://b/"), LogTypes: logs},
			},
		}
		w.clusterWhole(in)
		out := must(w.emr.StartSession(w.Context(), in))
		s, arn := clusterSession{w, cluster, *out.Id}, *w.clusterGet(cluster).ClusterArn+"/session/"+*out.Id
		w.clusterMatches(s.id, "is-[0-9A-Z]{13}")
		w.equal(out, &emr.StartSessionOutput{Id: &s.id, Arn: &arn, AccountId: new("123456789012"), ClusterId: &cluster, State: "SUBMITTED"})
		w.restart()
		got := must(s.get()).Session
		w.equal(got, &types.Session{
			Id: &s.id, Arn: &arn, AccountId: out.AccountId, ClusterId: &cluster, ReleaseLabel: new("emr-spark-8.0.0"), State: "IDLE", ServerUrl: must(s.endpoint()).Endpoint,
			CreatedAt: &now, UpdatedAt: &now, StartedAt: &now, IdleSince: &now, Name: in.Name, ExecutionRoleArn: in.ExecutionRoleArn, Tags: in.Tags,
			EngineConfigurations: in.EngineConfigurations, MonitoringConfiguration: in.MonitoringConfiguration, SessionIdleTimeoutInMinutes: in.SessionIdleTimeoutInMinutes,
		})

		w.equal(must(w.emr.StartSession(w.Context(), in)).Id, &s.id)
		in.Name = new("changed")
		w.invalidRequest(errorOf(w.emr.StartSession(w.Context(), in)), "Request did not match the original")

		must(w.emr.AddTags(w.Context(), &emr.AddTagsInput{ClusterId: &cluster, ResourceId: &s.id, Tags: clusterTags("c", "3")}))
		must(w.emr.RemoveTags(w.Context(), &emr.RemoveTagsInput{ClusterId: &cluster, ResourceId: &s.id, TagKeys: []string{"a"}}))
		w.equal(must(s.get()).Session.Tags, clusterTags("b", "2", "c", "3"))
		w.fake.Advance(time.Minute)
		s.in("TERMINATED")
	})
}

func TestClusterSessionLifecycle(t *testing.T) {
	runPaused(t, func(w *world) {
		cluster := w.clusterLaunch(clusterWithSessions, clusterIdle(600))
		w.invalidRequest(errorOf(w.emr.StartSession(w.Context(), &emr.StartSessionInput{ClusterId: &cluster})),
			"StartSession is not supported for cluster '"+cluster+"' in state STARTING. The cluster must be in RUNNING or WAITING state.")
		w.fake.Advance(clusterBoot)
		s, other := w.clusterStartSession(cluster, "a"), w.clusterStartSession(cluster, "b")
		s.in("SUBMITTED")
		w.invalidRequest(errorOf(s.endpoint()), "GetSessionEndpoint is not supported because Session "+s.id+" is in SUBMITTED state.")

		w.fake.Advance(time.Hour) // a cluster with a session is not idle
		first, second := must(s.endpoint()), must(s.endpoint())
		w.equal(second.Endpoint, first.Endpoint)
		w.equal([]bool{*first.AuthToken == *second.AuthToken, second.AuthTokenExpirationTime.Before(*first.AuthTokenExpirationTime)}, []bool{false, false})
		w.clusterExpiresToday(*first.AuthTokenExpirationTime)

		w.equal(must(s.terminate()), &emr.TerminateSessionOutput{ClusterId: &cluster, SessionId: &s.id, State: "TERMINATING"})
		ended := w.fake.AdvanceToNextEvent().Now
		w.fake.Advance(time.Minute)
		w.equal(must(s.terminate()).State, types.SessionStateTerminated)
		w.equal(must(s.get()).Session.EndedAt, &ended)
		w.clusterWent(s.id, "EMR Session State Change", "SUBMITTED STARTING STARTED IDLE TERMINATING TERMINATED")

		w.ok(w.clusterEnd(cluster))
		w.invalidRequest(errorOf(other.endpoint()), "GetSessionEndpoint is not supported because Session "+other.id+" is in TERMINATED state.")
	})
}

// clusterExpiresToday checks that a credential runs on wall time, and for at most a day.
func (w *world) clusterExpiresToday(expiry time.Time) {
	w.Helper()
	if left := time.Until(expiry); left <= 0 || left > 24*time.Hour {
		w.Errorf("it expires in %s", left)
	}
}

func TestClusterSessionRefusals(t *testing.T) {
	run(t, func(w *world) {
		off, s := w.clusterLaunch(), w.clusterStartSession(w.clusterLaunch(clusterWithSessions), "a")
		disabled := "Sessions are not enabled on cluster '" + off + "'. Set SessionEnabled to true when creating the cluster to enable sessions."
		w.invalidRequest(errorOf(w.emr.StartSession(w.Context(), &emr.StartSessionInput{ClusterId: &off})), disabled)
		w.invalidRequest(errorOf(w.emr.ListSessions(w.Context(), &emr.ListSessionsInput{ClusterId: &off})), disabled)

		malformed := clusterSession{w, clusterMadeUp, "is0000"}
		w.validation(errorOf(malformed.get()), "sessionId '"+clusterMadeUp+"/session/is0000' is not valid.")
		w.validation(errorOf(malformed.terminate()), "sessionId '"+clusterMadeUp+"/session/is0000' is not valid.")
		w.invalidRequest(errorOf(clusterSession{w, clusterMadeUp, "is-0000000000000"}.get()), "Cluster id '"+clusterMadeUp+"' is not valid.")
		for _, id := range []string{"is-abcdefghijklm", s.id} {
			w.invalidRequest(errorOf(clusterSession{w, off, id}.get()), "Session id '"+id+"' is not valid.")
		}
	})
}

func TestClusterSessionsAreHeldFailedAndListed(t *testing.T) {
	run(t, func(w *world) {
		cluster := w.clusterLaunch(clusterWithSessions)
		w.equal(must(w.emr.ListSessions(w.Context(), &emr.ListSessionsInput{ClusterId: &cluster})).Sessions, []types.Session{})
		names := []string{"SUBMITTED", "STARTING", "STARTED", "IDLE", "BUSY", "TERMINATING"}
		for _, state := range names {
			w.fake.AddRules(clusterRule(emrtest.Session, state, emrtest.Rule{Hold: state}))
			s, next := w.clusterStartSession(cluster, state), "IDLE"
			if state == "TERMINATING" {
				must(s.terminate())
				next = "TERMINATED"
			}
			w.fake.Advance(time.Hour)
			s.in(state)
			w.fake.Release(s.id)
			s.in(next)
		}
		w.fake.AddRules(clusterRule(emrtest.Session, "bad", emrtest.Rule{Fail: &emrtest.Failure{Message: "No driver."}}))
		failed := must(w.clusterStartSession(cluster, "bad").get()).Session
		w.equal([]string{string(failed.State), *failed.StateChangeReason}, []string{"FAILED", "No driver."})

		list := func(states ...types.SessionState) []string {
			pages := emr.NewListSessionsPaginator(w.emr, &emr.ListSessionsInput{ClusterId: &cluster, MaxResults: new(int32(2)), SessionStates: states})
			return clusterPages(w, pages, func(out *emr.ListSessionsOutput) []string {
				w.equal(len(out.Sessions) <= 2, true)
				return clusterPluck(out.Sessions, func(s types.Session) string { return *s.Name })
			})
		}
		w.equal(list("FAILED", "TERMINATED"), []string{"bad", "TERMINATING"})
		w.ok(w.clusterEnd(cluster))
		w.equal(list(), clusterReversed(append(names, "bad")))
		w.equal(list("TERMINATED"), clusterReversed(names))
	})
}

func TestClusterSessionCredentials(t *testing.T) {
	run(t, func(w *world) {
		w.invalidRequest(errorOf(w.emr.GetClusterSessionCredentials(w.Context(), &emr.GetClusterSessionCredentialsInput{ClusterId: new(w.clusterLaunch())})),
			"You haven\u2019t enabled runtime roles or IAM Identity Center for your cluster in its security configuration.")
		id := w.clusterLaunch(w.clusterSecured(stepRuntimeRoles))
		user := func(role string) string {
			out := must(w.emr.GetClusterSessionCredentials(w.Context(), &emr.GetClusterSessionCredentialsInput{ClusterId: &id, ExecutionRoleArn: &role}))
			login := out.Credentials.(*types.CredentialsMemberUsernamePassword).Value
			w.clusterMatches(*login.Password, ".+")
			w.clusterExpiresToday(*out.ExpiresAt)
			return *login.Username
		}
		first := user(clusterRole)
		w.equal([]bool{user(clusterRole) == first, user(clusterRole+"2") == first}, []bool{true, false})
	})
}

// clusterPresigned checks that a URL opens on this server, and carries a token that lasts 12 hours.
func (w *world) clusterPresigned(address *string) {
	w.Helper()
	w.equal(strings.HasPrefix(*address, w.fake.URL+"/"), true)
	var claims struct {
		Issued  int64 `json:"iat"`
		Expires int64 `json:"exp"`
	}
	token := must(url.Parse(*address)).Query().Get("authToken")
	w.ok(json.Unmarshal(must(base64.RawURLEncoding.DecodeString(strings.Split(token, ".")[1])), &claims))
	w.equal(claims.Expires-claims.Issued, int64(43200))
	w.clusterExpiresToday(time.Unix(claims.Expires, 0))
}

func TestClusterPersistentAppUI(t *testing.T) {
	runPaused(t, func(w *world) {
		cluster, created := w.clusterLaunch(), w.fake.Clock().Now
		w.ok(w.clusterEnd(cluster))
		in := &emr.CreatePersistentAppUIInput{
			TargetResourceArn: w.clusterGet(cluster).ClusterArn, ProfilerType: "TEZUI", Tags: clusterTags("k", "v"),
			XReferer: new("tests"), EMRContainersConfig: &types.EMRContainersConfig{JobRunId: new("run")},
		}
		w.clusterWhole(in)
		out := must(w.emr.CreatePersistentAppUI(w.Context(), in))
		id := out.PersistentAppUIId
		w.clusterMatches(*id, "p-[0-9A-Z]{13}")
		w.equal(*out.RuntimeRoleEnabledCluster, false)
		describe := func(id *string) (*emr.DescribePersistentAppUIOutput, error) {
			return w.emr.DescribePersistentAppUI(w.Context(), &emr.DescribePersistentAppUIInput{PersistentAppUIId: id})
		}
		presign := func(id *string, kind types.PersistentAppUIType) (*emr.GetPersistentAppUIPresignedURLOutput, error) {
			return w.emr.GetPersistentAppUIPresignedURL(w.Context(), &emr.GetPersistentAppUIPresignedURLInput{PersistentAppUIId: id, PersistentAppUIType: kind})
		}
		w.restart()
		w.equal(must(describe(id)).PersistentAppUI, &types.PersistentAppUI{
			PersistentAppUIId: id, PersistentAppUIStatus: new("CREATING"), PersistentAppUITypeList: []types.PersistentAppUIType{"TEZ"},
			AuthorId: new("123456789012"), CreationTime: &created, LastModifiedTime: &created, Tags: in.Tags,
		})
		w.equal(must(presign(id, "TEZ")), &emr.GetPersistentAppUIPresignedURLOutput{PresignedURLReady: new(false)})
		w.fake.Advance(time.Hour)
		w.equal(*must(describe(id)).PersistentAppUI.PersistentAppUIStatus, "ATTACHED")
		first, second := must(presign(id, "TEZ")), must(presign(id, "TEZ"))
		w.equal([]bool{*first.PresignedURLReady, *first.PresignedURL == *second.PresignedURL}, []bool{true, false})
		w.clusterPresigned(first.PresignedURL)

		unknown := new("p-0000000000000")
		w.invalidRequest(errorOf(describe(unknown)), "PersistentAppUI with ID 'p-0000000000000' does not exist (Service: EMRProfilers; Status Code: 400;…")
		w.validation(errorOf(presign(unknown, "")), "PersistentAppUIType is not valid.")
		w.validation(errorOf(presign(new(*id+"junk"), "SHS")), "ProfilerId is not valid.")
		create := func(arn string) error {
			return errorOf(w.emr.CreatePersistentAppUI(w.Context(), &emr.CreatePersistentAppUIInput{TargetResourceArn: &arn}))
		}
		const prefix = "arn:aws:elasticmapreduce:us-east-1:123456789012:"
		w.validation(create("arn:aws:elasticmapreduce:junk"), "'arn:aws:elasticmapreduce:junk' is not valid.")
		w.validation(create(prefix+"cluster/"+clusterMadeUp), "Cluster id is not valid.")
		w.validation(create("arn:aws:elasticmapreduce:us-east-1:222222222222:cluster/"+cluster), "Cluster id is not valid.")
		w.invalidRequest(create(prefix+"notebook-execution/ex-1"), "Invalid input request")
	})
}

func TestClusterOnClusterAppUI(t *testing.T) {
	runPaused(t, func(w *world) {
		in := &emr.GetOnClusterAppUIPresignedURLInput{ClusterId: new(w.clusterLaunch()), OnClusterAppUIType: "ResourceManager"}
		out := must(w.emr.GetOnClusterAppUIPresignedURL(w.Context(), in))
		w.equal(*out.PresignedURLReady, true)
		w.clusterPresigned(out.PresignedURL)
		in.DryRun, in.OnClusterAppUIType = new(true), "SparkHistoryServer"
		must(w.emr.GetOnClusterAppUIPresignedURL(w.Context(), in))
		w.ok(w.clusterEnd(*in.ClusterId))
		w.validation(errorOf(w.emr.GetOnClusterAppUIPresignedURL(w.Context(), in)), "A presigned URL can only be created for an active cluster.")
	})
}

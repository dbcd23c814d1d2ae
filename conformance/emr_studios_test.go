package conformance

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"
)

const (
	studioPolicy = "arn:aws:iam::aws:policy/service-role/ReadOnly"
	studioUserID = "9067d1c2a1-0c9f3f6e-7a52-4c0b-9d55-3f1e6b7a8c90"
)

// studioRefuses expects an error that EMR passes on from the service behind Studios and notebooks.
func (w *world) studioRefuses(err error, message string) {
	w.Helper()
	w.invalidRequest(err, message+" (Service: AWSEditors; Status Code: 400; Error Code: InvalidRequestException; Request ID: …")
	w.clusterMatches(fmt.Sprint(err), `.*Request ID: [0-9a-f-]{36}; Proxy: null\)`)
}

func studioRequest(mode types.AuthMode) *emr.CreateStudioInput {
	return &emr.CreateStudioInput{
		Name: new("lab"), AuthMode: mode, VpcId: new("vpc-1"), SubnetIds: []string{"subnet-2", "subnet-1"}, ServiceRole: new("service"), UserRole: new("service"),
		EngineSecurityGroupId: new("sg-e"), WorkspaceSecurityGroupId: new("sg-w"), DefaultS3Location: new("s3://b/lab"),
	}
}

func (w *world) studioCreate(in *emr.CreateStudioInput) string {
	return *must(w.emr.CreateStudio(w.Context(), in)).StudioId
}

func (w *world) studioGet(id string) *types.Studio {
	return must(w.emr.DescribeStudio(w.Context(), &emr.DescribeStudioInput{StudioId: &id})).Studio
}

func (w *world) studioList() []types.StudioSummary {
	return clusterPages(w, emr.NewListStudiosPaginator(w.emr, &emr.ListStudiosInput{}), func(out *emr.ListStudiosOutput) []types.StudioSummary { return out.Studios })
}

func TestStudioReadsBackWhole(t *testing.T) {
	runPaused(t, func(w *world) {
		in, now := studioRequest("SSO"), w.fake.Clock().Now
		in.Description, in.EncryptionKeyArn, in.Tags, in.TrustedIdentityPropagationEnabled = new("ours"), new("key"), clusterTags("a", "1", "b", "2"), new(true)
		in.IdcInstanceArn, in.IdcUserAssignment, in.IdpAuthUrl, in.IdpRelayStateParameterName = new("arn:aws:sso:::instance/ssoins-1"), "REQUIRED", new("https://idp.example"), new("RelayState")
		w.clusterWhole(in)
		out := must(w.emr.CreateStudio(w.Context(), in))
		id := *out.StudioId
		w.clusterMatches(id, "es-[0-9A-Z]{25}")
		w.equal(strings.Contains(*out.Url, id), true)
		want := &types.Studio{
			StudioId: &id, StudioArn: new("arn:aws:elasticmapreduce:us-east-1:123456789012:studio/" + id), Url: out.Url, CreationTime: &now,
			Name: in.Name, Description: in.Description, AuthMode: "SSO", VpcId: in.VpcId, SubnetIds: in.SubnetIds, ServiceRole: in.ServiceRole, UserRole: in.UserRole,
			EngineSecurityGroupId: in.EngineSecurityGroupId, WorkspaceSecurityGroupId: in.WorkspaceSecurityGroupId, DefaultS3Location: in.DefaultS3Location,
			EncryptionKeyArn: in.EncryptionKeyArn, Tags: in.Tags, TrustedIdentityPropagationEnabled: new(true),
			IdcInstanceArn: in.IdcInstanceArn, IdcUserAssignment: "REQUIRED", IdpAuthUrl: in.IdpAuthUrl, IdpRelayStateParameterName: in.IdpRelayStateParameterName,
		}
		check := func() {
			w.Helper()
			w.restart()
			w.equal(w.studioGet(id), want)
		}
		check()
		w.equal(w.studioList(), []types.StudioSummary{{StudioId: &id, Url: out.Url, CreationTime: &now, Name: in.Name, Description: in.Description, AuthMode: "SSO", VpcId: in.VpcId}})

		w.fake.Advance(time.Hour)
		want.Description = new("")
		must(w.emr.UpdateStudio(w.Context(), &emr.UpdateStudioInput{StudioId: &id, Description: want.Description}))
		check()

		want.Name, want.Description, want.DefaultS3Location, want.EncryptionKeyArn, want.SubnetIds = new("new"), new("theirs"), new("s3://c/"), new("other"), []string{"subnet-3"}
		update := &emr.UpdateStudioInput{
			StudioId: &id, Name: want.Name, Description: want.Description, DefaultS3Location: want.DefaultS3Location, EncryptionKeyArn: want.EncryptionKeyArn, SubnetIds: want.SubnetIds,
		}
		w.clusterWhole(update)
		must(w.emr.UpdateStudio(w.Context(), update))
		must(w.emr.AddTags(w.Context(), &emr.AddTagsInput{ResourceId: &id, Tags: clusterTags("b", "3", "c", "4")}))
		must(w.emr.RemoveTags(w.Context(), &emr.RemoveTagsInput{ResourceId: &id, TagKeys: []string{"a"}}))
		want.Tags = clusterTags("b", "3", "c", "4")
		check()
	})
}

func TestStudioRefusalsAndDeletion(t *testing.T) {
	run(t, func(w *world) {
		roleless := studioRequest("SSO")
		roleless.UserRole = nil
		w.validation(errorOf(w.emr.CreateStudio(w.Context(), roleless)), "UserRole is required to create a studio with SSO auth-mode.")
		id := w.studioCreate(studioRequest("SSO"))
		w.invalidRequest(errorOf(w.emr.UpdateStudio(w.Context(), &emr.UpdateStudioInput{StudioId: &id, Name: new("x"), SubnetIds: []string{}})), "A Studio must have between 1 and 5 subnets.")
		w.equal(*w.studioGet(id).Name, "lab")

		who := studioIdentity{studio: &id, kind: "USER", name: new("ann")}
		w.ok(who.create(w, studioPolicy))
		must(w.emr.DeleteStudio(w.Context(), &emr.DeleteStudioInput{StudioId: &id}))
		w.restart()
		who.id = new("both") // the Studio is checked first
		for _, err := range append(who.tryAll(w),
			errorOf(w.emr.DescribeStudio(w.Context(), &emr.DescribeStudioInput{StudioId: &id})),
			errorOf(w.emr.UpdateStudio(w.Context(), &emr.UpdateStudioInput{StudioId: &id})),
			errorOf(w.emr.DeleteStudio(w.Context(), &emr.DeleteStudioInput{StudioId: &id})),
		) {
			w.studioRefuses(err, "Studio does not exist.")
		}
		w.equal(len(w.studioList())+len(w.studioMapped(emr.ListStudioSessionMappingsInput{})), 0)
	})
}

// studioIdentity names a session mapping.
type studioIdentity struct {
	studio, id, name *string
	kind             types.IdentityType
}

func (who studioIdentity) create(w *world, policy string) error {
	return errorOf(w.emr.CreateStudioSessionMapping(w.Context(), &emr.CreateStudioSessionMappingInput{
		StudioId: who.studio, IdentityId: who.id, IdentityName: who.name, IdentityType: who.kind, SessionPolicyArn: &policy,
	}))
}

func (who studioIdentity) update(w *world, policy string) error {
	return errorOf(w.emr.UpdateStudioSessionMapping(w.Context(), &emr.UpdateStudioSessionMappingInput{
		StudioId: who.studio, IdentityId: who.id, IdentityName: who.name, IdentityType: who.kind, SessionPolicyArn: &policy,
	}))
}

func (who studioIdentity) get(w *world) (*emr.GetStudioSessionMappingOutput, error) {
	return w.emr.GetStudioSessionMapping(w.Context(), &emr.GetStudioSessionMappingInput{StudioId: who.studio, IdentityId: who.id, IdentityName: who.name, IdentityType: who.kind})
}

func (who studioIdentity) remove(w *world) error {
	return errorOf(w.emr.DeleteStudioSessionMapping(w.Context(), &emr.DeleteStudioSessionMappingInput{StudioId: who.studio, IdentityId: who.id, IdentityName: who.name, IdentityType: who.kind}))
}

// tryAll gets, updates, deletes and then creates the mapping.
func (who studioIdentity) tryAll(w *world) []error {
	return []error{errorOf(who.get(w)), who.update(w, studioPolicy), who.remove(w), who.create(w, studioPolicy)}
}

func (w *world) studioMapped(in emr.ListStudioSessionMappingsInput) []string {
	return clusterPages(w, emr.NewListStudioSessionMappingsPaginator(w.emr, &in), func(out *emr.ListStudioSessionMappingsOutput) []string {
		return clusterPluck(out.SessionMappings, func(m types.SessionMappingSummary) string { return *m.IdentityName })
	})
}

func TestStudioSessionMappingByNameOrId(t *testing.T) {
	runPaused(t, func(w *world) {
		studio, created := w.studioCreate(studioRequest("SSO")), w.fake.Clock().Now
		byName := studioIdentity{studio: &studio, kind: "GROUP", name: new("数据 🚀")}
		w.ok(byName.create(w, studioPolicy))
		byID := studioIdentity{studio: &studio, kind: "GROUP", id: must(byName.get(w)).SessionMapping.IdentityId}
		modified := w.fake.Advance(time.Hour).Now
		w.ok(byID.update(w, studioPolicy+"2"))

		w.studioRefuses(byID.create(w, studioPolicy), "Studio session mapping already exists.")
		w.studioRefuses(byName.update(w, "junk"), "SessionPolicyArn is malformed.")
		for _, err := range append(studioIdentity{studio: &studio, kind: "USER", id: byID.id}.tryAll(w), studioIdentity{studio: &studio, kind: "USER", id: new("junk")}.tryAll(w)...) {
			w.studioRefuses(err, "IdentityId is invalid.")
		}
		for _, err := range append(studioIdentity{studio: &studio, kind: "USER"}.tryAll(w), studioIdentity{&studio, byID.id, byName.name, "GROUP"}.tryAll(w)...) {
			w.studioRefuses(err, "Either IdentityName or IdentityId must be specified and only one of them must be specified.")
		}
		w.restart()
		w.equal(must(byID.get(w)).SessionMapping, &types.SessionMappingDetail{
			StudioId: &studio, IdentityId: byID.id, IdentityName: byName.name, IdentityType: "GROUP", SessionPolicyArn: new(studioPolicy + "2"), CreationTime: &created, LastModifiedTime: &modified,
		})
		w.equal(must(w.emr.ListStudioSessionMappings(w.Context(), &emr.ListStudioSessionMappingsInput{})).SessionMappings, []types.SessionMappingSummary{{
			StudioId: &studio, IdentityId: byID.id, IdentityName: byName.name, IdentityType: "GROUP", SessionPolicyArn: new(studioPolicy + "2"), CreationTime: &created,
		}})

		w.ok(byID.remove(w))
		for _, who := range []studioIdentity{byName, {studio: &studio, kind: "USER", id: new(studioUserID)}} {
			w.studioRefuses(who.create(w, "junk"), "SessionPolicyArn is malformed.")
			errs := who.tryAll(w)
			for _, err := range errs[:3] {
				w.studioRefuses(err, "Studio session mapping does not exist.")
			}
			w.ok(errs[3])
		}
	})
}

func TestStudioListsFilterAndPage(t *testing.T) {
	run(t, func(w *world) {
		var studios, users []string
		for i := range 51 {
			studios, users = append(studios, w.studioCreate(studioRequest("SSO"))), append(users, fmt.Sprint("user", i))
			w.ok(studioIdentity{studio: &studios[0], kind: "USER", name: &users[i]}.create(w, studioPolicy))
		}
		w.ok(studioIdentity{studio: &studios[0], kind: "GROUP", name: new("first")}.create(w, studioPolicy))
		w.ok(studioIdentity{studio: &studios[1], kind: "GROUP", name: new("second")}.create(w, studioPolicy))
		w.equal(clusterPluck(w.studioList(), func(s types.StudioSummary) string { return *s.StudioId }), clusterReversed(studios))
		w.equal(w.studioMapped(emr.ListStudioSessionMappingsInput{StudioId: &studios[0]}), append(users, "first"))
		w.equal(w.studioMapped(emr.ListStudioSessionMappingsInput{StudioId: &studios[0], IdentityType: "GROUP"}), []string{"first"})
		w.equal(w.studioMapped(emr.ListStudioSessionMappingsInput{IdentityType: "GROUP"}), []string{"first", "second"})

		in := &emr.ListStudioSessionMappingsInput{StudioId: new(w.studioCreate(studioRequest("IAM")))}
		w.equal(must(w.emr.ListStudioSessionMappings(w.Context(), in)).SessionMappings, []types.SessionMappingSummary{})
		in.IdentityType = "ROLE"
		w.studioRefuses(errorOf(w.emr.ListStudioSessionMappings(w.Context(), in)), "IdentityType is not valid.")
	})
}

package conformance

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	iamtypes "github.com/aws/aws-sdk-go-v2/service/iam/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"
)

const (
	iamTrust  = `{"Statement": [{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "elasticmapreduce.amazonaws.com"}}]}`
	iamAccess = `{"Statement": {"Effect": "Allow", "Action": "s3:*", "Resource": "arn:aws:s3:::a b+c/*"}}`
)

func (w *world) iamIn(region string) *iam.Client {
	return iam.NewFromConfig(w.fake.Config(), func(o *iam.Options) { o.Region = region })
}

func (w *world) iamRole(name string) *iamtypes.Role {
	return must(w.iamIn("us-east-1").CreateRole(w.Context(), &iam.CreateRoleInput{RoleName: &name, AssumeRolePolicyDocument: new(iamTrust)})).Role
}

func iamTags(pairs ...string) (tags []iamtypes.Tag) {
	for i := 0; i < len(pairs); i += 2 {
		tags = append(tags, iamtypes.Tag{Key: &pairs[i], Value: &pairs[i+1]})
	}
	return tags
}

func TestIAMRoleIsGlobalAndEditable(t *testing.T) {
	run(t, func(w *world) {
		ctx, c, name := w.Context(), w.iamIn("us-east-1"), new("emr")
		created := must(c.CreateRole(ctx, &iam.CreateRoleInput{
			RoleName: new("EMR"), Path: new("/a/"), AssumeRolePolicyDocument: new(iamTrust), Description: new("one"), Tags: iamTags("a", "1", "b", "2"),
		})).Role
		w.equal(*created.Arn, "arn:aws:iam::123456789012:role/a/EMR")
		w.equal(must(url.PathUnescape(*created.AssumeRolePolicyDocument)), iamTrust)
		w.equal(must(w.iamIn("eu-west-1").GetRole(ctx, &iam.GetRoleInput{RoleName: name})).Role, created)

		edited, boundary := strings.Replace(iamTrust, "elasticmapreduce", "ec2", 1), new("arn:aws:iam::aws:policy/PowerUserAccess")
		must(c.UpdateRole(ctx, &iam.UpdateRoleInput{RoleName: name, MaxSessionDuration: new(int32(7200))}))
		must(c.UpdateRoleDescription(ctx, &iam.UpdateRoleDescriptionInput{RoleName: name, Description: new("two")}))
		must(c.UpdateAssumeRolePolicy(ctx, &iam.UpdateAssumeRolePolicyInput{RoleName: name, PolicyDocument: &edited}))
		must(c.PutRolePermissionsBoundary(ctx, &iam.PutRolePermissionsBoundaryInput{RoleName: name, PermissionsBoundary: boundary}))
		must(c.TagRole(ctx, &iam.TagRoleInput{RoleName: name, Tags: iamTags("A", "3", "c", "")}))
		must(c.UntagRole(ctx, &iam.UntagRoleInput{RoleName: name, TagKeys: []string{"B"}}))
		w.restart()
		got := must(c.GetRole(ctx, &iam.GetRoleInput{RoleName: name})).Role
		w.equal([]any{*got.MaxSessionDuration, *got.Description, must(url.PathUnescape(*got.AssumeRolePolicyDocument)), got.PermissionsBoundary.PermissionsBoundaryArn, got.Tags},
			[]any{int32(7200), "two", edited, boundary, iamTags("A", "3", "c", "")})

		other := w.using(w.fake.Account("210987654321"), "us-east-1").iamIn("us-gov-west-1")
		w.refused(errorOf(other.GetRole(ctx, &iam.GetRoleInput{RoleName: name})), 404, "NoSuchEntity", "The role with name emr cannot be found.")
		w.equal(*must(other.CreateRole(ctx, &iam.CreateRoleInput{RoleName: name, AssumeRolePolicyDocument: &edited})).Role.Arn, "arn:aws-us-gov:iam::210987654321:role/emr")
	})
}

func TestIAMRefusalsChangeNothing(t *testing.T) {
	run(t, func(w *world) {
		ctx, c := w.Context(), w.iamIn("us-east-1")
		name := w.iamRole("taken").RoleName
		create := func(name, trust string, tags ...string) error {
			return errorOf(c.CreateRole(ctx, &iam.CreateRoleInput{RoleName: &name, AssumeRolePolicyDocument: &trust, Tags: iamTags(tags...)}))
		}
		w.refused(create("TAKEN", iamTrust), 409, "EntityAlreadyExists", "Role with name TAKEN already exists.")
		w.refused(create("a/b", iamTrust), 400, "ValidationError", "1 validation error detected: Value 'a/b' at 'roleName' failed…")
		w.refused(create("new", "{"), 400, "MalformedPolicyDocument", "This policy contains invalid Json")
		w.refused(create("new", iamAccess), 400, "MalformedPolicyDocument", "Has prohibited field Resource")
		w.refused(create("new", iamTrust, "a", "", "A", ""), 400, "InvalidInput", "Duplicate tag keys found.…")
		put := func(document string) error {
			return errorOf(c.PutRolePolicy(ctx, &iam.PutRolePolicyInput{RoleName: name, PolicyName: name, PolicyDocument: &document}))
		}
		w.refused(put(iamTrust), 400, "MalformedPolicyDocument", "Policy document should not specify a principal.")
		w.refused(put(strings.Replace(iamAccess, "*", strings.Repeat("x", 10240), 1)), 409, "LimitExceeded", "Maximum policy size of 10240 bytes exceeded for role taken")
		w.refused(errorOf(c.AttachRolePolicy(ctx, &iam.AttachRolePolicyInput{RoleName: name, PolicyArn: new("arn:aws:iam::123456789012:policy/none")})),
			404, "NoSuchEntity", "Policy arn:aws:iam::123456789012:policy/none does not exist or is not attachable.")
		must(c.DeleteRole(ctx, &iam.DeleteRoleInput{RoleName: name}))
		w.equal(len(must(c.ListRoles(ctx, &iam.ListRolesInput{})).Roles), 0)
	})
}

func TestIAMKeepsWhatIsInUse(t *testing.T) {
	run(t, func(w *world) {
		ctx, c := w.Context(), w.iamIn("us-east-1")
		name := w.iamRole("emr").RoleName
		policy := must(c.CreatePolicy(ctx, &iam.CreatePolicyInput{PolicyName: name, PolicyDocument: new(iamAccess)})).Policy.Arn
		must(c.CreateInstanceProfile(ctx, &iam.CreateInstanceProfileInput{InstanceProfileName: name}))
		must(c.AddRoleToInstanceProfile(ctx, &iam.AddRoleToInstanceProfileInput{InstanceProfileName: name, RoleName: name}))
		must(c.PutRolePolicy(ctx, &iam.PutRolePolicyInput{RoleName: name, PolicyName: new("Inline"), PolicyDocument: new(iamAccess)}))
		must(c.PutRolePermissionsBoundary(ctx, &iam.PutRolePermissionsBoundaryInput{RoleName: name, PermissionsBoundary: policy}))
		for range 2 {
			must(c.AttachRolePolicy(ctx, &iam.AttachRolePolicyInput{RoleName: name, PolicyArn: policy}))
		}
		w.equal(*must(c.GetPolicy(ctx, &iam.GetPolicyInput{PolicyArn: policy})).Policy.AttachmentCount, int32(1))
		w.equal(must(c.ListAttachedRolePolicies(ctx, &iam.ListAttachedRolePoliciesInput{RoleName: name})).AttachedPolicies, []iamtypes.AttachedPolicy{{PolicyName: name, PolicyArn: policy}})
		w.equal(must(c.ListEntitiesForPolicy(ctx, &iam.ListEntitiesForPolicyInput{PolicyArn: policy})).PolicyRoles[0].RoleName, name)
		w.equal(must(c.ListRolePolicies(ctx, &iam.ListRolePoliciesInput{RoleName: name})).PolicyNames, []string{"Inline"})
		w.equal(must(url.PathUnescape(*must(c.GetRolePolicy(ctx, &iam.GetRolePolicyInput{RoleName: name, PolicyName: new("Inline")})).PolicyDocument)), iamAccess)
		must(c.TagInstanceProfile(ctx, &iam.TagInstanceProfileInput{InstanceProfileName: name, Tags: iamTags("a", "1", "b", "2")}))
		must(c.UntagInstanceProfile(ctx, &iam.UntagInstanceProfileInput{InstanceProfileName: name, TagKeys: []string{"a"}}))
		w.equal(must(c.GetInstanceProfile(ctx, &iam.GetInstanceProfileInput{InstanceProfileName: name})).InstanceProfile.Tags, iamTags("b", "2"))
		w.equal(must(c.ListInstanceProfilesForRole(ctx, &iam.ListInstanceProfilesForRoleInput{RoleName: name})).InstanceProfiles[0].Roles[0].RoleName, name)

		deleteRole := func() error { return errorOf(c.DeleteRole(ctx, &iam.DeleteRoleInput{RoleName: name})) }
		deletePolicy := func() error { return errorOf(c.DeletePolicy(ctx, &iam.DeletePolicyInput{PolicyArn: policy})) }
		deleteProfile := func() error {
			return errorOf(c.DeleteInstanceProfile(ctx, &iam.DeleteInstanceProfileInput{InstanceProfileName: name}))
		}
		w.refused(deleteProfile(), 409, "DeleteConflict", "Cannot delete entity, must remove roles from instance profile first.")
		w.refused(deleteRole(), 409, "DeleteConflict", "Cannot delete entity, must remove roles from instance profile first.")
		must(c.RemoveRoleFromInstanceProfile(ctx, &iam.RemoveRoleFromInstanceProfileInput{InstanceProfileName: name, RoleName: name}))
		w.refused(deleteRole(), 409, "DeleteConflict", "Cannot delete entity, must detach all policies first.")
		must(c.DetachRolePolicy(ctx, &iam.DetachRolePolicyInput{RoleName: name, PolicyArn: policy}))
		w.refused(deleteRole(), 409, "DeleteConflict", "Cannot delete entity, must delete policies first.")
		must(c.DeleteRolePolicy(ctx, &iam.DeleteRolePolicyInput{RoleName: name, PolicyName: new("Inline")}))
		w.refused(deletePolicy(), 409, "DeleteConflict", "Cannot delete a policy attached to entities.") // as the boundary
		w.ok(deleteRole())
		w.ok(deletePolicy())
		w.ok(deleteProfile())
		w.refused(deletePolicy(), 404, "NoSuchEntity", "…")
		w.refused(deleteProfile(), 404, "NoSuchEntity", "Instance Profile emr cannot be found.")
	})
}

func TestIAMPolicyVersions(t *testing.T) {
	run(t, func(w *world) {
		ctx, c := w.Context(), w.iamIn("us-east-1")
		arn := must(c.CreatePolicy(ctx, &iam.CreatePolicyInput{PolicyName: new("p"), PolicyDocument: new(iamAccess), Tags: iamTags("a", "1")})).Policy.Arn
		add := func(asDefault bool) error {
			return errorOf(c.CreatePolicyVersion(ctx, &iam.CreatePolicyVersionInput{PolicyArn: arn, PolicyDocument: new(iamAccess + " "), SetAsDefault: asDefault}))
		}
		remove := func(id string) error {
			return errorOf(c.DeletePolicyVersion(ctx, &iam.DeletePolicyVersionInput{PolicyArn: arn, VersionId: &id}))
		}
		for i := range 4 {
			w.ok(add(i == 0))
		}
		w.refused(add(true), 409, "LimitExceeded", "A managed policy can have up to 5 versions.…")
		w.refused(remove("v2"), 409, "DeleteConflict", "Cannot delete the default version of a policy.")
		w.refused(errorOf(c.DeletePolicy(ctx, &iam.DeletePolicyInput{PolicyArn: arn})), 409, "DeleteConflict", "This policy has more than one version.…")
		w.ok(remove("v5"))
		w.ok(add(false))
		must(c.SetDefaultPolicyVersion(ctx, &iam.SetDefaultPolicyVersionInput{PolicyArn: arn, VersionId: new("v3")}))
		var versions []string
		for _, v := range must(c.ListPolicyVersions(ctx, &iam.ListPolicyVersionsInput{PolicyArn: arn})).Versions {
			versions = append(versions, fmt.Sprint(*v.VersionId, " ", v.IsDefaultVersion))
		}
		w.equal(versions, []string{"v6 false", "v4 false", "v3 true", "v2 false", "v1 false"})
		first := must(c.GetPolicyVersion(ctx, &iam.GetPolicyVersionInput{PolicyArn: arn, VersionId: new("v1")})).PolicyVersion
		w.equal(must(url.PathUnescape(*first.Document)), iamAccess)

		must(c.TagPolicy(ctx, &iam.TagPolicyInput{PolicyArn: arn, Tags: iamTags("A", "2", "b", "3")}))
		must(c.UntagPolicy(ctx, &iam.UntagPolicyInput{PolicyArn: arn, TagKeys: []string{"a"}}))
		w.equal(must(c.ListPolicyTags(ctx, &iam.ListPolicyTagsInput{PolicyArn: arn})).Tags, iamTags("A", "2", "b", "3"))
		w.refused(errorOf(c.DeletePolicy(ctx, &iam.DeletePolicyInput{PolicyArn: new("arn:aws:iam::aws:policy/p")})), 403, "AccessDenied", "…")
	})
}

func TestIAMPages(t *testing.T) {
	run(t, func(w *world) {
		ctx, c := w.Context(), w.iamIn("us-east-1")
		for _, name := range []string{"a", "b", "c", "d", "e"} {
			w.iamRole(name)
		}
		var pages []string
		for p := iam.NewListRolesPaginator(c, &iam.ListRolesInput{MaxItems: new(int32(2))}); p.HasMorePages(); {
			page := ""
			for _, r := range must(p.NextPage(ctx)).Roles {
				page += *r.RoleName
				must(c.DeleteRole(ctx, &iam.DeleteRoleInput{RoleName: r.RoleName}))
			}
			pages = append(pages, page)
		}
		w.equal(pages, []string{"ab", "cd", "e"})
		w.refused(errorOf(c.ListRoles(ctx, &iam.ListRolesInput{Marker: new("x")})), 400, "InvalidInput", "Invalid Marker.")
	})
}

func TestAssumeRoleSelectsTheRolesAccount(t *testing.T) {
	run(t, func(w *world) {
		ctx, config := w.Context(), w.fake.Config()
		w.fake.Advance(48 * time.Hour)
		before := time.Now().Truncate(time.Second)
		out := must(sts.NewFromConfig(config).AssumeRole(ctx, &sts.AssumeRoleInput{
			RoleArn: new("arn:aws:iam::210987654321:role/a/deploy"), RoleSessionName: new("ci"), DurationSeconds: new(int32(900)),
		}))
		w.equal(*out.AssumedRoleUser.Arn, "arn:aws:sts::210987654321:assumed-role/deploy/ci")
		if issued := out.Credentials.Expiration.Add(-900 * time.Second); issued.Before(before) || issued.After(time.Now()) {
			w.Errorf("the expiry, %v, is not by the wall clock", out.Credentials.Expiration)
		}
		config.Credentials = fixedCredentials(aws.Credentials{
			AccessKeyID: *out.Credentials.AccessKeyId, SecretAccessKey: *out.Credentials.SecretAccessKey, SessionToken: *out.Credentials.SessionToken,
		})
		w.equal(*must(sts.NewFromConfig(config).GetCallerIdentity(ctx, nil)).Account, "210987654321")
	})
}

func TestStrictAssumeRoleNeedsTheRole(t *testing.T) {
	run(t, func(w *world) {
		c := sts.NewFromConfig(w.fake.Config())
		in := &sts.AssumeRoleInput{RoleArn: new("arn:aws:iam::123456789012:role/deploy"), RoleSessionName: new("ci")}
		w.refused(errorOf(c.AssumeRole(w.Context(), in)), 403, "AccessDenied", "User: arn:aws:iam::123456789012:root is not authorized to perform: sts:AssumeRole…")
		id := *w.iamRole("deploy").RoleId
		w.equal(*must(c.AssumeRole(w.Context(), in)).AssumedRoleUser.AssumedRoleId, id+":ci")
	}, strict)
}

func fixedCredentials(c aws.Credentials) aws.CredentialsProviderFunc {
	return func(context.Context) (aws.Credentials, error) { return c, nil }
}

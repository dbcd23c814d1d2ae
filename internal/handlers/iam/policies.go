package iam

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/fake-emr/fake-emr/internal/apierr"
	"github.com/fake-emr/fake-emr/internal/engine"
	"github.com/fake-emr/fake-emr/internal/lifecycle"
)

const maxVersions = 5

type policyName struct {
	PolicyName string `query:",required" range:"1..128" pattern:"[\\w+=,.@-]+"`
}

// policyRef names a managed policy in a request.
type policyRef struct {
	PolicyArn string `query:",required" range:"20..2048"`
}

// policy returns one of the account's policies, or one of AWS's.
func (in policyRef) policy(c call) (*policy, error) {
	parsed, err := arn.Parse(in.PolicyArn)
	if err != nil || parsed.Service != "iam" || !strings.HasPrefix(parsed.Resource, "policy/") {
		return nil, invalidInput("ARN %s is not valid.", in.PolicyArn)
	}
	if parsed.AccountID == "aws" {
		return awsPolicy(in.PolicyArn), nil
	}
	if p, ok := lookup[*policy](c.Tx, in.PolicyArn); ok && strings.EqualFold(p.ARN, in.PolicyArn) {
		return p, nil
	}
	return nil, noSuchEntity("Policy %s does not exist or is not attachable.", in.PolicyArn)
}

// ownPolicy returns a policy that may be changed.
func (in policyRef) ownPolicy(c call) (*policy, error) {
	p, err := in.policy(c)
	if err == nil && p.Seq == 0 {
		return nil, apierr.New(http.StatusForbidden, "AccessDenied", "Policy %s is managed by AWS and cannot be changed.", p.ARN)
	}
	return p, err
}

// awsPolicy stands for a policy that AWS manages. Every such ARN is taken to exist, because AWS
// keeps adding them; as nothing is evaluated, its document has no statements.
func awsPolicy(arn string) *policy {
	const created = lifecycle.Time(1423248000000) // 2015, when managed policies began
	return &policy{
		entity:  entity{Row: lifecycle.Row{Created: created}, Name: lastPart(arn), Path: pathOf(arn), ARN: arn, UniqueID: derivedID("ANPA", arn)},
		Default: "v1", Versions: []policyVersion{{"v1", `{"Version":"2012-10-17","Statement":[]}`, created}},
	}
}

func pathOf(arn string) string {
	return arn[strings.IndexByte(arn, '/') : strings.LastIndexByte(arn, '/')+1]
}

type policyView struct {
	entityView
	PolicyName                                     string
	PolicyID                                       string `xml:"PolicyId"`
	DefaultVersionID                               string `xml:"DefaultVersionId"`
	AttachmentCount, PermissionsBoundaryUsageCount int
	IsAttachable                                   bool
	Description                                    string `xml:",omitempty"`
	UpdateDate                                     time.Time
}

func (p *policy) view(full bool) policyView {
	v := policyView{
		entityView: p.entity.view(full), PolicyName: p.Name, PolicyID: p.UniqueID, DefaultVersionID: p.Default, IsAttachable: true,
		AttachmentCount: p.Attachments, PermissionsBoundaryUsageCount: p.Boundaries, UpdateDate: date(p.Versions[len(p.Versions)-1].Created),
	}
	if full {
		v.Description = p.Description
	}
	return v
}

type policyOutput struct{ Policy policyView }

type createPolicyInput struct {
	policyName
	creation
	documentInput
	Description string `range:"0..1000"`
}

func createPolicy(c call, in *createPolicyInput) (*policyOutput, error) {
	if _, ok := lookup[*policy](c.Tx, in.PolicyName); ok {
		return nil, alreadyExists("A policy called %s already exists. Duplicate names are not allowed.", in.PolicyName)
	}
	if err := checkManaged(in.PolicyDocument); err != nil {
		return nil, err
	}
	p := &policy{Description: in.Description}
	p.addVersion(c, in.PolicyDocument, true)
	err := in.add(c, p, in.PolicyName, "policy", "ANPA")
	return &policyOutput{p.view(true)}, err
}

type getPolicyInput struct{ policyRef }

func getPolicy(c call, in *getPolicyInput) (*policyOutput, error) {
	p, err := in.policy(c)
	if err != nil {
		return nil, err
	}
	return &policyOutput{p.view(true)}, nil
}

type listPoliciesInput struct {
	listing
	Scope        string
	OnlyAttached bool
}

type policyList struct {
	Policies []policyView `xml:"Policies>member"`
	more
}

// listPolicies lists the account's own policies only.
func listPolicies(c call, in *listPoliciesInput) (*policyList, error) {
	keep := func(p *policy) bool { return in.Scope != "AWS" && (!in.OnlyAttached || p.Attachments > 0) }
	views, end, err := list(c, in.listing, engine.Query[*policy]{Keep: keep}, func(p *policy) policyView { return p.view(false) })
	return &policyList{views, end}, err
}

type deletePolicyInput struct{ policyRef }

func deletePolicy(c call, in *deletePolicyInput) (*nothing, error) {
	return change(c, in.ownPolicy, func(p *policy) error {
		if p.Attachments+p.Boundaries > 0 {
			return deleteConflict("Cannot delete a policy attached to entities.")
		}
		if len(p.Versions) > 1 {
			return deleteConflict("This policy has more than one version. Before you delete a policy, you must delete the policy's versions. " +
				"The default version is deleted with the policy.")
		}
		c.Remove(p)
		return nil
	})
}

func (p *policy) addVersion(c call, document string, asDefault bool) policyVersion {
	p.LastVersion++
	v := policyVersion{"v" + strconv.Itoa(p.LastVersion), document, c.Now}
	p.Versions = append(p.Versions, v)
	if asDefault {
		p.Default = v.ID
	}
	return v
}

type versionView struct {
	VersionID        string `xml:"VersionId"`
	Document         string `xml:",omitempty"`
	IsDefaultVersion bool
	CreateDate       time.Time
}

func (p *policy) versionView(v policyVersion) versionView {
	return versionView{VersionID: v.ID, IsDefaultVersion: v.ID == p.Default, CreateDate: date(v.Created)}
}

type versionOutput struct{ PolicyVersion versionView }

type createPolicyVersionInput struct {
	policyRef
	documentInput
	SetAsDefault bool
}

func createPolicyVersion(c call, in *createPolicyVersionInput) (*versionOutput, error) {
	if err := checkManaged(in.PolicyDocument); err != nil {
		return nil, err
	}
	var out versionOutput
	_, err := change(c, in.ownPolicy, func(p *policy) error {
		if len(p.Versions) == maxVersions {
			return limitExceeded("A managed policy can have up to %d versions. Before you create a new version, you must delete an existing version.", maxVersions)
		}
		out.PolicyVersion = p.versionView(p.addVersion(c, in.PolicyDocument, in.SetAsDefault))
		return nil
	})
	return &out, err
}

// versionRef names a version of a managed policy.
type versionRef struct {
	policyRef
	VersionID string `query:"VersionId,required"`
}

func (in *versionRef) index(p *policy) (int, error) {
	at := slices.IndexFunc(p.Versions, func(v policyVersion) bool { return v.ID == in.VersionID })
	if at < 0 {
		return 0, noSuchEntity("Policy %s version %.64s does not exist or is not attachable.", p.ARN, in.VersionID)
	}
	return at, nil
}

type getPolicyVersionInput struct{ versionRef }

func getPolicyVersion(c call, in *getPolicyVersionInput) (*versionOutput, error) {
	p, err := in.policy(c)
	if err != nil {
		return nil, err
	}
	at, err := in.index(p)
	v := p.versionView(p.Versions[at])
	v.Document = encoded(p.Versions[at].Document)
	return &versionOutput{v}, err
}

type listPolicyVersionsInput struct {
	policyRef
	paging
}

type versionList struct {
	Versions []versionView `xml:"Versions>member"`
	more
}

func listPolicyVersions(c call, in *listPolicyVersionsInput) (*versionList, error) {
	p, err := in.policy(c)
	if err != nil {
		return nil, err
	}
	var views []versionView
	for _, v := range slices.Backward(p.Versions) {
		views = append(views, p.versionView(v))
	}
	views, end, err := pageOf(c, p, in.paging, views)
	return &versionList{views, end}, err
}

type setDefaultPolicyVersionInput struct{ versionRef }

func setDefaultPolicyVersion(c call, in *setDefaultPolicyVersionInput) (*nothing, error) {
	return change(c, in.ownPolicy, func(p *policy) error {
		_, err := in.index(p)
		if err == nil {
			p.Default = in.VersionID
		}
		return err
	})
}

type deletePolicyVersionInput struct{ versionRef }

func deletePolicyVersion(c call, in *deletePolicyVersionInput) (*nothing, error) {
	return change(c, in.ownPolicy, func(p *policy) error {
		if in.VersionID == p.Default {
			return deleteConflict("Cannot delete the default version of a policy.")
		}
		at, err := in.index(p)
		if err == nil {
			p.Versions = slices.Delete(p.Versions, at, at+1)
		}
		return err
	})
}

package iam

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/fake-emr/fake-emr/internal/engine"
)

// inlineRef names one of a role's inline policies.
type inlineRef struct {
	roleRef
	policyName
}

func (in *inlineRef) inline(r *role) (inlinePolicy, error) {
	p, ok := r.Inline[strings.ToLower(in.PolicyName)]
	if !ok {
		return p, noSuchEntity("The role policy with name %s cannot be found.", in.PolicyName)
	}
	return p, nil
}

type putRolePolicyInput struct {
	inlineRef
	documentInput
}

func putRolePolicy(c call, in *putRolePolicyInput) (*nothing, error) {
	return change(c, in.role, func(r *role) error {
		if err := checkPermissions(in.PolicyDocument); err != nil {
			return err
		}
		inline, total := map[string]inlinePolicy{}, 0
		maps.Copy(inline, r.Inline)
		inline[strings.ToLower(in.PolicyName)] = inlinePolicy{in.PolicyName, in.PolicyDocument}
		for _, p := range inline {
			total += size(p.Document)
		}
		if total > maxInlineSize {
			return limitExceeded("Maximum policy size of %d bytes exceeded for role %s", maxInlineSize, r.Name)
		}
		r.Inline = inline
		return nil
	})
}

type getRolePolicyInput struct{ inlineRef }

type inlineView struct{ RoleName, PolicyName, PolicyDocument string }

func getRolePolicy(c call, in *getRolePolicyInput) (*inlineView, error) {
	r, err := in.role(c)
	if err != nil {
		return nil, err
	}
	p, err := in.inline(r)
	return &inlineView{r.Name, p.Name, encoded(p.Document)}, err
}

type listRolePoliciesInput struct {
	roleRef
	paging
}

type inlineList struct {
	Names []string `xml:"PolicyNames>member"`
	more
}

func listRolePolicies(c call, in *listRolePoliciesInput) (*inlineList, error) {
	r, err := in.role(c)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, name := range slices.Sorted(maps.Keys(r.Inline)) {
		names = append(names, r.Inline[name].Name)
	}
	names, end, err := pageOf(c, r, in.paging, names)
	return &inlineList{names, end}, err
}

type deleteRolePolicyInput struct{ inlineRef }

func deleteRolePolicy(c call, in *deleteRolePolicyInput) (*nothing, error) {
	return change(c, in.role, func(r *role) error {
		_, err := in.inline(r)
		delete(r.Inline, strings.ToLower(in.PolicyName))
		return err
	})
}

type attachRolePolicyInput struct {
	roleRef
	policyRef
}

func attachRolePolicy(c call, in *attachRolePolicyInput) (*nothing, error) {
	return change(c, in.role, func(r *role) error {
		p, err := in.policy(c)
		if err == nil && !slices.Contains(r.Attached, p.ARN) {
			r.Attached = append(r.Attached, p.ARN)
			recount(c, p.ARN, func(p *policy) { p.Attachments++ })
		}
		return err
	})
}

type detachRolePolicyInput attachRolePolicyInput

func detachRolePolicy(c call, in *detachRolePolicyInput) (*nothing, error) {
	return change(c, in.role, func(r *role) error {
		at := slices.IndexFunc(r.Attached, func(arn string) bool { return strings.EqualFold(arn, in.PolicyArn) })
		if at < 0 {
			return noSuchEntity("Policy %s was not found.", in.PolicyArn)
		}
		r.Attached = slices.Delete(r.Attached, at, at+1)
		recount(c, in.PolicyArn, func(p *policy) { p.Attachments-- })
		return nil
	})
}

// recount edits the counts of a policy, if it is the account's own.
func recount(c call, arn string, edit func(*policy)) {
	if p, ok := lookup[*policy](c.Tx, arn); ok {
		edit(p)
		c.Touch(p)
	}
}

type listAttachedRolePoliciesInput struct {
	roleRef
	listing
}

type attachedPolicy struct{ PolicyName, PolicyArn string }

type attachedList struct {
	Policies []attachedPolicy `xml:"AttachedPolicies>member"`
	more
}

func listAttachedRolePolicies(c call, in *listAttachedRolePoliciesInput) (*attachedList, error) {
	r, err := in.role(c)
	if err != nil {
		return nil, err
	}
	var all []attachedPolicy
	for _, arn := range r.Attached {
		if strings.HasPrefix(pathOf(arn), in.PathPrefix) {
			all = append(all, attachedPolicy{lastPart(arn), arn})
		}
	}
	page, end, err := pageOf(c, r, in.paging, all)
	return &attachedList{page, end}, err
}

type listEntitiesForPolicyInput struct {
	policyRef
	listing
	EntityFilter, PolicyUsageFilter string
}

type policyRole struct {
	RoleName string
	RoleID   string `xml:"RoleId"`
}

type policyEntities struct {
	PolicyUsers, PolicyGroups nothing
	Roles                     []policyRole `xml:"PolicyRoles>member"`
	more
}

func listEntitiesForPolicy(c call, in *listEntitiesForPolicyInput) (*policyEntities, error) {
	p, err := in.policy(c)
	if err != nil || cmp.Or(in.EntityFilter, "Role") != "Role" {
		return &policyEntities{}, err
	}
	var facets []string
	if in.PolicyUsageFilter != "PermissionsBoundary" {
		facets = append(facets, attachedFacet(p.ARN))
	}
	if in.PolicyUsageFilter != "PermissionsPolicy" {
		facets = append(facets, boundaryFacet(p.ARN))
	}
	roles, end, err := list(c, in.listing, engine.Query[*role]{Facets: facets}, func(r *role) policyRole { return policyRole{r.Name, r.UniqueID} })
	return &policyEntities{Roles: roles, more: end}, err
}

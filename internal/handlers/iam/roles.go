package iam

import (
	"cmp"

	"github.com/fake-emr/fake-emr/internal/engine"
)

// roleRef names a role in a request.
type roleRef struct {
	RoleName string `query:",required" range:"1..64" pattern:"[\\w+=,.@-]+"`
}

func (in roleRef) role(c call) (*role, error) {
	r, ok := engine.Get[*role](c.Tx, key(in.RoleName))
	if !ok {
		return nil, noSuchEntity("The role with name %s cannot be found.", in.RoleName)
	}
	return r, nil
}

type roleView struct {
	entityView
	RoleName                 string
	RoleID                   string `xml:"RoleId"`
	AssumeRolePolicyDocument string
	Description              string `xml:",omitempty"`
	MaxSessionDuration       int32
	PermissionsBoundary      *boundaryView
}

type boundaryView struct{ PermissionsBoundaryType, PermissionsBoundaryArn string }

func (r *role) view(full bool) roleView {
	v := roleView{
		entityView: r.entity.view(full), RoleName: r.Name, RoleID: r.UniqueID,
		AssumeRolePolicyDocument: encoded(r.Trust), Description: r.Description, MaxSessionDuration: r.MaxSessionDuration,
	}
	if full && r.Boundary != "" {
		v.PermissionsBoundary = &boundaryView{"Policy", r.Boundary}
	}
	return v
}

type roleOutput struct{ Role roleView }

// roleSettings are what both CreateRole and UpdateRole take.
type roleSettings struct {
	Description        *string `range:"0..1000" pattern:"[\\t\\n\\r -~\\xA1-\\xFF]*"`
	MaxSessionDuration int32   `range:"3600..43200"`
}

func (in *roleSettings) apply(r *role) error {
	if in.Description != nil {
		r.Description = *in.Description
	}
	r.MaxSessionDuration = cmp.Or(in.MaxSessionDuration, r.MaxSessionDuration, 3600)
	return nil
}

type createRoleInput struct {
	roleRef
	creation
	roleSettings
	AssumeRolePolicyDocument string `query:",required" range:"1..131072"`
	PermissionsBoundary      string
}

func createRole(c call, in *createRoleInput) (*roleOutput, error) {
	if _, err := in.role(c); err == nil {
		return nil, alreadyExists("Role with name %s already exists.", in.RoleName)
	}
	r := &role{Trust: in.AssumeRolePolicyDocument}
	if err := cmp.Or(checkTrust(r.Trust), checkBoundary(c, in.PermissionsBoundary), in.apply(r)); err != nil {
		return nil, err
	}
	if err := in.add(c, r, in.RoleName, "role", "AROA"); err != nil {
		return nil, err
	}
	r.setBoundary(c, in.PermissionsBoundary)
	return &roleOutput{r.view(true)}, nil
}

type getRoleInput struct{ roleRef }

func getRole(c call, in *getRoleInput) (*roleOutput, error) {
	r, err := in.role(c)
	if err != nil {
		return nil, err
	}
	return &roleOutput{r.view(true)}, nil
}

type listRolesInput struct{ listing }

type roleList struct {
	Roles []roleView `xml:"Roles>member"`
	more
}

func listRoles(c call, in *listRolesInput) (*roleList, error) {
	views, end, err := list(c, in.listing, engine.Query[*role]{}, func(r *role) roleView { return r.view(false) })
	return &roleList{views, end}, err
}

type updateRoleInput struct {
	roleRef
	roleSettings
}

func updateRole(c call, in *updateRoleInput) (*nothing, error) { return change(c, in.role, in.apply) }

type updateRoleDescriptionInput updateRoleInput

func updateRoleDescription(c call, in *updateRoleDescriptionInput) (*roleOutput, error) {
	if _, err := change(c, in.role, (&roleSettings{Description: in.Description}).apply); err != nil {
		return nil, err
	}
	return getRole(c, &getRoleInput{in.roleRef})
}

type updateAssumeRolePolicyInput struct {
	roleRef
	documentInput
}

func updateAssumeRolePolicy(c call, in *updateAssumeRolePolicyInput) (*nothing, error) {
	if err := checkTrust(in.PolicyDocument); err != nil {
		return nil, err
	}
	return change(c, in.role, func(r *role) error {
		r.Trust = in.PolicyDocument
		return nil
	})
}

type deleteRoleInput struct{ roleRef }

func deleteRole(c call, in *deleteRoleInput) (*nothing, error) {
	return change(c, in.role, func(r *role) error {
		switch {
		case engine.Count[*profile](c.Tx, r.ID) > 0:
			return deleteConflict("Cannot delete entity, must remove roles from instance profile first.")
		case len(r.Attached) > 0:
			return deleteConflict("Cannot delete entity, must detach all policies first.")
		case len(r.Inline) > 0:
			return deleteConflict("Cannot delete entity, must delete policies first.")
		}
		r.setBoundary(c, "")
		c.Remove(r)
		return nil
	})
}

type putRolePermissionsBoundaryInput struct {
	roleRef
	PermissionsBoundary string `query:",required" range:"20..2048"`
}

func putRolePermissionsBoundary(c call, in *putRolePermissionsBoundaryInput) (*nothing, error) {
	return change(c, in.role, func(r *role) error {
		err := checkBoundary(c, in.PermissionsBoundary)
		if err == nil {
			r.setBoundary(c, in.PermissionsBoundary)
		}
		return err
	})
}

type deleteRolePermissionsBoundaryInput struct{ roleRef }

func deleteRolePermissionsBoundary(c call, in *deleteRolePermissionsBoundaryInput) (*nothing, error) {
	return putRolePermissionsBoundary(c, &putRolePermissionsBoundaryInput{roleRef: in.roleRef})
}

func checkBoundary(c call, arn string) (err error) {
	if arn != "" {
		_, err = policyRef{arn}.policy(c)
	}
	return err
}

// setBoundary takes an ARN that has been checked, or none.
func (r *role) setBoundary(c call, arn string) {
	recount(c, r.Boundary, func(p *policy) { p.Boundaries-- })
	recount(c, arn, func(p *policy) { p.Boundaries++ })
	r.Boundary = arn
}

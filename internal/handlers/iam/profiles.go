package iam

import "github.com/fake-emr/fake-emr/internal/engine"

// profileRef names an instance profile in a request.
type profileRef struct {
	InstanceProfileName string `query:",required" range:"1..128" pattern:"[\\w+=,.@-]+"`
}

func (in profileRef) profile(c call) (*profile, error) {
	p, ok := engine.Get[*profile](c.Tx, key(in.InstanceProfileName))
	if !ok {
		return nil, noSuchEntity("Instance Profile %s cannot be found.", in.InstanceProfileName)
	}
	return p, nil
}

type profileView struct {
	entityView
	InstanceProfileName string
	InstanceProfileID   string     `xml:"InstanceProfileId"`
	Roles               []roleView `xml:"Roles>member"`
}

func (p *profile) view(c call, full bool) profileView {
	v := profileView{entityView: p.entity.view(full), InstanceProfileName: p.Name, InstanceProfileID: p.UniqueID}
	if r, ok := engine.Get[*role](c.Tx, p.Role); ok {
		v.Roles = []roleView{r.view(false)}
	}
	return v
}

type profileOutput struct{ InstanceProfile profileView }

type createInstanceProfileInput struct {
	profileRef
	creation
}

func createInstanceProfile(c call, in *createInstanceProfileInput) (*profileOutput, error) {
	if _, err := in.profile(c); err == nil {
		return nil, alreadyExists("Instance Profile %s already exists.", in.InstanceProfileName)
	}
	p := &profile{}
	err := in.add(c, p, in.InstanceProfileName, "instance-profile", "AIPA")
	return &profileOutput{p.view(c, true)}, err
}

type getInstanceProfileInput struct{ profileRef }

func getInstanceProfile(c call, in *getInstanceProfileInput) (*profileOutput, error) {
	p, err := in.profile(c)
	if err != nil {
		return nil, err
	}
	return &profileOutput{p.view(c, true)}, nil
}

type profileList struct {
	Profiles []profileView `xml:"InstanceProfiles>member"`
	more
}

func listProfiles(c call, in listing, roles ...string) (*profileList, error) {
	views, end, err := list(c, in, engine.Query[*profile]{Facets: roles}, func(p *profile) profileView { return p.view(c, false) })
	return &profileList{views, end}, err
}

type listInstanceProfilesInput struct{ listing }

func listInstanceProfiles(c call, in *listInstanceProfilesInput) (*profileList, error) {
	return listProfiles(c, in.listing)
}

type listInstanceProfilesForRoleInput struct {
	roleRef
	paging
}

func listInstanceProfilesForRole(c call, in *listInstanceProfilesForRoleInput) (*profileList, error) {
	r, err := in.role(c)
	if err != nil {
		return nil, err
	}
	return listProfiles(c, listing{paging: in.paging}, r.ID)
}

type addRoleToInstanceProfileInput struct {
	profileRef
	roleRef
}

func addRoleToInstanceProfile(c call, in *addRoleToInstanceProfileInput) (*nothing, error) {
	return change(c, in.profile, func(p *profile) error {
		r, err := in.role(c)
		if err != nil {
			return err
		}
		if p.Role != "" {
			return limitExceeded("Cannot exceed quota for InstanceSessionsPerInstanceProfile: 1")
		}
		p.Role = r.ID
		return nil
	})
}

type removeRoleFromInstanceProfileInput addRoleToInstanceProfileInput

func removeRoleFromInstanceProfile(c call, in *removeRoleFromInstanceProfileInput) (*nothing, error) {
	return change(c, in.profile, func(p *profile) error {
		if p.Role != key(in.RoleName) {
			return noSuchEntity("The role with name %s cannot be found.", in.RoleName)
		}
		p.Role = ""
		return nil
	})
}

type deleteInstanceProfileInput struct{ profileRef }

func deleteInstanceProfile(c call, in *deleteInstanceProfileInput) (*nothing, error) {
	return change(c, in.profile, func(p *profile) error {
		if p.Role != "" {
			return deleteConflict("Cannot delete entity, must remove roles from instance profile first.")
		}
		c.Remove(p)
		return nil
	})
}

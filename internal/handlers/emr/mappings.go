package emr

import (
	"hash/fnv"
	"regexp"
	"slices"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"

	"github.com/fake-emr/fake-emr/internal/engine"
	"github.com/fake-emr/fake-emr/internal/handlers"
	"github.com/fake-emr/fake-emr/internal/lifecycle"
)

// sessionMapping gives an Identity Center user or group a session policy in a Studio. It has no
// parent because mappings can be listed across Studios.
type sessionMapping struct {
	lifecycle.Row
	Studio, IdentityID string
	IdentityName       *string
	Type               types.IdentityType
	Policy             *string
	Modified           lifecycle.Time
}

func (*sessionMapping) Kind() string { return "studio-session-mapping" }

func (m *sessionMapping) Facet() string { return m.Studio + " " + string(m.Type) }

func mappingFacets(studio string, only types.IdentityType) (facets []string) {
	for _, t := range only.Values() {
		if only == "" || only == t {
			facets = append(facets, (&sessionMapping{Studio: studio, Type: t}).Facet())
		}
	}
	return facets
}

var identityIDPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?i)([0-9a-f]{10}-)?[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
})

// identity names a mapping as every mapping request does.
type identity struct {
	studio, id, name *string
	kind             types.IdentityType
}

// resolve returns the mapping, which exists if it has a Seq. There is no identity store here, so
// every name exists, and its id is derived from it.
func (who identity) resolve(c *call) (*sessionMapping, error) {
	studio, err := findStudio(c, who.studio)
	if err != nil {
		return nil, err
	}
	m := &sessionMapping{Studio: studio.ID, Type: who.kind, IdentityName: given(who.name)}
	switch {
	case (given(who.id) == nil) == (m.IdentityName == nil):
		return nil, editorError(c, "Either IdentityName or IdentityId must be specified and only one of them must be specified.")
	case m.IdentityName != nil:
		hash := fnv.New64a()
		_, _ = hash.Write([]byte(string(who.kind) + " " + *who.name)) // a hash does not fail
		m.IdentityID = lifecycle.UUID(hash.Sum64())
	default:
		m.IdentityID = *who.id
	}
	m.ID = m.Studio + " " + m.IdentityID
	existing, exists := engine.Get[*sessionMapping](c.Tx, m.ID)
	switch {
	case !identityIDPattern().MatchString(m.IdentityID) || exists && existing.Type != who.kind:
		return nil, editorError(c, "IdentityId is invalid.")
	case exists:
		return existing, nil
	}
	return m, nil
}

func (who identity) find(c *call) (*sessionMapping, error) {
	m, err := who.resolve(c)
	if err == nil && m.Seq == 0 {
		return nil, editorError(c, "Studio session mapping does not exist.")
	}
	return m, err
}

func (m *sessionMapping) setPolicy(c *call, policy *string) error {
	if parsed, err := arn.Parse(*policy); err != nil || parsed.Service != "iam" {
		return editorError(c, "SessionPolicyArn is malformed.")
	}
	m.Policy, m.Modified = policy, c.Now
	return nil
}

func createStudioSessionMapping(c *call, in *emr.CreateStudioSessionMappingInput) (*emr.CreateStudioSessionMappingOutput, error) {
	m, err := identity{in.StudioId, in.IdentityId, in.IdentityName, in.IdentityType}.resolve(c)
	if err != nil {
		return nil, err
	}
	if m.Seq != 0 {
		return nil, editorError(c, "Studio session mapping already exists.")
	}
	if err := m.setPolicy(c, in.SessionPolicyArn); err != nil {
		return nil, err
	}
	c.Add(m, nil)
	return &emr.CreateStudioSessionMappingOutput{}, nil
}

func getStudioSessionMapping(c *call, in *emr.GetStudioSessionMappingInput) (*emr.GetStudioSessionMappingOutput, error) {
	m, err := identity{in.StudioId, in.IdentityId, in.IdentityName, in.IdentityType}.find(c)
	if err != nil {
		return nil, err
	}
	return &emr.GetStudioSessionMappingOutput{SessionMapping: &types.SessionMappingDetail{
		StudioId: &m.Studio, IdentityId: &m.IdentityID, IdentityName: m.IdentityName, IdentityType: m.Type, SessionPolicyArn: m.Policy,
		CreationTime: m.Created.Ptr(), LastModifiedTime: m.Modified.Ptr(),
	}}, nil
}

func updateStudioSessionMapping(c *call, in *emr.UpdateStudioSessionMappingInput) (*emr.UpdateStudioSessionMappingOutput, error) {
	m, err := identity{in.StudioId, in.IdentityId, in.IdentityName, in.IdentityType}.find(c)
	if err != nil {
		return nil, err
	}
	if err := m.setPolicy(c, in.SessionPolicyArn); err != nil {
		return nil, err
	}
	c.Touch(m)
	return &emr.UpdateStudioSessionMappingOutput{}, nil
}

func deleteStudioSessionMapping(c *call, in *emr.DeleteStudioSessionMappingInput) (*emr.DeleteStudioSessionMappingOutput, error) {
	m, err := identity{in.StudioId, in.IdentityId, in.IdentityName, in.IdentityType}.find(c)
	if err != nil {
		return nil, err
	}
	c.Remove(m)
	return &emr.DeleteStudioSessionMappingOutput{}, nil
}

func listStudioSessionMappings(c *call, in *emr.ListStudioSessionMappingsInput) (*emr.ListStudioSessionMappingsOutput, error) {
	only := in.IdentityType
	if only != "" && !slices.Contains(only.Values(), only) {
		return nil, editorError(c, "IdentityType is not valid.")
	}
	query := engine.Query[*sessionMapping]{Marker: in.Marker, OldestFirst: true, Keep: func(m *sessionMapping) bool { return only == "" || m.Type == only }}
	if id := given(in.StudioId); id != nil {
		if _, err := findStudio(c, id); err != nil {
			return nil, err
		}
		query.Facets = mappingFacets(*id, only)
	}
	mappings, next, err := page(c, query)
	return &emr.ListStudioSessionMappingsOutput{Marker: next, SessionMappings: handlers.Map(mappings, func(m *sessionMapping) types.SessionMappingSummary {
		return types.SessionMappingSummary{
			StudioId: &m.Studio, IdentityId: &m.IdentityID, IdentityName: m.IdentityName, IdentityType: m.Type, SessionPolicyArn: m.Policy, CreationTime: m.Created.Ptr(),
		}
	})}, err
}

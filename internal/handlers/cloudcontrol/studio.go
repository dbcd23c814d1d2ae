package cloudcontrol

import (
	"cmp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"

	"github.com/fake-emr/fake-emr/internal/handlers"
)

//nolint:revive // the fields are the schema's property names
type studioModel struct {
	StudioId *string `cc:"readOnly,identifier"`
	Arn, Url *string `cc:"readOnly"`

	Name, DefaultS3Location *string  `cc:"required"`
	SubnetIds               []string `cc:"required"`
	Description             *string
	Tags                    []tagPair

	AuthMode                                                            types.AuthMode `cc:"required,createOnly"`
	ServiceRole, VpcId, EngineSecurityGroupId, WorkspaceSecurityGroupId *string        `cc:"required,createOnly"`
	// UpdateStudio cannot change the two Idp properties either.
	UserRole, IdcInstanceArn, EncryptionKeyArn, IdpAuthUrl, IdpRelayStateParameterName *string                 `cc:"createOnly"`
	IdcUserAssignment                                                                  types.IdcUserAssignment `cc:"createOnly"`
	TrustedIdentityPropagationEnabled                                                  *bool                   `cc:"createOnly"`
}

type studios struct{ service *handlers.Service }

func (s studios) resourceType() resourceType {
	return adapter[studioModel]{Create: s.create, Read: s.read, Update: s.update, Delete: s.remove, List: s.list}
}

func emrTags(tags []tagPair) []types.Tag {
	return handlers.Map(tags, func(t tagPair) types.Tag { return types.Tag{Key: &t.Key, Value: t.Value} })
}

func (s studios) create(c *call, m *studioModel) (string, error) {
	in := copyFields[emr.CreateStudioInput](m)
	in.Tags = emrTags(m.Tags)
	out, err := handlers.Invoke[emr.CreateStudioOutput](c, s.service, in)
	if err != nil {
		return "", err
	}
	setOrder(c, *out.StudioId, map[string][]string{"Tags": keysOf(m.Tags), "Empty": emptyProperties(m)})
	return *out.StudioId, nil
}

func (s studios) read(c *call, id string) (*studioModel, error) {
	out, err := handlers.Invoke[emr.DescribeStudioOutput](c, s.service, &emr.DescribeStudioInput{StudioId: &id})
	if err != nil {
		return nil, err
	}
	m, tags := copyFields[studioModel](out.Studio), map[string]*string{}
	for _, tag := range out.Studio.Tags {
		tags[*tag.Key] = tag.Value
	}
	order := orderOf(c, id)
	m.Arn, m.Tags = out.Studio.StudioArn, toPairs(tags, order["Tags"])
	keepEmpty(m, order["Empty"])
	return m, nil
}

func (s studios) update(c *call, before, after *studioModel) error {
	tags := tagger{
		add: func(tags map[string]string) error {
			in := &emr.AddTagsInput{ResourceId: before.StudioId, Tags: emrTags(toPairs(aws.StringMap(tags), nil))}
			return errorOf(handlers.Invoke[emr.AddTagsOutput](c, s.service, in))
		},
		remove: func(keys []string) error {
			return errorOf(handlers.Invoke[emr.RemoveTagsOutput](c, s.service, &emr.RemoveTagsInput{ResourceId: before.StudioId, TagKeys: keys}))
		},
	}
	in := copyFields[emr.UpdateStudioInput](after)
	if before.Description != nil {
		in.Description = cmp.Or(in.Description, new(""))
	}
	err := tags.around(before.Tags, after.Tags, func() error { return errorOf(handlers.Invoke[emr.UpdateStudioOutput](c, s.service, in)) })
	if err == nil {
		setOrder(c, *before.StudioId, map[string][]string{"Tags": keysOf(after.Tags), "Empty": emptyProperties(after)})
	}
	return err
}

func (s studios) remove(c *call, m *studioModel) error {
	return errorOf(handlers.Invoke[emr.DeleteStudioOutput](c, s.service, &emr.DeleteStudioInput{StudioId: m.StudioId}))
}

func (s studios) list(c *call, in *listInput) ([]string, *string, error) {
	out, err := handlers.Invoke[emr.ListStudiosOutput](c, s.service, &emr.ListStudiosInput{Marker: in.NextToken})
	if err != nil {
		return nil, nil, err
	}
	return handlers.Map(out.Studios, func(s types.StudioSummary) string { return *s.StudioId }), out.Marker, nil
}

//nolint:revive // the fields are the schema's property names
type mappingModel struct {
	StudioId         *string            `cc:"required,createOnly,identifier"`
	IdentityType     types.IdentityType `cc:"required,createOnly,identifier"`
	IdentityName     *string            `cc:"required,createOnly,identifier"`
	SessionPolicyArn *string            `cc:"required"`
}

func (m *mappingModel) identifier() string {
	return *m.StudioId + "|" + string(m.IdentityType) + "|" + *m.IdentityName
}

type mappings struct{ service *handlers.Service }

func (s mappings) resourceType() resourceType {
	return adapter[mappingModel]{
		Read: s.read, List: s.list,
		Create: func(c *call, m *mappingModel) (string, error) {
			return m.identifier(), errorOf(handlers.Invoke[emr.CreateStudioSessionMappingOutput](c, s.service, copyFields[emr.CreateStudioSessionMappingInput](m)))
		},
		Update: func(c *call, _, m *mappingModel) error {
			return errorOf(handlers.Invoke[emr.UpdateStudioSessionMappingOutput](c, s.service, copyFields[emr.UpdateStudioSessionMappingInput](m)))
		},
		Delete: func(c *call, m *mappingModel) error {
			return errorOf(handlers.Invoke[emr.DeleteStudioSessionMappingOutput](c, s.service, copyFields[emr.DeleteStudioSessionMappingInput](m)))
		},
	}
}

func (s mappings) read(c *call, identifier string) (*mappingModel, error) {
	studio, rest, _ := strings.Cut(identifier, "|")
	kind, name, _ := strings.Cut(rest, "|")
	in := &emr.GetStudioSessionMappingInput{StudioId: &studio, IdentityType: types.IdentityType(kind), IdentityName: &name}
	out, err := handlers.Invoke[emr.GetStudioSessionMappingOutput](c, s.service, in)
	if err != nil {
		return nil, err
	}
	m := copyFields[mappingModel](out.SessionMapping)
	m.IdentityName = &name
	return m, nil
}

// list leaves out mappings that were made by id: with no identity store they have no name, and so no identifier.
func (s mappings) list(c *call, in *listInput) (identifiers []string, next *string, err error) {
	out, err := handlers.Invoke[emr.ListStudioSessionMappingsOutput](c, s.service, &emr.ListStudioSessionMappingsInput{Marker: in.NextToken})
	if err != nil {
		return nil, nil, err
	}
	for _, summary := range out.SessionMappings {
		if summary.IdentityName != nil {
			identifiers = append(identifiers, copyFields[mappingModel](&summary).identifier())
		}
	}
	return identifiers, out.Marker, nil
}

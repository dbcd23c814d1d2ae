package emr

import (
	"cmp"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"

	"github.com/fake-emr/fake-emr/internal/apierr"
	"github.com/fake-emr/fake-emr/internal/engine"
	"github.com/fake-emr/fake-emr/internal/handlers"
	"github.com/fake-emr/fake-emr/internal/lifecycle"
)

// Studio is an EMR Studio.
type Studio struct {
	lifecycle.Row
	Spec *emr.CreateStudioInput
}

// Kind implements lifecycle.Resource.
func (*Studio) Kind() string { return "studio" }

// relayed words an error that EMR passes on from one of the services behind it.
func relayed(c *call, service, format string, args ...any) error {
	return apierr.InvalidRequest("%s (Service: %s; Status Code: 400; Error Code: InvalidRequestException; Request ID: %s; Proxy: null)",
		fmt.Sprintf(format, args...), service, c.RequestID)
}

func editorError(c *call, format string, args ...any) error {
	return relayed(c, "AWSEditors", format, args...)
}

func findStudio(c *call, id *string) (*Studio, error) {
	studio, ok := engine.Get[*Studio](c.Tx, *id)
	if !ok {
		return nil, editorError(c, "Studio does not exist.")
	}
	return studio, nil
}

func checkStudioSubnets(subnets []string) error {
	if len(subnets) < 1 || len(subnets) > 5 {
		return apierr.InvalidRequest("A Studio must have between 1 and 5 subnets.")
	}
	return nil
}

func createStudio(c *call, in *emr.CreateStudioInput) (*emr.CreateStudioOutput, error) {
	switch {
	case in.AuthMode == types.AuthModeSso && given(in.UserRole) == nil:
		return nil, apierr.Validation("UserRole is required to create a studio with SSO auth-mode.")
	case lacksRole(c, in.ServiceRole):
		return nil, editorError(c, "This entity does not have permissions to assume role '%s'", *in.ServiceRole)
	}
	if err := cmp.Or(checkStudioSubnets(in.SubnetIds), checkTags(nil, in.Tags, apierr.InvalidRequest)); err != nil {
		return nil, err
	}
	in.Tags = mergeTags(nil, in.Tags)
	studio := &Studio{Spec: in}
	c.Add(studio, nil)
	studio.ID = c.IDs.Long("es-", studio.Seq, 25)
	return &emr.CreateStudioOutput{StudioId: &studio.ID, Url: new(c.ConsoleURL(studio.ID, ""))}, nil
}

func describeStudio(c *call, in *emr.DescribeStudioInput) (*emr.DescribeStudioOutput, error) {
	studio, err := findStudio(c, in.StudioId)
	if err != nil {
		return nil, err
	}
	s := studio.Spec
	return &emr.DescribeStudioOutput{Studio: &types.Studio{
		StudioId: &studio.ID, StudioArn: new(c.ARN("elasticmapreduce", "studio/"+studio.ID)), Url: new(c.ConsoleURL(studio.ID, "")),
		CreationTime: studio.Created.Ptr(), Name: s.Name, Description: s.Description, AuthMode: s.AuthMode, Tags: orEmpty(s.Tags),
		VpcId: s.VpcId, SubnetIds: s.SubnetIds, EngineSecurityGroupId: s.EngineSecurityGroupId, WorkspaceSecurityGroupId: s.WorkspaceSecurityGroupId,
		ServiceRole: s.ServiceRole, UserRole: s.UserRole, DefaultS3Location: s.DefaultS3Location, EncryptionKeyArn: s.EncryptionKeyArn,
		IdpAuthUrl: s.IdpAuthUrl, IdpRelayStateParameterName: s.IdpRelayStateParameterName, IdcInstanceArn: s.IdcInstanceArn,
		IdcUserAssignment: s.IdcUserAssignment, TrustedIdentityPropagationEnabled: s.TrustedIdentityPropagationEnabled,
	}}, nil
}

func listStudios(c *call, in *emr.ListStudiosInput) (*emr.ListStudiosOutput, error) {
	studios, next, err := page(c, engine.Query[*Studio]{Marker: in.Marker})
	return &emr.ListStudiosOutput{Marker: next, Studios: handlers.Map(studios, func(s *Studio) types.StudioSummary {
		return types.StudioSummary{
			StudioId: &s.ID, Url: new(c.ConsoleURL(s.ID, "")), CreationTime: s.Created.Ptr(),
			Name: s.Spec.Name, Description: s.Spec.Description, AuthMode: s.Spec.AuthMode, VpcId: s.Spec.VpcId,
		}
	})}, err
}

func updateStudio(c *call, in *emr.UpdateStudioInput) (*emr.UpdateStudioOutput, error) {
	studio, err := findStudio(c, in.StudioId)
	if err != nil {
		return nil, err
	}
	s := studio.Spec
	if in.SubnetIds != nil {
		if err := checkStudioSubnets(in.SubnetIds); err != nil {
			return nil, err
		}
		s.SubnetIds = in.SubnetIds
	}
	s.Name, s.Description = cmp.Or(in.Name, s.Name), cmp.Or(in.Description, s.Description)
	s.DefaultS3Location, s.EncryptionKeyArn = cmp.Or(in.DefaultS3Location, s.DefaultS3Location), cmp.Or(in.EncryptionKeyArn, s.EncryptionKeyArn)
	c.Touch(studio)
	return &emr.UpdateStudioOutput{}, nil
}

func deleteStudio(c *call, in *emr.DeleteStudioInput) (*emr.DeleteStudioOutput, error) {
	studio, err := findStudio(c, in.StudioId)
	if err != nil {
		return nil, err
	}
	mappings, _, _ := engine.Page(c.Tx, engine.Query[*sessionMapping]{Facets: mappingFacets(studio.ID, "")})
	for _, mapping := range mappings {
		c.Remove(mapping)
	}
	c.Remove(studio)
	return &emr.DeleteStudioOutput{}, nil
}

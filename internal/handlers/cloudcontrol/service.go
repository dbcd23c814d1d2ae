// Package cloudcontrol serves EMR's resource types through the Cloud Control API, and their
// schemas through CloudFormation's DescribeType. It keeps no resources of its own: every type
// calls the operations of EMR or EMR Serverless.
package cloudcontrol

import (
	"net/http"

	"github.com/aws/aws-sdk-go-v2/service/cloudcontrol"

	"github.com/fake-emr/fake-emr/internal/apierr"
	"github.com/fake-emr/fake-emr/internal/handlers"
	"github.com/fake-emr/fake-emr/internal/lifecycle"
	"github.com/fake-emr/fake-emr/internal/wire"
)

type (
	call      = handlers.Call
	listInput = cloudcontrol.ListResourcesInput
)

// registry is the resource types, by name.
type registry map[string]resourceType

// Services returns Cloud Control and CloudFormation, over the two services that they adapt.
func Services(emr, serverless *handlers.Service) []*handlers.Service {
	types := registry{
		"AWS::EMRServerless::Application": applications{serverless}.resourceType(),
		"AWS::EMR::SecurityConfiguration": securityConfigurations{emr}.resourceType(),
		"AWS::EMR::Studio":                studios{emr}.resourceType(),
		"AWS::EMR::StudioSessionMapping":  mappings{emr}.resourceType(),
		"AWS::EMR::Step":                  steps{emr}.resourceType(),
	}
	return []*handlers.Service{{
		Name: "cloudcontrolapi", Title: "Cloud Control", Target: "CloudApiService", Protocol: wire.AWSJSON("1.0"),
		Model: &wire.Model{File: "cloudcontrol", QuoteValues: true},
		Kinds: []lifecycle.Resource{(*request)(nil), (*keyOrder)(nil)},
		Operations: []handlers.Operation{
			handlers.Op(types.createResource), handlers.Op(types.getResource), handlers.Op(types.listResources),
			handlers.Op(types.updateResource), handlers.Op(types.deleteResource),
			handlers.Op(getResourceRequestStatus), handlers.Op(listResourceRequests), handlers.Op(cancelResourceRequest),
		},
	}, {
		Name: "cloudformation", Title: "CloudFormation", Version: "2010-05-15", Partial: true,
		Protocol:   &wire.Query{Namespace: "http://cloudformation.amazonaws.com/doc/2010-05-15/"},
		Operations: []handlers.Operation{handlers.Op(types.describeType)},
	}}
}

func refusal(errorType, format string, args ...any) *apierr.Error {
	return apierr.New(http.StatusBadRequest, errorType, format, args...)
}

func (r registry) find(name string) (resourceType, error) {
	t, ok := r[name]
	if !ok {
		unknown := refusal("TypeNotFoundException", "The type '%.200s' cannot be found. fake-emr serves EMR's types; --upstream URL forwards the rest.", name)
		unknown.Foreign = true
		return nil, unknown
	}
	return t, nil
}

package cloudcontrol

import (
	"errors"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/cloudcontrol"
	"github.com/aws/aws-sdk-go-v2/service/cloudcontrol/types"
	"github.com/go-json-experiment/json"

	"github.com/fake-emr/fake-emr/internal/handlers"
	"github.com/fake-emr/fake-emr/internal/lifecycle"
)

// change is a create, update or delete. It is carried out at once; only its status takes time.
type change struct {
	operation             types.Operation
	typeName, clientToken *string
	input                 any
	apply                 func(resourceType) (identifier string, err error)
}

func (r registry) submit(c *call, ch change) (*types.ProgressEvent, error) {
	t, err := r.find(*ch.typeName)
	if err != nil {
		return nil, err
	}
	token, earlier, seen, same := handlers.Replay[*request](c, string(ch.operation), ch.clientToken, ch.input)
	if seen && !same {
		return nil, refusal("ClientTokenConflictException", "The client token was used for a different request.")
	}
	if seen {
		return earlier.event(), nil
	}
	req := &request{Token: token, Operation: ch.operation, TypeName: *ch.typeName}
	req.Identifier, err = ch.apply(t)
	if failed, ok := errors.AsType[*failure](err); ok {
		req.Code, req.Message = failed.code, failed.message
	} else if err != nil {
		return nil, err
	} else if ch.operation != types.OperationDelete {
		req.Model, _ = t.read(c, req.Identifier) // it has just been written
	}
	c.Add(req, nil)
	req.ID, req.Status, req.Since = lifecycle.UUID(c.IDs.Number(req.Seq, 0)), types.OperationStatusInProgress, c.Now
	c.Settle()
	return req.event(), nil
}

func (r registry) createResource(c *call, in *cloudcontrol.CreateResourceInput) (*cloudcontrol.CreateResourceOutput, error) {
	event, err := r.submit(c, change{types.OperationCreate, in.TypeName, in.ClientToken, in, func(t resourceType) (string, error) {
		return t.create(c, *in.DesiredState)
	}})
	return &cloudcontrol.CreateResourceOutput{ProgressEvent: event}, err
}

func (r registry) updateResource(c *call, in *cloudcontrol.UpdateResourceInput) (*cloudcontrol.UpdateResourceOutput, error) {
	event, err := r.submit(c, change{types.OperationUpdate, in.TypeName, in.ClientToken, in, func(t resourceType) (string, error) {
		id := plainIdentifier(t, *in.Identifier)
		return id, t.update(c, id, *in.PatchDocument)
	}})
	return &cloudcontrol.UpdateResourceOutput{ProgressEvent: event}, err
}

func (r registry) deleteResource(c *call, in *cloudcontrol.DeleteResourceInput) (*cloudcontrol.DeleteResourceOutput, error) {
	event, err := r.submit(c, change{types.OperationDelete, in.TypeName, in.ClientToken, in, func(t resourceType) (string, error) {
		id := plainIdentifier(t, *in.Identifier)
		return id, t.remove(c, id)
	}})
	return &cloudcontrol.DeleteResourceOutput{ProgressEvent: event}, err
}

// plainIdentifier turns an identifier that is given as a JSON object into its parts joined by |.
func plainIdentifier(t resourceType, identifier string) string {
	var parts map[string]string
	if !strings.HasPrefix(identifier, "{") || json.Unmarshal([]byte(identifier), &parts) != nil {
		return identifier
	}
	paths, _ := t.schema("")["primaryIdentifier"].([]string)
	return strings.Join(handlers.Map(paths, func(path string) string { return parts[strings.TrimPrefix(path, "/properties/")] }), "|")
}

func (r registry) getResource(c *call, in *cloudcontrol.GetResourceInput) (*cloudcontrol.GetResourceOutput, error) {
	t, err := r.find(*in.TypeName)
	if err != nil {
		return nil, err
	}
	id := plainIdentifier(t, *in.Identifier)
	properties, err := t.read(c, id)
	if err != nil {
		return nil, refusal("ResourceNotFoundException", "Resource of type '%s' with identifier '%s' was not found.", *in.TypeName, id)
	}
	return &cloudcontrol.GetResourceOutput{TypeName: in.TypeName, ResourceDescription: &types.ResourceDescription{Identifier: &id, Properties: &properties}}, nil
}

// listResources has the pages of the API behind it, whose tokens hold their place as resources come and go.
func (r registry) listResources(c *call, in *cloudcontrol.ListResourcesInput) (*cloudcontrol.ListResourcesOutput, error) {
	t, err := r.find(*in.TypeName)
	if err != nil {
		return nil, err
	}
	ids, next, err := t.list(c, in)
	if err != nil {
		return nil, err
	}
	out := &cloudcontrol.ListResourcesOutput{TypeName: in.TypeName, NextToken: next}
	out.ResourceDescriptions = handlers.Map(ids, func(id string) types.ResourceDescription {
		properties, _ := t.read(c, id) // it has just been listed
		return types.ResourceDescription{Identifier: &id, Properties: &properties}
	})
	return out, nil
}

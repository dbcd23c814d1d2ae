package cloudcontrol

import (
	"cmp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudcontrol"
	"github.com/aws/aws-sdk-go-v2/service/cloudcontrol/types"

	"github.com/fake-emr/fake-emr/internal/engine"
	"github.com/fake-emr/fake-emr/internal/handlers"
	"github.com/fake-emr/fake-emr/internal/lifecycle"
)

// requestRetention is how long Cloud Control keeps a request.
const requestRetention = 7 * lifecycle.Day

// request is the record of a create, update or delete. Its ID is the request token.
type request struct {
	lifecycle.Row
	lifecycle.Token
	Operation                   types.Operation
	TypeName, Identifier, Model string
	Status                      types.OperationStatus
	Since                       lifecycle.Time
	// Code and Message are set if the request fails.
	Code, Message string
}

func (*request) Kind() string { return "cloud-control-request" }

func (r *request) Facet() string { return string(r.Status) }

// Advance lets the status catch up with what has been done already.
func (r *request) Advance(e *lifecycle.Env) bool {
	if r.Status != types.OperationStatusInProgress && r.Status != types.OperationStatusCancelInProgress {
		if e.Expired(r.Created.Add(requestRetention)) {
			e.Remove(r)
		}
		return false
	}
	if !e.Reached(r.Since.Add(e.Timing.Handover)) {
		return false
	}
	switch r.Since = e.Now; {
	case r.Status == types.OperationStatusCancelInProgress:
		r.Status = types.OperationStatusCancelComplete
	case r.Code != "":
		r.Status = types.OperationStatusFailed
	default:
		r.Status = types.OperationStatusSuccess
	}
	return true
}

func (r *request) event() *types.ProgressEvent {
	event := &types.ProgressEvent{
		RequestToken: &r.ID, TypeName: &r.TypeName, Identifier: handlers.Text(r.Identifier), Operation: r.Operation,
		OperationStatus: r.Status, EventTime: r.Since.Ptr(), ResourceModel: handlers.Text(r.Model),
	}
	if r.Status == types.OperationStatusFailed {
		event.ErrorCode, event.StatusMessage = types.HandlerErrorCode(r.Code), &r.Message
	}
	return event
}

func findRequest(c *call, token *string) (*request, error) {
	r, ok := engine.Get[*request](c.Tx, *token)
	if !ok {
		unknown := refusal("RequestTokenNotFoundException", "Request with token %s was not found", *token)
		unknown.Foreign = true
		return nil, unknown
	}
	return r, nil
}

func getResourceRequestStatus(c *call, in *cloudcontrol.GetResourceRequestStatusInput) (*cloudcontrol.GetResourceRequestStatusOutput, error) {
	r, err := findRequest(c, in.RequestToken)
	if err != nil {
		return nil, err
	}
	return &cloudcontrol.GetResourceRequestStatusOutput{ProgressEvent: r.event()}, nil
}

// cancelResourceRequest undoes nothing, and nor does AWS.
func cancelResourceRequest(c *call, in *cloudcontrol.CancelResourceRequestInput) (*cloudcontrol.CancelResourceRequestOutput, error) {
	r, err := findRequest(c, in.RequestToken)
	if err != nil {
		return nil, err
	}
	if r.Status != types.OperationStatusInProgress {
		return nil, refusal("ConcurrentModificationException", "Request %s is %s. Only a PENDING or IN_PROGRESS request can be cancelled.", r.ID, r.Status)
	}
	r.Status, r.Since = types.OperationStatusCancelInProgress, c.Now
	c.Touch(r)
	return &cloudcontrol.CancelResourceRequestOutput{ProgressEvent: r.event()}, nil
}

func listResourceRequests(c *call, in *cloudcontrol.ListResourceRequestsInput) (*cloudcontrol.ListResourceRequestsOutput, error) {
	filter := cmp.Or(in.ResourceRequestStatusFilter, &types.ResourceRequestStatusFilter{})
	requests, next, ok := engine.Page(c.Tx, engine.Query[*request]{
		Facets: handlers.Strings(filter.OperationStatuses), Marker: in.NextToken, Limit: int(cmp.Or(aws.ToInt32(in.MaxResults), 20)),
		Keep: func(r *request) bool {
			return len(filter.Operations) == 0 || slices.Contains(filter.Operations, r.Operation)
		},
	})
	if !ok {
		return nil, refusal("ValidationException", "The NextToken is not valid.")
	}
	return &cloudcontrol.ListResourceRequestsOutput{
		NextToken: next, ResourceRequestStatusSummaries: handlers.Map(requests, func(r *request) types.ProgressEvent { return *r.event() }),
	}, nil
}

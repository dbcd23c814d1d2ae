package conformance

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudcontrol"
	"github.com/aws/aws-sdk-go-v2/service/cloudcontrol/types"
)

const (
	cloudApplication = "AWS::EMRServerless::Application"
	cloudSecurity    = "AWS::EMR::SecurityConfiguration"
	cloudStudio      = "AWS::EMR::Studio"
	cloudMapping     = "AWS::EMR::StudioSessionMapping"
	cloudStep        = "AWS::EMR::Step"

	cloudLeast = `{"ReleaseLabel": "emr-7.9.0", "Type": "Spark"}`
)

// cloudType makes the calls on one type of resource.
type cloudType struct {
	w    *world
	name string
}

func cloudObject(text string) (object map[string]any) {
	if err := json.Unmarshal([]byte(text), &object); err != nil {
		panic(err)
	}
	return object
}

func (c cloudType) create(desired string) (*types.ProgressEvent, error) {
	w := c.w
	out, err := w.cloud.CreateResource(w.Context(), &cloudcontrol.CreateResourceInput{TypeName: &c.name, DesiredState: &desired})
	return cmp.Or(out, &cloudcontrol.CreateResourceOutput{}).ProgressEvent, err
}

func (c cloudType) update(id, patch string) (*types.ProgressEvent, error) {
	w := c.w
	out, err := w.cloud.UpdateResource(w.Context(), &cloudcontrol.UpdateResourceInput{TypeName: &c.name, Identifier: &id, PatchDocument: &patch})
	return cmp.Or(out, &cloudcontrol.UpdateResourceOutput{}).ProgressEvent, err
}

func (c cloudType) delete(id string) (*types.ProgressEvent, error) {
	w := c.w
	out, err := w.cloud.DeleteResource(w.Context(), &cloudcontrol.DeleteResourceInput{TypeName: &c.name, Identifier: &id})
	return cmp.Or(out, &cloudcontrol.DeleteResourceOutput{}).ProgressEvent, err
}

func (c cloudType) read(id string) (*cloudcontrol.GetResourceOutput, error) {
	w := c.w
	return w.cloud.GetResource(w.Context(), &cloudcontrol.GetResourceInput{TypeName: &c.name, Identifier: &id})
}

func (c cloudType) get(id string) map[string]any {
	return cloudObject(*must(c.read(id)).ResourceDescription.Properties)
}

func (c cloudType) gone(id string) {
	c.w.Helper()
	c.w.refused(errorOf(c.read(id)), 400, "ResourceNotFoundException", "Resource of type '"+c.name+"' with identifier '"+id+"' was not found.")
}

func (c cloudType) list() (ids []string) {
	w := c.w
	for pager := cloudcontrol.NewListResourcesPaginator(w.cloud, &cloudcontrol.ListResourcesInput{TypeName: &c.name}); pager.HasMorePages(); {
		for _, resource := range must(pager.NextPage(w.Context())).ResourceDescriptions {
			w.equal(cloudObject(*resource.Properties), c.get(*resource.Identifier))
			ids = append(ids, *resource.Identifier)
		}
	}
	return ids
}

// done expects a request to have succeeded, and returns the resource's identifier.
func (c cloudType) done(event *types.ProgressEvent, err error) string {
	c.w.Helper()
	c.w.ok(err)
	if event.OperationStatus != types.OperationStatusSuccess {
		c.w.Fatalf("%s %s: %s", event.OperationStatus, event.ErrorCode, aws.ToString(event.StatusMessage))
	}
	return *event.Identifier
}

// failed expects a request to have been taken and then to have failed, with a message that begins so.
func (c cloudType) failed(event *types.ProgressEvent, code, message string) {
	c.w.Helper()
	got := fmt.Sprint(event.OperationStatus, " ", event.ErrorCode, " ", aws.ToString(event.StatusMessage))
	if want := "FAILED " + code + " " + message; !strings.HasPrefix(got, want) {
		c.w.Errorf("got %s\nwant %s", got, want)
	}
}

func (w *world) cloudStatus(token *string) (*cloudcontrol.GetResourceRequestStatusOutput, error) {
	return w.cloud.GetResourceRequestStatus(w.Context(), &cloudcontrol.GetResourceRequestStatusInput{RequestToken: token})
}

func TestCloudControlRequestTakesTime(t *testing.T) {
	runPaused(t, func(w *world) {
		apps := cloudType{w, cloudApplication}
		good, bad, dropped := must(apps.create(cloudLeast)), must(apps.delete(serverlessAbsent)), must(apps.create(cloudLeast))
		w.equal([]any{good.OperationStatus, bad.OperationStatus, bad.ErrorCode}, []any{types.OperationStatusInProgress, types.OperationStatusInProgress, types.HandlerErrorCode("")})
		cancel := func(token *string) (*cloudcontrol.CancelResourceRequestOutput, error) {
			return w.cloud.CancelResourceRequest(w.Context(), &cloudcontrol.CancelResourceRequestInput{RequestToken: token})
		}
		w.equal(must(cancel(dropped.RequestToken)).ProgressEvent.OperationStatus, types.OperationStatusCancelInProgress)
		w.restart()
		now := w.fake.Advance(5 * time.Second).Now

		done := must(cloudcontrol.NewResourceRequestSuccessWaiter(w.cloud).WaitForOutput(w.Context(), &cloudcontrol.GetResourceRequestStatusInput{RequestToken: good.RequestToken}, time.Minute)).ProgressEvent
		w.equal(done, &types.ProgressEvent{
			RequestToken: good.RequestToken, TypeName: new(cloudApplication), Identifier: good.Identifier, Operation: "CREATE", OperationStatus: "SUCCESS", EventTime: &now,
			ResourceModel: must(apps.read(*good.Identifier)).ResourceDescription.Properties,
		})
		apps.failed(must(w.cloudStatus(bad.RequestToken)).ProgressEvent, "NotFound", "Resource with identifier '"+serverlessAbsent+"' was not found.")
		w.equal(must(w.cloudStatus(dropped.RequestToken)).ProgressEvent.OperationStatus, types.OperationStatusCancelComplete)
		w.refused(errorOf(cancel(good.RequestToken)), 400, "ConcurrentModificationException", "Request "+*good.RequestToken+" is SUCCESS.…")

		w.fake.Advance(7 * 24 * time.Hour)
		for _, err := range []error{errorOf(w.cloudStatus(good.RequestToken)), errorOf(cancel(good.RequestToken))} {
			w.refused(err, 400, "RequestTokenNotFoundException", "Request with token "+*good.RequestToken+" was not found")
		}
	})
}

func TestCloudControlListsRequests(t *testing.T) {
	run(t, func(w *world) {
		apps := cloudType{w, cloudApplication}
		created := must(apps.create(cloudLeast))
		deleted, again := must(apps.delete(*created.Identifier)), must(apps.delete(*created.Identifier))
		tokens := func(filter types.ResourceRequestStatusFilter) (tokens []*string) {
			in := &cloudcontrol.ListResourceRequestsInput{MaxResults: new(int32(1)), ResourceRequestStatusFilter: &filter}
			for pager := cloudcontrol.NewListResourceRequestsPaginator(w.cloud, in); pager.HasMorePages(); {
				for _, event := range must(pager.NextPage(w.Context())).ResourceRequestStatusSummaries {
					tokens = append(tokens, event.RequestToken)
				}
			}
			return tokens
		}
		w.equal(tokens(types.ResourceRequestStatusFilter{}), []*string{again.RequestToken, deleted.RequestToken, created.RequestToken})
		w.equal(tokens(types.ResourceRequestStatusFilter{OperationStatuses: []types.OperationStatus{"FAILED"}}), []*string{again.RequestToken})
		w.equal(tokens(types.ResourceRequestStatusFilter{OperationStatuses: []types.OperationStatus{"SUCCESS"}, Operations: []types.Operation{"DELETE"}}), []*string{deleted.RequestToken})
		w.validation(errorOf(w.cloud.ListResourceRequests(w.Context(), &cloudcontrol.ListResourceRequestsInput{NextToken: new("never")})), "The NextToken is not valid.")
	})
}

func TestCloudControlTokenIsIdempotent(t *testing.T) {
	run(t, func(w *world) {
		create := func(desired string) (*string, error) {
			out, err := w.cloud.CreateResource(w.Context(), &cloudcontrol.CreateResourceInput{TypeName: new(cloudApplication), DesiredState: &desired, ClientToken: new("once")})
			if err != nil {
				return nil, err
			}
			return out.ProgressEvent.RequestToken, nil
		}
		tokens := w.serverlessAtOnce(8, func() (*string, error) { return create(cloudLeast) })
		w.restart()
		w.refused(errorOf(create(`{"ReleaseLabel": "emr-7.9.0", "Type": "Hive"}`)), 400, "ClientTokenConflictException", "The client token was used for a different request.")
		w.equal(tokens, map[string]int{*must(create(cloudLeast)): 8})
		w.equal(len(cloudType{w, cloudApplication}.list()), 1)
	})
}

func TestCloudControlListMissesNothingWhileDeleting(t *testing.T) {
	run(t, func(w *world) {
		apps := cloudType{w, cloudApplication}
		for range 5 {
			w.applicationNew()
		}
		in, pages := &cloudcontrol.ListResourcesInput{TypeName: &apps.name, MaxResults: new(int32(2))}, 0
		for pager := cloudcontrol.NewListResourcesPaginator(w.cloud, in); pager.HasMorePages(); pages++ {
			for _, resource := range must(pager.NextPage(w.Context())).ResourceDescriptions {
				apps.done(apps.delete(*resource.Identifier))
			}
		}
		w.equal([]int{pages, len(apps.list())}, []int{3, 0})
		for _, name := range []string{cloudApplication, cloudSecurity, cloudStudio, cloudMapping} {
			w.invalidRequest(errorOf(w.cloud.ListResources(w.Context(), &cloudcontrol.ListResourcesInput{TypeName: &name, NextToken: new("never")})), "The NextToken is not valid.")
		}
	})
}

func TestCloudControlRefusesBadModelsAndPatches(t *testing.T) {
	run(t, func(w *world) {
		apps := cloudType{w, cloudApplication}
		for desired, why := range map[string]string{
			`{`:                 "#: the document is not valid JSON)",
			`[]`:                "#: expected …",
			`null`:              "#: required key [Type] not found)",
			`{"Type": "Spark"}`: "#: required key [ReleaseLabel] not found)",
			`{"Type": 7}`:       "#/Type: expected …",
			`{"AutoStopConfiguration": {"enabled": true}}`:               "#/AutoStopConfiguration: extraneous key [enabled] is not permitted)",
			`{"Type": "Spark", "ReleaseLabel": "emr-7.9.0", "Arn": "a"}`: "#: read-only key [Arn] cannot be set)",
		} {
			w.validation(errorOf(apps.create(desired)), "Model validation failed ("+why)
		}
		apps.failed(must(apps.create(`{"Type": "Flink", "ReleaseLabel": "emr-7.9.0"}`)), "InvalidRequest", "Type Flink is not supported for release label")
		w.equal(len(apps.list()), 0)

		id := apps.done(apps.create(cloudLeast))
		before := apps.get(id)
		for patch, why := range map[string]string{
			`{}`: "Invalid patch document: …",
			`[{"op": "replace", "path": "/Tags/0", "value": 1}]`: "Invalid patch update: …",
			`[{"op": "replace", "path": "/Arn", "value": "a"}]`:  "Invalid patch update: readOnlyProperties [/properties/Arn] cannot be updated",
			`[{"op": "remove", "path": "/ReleaseLabel"}]`:        "Model validation failed (#: required key [ReleaseLabel] not found)",
		} {
			w.validation(errorOf(apps.update(id, patch)), why)
		}
		w.refused(errorOf(apps.update(id, `[{"op": "add", "path": "/Name", "value": "a"}]`)), 400, "NotUpdatableException", "Invalid patch update: createOnlyProperties [/properties/Name] cannot be updated")
		w.refused(errorOf(apps.update(serverlessAbsent, `[]`)), 400, "ResourceNotFoundException", "Resource with identifier…")
		w.equal(apps.get(id), before)
		w.refused(errorOf(cloudType{w, "AWS::S3::Bucket"}.create(`{}`)), 400, "TypeNotFoundException", "The type 'AWS::S3::Bucket' cannot be found.…")
	})
}

// Package serverless serves the Amazon EMR Serverless API.
package serverless

import (
	"net/http"

	"github.com/aws/aws-sdk-go-v2/service/emrserverless/types"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fake-emr/fake-emr/internal/apierr"
	"github.com/fake-emr/fake-emr/internal/handlers"
	"github.com/fake-emr/fake-emr/internal/lifecycle"
	"github.com/fake-emr/fake-emr/internal/lifecycle/application"
	"github.com/fake-emr/fake-emr/internal/wire"
)

type call = handlers.Call

// Service returns EMR Serverless.
func Service() *handlers.Service {
	const (
		app     = "/applications/{applicationId}"
		run     = app + "/jobruns/{jobRunId}"
		session = app + "/sessions/{sessionId}"
		tags    = "/tags/{resourceArn}"
	)
	reads, writes := handlers.Rate{Burst: 50, PerSecond: 10}, handlers.Rate{Burst: 25, PerSecond: 1}
	return &handlers.Service{
		Name: "emr-serverless", Title: "EMR Serverless", Protocol: wire.RESTJSON(json.UnmarshalFromFunc(decodeJobDriver)),
		Model: &wire.Model{File: "emr-serverless", Waived: []string{"ResourceArn"}},
		Kinds: []lifecycle.Resource{(*application.Application)(nil), (*application.JobRun)(nil), (*application.Session)(nil)},
		Operations: []handlers.Operation{
			handlers.Op(createApplication).At(http.MethodPost, "/applications").Limit(writes),
			handlers.Op(getApplication).At(http.MethodGet, app).Limit(reads),
			handlers.Op(listApplications).At(http.MethodGet, "/applications").Limit(reads),
			handlers.Op(updateApplication).At(http.MethodPatch, app).Limit(writes),
			handlers.Op(startApplication).At(http.MethodPost, app+"/start").Limit(writes),
			handlers.Op(stopApplication).At(http.MethodPost, app+"/stop").Limit(writes),
			handlers.Op(deleteApplication).At(http.MethodDelete, app).Limit(writes),

			handlers.Op(startJobRun).At(http.MethodPost, app+"/jobruns").Limit(writes),
			handlers.Op(getJobRun).At(http.MethodGet, run).Limit(reads).Polled(),
			handlers.Op(listJobRuns).At(http.MethodGet, app+"/jobruns").Limit(writes),
			handlers.Op(listJobRunAttempts).At(http.MethodGet, run+"/attempts"),
			handlers.Op(cancelJobRun).At(http.MethodDelete, run).Limit(writes),
			handlers.Op(getDashboardForJobRun).At(http.MethodGet, run+"/dashboard").Limit(handlers.Rate{Burst: 2, PerSecond: 1}),

			handlers.Op(startSession).At(http.MethodPost, app+"/sessions"),
			handlers.Op(getSession).At(http.MethodGet, session),
			handlers.Op(listSessions).At(http.MethodGet, app+"/sessions"),
			handlers.Op(getSessionEndpoint).At(http.MethodGet, session+"/endpoint"),
			handlers.Op(terminateSession).At(http.MethodDelete, session),
			handlers.Op(getResourceDashboard).At(http.MethodGet, app+"/dashboard"),

			handlers.Op(tagResource).At(http.MethodPost, tags),
			handlers.Op(untagResource).At(http.MethodDelete, tags),
			handlers.Op(listTagsForResource).At(http.MethodGet, tags),
		},
	}
}

// decodeJobDriver reads the API's one union.
func decodeJobDriver(decoder *jsontext.Decoder, driver *types.JobDriver) error {
	var members *struct {
		SparkSubmit *types.SparkSubmit
		Hive        *types.Hive
	}
	if err := json.UnmarshalDecode(decoder, &members); err != nil || members == nil {
		return err
	}
	switch {
	case (members.SparkSubmit == nil) == (members.Hive == nil):
		return apierr.Validation("jobDriver must have exactly one of sparkSubmit and hive.")
	case members.Hive != nil:
		*driver = &types.JobDriverMemberHive{Value: *members.Hive}
	default:
		*driver = &types.JobDriverMemberSparkSubmit{Value: *members.SparkSubmit}
	}
	return nil
}

const changedRequest = "Request did not match the original"

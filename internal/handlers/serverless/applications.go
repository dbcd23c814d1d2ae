package serverless

import (
	"cmp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/emrserverless"
	"github.com/aws/aws-sdk-go-v2/service/emrserverless/types"

	"github.com/fake-emr/fake-emr/internal/apierr"
	"github.com/fake-emr/fake-emr/internal/engine"
	"github.com/fake-emr/fake-emr/internal/handlers"
	"github.com/fake-emr/fake-emr/internal/lifecycle/application"
	"github.com/fake-emr/fake-emr/internal/scenario"
)

func findApplication(c *call, id *string) (*application.Application, error) {
	a, ok := engine.Get[*application.Application](c.Tx, *id)
	if !ok {
		return nil, apierr.NotFound("Application does not exist")
	}
	return a, nil
}

func atRest(a *application.Application) bool {
	return a.State == application.Created || a.State == application.Stopped
}

func createApplication(c *call, in *emrserverless.CreateApplicationInput) (*emrserverless.CreateApplicationOutput, error) {
	token, a, seen, same := handlers.Replay[*application.Application](c, "", in.ClientToken, in)
	if seen && !same {
		return nil, apierr.Conflict(changedRequest)
	}
	if !seen {
		if err := cmp.Or(checkSettings(c, in), checkSubnets(c, in.NetworkConfiguration), checkTags(scenario.Application, in.Tags)); err != nil {
			return nil, err
		}
		in.ClientToken = nil
		a = application.Create(c.Env, in, token)
	}
	return &emrserverless.CreateApplicationOutput{ApplicationId: &a.ID, Arn: new(a.ARN(c.Env)), Name: a.Spec.Name}, nil
}

func getApplication(c *call, in *emrserverless.GetApplicationInput) (*emrserverless.GetApplicationOutput, error) {
	a, err := findApplication(c, in.ApplicationId)
	if err != nil {
		return nil, err
	}
	return &emrserverless.GetApplicationOutput{Application: applicationOf(c, a)}, nil
}

func listApplications(c *call, in *emrserverless.ListApplicationsInput) (*emrserverless.ListApplicationsOutput, error) {
	// A deleted application is listed only if asked for.
	existing := slices.DeleteFunc(handlers.Strings(types.ApplicationState("").Values()), func(state string) bool { return state == application.Terminated })
	list, err := newListing(engine.Query[*application.Application]{Marker: in.NextToken, Limit: limit(in.MaxResults)}, groupsOf(in.States, stateFacet, existing))
	if err != nil {
		return nil, err
	}
	apps, next := list.page(c)
	return &emrserverless.ListApplicationsOutput{NextToken: next, Applications: handlers.Map(apps, func(a *application.Application) types.ApplicationSummary {
		return types.ApplicationSummary{
			Id: &a.ID, Arn: new(a.ARN(c.Env)), Name: a.Spec.Name, ReleaseLabel: a.Spec.ReleaseLabel, Type: a.Spec.Type, Architecture: a.Spec.Architecture,
			State: types.ApplicationState(a.State), StateDetails: &a.Details, CreatedAt: a.Created.Ptr(), UpdatedAt: a.Updated.Ptr(),
		}
	})}, nil
}

func startApplication(c *call, in *emrserverless.StartApplicationInput) (*emrserverless.StartApplicationOutput, error) {
	a, err := findApplication(c, in.ApplicationId)
	switch {
	case err != nil:
		return nil, err
	case atRest(a):
		a.Start(c.Env)
	case a.State != application.Started: // the API model marks the operation idempotent
		return nil, apierr.Validation("Application cannot be STARTED. Applications must be in one of the following statuses: [CREATED, STOPPED]")
	}
	return &emrserverless.StartApplicationOutput{}, nil
}

func stopApplication(c *call, in *emrserverless.StopApplicationInput) (*emrserverless.StopApplicationOutput, error) {
	a, err := findApplication(c, in.ApplicationId)
	switch {
	case err != nil:
		return nil, err
	case a.State != application.Starting && a.State != application.Started:
		return nil, apierr.Validation("Application cannot be STOPPED. Applications must be in one of the following statuses: [STARTING, STARTED]")
	case a.Busy():
		return nil, apierr.Validation("Application %s cannot be STOPPED while it has job runs or sessions that have not ended.", a.ID)
	}
	a.Stop(c.Env)
	return &emrserverless.StopApplicationOutput{}, nil
}

func deleteApplication(c *call, in *emrserverless.DeleteApplicationInput) (*emrserverless.DeleteApplicationOutput, error) {
	a, err := findApplication(c, in.ApplicationId)
	switch {
	case err != nil:
		return nil, err
	case atRest(a):
		a.Delete(c.Env)
	case a.State != application.Terminated: // "in of" is AWS's
		return nil, apierr.Validation("Application %s must be in of the following statuses [CREATED, STOPPED]. Current status: %s", a.ID, a.State)
	}
	return &emrserverless.DeleteApplicationOutput{}, nil
}

// checkTakesWork refuses a job run or session on an application that will not be started for it.
func checkTakesWork(a *application.Application, what string) error {
	switch {
	case a.State == application.Terminated:
		return apierr.Validation("%s cannot be started as Application is in TERMINATED state", what)
	case a.State != application.Started && !a.AutoStarts():
		return apierr.Validation("%s cannot be started as Application is not in STARTED state and auto-start is disabled", what)
	}
	return nil
}

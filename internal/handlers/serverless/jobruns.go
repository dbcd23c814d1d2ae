package serverless

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/emrserverless"
	"github.com/aws/aws-sdk-go-v2/service/emrserverless/types"

	"github.com/fake-emr/fake-emr/internal/apierr"
	"github.com/fake-emr/fake-emr/internal/catalog"
	"github.com/fake-emr/fake-emr/internal/engine"
	"github.com/fake-emr/fake-emr/internal/handlers"
	"github.com/fake-emr/fake-emr/internal/lifecycle"
	"github.com/fake-emr/fake-emr/internal/lifecycle/application"
)

const noSuchRun = "Job Run with given ID doesn't exist"

func findJobRun(c *call, applicationID, id *string) (*application.JobRun, error) {
	a, err := findApplication(c, applicationID)
	if err != nil {
		return nil, err
	}
	r, ok := engine.Get[*application.JobRun](c.Tx, *id)
	if !ok || r.Parent != a.Seq {
		return nil, apierr.NotFound(noSuchRun)
	}
	return r, nil
}

func findAttempt(r *application.JobRun, number *int32) (*application.Attempt, error) {
	attempt := r.AttemptNumbered(cmp.Or(int(aws.ToInt32(number)), r.Number))
	if attempt == nil {
		return nil, apierr.NotFound("Job Run with given attempt doesn't exist")
	}
	return attempt, nil
}

func getJobRun(c *call, in *emrserverless.GetJobRunInput) (*emrserverless.GetJobRunOutput, error) {
	r, err := findJobRun(c, in.ApplicationId, in.JobRunId)
	if err != nil {
		return nil, err
	}
	if _, err := findAttempt(r, in.Attempt); err != nil {
		return nil, err
	}
	r.Look(c.Env)
	c.Settle()
	attempt, err := findAttempt(r, in.Attempt) // the read may have led to a retry
	if err != nil {
		return nil, err
	}
	s := r.Spec
	out := &types.JobRun{
		ApplicationId: &r.Application().ID, JobRunId: &r.ID, Arn: new(r.ARN(c.Env)), CreatedBy: new(c.Caller()), ReleaseLabel: &r.Inherited.Release,
		State: types.JobRunState(attempt.State), StateDetails: &attempt.Details, Attempt: new(int32(attempt.Number)),
		CreatedAt: r.Created.Ptr(), UpdatedAt: r.Since.Ptr(), AttemptCreatedAt: attempt.Begun.Ptr(), AttemptUpdatedAt: attempt.Since.Ptr(),
		StartedAt: attempt.Started.Ptr(), EndedAt: attempt.Ended.Ptr(),
		Name: s.Name, ExecutionRole: s.ExecutionRoleArn, ExecutionIamPolicy: s.ExecutionIamPolicy, ExecutionTimeoutMinutes: s.ExecutionTimeoutMinutes,
		Mode: s.Mode, RetryPolicy: s.RetryPolicy, ConfigurationOverrides: s.ConfigurationOverrides, Tags: orEmpty(s.Tags),
		NetworkConfiguration: r.Inherited.Network, ImageConfiguration: imageOf(r.Inherited.Image, true), WorkerTypeSpecifications: workerTypesOf(r.Inherited.WorkerTypes, true),
	}
	if r.Spark != nil {
		out.JobDriver = &types.JobDriverMemberSparkSubmit{Value: *r.Spark}
	} else if r.Hive != nil {
		out.JobDriver = &types.JobDriverMemberHive{Value: *r.Hive}
	}
	if r.State != application.Queued { // whose time in the queue grows
		c.Stands(lifecycle.Never)
	}
	if r.Application().Queues() {
		out.QueuedDurationMilliseconds = new(r.QueuedFor(c.Now).Milliseconds())
	}
	if attempt.Ended != 0 {
		seconds := application.Seconds(attempt.Started, attempt.Ended)
		out.TotalExecutionDurationSeconds = new(int32(min(seconds, math.MaxInt32)))
		out.TotalResourceUtilization, out.BilledResourceUtilization = usageOf(r.Workers, seconds)
	}
	return &emrserverless.GetJobRunOutput{JobRun: out}, nil
}

func ended(state types.JobRunState) bool {
	return state == application.Success || state == application.Failed || state == application.Cancelled
}

func listJobRuns(c *call, in *emrserverless.ListJobRunsInput) (*emrserverless.ListJobRunsOutput, error) {
	a, err := findApplication(c, in.ApplicationId)
	if err != nil {
		return nil, err
	}
	list, err := newListing(engine.Query[*application.JobRun]{
		Parent: a.Seq, From: in.CreatedAtAfter, To: in.CreatedAtBefore, Marker: in.NextToken, Limit: limit(in.MaxResults),
	}, runGroups(in))
	if err != nil {
		return nil, err
	}
	// Asking only for unfinished runs is how a client finds what to cancel, so that does not finish them.
	if len(in.States) == 0 || slices.ContainsFunc(in.States, ended) {
		a.Look(c.Env)
		c.Settle()
	}
	runs, next := list.page(c)
	return &emrserverless.ListJobRunsOutput{
		NextToken: next, JobRuns: handlers.Map(runs, func(r *application.JobRun) types.JobRunSummary { return summaryOf(c, r, &r.Attempt) }),
	}, nil
}

func runGroups(in *emrserverless.ListJobRunsInput) [][]string {
	modes, all := in.Mode.Values(), []string(nil)
	if in.Mode != "" {
		modes = []types.JobRunMode{in.Mode}
		all = handlers.Map(types.JobRunState("").Values(), func(state types.JobRunState) string { return application.RunFacet(string(state), in.Mode) })
	}
	return groupsOf(in.States, func(state types.JobRunState) []string {
		return handlers.Map(modes, func(mode types.JobRunMode) string { return application.RunFacet(string(state), mode) })
	}, all)
}

func summaryOf(c *call, r *application.JobRun, attempt *application.Attempt) types.JobRunSummary {
	a := r.Application()
	return types.JobRunSummary{
		ApplicationId: &a.ID, Id: &r.ID, Arn: new(r.ARN(c.Env)), CreatedBy: new(c.Caller()), ReleaseLabel: &r.Inherited.Release, Type: a.Spec.Type,
		Name: r.Spec.Name, Mode: r.Spec.Mode, ExecutionRole: r.Spec.ExecutionRoleArn,
		State: types.JobRunState(attempt.State), StateDetails: &attempt.Details, Attempt: new(int32(attempt.Number)),
		CreatedAt: r.Created.Ptr(), UpdatedAt: r.Since.Ptr(), AttemptCreatedAt: attempt.Begun.Ptr(), AttemptUpdatedAt: attempt.Since.Ptr(),
	}
}

func listJobRunAttempts(c *call, in *emrserverless.ListJobRunAttemptsInput) (*emrserverless.ListJobRunAttemptsOutput, error) {
	r, err := findJobRun(c, in.ApplicationId, in.JobRunId)
	if err != nil {
		return nil, err
	}
	scope := engine.Scope{List: "attempts", Owner: r.Seq}
	_, from, ok := scope.Parse(in.NextToken)
	if !ok {
		return nil, badToken()
	}
	r.Look(c.Env)
	c.Settle()
	out := &emrserverless.ListJobRunAttemptsOutput{JobRunAttempts: []types.JobRunAttemptSummary{}}
	for n := cmp.Or(int(from), r.Number); r.AttemptNumbered(n) != nil; n-- {
		if len(out.JobRunAttempts) == limit(in.MaxResults) {
			out.NextToken = scope.Marker(0, uint64(n))
			break
		}
		s := summaryOf(c, r, r.AttemptNumbered(n))
		out.JobRunAttempts = append(out.JobRunAttempts, types.JobRunAttemptSummary{
			ApplicationId: s.ApplicationId, Id: s.Id, Arn: s.Arn, CreatedBy: s.CreatedBy, ReleaseLabel: s.ReleaseLabel, Type: s.Type,
			Name: s.Name, Mode: s.Mode, ExecutionRole: s.ExecutionRole, State: s.State, StateDetails: s.StateDetails, Attempt: s.Attempt,
			JobCreatedAt: s.CreatedAt, CreatedAt: s.AttemptCreatedAt, UpdatedAt: s.AttemptUpdatedAt,
		})
	}
	return out, nil
}

func cancelJobRun(c *call, in *emrserverless.CancelJobRunInput) (*emrserverless.CancelJobRunOutput, error) {
	r, err := findJobRun(c, in.ApplicationId, in.JobRunId)
	if err != nil {
		return nil, err
	}
	if grace := in.ShutdownGracePeriodInSeconds; aws.ToInt32(grace) != 0 {
		const name = "shutdownGracePeriodInSeconds"
		if err := cmp.Or(between(name+", unless it is 0,", grace, 15, 1800), since(true, catalog.VersionOf(r.Inherited.Release), "emr-7.9.0", name)); err != nil {
			return nil, err
		}
	}
	switch {
	case r.State == application.Cancelling || r.State == application.Cancelled:
	case r.Ended != 0:
		return nil, apierr.Validation("Job run is not in a cancellable state")
	default:
		r.Cancel(c.Env, in.ShutdownGracePeriodInSeconds)
	}
	return &emrserverless.CancelJobRunOutput{ApplicationId: in.ApplicationId, JobRunId: in.JobRunId}, nil
}

func dashboardURL(c *call, id string) *string {
	token, _ := handlers.AuthToken(time.Hour)
	return new(c.ConsoleURL(id, "authToken="+token))
}

func getDashboardForJobRun(c *call, in *emrserverless.GetDashboardForJobRunInput) (*emrserverless.GetDashboardForJobRunOutput, error) {
	if _, err := findApplication(c, in.ApplicationId); err != nil {
		return nil, err
	}
	r, err := findJobRun(c, in.ApplicationId, in.JobRunId)
	if err != nil { // unlike the other operations, a 400 and with a full stop
		return nil, apierr.Validation(noSuchRun + ".")
	}
	if _, err := findAttempt(r, in.Attempt); err != nil {
		return nil, err
	}
	if r.State == application.Submitted {
		return nil, apierr.Validation("The dashboard is not available for a job run that is still SUBMITTED.")
	}
	return &emrserverless.GetDashboardForJobRunOutput{Url: dashboardURL(c, r.ID)}, nil
}

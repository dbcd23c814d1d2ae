package emr

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"

	"github.com/fake-emr/fake-emr/internal/apierr"
	"github.com/fake-emr/fake-emr/internal/engine"
	"github.com/fake-emr/fake-emr/internal/handlers"
	"github.com/fake-emr/fake-emr/internal/lifecycle"
	"github.com/fake-emr/fake-emr/internal/lifecycle/cluster"
)

const (
	tooManySteps = "Maximum number of active steps(State = 'Running', 'Pending' or 'Cancel_Pending') for cluster exceeded."
	maxStepIDs   = 10
)

func addJobFlowSteps(c *call, in *emr.AddJobFlowStepsInput) (*emr.AddJobFlowStepsOutput, error) {
	k, err := findLiveCluster(c, in.JobFlowId, asJobFlow)
	if err != nil {
		return nil, err
	}
	if len(k.ActiveSteps())+len(in.Steps) > cluster.MaxActiveSteps {
		return nil, apierr.Validation(tooManySteps)
	}
	for _, step := range in.Steps {
		if action := step.ActionOnFailure; *k.Spec.StepConcurrencyLevel > 1 && action != "" && action != types.ActionOnFailureContinue {
			return nil, apierr.Validation("Action on failure '%s' is invalid.", action)
		}
	}
	if err := cmp.Or(checkRuntimeRole(k.RuntimeRoles, in.ExecutionRoleArn), checkStepBatch(c, k, len(in.Steps))); err != nil {
		return nil, err
	}
	return &emr.AddJobFlowStepsOutput{StepIds: orEmpty(k.AddSteps(c.Env, in.Steps, in.ExecutionRoleArn))}, nil
}

func checkRuntimeRole(enabled bool, role *string) error {
	switch {
	case enabled && role == nil:
		return apierr.Validation("Runtime roles are required for this cluster. Please specify the role using the ExecutionRoleArn parameter.")
	case !enabled && role != nil:
		return apierr.Validation("Runtime roles are not supported on this cluster. They need release 6.7.0 or later, and a security configuration that enables them.")
	}
	return nil
}

// checkStepBatch applies the quota on the steps that one call adds or cancels.
func checkStepBatch(c *call, k *cluster.Cluster, steps int) error {
	limit := cluster.MaxActiveSteps
	if k.Version().Major() >= 8 {
		limit = 100
	}
	if c.Strict && steps > limit {
		return apierr.Validation("At most %d steps can be added or cancelled in one call.", limit)
	}
	return nil
}

func findStep(c *call, k *cluster.Cluster, id string) (*cluster.Step, error) {
	s, ok := engine.Get[*cluster.Step](c.Tx, id)
	if !ok || s.Parent != k.Seq {
		return nil, apierr.InvalidRequest("Step id '%.256s' is not valid.", id)
	}
	return s, nil
}

// look tells a cluster which of its steps a client is reading, and lets that take effect before the answer.
func look(c *call, k *cluster.Cluster, steps []*cluster.Step) {
	k.Read(c.Env)
	for _, s := range steps {
		s.Look(c.Env)
	}
	c.Settle()
}

func describeStep(c *call, in *emr.DescribeStepInput) (*emr.DescribeStepOutput, error) {
	k, err := findCluster(c, in.ClusterId, asInvalidRequest)
	if err != nil {
		return nil, err
	}
	s, err := findStep(c, k, *in.StepId)
	if err != nil {
		return nil, err
	}
	look(c, k, []*cluster.Step{s})
	c.Stands(lifecycle.Never)
	return &emr.DescribeStepOutput{Step: new(StepOf(s))}, nil
}

func listSteps(c *call, in *emr.ListStepsInput) (*emr.ListStepsOutput, error) {
	k, err := findCluster(c, in.ClusterId, asInvalidRequest)
	if err != nil {
		return nil, err
	}
	if len(in.StepIds) > 0 {
		return listStepsByID(c, k, in)
	}
	query := engine.Query[*cluster.Step]{Parent: k.Seq, Facets: handlers.Strings(in.StepStates), Marker: in.Marker}
	if !query.Valid() {
		return nil, badMarker()
	}
	// Asking only for unfinished steps is how a client finds what to cancel, so that does not finish them.
	unfinished := func(state string) bool {
		return state == cluster.Pending || state == cluster.Running || state == cluster.CancelPending
	}
	if len(query.Facets) == 0 || slices.ContainsFunc(query.Facets, func(state string) bool { return !unfinished(state) }) {
		look(c, k, k.ActiveSteps())
	}
	steps, next, err := page(c, query)
	return &emr.ListStepsOutput{Marker: next, Steps: handlers.Map(steps, stepSummaryOf)}, err
}

func listStepsByID(c *call, k *cluster.Cluster, in *emr.ListStepsInput) (*emr.ListStepsOutput, error) {
	switch {
	case len(in.StepStates) > 0:
		return nil, apierr.InvalidRequest("Cannot specify both StepIds and StepStates.")
	case len(in.StepIds) > maxStepIDs:
		return nil, apierr.InvalidRequest("At most %d step ids can be given.", maxStepIDs)
	case given(in.Marker) != nil:
		return nil, badMarker()
	}
	var steps []*cluster.Step
	for _, id := range in.StepIds {
		s, err := findStep(c, k, id)
		if err != nil {
			return nil, err
		}
		steps = append(steps, s)
	}
	slices.SortFunc(steps, func(a, b *cluster.Step) int { return cmp.Compare(b.Seq, a.Seq) })
	look(c, k, steps)
	return &emr.ListStepsOutput{Steps: handlers.Map(slices.Compact(steps), stepSummaryOf)}, nil
}

// StepOf returns a step as DescribeStep does.
func StepOf(s *cluster.Step) types.Step {
	jar := s.Config.HadoopJarStep
	step := types.Step{
		Id: &s.ID, Name: s.Config.Name, ActionOnFailure: s.Config.ActionOnFailure, ExecutionRoleArn: s.ExecutionRoleArn,
		Config: &types.HadoopStepConfig{Jar: jar.Jar, MainClass: jar.MainClass, Args: orEmpty(jar.Args), Properties: map[string]string{}},
		Status: &types.StepStatus{
			State: types.StepState(s.State), StateChangeReason: &types.StepStateChangeReason{},
			Timeline: &types.StepTimeline{CreationDateTime: s.Created.Ptr(), StartDateTime: s.Started.Ptr()},
		},
	}
	if s.Started != 0 { // one that was cancelled before it started has no end either
		step.Status.Timeline.EndDateTime = s.Ended.Ptr()
	}
	for _, property := range jar.Properties {
		step.Config.Properties[aws.ToString(property.Key)] = aws.ToString(property.Value)
	}
	if m := s.Config.StepMonitoringConfiguration; m != nil && m.S3MonitoringConfiguration != nil {
		step.LogUri, step.EncryptionKeyArn = m.S3MonitoringConfiguration.LogUri, m.S3MonitoringConfiguration.EncryptionKeyArn
	}
	if s.Started != 0 && s.IsSpark() {
		application := fmt.Sprintf("application_%d_%04d", s.Cluster().Ready, s.Seq-s.Parent)
		step.AdditionalInfo = &types.StepAdditionalInfo{ResourceManager: new("YARN"), ResourceManagerApplicationIds: []string{application}}
	}
	// AWS gives neither a reason nor details for a command that merely exited non-zero.
	if s.State == cluster.Failed && (s.Real || s.Result.Rule != "" || s.Result.Message != "") {
		step.Status.StateChangeReason.Message = new(fmt.Sprintf("Step failed with exitCode %d", s.Result.ExitCode))
		step.Status.FailureDetails = failureOf(s)
	}
	return step
}

func failureOf(s *cluster.Step) *types.FailureDetails {
	details := &types.FailureDetails{Reason: new(cmp.Or(s.Result.Reason, "Unknown Error.")), Message: given(&s.Result.Message)}
	if folder := s.LogURI(); folder != "" {
		details.LogFile = new(folder + "stderr.gz")
	}
	return details
}

func stepSummaryOf(s *cluster.Step) types.StepSummary {
	step := StepOf(s)
	return types.StepSummary{
		Id: step.Id, Name: step.Name, ActionOnFailure: step.ActionOnFailure, Config: step.Config, Status: step.Status,
		LogUri: step.LogUri, EncryptionKeyArn: step.EncryptionKeyArn, AdditionalInfo: step.AdditionalInfo,
	}
}

func cancelSteps(c *call, in *emr.CancelStepsInput) (*emr.CancelStepsOutput, error) {
	k, err := findCluster(c, in.ClusterId, asInvalidRequest)
	if err != nil {
		return nil, err
	}
	r := releaseOf(c, k.Spec.ReleaseLabel)
	if err := cmp.Or(r.require(cancelPendingSteps), checkStepBatch(c, k, len(in.StepIds))); err != nil {
		return nil, err
	}
	return &emr.CancelStepsOutput{CancelStepsInfoList: handlers.Map(in.StepIds, func(id string) types.CancelStepsInfo {
		reason := ""
		switch s, err := findStep(c, k, id); {
		case err != nil:
			reason = "Step id '" + id + "' is not valid."
		case s.State == cluster.CancelPending || s.State == cluster.Cancelled:
		case s.Ended != 0 || s.State == cluster.Running && r.require(cancelRunningSteps) != nil:
			reason = "Cannot cancel the step. It is already " + s.State + "."
		default:
			s.Cancel(c.Env, in.StepCancellationOption == types.StepCancellationOptionTerminateProcess)
		}
		if reason != "" {
			return types.CancelStepsInfo{StepId: &id, Status: types.CancelStepsRequestStatusFailed, Reason: &reason}
		}
		return types.CancelStepsInfo{StepId: &id, Status: types.CancelStepsRequestStatusSubmitted}
	})}, nil
}

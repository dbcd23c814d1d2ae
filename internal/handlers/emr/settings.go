package emr

import (
	"cmp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/emr"

	"github.com/fake-emr/fake-emr/internal/apierr"
	"github.com/fake-emr/fake-emr/internal/lifecycle/cluster"
)

const (
	maxConcurrency     = 256
	concurrencyMessage = "Invalid step concurrency level. Allowed level is from 1 to 256"
)

func terminateJobFlows(c *call, in *emr.TerminateJobFlowsInput) (*emr.TerminateJobFlowsOutput, error) {
	clusters, err := findClusters(c, in.JobFlowIds, asJobFlow)
	switch {
	case err != nil:
		return nil, err
	case c.Strict && len(clusters) > maxTerminatedPerCall:
		return nil, apierr.Validation("At most %d job flows can be terminated in one call.", maxTerminatedPerCall)
	case slices.ContainsFunc(clusters, func(k *cluster.Cluster) bool { return k.Protected() && !k.Ending() }):
		return nil, apierr.Validation("Could not shut down one or more job flows since they are termination protected.")
	}
	for _, k := range clusters {
		k.Terminate(c.Env, cluster.UserRequest, "Terminated by user request", "")
	}
	return &emr.TerminateJobFlowsOutput{}, nil
}

func modifyCluster(c *call, in *emr.ModifyClusterInput) (*emr.ModifyClusterOutput, error) {
	k, err := findCluster(c, in.ClusterId, asInvalidRequest)
	if err != nil {
		return nil, err
	}
	level := cmp.Or(in.StepConcurrencyLevel, k.Spec.StepConcurrencyLevel)
	switch {
	case *level < 1 || *level > 6400:
		return nil, apierr.InvalidRequest("Invalid step concurrency level.")
	case *level > maxConcurrency:
		return nil, apierr.InvalidRequest(concurrencyMessage)
	case k.Ending():
		return nil, apierr.InvalidRequest(endedMessage)
	}
	if err := releaseOf(c, k.Spec.ReleaseLabel).requireIf(*level > 1, stepConcurrency); err != nil {
		return nil, err
	}
	k.Spec.StepConcurrencyLevel, k.Spec.ExtendedSupport = level, cmp.Or(in.ExtendedSupport, k.Spec.ExtendedSupport)
	c.Touch(k)
	return &emr.ModifyClusterOutput{StepConcurrencyLevel: level, ExtendedSupport: k.Spec.ExtendedSupport}, nil
}

// set changes every named cluster, or none.
func set(c *call, ids []string, unknown unknownCluster, change func(*emr.RunJobFlowInput)) error {
	clusters, err := findClusters(c, ids, unknown)
	for _, k := range clusters {
		change(k.Spec)
		c.Touch(k)
	}
	return err
}

func setTerminationProtection(c *call, in *emr.SetTerminationProtectionInput) (*emr.SetTerminationProtectionOutput, error) {
	return &emr.SetTerminationProtectionOutput{}, set(c, in.JobFlowIds, asJobFlow, func(spec *emr.RunJobFlowInput) {
		spec.Instances.TerminationProtected = in.TerminationProtected
	})
}

func setKeepJobFlowAliveWhenNoSteps(c *call, in *emr.SetKeepJobFlowAliveWhenNoStepsInput) (*emr.SetKeepJobFlowAliveWhenNoStepsOutput, error) {
	return &emr.SetKeepJobFlowAliveWhenNoStepsOutput{}, set(c, in.JobFlowIds, asJobFlow, func(spec *emr.RunJobFlowInput) {
		spec.Instances.KeepJobFlowAliveWhenNoSteps = in.KeepJobFlowAliveWhenNoSteps
	})
}

func setUnhealthyNodeReplacement(c *call, in *emr.SetUnhealthyNodeReplacementInput) (*emr.SetUnhealthyNodeReplacementOutput, error) {
	return &emr.SetUnhealthyNodeReplacementOutput{}, set(c, in.JobFlowIds, asValidation, func(spec *emr.RunJobFlowInput) {
		spec.Instances.UnhealthyNodeReplacement = in.UnhealthyNodeReplacement
	})
}

func setVisibleToAllUsers(c *call, in *emr.SetVisibleToAllUsersInput) (*emr.SetVisibleToAllUsersOutput, error) {
	unknown := func(_ *call, id string) error { return apierr.Validation("Job flow id '%s' is not valid.", id) }
	return &emr.SetVisibleToAllUsersOutput{}, set(c, in.JobFlowIds, unknown, func(spec *emr.RunJobFlowInput) {
		spec.VisibleToAllUsers = in.VisibleToAllUsers
	})
}

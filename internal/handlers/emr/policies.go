package emr

import (
	"cmp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"

	"github.com/fake-emr/fake-emr/internal/apierr"
	"github.com/fake-emr/fake-emr/internal/lifecycle/cluster"
)

func checkManagedScaling(r release, policy *types.ManagedScalingPolicy, fleets, onDemandCore bool) error {
	if policy == nil {
		return nil
	}
	invalid := func(problem string) error {
		return apierr.Validation("Invalid configuration for managed scaling. %s", problem)
	}
	limits := policy.ComputeLimits
	if limits == nil {
		return invalid("ComputeLimits are required.")
	}
	low, high := *limits.MinimumCapacityUnits, *limits.MaximumCapacityUnits
	core, onDemand := aws.ToInt32(limits.MaximumCoreCapacityUnits), aws.ToInt32(limits.MaximumOnDemandCapacityUnits)
	switch index := policy.UtilizationPerformanceIndex; {
	case low > high:
		return invalid("The specified max capacity must be greater than min capacity.")
	case min(low, core, onDemand) < 0:
		return invalid("Capacities must not be negative.")
	case core > high:
		return invalid("The max Core capacity cannot be higher than max capacity")
	case onDemand > high:
		return invalid("The max On-Demand capacity cannot be higher than max capacity")
	case onDemandCore && onDemand > 0 && core > onDemand: // Terraform sends 0 for a limit that is not set
		return invalid("If you select On-Demand market type for core nodes in a cluster with instance groups, MaximumCoreCapacityUnits must be less than or equal to MaximumOnDemandCapacityUnits.")
	case !fleets && limits.UnitType == types.ComputeLimitsUnitTypeInstanceFleetUnits:
		return invalid("InstanceGroup clusters must use either Instances or VCPU as the unit type.")
	case fleets && limits.UnitType != types.ComputeLimitsUnitTypeInstanceFleetUnits:
		return invalid("InstanceFleet clusters must use InstanceFleetUnits as the unit type.")
	case index != nil && !slices.Contains([]int32{1, 25, 50, 75, 100}, *index):
		return invalid("UtilizationPerformanceIndex must be 1, 25, 50, 75 or 100.")
	}
	advanced := policy.ScalingStrategy == types.ScalingStrategyAdvanced || policy.UtilizationPerformanceIndex != nil
	return cmp.Or(r.require(managedScaling), r.requireIf(advanced, advancedScaling))
}

func putManagedScalingPolicy(c *call, in *emr.PutManagedScalingPolicyInput) (*emr.PutManagedScalingPolicyOutput, error) {
	k, err := findLiveCluster(c, in.ClusterId, asJobFlow)
	if err != nil {
		return nil, err
	}
	core := k.Pool(cluster.Core)
	onDemandCore := core != nil && core.Group != nil && core.Market() == cluster.OnDemand
	if err := checkManagedScaling(releaseOf(c, k.Spec.ReleaseLabel), in.ManagedScalingPolicy, k.UsesFleets(), onDemandCore); err != nil {
		return nil, err
	}
	k.Spec.ManagedScalingPolicy = in.ManagedScalingPolicy
	c.Touch(k)
	return &emr.PutManagedScalingPolicyOutput{}, nil
}

func getManagedScalingPolicy(c *call, in *emr.GetManagedScalingPolicyInput) (*emr.GetManagedScalingPolicyOutput, error) {
	k, err := findLiveCluster(c, in.ClusterId, asValidation)
	if err != nil {
		return nil, err
	}
	return &emr.GetManagedScalingPolicyOutput{ManagedScalingPolicy: k.Spec.ManagedScalingPolicy}, nil
}

func removeManagedScalingPolicy(c *call, in *emr.RemoveManagedScalingPolicyInput) (*emr.RemoveManagedScalingPolicyOutput, error) {
	k, err := findLiveCluster(c, in.ClusterId, asJobFlow)
	if err != nil {
		return nil, err
	}
	k.Spec.ManagedScalingPolicy = nil
	c.Touch(k)
	return &emr.RemoveManagedScalingPolicyOutput{}, nil
}

// checkAutoTermination checks a policy, which may be nil, and fills in its timeout.
func checkAutoTermination(r release, policy *types.AutoTerminationPolicy) error {
	if policy == nil {
		return nil
	}
	policy.IdleTimeout = cmp.Or(policy.IdleTimeout, new(int64(3600)))
	if *policy.IdleTimeout < 60 || *policy.IdleTimeout > 604800 {
		return apierr.Validation("Auto-termination policy IdleTimeout must be within a minimum of 60 seconds, and a maximum of 604800 seconds.")
	}
	return r.require(autoTermination)
}

func setAutoTermination(c *call, id *string, policy *types.AutoTerminationPolicy) error {
	k, err := findLiveCluster(c, id, asValidation)
	if err != nil {
		return err
	}
	if err := checkAutoTermination(releaseOf(c, k.Spec.ReleaseLabel), policy); err != nil {
		return err
	}
	k.Spec.AutoTerminationPolicy, k.IdlePolicySet = policy, c.Now
	c.Touch(k)
	return nil
}

func putAutoTerminationPolicy(c *call, in *emr.PutAutoTerminationPolicyInput) (*emr.PutAutoTerminationPolicyOutput, error) {
	return &emr.PutAutoTerminationPolicyOutput{}, setAutoTermination(c, in.ClusterId, cmp.Or(in.AutoTerminationPolicy, &types.AutoTerminationPolicy{}))
}

func removeAutoTerminationPolicy(c *call, in *emr.RemoveAutoTerminationPolicyInput) (*emr.RemoveAutoTerminationPolicyOutput, error) {
	return &emr.RemoveAutoTerminationPolicyOutput{}, setAutoTermination(c, in.ClusterId, nil)
}

func getAutoTerminationPolicy(c *call, in *emr.GetAutoTerminationPolicyInput) (*emr.GetAutoTerminationPolicyOutput, error) {
	k, err := findCluster(c, in.ClusterId, asValidation)
	if err != nil {
		return nil, err
	}
	return &emr.GetAutoTerminationPolicyOutput{AutoTerminationPolicy: k.Spec.AutoTerminationPolicy}, releaseOf(c, k.Spec.ReleaseLabel).require(autoTermination)
}

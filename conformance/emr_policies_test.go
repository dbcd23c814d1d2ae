package conformance

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"
)

// scalingLimits takes the minimum and maximum, and then optionally the most core and On-Demand capacity.
func scalingLimits(unit types.ComputeLimitsUnitType, low, high int32, coreAndOnDemand ...int32) *types.ManagedScalingPolicy {
	limits := &types.ComputeLimits{UnitType: unit, MinimumCapacityUnits: &low, MaximumCapacityUnits: &high}
	if len(coreAndOnDemand) > 0 {
		limits.MaximumCoreCapacityUnits, limits.MaximumOnDemandCapacityUnits = &coreAndOnDemand[0], &coreAndOnDemand[1]
	}
	return &types.ManagedScalingPolicy{ComputeLimits: limits}
}

func scalingWhole() *types.ManagedScalingPolicy {
	policy := scalingLimits("Instances", 1, 1<<31-1, 2, 3)
	policy.ScalingStrategy, policy.UtilizationPerformanceIndex = "ADVANCED", new(int32(75))
	return policy
}

func scalingManaged(policy *types.ManagedScalingPolicy) clusterEdit {
	return func(in *emr.RunJobFlowInput) { in.ManagedScalingPolicy = policy }
}

func (w *world) scalingPut(id string, policy *types.ManagedScalingPolicy) error {
	return errorOf(w.emr.PutManagedScalingPolicy(w.Context(), &emr.PutManagedScalingPolicyInput{ClusterId: &id, ManagedScalingPolicy: policy}))
}

func (w *world) scalingGet(id string) *types.ManagedScalingPolicy {
	return must(w.emr.GetManagedScalingPolicy(w.Context(), &emr.GetManagedScalingPolicyInput{ClusterId: &id})).ManagedScalingPolicy
}

// scalingRule sets only what AWS requires.
func scalingRule(name, metric string, operator types.ComparisonOperator, threshold float64, how types.AdjustmentType, amount int32) types.ScalingRule {
	return types.ScalingRule{
		Name:   &name,
		Action: &types.ScalingAction{SimpleScalingPolicyConfiguration: &types.SimpleScalingPolicyConfiguration{AdjustmentType: how, ScalingAdjustment: &amount}},
		Trigger: &types.ScalingTrigger{CloudWatchAlarmDefinition: &types.CloudWatchAlarmDefinition{
			MetricName: &metric, ComparisonOperator: operator, Threshold: &threshold, Period: new(int32(300)),
		}},
	}
}

func scalingRules(low, high int32, rules ...types.ScalingRule) *types.AutoScalingPolicy {
	return &types.AutoScalingPolicy{Constraints: &types.ScalingConstraints{MinCapacity: &low, MaxCapacity: &high}, Rules: append([]types.ScalingRule{}, rules...)}
}

func scalingWholeRules(jobFlow string) *types.AutoScalingPolicy {
	rule := scalingRule("out", "YARNMemoryAvailablePercentage", "LESS_THAN", 15.5, "CHANGE_IN_CAPACITY", 1)
	rule.Description, rule.Action.Market, rule.Action.SimpleScalingPolicyConfiguration.CoolDown = new("short of memory"), "SPOT", new(int32(301))
	alarm := rule.Trigger.CloudWatchAlarmDefinition
	alarm.EvaluationPeriods, alarm.Namespace, alarm.Statistic, alarm.Unit = new(int32(2)), new("AWS/ElasticMapReduce"), "AVERAGE", "PERCENT"
	alarm.Dimensions = []types.MetricDimension{{Key: new("JobFlowId"), Value: &jobFlow}}
	return scalingRules(1, 9, rule, scalingRule("bare", "Custom", "GREATER_THAN", 1, "", -1))
}

func (w *world) scalingAttach(id string, group *string, policy *types.AutoScalingPolicy) (*emr.PutAutoScalingPolicyOutput, error) {
	return w.emr.PutAutoScalingPolicy(w.Context(), &emr.PutAutoScalingPolicyInput{ClusterId: &id, InstanceGroupId: group, AutoScalingPolicy: policy})
}

func (w *world) scalingDetach(id string, group *string) error {
	return errorOf(w.emr.RemoveAutoScalingPolicy(w.Context(), &emr.RemoveAutoScalingPolicyInput{ClusterId: &id, InstanceGroupId: group}))
}

func TestScalingManagedPolicyReadsBackWhole(t *testing.T) {
	runPaused(t, func(w *world) {
		id := w.clusterLaunch()
		w.equal(w.scalingGet(id), (*types.ManagedScalingPolicy)(nil))
		w.clusterWhole(scalingWhole())
		for _, policy := range []*types.ManagedScalingPolicy{scalingWhole(), scalingLimits("VCPU", 4, 4), scalingLimits("VCPU", 4, 8, 8, 0)} {
			w.ok(w.scalingPut(id, policy))
			w.restart()
			w.equal(w.scalingGet(id), policy)
		}
		must(w.emr.RemoveManagedScalingPolicy(w.Context(), &emr.RemoveManagedScalingPolicyInput{ClusterId: &id}))
		w.equal(w.scalingGet(id), (*types.ManagedScalingPolicy)(nil))
	})
}

func TestScalingManagedPoliciesThatAWSRefuses(t *testing.T) {
	const invalid = "Invalid configuration for managed scaling. "
	run(t, func(w *world) {
		id, odd := w.clusterLaunch(scalingManaged(scalingWhole())), scalingWhole()
		odd.UtilizationPerformanceIndex = new(int32(30))
		for message, policy := range map[string]*types.ManagedScalingPolicy{
			"The specified max capacity must be greater than min capacity.": scalingLimits("Instances", 5, 2),
			"The max Core capacity cannot be higher than max capacity":      scalingLimits("Instances", 1, 5, 6, 5),
			"The max On-Demand capacity…":                                   scalingLimits("Instances", 1, 5, 5, 6),
			"InstanceGroup clusters must use either Instances or VCPU…":     scalingLimits("InstanceFleetUnits", 1, 5),
			"Capacities must not be negative.":                              scalingLimits("Instances", -1, 5),
			"UtilizationPerformanceIndex must be…":                          odd,
			"ComputeLimits are required.":                                   {},
			"If you select On-Demand market type for core nodes in a cluster with instance groups, " +
				"MaximumCoreCapacityUnits must be less than or equal to MaximumOnDemandCapacityUnits.": scalingLimits("Instances", 1, 26, 15, 12),
		} {
			w.validation(w.scalingPut(id, policy), invalid+message)
			w.validation(w.clusterTry(scalingManaged(policy)), invalid+message)
		}
		w.equal(w.scalingGet(id), scalingWhole())
		w.ok(w.clusterTry(clusterGroups(groupOfSpot("CORE", 1)), scalingManaged(scalingLimits("Instances", 1, 26, 15, 12))))
		w.validation(w.clusterTry(clusterFleets(), scalingManaged(scalingLimits("VCPU", 1, 5))), invalid+"InstanceFleet clusters…")
	})
}

func TestScalingCustomPolicyGoesThroughItsStates(t *testing.T) {
	runPaused(t, func(w *world) {
		id := w.clusterLaunch()
		core, want := w.groupGet(id, "core").Id, scalingWholeRules(id)
		w.clusterWhole(want)
		must(w.scalingAttach(id, core, scalingRules(1, 2))) // which the next one replaces
		out := must(w.scalingAttach(id, core, scalingWholeRules("${emr.clusterId}")))
		w.equal(out, &emr.PutAutoScalingPolicyOutput{
			ClusterId: &id, ClusterArn: w.clusterGet(id).ClusterArn, InstanceGroupId: core,
			AutoScalingPolicy: &types.AutoScalingPolicyDescription{Constraints: want.Constraints, Rules: want.Rules, Status: &types.AutoScalingPolicyStatus{
				State: "PENDING", StateChangeReason: &types.AutoScalingPolicyStateChangeReason{Code: "USER_REQUEST", Message: new("AutoScaling policy modified by user request")},
			}},
		})
		w.equal(w.clusterEvents(*core, "EMR Auto Scaling Policy State Change")[0], map[string]any{
			"resourceId": *core, "clusterId": id, "state": "PENDING", "message": "AutoScaling policy modified by user request", "scalingResourceType": "INSTANCE_GROUP",
		})
		w.fake.Advance(time.Minute)
		w.restart()
		w.equal(w.groupGet(id, "core").AutoScalingPolicy, out.AutoScalingPolicy)

		w.fake.Advance(time.Hour)
		w.equal(w.groupGet(id, "core").AutoScalingPolicy.Status.State, types.AutoScalingPolicyStateAttached)
		w.ok(w.scalingDetach(id, core))
		w.equal(w.groupGet(id, "core").AutoScalingPolicy.Status.State, types.AutoScalingPolicyStateDetaching)
		w.fake.Advance(time.Minute)
		w.equal(w.groupGet(id, "core").AutoScalingPolicy, (*types.AutoScalingPolicyDescription)(nil))
		w.validation(w.scalingDetach(id, core), "Auto Scaling policy was not found for instance group '"+*core+"'.")
		states := w.states(*core, "EMR Auto Scaling Policy State Change")
		w.equal(states[len(states)-4:], []string{"ATTACHING", "ATTACHED", "DETACHING", "DETACHED"})
	})
}

func TestScalingCustomPoliciesThatAWSRefuses(t *testing.T) {
	run(t, func(w *world) {
		id := w.clusterLaunch()
		core, good := w.groupGet(id, "core").Id, scalingRule("a", "IsIdle", "LESS_THAN", 1, "", 1)
		badOperator := scalingRules(1, 2, scalingRule("a", "IsIdle", "ABOUT", 1, "", 1))
		for message, policy := range map[string]*types.AutoScalingPolicy{
			"The supplied cloud watch comparison operator is invalid.": badOperator,
			"MinCapacity must be…":                                     scalingRules(3, 2),
			"The name of scaling rule 'a' is not unique.":              scalingRules(1, 2, good, good),
			"Scaling rule 'a' needs a positive ScalingAdjustment…":     scalingRules(1, 2, scalingRule("a", "IsIdle", "LESS_THAN", 1, "EXACT_CAPACITY", -1)),
		} {
			w.validation(errorOf(w.scalingAttach(id, core, policy)), message)
		}
		w.validation(errorOf(w.scalingAttach(id, w.groupGet(id, "master").Id, badOperator)), "Auto Scaling policy should not be specified for Master Instance Groups.")
		w.equal(w.groupGet(id, "core").AutoScalingPolicy, (*types.AutoScalingPolicyDescription)(nil))

		nearMiss := (*core)[:len(*core)-1] + "x"
		for _, cluster := range []string{id, clusterMadeUp} {
			w.validation(errorOf(w.scalingAttach(cluster, &nearMiss, scalingRules(1, 2))), "Instance group id '"+nearMiss+"' is not valid.")
			w.validation(w.scalingDetach(cluster, &nearMiss), "Instance group id '"+nearMiss+"' is not valid.")
		}
		w.validation(w.scalingDetach(clusterMadeUp, core), "Cluster id '"+clusterMadeUp+"' is not valid.")
	})
}

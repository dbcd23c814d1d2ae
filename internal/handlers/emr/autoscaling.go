package emr

import (
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"

	"github.com/fake-emr/fake-emr/internal/apierr"
	"github.com/fake-emr/fake-emr/internal/handlers"
	"github.com/fake-emr/fake-emr/internal/lifecycle/cluster"
)

// maxScalingRules is ours: AWS states no limit, and Application Auto Scaling allows 50.
const maxScalingRules = 100

func checkAutoScaling(c *call, role string, policy *types.AutoScalingPolicy, scalingRole *string) error {
	switch {
	case policy == nil:
		return nil
	case role == cluster.Master:
		return apierr.Validation("Auto Scaling policy should not be specified for Master Instance Groups.")
	case *policy.Constraints.MinCapacity < 0 || *policy.Constraints.MinCapacity > *policy.Constraints.MaxCapacity:
		return apierr.Validation("MinCapacity must be between 0 and MaxCapacity.")
	case len(policy.Rules) > maxScalingRules:
		return apierr.Validation("fake-emr: a policy can have at most %d rules.", maxScalingRules)
	}
	for i, rule := range policy.Rules {
		alarm, action := rule.Trigger.CloudWatchAlarmDefinition, rule.Action.SimpleScalingPolicyConfiguration
		switch {
		case !slices.Contains(alarm.ComparisonOperator.Values(), alarm.ComparisonOperator):
			return apierr.Validation("The supplied cloud watch comparison operator is invalid.")
		case slices.ContainsFunc(policy.Rules[:i], func(other types.ScalingRule) bool { return *other.Name == *rule.Name }):
			return apierr.Validation("The name of scaling rule '%.256s' is not unique.", *rule.Name)
		case *alarm.Period < 1 || aws.ToInt32(alarm.EvaluationPeriods) < 0 || aws.ToInt32(action.CoolDown) < 0:
			return apierr.Validation("Scaling rule '%.256s' needs a positive Period, and no negative EvaluationPeriods or CoolDown.", *rule.Name)
		case action.AdjustmentType == types.AdjustmentTypeExactCapacity && *action.ScalingAdjustment < 0:
			return apierr.Validation("Scaling rule '%.256s' needs a positive ScalingAdjustment for EXACT_CAPACITY.", *rule.Name)
		}
	}
	if c.Strict && given(scalingRole) == nil {
		return apierr.Validation("Auto Scaling Role should be specified for the cluster to use an Auto Scaling policy.")
	}
	return checkSize(c, int(*policy.Constraints.MinCapacity))
}

// noteScalingRole makes a new policy fail to attach if its role must exist and does not.
func noteScalingRole(c *call, k *cluster.Cluster, p *cluster.Pool) {
	if p.Auto != nil && lacksRole(c, k.Spec.AutoScalingRole) {
		p.Auto.Defect = "Failed to provision the AutoScaling policy: Unable to assume IAM role: " + *k.Spec.AutoScalingRole
	}
}

func putAutoScalingPolicy(c *call, in *emr.PutAutoScalingPolicyInput) (*emr.PutAutoScalingPolicyOutput, error) {
	k, p, err := findGroup(c, in.ClusterId, in.InstanceGroupId)
	if err != nil {
		return nil, err
	}
	if k.Ending() {
		return nil, apierr.Validation(endedMessage)
	}
	if err := checkAutoScaling(c, p.Role, in.AutoScalingPolicy, k.Spec.AutoScalingRole); err != nil {
		return nil, err
	}
	k.PutAutoScaling(c.Env, p, in.AutoScalingPolicy)
	noteScalingRole(c, k, p)
	return &emr.PutAutoScalingPolicyOutput{ClusterId: &k.ID, ClusterArn: new(k.ARN(c.Env)), InstanceGroupId: &p.ID, AutoScalingPolicy: autoScalingOf(k, p)}, nil
}

func removeAutoScalingPolicy(c *call, in *emr.RemoveAutoScalingPolicyInput) (*emr.RemoveAutoScalingPolicyOutput, error) {
	k, p, err := findGroup(c, in.ClusterId, in.InstanceGroupId)
	switch {
	case err != nil:
		return nil, err
	case p.Auto == nil:
		return nil, apierr.Validation("Auto Scaling policy was not found for instance group '%s'.", p.ID)
	case k.Ending():
		return nil, apierr.Validation(endedMessage)
	case p.Auto.State != cluster.Detaching:
		k.RemoveAutoScaling(c.Env, p)
	}
	return &emr.RemoveAutoScalingPolicyOutput{}, nil
}

// autoScalingOf returns the policy as it was sent, with the cluster's id in place of its variable.
// AWS also fills in defaults, which would leave Terraform with a diff for ever.
func autoScalingOf(k *cluster.Cluster, p *cluster.Pool) *types.AutoScalingPolicyDescription {
	a := p.Auto
	if a == nil {
		return nil
	}
	rules := handlers.Map(a.Policy.Rules, func(rule types.ScalingRule) types.ScalingRule {
		alarm := *rule.Trigger.CloudWatchAlarmDefinition
		alarm.Dimensions = slices.Clone(alarm.Dimensions)
		for i, dimension := range alarm.Dimensions {
			if dimension.Value != nil {
				alarm.Dimensions[i].Value = new(strings.ReplaceAll(*dimension.Value, "${emr.clusterId}", k.ID))
			}
		}
		rule.Trigger = &types.ScalingTrigger{CloudWatchAlarmDefinition: &alarm}
		return rule
	})
	return &types.AutoScalingPolicyDescription{Constraints: a.Policy.Constraints, Rules: rules, Status: &types.AutoScalingPolicyStatus{
		State:             types.AutoScalingPolicyState(a.State),
		StateChangeReason: &types.AutoScalingPolicyStateChangeReason{Code: types.AutoScalingPolicyStateChangeReasonCode(a.Code), Message: &a.Message},
	}}
}

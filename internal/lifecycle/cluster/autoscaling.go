package cluster

import (
	"fmt"
	"math"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"

	"github.com/fake-emr/fake-emr/internal/lifecycle"
)

// The states of a custom auto scaling policy, besides Pending and Failed.
const (
	Attaching = "ATTACHING"
	Attached  = "ATTACHED"
	Detaching = "DETACHING"
	detached  = "DETACHED"
)

// AutoScaling is a group's custom policy.
type AutoScaling struct {
	Policy types.AutoScalingPolicy
	Status
	// Defect is why the policy will fail to attach, if it will.
	Defect string
	// Breached is, for each rule, since when its alarm's condition has held, or zero.
	Breached []lifecycle.Time
	// CoolsUntil is when the group may be scaled again.
	CoolsUntil lifecycle.Time
}

// PutAutoScaling gives a group a policy, in place of any that it had.
func (c *Cluster) PutAutoScaling(e *lifecycle.Env, p *Pool, policy *types.AutoScalingPolicy) {
	p.Auto = &AutoScaling{Policy: *policy, Breached: make([]lifecycle.Time, len(policy.Rules))}
	p.Auto.enter(e, c, p, Pending, UserRequest, "AutoScaling policy modified by user request")
}

// RemoveAutoScaling starts to detach a group's policy.
func (c *Cluster) RemoveAutoScaling(e *lifecycle.Env, p *Pool) {
	p.Auto.enter(e, c, p, Detaching, UserRequest, "AutoScaling policy removed by user request")
}

func (a *AutoScaling) enter(e *lifecycle.Env, c *Cluster, p *Pool, state, code, message string) {
	a.Status = Status{State: state, Code: code, Message: message, Since: e.Now}
	e.Emit(&policyNotice{who: c.who(), poolID: p.ID, state: state, message: message})
	e.Touch(c)
}

// advance moves the policy through its own states, which it does only once the cluster is up.
func (a *AutoScaling) advance(e *lifecycle.Env, c *Cluster, p *Pool) bool {
	if a.State == Attached || a.State == Failed || !c.Up() || !e.Reached(max(a.Since, c.Ready).Add(e.Timing.Handover)) {
		return false
	}
	switch {
	case a.State == Pending:
		a.enter(e, c, p, Attaching, "", "")
	case a.State == Attaching && a.Defect != "":
		a.enter(e, c, p, Failed, "PROVISION_FAILURE", a.Defect)
	case a.State == Attaching:
		a.enter(e, c, p, Attached, "", "")
	default:
		a.enter(e, c, p, detached, "", "")
		p.Auto = nil // Terraform waits for it to be gone
	}
	return true
}

// evaluate fires the first rule whose alarm has held for its periods. Only an action that would
// change the group's size sets a timer, so a quiet cluster costs nothing.
func (a *AutoScaling) evaluate(e *lifecycle.Env, c *Cluster, p *Pool) bool {
	if a.State != Attached {
		return false
	}
	size := p.Target.Total()
	low, high := int(*a.Policy.Constraints.MinCapacity), min(int(*a.Policy.Constraints.MaxCapacity), MaxInstances)
	if size < low {
		a.scale(e, c, p, low, "the group is below the policy's minimum")
		return true
	}
	if c.injected() == nil { // it then keeps the size that it was given, and grows only for steps
		if low = max(low, p.Given.Total()); len(c.active) == 0 {
			high = min(high, size)
		}
	}
	if p.Role == Core {
		low = max(low, 1)
	}
	for i, rule := range a.Policy.Rules {
		alarm, action := rule.Trigger.CloudWatchAlarmDefinition, rule.Action.SimpleScalingPolicyConfiguration
		value, hasData := c.metric(e, *alarm.MetricName)
		if !hasData || !breaches(alarm, value) {
			a.Breached[i] = 0
			continue
		}
		if a.Breached[i] == 0 {
			a.Breached[i] = e.Now
		}
		next := adjust(action, size)
		if next > size {
			next = max(min(next, high), size)
		} else if next < size {
			next = min(max(min(next, high), low), size)
		}
		period := int64(max(*alarm.Period, 60))
		due := a.Breached[i].AddSeconds(period * int64(max(aws.ToInt32(alarm.EvaluationPeriods), 1)))
		if next != size && e.Reached(max(due, a.CoolsUntil)) {
			// An alarm that stays on acts again each period, once the cooldown is over.
			a.CoolsUntil = e.Now.AddSeconds(max(int64(aws.ToInt32(action.CoolDown)), period))
			a.scale(e, c, p, next, fmt.Sprintf("rule %s saw %s at %.4g, %s %g", *rule.Name, *alarm.MetricName, value, alarm.ComparisonOperator, *alarm.Threshold))
			return true
		}
	}
	return false
}

func (a *AutoScaling) scale(e *lifecycle.Env, c *Cluster, p *Pool, to int, why string) {
	from := p.Target.Total()
	c.announceScaling(e, p, from, to, fmt.Sprintf("Auto scaling is resizing instance group %s from %d to %d: %s.", p.ID, from, to, why))
	var size Capacity
	size[p.Market()] = to
	p.retarget(e, c, size)
}

func breaches(alarm *types.CloudWatchAlarmDefinition, value float64) bool {
	switch alarm.ComparisonOperator {
	case types.ComparisonOperatorGreaterThan:
		return value > *alarm.Threshold
	case types.ComparisonOperatorGreaterThanOrEqual:
		return value >= *alarm.Threshold
	case types.ComparisonOperatorLessThan:
		return value < *alarm.Threshold
	default:
		return value <= *alarm.Threshold
	}
}

// adjust applies an action. A percentage rounds towards zero, but moves by at least one, as in Application Auto Scaling.
func adjust(action *types.SimpleScalingPolicyConfiguration, size int) int {
	amount := int(*action.ScalingAdjustment)
	switch action.AdjustmentType {
	case types.AdjustmentTypeExactCapacity:
		return amount
	case types.AdjustmentTypePercentChangeInCapacity:
		if change := size * amount / 100; change != 0 || amount == 0 {
			return size + change
		}
		return size + int(math.Copysign(1, float64(amount)))
	default:
		return size + amount
	}
}

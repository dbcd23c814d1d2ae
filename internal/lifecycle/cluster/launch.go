package cluster

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fake-emr/fake-emr/internal/lifecycle"
	"github.com/fake-emr/fake-emr/internal/scenario"
)

// The codes of a StateChangeReason.
const (
	UserRequest       = "USER_REQUEST"
	allStepsCompleted = "ALL_STEPS_COMPLETED"
	stepFailure       = "STEP_FAILURE"
	bootstrapFailure  = "BOOTSTRAP_FAILURE"
	validationError   = "VALIDATION_ERROR"
	instanceFailure   = "INSTANCE_FAILURE"
	fleetTimeout      = "INSTANCE_FLEET_TIMEOUT"
	clusterTerminated = "CLUSTER_TERMINATED"
)

func (c *Cluster) failsAt(phase string) bool {
	failure := c.Outcome.Failure()
	return failure != nil && failure.Phase == phase
}

func (c *Cluster) advanceLaunch(e *lifecycle.Env) bool {
	switch {
	case c.Outcome.Holds(c.State):
		return false
	case c.failsAt(scenario.Validation):
		if !e.Reached(c.Created.Add(e.Timing.Fulfil + e.Timing.Provision/2)) {
			return false
		}
		message := fmt.Sprintf("Service role %s has insufficient EC2 permissions", *cmp.Or(c.Spec.ServiceRole, new("")))
		c.Terminate(e, validationError, cmp.Or(c.Outcome.Fail.Message, message), c.Outcome.Rule)
	case c.Stage == stageMachines:
		// Task nodes may come later: AWS does not wait for them.
		if slices.ContainsFunc(c.Pools, func(p *Pool) bool { return p.Role != Task && !p.provisioned(e) }) {
			return false
		}
		c.Stage, c.StageSince, c.Message = stageSoftware, e.Now, "Configuring cluster software"
		if len(c.Spec.BootstrapActions) > 0 || c.Outcome.Holds(Bootstrapping) || c.failsAt(scenario.Bootstrap) {
			c.enter(e, Bootstrapping, "", "Running bootstrap actions", "")
		}
	case c.Stage == stageSoftware:
		if !e.Reached(c.StageSince.Add(e.Timing.Bootstrap)) {
			return false
		}
		if c.failsAt(scenario.Bootstrap) {
			primary, _ := c.Primary(e)
			message := fmt.Sprintf("On the master instance (%s), bootstrap action 1 returned a non-zero return code", primary.EC2ID())
			c.Terminate(e, bootstrapFailure, cmp.Or(c.Outcome.Fail.Message, message), c.Outcome.Rule)
		} else {
			c.Stage, c.StageSince = stageUp, e.Now
		}
	default:
		c.Ready, c.WorkEnded = e.Now, e.Now
		if len(c.active) > 0 && !c.Outcome.Holds(Waiting) || c.Outcome.Holds(Running) {
			c.enter(e, Running, "", "Running step", "")
		} else {
			c.enter(e, Waiting, "", "Cluster ready to run steps.", "")
		}
	}
	return true
}

// advanceIdle decides what a cluster does when it has no steps.
func (c *Cluster) advanceIdle(e *lifecycle.Env) bool {
	if len(c.active) > 0 || c.Outcome.Holds(c.State) {
		return false
	}
	if !c.KeepsAlive() && !c.Outcome.Holds(Waiting) {
		// Under instant timing it lingers, so that a client can still find it alive as it would on AWS.
		end := c.WorkEnded.Add(e.Timing.LingerUnread)
		if c.FirstRead != 0 {
			end = max(c.WorkEnded, c.FirstRead).Add(e.Timing.LingerRead)
		}
		if !e.Reached(end) {
			return false
		}
		message := "Steps completed"
		if c.StepFailed {
			message = "Steps completed with errors"
		}
		c.Terminate(e, allStepsCompleted, message, "")
		return true
	}
	if c.State == Running {
		message := "Cluster ready after last step completed."
		if c.LastFailed {
			message = "Cluster ready after last step failed."
		}
		c.enter(e, Waiting, "", message, "")
		return true
	}
	policy := c.Spec.AutoTerminationPolicy
	if policy == nil || len(c.guests) > 0 || !e.Reached(max(c.WorkEnded, c.IdlePolicySet).AddSeconds(*policy.IdleTimeout)) {
		return false
	}
	c.Terminate(e, UserRequest, fmt.Sprintf("Terminated according to the attached auto-termination policy after %d idle seconds", *policy.IdleTimeout), "")
	return true
}

// Terminate starts to shut the cluster down, whatever its protection. It does nothing to one that is ending already.
func (c *Cluster) Terminate(e *lifecycle.Env, code, message, rule string) {
	if c.Ending() {
		return
	}
	c.enter(e, Terminating, code, message, rule)
	for len(c.active) > 0 {
		c.active[0].end(e, Cancelled, "The cluster terminated.")
	}
	for len(c.guests) > 0 {
		c.guests[0].evict(e)
	}
	for _, p := range c.Pools {
		p.abandon(e, func(b *Batch) bool { return b.State == Awaiting })
		p.enter(e, c, Terminating, clusterTerminated, "Job flow terminated")
	}
	e.Touch(c)
}

func (c *Cluster) finishShutdown(e *lifecycle.Env) bool {
	if c.Outcome.Holds(Terminating) || !e.Reached(c.Since.Add(e.Timing.Shutdown)) {
		return false
	}
	for _, p := range c.Pools {
		for i := range p.Batches {
			if b := &p.Batches[i]; b.Ended == 0 {
				b.end(e, "", instanceTerminated)
			}
		}
		p.Ended = e.Now
		p.enter(e, c, Terminated, p.Code, p.Message)
	}
	c.Ended = e.Now
	c.sample(e)
	state := TerminatedWithErrors
	if c.Code == UserRequest || c.Code == allStepsCompleted {
		state = Terminated
	}
	c.enter(e, state, c.Code, c.Message, "")
	return true
}

// Package cluster is the state machine of an EMR cluster, with its groups or fleets, instances,
// steps and scaling policies. Its commands expect input that has been validated.
package cluster

import (
	"cmp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"

	"github.com/fake-emr/fake-emr/internal/catalog"
	"github.com/fake-emr/fake-emr/internal/lifecycle"
	"github.com/fake-emr/fake-emr/internal/scenario"
)

// Retention is how long AWS lists a cluster after it has ended: two months.
const Retention = 60 * lifecycle.Day

// The states of a cluster. Groups, fleets and instances share those of the same name.
const (
	Starting             = "STARTING"
	Bootstrapping        = "BOOTSTRAPPING"
	Running              = "RUNNING"
	Waiting              = "WAITING"
	Terminating          = "TERMINATING"
	Terminated           = "TERMINATED"
	TerminatedWithErrors = "TERMINATED_WITH_ERRORS"
)

// LiveStates lists the states of a cluster that has not ended.
func LiveStates() []string { return []string{Starting, Bootstrapping, Running, Waiting, Terminating} }

// Status is a state, with when and why it was entered.
type Status struct {
	State, Code, Message string
	Since, Ready, Ended  lifecycle.Time
}

// Cluster is one cluster.
type Cluster struct {
	lifecycle.Row
	Status
	// Spec is the RunJobFlow request, with its defaults filled in and as later calls have changed it.
	// Its steps, groups and fleets have moved out, and it never held a password.
	Spec    *emr.RunJobFlowInput
	Network Network
	Pools   []*Pool
	// Minted counts the instances ever requested. Each has its place in that count as its ordinal.
	Minted int

	// RuntimeRoles and IdentityCenter come from the security configuration.
	RuntimeRoles, IdentityCenter bool

	// Stage is how far the launch has got, and StageSince when it got there.
	Stage      int
	StageSince lifecycle.Time
	// WorkEnded is when a step, session or notebook last ended, or the cluster became ready.
	WorkEnded lifecycle.Time
	// IdlePolicySet is when the auto-termination policy was put. Idle time before that does not count.
	IdlePolicySet lifecycle.Time
	FirstRead     lifecycle.Time
	StepsRan      bool
	// StepFailed says that some step failed, and LastFailed that the one that ran last did.
	StepFailed, LastFailed bool

	Outcome *scenario.Outcome
	Load    *scenario.Load
	// Wish is the direction, 1 or -1, in which managed scaling has wanted to move since WishSince.
	Wish      int
	WishSince lifecycle.Time

	History lifecycle.History
	Samples []Sample

	active []*Step // in submission order
	guests []guest // the live sessions and notebook executions
}

// The stages of a launch.
const (
	stageMachines = iota
	stageSoftware
	stageUp
)

// guest keeps a cluster busy, and ends with it.
type guest interface{ evict(e *lifecycle.Env) }

// Kind implements lifecycle.Resource.
func (*Cluster) Kind() string { return "cluster" }

// Facet implements lifecycle.Faceted.
func (c *Cluster) Facet() string { return c.State }

// Name is the cluster's name.
func (c *Cluster) Name() string { return aws.ToString(c.Spec.Name) }

// ARN is the cluster's ARN.
func (c *Cluster) ARN(e *lifecycle.Env) string { return e.ARN("elasticmapreduce", "cluster/"+c.ID) }

// Version is the number of the cluster's release. A cluster with an AMI version has zero.
func (c *Cluster) Version() catalog.Version {
	return catalog.VersionOf(aws.ToString(c.Spec.ReleaseLabel))
}

// Up reports whether the cluster is RUNNING or WAITING.
func (c *Cluster) Up() bool { return c.State == Running || c.State == Waiting }

// Ending reports whether the cluster is terminating or has ended.
func (c *Cluster) Ending() bool { return c.State == Terminating || c.Ended != 0 }

// Protected reports whether termination protection is on.
func (c *Cluster) Protected() bool { return aws.ToBool(c.Spec.Instances.TerminationProtected) }

// KeepsAlive reports whether the cluster outlives its steps.
func (c *Cluster) KeepsAlive() bool { return aws.ToBool(c.Spec.Instances.KeepJobFlowAliveWhenNoSteps) }

// UsesFleets reports whether the cluster has fleets rather than groups.
func (c *Cluster) UsesFleets() bool { return c.Pools[0].Fleet != nil }

// Tag returns the value of a tag.
func (c *Cluster) Tag(key string) (string, bool) { return findTag(c.Spec.Tags, key) }

func findTag(tags []types.Tag, key string) (string, bool) {
	for _, tag := range tags {
		if aws.ToString(tag.Key) == key {
			return aws.ToString(tag.Value), true
		}
	}
	return "", false
}

// SetTags replaces the tags, and follows a change to the hold tag.
func (c *Cluster) SetTags(e *lifecycle.Env, tags []types.Tag) {
	before, _ := c.Tag(scenario.HoldTag)
	c.Spec.Tags = tags
	after, _ := c.Tag(scenario.HoldTag)
	c.Outcome = scenario.WithHoldTag(c.Outcome, before, after)
	e.Touch(c)
}

// Launch enters a new cluster, and takes ownership of the request. A defect, if there is one,
// is why AWS would accept the request and then fail to launch it.
func Launch(e *lifecycle.Env, in *emr.RunJobFlowInput, network Network, defect string) *Cluster {
	c := &Cluster{Spec: in, Network: network}
	e.Add(c, nil)
	c.ID = e.IDs.EMR("j-", c.Seq, 0)
	hold, _ := c.Tag(scenario.HoldTag)
	c.Outcome = scenario.WithHoldTag(e.Decide(c.subject(scenario.Cluster, c.Name())), "", hold)
	if defect != "" {
		c.Outcome = cmp.Or(c.Outcome, &scenario.Outcome{})
		c.Outcome.Fail = &scenario.Failure{Phase: scenario.Validation, Message: defect}
	}
	if c.Outcome != nil {
		c.Load = c.Outcome.Load
	}
	c.enter(e, Starting, "", "", c.Outcome.Label())

	groups, fleets, steps := in.Instances.InstanceGroups, in.Instances.InstanceFleets, in.Steps
	in.Instances.InstanceGroups, in.Instances.InstanceFleets, in.Steps = nil, nil, nil
	for i := range groups {
		c.AddGroup(e, &groups[i])
	}
	for i := range fleets {
		c.AddFleet(e, &fleets[i])
	}
	c.AddSteps(e, steps, in.StepExecutionRoleArn)
	return c
}

func (c *Cluster) subject(kind scenario.Kind, name string) scenario.Subject {
	return scenario.Subject{Kind: kind, Name: name, Tag: c.Tag}
}

// enter changes the state, and records it.
func (c *Cluster) enter(e *lifecycle.Env, state, code, message, rule string) {
	c.State, c.Code, c.Message, c.Since = state, code, message, e.Now
	if c.Up() {
		// Steps tell their own story, so of the swings between RUNNING and WAITING only the last is kept.
		c.History = slices.DeleteFunc(c.History, func(m lifecycle.Mark) bool { return m.Of == "" && m.State == state && m.At > c.Ready })
	}
	if rule == "" && c.Outcome.Holds(state) {
		rule = c.Outcome.Rule
	}
	c.History.Note(lifecycle.Mark{At: e.Now, State: state, Why: message, Rule: rule})
	e.Emit(&clusterNotice{who: c.who(), state: state, code: code, message: message, afterSteps: c.StepsRan})
}

// Advance implements lifecycle.Machine. The order is what makes one moment's events read well:
// machines, then the cluster, then its work, then what reacts to the work.
func (c *Cluster) Advance(e *lifecycle.Env) bool {
	if c.Ended != 0 {
		if e.Expired(c.Ended.Add(Retention)) {
			e.Remove(c)
		}
		return false
	}
	if c.State == Terminating {
		return c.finishShutdown(e)
	}
	for _, p := range c.Pools {
		if p.advance(e, c) {
			return true
		}
	}
	if c.Ready == 0 {
		return c.advanceCancels(e) || c.advanceLaunch(e)
	}
	if c.advanceSteps(e) || c.advanceIdle(e) {
		return true
	}
	c.sample(e)
	return c.advanceScaling(e)
}

// Read notes that a client has looked at the cluster, which under instant timing hastens the end
// of one that terminates itself.
func (c *Cluster) Read(e *lifecycle.Env) {
	if c.FirstRead == 0 && !c.KeepsAlive() && !c.Ending() && e.ReadsCount() {
		c.FirstRead = e.Now
		e.Touch(c)
	}
}

// Release implements lifecycle.Releaser.
func (c *Cluster) Release(e *lifecycle.Env) bool {
	released := e.Release(c, c.Outcome)
	for _, p := range c.Pools {
		released = e.Release(c, p.Outcome) || released
	}
	return released
}

// leave is called by a guest that has ended.
func (c *Cluster) leave(e *lifecycle.Env, g guest) {
	c.guests = slices.DeleteFunc(c.guests, func(other guest) bool { return other == g })
	c.WorkEnded = e.Now
	e.Touch(c)
}

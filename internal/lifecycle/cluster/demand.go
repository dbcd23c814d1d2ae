package cluster

import (
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/emr/types"

	"github.com/fake-emr/fake-emr/internal/lifecycle"
	"github.com/fake-emr/fake-emr/internal/scenario"
)

// maxSamples is how much of its capacity's history a cluster keeps.
const maxSamples = 200

// Sample is a cluster's core and task capacity, and the demand on it, from a moment on.
type Sample struct {
	At               lifecycle.Time
	Capacity, Demand int
}

// SetLoad injects load or, given nil, lets demand follow the steps again.
func (c *Cluster) SetLoad(e *lifecycle.Env, load *scenario.Load) {
	c.Load = load
	e.Touch(c)
}

// injected returns the load that a running step's rule, or else the cluster, was given, or nil.
func (c *Cluster) injected() *scenario.Load {
	for _, s := range slices.Backward(c.active) {
		if s.State == Running && s.Outcome != nil && s.Outcome.Load != nil {
			return s.Outcome.Load
		}
	}
	return c.Load
}

// Unit names what the cluster's capacity and demand are counted in.
func (c *Cluster) Unit() types.ComputeLimitsUnitType {
	switch policy := c.Spec.ManagedScalingPolicy; {
	case policy != nil && policy.ComputeLimits != nil:
		return policy.ComputeLimits.UnitType
	case c.UsesFleets():
		return types.ComputeLimitsUnitTypeInstanceFleetUnits
	}
	return types.ComputeLimitsUnitTypeInstances
}

// worth is how many of the cluster's units one of the pool's is.
func (c *Cluster) worth(e *lifecycle.Env, p *Pool) int {
	if p.Group != nil && c.Unit() == types.ComputeLimitsUnitTypeVcpu {
		return int(typeInfo(e, *p.Group.InstanceType).VCPU)
	}
	return 1
}

// units adds up some amount over the core and task pools.
func (c *Cluster) units(e *lifecycle.Env, amount func(*Pool) Capacity) (total int) {
	for _, p := range c.Pools {
		if p.Role != Master {
			total += amount(p).Total() * c.worth(e, p)
		}
	}
	return total
}

func given(p *Pool) Capacity { return p.Given }

// Demand is the core and task capacity that the cluster's work needs. Unless it was injected, a
// cluster with steps needs the size that it was given and one more core node for each running
// or pending step, and one without steps needs nothing.
func (c *Cluster) Demand(e *lifecycle.Env) (units int, injected bool) {
	if load := c.injected(); load != nil && load.Demand != nil {
		return int(*load.Demand), true
	}
	if len(c.active) == 0 {
		return 0, false
	}
	node := 1
	if core := c.Pool(Core); core != nil && core.Fleet != nil {
		node = Weight(core.Fleet.InstanceTypeConfigs[0])
	} else if core != nil {
		node = c.worth(e, core)
	}
	return c.units(e, given) + node*len(c.active), false
}

// metric returns a CloudWatch metric of the cluster, or false if it has no data. One unit of
// demand counts as one container.
func (c *Cluster) metric(e *lifecycle.Env, name string) (float64, bool) {
	if load := c.injected(); load != nil {
		if value, ok := load.Metrics[name]; ok {
			return value, true
		}
	}
	demand, _ := c.Demand(e)
	capacity := c.units(e, (*Pool).Provisioned)
	allocated, pending := float64(min(demand, capacity)), float64(max(demand-capacity, 0))
	count := func(state string) (n float64) {
		for _, s := range c.active {
			if s.State == state {
				n++
			}
		}
		return n
	}
	nodes := func(role string) (n float64) {
		for _, p := range c.Pools {
			if p.Role == role {
				n += float64(p.Provisioned().Total())
			}
		}
		return n
	}
	switch name {
	case "YARNMemoryAvailablePercentage":
		if demand == 0 {
			return 100, true
		}
		return 100 * (1 - allocated/float64(max(capacity, 1))), true
	case "ContainerAllocated":
		return allocated, true
	case "ContainerPending":
		return pending, true
	case "ContainerPendingRatio":
		return pending / max(allocated, 1), true
	case "AppsRunning":
		return count(Running), true
	case "AppsPending":
		return count(Pending), true
	case "IsIdle":
		return float64(1 - min(demand, 1)), true
	case "CoreNodesRunning":
		return nodes(Core), true
	case "TaskNodesRunning":
		return nodes(Task), true
	}
	return 0, false
}

// Scales reports whether anything acts on the cluster's demand, or has set it.
func (c *Cluster) Scales() bool {
	return c.Spec.ManagedScalingPolicy != nil || c.injected() != nil || slices.ContainsFunc(c.Pools, func(p *Pool) bool { return p.Auto != nil })
}

// sample records a change in capacity or, where it matters, in demand.
func (c *Cluster) sample(e *lifecycle.Env) {
	now := Sample{At: e.Now, Capacity: c.units(e, (*Pool).Provisioned)}
	if c.Scales() && c.Ended == 0 {
		now.Demand, _ = c.Demand(e)
	}
	if n := len(c.Samples); n > 0 && c.Samples[n-1].At == e.Now {
		c.Samples = c.Samples[:n-1]
	}
	if n := len(c.Samples); n == 0 || c.Samples[n-1].Capacity != now.Capacity || c.Samples[n-1].Demand != now.Demand {
		c.Samples = lifecycle.Recent(c.Samples, now, maxSamples)
	}
}

// advanceScaling lets managed scaling act if the cluster has it, and otherwise its groups' own policies.
func (c *Cluster) advanceScaling(e *lifecycle.Env) bool {
	if policy := c.Spec.ManagedScalingPolicy; policy != nil && policy.ComputeLimits != nil {
		return c.advanceManaged(e, policy.ComputeLimits)
	}
	c.Wish = 0
	return slices.ContainsFunc(c.Pools, func(p *Pool) bool { return p.Auto != nil && p.Auto.evaluate(e, c, p) })
}

package cluster

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fake-emr/fake-emr/internal/lifecycle"
	"github.com/fake-emr/fake-emr/internal/scenario"
)

// DefaultSpotResizeMinutes is the timeout that AWS reports for a fleet that was given none.
const DefaultSpotResizeMinutes = 60

func (p *Pool) needsResize(e *lifecycle.Env, c *Cluster) bool {
	have := p.planned()
	if have[OnDemand] < p.Want[OnDemand] || have[Spot] < p.Want[Spot] || slices.ContainsFunc(p.Batches, Batch.changing) {
		return true
	}
	_, count := p.surplus(e, c, have)
	return count > 0
}

// reconcile requests or gives up some instances, on the way to the wanted capacity.
func (p *Pool) reconcile(e *lifecycle.Env, c *Cluster) bool {
	have := p.planned()
	for market := range have {
		if short := p.Want[market] - have[market]; short > 0 {
			p.request(e, c, Market(market), short)
			return true
		}
	}
	first, count := p.surplus(e, c, have)
	if count == 0 {
		return false
	}
	if b := p.isolate(first, count); b.State == Running {
		b.Leaving = e.Now
	} else {
		p.abandon(e, func(other *Batch) bool { return other.First == first })
	}
	return true
}

// surplus returns a range of instances that can go without taking the pool below its target:
// those that the shrink policy names, and then the newest that it does not protect.
func (p *Pool) surplus(e *lifecycle.Env, c *Cluster, have Capacity) (first, count int) {
	if have == p.Want {
		return 0, 0
	}
	var doomed, protected []int
	if p.Shrink != nil && p.Shrink.InstanceResizePolicy != nil {
		doomed = c.ordinals(e, p, p.Shrink.InstanceResizePolicy.InstancesToTerminate)
		protected = c.ordinals(e, p, p.Shrink.InstanceResizePolicy.InstancesToProtect)
	}
	for _, b := range slices.Backward(p.Batches) {
		spare := (have[b.Market] - p.Want[b.Market]) / b.Weight
		if !b.staying() || spare <= 0 {
			continue
		}
		if i, _ := slices.BinarySearch(doomed, b.First); i < len(doomed) && doomed[i] < b.First+b.Count {
			return doomed[i], 1
		}
		if count == 0 {
			first, count = lastRun(b, spare, protected)
		}
	}
	return first, count
}

// lastRun returns the batch's last run of at most limit ordinals that has no protected one.
func lastRun(b Batch, limit int, protected []int) (first, count int) {
	end := b.First + b.Count
	first = max(b.First, end-limit)
	for _, ordinal := range slices.Backward(protected) {
		if ordinal == end-1 && end > b.First {
			end--
			first = max(b.First, end-limit)
		} else if first <= ordinal && ordinal < end {
			first = ordinal + 1
		}
	}
	return first, end - first
}

// short reports whether a rule says that such instances cannot be had.
func (c *Cluster) short(p *Pool, instanceType string, market Market) bool {
	for _, o := range []*scenario.Outcome{c.Outcome, p.Outcome} {
		if o != nil && o.NoCapacity != nil && scenario.Glob(o.NoCapacity.InstanceType, instanceType) && scenario.Glob(o.NoCapacity.Market, market.String()) {
			return true
		}
	}
	return false
}

func (c *Cluster) canFulfil(p *Pool, b *Batch) bool {
	return !c.short(p, b.Type, b.Market) && !c.failsAt(scenario.Validation)
}

// timeOut applies a fleet's launch or resize timeout to the instances that cannot be had.
func (p *Pool) timeOut(e *lifecycle.Env, c *Cluster) bool {
	if p.Fleet == nil {
		return false
	}
	for _, b := range p.Batches {
		minutes := p.timeoutMinutes(b.Market)
		if b.State != Awaiting || minutes == 0 || !c.short(p, b.Type, b.Market) || !e.Reached(b.Created.AddMinutes(minutes)) {
			continue
		}
		rule := cmp.Or(p.Outcome.Label(), c.Outcome.Label())
		if p.Ready == 0 && p.Fleet.LaunchSpecifications.SpotSpecification.TimeoutAction == "TERMINATE_CLUSTER" {
			c.Terminate(e, fleetTimeout, fmt.Sprintf("Spot capacity for instance fleet %s could not be provisioned within %d minutes.", p.ID, minutes), rule)
			return true
		}
		p.abandon(e, func(other *Batch) bool { return other.First == b.First })
		missing := max(p.Want[b.Market]-p.planned()[b.Market], 0)
		p.Want[b.Market] -= missing
		message := fmt.Sprintf("Provisioning of %d %s units stopped after %d minutes.", missing, b.Market, minutes)
		if p.Ready == 0 {
			p.Want[OnDemand] += missing
			message += " On-Demand instances take their place."
		}
		c.notify(e, p, message, rule)
		return true
	}
	return false
}

// timeoutMinutes is how long the fleet waits for instances in a market, or zero for ever.
func (p *Pool) timeoutMinutes(market Market) int64 {
	var minutes *int32
	switch launch, resize := p.Fleet.LaunchSpecifications, p.Fleet.ResizeSpecifications; {
	case p.Ready == 0:
		if market == Spot && launch != nil && launch.SpotSpecification != nil {
			minutes = launch.SpotSpecification.TimeoutDurationMinutes
		}
	case market == Spot:
		if resize == nil || resize.SpotResizeSpecification == nil || resize.SpotResizeSpecification.TimeoutDurationMinutes == nil {
			return DefaultSpotResizeMinutes
		}
		minutes = resize.SpotResizeSpecification.TimeoutDurationMinutes
	case resize != nil && resize.OnDemandResizeSpecification != nil:
		minutes = resize.OnDemandResizeSpecification.TimeoutDurationMinutes
	}
	if minutes == nil {
		return 0
	}
	return int64(*minutes)
}

// notify records something that happened to a pool without changing its state.
func (c *Cluster) notify(e *lifecycle.Env, p *Pool, message, rule string) {
	c.History.Note(lifecycle.Mark{At: e.Now, Of: p.ID, State: p.State, Why: message, Rule: rule})
	e.Emit(&statusNotice{who: c.who(), poolID: p.ID, fleet: p.Fleet != nil, message: message})
}

package cluster

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/emr/types"

	"github.com/fake-emr/fake-emr/internal/lifecycle"
)

// MaxInstances is the most instances in one group or fleet. AWS's own quota is 2,000.
const MaxInstances = 100_000

// plan is the targets that managed scaling would give a cluster's pools.
type plan struct {
	slots                 []slot
	total, core, onDemand int // in the policy's units
}

// slot is one market of one pool.
type slot struct {
	pool   *Pool
	market Market
	worth  int
	size   int
}

// newPlan lists the slots in AWS's order of growth: core before task, and On-Demand before Spot.
// Shrinking takes them backwards.
func (c *Cluster) newPlan(e *lifecycle.Env) *plan {
	pl := &plan{}
	for _, role := range []string{Core, Task} {
		for _, market := range []Market{OnDemand, Spot} {
			for _, p := range c.Pools {
				if p.Role == role && (p.Fleet != nil || p.Market() == market) {
					pl.slots = append(pl.slots, slot{pool: p, market: market, worth: c.worth(e, p)})
					pl.move(len(pl.slots)-1, p.Target[market])
				}
			}
		}
	}
	return pl
}

func (pl *plan) move(i, by int) {
	s := &pl.slots[i]
	s.size += by
	pl.total += by * s.worth
	if s.pool.Role == Core {
		pl.core += by * s.worth
	}
	if s.market == OnDemand {
		pl.onDemand += by * s.worth
	}
}

// add grows a slot by as much of the amount as the limits leave room for.
func (pl *plan) add(i, amount int, limits *types.ComputeLimits) {
	limit := func(own *int32) int { return int(*cmp.Or(own, limits.MaximumCapacityUnits)) }
	s, room := pl.slots[i], limit(nil)-pl.total
	if s.pool.Role == Core {
		room = min(room, limit(limits.MaximumCoreCapacityUnits)-pl.core)
	}
	if s.market == OnDemand {
		room = min(room, limit(limits.MaximumOnDemandCapacityUnits)-pl.onDemand)
	}
	pl.move(i, max(min(amount, room/s.worth, MaxInstances-s.size), 0))
}

func (pl *plan) grow(goal int, limits *types.ComputeLimits) {
	for i, s := range pl.slots {
		pl.add(i, (goal-pl.total+s.worth-1)/s.worth, limits)
	}
}

// restore goes back to the sizes that the pools were given, as far as the limits allow: a user may
// resize past them, but scaling never does.
func (pl *plan) restore(limits *types.ComputeLimits) {
	for i, s := range pl.slots {
		pl.move(i, min(s.pool.Given[s.market]-s.size, 0))
	}
	for i, s := range pl.slots {
		pl.add(i, s.pool.Given[s.market]-s.size, limits)
	}
	pl.grow(int(*limits.MinimumCapacityUnits), limits)
}

// shrink keeps one core node, and with keepGiven takes back only what scaling added. A node that
// is too large to go keeps those ahead of it too, unless the cluster is above its maximum.
func (pl *plan) shrink(goal, high int, keepGiven bool) {
	for i, s := range slices.Backward(pl.slots) {
		spare := s.size
		if keepGiven {
			spare -= s.pool.Given[s.market]
		}
		if s.pool.Role == Core {
			spare = min(spare, pl.core/s.worth-1)
		}
		unneeded := (pl.total - goal) / s.worth
		if pl.move(i, -max(min(spare, unneeded), 0)); unneeded < spare && pl.total <= high {
			return
		}
	}
}

func (pl *plan) changes() bool {
	return slices.ContainsFunc(pl.slots, func(s slot) bool { return s.size != s.pool.Target[s.market] })
}

func (c *Cluster) advanceManaged(e *lifecycle.Env, limits *types.ComputeLimits) bool {
	low, high := int(*limits.MinimumCapacityUnits), int(*limits.MaximumCapacityUnits)
	demand, injected := c.Demand(e)
	pl := c.newPlan(e)
	before, goal := pl.total, min(max(demand, low), high)
	why := fmt.Sprintf("demand is %d and the limits are %d to %d", demand, low, high)
	switch size := c.units(e, given); {
	case !injected && goal <= size:
		// Without injected load a cluster rests at the size that it was given, so that Terraform's plan stays empty.
		pl.restore(limits)
		why = "the work needs no more than the size that the cluster was given"
	case goal > before:
		pl.grow(goal, limits)
	default:
		pl.shrink(goal, high, !injected)
	}
	if !pl.changes() {
		c.Wish = 0
		return false
	}
	wish, delay, verb := 1, e.Timing.ScaleOut, "out"
	if pl.total < before {
		wish, delay, verb = -1, e.Timing.ScaleIn, "in"
	}
	if c.Wish != wish {
		c.Wish, c.WishSince = wish, e.Now
	}
	if !e.Reached(c.WishSince.Add(delay)) {
		return false
	}
	c.Wish = 0
	c.announceScaling(e, nil, before, pl.total, fmt.Sprintf("Managed scaling is scaling %s from %d to %d %s: %s.", verb, before, pl.total, c.Unit(), why))
	for _, s := range pl.slots {
		if size := s.pool.Target; size[s.market] != s.size {
			size[s.market] = s.size
			s.pool.retarget(e, c, size)
		}
	}
	return true
}

// announceScaling records why a policy acted: a group's own, or with no pool the managed one.
func (c *Cluster) announceScaling(e *lifecycle.Env, p *Pool, from, to int, message string) {
	notice := &scalingNotice{who: c.who(), from: from, to: to, unit: string(c.Unit()), message: message}
	if p != nil {
		notice.poolID = p.ID
	}
	c.History.Note(lifecycle.Mark{At: e.Now, Of: notice.poolID, State: "SCALING", Why: message})
	e.Emit(notice)
}

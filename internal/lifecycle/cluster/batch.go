package cluster

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fake-emr/fake-emr/internal/lifecycle"
)

// Awaiting is the state of an instance that has been requested and does not exist yet.
const Awaiting = "AWAITING_FULFILLMENT"

const (
	instanceTerminated = "Instance was terminated."
	// InstanceRetention is how long AWS lists an instance after it has ended.
	InstanceRetention = 30 * lifecycle.Day
	// maxEndedBatches bounds the history of a pool that keeps resizing.
	maxEndedBatches = 200
)

// Batch is instances that were launched together and have fared alike. Their ids and addresses
// are derived from their ordinals, so a thousand cost no more than one.
type Batch struct {
	First, Count int
	Type         string
	Market       Market
	Weight       int
	Volumes      int
	Status
	Created lifecycle.Time
	// Leaving is when a shrink chose these instances.
	Leaving   lifecycle.Time
	Unhealthy bool
}

func (b Batch) changing() bool { return b.Ended == 0 && (b.State != Running || b.Leaving != 0) }

// staying reports whether the batch counts towards its pool's target.
func (b *Batch) staying() bool { return b.Ended == 0 && b.Leaving == 0 }

func (b *Batch) enter(e *lifecycle.Env, state string) { b.State, b.Since = state, e.Now }

func (b *Batch) end(e *lifecycle.Env, code, message string) {
	b.enter(e, Terminated)
	b.Ended, b.Code, b.Message, b.Leaving = e.Now, code, message, 0
}

// Provisioned is the capacity that is running.
func (p *Pool) Provisioned() (have Capacity) {
	for i := range p.Batches {
		if b := &p.Batches[i]; b.State == Running {
			have[b.Market] += b.Count * b.Weight
		}
	}
	return have
}

// planned is the capacity that is running or on its way, and not leaving.
func (p *Pool) planned() (have Capacity) {
	for i := range p.Batches {
		if b := &p.Batches[i]; b.staying() {
			have[b.Market] += b.Count * b.Weight
		}
	}
	return have
}

// provisioned reports whether every instance has had its time to come up.
func (p *Pool) provisioned(e *lifecycle.Env) bool {
	for i := range p.Batches {
		if b := &p.Batches[i]; b.State == Awaiting || b.State == Provisioning && !e.Reached(b.Since.Add(e.Timing.Provision)) {
			return false
		}
	}
	return true
}

func (p *Pool) advanceBatches(e *lifecycle.Env, c *Cluster) (moved bool) {
	for i := range p.Batches {
		b := &p.Batches[i]
		after := func(d time.Duration) bool { return e.Reached(b.Since.Add(d)) }
		switch {
		case b.Leaving != 0:
			if !p.drained(e, c, b) {
				continue
			}
			b.end(e, "", instanceTerminated)
		case b.State == Awaiting && c.canFulfil(p, b) && after(e.Timing.Fulfil):
			b.enter(e, Provisioning)
		case b.State == Provisioning && c.Stage >= stageSoftware && after(e.Timing.Provision):
			b.enter(e, Bootstrapping)
		case b.State == Bootstrapping && c.Stage == stageUp && after(e.Timing.Bootstrap):
			b.enter(e, Running)
			b.Ready = e.Now
		default:
			continue
		}
		moved = true
	}
	if moved {
		p.forgetOldest(e)
	}
	return moved
}

// drained reports whether leaving instances are done. With a timeout in the shrink policy, they
// wait for running steps until it passes.
func (p *Pool) drained(e *lifecycle.Env, c *Cluster, b *Batch) bool {
	if !e.Reached(b.Leaving.Add(e.Timing.Shutdown)) {
		return false
	}
	if p.Shrink == nil || !slices.ContainsFunc(c.active, func(s *Step) bool { return s.State == Running }) {
		return true
	}
	timeout := p.Shrink.DecommissionTimeout
	if named := p.Shrink.InstanceResizePolicy; named != nil && named.InstanceTerminationTimeout != nil {
		timeout = named.InstanceTerminationTimeout
	}
	return timeout == nil || e.Reached(b.Leaving.AddSeconds(int64(*timeout)))
}

// abandon ends the live batches that match. Those that never came to exist leave no trace.
func (p *Pool) abandon(e *lifecycle.Env, match func(*Batch) bool) {
	p.Batches = slices.DeleteFunc(p.Batches, func(b Batch) bool { return b.State == Awaiting && match(&b) })
	for i := range p.Batches {
		if b := &p.Batches[i]; b.Ended == 0 && match(b) {
			b.end(e, "", instanceTerminated)
		}
	}
}

func (p *Pool) forgetOldest(e *lifecycle.Env) {
	if len(p.Batches) <= maxEndedBatches {
		return
	}
	excess := -maxEndedBatches
	for i := range p.Batches {
		if p.Batches[i].Ended != 0 {
			excess++
		}
	}
	p.Batches = slices.DeleteFunc(p.Batches, func(b Batch) bool {
		if b.Ended == 0 || excess <= 0 {
			return false
		}
		excess--
		p.PastHours += b.hours(e.Now)
		return true
	})
}

// isolate splits the batches so that a range of ordinals within one of them stands alone, and returns it.
// The pointer is good until the next change to the pool's batches.
func (p *Pool) isolate(first, count int) *Batch {
	i := slices.IndexFunc(p.Batches, func(b Batch) bool { return b.First <= first && first < b.First+b.Count })
	whole := p.Batches[i]
	before, middle, after := whole, whole, whole
	before.Count = first - whole.First
	middle.First, middle.Count = first, count
	after.First, after.Count = first+count, whole.Count-before.Count-count
	p.Batches = slices.Replace(p.Batches, i, i+1, slices.DeleteFunc([]Batch{before, middle, after}, func(b Batch) bool { return b.Count == 0 })...)
	if before.Count > 0 {
		i++
	}
	return &p.Batches[i]
}

// NormalizedHours is the cluster's NormalizedInstanceHours: every started hour of every instance
// that came up, weighted by its size.
func (c *Cluster) NormalizedHours(now lifecycle.Time) (hours int) {
	for _, p := range c.Pools {
		hours += p.PastHours
		for i := range p.Batches {
			hours += p.Batches[i].hours(now)
		}
	}
	return hours
}

// NextHour is when NormalizedHours next grows, if nothing else changes.
func (c *Cluster) NextHour(now lifecycle.Time) lifecycle.Time {
	next := lifecycle.Never
	for _, p := range c.Pools {
		for i := range p.Batches {
			if b := &p.Batches[i]; b.Ended == 0 {
				next = min(next, now.Add(time.Hour-now.Sub(b.Created)%time.Hour))
			}
		}
	}
	return next
}

func (b *Batch) hours(now lifecycle.Time) int {
	if b.Ready == 0 {
		return 0
	}
	if b.Ended != 0 {
		now = b.Ended
	}
	return b.Count * sizeFactor(b.Type) * int(now.Sub(b.Created)/time.Hour+1)
}

// sizeFactor is AWS's normalisation factor: 8 for an xlarge, and in proportion for the rest.
func sizeFactor(instanceType string) int {
	_, size, _ := strings.Cut(instanceType, ".")
	switch size {
	case "small":
		return 1
	case "medium":
		return 2
	case "large":
		return 4
	case "xlarge":
		return 8
	case "metal":
		return 192
	}
	multiple, _ := strconv.Atoi(strings.TrimFunc(size, func(r rune) bool { return r < '0' || r > '9' })) // 12xlarge, metal-24xl
	return 8 * max(multiple, 1)
}

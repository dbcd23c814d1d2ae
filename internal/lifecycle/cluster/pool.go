package cluster

import (
	"cmp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"

	"github.com/fake-emr/fake-emr/internal/lifecycle"
	"github.com/fake-emr/fake-emr/internal/scenario"
)

// The roles of a pool.
const (
	Master = "MASTER"
	Core   = "CORE"
	Task   = "TASK"
)

// The states of a pool that a cluster does not have.
const (
	Provisioning  = "PROVISIONING"
	Resizing      = "RESIZING"
	Reconfiguring = "RECONFIGURING"
	Suspended     = "SUSPENDED"
)

// Market indexes a Capacity.
type Market int

// The markets.
const (
	OnDemand Market = iota
	Spot
)

func (m Market) String() string { return [...]string{"ON_DEMAND", "SPOT"}[m] }

// Capacity is an amount in each market: instances for a group, units for a fleet.
type Capacity [2]int

// Total is the amount in both markets.
func (c Capacity) Total() int { return c[OnDemand] + c[Spot] }

// Pool is an instance group or an instance fleet. A group behaves as a fleet of one type, one
// market and weight 1.
type Pool struct {
	ID, Role string
	Status
	Created lifecycle.Time
	// One of Group and Fleet is set. Its sizes are as first requested: Target has the current ones.
	Group *types.InstanceGroupConfig
	Fleet *types.InstanceFleetConfig

	// Given is the size that the user last asked for, and Target is that as scaling has changed it.
	// Want is what is being provisioned, which differs from Target only after a timeout or a failure.
	Given, Target, Want Capacity
	Batches             []Batch
	// PastHours is the normalised hours of batches that are no longer kept.
	PastHours int

	// Outcome is what the rules said of the resize or reconfiguration under way.
	Outcome *scenario.Outcome
	Shrink  *types.ShrinkPolicy
	Config  *Reconfiguration
	Auto    *AutoScaling
}

// Name is the pool's name, if it has one.
func (p *Pool) Name() string {
	if p.Fleet != nil {
		return aws.ToString(p.Fleet.Name)
	}
	return aws.ToString(p.Group.Name)
}

// Market is a group's market.
func (p *Pool) Market() Market {
	if p.Group.Market == types.MarketTypeSpot {
		return Spot
	}
	return OnDemand
}

// Pool returns the first pool with a role, or nil.
func (c *Cluster) Pool(role string) *Pool {
	return c.findPool(func(p *Pool) bool { return p.Role == role })
}

// PoolByID returns a pool, or nil.
func (c *Cluster) PoolByID(id string) *Pool {
	return c.findPool(func(p *Pool) bool { return p.ID == id })
}

func (c *Cluster) findPool(match func(*Pool) bool) *Pool {
	if i := slices.IndexFunc(c.Pools, match); i >= 0 {
		return c.Pools[i]
	}
	return nil
}

// AddGroup adds an instance group, and takes ownership of its configuration.
func (c *Cluster) AddGroup(e *lifecycle.Env, config *types.InstanceGroupConfig) *Pool {
	p := &Pool{Role: string(config.InstanceRole), Group: config}
	p.Given[p.Market()] = int(*config.InstanceCount)
	c.addPool(e, "ig-", p)
	if policy := config.AutoScalingPolicy; policy != nil {
		config.AutoScalingPolicy = nil
		c.PutAutoScaling(e, p, policy)
	}
	return p
}

// AddFleet adds an instance fleet, and takes ownership of its configuration.
func (c *Cluster) AddFleet(e *lifecycle.Env, config *types.InstanceFleetConfig) *Pool {
	p := &Pool{Role: string(config.InstanceFleetType), Fleet: config}
	p.Given = Capacity{int(aws.ToInt32(config.TargetOnDemandCapacity)), int(aws.ToInt32(config.TargetSpotCapacity))}
	c.addPool(e, "if-", p)
	return p
}

// addPool gives the pool an id from which its cluster can be found, since ModifyInstanceGroups need not name that.
func (c *Cluster) addPool(e *lifecycle.Env, prefix string, p *Pool) {
	c.Pools = append(c.Pools, p)
	p.ID, p.Created, p.Target, p.Want = e.IDs.EMR(prefix, c.Seq, len(c.Pools)), e.Now, p.Given, p.Given
	if c.Ready != 0 {
		p.Outcome = e.Decide(c.subject(scenario.Resize, p.Name()))
	}
	p.enter(e, c, Provisioning, "", "")
	e.Touch(c)
}

// Resize sets the size that the user asks for.
func (c *Cluster) Resize(e *lifecycle.Env, p *Pool, size Capacity) {
	p.Given = size
	p.retarget(e, c, size)
	e.Touch(c)
}

func (p *Pool) retarget(e *lifecycle.Env, c *Cluster, size Capacity) {
	p.Target, p.Want = size, size
	if p.State == Suspended {
		p.enter(e, c, Running, "", "")
	}
}

// enter changes the state, and records it.
func (p *Pool) enter(e *lifecycle.Env, c *Cluster, state, code, message string) {
	notice := &poolNotice{
		who: c.who(), id: p.ID, role: p.Role, before: p.State, state: state, reason: message, began: p.Since,
		target: p.Target, have: p.Provisioned(),
	}
	if p.Group != nil {
		notice.instanceType, notice.market = *p.Group.InstanceType, p.Market()
	}
	if state == Running && p.Ready == 0 {
		p.Ready, notice.began = e.Now, p.Created
	}
	p.State, p.Code, p.Message, p.Since = state, code, message, e.Now
	e.Emit(notice)
	if c.Ready != 0 && !c.Ending() { // a launch and a shutdown are the cluster's own story
		c.History.Note(lifecycle.Mark{At: e.Now, Of: p.ID, State: state, Why: cmp.Or(message, notice.summary()), Rule: p.Outcome.Label()})
	}
}

func (p *Pool) advance(e *lifecycle.Env, c *Cluster) bool {
	if p.Auto != nil && p.Auto.advance(e, c, p) {
		return true
	}
	switch p.State {
	case Running:
		return p.takeUpWork(e, c)
	case Reconfiguring:
		return p.advanceReconfiguration(e, c)
	case Suspended:
		return false
	}
	// A hold stops the instances where they are, but lets them be requested.
	if p.reconcile(e, c) || p.timeOut(e, c) {
		return true
	}
	if p.Outcome.Holds(p.State) {
		return false
	}
	if p.Outcome.Failure() != nil {
		return p.suspend(e, c)
	}
	switch {
	case p.State == Provisioning && c.Stage >= stageSoftware && p.provisioned(e):
		p.enter(e, c, Bootstrapping, "", "")
	case p.advanceBatches(e, c):
	case p.State != Provisioning && c.Stage == stageUp && !slices.ContainsFunc(p.Batches, Batch.changing):
		p.enter(e, c, Running, "", "")
		p.Outcome = nil
	default:
		return false
	}
	return true
}

// takeUpWork starts a resize or, failing that, a reconfiguration. Each waits for the other.
func (p *Pool) takeUpWork(e *lifecycle.Env, c *Cluster) bool {
	switch {
	case p.replaceUnhealthy(e, c):
	case p.needsResize(e, c):
		p.Outcome = e.Decide(c.subject(scenario.Resize, p.Name()))
		p.enter(e, c, Resizing, "", "")
	case p.Config != nil && p.Config.Pending:
		p.startReconfiguration(e, c)
	default:
		return false
	}
	return true
}

// suspend gives up on a resize whose instances keep failing to launch.
func (p *Pool) suspend(e *lifecycle.Env, c *Cluster) bool {
	if !e.Reached(p.Since.Add(e.Timing.Fulfil + e.Timing.Provision)) {
		return false
	}
	p.abandon(e, func(b *Batch) bool { return b.Ready == 0 })
	for i := range p.Batches {
		p.Batches[i].Leaving = 0
	}
	p.Want = p.Provisioned()
	p.enter(e, c, Suspended, instanceFailure, cmp.Or(p.Outcome.Fail.Message, "The resize was suspended because instances repeatedly failed to launch."))
	p.Outcome = nil
	return true
}

package cluster

import (
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/fake-emr/fake-emr/internal/lifecycle"
)

// Dismiss shrinks a group by particular instances. The group does not grow back.
func (c *Cluster) Dismiss(e *lifecycle.Env, p *Pool, instances []Instance) {
	size := p.Target
	change(instances, func(_ *Pool, b *Batch) {
		if b.Leaving == 0 {
			b.Leaving, size[b.Market] = e.Now, max(size[b.Market]-b.Count, 0)
		}
	})
	c.Resize(e, p, size)
}

// Lose ends instances at once, as a Spot reclaim or a hardware fault does. Their pools replace
// them, unless the cluster cannot go on.
func (c *Cluster) Lose(e *lifecycle.Env, instances []Instance, reclaimed bool, rule string) {
	message, suffix := "The instance failed.", ""
	if reclaimed {
		message, suffix = "The Spot Instance was reclaimed by EC2.", " due to Spot"
	}
	lost := map[*Pool]int{}
	change(instances, func(p *Pool, b *Batch) {
		b.end(e, instanceFailure, message)
		lost[p] += b.Count
	})
	for _, p := range c.Pools {
		if lost[p] > 0 {
			p.forgetOldest(e)
			c.notify(e, p, fmt.Sprintf("Instances lost: %d. %s", lost[p], message), rule)
		}
	}
	master, core := c.Pool(Master), c.Pool(Core)
	switch {
	case c.existing(nil) == 0:
		c.Terminate(e, instanceFailure, "All instances in the job flow are terminated", rule)
	case lost[master] > 0 && c.existing(master)*2 <= master.Target.Total(): // three primaries need two for a quorum
		c.Terminate(e, instanceFailure, "The master node was terminated", rule)
	case lost[core] > 0 && c.existing(core) == 0 && !c.Protected(): // HDFS went with them
		c.Terminate(e, instanceFailure, "All slaves in the job flow were terminated"+suffix, rule)
	}
	e.Touch(c)
}

// existing counts the instances of a pool, or of all.
func (c *Cluster) existing(within *Pool) (n int) {
	for _, p := range c.Pools {
		for i := range p.Batches {
			if b := &p.Batches[i]; b.Exists() && (within == nil || p == within) {
				n += b.Count
			}
		}
	}
	return n
}

// Sicken marks instances as unhealthy.
func (c *Cluster) Sicken(e *lifecycle.Env, instances []Instance, rule string) {
	change(instances, func(p *Pool, b *Batch) {
		b.Unhealthy = true
		c.notify(e, p, fmt.Sprintf("Instances unhealthy: %d.", b.Count), rule)
	})
	e.Touch(c)
}

// replaceUnhealthy retires unhealthy instances, which leaves the pool short and so resizes it.
func (p *Pool) replaceUnhealthy(e *lifecycle.Env, c *Cluster) (replaced bool) {
	for i := range p.Batches {
		if b := &p.Batches[i]; b.Unhealthy && b.Ended == 0 && aws.ToBool(c.Spec.Instances.UnhealthyNodeReplacement) {
			b.end(e, instanceFailure, "The instance was unhealthy, and was replaced.")
			replaced = true
		}
	}
	return replaced
}

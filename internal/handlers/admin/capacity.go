package admin

import (
	"cmp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/fake-emr/fake-emr/internal/control"
	"github.com/fake-emr/fake-emr/internal/engine"
	"github.com/fake-emr/fake-emr/internal/lifecycle/cluster"
)

func poolOf(k *cluster.Cluster, p *cluster.Pool) control.Pool {
	have := p.Provisioned()
	pool := control.Pool{
		ID: p.ID, Name: p.Name(), Role: p.Role, Fleet: p.Fleet != nil, Status: status(p.State, p.Message, p.Outcome.Label(), p.Since),
		OnDemand: control.Amount{Running: have[cluster.OnDemand], Target: p.Target[cluster.OnDemand]},
		Spot:     control.Amount{Running: have[cluster.Spot], Target: p.Target[cluster.Spot]},
	}
	if p.Group != nil {
		pool.Types = []string{aws.ToString(p.Group.InstanceType)}
	} else {
		for _, config := range p.Fleet.InstanceTypeConfigs {
			pool.Types = append(pool.Types, aws.ToString(config.InstanceType))
		}
	}
	for _, m := range slices.Backward(k.History) {
		if m.Of == p.ID && m.State == p.State && p.State != cluster.Running {
			pool.Why, pool.Rule = cmp.Or(pool.Why, m.Why), cmp.Or(pool.Rule, m.Rule)
			break
		}
	}
	if why, rule := shortage(k, p); why != "" {
		pool.Why, pool.Rule = why, rule
	} else if p.Outcome.Holds(p.State) {
		pool.Why, pool.Held = heldText(p.State), true
	}
	return pool
}

func capacityOf(tx *engine.Tx, k *cluster.Cluster) *control.Capacity {
	capacity := &control.Capacity{Unit: string(k.Unit()), Limits: limitsOf(k)}
	_, capacity.Injected = k.Demand(tx.Env)
	for _, s := range k.Samples {
		capacity.Samples = append(capacity.Samples, control.Sample{At: moment(s.At), Capacity: s.Capacity, Demand: s.Demand})
	}
	return capacity
}

// limitsOf returns managed scaling's limits, or else the range that the groups' own policies leave the cluster.
func limitsOf(k *cluster.Cluster) *control.Limits {
	if policy := k.Spec.ManagedScalingPolicy; policy != nil && policy.ComputeLimits != nil {
		return &control.Limits{Min: int(aws.ToInt32(policy.ComputeLimits.MinimumCapacityUnits)), Max: int(aws.ToInt32(policy.ComputeLimits.MaximumCapacityUnits))}
	}
	limits, scales := control.Limits{}, false
	for _, p := range k.Pools {
		least, most := p.Target.Total(), p.Target.Total()
		if p.Auto != nil && p.Auto.State == cluster.Attached && p.Auto.Policy.Constraints != nil {
			constraints := p.Auto.Policy.Constraints
			least, most, scales = int(aws.ToInt32(constraints.MinCapacity)), int(aws.ToInt32(constraints.MaxCapacity)), true
		}
		if p.Role != cluster.Master {
			limits.Min, limits.Max = limits.Min+least, limits.Max+most
		}
	}
	if !scales {
		return nil
	}
	return &limits
}

// instances answers with a page of a cluster's instances: those that have not ended or, with ?all, every one.
func (a *API) instances(r *request) (any, error) {
	limit, err := r.limit()
	all, flagErr := r.flag("all")
	if err = cmp.Or(err, flagErr); err != nil {
		return nil, err
	}
	var answer control.Instances
	err = act(r, "a cluster", func(tx *engine.Tx, k *cluster.Cluster) error {
		scope := engine.Scope{List: "instances", Owner: k.Seq}
		from, _, ok := scope.Parse(new(r.URL.Query().Get("marker")))
		if !ok {
			return badMarker()
		}
		for i := range k.Instances(tx.Env, int(from), func(_ *cluster.Pool, b *cluster.Batch) bool { return all || b.Ended == 0 }) {
			if len(answer.Items) == limit {
				answer.Next = *scope.Marker(uint64(i.Ordinal), 1)
				break
			}
			answer.Items = append(answer.Items, instanceOf(i))
		}
		return nil
	})
	return answer, err
}

func instanceOf(i cluster.Instance) control.Instance {
	instance := control.Instance{Pool: i.Pool.ID, Role: i.Pool.Role, Type: i.Type, Market: i.Market.String(), Status: status(i.State, i.Message, "", i.Since)}
	if i.State != cluster.Awaiting {
		instance.ID, instance.Address = i.EC2ID(), i.PrivateIP().String()
	}
	switch {
	case i.Ended != 0:
	case i.Leaving != 0:
		instance.Why = "Being removed by a resize."
	case i.Unhealthy:
		instance.Why = "Marked unhealthy."
	}
	return instance
}

package admin

import (
	"net/http"

	"github.com/fake-emr/fake-emr/internal/control"
	"github.com/fake-emr/fake-emr/internal/engine"
	"github.com/fake-emr/fake-emr/internal/handlers"
	"github.com/fake-emr/fake-emr/internal/lifecycle/cluster"
	"github.com/fake-emr/fake-emr/internal/scenario"
)

// onCluster runs fn on the live cluster that the path names.
func (r *request) onCluster(fn func(*engine.Tx, *cluster.Cluster) error) error {
	return act(r, "a cluster", func(tx *engine.Tx, k *cluster.Cluster) error {
		if k.Ending() {
			return conflict("%s is %s", k.ID, k.State)
		}
		return fn(tx, k)
	})
}

// mishap is something that can befall instances.
type mishap int

const (
	reclaim mishap = iota
	kill
	sicken
)

func (m mishap) strike(r *request) (any, error) {
	var in control.Nodes
	if err := r.decode(&in); err != nil {
		return nil, err
	}
	var lost control.Lost
	err := r.onCluster(func(tx *engine.Tx, k *cluster.Cluster) error {
		victims, err := m.choose(tx, k, in)
		if err != nil {
			return err
		}
		lost.Instances = handlers.Map(victims, cluster.Instance.EC2ID)
		if m == sicken {
			k.Sicken(tx.Env, victims, byHand)
		} else {
			k.Lose(tx.Env, victims, m == reclaim, byHand)
		}
		return nil
	})
	return lost, err
}

func (m mishap) choose(tx *engine.Tx, k *cluster.Cluster, in control.Nodes) ([]cluster.Instance, error) {
	named := len(in.Instances) > 0
	switch {
	case in.Count < 0 || in.Count > 0 && (m != reclaim || named):
		return nil, badRequest("count is for a reclaim that names no instances, and must be positive")
	case in.Primary && (m != kill || named):
		return nil, badRequest("primary is for a kill that names no instances")
	case in.Primary:
		if primary, ok := k.Primary(tx.Env); ok && primary.Exists() {
			return []cluster.Instance{primary}, nil
		}
		return nil, conflict("%s has no primary node yet", k.ID)
	case named:
		return m.find(tx, k, in.Instances)
	case m != reclaim:
		return nil, badRequest(`name the instances, as in {"instances": ["i-…"]}`)
	}
	var spot []cluster.Instance
	for instance := range k.Instances(tx.Env, 0, func(_ *cluster.Pool, b *cluster.Batch) bool { return b.Exists() && b.Market == cluster.Spot }) {
		spot = append(spot, instance)
	}
	if len(spot) < max(in.Count, 1) {
		return nil, conflict("%s has %d Spot instances", k.ID, len(spot))
	}
	if in.Count > 0 {
		spot = spot[len(spot)-in.Count:]
	}
	return spot, nil
}

func (m mishap) find(tx *engine.Tx, k *cluster.Cluster, ids []string) ([]cluster.Instance, error) {
	found, missing := k.FindInstances(tx.Env, nil, ids)
	if missing != "" {
		return nil, control.Errorf(http.StatusNotFound, "%s has no live instance %.80s", k.ID, missing)
	}
	for _, instance := range found {
		if m == reclaim && instance.Market != cluster.Spot {
			return nil, badRequest("%s is not a Spot instance; kill can take it", instance.EC2ID())
		}
		if m == sicken && instance.Pool.Role == cluster.Master {
			return nil, badRequest("%s is a primary node; only core and task nodes are replaced when unhealthy", instance.EC2ID())
		}
	}
	return found, nil
}

// load injects (PUT or POST) or clears (DELETE) a cluster's load.
func (a *API) load(r *request) (any, error) {
	var load *scenario.Load
	if r.Method != http.MethodDelete {
		load = &scenario.Load{}
		if err := r.decode(load); err != nil {
			return nil, err
		}
	}
	return done{}, r.onCluster(func(tx *engine.Tx, k *cluster.Cluster) error {
		k.SetLoad(tx.Env, load)
		return nil
	})
}

package reliability

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/fake-emr/fake-emr/internal/server"
	"github.com/fake-emr/fake-emr/internal/tour"
)

// capacity is a cluster's requested core and task capacity, in a policy's units.
type capacity struct{ total, core, onDemand int }

func capacityOf(t *testing.T, c tour.Client, cluster, unit string) (have capacity, lastPool string) {
	t.Helper()
	var list struct {
		InstanceGroups []struct {
			ID                                      string `json:"Id"`
			InstanceGroupType, InstanceType, Market string
			RequestedInstanceCount                  int
		}
		InstanceFleets []struct {
			InstanceFleetType                          string
			TargetOnDemandCapacity, TargetSpotCapacity int
		}
	}
	operation := map[bool]string{true: "ListInstanceFleets", false: "ListInstanceGroups"}[unit == "InstanceFleetUnits"]
	check(t, json.Unmarshal([]byte(ok(t, c.Send(tour.OnCluster(operation, cluster))).Body), &list))
	add := func(role string, units int, onDemand bool) {
		if role == "MASTER" {
			return
		}
		have.total += units
		if role == "CORE" {
			have.core += units
		}
		if onDemand {
			have.onDemand += units
		}
	}
	for _, group := range list.InstanceGroups {
		worth := 1
		if unit == "VCPU" {
			worth = map[string]int{"m5.xlarge": 4, "c5.2xlarge": 8}[group.InstanceType]
		}
		add(group.InstanceGroupType, group.RequestedInstanceCount*worth, group.Market == "ON_DEMAND")
		if group.InstanceGroupType == "TASK" {
			lastPool = group.ID
		}
	}
	for _, fleet := range list.InstanceFleets {
		add(fleet.InstanceFleetType, fleet.TargetOnDemandCapacity, true)
		add(fleet.InstanceFleetType, fleet.TargetSpotCapacity, false)
	}
	return have, lastPool
}

// A cluster may start outside its limits. Scaling must never take it outside them, or further outside.
func TestScalingStaysWithinLimits(t *testing.T) {
	t.Parallel()
	moves := 0
	for seed := range *seeds * 8 {
		g, unit := newChooser(uint64(seed)), []string{"Instances", "VCPU", "InstanceFleetUnits", "custom"}[seed%4]
		_, c := start(t, server.Options{Timing: []string{"instant", "realistic"}[seed/4%2]})
		ok(t, c.Control(http.MethodPost, "clock/pause", ""))
		fleet := unit == "InstanceFleetUnits"
		cluster := ok(t, emr("RunJobFlow", `{"Name":"c","ReleaseLabel":"emr-7.9.0","Instances":{"KeepJobFlowAliveWhenNoSteps":true,%q:[%s,%s,%s]}}`,
			map[bool]string{true: "InstanceFleets", false: "InstanceGroups"}[fleet], g.pool("MASTER", fleet), g.pool("CORE", fleet), g.pool("TASK", fleet))(c)).Text("JobFlowId")
		given, task := capacityOf(t, c, cluster, unit)

		var limits struct{ MinimumCapacityUnits, MaximumCapacityUnits, MaximumCoreCapacityUnits, MaximumOnDemandCapacityUnits int }
		if unit == "custom" { // the limits are on the task group alone
			low, high := g.IntN(3), 3+g.IntN(20)
			limits.MinimumCapacityUnits, limits.MaximumCapacityUnits, limits.MaximumOnDemandCapacityUnits = given.core+low, given.core+high, given.core+high
			ok(t, emr("PutAutoScalingPolicy", `{"ClusterId":%q,"InstanceGroupId":%q,"AutoScalingPolicy":%s}`, cluster, task, g.customPolicy(low, high))(c))
		} else {
			text := g.limits(unit)
			check(t, json.Unmarshal([]byte(text), &limits))
			ok(t, emr("PutManagedScalingPolicy", `{"ClusterId":%q,"ManagedScalingPolicy":{"ComputeLimits":%s}}`, cluster, text)(c))
		}
		before := given
		for range 30 {
			switch g.IntN(4) {
			case 0:
				ok(t, c.Send(tour.AddSteps(cluster, 1+g.IntN(5))))
			case 1:
				ok(t, c.Control(http.MethodDelete, "resources/"+cluster+"/load", ""))
			default:
				ok(t, post("resources/"+cluster+"/load", `{"demand":%d}`, g.IntN(50))(c))
			}
			advance(t, c, fmt.Sprint(g.IntN(30), "m"))
			now, _ := capacityOf(t, c, cluster, unit)
			if now.total > max(limits.MaximumCapacityUnits, given.total) || now.total < min(limits.MinimumCapacityUnits, given.total) ||
				now.core > max(limits.MaximumCoreCapacityUnits, given.core) || now.onDemand > max(limits.MaximumOnDemandCapacityUnits, given.onDemand) || now.core < 1 {
				t.Fatalf("seed %d, %s: given %+v with limits %+v, it went to %+v", seed, unit, given, limits, now)
			}
			if now != before {
				moves++
			}
			before = now
		}
	}
	if moves < *seeds*20 {
		t.Errorf("capacity moved only %d times: too few to prove anything", moves)
	}
}

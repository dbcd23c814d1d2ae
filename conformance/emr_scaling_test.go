package conformance

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/emr"

	"github.com/fake-emr/fake-emr/emrtest"
)

var scalingUpdate = flag.Bool("update", false, "rewrite the timelines in testdata")

// scalingTimeline writes down what a test does to a cluster, and how the cluster scales.
type scalingTimeline struct {
	*world
	id    string
	start time.Time
	seen  int
	lines []string
}

func (w *world) scalingStart(edits ...clusterEdit) *scalingTimeline {
	id := w.clusterLaunch(edits...)
	start := w.fake.Advance(time.Hour).Now
	return &scalingTimeline{world: w, id: id, start: start.Truncate(time.Second), seen: len(w.fake.EventsOf(id))}
}

func (s *scalingTimeline) note(at time.Time, format string, args ...any) {
	s.lines = append(s.lines, fmt.Sprintf("%8s  ", at.Truncate(time.Second).Sub(s.start))+fmt.Sprintf(format, args...)+"\n")
}

// wait notes what has just been done, and then what follows.
func (s *scalingTimeline) wait(done string, duration time.Duration) {
	s.note(s.fake.Clock().Now, "> %s", done)
	s.fake.Advance(duration)
	events := s.fake.EventsOf(s.id)
	for _, event := range events[s.seen:] {
		switch d := event.Detail; event.DetailType {
		case groupChange:
			s.note(event.Time, "%s %s group %s with %s of %s", d["instanceGroupType"], d["market"], d["state"], d["runningInstanceCount"], d["requestedInstanceCount"])
		case fleetChange:
			s.note(event.Time, "%s fleet %s with On-Demand %s of %s, Spot %s of %s", d["instanceFleetType"], d["state"],
				d["provisionedOnDemandCapacity"], d["targetOnDemandCapacity"], d["provisionedSpotCapacity"], d["targetSpotCapacity"])
		case stepChange:
			s.note(event.Time, "step %s %s", d["name"], d["state"])
		case "EMR Managed Scaling Action", "EMR Auto Scaling Action":
			s.note(event.Time, "%s", regexp.MustCompile(`ig-\w+`).ReplaceAllString(d["message"].(string), "ig-…"))
		}
	}
	s.seen = len(events)
}

func (s *scalingTimeline) demand(units int32) {
	s.fake.SetLoad(s.id, emrtest.Load{Demand: &units})
	s.wait(fmt.Sprint("demand ", units), time.Hour)
}

func (s *scalingTimeline) matches(name string) {
	s.Helper()
	file := filepath.Join("testdata", "scaling-"+name+".txt")
	if *scalingUpdate {
		s.ok(os.WriteFile(file, []byte(strings.Join(s.lines, "")), 0o644))
		return
	}
	s.equal(strings.Join(s.lines, ""), string(must(os.ReadFile(file))))
}

func TestScalingInInstances(t *testing.T) {
	runPaused(t, func(w *world) {
		s := w.scalingStart(scalingManaged(scalingLimits("Instances", 2, 12, 4, 6)), clusterGroups(groupConfig("CORE", 2), groupOfSpot("TASK", 0), groupConfig("TASK", 0)))
		for _, units := range []int32{4, 8, 100, 5, 0} {
			s.demand(units)
		}
		s.matches("instances")
	})
}

func TestScalingInVCPUs(t *testing.T) {
	runPaused(t, func(w *world) {
		big := groupOfSpot("TASK", 0)
		big.InstanceType = new("m5.4xlarge")
		s := w.scalingStart(scalingManaged(scalingLimits("VCPU", 8, 60, 16, 16)), clusterGroups(groupConfig("CORE", 2), big))
		for _, units := range []int32{13, 20, 100, 0} {
			s.demand(units)
		}
		s.matches("vcpu")
	})
}

func TestScalingInFleetUnits(t *testing.T) {
	runPaused(t, func(w *world) {
		offer := fleetOffer("m5.2xlarge", 2)
		s := w.scalingStart(scalingManaged(scalingLimits("InstanceFleetUnits", 2, 20, 4, 8)), clusterFleets(fleetConfig("CORE", 2, 0, offer), fleetConfig("TASK", 0, 0, offer)))
		for _, units := range []int32{6, 100, 10, 0} {
			s.demand(units)
		}
		s.matches("fleet-units")
	})
}

func TestScalingFollowsSteps(t *testing.T) {
	runPaused(t, func(w *world) {
		w.fake.AddRules(
			clusterRule("", "heavy", emrtest.Rule{Duration: emrtest.Duration(20 * time.Minute), Load: &emrtest.Load{Demand: new(int32(9))}}),
			emrtest.Rule{Duration: emrtest.Duration(20 * time.Minute)},
		)
		s := w.scalingStart(scalingManaged(scalingLimits("Instances", 1, 10)))
		w.stepAdd(s.id, stepNamed("a"), stepNamed("heavy"), stepNamed("c"))
		s.wait("three steps", 2*time.Hour)
		s.matches("steps")
	})
}

func TestScalingByCustomRules(t *testing.T) {
	runPaused(t, func(w *world) {
		out := scalingRule("out", "YARNMemoryAvailablePercentage", "LESS_THAN", 15, "CHANGE_IN_CAPACITY", 3)
		out.Trigger.CloudWatchAlarmDefinition.EvaluationPeriods, out.Action.SimpleScalingPolicyConfiguration.CoolDown = new(int32(2)), new(int32(900))
		task := groupConfig("TASK", 2)
		task.AutoScalingPolicy = scalingRules(1, 9,
			scalingRule("burst", "QueueDepth", "GREATER_THAN_OR_EQUAL", 100, "EXACT_CAPACITY", 6), out,
			scalingRule("in", "YARNMemoryAvailablePercentage", "GREATER_THAN", 75, "PERCENT_CHANGE_IN_CAPACITY", -50),
		)
		s := w.scalingStart(clusterGroups(groupConfig("CORE", 2), task))
		w.fake.SetLoad(s.id, emrtest.Load{Demand: new(int32(50))})
		s.wait("demand 50, for less than two periods", 9*time.Minute)
		s.demand(3)
		s.demand(50)
		s.demand(0)
		w.fake.SetLoad(s.id, emrtest.Load{Metrics: map[string]float64{"QueueDepth": 100, "YARNMemoryAvailablePercentage": 50}})
		s.wait("QueueDepth 100", time.Hour)
		w.fake.ClearLoad(s.id)
		s.wait("no load", time.Hour)
		s.matches("custom")
	})
}

func TestScalingLeavesAQuietClusterAlone(t *testing.T) {
	run(t, func(w *world) {
		ruled := groupConfig("CORE", 4)
		ruled.AutoScalingPolicy = scalingRules(1, 9,
			scalingRule("in", "YARNMemoryAvailablePercentage", "GREATER_THAN", 75, "", -1), scalingRule("out", "IsIdle", "GREATER_THAN", 0, "", 1))
		custom, managed := w.clusterLaunch(clusterGroups(ruled)), w.clusterLaunch(clusterGroups(groupConfig("CORE", 4)), scalingManaged(scalingLimits("Instances", 1, 9)))
		w.fake.Advance(30 * 24 * time.Hour)
		for _, id := range []string{custom, managed} {
			w.clusterWent(*w.groupGet(id, "core").Id, groupChange, "PROVISIONING BOOTSTRAPPING RUNNING")
		}
		w.equal(w.fake.Clock().Next.IsZero(), true)

		ruled.AutoScalingPolicy.Constraints.MinCapacity = new(int32(6))
		must(w.scalingAttach(custom, w.groupGet(custom, "core").Id, ruled.AutoScalingPolicy))
		w.ok(w.scalingPut(managed, scalingLimits("Instances", 6, 9)))
		w.groupIs(custom, "core", "RUNNING", 6, 6)
		w.groupIs(managed, "core", "RUNNING", 6, 6)
	})
}

func TestScalingNeverLeavesItsLimitsThoughAUserMay(t *testing.T) {
	run(t, func(w *world) {
		id := w.clusterLaunch(scalingManaged(scalingLimits("Instances", 1, 5)))
		w.ok(w.groupResize(w.groupGet(id, "core").Id, 8))
		w.groupIs(id, "core", "RUNNING", 8, 8)
		w.fake.SetLoad(id, emrtest.Load{Demand: new(int32(0))})
		w.groupIs(id, "core", "RUNNING", 1, 1)
		w.fake.ClearLoad(id)
		w.groupIs(id, "core", "RUNNING", 5, 5)
	})
}

func TestScalingStopsWithItsPolicy(t *testing.T) {
	run(t, func(w *world) {
		w.fake.AddRules(emrtest.Rule{Load: &emrtest.Load{Demand: new(int32(4))}})
		id := w.clusterLaunch(scalingManaged(scalingLimits("Instances", 1, 5)))
		w.groupIs(id, "core", "RUNNING", 4, 4)
		must(w.emr.RemoveManagedScalingPolicy(w.Context(), &emr.RemoveManagedScalingPolicyInput{ClusterId: &id}))
		w.fake.SetLoad(id, emrtest.Load{Demand: new(int32(1))})
		w.fake.Advance(time.Hour)
		w.groupIs(id, "core", "RUNNING", 4, 4)
	})
}

// Each metric gets a group whose rule fires only if the metric is at most its value, and one for below it.
func TestScalingMetricsFollowDemand(t *testing.T) {
	run(t, func(w *world) {
		w.fake.Pause()
		w.fake.AddRules(emrtest.Rule{Hold: "RUNNING"})
		for metric, value := range map[string]float64{
			"ContainerAllocated": 4, "ContainerPending": 6, "ContainerPendingRatio": 1.5, "YARNMemoryAvailablePercentage": 0,
			"AppsRunning": 1, "AppsPending": 2, "IsIdle": 0, "CoreNodesRunning": 3, "TaskNodesRunning": 1,
		} {
			below, atMost := groupConfig("CORE", 3), groupConfig("TASK", 1)
			below.AutoScalingPolicy = scalingRules(1, 4, scalingRule("a", metric, "LESS_THAN", value, "", 1))
			atMost.AutoScalingPolicy = scalingRules(1, 2, scalingRule("a", metric, "LESS_THAN_OR_EQUAL", value, "", 1))
			id := w.clusterLaunch(clusterGroups(below, atMost), clusterSteps(stepNamed("a"), stepNamed("b"), stepNamed("c")))
			w.fake.SetLoad(id, emrtest.Load{Demand: new(int32(10))})
			w.fake.Advance(5 * time.Minute)
			w.groupIs(id, "core", "RUNNING", 3, 3)
			w.groupIs(id, "task", "RUNNING", 2, 2)
		}
	})
}

func TestScalingAddsAFleetNodeForEachStep(t *testing.T) {
	run(t, func(w *world) {
		w.fake.Pause()
		id := w.clusterLaunch(clusterFleets(fleetConfig("CORE", 4, 0, fleetOffer("m5.xlarge", 4))), scalingManaged(scalingLimits("InstanceFleetUnits", 4, 40)))
		w.stepAdd(id, stepNamed("a"), stepNamed("b"))
		w.fleetIs(id, "core", "RUNNING", 12, 0)
		w.fake.Advance(time.Minute)
		w.fleetIs(id, "core", "RUNNING", 4, 0)
	})
}

func TestScalingKeepsABoundedHistoryAndEveryHour(t *testing.T) {
	run(t, func(w *world) {
		w.fake.Pause()
		task := groupConfig("TASK", 0)
		task.AutoScalingPolicy = scalingRules(0, 1,
			scalingRule("out", "TaskNodesRunning", "LESS_THAN", 1, "", 1), scalingRule("in", "TaskNodesRunning", "GREATER_THAN", 0, "", -1))
		id := w.clusterLaunch(clusterGroups(groupConfig("CORE", 1), task))
		w.fake.SetLoad(id, emrtest.Load{Demand: new(int32(0))})
		w.fake.Advance(50*time.Hour + time.Minute) // a node comes and goes every ten minutes
		w.equal(len(w.clusterNodes(emr.ListInstancesInput{ClusterId: &id, InstanceGroupId: w.groupGet(id, "task").Id})), 200)
		w.equal(*w.clusterGet(id).NormalizedInstanceHours, int32((2*51+300)*8))
	})
}

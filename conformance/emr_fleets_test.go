package conformance

import (
	"fmt"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"

	"github.com/fake-emr/fake-emr/emrtest"
)

// fleetSpot gives a fleet a Spot launch specification.
func fleetSpot(fleet types.InstanceFleetConfig, strategy types.SpotProvisioningAllocationStrategy, minutes int32, action types.SpotProvisioningTimeoutAction) types.InstanceFleetConfig {
	fleet.LaunchSpecifications = &types.InstanceFleetProvisioningSpecifications{
		SpotSpecification: &types.SpotProvisioningSpecification{AllocationStrategy: strategy, TimeoutDurationMinutes: &minutes, TimeoutAction: action},
	}
	return fleet
}

func fleetWhole() types.InstanceFleetConfig {
	ebs, _ := groupDisks()
	reservation := &types.OnDemandCapacityReservationOptions{
		CapacityReservationPreference: "open", UsageStrategy: "use-capacity-reservations-first", CapacityReservationResourceGroupArn: new("arn:aws:resource-groups:::group/g"),
	}
	fleet := fleetSpot(fleetConfig("TASK", 2, 4, types.InstanceTypeConfig{
		InstanceType: new("r5.xlarge"), WeightedCapacity: new(int32(2)), BidPrice: new("0.30"), BidPriceAsPercentageOfOnDemandPrice: new(80.5), Priority: new(1.5),
		CustomAmiId: new("ami-2"), Configurations: clusterConfigurations(), EbsConfiguration: ebs,
	}), "price-capacity-optimized", 20, "SWITCH_TO_ON_DEMAND")
	fleet.Name, fleet.Context, fleet.LaunchSpecifications.SpotSpecification.BlockDurationMinutes = new("whole"), new("context"), new(int32(60))
	fleet.LaunchSpecifications.OnDemandSpecification = &types.OnDemandProvisioningSpecification{AllocationStrategy: "lowest-price", CapacityReservationOptions: reservation}
	fleet.ResizeSpecifications = &types.InstanceFleetResizingSpecifications{
		OnDemandResizeSpecification: &types.OnDemandResizingSpecification{AllocationStrategy: "prioritized", TimeoutDurationMinutes: new(int32(30)), CapacityReservationOptions: reservation},
		SpotResizeSpecification:     &types.SpotResizingSpecification{AllocationStrategy: "CAPACITY_OPTIMIZED", TimeoutDurationMinutes: new(int32(10080))},
	}
	return fleet
}

// fleetListedWhole is how AWS lists fleetWhole, without its id and status.
func fleetListedWhole() types.InstanceFleet {
	in := fleetWhole()
	offer, launch := in.InstanceTypeConfigs[0], in.LaunchSpecifications
	_, devices := groupDisks()
	launch.SpotSpecification.AllocationStrategy, launch.OnDemandSpecification.AllocationStrategy = "PRICE_CAPACITY_OPTIMIZED", "LOWEST_PRICE"
	in.ResizeSpecifications.OnDemandResizeSpecification.AllocationStrategy = "PRIORITIZED"
	return types.InstanceFleet{
		Name: in.Name, InstanceFleetType: "TASK", Context: in.Context, LaunchSpecifications: launch, ResizeSpecifications: in.ResizeSpecifications,
		TargetOnDemandCapacity: in.TargetOnDemandCapacity, ProvisionedOnDemandCapacity: in.TargetOnDemandCapacity,
		TargetSpotCapacity: in.TargetSpotCapacity, ProvisionedSpotCapacity: in.TargetSpotCapacity,
		InstanceTypeSpecifications: []types.InstanceTypeSpecification{{
			InstanceType: offer.InstanceType, WeightedCapacity: offer.WeightedCapacity, Priority: offer.Priority, CustomAmiId: offer.CustomAmiId,
			BidPrice: offer.BidPrice, BidPriceAsPercentageOfOnDemandPrice: offer.BidPriceAsPercentageOfOnDemandPrice,
			Configurations: offer.Configurations, EbsBlockDevices: devices, EbsOptimized: new(true),
		}},
	}
}

func (w *world) fleetIsWhole(cluster string) {
	w.Helper()
	got := w.fleetGet(cluster, "whole")
	got.Id, got.Status = nil, nil
	w.equal(got, fleetListedWhole())
}

// fleetMix counts the running core instances, by market and type.
func (w *world) fleetMix(cluster string) map[string]int {
	mix := map[string]int{}
	for _, node := range w.clusterNodes(emr.ListInstancesInput{ClusterId: &cluster, InstanceFleetType: "CORE", InstanceStates: []types.InstanceState{"RUNNING"}}) {
		mix[string(node.Market)+" "+*node.InstanceType]++
	}
	return mix
}

func TestFleetReadsBackWhole(t *testing.T) {
	run(t, func(w *world) {
		added := w.clusterLaunch(clusterFleets(fleetConfig("CORE", 1, 0)))
		in := &emr.AddInstanceFleetInput{ClusterId: &added, InstanceFleet: new(fleetWhole())}
		w.clusterWhole(in)
		out := must(w.emr.AddInstanceFleet(w.Context(), in))
		w.equal(out, &emr.AddInstanceFleetOutput{ClusterId: &added, ClusterArn: w.clusterGet(added).ClusterArn, InstanceFleetId: w.fleetGet(added, "whole").Id})
		w.clusterMatches(*out.InstanceFleetId, "if-[0-9A-Z]{12,13}")

		whole, plain := fleetWhole(), fleetConfig("TASK", 0, 0)
		plain.Name, plain.LaunchSpecifications = whole.Name, whole.LaunchSpecifications
		modified := w.clusterLaunch(clusterFleets(fleetConfig("CORE", 1, 0), plain))
		change := types.InstanceFleetModifyConfig{
			InstanceFleetId: w.fleetGet(modified, "whole").Id, Context: whole.Context, InstanceTypeConfigs: whole.InstanceTypeConfigs,
			ResizeSpecifications: whole.ResizeSpecifications, TargetOnDemandCapacity: whole.TargetOnDemandCapacity, TargetSpotCapacity: whole.TargetSpotCapacity,
		}
		w.clusterWhole(change)
		w.ok(w.fleetModify(modified, change))
		w.restart()
		w.fleetIsWhole(added)
		w.fleetIsWhole(modified)
	})
}

func TestFleetDefaults(t *testing.T) {
	run(t, func(w *world) {
		core := fleetConfig("CORE", 2, 0, types.InstanceTypeConfig{InstanceType: new("m5d.xlarge")}, types.InstanceTypeConfig{InstanceType: new("c5d.xlarge"), BidPrice: new("0.5")})
		core.TargetSpotCapacity = nil
		got := w.fleetGet(w.clusterLaunch(clusterFleets(core)), "core")
		w.equal(got, types.InstanceFleet{
			Id: got.Id, Name: new("core"), InstanceFleetType: "CORE",
			Status:                 &types.InstanceFleetStatus{State: "RUNNING", StateChangeReason: &types.InstanceFleetStateChangeReason{Message: new("")}, Timeline: got.Status.Timeline},
			TargetOnDemandCapacity: new(int32(2)), ProvisionedOnDemandCapacity: new(int32(2)), TargetSpotCapacity: new(int32(0)), ProvisionedSpotCapacity: new(int32(0)),
			ResizeSpecifications: &types.InstanceFleetResizingSpecifications{SpotResizeSpecification: &types.SpotResizingSpecification{TimeoutDurationMinutes: new(int32(60))}},
			InstanceTypeSpecifications: []types.InstanceTypeSpecification{
				{InstanceType: new("m5d.xlarge"), WeightedCapacity: new(int32(1)), BidPriceAsPercentageOfOnDemandPrice: new(100.0), EbsBlockDevices: []types.EbsBlockDevice{}},
				{InstanceType: new("c5d.xlarge"), WeightedCapacity: new(int32(1)), BidPrice: new("0.5"), EbsBlockDevices: []types.EbsBlockDevice{}},
			},
		})
	})
}

func TestFleetLifecycle(t *testing.T) {
	runPaused(t, func(w *world) {
		id, launched := w.clusterLaunch(clusterFleets(fleetConfig("CORE", 4, 5, fleetOffer("m5.2xlarge", 2)))), w.clusterStamp()
		core := w.fleetGet(id, "core").Id
		w.fleetIs(id, "core", "PROVISIONING", 0, 0)
		w.invalidRequest(w.fleetResize(id, core, 1, 1), "An instance fleet may only be modified when the cluster is running or waiting.")
		w.fake.Advance(clusterBoot)
		w.fleetIs(id, "core", "RUNNING", 4, 6) // whole instances overshoot the target
		w.equal(w.fleetMix(id), map[string]int{"ON_DEMAND m5.2xlarge": 2, "SPOT m5.2xlarge": 3})

		w.ok(w.fleetResize(id, core, 4, 5))
		w.fleetIs(id, "core", "RUNNING", 4, 6)
		w.ok(w.fleetResize(id, core, 7, 1))
		resized := w.clusterStamp()
		w.fleetIs(id, "core", "RESIZING", 4, 6)
		w.fake.Advance(time.Hour)
		w.fleetIs(id, "core", "RUNNING", 8, 2)
		events := w.clusterEvents(*core, fleetChange)
		w.equal(events[2]["message"], fmt.Sprintf("Provisioning for instance fleet %s in Amazon EMR cluster %s (etl) is complete. Provisioning started at %s and took 5 minutes. "+
			"The instance fleet now has On-Demand capacity of 4 and Spot capacity of 6. Target On-Demand capacity was 4, and target Spot capacity was 5.", *core, id, launched))
		w.equal(events[3]["message"], fmt.Sprintf("A resize for instance fleet %s in Amazon EMR cluster %s (etl) started at %s. "+
			"The instance fleet is resizing from an On-Demand capacity of 4 to a target of 7, and from a Spot capacity of 6 to a target of 1.", *core, id, resized))

		w.ok(w.clusterEnd(id))
		w.fake.Advance(time.Hour)
		w.fleetIs(id, "core", "TERMINATED", 0, 0)
		got := w.fleetGet(id, "core")
		w.equal([]any{*got.TargetOnDemandCapacity, *got.TargetSpotCapacity, string(got.Status.StateChangeReason.Code)}, []any{int32(7), int32(1), "CLUSTER_TERMINATED"})
		w.equal(got.Status.Timeline, (*types.InstanceFleetTimeline)(w.clusterGet(id).Status.Timeline))
		w.clusterWent(*core, fleetChange, "PROVISIONING BOOTSTRAPPING RUNNING RESIZING RUNNING TERMINATING TERMINATED")
	})
}

func TestFleetChangesThatAreRefused(t *testing.T) {
	run(t, func(w *world) {
		id := w.clusterLaunch(clusterFleets(fleetConfig("CORE", 2, 0)))
		core := w.fleetGet(id, "core").Id
		w.invalidRequest(w.fleetResize(id, core, -1, 0), "Invalid instance fleet capacity '-1' specified for instance fleet '"+*core+"', must be a non-negative number.")
		w.invalidRequest(w.fleetResize(id, core, 999999999, 0), "The maximum number of possible instances to be provisioned per instance fleet has been exceeded."+fleetResubmit)
		w.invalidRequest(w.fleetModify(id, types.InstanceFleetModifyConfig{InstanceFleetId: core, TargetSpotCapacity: new(int32(-1))}), "The instance fleet ("+*core+") should have both…")
		w.invalidRequest(w.fleetResize(id, w.fleetGet(id, "master").Id, 3, 0), "The primary instance fleet cannot be resized.")
		w.invalidRequest(w.fleetResize(id, new("if-1"), 1, 0), "Instance fleet id 'if-1' is not valid.")
		w.validation(w.fleetModify(id, types.InstanceFleetModifyConfig{InstanceFleetId: core, InstanceTypeConfigs: []types.InstanceTypeConfig{fleetOffer("t2.micro", 1)}}),
			"Instance type 't2.micro' is not supported.")
		w.validation(w.fleetAdd(id, fleetConfig("CORE", 1, 0)), "A cluster can have only one instance fleet of each type.…")
		w.fleetIs(id, "core", "RUNNING", 2, 0)
	})
}

// fleetChoice offers a type that is dearest per unit but smallest, one that is cheapest, and one that has priority.
func fleetChoice(onDemand, spot int32) types.InstanceFleetConfig {
	fleet := fleetConfig("CORE", onDemand, spot, fleetOffer("r5.xlarge", 1), fleetOffer("c5.2xlarge", 2), fleetOffer("m5.4xlarge", 4))
	fleet.InstanceTypeConfigs[1].Priority, fleet.InstanceTypeConfigs[2].Priority = new(2.0), new(1.0)
	return fleet
}

func TestFleetAllocationStrategies(t *testing.T) {
	run(t, func(w *world) {
		for strategy, want := range map[types.SpotProvisioningAllocationStrategy]map[string]int{
			"":                               {"SPOT c5.2xlarge": 6},
			"lowest-price":                   {"SPOT c5.2xlarge": 6},
			"price-capacity-optimized":       {"SPOT c5.2xlarge": 6},
			"capacity-optimized":             {"SPOT r5.xlarge": 12},
			"capacity-optimized-prioritized": {"SPOT m5.4xlarge": 3},
			"diversified":                    {"SPOT r5.xlarge": 4, "SPOT c5.2xlarge": 2, "SPOT m5.4xlarge": 1},
		} {
			w.equal(w.fleetMix(w.clusterLaunch(clusterFleets(fleetSpot(fleetChoice(0, 12), strategy, 5, "TERMINATE_CLUSTER")))), want)
		}

		fleet := fleetChoice(4, 0)
		fleet.LaunchSpecifications = &types.InstanceFleetProvisioningSpecifications{OnDemandSpecification: &types.OnDemandProvisioningSpecification{AllocationStrategy: "prioritized"}}
		fleet.ResizeSpecifications = &types.InstanceFleetResizingSpecifications{OnDemandResizeSpecification: &types.OnDemandResizingSpecification{AllocationStrategy: "lowest-price"}}
		id := w.clusterLaunch(clusterFleets(fleet), clusterRelease("emr-6.8.0")) // before 6.9 a Spot resize defaults to capacity-optimized
		w.ok(w.fleetResize(id, w.fleetGet(id, "core").Id, 6, 2))
		w.equal(w.fleetMix(id), map[string]int{"ON_DEMAND m5.4xlarge": 1, "ON_DEMAND c5.2xlarge": 1, "SPOT r5.xlarge": 2})

		w.fake.AddRules(emrtest.Rule{NoCapacity: &emrtest.Shortage{InstanceType: "c5.*", Market: "SPOT"}})
		w.equal(w.fleetMix(w.clusterLaunch(clusterFleets(fleetChoice(2, 4)))), map[string]int{"ON_DEMAND c5.2xlarge": 1, "SPOT m5.4xlarge": 1})
	})
}

func TestFleetLaunchTimeoutActions(t *testing.T) {
	run(t, func(w *world) {
		w.fake.Pause()
		w.fake.AddRules(emrtest.Rule{NoCapacity: &emrtest.Shortage{Market: "SPOT"}})
		launch := func(action types.SpotProvisioningTimeoutAction) string {
			return w.clusterLaunch(clusterFleets(fleetSpot(fleetConfig("CORE", 1, 3), "", 20, action)), clusterSteps(stepNamed("a")))
		}
		switched, ended := launch("SWITCH_TO_ON_DEMAND"), launch("TERMINATE_CLUSTER")
		w.fake.Advance(20*time.Minute - time.Second)
		w.clusterIn(switched, "STARTING")
		w.fleetIs(ended, "core", "PROVISIONING", 0, 0)
		w.fake.Advance(time.Second)

		w.clusterIn(switched, "WAITING")
		w.fleetIs(switched, "core", "RUNNING", 4, 0)
		w.equal(*w.fleetGet(switched, "core").TargetSpotCapacity, int32(3))
		w.equal(len(w.clusterEvents(switched, "EMR Instance Fleet Status Notification")), 1)
		w.clusterFailedToLaunch(ended, "INSTANCE_FLEET_TIMEOUT", "Spot capacity for instance fleet if-.* could not be provisioned within 20 minutes.")
	})
}

func TestFleetResizeTimeouts(t *testing.T) {
	run(t, func(w *world) {
		w.fake.Pause()
		w.fake.AddRules(clusterRule(emrtest.Resize, "core", emrtest.Rule{Count: 1, NoCapacity: &emrtest.Shortage{}}))
		fleet := fleetConfig("CORE", 1, 1)
		fleet.ResizeSpecifications = &types.InstanceFleetResizingSpecifications{OnDemandResizeSpecification: &types.OnDemandResizingSpecification{TimeoutDurationMinutes: new(int32(10))}}
		id := w.clusterLaunch(clusterFleets(fleet))
		core := w.fleetGet(id, "core").Id
		w.ok(w.fleetResize(id, core, 2, 4))
		awaited := func(after time.Duration, want int) {
			w.Helper()
			w.fake.Advance(after)
			w.equal(len(w.clusterNodes(emr.ListInstancesInput{ClusterId: &id, InstanceStates: []types.InstanceState{"AWAITING_FULFILLMENT"}})), want)
		}
		awaited(9*time.Minute, 4)
		awaited(time.Minute, 3)
		awaited(49*time.Minute, 3) // Spot waits for an hour by default
		w.fleetIs(id, "core", "RESIZING", 1, 1)
		awaited(time.Minute, 0)
		w.fleetIs(id, "core", "RUNNING", 1, 1)

		w.ok(w.fleetResize(id, core, 2, 4))
		w.fleetIs(id, "core", "RUNNING", 2, 4)
	})
}

func TestFleetReconfiguration(t *testing.T) {
	run(t, func(w *world) {
		w.fake.AddRules(clusterRule(emrtest.Reconfiguration, "", emrtest.Rule{Skip: 1, Fail: &emrtest.Failure{}}))
		id := w.clusterLaunch(clusterFleets(fleetConfig("CORE", 1, 0)))
		core := w.fleetGet(id, "core").Id
		for _, value := range []string{"good", "bad"} {
			offer := types.InstanceTypeConfig{InstanceType: new("m5.xlarge"), Configurations: []types.Configuration{clusterConfiguration("yarn-site", "k", value)}}
			w.ok(w.fleetModify(id, types.InstanceFleetModifyConfig{InstanceFleetId: core, InstanceTypeConfigs: []types.InstanceTypeConfig{offer}}))
			w.equal(w.fleetGet(id, "core").InstanceTypeSpecifications[0].Configurations, []types.Configuration{clusterConfiguration("yarn-site", "k", "good")})
		}
		w.clusterWent(*core, fleetChange, "PROVISIONING BOOTSTRAPPING RUNNING RECONFIGURING RUNNING RECONFIGURING RUNNING")
	})
}

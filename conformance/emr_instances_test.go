package conformance

import (
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"

	"github.com/fake-emr/fake-emr/emrtest"
)

func TestClusterInstanceLifecycle(t *testing.T) {
	runPaused(t, func(w *world) {
		id, created := w.clusterLaunch(clusterGroups()), w.fake.Clock().Now
		after := func(wait time.Duration) types.Instance {
			w.fake.Advance(wait)
			return w.clusterNodes(emr.ListInstancesInput{ClusterId: &id})[0]
		}
		awaited := after(0)
		w.equal([]any{string(awaited.Status.State), awaited.Ec2InstanceId, awaited.EbsVolumes}, []any{"AWAITING_FULFILLMENT", (*string)(nil), make([]types.EbsVolume, 2)})
		w.equal(after(23*time.Second).Status.State, types.InstanceStateProvisioning)
		w.equal(after(277*time.Second).Status.State, types.InstanceStateBootstrapping)

		got, ready := after(30*time.Second), created.Add(clusterBoot)
		dashed := strings.NewReplacer(".", "-").Replace
		want := types.Instance{
			Id: awaited.Id, Ec2InstanceId: got.Ec2InstanceId, InstanceGroupId: w.groupGet(id, "master").Id, InstanceType: new("m5.xlarge"), Market: "ON_DEMAND",
			PrivateIpAddress: got.PrivateIpAddress, PrivateDnsName: new("ip-" + dashed(*got.PrivateIpAddress) + ".ec2.internal"),
			PublicIpAddress: got.PublicIpAddress, PublicDnsName: new("ec2-" + dashed(*got.PublicIpAddress) + ".compute-1.amazonaws.com"), EbsVolumes: got.EbsVolumes,
			Status: &types.InstanceStatus{
				State: "RUNNING", StateChangeReason: &types.InstanceStateChangeReason{}, Timeline: &types.InstanceTimeline{CreationDateTime: &created, ReadyDateTime: &ready},
			},
		}
		w.equal(got, want)
		w.equal(w.clusterGet(id).MasterPublicDnsName, got.PublicDnsName)
		w.clusterMatches(*got.Id+" "+*got.Ec2InstanceId+" "+*got.EbsVolumes[0].VolumeId, "ci-[0-9A-Z]{12,13} i-[0-9a-f]{17} vol-[0-9a-f]{17}")
		w.equal(*got.EbsVolumes[0].Device == *got.EbsVolumes[1].Device || *got.EbsVolumes[0].VolumeId == *got.EbsVolumes[1].VolumeId, false)

		w.ok(w.clusterEnd(id))
		w.restart()
		got = after(time.Hour)
		want.Status.State, want.Status.StateChangeReason.Message = "TERMINATED", new("Instance was terminated.")
		want.Status.Timeline.EndDateTime = w.clusterGet(id).Status.Timeline.EndDateTime
		w.equal(got, want)
	})
}

func TestClusterInstancesAreInTheirSubnet(t *testing.T) {
	run(t, func(w *world) {
		_, subnet, _ := w.ec2Network()
		inSubnet := func(in *emr.RunJobFlowInput) { in.Instances.Ec2SubnetId = &subnet }
		id := w.clusterLaunch(inSubnet, clusterGroups(groupConfig("CORE", 250)))
		addresses := map[netip.Addr]bool{}
		for _, node := range w.clusterNodes(emr.ListInstancesInput{ClusterId: &id}) {
			address := netip.MustParseAddr(*node.PrivateIpAddress)
			// AWS reserves the first four addresses and the last.
			if addresses[address] = true; address.Less(netip.MustParseAddr("10.1.7.4")) || netip.MustParseAddr("10.1.7.254").Less(address) || node.PublicIpAddress != nil {
				w.Errorf("%s is outside the private subnet", address)
			}
		}
		w.equal(len(addresses), 251)
		got := w.clusterGet(id)
		w.equal(*got.Ec2InstanceAttributes.Ec2AvailabilityZone, "us-east-1c")
		w.clusterMatches(*got.MasterPublicDnsName, `ip-10-1-7-\d+\.ec2\.internal`)

		w.ec2("ModifySubnetAttribute", "SubnetId=%s&MapPublicIpOnLaunch.Value=true", subnet)
		w.clusterMatches(*w.clusterGet(w.clusterLaunch(inSubnet)).MasterPublicDnsName, `ec2(-\d+){4}\.compute-1\.amazonaws\.com`)

		ireland := w.using(w.fake, "eu-west-1")
		node := ireland.clusterNodes(emr.ListInstancesInput{ClusterId: new(ireland.clusterLaunch())})[0]
		w.clusterMatches(*node.PublicDnsName+" "+*node.PrivateDnsName, `ec2(-\d+){4}\.eu-west-1\.compute\.amazonaws\.com ip(-\d+){4}\.eu-west-1\.compute\.internal`)
	})
}

func TestClusterInstanceFiltersAndPages(t *testing.T) {
	run(t, func(w *world) {
		groups := w.clusterLaunch(clusterGroups(groupConfig("CORE", 60), groupOfSpot("TASK", 7)))
		fleets := w.clusterLaunch(clusterFleets(fleetConfig("CORE", 2, 0), fleetConfig("TASK", 1, 3)))
		spot, task := w.groupGet(groups, "spot").Id, w.fleetGet(fleets, "task").Id
		w.ok(w.groupResize(spot, 5))
		for _, test := range []struct {
			in   emr.ListInstancesInput
			want int
		}{
			{emr.ListInstancesInput{ClusterId: &groups}, 68},
			{emr.ListInstancesInput{ClusterId: &groups, InstanceGroupId: spot}, 7},
			{emr.ListInstancesInput{ClusterId: &groups, InstanceGroupTypes: []types.InstanceGroupType{"MASTER", "CORE"}}, 61},
			{emr.ListInstancesInput{ClusterId: &groups, InstanceStates: []types.InstanceState{"TERMINATED", "PROVISIONING"}}, 2},
			{emr.ListInstancesInput{ClusterId: &groups, InstanceGroupId: spot, InstanceStates: []types.InstanceState{"RUNNING"}}, 5},
			{emr.ListInstancesInput{ClusterId: &fleets, InstanceFleetId: task}, 4},
			{emr.ListInstancesInput{ClusterId: &fleets, InstanceFleetType: "CORE"}, 2},
		} {
			ids := clusterPluck(w.clusterNodes(test.in), func(i types.Instance) string { return *i.Id })
			w.equal([]int{len(ids), len(slices.Compact(slices.Sorted(slices.Values(ids))))}, []int{test.want, test.want})
		}
		node := w.clusterNodes(emr.ListInstancesInput{ClusterId: &fleets, InstanceFleetType: "TASK"})[0]
		w.equal([]*string{node.InstanceFleetId, node.InstanceGroupId}, []*string{task, nil})

		list := func(in emr.ListInstancesInput) error { return errorOf(w.emr.ListInstances(w.Context(), &in)) }
		marker := must(w.emr.ListInstances(w.Context(), &emr.ListInstancesInput{ClusterId: &groups})).Marker
		w.clusterCoded(list(emr.ListInstancesInput{ClusterId: &fleets, Marker: marker}), "MalformedMarker", "…")
		w.invalidRequest(list(emr.ListInstancesInput{ClusterId: &fleets, InstanceGroupId: spot}), "Instance group id '"+*spot+"' is not valid.")
		w.invalidRequest(list(emr.ListInstancesInput{ClusterId: &groups, InstanceFleetId: task}), "Instance fleet id '"+*task+"' is not valid.")
	})
}

func TestGroupResizeKeepsItsInstances(t *testing.T) {
	run(t, func(w *world) {
		id := w.clusterLaunch()
		core := w.groupGet(id, "core").Id
		running := emr.ListInstancesInput{ClusterId: &id, InstanceGroupId: core, InstanceStates: []types.InstanceState{"RUNNING"}}
		before := w.clusterNodes(running)
		w.ok(w.groupResize(core, 5))
		w.restart()
		grown := w.clusterNodes(running)
		w.equal(grown[:2], before)
		w.ok(w.groupResize(core, 3))
		w.equal(w.clusterNodes(running), grown[:3])
		w.ok(w.groupResize(core, 4))
		fresh := w.clusterNodes(running)[3]
		w.equal(slices.ContainsFunc(grown, func(i types.Instance) bool { return *i.Ec2InstanceId == *fresh.Ec2InstanceId }), false)
	})
}

func TestGroupResizeCanBeTakenBack(t *testing.T) {
	runPaused(t, func(w *world) {
		id := w.clusterBooted()
		core, before := w.groupGet(id, "core").Id, w.clusterRunning(id, "CORE")
		w.ok(w.groupResize(core, 10))
		w.fake.Advance(time.Minute)
		w.ok(w.groupResize(core, 2))
		w.groupIs(id, "core", "RUNNING", 2, 2)
		w.equal(w.clusterRunning(id, "CORE"), before)
	})
}

func TestGroupShrinksByChosenInstances(t *testing.T) {
	run(t, func(w *world) {
		id := w.clusterLaunch(clusterGroups(groupConfig("CORE", 7)))
		core, n := w.groupGet(id, "core").Id, w.clusterRunning(id, "CORE")
		shrink := func(count int32, policy types.InstanceResizePolicy) {
			w.ok(w.groupModify(types.InstanceGroupModifyConfig{InstanceGroupId: core, InstanceCount: &count, ShrinkPolicy: &types.ShrinkPolicy{InstanceResizePolicy: &policy}}))
		}
		w.ok(w.groupModify(types.InstanceGroupModifyConfig{InstanceGroupId: core, EC2InstanceIdsToTerminate: []string{n[3], n[1]}}))
		w.groupIs(id, "core", "RUNNING", 5, 5)
		w.equal(w.clusterRunning(id, "CORE"), []string{n[0], n[2], n[4], n[5], n[6]})

		shrink(3, types.InstanceResizePolicy{InstancesToTerminate: n[:1], InstancesToProtect: n[6:]})
		w.equal(w.clusterRunning(id, "CORE"), []string{n[2], n[4], n[6]})
		shrink(1, types.InstanceResizePolicy{InstancesToProtect: []string{n[2], n[6]}})
		w.equal(w.clusterRunning(id, "CORE"), []string{n[2], n[6]})
		shrink(1, types.InstanceResizePolicy{})
		w.equal(w.clusterRunning(id, "CORE"), []string{n[2]})
	})
}

func TestGroupShrinkWaitsForStepsUntilItsTimeout(t *testing.T) {
	run(t, func(w *world) {
		w.fake.Pause()
		w.fake.AddRules(emrtest.Rule{Hold: "RUNNING"})
		id := w.clusterLaunch(clusterGroups(groupConfig("CORE", 3)))
		core, step := w.groupGet(id, "core").Id, w.stepAdd(id, stepNamed("a"))[0]
		w.ok(w.groupModify(types.InstanceGroupModifyConfig{InstanceGroupId: core, InstanceCount: new(int32(2)), ShrinkPolicy: &types.ShrinkPolicy{DecommissionTimeout: new(int32(600))}}))
		w.fake.Advance(599 * time.Second)
		w.groupIs(id, "core", "RESIZING", 2, 3)
		w.fake.Advance(time.Second)
		w.groupIs(id, "core", "RUNNING", 2, 2)

		w.ok(w.groupResize(core, 1))
		w.groupIs(id, "core", "RESIZING", 1, 2)
		w.fake.Finish(step)
		w.groupIs(id, "core", "RUNNING", 1, 1)

		w.ok(w.groupResize(core, 4))
		nodes := w.clusterRunning(id, "CORE")
		w.stepAdd(id, stepNamed("b"))
		w.ok(w.groupModify(types.InstanceGroupModifyConfig{InstanceGroupId: core, InstanceCount: new(int32(2)), ShrinkPolicy: &types.ShrinkPolicy{
			DecommissionTimeout: new(int32(600)), InstanceResizePolicy: &types.InstanceResizePolicy{InstanceTerminationTimeout: new(int32(30)), InstancesToProtect: nodes[2:3]},
		}}))
		w.fake.Advance(30 * time.Second)
		w.equal(w.clusterRunning(id, "CORE"), []string{nodes[0], nodes[2]})
	})
}

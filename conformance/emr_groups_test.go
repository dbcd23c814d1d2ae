package conformance

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"

	"github.com/fake-emr/fake-emr/emrtest"
)

func groupDisk() types.VolumeSpecification {
	return types.VolumeSpecification{VolumeType: new("gp3"), SizeInGB: new(int32(100)), Iops: new(int32(4000)), Throughput: new(int32(250))}
}

// groupDisks is two of groupDisk, as they are asked for and as they are listed.
func groupDisks() (*types.EbsConfiguration, []types.EbsBlockDevice) {
	config := groupVolumes(2, groupDisk())
	config.EbsOptimized = new(true)
	return config, []types.EbsBlockDevice{{Device: new("/dev/sdb"), VolumeSpecification: new(groupDisk())}, {Device: new("/dev/sdc"), VolumeSpecification: new(groupDisk())}}
}

func groupWhole() types.InstanceGroupConfig {
	ebs, _ := groupDisks()
	return types.InstanceGroupConfig{
		Name: new("whole"), InstanceRole: "TASK", InstanceType: new("r5.xlarge"), InstanceCount: new(int32(2)), Market: "SPOT", BidPrice: new("0.30"),
		CustomAmiId: new("ami-2"), Configurations: clusterConfigurations(), EbsConfiguration: ebs, AutoScalingPolicy: scalingWholeRules("j-FIXED"),
	}
}

func (w *world) groupIsWhole(cluster string) {
	w.Helper()
	in, got := groupWhole(), w.groupGet(cluster, "whole")
	_, devices := groupDisks()
	w.equal(got, types.InstanceGroup{
		Id: got.Id, Status: got.Status, Name: in.Name, InstanceGroupType: "TASK", InstanceType: in.InstanceType, Market: "SPOT", BidPrice: new("0.30"),
		RequestedInstanceCount: in.InstanceCount, RunningInstanceCount: in.InstanceCount, CustomAmiId: in.CustomAmiId,
		Configurations: in.Configurations, ConfigurationsVersion: new(int64(0)), EbsBlockDevices: devices, EbsOptimized: new(true), ShrinkPolicy: &types.ShrinkPolicy{},
		AutoScalingPolicy: &types.AutoScalingPolicyDescription{Constraints: in.AutoScalingPolicy.Constraints, Rules: in.AutoScalingPolicy.Rules, Status: got.AutoScalingPolicy.Status},
	})
}

func (w *world) groupReconfigure(id *string, how types.ReconfigurationType, configurations ...types.Configuration) error {
	return w.groupModify(types.InstanceGroupModifyConfig{InstanceGroupId: id, ReconfigurationType: how, Configurations: configurations})
}

func TestGroupReadsBackWhole(t *testing.T) {
	run(t, func(w *world) {
		id := w.clusterLaunch()
		in := &emr.AddInstanceGroupsInput{JobFlowId: &id, InstanceGroups: []types.InstanceGroupConfig{groupWhole(), groupConfig("TASK", 0)}}
		w.clusterWhole(in)
		out := must(w.emr.AddInstanceGroups(w.Context(), in))
		w.restart()
		w.groupIsWhole(id)
		w.equal(out, &emr.AddInstanceGroupsOutput{
			JobFlowId: &id, ClusterArn: w.clusterGet(id).ClusterArn, InstanceGroupIds: []string{*w.groupGet(id, "whole").Id, *w.groupGet(id, "task").Id},
		})
		w.clusterMatches(out.InstanceGroupIds[0], "ig-[0-9A-Z]{12,13}")
		w.groupIs(id, "task", "RUNNING", 0, 0)

		nodes := w.clusterRunning(id, "TASK")
		shrink := &types.ShrinkPolicy{DecommissionTimeout: new(int32(60)), InstanceResizePolicy: &types.InstanceResizePolicy{
			InstanceTerminationTimeout: new(int32(30)), InstancesToProtect: nodes[1:], InstancesToTerminate: nodes[:1],
		}}
		change := &emr.ModifyInstanceGroupsInput{ClusterId: &id, InstanceGroups: []types.InstanceGroupModifyConfig{{
			InstanceGroupId: &out.InstanceGroupIds[0], InstanceCount: new(int32(3)), EC2InstanceIdsToTerminate: nodes[:1], ShrinkPolicy: shrink,
			ReconfigurationType: "OVERWRITE", Configurations: clusterConfigurations()[:2],
		}}}
		w.clusterWhole(change)
		must(w.emr.ModifyInstanceGroups(w.Context(), change))
		w.restart()
		got := w.groupGet(id, "whole")
		w.equal([]any{got.ShrinkPolicy, got.Configurations, *got.RunningInstanceCount}, []any{shrink, clusterConfigurations()[:2], int32(3)})
		w.equal(w.clusterRunning(id, "TASK")[0], nodes[1])
	})
}

func TestGroupDefaultVolumes(t *testing.T) {
	run(t, func(w *world) {
		id := w.clusterLaunch()
		for instanceType, want := range map[string][]string{
			"m4.large": {"32 gp2"}, "m5.xlarge": {"32 gp2", "32 gp2"}, "m5.2xlarge": slices.Repeat([]string{"32 gp2"}, 4),
			"m5.4xlarge": slices.Repeat([]string{"64 gp2"}, 4), "m5.24xlarge": slices.Repeat([]string{"384 gp2"}, 4), "m5d.xlarge": nil, "c5.xlarge": {"100 gp2"},
		} {
			group := groupConfig("TASK", 1)
			if group.Name, group.InstanceType = &instanceType, &instanceType; instanceType == "c5.xlarge" {
				group.EbsConfiguration = groupVolumes(1, types.VolumeSpecification{VolumeType: new("gp2"), SizeInGB: new(int32(100))})
			}
			w.ok(w.groupAdd(id, group))
			got := w.groupGet(id, instanceType)
			w.equal(clusterPluck(got.EbsBlockDevices, func(d types.EbsBlockDevice) string {
				return fmt.Sprint(*d.VolumeSpecification.SizeInGB, " ", *d.VolumeSpecification.VolumeType)
			}), want)
			w.equal(len(w.clusterNodes(emr.ListInstancesInput{ClusterId: &id, InstanceGroupId: got.Id})[0].EbsVolumes), len(want))
		}
	})
}

func TestGroupLifecycle(t *testing.T) {
	runPaused(t, func(w *world) {
		id, created := w.clusterLaunch(), w.fake.Clock().Now
		core := w.groupGet(id, "core").Id
		w.groupIs(id, "core", "PROVISIONING", 2, 0)
		w.validation(w.groupResize(core, 3), "An instance group may only be modified when the cluster is running or waiting.")
		w.ok(w.groupAdd(id, groupConfig("TASK", 1)))
		w.fake.Advance(5 * time.Minute)
		w.groupIs(id, "core", "BOOTSTRAPPING", 2, 0)
		ready := w.fake.Advance(30 * time.Second).Now
		w.groupIs(id, "task", "RUNNING", 1, 1)
		got := w.groupGet(id, "core")
		w.equal(got, types.InstanceGroup{
			Id: core, Name: new("core"), InstanceGroupType: "CORE", InstanceType: new("m5.xlarge"), Market: "ON_DEMAND", EbsBlockDevices: got.EbsBlockDevices,
			RequestedInstanceCount: new(int32(2)), RunningInstanceCount: new(int32(2)),
			Configurations: []types.Configuration{}, ConfigurationsVersion: new(int64(0)), ShrinkPolicy: &types.ShrinkPolicy{},
			Status: &types.InstanceGroupStatus{
				State: "RUNNING", StateChangeReason: &types.InstanceGroupStateChangeReason{Message: new("")},
				Timeline: &types.InstanceGroupTimeline{CreationDateTime: &created, ReadyDateTime: &ready},
			},
		})

		began := w.clusterStamp()
		w.ok(w.groupResize(core, 5))
		w.groupIs(id, "core", "RESIZING", 5, 2)
		w.fake.Advance(clusterBoot)
		w.groupIs(id, "core", "RUNNING", 5, 5)
		events := w.clusterEvents(*core, groupChange)
		w.equal(events[3], map[string]any{
			"market": "ON_DEMAND", "severity": "INFO", "requestedInstanceCount": "5", "runningInstanceCount": "2", "instanceType": "m5.xlarge",
			"instanceGroupType": "CORE", "instanceGroupId": *core, "clusterId": id, "state": "RESIZING",
			"message": fmt.Sprintf("A resize for instance group %s in Amazon EMR cluster %s (etl) started at %s. It is resizing from an instance count of 2 to 5.", *core, id, began),
		})
		w.equal(events[4]["message"], fmt.Sprintf("The resizing operation for instance group %s in Amazon EMR cluster %s (etl) is complete. "+
			"It now has an instance count of 5. The resize started at %s and took 5 minutes to complete.", *core, id, began))

		w.ok(w.clusterEnd(id))
		ended := w.fake.AdvanceToNextEvent().Now
		w.groupIs(id, "core", "TERMINATED", 5, 0)
		w.equal(w.groupGet(id, "core").Status, &types.InstanceGroupStatus{
			State: "TERMINATED", StateChangeReason: &types.InstanceGroupStateChangeReason{Code: "CLUSTER_TERMINATED", Message: new("Job flow terminated")},
			Timeline: &types.InstanceGroupTimeline{CreationDateTime: &created, ReadyDateTime: &ready, EndDateTime: &ended},
		})
		w.clusterWent(*core, groupChange, "PROVISIONING BOOTSTRAPPING RUNNING RESIZING RUNNING TERMINATING TERMINATED")
	})
}

func TestGroupChangesThatAreRefused(t *testing.T) {
	run(t, func(w *world) {
		id, lone := w.clusterLaunch(), w.clusterLaunch(clusterGroups())
		core, master := w.groupGet(id, "core").Id, w.groupGet(id, "master").Id
		grow := types.InstanceGroupModifyConfig{InstanceGroupId: core, InstanceCount: new(int32(9))}
		for message, change := range map[string]types.InstanceGroupModifyConfig{
			"Instance group id 'ig-1' is not valid.":       {InstanceGroupId: new("ig-1")},
			"The master instance group cannot be resized.": {InstanceGroupId: master, InstanceCount: new(int32(3))},
			"The instance count must not be negative.":     {InstanceGroupId: master, InstanceCount: new(int32(-1))},
			"Instance 'i-1' is not an active instance…":    {InstanceGroupId: master, EC2InstanceIdsToTerminate: []string{"i-1"}},
			"Classification 'x' is not valid…":             {InstanceGroupId: master, Configurations: []types.Configuration{clusterConfiguration("x", "k", "v")}},
			"Instance group id '" + *core + "' is given…":  grow,
		} {
			w.validation(w.groupModify(grow, change), message)
		}
		w.validation(errorOf(w.emr.ModifyInstanceGroups(w.Context(), &emr.ModifyInstanceGroupsInput{ClusterId: &lone, InstanceGroups: []types.InstanceGroupModifyConfig{grow}})),
			"Instance group id '"+*core+"' is not valid.")
		w.groupIs(id, "core", "RUNNING", 2, 2)

		w.validation(w.groupAdd(lone, groupConfig("TASK", 1)), "Clusters with task nodes must also define core nodes.")
		w.validation(w.groupAdd(id, groupConfig("TASK", 1), groupConfig("CORE", 1)), "Multiple core instance groups…")
		w.ok(w.groupAdd(id, slices.Repeat([]types.InstanceGroupConfig{groupConfig("TASK", 0)}, 48)...))
		w.validation(w.groupAdd(id, groupConfig("TASK", 1)), "A cluster can have at most 48…")
		w.equal(len(w.groupList(id)), 50)
	})
}

// groupConfigured checks what a group was last asked to have and what it last applied, with their versions.
func (w *world) groupConfigured(cluster, state string, version int64, asked []types.Configuration, appliedVersion int64, applied []types.Configuration) {
	w.Helper()
	g := w.groupGet(cluster, "core")
	w.equal([]any{string(g.Status.State), *g.ConfigurationsVersion, g.Configurations, *g.LastSuccessfullyAppliedConfigurationsVersion, g.LastSuccessfullyAppliedConfigurations},
		[]any{state, version, asked, appliedVersion, applied})
}

func TestGroupReconfiguration(t *testing.T) {
	runPaused(t, func(w *world) {
		id := w.clusterBooted()
		core := w.groupGet(id, "core").Id
		first := []types.Configuration{
			{Classification: new("yarn-site"), Properties: map[string]string{"a": "1", "b": "1"}},
			{Classification: new("hadoop-env"), Configurations: []types.Configuration{clusterConfiguration("export", "A", "1")}},
		}
		w.ok(w.groupReconfigure(core, "", first...))
		w.groupConfigured(id, "RECONFIGURING", 1, first, 0, []types.Configuration{})
		w.fake.AdvanceToNextEvent()
		w.ok(w.groupReconfigure(core, "", first...)) // Terraform repeats them with every resize
		w.groupConfigured(id, "RUNNING", 1, first, 1, first)

		hive := clusterConfiguration("hive-site", "c", "3")
		w.ok(w.groupReconfigure(core, "MERGE", clusterConfiguration("yarn-site", "b", "2"), hive,
			types.Configuration{Classification: new("hadoop-env"), Configurations: []types.Configuration{clusterConfiguration("export", "B", "2")}}))
		merged := []types.Configuration{
			{Classification: new("yarn-site"), Properties: map[string]string{"a": "1", "b": "2"}},
			{Classification: new("hadoop-env"), Configurations: []types.Configuration{{Classification: new("export"), Properties: map[string]string{"A": "1", "B": "2"}}}},
			hive,
		}
		w.groupConfigured(id, "RECONFIGURING", 2, merged, 1, first)

		w.ok(w.groupResize(core, 3)) // a resize and a reconfiguration wait for each other
		w.groupIs(id, "core", "RECONFIGURING", 3, 2)
		w.fake.AdvanceToNextEvent()
		w.ok(w.groupReconfigure(core, "OVERWRITE", hive))
		w.groupConfigured(id, "RESIZING", 3, merged[2:], 2, merged)
		w.fake.Advance(time.Hour)
		w.groupConfigured(id, "RUNNING", 3, merged[2:], 3, merged[2:])
		w.clusterWent(*core, groupChange, "PROVISIONING BOOTSTRAPPING RUNNING RECONFIGURING RUNNING RECONFIGURING RUNNING RESIZING RUNNING RECONFIGURING RUNNING")
	})
}

func TestGroupReconfigurationRevertsToTheLastThatSucceeded(t *testing.T) {
	runPaused(t, func(w *world) {
		w.fake.AddRules(clusterRule(emrtest.Reconfiguration, "core", emrtest.Rule{Skip: 1, Fail: &emrtest.Failure{Message: "YARN did not restart."}}))
		id := w.clusterBooted()
		core := w.groupGet(id, "core").Id
		good, bad := []types.Configuration{clusterConfiguration("yarn-site", "k", "good")}, clusterConfiguration("yarn-site", "k", "bad")
		w.ok(w.groupReconfigure(core, "", good...))
		w.ok(w.groupReconfigure(core, "", bad)) // while the first is under way
		w.restart()
		w.fake.Advance(time.Hour)
		w.groupConfigured(id, "RUNNING", 3, good, 3, good)
		w.clusterMatches(w.clusterEvents(*core, "EMR Instance Group Status Notification")[0]["message"].(string), ".*reverted: YARN did not restart.")
	})
}

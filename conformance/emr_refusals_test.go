package conformance

import (
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"
)

const fleetResubmit = " Revise the configuration and resubmit."

// clusterRefusal is a launch that AWS refuses with a ValidationException.
type clusterRefusal struct {
	message string
	edit    clusterEdit
}

func (w *world) clusterRefusesAll(tests []clusterRefusal) {
	w.Helper()
	for _, test := range tests {
		w.validation(w.clusterTry(test.edit), test.message)
	}
	w.equal(w.clusterIDs(emr.ListClustersInput{}), []string(nil))
}

func clusterBoth(edits ...clusterEdit) clusterEdit {
	return func(in *emr.RunJobFlowInput) {
		for _, edit := range edits {
			edit(in)
		}
	}
}

func clusterPlacement(strategies ...types.PlacementGroupStrategy) clusterEdit {
	return func(in *emr.RunJobFlowInput) {
		for _, strategy := range strategies {
			in.PlacementGroupConfigs = append(in.PlacementGroupConfigs, types.PlacementGroupConfig{InstanceRole: "MASTER", PlacementStrategy: strategy})
		}
	}
}

func groupEdited(edit func(core *types.InstanceGroupConfig)) clusterEdit {
	return func(in *emr.RunJobFlowInput) { edit(&in.Instances.InstanceGroups[1]) }
}

func groupVolumes(count int32, spec types.VolumeSpecification) *types.EbsConfiguration {
	return &types.EbsConfiguration{EbsBlockDeviceConfigs: []types.EbsBlockDeviceConfig{{VolumesPerInstance: &count, VolumeSpecification: &spec}}}
}

func TestClusterSettingsThatAWSRefuses(t *testing.T) {
	const idle = "Auto-termination policy IdleTimeout must be within a minimum of 60 seconds, and a maximum of 604800 seconds."
	run(t, func(w *world) {
		w.clusterRefusesAll([]clusterRefusal{
			{"The supplied release label is invalid: emr-8.0.0.", clusterRelease("emr-8.0.0")},
			{"Specified application: Sparkle is invalid", clusterApplications("Spark", "Sparkle")},
			{"Specified application: Iceberg is invalid", clusterApplications("Iceberg")},
			{"Specified application: Delta is invalid", clusterApplications("Delta")},
			{"Classification 'bogus' is not valid for parent classification 'null'.", func(in *emr.RunJobFlowInput) {
				in.Configurations = []types.Configuration{clusterConfiguration("bogus", "k", "v")}
			}},
			{"fake-emr: at most 1000 configurations…", func(in *emr.RunJobFlowInput) {
				in.Configurations = []types.Configuration{{Configurations: make([]types.Configuration, 1000)}}
			}},
			{"Invalid step concurrency level. Allowed level is from 1 to 256", clusterConcurrency(0)},
			{"StepConcurrencyLevel 257 exceeds the maximum (256) for StepExecutionMode STANDARD. Set StepExecutionMode to DISTRIBUTED for up to 6400 concurrent steps.", clusterConcurrency(257)},
			{idle, clusterIdle(59)},
			{idle, clusterIdle(604801)},
			{"Placement group support for master node is available only for multi-master cluster and not for single-master cluster.", clusterPlacement("SPREAD")},
			{
				"Placement group supports single placement strategy for an instance role. Found multiple strategy for the following instance role: MASTER",
				clusterBoth(clusterThreePrimaries, clusterPlacement("SPREAD", "NONE")),
			},
			{
				"1 validation error detected: Value 'spread' at 'placementGroupConfigs.1.member.placementStrategy' failed to satisfy constraint: Member must satisfy enum value set: […",
				clusterPlacement("spread"),
			},
			{"Only one AMI version and release label may be specified. Provided AMI: 3.11.0, release label: emr-7.9.0.", func(in *emr.RunJobFlowInput) { in.AmiVersion = new("3.11.0") }},
			{"The EMR-managed master and slave…", func(in *emr.RunJobFlowInput) { in.Instances.EmrManagedMasterSecurityGroup = new("sg-1") }},
			{"Invalid tag key: ''.…", clusterTagged("", "v")},
			{"fake-emr: the tag fake-emr:hold takes…", clusterTagged("fake-emr:hold", "TERMINATED")},
			{"fake-emr: the tag fake-emr:outcome takes…", clusterTagged("fake-emr:outcome", "failure")},
		})
	})
}

func TestGroupsThatAWSRefuses(t *testing.T) {
	const oneForm = "Please configure instances using one and only one of the following: instance groups; instance fleets; instance count, master and slave instance type."
	byCount := func(count int32, master, slave string) clusterEdit {
		return func(in *emr.RunJobFlowInput) {
			in.Instances = &types.JobFlowInstancesConfig{InstanceCount: &count}
			if in.Instances.MasterInstanceType = &master; slave != "" {
				in.Instances.SlaveInstanceType = &slave
			}
		}
	}
	volumes := func(count, size, throughput int32, kind string) clusterEdit {
		return groupEdited(func(g *types.InstanceGroupConfig) {
			g.EbsConfiguration = groupVolumes(count, types.VolumeSpecification{VolumeType: &kind, SizeInGB: &size, Throughput: &throughput})
		})
	}
	run(t, func(w *world) {
		w.clusterRefusesAll([]clusterRefusal{
			{oneForm, func(in *emr.RunJobFlowInput) { in.Instances.MasterInstanceType = new("m5.xlarge") }},
			{oneForm, func(in *emr.RunJobFlowInput) {
				in.Instances.InstanceFleets = []types.InstanceFleetConfig{fleetConfig("MASTER", 1, 0)}
			}},
			{oneForm, func(in *emr.RunJobFlowInput) { in.Instances.InstanceGroups = nil }},
			{"Instance type 't2.micro' is not supported.", byCount(1, "t2.micro", "")},
			{"Instance type 'm5.large' is not supported.", byCount(2, "m5.xlarge", "m5.large")},
			{"A slave instance type is required…", byCount(2, "m5.xlarge", "")},
			{"Instance count must be greater than 0.", byCount(0, "m5.xlarge", "")},
			{"Zero master instance groups supplied, you must specify exactly one master instance group", func(in *emr.RunJobFlowInput) {
				in.Instances.InstanceGroups = in.Instances.InstanceGroups[1:]
			}},
			{"Multiple master instance groups supplied, you must specify exactly one master instance group", clusterGroups(groupConfig("MASTER", 1))},
			{"Multiple core instance groups supplied…", clusterGroups(groupConfig("CORE", 1), groupConfig("CORE", 1))},
			{"Clusters with task nodes must also define core nodes.", clusterGroups(groupConfig("TASK", 1))},
			{"A cluster can have at most 48 task…", clusterGroups(append(slices.Repeat([]types.InstanceGroupConfig{groupConfig("TASK", 1)}, 49), groupConfig("CORE", 1))...)},
			{"An instance group must have at least one instance", clusterGroups(groupConfig("CORE", -1))},
			{"Master instance group must have exactly 3 instances for HA clusters.", func(in *emr.RunJobFlowInput) { in.Instances.InstanceGroups[0] = groupConfig("MASTER", 4) }},
			{"fake-emr: an instance group or fleet can have at most 100000 instances.", clusterGroups(groupConfig("CORE", 1<<31-1))},
			{"Only one subnet may be specified…", func(in *emr.RunJobFlowInput) { in.Instances.Ec2SubnetIds = []string{"subnet-1", "subnet-2"} }},
			{"The bid price is negative or zero.", groupEdited(func(g *types.InstanceGroupConfig) { g.BidPrice = new("0") })},
			{"The bid price supplied for an instance group is invalid", groupEdited(func(g *types.InstanceGroupConfig) { g.BidPrice = new("cheap") })},
			{"An instance can have between 1 and 25…", volumes(26, 10, 0, "gp2")},
			{"The size of an EBS volume…", volumes(1, 0, 0, "gp2")},
			{"Throughput can be set only…", volumes(1, 10, 125, "gp2")},
			{"Throughput can be set only…", volumes(1, 10, 1001, "gp3")},
		})
	})
}

func TestFleetsThatAWSRefuses(t *testing.T) {
	six := clusterPluck([]string{"m5.xlarge", "m5.2xlarge", "m5.4xlarge", "c5.xlarge", "r5.xlarge", "m5d.xlarge"},
		func(name string) types.InstanceTypeConfig { return fleetOffer(name, 1) })
	primary := func(fleet types.InstanceFleetConfig) clusterEdit {
		return clusterBoth(clusterFleets(), func(in *emr.RunJobFlowInput) { in.Instances.InstanceFleets[0] = fleet })
	}
	run(t, func(w *world) {
		w.clusterRefusesAll([]clusterRefusal{
			{"The primary instance fleet can only have a target capacity of 1 or 3." + fleetResubmit, primary(fleetConfig("MASTER", 2, 0))},
			{"The primary instance fleet must be all On-Demand or all Spot.…", primary(fleetConfig("MASTER", 2, 1))},
			{"All instance types in the master instance fleet must have weighted capacity as 1." + fleetResubmit, primary(fleetConfig("MASTER", 1, 0, fleetOffer("m5.xlarge", 2)))},
			{"No master instance fleets were supplied; you must specify exactly one master instance fleet." + fleetResubmit, primary(fleetConfig("CORE", 1, 0))},
			{"The number of instance types in the instance fleet: core exceeded the max value (5)." + fleetResubmit, clusterFleets(fleetConfig("CORE", 1, 0, six...))},
			{"The instance fleet: core contains duplicate instance types [m5.xlarge]." + fleetResubmit, clusterFleets(fleetConfig("CORE", 1, 0, six[0], six[0]))},
			{"Weighted capacity cannot be zero." + fleetResubmit, clusterFleets(fleetConfig("CORE", 1, 0, fleetOffer("m5.xlarge", 0)))},
			{"Clusters with task instance fleets must also define core instance fleets.", clusterFleets(fleetConfig("TASK", 1, 0))},
			{"A cluster can have only one instance fleet of each type.…", clusterFleets(fleetConfig("CORE", 1, 0), fleetConfig("CORE", 1, 0))},
			{"The target capacities of the instance fleet: core must not be negative.…", clusterFleets(fleetConfig("CORE", 2, -1))},
			{"TimeoutDurationMinutes must be between 5 and 1440.…", clusterFleets(fleetSpot(fleetConfig("CORE", 0, 1), "", 4, "TERMINATE_CLUSTER"))},
			{"The allocation strategy 'cheapest' is not one of…", clusterFleets(fleetSpot(fleetConfig("CORE", 0, 1), "cheapest", 5, "TERMINATE_CLUSTER"))},
		})
		w.ok(w.clusterTry(clusterFleets(fleetSpot(fleetConfig("CORE", 1, 0, six...), "diversified", 5, "TERMINATE_CLUSTER"))))
	})
}

func TestClusterFeaturesNeedTheirRelease(t *testing.T) {
	run(t, func(w *world) {
		for _, test := range []struct {
			lacks, has, message string
			edit                clusterEdit
		}{
			{"4.7.2", "4.8.0", "Instance fleets are not available for the release.", clusterFleets()},
			{"5.0.3", "5.1.0", "Instance fleets are not available for the release.", clusterFleets()},
			{"5.6.0", "5.7.0", "Custom AMI is not allowed", func(in *emr.RunJobFlowInput) { in.CustomAmiId = new("ami-1") }},
			{"5.12.0", "5.12.1", "An allocation strategy is not…", clusterFleets(fleetSpot(fleetConfig("CORE", 0, 1), "diversified", 5, "TERMINATE_CLUSTER"))},
			{"5.22.0", "5.23.0", "A cluster with three primary nodes is not…", clusterThreePrimaries},
			{"5.27.0", "5.28.0", "Step concurrency is not…", clusterConcurrency(2)},
			{"5.29.0", "5.30.0", "Auto-termination is not available for this account when using this release of EMR", clusterIdle(60)},
			{"6.0.0", "6.1.0", "Managed scaling is not…", scalingManaged(scalingLimits("Instances", 1, 5))},
			{"6.0.0", "6.1.0", "A log encryption key is not…", func(in *emr.RunJobFlowInput) { in.LogEncryptionKmsKeyId = new("key") }},
			{"6.14.0", "6.15.0", "Root volume IOPS or throughput is not…", func(in *emr.RunJobFlowInput) { in.EbsRootVolumeIops = new(int32(3000)) }},
			{"6.15.0", "7.0.0", "Advanced scaling is not…", clusterBoth(scalingManaged(scalingLimits("Instances", 1, 5)), func(in *emr.RunJobFlowInput) {
				in.ManagedScalingPolicy.ScalingStrategy = "ADVANCED"
			})},
			{"7.9.0", "spark-8.0.0", "SessionEnabled is not…", func(in *emr.RunJobFlowInput) { in.SessionEnabled = new(true) }},
		} {
			w.validation(w.clusterTry(test.edit, clusterRelease("emr-"+test.lacks)), test.message)
			w.ok(w.clusterTry(test.edit, clusterRelease("emr-"+test.has)))
		}

		w.fake.Pause()
		old := w.clusterLaunch(clusterRelease("emr-5.20.0"))
		w.validation(errorOf(w.emr.GetAutoTerminationPolicy(w.Context(), &emr.GetAutoTerminationPolicyInput{ClusterId: &old})),
			"Auto-termination is not available for this account when using this release of EMR")
		w.validation(w.groupReconfigure(w.groupGet(old, "core").Id, "", clusterConfiguration("yarn-site", "k", "v")), "Reconfiguration is not…")
		w.stepCancel(old, w.stepAdd(old, stepNamed("running"), stepNamed("pending"))...)
		w.stepsAre(old, "RUNNING CANCELLED")
		older := w.clusterLaunch(clusterRelease("emr-4.7.2"))
		w.validation(errorOf(w.emr.CancelSteps(w.Context(), &emr.CancelStepsInput{ClusterId: &older, StepIds: []string{"s-1"}})), "Cancelling steps is not…")
	})
}

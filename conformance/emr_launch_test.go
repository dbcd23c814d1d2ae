package conformance

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"
	"github.com/go-json-experiment/json"
)

// clusterConfigurations has nil and empty members side by side: Terraform tells them apart.
func clusterConfigurations() []types.Configuration {
	return []types.Configuration{
		{Classification: new("spark-env"), Properties: map[string]string{}, Configurations: []types.Configuration{clusterConfiguration("export", "A", "1")}},
		{Classification: new("hadoop-env"), Configurations: []types.Configuration{{Classification: new("export")}}},
		{Classification: new("yarn-site"), Properties: map[string]string{"no.such.key": ""}, Configurations: []types.Configuration{}},
	}
}

func clusterWholeRequest(in *emr.RunJobFlowInput) {
	in.ReleaseLabel, in.OSReleaseLabel, in.CustomAmiId, in.RepoUpgradeOnBoot = new("emr-spark-8.0.0"), new("2023.7.20250527.1"), new("ami-1"), "NONE"
	in.AdditionalInfo, in.SupportedProducts = new(`{"a":1}`), []string{"mapr-m3"}
	in.NewSupportedProducts = []types.SupportedProductConfig{{Name: new("mapr"), Args: []string{"--edition"}}}
	in.Applications = []types.Application{{Name: new("spark"), Version: new("any"), Args: []string{"-x"}, AdditionalInfo: map[string]string{"k": "v"}}}
	in.ServiceRole, in.JobFlowRole = new("arn:aws:iam::123456789012:role/service"), new("arn:aws:iam::123456789012:instance-profile/nodes")
	in.AutoScalingRole, in.StepExecutionRoleArn = new("scaling"), new(clusterRole)
	in.AutoTerminationPolicy = &types.AutoTerminationPolicy{IdleTimeout: new(int64(7200))}
	in.BootstrapActions = []types.BootstrapActionConfig{
		{Name: new("first"), ScriptBootstrapAction: &types.ScriptBootstrapActionConfig{Path: new("s3://b/1.sh"), Args: []string{"-v", ""}}},
		{Name: new("second"), ScriptBootstrapAction: &types.ScriptBootstrapActionConfig{Path: new("file:/bin/true")}},
	}
	in.Configurations, in.Tags, in.Steps = clusterConfigurations(), clusterTags("b", "2", "a", ""), []types.StepConfig{stepWhole()}
	in.EbsRootVolumeSize, in.EbsRootVolumeIops, in.EbsRootVolumeThroughput = new(int32(30)), new(int32(3500)), new(int32(200))
	in.ExtendedSupport, in.SessionEnabled, in.VisibleToAllUsers, in.StepConcurrencyLevel = new(true), new(true), new(false), new(int32(4))
	in.LogUri, in.LogEncryptionKmsKeyId, in.ScaleDownBehavior = new("s3://b/logs"), new("key"), "TERMINATE_AT_TASK_COMPLETION"
	in.KerberosAttributes = &types.KerberosAttributes{
		Realm: new("EC2.INTERNAL"), ADDomainJoinUser: new("joiner"),
		KdcAdminPassword: new("hunter2-kdc"), ADDomainJoinPassword: new("hunter2-ad"), CrossRealmTrustPrincipalPassword: new("hunter2-trust"),
	}
	in.ManagedScalingPolicy = scalingWhole()
	in.MonitoringConfiguration = &types.MonitoringConfiguration{
		CloudWatchLogConfiguration: &types.CloudWatchLogConfiguration{
			Enabled: new(true), EncryptionKeyArn: new("key"), LogGroupName: new("emr"), LogStreamNamePrefix: new("etl"), LogTypes: map[string][]string{"STEP_LOGS": {"STDOUT"}},
		},
		S3LoggingConfiguration: &types.S3LoggingConfiguration{LogTypeUploadPolicy: map[string]types.LogUploadPolicyValue{"system-logs": "emr-managed"}},
	}
	in.PlacementGroupConfigs = []types.PlacementGroupConfig{{InstanceRole: "MASTER", PlacementStrategy: "SPREAD"}}
	in.Instances = &types.JobFlowInstancesConfig{
		InstanceGroups: []types.InstanceGroupConfig{groupConfig("MASTER", 3), groupConfig("CORE", 2), groupWhole()},
		Ec2KeyName:     new("ssh"), Ec2SubnetId: new("subnet-1"), HadoopVersion: new("3.4.1"), Placement: &types.PlacementType{AvailabilityZone: new("us-east-1d")},
		EmrManagedMasterSecurityGroup: new("sg-m"), EmrManagedSlaveSecurityGroup: new("sg-s"), ServiceAccessSecurityGroup: new("sg-a"),
		AdditionalMasterSecurityGroups: []string{"sg-2", "sg-1"}, AdditionalSlaveSecurityGroups: []string{"sg-3"},
		KeepJobFlowAliveWhenNoSteps: new(true), TerminationProtected: new(true), UnhealthyNodeReplacement: new(true),
	}
}

// The forms of RunJobFlow exclude one another, so it takes three requests to set every member.
func TestClusterReadsBackWhole(t *testing.T) {
	run(t, func(w *world) {
		edits := [][]clusterEdit{
			{clusterWholeRequest, w.clusterSecured(stepRuntimeRoles)},
			{clusterFleets(fleetConfig("CORE", 1, 0), fleetWhole()), func(in *emr.RunJobFlowInput) {
				in.Instances.Ec2SubnetIds, in.Instances.Placement = []string{"subnet-2", "subnet-1"}, &types.PlacementType{AvailabilityZones: []string{"us-east-1b", "us-east-1a"}}
			}},
			{func(in *emr.RunJobFlowInput) {
				in.ReleaseLabel, in.AmiVersion = nil, new("3.11.0")
				in.Instances = &types.JobFlowInstancesConfig{InstanceCount: new(int32(4)), MasterInstanceType: new("m4.large"), SlaveInstanceType: new("c5.xlarge")}
			}},
		}
		w.clusterWhole(clusterPluck(edits, func(e []clusterEdit) any { return clusterRequest(e...) })...)
		ids := clusterPluck(edits, func(e []clusterEdit) string { return w.clusterLaunch(e...) })
		w.restart()

		in, got, hidden := clusterRequest(edits[0]...), w.clusterGet(ids[0]), new("********")
		in.Applications[0].Version = got.Applications[0].Version
		w.clusterMatches(*got.Applications[0].Version, `4\.0\.\d`)
		w.equal(got, &types.Cluster{
			Id: &ids[0], ClusterArn: got.ClusterArn, Status: got.Status, MasterPublicDnsName: got.MasterPublicDnsName, NormalizedInstanceHours: got.NormalizedInstanceHours,
			Name: in.Name, ReleaseLabel: in.ReleaseLabel, OSReleaseLabel: in.OSReleaseLabel, CustomAmiId: in.CustomAmiId, RepoUpgradeOnBoot: "NONE",
			Applications: in.Applications, Configurations: in.Configurations, Tags: in.Tags, PlacementGroups: in.PlacementGroupConfigs,
			ServiceRole: in.ServiceRole, AutoScalingRole: in.AutoScalingRole, SecurityConfiguration: in.SecurityConfiguration,
			EbsRootVolumeSize: in.EbsRootVolumeSize, EbsRootVolumeIops: in.EbsRootVolumeIops, EbsRootVolumeThroughput: in.EbsRootVolumeThroughput,
			LogUri: new("s3n://b/logs"), LogEncryptionKmsKeyId: in.LogEncryptionKmsKeyId, MonitoringConfiguration: in.MonitoringConfiguration,
			ExtendedSupport: new(true), SessionEnabled: new(true), VisibleToAllUsers: new(false), StepConcurrencyLevel: in.StepConcurrencyLevel,
			AutoTerminate: new(false), TerminationProtected: new(true), UnhealthyNodeReplacement: new(true),
			ScaleDownBehavior: in.ScaleDownBehavior, InstanceCollectionType: "INSTANCE_GROUP",
			KerberosAttributes: &types.KerberosAttributes{
				Realm: new("EC2.INTERNAL"), ADDomainJoinUser: new("joiner"), KdcAdminPassword: hidden, ADDomainJoinPassword: hidden, CrossRealmTrustPrincipalPassword: hidden,
			},
			Ec2InstanceAttributes: &types.Ec2InstanceAttributes{
				IamInstanceProfile: in.JobFlowRole, Ec2KeyName: new("ssh"), Ec2SubnetId: new("subnet-1"), RequestedEc2SubnetIds: []string{"subnet-1"},
				Ec2AvailabilityZone: new("us-east-1d"), RequestedEc2AvailabilityZones: []string{"us-east-1d"},
				EmrManagedMasterSecurityGroup: new("sg-m"), EmrManagedSlaveSecurityGroup: new("sg-s"), ServiceAccessSecurityGroup: new("sg-a"),
				AdditionalMasterSecurityGroups: []string{"sg-2", "sg-1"}, AdditionalSlaveSecurityGroups: []string{"sg-3"},
			},
		})
		w.equal(w.clusterBootstrapActions(ids[0]), []types.Command{
			{Name: new("first"), ScriptPath: new("s3://b/1.sh"), Args: []string{"-v", ""}}, {Name: new("second"), ScriptPath: new("file:/bin/true"), Args: []string{}},
		})
		w.equal(w.scalingGet(ids[0]), in.ManagedScalingPolicy)
		w.equal(must(w.emr.GetAutoTerminationPolicy(w.Context(), &emr.GetAutoTerminationPolicyInput{ClusterId: &ids[0]})).AutoTerminationPolicy, in.AutoTerminationPolicy)
		step := w.stepGet(ids[0], *w.stepList(emr.ListStepsInput{ClusterId: &ids[0]})[0].Id)
		w.equal([]any{step.ExecutionRoleArn, step.Config.Args}, []any{in.StepExecutionRoleArn, in.Steps[0].HadoopJarStep.Args})
		w.groupIsWhole(ids[0])

		got = w.clusterGet(ids[1])
		ec2 := got.Ec2InstanceAttributes
		w.equal([]any{string(got.InstanceCollectionType), *ec2.Ec2SubnetId, ec2.RequestedEc2SubnetIds, *ec2.Ec2AvailabilityZone, ec2.RequestedEc2AvailabilityZones},
			[]any{"INSTANCE_FLEET", "subnet-2", []string{"subnet-2", "subnet-1"}, "us-east-1b", []string{"us-east-1b", "us-east-1a"}})
		w.fleetIsWhole(ids[1])

		got = w.clusterGet(ids[2])
		w.equal([]*string{got.ReleaseLabel, got.RequestedAmiVersion, got.RunningAmiVersion}, []*string{nil, new("3.11.0"), new("3.11.0")})
		w.equal(clusterPluck(w.groupList(ids[2]), func(g types.InstanceGroup) string {
			return fmt.Sprintln(g.InstanceGroupType, *g.RequestedInstanceCount, *g.InstanceType, g.Market, g.Name)
		}), []string{"CORE 3 c5.xlarge ON_DEMAND <nil>\n", "MASTER 1 m4.large ON_DEMAND <nil>\n"})
	})
}

func (w *world) clusterBootstrapActions(id string) []types.Command {
	return clusterPages(w, emr.NewListBootstrapActionsPaginator(w.emr, &emr.ListBootstrapActionsInput{ClusterId: &id}),
		func(out *emr.ListBootstrapActionsOutput) []types.Command { return out.BootstrapActions })
}

func TestClusterDefaults(t *testing.T) {
	run(t, func(w *world) {
		id := *must(w.emr.RunJobFlow(w.Context(), &emr.RunJobFlowInput{
			Name: new("bare"), ReleaseLabel: new("emr-7.9.0"), Instances: &types.JobFlowInstancesConfig{InstanceCount: new(int32(1)), MasterInstanceType: new("m5.xlarge")},
			PlacementGroupConfigs: []types.PlacementGroupConfig{{InstanceRole: "MASTER", PlacementStrategy: "NONE"}},
		})).JobFlowId
		w.restart()
		got := w.clusterGet(id)
		master, slave := got.Ec2InstanceAttributes.EmrManagedMasterSecurityGroup, got.Ec2InstanceAttributes.EmrManagedSlaveSecurityGroup
		w.clusterMatches(*master+" "+*slave, "sg-[0-9a-f]{17} sg-[0-9a-f]{17}")
		w.equal(got, &types.Cluster{
			Id: &id, ClusterArn: got.ClusterArn, Status: got.Status, MasterPublicDnsName: got.MasterPublicDnsName, NormalizedInstanceHours: new(int32(8)),
			Name: new("bare"), ReleaseLabel: new("emr-7.9.0"), InstanceCollectionType: "INSTANCE_GROUP", ScaleDownBehavior: "TERMINATE_AT_TASK_COMPLETION",
			Applications: []types.Application{}, Configurations: []types.Configuration{}, Tags: []types.Tag{}, PlacementGroups: []types.PlacementGroupConfig{},
			KerberosAttributes: &types.KerberosAttributes{}, StepConcurrencyLevel: new(int32(1)), SessionEnabled: new(false),
			AutoTerminate: new(true), TerminationProtected: new(false), UnhealthyNodeReplacement: new(true), VisibleToAllUsers: new(true),
			Ec2InstanceAttributes: &types.Ec2InstanceAttributes{
				Ec2AvailabilityZone: new("us-east-1a"), RequestedEc2SubnetIds: []string{}, RequestedEc2AvailabilityZones: []string{},
				EmrManagedMasterSecurityGroup: master, EmrManagedSlaveSecurityGroup: slave,
			},
		})
		w.equal(must(w.emr.ListBootstrapActions(w.Context(), &emr.ListBootstrapActionsInput{ClusterId: &id})).BootstrapActions, []types.Command{})

		w.equal(w.clusterGet(w.clusterLaunch(clusterRelease("emr-5.2.0"))).ScaleDownBehavior, types.ScaleDownBehaviorTerminateAtInstanceHour)
		got = w.clusterGet(w.clusterLaunch(clusterRelease("emr-6.15.0"), clusterApplications("SPARK", "Hadoop"), func(in *emr.RunJobFlowInput) { in.CustomAmiId = new("ami-1") }))
		w.equal(got.RepoUpgradeOnBoot, types.RepoUpgradeOnBootSecurity)
		w.equal(got.Applications, []types.Application{{Name: new("SPARK"), Version: new("3.4.1")}, {Name: new("Hadoop"), Version: new("3.3.6")}})
	})
}

func TestClusterTakesWhatTerraformSendsForUnset(t *testing.T) {
	run(t, func(w *world) {
		id := w.clusterLaunch(clusterFleets(), func(in *emr.RunJobFlowInput) {
			i, blank := in.Instances, new("")
			i.Ec2KeyName, i.Ec2SubnetId, i.Ec2SubnetIds = blank, blank, []string{"subnet-1"}
			i.EmrManagedMasterSecurityGroup, i.EmrManagedSlaveSecurityGroup, i.ServiceAccessSecurityGroup = blank, blank, blank
			i.AdditionalMasterSecurityGroups, i.AdditionalSlaveSecurityGroups = []string{""}, []string{""}
			i.InstanceFleets[0].Name = blank
			i.InstanceFleets[0].InstanceTypeConfigs[0].EbsConfiguration = &types.EbsConfiguration{EbsBlockDeviceConfigs: []types.EbsBlockDeviceConfig{}}
		})
		w.equal(*w.clusterGet(id).Ec2InstanceAttributes.Ec2SubnetId, "subnet-1")
		w.fleetIs(id, "", "RUNNING", 1, 0)
	})
}

func TestClusterBootstrapActionPages(t *testing.T) {
	run(t, func(w *world) {
		var names []string
		id := w.clusterLaunch(func(in *emr.RunJobFlowInput) {
			for i := range 51 {
				names = append(names, fmt.Sprint(i))
				in.BootstrapActions = append(in.BootstrapActions, types.BootstrapActionConfig{Name: new(names[i]), ScriptBootstrapAction: &types.ScriptBootstrapActionConfig{Path: new("s3://b/x")}})
			}
		})
		w.equal(clusterPluck(w.clusterBootstrapActions(id), func(c types.Command) string { return *c.Name }), names)
	})
}

func TestClusterKerberosPasswordsAreNotKept(t *testing.T) {
	run(t, func(w *world) {
		id := w.clusterLaunch(clusterWholeRequest, w.clusterSecured(stepRuntimeRoles))
		w.validation(w.clusterTry(clusterWholeRequest, clusterRelease("emr-0")), "The supplied release label is invalid: emr-0.")
		w.validation(w.clusterTry(clusterWholeRequest, func(in *emr.RunJobFlowInput) {
			in.KerberosAttributes.KdcAdminPassword = new(strings.Repeat("hunter2", 40))
		}), "1 validation error detected: Value at 'kerberosAttributes.kdcAdminPassword' failed…")
		places := map[string][]byte{
			"the reply": must(json.Marshal(w.clusterGet(id))), "the call log": must(json.Marshal(w.fake.Calls("*"))), "the snapshot": w.fake.Snapshot(),
		}
		if dir := w.host.options.DataDir; dir != "" {
			places["the store"] = nil
			for _, file := range must(os.ReadDir(dir)) {
				places["the store"] = append(places["the store"], must(os.ReadFile(filepath.Join(dir, file.Name())))...)
			}
		}
		for place, data := range places {
			if text := string(data); strings.Contains(text, "hunter2") || !strings.Contains(text, "EC2.INTERNAL") {
				w.Errorf("%s must hold the realm, and no password", place)
			}
		}
	})
}

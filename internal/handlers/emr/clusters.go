package emr

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"

	"github.com/fake-emr/fake-emr/internal/apierr"
	"github.com/fake-emr/fake-emr/internal/engine"
	"github.com/fake-emr/fake-emr/internal/handlers"
	"github.com/fake-emr/fake-emr/internal/lifecycle"
	"github.com/fake-emr/fake-emr/internal/lifecycle/cluster"
)

func describeCluster(c *call, in *emr.DescribeClusterInput) (*emr.DescribeClusterOutput, error) {
	k, err := findCluster(c, in.ClusterId, asInvalidRequest)
	if err != nil {
		return nil, err
	}
	k.Read(c.Env)
	c.Stands(k.NextHour(c.Now))
	spec, instances := k.Spec, k.Spec.Instances
	out := &types.Cluster{
		Id: &k.ID, Name: spec.Name, ClusterArn: new(k.ARN(c.Env)), Status: statusOf(k), NormalizedInstanceHours: count(k.NormalizedHours(c.Now)),
		ReleaseLabel: spec.ReleaseLabel, RequestedAmiVersion: spec.AmiVersion, RunningAmiVersion: spec.AmiVersion, OSReleaseLabel: spec.OSReleaseLabel,
		Applications: orEmpty(spec.Applications), Configurations: orEmpty(spec.Configurations), Tags: orEmpty(spec.Tags),
		Ec2InstanceAttributes: attributesOf(c, k), InstanceCollectionType: types.InstanceCollectionTypeInstanceGroup,
		PlacementGroups: orEmpty(spec.PlacementGroupConfigs), KerberosAttributes: cmp.Or(spec.KerberosAttributes, &types.KerberosAttributes{}),
		ServiceRole: spec.ServiceRole, AutoScalingRole: spec.AutoScalingRole, SecurityConfiguration: spec.SecurityConfiguration,
		LogUri: spec.LogUri, LogEncryptionKmsKeyId: spec.LogEncryptionKmsKeyId, MonitoringConfiguration: spec.MonitoringConfiguration,
		CustomAmiId: spec.CustomAmiId, RepoUpgradeOnBoot: spec.RepoUpgradeOnBoot, ExtendedSupport: spec.ExtendedSupport,
		EbsRootVolumeSize: spec.EbsRootVolumeSize, EbsRootVolumeIops: spec.EbsRootVolumeIops, EbsRootVolumeThroughput: spec.EbsRootVolumeThroughput,
		AutoTerminate: new(!k.KeepsAlive()), TerminationProtected: new(k.Protected()), UnhealthyNodeReplacement: instances.UnhealthyNodeReplacement,
		VisibleToAllUsers: cmp.Or(spec.VisibleToAllUsers, new(true)), SessionEnabled: new(aws.ToBool(spec.SessionEnabled)),
		StepConcurrencyLevel: spec.StepConcurrencyLevel, ScaleDownBehavior: spec.ScaleDownBehavior,
	}
	if k.UsesFleets() {
		out.InstanceCollectionType = types.InstanceCollectionTypeInstanceFleet
	}
	if rest, ok := strings.CutPrefix(aws.ToString(spec.LogUri), "s3://"); ok {
		out.LogUri = new("s3n://" + rest)
	}
	if primary, ok := k.Primary(c.Env); ok && (k.Ready != 0 || !k.Ending()) {
		if out.MasterPublicDnsName = handlers.Text(primary.PublicDNS()); k.Network.Private {
			out.MasterPublicDnsName = new(primary.PrivateDNS())
		}
	}
	return &emr.DescribeClusterOutput{Cluster: out}, nil
}

func statusOf(k *cluster.Cluster) *types.ClusterStatus {
	return &types.ClusterStatus{
		State:             types.ClusterState(k.State),
		StateChangeReason: &types.ClusterStateChangeReason{Code: types.ClusterStateChangeReasonCode(k.Code), Message: given(&k.Message)},
		Timeline:          &types.ClusterTimeline{CreationDateTime: k.Created.Ptr(), ReadyDateTime: k.Ready.Ptr(), EndDateTime: k.Ended.Ptr()},
	}
}

func attributesOf(c *call, k *cluster.Cluster) *types.Ec2InstanceAttributes {
	in := k.Spec.Instances
	// The groups that EMR makes for itself are the same for all of an account's clusters.
	managed := func(own *string, part int) *string {
		if given(own) != nil {
			return own
		}
		return new(lifecycle.Hex("sg-", c.IDs.Number(0, part)))
	}
	return &types.Ec2InstanceAttributes{
		IamInstanceProfile: k.Spec.JobFlowRole, Ec2KeyName: given(in.Ec2KeyName),
		Ec2SubnetId: given(&k.Network.Subnet), RequestedEc2SubnetIds: requestedSubnets(in),
		Ec2AvailabilityZone: new(k.Zone()), RequestedEc2AvailabilityZones: requestedZones(in),
		EmrManagedMasterSecurityGroup: managed(in.EmrManagedMasterSecurityGroup, 1), EmrManagedSlaveSecurityGroup: managed(in.EmrManagedSlaveSecurityGroup, 2),
		ServiceAccessSecurityGroup:     given(in.ServiceAccessSecurityGroup),
		AdditionalMasterSecurityGroups: in.AdditionalMasterSecurityGroups, AdditionalSlaveSecurityGroups: in.AdditionalSlaveSecurityGroups,
	}
}

func listClusters(c *call, in *emr.ListClustersInput) (*emr.ListClustersOutput, error) {
	unknown := slices.DeleteFunc(slices.Clone(in.ClusterStates), func(s types.ClusterState) bool { return slices.Contains(s.Values(), s) })
	if len(unknown) > 0 {
		return nil, apierr.InvalidRequest("Cluster states [%.1000s] are not valid.", strings.Join(handlers.Strings(unknown), ", ")).WithCode("InvalidClusterStates")
	}
	if in.CreatedAfter != nil && in.CreatedBefore != nil && in.CreatedAfter.After(*in.CreatedBefore) {
		return nil, apierr.InvalidRequest("createdAfter date cannot be after createdBefore date.").WithCode("INVALID_DATES_CREATED_AFTER_AFTER_CREATED_BEFORE")
	}
	clusters, next, err := page(c, engine.Query[*cluster.Cluster]{Facets: handlers.Strings(in.ClusterStates), From: in.CreatedAfter, To: in.CreatedBefore, Marker: in.Marker})
	return &emr.ListClustersOutput{Marker: next, Clusters: handlers.Map(clusters, func(k *cluster.Cluster) types.ClusterSummary {
		return types.ClusterSummary{
			Id: &k.ID, Name: k.Spec.Name, ClusterArn: new(k.ARN(c.Env)), Status: statusOf(k), NormalizedInstanceHours: count(k.NormalizedHours(c.Now)),
		}
	})}, err
}

func describeJobFlows(*call, *emr.DescribeJobFlowsInput) (*emr.DescribeJobFlowsOutput, error) {
	return nil, apierr.Validation("DescribeJobFlows API is deprecated. Please refer to http://docs.aws.amazon.com/ElasticMapReduce/latest/API/API_DescribeJobFlows.html for further information.")
}

func listBootstrapActions(c *call, in *emr.ListBootstrapActionsInput) (*emr.ListBootstrapActionsOutput, error) {
	k, err := findCluster(c, in.ClusterId, asInvalidRequest)
	if err != nil {
		return nil, err
	}
	actions, next, err := pageOf(engine.Scope{List: "bootstrap", Owner: k.Seq}, k.Spec.BootstrapActions, in.Marker, pageSize)
	return &emr.ListBootstrapActionsOutput{Marker: next, BootstrapActions: handlers.Map(actions, func(a types.BootstrapActionConfig) types.Command {
		return types.Command{Name: a.Name, ScriptPath: a.ScriptBootstrapAction.Path, Args: orEmpty(a.ScriptBootstrapAction.Args)}
	})}, err
}

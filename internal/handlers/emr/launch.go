package emr

import (
	"cmp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"

	"github.com/fake-emr/fake-emr/internal/apierr"
	"github.com/fake-emr/fake-emr/internal/catalog"
	"github.com/fake-emr/fake-emr/internal/lifecycle/cluster"
	"github.com/fake-emr/fake-emr/internal/secrets"
)

func runJobFlow(c *call, in *emr.RunJobFlowInput) (*emr.RunJobFlowOutput, error) {
	l := launch{call: c, in: in}
	for _, check := range []func() error{
		l.checkRelease, l.checkShape, l.checkPlacement, l.checkSettings, l.checkPolicies, l.checkSecurity, l.checkAccount,
	} {
		if err := check(); err != nil {
			return nil, err
		}
	}
	l.fillDefaults()
	network, defect := l.network()
	k := cluster.Launch(c.Env, in, network, cmp.Or(defect, l.roleDefect(), l.publicAccessDefect()))
	k.RuntimeRoles, k.IdentityCenter = l.hasRuntimeRoles(), l.security.identityCenter()
	for _, p := range k.Pools {
		noteScalingRole(c, k, p)
	}
	return &emr.RunJobFlowOutput{JobFlowId: &k.ID, ClusterArn: new(k.ARN(c.Env))}, nil
}

// launch is a RunJobFlow request being checked.
type launch struct {
	*call
	in        *emr.RunJobFlowInput
	release   release
	primaries int
	security  securityDocument
}

func (l *launch) checkRelease() error {
	in := l.in
	label, ami := given(in.ReleaseLabel), given(in.AmiVersion)
	switch {
	case label != nil && ami != nil:
		return apierr.Validation("Only one AMI version and release label may be specified. Provided AMI: %s, release label: %s.", *ami, *label)
	case label == nil && ami == nil && given(in.Instances.HadoopVersion) == nil && l.Strict:
		return apierr.Validation("Must specify exactly one of the following: release label, AMI version, or Hadoop version.")
	case label == nil:
		return nil
	}
	if l.release = releaseOf(l.call, label); l.release.Release == nil || !l.release.Clusters {
		return apierr.Validation("The supplied release label is invalid: %s.", *label)
	}
	in.ReleaseLabel = &l.release.Label
	for i := range in.Applications {
		requested := &in.Applications[i]
		app := l.release.Application(aws.ToString(requested.Name))
		// The release tables also list libraries, which cannot be asked for.
		if app == nil || app.Name == "Iceberg" || app.Name == "Delta" {
			return apierr.Validation("Specified application: %s is invalid", aws.ToString(requested.Name))
		}
		requested.Version = &app.Version
	}
	return nil
}

func (l *launch) checkShape() error {
	in := l.in.Instances
	byCount := given(in.MasterInstanceType) != nil || given(in.SlaveInstanceType) != nil || aws.ToInt32(in.InstanceCount) != 0
	forms := 0
	for _, used := range []bool{byCount, len(in.InstanceGroups) > 0, len(in.InstanceFleets) > 0} {
		if used {
			forms++
		}
	}
	switch {
	case forms != 1:
		return apierr.Validation("Please configure instances using one and only one of the following: instance groups; instance fleets; instance count, master and slave instance type.")
	case len(in.InstanceFleets) > 0:
		return l.checkFleets()
	case len(in.Ec2SubnetIds) > 1:
		return apierr.Validation("Only one subnet may be specified for clusters configured with instance groups or instance count, master and slave instance type. Revise the configuration and resubmit.")
	case byCount:
		if err := groupsFromCount(in); err != nil {
			return err
		}
	}
	return l.checkGroups()
}

func groupsFromCount(in *types.JobFlowInstancesConfig) error {
	nodes := aws.ToInt32(in.InstanceCount)
	switch {
	case nodes < 1:
		return apierr.Validation("Instance count must be greater than 0.")
	case given(in.MasterInstanceType) == nil:
		return apierr.Validation("A master instance type is required with an instance count.")
	case nodes > 1 && given(in.SlaveInstanceType) == nil:
		return apierr.Validation("A slave instance type is required with an instance count greater than 1.")
	}
	in.InstanceGroups = append(make([]types.InstanceGroupConfig, 0, min(nodes, 2)),
		types.InstanceGroupConfig{InstanceRole: cluster.Master, InstanceType: in.MasterInstanceType, InstanceCount: new(int32(1))})
	if nodes > 1 {
		in.InstanceGroups = append(in.InstanceGroups,
			types.InstanceGroupConfig{InstanceRole: cluster.Core, InstanceType: in.SlaveInstanceType, InstanceCount: new(nodes - 1)})
	}
	in.MasterInstanceType, in.SlaveInstanceType, in.InstanceCount = nil, nil, nil
	return nil
}

func (l *launch) checkGroups() error {
	var roles roleCount
	for i := range l.in.Instances.InstanceGroups {
		group := &l.in.Instances.InstanceGroups[i]
		if err := checkGroup(l.call, l.release, group, l.in.AutoScalingRole); err != nil {
			return err
		}
		if roles.add(string(group.InstanceRole)); group.InstanceRole == cluster.Master {
			l.primaries = int(*group.InstanceCount)
		}
	}
	return roles.checkGroups()
}

func (l *launch) checkFleets() error {
	if err := l.release.require(instanceFleets); err != nil {
		return err
	}
	var roles roleCount
	for i := range l.in.Instances.InstanceFleets {
		fleet := &l.in.Instances.InstanceFleets[i]
		if err := checkFleet(l.call, l.release, fleet); err != nil {
			return err
		}
		if roles.add(string(fleet.InstanceFleetType)); fleet.InstanceFleetType == cluster.Master {
			l.primaries = int(aws.ToInt32(fleet.TargetOnDemandCapacity) + aws.ToInt32(fleet.TargetSpotCapacity))
		}
	}
	return roles.checkFleets()
}

func (l *launch) checkPlacement() error {
	if l.primaries == 3 {
		if err := l.release.require(threePrimaries); err != nil {
			return err
		}
	}
	configs := l.in.PlacementGroupConfigs
	for i, config := range configs {
		if slices.ContainsFunc(configs[:i], func(other types.PlacementGroupConfig) bool { return other.InstanceRole == config.InstanceRole }) {
			return apierr.Validation("Placement group supports single placement strategy for an instance role. Found multiple strategy for the following instance role: %s", config.InstanceRole)
		}
	}
	for _, config := range configs {
		if config.InstanceRole == cluster.Master && config.PlacementStrategy != types.PlacementGroupStrategyNone && l.primaries < 3 {
			return apierr.Validation("Placement group support for master node is available only for multi-master cluster and not for single-master cluster.")
		}
	}
	return nil
}

func (l *launch) checkSettings() error {
	in := l.in
	level := *cmp.Or(in.StepConcurrencyLevel, new(int32(1)))
	switch {
	case level < 1:
		return apierr.Validation(concurrencyMessage)
	case level > maxConcurrency:
		return apierr.Validation("StepConcurrencyLevel %d exceeds the maximum (256) for StepExecutionMode STANDARD. Set StepExecutionMode to DISTRIBUTED for up to 6400 concurrent steps.", level)
	case len(in.Steps) > cluster.MaxActiveSteps:
		return apierr.Validation(tooManySteps)
	case (given(in.Instances.EmrManagedMasterSecurityGroup) == nil) != (given(in.Instances.EmrManagedSlaveSecurityGroup) == nil):
		return apierr.Validation("The EMR-managed master and slave security groups must be specified together.")
	}
	return cmp.Or(
		l.release.requireIf(level > 1, stepConcurrency),
		l.release.requireIf(given(in.CustomAmiId) != nil, customAMI),
		l.release.requireIf(given(in.LogEncryptionKmsKeyId) != nil, logEncryption),
		l.release.requireIf(in.EbsRootVolumeIops != nil || in.EbsRootVolumeThroughput != nil, rootVolumeSpeed),
		l.release.requireIf(aws.ToBool(in.SessionEnabled), clusterSessions),
		checkConfigurations(in.Configurations),
		checkTags(nil, in.Tags, apierr.Validation),
	)
}

func (l *launch) checkPolicies() error {
	if err := checkAutoTermination(l.release, l.in.AutoTerminationPolicy); err != nil {
		return err
	}
	groups := l.in.Instances.InstanceGroups
	onDemandCore := slices.ContainsFunc(groups, func(g types.InstanceGroupConfig) bool {
		return g.InstanceRole == cluster.Core && g.Market == types.MarketTypeOnDemand
	})
	return checkManagedScaling(l.release, l.in.ManagedScalingPolicy, len(groups) == 0, onDemandCore)
}

func (l *launch) checkSecurity() error {
	if name := given(l.in.SecurityConfiguration); name != nil {
		config, err := findSecurityConfiguration(l.call, name)
		if err != nil && l.Strict {
			return apierr.Validation("Security configuration with name %q does not exist.", *name)
		}
		if err == nil {
			l.security, _ = parseSecurity(config.Document) // checked when it was created
		}
	}
	if len(l.in.Steps) == 0 {
		return nil
	}
	return checkRuntimeRole(l.hasRuntimeRoles(), l.in.StepExecutionRoleArn)
}

func (l *launch) hasRuntimeRoles() bool {
	return l.security.runtimeRoles() && l.release.require(runtimeRoles) == nil
}

func (l *launch) fillDefaults() {
	in, instances := l.in, l.in.Instances
	in.StepConcurrencyLevel = cmp.Or(in.StepConcurrencyLevel, new(int32(1)))
	if l.primaries == 3 { // AWS overrides both
		instances.TerminationProtected, instances.KeepJobFlowAliveWhenNoSteps = new(true), new(true)
	}
	instances.UnhealthyNodeReplacement = cmp.Or(instances.UnhealthyNodeReplacement, new(!aws.ToBool(instances.TerminationProtected)))
	usual := types.ScaleDownBehaviorTerminateAtTaskCompletion
	if r := l.release.Release; r != nil && r.Version >= catalog.V(5, 1) && r.Version < catalog.V(5, 10) {
		usual = types.ScaleDownBehaviorTerminateAtInstanceHour
	}
	in.ScaleDownBehavior = cmp.Or(in.ScaleDownBehavior, usual)
	if given(in.CustomAmiId) != nil {
		in.RepoUpgradeOnBoot = cmp.Or(in.RepoUpgradeOnBoot, types.RepoUpgradeOnBootSecurity)
	}
	in.PlacementGroupConfigs = slices.DeleteFunc(in.PlacementGroupConfigs, func(config types.PlacementGroupConfig) bool {
		return config.PlacementStrategy == types.PlacementGroupStrategyNone
	})
	in.Tags = mergeTags(nil, in.Tags)
	if k := in.KerberosAttributes; k != nil { // nothing here needs the passwords, so they are not kept
		for _, password := range []**string{&k.KdcAdminPassword, &k.ADDomainJoinPassword, &k.CrossRealmTrustPrincipalPassword} {
			if given(*password) != nil {
				*password = new(secrets.Hidden)
			}
		}
	}
}

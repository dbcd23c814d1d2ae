package emr

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"

	"github.com/fake-emr/fake-emr/internal/apierr"
	"github.com/fake-emr/fake-emr/internal/engine"
	"github.com/fake-emr/fake-emr/internal/handlers"
	"github.com/fake-emr/fake-emr/internal/lifecycle/cluster"
)

// checkGroup checks a new group, and fills in its market.
func checkGroup(c *call, r release, g *types.InstanceGroupConfig, scalingRole *string) error {
	g.Market = cmp.Or(g.Market, types.MarketTypeOnDemand)
	size := int(*g.InstanceCount)
	switch {
	case size < 0 || size == 0 && g.InstanceRole == cluster.Master:
		return apierr.Validation("An instance group must have at least one instance")
	case size > 3 && g.InstanceRole == cluster.Master: // AWS was seen to accept two
		return apierr.Validation("Master instance group must have exactly 3 instances for HA clusters.")
	}
	return cmp.Or(
		checkSize(c, size),
		machine{&g.InstanceType, g.BidPrice, g.CustomAmiId, g.EbsConfiguration, g.Configurations}.check(c, r),
		checkAutoScaling(c, string(g.InstanceRole), g.AutoScalingPolicy, scalingRole),
	)
}

func addInstanceGroups(c *call, in *emr.AddInstanceGroupsInput) (*emr.AddInstanceGroupsOutput, error) {
	k, err := findLiveCluster(c, in.JobFlowId, asJobFlow)
	if err != nil {
		return nil, err
	}
	if k.UsesFleets() {
		return nil, apierr.Validation("%s", exclusive("fleets", "AddInstanceGroups", "AddInstanceFleet"))
	}
	roles := rolesOf(k)
	for i := range in.InstanceGroups {
		if err := checkGroup(c, releaseOf(c, k.Spec.ReleaseLabel), &in.InstanceGroups[i], k.Spec.AutoScalingRole); err != nil {
			return nil, err
		}
		roles.add(string(in.InstanceGroups[i].InstanceRole))
	}
	if err := roles.checkGroups(); err != nil {
		return nil, err
	}
	out := &emr.AddInstanceGroupsOutput{JobFlowId: &k.ID, ClusterArn: new(k.ARN(c.Env)), InstanceGroupIds: []string{}}
	for i := range in.InstanceGroups {
		p := k.AddGroup(c.Env, &in.InstanceGroups[i])
		noteScalingRole(c, k, p)
		out.InstanceGroupIds = append(out.InstanceGroupIds, p.ID)
	}
	return out, nil
}

func exclusive(uses, operation, instead string) string {
	return "Instance fleets and instance groups are mutually exclusive. The EMR cluster specified in the request uses instance " + uses +
		". The " + operation + " operation does not support clusters that use instance " + uses + ". Use the " + instead + " operation instead."
}

// poolPage lists a cluster's pools newest first: AWS does not put the master first.
func poolPage(k *cluster.Cluster, marker *string) ([]*cluster.Pool, *string, error) {
	pools := slices.Clone(k.Pools)
	slices.Reverse(pools)
	return pageOf(engine.Scope{List: "pools", Owner: k.Seq}, pools, marker, pageSize)
}

func listInstanceGroups(c *call, in *emr.ListInstanceGroupsInput) (*emr.ListInstanceGroupsOutput, error) {
	k, err := findCluster(c, in.ClusterId, asInvalidRequest)
	if err != nil {
		return nil, err
	}
	if k.UsesFleets() {
		return nil, apierr.InvalidRequest("%s", exclusive("fleets", "ListInstanceGroups", "ListInstanceFleets")).WithCode("API_DOES_NOT_SUPPORT_INSTANCE_FLEET_CLUSTERS")
	}
	pools, next, err := poolPage(k, in.Marker)
	return &emr.ListInstanceGroupsOutput{Marker: next, InstanceGroups: handlers.Map(pools, func(p *cluster.Pool) types.InstanceGroup { return groupOf(c, k, p) })}, err
}

func groupOf(c *call, k *cluster.Cluster, p *cluster.Pool) types.InstanceGroup {
	config := p.Group
	group := types.InstanceGroup{
		Id: &p.ID, Name: config.Name, InstanceGroupType: types.InstanceGroupType(p.Role), InstanceType: config.InstanceType,
		Market: config.Market, BidPrice: config.BidPrice, CustomAmiId: config.CustomAmiId,
		RequestedInstanceCount: count(p.Target.Total()), RunningInstanceCount: count(p.Provisioned().Total()),
		Configurations: orEmpty(config.Configurations), ConfigurationsVersion: new(int64(0)),
		ShrinkPolicy: cmp.Or(p.Shrink, &types.ShrinkPolicy{}), AutoScalingPolicy: autoScalingOf(k, p),
		Status: &types.InstanceGroupStatus{
			State:             types.InstanceGroupState(p.State),
			StateChangeReason: &types.InstanceGroupStateChangeReason{Code: types.InstanceGroupStateChangeReasonCode(p.Code), Message: &p.Message},
			Timeline:          &types.InstanceGroupTimeline{CreationDateTime: p.Created.Ptr(), ReadyDateTime: p.Ready.Ptr(), EndDateTime: p.Ended.Ptr()},
		},
	}
	group.EbsBlockDevices, group.EbsOptimized = blockDevices(c, config.InstanceType, config.EbsConfiguration)
	if r := p.Config; r != nil {
		group.ConfigurationsVersion = &r.Version
		group.LastSuccessfullyAppliedConfigurations, group.LastSuccessfullyAppliedConfigurationsVersion = orEmpty(r.Applied.Configurations), &r.Applied.Version
	}
	return group
}

func modifyInstanceGroups(c *call, in *emr.ModifyInstanceGroupsInput) (*emr.ModifyInstanceGroupsOutput, error) {
	if id := given(in.ClusterId); id != nil {
		if _, err := findCluster(c, id, asValidation); err != nil {
			return nil, err
		}
	}
	var changes []func()
	for i, change := range in.InstanceGroups {
		k, p, err := findGroup(c, given(in.ClusterId), change.InstanceGroupId)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(in.InstanceGroups[:i], func(other types.InstanceGroupModifyConfig) bool { return *other.InstanceGroupId == p.ID }) {
			return nil, apierr.Validation("Instance group id '%s' is given more than once.", p.ID)
		}
		dismissed, err := checkGroupChange(c, k, p, change)
		if err != nil {
			return nil, err
		}
		changes = append(changes, func() { applyGroupChange(c, k, p, change, dismissed) })
	}
	for _, apply := range changes {
		apply()
	}
	return &emr.ModifyInstanceGroupsOutput{}, nil
}

// reconfigures reports whether a change asks for configurations that the group does not have.
// Terraform sends the ones it has along with every resize.
func reconfigures(p *cluster.Pool, change types.InstanceGroupModifyConfig) bool {
	return change.Configurations != nil && !reflect.DeepEqual(change.Configurations, orEmpty(p.Group.Configurations))
}

func checkGroupChange(c *call, k *cluster.Cluster, p *cluster.Pool, change types.InstanceGroupModifyConfig) ([]cluster.Instance, error) {
	size := int(*cmp.Or(change.InstanceCount, count(p.Target.Total())))
	dismissed, missing := k.FindInstances(c.Env, p, change.EC2InstanceIdsToTerminate)
	switch {
	case !k.Up():
		return nil, apierr.Validation("An instance group may only be modified when the cluster is running or waiting.")
	case size < 0:
		return nil, apierr.Validation("The instance count must not be negative.")
	case p.Role == cluster.Master && (size != p.Target.Total() || len(dismissed) > 0):
		return nil, apierr.Validation("The master instance group cannot be resized.")
	case missing != "":
		return nil, apierr.Validation("Instance '%.256s' is not an active instance of instance group '%s'.", missing, p.ID)
	}
	return dismissed, cmp.Or(
		checkSize(c, size), checkConfigurations(change.Configurations),
		releaseOf(c, k.Spec.ReleaseLabel).requireIf(reconfigures(p, change), reconfiguration),
	)
}

func applyGroupChange(c *call, k *cluster.Cluster, p *cluster.Pool, change types.InstanceGroupModifyConfig, dismissed []cluster.Instance) {
	c.Touch(k)
	p.Shrink = cmp.Or(change.ShrinkPolicy, p.Shrink)
	if len(dismissed) > 0 {
		k.Dismiss(c.Env, p, dismissed)
	}
	if change.InstanceCount != nil {
		var size cluster.Capacity
		size[p.Market()] = int(*change.InstanceCount)
		k.Resize(c.Env, p, size)
	}
	if reconfigures(p, change) {
		k.ReconfigureGroup(c.Env, p, change.Configurations, change.ReconfigurationType == types.ReconfigurationTypeMerge)
	}
}

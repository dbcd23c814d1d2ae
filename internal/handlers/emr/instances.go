package emr

import (
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"

	"github.com/fake-emr/fake-emr/internal/apierr"
	"github.com/fake-emr/fake-emr/internal/engine"
	"github.com/fake-emr/fake-emr/internal/handlers"
	"github.com/fake-emr/fake-emr/internal/lifecycle/cluster"
)

func listInstances(c *call, in *emr.ListInstancesInput) (*emr.ListInstancesOutput, error) {
	k, err := findCluster(c, in.ClusterId, asInvalidRequest)
	if err != nil {
		return nil, err
	}
	group, fleet := given(in.InstanceGroupId), given(in.InstanceFleetId)
	scope := engine.Scope{List: "instances", Owner: k.Seq}
	_, from, ok := scope.Parse(in.Marker)
	switch {
	case !ok:
		return nil, badMarker()
	case group != nil && (k.UsesFleets() || k.PoolByID(*group) == nil):
		return nil, apierr.InvalidRequest("Instance group id '%s' is not valid.", *group)
	case fleet != nil && (!k.UsesFleets() || k.PoolByID(*fleet) == nil):
		return nil, apierr.InvalidRequest("Instance fleet id '%s' is not valid.", *fleet)
	}
	keep := func(p *cluster.Pool, b *cluster.Batch) bool {
		return (group == nil || p.ID == *group) && (fleet == nil || p.ID == *fleet) &&
			(in.InstanceFleetType == "" || p.Role == string(in.InstanceFleetType)) &&
			(len(in.InstanceGroupTypes) == 0 || slices.Contains(in.InstanceGroupTypes, types.InstanceGroupType(p.Role))) &&
			(len(in.InstanceStates) == 0 || slices.Contains(in.InstanceStates, types.InstanceState(b.State))) &&
			(b.Ended == 0 || c.Now < b.Ended.Add(cluster.InstanceRetention))
	}
	out := &emr.ListInstancesOutput{Instances: []types.Instance{}}
	for instance := range k.Instances(c.Env, int(from), keep) {
		if len(out.Instances) == pageSize {
			out.Marker = scope.Marker(0, uint64(instance.Ordinal))
			break
		}
		out.Instances = append(out.Instances, instanceOf(instance))
	}
	return out, nil
}

func instanceOf(i cluster.Instance) types.Instance {
	out := types.Instance{
		Id: new(i.ID()), InstanceType: &i.Type, Market: types.MarketType(i.Market.String()), EbsVolumes: make([]types.EbsVolume, i.Volumes),
		Status: &types.InstanceStatus{
			State:             types.InstanceState(i.State),
			StateChangeReason: &types.InstanceStateChangeReason{Code: types.InstanceStateChangeReasonCode(i.Code), Message: handlers.Text(i.Message)},
			Timeline:          &types.InstanceTimeline{CreationDateTime: i.Created.Ptr(), ReadyDateTime: i.Ready.Ptr(), EndDateTime: i.Ended.Ptr()},
		},
	}
	if i.Pool.Fleet != nil {
		out.InstanceFleetId = &i.Pool.ID
	} else {
		out.InstanceGroupId = &i.Pool.ID
	}
	if i.State == cluster.Awaiting { // there is no machine yet
		return out
	}
	out.Ec2InstanceId, out.PrivateIpAddress = new(i.EC2ID()), new(i.PrivateIP().String())
	out.PrivateDnsName, out.PublicDnsName = new(i.PrivateDNS()), new(i.PublicDNS())
	if address, ok := i.PublicIP(); ok {
		out.PublicIpAddress = new(address.String())
	}
	for n := range out.EbsVolumes {
		out.EbsVolumes[n] = types.EbsVolume{Device: deviceName(n), VolumeId: new(i.VolumeID(n))}
	}
	return out
}

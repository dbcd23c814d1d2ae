package emr

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"

	"github.com/fake-emr/fake-emr/internal/apierr"
	"github.com/fake-emr/fake-emr/internal/handlers"
	"github.com/fake-emr/fake-emr/internal/lifecycle/cluster"
)

func addInstanceFleet(c *call, in *emr.AddInstanceFleetInput) (*emr.AddInstanceFleetOutput, error) {
	k, err := findCluster(c, in.ClusterId, func(*call, string) error {
		return apierr.InvalidRequest("Specified job flow ID not valid.").WithCode("INVALID_JOB_ID_MALFORMED")
	})
	switch {
	case err != nil:
		return nil, err
	case k.Ending():
		return nil, apierr.InvalidRequest(endedMessage)
	case !k.UsesFleets():
		return nil, apierr.InvalidRequest("%s", exclusive("groups", "AddInstanceFleet", "AddInstanceGroups"))
	}
	roles := rolesOf(k)
	roles.add(string(in.InstanceFleet.InstanceFleetType))
	if err := cmp.Or(checkFleet(c, releaseOf(c, k.Spec.ReleaseLabel), in.InstanceFleet), roles.checkFleets()); err != nil {
		return nil, err
	}
	p := k.AddFleet(c.Env, in.InstanceFleet)
	return &emr.AddInstanceFleetOutput{ClusterId: &k.ID, ClusterArn: new(k.ARN(c.Env)), InstanceFleetId: &p.ID}, nil
}

func listInstanceFleets(c *call, in *emr.ListInstanceFleetsInput) (*emr.ListInstanceFleetsOutput, error) {
	k, err := findCluster(c, in.ClusterId, asInvalidRequest)
	if err != nil {
		return nil, err
	}
	if !k.UsesFleets() {
		return nil, apierr.InvalidRequest("%s", exclusive("groups", "ListInstanceFleets", "ListInstanceGroups"))
	}
	pools, next, err := poolPage(k, in.Marker)
	return &emr.ListInstanceFleetsOutput{Marker: next, InstanceFleets: handlers.Map(pools, func(p *cluster.Pool) types.InstanceFleet { return fleetOf(c, p) })}, err
}

func fleetOf(c *call, p *cluster.Pool) types.InstanceFleet {
	config, have := p.Fleet, p.Provisioned()
	fleet := types.InstanceFleet{
		Id: &p.ID, Name: config.Name, InstanceFleetType: config.InstanceFleetType, Context: config.Context,
		TargetOnDemandCapacity: count(p.Target[cluster.OnDemand]), TargetSpotCapacity: count(p.Target[cluster.Spot]),
		ProvisionedOnDemandCapacity: count(have[cluster.OnDemand]), ProvisionedSpotCapacity: count(have[cluster.Spot]),
		LaunchSpecifications: config.LaunchSpecifications, ResizeSpecifications: config.ResizeSpecifications,
		Status: &types.InstanceFleetStatus{
			State:             types.InstanceFleetState(p.State),
			StateChangeReason: &types.InstanceFleetStateChangeReason{Code: types.InstanceFleetStateChangeReasonCode(p.Code), Message: &p.Message},
			Timeline:          &types.InstanceFleetTimeline{CreationDateTime: p.Created.Ptr(), ReadyDateTime: p.Ready.Ptr(), EndDateTime: p.Ended.Ptr()},
		},
	}
	if p.Role == cluster.Core && fleet.ResizeSpecifications == nil {
		fleet.ResizeSpecifications = &types.InstanceFleetResizingSpecifications{
			SpotResizeSpecification: &types.SpotResizingSpecification{TimeoutDurationMinutes: count(cluster.DefaultSpotResizeMinutes)},
		}
	}
	fleet.InstanceTypeSpecifications = handlers.Map(config.InstanceTypeConfigs, func(t types.InstanceTypeConfig) types.InstanceTypeSpecification {
		spec := types.InstanceTypeSpecification{
			InstanceType: t.InstanceType, WeightedCapacity: count(cluster.Weight(t)), Priority: t.Priority, CustomAmiId: t.CustomAmiId,
			BidPrice: t.BidPrice, BidPriceAsPercentageOfOnDemandPrice: t.BidPriceAsPercentageOfOnDemandPrice, Configurations: t.Configurations,
		}
		if given(t.BidPrice) == nil {
			spec.BidPriceAsPercentageOfOnDemandPrice = cmp.Or(t.BidPriceAsPercentageOfOnDemandPrice, new(100.0))
		}
		spec.EbsBlockDevices, spec.EbsOptimized = blockDevices(c, t.InstanceType, t.EbsConfiguration)
		return spec
	})
	return fleet
}

func modifyInstanceFleet(c *call, in *emr.ModifyInstanceFleetInput) (*emr.ModifyInstanceFleetOutput, error) {
	k, err := findCluster(c, in.ClusterId, asInvalidRequest)
	if err != nil {
		return nil, err
	}
	change := in.InstanceFleet
	p := k.PoolByID(*change.InstanceFleetId)
	switch {
	case k.Ending():
		return nil, apierr.InvalidRequest(endedMessage)
	case p == nil || p.Fleet == nil:
		return nil, apierr.InvalidRequest("Instance fleet id '%s' is not valid.", *change.InstanceFleetId)
	}
	next := *p.Fleet
	next.TargetOnDemandCapacity = cmp.Or(change.TargetOnDemandCapacity, count(p.Target[cluster.OnDemand]))
	next.TargetSpotCapacity = cmp.Or(change.TargetSpotCapacity, count(p.Target[cluster.Spot]))
	next.Context, next.ResizeSpecifications = cmp.Or(change.Context, next.Context), cmp.Or(change.ResizeSpecifications, next.ResizeSpecifications)
	if len(change.InstanceTypeConfigs) > 0 {
		next.InstanceTypeConfigs = change.InstanceTypeConfigs
	}
	size := cluster.Capacity{int(*next.TargetOnDemandCapacity), int(*next.TargetSpotCapacity)}
	reconfigured := configurationsDiffer(p.Fleet.InstanceTypeConfigs, next.InstanceTypeConfigs)
	r := releaseOf(c, k.Spec.ReleaseLabel)
	if err := cmp.Or(checkFleetChange(k, p, change, &next, size), checkFleet(c, r, &next), r.requireIf(reconfigured, reconfiguration)); err != nil {
		return nil, err
	}

	if reconfigured {
		k.ReconfigureFleet(c.Env, p, next.InstanceTypeConfigs)
	}
	*p.Fleet = next
	if c.Touch(k); change.TargetSpotCapacity != nil {
		k.Resize(c.Env, p, size)
	}
	return &emr.ModifyInstanceFleetOutput{}, nil
}

func checkFleetChange(k *cluster.Cluster, p *cluster.Pool, change *types.InstanceFleetModifyConfig, next *types.InstanceFleetConfig, size cluster.Capacity) error {
	switch lowest := min(size[cluster.OnDemand], size[cluster.Spot]); {
	case (change.TargetOnDemandCapacity == nil) != (change.TargetSpotCapacity == nil):
		return apierr.InvalidRequest("The instance fleet (%s) should have both targetOnDemandCapacity and targetSpotCapacity specified.", p.ID)
	case lowest < 0:
		return apierr.InvalidRequest("Invalid instance fleet capacity '%d' specified for instance fleet '%s', must be a non-negative number.", lowest, p.ID)
	case mostInstances(next) > cluster.MaxInstances:
		return apierr.InvalidRequest("The maximum number of possible instances to be provisioned per instance fleet has been exceeded." + resubmit)
	case !k.Up():
		return apierr.InvalidRequest("An instance fleet may only be modified when the cluster is running or waiting.")
	case p.Role == cluster.Master && size != p.Target:
		return apierr.InvalidRequest("The primary instance fleet cannot be resized.")
	}
	return nil
}

// configurationsDiffer reports whether a type that the fleet keeps is given other configurations.
func configurationsDiffer(before, after []types.InstanceTypeConfig) bool {
	return slices.ContainsFunc(after, func(next types.InstanceTypeConfig) bool {
		return slices.ContainsFunc(before, func(old types.InstanceTypeConfig) bool {
			return aws.ToString(old.InstanceType) == aws.ToString(next.InstanceType) && !reflect.DeepEqual(orEmpty(old.Configurations), orEmpty(next.Configurations))
		})
	})
}

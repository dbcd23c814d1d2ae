package emr

import (
	"cmp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"

	"github.com/fake-emr/fake-emr/internal/apierr"
	"github.com/fake-emr/fake-emr/internal/lifecycle/cluster"
)

const resubmit = " Revise the configuration and resubmit."

// checkFleet checks a fleet as it would be after a create or a change, and spells its strategies as AWS returns them.
func checkFleet(c *call, r release, f *types.InstanceFleetConfig) error {
	name := *cmp.Or(given(f.Name), new("null"))
	onDemand, spot := int(aws.ToInt32(f.TargetOnDemandCapacity)), int(aws.ToInt32(f.TargetSpotCapacity))
	hasStrategy, err := checkSpecifications(f)
	limit := 5
	if hasStrategy {
		limit = 30
	}
	isMaster := f.InstanceFleetType == cluster.Master
	switch {
	case err != nil:
		return err
	case onDemand < 0 || spot < 0:
		return apierr.Validation("The target capacities of the instance fleet: %s must not be negative."+resubmit, name)
	case isMaster && (onDemand+spot != 1 && onDemand+spot != 3):
		return apierr.Validation("The primary instance fleet can only have a target capacity of 1 or 3." + resubmit)
	case isMaster && onDemand > 0 && spot > 0:
		return apierr.Validation("The primary instance fleet must be all On-Demand or all Spot." + resubmit)
	case len(f.InstanceTypeConfigs) == 0:
		return apierr.Validation("The instance fleet: %s must have at least one instance type."+resubmit, name)
	case len(f.InstanceTypeConfigs) > limit:
		return apierr.Validation("The number of instance types in the instance fleet: %s exceeded the max value (%d)."+resubmit, name, limit)
	}
	for i := range f.InstanceTypeConfigs {
		t := &f.InstanceTypeConfigs[i]
		switch weight := *cmp.Or(t.WeightedCapacity, new(int32(1))); {
		case weight < 1:
			return apierr.Validation("Weighted capacity cannot be zero." + resubmit)
		case isMaster && weight != 1:
			return apierr.Validation("All instance types in the master instance fleet must have weighted capacity as 1." + resubmit)
		case slices.ContainsFunc(f.InstanceTypeConfigs[:i], func(other types.InstanceTypeConfig) bool { return *other.InstanceType == *t.InstanceType }):
			return apierr.Validation("The instance fleet: %s contains duplicate instance types [%s]."+resubmit, name, *t.InstanceType)
		}
		if err := (machine{&t.InstanceType, t.BidPrice, t.CustomAmiId, t.EbsConfiguration, t.Configurations}).check(c, r); err != nil {
			return err
		}
	}
	return cmp.Or(r.requireIf(hasStrategy, allocationStrategies), checkSize(c, mostInstances(f)))
}

// mostInstances is the size of the fleet if it were made of its lightest type.
func mostInstances(f *types.InstanceFleetConfig) int {
	units := int(aws.ToInt32(f.TargetOnDemandCapacity)) + int(aws.ToInt32(f.TargetSpotCapacity))
	most := 0
	for _, t := range f.InstanceTypeConfigs {
		most = max(most, units/cluster.Weight(t))
	}
	return most
}

// specifications collects what is wrong with a fleet's launch and resize specifications.
type specifications struct {
	hasStrategy bool
	err         error
}

func checkSpecifications(f *types.InstanceFleetConfig) (hasStrategy bool, err error) {
	var s specifications
	launch := cmp.Or(f.LaunchSpecifications, &types.InstanceFleetProvisioningSpecifications{})
	if spec := launch.OnDemandSpecification; spec != nil {
		checkStrategy(&s, &spec.AllocationStrategy)
	}
	if spec := launch.SpotSpecification; spec != nil {
		checkStrategy(&s, &spec.AllocationStrategy)
		s.checkTimeout(spec.TimeoutDurationMinutes, 1440)
	}
	resize := cmp.Or(f.ResizeSpecifications, &types.InstanceFleetResizingSpecifications{})
	if spec := resize.OnDemandResizeSpecification; spec != nil {
		checkStrategy(&s, &spec.AllocationStrategy)
		s.checkTimeout(spec.TimeoutDurationMinutes, 10080)
	}
	if spec := resize.SpotResizeSpecification; spec != nil {
		checkStrategy(&s, &spec.AllocationStrategy)
		s.checkTimeout(spec.TimeoutDurationMinutes, 10080)
	}
	return s.hasStrategy, s.err
}

// checkStrategy takes a strategy in the model's spelling or in the one that AWS returns, and leaves the latter.
func checkStrategy[S interface {
	~string
	Values() []S
}](s *specifications, strategy *S) {
	if *strategy == "" {
		return
	}
	spelled, known := cluster.Strategy(*strategy), (*strategy).Values()
	if !slices.ContainsFunc(known, func(value S) bool { return cluster.Strategy(value) == spelled }) {
		s.err = apierr.Validation("The allocation strategy '%.256s' is not one of %v."+resubmit, *strategy, known)
		return
	}
	s.hasStrategy, *strategy = true, spelled
}

func (s *specifications) checkTimeout(minutes *int32, most int32) {
	if minutes != nil && (*minutes < 5 || *minutes > most) {
		s.err = apierr.Validation("TimeoutDurationMinutes must be between 5 and %d."+resubmit, most)
	}
}

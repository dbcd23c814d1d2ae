package cluster

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"

	"github.com/fake-emr/fake-emr/internal/catalog"
	"github.com/fake-emr/fake-emr/internal/lifecycle"
)

// Strategy returns an allocation strategy in the form that AWS returns: CAPACITY_OPTIMIZED for capacity-optimized.
func Strategy[S ~string](s S) S { return S(strings.ToUpper(strings.ReplaceAll(string(s), "-", "_"))) }

// request adds batches that make up at least so many units.
func (p *Pool) request(e *lifecycle.Env, c *Cluster, market Market, units int) {
	add := func(instanceType string, weight, units int, ebs *types.EbsConfiguration) int {
		count := (units + weight - 1) / weight
		p.Batches = append(p.Batches, Batch{
			First: c.Minted, Count: count, Type: instanceType, Market: market, Weight: weight, Volumes: volumeCount(e, instanceType, ebs),
			Status: Status{State: Awaiting, Since: e.Now}, Created: e.Now,
		})
		c.Minted += count
		return count * weight
	}
	if p.Group != nil {
		add(*p.Group.InstanceType, 1, units, p.Group.EbsConfiguration)
		return
	}
	chosen := p.choose(e, c, market)
	for i, config := range chosen {
		if left := len(chosen) - i; units > 0 {
			units -= add(*config.InstanceType, Weight(config), (units+left-1)/left, config.EbsConfiguration)
		}
	}
}

// Weight is how many units one instance of a fleet's type counts for.
func Weight(config types.InstanceTypeConfig) int {
	return int(max(aws.ToInt32(config.WeightedCapacity), 1))
}

// choose returns the types among which a fleet spreads a request. There are no real prices or
// Spot pools here, so price is taken to follow vCPUs and memory, and smaller types to be more plentiful.
func (p *Pool) choose(e *lifecycle.Env, c *Cluster, market Market) []types.InstanceTypeConfig {
	offers := slices.DeleteFunc(slices.Clone(p.Fleet.InstanceTypeConfigs), func(t types.InstanceTypeConfig) bool {
		return c.short(p, *t.InstanceType, market)
	})
	if len(offers) == 0 {
		return p.Fleet.InstanceTypeConfigs[:1] // the request waits
	}
	price := func(t types.InstanceTypeConfig) float64 {
		info := typeInfo(e, *t.InstanceType)
		return (float64(info.VCPU) + float64(info.MemoryGB)/8) / float64(Weight(t))
	}
	rank := price
	switch p.strategy(c, market) {
	case "DIVERSIFIED":
		return offers
	case "PRIORITIZED", "CAPACITY_OPTIMIZED_PRIORITIZED":
		rank = func(t types.InstanceTypeConfig) float64 { return *cmp.Or(t.Priority, new(math.MaxFloat64)) }
	case "CAPACITY_OPTIMIZED":
		rank = func(t types.InstanceTypeConfig) float64 { return float64(typeInfo(e, *t.InstanceType).VCPU) }
	}
	best := slices.MinFunc(offers, func(a, b types.InstanceTypeConfig) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(price(a), price(b)))
	})
	return []types.InstanceTypeConfig{best}
}

// strategy returns the resize strategy of a running fleet if it has one, and otherwise that of its launch.
func (p *Pool) strategy(c *Cluster, market Market) string {
	var launch, resize [2]string
	if specs := p.Fleet.LaunchSpecifications; specs != nil {
		launch[OnDemand] = string(cmp.Or(specs.OnDemandSpecification, &types.OnDemandProvisioningSpecification{}).AllocationStrategy)
		launch[Spot] = string(cmp.Or(specs.SpotSpecification, &types.SpotProvisioningSpecification{}).AllocationStrategy)
	}
	if specs := p.Fleet.ResizeSpecifications; specs != nil && p.Ready != 0 {
		resize[OnDemand] = string(cmp.Or(specs.OnDemandResizeSpecification, &types.OnDemandResizingSpecification{}).AllocationStrategy)
		resize[Spot] = string(cmp.Or(specs.SpotResizeSpecification, &types.SpotResizingSpecification{}).AllocationStrategy)
	}
	fallback := ""
	if market == Spot && p.Ready != 0 && c.Version() < catalog.V(6, 9) {
		fallback = "CAPACITY_OPTIMIZED"
	}
	return cmp.Or(resize[market], launch[market], fallback)
}

// typeInfo looks a type up. One from a --catalog that the server no longer has counts as an xlarge.
func typeInfo(e *lifecycle.Env, name string) *catalog.InstanceType {
	if info := e.Catalog.InstanceType(name); info != nil {
		return info
	}
	return &catalog.InstanceType{Name: name, VCPU: 4, MemoryGB: 16}
}

// Volumes returns an instance's data volumes, one entry each: those requested, or the default
// ones of a type that has no disks of its own.
func Volumes(e *lifecycle.Env, instanceType string, ebs *types.EbsConfiguration) []*types.VolumeSpecification {
	var volumes []*types.VolumeSpecification
	if ebs != nil {
		for _, config := range ebs.EbsBlockDeviceConfigs {
			volumes = append(volumes, slices.Repeat([]*types.VolumeSpecification{config.VolumeSpecification}, VolumesPerInstance(config))...)
		}
	}
	if count, size := defaultVolumes(e, instanceType); len(volumes) == 0 && count > 0 {
		volumes = slices.Repeat([]*types.VolumeSpecification{{VolumeType: new("gp2"), SizeInGB: new(int32(size))}}, count)
	}
	return volumes
}

// VolumesPerInstance is the number of volumes that one entry of an EBS configuration stands for.
func VolumesPerInstance(config types.EbsBlockDeviceConfig) int {
	return int(max(aws.ToInt32(config.VolumesPerInstance), 1))
}

func volumeCount(e *lifecycle.Env, instanceType string, ebs *types.EbsConfiguration) int {
	if ebs != nil && len(ebs.EbsBlockDeviceConfigs) > 0 {
		return len(Volumes(e, instanceType, ebs))
	}
	count, _ := defaultVolumes(e, instanceType)
	return count
}

// defaultVolumes follows the Management Guide's table: 32 GiB for each "large" of size, in at most four volumes.
func defaultVolumes(e *lifecycle.Env, instanceType string) (count, sizeGB int) {
	if !typeInfo(e, instanceType).EBSOnly {
		return 0, 0
	}
	larges := max(sizeFactor(instanceType)/4, 1)
	count = min(larges, 4)
	return count, 32 * larges / count
}

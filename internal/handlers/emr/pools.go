package emr

import (
	"cmp"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"

	"github.com/fake-emr/fake-emr/internal/apierr"
	"github.com/fake-emr/fake-emr/internal/lifecycle/cluster"
)

const (
	maxTaskGroups = 48
	maxVolumes    = 25
)

// roleCount is how many groups or fleets a cluster has in each role.
type roleCount struct{ master, core, task int }

func rolesOf(k *cluster.Cluster) (roles roleCount) {
	for _, p := range k.Pools {
		roles.add(p.Role)
	}
	return roles
}

func (r *roleCount) add(role string) {
	switch role {
	case cluster.Master:
		r.master++
	case cluster.Core:
		r.core++
	default:
		r.task++
	}
}

func (r roleCount) checkGroups() error {
	switch {
	case r.master == 0:
		return apierr.Validation("Zero master instance groups supplied, you must specify exactly one master instance group")
	case r.master > 1:
		return apierr.Validation("Multiple master instance groups supplied, you must specify exactly one master instance group")
	case r.core > 1:
		return apierr.Validation("Multiple core instance groups supplied, you must specify exactly one core instance group")
	case r.task > 0 && r.core == 0:
		return apierr.Validation("Clusters with task nodes must also define core nodes.")
	case r.task > maxTaskGroups:
		return apierr.Validation("A cluster can have at most %d task instance groups.", maxTaskGroups)
	}
	return nil
}

func (r roleCount) checkFleets() error {
	switch {
	case r.master == 0:
		return apierr.Validation("No master instance fleets were supplied; you must specify exactly one master instance fleet. Revise the configuration and resubmit.")
	case max(r.master, r.core, r.task) > 1:
		return apierr.Validation("A cluster can have only one instance fleet of each type. Revise the configuration and resubmit.")
	case r.task > 0 && r.core == 0:
		return apierr.Validation("Clusters with task instance fleets must also define core instance fleets.")
	}
	return nil
}

// machine is what a group and one of a fleet's types have in common.
type machine struct {
	instanceType   **string
	bid, ami       *string
	ebs            *types.EbsConfiguration
	configurations []types.Configuration
}

func (m machine) check(c *call, r release) (err error) {
	if *m.instanceType, err = r.checkInstanceType(c, *m.instanceType); err != nil {
		return err
	}
	return cmp.Or(checkBid(m.bid), checkEBS(m.ebs), checkConfigurations(m.configurations), r.requireIf(given(m.ami) != nil, customAMI))
}

func checkBid(bid *string) error {
	if given(bid) == nil || *bid == "OnDemandPrice" {
		return nil
	}
	switch price, err := strconv.ParseFloat(*bid, 64); {
	case err != nil:
		return apierr.Validation("The bid price supplied for an instance group is invalid")
	case !(price > 0):
		return apierr.Validation("The bid price is negative or zero.")
	}
	return nil
}

func checkEBS(ebs *types.EbsConfiguration) error {
	if ebs == nil {
		return nil
	}
	volumes := 0
	for _, config := range ebs.EbsBlockDeviceConfigs {
		volumes += cluster.VolumesPerInstance(config)
		spec := config.VolumeSpecification
		switch throughput := aws.ToInt32(spec.Throughput); {
		case volumes > maxVolumes || aws.ToInt32(config.VolumesPerInstance) < 0:
			return apierr.Validation("An instance can have between 1 and %d EBS volumes.", maxVolumes)
		case *spec.SizeInGB < 1:
			return apierr.Validation("The size of an EBS volume must be at least 1 GiB.")
		case throughput != 0 && (*spec.VolumeType != "gp3" || throughput < 125 || throughput > 1000):
			return apierr.Validation("Throughput can be set only for gp3 volumes, between 125 and 1000 MiB/s.")
		}
	}
	return nil
}

func blockDevices(c *call, instanceType *string, ebs *types.EbsConfiguration) (devices []types.EbsBlockDevice, optimized *bool) {
	devices = []types.EbsBlockDevice{}
	for i, spec := range cluster.Volumes(c.Env, *instanceType, ebs) {
		devices = append(devices, types.EbsBlockDevice{Device: deviceName(i), VolumeSpecification: spec})
	}
	if ebs != nil {
		optimized = ebs.EbsOptimized
	}
	return devices, optimized
}

func deviceName(i int) *string { return new("/dev/sd" + string(rune('b'+i))) }

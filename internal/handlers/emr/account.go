package emr

import (
	"cmp"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"

	"github.com/fake-emr/fake-emr/internal/apierr"
	"github.com/fake-emr/fake-emr/internal/engine"
	"github.com/fake-emr/fake-emr/internal/handlers/ec2"
	"github.com/fake-emr/fake-emr/internal/handlers/iam"
	"github.com/fake-emr/fake-emr/internal/lifecycle/cluster"
)

// AWS's default quotas, which --strict enforces.
const (
	maxActiveClusters    = 500
	maxInstancesPerGroup = 2000
	maxTerminatedPerCall = 10
)

// checkAccount makes the checks of a launch whose outcome on AWS depends on the account.
func (l *launch) checkAccount() error {
	switch profile := given(l.in.JobFlowRole); {
	case !l.Strict:
	case given(l.in.ServiceRole) == nil:
		return apierr.Validation("ServiceRole is required for creating cluster.")
	case profile == nil:
		return apierr.Validation("InstanceProfile is required for creating cluster")
	case l.ChecksAccount() && !iam.HasProfile(l.Tx, *profile):
		return apierr.Validation("Invalid InstanceProfile: %s.", *profile)
	case engine.Count[*cluster.Cluster](l.Tx, cluster.LiveStates()...) >= maxActiveClusters:
		return apierr.Validation("The account has reached its quota of %d active clusters.", maxActiveClusters)
	}
	return nil
}

// lacksRole reports whether a role must exist and does not.
func lacksRole(c *call, role *string) bool {
	if !c.ChecksAccount() {
		return false
	}
	_, ok := iam.Role(c.Tx, aws.ToString(role))
	return !ok
}

func (l *launch) roleDefect() string {
	if lacksRole(l.call, l.in.ServiceRole) {
		return "EMR service role " + *l.in.ServiceRole + " is invalid"
	}
	return ""
}

// network places a cluster in the first of its subnets. A defect is why the launch will fail.
func (l *launch) network() (network cluster.Network, defect string) {
	in := l.in.Instances
	// Only a cluster in a private subnet has a service access group.
	network = cluster.Network{Private: given(in.ServiceAccessSecurityGroup) != nil}
	if zones := requestedZones(in); len(zones) > 0 {
		network.Zone = zones[0]
	}
	for i, id := range requestedSubnets(in) {
		subnet, known := ec2.LookupSubnet(l.Tx, id)
		if !known && l.ChecksAccount() {
			defect = cmp.Or(defect, fmt.Sprintf("The subnet configuration was invalid: The subnet %s does not exist.", id))
		}
		if i == 0 {
			network.Subnet = id
		}
		if i == 0 && known {
			network.Range, network.Zone, network.Private = subnet.Range, subnet.Zone, network.Private || !subnet.Public
		}
	}
	return network, defect
}

func requestedSubnets(in *types.JobFlowInstancesConfig) []string {
	if id := given(in.Ec2SubnetId); id != nil && len(in.Ec2SubnetIds) == 0 {
		return []string{*id}
	}
	return orEmpty(in.Ec2SubnetIds)
}

func requestedZones(in *types.JobFlowInstancesConfig) []string {
	if in.Placement == nil {
		return []string{}
	}
	if zone := given(in.Placement.AvailabilityZone); zone != nil && len(in.Placement.AvailabilityZones) == 0 {
		return []string{*zone}
	}
	return orEmpty(in.Placement.AvailabilityZones)
}

// checkSize limits the instances of one group or fleet.
func checkSize(c *call, instances int) error {
	switch {
	case c.Strict && instances > maxInstancesPerGroup:
		return apierr.Validation("The request exceeds the quota of %d instances in an instance group or fleet.", maxInstancesPerGroup)
	case instances > cluster.MaxInstances:
		return apierr.Validation("fake-emr: an instance group or fleet can have at most %d instances.", cluster.MaxInstances)
	}
	return nil
}

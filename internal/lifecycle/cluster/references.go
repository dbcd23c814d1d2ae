package cluster

import (
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"
)

// Followed by a name, these are the facets of the live clusters that use a subnet or security
// group, and a security configuration.
const (
	UsingNetwork  = "network "
	UsingSecurity = "security "
)

// References implements lifecycle.Referrer.
func (c *Cluster) References() (facets []string) {
	if c.Ended != 0 {
		return nil
	}
	for _, id := range SecurityGroups(c.Spec.Instances) {
		facets = append(facets, UsingNetwork+id)
	}
	if c.Network.Subnet != "" {
		facets = append(facets, UsingNetwork+c.Network.Subnet)
	}
	if name := aws.ToString(c.Spec.SecurityConfiguration); name != "" {
		facets = append(facets, UsingSecurity+name)
	}
	return facets
}

// SecurityGroups lists the groups that a launch names.
func SecurityGroups(in *types.JobFlowInstancesConfig) []string {
	groups := slices.Concat(in.AdditionalMasterSecurityGroups, in.AdditionalSlaveSecurityGroups)
	for _, group := range []*string{in.EmrManagedMasterSecurityGroup, in.EmrManagedSlaveSecurityGroup, in.ServiceAccessSecurityGroup} {
		if aws.ToString(group) != "" {
			groups = append(groups, *group)
		}
	}
	return groups
}

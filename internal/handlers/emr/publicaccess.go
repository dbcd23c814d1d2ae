package emr

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"

	"github.com/fake-emr/fake-emr/internal/apierr"
	"github.com/fake-emr/fake-emr/internal/engine"
	"github.com/fake-emr/fake-emr/internal/handlers"
	"github.com/fake-emr/fake-emr/internal/handlers/ec2"
	"github.com/fake-emr/fake-emr/internal/lifecycle"
	"github.com/fake-emr/fake-emr/internal/lifecycle/cluster"
)

// publicAccess is a region's block public access setting, once it has been put.
type publicAccess struct {
	lifecycle.Row
	Config *types.BlockPublicAccessConfiguration
}

const publicAccessID = "block-public-access"

func (*publicAccess) Kind() string { return publicAccessID }

func publicAccessOf(c *call) (*types.BlockPublicAccessConfiguration, time.Time) {
	if stored, ok := engine.Get[*publicAccess](c.Tx, publicAccessID); ok {
		return stored.Config, stored.Created.UTC()
	}
	// The default is dated to when AWS introduced it.
	return &types.BlockPublicAccessConfiguration{
		BlockPublicSecurityGroupRules: new(true), PermittedPublicSecurityGroupRuleRanges: []types.PortRange{{MinRange: count(22), MaxRange: count(22)}},
	}, time.Date(2019, time.August, 19, 0, 0, 0, 0, time.UTC)
}

func getBlockPublicAccessConfiguration(c *call, _ *emr.GetBlockPublicAccessConfigurationInput) (*emr.GetBlockPublicAccessConfigurationOutput, error) {
	config, created := publicAccessOf(c)
	return &emr.GetBlockPublicAccessConfigurationOutput{
		BlockPublicAccessConfiguration:         config,
		BlockPublicAccessConfigurationMetadata: &types.BlockPublicAccessConfigurationMetadata{CreatedByArn: new(c.Caller()), CreationDateTime: &created},
	}, nil
}

func ends(r types.PortRange) (low, high int32) { return *r.MinRange, *cmp.Or(r.MaxRange, r.MinRange) }

func putBlockPublicAccessConfiguration(c *call, in *emr.PutBlockPublicAccessConfigurationInput) (*emr.PutBlockPublicAccessConfigurationOutput, error) {
	config := in.BlockPublicAccessConfiguration
	for _, ports := range config.PermittedPublicSecurityGroupRuleRanges {
		if low, high := ends(ports); low > high {
			return nil, apierr.InvalidRequest("The specified port range (%d, %d) is not valid. Min Range must be less than or equal to Max Range.", low, high)
		}
	}
	config.PermittedPublicSecurityGroupRuleRanges = orEmpty(config.PermittedPublicSecurityGroupRuleRanges)
	if old, ok := engine.Get[*publicAccess](c.Tx, publicAccessID); ok {
		c.Remove(old)
	}
	stored := &publicAccess{Config: config}
	c.Add(stored, nil)
	stored.ID = publicAccessID
	return &emr.PutBlockPublicAccessConfigurationOutput{}, nil
}

// publicAccessDefect says why a launch will fail if one of its security groups is open to the
// world on a port that is not permitted. Like the other checks of the account, it needs --strict.
func (l *launch) publicAccessDefect() string {
	if !l.ChecksAccount() {
		return ""
	}
	config, _ := publicAccessOf(l.call)
	permitted := config.PermittedPublicSecurityGroupRuleRanges
	for _, group := range cluster.SecurityGroups(l.in.Instances) {
		open, _ := ec2.OpenPorts(l.Tx, group)
		if *config.BlockPublicSecurityGroupRules && slices.ContainsFunc(open, func(ports [2]int32) bool { return !covered(ports, permitted) }) {
			ports := handlers.Map(permitted, func(r types.PortRange) string {
				if low, high := ends(r); low != high {
					return fmt.Sprintf("%d-%d", low, high)
				}
				return fmt.Sprint(*r.MinRange)
			})
			return fmt.Sprintf("The EC2 Security Groups [%s] contain one or more ingress rules to ports other than [%s] which allow public access.", group, strings.Join(ports, ", "))
		}
	}
	return ""
}

func covered(ports [2]int32, permitted []types.PortRange) bool {
	for next := ports[0]; next <= ports[1]; {
		i := slices.IndexFunc(permitted, func(r types.PortRange) bool {
			low, high := ends(r)
			return low <= next && next <= high
		})
		if i < 0 {
			return false
		}
		_, high := ends(permitted[i])
		next = high + 1
	}
	return true
}

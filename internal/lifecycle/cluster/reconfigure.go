package cluster

import (
	"cmp"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"

	"github.com/fake-emr/fake-emr/internal/lifecycle"
	"github.com/fake-emr/fake-emr/internal/scenario"
)

// Reconfiguration is the state of a pool that has been reconfigured at least once. What was
// asked for last is in the pool's Group or Fleet.
type Reconfiguration struct {
	Version int64
	// Pending says that the newest version has yet to start being applied.
	Pending bool
	// Applying is the revision that was started last, and Applied is what a failure goes back to.
	Applying, Applied Revision
}

// Revision is one version of a group's configurations, or of a fleet's types.
type Revision struct {
	Version        int64
	Configurations []types.Configuration
	Types          []types.InstanceTypeConfig
}

func (p *Pool) configurations() []types.Configuration {
	if p.Group != nil {
		return p.Group.Configurations
	}
	return p.Fleet.InstanceTypeConfigs[0].Configurations
}

// ReconfigureGroup asks for new configurations, in place of the group's or merged into them.
func (c *Cluster) ReconfigureGroup(e *lifecycle.Env, p *Pool, configurations []types.Configuration, merging bool) {
	p.newVersion(e, c)
	if merging {
		configurations = merge(p.Group.Configurations, configurations)
	}
	p.Group.Configurations = configurations
}

// ReconfigureFleet asks for instance types whose configurations differ from the fleet's.
func (c *Cluster) ReconfigureFleet(e *lifecycle.Env, p *Pool, configs []types.InstanceTypeConfig) {
	p.newVersion(e, c)
	p.Fleet.InstanceTypeConfigs = configs
}

func (p *Pool) newVersion(e *lifecycle.Env, c *Cluster) {
	if p.Config == nil {
		p.Config = &Reconfiguration{}
	}
	if !p.Config.Pending && p.State != Reconfiguring {
		p.Config.Applied = p.revision()
	}
	p.Config.Version++
	p.Config.Pending = true
	if p.State == Suspended {
		p.enter(e, c, Running, "", "")
	}
	e.Touch(c)
}

// revision is what was asked for last.
func (p *Pool) revision() Revision {
	if p.Group != nil {
		return Revision{Version: p.Config.Version, Configurations: p.Group.Configurations}
	}
	return Revision{Version: p.Config.Version, Types: p.Fleet.InstanceTypeConfigs}
}

// merge returns base with the properties of more laid over it, classification by classification.
func merge(base, more []types.Configuration) []types.Configuration {
	merged := slices.Clone(base)
	for _, config := range more {
		i := slices.IndexFunc(merged, func(other types.Configuration) bool {
			return aws.ToString(other.Classification) == aws.ToString(config.Classification)
		})
		if i < 0 {
			merged = append(merged, config)
			continue
		}
		if len(config.Properties) > 0 {
			properties := maps.Collect(maps.All(merged[i].Properties))
			maps.Copy(properties, config.Properties)
			merged[i].Properties = properties
		}
		merged[i].Configurations = merge(merged[i].Configurations, config.Configurations)
	}
	return merged
}

func (p *Pool) startReconfiguration(e *lifecycle.Env, c *Cluster) {
	p.Config.Pending, p.Config.Applying = false, p.revision()
	p.Outcome = e.Decide(c.subject(scenario.Reconfiguration, p.Name()))
	p.enter(e, c, Reconfiguring, "", "")
}

func (p *Pool) advanceReconfiguration(e *lifecycle.Env, c *Cluster) bool {
	if p.Outcome.Holds(Reconfiguring) || !e.Reached(p.Since.Add(e.Timing.Reconfigure)) {
		return false
	}
	if failure := p.Outcome.Failure(); failure == nil {
		p.Config.Applied = p.Config.Applying
	} else {
		message := "The reconfiguration failed, and was reverted: " + cmp.Or(failure.Message, "an application did not restart.")
		c.notify(e, p, message, p.Outcome.Rule)
		p.revert()
	}
	p.enter(e, c, Running, "", "")
	p.Outcome = nil
	return true
}

// revert goes back under a new version number, as AWS does, unless a newer request takes over from here.
func (p *Pool) revert() {
	if p.Config.Pending {
		return
	}
	if p.Config.Version++; p.Group != nil {
		p.Group.Configurations = p.Config.Applied.Configurations
	} else {
		p.Fleet.InstanceTypeConfigs = p.Config.Applied.Types
	}
	p.Config.Applied.Version = p.Config.Version
}

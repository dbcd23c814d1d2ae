package emr

import (
	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/fake-emr/fake-emr/internal/apierr"
	"github.com/fake-emr/fake-emr/internal/catalog"
)

// release is a cluster's release. Without one (an AMI version, or a label from a --catalog
// that the server no longer has), everything is allowed.
type release struct{ *catalog.Release }

func releaseOf(c *call, label *string) release {
	return release{c.Catalog.Release(aws.ToString(label))}
}

// feature is something that older releases lack, according to the Management Guide.
type feature int

const (
	instanceFleets feature = iota
	cancelPendingSteps
	customAMI
	allocationStrategies
	reconfiguration
	threePrimaries
	stepConcurrency
	cancelRunningSteps
	managedScaling
	autoTermination
	logEncryption
	runtimeRoles
	rootVolumeSpeed
	advancedScaling
	clusterSessions
)

// gate returns a feature's name, its first release, and a later minor release that lacks it.
func (f feature) gate() (name, since, except string) {
	gate := [...][3]string{
		instanceFleets:       {"Instance fleets", "4.8.0", "5.0"},
		cancelPendingSteps:   {"Cancelling steps", "4.8.0"},
		customAMI:            {"A custom AMI", "5.7.0"},
		allocationStrategies: {"An allocation strategy", "5.12.1"},
		reconfiguration:      {"Reconfiguration", "5.21.0"},
		threePrimaries:       {"A cluster with three primary nodes", "5.23.0"},
		stepConcurrency:      {"Step concurrency", "5.28.0"},
		cancelRunningSteps:   {"Cancelling a running step", "5.28.0"},
		managedScaling:       {"Managed scaling", "5.30.0", "6.0"},
		autoTermination:      {"Auto-termination", "5.30.0", "6.0"},
		logEncryption:        {"A log encryption key", "5.30.0", "6.0"},
		runtimeRoles:         {"A runtime role", "6.7.0"},
		advancedScaling:      {"Advanced scaling", "7.0.0"},
		rootVolumeSpeed:      {"Root volume IOPS or throughput", "6.15.0"},
		clusterSessions:      {"SessionEnabled", "8.0.0"},
	}[f]
	return gate[0], gate[1], gate[2]
}

func (r release) require(f feature) error {
	name, since, except := f.gate()
	if r.Release == nil || r.Version >= catalog.VersionOf(since) && r.Version/1000 != catalog.VersionOf(except)/1000 {
		return nil
	}
	switch f {
	case instanceFleets:
		return apierr.Validation("Instance fleets are not available for the release.")
	case customAMI:
		return apierr.Validation("Custom AMI is not allowed")
	case autoTermination: // Terraform matches this text
		return apierr.Validation("Auto-termination is not available for this account when using this release of EMR")
	default:
		return apierr.Validation("%s is not supported on release %s. It was introduced in %s.", name, r.Label, since)
	}
}

func (r release) requireIf(used bool, f feature) error {
	if !used {
		return nil
	}
	return r.require(f)
}

// checkInstanceType refuses a type that EMR does not offer, or under --strict that the release does not.
// It returns the catalogue's copy of the name, which all clusters can share.
func (r release) checkInstanceType(c *call, name *string) (*string, error) {
	t := c.Catalog.InstanceType(*name)
	if t == nil || c.Strict && r.Release != nil && !t.Supports(r.Release) {
		return nil, apierr.Validation("Instance type '%s' is not supported.", *name)
	}
	return &t.Name, nil
}

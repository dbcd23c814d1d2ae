package serverless

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/emrserverless/types"

	"github.com/fake-emr/fake-emr/internal/lifecycle"
	"github.com/fake-emr/fake-emr/internal/lifecycle/application"
)

// applicationOf returns an application as it was sent, with the defaults that AWS shows.
func applicationOf(c *call, a *application.Application) *types.Application {
	s := a.Spec
	autoStop, idleMinutes := a.AutoStop()
	monitoring := *cmp.Or(s.MonitoringConfiguration, &types.MonitoringConfiguration{})
	managed := *cmp.Or(monitoring.ManagedPersistenceMonitoringConfiguration, &types.ManagedPersistenceMonitoringConfiguration{})
	managed.Enabled, monitoring.ManagedPersistenceMonitoringConfiguration = cmp.Or(managed.Enabled, new(true)), &managed
	costs := cmp.Or(s.JobLevelCostAllocationConfiguration, &types.JobLevelCostAllocationConfiguration{})
	resolved := a.State != application.Creating && a.State != application.Created // there is no digest until it has started
	out := &types.Application{
		ApplicationId: &a.ID, Arn: new(a.ARN(c.Env)), State: types.ApplicationState(a.State), StateDetails: &a.Details,
		CreatedAt: a.Created.Ptr(), UpdatedAt: a.Updated.Ptr(),
		Name: s.Name, ReleaseLabel: s.ReleaseLabel, Type: s.Type, Architecture: s.Architecture, Tags: orEmpty(s.Tags),
		AutoStartConfiguration:              &types.AutoStartConfig{Enabled: new(a.AutoStarts())},
		AutoStopConfiguration:               &types.AutoStopConfig{Enabled: &autoStop, IdleTimeoutMinutes: &idleMinutes},
		JobLevelCostAllocationConfiguration: &types.JobLevelCostAllocationConfiguration{Enabled: cmp.Or(costs.Enabled, new(false))},
		InitialCapacity:                     s.InitialCapacity, MaximumCapacity: s.MaximumCapacity, MonitoringConfiguration: &monitoring,
		NetworkConfiguration: s.NetworkConfiguration, RuntimeConfiguration: s.RuntimeConfiguration,
		InteractiveConfiguration: s.InteractiveConfiguration, DiskEncryptionConfiguration: s.DiskEncryptionConfiguration,
		ImageConfiguration: imageOf(s.ImageConfiguration, resolved), WorkerTypeSpecifications: workerTypesOf(s.WorkerTypeSpecifications, resolved),
	}
	// A scheduler that was not asked for, or that was turned off, would be in every Terraform plan.
	if runs, minutes := a.Scheduler(); runs > 0 && s.SchedulerConfiguration != nil {
		out.SchedulerConfiguration = &types.SchedulerConfiguration{MaxConcurrentRuns: new(int32(runs)), QueueTimeoutMinutes: new(int32(minutes))}
	}
	if in := s.IdentityCenterConfiguration; in != nil {
		out.IdentityCenterConfiguration = &types.IdentityCenterConfiguration{
			IdentityCenterInstanceArn: in.IdentityCenterInstanceArn, UserBackgroundSessionsEnabled: in.UserBackgroundSessionsEnabled,
		}
		if in.IdentityCenterInstanceArn != nil {
			_, instance, _ := strings.Cut(*in.IdentityCenterInstanceArn, "/")
			own := "application/" + instance + "/apl-" + lifecycle.Hex("", c.IDs.Number(a.Seq, 1))[1:]
			out.IdentityCenterConfiguration.IdentityCenterApplicationArn = new("arn:" + c.Partition() + ":sso::" + c.Account + ":" + own)
		}
	}
	return out
}

// imageOf resolves an image. There is no registry here, so a tag's digest is that of its URI.
func imageOf(in *types.ImageConfigurationInput, resolved bool) *types.ImageConfiguration {
	if in == nil || in.ImageUri == nil {
		return nil
	}
	out := &types.ImageConfiguration{ImageUri: in.ImageUri, ApplicationLevelDigestResolution: in.ApplicationLevelDigestResolution}
	switch _, digest, pinned := strings.Cut(*in.ImageUri, "@"); {
	case resolved && pinned:
		out.ResolvedImageDigest = &digest
	case resolved:
		sum := sha256.Sum256([]byte(*in.ImageUri))
		out.ResolvedImageDigest = new("sha256:" + hex.EncodeToString(sum[:]))
	}
	return out
}

func workerTypesOf(in map[string]types.WorkerTypeSpecificationInput, resolved bool) map[string]types.WorkerTypeSpecification {
	if in == nil {
		return nil
	}
	out := make(map[string]types.WorkerTypeSpecification, len(in))
	for kind, spec := range in {
		out[kind] = types.WorkerTypeSpecification{ImageConfiguration: imageOf(spec.ImageConfiguration, resolved)}
	}
	return out
}

func usageOf(workers application.Workers, seconds int64) (*types.TotalResourceUtilization, *types.ResourceUtilization) {
	total, billed := workers.Usage(seconds)
	return &types.TotalResourceUtilization{VCPUHour: &total.VCPU, MemoryGBHour: &total.Memory, StorageGBHour: &total.Storage},
		&types.ResourceUtilization{VCPUHour: &billed.VCPU, MemoryGBHour: &billed.Memory, StorageGBHour: &billed.Storage}
}

func orEmpty(tags map[string]string) map[string]string {
	if tags == nil {
		return map[string]string{}
	}
	return tags
}

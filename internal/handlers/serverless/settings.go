package serverless

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/emrserverless"
	"github.com/aws/aws-sdk-go-v2/service/emrserverless/types"

	"github.com/fake-emr/fake-emr/internal/apierr"
	"github.com/fake-emr/fake-emr/internal/catalog"
	"github.com/fake-emr/fake-emr/internal/handlers"
	"github.com/fake-emr/fake-emr/internal/handlers/ec2"
	"github.com/fake-emr/fake-emr/internal/lifecycle"
	"github.com/fake-emr/fake-emr/internal/lifecycle/application"
)

// checkSettings checks an application as it would be after a create or an update, and spells its type as AWS returns it.
func checkSettings(c *call, spec *emrserverless.CreateApplicationInput) error {
	release := c.Catalog.Release(*spec.ReleaseLabel)
	if release == nil || !release.Serverless {
		return apierr.Validation("Type is not supported for the release label or release label does not exist")
	}
	kind := release.Application(*spec.Type)
	if kind == nil || kind.Name != application.Spark && kind.Name != application.Hive {
		return apierr.Validation("Type %s is not supported for release label", *spec.Type)
	}
	spec.Type, spec.Architecture = &kind.Name, cmp.Or(spec.Architecture, types.ArchitectureX8664)
	return cmp.Or(checkScheduler(release.Version, spec.SchedulerConfiguration), checkCapacity(spec))
}

// checkSubnets makes the check of --strict.
func checkSubnets(c *call, network *types.NetworkConfiguration) error {
	if network == nil || !c.ChecksAccount() {
		return nil
	}
	for _, id := range network.SubnetIds {
		if _, ok := ec2.LookupSubnet(c.Tx, id); !ok {
			return apierr.Validation("The subnet ID '%s' does not exist.", id)
		}
	}
	return nil
}

// since refuses a feature that is used on a release before its first.
func since(used bool, version catalog.Version, first, feature string) error {
	if used && version < catalog.VersionOf(first) {
		return apierr.Validation("%s is supported from release %s.", feature, first)
	}
	return nil
}

// between refuses a member that is given and out of range.
func between(name string, value *int32, low, high int32) error {
	if value != nil && (*value < low || *value > high) {
		return apierr.Validation("%s must be between %d and %d.", name, low, high)
	}
	return nil
}

func checkScheduler(version catalog.Version, config *types.SchedulerConfiguration) error {
	if config == nil {
		return nil
	}
	return cmp.Or(
		since(config.MaxConcurrentRuns != nil || config.QueueTimeoutMinutes != nil, version, "emr-7.0.0", "schedulerConfiguration"),
		between("maxConcurrentRuns", config.MaxConcurrentRuns, 1, 1000),
		between("queueTimeoutMinutes", config.QueueTimeoutMinutes, 15, 720),
	)
}

func checkCapacity(spec *emrserverless.CreateApplicationInput) error {
	var total application.Resources
	for _, kind := range slices.Sorted(maps.Keys(spec.InitialCapacity)) {
		config := spec.InitialCapacity[kind]
		if config.WorkerConfiguration == nil {
			continue
		}
		size, mostDisk := application.Size(config.WorkerConfiguration), 200
		if strings.EqualFold(aws.ToString(config.WorkerConfiguration.DiskType), "SHUFFLE_OPTIMIZED") {
			mostDisk = 2000
		}
		if !offered(size) {
			return apierr.Validation("Workers of type %s cannot have %d vCPU and %d GB of memory.", kind, size.CPU, size.Memory)
		}
		if size.Disk < 20 || size.Disk > mostDisk {
			return apierr.Validation("Workers of type %s must have between 20 and %d GB of disk.", kind, mostDisk)
		}
		total = total.Plus(size, int(*config.WorkerCount))
	}
	if !total.Within(application.Limit(spec.MaximumCapacity)) {
		return apierr.Validation("The initial capacity (%d vCPU, %d GB of memory, %d GB of disk) exceeds the maximum capacity.", total.CPU, total.Memory, total.Disk)
	}
	return nil
}

// offered follows the User Guide's table of worker sizes.
func offered(size application.Resources) bool {
	steps := func(low, high, step int) bool {
		return low <= size.Memory && size.Memory <= high && size.Memory%step == 0
	}
	switch size.CPU {
	case 1:
		return steps(2, 8, 1)
	case 2:
		return steps(4, 16, 1)
	case 4:
		return steps(8, 30, 1)
	case 8:
		return steps(16, 60, 4)
	case 16:
		return steps(32, 120, 8)
	}
	return size.CPU == 32 && slices.Contains([]int{60, 120, 244}, size.Memory)
}

func updateApplication(c *call, in *emrserverless.UpdateApplicationInput) (*emrserverless.UpdateApplicationOutput, error) {
	a, err := findApplication(c, in.ApplicationId)
	if err != nil {
		return nil, err
	}
	token := handlers.NewToken("", *in.ClientToken, in)
	switch i := slices.IndexFunc(a.Updates, func(t lifecycle.Token) bool { return t.TokenKey == token.TokenKey }); {
	case i >= 0 && !a.Updates[i].Matches(token):
		return nil, apierr.Conflict(changedRequest)
	case i >= 0:
	case a.State == application.Started && !onlyLiveSettings(in):
		return nil, apierr.Validation("Only the following configurations can be updated when an application is in STARTED state: schedulerConfiguration.maxConcurrentRuns, extendedSupportConfiguration, imageConfiguration, workerTypeSpecifications.imageConfiguration, maximumCapacity.")
	case a.State != application.Started && !atRest(a):
		return nil, apierr.Validation("Application %s must be in one of the statuses to be updated: [STOPPED, CREATED]. Current status: %s", a.ID, a.State)
	default:
		next := updated(a, in)
		if err := cmp.Or(checkSettings(c, next), checkSubnets(c, in.NetworkConfiguration)); err != nil {
			return nil, err
		}
		a.Update(c.Env, next, token)
	}
	return &emrserverless.UpdateApplicationOutput{Application: applicationOf(c, a)}, nil
}

func onlyLiveSettings(in *emrserverless.UpdateApplicationInput) bool {
	rest := *in
	rest.ApplicationId, rest.ClientToken, rest.ImageConfiguration, rest.WorkerTypeSpecifications, rest.MaximumCapacity = nil, nil, nil, nil, nil
	if scheduler := rest.SchedulerConfiguration; scheduler != nil && scheduler.MaxConcurrentRuns != nil && scheduler.QueueTimeoutMinutes == nil {
		rest.SchedulerConfiguration = nil
	}
	return reflect.ValueOf(rest).IsZero()
}

// updated returns the application's settings with each member that the request has in place of its own.
func updated(a *application.Application, in *emrserverless.UpdateApplicationInput) *emrserverless.CreateApplicationInput {
	next := *a.Spec
	for field, value := range reflect.ValueOf(in).Elem().Fields() {
		if target := reflect.ValueOf(&next).Elem().FieldByName(field.Name); target.CanSet() && !value.IsZero() {
			target.Set(value)
		}
	}
	if old := a.Spec.SchedulerConfiguration; a.State == application.Started && old != nil && in.SchedulerConfiguration != nil {
		next.SchedulerConfiguration.QueueTimeoutMinutes = old.QueueTimeoutMinutes // which the request could not name
	}
	next.ClientToken = nil
	return &next
}

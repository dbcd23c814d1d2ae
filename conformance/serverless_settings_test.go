package conformance

import (
	"cmp"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/emrserverless"
	"github.com/aws/aws-sdk-go-v2/service/emrserverless/types"
)

const (
	applicationImage    = "123456789012.dkr.ecr.us-east-1.amazonaws.com/spark:1"
	applicationInstance = "arn:aws:sso:::instance/ssoins-0123456789abcdef"
	applicationMetrics  = "https://aps-workspaces.us-east-1.amazonaws.com/workspaces/ws-1/api/v1/remote_write"
	applicationIsLive   = "Only the following configurations can be updated when an application is in STARTED state: schedulerConfiguration.maxConcurrentRuns, " +
		"extendedSupportConfiguration, imageConfiguration, workerTypeSpecifications.imageConfiguration, maximumCapacity."
)

func applicationMonitoring() *types.MonitoringConfiguration {
	return &types.MonitoringConfiguration{
		S3MonitoringConfiguration:                 &types.S3MonitoringConfiguration{LogUri: new("s3://logs/"), EncryptionKeyArn: new(serverlessKey)},
		ManagedPersistenceMonitoringConfiguration: &types.ManagedPersistenceMonitoringConfiguration{Enabled: new(false), EncryptionKeyArn: new(serverlessKey)},
		PrometheusMonitoringConfiguration:         &types.PrometheusMonitoringConfiguration{RemoteWriteUrl: new(applicationMetrics)},
		CloudWatchLoggingConfiguration: &types.CloudWatchLoggingConfiguration{
			Enabled: new(true), LogGroupName: new("/emr"), LogStreamNamePrefix: new("etl"), EncryptionKeyArn: new(serverlessKey),
			LogTypes: map[string][]string{"SPARK_DRIVER": {"STDOUT", "STDERR"}, "SPARK_EXECUTOR": {"STDERR"}},
		},
	}
}

func applicationConfigurations() []types.Configuration {
	return []types.Configuration{
		{Classification: new("spark-defaults"), Properties: map[string]string{"spark.executor.cores": "2"}},
		{Classification: new("spark-env"), Properties: map[string]string{}, Configurations: []types.Configuration{{Classification: new("export"), Properties: map[string]string{"A": "b"}}}},
	}
}

// applicationWhole sets every member.
func applicationWhole(in *applicationInput) {
	image := &types.ImageConfigurationInput{ImageUri: new(applicationImage), ApplicationLevelDigestResolution: new(true)}
	*in = applicationInput{
		Name: new("whole"), ReleaseLabel: new("emr-7.13.0"), Type: new("Spark"), Architecture: types.ArchitectureArm64, Tags: map[string]string{"a:b": "c", "empty": ""},
		AutoStartConfiguration: &types.AutoStartConfig{Enabled: new(false)}, AutoStopConfiguration: &types.AutoStopConfig{Enabled: new(false), IdleTimeoutMinutes: new(int32(7))},
		InitialCapacity: map[string]types.InitialCapacityConfig{
			"Driver":   {WorkerCount: new(int64(1)), WorkerConfiguration: &types.WorkerResourceConfig{Cpu: new("2vCPU"), Memory: new("4GB")}},
			"EXECUTOR": {WorkerCount: new(int64(2)), WorkerConfiguration: &types.WorkerResourceConfig{Cpu: new("8 vCPU"), Memory: new("60 GB"), Disk: new("2000 GB"), DiskType: new("SHUFFLE_OPTIMIZED")}},
		},
		MaximumCapacity:    &types.MaximumAllowedResources{Cpu: new("400 vCPU"), Memory: new("3000 GB"), Disk: new("20000 GB")},
		ImageConfiguration: image, WorkerTypeSpecifications: map[string]types.WorkerTypeSpecificationInput{"Driver": {ImageConfiguration: image}},
		MonitoringConfiguration: applicationMonitoring(), RuntimeConfiguration: applicationConfigurations(),
		NetworkConfiguration:                &types.NetworkConfiguration{SubnetIds: []string{"subnet-2", "subnet-1"}, SecurityGroupIds: []string{"sg-1"}},
		InteractiveConfiguration:            &types.InteractiveConfiguration{LivyEndpointEnabled: new(true), SessionEnabled: new(true), StudioEnabled: new(false)},
		SchedulerConfiguration:              &types.SchedulerConfiguration{MaxConcurrentRuns: new(int32(3)), QueueTimeoutMinutes: new(int32(30))},
		IdentityCenterConfiguration:         &types.IdentityCenterConfigurationInput{IdentityCenterInstanceArn: new(applicationInstance), UserBackgroundSessionsEnabled: new(true)},
		DiskEncryptionConfiguration:         &types.DiskEncryptionConfiguration{EncryptionKeyArn: new(serverlessKey), EncryptionContext: map[string]string{"k": "v"}},
		JobLevelCostAllocationConfiguration: &types.JobLevelCostAllocationConfiguration{Enabled: new(true)},
	}
}

// applicationWholeUpdate is applicationWhole as an update.
func applicationWholeUpdate() emrserverless.UpdateApplicationInput {
	in := applicationRequest(applicationWhole)
	return emrserverless.UpdateApplicationInput{
		ReleaseLabel: in.ReleaseLabel, Architecture: in.Architecture, AutoStartConfiguration: in.AutoStartConfiguration, AutoStopConfiguration: in.AutoStopConfiguration,
		InitialCapacity: in.InitialCapacity, MaximumCapacity: in.MaximumCapacity, ImageConfiguration: in.ImageConfiguration, WorkerTypeSpecifications: in.WorkerTypeSpecifications,
		MonitoringConfiguration: in.MonitoringConfiguration, RuntimeConfiguration: in.RuntimeConfiguration, NetworkConfiguration: in.NetworkConfiguration,
		InteractiveConfiguration: in.InteractiveConfiguration, SchedulerConfiguration: in.SchedulerConfiguration, IdentityCenterConfiguration: in.IdentityCenterConfiguration,
		DiskEncryptionConfiguration: in.DiskEncryptionConfiguration, JobLevelCostAllocationConfiguration: in.JobLevelCostAllocationConfiguration,
	}
}

// holds checks that an application that was never started has the settings of a request that leaves nothing to default.
func (a serverlessApp) holds(in *applicationInput) {
	w, got := a.w, a.get()
	w.Helper()
	image := &types.ImageConfiguration{ImageUri: in.ImageConfiguration.ImageUri, ApplicationLevelDigestResolution: in.ImageConfiguration.ApplicationLevelDigestResolution}
	own := got.IdentityCenterConfiguration.IdentityCenterApplicationArn
	w.equal(regexp.MustCompile(`^arn:aws:sso::123456789012:application/ssoins-0123456789abcdef/apl-[0-9a-f]{16}$`).MatchString(*own), true)
	w.equal(got, &types.Application{
		ApplicationId: &a.id, Arn: new(applicationARNs + a.id), State: "CREATED", StateDetails: new("Application created by user."), CreatedAt: got.CreatedAt, UpdatedAt: got.UpdatedAt,
		Name: in.Name, ReleaseLabel: in.ReleaseLabel, Type: new("Spark"), Architecture: in.Architecture, Tags: in.Tags,
		AutoStartConfiguration: in.AutoStartConfiguration, AutoStopConfiguration: in.AutoStopConfiguration, InitialCapacity: in.InitialCapacity, MaximumCapacity: in.MaximumCapacity,
		ImageConfiguration: image, WorkerTypeSpecifications: map[string]types.WorkerTypeSpecification{"Driver": {ImageConfiguration: image}},
		MonitoringConfiguration: in.MonitoringConfiguration, RuntimeConfiguration: in.RuntimeConfiguration, NetworkConfiguration: in.NetworkConfiguration,
		InteractiveConfiguration: in.InteractiveConfiguration, SchedulerConfiguration: in.SchedulerConfiguration, DiskEncryptionConfiguration: in.DiskEncryptionConfiguration,
		JobLevelCostAllocationConfiguration: cmp.Or(in.JobLevelCostAllocationConfiguration, &types.JobLevelCostAllocationConfiguration{Enabled: new(false)}),
		IdentityCenterConfiguration: &types.IdentityCenterConfiguration{
			IdentityCenterInstanceArn: new(applicationInstance), UserBackgroundSessionsEnabled: new(true), IdentityCenterApplicationArn: own,
		},
	})
}

func TestApplicationReadsBackWhole(t *testing.T) {
	run(t, func(w *world) {
		whole := applicationRequest(applicationWhole)
		created := w.applicationNew(applicationWhole)
		updated := w.applicationNew(func(in *applicationInput) { in.Name, in.Tags = whole.Name, whole.Tags })
		update := applicationWholeUpdate()
		update.ApplicationId = &updated.id
		w.equal(must(w.serverless.UpdateApplication(w.Context(), &update)).Application, updated.get())
		w.ok(created.update(emrserverless.UpdateApplicationInput{})) // what an update leaves out stays
		for range 2 {
			created.holds(whole)
			updated.holds(whole)
			w.restart()
		}
	})
}

func TestApplicationDefaults(t *testing.T) {
	runPaused(t, func(w *world) {
		now := w.fake.Clock().Now
		out := must(w.serverless.CreateApplication(w.Context(), applicationRequest(func(in *applicationInput) { in.Name = new("plain") })))
		a := serverlessApp{w, *out.ApplicationId}
		w.equal([]string{*out.Arn, *out.Name}, []string{applicationARNs + a.id, "plain"})
		w.equal(regexp.MustCompile(`^00[0-9a-z]{14}$`).MatchString(a.id), true)
		w.equal(w.applicationNew().id > a.id, true)
		w.fake.Advance(time.Hour) // auto-start does not itself start it
		w.equal(a.get(), &types.Application{
			ApplicationId: &a.id, Arn: out.Arn, Name: out.Name, ReleaseLabel: new("emr-7.9.0"), Type: new("Spark"), Architecture: "X86_64", Tags: map[string]string{},
			State: "CREATED", StateDetails: new("Application created by user."), CreatedAt: &now, UpdatedAt: &now,
			AutoStartConfiguration:              &types.AutoStartConfig{Enabled: new(true)},
			AutoStopConfiguration:               &types.AutoStopConfig{Enabled: new(true), IdleTimeoutMinutes: new(int32(15))},
			MonitoringConfiguration:             &types.MonitoringConfiguration{ManagedPersistenceMonitoringConfiguration: &types.ManagedPersistenceMonitoringConfiguration{Enabled: new(true)}},
			JobLevelCostAllocationConfiguration: &types.JobLevelCostAllocationConfiguration{Enabled: new(false)},
		})
	})
}

func TestApplicationTypesAndReleases(t *testing.T) {
	run(t, func(w *world) {
		ofType := func(kind string) func(*applicationInput) { return func(in *applicationInput) { in.Type = &kind } }
		for sent, want := range map[string]string{"spark": "Spark", "sPARK": "Spark", "HIVE": "Hive", "hive": "Hive"} {
			w.equal(*w.applicationNew(ofType(sent)).get().Type, want)
		}
		for _, release := range []string{"emr-6.6.0", "emr-6.15.0", "emr-7.0.0", "emr-7.13.0"} {
			w.ok(w.applicationRefusal(applicationOn(release)))
		}
		for _, kind := range []string{"NOT_A_REAL_ENGINE", "Hadoop"} {
			w.validation(w.applicationRefusal(ofType(kind)), "Type "+kind+" is not supported for release label")
		}
		for _, release := range []string{"emr-0.0.0-does-not-exist", "emr-6.5.0", "emr-6.9.1"} {
			w.validation(w.applicationRefusal(applicationOn(release)), "Type is not supported for the release label or release label does not exist")
		}
	})
}

func TestApplicationCapacityAndSchedulerAreChecked(t *testing.T) {
	run(t, func(w *world) {
		workers := func(count int64, cpu, memory, disk string) func(*applicationInput) {
			return func(in *applicationInput) {
				in.InitialCapacity = map[string]types.InitialCapacityConfig{
					"Executor": {WorkerCount: &count, WorkerConfiguration: &types.WorkerResourceConfig{Cpu: &cpu, Memory: &memory, Disk: &disk}},
				}
			}
		}
		for _, size := range [][2]string{{"1", "2"}, {"1vcpu", "8gb"}, {"2 VCPU", "16 Gb"}, {"4", "30"}, {"8", "20"}, {"16", "120"}, {"32", "244"}} {
			w.ok(w.applicationRefusal(workers(1, size[0], size[1], "200GB")))
		}
		for _, size := range [][2]string{{"1", "9"}, {"3", "8"}, {"4", "31"}, {"8", "18"}, {"16", "36"}, {"32", "128"}} {
			w.validation(w.applicationRefusal(workers(1, size[0], size[1], "20GB")), "Workers of type Executor cannot have "+size[0]+" vCPU and "+size[1]+" GB of memory.")
		}
		for _, disk := range []string{"19GB", "201GB"} {
			w.validation(w.applicationRefusal(workers(1, "1", "2", disk)), "Workers of type Executor must have between 20 and 200 GB of disk.")
		}
		w.validation(w.applicationRefusal(applicationCapped("two", "8GB")), "1 validation error detected: Value at 'maximumCapacity.cpu' failed to satisfy constraint: Member must satisfy regular expression pattern: …")

		a := w.applicationNew(workers(2, "4", "16", "20GB"), applicationCapped("8 vCPU", "32 GB"))
		const tooMuch = "The initial capacity (8 vCPU, 32 GB of memory, 40 GB of disk) exceeds the maximum capacity."
		w.validation(w.applicationRefusal(workers(2, "4", "16", "20GB"), applicationCapped("2vCPU", "8GB")), tooMuch)
		before := a.get()
		w.validation(a.update(emrserverless.UpdateApplicationInput{MaximumCapacity: &types.MaximumAllowedResources{Cpu: new("8"), Memory: new("31")}}), tooMuch)
		w.equal(a.get(), before)

		w.ok(w.applicationRefusal(applicationQueue(1000, 720), applicationOn("emr-7.0.0")))
		w.validation(w.applicationRefusal(applicationQueue(1001, 15)), "maxConcurrentRuns must be between 1 and 1000.")
		w.validation(w.applicationRefusal(applicationQueue(1, 14)), "queueTimeoutMinutes must be between 15 and 720.")
		w.validation(w.applicationRefusal(applicationQueue(1, 15), applicationOn("emr-6.15.0")), "schedulerConfiguration is supported from release emr-7.0.0.")
	})
}

func TestApplicationUpdatesDependOnState(t *testing.T) {
	runPaused(t, func(w *world) {
		a, newer := w.applicationNew(applicationOn("emr-7.0.0"), applicationQueue(1, 30)), emrserverless.UpdateApplicationInput{ReleaseLabel: new("emr-7.1.0")}
		w.ok(a.start())
		w.validation(a.update(newer), "Application "+a.id+" must be in one of the statuses to be updated: [STOPPED, CREATED]. Current status: STARTING")
		now := w.fake.Advance(time.Minute).Now
		w.validation(a.update(newer), applicationIsLive)
		w.validation(a.update(emrserverless.UpdateApplicationInput{SchedulerConfiguration: &types.SchedulerConfiguration{QueueTimeoutMinutes: new(int32(60))}}), applicationIsLive)

		raised := &types.MaximumAllowedResources{Cpu: new("8 vCPU"), Memory: new("32 GB")}
		w.ok(a.update(emrserverless.UpdateApplicationInput{MaximumCapacity: raised, SchedulerConfiguration: &types.SchedulerConfiguration{MaxConcurrentRuns: new(int32(5))}}))
		got := a.get()
		w.equal([]any{string(got.State), *got.ReleaseLabel, got.MaximumCapacity, *got.UpdatedAt}, []any{"STARTED", "emr-7.0.0", raised, now})
		w.equal(got.SchedulerConfiguration, applicationRequest(applicationQueue(5, 30)).SchedulerConfiguration)

		w.ok(a.stop())
		w.fake.Advance(time.Minute)
		w.ok(a.update(newer))
		w.equal(a.get().ReleaseLabel, newer.ReleaseLabel)
	})
}

// https://github.com/aws/aws-cdk/issues/35488
func TestApplicationThatIsStartedTakesTagsButNoFullUpdate(t *testing.T) {
	run(t, func(w *world) {
		a := w.applicationNew(applicationWhole)
		w.ok(a.start())
		w.ok(w.serverlessTag(applicationARNs+a.id, "team", "data"))
		w.validation(a.update(applicationWholeUpdate()), applicationIsLive)
		w.equal(a.get().Tags["team"], "data")
	})
}

func TestApplicationImageIsResolvedOnceStarted(t *testing.T) {
	run(t, func(w *world) {
		a, digest := w.applicationNew(applicationWhole), "sha256:"+strings.Repeat("ab", 32)
		w.ok(a.start())
		w.equal(regexp.MustCompile(`^sha256:[0-9a-f]{64}$`).MatchString(*a.get().ImageConfiguration.ResolvedImageDigest), true)
		pinned := strings.TrimSuffix(applicationImage, ":1") + "@" + digest
		w.ok(a.update(emrserverless.UpdateApplicationInput{ImageConfiguration: &types.ImageConfigurationInput{ImageUri: &pinned}}))
		w.equal(a.get().ImageConfiguration, &types.ImageConfiguration{ImageUri: &pinned, ResolvedImageDigest: &digest})
		w.ok(a.update(emrserverless.UpdateApplicationInput{ImageConfiguration: &types.ImageConfigurationInput{}}))
		w.equal(a.get().ImageConfiguration, (*types.ImageConfiguration)(nil))
	})
}

package cloudcontrol

import (
	"cmp"
	"reflect"

	"github.com/aws/aws-sdk-go-v2/aws"
	api "github.com/aws/aws-sdk-go-v2/service/emrserverless"
	"github.com/aws/aws-sdk-go-v2/service/emrserverless/types"

	"github.com/fake-emr/fake-emr/internal/handlers"
	"github.com/fake-emr/fake-emr/internal/lifecycle/application"
)

//nolint:revive // the fields are the schema's property names
type applicationModel struct {
	ApplicationId *string `cc:"readOnly,identifier"`
	Arn           *string `cc:"readOnly"`
	Name          *string `cc:"createOnly"`
	Type          *string `cc:"required,createOnly"`
	ReleaseLabel  *string `cc:"required"`

	Architecture                types.Architecture
	AutoStartConfiguration      *types.AutoStartConfig
	AutoStopConfiguration       *types.AutoStopConfig
	InitialCapacity             []pair[types.InitialCapacityConfig]
	MaximumCapacity             *types.MaximumAllowedResources
	MonitoringConfiguration     *monitoringConfiguration
	ImageConfiguration          *types.ImageConfigurationInput
	IdentityCenterConfiguration *types.IdentityCenterConfigurationInput
	InteractiveConfiguration    *types.InteractiveConfiguration
	NetworkConfiguration        *types.NetworkConfiguration
	RuntimeConfiguration        []types.Configuration
	SchedulerConfiguration      *types.SchedulerConfiguration
	WorkerTypeSpecifications    map[string]types.WorkerTypeSpecificationInput
	Tags                        []tagPair
}

type monitoringConfiguration struct {
	S3MonitoringConfiguration                 *types.S3MonitoringConfiguration
	ManagedPersistenceMonitoringConfiguration *types.ManagedPersistenceMonitoringConfiguration
	PrometheusMonitoringConfiguration         *types.PrometheusMonitoringConfiguration
	CloudWatchLoggingConfiguration            *cloudWatchLoggingConfiguration
}

type cloudWatchLoggingConfiguration struct {
	Enabled                                             *bool
	LogGroupName, LogStreamNamePrefix, EncryptionKeyArn *string
	LogTypeMap                                          []pair[[]string]
}

func (m *monitoringConfiguration) toAPI() *types.MonitoringConfiguration {
	if m == nil {
		return nil
	}
	out := copyFields[types.MonitoringConfiguration](m)
	if logs := m.CloudWatchLoggingConfiguration; logs != nil {
		out.CloudWatchLoggingConfiguration = copyFields[types.CloudWatchLoggingConfiguration](logs)
		out.CloudWatchLoggingConfiguration.Enabled = cmp.Or(logs.Enabled, new(false)) // the schema's default
		out.CloudWatchLoggingConfiguration.LogTypes = toMap(logs.LogTypeMap)
	}
	return out
}

type applications struct{ service *handlers.Service }

func (s applications) resourceType() resourceType {
	return adapter[applicationModel]{Create: s.create, Read: s.read, Update: s.update, Delete: s.remove, List: s.list}
}

func (m *applicationModel) toAPI() *api.CreateApplicationInput {
	in := copyFields[api.CreateApplicationInput](m)
	in.InitialCapacity, in.MonitoringConfiguration, in.Tags = toMap(m.InitialCapacity), m.MonitoringConfiguration.toAPI(), tagMap(m.Tags)
	return in
}

func (m *applicationModel) remember(c *call, id string) {
	lists := map[string][]string{"Tags": keysOf(m.Tags), "InitialCapacity": keysOf(m.InitialCapacity), "Type": {*m.Type}, "Empty": emptyProperties(m)}
	if monitoring := m.MonitoringConfiguration; monitoring != nil && monitoring.CloudWatchLoggingConfiguration != nil {
		lists["LogTypeMap"] = keysOf(monitoring.CloudWatchLoggingConfiguration.LogTypeMap)
	}
	setOrder(c, id, lists)
}

func (s applications) create(c *call, m *applicationModel) (string, error) {
	in := m.toAPI()
	in.ClientToken = &c.RequestID
	out, err := handlers.Invoke[api.CreateApplicationOutput](c, s.service, in)
	if err != nil {
		return "", err
	}
	m.remember(c, *out.ApplicationId)
	return *out.ApplicationId, nil
}

func imageInput(image *types.ImageConfiguration) *types.ImageConfigurationInput {
	if image == nil {
		return nil
	}
	return copyFields[types.ImageConfigurationInput](image)
}

func (s applications) read(c *call, id string) (*applicationModel, error) {
	out, err := handlers.Invoke[api.GetApplicationOutput](c, s.service, &api.GetApplicationInput{ApplicationId: &id})
	if err != nil || out.Application.State == types.ApplicationStateTerminated {
		return nil, err
	}
	a, order := out.Application, orderOf(c, id)
	m := copyFields[applicationModel](a)
	if spelled := order["Type"]; spelled != nil { // a create-only property that reads back otherwise would force a replacement
		m.Type = &spelled[0]
	}
	m.Tags, m.InitialCapacity = toPairs(aws.StringMap(a.Tags), order["Tags"]), toPairs(a.InitialCapacity, order["InitialCapacity"])
	m.ImageConfiguration, m.MonitoringConfiguration = imageInput(a.ImageConfiguration), copyFields[monitoringConfiguration](a.MonitoringConfiguration)
	if logs := a.MonitoringConfiguration.CloudWatchLoggingConfiguration; logs != nil {
		m.MonitoringConfiguration.CloudWatchLoggingConfiguration = copyFields[cloudWatchLoggingConfiguration](logs)
		m.MonitoringConfiguration.CloudWatchLoggingConfiguration.LogTypeMap = toPairs(logs.LogTypes, order["LogTypeMap"])
	}
	if a.IdentityCenterConfiguration != nil {
		m.IdentityCenterConfiguration = copyFields[types.IdentityCenterConfigurationInput](a.IdentityCenterConfiguration)
	}
	m.WorkerTypeSpecifications = map[string]types.WorkerTypeSpecificationInput{}
	for kind, spec := range a.WorkerTypeSpecifications {
		m.WorkerTypeSpecifications[kind] = types.WorkerTypeSpecificationInput{ImageConfiguration: imageInput(spec.ImageConfiguration)}
	}
	keepEmpty(m, order["Empty"])
	return m, nil
}

// update sends only what changed, so that tags can change on a started application. A property
// that was removed is sent empty, which restores its default.
func (s applications) update(c *call, before, after *applicationModel) error {
	if before.MaximumCapacity != nil && after.MaximumCapacity == nil {
		return &failure{"NotUpdatable", "MaximumCapacity can be changed but not removed: UpdateApplication has no way to clear it."}
	}
	after.Architecture = cmp.Or(after.Architecture, types.ArchitectureX8664)
	old, in := copyFields[api.UpdateApplicationInput](before.toAPI()), copyFields[api.UpdateApplicationInput](after.toAPI())
	for f, value := range reflect.ValueOf(in).Elem().Fields() {
		switch was := field(old, f); {
		case !value.CanSet():
		case same(was.Interface(), value.Interface()) || isEmpty(was) && isEmpty(value):
			value.SetZero()
		case value.IsZero():
			setEmpty(value)
		}
	}
	if in.SchedulerConfiguration != nil && s.started(c, before.ApplicationId) {
		in.SchedulerConfiguration = schedulerChange(old.SchedulerConfiguration, *in.SchedulerConfiguration)
	}
	tags := tagger{
		add: func(tags map[string]string) error {
			return errorOf(handlers.Invoke[api.TagResourceOutput](c, s.service, &api.TagResourceInput{ResourceArn: before.Arn, Tags: tags}))
		},
		remove: func(keys []string) error {
			return errorOf(handlers.Invoke[api.UntagResourceOutput](c, s.service, &api.UntagResourceInput{ResourceArn: before.Arn, TagKeys: keys}))
		},
	}
	err := tags.around(before.Tags, after.Tags, func() error {
		if reflect.ValueOf(*in).IsZero() {
			return nil
		}
		in.ApplicationId, in.ClientToken = before.ApplicationId, &c.RequestID
		return errorOf(handlers.Invoke[api.UpdateApplicationOutput](c, s.service, in))
	})
	if err == nil {
		after.remember(c, *before.ApplicationId)
	}
	return err
}

func (s applications) started(c *call, id *string) bool {
	out, err := handlers.Invoke[api.GetApplicationOutput](c, s.service, &api.GetApplicationInput{ApplicationId: id})
	return err == nil && out.Application.State == types.ApplicationStateStarted
}

// schedulerChange names the queue timeout only if that changes, since a started application refuses a request that does.
func schedulerChange(old *types.SchedulerConfiguration, next types.SchedulerConfiguration) *types.SchedulerConfiguration {
	if next == (types.SchedulerConfiguration{}) {
		return &next
	}
	minutes := func(config *types.SchedulerConfiguration) int32 {
		return cmp.Or(aws.ToInt32(config.QueueTimeoutMinutes), application.DefaultQueueMinutes)
	}
	change := &types.SchedulerConfiguration{MaxConcurrentRuns: cmp.Or(next.MaxConcurrentRuns, new(application.DefaultConcurrentRuns))}
	if minutes(&next) != minutes(cmp.Or(old, &types.SchedulerConfiguration{})) {
		change.QueueTimeoutMinutes = new(minutes(&next))
	}
	return change
}

func (s applications) remove(c *call, m *applicationModel) error {
	return errorOf(handlers.Invoke[api.DeleteApplicationOutput](c, s.service, &api.DeleteApplicationInput{ApplicationId: m.ApplicationId}))
}

func (s applications) list(c *call, in *listInput) ([]string, *string, error) {
	size := min(cmp.Or(aws.ToInt32(in.MaxResults), 50), 50)
	out, err := handlers.Invoke[api.ListApplicationsOutput](c, s.service, &api.ListApplicationsInput{NextToken: in.NextToken, MaxResults: &size})
	if err != nil {
		return nil, nil, err
	}
	return handlers.Map(out.Applications, func(a types.ApplicationSummary) string { return *a.Id }), out.NextToken, nil
}

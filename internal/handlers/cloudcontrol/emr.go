package cloudcontrol

import (
	"bytes"

	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fake-emr/fake-emr/internal/engine"
	"github.com/fake-emr/fake-emr/internal/handlers"
	"github.com/fake-emr/fake-emr/internal/lifecycle/cluster"
)

type securityConfigurationModel struct {
	Name *string `cc:"createOnly,identifier"`
	// SecurityConfiguration is an object, or a string of JSON.
	SecurityConfiguration jsontext.Value `cc:"required,createOnly"`
}

type securityConfigurations struct{ service *handlers.Service }

func (s securityConfigurations) resourceType() resourceType {
	return adapter[securityConfigurationModel]{Create: s.create, Read: s.read, Delete: s.remove, List: s.list}
}

func (s securityConfigurations) create(c *call, m *securityConfigurationModel) (string, error) {
	if m.Name == nil {
		m.Name = new("SecurityConfiguration-" + c.IDs.EMR("", c.IDs.Last+1, 0))
	}
	if existing, _ := s.read(c, *m.Name); existing != nil { // EMR itself takes a repeat of the same document
		return "", &failure{"AlreadyExists", "SecurityConfiguration with name '" + *m.Name + "' already exists."}
	}
	text := string(m.SecurityConfiguration)
	if m.SecurityConfiguration.Kind() == '"' {
		_ = json.Unmarshal(m.SecurityConfiguration, &text) // it is a valid string
	}
	return *m.Name, errorOf(handlers.Invoke[emr.CreateSecurityConfigurationOutput](c, s.service, &emr.CreateSecurityConfigurationInput{Name: m.Name, SecurityConfiguration: &text}))
}

func (s securityConfigurations) read(c *call, name string) (*securityConfigurationModel, error) {
	out, err := handlers.Invoke[emr.DescribeSecurityConfigurationOutput](c, s.service, &emr.DescribeSecurityConfigurationInput{Name: &name})
	if err != nil {
		return nil, err
	}
	document := jsontext.Value(bytes.TrimSpace([]byte(*out.SecurityConfiguration)))
	if !document.IsValid() { // EMR allows a repeated name in an object
		document = encode(out.SecurityConfiguration)
	}
	return &securityConfigurationModel{Name: &name, SecurityConfiguration: document}, nil
}

func (s securityConfigurations) remove(c *call, m *securityConfigurationModel) error {
	return errorOf(handlers.Invoke[emr.DeleteSecurityConfigurationOutput](c, s.service, &emr.DeleteSecurityConfigurationInput{Name: m.Name}))
}

func (s securityConfigurations) list(c *call, in *listInput) ([]string, *string, error) {
	out, err := handlers.Invoke[emr.ListSecurityConfigurationsOutput](c, s.service, &emr.ListSecurityConfigurationsInput{Marker: in.NextToken})
	if err != nil {
		return nil, nil, err
	}
	return handlers.Map(out.SecurityConfigurations, func(s types.SecurityConfigurationSummary) string { return *s.Name }), out.Marker, nil
}

//nolint:revive // the fields are the schema's property names
type stepModel struct {
	Id               *string               `cc:"readOnly,identifier"`
	JobFlowId        *string               `cc:"required,createOnly"`
	Name             *string               `cc:"required,createOnly"`
	ActionOnFailure  types.ActionOnFailure `cc:"required,createOnly"`
	HadoopJarStep    *hadoopJarStep        `cc:"required,createOnly"`
	LogUri           *string               `cc:"createOnly"`
	EncryptionKeyArn *string               `cc:"createOnly"`
}

type hadoopJarStep struct {
	Jar            *string `cc:"required"`
	MainClass      *string
	Args           []string
	StepProperties []types.KeyValue
}

type steps struct{ service *handlers.Service }

// A step cannot be taken off its cluster, so deleting one only cancels it.
func (s steps) resourceType() resourceType {
	return adapter[stepModel]{Create: s.create, Read: s.read, Delete: func(c *call, m *stepModel) error {
		return errorOf(handlers.Invoke[emr.CancelStepsOutput](c, s.service, &emr.CancelStepsInput{ClusterId: m.JobFlowId, StepIds: []string{*m.Id}}))
	}}
}

func (s steps) create(c *call, m *stepModel) (string, error) {
	config := copyFields[types.StepConfig](m)
	config.HadoopJarStep = copyFields[types.HadoopJarStepConfig](m.HadoopJarStep)
	config.HadoopJarStep.Properties = m.HadoopJarStep.StepProperties
	if m.LogUri != nil || m.EncryptionKeyArn != nil {
		config.StepMonitoringConfiguration = &types.StepMonitoringConfiguration{S3MonitoringConfiguration: copyFields[types.S3MonitoringConfiguration](m)}
	}
	out, err := handlers.Invoke[emr.AddJobFlowStepsOutput](c, s.service, &emr.AddJobFlowStepsInput{JobFlowId: m.JobFlowId, Steps: []types.StepConfig{*config}})
	if err != nil {
		return "", err
	}
	return out.StepIds[0], nil
}

// read goes to the table, because DescribeStep needs the cluster's id and the identifier lacks it.
func (steps) read(c *call, id string) (*stepModel, error) {
	step, ok := engine.Get[*cluster.Step](c.Tx, id)
	if !ok {
		return nil, notFound(id)
	}
	m := copyFields[stepModel](&step.Config)
	m.Id, m.JobFlowId, m.HadoopJarStep = &id, &step.Cluster().ID, copyFields[hadoopJarStep](step.Config.HadoopJarStep)
	m.HadoopJarStep.StepProperties = step.Config.HadoopJarStep.Properties
	if logs := step.Config.StepMonitoringConfiguration; logs != nil && logs.S3MonitoringConfiguration != nil {
		m.LogUri, m.EncryptionKeyArn = logs.S3MonitoringConfiguration.LogUri, logs.S3MonitoringConfiguration.EncryptionKeyArn
	}
	return m, nil
}

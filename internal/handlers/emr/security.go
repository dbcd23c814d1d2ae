package emr

import (
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fake-emr/fake-emr/internal/apierr"
	"github.com/fake-emr/fake-emr/internal/engine"
	"github.com/fake-emr/fake-emr/internal/handlers"
	"github.com/fake-emr/fake-emr/internal/lifecycle"
	"github.com/fake-emr/fake-emr/internal/lifecycle/cluster"
	"github.com/fake-emr/fake-emr/internal/wire"
)

// securityConfiguration has its name as its ID, and its document exactly as it was sent.
type securityConfiguration struct {
	lifecycle.Row
	Document string
}

func (*securityConfiguration) Kind() string { return "security-configuration" }

// securityDocument is the part of a security configuration that has a bearing here.
type securityDocument struct {
	EncryptionConfiguration struct {
		AtRestEncryptionConfiguration struct {
			S3EncryptionConfiguration struct{ EncryptionMode, AwsKmsKey string }
		}
	}
	// Templates often write true as a string.
	AuthorizationConfiguration struct {
		IAMConfiguration struct{ EnableApplicationScopedIAMRole any }
	}
	AuthenticationConfiguration struct {
		IdentityCenterConfiguration struct{ EnableIdentityCenter any }
	}
}

func isTrue(v any) bool { return v == true || v == "true" }

func (d *securityDocument) runtimeRoles() bool {
	return isTrue(d.AuthorizationConfiguration.IAMConfiguration.EnableApplicationScopedIAMRole)
}

func (d *securityDocument) identityCenter() bool {
	return isTrue(d.AuthenticationConfiguration.IdentityCenterConfiguration.EnableIdentityCenter)
}

func parseSecurity(text string) (d securityDocument, err error) {
	invalid := func(format string, args ...any) error {
		return apierr.InvalidRequest("Invalid security configuration; "+format, args...).WithCode("INVALID_SECURITY_CONFIGURATION")
	}
	if err := wire.CheckSize([]byte(text)); err != nil {
		return d, err
	}
	if json.Unmarshal([]byte(text), &d, jsontext.AllowDuplicateNames(true)) != nil {
		return d, invalid("Malformed Json string.")
	}
	s3 := d.EncryptionConfiguration.AtRestEncryptionConfiguration.S3EncryptionConfiguration
	modes := []string{"SSE-S3", "SSE-KMS", "CSE-KMS", "CSE-Custom"}
	switch {
	case s3.EncryptionMode != "" && !slices.Contains(modes, s3.EncryptionMode):
		return d, invalid("instance value (%.256s) is not allowed; allowed values: [%s].", s3.EncryptionMode, strings.Join(modes, ", "))
	case strings.HasSuffix(s3.EncryptionMode, "-KMS") && s3.AwsKmsKey == "":
		return d, invalid("AwsKmsKey are required for 'SSE-KMS' or 'CSE-KMS' EncryptionMode.")
	}
	return d, nil
}

func findSecurityConfiguration(c *call, name *string) (*securityConfiguration, error) {
	found, ok := engine.Get[*securityConfiguration](c.Tx, *name)
	if !ok {
		return nil, apierr.InvalidRequest(`Security configuration with name "%s" does not exist.`, *name).WithCode("ResourceNotFound")
	}
	return found, nil
}

func createSecurityConfiguration(c *call, in *emr.CreateSecurityConfigurationInput) (*emr.CreateSecurityConfigurationOutput, error) {
	if *in.Name == "" {
		return nil, apierr.InvalidRequest("The name of a security configuration cannot be empty.")
	}
	if _, err := parseSecurity(*in.SecurityConfiguration); err != nil {
		return nil, err
	}
	config, exists := engine.Get[*securityConfiguration](c.Tx, *in.Name)
	if exists && config.Document != *in.SecurityConfiguration {
		return nil, apierr.InvalidRequest("SecurityConfiguration with name '%s' already exists.", *in.Name)
	}
	if !exists {
		config = &securityConfiguration{Document: *in.SecurityConfiguration}
		c.Add(config, nil)
		config.ID = *in.Name
	}
	return &emr.CreateSecurityConfigurationOutput{Name: in.Name, CreationDateTime: config.Created.Ptr()}, nil
}

func describeSecurityConfiguration(c *call, in *emr.DescribeSecurityConfigurationInput) (*emr.DescribeSecurityConfigurationOutput, error) {
	config, err := findSecurityConfiguration(c, in.Name)
	if err != nil {
		return nil, err
	}
	return &emr.DescribeSecurityConfigurationOutput{Name: in.Name, SecurityConfiguration: &config.Document, CreationDateTime: config.Created.Ptr()}, nil
}

func listSecurityConfigurations(c *call, in *emr.ListSecurityConfigurationsInput) (*emr.ListSecurityConfigurationsOutput, error) {
	configs, next, err := page(c, engine.Query[*securityConfiguration]{Marker: in.Marker})
	return &emr.ListSecurityConfigurationsOutput{Marker: next, SecurityConfigurations: handlers.Map(configs, func(s *securityConfiguration) types.SecurityConfigurationSummary {
		return types.SecurityConfigurationSummary{Name: &s.ID, CreationDateTime: s.Created.Ptr()}
	})}, err
}

func deleteSecurityConfiguration(c *call, in *emr.DeleteSecurityConfigurationInput) (*emr.DeleteSecurityConfigurationOutput, error) {
	config, err := findSecurityConfiguration(c, in.Name)
	if err != nil {
		return nil, err
	}
	if engine.Count[*cluster.Cluster](c.Tx, cluster.UsingSecurity+config.ID) > 0 {
		return nil, apierr.InvalidRequest("Security configuration '%s' cannot be deleted because it is in use by active clusters.", config.ID)
	}
	c.Remove(config)
	return &emr.DeleteSecurityConfigurationOutput{}, nil
}

package conformance

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"
)

func (w *world) securityCreate(name, document string) (*emr.CreateSecurityConfigurationOutput, error) {
	return w.emr.CreateSecurityConfiguration(w.Context(), &emr.CreateSecurityConfigurationInput{Name: &name, SecurityConfiguration: &document})
}

func (w *world) securityNames() []string {
	return clusterPages(w, emr.NewListSecurityConfigurationsPaginator(w.emr, &emr.ListSecurityConfigurationsInput{}), func(out *emr.ListSecurityConfigurationsOutput) []string {
		w.equal(len(out.SecurityConfigurations) <= 50, true)
		return clusterPluck(out.SecurityConfigurations, func(s types.SecurityConfigurationSummary) string { return *s.Name })
	})
}

func securityAtRest(s3 string) string {
	return `{"EncryptionConfiguration": {"EnableAtRestEncryption": true, "AtRestEncryptionConfiguration": {"S3EncryptionConfiguration": ` + s3 + `}}}`
}

func TestSecurityConfigurationLifecycle(t *testing.T) {
	runPaused(t, func(w *world) {
		name, document, created := new("secure"), "{ \"EncryptionConfiguration\":\n\t{\"EnableInTransitEncryption\":false,  \"EnableAtRestEncryption\" : false} }\n", w.fake.Clock().Now
		for range 2 { // the same document may be sent again
			w.equal(must(w.securityCreate(*name, document)), &emr.CreateSecurityConfigurationOutput{Name: name, CreationDateTime: &created})
			w.fake.Advance(time.Hour)
		}
		w.invalidRequest(errorOf(w.securityCreate(*name, "{}")), "SecurityConfiguration with name 'secure' already exists.")
		w.restart()
		describe := &emr.DescribeSecurityConfigurationInput{Name: name}
		w.equal(must(w.emr.DescribeSecurityConfiguration(w.Context(), describe)), &emr.DescribeSecurityConfigurationOutput{Name: name, SecurityConfiguration: &document, CreationDateTime: &created})
		w.equal(must(w.emr.ListSecurityConfigurations(w.Context(), &emr.ListSecurityConfigurationsInput{})).SecurityConfigurations,
			[]types.SecurityConfigurationSummary{{Name: name, CreationDateTime: &created}})

		remove := func() error {
			return errorOf(w.emr.DeleteSecurityConfiguration(w.Context(), &emr.DeleteSecurityConfigurationInput{Name: name}))
		}
		id := w.clusterLaunch(w.clusterSecured(document))
		w.invalidRequest(remove(), "Security configuration 'secure' cannot be deleted…")
		w.ok(w.clusterEnd(id))
		w.fake.Advance(time.Hour)
		w.ok(remove())
		for _, err := range []error{remove(), errorOf(w.emr.DescribeSecurityConfiguration(w.Context(), describe))} {
			w.clusterCoded(err, "ResourceNotFound", `Security configuration with name "secure" does not exist.`)
		}
		must(w.securityCreate(*name, "{}"))
	})
}

func TestSecurityConfigurationDocumentsAndPages(t *testing.T) {
	run(t, func(w *world) {
		for document, problem := range map[string]string{
			"not json": "Malformed Json string.",
			securityAtRest(`{"EncryptionMode": "ROT13"}`):   "instance value (ROT13) is not allowed; allowed values: [SSE-S3, SSE-KMS, CSE-KMS, CSE-Custom].",
			securityAtRest(`{"EncryptionMode": "SSE-KMS"}`): "AwsKmsKey are required for 'SSE-KMS' or 'CSE-KMS' EncryptionMode.",
		} {
			w.clusterCoded(errorOf(w.securityCreate("bad", document)), "INVALID_SECURITY_CONFIGURATION", "Invalid security configuration; "+problem)
		}
		good := []string{
			securityAtRest(`{"EncryptionMode": "SSE-S3"}`), securityAtRest(`{"EncryptionMode": "CSE-KMS", "AwsKmsKey": "key"}`),
			`{"InstanceMetadataServiceConfiguration": {"MinimumInstanceMetadataServiceVersion": 2}}`,
		}
		var names []string
		for i := range 51 {
			names = append(names, *must(w.securityCreate(fmt.Sprint("c", i), good[i%len(good)])).Name)
		}
		w.equal(w.securityNames(), clusterReversed(names))
	})
}

func (w *world) publicAccessGet() *emr.GetBlockPublicAccessConfigurationOutput {
	return must(w.emr.GetBlockPublicAccessConfiguration(w.Context(), &emr.GetBlockPublicAccessConfigurationInput{}))
}

func publicAccessPorts(ends ...int32) (ranges []types.PortRange) {
	for pair := range slices.Chunk(ends, 2) {
		ranges = append(ranges, types.PortRange{MinRange: &pair[0], MaxRange: &pair[1]})
	}
	return ranges
}

func (w *world) publicAccessPut(block bool, ends ...int32) error {
	return errorOf(w.emr.PutBlockPublicAccessConfiguration(w.Context(), &emr.PutBlockPublicAccessConfigurationInput{
		BlockPublicAccessConfiguration: &types.BlockPublicAccessConfiguration{BlockPublicSecurityGroupRules: &block, PermittedPublicSecurityGroupRuleRanges: publicAccessPorts(ends...)},
	}))
}

func TestPublicAccessConfigurationIsReplacedWhole(t *testing.T) {
	runPaused(t, func(w *world) {
		w.equal(w.publicAccessGet().BlockPublicAccessConfiguration, &types.BlockPublicAccessConfiguration{
			BlockPublicSecurityGroupRules: new(true), PermittedPublicSecurityGroupRuleRanges: publicAccessPorts(22, 22),
		})
		in := &emr.PutBlockPublicAccessConfigurationInput{BlockPublicAccessConfiguration: &types.BlockPublicAccessConfiguration{
			BlockPublicSecurityGroupRules: new(false), PermittedPublicSecurityGroupRuleRanges: publicAccessPorts(8000, 65535, 80, 8080),
			Classification: new("c"), Configurations: clusterConfigurations(), Properties: map[string]string{"k": "v"},
		}}
		w.clusterWhole(in)
		must(w.emr.PutBlockPublicAccessConfiguration(w.Context(), in))
		w.invalidRequest(w.publicAccessPut(true, 100, 50), "The specified port range (100, 50) is not valid. Min Range must be less than or equal to Max Range.")
		w.restart()
		w.equal(w.publicAccessGet().BlockPublicAccessConfiguration, in.BlockPublicAccessConfiguration)

		now := w.fake.Advance(time.Hour).Now
		w.ok(w.publicAccessPut(true))
		w.restart()
		w.equal(w.publicAccessGet(), &emr.GetBlockPublicAccessConfigurationOutput{
			BlockPublicAccessConfiguration:         &types.BlockPublicAccessConfiguration{BlockPublicSecurityGroupRules: new(true), PermittedPublicSecurityGroupRuleRanges: []types.PortRange{}},
			BlockPublicAccessConfigurationMetadata: &types.BlockPublicAccessConfigurationMetadata{CreatedByArn: new("arn:aws:iam::123456789012:root"), CreationDateTime: &now},
		})
	})
}

func TestReleaseLabelsAreListedNewestFirst(t *testing.T) {
	run(t, func(w *world) {
		list := func(prefix, application string, size int32) []string {
			in := &emr.ListReleaseLabelsInput{Filters: &types.ReleaseLabelFilter{Prefix: &prefix, Application: &application}, MaxResults: &size}
			return clusterPages(w, emr.NewListReleaseLabelsPaginator(w.emr, in), func(out *emr.ListReleaseLabelsOutput) []string {
				w.equal(len(out.ReleaseLabels) <= int(size), true)
				return out.ReleaseLabels
			})
		}
		all, first := list("", "", 100), must(w.emr.ListReleaseLabels(w.Context(), &emr.ListReleaseLabelsInput{}))
		w.equal(first.ReleaseLabels, all[:100])
		w.equal([]string{all[0], all[len(all)-2], all[len(all)-1]}, []string{"emr-7.14.0", "emr-spark-8.0.0", "emr-spark-8.1.0"})
		w.equal(list("emr-6.1", "", 1), []string{"emr-6.15.0", "emr-6.14.0", "emr-6.13.0", "emr-6.12.0", "emr-6.11.1", "emr-6.11.0", "emr-6.10.1", "emr-6.10.0", "emr-6.1.1", "emr-6.1.0"})
		w.equal(list("emr-6", "spark@3.4.1", 100), []string{"emr-6.15.0", "emr-6.14.0", "emr-6.13.0"})
		w.equal(list("emr-5", "Trino", 100), []string(nil))
		w.equal(must(w.emr.ListReleaseLabels(w.Context(), &emr.ListReleaseLabelsInput{Filters: &types.ReleaseLabelFilter{Prefix: new("none")}})).ReleaseLabels, []string{})
		w.invalidRequest(errorOf(w.emr.ListReleaseLabels(w.Context(), &emr.ListReleaseLabelsInput{NextToken: new("junk")})), "…")
	})
}

func TestReleaseLabelIsDescribed(t *testing.T) {
	run(t, func(w *world) {
		describe := func(in emr.DescribeReleaseLabelInput) (*emr.DescribeReleaseLabelOutput, error) {
			return w.emr.DescribeReleaseLabel(w.Context(), &in)
		}
		label := new("emr-6.15.0")
		whole, versions := must(describe(emr.DescribeReleaseLabelInput{ReleaseLabel: label})), map[string]string{}
		for _, app := range whole.Applications {
			versions[*app.Name] = *app.Version
		}
		w.equal([]any{whole.ReleaseLabel, len(versions) >= 15, versions["Hadoop"], versions["Spark"]}, []any{label, true, "3.3.6", "3.4.1"})
		first := must(describe(emr.DescribeReleaseLabelInput{ReleaseLabel: label, MaxResults: new(int32(2))}))
		w.equal(append(first.Applications, must(describe(emr.DescribeReleaseLabelInput{ReleaseLabel: label, NextToken: first.NextToken})).Applications...), whole.Applications)

		w.clusterCoded(errorOf(describe(emr.DescribeReleaseLabelInput{ReleaseLabel: new("emr-0.0.0")})), "InvalidInputParameter", "The release label isn't valid.")
		w.clusterCoded(errorOf(describe(emr.DescribeReleaseLabelInput{ReleaseLabel: new("")})), "InvalidInputParameter", "The release label can't be empty.")
	})
}

func TestReleaseSupportsItsInstanceTypes(t *testing.T) {
	run(t, func(w *world) {
		supported := func(label string) map[string]types.SupportedInstanceType {
			byName := map[string]types.SupportedInstanceType{}
			for _, offer := range clusterPages(w, emr.NewListSupportedInstanceTypesPaginator(w.emr, &emr.ListSupportedInstanceTypesInput{ReleaseLabel: &label}),
				func(out *emr.ListSupportedInstanceTypesOutput) []types.SupportedInstanceType {
					return out.SupportedInstanceTypes
				}) {
				byName[*offer.Type] = offer
			}
			return byName
		}
		recent := supported("emr-7.9.0")
		w.equal(recent["m7g.xlarge"], types.SupportedInstanceType{
			Type: new("m7g.xlarge"), VCPU: new(int32(4)), MemoryGB: new(float32(15.25)), StorageGB: new(int32(0)), NumberOfDisks: new(int32(0)), Architecture: new("AARCH64"),
			InstanceFamilyId: new("GENERAL_CURRENT_GEN"), Is64BitsOnly: new(true), EbsOptimizedAvailable: new(true), EbsOptimizedByDefault: new(true), EbsStorageOnly: new(true),
		})
		for name, offer := range recent {
			if !strings.HasSuffix(*offer.InstanceFamilyId, "_GEN") || *offer.EbsStorageOnly != (*offer.NumberOfDisks == 0) {
				w.Errorf("%s is of family %s, with %d disks", name, *offer.InstanceFamilyId, *offer.NumberOfDisks)
			}
		}
		w.equal([]bool{len(recent) > 300, recent["m5.large"].Type != nil, supported("emr-6.9.0")["m7g.xlarge"].Type != nil}, []bool{true, false, false})

		for _, label := range []*string{new("emr-0.0.0"), nil} {
			w.clusterCoded(errorOf(w.emr.ListSupportedInstanceTypes(w.Context(), &emr.ListSupportedInstanceTypesInput{ReleaseLabel: label}, clusterUnchecked)),
				"INVALID_RELEASE_LABEL", "The supplied release label is invalid: "+*cmp.Or(label, new("null"))+".")
		}
	})
}

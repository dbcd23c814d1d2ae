package emr

import (
	"cmp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"

	"github.com/fake-emr/fake-emr/internal/apierr"
	"github.com/fake-emr/fake-emr/internal/catalog"
	"github.com/fake-emr/fake-emr/internal/engine"
	"github.com/fake-emr/fake-emr/internal/handlers"
)

// limit returns the page size of a list that takes MaxResults.
func limit(maxResults *int32) int { return int(cmp.Or(aws.ToInt32(maxResults), 100)) }

func listReleaseLabels(c *call, in *emr.ListReleaseLabelsInput) (*emr.ListReleaseLabelsOutput, error) {
	filter := cmp.Or(in.Filters, &types.ReleaseLabelFilter{})
	// An application may come with a version, as in spark@2.1.0.
	name, version, _ := strings.Cut(aws.ToString(filter.Application), "@")
	labels := []string{}
	for _, r := range c.Catalog.Listed() {
		if !strings.HasPrefix(r.Label, aws.ToString(filter.Prefix)) {
			continue
		}
		if name != "" {
			if app := r.Application(name); app == nil || version != "" && app.Version != version {
				continue
			}
		}
		labels = append(labels, r.Label)
	}
	labels, next, err := pageOf(engine.Scope{List: "releases"}, labels, in.NextToken, limit(in.MaxResults))
	return &emr.ListReleaseLabelsOutput{ReleaseLabels: labels, NextToken: next}, err
}

func describeReleaseLabel(c *call, in *emr.DescribeReleaseLabelInput) (*emr.DescribeReleaseLabelOutput, error) {
	r := releaseOf(c, in.ReleaseLabel)
	switch {
	case given(in.ReleaseLabel) == nil:
		return nil, apierr.InvalidRequest("The release label can't be empty.").WithCode("InvalidInputParameter")
	case r.Release == nil || !r.Clusters:
		return nil, apierr.InvalidRequest("The release label isn't valid.").WithCode("InvalidInputParameter")
	}
	apps, next, err := pageOf(engine.Scope{List: "applications " + r.Label}, r.Applications, in.NextToken, limit(in.MaxResults))
	return &emr.DescribeReleaseLabelOutput{
		ReleaseLabel: in.ReleaseLabel, NextToken: next, AvailableOSReleases: []types.OSRelease{},
		Applications: handlers.Map(apps, func(a catalog.Application) types.SimplifiedApplication {
			return types.SimplifiedApplication{Name: &a.Name, Version: &a.Version}
		}),
	}, err
}

func listSupportedInstanceTypes(c *call, in *emr.ListSupportedInstanceTypesInput) (*emr.ListSupportedInstanceTypesOutput, error) {
	r := releaseOf(c, in.ReleaseLabel)
	if r.Release == nil || !r.Clusters {
		return nil, apierr.InvalidRequest("The supplied release label is invalid: %.256s.", *cmp.Or(in.ReleaseLabel, new("null"))).WithCode("INVALID_RELEASE_LABEL")
	}
	offered, next, err := pageOf(engine.Scope{List: "types " + r.Label}, c.Catalog.InstanceTypes(r.Release), in.Marker, limit(nil))
	return &emr.ListSupportedInstanceTypesOutput{Marker: next, SupportedInstanceTypes: handlers.Map(offered, func(t *catalog.InstanceType) types.SupportedInstanceType {
		return types.SupportedInstanceType{
			Type: &t.Name, VCPU: &t.VCPU, MemoryGB: &t.MemoryGB, StorageGB: &t.StorageGB, NumberOfDisks: &t.Disks,
			Architecture: &t.Architecture, InstanceFamilyId: &t.Family, Is64BitsOnly: &t.Only64Bit,
			EbsOptimizedAvailable: &t.EBSOptimizable, EbsOptimizedByDefault: &t.EBSOptimized, EbsStorageOnly: &t.EBSOnly,
		}
	})}, err
}

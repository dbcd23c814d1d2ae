package serverless

import (
	"maps"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/emrserverless"

	"github.com/fake-emr/fake-emr/internal/apierr"
	"github.com/fake-emr/fake-emr/internal/lifecycle"
	"github.com/fake-emr/fake-emr/internal/scenario"
)

// maxTags is the API model's limit on one map of tags.
const maxTags = 200

type tagged interface {
	Tags() map[string]string
	SetTags(*lifecycle.Env, map[string]string)
}

func checkTags(kind scenario.Kind, tags map[string]string) error {
	if len(tags) > maxTags {
		return apierr.Validation("A resource can have at most %d tags.", maxTags)
	}
	for _, key := range []string{scenario.OutcomeTag, scenario.HoldTag} {
		if value, ok := tags[key]; ok {
			if err := scenario.CheckTag(kind, key, value); err != nil {
				return apierr.Validation("%v", err)
			}
		}
	}
	return nil
}

func findTagged(c *call, resourceARN *string) (resource tagged, kind scenario.Kind, err error) {
	parsed, err := arn.Parse(aws.ToString(resourceARN))
	if err == nil && parsed.Service != "emr-serverless" {
		return nil, "", apierr.Validation("Invalid input resource arn: expected vendor emr-serverless")
	}
	rest, isApplication := strings.CutPrefix(parsed.Resource, "/applications/")
	parts := strings.Split(rest, "/")
	switch {
	case !isApplication || strings.Contains(rest, " "):
	case parsed.Region != c.Region || parsed.AccountID != c.Account:
		return nil, "", apierr.NotFound("Application does not exist")
	case len(parts) == 1:
		resource, err = findApplication(c, &parts[0])
		return resource, scenario.Application, err
	case len(parts) == 3 && parts[1] == "jobruns":
		resource, err = findJobRun(c, &parts[0], &parts[2])
		return resource, scenario.JobRun, err
	case len(parts) == 3 && parts[1] == "sessions":
		resource, err = findSession(c, &parts[0], &parts[2])
		return resource, scenario.Session, err
	}
	return nil, "", apierr.Validation("Invalid input resource arn: expected that of an application, job run or session")
}

// retag changes a copy of a resource's tags, and keeps it if it is valid.
func retag(c *call, resourceARN *string, change func(map[string]string)) error {
	resource, kind, err := findTagged(c, resourceARN)
	if err != nil {
		return err
	}
	tags := maps.Clone(orEmpty(resource.Tags()))
	change(tags)
	if err := checkTags(kind, tags); err != nil {
		return err
	}
	resource.SetTags(c.Env, tags)
	return nil
}

func tagResource(c *call, in *emrserverless.TagResourceInput) (*emrserverless.TagResourceOutput, error) {
	return &emrserverless.TagResourceOutput{}, retag(c, in.ResourceArn, func(tags map[string]string) { maps.Copy(tags, in.Tags) })
}

func untagResource(c *call, in *emrserverless.UntagResourceInput) (*emrserverless.UntagResourceOutput, error) {
	return &emrserverless.UntagResourceOutput{}, retag(c, in.ResourceArn, func(tags map[string]string) {
		for _, key := range in.TagKeys {
			delete(tags, key)
		}
	})
}

func listTagsForResource(c *call, in *emrserverless.ListTagsForResourceInput) (*emrserverless.ListTagsForResourceOutput, error) {
	resource, _, err := findTagged(c, in.ResourceArn)
	if err != nil {
		return nil, err
	}
	return &emrserverless.ListTagsForResourceOutput{Tags: orEmpty(resource.Tags())}, nil
}

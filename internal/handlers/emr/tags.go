package emr

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"

	"github.com/fake-emr/fake-emr/internal/apierr"
	"github.com/fake-emr/fake-emr/internal/scenario"
)

// maxTags is ours, and four times what AWS documents.
const maxTags = 200

type refusal func(format string, args ...any) *apierr.Error

// checkTags checks tags that are to be added to those that a resource has.
func checkTags(existing, tags []types.Tag, refuse refusal) error {
	for _, tag := range tags {
		key, value := aws.ToString(tag.Key), aws.ToString(tag.Value)
		if n := utf8.RuneCountInString(key); n < 1 || n > 128 {
			return refuse("Invalid tag key: '%.256s'. Tag keys must be between 1 and 128 characters in length.", key)
		}
		if utf8.RuneCountInString(value) > 256 {
			return refuse("Invalid tag value: '%.256s'. Tag values must be at most 256 characters in length.", value)
		}
		if err := scenario.CheckTag(scenario.Cluster, key, value); err != nil {
			return refuse("%v", err)
		}
	}
	if len(tags) > maxTags || len(existing) > 0 && len(mergeTags(existing, tags)) > maxTags {
		return refuse("fake-emr: a resource can have at most %d tags.", maxTags)
	}
	return nil
}

// mergeTags returns a new list in which each tag replaces the one with its key, or follows the rest.
func mergeTags(existing, tags []types.Tag) []types.Tag {
	merged := slices.Grow(slices.Clone(existing), len(tags))
	for _, tag := range tags {
		if tag.Value == nil {
			tag.Value = new("")
		}
		if i := slices.IndexFunc(merged, func(other types.Tag) bool { return *other.Key == *tag.Key }); i >= 0 {
			merged[i] = tag
		} else {
			merged = append(merged, tag)
		}
	}
	return merged
}

// findTagged returns the tags of a cluster, Studio or cluster session, and the way to change them.
func findTagged(c *call, id, clusterID *string) (tags []types.Tag, set func([]types.Tag), err error) {
	switch {
	case strings.HasPrefix(*id, "es-"):
		studio, err := findStudio(c, id)
		if err != nil {
			return nil, nil, err
		}
		return studio.Spec.Tags, func(tags []types.Tag) { studio.Spec.Tags = tags; c.Touch(studio) }, nil
	case given(clusterID) != nil && *clusterID != *id:
		session, err := findSession(c, clusterID, id)
		if err != nil {
			return nil, nil, err
		}
		return session.Spec.Tags, func(tags []types.Tag) { session.Spec.Tags = tags; c.Touch(session) }, nil
	}
	k, err := findCluster(c, id, asInvalidRequest)
	if err != nil {
		return nil, nil, err
	}
	if k.Ended != 0 {
		return nil, nil, apierr.InvalidRequest("Tags cannot be modified on terminated clusters.")
	}
	return k.Spec.Tags, func(tags []types.Tag) { k.SetTags(c.Env, tags) }, nil
}

func addTags(c *call, in *emr.AddTagsInput) (*emr.AddTagsOutput, error) {
	existing, set, err := findTagged(c, in.ResourceId, in.ClusterId)
	if err != nil {
		return nil, err
	}
	if len(in.Tags) == 0 {
		return nil, apierr.InvalidRequest("Tags cannot be null or empty.")
	}
	if err := checkTags(existing, in.Tags, apierr.InvalidRequest); err != nil {
		return nil, err
	}
	// AWS's message lists the backslash, and AWS refuses it. It leaves out @, which AWS's tags allow in general.
	foreign := func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.N, unicode.M) && !unicode.IsSpace(r) && !strings.ContainsRune("_.:/=+-@", r)
	}
	for _, tag := range in.Tags {
		if value := aws.ToString(tag.Value); strings.ContainsFunc(value, foreign) {
			return nil, apierr.InvalidRequest(`Invalid tag value: '%s'. Tag values may only contain unicode letters, digits, whitespace, or one of these symbols: '_ . : / = + \ -'.`, value)
		}
	}
	set(mergeTags(existing, in.Tags))
	return &emr.AddTagsOutput{}, nil
}

func removeTags(c *call, in *emr.RemoveTagsInput) (*emr.RemoveTagsOutput, error) {
	existing, set, err := findTagged(c, in.ResourceId, in.ClusterId)
	if err != nil {
		return nil, err
	}
	set(slices.DeleteFunc(slices.Clone(existing), func(tag types.Tag) bool { return slices.Contains(in.TagKeys, *tag.Key) }))
	return &emr.RemoveTagsOutput{}, nil
}

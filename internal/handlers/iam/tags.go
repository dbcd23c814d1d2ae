package iam

import (
	"slices"
	"strings"
)

const maxTags = 50

type tagList struct {
	Members []tag `xml:"member"`
}

// sameKey compares tag keys. Those of roles ignore letter case; those of profiles and policies do not.
func sameKey(r row, a, b string) bool {
	_, isRole := r.(*role)
	return a == b || isRole && strings.EqualFold(a, b)
}

func addTags(r row, added []tag) error {
	tags := slices.Clone(r.common().Tags)
	for i, t := range added {
		same := func(other tag) bool { return sameKey(r, other.Key, t.Key) }
		switch at := slices.IndexFunc(tags, same); {
		case slices.ContainsFunc(added[:i], same):
			return invalidInput("Duplicate tag keys found. Please note that Tag keys are case insensitive.")
		case strings.HasPrefix(strings.ToLower(t.Key), "aws:"):
			return invalidInput("Tag keys beginning with aws: are reserved for system use.")
		case at >= 0:
			tags[at] = t
		default:
			tags = append(tags, t)
		}
	}
	if len(tags) > maxTags {
		return limitExceeded("The number of tags has reached the maximum limit.")
	}
	r.common().Tags = tags
	return nil
}

type tagging struct {
	Tags []tag `query:",required" range:"0..50"`
}

func tagRow[T row](c call, find func(call) (T, error), in tagging) (*nothing, error) {
	return change(c, find, func(r T) error { return addTags(r, in.Tags) })
}

type untagging struct {
	TagKeys []string `query:",required" range:"0..50"`
}

func untagRow[T row](c call, find func(call) (T, error), in untagging) (*nothing, error) {
	return change(c, find, func(r T) error {
		for _, name := range in.TagKeys {
			r.common().Tags = slices.DeleteFunc(r.common().Tags, func(t tag) bool { return sameKey(r, t.Key, name) })
		}
		return nil
	})
}

type tagPage struct {
	Tags tagList
	more
}

func listTags[T row](c call, find func(call) (T, error), in paging) (*tagPage, error) {
	r, err := find(c)
	if err != nil {
		return nil, err
	}
	sorted := slices.SortedFunc(slices.Values(r.common().Tags), func(a, b tag) int { return strings.Compare(a.Key, b.Key) })
	tags, end, err := pageOf(c, r, in, sorted)
	return &tagPage{tagList{tags}, end}, err
}

type (
	tagRoleInput struct {
		roleRef
		tagging
	}
	untagRoleInput struct {
		roleRef
		untagging
	}
	listRoleTagsInput struct {
		roleRef
		paging
	}
	tagPolicyInput struct {
		policyRef
		tagging
	}
	untagPolicyInput struct {
		policyRef
		untagging
	}
	listPolicyTagsInput struct {
		policyRef
		paging
	}
	tagInstanceProfileInput struct {
		profileRef
		tagging
	}
	untagInstanceProfileInput struct {
		profileRef
		untagging
	}
	listInstanceProfileTagsInput struct {
		profileRef
		paging
	}
)

func tagRole(c call, in *tagRoleInput) (*nothing, error) {
	return tagRow(c, in.role, in.tagging)
}

func untagRole(c call, in *untagRoleInput) (*nothing, error) {
	return untagRow(c, in.role, in.untagging)
}

func listRoleTags(c call, in *listRoleTagsInput) (*tagPage, error) {
	return listTags(c, in.role, in.paging)
}

func tagPolicy(c call, in *tagPolicyInput) (*nothing, error) {
	return tagRow(c, in.ownPolicy, in.tagging)
}

func untagPolicy(c call, in *untagPolicyInput) (*nothing, error) {
	return untagRow(c, in.ownPolicy, in.untagging)
}

func listPolicyTags(c call, in *listPolicyTagsInput) (*tagPage, error) {
	return listTags(c, in.policy, in.paging)
}

func tagInstanceProfile(c call, in *tagInstanceProfileInput) (*nothing, error) {
	return tagRow(c, in.profile, in.tagging)
}

func untagInstanceProfile(c call, in *untagInstanceProfileInput) (*nothing, error) {
	return untagRow(c, in.profile, in.untagging)
}

func listInstanceProfileTags(c call, in *listInstanceProfileTagsInput) (*tagPage, error) {
	return listTags(c, in.profile, in.paging)
}

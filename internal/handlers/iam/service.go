package iam

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/fake-emr/fake-emr/internal/apierr"
	"github.com/fake-emr/fake-emr/internal/engine"
	"github.com/fake-emr/fake-emr/internal/handlers"
	"github.com/fake-emr/fake-emr/internal/lifecycle"
	"github.com/fake-emr/fake-emr/internal/wire"
)

// Service returns IAM.
func Service() *handlers.Service {
	return &handlers.Service{
		Name: "iam", Title: "IAM", Version: "2010-05-08", Companion: true,
		Protocol: &wire.Query{Namespace: "https://iam.amazonaws.com/doc/2010-05-08/"},
		Kinds:    []lifecycle.Resource{(*role)(nil), (*profile)(nil), (*policy)(nil)},
		Operations: []handlers.Operation{
			op(createRole), op(getRole), op(listRoles), op(deleteRole),
			op(updateRole), op(updateRoleDescription), op(updateAssumeRolePolicy),
			op(putRolePermissionsBoundary), op(deleteRolePermissionsBoundary),
			op(putRolePolicy), op(getRolePolicy), op(listRolePolicies), op(deleteRolePolicy),
			op(attachRolePolicy), op(detachRolePolicy), op(listAttachedRolePolicies), op(listEntitiesForPolicy),
			op(createInstanceProfile), op(getInstanceProfile), op(listInstanceProfiles), op(deleteInstanceProfile),
			op(addRoleToInstanceProfile), op(removeRoleFromInstanceProfile), op(listInstanceProfilesForRole),
			op(createPolicy), op(getPolicy), op(listPolicies), op(deletePolicy),
			op(createPolicyVersion), op(getPolicyVersion), op(listPolicyVersions), op(setDefaultPolicyVersion), op(deletePolicyVersion),
			op(tagRole), op(untagRole), op(listRoleTags), op(tagPolicy), op(untagPolicy), op(listPolicyTags),
			op(tagInstanceProfile), op(untagInstanceProfile), op(listInstanceProfileTags),
		},
	}
}

// call is a request that has left its region, but knows the partition for which it was signed.
type call struct {
	*handlers.Call
	partition string
}

func op[I, O any](handler func(call, *I) (*O, error)) handlers.Operation {
	return handlers.Op(func(c *handlers.Call, in *I) (*O, error) {
		partition := c.Partition()
		c.Region = ""
		return handler(call{c, partition}, in)
	})
}

// row is a role, a profile or a policy.
type row interface {
	lifecycle.Resource
	common() *entity
}

// nothing is the output of an operation that has none.
type nothing struct{}

// change looks a row up, edits it and stores it. An edit that fails must have changed nothing.
func change[T row](c call, find func(call) (T, error), edit func(T) error) (*nothing, error) {
	r, err := find(c)
	if err == nil {
		err = edit(r)
	}
	if err != nil {
		return nil, err
	}
	c.Touch(r)
	return &nothing{}, nil
}

// creation is what every Create operation takes.
type creation struct {
	Path string `range:"1..512" pattern:"/|/[!-~]+/"`
	Tags []tag  `range:"0..50"`
}

// add enters a row under a name that is free. The resource type is the one in its ARN.
func (in *creation) add(c call, r row, name, resourceType, idPrefix string) error {
	e := r.common()
	if err := addTags(r, in.Tags); err != nil {
		return err
	}
	c.Add(r, nil)
	e.ID, e.Name, e.Path = key(name), name, cmp.Or(in.Path, "/")
	e.ARN = "arn:" + c.partition + ":iam::" + c.Account + ":" + resourceType + e.Path + name
	e.UniqueID = c.IDs.Long(idPrefix, e.Seq, uniqueIDLength)
	return nil
}

// entityView is what the views of every row share.
type entityView struct {
	Path, Arn  string
	CreateDate time.Time
	Tags       *tagList
}

// view leaves the tags out unless it is full, as IAM's lists do.
func (e *entity) view(full bool) entityView {
	v := entityView{Path: e.Path, Arn: e.ARN, CreateDate: date(e.Created)}
	if full && len(e.Tags) > 0 {
		v.Tags = &tagList{e.Tags}
	}
	return v
}

func date(t lifecycle.Time) time.Time { return t.UTC().Truncate(time.Second) }

type paging struct {
	Marker   *string
	MaxItems int32 `range:"1..1000"`
}

func (p *paging) limit() int { return int(cmp.Or(p.MaxItems, 100)) }

// listing is paging with a filter on the path.
type listing struct {
	paging
	PathPrefix string `range:"1..512" pattern:"/[!-\\x7F]*"`
}

// more ends every page.
type more struct {
	IsTruncated bool
	Marker      *string
}

func endPage(next *string, ok bool) (more, error) {
	if !ok {
		return more{}, invalidInput("Invalid Marker.")
	}
	return more{next != nil, next}, nil
}

// list returns the views of a page of rows, oldest first.
func list[T row, V any](c call, in listing, q engine.Query[T], view func(T) V) (views []V, end more, err error) {
	keep := q.Keep
	q.Keep = func(r T) bool { return strings.HasPrefix(r.common().Path, in.PathPrefix) && (keep == nil || keep(r)) }
	q.Marker, q.Limit, q.OldestFirst = in.Marker, in.limit(), true
	rows, next, ok := engine.Page(c.Tx, q)
	for _, r := range rows {
		views = append(views, view(r))
	}
	end, err = endPage(next, ok)
	return views, end, err
}

// pageOf returns a page of a list that a row holds.
func pageOf[T any](c call, owner row, in paging, all []T) ([]T, more, error) {
	items, next, ok := engine.PageOf(engine.Scope{List: c.Operation, Owner: owner.Base().Seq}, all, in.Marker, in.limit())
	end, err := endPage(next, ok)
	return items, end, err
}

func noSuchEntity(format string, args ...any) error {
	return apierr.New(http.StatusNotFound, "NoSuchEntity", format, args...)
}

func alreadyExists(format string, args ...any) error {
	return apierr.New(http.StatusConflict, "EntityAlreadyExists", format, args...)
}

func deleteConflict(message string) error {
	return apierr.New(http.StatusConflict, "DeleteConflict", "%s", message)
}

func limitExceeded(format string, args ...any) error {
	return apierr.New(http.StatusConflict, "LimitExceeded", format, args...)
}

func invalidInput(format string, args ...any) error {
	return apierr.New(http.StatusBadRequest, "InvalidInput", format, args...)
}

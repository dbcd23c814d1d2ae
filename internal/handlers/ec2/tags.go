package ec2

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fake-emr/fake-emr/internal/engine"
)

const maxTags = 50

// tagged is what every Create operation takes.
type tagged struct {
	Specifications []struct {
		ResourceType string
		Tags         []tag `query:"Tag"`
	} `query:"TagSpecification"`
}

// tagsFor returns the tags of a new row.
func (in *tagged) tagsFor(r row) (tags []tag, err error) {
	for _, spec := range in.Specifications {
		if spec.ResourceType != resourceType(r) {
			return nil, invalid("'%.64s' is not a valid taggable resource type for this operation.", spec.ResourceType)
		}
		if tags, err = withTags(tags, spec.Tags); err != nil {
			return nil, err
		}
	}
	return tags, nil
}

// create is add with a request's tags. It is the last of an operation's checks.
func (in *tagged) create(c call, r row) error {
	tags, err := in.tagsFor(r)
	if err == nil {
		add(c, r, tags)
	}
	return err
}

func withTags(tags, added []tag) ([]tag, error) {
	tags = slices.Clone(tags)
	for _, t := range added {
		switch at := slices.IndexFunc(tags, func(old tag) bool { return old.Key == t.Key }); {
		case strings.HasPrefix(t.Key, "aws:"):
			return nil, invalid("Value ( %s ) for parameter key is invalid. Tag keys starting with 'aws:' are reserved for internal use", t.Key)
		case at >= 0:
			tags[at] = t
		case len(tags) == maxTags:
			return nil, refuse("TagLimitExceeded", "The maximum number of Tags for a resource has been reached.")
		default:
			tags = append(tags, t)
		}
	}
	return tags, nil
}

// taggable is one kind of row, for the operations that take any kind.
type taggable struct {
	prefix string
	get    func(c call, id string) (row, error)
	all    func(c call) []row
}

func taggableOf[T row]() taggable {
	var zero T
	return taggable{
		prefix: zero.class().prefix,
		get:    func(c call, id string) (row, error) { return get[T](c, id) },
		all: func(c call) (rows []row) {
			for _, r := range engine.All[T](c.Tx, 0, nil) {
				rows = append(rows, r)
			}
			return rows
		},
	}
}

func taggables() []taggable {
	return []taggable{
		taggableOf[*vpc](), taggableOf[*networkACL](), taggableOf[*subnet](), taggableOf[*group](), taggableOf[*rule](),
		taggableOf[*gateway](), taggableOf[*routeTable](), taggableOf[*endpoint](), taggableOf[*keyPair](),
	}
}

func getAny(c call, id string) (row, error) {
	for _, kind := range taggables() {
		if strings.HasPrefix(id, kind.prefix) {
			return kind.get(c, id)
		}
	}
	return nil, refuse("InvalidID", "The ID '%.255s' is not valid, or is of a kind that fake-emr does not store", id)
}

type resourceList struct {
	IDs []string `query:"ResourceId,required" range:"1..1000"`
}

// retag gives every resource the tags that edit makes of its own, or changes none.
func (in *resourceList) retag(c call, edit func([]tag) ([]tag, error)) (*done, error) {
	rows, tags := make([]row, len(in.IDs)), make([][]tag, len(in.IDs))
	for i, id := range in.IDs {
		var err error
		if rows[i], err = getAny(c, id); err == nil {
			tags[i], err = edit(rows[i].common().Tags)
		}
		if err != nil {
			return nil, err
		}
	}
	for i, r := range rows {
		r.common().Tags = tags[i]
		c.Touch(r)
	}
	return &done{true}, nil
}

type createTagsInput struct {
	resourceList
	Tags []tag `query:"Tag,required" range:"1..1000"`
}

func createTags(c call, in *createTagsInput) (*done, error) {
	return in.retag(c, func(tags []tag) ([]tag, error) { return withTags(tags, in.Tags) })
}

type tagToDelete struct {
	Key   string
	Value *string // if given, the tag must have it
}

type deleteTagsInput struct {
	resourceList
	Tags []tagToDelete `query:"Tag" range:"0..1000"` // none means all
}

func deleteTags(c call, in *deleteTagsInput) (*done, error) {
	doomed := func(t tag) bool {
		named := func(d tagToDelete) bool { return d.Key == t.Key && (d.Value == nil || *d.Value == t.Value) }
		return len(in.Tags) == 0 || slices.ContainsFunc(in.Tags, named)
	}
	return in.retag(c, func(tags []tag) ([]tag, error) { return slices.DeleteFunc(slices.Clone(tags), doomed), nil })
}

type describeTagsInput struct{ listing }

type tagView struct {
	Resource string `xml:"resourceId" filter:"resource-id"`
	Type     string `xml:"resourceType" filter:"resource-type"`
	Key      string `xml:"key" filter:"key"`
	Value    string `xml:"value" filter:"value"`
}

type tagList struct {
	Items []tagView `xml:"tagSet>item"`
	more
}

func describeTags(c call, in *describeTagsInput) (*tagList, error) {
	passes, err := matcher[tagView](in.Filters)
	if err != nil {
		return nil, err
	}
	var views []tagView
	for _, r := range tagOwners(c, in.Filters) {
		for _, t := range r.common().Tags {
			if v := (tagView{r.Base().ID, resourceType(r), t.Key, t.Value}); passes(v, []tag{t}) {
				views = append(views, v)
			}
		}
	}
	page, next, ok := engine.PageOf(engine.Scope{List: c.Operation}, views, in.NextToken, cmp.Or(int(in.MaxResults), len(views)))
	if !ok {
		return nil, badToken()
	}
	return &tagList{page, more{next}}, nil
}

// tagOwners returns the rows that the filters name, or else all.
func tagOwners(c call, filters []filter) (rows []row) {
	at := slices.IndexFunc(filters, func(f filter) bool { return f.Name == "resource-id" && f.literal() })
	if at < 0 {
		for _, kind := range taggables() {
			rows = append(rows, kind.all(c)...)
		}
		return rows
	}
	for _, id := range filters[at].Values {
		if r, err := getAny(c, id); err == nil && !slices.Contains(rows, r) {
			rows = append(rows, r)
		}
	}
	return rows
}

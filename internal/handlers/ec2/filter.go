package ec2

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tidwall/match"
)

const maxFilterValues = 200

type filter struct {
	Name   string   `query:",required" range:"1..255"`
	Values []string `query:"Value"`
}

// accepts reports whether one of the filter's values, which may have wildcards, is the text.
func (f filter) accepts(text string) bool {
	return slices.ContainsFunc(f.Values, func(pattern string) bool { return match.Match(text, pattern) })
}

func (f filter) literal() bool {
	return !slices.ContainsFunc(f.Values, func(v string) bool { return strings.ContainsAny(v, `*?\`) })
}

// plain returns a filter's name in a form that hides EC2's two spellings, cidr-block and cidrBlock.
func plain(name string) string { return strings.ToLower(strings.ReplaceAll(name, "-", "")) }

// fieldPath finds a filter's field in a view. A field's `filter` tag lists the filters that read
// it; a tag that ends in a dot starts the names of those within a struct or a list of structs,
// and a dot alone adds nothing to them.
func fieldPath(t reflect.Type, name string) [][]int {
	for t.Kind() == reflect.Slice || t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	for _, f := range reflect.VisibleFields(t) {
		for own := range strings.SplitSeq(plain(f.Tag.Get("filter")), ",") {
			rest, within := strings.CutPrefix(name, strings.TrimPrefix(own, "."))
			if within && strings.HasSuffix(own, ".") {
				if inner := fieldPath(f.Type, rest); inner != nil {
					return append([][]int{f.Index}, inner...)
				}
			} else if own == name && own != "" {
				return [][]int{f.Index}
			}
		}
	}
	return nil
}

// finds reports whether the filter accepts any value at the path.
func (f filter) finds(v reflect.Value, path [][]int) bool {
	switch v = reflect.Indirect(v); {
	case !v.IsValid():
		return false
	case v.Kind() == reflect.Slice:
		for i := range v.Len() {
			if f.finds(v.Index(i), path) {
				return true
			}
		}
		return false
	case len(path) > 0:
		return f.finds(v.FieldByIndex(path[0]), path[1:])
	}
	text := fmt.Sprint(v.Interface())
	return text != "" && f.accepts(text)
}

// matcher returns the test that all the filters together make of a view and its tags.
func matcher[V any](filters []filter) (func(V, []tag) bool, error) {
	var tests []func(V, []tag) bool
	byTag := func(test func(tag) bool) {
		tests = append(tests, func(_ V, tags []tag) bool { return slices.ContainsFunc(tags, test) })
	}
	values := 0
	for _, f := range filters {
		if values += max(len(f.Values), 1); values > maxFilterValues {
			return nil, refuse("FilterLimitExceeded", "The maximum number of filter values specified on a single call is %d", maxFilterValues)
		}
		path := fieldPath(reflect.TypeFor[V](), plain(f.Name))
		switch key, isTag := strings.CutPrefix(f.Name, "tag:"); {
		case path != nil:
			tests = append(tests, func(view V, _ []tag) bool { return f.finds(reflect.ValueOf(view), path) })
		case isTag:
			byTag(func(t tag) bool { return t.Key == key && f.accepts(t.Value) })
		case f.Name == "tag-key":
			byTag(func(t tag) bool { return f.accepts(t.Key) })
		case f.Name == "tag-value":
			byTag(func(t tag) bool { return f.accepts(t.Value) })
		default:
			return nil, invalid("The filter '%s' is invalid, or fake-emr does not serve it", f.Name)
		}
	}
	return func(view V, tags []tag) bool {
		return !slices.ContainsFunc(tests, func(test func(V, []tag) bool) bool { return !test(view, tags) })
	}, nil
}

// filtered returns the views that pass the filters, for what is not stored.
func filtered[V any](views []V, filters []filter) ([]V, error) {
	passes, err := matcher[V](filters)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(views, func(v V) bool { return !passes(v, nil) }), nil
}

package ec2

import (
	"cmp"
	"slices"

	"github.com/fake-emr/fake-emr/internal/engine"
)

// listing is what every Describe operation takes.
type listing struct {
	Filters    []filter `query:"Filter"`
	MaxResults int32    `range:"5..1000"`
	NextToken  *string
}

// more ends every page.
type more struct {
	NextToken *string `xml:"nextToken"`
}

// index finds the rows that may have one value of a filter, without a look at the others.
type index[T row] struct {
	filter string
	find   func(tx *engine.Tx, value string) []T
}

func byID[T row](tx *engine.Tx, id string) []T {
	if r, ok := engine.Get[T](tx, id); ok {
		return []T{r}
	}
	return nil
}

// describe returns the views of the rows that have the ids, if any are given, and pass the
// filters. The indexes come narrowest first.
func describe[T row, V any](c call, in listing, ids []string, view func(T, call) V, indexes ...index[T]) (views []V, end more, err error) {
	passes, err := matcher[V](in.Filters)
	if err != nil {
		return nil, end, err
	}
	for _, id := range ids {
		if _, err := get[T](c, id); err != nil {
			return nil, end, err
		}
	}
	q := engine.Query[T]{Marker: in.NextToken, Limit: int(in.MaxResults), OldestFirst: true}
	if len(in.Filters) > 0 {
		q.Keep = func(r T) bool { return passes(view(r, c), r.common().Tags) }
	}
	rows, narrowed := candidates(c.Tx, in.Filters, ids, indexes)
	var ok bool
	if narrowed {
		rows, end.NextToken, ok = pageAmong(rows, q)
	} else {
		rows, end.NextToken, ok = engine.Page(c.Tx, q)
	}
	if !ok {
		return nil, end, badToken()
	}
	for _, r := range rows {
		views = append(views, view(r, c))
	}
	return views, end, nil
}

func badToken() error { return refuse("InvalidPaginationToken", "The pagination token is not valid") }

// candidates returns the rows to which the ids or an index narrow a request, if either does.
func candidates[T row](tx *engine.Tx, filters []filter, ids []string, indexes []index[T]) (rows []T, narrowed bool) {
	values, find := ids, byID[T]
	for _, ix := range indexes {
		at := slices.IndexFunc(filters, func(f filter) bool { return plain(f.Name) == plain(ix.filter) && f.literal() })
		if len(values) == 0 && at >= 0 {
			values, find = filters[at].Values, ix.find
		}
	}
	for _, value := range values {
		rows = append(rows, find(tx, value)...)
	}
	slices.SortFunc(rows, func(a, b T) int { return cmp.Compare(a.Base().Seq, b.Base().Seq) })
	return slices.CompactFunc(rows, func(a, b T) bool { return a.Base() == b.Base() }), len(values) > 0
}

// pageAmong is engine.Page over rows that are in order already.
func pageAmong[T row](rows []T, q engine.Query[T]) (page []T, next *string, ok bool) {
	var zero T
	scope := engine.Scope{List: zero.Kind()}
	_, from, ok := scope.Parse(q.Marker)
	for _, r := range rows {
		base := r.Base()
		if base.Seq < from || q.Keep != nil && !q.Keep(r) {
			continue
		}
		if len(page) == q.Limit && q.Limit > 0 {
			return page, scope.Marker(uint64(base.Created), base.Seq), ok
		}
		page = append(page, r)
	}
	return page, nil, ok
}

// owned is part of most views.
type owned struct {
	Owner string `xml:"ownerId" filter:"owner-id"`
}

// inVPC returns the indexes of a member, given the name of the filter on its id.
func inVPC[T row](idFilter string) []index[T] {
	return []index[T]{{idFilter, byID[T]}, {"vpc-id", under[T]}}
}

package serverless

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/fake-emr/fake-emr/internal/apierr"
	"github.com/fake-emr/fake-emr/internal/engine"
	"github.com/fake-emr/fake-emr/internal/lifecycle"
)

func badToken() error { return apierr.Validation("Invalid token encountered") }

func limit(maxResults *int32) int { return int(cmp.Or(aws.ToInt32(maxResults), 50)) }

// groupsOf returns the facets of each state that is asked for. With none, all is the one group.
// Some SDKs sort a query and some do not, so the groups are sorted for all.
func groupsOf[S ~string](states []S, facets func(S) []string, all []string) (groups [][]string) {
	if len(states) == 0 {
		return [][]string{all}
	}
	for _, state := range slices.Compact(slices.Sorted(slices.Values(states))) {
		groups = append(groups, facets(state))
	}
	return groups
}

func stateFacet[S ~string](state S) []string { return []string{string(state)} }

// listing is a list that is grouped by state, as AWS's are. Its token is the place of a group,
// which is one digit since no resource has ten states, and a marker within that group.
type listing[T lifecycle.Resource] struct {
	query  engine.Query[T]
	groups [][]string
	group  int
}

// groupStart is the marker of a group's first page.
const groupStart = "-"

// newListing checks the token in the query's Marker.
func newListing[T lifecycle.Resource](query engine.Query[T], groups [][]string) (*listing[T], error) {
	l, token := &listing[T]{query: query, groups: groups}, aws.ToString(query.Marker)
	if token == "" {
		return l, nil
	}
	l.group, l.query.Marker = int(token[0]-'0'), new(token[1:])
	if token[1:] == groupStart {
		l.query.Marker = nil
	}
	if l.group >= len(groups) || len(token) == 1 || !l.query.Valid() {
		return nil, badToken()
	}
	return l, nil
}

func (l *listing[T]) page(c *call) (items []T, token *string) {
	query := l.query
	for group := l.group; group < len(l.groups); group++ {
		room := l.query.Limit - len(items)
		query.Facets, query.Limit = l.groups[group], max(room, 1)
		found, next, _ := engine.Page(c.Tx, query) // newListing has checked the marker
		if room == 0 && len(found) > 0 {
			found, next = nil, new(groupStart)
		}
		if items, query.Marker = append(items, found...), nil; next != nil {
			return items, new(strconv.Itoa(group) + *next)
		}
	}
	return items, nil
}

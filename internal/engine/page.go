package engine

import (
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"math"
	"slices"
	"time"

	"github.com/fake-emr/fake-emr/internal/lifecycle"
)

// Query selects one page of a table in the current region.
type Query[T lifecycle.Resource] struct {
	// Parent is the Seq of the resources' parent, or zero for those that have none.
	Parent uint64
	// Facets, if any are given, are the states to list. The cost of a page does not depend on what they exclude.
	Facets []string
	// From and To bound the creation time, inclusively.
	From, To *time.Time
	// Keep is a further filter, which costs a look at each resource that it rejects.
	Keep func(T) bool
	// Marker continues an earlier page. Nil and empty both mean the first.
	Marker *string
	// Limit is the page size. Zero means everything.
	Limit       int
	OldestFirst bool
}

// Page returns resources newest first, and the marker of the next page if there is one.
// It returns false for a marker that this list did not issue.
func Page[T lifecycle.Resource](tx *Tx, q Query[T]) (items []T, next *string, ok bool) {
	var zero T
	low, high := entry{parent: q.Parent}, entry{parent: q.Parent, at: lifecycle.Never, seq: math.MaxUint64}
	if q.From != nil {
		low.at = lifecycle.Time(q.From.Add(time.Millisecond - 1).UnixMilli())
	}
	if q.To != nil {
		high.at = lifecycle.Time(q.To.UnixMilli())
	}
	scope := q.scope()
	at, seq, ok := scope.Parse(q.Marker)
	if !ok {
		return nil, nil, false
	}
	if resume := (entry{parent: q.Parent, at: lifecycle.Time(at), seq: seq}); seq != 0 && q.OldestFirst && low.less(resume) {
		low = resume
	} else if seq != 0 && !q.OldestFirst && resume.less(high) {
		high = resume
	}

	found := q.collect(tx.table(zero.Kind()), low, high)
	if q.Limit > 0 && len(found) > q.Limit {
		next = scope.Marker(uint64(found[q.Limit].at), found[q.Limit].seq)
		found = found[:q.Limit]
	}
	items = make([]T, len(found))
	for i, e := range found {
		items[i], _ = e.resource.(T)
	}
	return items, next, true
}

func (q *Query[T]) scope() Scope {
	var zero T
	return Scope{zero.Kind(), q.Parent}
}

// Valid reports whether Page would take the query's marker.
func (q *Query[T]) Valid() bool {
	_, _, ok := q.scope().Parse(q.Marker)
	return ok
}

// collect merges the indexes, taking one entry more than the limit to learn whether a page follows.
func (q *Query[T]) collect(t *table, low, high entry) []entry {
	want := math.MaxInt
	var found []entry
	if q.Limit > 0 {
		want, found = q.Limit+1, make([]entry, 0, q.Limit+2)
	}
	order := func(a, b entry) int {
		if a.less(b) == q.OldestFirst {
			return -1
		}
		return 1
	}
	visit := func(e entry) bool {
		if e.less(low) || high.less(e) {
			return false
		}
		at := len(found)
		if at > 0 && order(e, found[at-1]) < 0 {
			at, _ = slices.BinarySearchFunc(found, e, order)
		}
		if at == want {
			return false
		}
		if at > 0 && found[at-1].seq == e.seq || at < len(found) && found[at].seq == e.seq { // it has two of the facets
			return true
		}
		if resource, _ := e.resource.(T); q.Keep == nil || q.Keep(resource) {
			found = slices.Insert(found, at, e)
			found = found[:min(len(found), want)]
		}
		return true
	}
	for _, index := range t.indexes(q.Facets) {
		if q.OldestFirst {
			index.Ascend(low, visit)
		} else {
			index.Descend(high, visit)
		}
	}
	return found
}

// All returns, oldest first, every resource with the parent that passes keep, which may be nil.
func All[T lifecycle.Resource](tx *Tx, parent uint64, keep func(T) bool) []T {
	items, _, _ := Page(tx, Query[T]{Parent: parent, Keep: keep, OldestFirst: true})
	return items
}

// Scope ties page markers to one list.
type Scope struct {
	List  string
	Owner uint64
}

const markerSize = 8 + 8 + 4

// Marker returns the opaque form of a position in the list. The second number must not be zero.
func (s Scope) Marker(a, b uint64) *string {
	raw := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(make([]byte, 0, markerSize), a), b)
	return new(hex.EncodeToString(binary.BigEndian.AppendUint32(raw, s.sum(raw))))
}

// Parse undoes Marker. No marker gives zeros.
func (s Scope) Parse(marker *string) (a, b uint64, ok bool) {
	if marker == nil || *marker == "" {
		return 0, 0, true
	}
	raw, err := hex.DecodeString(*marker)
	if err != nil || len(raw) != markerSize || binary.BigEndian.Uint32(raw[16:]) != s.sum(raw[:16]) {
		return 0, 0, false
	}
	return binary.BigEndian.Uint64(raw), binary.BigEndian.Uint64(raw[8:]), true
}

func (s Scope) sum(position []byte) uint32 {
	return crc32.ChecksumIEEE(append(binary.BigEndian.AppendUint64([]byte(s.List), s.Owner), position...))
}

// PageOf pages a list whose items keep their places.
func PageOf[T any](scope Scope, list []T, marker *string, limit int) (items []T, next *string, ok bool) {
	_, start, ok := scope.Parse(marker)
	if !ok || start > uint64(len(list)) {
		return nil, nil, false
	}
	items = list[start:]
	if len(items) > limit {
		items, next = items[:limit], scope.Marker(0, start+uint64(limit))
	}
	return items, next, true
}

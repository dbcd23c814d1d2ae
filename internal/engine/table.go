package engine

import (
	"maps"
	"slices"

	"github.com/tidwall/btree"

	"github.com/fake-emr/fake-emr/internal/lifecycle"
)

type tableKey struct{ kind, region string }

// table holds one kind of resource in one region, by id and in creation order.
type table struct {
	byID    map[string]lifecycle.Resource
	all     *btree.BTreeG[entry]
	byFacet map[string]*btree.BTreeG[entry]
	// references holds, by Seq, the further facets under which a resource is listed.
	references map[uint64][]string
}

// entry is a resource's place in an index: within its parent, by time and then by Seq.
type entry struct {
	parent   uint64
	at       lifecycle.Time
	seq      uint64
	resource lifecycle.Resource
}

func (a entry) less(b entry) bool {
	if a.parent != b.parent {
		return a.parent < b.parent
	}
	if a.at != b.at {
		return a.at < b.at
	}
	return a.seq < b.seq
}

func newIndex() *btree.BTreeG[entry] {
	return btree.NewBTreeGOptions(entry.less, btree.Options{NoLocks: true})
}

// index brings the tables up to date with a resource.
func (tx *Tx) index(r lifecycle.Resource) {
	row := r.Base()
	book := &row.Engine
	facet := ""
	if faceted, ok := r.(lifecycle.Faceted); ok && !book.Removed {
		facet = faceted.Facet()
	}
	referrer, refers := r.(lifecycle.Referrer)
	if book.Indexed != book.Removed && facet == book.Facet && !refers {
		return
	}
	key := tableKey{r.Kind(), row.Region}
	t := tx.tables[key]
	if t == nil {
		t = &table{byID: map[string]lifecycle.Resource{}, all: newIndex(), byFacet: map[string]*btree.BTreeG[entry]{}, references: map[uint64][]string{}}
		tx.tables[key] = t
	}
	place := entry{row.Parent, row.Created, row.Seq, r}
	t.move(place, book.Facet, facet)
	book.Facet = facet
	if refers && !book.Removed {
		t.refer(place, referrer.References())
	}
	switch {
	case book.Removed:
		t.refer(place, nil)
		book.Indexed = false
		for _, key := range keysOf(r) {
			if t.byID[key] == r { // the key may be in use again already
				delete(t.byID, key)
			}
		}
		t.all.Delete(place)
		tx.timers.set(r, 0, false)
		tx.removeChildren(row)
	case !book.Indexed:
		book.Indexed = true
		for _, key := range keysOf(r) {
			if key != "" {
				t.byID[key] = r
			}
		}
		t.all.Load(place)
	}
}

func keysOf(r lifecycle.Resource) [2]string {
	if aliased, ok := r.(lifecycle.Aliased); ok {
		return [2]string{r.Base().ID, aliased.Alias()}
	}
	return [2]string{r.Base().ID}
}

func (t *table) refer(place entry, facets []string) {
	before := t.references[place.seq]
	if slices.Equal(before, facets) {
		return
	}
	for _, facet := range before {
		t.move(place, facet, "")
	}
	for _, facet := range facets {
		t.move(place, "", facet)
	}
	if t.references[place.seq] = facets; len(facets) == 0 {
		delete(t.references, place.seq)
	}
}

func (t *table) move(place entry, from, to string) {
	if from == to {
		return
	}
	if t.byFacet[from] != nil {
		if t.byFacet[from].Delete(place); t.byFacet[from].Len() == 0 {
			delete(t.byFacet, from)
		}
	}
	if to == "" {
		return
	}
	if t.byFacet[to] == nil {
		t.byFacet[to] = newIndex()
	}
	t.byFacet[to].Load(place)
}

func (tx *Tx) removeChildren(parent *lifecycle.Row) {
	for key, t := range tx.tables {
		if key.region != parent.Region {
			continue
		}
		t.all.Ascend(entry{parent: parent.Seq}, func(child entry) bool {
			if child.parent == parent.Seq {
				tx.Remove(child.resource)
			}
			return child.parent == parent.Seq
		})
	}
}

// table returns the kind's table in the current region, or nil. It includes what this request has added.
func (tx *Tx) table(kind string) *table {
	for ; tx.indexed < len(tx.Touched); tx.indexed++ {
		tx.index(tx.Touched[tx.indexed])
	}
	return tx.tables[tableKey{kind, tx.Region}]
}

// Get returns the resource with an id or alias in the current region.
func Get[T lifecycle.Resource](tx *Tx, id string) (resource T, ok bool) {
	if t := tx.table(resource.Kind()); t != nil {
		resource, ok = t.byID[id].(T)
	}
	return resource, ok
}

// Count returns how many resources of the current region have one of the facets, or exist at all if none is given.
func Count[T lifecycle.Resource](tx *Tx, facets ...string) (n int) {
	var zero T
	for _, index := range tx.table(zero.Kind()).indexes(facets) {
		n += index.Len()
	}
	return n
}

func (t *table) indexes(facets []string) (found []*btree.BTreeG[entry]) {
	if t == nil {
		return nil
	}
	if len(facets) == 0 {
		return append(found, t.all)
	}
	for _, facet := range facets {
		if index := t.byFacet[facet]; index != nil && !slices.Contains(found, index) {
			found = append(found, index)
		}
	}
	return found
}

// Find returns the resource with an id, of any kind and region, and makes its region the current one.
// It is for ids that the account minted: names can repeat.
func (tx *Tx) Find(id string) lifecycle.Resource {
	var found lifecycle.Resource
	for _, t := range tx.tables {
		if r := t.byID[id]; r != nil && (found == nil || r.Base().Seq < found.Base().Seq) {
			found = r
		}
	}
	if found != nil {
		tx.Region = found.Base().Region
	}
	return found
}

// Regions lists the regions in which the account has any resource.
func (tx *Tx) Regions() []string {
	regions := map[string]bool{}
	for key, t := range tx.tables {
		if key.region != "" && len(t.byID) > 0 {
			regions[key.region] = true
		}
	}
	return slices.Sorted(maps.Keys(regions))
}

// each visits every resource of the account. Within a table, the order is that of its index.
func (tx *Tx) each(visit func(lifecycle.Resource)) {
	for _, t := range tx.tables {
		t.all.Scan(func(e entry) bool {
			visit(e.resource)
			return true
		})
	}
}

package engine

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/fake-emr/fake-emr/internal/lifecycle"
)

type item struct {
	lifecycle.Row
	State string
}

func (*item) Kind() string    { return "item" }
func (i *item) Facet() string { return i.State }

// References overlaps the states, so that a query can meet an item twice.
func (i *item) References() []string {
	if i.State == "a" {
		return []string{"also", "also"}
	}
	return nil
}

// Pages of every kind of query add up to what a plain scan gives, while items come, change and go.
func TestPagesMatchAScan(t *testing.T) {
	e, err := Open(Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	random, states := rand.New(rand.NewPCG(1, 1)), []string{"a", "b", "c"}
	var all []*item
	for range 300 {
		err = e.Do("1", "r", "", func(tx *Tx) error {
			tx.Pause()
			added := &item{State: states[random.IntN(3)]}
			tx.Add(added, nil)
			added.ID, all = strconv.Itoa(int(added.Seq)), append(all, added)
			if i := random.IntN(len(all)); random.IntN(5) == 0 {
				tx.Remove(all[i])
				all = slices.Delete(all, i, i+1)
			} else {
				all[i].State = states[random.IntN(3)]
				tx.Touch(all[i])
			}
			tx.Settle()

			q := Query[*item]{Facets: []string{"a", "also", "b", "c"}[:random.IntN(5)], Limit: 1 + random.IntN(9), OldestFirst: random.IntN(2) == 0, Keep: func(i *item) bool { return i.Seq%7 > 0 }}
			q.From, q.To = (tx.Now - lifecycle.Time(random.IntN(100))).Ptr(), (tx.Now - lifecycle.Time(random.IntN(10))).Ptr()
			want := slices.DeleteFunc(slices.Clone(all), func(i *item) bool {
				return len(q.Facets) > 0 && !slices.Contains(q.Facets, i.State) || !q.Keep(i) || i.Created.UTC().Before(*q.From) || i.Created.UTC().After(*q.To)
			})
			if !q.OldestFirst {
				slices.Reverse(want)
			}
			var got []*item
			for more := true; more; more = q.Marker != nil {
				var page []*item
				if page, q.Marker, _ = Page(tx, q); q.Marker != nil && len(page) != q.Limit {
					t.Fatalf("a page of %d before the last, with limit %d", len(page), q.Limit)
				}
				got = append(got, page...)
			}
			if !slices.Equal(got, want) {
				t.Fatalf("%+v gave %d items, want %d", q, len(got), len(want))
			}
			return tx.Advance(time.Duration(random.IntN(2)) * time.Millisecond)
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

func FuzzMarker(f *testing.F) {
	scope := Scope{"list", 1}
	f.Add(*scope.Marker(1, 2))
	f.Fuzz(func(t *testing.T, marker string) {
		a, b, ok := scope.Parse(&marker)
		if _, _, elsewhere := (Scope{"list", 2}).Parse(&marker); ok && marker != "" && (elsewhere || !strings.EqualFold(*scope.Marker(a, b), marker)) {
			t.Errorf("%q was taken for %d, %d", marker, a, b)
		}
	})
}

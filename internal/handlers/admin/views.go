package admin

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	emrtypes "github.com/aws/aws-sdk-go-v2/service/emr/types"
	serverlesstypes "github.com/aws/aws-sdk-go-v2/service/emrserverless/types"

	"github.com/fake-emr/fake-emr/internal/control"
	"github.com/fake-emr/fake-emr/internal/engine"
	"github.com/fake-emr/fake-emr/internal/handlers"
	"github.com/fake-emr/fake-emr/internal/handlers/emr"
	"github.com/fake-emr/fake-emr/internal/lifecycle"
	"github.com/fake-emr/fake-emr/internal/lifecycle/application"
	"github.com/fake-emr/fake-emr/internal/lifecycle/cluster"
)

const (
	defaultLimit = 50
	maxLimit     = 500
	// searchStride is how many resources a search looks at before it lets other requests have the account.
	searchStride = 1000
)

// routeViews serves what the console and 'fake-emr status' show. No view calls a resource's Look
// or Read, so none changes the simulation, and each copies what it needs under the account's lock.
func (a *API) routeViews() {
	a.handle("overview", a.overview, http.MethodGet)
	a.handle("resources", a.list, http.MethodGet)
	a.handle("resources/{id}", a.detail, http.MethodGet)
	a.handle("resources/{id}/instances", a.instances, http.MethodGet)
}

// listing is a kind of resource that can be listed.
type listing struct {
	kind string
	// parent is the kind within which it is listed, or empty if it is listed by region.
	parent string
	states []string
	count  func(tx *engine.Tx, facets ...string) int
	page   func(*engine.Tx, engine.Query[lifecycle.Resource]) (items []lifecycle.Resource, next *string, ok bool)
}

func listingOf[T lifecycle.Resource, S ~string](parent lifecycle.Resource, states []S) listing {
	var zero T
	l := listing{kind: zero.Kind(), states: handlers.Strings(states), count: engine.Count[T]}
	if parent != nil {
		l.parent = parent.Kind()
	}
	l.page = func(tx *engine.Tx, q engine.Query[lifecycle.Resource]) ([]lifecycle.Resource, *string, bool) {
		items, next, ok := engine.Page(tx, engine.Query[T]{Parent: q.Parent, Facets: q.Facets, Marker: q.Marker, Limit: q.Limit})
		return handlers.Map(items, func(item T) lifecycle.Resource { return item }), next, ok
	}
	return l
}

func listings() []listing {
	inCluster, inApplication := (*cluster.Cluster)(nil), (*application.Application)(nil)
	return []listing{
		listingOf[*cluster.Cluster](nil, emrtypes.ClusterState("").Values()),
		listingOf[*application.Application](nil, serverlesstypes.ApplicationState("").Values()),
		listingOf[*cluster.Notebook](nil, emrtypes.NotebookExecutionStatus("").Values()),
		listingOf[*emr.Studio, string](nil, nil),
		listingOf[*cluster.Step](inCluster, emrtypes.StepState("").Values()),
		listingOf[*cluster.Session](inCluster, emrtypes.SessionState("").Values()),
		listingOf[*application.JobRun](inApplication, serverlesstypes.JobRunState("").Values()),
		listingOf[*application.Session](inApplication, serverlesstypes.SessionState("").Values()),
	}
}

func (a *API) overview(r *request) (any, error) {
	answer := control.Overview{Version: a.Version, Account: r.account}
	err := r.do(func(tx *engine.Tx) error {
		answer.Clock, answer.Rules, answer.LastEvent = clockOf(tx), len(tx.Rules.Entries), tx.LastEvent()
		for _, tx.Region = range tx.Regions() {
			if counts := census(tx); len(counts) > 0 {
				answer.Regions = append(answer.Regions, control.Region{Name: tx.Region, Counts: counts})
			}
		}
		return nil
	})
	answer.Accounts = r.engine.Accounts()
	records, _ := a.AWS.Calls(r.account, 0)
	for _, record := range records {
		answer.Calls.Kept, answer.Calls.Last = len(records), record.Seq
		if record.Status == 0 || record.Status >= http.StatusBadRequest {
			answer.Calls.Failed++
		}
	}
	return answer, err
}

// census counts the current region's resources by kind and state.
func census(tx *engine.Tx) map[string]map[string]int {
	counts := map[string]map[string]int{}
	for _, l := range listings() {
		total := l.count(tx)
		if l.parent != "" || total == 0 {
			continue
		}
		counts[l.kind] = map[string]int{}
		for _, state := range l.states {
			if n := l.count(tx, state); n > 0 {
				counts[l.kind][state] = n
			}
		}
		if len(l.states) == 0 {
			counts[l.kind][""] = total
		}
	}
	return counts
}

func (r *request) limit() (int, error) {
	limit, err := r.number("limit")
	if err == nil && limit > maxLimit {
		err = badRequest("limit must be at most %d", maxLimit)
	}
	return cmp.Or(int(limit), defaultLimit), err
}

func badMarker() error { return badRequest("marker was not issued by this list") }

// selection is what a list was asked for.
type selection struct {
	listing
	query            engine.Query[lifecycle.Resource]
	region, parentID string
	search           string // in lower case
	limit            int
}

func (r *request) selection() (s selection, err error) {
	params, all := r.URL.Query(), listings()
	kind := cmp.Or(params.Get("kind"), all[0].kind)
	at := slices.IndexFunc(all, func(l listing) bool { return l.kind == kind })
	if at < 0 {
		return s, badRequest("kind must be one of %v, not %.40q", handlers.Map(all, func(l listing) string { return l.kind }), kind)
	}
	s = selection{
		listing: all[at], region: cmp.Or(params.Get("region"), handlers.DefaultRegion), parentID: params.Get("parent"),
		search: strings.ToLower(strings.TrimSpace(params.Get("search"))),
	}
	if s.parent == "" && s.parentID != "" {
		return s, badRequest("kind %s is listed by region, and takes no parent", kind)
	}
	if s.parent != "" && s.parentID == "" {
		return s, badRequest("kind %s needs parent, the id of its %s", kind, s.parent)
	}
	for state := range strings.FieldsFuncSeq(params.Get("state"), func(c rune) bool { return c == ',' }) {
		if !slices.Contains(s.states, state) {
			return s, badRequest("state must be one of %v, not %.40q", s.states, state)
		}
		s.query.Facets = append(s.query.Facets, state, application.RunFacet(state, serverlesstypes.JobRunModeStreaming))
	}
	s.limit, err = r.limit()
	s.query.Marker, s.query.Limit = new(params.Get("marker")), s.limit+1
	if s.search != "" {
		s.query.Limit = searchStride
	}
	return s, err
}

// list answers with a page of one kind of resource, newest first.
func (a *API) list(r *request) (any, error) {
	s, err := r.selection()
	answer := control.List{States: s.states}
	for err == nil && s.query.Marker != nil {
		err = cmp.Or(r.Context().Err(), r.do(func(tx *engine.Tx) error { return s.stride(tx, &answer) }))
	}
	return answer, err
}

// stride adds to the answer from the next stretch of the list. It leaves no marker once the page is complete.
func (s *selection) stride(tx *engine.Tx, answer *control.List) error {
	tx.Region = s.region
	if s.parent != "" {
		parent := tx.Find(s.parentID)
		if parent == nil || parent.Kind() != s.parent {
			return control.Errorf(http.StatusNotFound, "account %s has no %s %.80q", tx.Account, s.parent, s.parentID)
		}
		s.query.Parent = parent.Base().Seq
	}
	items, next, ok := s.page(tx, s.query)
	if !ok {
		return badMarker()
	}
	s.query.Marker = next
	for _, item := range items {
		row := item.Base()
		if !strings.Contains(strings.ToLower(nameOf(item)), s.search) && !strings.Contains(strings.ToLower(row.ID), s.search) {
			continue
		}
		if len(answer.Items) == s.limit {
			answer.Next, s.query.Marker = *engine.Scope{List: s.kind, Owner: row.Parent}.Marker(uint64(row.Created), row.Seq), nil
			break
		}
		answer.Items = append(answer.Items, summaryOf(item))
	}
	return nil
}

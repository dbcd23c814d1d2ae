package handlers

import (
	"cmp"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gorilla/mux"

	"github.com/fake-emr/fake-emr/internal/apierr"
	"github.com/fake-emr/fake-emr/internal/engine"
	"github.com/fake-emr/fake-emr/internal/wire"
)

// Config is what a Router serves.
type Config struct {
	Engine   *engine.Engine
	Services []*Service
	Strict   bool
	// SecretKey is the key that requests are signed with, if they must be.
	SecretKey string
	// Upstream, if set, gets every request that is not EMR's.
	Upstream http.Handler
	// Log, if set, gets one line for each request, in one Write.
	Log io.Writer
}

// Router finds the operation that an AWS request asks for, and serves it.
type Router struct {
	Config
	mux         *mux.Router
	largeBodies chan struct{}
	requests    atomic.Uint64
	accounts    sync.Map // account to *traffic
}

// endpoint is a route's handler. The router calls it directly, which spares mux's two copies of the request.
type endpoint func(x *exchange)

func (endpoint) ServeHTTP(http.ResponseWriter, *http.Request) {}

// NewRouter returns a Router.
func NewRouter(config Config) *Router {
	rt := &Router{Config: config, mux: mux.NewRouter(), largeBodies: make(chan struct{}, largeAtOnce)}
	rt.requests.Store(rand.Uint64())
	var query []*Service
	for _, s := range config.Services {
		switch {
		case s.Companion && config.Upstream != nil:
		case s.Target != "":
			rt.routeTarget(s)
		case s.Version != "":
			query = append(query, s)
		default:
			rt.routeREST(s)
		}
	}
	rt.routeQuery(query)
	return rt
}

func (rt *Router) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	x := rt.begin(w, r)
	var match mux.RouteMatch
	if rt.mux.Match(r, &match) {
		serve, _ := match.Handler.(endpoint)
		serve(x)
	} else {
		x.unserved()
	}
}

func (s *Service) byName() func() map[string]*Operation {
	return sync.OnceValue(func() map[string]*Operation {
		operations := make(map[string]*Operation, len(s.Operations))
		for i := range s.Operations {
			operations[s.Operations[i].Name] = &s.Operations[i]
		}
		return operations
	})
}

func (rt *Router) routeTarget(s *Service) {
	prefix, operations := s.Target+".", s.byName()
	rt.mux.MatcherFunc(func(r *http.Request, _ *mux.RouteMatch) bool {
		return r.Method == http.MethodPost && strings.HasPrefix(header(r, "X-Amz-Target"), prefix)
	}).Handler(endpoint(func(x *exchange) {
		x.service, x.name = s, header(x.r, "X-Amz-Target")[len(prefix):]
		x.withBody(func() { x.serve(operations()[x.name]) })
	}))
}

// routeREST matches paths a segment at a time. mux's own templates are regular expressions, which
// would cost a quarter of a call, and most of a server's start.
func (rt *Router) routeREST(s *Service) {
	roots := map[string]bool{}
	for _, op := range s.Operations {
		roots[root(op.Path)] = true
	}
	rt.mux.MatcherFunc(func(r *http.Request, _ *mux.RouteMatch) bool {
		signed := Identify(r).Service
		return signed == s.Name || signed == "" && header(r, "Authorization") == "" && roots[root(r.URL.Path)]
	}).Handler(endpoint(func(x *exchange) {
		x.service = s
		path := x.r.URL.EscapedPath()
		slashes := strings.Count(path, "/")
		for i := range s.Operations {
			if op := &s.Operations[i]; op.Method == x.r.Method && strings.Count(op.Path, "/") == slashes && x.takeLabels(op.Path, path) {
				if x.name = op.Name; x.r.URL.RawQuery != "" && (op.Method == http.MethodGet || op.Method == http.MethodDelete) {
					x.request.Params = x.r.URL.Query()
				}
				x.withBody(func() { x.serve(op) })
				return
			}
		}
		x.name = x.r.Method + " " + path
		x.serve(nil)
	}))
}

// takeLabels reports whether a path fits a template of as many segments, and if so keeps its labels.
func (x *exchange) takeLabels(template, path string) bool {
	var labels wire.Labels
	for n := 0; template != ""; {
		var want, got string
		want, template, _ = strings.Cut(template, "/")
		got, path, _ = strings.Cut(path, "/")
		if strings.HasPrefix(want, "{") && got != "" {
			labels[n].Name = want[1 : len(want)-1]
			labels[n].Value, _ = url.PathUnescape(got) // net/http has refused a bad escape already
			n++
		} else if got != want {
			return false
		}
	}
	x.request.Labels = labels
	return true
}

func root(path string) string {
	first, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	return first
}

// routeQuery serves the form-encoded services. An unsigned request is told apart by its Version.
func (rt *Router) routeQuery(services []*Service) {
	for _, s := range services {
		operations := s.byName()
		rt.mux.MatcherFunc(func(r *http.Request, _ *mux.RouteMatch) bool {
			return r.Method == http.MethodPost && Identify(r).Service == s.Name
		}).Handler(endpoint(func(x *exchange) {
			x.service = s
			x.withBody(func() {
				if x.parseForm() {
					x.serve(operations()[x.name])
				}
			})
		}))
	}
	rt.mux.MatcherFunc(func(r *http.Request, _ *mux.RouteMatch) bool {
		return r.Method == http.MethodPost && r.URL.Path == "/" && header(r, "Authorization") == "" &&
			strings.HasPrefix(header(r, "Content-Type"), "application/x-www-form-urlencoded")
	}).Handler(endpoint(func(x *exchange) {
		x.withBody(func() {
			if !x.parseForm() {
				return
			}
			for _, s := range services {
				if x.service = s; s.Version == x.request.Params.Get("Version") {
					x.serve(s.byName()()[x.name])
					return
				}
			}
			x.service = nil
			x.unserved()
		})
	}))
}

func (x *exchange) parseForm() bool {
	form, err := url.ParseQuery(string(x.request.Body))
	if err != nil {
		x.fail(apierr.New(http.StatusBadRequest, "MalformedQueryString", "The request body is not a valid form: %v.", err))
		return false
	}
	x.request.Params, x.name = form, form.Get("Action")
	return true
}

// unserved answers a request for a service that is not here.
func (x *exchange) unserved() {
	target, _, _ := strings.Cut(header(x.r, "X-Amz-Target"), ".")
	name := cmp.Or(x.Service, target, "this unsigned request's")
	x.name = cmp.Or(x.name, header(x.r, "X-Amz-Target"), x.r.Method+" "+x.r.URL.EscapedPath())
	refusal := apierr.New(http.StatusBadRequest, "UnsupportedService",
		"fake-emr does not serve the %.64s service. Start it with --upstream URL to forward such requests to another emulator.", name)
	refusal.Foreign = true
	x.fail(refusal)
}

// protocol returns the service's protocol, or for an unserved one a guess from the request.
func (x *exchange) protocol() wire.Protocol {
	switch {
	case x.service != nil:
		return x.service.Protocol
	case header(x.r, "X-Amz-Target") != "":
		return wire.AWSJSON("1.1")
	case x.Service == "s3" || x.Service == "ec2" || strings.HasPrefix(header(x.r, "Content-Type"), "application/x-www-form-urlencoded"):
		return wire.XMLErrors(x.Service)
	}
	return wire.RESTJSON(nil)
}

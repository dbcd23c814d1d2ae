// Package server is the only wiring: options in, an HTTP server out.
package server

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fake-emr/fake-emr/internal/catalog"
	"github.com/fake-emr/fake-emr/internal/control"
	"github.com/fake-emr/fake-emr/internal/engine"
	"github.com/fake-emr/fake-emr/internal/handlers"
	"github.com/fake-emr/fake-emr/internal/handlers/admin"
	"github.com/fake-emr/fake-emr/internal/handlers/cloudcontrol"
	"github.com/fake-emr/fake-emr/internal/handlers/emr"
	"github.com/fake-emr/fake-emr/internal/handlers/serverless"
	"github.com/fake-emr/fake-emr/internal/lifecycle"
	"github.com/fake-emr/fake-emr/internal/scenario"
)

// Options configure a Server. The zero value is an in-memory server with instant timing.
type Options struct {
	// DataDir holds the store. Empty keeps everything in memory.
	DataDir string
	Timing  string
	Strict  bool
	Seed    uint64
	Rules   []scenario.Rule
	// Catalog defaults to the built-in one.
	Catalog *catalog.Catalog
	// Upstream gets the requests that are not EMR's.
	Upstream *url.URL
	// Webhook gets every event.
	Webhook *url.URL
	// AllowHosts are further names under which a browser may open the console.
	AllowHosts []string
	// SecretKey, if set, must be proved by every request but the health check.
	SecretKey string
	// Runner, if set, is told of all work. With Spark, it really runs what is Spark's.
	Runner Runner
	Spark  bool
	// Log gets a line for each background failure and, with LogRequests, for each request.
	Log         io.Writer
	LogRequests bool
	Version     string
}

// Server is one emulator.
type Server struct {
	options Options
	engine  *engine.Engine
	aws     *handlers.Router
	admin   *admin.API
	log     *log.Logger
	webhook *webhook // nil without one
	guard   *guard   // nil without a secret key

	http        *http.Server
	stop        context.CancelFunc
	connections sync.WaitGroup
}

// Services returns every API that is served.
func Services() []*handlers.Service { return services() }

var services = sync.OnceValue(func() []*handlers.Service {
	clusters, applications := emr.Service(), serverless.Service()
	return slices.Concat([]*handlers.Service{clusters, applications}, cloudcontrol.Services(clusters, applications), companions())
})

// ParseRules reads a rules document.
func ParseRules(data []byte) ([]scenario.Rule, error) {
	return scenario.Parse(data, handlers.Vocabulary(Services()))
}

// New opens the store and returns a server that is ready to Serve.
func New(options Options) (*Server, error) {
	timing, err := lifecycle.Profile(options.Timing)
	if err != nil {
		return nil, err
	}
	s := &Server{options: options, log: log.New(io.Discard, "", 0)}
	if options.Log != nil {
		s.log.SetOutput(options.Log)
	}
	engineOptions := engine.Options{
		Settings: lifecycle.Settings{Timing: timing, Catalog: cmp.Or(options.Catalog, catalog.Builtin()), Strict: options.Strict},
		DataDir:  options.DataDir, Seed: options.Seed, Rules: options.Rules,
	}
	for _, service := range Services() {
		engineOptions.Kinds = append(engineOptions.Kinds, service.Kinds...)
	}
	engineOptions.Spark, engineOptions.WantJobs = options.Spark, options.Runner != nil
	if options.Webhook != nil || options.Runner != nil {
		engineOptions.Observe = s.observe
	}
	if s.engine, err = engine.Open(engineOptions); err != nil {
		return nil, err
	}
	if options.Webhook != nil {
		s.webhook = newWebhook(options.Webhook, s.log)
	}
	if options.Runner != nil {
		options.Runner.Start(s.finish, s.log)
	}
	s.wire()
	if err := s.engine.Start(); err != nil {
		return nil, errors.Join(err, s.Close(0))
	}
	return s, nil
}

func (s *Server) wire() {
	config := handlers.Config{Engine: s.engine, Services: Services(), Strict: s.options.Strict, SecretKey: s.options.SecretKey}
	if s.options.LogRequests {
		config.Log = s.options.Log
	}
	if s.options.Upstream != nil {
		config.Upstream = s.proxy(s.options.Upstream)
	}
	s.aws = handlers.NewRouter(config)
	s.admin = &admin.API{AWS: s.aws, Version: s.options.Version, Logs: s.options.Runner}
	if s.options.SecretKey != "" {
		s.guard = newGuard(s.options.SecretKey, s.aws)
	}

	var running context.Context
	running, s.stop = context.WithCancel(context.Background())
	s.http = &http.Server{
		Handler: s, ErrorLog: s.log, BaseContext: func(net.Listener) context.Context { return running },
		// A stalled request is cut off. An idle connection is not: closing one races with its next use.
		ReadTimeout: 30 * time.Second, WriteTimeout: time.Minute, IdleTimeout: -1, MaxHeaderBytes: 256 << 10,
		ConnState: func(_ net.Conn, state http.ConnState) {
			switch state {
			case http.StateNew:
				s.connections.Add(1)
			case http.StateClosed, http.StateHijacked:
				s.connections.Done()
			}
		},
	}
}

func (s *Server) observe(effects engine.Effects) {
	if s.webhook != nil {
		s.webhook.post(effects.Events)
	}
	if s.options.Runner != nil {
		s.options.Runner.Observe(effects)
	}
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case !s.admitBrowser(w, r):
	case s.guard != nil && !s.guard.admit(w, r):
	case strings.HasPrefix(r.URL.Path, control.Prefix):
		s.admin.ServeHTTP(w, r)
	default:
		s.aws.ServeHTTP(w, r)
	}
}

// Serve answers on the listener until Close, or until the store fails.
func (s *Server) Serve(listener net.Listener) error {
	served := make(chan error, 1)
	go func() { served <- s.http.Serve(listener) }()
	var failed <-chan struct{}
	if store := s.engine.Store(); store != nil {
		failed = store.Failed()
	}
	select {
	case err := <-served:
		if !errors.Is(err, http.ErrServerClosed) {
			return err
		}
	case <-failed: // Close returns the cause
	}
	return nil
}

// Engine returns the server's engine, for tests and benchmarks of the store.
func (s *Server) Engine() *engine.Engine { return s.engine }

// Close gives requests in flight the grace period, and then stops everything and closes the store.
func (s *Server) Close(grace time.Duration) error {
	s.stop() // ends streams and injected latency
	patience, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	if s.http.Shutdown(patience) != nil {
		_ = s.http.Close() // the listeners are closed already
	}
	s.connections.Wait()
	err := s.engine.Close()
	if s.options.Runner != nil {
		err = errors.Join(err, s.options.Runner.Close())
	}
	if s.webhook != nil {
		s.webhook.close()
	}
	return err
}

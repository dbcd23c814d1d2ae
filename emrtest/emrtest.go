// Package emrtest gives a Go test its own Amazon EMR and EMR Serverless.
//
//	fake := emrtest.New(t)
//	client := emr.NewFromConfig(fake.Config())
//
// It differs from AWS in that nothing really runs and, by default, nothing takes time: a cluster
// is up at once, and a step or job run succeeds when it is first read. Rules make things slow or
// fail, and the clock can be paused and moved. The methods of Server fail the test on an error.
package emrtest

import (
	"cmp"
	"context"
	"math/rand/v2"
	"net"
	"net/http"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/fake-emr/fake-emr/internal/control"
	"github.com/fake-emr/fake-emr/internal/handlers"
	"github.com/fake-emr/fake-emr/internal/server"
)

// Server is one account of an emulator.
type Server struct {
	// URL is the endpoint of every service.
	URL string

	t       testing.TB
	control control.Client
}

// Timing is a profile that says how long simulated work takes.
type Timing string

// The timing profiles.
const (
	Instant   Timing = "instant"
	Quick     Timing = "quick"
	Realistic Timing = "realistic"
)

type settings struct {
	server.Options
	noListener bool
	rules      []Rule
}

// Option changes how New sets up its server.
type Option func(*settings)

// WithTiming chooses a timing profile. The default is Instant.
func WithTiming(timing Timing) Option { return func(s *settings) { s.Timing = string(timing) } }

// WithStrict also enforces quotas and rate limits, and that roles and subnets exist.
func WithStrict() Option { return func(s *settings) { s.Strict = true } }

// WithSeed makes ids the same on every run.
func WithSeed(seed uint64) Option { return func(s *settings) { s.Seed = seed } }

// WithRules starts every account with the rules. They return after a Reset.
func WithRules(rules ...Rule) Option {
	return func(s *settings) { s.rules = append(s.rules, rules...) }
}

// WithoutListener opens no port: only clients made from Config can reach the server. Inside
// testing/synctest, the waiters of such clients cost no real time.
func WithoutListener() Option { return func(s *settings) { s.noListener = true } }

// New starts a private in-memory server, which stops when the test ends. It sets no environment
// variables, and is safe in parallel tests.
func New(t testing.TB, options ...Option) *Server {
	t.Helper()
	config := settings{Options: server.Options{Seed: rand.Uint64()}}
	for _, option := range options {
		option(&config)
	}
	var err error
	if len(config.rules) > 0 {
		config.Rules, err = server.ParseRules(rulesDocument(t, config.rules))
		check(t, err)
	}
	emulator, err := server.New(config.Options)
	check(t, err)

	var listener net.Listener
	transport := newTransport()
	if config.noListener {
		pipes := newPipes()
		listener, transport.DialContext = pipes, pipes.dial
	} else {
		listener, err = new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
		check(t, err)
	}
	served := make(chan error, 1)
	go func() { served <- emulator.Serve(listener) }()
	t.Cleanup(func() {
		check(t, emulator.Close(0))
		check(t, <-served)
	})
	return connect(t, "http://"+listener.Addr().String(), transport)
}

// Connect returns the default account of a server that is running already, such as a container.
func Connect(t testing.TB, url string) *Server { return connect(t, url, newTransport()) }

func newTransport() *http.Transport { return &http.Transport{MaxIdleConnsPerHost: 64} }

func connect(t testing.TB, url string, transport *http.Transport) *Server {
	t.Cleanup(transport.CloseIdleConnections)
	client := control.Client{HTTP: &http.Client{Transport: transport}, URL: url, Account: handlers.DefaultAccount}
	return &Server{URL: url, t: t, control: client}
}

// Account returns another account of the same server, named by 12 digits. Accounts share nothing.
func (s *Server) Account(id string) *Server {
	s.t.Helper()
	if !handlers.IsAccount(id) {
		s.t.Fatalf("emrtest: an account is 12 digits, not %q", id)
	}
	other := *s
	other.control.Account = id
	return &other
}

// WithSecretKey returns the account of a server that was started with --secret-key.
func (s *Server) WithSecretKey(key string) *Server {
	keyed := *s
	keyed.control.SecretKey = key
	return &keyed
}

// Config returns the configuration for SDK clients of the account, in us-east-1.
func (s *Server) Config() aws.Config {
	credentials := aws.Credentials{AccessKeyID: s.control.Account, SecretAccessKey: cmp.Or(s.control.SecretKey, "fake-emr"), Source: "emrtest"}
	return aws.Config{
		Region:       handlers.DefaultRegion,
		BaseEndpoint: aws.String(s.URL),
		HTTPClient:   s.control.HTTP,
		Credentials:  aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) { return credentials, nil }),
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("emrtest: %v", err)
	}
}

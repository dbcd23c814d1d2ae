package conformance

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"runtime/debug"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/cloudcontrol"
	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emrserverless"
	"github.com/aws/smithy-go"
	"github.com/google/go-cmp/cmp"

	"github.com/fake-emr/fake-emr/emrtest"
	"github.com/fake-emr/fake-emr/internal/server"
)

// world is one server, with clients that do not retry.
type world struct {
	*testing.T
	fake       *emrtest.Server
	emr        *emr.Client
	serverless *emrserverless.Client
	cloud      *cloudcontrol.Client
	host       *host
}

// host keeps a server behind a fixed address, across reloads and restarts.
type host struct {
	mu      sync.RWMutex
	options server.Options
	server  *server.Server
	t       *testing.T
}

type option func(*server.Options)

func timing(name string) option { return func(o *server.Options) { o.Timing = name } }
func strict(o *server.Options)  { o.Strict = true }

// run runs the test in both modes, in parallel with the others.
func run(t *testing.T, test func(w *world), options ...option) {
	t.Helper()
	t.Parallel()
	for _, mode := range []string{"memory", "reload"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			h := &host{t: t, options: server.Options{Seed: 1}}
			if mode == "reload" {
				h.options.DataDir = t.TempDir()
			}
			for _, apply := range options {
				apply(&h.options)
			}
			h.server = must(server.New(h.options))
			front := httptest.NewServer(h)
			t.Cleanup(func() {
				front.Close()
				if err := h.server.Close(0); err != nil {
					t.Error(err)
				}
			})
			defer func() {
				if failure := recover(); failure != nil {
					t.Fatalf("%v\n%s", failure, debug.Stack())
				}
			}()
			test((&world{T: t, host: h}).using(emrtest.Connect(t, front.URL), "us-east-1"))
		})
	}
}

// runPaused is run under realistic timing with the clock paused, so that each state can be seen.
func runPaused(t *testing.T, test func(w *world), options ...option) {
	t.Helper()
	run(t, func(w *world) {
		w.fake.Pause()
		test(w)
	}, append([]option{timing("realistic")}, options...)...)
}

func (h *host) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h.mu.RLock()
	current := h.server
	h.mu.RUnlock()
	if h.options.DataDir != "" {
		if err := current.Engine().Reload(); err != nil {
			h.t.Errorf("reload: %v", err)
		}
	}
	current.ServeHTTP(w, r)
}

// restart stops and starts the server, if it has a store. Events and the call log do not survive that.
func (w *world) restart() {
	h := w.host
	if h.options.DataDir == "" {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	w.ok(h.server.Close(0))
	h.server = must(server.New(h.options))
}

// using returns the same server as seen by an account in a region.
func (w *world) using(account *emrtest.Server, region string) *world {
	config := account.Config()
	config.Region, config.Retryer = region, func() aws.Retryer { return aws.NopRetryer{} }
	return &world{
		T: w.T, host: w.host, fake: account,
		emr: emr.NewFromConfig(config), serverless: emrserverless.NewFromConfig(config), cloud: cloudcontrol.NewFromConfig(config),
	}
}

// must unwraps a result that the test cannot go on without. run turns its panic into a failure.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// errorOf keeps only the error of a call.
func errorOf[T any](_ T, err error) error { return err }

func (w *world) ok(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// equal compares values, the SDK's structs included. Nil and empty differ.
func (w *world) equal(got, want any, options ...cmp.Option) {
	w.Helper()
	sdkMarker := cmp.FilterPath(func(p cmp.Path) bool {
		name := p.Last().String()
		return name == ".noSmithyDocumentSerde" || name == ".ResultMetadata"
	}, cmp.Ignore())
	if diff := cmp.Diff(want, got, append(options, sdkMarker)...); diff != "" {
		w.Errorf("(-want +got)\n%s", diff)
	}
}

// refused checks an error's status, type and message. A message that ends in … is a prefix.
func (w *world) refused(err error, status int, errorType, message string) {
	w.Helper()
	var api smithy.APIError
	var response *awshttp.ResponseError
	if !errors.As(err, &api) || !errors.As(err, &response) {
		w.Errorf("got %v, want %d %s: %s", err, status, errorType, message)
		return
	}
	prefix, open := strings.CutSuffix(message, "…")
	got := api.ErrorMessage()
	if response.HTTPStatusCode() != status || api.ErrorCode() != errorType || got != message && (!open || !strings.HasPrefix(got, prefix)) {
		w.Errorf("got %d %s: %s\nwant %d %s: %s", response.HTTPStatusCode(), api.ErrorCode(), got, status, errorType, message)
	}
}

// validation expects a 400 ValidationException.
func (w *world) validation(err error, message string) {
	w.Helper()
	w.refused(err, http.StatusBadRequest, "ValidationException", message)
}

// invalidRequest expects a 400 InvalidRequestException.
func (w *world) invalidRequest(err error, message string) {
	w.Helper()
	w.refused(err, http.StatusBadRequest, "InvalidRequestException", message)
}

// states lists the states in the events of one type that name a resource.
func (w *world) states(id, detailType string) (states []string) {
	for _, event := range w.fake.EventsOf(id) {
		if state, ok := event.Detail["state"].(string); ok && event.DetailType == detailType {
			states = append(states, state)
		}
	}
	return states
}

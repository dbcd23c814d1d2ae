// Package admin serves the control API under /_fake/.
package admin

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/gorilla/mux"

	"github.com/fake-emr/fake-emr/internal/console"
	"github.com/fake-emr/fake-emr/internal/control"
	"github.com/fake-emr/fake-emr/internal/document"
	"github.com/fake-emr/fake-emr/internal/engine"
	"github.com/fake-emr/fake-emr/internal/handlers"
)

// API is the control API of one server.
type API struct {
	AWS     *handlers.Router
	Version string
	// Logs has the output of work that really ran. It is nil if none does.
	Logs LogSource

	once      sync.Once
	routes    *mux.Router
	importing sync.Mutex
}

func (a *API) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	if r.URL.Path == control.Prefix+"health" { // answered without building the routes, for a quick start
		writeJSON(w, http.StatusOK, control.Health{Status: "ok", Version: a.Version})
		return
	}
	a.once.Do(a.route)
	a.routes.ServeHTTP(w, r)
}

func (a *API) route() {
	a.routes = mux.NewRouter()
	a.handle("reset", a.reset, http.MethodPost)
	a.handle("snapshot", a.exportSnapshot, http.MethodGet)
	a.handle("snapshot", a.importSnapshot, http.MethodPut, http.MethodPost)
	a.handle("clock", a.clock(func(*engine.Tx) {}), http.MethodGet)
	a.handle("clock/pause", a.clock((*engine.Tx).Pause), http.MethodPost)
	a.handle("clock/resume", a.clock((*engine.Tx).Resume), http.MethodPost)
	a.handle("clock/advance", a.advance, http.MethodPost)
	a.handle("rules", a.rules, http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete)
	a.handle("events", a.events, http.MethodGet)
	a.handle("calls", a.calls, http.MethodGet)
	a.handle("resources/{id}/logs", a.logs, http.MethodGet)
	a.routeActions()
	a.routeViews()
	a.routes.HandleFunc(control.Prefix, console.Serve).Methods(http.MethodGet, http.MethodHead)
	a.routes.HandleFunc(control.Prefix+"console/{file}", console.Serve).Methods(http.MethodGet, http.MethodHead)
	a.routes.NotFoundHandler = a.serve(func(r *request) (any, error) {
		return nil, control.Errorf(http.StatusNotFound, "the control API has no %s; see docs/control-api.md", r.URL.Path)
	})
	a.routes.MethodNotAllowedHandler = a.serve(func(r *request) (any, error) {
		return nil, control.Errorf(http.StatusMethodNotAllowed, "%s does not take %s; see docs/control-api.md", r.URL.Path, r.Method)
	})
}

// request is a control call for one account.
type request struct {
	*http.Request
	w       http.ResponseWriter
	account string
	engine  *engine.Engine
}

// handler returns a value to send as JSON, or nil if it has written the answer itself.
type handler func(*request) (any, error)

// done is the answer of a call that has nothing to say.
type done struct{}

func (a *API) handle(path string, h handler, methods ...string) {
	a.routes.Handle(control.Prefix+path, a.serve(h)).Methods(methods...)
}

func (a *API) serve(h handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		account := cmp.Or(r.URL.Query().Get("account"), handlers.DefaultAccount)
		if !handlers.IsAccount(account) {
			WriteError(w, badRequest("account must be 12 digits, not %.40q", account))
			return
		}
		switch answer, err := h(&request{r, w, account, a.AWS.Engine}); {
		case err != nil:
			WriteError(w, err)
		case answer != nil:
			writeJSON(w, http.StatusOK, answer)
		}
	})
}

// WriteError answers with a control.Problem.
func WriteError(w http.ResponseWriter, err error) {
	status := http.StatusServiceUnavailable // the store has failed or is closing
	if refusal, ok := errors.AsType[*control.Error](err); ok {
		status = refusal.Status
	}
	writeJSON(w, status, control.Problem{Message: err.Error()})
}

func writeJSON(w http.ResponseWriter, status int, v any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = writeLine(w, v) // the client has gone
}

func writeLine(w io.Writer, v any) error {
	if err := json.MarshalWrite(w, v, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)); err != nil {
		return err
	}
	_, err := io.WriteString(w, "\n")
	return err
}

func badRequest(format string, args ...any) error {
	return control.Errorf(http.StatusBadRequest, format, args...)
}

// do runs fn on the request's account.
func (r *request) do(fn func(*engine.Tx) error) error {
	return r.engine.Do(r.account, handlers.DefaultRegion, "", fn)
}

func (r *request) read(limit int64) ([]byte, error) {
	var body bytes.Buffer
	err := error(&http.MaxBytesError{})
	if r.ContentLength <= limit {
		_, err = body.ReadFrom(http.MaxBytesReader(r.w, r.Body, limit))
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, control.Errorf(http.StatusRequestEntityTooLarge, "the body is larger than %d MiB", limit>>20)
	}
	if err != nil {
		return nil, badRequest("the body did not arrive whole: %v", err)
	}
	return body.Bytes(), nil
}

// decode reads a small document into v. No body leaves v as it is.
func (r *request) decode(v any) error {
	body, err := r.read(document.MaxSize)
	if err != nil {
		return err
	}
	if err := document.Decode(body, v); err != nil {
		return badRequest("%v", err)
	}
	return nil
}

// number returns a query parameter that is a count or a position, or zero.
func (r *request) number(name string) (uint64, error) {
	text := cmp.Or(r.URL.Query().Get(name), "0")
	n, err := strconv.ParseUint(text, 10, 63)
	if err != nil {
		return 0, badRequest("%s must be a whole number, not %.40q", name, text)
	}
	return n, nil
}

// flag returns a query parameter that is true or false. Given bare, it is true.
func (r *request) flag(name string) (bool, error) {
	query := r.URL.Query()
	on, err := strconv.ParseBool(cmp.Or(query.Get(name), strconv.FormatBool(query.Has(name))))
	if err != nil {
		return false, badRequest("%s must be true or false", name)
	}
	return on, nil
}

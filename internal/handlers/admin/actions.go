package admin

import (
	"cmp"
	"net/http"

	"github.com/gorilla/mux"

	"github.com/fake-emr/fake-emr/internal/control"
	"github.com/fake-emr/fake-emr/internal/engine"
	"github.com/fake-emr/fake-emr/internal/lifecycle"
)

// byHand labels what an action caused, where a rule's name would stand.
const byHand = "control API"

func (a *API) routeActions() {
	a.handle("resources/{id}/release", a.release, http.MethodPost)
	a.handle("resources/{id}/finish", a.finish, http.MethodPost)
	a.handle("resources/{id}/fail", a.fail, http.MethodPost)
	a.handle("resources/{id}/reclaim", reclaim.strike, http.MethodPost)
	a.handle("resources/{id}/kill", kill.strike, http.MethodPost)
	a.handle("resources/{id}/unhealthy", sicken.strike, http.MethodPost)
	a.handle("resources/{id}/load", a.load, http.MethodPut, http.MethodPost, http.MethodDelete)
}

// act runs fn on the resource that the path names, which must be a T.
func act[T any](r *request, what string, fn func(tx *engine.Tx, resource T) error) error {
	id := mux.Vars(r.Request)["id"]
	return r.do(func(tx *engine.Tx) error {
		found := tx.Find(id)
		if found == nil {
			return control.Errorf(http.StatusNotFound, "account %s has no resource %.80q", r.account, id)
		}
		resource, ok := found.(T)
		if !ok {
			return badRequest("%s is of kind %s, and this call takes %s", id, found.Kind(), what)
		}
		return fn(tx, resource)
	})
}

func conflict(format string, args ...any) error {
	return control.Errorf(http.StatusConflict, format, args...)
}

func (a *API) release(r *request) (any, error) {
	return done{}, act(r, "something that can be held", func(tx *engine.Tx, held lifecycle.Releaser) error {
		if !held.Release(tx.Env) {
			return conflict("%s has no hold or shortage to release", mux.Vars(r.Request)["id"])
		}
		return nil
	})
}

func (a *API) finish(r *request) (any, error) {
	return done{}, r.end(lifecycle.Result{Rule: byHand})
}

func (a *API) fail(r *request) (any, error) {
	var in control.Failure
	if err := r.decode(&in); err != nil {
		return nil, err
	}
	if in.ExitCode < 0 || in.ExitCode > 255 {
		return nil, badRequest("exitCode must be between 1 and 255")
	}
	return done{}, r.end(lifecycle.Result{ExitCode: cmp.Or(in.ExitCode, 1), Message: in.Message, Rule: byHand})
}

func (r *request) end(result lifecycle.Result) error {
	return act(r, "a step, job run or notebook execution", func(tx *engine.Tx, work lifecycle.Finisher) error {
		if !work.Finish(tx.Env, result) {
			return conflict("%s has ended or is being cancelled", mux.Vars(r.Request)["id"])
		}
		return nil
	})
}

package admin

import (
	"net/http"
	"slices"

	"github.com/fake-emr/fake-emr/internal/control"
	"github.com/fake-emr/fake-emr/internal/document"
	"github.com/fake-emr/fake-emr/internal/engine"
	"github.com/fake-emr/fake-emr/internal/handlers"
	"github.com/fake-emr/fake-emr/internal/scenario"
)

// rules lists (GET), adds to (POST), replaces (PUT) or clears (DELETE) the rules, and answers with those in force.
func (a *API) rules(r *request) (any, error) {
	var added []scenario.Rule
	if r.Method == http.MethodPost || r.Method == http.MethodPut {
		body, err := r.read(document.MaxSize)
		if err != nil {
			return nil, err
		}
		if added, err = scenario.Parse(body, handlers.Vocabulary(a.AWS.Services)); err != nil {
			return nil, badRequest("%v", err)
		}
	}
	var answer control.Rules
	err := r.do(func(tx *engine.Tx) error {
		if r.Method == http.MethodPut || r.Method == http.MethodDelete {
			tx.Rules.Clear()
		}
		if len(tx.Rules.Entries)+len(added) > scenario.MaxRules {
			return badRequest("an account can have at most %d rules", scenario.MaxRules)
		}
		if len(added) > 0 {
			tx.Rules.Add(added)
		}
		answer.Rules = slices.Clone(tx.Rules.Entries)
		return nil
	})
	return answer, err
}

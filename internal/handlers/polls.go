package handlers

import (
	"bytes"
	"errors"

	"github.com/fake-emr/fake-emr/internal/engine"
	"github.com/fake-emr/fake-emr/internal/lifecycle"
)

// Most requests to EMR are waiters asking the same thing again. Until anything in the account
// changes, they get the same bytes again.
const (
	maxAnswers    = 4096
	maxAnswerSize = 4 << 10
	maxQuestion   = 512
)

// answers is what one revision of an account was asked. The account's lock guards it.
type answers struct {
	revision uint64
	known    map[question]answer
}

type question struct {
	op                        *Operation
	region, path, query, body string
}

type answer struct {
	body  []byte
	until lifecycle.Time
}

// Polled marks an operation whose handler calls Stands.
func (o Operation) Polled() Operation {
	o.polled = true
	return o
}

// Stands says that, unless the account changes, the same request gets the same answer before a moment.
func (c *Call) Stands(until lifecycle.Time) { c.until = until }

var errNotKnown = errors.New("not asked before")

// recall returns the answer to a repeated poll, or errNotKnown. With rules in force, each request must meet them.
func (x *exchange) recall(op *Operation, region string, buffer []byte) ([]byte, error) {
	err := x.Engine.Do(x.Account, region, op.Name, func(tx *engine.Tx) error {
		a := &x.traffic.answers
		known := a.known[question{op, region, x.r.URL.Path, x.r.URL.RawQuery, string(x.request.Body)}]
		if a.revision != tx.Revision() || tx.Now >= known.until || len(tx.Rules.Entries) > 0 {
			return errNotKnown
		}
		buffer = append(buffer[:0], known.body...)
		return nil
	})
	return buffer, err
}

func (x *exchange) remember(tx *engine.Tx, op *Operation, body []byte) {
	a := &x.traffic.answers
	if a.revision != tx.Revision() || a.known == nil {
		*a = answers{revision: tx.Revision(), known: map[question]answer{}}
	}
	if len(a.known) < maxAnswers && len(body) <= maxAnswerSize && len(x.r.URL.Path)+len(x.r.URL.RawQuery)+len(x.request.Body) <= maxQuestion {
		a.known[question{op, tx.Region, x.r.URL.Path, x.r.URL.RawQuery, string(x.request.Body)}] = answer{bytes.Clone(body), x.call.until}
	}
}

// Package engine runs accounts: each has a lock, a clock, timers and tables, and shares nothing
// with the others. Memory serves reads, and the store is the durable copy.
package engine

import (
	"errors"
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/fake-emr/fake-emr/internal/lifecycle"
	"github.com/fake-emr/fake-emr/internal/scenario"
	"github.com/fake-emr/fake-emr/internal/state"
)

// ErrClosed is returned for work that arrives after Close.
var ErrClosed = errors.New("the server is shutting down")

// Options configure an Engine.
type Options struct {
	lifecycle.Settings
	// DataDir holds the store. Empty keeps everything in memory.
	DataDir string
	Seed    uint64
	// Rules are given to every account, at first and after a reset.
	Rules []scenario.Rule
	// Kinds has a nil pointer of every type of resource that may be stored.
	Kinds []lifecycle.Resource
	// Observe, if set, is told what happened, in order, once it is durable. It must not block for long.
	Observe func(Effects)
}

// Engine is a set of accounts.
type Engine struct {
	options Options
	kinds   map[string]reflect.Type
	store   *state.Store // nil in memory
	outbox  *outbox      // nil without an observer

	mu       sync.RWMutex
	accounts map[string]*Tx
	closed   bool
}

// Open loads the store, if there is one. Call Start before anything else.
func Open(options Options) (*Engine, error) {
	e := &Engine{options: options, kinds: map[string]reflect.Type{}, accounts: map[string]*Tx{}}
	for _, kind := range options.Kinds {
		e.kinds[kind.Kind()] = reflect.TypeOf(kind).Elem()
	}
	if options.DataDir != "" {
		var err error
		e.store, err = state.Open(options.DataDir, func(id string, rows []state.Row) error {
			return e.account(id).load(rows)
		})
		if err != nil {
			return nil, err
		}
	}
	if options.Observe != nil {
		e.outbox = newOutbox(e)
	}
	return e, nil
}

// Start lets time pass for the accounts that were loaded.
func (e *Engine) Start() error {
	for _, tx := range e.all() {
		tx.mu.Lock()
		tx.recoverAll()
		tx.mu.Unlock()
		if err := tx.do("", "", nil); err != nil {
			return err
		}
	}
	return nil
}

// Do runs fn under the account's lock, after everything that is due, and returns once the
// account's changes are durable. fn must not block, and must change nothing if it fails.
func (e *Engine) Do(account, region, operation string, fn func(*Tx) error) error {
	return e.account(account).do(region, operation, fn)
}

// Accounts lists the accounts that have been used.
func (e *Engine) Accounts() []string {
	e.mu.RLock()
	defer e.mu.RUnlock()
	return slices.Sorted(maps.Keys(e.accounts))
}

func (e *Engine) all() []*Tx {
	e.mu.RLock()
	defer e.mu.RUnlock()
	return slices.Collect(maps.Values(e.accounts))
}

func (e *Engine) account(id string) *Tx {
	e.mu.RLock()
	tx := e.accounts[id]
	e.mu.RUnlock()
	if tx != nil {
		return tx
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if tx = e.accounts[id]; tx == nil {
		tx = newTx(e, id)
		tx.closed = e.closed
		e.accounts[tx.Account] = tx
	}
	return tx
}

func (e *Engine) wait(t state.Ticket) error {
	if e.store == nil {
		return nil
	}
	return e.store.Wait(t)
}

// Store returns the store, or nil in memory.
func (e *Engine) Store() *state.Store { return e.store }

// Close stops all timers, delivers the last effects and closes the store.
func (e *Engine) Close() error {
	e.mu.Lock()
	again := e.closed
	e.closed = true
	e.mu.Unlock()
	if again {
		return nil
	}
	for _, tx := range e.all() {
		tx.close()
	}
	if e.outbox != nil {
		e.outbox.close()
	}
	if e.store == nil {
		return nil
	}
	return e.store.Close()
}

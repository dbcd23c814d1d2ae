package engine

import (
	"cmp"
	"hash/fnv"
	"strings"
	"sync"
	"time"

	"github.com/fake-emr/fake-emr/internal/lifecycle"
	"github.com/fake-emr/fake-emr/internal/state"
)

// Tx is an account, as seen by whoever holds its lock.
type Tx struct {
	*lifecycle.Env
	contents

	engine   *Engine
	mu       sync.Mutex
	closed   bool
	revision uint64

	indexed int                  // how many of Touched the tables have seen
	dirty   []lifecycle.Resource // settled, and not yet queued for the store
	wiped   bool                 // the stored rows are to be dropped first
	stored  ledger               // as last queued
	ticket  state.Ticket

	alarm    *time.Timer
	alarmFor lifecycle.Time // in wall time

	events Ring[lifecycle.Event]
	news   chan struct{} // closed at the next event, if anyone is waiting
	unsent []Event       // collected, and not yet given to the observer
}

// contents is what a reset or an import replaces, along with the Env's ids, rules and time.
type contents struct {
	tables map[tableKey]*table
	timers timers
	// offset is how far simulated time is ahead of the wall clock.
	offset lifecycle.Time
}

func newTx(e *Engine, id string) *Tx {
	tx := &Tx{engine: e, events: Ring[lifecycle.Event]{Limit: MaxEvents}}
	tx.Env = &lifecycle.Env{Settings: e.options.Settings, Account: strings.Clone(id)}
	tx.empty()
	tx.stored = tx.ledger()
	return tx
}

// empty makes the account as new.
func (tx *Tx) empty() {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(tx.Account)) // a hash does not fail
	// The salt stays below 2^53 so that it survives JSON tools that hold numbers as floats.
	salt := lifecycle.Mix(lifecycle.Mix(tx.engine.options.Seed)^hash.Sum64()) >> 11

	*tx.Env = lifecycle.Env{Settings: tx.Settings, Account: tx.Account, Now: wallClock(), IDs: lifecycle.IDs{Salt: salt, Last: rulesKey}}
	tx.Rules.UseFile(tx.engine.options.Rules)
	tx.contents = contents{tables: map[tableKey]*table{}, timers: newTimers()}
	tx.indexed, tx.dirty = 0, nil
	tx.revision++
}

// Revision changes whenever a resource does, and when the clock is paused or resumed.
func (tx *Tx) Revision() uint64 { return tx.revision }

// Reset makes the account as new: no resources or events, the wall clock, and the start-up rules.
func (tx *Tx) Reset() {
	tx.empty()
	tx.events.Clear()
	tx.wiped = true
}

func (tx *Tx) do(region, operation string, fn func(*Tx) error) error {
	ticket, err := tx.locked(region, operation, fn)
	// A read waits too: what it saw may be another request's change.
	return cmp.Or(tx.engine.wait(ticket), err)
}

func (tx *Tx) locked(region, operation string, fn func(*Tx) error) (ticket state.Ticket, err error) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if tx.closed {
		return 0, ErrClosed
	}
	tx.Operation = ""
	tx.runUntil(tx.clock())
	if fn != nil {
		tx.Region, tx.Operation = region, operation
		err = fn(tx)
		tx.Settle()
	}
	tx.persist()
	tx.publish()
	tx.setAlarm()
	return tx.ticket, err
}

// Settle advances everything that was touched until all is at rest. Do calls it at the end; a
// handler calls it to see the consequences of a change within the same request.
func (tx *Tx) Settle() {
	if len(tx.Touched) == 0 {
		return
	}
	tx.revision++
	region := tx.Region
	for i := 0; i < len(tx.Touched); i++ { //nolint:intrange // the list grows as machines touch one another
		r := tx.Touched[i]
		row := r.Base()
		if m, ok := r.(lifecycle.Machine); ok && !row.Engine.Removed {
			tx.Region = row.Region
			due, expiring := tx.Env.Settle(m)
			tx.timers.set(r, due, expiring)
		}
		row.Engine.Queued = false
		tx.index(r)
		if tx.engine.store != nil && !row.Engine.Dirty {
			row.Engine.Dirty = true
			tx.dirty = append(tx.dirty, r)
		}
	}
	tx.Touched, tx.indexed, tx.Region = recycle(tx.Touched), 0, region
}

// recycle empties a scratch list, and lets go of it if one large command has blown it up.
func recycle[T any](list []T) []T {
	if cap(list) > 1024 {
		return nil
	}
	clear(list)
	return list[:0]
}

func (tx *Tx) recoverAll() {
	tx.each(func(r lifecycle.Resource) {
		if recoverer, ok := r.(lifecycle.Recoverer); ok {
			tx.Region = r.Base().Region
			recoverer.Recover(tx.Env)
		}
	})
	tx.Settle()
}

func (tx *Tx) close() {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	tx.closed = true
	if tx.alarm != nil {
		tx.alarm.Stop()
	}
	tx.announce()
}

package engine

import (
	"fmt"
	"time"

	"github.com/tidwall/btree"

	"github.com/fake-emr/fake-emr/internal/lifecycle"
)

const (
	// MaxAdvance is the longest single move of the clock.
	MaxAdvance = 366 * lifecycle.Day
	// maxAhead keeps timestamps within what clients and time.Duration can hold.
	maxAhead = 100 * 365 * lifecycle.Day
)

// timers orders the account's machines by when they are due. Expiries are kept apart, so that
// "the next event" is never the loss of a resource.
type timers struct{ events, expiries *btree.BTreeG[entry] }

func newTimers() timers { return timers{newIndex(), newIndex()} }

func (t timers) of(row *lifecycle.Row) *btree.BTreeG[entry] {
	if row.Expiring {
		return t.expiries
	}
	return t.events
}

func (t timers) set(r lifecycle.Resource, due lifecycle.Time, expiring bool) {
	row := r.Base()
	if row.Due == due && row.Expiring == expiring {
		return
	}
	if row.Due != 0 {
		t.of(row).Delete(entry{at: row.Due, seq: row.Seq})
	}
	row.Due, row.Expiring = due, expiring
	t.insert(r)
}

func (t timers) insert(r lifecycle.Resource) {
	if row := r.Base(); row.Due != 0 {
		t.of(row).Set(entry{at: row.Due, seq: row.Seq, resource: r})
	}
}

func (t timers) first() (entry, bool) {
	event, hasEvent := t.events.Min()
	if expiry, ok := t.expiries.Min(); ok && (!hasEvent || expiry.less(event)) {
		return expiry, true
	}
	return event, hasEvent
}

func wallClock() lifecycle.Time { return lifecycle.Time(time.Now().UnixMilli()) }

// clock returns simulated time, which never goes back even if the wall clock does.
func (tx *Tx) clock() lifecycle.Time {
	if tx.Paused {
		return tx.Now
	}
	return max(tx.Now, wallClock()+tx.offset)
}

// runUntil fires timers in order, each at its own due time, so that one long jump equals many short ones.
func (tx *Tx) runUntil(end lifecycle.Time) {
	for {
		next, ok := tx.timers.first()
		if !ok || next.at > end {
			break
		}
		tx.Now = max(tx.Now, next.at)
		tx.Touch(next.resource)
		tx.Settle()
		tx.collectEvents()
	}
	tx.Now = end
}

// setAlarm arranges for the first timer to fire even if no request comes.
func (tx *Tx) setAlarm() {
	next, ok := tx.timers.first()
	wall := next.at - tx.offset
	if !ok || tx.Paused || tx.alarmFor != 0 && tx.alarmFor <= wall {
		return // an alarm that rings early or for nothing is harmless
	}
	tx.alarmFor = wall
	wait := min(wall-wallClock(), lifecycle.Time(MaxAdvance.Milliseconds())).Sub(0)
	if tx.alarm != nil {
		tx.alarm.Reset(wait)
		return
	}
	tx.alarm = time.AfterFunc(wait, func() {
		// A failed commit is reported by the store, and there is no caller to tell.
		_ = tx.do("", "", func(tx *Tx) error { tx.alarmFor = 0; return nil })
	})
}

// Pause stops simulated time.
func (tx *Tx) Pause() {
	tx.Paused = true
	tx.revision++
}

// Resume lets simulated time go on from where it stands.
func (tx *Tx) Resume() {
	if tx.Paused {
		tx.Paused, tx.offset = false, tx.Now-wallClock()
		tx.revision++
	}
}

// Advance moves simulated time on, through everything that falls due.
func (tx *Tx) Advance(by time.Duration) error {
	switch {
	case by < 0 || by > MaxAdvance:
		return fmt.Errorf("the clock moves forward only, by at most %s (366 days) at a time", MaxAdvance)
	case tx.Now.Add(by) > wallClock().Add(maxAhead):
		return fmt.Errorf("the clock cannot be more than %d years ahead", maxAhead/(365*lifecycle.Day))
	}
	tx.jump(tx.Now.Add(by))
	return nil
}

func (tx *Tx) jump(to lifecycle.Time) {
	tx.offset += to - tx.Now
	tx.runUntil(to)
}

// NextDue returns when something other than an expiry is next due, or zero.
func (tx *Tx) NextDue() lifecycle.Time {
	next, _ := tx.timers.events.Min()
	return next.at
}

// AdvanceToEvent moves the clock to the next event, and reports whether one came.
func (tx *Tx) AdvanceToEvent() bool {
	tx.collectEvents()
	seen, limit := tx.events.Last(), tx.Now.Add(MaxAdvance)
	for due := tx.NextDue(); due != 0 && due <= limit && tx.events.Last() == seen; due = tx.NextDue() {
		tx.jump(due)
	}
	return tx.events.Last() != seen
}

package engine

import (
	"sync"

	"github.com/fake-emr/fake-emr/internal/lifecycle"
	"github.com/fake-emr/fake-emr/internal/state"
)

// MaxEvents is how many events an account keeps. They are kept in memory only.
const MaxEvents = 20_000

// Event is a transition with its place in the account's sequence.
type Event struct {
	lifecycle.Event
	Account string
	Seq     uint64
}

// Effects is what one request or one moment did, for the world outside the engine.
type Effects struct {
	Account string
	// Reset says that the account's earlier contents are gone. It comes before the rest.
	Reset  bool
	Events []Event
	Jobs   []lifecycle.Job
}

// EventsAfter returns the kept events that follow number n, how many after n are no longer
// kept, and a channel that is closed when there are more or the engine closes.
func (tx *Tx) EventsAfter(n uint64) (events []Event, dropped uint64, more <-chan struct{}) {
	tx.collectEvents()
	if tx.news == nil {
		tx.news = make(chan struct{})
	}
	return tx.eventsAfter(n), tx.events.Dropped(n), tx.news
}

// LastEvent is the number of the newest event.
func (tx *Tx) LastEvent() uint64 { return tx.events.Last() + uint64(len(tx.Events)) }

func (tx *Tx) eventsAfter(n uint64) (events []Event) {
	for seq, event := range tx.events.After(n) {
		events = append(events, Event{event, tx.Account, seq})
	}
	return events
}

func (tx *Tx) collectEvents() {
	if len(tx.Events) == 0 {
		return
	}
	for _, event := range tx.Events {
		tx.events.Push(event)
		if tx.engine.outbox != nil {
			tx.unsent = append(tx.unsent, Event{event, tx.Account, tx.events.Last()})
		}
	}
	tx.Events = recycle(tx.Events)
	tx.announce()
}

func (tx *Tx) announce() {
	if tx.news != nil {
		close(tx.news)
		tx.news = nil
	}
}

// publish ends a turn: it hands what happened to the observer.
func (tx *Tx) publish() {
	tx.collectEvents()
	if box := tx.engine.outbox; box != nil && (tx.wiped || len(tx.unsent)+len(tx.Jobs) > 0) {
		box.put(parcel{tx.ticket, Effects{tx.Account, tx.wiped, tx.unsent, tx.Jobs}})
	}
	if tx.wiped {
		tx.announce()
	}
	tx.wiped, tx.unsent, tx.Jobs = false, nil, nil
}

type parcel struct {
	ticket  state.Ticket
	effects Effects
}

// outbox carries effects out from under the account locks, in order, and only once they are
// durable: work that a crash would forget is never started.
type outbox struct {
	mu      sync.Mutex
	parcels []parcel
	wake    chan struct{}
	done    chan struct{}
}

func newOutbox(e *Engine) *outbox {
	box := &outbox{wake: make(chan struct{}, 1), done: make(chan struct{})}
	go func() {
		defer close(box.done)
		for range box.wake {
			for _, p := range box.take() {
				if e.wait(p.ticket) == nil {
					e.options.Observe(p.effects)
				}
			}
		}
	}()
	return box
}

func (box *outbox) put(p parcel) {
	box.mu.Lock()
	box.parcels = append(box.parcels, p)
	box.mu.Unlock()
	select {
	case box.wake <- struct{}{}:
	default:
	}
}

func (box *outbox) take() (parcels []parcel) {
	box.mu.Lock()
	defer box.mu.Unlock()
	parcels, box.parcels = box.parcels, nil
	return parcels
}

func (box *outbox) close() {
	close(box.wake)
	<-box.done
}

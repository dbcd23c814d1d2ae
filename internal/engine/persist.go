package engine

import (
	"bytes"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"unique"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"

	"github.com/fake-emr/fake-emr/internal/lifecycle"
	"github.com/fake-emr/fake-emr/internal/scenario"
	"github.com/fake-emr/fake-emr/internal/state"
)

// A stored row is its kind, a space, and its JSON. An account's first two rows are its own.
const (
	ledgerKey, ledgerKind = 0, "ledger"
	rulesKey, rulesKind   = 1, "rules"
)

// ledger is an account's id counter and clock.
type ledger struct {
	IDs    lifecycle.IDs
	Offset lifecycle.Time
	Paused bool
	Now    lifecycle.Time
}

// ledger returns what must be stored when it changes: a running clock's offset, or a paused one's time.
func (tx *Tx) ledger() ledger {
	if tx.Paused {
		return ledger{IDs: tx.IDs, Paused: true, Now: tx.Now}
	}
	return ledger{IDs: tx.IDs, Offset: tx.offset}
}

// rowFormat leaves out zero members, which keeps nil apart from empty.
var rowFormat = json.JoinOptions(
	json.OmitZeroStructFields(true), json.FormatNilSliceAsNull(true), json.FormatNilMapAsNull(true),
	jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true),
)

func encodeRow(key uint64, kind string, v any) state.Row {
	data, err := json.Marshal(v, rowFormat)
	if err != nil {
		panic(fmt.Errorf("a %s row cannot be encoded: %w", kind, err)) // a fault in its type, not in its data
	}
	const sumRoom = 4 // the store appends a checksum
	value := make([]byte, 0, len(kind)+1+len(data)+sumRoom)
	return state.Row{Key: key, Value: append(append(append(value, kind...), ' '), data...)}
}

func (tx *Tx) ledgerRow() state.Row {
	current := tx.ledger()
	current.Now = tx.Now
	return encodeRow(ledgerKey, ledgerKind, current)
}

// persist queues what has changed as one batch.
func (tx *Tx) persist() {
	if tx.engine.store == nil {
		return
	}
	batch := state.Batch{Account: tx.Account, Wipe: tx.wiped}
	if current := tx.ledger(); current != tx.stored || tx.wiped {
		tx.stored = current
		batch.Rows = append(batch.Rows, tx.ledgerRow())
	}
	if tx.Rules.Changed {
		tx.Rules.Changed = false
		batch.Rows = append(batch.Rows, encodeRow(rulesKey, rulesKind, &tx.Rules))
	}
	for _, r := range tx.dirty {
		row := r.Base()
		row.Engine.Dirty = false
		if row.Engine.Removed {
			batch.Rows = append(batch.Rows, state.Row{Key: row.Seq})
		} else {
			batch.Rows = append(batch.Rows, encodeRow(row.Seq, r.Kind(), r))
		}
	}
	tx.dirty = recycle(tx.dirty)
	if len(batch.Rows) > 0 {
		tx.ticket = tx.engine.store.Enqueue(batch)
	}
}

// image is an account's rows, decoded and linked.
type image struct {
	ledger    *ledger
	rules     scenario.Set
	resources []lifecycle.Resource
}

func (e *Engine) decode(rows []state.Row) (*image, error) {
	img := &image{resources: make([]lifecycle.Resource, len(rows))}
	err := inParallel(len(rows), func(i int) (err error) {
		if img.resources[i], err = e.decodeRow(img, rows[i]); err != nil {
			return fmt.Errorf("row %d: %w", rows[i].Key, err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	img.resources = slices.DeleteFunc(img.resources, func(r lifecycle.Resource) bool { return r == nil })
	return img, img.link()
}

// inParallel calls fn for 0 to n-1, a stretch on each core.
func inParallel(n int, fn func(i int) error) error {
	var group errgroup.Group
	size := n/runtime.GOMAXPROCS(0) + 1
	for start := 0; start < n; start += size {
		group.Go(func() (err error) {
			for i := start; i < min(start+size, n) && err == nil; i++ {
				err = fn(i)
			}
			return err
		})
	}
	return group.Wait()
}

func (e *Engine) decodeRow(img *image, row state.Row) (lifecycle.Resource, error) {
	kind, data, _ := bytes.Cut(row.Value, []byte(" "))
	switch row.Key {
	case ledgerKey:
		return nil, json.Unmarshal(data, &img.ledger, rowFormat)
	case rulesKey:
		return nil, json.Unmarshal(data, &img.rules, rowFormat)
	}
	t, ok := e.kinds[string(kind)]
	if !ok {
		return nil, fmt.Errorf("unknown kind %q", kind)
	}
	r, _ := reflect.New(t).Interface().(lifecycle.Resource)
	err := json.Unmarshal(data, r, rowFormat)
	base := r.Base()
	base.Seq, base.Region = row.Key, unique.Make(base.Region).Value()
	return r, err
}

func (img *image) link() error {
	for i, r := range img.resources {
		parent := r.Base().Parent
		guest, isGuest := r.(lifecycle.Guest)
		if isGuest {
			parent = guest.HostSeq()
		}
		if parent == 0 {
			continue
		}
		at, found := slices.BinarySearchFunc(img.resources[:i], parent, compareSeq)
		if !found && !isGuest {
			return fmt.Errorf("row %d has lost its parent", r.Base().Seq)
		}
		if child, ok := r.(lifecycle.Child); ok && found {
			child.Attach(img.resources[at])
		}
	}
	return nil
}

func compareSeq(r lifecycle.Resource, seq uint64) int { return int(int64(r.Base().Seq - seq)) }

// install replaces the account's contents.
func (tx *Tx) install(img *image) {
	tx.empty()
	if l := img.ledger; l != nil {
		tx.IDs, tx.offset, tx.Paused, tx.Now = l.IDs, l.Offset, l.Paused, l.Now
	}
	tx.stored, tx.Rules = tx.ledger(), img.rules
	tx.Rules.UseFile(tx.engine.options.Rules)
	for _, r := range img.resources {
		tx.index(r)
		tx.timers.insert(r)
	}
}

func (tx *Tx) load(rows []state.Row) error {
	img, err := tx.engine.decode(rows)
	if err == nil {
		tx.install(img)
	}
	return err
}

// Reload replaces every account's memory with what the store holds. Tests call it between
// requests, so that a change that was not stored shows up as a wrong answer.
func (e *Engine) Reload() error {
	for _, tx := range e.all() {
		if err := tx.reload(); err != nil {
			return err
		}
	}
	return nil
}

func (tx *Tx) reload() error {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if err := tx.engine.wait(tx.ticket); err != nil {
		return err
	}
	tx.empty()
	return tx.engine.store.Read(func(account string, rows []state.Row) error {
		if account != tx.Account {
			return nil
		}
		return tx.load(rows)
	})
}

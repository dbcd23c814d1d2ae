package engine

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fake-emr/fake-emr/internal/lifecycle"
	"github.com/fake-emr/fake-emr/internal/state"
)

// Snapshot is one account's resources, clock and rules, as a JSON document.
type Snapshot struct {
	Format int           `json:"format"`
	Rows   []SnapshotRow `json:"rows"`
	// Checksum covers the rows' meaning, not their layout. The state machines trust their own
	// rows, so an edited snapshot is refused.
	Checksum string `json:"checksum"`
}

// SnapshotRow is one stored row.
type SnapshotRow struct {
	Key  uint64         `json:"key"`
	Kind string         `json:"kind"`
	Data jsontext.Value `json:"data"`
}

// Export returns a snapshot of the account.
func (e *Engine) Export(account string) (*Snapshot, error) {
	var rows []state.Row
	err := e.Do(account, "", "", func(tx *Tx) error {
		rows = append(rows, tx.ledgerRow(), encodeRow(rulesKey, rulesKind, &tx.Rules))
		tx.each(func(r lifecycle.Resource) { rows = append(rows, encodeRow(r.Base().Seq, r.Kind(), r)) })
		return nil
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(rows, func(a, b state.Row) int { return int(int64(a.Key - b.Key)) })
	s := &Snapshot{Format: state.Format, Rows: make([]SnapshotRow, len(rows))}
	for i, row := range rows {
		kind, data, _ := bytes.Cut(row.Value, []byte(" "))
		s.Rows[i] = SnapshotRow{row.Key, string(kind), data}
	}
	s.Checksum, err = s.canonicalise()
	return s, err
}

// canonicalise rewrites the rows in RFC 8785's form, integers kept exact, and returns their checksum.
func (s *Snapshot) canonicalise() (string, error) {
	err := inParallel(len(s.Rows), func(i int) error { return s.Rows[i].Data.Canonicalize(jsontext.CanonicalizeRawInts(false)) })
	hash := sha256.New()
	for _, row := range s.Rows {
		_, _ = fmt.Fprintf(hash, "%d %s %s\n", row.Key, row.Kind, []byte(row.Data)) // a hash does not fail
	}
	return hex.EncodeToString(hash.Sum(nil)), err
}

// ErrBadSnapshot marks a snapshot that was refused.
var ErrBadSnapshot = errors.New("the snapshot cannot be imported")

// Import replaces the account's contents. The clock goes on from the moment of the export, so
// a snapshot does not age on the shelf.
func (e *Engine) Import(account string, s *Snapshot) error {
	img, err := e.open(s)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrBadSnapshot, err)
	}
	return e.Do(account, "", "", func(tx *Tx) error {
		tx.Reset()
		tx.install(img)
		tx.offset, tx.Rules.Changed = tx.Now-wallClock(), true
		for _, r := range img.resources {
			tx.Touch(r)
		}
		tx.recoverAll()
		return nil
	})
}

func (e *Engine) open(s *Snapshot) (*image, error) {
	if s.Format < 1 || s.Format > state.Format {
		return nil, fmt.Errorf("it has format %d and this fake-emr reads 1 to %d", s.Format, state.Format)
	}
	if sum, err := s.canonicalise(); err != nil || sum != s.Checksum {
		return nil, errors.New("its checksum does not match, so it was edited or damaged")
	}
	rows := make([]state.Row, len(s.Rows))
	for i, row := range s.Rows {
		rows[i] = state.Row{Key: row.Key, Value: slices.Concat([]byte(row.Kind+" "), row.Data)}
	}
	return e.decode(rows)
}

package state

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// Batch is a set of changes to one account that reaches the disk whole or not at all.
type Batch struct {
	Account string
	Wipe    bool  // drop the account's rows first
	Rows    []Row // a nil Value deletes the row
}

// Ticket is a place in the commit queue. The zero Ticket is always durable.
type Ticket uint64

// queue does group commit with no goroutine or timer: whoever waits while no commit is under
// way commits everything queued, and the rest wait for that.
type queue struct {
	durable atomic.Uint64
	failed  chan struct{}

	mu         sync.Mutex
	done       sync.Cond
	pending    []Batch
	issued     Ticket
	committing bool
	err        error
}

func (q *queue) init() {
	q.done.L = &q.mu
	q.failed = make(chan struct{})
}

// Enqueue takes ownership of the batches and returns the ticket to Wait for. It never blocks on the disk.
func (s *Store) Enqueue(batches ...Batch) Ticket {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pending = append(s.pending, batches...)
	s.issued += Ticket(len(batches))
	return s.issued
}

// Wait returns once everything up to t is on disk. After one commit fails, no later ticket succeeds.
func (s *Store) Wait(t Ticket) error {
	if s.durable.Load() >= uint64(t) {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.durable.Load() < uint64(t) {
		switch {
		case s.err != nil:
			return s.err
		case s.committing:
			s.done.Wait()
		default:
			s.lead()
		}
	}
	return nil
}

// Failed is closed when a commit has failed. Memory is then ahead of the disk, and serving must stop.
func (s *Store) Failed() <-chan struct{} { return s.failed }

func (s *Store) lead() {
	batches, upTo := s.pending, s.issued
	s.pending, s.committing = nil, true
	s.mu.Unlock()
	err := guard(func() error {
		return s.db.Update(func(tx *bolt.Tx) error { return write(tx, batches) })
	})
	s.mu.Lock()
	s.committing = false
	if err != nil {
		s.err = fmt.Errorf("cannot write to %s: %w", s.db.Path(), err)
		close(s.failed)
	} else {
		s.durable.Store(uint64(upTo))
	}
	s.done.Broadcast()
}

func write(tx *bolt.Tx, batches []Batch) error {
	if tx.Bucket([]byte(metaBucket)) == nil {
		meta, err := tx.CreateBucket([]byte(metaBucket))
		if err != nil {
			return err
		}
		if err := meta.Put([]byte(formatKey), []byte(strconv.Itoa(Format))); err != nil {
			return err
		}
	}
	for _, batch := range batches {
		if err := writeBatch(tx, batch); err != nil {
			return err
		}
	}
	return nil
}

func writeBatch(tx *bolt.Tx, batch Batch) error {
	name := []byte(accountPrefix + batch.Account)
	if batch.Wipe {
		if err := tx.DeleteBucket(name); err != nil && !errors.Is(err, bolterrors.ErrBucketNotFound) {
			return err
		}
	}
	b, err := tx.CreateBucketIfNotExists(name)
	if err != nil {
		return err
	}
	b.FillPercent = 0.9 // keys only append
	var key [8]byte
	for _, row := range batch.Rows {
		binary.BigEndian.PutUint64(key[:], row.Key)
		if row.Value == nil {
			err = b.Delete(key[:])
		} else {
			err = b.Put(key[:], binary.BigEndian.AppendUint32(row.Value, checksum(key[:], row.Value)))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Package state keeps rows of bytes durable in one bbolt file. It knows nothing of EMR.
package state

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

const (
	// Format is the version of the store's layout and of the rows in it.
	Format = 1
	// FileName is the store's file within the data folder.
	FileName = "state.db"

	metaBucket    = "meta"
	formatKey     = "format"
	accountPrefix = "account/"
	sumSize       = 4
)

// Row is one stored value. Keys are sequential within an account, so new rows append.
type Row struct {
	Key   uint64
	Value []byte
}

// Loader receives every row of one account in key order. The values are valid only during the call.
type Loader func(account string, rows []Row) error

// Store is an open store file.
type Store struct {
	db *bolt.DB
	queue
}

// Open opens or creates the store in dir and hands its contents to load. A store that is locked,
// damaged or too new is refused before anything is written to it.
func Open(dir string, load Loader) (*Store, error) {
	path := filepath.Join(dir, FileName)
	if err := makeFolder(dir); err != nil {
		return nil, fmt.Errorf("cannot create the data folder: %w", err)
	}
	s := &Store{}
	s.init()
	err := guard(func() (err error) {
		// bbolt tries the lock every 50 ms, so this allows for a predecessor that is just exiting.
		if s.db, err = bolt.Open(path, 0o600, &bolt.Options{Timeout: 250 * time.Millisecond, FreelistType: bolt.FreelistMapType}); err != nil {
			return err
		}
		return s.Read(load)
	})
	if err == nil {
		return s, nil
	}
	if s.db != nil {
		_ = s.db.Close() // nothing was written
	}
	var newer newerError
	var system *os.PathError
	switch {
	case errors.Is(err, bolterrors.ErrTimeout):
		return nil, fmt.Errorf("%s is locked by another fake-emr; stop that one, or pass another --data-dir or --in-memory", path)
	case errors.As(err, &newer):
		return nil, fmt.Errorf("%s has format %d and this fake-emr reads up to format %d; upgrade fake-emr", path, int(newer), Format)
	case errors.As(err, &system):
		return nil, fmt.Errorf("cannot open the store: %w", err)
	}
	return nil, fmt.Errorf("%s is damaged (%w) and was left untouched; restore it, or move it away to start empty", path, err)
}

// makeFolder creates dir so that git ignores it. A folder that holds the user's own files is left alone.
func makeFolder(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	if err != nil || len(entries) > 0 {
		return err
	}
	return os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o600)
}

// guard turns the panics and memory faults with which bbolt meets a damaged file into errors.
func guard(fn func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("%v", r)
		}
	}()
	return fn()
}

type newerError int

func (newerError) Error() string { return "the store is newer than this program" }

// Read hands what has been committed to load, an account at a time.
func (s *Store) Read(load Loader) error {
	return s.db.View(func(tx *bolt.Tx) error {
		if err := checkFormat(tx); err != nil {
			return err
		}
		return tx.ForEach(func(name []byte, b *bolt.Bucket) error {
			account, ok := strings.CutPrefix(string(name), accountPrefix)
			if !ok {
				return nil
			}
			rows, err := readRows(b)
			if err != nil {
				return err
			}
			return load(account, rows)
		})
	})
}

func checkFormat(tx *bolt.Tx) error {
	info, err := os.Stat(tx.DB().Path())
	if err != nil {
		return err
	}
	if info.Size() < tx.Size() {
		return errors.New("the file is cut short")
	}
	if first, _ := tx.Cursor().First(); first == nil {
		return nil // new: the first commit stamps it
	}
	meta := tx.Bucket([]byte(metaBucket))
	if meta == nil {
		return errors.New("it is not a fake-emr store")
	}
	format, err := strconv.Atoi(string(meta.Get([]byte(formatKey))))
	if err != nil || format < 1 {
		return errors.New("its format version is unreadable")
	}
	if format > Format {
		return newerError(format)
	}
	return nil
}

func readRows(b *bolt.Bucket) (rows []Row, err error) {
	err = b.ForEach(func(k, v []byte) error {
		end := len(v) - sumSize
		if len(k) != 8 || end < 0 || checksum(k, v[:end]) != binary.BigEndian.Uint32(v[end:]) {
			return fmt.Errorf("row %x fails its checksum", k)
		}
		rows = append(rows, Row{binary.BigEndian.Uint64(k), v[:end]})
		return nil
	})
	return rows, err
}

// checksum covers each row, because bbolt checks only its own meta pages.
func checksum(key, value []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(key), crc32.IEEETable, value)
}

// BytesWritten reports the size of all pages that commits have written, meta pages aside.
func (s *Store) BytesWritten() int64 {
	stats := s.db.Stats()
	return stats.TxStats.GetPageAlloc()
}

// Close commits what is queued and releases the file.
func (s *Store) Close() error {
	return errors.Join(s.Wait(s.Enqueue()), s.db.Close())
}

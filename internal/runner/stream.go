package runner

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
)

// A stream keeps its beginning and its end, where the exception is.
const (
	headLimit = 8 << 20
	tailLimit = 512 << 10
)

// stream is one log of a process that may still write. Its head is on disk, and its tail in memory until it is sealed.
type stream struct {
	path   string
	report func(error)

	mu          sync.Mutex
	head, total int64
	tail        []byte // the last bytes of total, up to twice tailLimit
	sealed      bool
	news        chan struct{} // closed at the next change, if anyone is waiting
}

// Write never fails: a full disk must not break the job's pipe.
func (s *stream) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if room := headLimit - s.head; room > 0 && s.head == s.total {
		s.head += s.store(p[:min(int64(len(p)), room)])
	}
	s.total += int64(len(p))
	if s.tail = append(s.tail, p...); len(s.tail) > 2*tailLimit {
		s.tail = append(s.tail[:0], s.tail[len(s.tail)-tailLimit:]...)
	}
	s.announce()
	return len(p), nil
}

// store opens the file each time, so that runs which only wait hold no descriptors.
func (s *stream) store(p []byte) int64 {
	n := 0
	file, err := os.OpenFile(s.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err == nil {
		n, err = file.Write(p)
		_ = file.Close() // nothing is buffered
	}
	if err != nil {
		s.report(err)
	}
	return int64(n)
}

func (s *stream) announce() {
	if s.news != nil {
		close(s.news)
		s.news = nil
	}
}

// since returns what memory has from an offset on, after a line that owns up to any gap.
func (s *stream) since(offset int64) []byte {
	gap := s.total - int64(len(s.tail)) - offset
	if gap <= 0 {
		return slices.Clone(s.tail[-gap:])
	}
	return append(fmt.Appendf(nil, "\nfake-emr: %d bytes are left out here.\n", gap), s.tail...)
}

// end returns the last of the output.
func (s *stream) end() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return string(s.tail)
}

// seal puts the tail on disk, and returns the size of the file.
func (s *stream) seal() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sealed = true
	s.announce()
	rest := s.since(s.head)
	if s.total > 0 && !bytes.HasSuffix(s.tail, []byte("\n")) { // the epilogue follows
		rest, s.tail, s.total = append(rest, '\n'), append(s.tail, '\n'), s.total+1
	}
	if len(rest) == 0 {
		return s.head
	}
	return s.head + s.store(rest)
}

// copy writes what there is and, if follow is set, what comes until the stream is sealed.
func (s *stream) copy(ctx context.Context, w io.Writer, follow bool) error {
	s.mu.Lock()
	offset := s.head
	s.mu.Unlock()
	if err := copyFile(w, s.path, offset); err != nil {
		return err
	}
	for {
		s.mu.Lock()
		if s.news == nil {
			s.news = make(chan struct{})
		}
		text, sealed, news := s.since(offset), s.sealed, s.news
		offset = s.total
		s.mu.Unlock()
		if _, err := w.Write(text); err != nil || sealed || !follow {
			return err
		}
		select {
		case <-news:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// copyFile writes the start of a log. One that was never written to has no file.
func copyFile(w io.Writer, path string, limit int64) error {
	file, err := os.Open(path)
	if os.IsNotExist(err) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(w, io.LimitReader(file, limit))
	return err
}

package main

import (
	"bufio"
	"io"
	"sync"
	"time"
)

// logDelay is how long a line may wait for company. A write for each request would cost more than the request.
const logDelay = 20 * time.Millisecond

// batchedLog is a buffered writer that flushes itself, and costs nothing while idle.
type batchedLog struct {
	mu      sync.Mutex
	out     *bufio.Writer
	waiting bool
}

func newLog(w io.Writer) *batchedLog { return &batchedLog{out: bufio.NewWriterSize(w, 64<<10)} }

func (l *batchedLog) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.waiting {
		l.waiting = true
		time.AfterFunc(logDelay, l.flush)
	}
	return l.out.Write(line)
}

func (l *batchedLog) flush() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.waiting = false
	_ = l.out.Flush() // there is nowhere to report a broken log
}

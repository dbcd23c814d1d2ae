package runner

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/fake-emr/fake-emr/internal/lifecycle"
)

const (
	logsFolder = "spark-logs"
	runsFolder = "spark-runs"
	// Past either limit, the logs of the attempts that ended first are removed.
	maxArchiveBytes   = 512 << 20
	maxArchiveRecords = 10_000
	recordName        = "%s %s %d %d" // account, id, attempt, run
)

func streamNames() []string {
	return []string{lifecycle.Stdout, lifecycle.Stderr, lifecycle.Controller}
}

// archive has the logs of real work, a folder for each attempt.
type archive struct {
	dataDir string
	log     *log.Logger
	limit   int64

	mu      sync.Mutex
	root    string
	records map[attempt]*record // nil until the folder is first needed
	sealed  []*record           // oldest first
	size    int64               // of those
}

type record struct {
	key  attempt
	run  uint32
	dir  string
	size int64
	live map[string]*stream // nil once sealed
}

// path is empty, and so names no file, if the record could not be given a folder.
func (r *record) path(stream string) string {
	if r.dir == "" {
		return ""
	}
	return filepath.Join(r.dir, stream)
}

func newArchive(dataDir string, logger *log.Logger) *archive {
	a := &archive{dataDir: dataDir, root: dataDir, log: logger, limit: maxArchiveBytes}
	if dataDir != "" {
		a.remove(filepath.Join(dataDir, runsFolder)) // what a crash has left
	}
	return a
}

// load reads which logs an earlier start has left.
func (a *archive) load() {
	if a.records != nil {
		return
	}
	a.records = map[attempt]*record{}
	if a.dataDir == "" {
		return
	}
	written := map[*record]int64{}
	entries, _ := os.ReadDir(filepath.Join(a.root, logsFolder)) // there may be none
	for _, entry := range entries {
		r := &record{dir: filepath.Join(a.root, logsFolder, entry.Name())}
		if _, err := fmt.Sscanf(entry.Name(), recordName, &r.key.account, &r.key.id, &r.key.number, &r.run); err != nil {
			continue
		}
		for _, name := range streamNames() {
			if info, err := os.Stat(r.path(name)); err == nil {
				r.size, written[r] = r.size+info.Size(), max(written[r], info.ModTime().UnixNano())
			}
		}
		a.records[r.key], a.sealed, a.size = r, append(a.sealed, r), a.size+r.size
	}
	slices.SortFunc(a.sealed, func(x, y *record) int { return cmp.Compare(written[x], written[y]) })
}

// folder makes a private folder under the data folder, or else under a temporary one.
func (a *archive) folder(kind, name string) (string, error) {
	if a.root == "" {
		root, err := os.MkdirTemp("", "fake-emr-")
		if err != nil {
			return "", err
		}
		a.root = root
	}
	dir := filepath.Join(a.root, kind, name)
	return dir, os.MkdirAll(dir, 0o700)
}

// workspace makes the folder that a process runs in.
func (a *archive) workspace(job lifecycle.Job) (string, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.folder(runsFolder, fmt.Sprintf("%s-%x", filepath.Base(job.ID), job.Run))
}

func (a *archive) add(job lifecycle.Job) *record {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.load()
	r := &record{key: attemptOf(job), run: job.Run, live: map[string]*stream{}}
	var once sync.Once
	report := func(err error) {
		once.Do(func() { a.log.Printf("logs: the output of %s is not all kept: %v", job.ID, err) })
	}
	var err error
	if r.dir, err = a.folder(logsFolder, fmt.Sprintf(recordName, job.Account, filepath.Base(job.ID), job.Attempt, job.Run)); err != nil {
		report(err)
	}
	for _, name := range streamNames() {
		r.live[name] = &stream{path: r.path(name), report: report}
	}
	a.records[r.key] = r
	return r
}

// seal is called once nothing writes to the record.
func (a *archive) seal(r *record) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, s := range r.live {
		r.size += s.seal()
	}
	if r.live = nil; a.records[r.key] != r { // its account was reset
		a.remove(r.dir)
		return
	}
	a.sealed, a.size = append(a.sealed, r), a.size+r.size
	for a.size > a.limit || len(a.sealed) > maxArchiveRecords {
		a.drop(a.sealed[0])
		a.sealed = a.sealed[1:]
	}
}

func (a *archive) drop(r *record) {
	if a.size -= r.size; a.records[r.key] == r {
		delete(a.records, r.key)
	}
	a.remove(r.dir)
}

// forget removes an account's logs. Those still being written go when they are sealed.
func (a *archive) forget(account string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.load()
	a.sealed = slices.DeleteFunc(a.sealed, func(r *record) bool {
		if r.key.account == account {
			a.drop(r)
		}
		return r.key.account == account
	})
	for key := range a.records {
		if key.account == account {
			delete(a.records, key)
		}
	}
}

func (a *archive) remove(dir string) {
	if err := os.RemoveAll(dir); err != nil {
		a.log.Printf("spark: %v", err)
	}
}

func (a *archive) copy(ctx context.Context, w io.Writer, job lifecycle.Job, name string, follow bool) (bool, error) {
	a.mu.Lock()
	a.load()
	r := a.records[attemptOf(job)]
	if r == nil || job.Run != 0 && job.Run != r.run {
		a.mu.Unlock()
		return false, nil
	}
	live := r.live[name]
	a.mu.Unlock()
	if live != nil {
		return true, live.copy(ctx, w, follow)
	}
	return true, copyFile(w, r.path(name), math.MaxInt64)
}

func (a *archive) close() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.dataDir != "" || a.root == "" {
		return nil
	}
	return os.RemoveAll(a.root)
}

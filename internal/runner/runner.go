// Package runner is where work meets the world outside the simulation: it runs Spark, keeps the
// output, and writes logs to S3. Only the command imports it, because it brings in the S3 SDK.
package runner

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/fake-emr/fake-emr/internal/engine"
	"github.com/fake-emr/fake-emr/internal/lifecycle"
)

// exitPatience is how long a process has between SIGTERM and SIGKILL, unless its cancel gave longer.
const exitPatience = 3 * time.Second

// Config is what a Runner works with.
type Config struct {
	// Home is the Spark installation, as CheckSpark returned it. Without one, only logs are handled.
	Home string
	// Master defaults to local[*].
	Master string
	// Runs is how many processes run at once.
	Runs int
	// DataDir keeps the logs. Without one, a temporary folder does until Close.
	DataDir string
	// Upstream, which may be nil, serves S3 to these keys.
	Upstream             *url.URL
	AccessKey, SecretKey string
	// Self is the server's own URL. Without an upstream, jobs are pointed there rather than left to find AWS.
	Self string
}

// Needed reports whether there is anything to run or upload, or logs from an earlier start to serve.
func (c Config) Needed() bool {
	if c.Home != "" || c.Upstream != nil {
		return true
	}
	_, err := os.Stat(filepath.Join(c.DataDir, logsFolder))
	return c.DataDir != "" && err == nil
}

// Runner implements server.Runner.
type Runner struct {
	config  Config
	finish  func(lifecycle.Job, lifecycle.Result)
	log     *log.Logger
	archive *archive
	bucket  *bucket   // nil without an upstream
	uploads *uploader // likewise
	running sync.WaitGroup

	mu      sync.Mutex
	live    map[attempt]*run // waiting, or with a process
	waiting []*run
	busy    int
}

// attempt names one try at a step or job run, until its account is reset.
type attempt struct {
	account, id string
	number      int
}

func attemptOf(job lifecycle.Job) attempt { return attempt{job.Account, job.ID, job.Attempt} }

// run is an attempt at real work.
type run struct {
	job    lifecycle.Job
	record *record
	// stopped ends with SIGTERM, and killed, its parent, with SIGKILL.
	stopped, killed context.Context
	stop, kill      context.CancelFunc

	// These are guarded by the runner's lock.
	begun bool
	ended *lifecycle.Job // set if the attempt ended before its process did
}

// New returns a Runner that has touched nothing yet.
func New(config Config) *Runner { return &Runner{config: config, live: map[attempt]*run{}} }

// Start implements server.Runner.
func (r *Runner) Start(finish func(lifecycle.Job, lifecycle.Result), logger *log.Logger) {
	r.finish, r.log, r.archive = finish, logger, newArchive(r.config.DataDir, logger)
	if r.config.Upstream != nil {
		r.bucket = newBucket(r.config)
		r.uploads = newUploader(r.bucket, r.archive, logger)
	}
}

// Observe implements server.Runner.
func (r *Runner) Observe(effects engine.Effects) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if effects.Reset {
		r.killAll(func(x *run) bool { return x.job.Account == effects.Account })
		r.archive.forget(effects.Account)
	}
	for _, job := range effects.Jobs {
		x := r.live[attemptOf(job)]
		switch {
		case job.Phase == lifecycle.JobStarted && job.Real:
			r.enqueue(job)
		case x != nil:
			r.interrupt(x, job)
		case job.Phase == lifecycle.JobEnded:
			r.uploads.add(job)
		}
	}
	r.dispatch()
}

func (r *Runner) enqueue(job lifecycle.Job) {
	x := &run{job: job, record: r.archive.add(job)}
	x.killed, x.kill = context.WithCancel(context.Background())
	x.stopped, x.stop = context.WithCancel(x.killed)
	if len(r.live) >= r.config.Runs {
		x.note("waiting for one of the %d places that --spark-runs allows", r.config.Runs)
	}
	r.live[attemptOf(job)], r.waiting = x, append(r.waiting, x)
}

// interrupt stops a run that is being cancelled, or that has been ended by something other than its process.
func (r *Runner) interrupt(x *run, job lifecycle.Job) {
	patience := max(job.Grace, exitPatience)
	if job.Phase == lifecycle.JobEnded {
		x.ended, patience = &job, exitPatience
	}
	switch {
	case !x.begun:
		r.waiting = slices.DeleteFunc(r.waiting, func(other *run) bool { return other == x })
		r.retire(x)
	case job.Kill:
		x.kill()
	default:
		x.stop()
		time.AfterFunc(patience, x.kill)
	}
}

func (r *Runner) killAll(chosen func(*run) bool) {
	r.waiting = slices.DeleteFunc(r.waiting, chosen)
	for key, x := range r.live {
		if !chosen(x) {
			continue
		}
		delete(r.live, key)
		if x.kill(); !x.begun {
			r.retire(x)
		}
	}
}

func (r *Runner) dispatch() {
	for r.busy < r.config.Runs && len(r.waiting) > 0 {
		x := r.waiting[0]
		r.waiting = slices.Delete(r.waiting, 0, 1)
		r.busy++
		x.begun = true
		r.running.Go(func() { r.conduct(x) })
	}
}

func (r *Runner) conduct(x *run) {
	result := r.execute(x)
	r.mu.Lock()
	interrupted := x.stopped.Err() != nil
	r.retire(x)
	r.busy--
	r.dispatch()
	r.mu.Unlock()
	if !interrupted {
		r.finish(x.job, result)
	}
}

// retire completes the logs of a run that has no process.
func (r *Runner) retire(x *run) {
	x.kill()
	if key := attemptOf(x.job); r.live[key] == x {
		delete(r.live, key)
	}
	r.archive.seal(x.record)
	if x.ended != nil {
		r.uploads.add(*x.ended)
	}
}

// note adds a line to the controller log.
func (x *run) note(format string, args ...any) {
	_, _ = fmt.Fprintf(x.record.live[lifecycle.Controller], "fake-emr: "+format+"\n", args...) // a stream does not fail
}

// Copy implements admin.LogSource.
func (r *Runner) Copy(ctx context.Context, w io.Writer, job lifecycle.Job, stream string, follow bool) (bool, error) {
	return r.archive.copy(ctx, w, job, stream, follow)
}

// Close kills every process, and gives the last uploads a moment.
func (r *Runner) Close() error {
	r.mu.Lock()
	r.killAll(func(*run) bool { return true })
	r.mu.Unlock()
	r.running.Wait()
	r.uploads.close()
	return r.archive.close()
}

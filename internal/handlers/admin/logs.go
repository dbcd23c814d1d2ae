package admin

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/fake-emr/fake-emr/internal/control"
	"github.com/fake-emr/fake-emr/internal/engine"
	"github.com/fake-emr/fake-emr/internal/lifecycle"
	"github.com/fake-emr/fake-emr/internal/lifecycle/application"
)

// handoverPoll is how often a follower asks for the log of work that has started and is still on its way to the runner.
const handoverPoll = 20 * time.Millisecond

// LogSource has the output of work that really ran.
type LogSource interface {
	// Copy writes one stream of an attempt and, if follow is set, goes on until its process ends.
	// It reports whether it has the attempt.
	Copy(ctx context.Context, w io.Writer, job lifecycle.Job, stream string, follow bool) (bool, error)
}

// logs sends one log of a step or job run as text.
func (a *API) logs(r *request) (any, error) {
	l := logReader{request: r, source: a.Logs, stream: cmp.Or(r.URL.Query().Get("stream"), lifecycle.Stdout)}
	attempt, err := r.number("attempt")
	follow, flagErr := r.flag("follow")
	if err = cmp.Or(err, flagErr); err != nil {
		return nil, err
	}
	if l.stream != lifecycle.Stdout && l.stream != lifecycle.Stderr && l.stream != lifecycle.Controller {
		return nil, badRequest("stream must be stdout, stderr or controller, not %.40q", l.stream)
	}
	l.job.Attempt, l.follow = int(attempt), follow
	if err := l.look(); err != nil {
		return nil, err
	}
	r.w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_ = l.send() // the client, the server or the work has gone, and the answer has begun
	return nil, nil
}

// logReader reads one attempt, without counting as a read of it.
type logReader struct {
	*request
	source LogSource
	stream string
	follow bool

	job  lifecycle.Job
	news <-chan struct{}
}

// look brings the job up to date.
func (l *logReader) look() error {
	return act(l.request, "a step or job run", func(tx *engine.Tx, work lifecycle.Worker) error {
		job := lifecycle.JobOf(tx.Env, work)
		if n := l.job.Attempt; n != 0 && n != job.Attempt {
			run, ok := work.(*application.JobRun)
			if !ok || run.AttemptNumbered(n) == nil {
				return control.Errorf(http.StatusNotFound, "%s has no attempt %d", job.ID, n)
			}
			past := run.AttemptNumbered(n)
			job.Attempt, job.Run, job.Phase, job.State = n, 0, lifecycle.JobEnded, past.State
			job.Started, job.Ended, job.Result = past.Started, past.Ended, lifecycle.Result{Message: past.Details}
		}
		if l.job.Started != 0 && job.Started != l.job.Started {
			return conflict("%s has been reset", job.ID)
		}
		if l.job = job; l.follow {
			_, _, l.news = tx.EventsAfter(tx.LastEvent())
		}
		return nil
	})
}

// await returns once the job has ended or is ready, if it is being followed.
func (l *logReader) await(ready func() bool, poll <-chan time.Time) error {
	for !ready() && l.follow && l.job.Phase != lifecycle.JobEnded {
		if _, err := l.Write(nil); err != nil { // sends the headers
			return err
		}
		select {
		case <-l.news:
		case <-poll:
		case <-l.Context().Done():
			return l.Context().Err()
		}
		if err := l.look(); err != nil {
			return err
		}
	}
	return nil
}

func (l *logReader) send() error {
	if err := l.await(func() bool { return l.job.Started != 0 }, nil); err != nil {
		return err
	}
	if l.job.Started == 0 {
		kind := "is simulated"
		if l.job.Real {
			kind = "is for Spark"
		}
		_, err := fmt.Fprintf(l, "fake-emr: %s %s, and has not run. It is %s.\n", l.job.ID, kind, l.job.State)
		return err
	}
	if _, err := io.WriteString(l, l.job.Preface(l.stream)); err != nil {
		return err
	}
	if l.job.Real {
		if err := l.sendOutput(); err != nil {
			return err
		}
	}
	if err := l.await(func() bool { return false }, nil); err != nil {
		return err
	}
	_, err := io.WriteString(l, l.job.Epilogue(l.stream))
	return err
}

func (l *logReader) sendOutput() (err error) {
	found := false
	if l.source != nil {
		poll := time.NewTicker(handoverPoll)
		defer poll.Stop()
		gone := l.await(func() bool {
			found, err = l.source.Copy(l.Context(), l, l.job, l.stream, l.follow)
			return found
		}, poll.C)
		err = cmp.Or(err, gone)
	}
	if !found && err == nil && l.job.Phase == lifecycle.JobEnded {
		_, err = fmt.Fprintf(l, "fake-emr: the output of %s is no longer kept.\n", l.job.ID)
	}
	return err
}

// Write sends text at once, and cuts off a client that leaves it unread.
func (l *logReader) Write(text []byte) (int, error) {
	stream := http.NewResponseController(l.w)
	_ = stream.SetWriteDeadline(time.Now().Add(streamPatience)) // not every writer has one
	n, err := l.w.Write(text)
	if err == nil && l.follow {
		err = stream.Flush()
		_ = stream.SetWriteDeadline(time.Time{})
	}
	return n, err
}

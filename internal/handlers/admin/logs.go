package admin

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/fake-emr/fake-emr/internal/engine"
	"github.com/fake-emr/fake-emr/internal/lifecycle"
)

// LogSource has the output of work that really ran.
type LogSource interface {
	// Copy writes one stream of an attempt and, if follow is set, goes on until the attempt ends.
	Copy(ctx context.Context, w io.Writer, job lifecycle.Job, stream string, follow bool) error
}

// logs sends a step's or job run's stdout or stderr as text.
func (a *API) logs(r *request) (any, error) {
	stream := cmp.Or(r.URL.Query().Get("stream"), "stdout")
	follow, err := r.flag("follow")
	if err != nil {
		return nil, err
	}
	var job lifecycle.Job
	err = act(r, "a step or job run", func(tx *engine.Tx, work lifecycle.Worker) error {
		job = work.Job(tx.Env)
		return nil
	})
	if err != nil {
		return nil, err
	}
	r.w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	if job.Real && a.Logs != nil {
		return nil, a.Logs.Copy(r.Context(), r.w, job, stream, follow)
	}
	_, _ = fmt.Fprintf(r.w, "%s is simulated, and is %s. %s\n", job.ID, job.State, job.Result.Message)
	return nil, nil
}

package server

import (
	"log"

	"github.com/fake-emr/fake-emr/internal/engine"
	"github.com/fake-emr/fake-emr/internal/handlers/admin"
	"github.com/fake-emr/fake-emr/internal/lifecycle"
)

// Runner runs work and writes its logs. It is an interface to keep the S3 SDK out of builds that import emrtest.
type Runner interface {
	admin.LogSource
	// Start is called once the data folder is locked, before any effects. The runner calls finish when a process ends by itself.
	Start(finish func(lifecycle.Job, lifecycle.Result), log *log.Logger)
	Observe(engine.Effects)
	// Close is called after the last effects.
	Close() error
}

// finish ends the attempt with the result, unless something else has ended or replaced it.
func (s *Server) finish(job lifecycle.Job, result lifecycle.Result) {
	// This fails only as the server stops, and the next start then reports the work as orphaned.
	_ = s.engine.Do(job.Account, job.Region, "", func(tx *engine.Tx) error {
		if work, ok := tx.Find(job.ID).(lifecycle.Worker); ok {
			now := lifecycle.JobOf(tx.Env, work)
			if now.Phase == lifecycle.JobStarted && now.Run == job.Run && now.Result == (lifecycle.Result{}) {
				work.Finish(tx.Env, result)
			}
		}
		return nil
	})
}

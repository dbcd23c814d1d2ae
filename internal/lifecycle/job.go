package lifecycle

import (
	"maps"
	"strings"
	"time"
)

// JobPhase is what a Job asks of whoever runs work and writes its logs.
type JobPhase int

// The phases of a Job.
const (
	// JobPending has not started.
	JobPending JobPhase = iota
	// JobStarted is to be run, if it is Real.
	JobStarted
	// JobStopping is being cancelled: its process is to end.
	JobStopping
	// JobEnded is over: any process is to end, and the logs can be written.
	JobEnded
)

// Job describes one attempt at a step or job run to the world outside the simulation.
type Job struct {
	Phase           JobPhase
	Account, Region string
	ID              string // of the step or job run
	ParentID        string // of its cluster or application
	Name            string
	Serverless      bool
	Attempt         int
	Real            bool
	// Run is Work.Run, or zero for an earlier attempt.
	Run uint32
	// Kill asks for SIGKILL at once; otherwise SIGTERM comes first, and SIGKILL after Grace.
	Kill  bool
	Grace time.Duration

	// Jar, MainClass and Args are a step's. For a job run, Args are the entry point and its
	// arguments, or a Hive query, and Parameters is the unparsed text that goes before them.
	Jar, MainClass string
	Args           []string
	Parameters     string
	Hive           bool
	// Conf and Env come from the spark-defaults and spark-env classifications.
	Conf, Env map[string]string

	// LogURI is the s3:// folder for the attempt's log files, ending in a slash, or empty.
	LogURI string
	// NodeLogURI is the same for the primary node of a step's cluster.
	NodeLogURI     string
	Started, Ended Time
	State          string
	Result         Result
}

// Report tells the outside world about a change in a worker's phase.
func (e *Env) Report(w Worker) {
	if e.WantJobs {
		e.Jobs = append(e.Jobs, JobOf(e, w))
	}
}

// JobOf describes a worker's current attempt.
func JobOf(e *Env, w Worker) Job {
	job := w.Job(e)
	if work, ok := w.(interface{ run() uint32 }); ok {
		job.Run = work.run()
	}
	return job
}

// SetPhase derives the phase from the job's times.
func (j *Job) SetPhase(cancelling bool) {
	switch {
	case j.Ended != 0:
		j.Phase = JobEnded
	case cancelling:
		j.Phase = JobStopping
	case j.Started != 0:
		j.Phase = JobStarted
	}
}

// Configure takes in the properties of a classification, or of a nested one as parent/child, if Spark reads it.
func (j *Job) Configure(classification string, properties map[string]string) {
	switch classification {
	case "spark-defaults":
		maps.Copy(j.Conf, properties)
	case "spark-env/export":
		maps.Copy(j.Env, properties)
	}
}

// LogFolder returns the s3:// folder at a path under a log URI, or empty if there is no URI.
func LogFolder(uri *string, path ...string) string {
	if uri == nil || *uri == "" {
		return ""
	}
	place := *uri
	if _, rest, ok := strings.Cut(place, "://"); ok {
		place = rest
	}
	return "s3://" + strings.TrimRight(place, "/") + "/" + strings.Join(path, "/") + "/"
}

package lifecycle

import (
	"cmp"
	"math/rand/v2"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/fake-emr/fake-emr/internal/scenario"
)

// Result is how a piece of work ended.
type Result struct {
	ExitCode int // zero is success
	Message  string
	// Reason is a step's short FailureDetails.Reason, where a cause was recognised.
	Reason string
	// Rule names what chose the result, if it was not the work itself.
	Rule string
	// Final forbids a retry.
	Final bool
}

// Failed reports whether the work failed.
func (r Result) Failed() bool { return r.ExitCode != 0 }

// Work decides when and how a step, job run or notebook execution ends.
type Work struct {
	Outcome *scenario.Outcome
	// Real work runs on Spark, and ends only when Finish is called.
	Real bool
	// Read work was looked at, which under instant timing finishes it.
	Read bool
	// Run tells this start of real work from every other, since ids and times repeat after a reset or an import.
	Run uint32 `json:",omitzero"`
	// Result is set once the end is known.
	Result *Result
}

// NewWork returns work with the outcome, which may be nil. A rule or tag wins over real execution.
func NewWork(e *Env, outcome *scenario.Outcome, isSpark bool) Work {
	return Work{Outcome: outcome, Real: e.Spark && isSpark && outcome == nil}
}

// Begin is called as the work starts to run. The server may have been restarted without Spark since it was submitted.
func (w *Work) Begin(e *Env) {
	if w.Real = w.Real && e.Spark; w.Real {
		w.Run = rand.Uint32() | 1
	}
}

func (w *Work) run() uint32 { return w.Run }

// Orphaned is the result of real work whose process went with the server. It is not run again,
// since it may have written half of its output.
func Orphaned() Result {
	return Result{ExitCode: 137, Message: "fake-emr stopped while this was running on Spark", Final: true}
}

// Holds reports whether the work is kept in the state. Finish overrides a hold.
func (w *Work) Holds(state string) bool { return w.Result == nil && w.Outcome.Holds(state) }

// Hurry notes a read, and reports whether that changed anything.
func (w *Work) Hurry(e *Env) bool {
	if !e.ReadsCount() || w.Read || w.Real || w.Timed() {
		return false
	}
	w.Read = true
	return true
}

// Timed reports whether a rule says how long the work runs.
func (w *Work) Timed() bool { return w.Outcome != nil && w.Outcome.Duration > 0 }

// Done reports whether work that is running ends now.
func (w *Work) Done(e *Env, submitted, started Time) bool {
	switch {
	case w.Result != nil:
		return true
	case w.Real || w.Holds("RUNNING"):
		return false
	case w.Timed():
		return e.Reached(started.Add(time.Duration(w.Outcome.Duration)))
	case e.Timing.OnRead:
		return w.Read || e.Reached(submitted.Add(e.Timing.Work))
	}
	return e.Reached(started.Add(e.Timing.Work))
}

// Verdict returns the result of an attempt, counted from 1, at running the command.
func (w *Work) Verdict(attempt int, command []string) Result {
	if w.Result != nil {
		return *w.Result
	}
	if w.Outcome == nil {
		return Result{ExitCode: plainExit(command)}
	}
	if f := w.Outcome.Fail; f != nil && (f.Attempts == 0 || attempt <= f.Attempts) {
		return Result{ExitCode: cmp.Or(f.ExitCode, 1), Message: f.Message, Rule: w.Outcome.Rule}
	}
	if w.Outcome.Succeed {
		return Result{Rule: w.Outcome.Rule}
	}
	return Result{ExitCode: plainExit(command), Rule: w.Outcome.Rule}
}

// plainExit returns the status of a command that is plainly "exit N" or "false", alone or under a shell's -c.
func plainExit(command []string) int {
	if len(command) >= 3 && strings.HasPrefix(command[1], "-") && strings.HasSuffix(command[1], "c") {
		if shell := path.Base(command[0]); shell == "bash" || shell == "sh" {
			command = strings.Fields(strings.TrimRight(command[2], "; \n"))
		}
	}
	switch {
	case len(command) == 1 && path.Base(command[0]) == "false":
		return 1
	case len(command) == 2 && command[0] == "exit":
		code, _ := strconv.Atoi(command[1]) // anything else is not plain, and succeeds
		return code & 0xff
	}
	return 0
}

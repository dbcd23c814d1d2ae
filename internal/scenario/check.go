package scenario

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fake-emr/fake-emr/internal/document"
)

const (
	// MaxRules is the most rules that an account can have.
	MaxRules = 1000
	// MaxLatency is the longest that a rule can delay a request.
	MaxLatency = 10 * time.Minute
	// MaxDemand is the largest demand that can be put on a cluster.
	MaxDemand = 1_000_000
)

// File is the document that --rules and the control API take.
type File struct {
	Rules []Rule `json:"rules"`
}

// Vocabulary lets a check refuse operations and errors that do not exist.
type Vocabulary interface {
	// CheckRequest says what is wrong with an operation glob and an error type, either of which may be empty.
	CheckRequest(operation, errorType string) (field, problem string)
}

type checkedFile struct {
	File
	words Vocabulary
}

// Parse reads rules from YAML or JSON.
func Parse(data []byte, words Vocabulary) ([]Rule, error) {
	file := checkedFile{words: words}
	if err := document.Decode(data, &file); err != nil {
		return nil, err
	}
	return file.Rules, nil
}

func (f *checkedFile) Check() *document.Fault {
	if len(f.Rules) > MaxRules {
		return document.Faultf("/rules", "more than %d rules", MaxRules)
	}
	for i, rule := range f.Rules {
		fault := rule.check()
		if fault == nil {
			if field, problem := f.words.CheckRequest(rule.Match.Operation, rule.Error); problem != "" {
				fault = &document.Fault{Path: field, Problem: problem}
			}
		}
		if fault != nil {
			fault.Path = fmt.Sprintf("/rules/%d%s", i, fault.Path)
			return fault
		}
	}
	return nil
}

// HoldStates lists the states in which each kind can be held: all that are not final.
func HoldStates(kind Kind) []string {
	switch kind {
	case Step:
		return []string{"PENDING", "RUNNING", "CANCEL_PENDING"}
	case JobRun:
		return []string{"SUBMITTED", "QUEUED", "PENDING", "SCHEDULED", "RUNNING", "CANCELLING"}
	case Notebook:
		return []string{"START_PENDING", "STARTING", "RUNNING", "FINISHING", "FAILING", "STOP_PENDING", "STOPPING"}
	case Session:
		return []string{"SUBMITTED", "STARTING", "STARTED", "IDLE", "BUSY", "TERMINATING"}
	case Cluster:
		return []string{"STARTING", "BOOTSTRAPPING", "RUNNING", "WAITING", "TERMINATING"}
	case Resize:
		return []string{"PROVISIONING", "BOOTSTRAPPING", "RESIZING"}
	case Reconfiguration:
		return []string{"RECONFIGURING"}
	case Application:
		return []string{"CREATING", "STARTING", "STARTED", "STOPPING"}
	default:
		return nil
	}
}

// kinds returns what the rule applies to: the kind it names, or the one its effect implies.
func (r *Rule) kinds() []Kind {
	switch {
	case r.Match.Kind != "":
		return []Kind{r.Match.Kind}
	case r.Error != "" || r.Latency != 0 || r.DropReply:
		return []Kind{Request}
	case r.NoCapacity != nil || r.Fail != nil && r.Fail.Phase != "" || r.Load != nil && r.Duration == 0 && r.Match.Arg == "":
		return []Kind{Cluster}
	case r.Load != nil:
		return []Kind{Step}
	case r.Fail != nil && r.Fail.Attempts > 0:
		return []Kind{JobRun}
	case r.Hold != "" && !slices.Contains(HoldStates(JobRun), r.Hold):
		return []Kind{Step}
	case r.Hold != "" && !slices.Contains(HoldStates(Step), r.Hold):
		return []Kind{JobRun}
	}
	return []Kind{Step, JobRun}
}

func (r *Rule) check() *document.Fault {
	all := []Kind{Step, JobRun, Notebook, Session, Cluster, Resize, Reconfiguration, Application, Request}
	kind := r.kinds()[0]
	if !slices.Contains(all, kind) {
		return document.Faultf("/match/kind", "%q is not one of %v", kind, all)
	}
	fail := Failure{}
	if r.Fail != nil {
		fail = *r.Fail
	}
	resources, work := all[:len(all)-1], []Kind{Step, JobRun, Notebook}
	hasEffect := false
	for _, field := range []struct {
		path  string
		set   bool
		kinds []Kind
	}{
		{"/duration", r.Duration != 0, work},
		{"/succeed", r.Succeed, work},
		{"/hold", r.Hold != "", resources},
		{"/fail", r.Fail != nil, []Kind{Step, JobRun, Notebook, Session, Cluster, Resize, Reconfiguration}},
		{"/fail/attempts", fail.Attempts != 0, []Kind{JobRun}},
		{"/fail/phase", fail.Phase != "", []Kind{Cluster}},
		{"/noCapacity", r.NoCapacity != nil, []Kind{Cluster, Resize}},
		{"/load", r.Load != nil, []Kind{Cluster, Step}},
		{"/error", r.Error != "", []Kind{Request}},
		{"/latency", r.Latency != 0, []Kind{Request}},
		{"/dropReply", r.DropReply, []Kind{Request}},
		{"/match/tag", r.Match.Tag != "", resources},
		{"/match/arg", r.Match.Arg != "", []Kind{Step, JobRun}},
	} {
		if field.set && !slices.Contains(field.kinds, kind) {
			return document.Faultf(field.path, "does not apply to kind %s, only to %v", kind, field.kinds)
		}
		hasEffect = hasEffect || field.set && !strings.HasPrefix(field.path, "/match")
	}
	if !hasEffect {
		return document.Faultf("", "has no effect; give it duration, hold, fail (an object, if only {}), succeed, noCapacity, load, error, latency or dropReply")
	}
	return r.checkValues(kind, fail)
}

func (r *Rule) checkValues(kind Kind, fail Failure) *document.Fault {
	switch {
	case r.Skip < 0:
		return document.Faultf("/skip", "must not be negative")
	case r.Count < 0:
		return document.Faultf("/count", "must not be negative")
	case r.Duration < 0:
		return document.Faultf("/duration", "must not be negative")
	case r.Latency < 0 || time.Duration(r.Latency) > MaxLatency:
		return document.Faultf("/latency", "must be between 0s and %s", MaxLatency)
	case r.Hold != "" && !slices.Contains(HoldStates(kind), r.Hold):
		return document.Faultf("/hold", "kind %s can be held in %v, not %q; match.kind selects another kind", kind, HoldStates(kind), r.Hold)
	case r.Succeed && r.Fail != nil:
		return document.Faultf("/succeed", "cannot be combined with fail")
	case fail.ExitCode < 0 || fail.ExitCode > 255:
		return document.Faultf("/fail/exitCode", "must be between 1 and 255")
	case fail.Attempts < 0:
		return document.Faultf("/fail/attempts", "must not be negative")
	case r.Fail != nil && kind == Cluster && fail.Phase != Bootstrap && fail.Phase != Validation:
		return document.Faultf("/fail/phase", "must be %s or %s for a cluster", Bootstrap, Validation)
	case r.NoCapacity != nil && !slices.Contains([]string{"", "SPOT", "ON_DEMAND"}, r.NoCapacity.Market):
		return document.Faultf("/noCapacity/market", "must be SPOT or ON_DEMAND")
	case r.Message != "" && r.Error == "":
		return document.Faultf("/message", "belongs to error; a failure's message goes inside fail")
	case r.Error != "" && r.DropReply:
		return document.Faultf("/dropReply", "cannot be combined with error")
	case r.Load != nil:
		if fault := r.Load.Check(); fault != nil {
			return document.Faultf("/load"+fault.Path, "%s", fault.Problem)
		}
	}
	return nil
}

// Check implements document.Checker.
func (l *Load) Check() *document.Fault {
	if l.Demand == nil && len(l.Metrics) == 0 {
		return document.Faultf("", "needs demand or metrics")
	}
	if l.Demand != nil && (*l.Demand < 0 || *l.Demand > MaxDemand) {
		return document.Faultf("/demand", "must be between 0 and %d", MaxDemand)
	}
	return nil
}

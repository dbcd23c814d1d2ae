// Package scenario defines rules: what a test wants to go wrong, and to which resources or requests.
package scenario

import "time"

// Kind is the moment at which a rule is consulted.
type Kind string

// The kinds of thing that a rule can match.
const (
	Step            Kind = "step"            // a step is submitted
	JobRun          Kind = "jobRun"          // a Serverless job run is submitted
	Notebook        Kind = "notebook"        // a notebook execution is started
	Session         Kind = "session"         // a cluster or Serverless session is started
	Cluster         Kind = "cluster"         // a cluster is launched
	Resize          Kind = "resize"          // a group or fleet is added or starts to resize
	Reconfiguration Kind = "reconfiguration" // a group or fleet starts to reconfigure
	Application     Kind = "application"     // a Serverless application is created
	Request         Kind = "request"         // an AWS request arrives
)

// The phases in which a cluster's launch can fail.
const (
	Bootstrap  = "bootstrap"
	Validation = "validation"
)

// Rule gives an outcome to matching resources, or a fault to matching requests.
type Rule struct {
	// Name labels the rule in hit counts and in the console.
	Name  string `json:"name,omitzero"`
	Match Match  `json:"match,omitzero"`
	// Skip lets this many matches pass before the rule applies.
	Skip int `json:"skip,omitzero"`
	// Count is how often the rule applies. Zero means always.
	Count int `json:"count,omitzero"`

	// Duration is how long the work runs, in simulated time.
	Duration Duration `json:"duration,omitzero"`
	// Hold keeps the resource in this state until it is released.
	Hold string `json:"hold,omitzero"`
	// Fail makes the work, launch, resize or reconfiguration fail.
	Fail *Failure `json:"fail,omitzero"`
	// Succeed makes work succeed, whatever its command is and whatever later rules say.
	Succeed bool `json:"succeed,omitzero"`
	// NoCapacity leaves requests for some instances unfulfilled until the cluster is released.
	NoCapacity *Shortage `json:"noCapacity,omitzero"`
	// Load is put on a cluster from its launch, or while a step runs.
	Load *Load `json:"load,omitzero"`

	// Error is the type of the error with which to refuse the request, such as ThrottlingException.
	Error string `json:"error,omitzero"`
	// Message replaces the error's usual message.
	Message string `json:"message,omitzero"`
	// Latency delays the request, in wall time.
	Latency Duration `json:"latency,omitzero"`
	// DropReply carries out the request and then closes the connection unanswered.
	DropReply bool `json:"dropReply,omitzero"`
}

// Match selects what a rule applies to. Every field that is set must agree.
// In a glob, * stands for any text and ? for one character.
type Match struct {
	// Kind may be left out where the rule's effect implies it. Work means steps and job runs.
	Kind Kind `json:"kind,omitzero"`
	// Operation is a glob over the API operation, such as Describe*.
	Operation string `json:"operation,omitzero"`
	// Name is a glob over the resource's name, or over the request's Name member.
	Name string `json:"name,omitzero"`
	// Tag is "key" or "key=glob". Steps, groups and fleets have their cluster's tags.
	Tag string `json:"tag,omitzero"`
	// Arg is a glob over any one argument of a step or job run.
	Arg string `json:"arg,omitzero"`
}

// Failure says how something fails.
type Failure struct {
	// ExitCode defaults to 1.
	ExitCode int    `json:"exitCode,omitzero"`
	Message  string `json:"message,omitzero"`
	// Attempts limits the failure to a job run's first attempts.
	Attempts int `json:"attempts,omitzero"`
	// Phase is Bootstrap or Validation, for a cluster.
	Phase string `json:"phase,omitzero"`
}

// Shortage names the instances that cannot be had. An empty field matches all.
type Shortage struct {
	InstanceType string `json:"instanceType,omitzero"` // a glob
	Market       string `json:"market,omitzero"`       // SPOT or ON_DEMAND
}

// Load is what a cluster's scaling policies react to.
type Load struct {
	// Demand is the core and task capacity that the work needs, in the managed scaling policy's units.
	Demand *int32 `json:"demand,omitzero"`
	// Metrics sets CloudWatch metrics by name.
	Metrics map[string]float64 `json:"metrics,omitzero"`
}

// Outcome is what a rule or a tag decided for one resource, which keeps it.
type Outcome struct {
	Rule       string // the rule's label, or the tag
	Duration   Duration
	Hold       string
	Fail       *Failure
	Succeed    bool
	NoCapacity *Shortage
	Load       *Load
}

// Holds reports whether the outcome, which may be nil, keeps its resource in the state.
func (o *Outcome) Holds(state string) bool { return o != nil && o.Hold == state }

// Failure returns how the outcome, which may be nil, fails, or nil.
func (o *Outcome) Failure() *Failure {
	if o == nil {
		return nil
	}
	return o.Fail
}

// Label names what decided the outcome, which may be nil.
func (o *Outcome) Label() string {
	if o == nil {
		return ""
	}
	return o.Rule
}

// Release lifts any hold or shortage, and reports whether there was one.
func (o *Outcome) Release() bool {
	if o == nil || o.Hold == "" && o.NoCapacity == nil {
		return false
	}
	o.Hold, o.NoCapacity = "", nil
	return true
}

// Duration is a time.Duration that is written like "90s" or "1h30m".
type Duration time.Duration

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	*d = Duration(parsed)
	return err
}

// Expected describes the form for error messages.
func (Duration) Expected() string { return `a duration such as "90s", "10m" or "24h"` }

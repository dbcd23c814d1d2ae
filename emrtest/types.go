package emrtest

import (
	"github.com/fake-emr/fake-emr/internal/control"
	"github.com/fake-emr/fake-emr/internal/scenario"
)

// These are the documents of the control API. Rules have the same fields here as in a rules file.
type (
	// Rule gives an outcome to matching resources, or a fault to matching requests.
	Rule = scenario.Rule
	// RuleInForce is a Rule with its Matched and Hits counts.
	RuleInForce = scenario.Entry
	// Match selects what a Rule applies to, by Kind, Operation, Name, Tag and Arg.
	Match = scenario.Match
	// Kind is what a Rule matches.
	Kind = scenario.Kind
	// Failure says how something fails: ExitCode, Message, Attempts and Phase.
	Failure = scenario.Failure
	// Shortage names the InstanceType and Market that have no capacity.
	Shortage = scenario.Shortage
	// Load is the Demand and Metrics that scaling policies react to.
	Load = scenario.Load
	// Duration is a time.Duration in a Rule.
	Duration = scenario.Duration
	// Clock is an account's simulated time.
	Clock = control.Clock
	// Event is a transition, as EventBridge delivers it.
	Event = control.Event
	// Call is one AWS request and how it was answered.
	Call = control.Call
)

// The kinds that a Rule can match.
const (
	Step            = scenario.Step
	JobRun          = scenario.JobRun
	Notebook        = scenario.Notebook
	Session         = scenario.Session
	Cluster         = scenario.Cluster
	Resize          = scenario.Resize
	Reconfiguration = scenario.Reconfiguration
	Application     = scenario.Application
	Request         = scenario.Request
)

// The phases in which a cluster's launch can fail.
const (
	Bootstrap  = scenario.Bootstrap
	Validation = scenario.Validation
)

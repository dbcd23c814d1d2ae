// Package control holds the documents of the control API under /_fake/, and the client that the
// command line and emrtest share.
package control

import (
	"time"

	"github.com/fake-emr/fake-emr/internal/scenario"
)

// Prefix is where the control API and the console live.
const Prefix = "/_fake/"

// Health is the answer of a server that is up.
type Health struct {
	Status  string `json:"status"`
	Version string `json:"version"`
}

// Problem is the body of a refusal.
type Problem struct {
	Message string `json:"message"`
}

// Clock is an account's simulated time.
type Clock struct {
	Now    time.Time `json:"now"`
	Paused bool      `json:"paused"`
	// Next is when something is next due. It is zero if nothing is.
	Next   time.Time `json:"next,omitzero"`
	Timing string    `json:"timing"`
}

// Advance moves the clock by a duration, or to the next event.
type Advance struct {
	By   *scenario.Duration `json:"by,omitzero"`
	Next bool               `json:"next,omitzero"`
}

// Rules is an account's rules, in order, with their counts.
type Rules struct {
	Rules []scenario.Entry `json:"rules"`
}

// Event is a transition, as EventBridge delivers it.
type Event struct {
	Version    string         `json:"version"`
	ID         string         `json:"id"`
	DetailType string         `json:"detail-type"`
	Source     string         `json:"source"`
	Account    string         `json:"account"`
	Time       time.Time      `json:"time"`
	Region     string         `json:"region"`
	Resources  []string       `json:"resources"`
	Detail     map[string]any `json:"detail"`
}

// Cursor says where a log has got to.
type Cursor struct {
	// Last is the value of ?after= that asks only for what comes later.
	Last uint64 `json:"last"`
	// Dropped counts the entries that were asked for but are no longer kept.
	Dropped uint64 `json:"dropped"`
}

// Events is a stretch of an account's events, oldest first.
type Events struct {
	Events []Event `json:"events"`
	Cursor
}

// Call is one AWS request and how it was answered.
type Call struct {
	Seq       uint64    `json:"seq"`
	Time      time.Time `json:"time"`
	Millis    float64   `json:"millis"`
	Service   string    `json:"service"`
	Operation string    `json:"operation"`
	Region    string    `json:"region"`
	// Status is the HTTP status, or 0 if the reply was dropped.
	Status  int    `json:"status"`
	Error   string `json:"error,omitzero"`
	Message string `json:"message,omitzero"`
	// Rule names the rule that interfered, or is "upstream" for a forwarded call.
	Rule string `json:"rule,omitzero"`
	// Input is what was sent, with secrets masked. It is nil if that was too large or unreadable.
	Input map[string]any `json:"input,omitzero"`
}

// Calls is a stretch of an account's call log, oldest first.
type Calls struct {
	Calls []Call `json:"calls"`
	Cursor
}

// Failure fails a step, job run or notebook execution now.
type Failure struct {
	// ExitCode defaults to 1.
	ExitCode int    `json:"exitCode,omitzero"`
	Message  string `json:"message,omitzero"`
}

// Nodes selects instances of a cluster to lose.
type Nodes struct {
	// Instances are EC2 or EMR instance ids.
	Instances []string `json:"instances,omitzero"`
	// Count limits a reclaim that names no instances. Zero takes every Spot instance.
	Count int `json:"count,omitzero"`
	// Primary selects a primary node.
	Primary bool `json:"primary,omitzero"`
}

// Lost lists the EC2 ids of the instances that an action took.
type Lost struct {
	Instances []string `json:"instances"`
}

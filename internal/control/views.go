package control

import "time"

// Overview is an account at a glance.
type Overview struct {
	Version string `json:"version"`
	Account string `json:"account"`
	// Accounts lists those that the server has seen.
	Accounts []string `json:"accounts"`
	Clock    Clock    `json:"clock"`
	// Regions lists those that have anything to show.
	Regions []Region `json:"regions"`
	Rules   int      `json:"rules"`
	Calls   Traffic  `json:"calls"`
	// LastEvent is the value of ?after= that asks only for the events that come later.
	LastEvent uint64 `json:"lastEvent"`
}

// Region counts one region's resources by kind, and then by state. Studios have the empty state.
type Region struct {
	Name   string                    `json:"name"`
	Counts map[string]map[string]int `json:"counts"`
}

// Traffic sums up the call log.
type Traffic struct {
	Kept   int    `json:"kept"`
	Failed int    `json:"failed"`
	Last   uint64 `json:"last"`
}

// Status is a state, with its reason and the rule, tag or action that caused it.
type Status struct {
	State string `json:"state,omitzero"`
	Code  string `json:"code,omitzero"`
	Why   string `json:"why,omitzero"`
	Rule  string `json:"rule,omitzero"`
	// Held says that it stays in the state until it is released.
	Held  bool      `json:"held,omitzero"`
	Since time.Time `json:"since,omitzero"`
}

// Summary is a resource as a list shows it.
type Summary struct {
	ID     string `json:"id"`
	Kind   string `json:"kind"`
	Name   string `json:"name"`
	Region string `json:"region"`
	Status
	Created time.Time `json:"created"`
	Started time.Time `json:"started,omitzero"`
	Ended   time.Time `json:"ended,omitzero"`
	Release string    `json:"release,omitzero"`
	// Nodes counts a cluster's instances that exist.
	Nodes int `json:"nodes,omitzero"`
	// Attempt is the number of a job run's attempt, once it has been retried.
	Attempt int `json:"attempt,omitzero"`
	// Actions are those of release, finish, fail, reclaim and load that apply to it now.
	Actions []string `json:"actions,omitzero"`
}

// List is one page of resources, newest first.
type List struct {
	Items []Summary `json:"items"`
	// Next is the ?marker= of the following page, if there is one.
	Next string `json:"next,omitzero"`
	// States lists the values that ?state= takes for the kind.
	States []string `json:"states"`
}

// Detail is all that is shown of one resource. Secrets are masked.
type Detail struct {
	Summary
	Parent *Summary `json:"parent,omitzero"`
	// FailedStep is a cluster's most recent step that failed.
	FailedStep *Summary `json:"failedStep,omitzero"`
	// Due is when it next changes by itself, if that is known.
	Due   time.Time `json:"due,omitzero"`
	Facts []Fact    `json:"facts"`
	// Command is what a step or job run executes.
	Command  []string       `json:"command,omitzero"`
	Tags     map[string]any `json:"tags"`
	History  []Transition   `json:"history"`
	Attempts []Attempt      `json:"attempts,omitzero"`
	Pools    []Pool         `json:"pools,omitzero"`
	Capacity *Capacity      `json:"capacity,omitzero"`
	// Configuration is the request that made the resource, as later calls have changed it.
	Configuration any `json:"configuration"`
}

// Fact is a labelled value.
type Fact struct {
	Label string `json:"label"`
	Value string `json:"value"`
}

// Transition is one line of a resource's history.
type Transition struct {
	// Of names the group, fleet or attempt that changed, or is "capacity" for a scaling decision.
	// It is empty for the resource itself.
	Of string `json:"of,omitzero"`
	Status
}

// Attempt is one try at a job run.
type Attempt struct {
	Number int `json:"number"`
	Status
	Started time.Time `json:"started,omitzero"`
	Ended   time.Time `json:"ended,omitzero"`
}

// Pool is an instance group or fleet. Its amounts are instances for a group, and units for a fleet.
type Pool struct {
	ID    string   `json:"id"`
	Name  string   `json:"name"`
	Role  string   `json:"role"`
	Fleet bool     `json:"fleet"`
	Types []string `json:"types"`
	Status
	OnDemand Amount `json:"onDemand"`
	Spot     Amount `json:"spot"`
}

// Amount is how much of a market's capacity is running, and how much is wanted.
type Amount struct {
	Running int `json:"running"`
	Target  int `json:"target"`
}

// Capacity is the course of a cluster's core and task capacity.
type Capacity struct {
	Unit string `json:"unit"`
	// Limits are those of the scaling policies now in force.
	Limits  *Limits  `json:"limits,omitzero"`
	Samples []Sample `json:"samples"`
	// Injected says that the demand was set by a rule or through the control API.
	Injected bool `json:"injected,omitzero"`
}

// Limits bound what scaling may do.
type Limits struct {
	Min int `json:"min"`
	Max int `json:"max"`
}

// Sample is capacity and demand from a moment on.
type Sample struct {
	At       time.Time `json:"at"`
	Capacity int       `json:"capacity"`
	Demand   int       `json:"demand"`
}

// Instances is one page of a cluster's instances, in launch order.
type Instances struct {
	Items []Instance `json:"items"`
	Next  string     `json:"next,omitzero"`
}

// Instance is one machine. One that has only been requested has no id or address.
type Instance struct {
	ID      string `json:"id,omitzero"`
	Pool    string `json:"pool"`
	Role    string `json:"role"`
	Type    string `json:"type"`
	Market  string `json:"market"`
	Address string `json:"address,omitzero"`
	Status
}

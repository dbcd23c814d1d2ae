// Package lifecycle is the ground on which the state machines in its subpackages stand. None of
// them touches HTTP, the disk, a lock or the wall clock: they are handed an Env, and leave their
// changes and effects in it.
package lifecycle

// Resource is anything that an account stores. It is encoded as JSON, so its exported fields
// are part of the store format.
type Resource interface {
	// Kind names the resource's table. It must work on a nil pointer.
	Kind() string
	Base() *Row
}

// Row is embedded in every Resource.
type Row struct {
	ID      string // unique within the kind and region
	Region  string
	Seq     uint64 `json:"-"` // the store key: creation order within the account
	Parent  uint64 // the Seq of the resource that this one is removed with
	Created Time
	// Due is when the resource must next be advanced. Expiring says that it will then only be forgotten.
	Due      Time
	Expiring bool

	// Engine is the engine's bookkeeping.
	Engine struct {
		Queued, Dirty, Indexed, Removed bool
		Facet                           string
	} `json:"-"`
}

// Base implements Resource.
func (r *Row) Base() *Row { return r }

// Machine is a Resource that changes over time.
type Machine interface {
	// Advance makes some transition that is due at e.Now and reports whether it made one. It is
	// called until it makes none, after every Touch and whenever a time that it asked
	// e.Reached about arrives.
	Advance(e *Env) bool
}

// Faceted is a Resource that is listed by state.
type Faceted interface {
	// Facet is the resource's state, or whatever else its list is filtered by.
	Facet() string
}

// Referrer is a Resource that can be listed by what it uses.
type Referrer interface {
	// References returns further facets, in a new slice. None may be empty or a state.
	References() []string
}

// Aliased is a Resource that can also be found by a second key, such as its client token.
type Aliased interface {
	// Alias never changes. Empty means none.
	Alias() string
}

// Child is a Resource that is linked to its parent in memory.
type Child interface {
	// Attach is called when the resource is added and when it is loaded, in creation order.
	Attach(parent Resource)
}

// Guest is a Child that has no Parent, because it is listed and kept apart from its host.
type Guest interface {
	Child
	// HostSeq is the Seq of the resource to attach to on loading, if that still exists.
	HostSeq() uint64
}

// Releaser is a Resource that can be held.
type Releaser interface {
	// Release lifts holds and shortages, and reports whether there were any.
	Release(e *Env) bool
}

// Recoverer is a Resource that may have depended on the process that stored it.
type Recoverer interface {
	// Recover is called once after loading, before any time passes.
	Recover(e *Env)
}

// Finisher is a Resource that runs something: a step, job run or notebook execution.
type Finisher interface {
	// Finish ends the current attempt with the result, and reports whether it could: the work
	// must not have ended or be cancelled. Work that is waiting its turn ends as soon as it starts.
	Finish(e *Env, result Result) bool
}

// Worker is a Finisher that has logs and can really run: a step or job run.
type Worker interface {
	Resource
	Finisher
	// Job describes the current attempt as it stands.
	Job(e *Env) Job
}

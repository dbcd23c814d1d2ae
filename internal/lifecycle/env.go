package lifecycle

import (
	"github.com/fake-emr/fake-emr/internal/catalog"
	"github.com/fake-emr/fake-emr/internal/scenario"
)

// Settings are fixed for the life of a server.
type Settings struct {
	Timing  *Timing
	Catalog *catalog.Catalog
	// Strict also enforces what depends on the account.
	Strict bool
	// Spark says that Spark work is really run.
	Spark bool
	// WantJobs says that something consumes Env.Jobs.
	WantJobs bool
}

// Env is one account's surroundings during one command or one moment of simulated time.
type Env struct {
	Settings
	Account, Region string
	// Operation is the API operation being served. It is empty when only time has passed.
	Operation string
	Now       Time
	Paused    bool
	IDs       IDs
	Rules     scenario.Set

	// Touched, Events and Jobs are what happened, for the engine to collect.
	Touched []Resource
	Events  []Event
	Jobs    []Job

	next     Time
	expiring bool
}

// Add enters a new resource, whose ID the caller must set next. The parent may be nil.
func (e *Env) Add(r, parent Resource) {
	row := r.Base()
	row.Seq, row.Created, row.Region = e.IDs.Next(), e.Now, e.Region
	if parent != nil {
		row.Parent = parent.Base().Seq
		if child, ok := r.(Child); ok {
			child.Attach(parent)
		}
	}
	e.Touch(r)
}

// Touch marks a resource as changed. It will be advanced, indexed, scheduled and stored.
func (e *Env) Touch(r Resource) {
	if book := &r.Base().Engine; !book.Queued {
		book.Queued = true
		e.Touched = append(e.Touched, r)
	}
}

// Remove deletes a resource and its children.
func (e *Env) Remove(r Resource) {
	r.Base().Engine.Removed = true
	e.Touch(r)
}

// Reached reports whether t has come. If it has not, the machine being advanced is woken then.
func (e *Env) Reached(t Time) bool {
	if t > e.Now && t < e.next {
		e.next, e.expiring = t, false
	}
	return t <= e.Now
}

// Expired is Reached for the moment at which an ended resource is forgotten. Advancing the
// clock to the next event does not stop at such a moment.
func (e *Env) Expired(t Time) bool {
	if t > e.Now && t < e.next {
		e.next, e.expiring = t, true
	}
	return t <= e.Now
}

// Settle advances a machine until it rests, and returns when it next needs to be woken, or zero.
func (e *Env) Settle(m Machine) (due Time, expiring bool) {
	for moved := true; moved; {
		e.next, e.expiring = Never, false
		moved = m.Advance(e)
	}
	if e.next == Never {
		return 0, false
	}
	return e.next, e.expiring
}

// Decide returns the outcome that the account's rules give a resource, or nil.
func (e *Env) Decide(subject scenario.Subject) *scenario.Outcome {
	subject.Operation = e.Operation
	return e.Rules.Decide(subject)
}

// Release lifts the hold in a resource's outcome, and reports whether it had one.
func (e *Env) Release(r Resource, outcome *scenario.Outcome) bool {
	released := outcome.Release()
	if released {
		e.Touch(r)
	}
	return released
}

// ReadsCount reports whether reading a resource may finish it.
func (e *Env) ReadsCount() bool { return e.Timing.OnRead && !e.Paused }

// Partition returns the AWS partition of the region.
func (e *Env) Partition() string { return Partition(e.Region) }

// ARN returns the ARN of a regional resource of the account.
func (e *Env) ARN(service, resource string) string {
	return ARN(service, e.Region, e.Account, resource)
}

// Caller is the identity that every request of the account has.
func (e *Env) Caller() string { return CallerARN(e.Region, e.Account) }

package cluster

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"

	"github.com/fake-emr/fake-emr/internal/lifecycle"
	"github.com/fake-emr/fake-emr/internal/scenario"
)

// The states of a notebook execution, besides Starting, Running and Failed.
const (
	startPending = "START_PENDING"
	finishing    = "FINISHING"
	Finished     = "FINISHED"
	failing      = "FAILING"
	stopPending  = "STOP_PENDING"
	stopping     = "STOPPING"
	stopped      = "STOPPED"
)

// Notebook is a notebook execution. It is listed by region, apart from its cluster.
type Notebook struct {
	lifecycle.Row
	lifecycle.Work
	Spec *emr.StartNotebookExecutionInput
	Host uint64

	State, Why   string
	Since, Ended lifecycle.Time

	cluster *Cluster // nil once the cluster has expired, by when this has ended
}

// Kind implements lifecycle.Resource.
func (*Notebook) Kind() string { return "notebook-execution" }

// Facet implements lifecycle.Faceted.
func (n *Notebook) Facet() string { return n.State }

// HostSeq implements lifecycle.Guest.
func (n *Notebook) HostSeq() uint64 { return n.Host }

// Attach implements lifecycle.Child.
func (n *Notebook) Attach(host lifecycle.Resource) {
	if n.cluster, _ = host.(*Cluster); n.Ended == 0 {
		n.cluster.guests = append(n.cluster.guests, n)
	}
}

// guestSubject lets rules match a session's or notebook's own tags, and then its cluster's.
func (c *Cluster) guestSubject(kind scenario.Kind, name *string, tags []types.Tag) scenario.Subject {
	return scenario.Subject{Kind: kind, Name: aws.ToString(name), Tag: func(key string) (string, bool) {
		return findTag(slices.Concat(tags, c.Spec.Tags), key)
	}}
}

// StartNotebook enters a new notebook execution, and takes ownership of the request.
func (c *Cluster) StartNotebook(e *lifecycle.Env, in *emr.StartNotebookExecutionInput) *Notebook {
	n := &Notebook{Spec: in, Host: c.Seq}
	e.Add(n, nil)
	n.Attach(c)
	n.ID = e.IDs.Long("ex-", n.Seq, 25)
	n.Outcome = e.Decide(c.guestSubject(scenario.Notebook, in.NotebookExecutionName, in.Tags))
	if n.Outcome == nil && !slices.ContainsFunc(c.Spec.Applications, func(a types.Application) bool {
		return strings.EqualFold(aws.ToString(a.Name), "JupyterEnterpriseGateway")
	}) {
		n.Result = &lifecycle.Result{ExitCode: 1, Message: "Cluster " + c.ID + " does not have JupyterEnterpriseGateway application installed."}
	}
	n.enter(e, startPending, "")
	e.Touch(c)
	return n
}

func (n *Notebook) enter(e *lifecycle.Env, state, why string) {
	n.State, n.Why, n.Since = state, cmp.Or(why, n.Why), e.Now
	e.Touch(n)
	e.Emit(lifecycle.Change{
		Source: source, DetailType: "EMR Notebook Execution State Change", IDKey: "notebookExecutionId", ID: n.ID,
		OwnerKey: "clusterId", Owner: n.cluster.ID, State: state, Message: n.Why,
	})
	if state == Finished || state == Failed || state == stopped {
		n.Ended = e.Now
		n.cluster.leave(e, n)
	}
}

// Advance implements lifecycle.Machine.
func (n *Notebook) Advance(e *lifecycle.Env) bool {
	switch {
	case n.Ended != 0:
		if e.Expired(n.Ended.Add(Retention)) {
			e.Remove(n)
		}
		return false
	case n.State == Running:
		if !n.Done(e, n.Created, n.Since) {
			return false
		}
		if result := n.Verdict(1, nil); result.Failed() {
			n.enter(e, failing, cmp.Or(result.Message, "A cell of the notebook raised an error."))
		} else {
			n.enter(e, finishing, "Execution is finished for cluster "+n.cluster.ID+".")
		}
		return true
	case n.Holds(n.State) || !e.Reached(n.Since.Add(e.Timing.Handover)):
		return false
	}
	next := map[string]string{startPending: Starting, Starting: Running, finishing: Finished, failing: Failed, stopPending: stopping, stopping: stopped}
	n.enter(e, next[n.State], "")
	return true
}

// Stoppable reports whether the execution is on its way to running, or running.
func (n *Notebook) Stoppable() bool {
	return n.State == startPending || n.State == Starting || n.State == Running
}

// Stop starts to stop the execution.
func (n *Notebook) Stop(e *lifecycle.Env) { n.enter(e, stopPending, "Stopped by user request.") }

func (n *Notebook) evict(e *lifecycle.Env) { n.enter(e, Failed, "The cluster terminated.") }

// Look notes that a client has read the execution, which under instant timing finishes it.
func (n *Notebook) Look(e *lifecycle.Env) {
	if n.Stoppable() && n.Hurry(e) {
		e.Touch(n)
	}
}

// Finish implements lifecycle.Finisher.
func (n *Notebook) Finish(e *lifecycle.Env, result lifecycle.Result) bool {
	if n.Stoppable() {
		n.Result = &result
		e.Touch(n)
	}
	return n.Stoppable()
}

// Release implements lifecycle.Releaser.
func (n *Notebook) Release(e *lifecycle.Env) bool { return e.Release(n, n.Outcome) }

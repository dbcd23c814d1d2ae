package cluster

import (
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/emr"

	"github.com/fake-emr/fake-emr/internal/lifecycle"
	"github.com/fake-emr/fake-emr/internal/scenario"
)

// Session is an interactive session on a cluster.
type Session struct {
	lifecycle.Row
	lifecycle.Session
	lifecycle.Token
	Spec *emr.StartSessionInput

	cluster *Cluster
}

// Kind implements lifecycle.Resource.
func (*Session) Kind() string { return "cluster-session" }

// Facet implements lifecycle.Faceted.
func (s *Session) Facet() string { return s.State }

// Attach implements lifecycle.Child.
func (s *Session) Attach(parent lifecycle.Resource) {
	if s.cluster, _ = parent.(*Cluster); s.Ended == 0 {
		s.cluster.guests = append(s.cluster.guests, s)
	}
}

// Cluster is the session's cluster.
func (s *Session) Cluster() *Cluster { return s.cluster }

// StartSession enters a new session, and takes ownership of the request.
func (c *Cluster) StartSession(e *lifecycle.Env, in *emr.StartSessionInput, token lifecycle.Token) *Session {
	s := &Session{Spec: in, Token: token}
	e.Add(s, c)
	s.ID, s.IdleMinutes = e.IDs.EMR("is-", s.Seq, 0), aws.ToInt64(in.SessionIdleTimeoutInMinutes)
	s.Outcome = e.Decide(c.guestSubject(scenario.Session, in.Name, in.Tags))
	s.enter(e, lifecycle.SessionSubmitted, "")
	e.Touch(c)
	return s
}

func (s *Session) enter(e *lifecycle.Env, state, why string) {
	s.Enter(e, state, why)
	e.Touch(s)
	e.Emit(lifecycle.Change{
		Source: source, DetailType: "EMR Session State Change", IDKey: "sessionId", ID: s.ID, OwnerKey: "clusterId", Owner: s.cluster.ID,
		State: state, Message: s.Why,
	})
	if s.Ended != 0 {
		s.cluster.leave(e, s)
	}
}

// Advance implements lifecycle.Machine.
func (s *Session) Advance(e *lifecycle.Env) bool { return s.Step(e, s.enter) }

// Terminate starts to end the session, unless that has begun.
func (s *Session) Terminate(e *lifecycle.Env) { s.Stop(e, s.enter) }

func (s *Session) evict(e *lifecycle.Env) {
	s.enter(e, lifecycle.SessionTerminated, "The cluster terminated.")
}

// Release implements lifecycle.Releaser.
func (s *Session) Release(e *lifecycle.Env) bool { return e.Release(s, s.Outcome) }

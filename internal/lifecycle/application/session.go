package application

import (
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/emrserverless"
	"github.com/aws/aws-sdk-go-v2/service/emrserverless/types"

	"github.com/fake-emr/fake-emr/internal/lifecycle"
	"github.com/fake-emr/fake-emr/internal/scenario"
)

// Session is an interactive session on an application.
type Session struct {
	lifecycle.Row
	lifecycle.Token
	lifecycle.Session
	Spec      *emrserverless.StartSessionInput
	Inherited Inherited
	Workers   Workers

	app *Application
}

// Kind implements lifecycle.Resource.
func (*Session) Kind() string { return "serverless-session" }

// Facet implements lifecycle.Faceted.
func (s *Session) Facet() string { return s.State }

// Attach implements lifecycle.Child.
func (s *Session) Attach(parent lifecycle.Resource) {
	if s.app, _ = parent.(*Application); s.Ended == 0 {
		s.app.sessions.Set(s.Seq, s)
	}
}

// Application is the session's application.
func (s *Session) Application() *Application { return s.app }

// ARN is the session's ARN.
func (s *Session) ARN(e *lifecycle.Env) string { return s.app.ARN(e) + "/sessions/" + s.ID }

// StartSession enters a new session, and takes ownership of the request.
func (a *Application) StartSession(e *lifecycle.Env, in *emrserverless.StartSessionInput, token lifecycle.Token) *Session {
	s := &Session{Spec: in, Token: token, Inherited: a.inherit()}
	configurations := append([]types.Configuration(nil), a.Spec.RuntimeConfiguration...)
	if own := in.ConfigurationOverrides; own != nil {
		configurations = append(configurations, own.RuntimeConfiguration...)
	}
	s.Workers = workersFor(Spark, configurations, "")
	e.Add(s, a)
	s.ID, s.IdleMinutes = e.IDs.Serverless(s.Seq), aws.ToInt64(in.IdleTimeoutMinutes)
	s.Outcome = scenario.WithHoldTag(e.Decide(a.subject(scenario.Session, in.Name, in.Tags)), "", in.Tags[scenario.HoldTag])
	s.enter(e, lifecycle.SessionSubmitted, "")
	a.workChanged(e, true)
	return s
}

func (s *Session) enter(e *lifecycle.Env, state, why string) {
	s.Enter(e, state, why)
	e.Touch(s)
	e.Emit(lifecycle.Change{
		Source: source, DetailType: "EMR Serverless Session State Change", IDKey: "sessionId", ID: s.ID,
		OwnerKey: "applicationId", Owner: s.app.ID, State: state, Message: s.Why,
	})
	if s.Ended != 0 {
		s.app.sessions.Delete(s.Seq)
		s.app.workChanged(e, false)
	}
}

// Advance implements lifecycle.Machine.
func (s *Session) Advance(e *lifecycle.Env) bool {
	if s.Ended != 0 && e.Expired(s.Ended.Add(Retention)) {
		e.Remove(s)
	}
	if s.State == lifecycle.SessionStarting && s.app.State != Started {
		return false // the application wakes it
	}
	return s.Step(e, s.enter)
}

// Terminate starts to end the session, unless that has begun.
func (s *Session) Terminate(e *lifecycle.Env) { s.Stop(e, s.enter) }

// Tags returns the session's tags.
func (s *Session) Tags() map[string]string { return s.Spec.Tags }

// SetTags replaces the tags, and follows a change to the hold tag.
func (s *Session) SetTags(e *lifecycle.Env, tags map[string]string) {
	s.Outcome = scenario.WithHoldTag(s.Outcome, s.Spec.Tags[scenario.HoldTag], tags[scenario.HoldTag])
	s.Spec.Tags = tags
	e.Touch(s)
}

// Release implements lifecycle.Releaser.
func (s *Session) Release(e *lifecycle.Env) bool { return e.Release(s, s.Outcome) }

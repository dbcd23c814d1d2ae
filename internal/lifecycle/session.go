package lifecycle

import (
	"cmp"
	"time"

	"github.com/fake-emr/fake-emr/internal/scenario"
)

// The states of a session, which clusters and Serverless share.
const (
	SessionSubmitted   = "SUBMITTED"
	SessionStarting    = "STARTING"
	SessionStarted     = "STARTED"
	SessionIdle        = "IDLE"
	SessionBusy        = "BUSY"
	SessionTerminating = "TERMINATING"
	SessionTerminated  = "TERMINATED"
	SessionFailed      = "FAILED"
)

// Session is the state machine of an interactive session. Nothing can connect to one, so it is
// idle from its start unless a rule holds it BUSY.
type Session struct {
	State, Why            string
	Since, Started, Ended Time
	// IdleMinutes is how long it may idle. Zero is for ever.
	IdleMinutes int64
	Outcome     *scenario.Outcome
}

// Ready reports whether the session has an endpoint.
func (s *Session) Ready() bool {
	return s.State == SessionStarted || s.State == SessionIdle || s.State == SessionBusy
}

// IdleSince is when an idle session became so, or zero.
func (s *Session) IdleSince() Time {
	if s.State != SessionIdle {
		return 0
	}
	return s.Since
}

// Enter changes the state.
func (s *Session) Enter(e *Env, state, why string) {
	s.State, s.Why, s.Since = state, cmp.Or(why, s.Why), e.Now
	switch state {
	case SessionStarted:
		s.Started = e.Now
	case SessionTerminated, SessionFailed:
		s.Ended = e.Now
	}
}

// Stop starts to end the session through its owner's enter, unless that has begun.
func (s *Session) Stop(e *Env, enter func(e *Env, state, why string)) {
	if s.Ended == 0 && s.State != SessionTerminating {
		enter(e, SessionTerminating, "Terminated by user request")
	}
}

// Step makes the transition that is due, if one is, through its owner's enter.
func (s *Session) Step(e *Env, enter func(e *Env, state, why string)) bool {
	state, why := s.next(e)
	if state != "" {
		enter(e, state, why)
	}
	return state != ""
}

func (s *Session) next(e *Env) (state, why string) {
	after := func(d time.Duration) bool { return e.Reached(s.Since.Add(d)) }
	switch failure := s.Outcome.Failure(); {
	case s.Outcome.Holds(s.State):
	case s.State == SessionSubmitted && after(e.Timing.Handover):
		return SessionStarting, ""
	case s.State == SessionStarting && after(e.Timing.Start):
		if failure != nil {
			return SessionFailed, cmp.Or(failure.Message, "The session failed to start.")
		}
		return SessionStarted, ""
	case s.State == SessionStarted && s.Outcome.Holds(SessionBusy):
		return SessionBusy, ""
	case s.State == SessionStarted && after(e.Timing.Handover), s.State == SessionBusy:
		return SessionIdle, ""
	case s.State == SessionIdle && s.IdleMinutes > 0 && e.Reached(s.Since.AddMinutes(s.IdleMinutes)):
		return SessionTerminating, "The session reached its idle timeout."
	case s.State == SessionTerminating && after(e.Timing.Handover):
		return SessionTerminated, ""
	}
	return "", ""
}

// Change is the event of a resource for which AWS documents none: a session or a notebook execution.
type Change struct {
	Source, DetailType string
	IDKey, ID          string
	OwnerKey, Owner    string
	State, Message     string
}

// IDs implements Notice.
func (n Change) IDs() []string { return []string{n.ID, n.Owner} }

// Render implements Notice.
func (n Change) Render(Origin) Rendered {
	return Rendered{Source: n.Source, DetailType: n.DetailType, Detail: map[string]any{
		n.IDKey: n.ID, n.OwnerKey: n.Owner, "state": n.State, "message": n.Message,
	}}
}

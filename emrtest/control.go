package emrtest

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"
	"os"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fake-emr/fake-emr/internal/control"
	"github.com/fake-emr/fake-emr/internal/scenario"
)

// call uses no test context, because that ends before the test's clean-up functions run.
func call[T any](s *Server, method, path string, input any) (output T) {
	s.t.Helper()
	check(s.t, s.control.Do(context.Background(), method, path, input, &output))
	return output
}

func (s *Server) post(path string, input any) {
	s.t.Helper()
	call[struct{}](s, http.MethodPost, path, input)
}

// Clock returns the account's simulated time.
func (s *Server) Clock() Clock {
	s.t.Helper()
	return call[Clock](s, http.MethodGet, "clock", nil)
}

// Pause stops simulated time. While it is paused, reading a step or job run does not finish it.
func (s *Server) Pause() {
	s.t.Helper()
	s.post("clock/pause", nil)
}

// Resume lets simulated time go on from where it stands.
func (s *Server) Resume() {
	s.t.Helper()
	s.post("clock/resume", nil)
}

// Advance moves simulated time on, through everything that falls due.
func (s *Server) Advance(by time.Duration) Clock {
	s.t.Helper()
	return call[Clock](s, http.MethodPost, "clock/advance", control.Advance{By: new(Duration(by))})
}

// AdvanceToNextEvent moves simulated time to the next event. If nothing is due, it stays where it is.
func (s *Server) AdvanceToNextEvent() Clock {
	s.t.Helper()
	return call[Clock](s, http.MethodPost, "clock/advance", control.Advance{Next: true})
}

func rulesDocument(t testing.TB, rules []Rule) []byte {
	t.Helper()
	data, err := json.Marshal(scenario.File{Rules: rules})
	check(t, err)
	return data
}

// AddRules adds rules after those added before. The first rule that applies wins.
func (s *Server) AddRules(rules ...Rule) {
	s.t.Helper()
	s.post("rules", bytes.NewReader(rulesDocument(s.t, rules)))
}

// AddRulesFile adds the rules of a YAML or JSON file.
func (s *Server) AddRulesFile(path string) {
	s.t.Helper()
	data, err := os.ReadFile(path)
	check(s.t, err)
	s.post("rules", bytes.NewReader(data))
}

// Rules returns the rules in force, with their hit counts.
func (s *Server) Rules() []RuleInForce {
	s.t.Helper()
	return call[control.Rules](s, http.MethodGet, "rules", nil).Rules
}

// ClearRules removes every rule. Resources keep the outcomes that they were given.
func (s *Server) ClearRules() {
	s.t.Helper()
	call[control.Rules](s, http.MethodDelete, "rules", nil)
}

// Events returns the account's events, oldest first.
func (s *Server) Events() []Event {
	s.t.Helper()
	return s.EventsOf("")
}

// EventsOf returns the events of a resource and of its parts.
func (s *Server) EventsOf(id string) []Event {
	s.t.Helper()
	return call[control.Events](s, http.MethodGet, "events?resource="+url.QueryEscape(id), nil).Events
}

// WaitForEvent returns the first event, past or future, that fits. It fails the test if ctx ends first.
func (s *Server) WaitForEvent(ctx context.Context, fits func(Event) bool) Event {
	s.t.Helper()
	stream, err := s.control.Open(ctx, http.MethodGet, "events?follow", nil)
	check(s.t, err)
	defer stream.Close()
	for decoder := jsontext.NewDecoder(stream); ; {
		var event Event
		check(s.t, json.UnmarshalDecode(decoder, &event))
		if fits(event) {
			return event
		}
	}
}

// Calls returns the logged AWS calls whose operation fits the glob, oldest first. "*" fits all.
func (s *Server) Calls(operation string) []Call {
	s.t.Helper()
	return call[control.Calls](s, http.MethodGet, "calls?operation="+url.QueryEscape(operation), nil).Calls
}

// Reset makes the account as new.
func (s *Server) Reset() {
	s.t.Helper()
	s.post("reset", nil)
}

// Snapshot exports the account's resources, clock and rules.
func (s *Server) Snapshot() []byte {
	s.t.Helper()
	body, err := s.control.Open(context.Background(), http.MethodGet, "snapshot", nil)
	check(s.t, err)
	defer body.Close()
	data, err := io.ReadAll(body)
	check(s.t, err)
	return data
}

// Restore replaces the account's contents with a snapshot.
func (s *Server) Restore(snapshot []byte) {
	s.t.Helper()
	s.post("snapshot", bytes.NewReader(snapshot))
}

package scenario

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/match"
)

// Entry is a rule in force, with its counts.
type Entry struct {
	Rule
	// Matched counts what the rule matched, skipped matches included.
	Matched int `json:"matched"`
	// Hits counts how often the rule applied.
	Hits int `json:"hits"`
	// FromFile marks a rule given at start-up. Those come last, and return after a reset.
	FromFile bool `json:"fromFile,omitzero"`
}

// Set is one account's rules, in order.
type Set struct {
	Entries []Entry
	// Changed tells the owner to store the set again.
	Changed bool `json:"-"`
}

// Subject is a resource or request that rules are matched against.
type Subject struct {
	Kind      Kind
	Operation string
	Name      string
	Args      []string
	Tag       func(key string) (value string, ok bool)
}

// Add puts rules after those added before, and ahead of those given at start-up.
func (s *Set) Add(rules []Rule) {
	at := slices.IndexFunc(s.Entries, func(e Entry) bool { return e.FromFile })
	if at < 0 {
		at = len(s.Entries)
	}
	for i, rule := range rules {
		s.Entries = slices.Insert(s.Entries, at+i, Entry{Rule: rule})
	}
	s.Changed = true
}

// Clear removes every rule.
func (s *Set) Clear() { s.Entries, s.Changed = nil, true }

// UseFile replaces the start-up rules. One that has not changed keeps its counts.
func (s *Set) UseFile(rules []Rule) {
	var before, kept []Entry
	for _, e := range s.Entries {
		if e.FromFile {
			before = append(before, e)
		} else {
			kept = append(kept, e)
		}
	}
	for i, rule := range rules {
		if i < len(before) && reflect.DeepEqual(before[i].Rule, rule) {
			kept = append(kept, before[i])
		} else {
			kept = append(kept, Entry{Rule: rule, FromFile: true})
		}
	}
	s.Entries = kept
}

// Apply counts and returns the first rule that applies to the subject, with its label, or nil.
// A rule that is skipping or used up lets later rules have their turn.
func (s *Set) Apply(subject Subject) (*Rule, string) {
	for i := range s.Entries {
		e := &s.Entries[i]
		if e.Count > 0 && e.Hits >= e.Count || !e.matches(subject) {
			continue
		}
		s.Changed = true
		if e.Matched++; e.Matched > e.Skip {
			e.Hits++
			rule := e.Rule
			return &rule, cmp.Or(e.Name, "rule "+strconv.Itoa(i+1))
		}
	}
	return nil, ""
}

// Decide returns the outcome that the rules give a resource, or nil.
func (s *Set) Decide(subject Subject) *Outcome {
	r, label := s.Apply(subject)
	if r == nil {
		return nil
	}
	return &Outcome{Rule: label, Duration: r.Duration, Hold: r.Hold, Fail: r.Fail, Succeed: r.Succeed, NoCapacity: r.NoCapacity, Load: r.Load}
}

func (r *Rule) matches(s Subject) bool {
	m := r.Match
	if !slices.Contains(r.kinds(), s.Kind) || !Glob(m.Operation, s.Operation) || !Glob(m.Name, s.Name) {
		return false
	}
	if m.Arg != "" && !slices.ContainsFunc(s.Args, func(arg string) bool { return Glob(m.Arg, arg) }) {
		return false
	}
	if m.Tag == "" {
		return true
	}
	key, want, _ := strings.Cut(m.Tag, "=")
	value, ok := s.Tag(key)
	return ok && Glob(want, value)
}

// Glob reports whether text fits the pattern. The empty pattern fits everything.
func Glob(pattern, text string) bool { return pattern == "" || match.Match(text, pattern) }

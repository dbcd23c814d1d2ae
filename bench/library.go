package main

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fake-emr/fake-emr/emrtest"
	"github.com/fake-emr/fake-emr/internal/tour"
)

// library measures what a Go test pays.
func (s *session) library() {
	testing.Init()
	moto := s.motoStartUp()
	cost := time.Duration(testing.Benchmark(func(b *testing.B) {
		for b.Loop() {
			t := &scope{TB: b}
			emrtest.New(t).Clock()
			t.end()
		}
	}).NsPerOp())
	report("emrtest.New, one call and clean-up", "%v: 1/%.0f of moto's start (%v)", cost.Round(time.Microsecond), ratio(moto, cost), moto.Round(time.Millisecond))

	day := alternate(9, func() time.Duration {
		t := s.fake("--in-memory", "--timing", "realistic")
		defer t.stop()
		ok(t.Control(http.MethodPost, "clock/pause", ""))
		for range 4 {
			ok(t.Send(tour.AddSteps(fillClusters(t.Client, 1), 250)))
		}
		took := timed(func() { ok(t.Control(http.MethodPost, "clock/advance", `{"by":"24h"}`)) })
		if n := strings.Count(ok(t.Control(http.MethodGet, "events", "")).Body, `"state":"COMPLETED"`); n != 1000 {
			check(fmt.Errorf("%d steps completed", n))
		}
		return took
	})[0]
	report("24 hours and 1,000 steps under realistic, in one advance", "%v", day.Round(10*time.Microsecond))
}

// scope runs a test's clean-up at the end of one iteration.
type scope struct {
	testing.TB
	cleanUp []func()
}

func (s *scope) Cleanup(fn func()) { s.cleanUp = append(s.cleanUp, fn) }

func (s *scope) end() {
	for _, fn := range slices.Backward(s.cleanUp) {
		fn()
	}
}

package conformance

import (
	"testing"
	"time"
)

func TestServerlessFollowsTheExampleRules(t *testing.T) {
	run(t, func(w *world) {
		w.fake.AddRulesFile("../examples/rules.yaml")
		a := w.applicationNew()
		a.submit(jobRunNamed("load-smoke")).is("SUCCESS")
		a.submit(jobRunNamed("load-1")).is("SUCCESS")
		a.submit(jobRunNamed("load-2")).is("FAILED", jobRunFailed+"137. Last few exceptions: Container killed by YARN")
		a.submit(jobRunTagged("flaky", "yes"), jobRunAttempts(5)).tried("FAILED", "FAILED", "SUCCESS")
		slow, hung := a.submit(jobRunWith("--backfill")), a.submit(jobRunNamed("hang-1"))
		slow.is("RUNNING")
		w.fake.Advance(3 * time.Hour)
		slow.is("SUCCESS")
		hung.is("RUNNING")
		cold := w.applicationNew(func(in *applicationInput) { in.Name = new("cold") })
		w.ok(cold.start())
		cold.is("STARTING")
	})
}

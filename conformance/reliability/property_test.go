package reliability

import (
	"cmp"
	"flag"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-json-experiment/json"
	gocmp "github.com/google/go-cmp/cmp"

	"github.com/fake-emr/fake-emr/internal/control"
	"github.com/fake-emr/fake-emr/internal/server"
	"github.com/fake-emr/fake-emr/internal/tour"
)

var seeds = flag.Int("seeds", 6, "how many seeds each property test tries")

// legal lists, for each type of event, the states that may follow each state. "" is the start.
func legal() map[string]map[string]string {
	pool := map[string]string{
		"": "PROVISIONING", "PROVISIONING": "BOOTSTRAPPING SUSPENDED TERMINATING", "BOOTSTRAPPING": "RUNNING TERMINATING",
		"RUNNING": "RESIZING RECONFIGURING TERMINATING", "RESIZING": "RUNNING SUSPENDED TERMINATING", "RECONFIGURING": "RUNNING TERMINATING",
		"SUSPENDED": "RUNNING TERMINATING", "TERMINATING": "TERMINATED",
	}
	session := map[string]string{
		"": "SUBMITTED", "SUBMITTED": "STARTING TERMINATING TERMINATED", "STARTING": "STARTED FAILED TERMINATING TERMINATED",
		"STARTED": "IDLE BUSY TERMINATING TERMINATED", "IDLE": "TERMINATING TERMINATED", "TERMINATING": "TERMINATED",
	}
	return map[string]map[string]string{
		"EMR Cluster State Change": {
			"": "STARTING", "STARTING": "BOOTSTRAPPING RUNNING WAITING TERMINATING", "BOOTSTRAPPING": "RUNNING WAITING TERMINATING",
			"RUNNING": "WAITING TERMINATING", "WAITING": "RUNNING TERMINATING", "TERMINATING": "TERMINATED TERMINATED_WITH_ERRORS",
		},
		"EMR Step Status Change": {
			"": "PENDING", "PENDING": "RUNNING CANCEL_PENDING CANCELLED", "RUNNING": "COMPLETED FAILED CANCEL_PENDING CANCELLED", "CANCEL_PENDING": "CANCELLED",
		},
		"EMR Instance Group State Change": pool, "EMR Instance Fleet State Change": pool,
		"EMR Session State Change": session, "EMR Serverless Session State Change": session,
		"EMR Auto Scaling Policy State Change": {
			"": "PENDING", "PENDING": "PENDING ATTACHING DETACHING", "ATTACHING": "PENDING ATTACHED DETACHING", "ATTACHED": "PENDING DETACHING",
			"DETACHING": "PENDING DETACHED", "DETACHED": "PENDING",
		},
		"EMR Notebook Execution State Change": {
			"": "START_PENDING", "START_PENDING": "STARTING FAILED", "STARTING": "RUNNING FAILED", "RUNNING": "FINISHING FAILING FAILED",
			"FINISHING": "FINISHED FAILED", "FAILING": "FAILED",
		},
		"EMR Serverless Application State Change": {
			"": "CREATING", "CREATING": "CREATED", "CREATED": "STARTING TERMINATED", "STARTING": "STARTED STOPPING", "STARTED": "STOPPING",
			"STOPPING": "STOPPED", "STOPPED": "STARTING TERMINATED",
		},
		"EMR Serverless Job Run State Change": {
			"": "SUBMITTED", "SUBMITTED": "QUEUED PENDING FAILED CANCELLING", "QUEUED": "PENDING FAILED CANCELLING", "PENDING": "SCHEDULED CANCELLING",
			"SCHEDULED": "RUNNING CANCELLING", "RUNNING": "SUCCESS FAILED PENDING CANCELLING", "CANCELLING": "CANCELLED",
		},
	}
}

func events(t *testing.T, c tour.Client) []control.Event {
	t.Helper()
	var answer control.Events
	check(t, json.Unmarshal([]byte(ok(t, c.Control(http.MethodGet, "events", "")).Body), &answer))
	if answer.Dropped > 0 {
		t.Fatalf("%d events were dropped", answer.Dropped)
	}
	return answer.Events
}

func checkTransitions(t *testing.T, all []control.Event) {
	t.Helper()
	tables, last := legal(), map[string]string{}
	for i, event := range all {
		if i > 0 && event.Time.Before(all[i-1].Time) {
			t.Fatalf("time went back at %v", event)
		}
		state, changes := event.Detail["state"].(string)
		if !changes {
			continue
		}
		d := event.Detail
		id := fmt.Sprint(event.DetailType, cmp.Or(d["stepId"], d["instanceGroupId"], d["instanceFleetId"], d["resourceId"], d["sessionId"], d["notebookExecutionId"], d["jobRunId"], d["clusterId"], d["applicationId"]))
		if !slices.Contains(strings.Fields(tables[event.DetailType][last[id]]), state) {
			t.Fatalf("%s went from %q to %s", id, last[id], state)
		}
		last[id] = state
	}
}

// Three servers get the same random commands, faults and clock jumps. One takes each jump whole,
// one in pieces, and one reloads its store before every command. They must never differ.
func TestRandomCommands(t *testing.T) {
	t.Parallel()
	for seed := range *seeds {
		timing := []string{"realistic", "instant", "quick"}[seed%3]
		t.Run(fmt.Sprint(timing, "/", seed), func(t *testing.T) {
			t.Parallel()
			// The bubble's wall clock stands still, so the three agree without a pause, and reads count.
			synctest.Test(t, func(t *testing.T) { randomCommands(t, uint64(seed), timing) })
		})
	}
}

func randomCommands(t *testing.T, seed uint64, timing string) {
	_, whole := start(t, server.Options{Timing: timing})
	_, pieces := start(t, server.Options{Timing: timing})
	stored, reloaded := start(t, server.Options{Timing: timing, DataDir: t.TempDir()})
	g, accepted := newChooser(seed), 0
	const commands = 300
	for i := range commands {
		check(t, stored.Engine().Reload())
		do, about := g.next()
		reply := do(whole)
		for name, other := range map[string]tour.Client{"short jumps": pieces, "reloads": reloaded} {
			if got := do(other); got.Status != reply.Status || got.Body != reply.Body && !gocmp.Equal(got.JSON(), reply.JSON()) {
				t.Fatalf("command %d: with %s: %s\nwithout: %s", i, name, got.Body, reply.Body)
			}
		}
		if reply.Status >= http.StatusInternalServerError {
			t.Fatalf("command %d: %d %s", i, reply.Status, reply.Body)
		}
		if g.learn(reply, about); reply.Status == http.StatusOK {
			accepted++
		}
		if g.IntN(3) > 0 {
			continue
		}
		jump := time.Duration(1+g.IntN(1000)) * []time.Duration{5 * time.Millisecond, 100 * time.Millisecond, time.Second, 2 * time.Second}[g.IntN(4)]
		advance(t, whole, jump.String())
		advance(t, reloaded, jump.String())
		for jump > 0 {
			piece := min(jump, time.Duration(1+g.Int64N(jump.Milliseconds()))*time.Millisecond)
			advance(t, pieces, piece.String())
			jump -= piece
		}
	}
	want := events(t, whole)
	checkTransitions(t, want)
	check(t, stored.Engine().Reload())
	for name, other := range map[string]tour.Client{"short jumps": pieces, "reloads": reloaded} {
		if diff := gocmp.Diff(want, events(t, other)); diff != "" {
			t.Fatalf("events with %s:\n%.3000s", name, diff)
		}
		if a, b := snapshot(t, whole), snapshot(t, other); a != b {
			t.Fatalf("state with %s:\n%.3000s", name, gocmp.Diff(strings.Split(a, `{"key"`), strings.Split(b, `{"key"`)))
		}
	}
	if accepted < commands/3 || len(want) < commands/2 {
		t.Errorf("only %d commands were accepted, with %d events: too few to prove anything", accepted, len(want))
	}
}

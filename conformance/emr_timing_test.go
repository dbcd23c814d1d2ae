package conformance

import (
	"context"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"

	"github.com/fake-emr/fake-emr/emrtest"
)

// The waiters below may take this long. They sleep 30 s between polls, so only a first poll can succeed.
const clusterOnePoll = 20 * time.Second

func (w *world) clusterAwait(id string) error {
	return emr.NewClusterRunningWaiter(w.emr).Wait(w.Context(), &emr.DescribeClusterInput{ClusterId: &id}, clusterOnePoll)
}

func (w *world) stepAwait(cluster, id string) error {
	return emr.NewStepCompleteWaiter(w.emr).Wait(w.Context(), &emr.DescribeStepInput{ClusterId: &cluster, StepId: &id}, clusterOnePoll)
}

func TestClusterWaitersSucceedOnTheFirstPoll(t *testing.T) {
	run(t, func(w *world) {
		id := w.clusterLaunch()
		w.ok(w.clusterAwait(id))
		steps := w.stepAdd(id, stepNamed("a"), stepNamed("b"))
		w.ok(w.stepAwait(id, steps[1]))
		w.ok(w.clusterEnd(id))
		w.ok(emr.NewClusterTerminatedWaiter(w.emr).Wait(w.Context(), &emr.DescribeClusterInput{ClusterId: &id}, clusterOnePoll))

		w.equal(len(w.fake.Calls("Describe*")), 3)
		w.clusterWent(id, clusterChange, "STARTING WAITING RUNNING WAITING TERMINATING TERMINATED")
		w.clusterWent(steps[0], stepChange, "PENDING RUNNING COMPLETED")
	})
}

func TestStepWaiterSeesAFailure(t *testing.T) {
	run(t, func(w *world) {
		id := w.clusterLaunch()
		w.equal(w.stepAwait(id, w.stepAdd(id, stepConfig("bad", "CONTINUE", "false"))[0]).Error(), "waiter state transitioned to Failure")
	})
}

func TestStepCancelledStraightAwayIsStillLive(t *testing.T) {
	run(t, func(w *world) {
		id := w.clusterLaunch()
		step := w.stepAdd(id, stepNamed("a"))[0]
		w.equal(w.stepCancel(id, step), []types.CancelStepsInfo{{StepId: &step, Status: "SUBMITTED"}})
		w.stepsAre(id, "CANCELLED")
		w.clusterWent(step, stepChange, "PENDING RUNNING CANCEL_PENDING CANCELLED")
	})
}

func TestStepListedAsUnfinishedCanBeCancelled(t *testing.T) {
	run(t, func(w *world) {
		id := w.clusterLaunch(clusterSteps(stepNamed("a"), stepNamed("b")))
		live := w.stepList(emr.ListStepsInput{ClusterId: &id, StepStates: []types.StepState{"PENDING", "RUNNING"}})
		w.stepCancel(id, *live[0].Id, *live[1].Id)
		w.stepsAre(id, "CANCELLED CANCELLED")
	})
}

func TestClusterThatTerminatesItselfCanStillBeUsed(t *testing.T) {
	run(t, func(w *world) {
		id := w.clusterLaunch(clusterTransient)
		w.ok(w.clusterAwait(id))
		w.ok(w.stepAwait(id, w.stepAdd(id, stepNamed("late"))[0]))
		w.fake.Advance(3 * time.Second)
		w.clusterIs(id, "TERMINATED", "ALL_STEPS_COMPLETED", "Steps completed")
	})
}

func TestClusterThatTerminatesItselfOutlivesTerraformsDelay(t *testing.T) {
	run(t, func(w *world) {
		read, unread := w.clusterLaunch(clusterTransient, clusterSteps(stepNamed("a"))), w.clusterLaunch(clusterTransient)
		w.fake.Advance(30 * time.Second)
		w.ok(w.clusterAwait(read))
		w.fake.Advance(3 * time.Second)
		w.clusterIs(read, "TERMINATED", "ALL_STEPS_COMPLETED", "Steps completed")
		w.fake.Advance(12 * time.Second)
		w.clusterWent(unread, clusterChange, "STARTING WAITING TERMINATING TERMINATED")
	})
}

func TestStepFinishesWithoutBeingRead(t *testing.T) {
	run(t, func(w *world) {
		w.clusterLaunch(clusterSteps(stepNamed("a")))
		w.fake.Advance(1900 * time.Millisecond) // the server's own alarm does the rest
		ctx, cancel := context.WithTimeout(w.Context(), time.Minute)
		defer cancel()
		event := w.fake.WaitForEvent(ctx, func(e emrtest.Event) bool { return e.Detail["state"] == "COMPLETED" })
		w.equal(event.Detail["name"], "a")
	})
}

func TestStepIsNotFinishedByAReadWhilePaused(t *testing.T) {
	run(t, func(w *world) {
		w.fake.Pause()
		id := w.clusterLaunch(clusterSteps(stepNamed("a"), stepNamed("b")))
		w.stepsAre(id, "RUNNING PENDING")
		w.fake.Resume()
		w.stepsAre(id, "COMPLETED COMPLETED")
	})
}

// clusterPhases runs a cluster with one step to its end, and checks how long each phase took.
func clusterPhases(w *world, boot, work, shutdown [2]time.Duration) {
	id := w.clusterLaunch(clusterTransient, clusterSteps(stepNamed("a")))
	w.clusterIn(id, "STARTING")
	w.stepsAre(id, "PENDING")
	w.fake.Advance(time.Hour)
	w.clusterIs(id, "TERMINATED", "ALL_STEPS_COMPLETED", "Steps completed")
	cluster, step := w.clusterGet(id).Status.Timeline, w.stepList(emr.ListStepsInput{ClusterId: &id})[0].Status.Timeline
	for name, phase := range map[string]struct {
		took   time.Duration
		bounds [2]time.Duration
	}{
		"boot":     {cluster.ReadyDateTime.Sub(*cluster.CreationDateTime), boot},
		"handover": {step.StartDateTime.Sub(*cluster.ReadyDateTime), [2]time.Duration{time.Second, 5 * time.Second}},
		"work":     {step.EndDateTime.Sub(*step.StartDateTime), work},
		"shutdown": {cluster.EndDateTime.Sub(*step.EndDateTime), shutdown},
	} {
		if phase.took < phase.bounds[0] || phase.took > phase.bounds[1] {
			w.Errorf("%s took %s of simulated time, want %v", name, phase.took, phase.bounds)
		}
	}
}

func TestClusterTakesSecondsUnderQuickTiming(t *testing.T) {
	seconds := [2]time.Duration{time.Second, 10 * time.Second}
	runPaused(t, func(w *world) { clusterPhases(w, seconds, seconds, seconds) }, timing("quick"))
}

func TestClusterTakesMinutesUnderRealisticTiming(t *testing.T) {
	minutes := [2]time.Duration{time.Minute, 5 * time.Minute}
	runPaused(t, func(w *world) { clusterPhases(w, [2]time.Duration{326 * time.Second, clusterBoot}, minutes, minutes) })
}

func TestStepIsNotFinishedByAReadUnderRealisticTiming(t *testing.T) {
	run(t, func(w *world) {
		id := w.clusterBooted(clusterSteps(stepNamed("a")))
		w.fake.Advance(5 * time.Second)
		w.stepsAre(id, "RUNNING")
	}, timing("realistic"))
}

func TestClusterInFlightCarriesOnAfterARestart(t *testing.T) {
	runPaused(t, func(w *world) {
		id := w.clusterLaunch(clusterTransient, clusterSteps(stepNamed("a"), stepNamed("b")))
		for _, stage := range []struct {
			after time.Duration
			steps string
		}{{time.Minute, "PENDING PENDING"}, {5 * time.Minute, "RUNNING PENDING"}, {time.Minute, "COMPLETED RUNNING"}, {time.Hour, "COMPLETED COMPLETED"}} {
			w.fake.Advance(stage.after)
			w.restart()
			w.stepsAre(id, stage.steps)
		}
		w.clusterIn(id, "TERMINATED")
	})
}

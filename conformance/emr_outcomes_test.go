package conformance

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"

	"github.com/fake-emr/fake-emr/emrtest"
)

// clusterFailedToLaunch checks a cluster that never came up, and its one step. The message is a pattern.
func (w *world) clusterFailedToLaunch(id, code, message string) {
	w.Helper()
	got := w.clusterGet(id)
	reason := got.Status.StateChangeReason
	w.equal([]string{string(got.Status.State), string(reason.Code)}, []string{"TERMINATED_WITH_ERRORS", code})
	w.clusterMatches(*reason.Message, message)
	w.equal([]bool{got.Status.Timeline.EndDateTime != nil, got.Status.Timeline.ReadyDateTime != nil, got.MasterPublicDnsName != nil}, []bool{true, false, false})
	step := w.stepList(emr.ListStepsInput{ClusterId: &id})[0].Status
	w.equal([]any{string(step.State), step.Timeline}, []any{"CANCELLED", &types.StepTimeline{CreationDateTime: got.Status.Timeline.CreationDateTime}})

	events := w.clusterEvents(id, clusterChange)
	last := events[len(events)-1]
	w.equal([]any{last["severity"], last["stateChangeReason"]}, []any{"CRITICAL", fmt.Sprintf(`{"code":%q,"message":%q}`, code, *reason.Message)})
	w.clusterMatches(last["message"].(string), `Amazon EMR Cluster `+id+` \(.*\) has terminated with errors at .* UTC with a reason of `+code+`\.`)
}

func TestClusterLaunchFailures(t *testing.T) {
	runPaused(t, func(w *world) {
		w.fake.AddRules(
			clusterRule("", "invalid", emrtest.Rule{Fail: &emrtest.Failure{Phase: emrtest.Validation}}),
			clusterRule("", "worded", emrtest.Rule{Fail: &emrtest.Failure{Phase: emrtest.Validation, Message: "No route."}}),
			clusterRule("", "broken", emrtest.Rule{Fail: &emrtest.Failure{Phase: emrtest.Bootstrap}}),
		)
		launch := func(name string) string { return w.clusterLaunch(clusterNamed(name), clusterSteps(stepNamed("a"))) }
		invalid, worded, broken := launch("invalid"), launch("worded"), launch("broken")
		w.clusterIn(invalid, "STARTING")
		w.fake.Advance(time.Hour)

		w.clusterFailedToLaunch(invalid, "VALIDATION_ERROR", "Service role service has insufficient EC2 permissions")
		w.clusterFailedToLaunch(worded, "VALIDATION_ERROR", "No route.")
		w.equal(len(w.clusterNodes(emr.ListInstancesInput{ClusterId: &invalid})), 0)
		w.equal(w.clusterAwait(invalid).Error(), "waiter state transitioned to Failure")

		primary := *w.clusterNodes(emr.ListInstancesInput{ClusterId: &broken})[0].Ec2InstanceId
		w.clusterFailedToLaunch(broken, "BOOTSTRAP_FAILURE", `On the master instance \(`+primary+`\), bootstrap action 1 returned a non-zero return code`)
		w.clusterWent(broken, clusterChange, "STARTING BOOTSTRAPPING TERMINATING TERMINATED_WITH_ERRORS")
	})
}

func TestClusterIsHeldInEachState(t *testing.T) {
	run(t, func(w *world) {
		for _, state := range []string{"STARTING", "BOOTSTRAPPING", "RUNNING", "WAITING", "TERMINATING"} {
			w.fake.AddRules(clusterRule(emrtest.Cluster, state, emrtest.Rule{Hold: state}))
			work := clusterBoth(clusterTransient, clusterSteps(stepNamed("a")))
			byRule, byTag := w.clusterLaunch(work, clusterNamed(state)), w.clusterLaunch(work, clusterTagged("fake-emr:hold", state))
			w.fake.Advance(24 * time.Hour)
			w.clusterIn(byRule, types.ClusterState(state))
			w.clusterIn(byTag, types.ClusterState(state))

			w.fake.Release(byRule)
			must(w.emr.RemoveTags(w.Context(), &emr.RemoveTagsInput{ResourceId: &byTag, TagKeys: []string{"fake-emr:hold"}}))
			w.fake.Advance(time.Minute)
			for _, id := range []string{byRule, byTag} {
				w.clusterIs(id, "TERMINATED", "ALL_STEPS_COMPLETED", "Steps completed")
				w.stepsAre(id, "COMPLETED")
			}
		}
	})
}

func TestClusterIsSteeredByTagsAddedLater(t *testing.T) {
	run(t, func(w *world) {
		id := w.clusterLaunch()
		must(w.emr.AddTags(w.Context(), &emr.AddTagsInput{ResourceId: &id, Tags: clusterTags("fake-emr:outcome", "fail", "fake-emr:hold", "TERMINATING")}))
		w.stepAdd(id, stepNamed("a"), stepConfig("b", "TERMINATE_CLUSTER"))
		w.stepsAre(id, "FAILED FAILED")
		w.clusterIs(id, "TERMINATING", "STEP_FAILURE", "Shut down as step failed")
		w.fake.Release(id)
		w.clusterIn(id, "TERMINATED_WITH_ERRORS")
	})
}

func TestStepIsHeldInEachState(t *testing.T) {
	run(t, func(w *world) {
		for state, end := range map[string]string{"PENDING": "COMPLETED", "RUNNING": "COMPLETED", "CANCEL_PENDING": "CANCELLED"} {
			w.fake.AddRules(clusterRule(emrtest.Step, state, emrtest.Rule{Hold: state}))
			id := w.clusterLaunch()
			step := w.stepAdd(id, stepNamed(state), stepNamed("next"))[0]
			if end == "CANCELLED" {
				w.stepCancel(id, step)
			}
			w.fake.Advance(24 * time.Hour)
			w.restart()
			w.stepsAre(id, state+" PENDING")
			w.fake.Release(step)
			w.stepsAre(id, end+" COMPLETED")
		}
	})
}

func TestStepRunsForItsDurationAndFailsAsTold(t *testing.T) {
	run(t, func(w *world) {
		w.fake.AddRules(
			emrtest.Rule{Match: emrtest.Match{Arg: "*.py", Tag: "team=da*"}, Duration: emrtest.Duration(time.Hour), Fail: &emrtest.Failure{ExitCode: 137, Message: "Out of memory"}},
			clusterRule("", "forgiven", emrtest.Rule{Succeed: true}),
		)
		id := w.clusterLaunch(clusterTagged("team", "data"), func(in *emr.RunJobFlowInput) { in.LogUri = new("s3n://b/logs/") })
		step := w.stepAdd(id, stepConfig("a", "CONTINUE", "spark-submit", "job.py"), stepConfig("forgiven", "CONTINUE", "false"))[0]
		w.fake.Advance(59 * time.Minute)
		w.stepsAre(id, "RUNNING PENDING")
		w.fake.Advance(2 * time.Minute)
		w.stepsAre(id, "FAILED COMPLETED")
		got := w.stepGet(id, step).Status
		w.equal(got.Timeline.EndDateTime.Sub(*got.Timeline.StartDateTime), time.Hour)
		w.equal(*got.StateChangeReason.Message, "Step failed with exitCode 137")
		w.equal(got.FailureDetails, &types.FailureDetails{Reason: new("Unknown Error."), Message: new("Out of memory"), LogFile: new("s3://b/logs/" + id + "/steps/" + step + "/stderr.gz")})
	})
}

func TestStepIsFinishedOrFailedNow(t *testing.T) {
	runPaused(t, func(w *world) {
		id := w.clusterBooted()
		steps := w.stepAdd(id, stepConfig("a", "CONTINUE", "false"), stepConfig("b", "TERMINATE_CLUSTER"), stepNamed("c"))
		w.fake.Fail(steps[1], 2, "boom") // once its turn comes
		w.fake.AdvanceToNextEvent()
		w.stepsAre(id, "RUNNING PENDING PENDING")
		w.fake.Finish(steps[0])
		w.stepsAre(id, "COMPLETED PENDING PENDING")
		w.fake.AdvanceToNextEvent()
		w.stepsAre(id, "COMPLETED FAILED CANCELLED")
		w.equal(*w.stepGet(id, steps[1]).Status.FailureDetails.Message, "boom")
		w.clusterIs(id, "TERMINATING", "STEP_FAILURE", "Shut down as step failed")
	})
}

func TestGroupIsHeldInEachState(t *testing.T) {
	run(t, func(w *world) {
		id := w.clusterLaunch()
		hold := func(kind emrtest.Kind, state string) {
			w.fake.AddRules(clusterRule(kind, "", emrtest.Rule{Count: 1, Hold: state}))
		}
		release := func(name, state string, requested, running int32) {
			w.Helper()
			w.fake.Advance(24 * time.Hour)
			w.groupIs(id, name, state, requested, running)
			w.fake.Release(id)
			w.groupIs(id, name, "RUNNING", requested, requested)
		}
		hold(emrtest.Resize, "PROVISIONING")
		w.ok(w.groupAdd(id, groupConfig("TASK", 1)))
		release("task", "PROVISIONING", 1, 0)
		hold(emrtest.Resize, "BOOTSTRAPPING")
		w.ok(w.groupAdd(id, groupOfSpot("TASK", 1)))
		release("spot", "BOOTSTRAPPING", 1, 0)

		core := w.groupGet(id, "core").Id
		hold(emrtest.Resize, "RESIZING")
		w.ok(w.groupResize(core, 4))
		release("core", "RESIZING", 4, 2)
		hold(emrtest.Resize, "RESIZING")
		w.ok(w.groupResize(core, 1))
		release("core", "RESIZING", 1, 4)
		hold(emrtest.Reconfiguration, "RECONFIGURING")
		w.ok(w.groupReconfigure(core, "", clusterConfiguration("yarn-site", "k", "v")))
		release("core", "RECONFIGURING", 1, 1)
	})
}

func TestGroupWhoseResizeFailsIsSuspended(t *testing.T) {
	runPaused(t, func(w *world) {
		w.fake.AddRules(clusterRule(emrtest.Resize, "core", emrtest.Rule{Count: 1, Fail: &emrtest.Failure{Message: "Quota reached."}}))
		id := w.clusterBooted()
		core := w.groupGet(id, "core").Id
		w.ok(w.groupResize(core, 5))
		w.fake.Advance(time.Hour)
		w.groupIs(id, "core", "SUSPENDED", 5, 2)
		w.equal(w.groupGet(id, "core").Status.StateChangeReason, &types.InstanceGroupStateChangeReason{Code: "INSTANCE_FAILURE", Message: new("Quota reached.")})
		w.ok(w.groupResize(core, 5))
		w.fake.Advance(time.Hour)
		w.groupIs(id, "core", "RUNNING", 5, 5)
		w.clusterWent(*core, groupChange, "PROVISIONING BOOTSTRAPPING RUNNING RESIZING SUSPENDED RUNNING RESIZING RUNNING")
	})
}

func TestGroupWaitsForCapacity(t *testing.T) {
	run(t, func(w *world) {
		w.fake.AddRules(emrtest.Rule{NoCapacity: &emrtest.Shortage{Market: "SPOT"}})
		core, task := w.clusterLaunch(clusterGroups(groupOfSpot("CORE", 2))), w.clusterLaunch(clusterGroups(groupConfig("CORE", 1), groupOfSpot("TASK", 2)))
		w.fake.Advance(24 * time.Hour)
		w.clusterIn(core, "STARTING")
		w.clusterIn(task, "WAITING") // task nodes may come later
		for _, id := range []string{core, task} {
			w.groupIs(id, "spot", "PROVISIONING", 2, 0)
			w.fake.Release(id)
			w.groupIs(id, "spot", "RUNNING", 2, 2)
			w.clusterIn(id, "WAITING")
		}
	})
}

func TestClusterReplacesReclaimedSpotInstances(t *testing.T) {
	runPaused(t, func(w *world) {
		groups := w.clusterLaunch(clusterProtected, clusterGroups(groupConfig("CORE", 1), groupOfSpot("TASK", 3)))
		fleets := w.clusterBooted(clusterFleets(fleetConfig("CORE", 1, 2)))
		before := w.clusterRunning(groups, "TASK")
		w.equal(w.fake.ReclaimSpot(groups, before[1]), before[1:2])
		w.equal(len(w.fake.ReclaimSpot(fleets)), 2)
		w.groupIs(groups, "spot", "RESIZING", 3, 2)
		w.fleetIs(fleets, "core", "RESIZING", 1, 0)
		lost := w.clusterNodes(emr.ListInstancesInput{ClusterId: &groups, InstanceStates: []types.InstanceState{"TERMINATED"}})[0]
		w.equal([]string{*lost.Ec2InstanceId, string(lost.Status.StateChangeReason.Code)}, []string{before[1], "INSTANCE_FAILURE"})
		w.equal(w.clusterEvents(groups, "EMR Instance Group Status Notification")[0]["instanceGroupId"], *lost.InstanceGroupId)

		w.fake.Advance(clusterBoot)
		w.groupIs(groups, "spot", "RUNNING", 3, 3)
		w.fleetIs(fleets, "core", "RUNNING", 1, 2)
		w.equal(w.clusterRunning(groups, "TASK")[:2], []string{before[0], before[2]})
	})
}

func TestClusterLosesNodes(t *testing.T) {
	run(t, func(w *world) {
		w.fake.Pause()
		failed := func(id, message string) {
			w.Helper()
			w.clusterIs(id, "TERMINATED_WITH_ERRORS", "INSTANCE_FAILURE", message)
		}
		id := w.clusterLaunch(clusterSteps(stepNamed("a")))
		w.fake.KillNodes(id, w.clusterRunning(id, "CORE")[0])
		w.groupIs(id, "core", "RUNNING", 2, 2)
		w.stepsAre(id, "RUNNING")
		w.equal(w.clusterRunning(id, "MASTER"), []string{w.fake.KillPrimary(id)})
		failed(id, "The master node was terminated")
		w.stepsAre(id, "CANCELLED")

		id = w.clusterLaunch(clusterGroups())
		w.fake.KillPrimary(id)
		failed(id, "All instances in the job flow are terminated")

		id = w.clusterLaunch(clusterGroups(groupOfSpot("CORE", 2)))
		w.fake.ReclaimSpot(id)
		failed(id, "All slaves in the job flow were terminated due to Spot")

		id = w.clusterLaunch(clusterThreePrimaries)
		name := *w.clusterGet(id).MasterPublicDnsName
		w.fake.KillPrimary(id)
		w.fake.KillNodes(id, w.clusterRunning(id, "CORE")...) // protection keeps it alive
		w.clusterIn(id, "WAITING")
		w.groupIs(id, "master", "RUNNING", 3, 3)
		w.equal(*w.clusterGet(id).MasterPublicDnsName == name, false)
		w.fake.KillNodes(id, w.clusterRunning(id, "MASTER")[:2]...)
		failed(id, "The master node was terminated")
	})
}

func TestClusterReplacesUnhealthyNodesIfAllowed(t *testing.T) {
	run(t, func(w *world) {
		id := w.clusterLaunch(func(in *emr.RunJobFlowInput) { in.Instances.UnhealthyNodeReplacement = new(false) })
		before := w.clusterRunning(id, "CORE")
		w.fake.MarkUnhealthy(id, before[0])
		w.fake.Advance(time.Hour)
		w.equal(w.clusterRunning(id, "CORE"), before)
		must(w.emr.SetUnhealthyNodeReplacement(w.Context(), &emr.SetUnhealthyNodeReplacementInput{JobFlowIds: []string{id}, UnhealthyNodeReplacement: new(true)}))
		after := w.clusterRunning(id, "CORE")
		w.equal([]any{len(after), after[0], slices.Contains(after, before[0])}, []any{2, before[1], false})
	})
}

func TestClusterActionsThatMakeNoSenseAreRefused(t *testing.T) {
	run(t, func(w *world) {
		id, ended := w.clusterLaunch(clusterGroups(groupConfig("CORE", 1), groupOfSpot("TASK", 3))), w.clusterLaunch()
		w.ok(w.clusterEnd(ended))
		primary, spot := fmt.Sprintf(`{"instances": [%q]}`, w.clusterRunning(id, "MASTER")[0]), w.clusterRunning(id, "TASK")
		for _, test := range []struct {
			path, body string
			status     int
			says       string
		}{
			{id + "/reclaim", primary, 400, "is not a Spot instance"},
			{id + "/unhealthy", primary, 400, "is a primary node"},
			{id + "/kill", `{}`, 400, "name the instances"},
			{id + "/kill", `{"count": 1}`, 400, "count is for a reclaim"},
			{id + "/reclaim", `{"primary": true}`, 400, "primary is for a kill"},
			{id + "/kill", `{"instances": ["` + spot[0] + `", "i-1"]}`, 404, "has no live instance i-1"},
			{id + "/reclaim", `{"count": 4}`, 409, "has 3 Spot instances"},
			{id + "/load", `{"demand": -1}`, 400, "must be between 0"},
			{ended + "/kill", `{"primary": true}`, 409, "is TERMINATED"},
			{id + "/reclaim", `{"count": 1}`, 200, spot[2]},
		} {
			request := must(http.NewRequestWithContext(w.Context(), http.MethodPost, w.fake.URL+"/_fake/resources/"+test.path, strings.NewReader(test.body)))
			request.Header.Set("Content-Type", "application/json")
			response, err := w.fake.Config().HTTPClient.Do(request)
			w.ok(err)
			if body := must(io.ReadAll(response.Body)); response.StatusCode != test.status || !bytes.Contains(body, []byte(test.says)) {
				w.Errorf("%s %s: got %d %s, want %d %s", test.path, test.body, response.StatusCode, body, test.status, test.says)
			}
			w.ok(response.Body.Close())
		}
		w.equal(w.clusterRunning(id, "TASK")[:2], spot[:2])
	})
}

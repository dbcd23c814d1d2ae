package conformance

import (
	"fmt"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"

	"github.com/fake-emr/fake-emr/emrtest"
)

func clusterBootstrapped(in *emr.RunJobFlowInput) {
	in.BootstrapActions = []types.BootstrapActionConfig{{Name: new("setup"), ScriptBootstrapAction: &types.ScriptBootstrapActionConfig{Path: new("s3://b/setup.sh")}}}
}

func TestClusterStatesReasonsAndTimeline(t *testing.T) {
	runPaused(t, func(w *world) {
		created := w.fake.Clock().Now
		id := w.clusterLaunch(clusterBootstrapped)
		w.clusterMatches(id, "j-[0-9A-Z]{12,13}")
		w.equal(w.clusterGet(id).Status, &types.ClusterStatus{
			State: "STARTING", StateChangeReason: &types.ClusterStateChangeReason{}, Timeline: &types.ClusterTimeline{CreationDateTime: &created},
		})
		w.fake.Advance(5 * time.Minute)
		w.clusterIs(id, "BOOTSTRAPPING", "", "Running bootstrap actions")
		ready := w.fake.Advance(30 * time.Second).Now
		w.clusterIs(id, "WAITING", "", "Cluster ready to run steps.")
		w.stepAdd(id, stepNamed("a"))
		w.fake.Advance(5 * time.Second)
		w.clusterIs(id, "RUNNING", "", "Running step")
		w.fake.Advance(time.Minute)
		w.clusterIs(id, "WAITING", "", "Cluster ready after last step completed.")
		name := *w.clusterGet(id).MasterPublicDnsName

		w.ok(w.clusterEnd(id))
		w.clusterIs(id, "TERMINATING", "USER_REQUEST", "Terminated by user request")
		ended := w.fake.AdvanceToNextEvent().Now
		w.ok(w.clusterEnd(id)) // a second request changes nothing
		got := w.clusterGet(id)
		w.equal(got.Status, &types.ClusterStatus{
			State: "TERMINATED", StateChangeReason: &types.ClusterStateChangeReason{Code: "USER_REQUEST", Message: new("Terminated by user request")},
			Timeline: &types.ClusterTimeline{CreationDateTime: &created, ReadyDateTime: &ready, EndDateTime: &ended},
		})
		w.equal(*got.MasterPublicDnsName, name)
		w.stepsAre(id, "COMPLETED")
		w.clusterWent(id, clusterChange, "STARTING BOOTSTRAPPING WAITING RUNNING WAITING TERMINATING TERMINATED")
	})
}

func TestClusterWithoutBootstrapActionsConfiguresWhileStarting(t *testing.T) {
	runPaused(t, func(w *world) {
		id := w.clusterLaunch()
		w.fake.Advance(5 * time.Minute)
		w.clusterIs(id, "STARTING", "", "Configuring cluster software")
	})
}

func TestClusterEventsAreWordedAsAWSWordsThem(t *testing.T) {
	run(t, func(w *world) {
		w.fake.Pause()
		now := w.fake.Advance(time.Minute - time.Duration(w.fake.Clock().Now.UnixNano())%time.Minute).Now // an event's time has no fraction
		at := w.clusterStamp()
		id := w.clusterLaunch()
		w.fake.Finish(w.stepAdd(id, stepNamed("a"))[0])
		w.ok(w.clusterEnd(id))

		first := w.fake.EventsOf(id)[0]
		w.equal(first, emrtest.Event{
			Version: "0", ID: first.ID, DetailType: clusterChange, Source: "aws.emr", Account: "123456789012", Time: now, Region: "us-east-1", Resources: []string{},
			Detail: map[string]any{
				"severity": "INFO", "stateChangeReason": `{"code":""}`, "name": "etl", "clusterId": id, "state": "STARTING",
				"message": "Amazon EMR cluster " + id + " (etl) was requested at " + at + " and is being created.",
			},
		})
		events := w.clusterEvents(id, clusterChange)
		for i, format := range map[int]string{
			1: "Amazon EMR cluster %s (etl) was created at %s and is ready for use.",
			2: "Amazon EMR cluster %s (etl) began running steps at %s.",
			3: "Amazon EMR cluster %s (etl) finished running all pending steps at %s.",
			5: "Amazon EMR Cluster %s (etl) has terminated at %s with a reason of USER_REQUEST.",
		} {
			w.equal([]any{events[i]["severity"], events[i]["message"]}, []any{"INFO", fmt.Sprintf(format, id, at)})
		}
		w.equal(events[5]["stateChangeReason"], `{"code":"USER_REQUEST","message":"Terminated by user request"}`)
	})
}

func TestClusterTerminationProtection(t *testing.T) {
	run(t, func(w *world) {
		open, guarded := w.clusterLaunch(), w.clusterLaunch(clusterProtected)
		w.validation(w.clusterEnd(open, guarded), "Could not shut down one or more job flows since they are termination protected.")
		w.clusterIn(open, "WAITING")
		must(w.emr.SetTerminationProtection(w.Context(), &emr.SetTerminationProtectionInput{JobFlowIds: []string{guarded}, TerminationProtected: new(false)}))
		w.ok(w.clusterEnd(open, guarded))
		w.clusterIn(open, "TERMINATED")
		w.clusterIn(guarded, "TERMINATED")

		finishing := w.clusterLaunch(clusterProtected, clusterTransient)
		w.fake.Advance(time.Minute)
		w.clusterIs(finishing, "TERMINATED", "ALL_STEPS_COMPLETED", "Steps completed")
	})
}

func TestClusterWithThreePrimariesIsProtectedAndKeptAlive(t *testing.T) {
	run(t, func(w *world) {
		id := w.clusterLaunch(clusterThreePrimaries, clusterTransient)
		w.fake.Advance(time.Hour)
		got := w.clusterGet(id)
		w.equal([]any{got.Status.State, *got.TerminationProtected, *got.AutoTerminate, *got.UnhealthyNodeReplacement}, []any{types.ClusterStateWaiting, true, false, false})
		w.equal(len(w.clusterRunning(id, "MASTER")), 3)
	})
}

func TestClusterSettingsChangeWhileStarting(t *testing.T) {
	runPaused(t, func(w *world) {
		ids := []string{w.clusterLaunch(), w.clusterLaunch()}
		for _, on := range []bool{false, true} {
			must(w.emr.SetTerminationProtection(w.Context(), &emr.SetTerminationProtectionInput{JobFlowIds: ids, TerminationProtected: &on}))
			must(w.emr.SetUnhealthyNodeReplacement(w.Context(), &emr.SetUnhealthyNodeReplacementInput{JobFlowIds: ids, UnhealthyNodeReplacement: &on}))
			must(w.emr.SetVisibleToAllUsers(w.Context(), &emr.SetVisibleToAllUsersInput{JobFlowIds: ids, VisibleToAllUsers: &on}))
			must(w.emr.SetKeepJobFlowAliveWhenNoSteps(w.Context(), &emr.SetKeepJobFlowAliveWhenNoStepsInput{JobFlowIds: ids, KeepJobFlowAliveWhenNoSteps: &on}))
			w.restart()
			got := w.clusterGet(ids[1])
			w.equal([]bool{*got.TerminationProtected, *got.UnhealthyNodeReplacement, *got.VisibleToAllUsers, !*got.AutoTerminate}, []bool{on, on, on, on})
		}

		change := &emr.ModifyClusterInput{ClusterId: &ids[0], StepConcurrencyLevel: new(int32(256)), ExtendedSupport: new(true)}
		w.clusterWhole(change)
		w.equal(must(w.emr.ModifyCluster(w.Context(), change)), &emr.ModifyClusterOutput{StepConcurrencyLevel: new(int32(256)), ExtendedSupport: new(true)})
		for level, message := range map[int32]string{
			0: "Invalid step concurrency level.", 6401: "Invalid step concurrency level.", -1: "Invalid step concurrency level.",
			257: "Invalid step concurrency level. Allowed level is from 1 to 256", 6400: "Invalid step concurrency level. Allowed level is from 1 to 256",
		} {
			w.invalidRequest(errorOf(w.emr.ModifyCluster(w.Context(), &emr.ModifyClusterInput{ClusterId: &ids[0], StepConcurrencyLevel: &level})), message)
		}
		w.restart()
		got := w.clusterGet(ids[0])
		w.equal([]any{*got.StepConcurrencyLevel, *got.ExtendedSupport}, []any{int32(256), true})

		w.fake.Advance(time.Hour)
		must(w.emr.SetKeepJobFlowAliveWhenNoSteps(w.Context(), &emr.SetKeepJobFlowAliveWhenNoStepsInput{JobFlowIds: ids[:1], KeepJobFlowAliveWhenNoSteps: new(false)}))
		w.clusterIs(ids[0], "TERMINATING", "ALL_STEPS_COMPLETED", "Steps completed")
		w.clusterIn(ids[1], "WAITING")
	})
}

func TestClusterAutoTerminationPolicy(t *testing.T) {
	runPaused(t, func(w *world) {
		id := w.clusterLaunch()
		put := func(policy types.AutoTerminationPolicy) error {
			return errorOf(w.emr.PutAutoTerminationPolicy(w.Context(), &emr.PutAutoTerminationPolicyInput{ClusterId: &id, AutoTerminationPolicy: &policy}))
		}
		has := func(want *types.AutoTerminationPolicy) {
			w.Helper()
			w.restart()
			w.equal(must(w.emr.GetAutoTerminationPolicy(w.Context(), &emr.GetAutoTerminationPolicyInput{ClusterId: &id})).AutoTerminationPolicy, want)
		}
		for _, seconds := range []int64{59, 604801} {
			w.validation(put(types.AutoTerminationPolicy{IdleTimeout: &seconds}), "Auto-termination policy IdleTimeout must be within a minimum of 60 seconds, and a maximum of 604800 seconds.")
		}
		has(nil)
		w.ok(put(types.AutoTerminationPolicy{}))
		has(&types.AutoTerminationPolicy{IdleTimeout: new(int64(3600))})
		shortest := types.AutoTerminationPolicy{IdleTimeout: new(int64(60))}
		w.clusterWhole(shortest)
		w.ok(put(shortest))
		has(&shortest)
		must(w.emr.RemoveAutoTerminationPolicy(w.Context(), &emr.RemoveAutoTerminationPolicyInput{ClusterId: &id}))
		has(nil)
		w.fake.Advance(2 * time.Hour)
		w.clusterIn(id, "WAITING")

		w.ok(put(shortest)) // the time idle before it does not count
		w.clusterIn(id, "WAITING")
		w.fake.Advance(time.Minute)
		w.clusterIn(id, "TERMINATING")
	})
}

func TestClusterEndsWhenIdle(t *testing.T) {
	run(t, func(w *world) {
		w.fake.Pause()
		w.fake.AddRules(emrtest.Rule{Duration: emrtest.Duration(time.Hour)})
		unused, busy := w.clusterLaunch(clusterIdle(600)), w.clusterLaunch(clusterIdle(600), clusterSteps(stepNamed("long")))
		w.fake.Advance(599 * time.Second)
		w.clusterIn(unused, "WAITING")
		w.fake.Advance(time.Second)
		w.clusterIs(unused, "TERMINATED", "USER_REQUEST", "Terminated according to the attached auto-termination policy after 600 idle seconds")
		w.fake.Advance(time.Hour - time.Second)
		w.clusterIn(busy, "WAITING")
		w.fake.Advance(time.Second)
		w.clusterIn(busy, "TERMINATED")
	})
}

func TestClusterNormalizedInstanceHours(t *testing.T) {
	runPaused(t, func(w *world) {
		id := w.clusterLaunch(clusterGroups(groupConfig("CORE", 1)))
		hours := func(after time.Duration, want int32) {
			w.Helper()
			w.fake.Advance(after)
			w.equal(*w.clusterGet(id).NormalizedInstanceHours, want)
		}
		hours(time.Minute, 0)
		hours(30*time.Minute, 16)
		hours(time.Hour, 32)
		big := groupConfig("TASK", 1)
		big.InstanceType = new("m5.4xlarge")
		w.ok(w.groupAdd(id, big))
		hours(10*time.Minute, 32+32)
		w.ok(w.clusterEnd(id))
		hours(24*time.Hour, 64)
		w.equal(*must(w.emr.ListClusters(w.Context(), &emr.ListClustersInput{})).Clusters[0].NormalizedInstanceHours, int32(64))
	})
}

func TestClusterIsForgottenAfterTwoMonths(t *testing.T) {
	run(t, func(w *world) {
		const day = 24 * time.Hour
		w.fake.Pause()
		id := w.clusterLaunch(clusterSteps(stepNamed("a")))
		notebook := w.notebookStart(id, "a")
		w.ok(w.clusterEnd(id))
		w.fake.Advance(29 * day)
		w.equal(len(w.clusterNodes(emr.ListInstancesInput{ClusterId: &id})), 3)
		w.fake.Advance(30 * day)
		w.equal(len(w.clusterNodes(emr.ListInstancesInput{ClusterId: &id})), 0)
		w.stepsAre(id, "CANCELLED")
		w.fake.Advance(3 * day)
		w.restart()
		w.clusterCoded(errorOf(w.emr.DescribeCluster(w.Context(), &emr.DescribeClusterInput{ClusterId: &id})), "NoSuchCluster", "Cluster id '"+id+"' is not valid.")
		w.validation(w.stepTry(id, stepNamed("b")), "Specified job flow ID does not exist.")
		w.studioRefuses(w.notebookStop(notebook), "Execution does not exist")
		w.equal(w.clusterIDs(emr.ListClustersInput{}), []string(nil))
	})
}

func (w *world) clusterIDs(in emr.ListClustersInput) []string {
	return clusterPages(w, emr.NewListClustersPaginator(w.emr, &in), func(out *emr.ListClustersOutput) []string {
		return clusterPluck(out.Clusters, func(c types.ClusterSummary) string { return *c.Id })
	})
}

func TestClusterListFilters(t *testing.T) {
	run(t, func(w *world) {
		w.fake.Pause()
		a := w.clusterLaunch()
		second := w.fake.Advance(time.Hour).Now
		b := w.clusterLaunch()
		w.fake.Advance(time.Hour)
		c := w.clusterLaunch(clusterSteps(stepNamed("a")))
		w.ok(w.clusterEnd(b))
		before, after := second.Add(-time.Second), second.Add(time.Second)
		for _, test := range []struct {
			in   emr.ListClustersInput
			want []string
		}{
			{emr.ListClustersInput{}, []string{c, b, a}},
			{emr.ListClustersInput{ClusterStates: []types.ClusterState{"WAITING", "RUNNING", "WAITING"}}, []string{c, a}},
			{emr.ListClustersInput{CreatedAfter: &before}, []string{c, b}},
			{emr.ListClustersInput{CreatedBefore: &after}, []string{b, a}},
			{emr.ListClustersInput{CreatedAfter: &before, CreatedBefore: &after, ClusterStates: []types.ClusterState{"TERMINATED"}}, []string{b}},
		} {
			w.equal(w.clusterIDs(test.in), test.want)
		}
		list := func(in emr.ListClustersInput) (*emr.ListClustersOutput, error) {
			return w.emr.ListClusters(w.Context(), &in)
		}
		none := &emr.ListClustersOutput{Clusters: []types.ClusterSummary{}}
		w.equal(must(list(emr.ListClustersInput{CreatedAfter: new(second.AddDate(10, 0, 0))})), none)
		w.equal(must(list(emr.ListClustersInput{CreatedBefore: new(time.Unix(0, 0))})), none)
		whole := w.clusterGet(c)
		w.equal(must(list(emr.ListClustersInput{})).Clusters[0], types.ClusterSummary{
			Id: &c, Name: whole.Name, ClusterArn: whole.ClusterArn, Status: whole.Status, NormalizedInstanceHours: whole.NormalizedInstanceHours,
		})

		w.clusterCoded(errorOf(list(emr.ListClustersInput{ClusterStates: []types.ClusterState{"waiting"}})), "InvalidClusterStates", "Cluster states [waiting] are not valid.")
		w.clusterCoded(errorOf(list(emr.ListClustersInput{Marker: new("junk")})), "MalformedMarker", "…")
		w.clusterCoded(errorOf(list(emr.ListClustersInput{CreatedAfter: &after, CreatedBefore: &before})),
			"INVALID_DATES_CREATED_AFTER_AFTER_CREATED_BEFORE", "createdAfter date cannot be after createdBefore date.")
	})
}

func TestClusterListPagesAreStable(t *testing.T) {
	run(t, func(w *world) {
		var ids []string
		for range 52 {
			ids = append(ids, w.clusterLaunch())
		}
		first := must(w.emr.ListClusters(w.Context(), &emr.ListClustersInput{}))
		w.equal(len(first.Clusters), 50)
		w.equal(w.clusterIDs(emr.ListClustersInput{}), clusterReversed(ids))
		w.clusterLaunch()
		w.restart()
		w.equal(w.clusterIDs(emr.ListClustersInput{Marker: first.Marker}), []string{ids[1], ids[0]})
		w.clusterCoded(errorOf(w.emr.ListSteps(w.Context(), &emr.ListStepsInput{ClusterId: &ids[0], Marker: first.Marker})), "MalformedMarker", "…")
	})
}

func TestClusterTags(t *testing.T) {
	run(t, func(w *world) {
		id := w.clusterLaunch(clusterTagged("team", "data", "env", "dev"))
		add := func(pairs ...string) error {
			return errorOf(w.emr.AddTags(w.Context(), &emr.AddTagsInput{ResourceId: &id, Tags: append([]types.Tag{}, clusterTags(pairs...)...)}))
		}
		remove := func(keys ...string) error {
			return errorOf(w.emr.RemoveTags(w.Context(), &emr.RemoveTagsInput{ResourceId: &id, TagKeys: keys}))
		}
		w.ok(add("env", "prod", "owner", "Zoë 数据", "blank", ""))
		w.ok(remove("team", "absent"))
		w.invalidRequest(add(), "Tags cannot be null or empty.")
		w.invalidRequest(add("", "v"), "Invalid tag key: ''. Tag keys must be between 1 and 128 characters in length.")
		w.invalidRequest(add(fmt.Sprintf("%0129d", 0), "v"), "Invalid tag key: …")
		w.invalidRequest(add("k", fmt.Sprintf("%0257d", 0)), "Invalid tag value: …")
		for _, value := range []string{"🚀", `a\b`} {
			w.invalidRequest(add("fine", "v", "k", value),
				"Invalid tag value: '"+value+`'. Tag values may only contain unicode letters, digits, whitespace, or one of these symbols: '_ . : / = + \ -'.`)
		}
		w.restart()
		w.equal(w.clusterGet(id).Tags, clusterTags("env", "prod", "owner", "Zoë 数据", "blank", ""))
		w.ok(w.clusterEnd(id))
		w.invalidRequest(add("k", "v"), "Tags cannot be modified on terminated clusters.")
		w.invalidRequest(remove("env"), "Tags cannot be modified on terminated clusters.")
	})
}

package conformance

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"

	"github.com/fake-emr/fake-emr/emrtest"
)

const stepRuntimeRoles = `{"AuthorizationConfiguration": {"IAMConfiguration": {"EnableApplicationScopedIAMRole": true}}}`

// clusterSecured makes a security configuration, for a cluster to use.
func (w *world) clusterSecured(document string) clusterEdit {
	must(w.emr.CreateSecurityConfiguration(w.Context(), &emr.CreateSecurityConfigurationInput{Name: new("secure"), SecurityConfiguration: &document}))
	return func(in *emr.RunJobFlowInput) { in.SecurityConfiguration = new("secure") }
}

func clusterConcurrency(level int32) clusterEdit {
	return func(in *emr.RunJobFlowInput) { in.StepConcurrencyLevel = &level }
}

func stepWhole() types.StepConfig {
	return types.StepConfig{
		Name: new("load"), ActionOnFailure: "CANCEL_AND_WAIT",
		HadoopJarStep: &types.HadoopJarStepConfig{
			Jar: new("s3://b/load.jar"), MainClass: new("com.example.Load"), Args: []string{"a && b", "", "<é>"},
			Properties: []types.KeyValue{{Key: new("k"), Value: new("v")}},
		},
		StepMonitoringConfiguration: &types.StepMonitoringConfiguration{S3MonitoringConfiguration: &types.S3MonitoringConfiguration{
			LogUri: new("s3://b/steps/"), EncryptionKeyArn: new("arn:aws:kms:us-east-1:123456789012:key/steps"),
		}},
	}
}

func TestStepReadsBackWhole(t *testing.T) {
	runPaused(t, func(w *world) {
		id, now, config := w.clusterLaunch(w.clusterSecured(stepRuntimeRoles)), w.fake.Clock().Now, stepWhole()
		in := &emr.AddJobFlowStepsInput{JobFlowId: &id, ExecutionRoleArn: new(clusterRole), Steps: []types.StepConfig{
			config, {Name: new("bare"), HadoopJarStep: &types.HadoopJarStepConfig{Jar: new("x.jar")}},
		}}
		w.clusterWhole(in)
		ids := must(w.emr.AddJobFlowSteps(w.Context(), in)).StepIds
		w.clusterMatches(ids[0], "s-[0-9A-Z]{20}")
		w.restart()
		logs := config.StepMonitoringConfiguration.S3MonitoringConfiguration
		want := &types.Step{
			Id: &ids[0], Name: config.Name, ActionOnFailure: "CANCEL_AND_WAIT", ExecutionRoleArn: new(clusterRole), LogUri: logs.LogUri, EncryptionKeyArn: logs.EncryptionKeyArn,
			Config: &types.HadoopStepConfig{Jar: new("s3://b/load.jar"), MainClass: new("com.example.Load"), Args: config.HadoopJarStep.Args, Properties: map[string]string{"k": "v"}},
			Status: &types.StepStatus{State: "PENDING", StateChangeReason: &types.StepStateChangeReason{}, Timeline: &types.StepTimeline{CreationDateTime: &now}},
		}
		w.equal(w.stepGet(id, ids[0]), want)
		w.equal(w.stepList(emr.ListStepsInput{ClusterId: &id}), []types.StepSummary{
			{
				Id: &ids[1], Name: new("bare"), ActionOnFailure: "TERMINATE_CLUSTER", Status: want.Status,
				Config: &types.HadoopStepConfig{Jar: new("x.jar"), Args: []string{}, Properties: map[string]string{}},
			},
			{Id: want.Id, Name: want.Name, ActionOnFailure: want.ActionOnFailure, Config: want.Config, Status: want.Status, LogUri: want.LogUri, EncryptionKeyArn: want.EncryptionKeyArn},
		})
	})
}

func TestStepsRunInOrder(t *testing.T) {
	runPaused(t, func(w *world) {
		id := w.clusterLaunch(clusterSteps(stepNamed("a"), stepConfig("b", "CONTINUE", "spark-submit", "job.py")))
		w.stepAdd(id, stepNamed("c"))
		w.fake.Advance(time.Hour)
		w.ok(w.clusterEnd(id))
		steps := w.stepList(emr.ListStepsInput{ClusterId: &id})
		w.equal(clusterPluck(steps, func(s types.StepSummary) string { return *s.Name }), []string{"c", "b", "a"})
		times := []time.Time{*steps[0].Status.Timeline.CreationDateTime, *w.clusterGet(id).Status.Timeline.ReadyDateTime}
		for _, step := range slices.Backward(steps) {
			w.equal(step.Status, &types.StepStatus{State: "COMPLETED", StateChangeReason: &types.StepStateChangeReason{}, Timeline: step.Status.Timeline})
			times = append(times, *step.Status.Timeline.StartDateTime, *step.Status.Timeline.EndDateTime)
		}
		w.equal(slices.IsSortedFunc(times, time.Time.Compare), true)

		w.equal(steps[0].AdditionalInfo, (*types.StepAdditionalInfo)(nil))
		w.equal(*steps[1].AdditionalInfo.ResourceManager, "YARN")
		w.clusterMatches(steps[1].AdditionalInfo.ResourceManagerApplicationIds[0], `application_\d{13}_\d{4}`)
	})
}

func TestStepConcurrency(t *testing.T) {
	run(t, func(w *world) {
		w.fake.AddRules(emrtest.Rule{Hold: "RUNNING"})
		id := w.clusterLaunch(clusterConcurrency(2))
		level := func(n int32) {
			must(w.emr.ModifyCluster(w.Context(), &emr.ModifyClusterInput{ClusterId: &id, StepConcurrencyLevel: &n}))
		}
		for _, action := range []types.ActionOnFailure{"TERMINATE_CLUSTER", "CANCEL_AND_WAIT"} {
			w.validation(w.stepTry(id, stepNamed("fine"), stepConfig("x", action)), "Action on failure '"+string(action)+"' is invalid.")
		}
		steps := w.stepAdd(id, stepNamed("a"), stepNamed("b"), stepNamed("c"), stepConfig("d", ""))
		w.equal(w.stepGet(id, steps[3]).ActionOnFailure, types.ActionOnFailureContinue)
		w.stepsAre(id, "RUNNING RUNNING PENDING PENDING")
		w.fake.Finish(steps[1])
		w.stepsAre(id, "RUNNING COMPLETED RUNNING PENDING")

		level(1)
		w.fake.Finish(steps[0])
		fatal := w.stepAdd(id, stepConfig("e", "TERMINATE_CLUSTER"))[0]
		w.stepsAre(id, "COMPLETED COMPLETED RUNNING PENDING PENDING")

		level(3) // and above 1 no action fires
		w.fake.Fail(fatal, 1, "")
		w.stepsAre(id, "COMPLETED COMPLETED RUNNING RUNNING FAILED")
		w.clusterIn(id, "RUNNING")
	})
}

func TestStepActionOnFailure(t *testing.T) {
	run(t, func(w *world) {
		for _, test := range []struct {
			action                      types.ActionOnFailure
			edits                       []clusterEdit
			steps, state, code, message string
		}{
			{"CONTINUE", nil, "FAILED COMPLETED", "WAITING", "", "Cluster ready after last step completed."},
			{"CONTINUE", []clusterEdit{clusterTransient}, "FAILED COMPLETED", "TERMINATED", "ALL_STEPS_COMPLETED", "Steps completed with errors"},
			{"CANCEL_AND_WAIT", nil, "FAILED CANCELLED", "WAITING", "", "Cluster ready after last step failed."},
			{"CANCEL_AND_WAIT", []clusterEdit{clusterTransient}, "FAILED CANCELLED", "TERMINATED", "ALL_STEPS_COMPLETED", "Steps completed with errors"},
			{"TERMINATE_CLUSTER", nil, "FAILED CANCELLED", "TERMINATED_WITH_ERRORS", "STEP_FAILURE", "Shut down as step failed"},
			{"TERMINATE_JOB_FLOW", nil, "FAILED CANCELLED", "TERMINATED_WITH_ERRORS", "STEP_FAILURE", "Shut down as step failed"},
			{"TERMINATE_CLUSTER", []clusterEdit{clusterProtected}, "FAILED COMPLETED", "WAITING", "", "Cluster ready after last step completed."},
			{"TERMINATE_CLUSTER", []clusterEdit{clusterProtected, clusterTransient}, "FAILED CANCELLED", "TERMINATED_WITH_ERRORS", "STEP_FAILURE", "Shut down as step failed"},
		} {
			id := w.clusterLaunch(append(test.edits, clusterSteps(stepConfig("bad", test.action, "bash", "-c", "exit 3"), stepNamed("next")))...)
			w.fake.Advance(time.Minute)
			w.stepsAre(id, test.steps)
			w.clusterIs(id, test.state, test.code, test.message)
		}
	})
}

func TestStepThatMerelyExitsHasNoDetails(t *testing.T) {
	run(t, func(w *world) {
		id := w.clusterLaunch()
		steps := w.stepAdd(id, stepConfig("a", "CONTINUE", "/bin/false"), stepConfig("b", "CONTINUE", "sh", "-c", "exit 0"), stepConfig("c", "CONTINUE", "echo", "false"))
		w.stepsAre(id, "FAILED COMPLETED COMPLETED")
		got := w.stepGet(id, steps[0]).Status
		w.equal(got, &types.StepStatus{State: "FAILED", StateChangeReason: &types.StepStateChangeReason{}, Timeline: got.Timeline})
	})
}

func TestStepCancellation(t *testing.T) {
	runPaused(t, func(w *world) {
		id := w.clusterBooted()
		steps := w.stepAdd(id, stepNamed("done"), stepNamed("running"), stepNamed("pending"), stepNamed("later"))
		created := w.fake.Clock().Now
		w.fake.Advance(90 * time.Second)
		w.stepsAre(id, "COMPLETED RUNNING PENDING PENDING")

		in := &emr.CancelStepsInput{ClusterId: &id, StepIds: append(steps[:3:3], "s-UNKNOWN"), StepCancellationOption: "TERMINATE_PROCESS"}
		for range 2 { // it is idempotent
			infos := must(w.emr.CancelSteps(w.Context(), in)).CancelStepsInfoList
			w.equal(clusterPluck(infos, func(i types.CancelStepsInfo) string { return *i.StepId + " " + string(i.Status) }),
				[]string{steps[0] + " FAILED", steps[1] + " SUBMITTED", steps[2] + " SUBMITTED", "s-UNKNOWN FAILED"})
			w.stepsAre(id, "COMPLETED CANCEL_PENDING CANCEL_PENDING PENDING")
		}
		w.fake.Advance(time.Hour)
		w.stepsAre(id, "COMPLETED CANCELLED CANCELLED COMPLETED")
		w.equal(w.stepGet(id, steps[1]).Status.Timeline.EndDateTime != nil, true)
		w.equal(w.stepGet(id, steps[2]).Status.Timeline, &types.StepTimeline{CreationDateTime: &created})
		w.clusterWent(steps[2], stepChange, "PENDING CANCEL_PENDING CANCELLED")
	})
}

func TestStepIsCancelledWhileItsClusterStartsOrEnds(t *testing.T) {
	runPaused(t, func(w *world) {
		id := w.clusterLaunch()
		w.stepCancel(id, w.stepAdd(id, stepNamed("a"), stepNamed("b"), stepNamed("c"))[0])
		w.fake.Advance(time.Minute)
		w.stepsAre(id, "CANCELLED PENDING PENDING")
		w.fake.Advance(5 * time.Minute)
		w.stepsAre(id, "CANCELLED RUNNING PENDING")
		w.ok(w.clusterEnd(id))
		w.stepsAre(id, "CANCELLED CANCELLED CANCELLED")
		w.validation(w.stepTry(id, stepNamed("d")), clusterEnded)
	})
}

func TestStepLimitAndPages(t *testing.T) {
	const tooMany = "Maximum number of active steps(State = 'Running', 'Pending' or 'Cancel_Pending') for cluster exceeded."
	run(t, func(w *world) {
		w.fake.Pause()
		many := slices.Repeat([]types.StepConfig{stepNamed("a")}, 257)
		w.validation(w.clusterTry(clusterSteps(many...)), tooMany)
		id := w.clusterLaunch()
		ids := w.stepAdd(id, many[:255]...)
		w.validation(w.stepTry(id, many[:2]...), tooMany)
		ids = append(ids, w.stepAdd(id, many[0])...)
		w.fake.Finish(ids[0])
		ids = append(ids, w.stepAdd(id, many[0])...)

		w.equal(len(must(w.emr.ListSteps(w.Context(), &emr.ListStepsInput{ClusterId: &id})).Steps), 50)
		w.equal(clusterPluck(w.stepList(emr.ListStepsInput{ClusterId: &id}), func(s types.StepSummary) string { return *s.Id }), clusterReversed(ids))
	})
}

func TestStepListFilters(t *testing.T) {
	run(t, func(w *world) {
		w.fake.Pause()
		id, other := w.clusterLaunch(), w.clusterLaunch()
		ids := w.stepAdd(id, stepNamed("a"), stepNamed("b"), stepNamed("c"), stepNamed("d"))
		w.fake.Finish(ids[0])
		names := func(in emr.ListStepsInput) []string {
			in.ClusterId = &id
			return clusterPluck(w.stepList(in), func(s types.StepSummary) string { return *s.Name })
		}
		w.equal(names(emr.ListStepsInput{StepStates: []types.StepState{"COMPLETED", "PENDING"}}), []string{"d", "c", "a"})
		w.equal(names(emr.ListStepsInput{StepStates: []types.StepState{"FAILED"}}), []string(nil))
		w.equal(names(emr.ListStepsInput{StepIds: []string{ids[0], ids[2], ids[0]}}), []string{"c", "a"})

		list := func(in emr.ListStepsInput) error { return errorOf(w.emr.ListSteps(w.Context(), &in)) }
		w.invalidRequest(list(emr.ListStepsInput{ClusterId: &id, StepIds: ids, StepStates: []types.StepState{"PENDING"}}), "Cannot specify both StepIds and StepStates.")
		w.invalidRequest(list(emr.ListStepsInput{ClusterId: &id, StepIds: slices.Repeat(ids[:1], 11)}), "At most 10…")
		w.invalidRequest(list(emr.ListStepsInput{ClusterId: &other, StepIds: ids[:1]}), "Step id '"+ids[0]+"' is not valid.")
		w.invalidRequest(errorOf(w.emr.DescribeStep(w.Context(), &emr.DescribeStepInput{ClusterId: &other, StepId: &ids[0]})), "Step id '"+ids[0]+"' is not valid.")
	})
}

func TestStepRuntimeRoleMustSuitTheCluster(t *testing.T) {
	const required = "Runtime roles are required for this cluster. Please specify the role using the ExecutionRoleArn parameter."
	run(t, func(w *world) {
		secured := w.clusterSecured(stepRuntimeRoles)
		w.validation(w.stepTry(w.clusterLaunch(secured), stepNamed("a")), required)
		w.validation(w.clusterTry(secured, clusterSteps(stepNamed("a"))), required)
		for _, id := range []string{w.clusterLaunch(), w.clusterLaunch(secured, clusterRelease("emr-6.6.0"))} {
			in := &emr.AddJobFlowStepsInput{JobFlowId: &id, ExecutionRoleArn: new(clusterRole), Steps: []types.StepConfig{stepNamed("a")}}
			w.validation(errorOf(w.emr.AddJobFlowSteps(w.Context(), in)), "Runtime roles are not supported on this cluster.…")
		}
	})
}

func TestStepEventsAreWordedAsAWSWordsThem(t *testing.T) {
	run(t, func(w *world) {
		w.fake.Pause()
		w.fake.AddRules(emrtest.Rule{Duration: emrtest.Duration(7 * time.Minute)})
		id, began := w.clusterLaunch(), w.clusterStamp()
		steps := w.stepAdd(id, stepNamed("a"), stepNamed("a"), stepNamed("a"))
		w.fake.Advance(7 * time.Minute)
		at := w.clusterStamp()
		w.stepCancel(id, steps[2])
		w.fake.Fail(steps[1], 1, "")
		for _, test := range []struct {
			step, event                 int
			state, severity, when, text string
		}{
			{0, 0, "PENDING", "INFO", began, "Step %s (a) was added to Amazon EMR cluster %s (etl) at %s and is pending execution."},
			{0, 1, "RUNNING", "INFO", began, "Step %s (a) in Amazon EMR cluster %s (etl) started running at %s."},
			{0, 2, "COMPLETED", "INFO", at, "Step %s (a) in Amazon EMR cluster %s (etl) completed execution at %s. The step started running at " + began + " and took 7 minutes to complete."},
			{1, 2, "FAILED", "ERROR", at, "Step %s (a) in Amazon EMR cluster %s (etl) failed at %s."},
			{2, 1, "CANCEL_PENDING", "WARN", at, "Step %s (a) in Amazon EMR cluster %s (etl) was cancelled at %s and is pending cancellation."},
			{2, 2, "CANCELLED", "WARN", at, "Cancellation request has succeeded for cluster step %s (a) in Amazon EMR cluster %s (etl) at %s, and the step is now cancelled."},
		} {
			w.equal(w.clusterEvents(steps[test.step], stepChange)[test.event], map[string]any{
				"severity": test.severity, "actionOnFailure": "CONTINUE", "stepId": steps[test.step], "name": "a", "clusterId": id, "state": test.state,
				"message": fmt.Sprintf(test.text, steps[test.step], id, test.when),
			})
		}
	})
}

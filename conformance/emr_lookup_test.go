package conformance

import (
	"context"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"
	"github.com/aws/smithy-go/middleware"
)

// clusterUnchecked lets a request leave out a member that the SDK requires.
func clusterUnchecked(o *emr.Options) {
	o.APIOptions = append(o.APIOptions, func(stack *middleware.Stack) error {
		return errorOf(stack.Initialize.Remove("OperationInputValidation"))
	})
}

// clusterReads makes each of the reads that take a cluster's id.
func (w *world) clusterReads(ctx context.Context, id *string) []error {
	return []error{
		errorOf(w.emr.DescribeCluster(ctx, &emr.DescribeClusterInput{ClusterId: id})),
		errorOf(w.emr.ListInstanceGroups(ctx, &emr.ListInstanceGroupsInput{ClusterId: id})),
		errorOf(w.emr.ListInstanceFleets(ctx, &emr.ListInstanceFleetsInput{ClusterId: id})),
		errorOf(w.emr.ListSteps(ctx, &emr.ListStepsInput{ClusterId: id})),
		errorOf(w.emr.DescribeStep(ctx, &emr.DescribeStepInput{ClusterId: id, StepId: new("s-1")})),
		errorOf(w.emr.ListInstances(ctx, &emr.ListInstancesInput{ClusterId: id})),
		errorOf(w.emr.ListBootstrapActions(ctx, &emr.ListBootstrapActionsInput{ClusterId: id})),
	}
}

func TestClusterIdThatIsMadeUp(t *testing.T) {
	run(t, func(w *world) {
		ctx, id, ids, on := w.Context(), new(clusterMadeUp), []string{clusterMadeUp, "j-OTHER"}, new(true)
		const notValid = "Cluster id '" + clusterMadeUp + "' is not valid."
		for _, err := range append(w.clusterReads(ctx, id),
			errorOf(w.emr.CancelSteps(ctx, &emr.CancelStepsInput{ClusterId: id, StepIds: []string{"s-1"}})),
			errorOf(w.emr.AddTags(ctx, &emr.AddTagsInput{ResourceId: id, Tags: []types.Tag{}})),
			errorOf(w.emr.RemoveTags(ctx, &emr.RemoveTagsInput{ResourceId: id, TagKeys: []string{"k"}})),
			errorOf(w.emr.ModifyCluster(ctx, &emr.ModifyClusterInput{ClusterId: id})),
		) {
			w.clusterCoded(err, "MalformedClusterId", notValid)
		}
		for _, err := range []error{
			w.stepTry(*id, stepNamed("a")),
			w.groupAdd(*id, groupConfig("TASK", 1)),
			w.clusterEnd(*id),
			errorOf(w.emr.SetTerminationProtection(ctx, &emr.SetTerminationProtectionInput{JobFlowIds: ids, TerminationProtected: on})),
			errorOf(w.emr.SetKeepJobFlowAliveWhenNoSteps(ctx, &emr.SetKeepJobFlowAliveWhenNoStepsInput{JobFlowIds: ids, KeepJobFlowAliveWhenNoSteps: on})),
			w.scalingPut(*id, scalingLimits("Instances", 9, 1)), // the cluster is checked before the limits
			errorOf(w.emr.RemoveManagedScalingPolicy(ctx, &emr.RemoveManagedScalingPolicyInput{ClusterId: id})),
		} {
			w.validation(err, "Specified job flow ID not valid.")
		}
		for _, err := range []error{
			errorOf(w.emr.ModifyInstanceGroups(ctx, &emr.ModifyInstanceGroupsInput{ClusterId: id})),
			errorOf(w.emr.GetManagedScalingPolicy(ctx, &emr.GetManagedScalingPolicyInput{ClusterId: id})),
			errorOf(w.emr.PutAutoTerminationPolicy(ctx, &emr.PutAutoTerminationPolicyInput{ClusterId: id})),
			errorOf(w.emr.GetAutoTerminationPolicy(ctx, &emr.GetAutoTerminationPolicyInput{ClusterId: id})),
			errorOf(w.emr.RemoveAutoTerminationPolicy(ctx, &emr.RemoveAutoTerminationPolicyInput{ClusterId: id})),
			errorOf(w.emr.SetUnhealthyNodeReplacement(ctx, &emr.SetUnhealthyNodeReplacementInput{JobFlowIds: ids, UnhealthyNodeReplacement: on})),
			errorOf(w.emr.GetOnClusterAppUIPresignedURL(ctx, &emr.GetOnClusterAppUIPresignedURLInput{ClusterId: id})),
		} {
			w.validation(err, notValid)
		}
		w.validation(errorOf(w.emr.SetVisibleToAllUsers(ctx, &emr.SetVisibleToAllUsersInput{JobFlowIds: ids, VisibleToAllUsers: on})), "Job flow id '"+clusterMadeUp+"' is not valid.")
		w.clusterCoded(w.fleetAdd(*id, fleetConfig("TASK", 1, 0)), "INVALID_JOB_ID_MALFORMED", "Specified job flow ID not valid.")
		w.clusterCoded(errorOf(w.emr.GetClusterSessionCredentials(ctx, &emr.GetClusterSessionCredentialsInput{ClusterId: id})), "InvalidClusterId", "Cluster id is not valid.")
	})
}

func TestClusterIdThatIsMissingOrAnARN(t *testing.T) {
	run(t, func(w *world) {
		launched := must(w.emr.RunJobFlow(w.Context(), clusterRequest()))
		w.equal(*launched.ClusterArn, "arn:aws:elasticmapreduce:us-east-1:123456789012:cluster/"+*launched.JobFlowId)
		for _, err := range w.clusterReads(w.Context(), launched.ClusterArn) {
			w.validation(err, "clusterId '"+*launched.ClusterArn+"' is not valid.")
		}
		w.clusterCoded(errorOf(w.emr.DescribeCluster(w.Context(), &emr.DescribeClusterInput{}, clusterUnchecked)), "MalformedClusterId", "Cluster id 'null' is not valid.")
		w.validation(w.clusterEnd([]string{}...), "The JobFlowId list cannot be empty")
		w.validation(w.clusterEnd(*launched.JobFlowId, clusterMadeUp), "Specified job flow ID not valid.")
		w.clusterIn(*launched.JobFlowId, "WAITING")
	})
}

func TestClusterThatHasEndedRefusesChanges(t *testing.T) {
	run(t, func(w *world) {
		id, fleets := w.clusterLaunch(), w.clusterLaunch(clusterFleets(fleetConfig("CORE", 1, 0)))
		w.ok(w.clusterEnd(id, fleets))
		for _, err := range []error{
			w.stepTry(id, stepNamed("a")),
			w.groupAdd(id, groupConfig("TASK", 1)),
			w.scalingPut(id, scalingLimits("Instances", 1, 2)),
			errorOf(w.scalingAttach(id, w.groupGet(id, "core").Id, scalingRules(1, 2))),
			errorOf(w.emr.GetManagedScalingPolicy(w.Context(), &emr.GetManagedScalingPolicyInput{ClusterId: &id})),
			errorOf(w.emr.RemoveManagedScalingPolicy(w.Context(), &emr.RemoveManagedScalingPolicyInput{ClusterId: &id})),
		} {
			w.validation(err, clusterEnded)
		}
		w.validation(w.groupResize(w.groupGet(id, "core").Id, 3), "An instance group may only be modified when the cluster is running or waiting.")
		w.invalidRequest(w.fleetResize(fleets, w.fleetGet(fleets, "core").Id, 0, 0), clusterEnded)
		w.invalidRequest(w.fleetAdd(fleets, fleetConfig("TASK", 1, 0)), clusterEnded)
		w.invalidRequest(errorOf(w.emr.ModifyCluster(w.Context(), &emr.ModifyClusterInput{ClusterId: &id})), clusterEnded)
	})
}

func TestGroupsAndFleetsAreMutuallyExclusive(t *testing.T) {
	const exclusive = "Instance fleets and instance groups are mutually exclusive. The EMR cluster specified in the request uses instance "
	run(t, func(w *world) {
		groups, fleets := w.clusterLaunch(clusterRelease("emr-6.15.0")), w.clusterLaunch(clusterFleets())
		w.clusterCoded(errorOf(w.emr.ListInstanceGroups(w.Context(), &emr.ListInstanceGroupsInput{ClusterId: &fleets})), "API_DOES_NOT_SUPPORT_INSTANCE_FLEET_CLUSTERS",
			exclusive+"fleets. The ListInstanceGroups operation does not support clusters that use instance fleets. Use the ListInstanceFleets operation instead.")
		w.invalidRequest(errorOf(w.emr.ListInstanceFleets(w.Context(), &emr.ListInstanceFleetsInput{ClusterId: &groups})),
			exclusive+"groups. The ListInstanceFleets operation does not support clusters that use instance groups. Use the ListInstanceGroups operation instead.")
		w.validation(w.groupAdd(fleets, groupConfig("TASK", 1)), exclusive+"fleets.…")
		w.invalidRequest(w.fleetAdd(groups, fleetConfig("TASK", 1, 0)), exclusive+"groups.…")

		group, fleet := w.groupGet(groups, "core").Id, w.fleetGet(fleets, "master").Id
		w.invalidRequest(w.fleetResize(groups, group, 1, 0), "Instance fleet id '"+*group+"' is not valid.")
		w.validation(w.groupResize(fleet, 1), "Instance group id '"+*fleet+"' is not valid.")
	})
}

func TestClusterDescribeJobFlowsIsRefused(t *testing.T) {
	run(t, func(w *world) {
		//nolint:staticcheck // its being deprecated is the point
		w.validation(errorOf(w.emr.DescribeJobFlows(w.Context(), &emr.DescribeJobFlowsInput{})),
			"DescribeJobFlows API is deprecated. Please refer to http://docs.aws.amazon.com/ElasticMapReduce/latest/API/API_DescribeJobFlows.html for further information.")
	})
}

func TestClusterAccountsAndRegionsShareNothing(t *testing.T) {
	run(t, func(w *world) {
		id := w.clusterLaunch(w.clusterSecured("{}"))
		group, studio := w.groupGet(id, "core").Id, w.studioCreate(studioRequest("IAM"))
		w.notebookStart(id, "a")
		w.ok(w.publicAccessPut(false))
		for _, other := range []struct {
			*world
			arn string
		}{
			{w.using(w.fake.Account("222222222222"), "us-east-1"), "arn:aws:elasticmapreduce:us-east-1:222222222222:cluster/"},
			{w.using(w.fake, "cn-north-1"), "arn:aws-cn:elasticmapreduce:cn-north-1:123456789012:cluster/"},
		} {
			for _, err := range other.clusterReads(w.Context(), &id) {
				w.invalidRequest(err, "Cluster id '"+id+"' is not valid.")
			}
			w.validation(other.clusterEnd(id), "Specified job flow ID…")
			w.validation(other.groupResize(group, 5), "Instance group id '"+*group+"' is not valid.")
			w.studioRefuses(errorOf(other.emr.DescribeStudio(w.Context(), &emr.DescribeStudioInput{StudioId: &studio})), "Studio does not exist.")
			w.equal(len(other.securityNames())+len(other.notebookNames(emr.ListNotebookExecutionsInput{})), 0)
			w.equal(*other.publicAccessGet().BlockPublicAccessConfiguration.BlockPublicSecurityGroupRules, true)

			own := other.clusterLaunch()
			w.restart()
			w.equal(other.clusterIDs(emr.ListClustersInput{}), []string{own})
			w.equal(*other.clusterGet(own).ClusterArn, other.arn+own)
		}
		w.equal(w.clusterIDs(emr.ListClustersInput{}), []string{id})
		w.groupIs(id, "core", "RUNNING", 2, 2)
	})
}

// Package emr serves the Amazon EMR API.
package emr

import (
	"github.com/fake-emr/fake-emr/internal/handlers"
	"github.com/fake-emr/fake-emr/internal/lifecycle"
	"github.com/fake-emr/fake-emr/internal/lifecycle/cluster"
	"github.com/fake-emr/fake-emr/internal/wire"
)

type call = handlers.Call

// pageSize is AWS's for the lists that take no MaxResults.
const pageSize = 50

// Service returns EMR.
func Service() *handlers.Service {
	return &handlers.Service{
		Name: "elasticmapreduce", Title: "EMR", Target: "ElasticMapReduce", Protocol: wire.AWSJSON("1.1"),
		Model: &wire.Model{File: "emr", QuoteValues: true, Waived: []string{
			"DescribeClusterInput.ClusterId", "ListSupportedInstanceTypesInput.ReleaseLabel", "ClusterState", "WholeNumber",
			"ComparisonOperator", "NotebookExecutionStatus", "ListStudioSessionMappingsInput.IdentityType",
			"SpotProvisioningAllocationStrategy", "OnDemandProvisioningAllocationStrategy", "ModifyClusterInput.StepConcurrencyLevel",
		}},
		Rate:       handlers.Rate{Burst: 200, PerSecond: 50},
		Operations: operations(),
		Kinds: []lifecycle.Resource{
			(*cluster.Cluster)(nil), (*cluster.Step)(nil), (*cluster.Session)(nil), (*cluster.Notebook)(nil),
			(*securityConfiguration)(nil), (*Studio)(nil), (*sessionMapping)(nil), (*AppUI)(nil), (*publicAccess)(nil),
		},
	}
}

// operations is the table. The rates are those of the AWS General Reference.
func operations() []handlers.Operation {
	var (
		reads  = handlers.Rate{Burst: 10, PerSecond: 1}
		common = handlers.Rate{Burst: 10, PerSecond: 0.5}
		rare   = handlers.Rate{Burst: 5, PerSecond: 0.5}
		rarest = handlers.Rate{Burst: 5, PerSecond: 0.2}
	)
	return []handlers.Operation{
		handlers.Op(runJobFlow).Limit(common),
		handlers.Op(describeCluster).Limit(reads).Polled(),
		handlers.Op(listClusters).Limit(handlers.Rate{Burst: 20, PerSecond: 0.5}),
		handlers.Op(describeJobFlows).Limit(handlers.Rate{Burst: 20, PerSecond: 0.2}),
		handlers.Op(terminateJobFlows).Limit(common),
		handlers.Op(modifyCluster).Limit(common),
		handlers.Op(setTerminationProtection).Limit(rarest),
		handlers.Op(setVisibleToAllUsers).Limit(rarest),
		handlers.Op(setKeepJobFlowAliveWhenNoSteps).Limit(rare),
		handlers.Op(setUnhealthyNodeReplacement),
		handlers.Op(listBootstrapActions).Limit(reads),

		handlers.Op(addInstanceGroups).Limit(rarest),
		handlers.Op(listInstanceGroups).Limit(reads),
		handlers.Op(modifyInstanceGroups).Limit(rare),
		handlers.Op(addInstanceFleet).Limit(rare),
		handlers.Op(listInstanceFleets).Limit(rare),
		handlers.Op(modifyInstanceFleet).Limit(rare),
		handlers.Op(listInstances).Limit(common),

		handlers.Op(addJobFlowSteps).Limit(common),
		handlers.Op(describeStep).Limit(common).Polled(),
		handlers.Op(listSteps).Limit(common),
		handlers.Op(cancelSteps).Limit(common),

		handlers.Op(putManagedScalingPolicy).Limit(rare),
		handlers.Op(getManagedScalingPolicy).Limit(rare),
		handlers.Op(removeManagedScalingPolicy).Limit(rare),
		handlers.Op(putAutoTerminationPolicy).Limit(rare),
		handlers.Op(getAutoTerminationPolicy).Limit(rare),
		handlers.Op(removeAutoTerminationPolicy).Limit(rare),
		handlers.Op(putAutoScalingPolicy).Limit(rare),
		handlers.Op(removeAutoScalingPolicy).Limit(rare),

		handlers.Op(addTags).Limit(rare),
		handlers.Op(removeTags).Limit(rare),

		handlers.Op(createSecurityConfiguration).Limit(rare),
		handlers.Op(describeSecurityConfiguration).Limit(rare),
		handlers.Op(listSecurityConfigurations).Limit(rare),
		handlers.Op(deleteSecurityConfiguration).Limit(rare),
		handlers.Op(putBlockPublicAccessConfiguration).Limit(rare),
		handlers.Op(getBlockPublicAccessConfiguration).Limit(rare),

		handlers.Op(listReleaseLabels).Limit(rare),
		handlers.Op(describeReleaseLabel),
		handlers.Op(listSupportedInstanceTypes).Limit(rare),

		handlers.Op(createStudio),
		handlers.Op(describeStudio),
		handlers.Op(listStudios),
		handlers.Op(updateStudio),
		handlers.Op(deleteStudio),
		handlers.Op(createStudioSessionMapping),
		handlers.Op(getStudioSessionMapping),
		handlers.Op(listStudioSessionMappings),
		handlers.Op(updateStudioSessionMapping),
		handlers.Op(deleteStudioSessionMapping),

		handlers.Op(startNotebookExecution),
		handlers.Op(describeNotebookExecution),
		handlers.Op(listNotebookExecutions),
		handlers.Op(stopNotebookExecution),

		handlers.Op(startSession),
		handlers.Op(getSession),
		handlers.Op(listSessions),
		handlers.Op(getSessionEndpoint),
		handlers.Op(terminateSession),
		handlers.Op(getClusterSessionCredentials).Limit(rare),

		handlers.Op(createPersistentAppUI),
		handlers.Op(describePersistentAppUI),
		handlers.Op(getPersistentAppUIPresignedURL),
		handlers.Op(getOnClusterAppUIPresignedURL),
	}
}

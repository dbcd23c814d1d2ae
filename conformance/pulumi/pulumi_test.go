//go:build pulumi

package pulumi

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"
	"github.com/aws/aws-sdk-go-v2/service/emrserverless"

	"github.com/fake-emr/fake-emr/emrtest"
	"github.com/fake-emr/fake-emr/internal/testbin"
)

// served is what the server, rather than Pulumi, says about the program's resources.
type served struct {
	Groups, Fleets, Application     string // states
	Stage                           string // a tag on the group cluster
	TaskGroup, TaskFleet, Executors int
}

func read(t *testing.T, config aws.Config, state map[string]resource) served {
	t.Helper()
	client := emr.NewFromConfig(config)
	groups, err := client.DescribeCluster(t.Context(), &emr.DescribeClusterInput{ClusterId: new(state["groups"].ID)})
	must(t, err)
	fleets, err := client.DescribeCluster(t.Context(), &emr.DescribeClusterInput{ClusterId: new(state["fleets"].ID)})
	must(t, err)
	taskGroup, err := client.ListInstances(t.Context(), &emr.ListInstancesInput{
		ClusterId: groups.Cluster.Id, InstanceGroupId: new(state["taskGroup"].ID), InstanceStates: []types.InstanceState{types.InstanceStateRunning},
	})
	must(t, err)
	allFleets, err := client.ListInstanceFleets(t.Context(), &emr.ListInstanceFleetsInput{ClusterId: fleets.Cluster.Id})
	must(t, err)
	app, err := emrserverless.NewFromConfig(config).GetApplication(t.Context(), &emrserverless.GetApplicationInput{ApplicationId: new(state["application"].ID)})
	must(t, err)

	got := served{
		Groups: string(groups.Cluster.Status.State), Fleets: string(fleets.Cluster.Status.State), Application: string(app.Application.State),
		TaskGroup: len(taskGroup.Instances), Executors: int(aws.ToInt64(app.Application.InitialCapacity["Executor"].WorkerCount)),
	}
	for _, tag := range groups.Cluster.Tags {
		if *tag.Key == "stage" {
			got.Stage = *tag.Value
		}
	}
	for _, fleet := range allFleets.InstanceFleets {
		if *fleet.Id == state["taskFleet"].ID {
			got.TaskFleet = int(aws.ToInt32(fleet.ProvisionedSpotCapacity))
		}
	}
	return got
}

func each(op string) map[string]string {
	return map[string]string{"groups": op, "taskGroup": op, "fleets": op, "taskFleet": op, "application": op}
}

func TestUpPreviewUpdateRefreshDestroy(t *testing.T) {
	url := testbin.Start(t, "--in-memory").URL
	config := emrtest.Connect(t, url).Config()
	s := newStack(t, url)

	s.expect(each("create"), "up", "--skip-preview")
	state := s.state()
	want := served{Groups: "WAITING", Fleets: "WAITING", Application: "CREATED", Stage: "first", TaskGroup: 1, TaskFleet: 1, Executors: 1}
	check(t, "after up", want, read(t, config, state))
	s.expect(each("same"), "preview", "--expect-no-changes")

	update := each("update")
	update["fleets"] = "same"
	s.expect(update, "up", "--skip-preview", "--config", "workers=4", "--config", "stage=second")
	want.Stage, want.TaskGroup, want.TaskFleet, want.Executors = "second", 4, 4, 4
	check(t, "after the update", want, read(t, config, state))

	_, err := emr.NewFromConfig(config).AddTags(t.Context(), &emr.AddTagsInput{
		ResourceId: new(state["groups"].ID), Tags: []types.Tag{{Key: new("stage"), Value: new("drifted")}},
	})
	must(t, err)
	refresh := each("same")
	refresh["groups"] = "update"
	s.expect(refresh, "refresh", "--skip-preview")
	check(t, "tags after refresh", map[string]string{"stage": "drifted"}, s.state()["groups"].Outputs.Tags)

	s.expect(each("delete"), "destroy", "--skip-preview")
	want = served{Groups: "TERMINATED", Fleets: "TERMINATED", Application: "TERMINATED", Stage: "drifted", Executors: 4}
	check(t, "after destroy", want, read(t, config, state))
	check(t, "state after destroy", map[string]resource{}, s.state())
}

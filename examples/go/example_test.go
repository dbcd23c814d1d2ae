// Package example shows how a Go test uses emrtest. Run it with "go test".
package example

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"

	"github.com/fake-emr/fake-emr/emrtest"
)

// runStep stands for your own code: it runs one step on a new cluster, and returns how that ended.
func runStep(ctx context.Context, client *emr.Client, name string) (*types.StepStatus, error) {
	cluster, err := client.RunJobFlow(ctx, &emr.RunJobFlowInput{
		Name:         aws.String("etl"),
		ReleaseLabel: aws.String("emr-7.9.0"),
		ServiceRole:  aws.String("EMR_DefaultRole"),
		JobFlowRole:  aws.String("EMR_EC2_DefaultRole"),
		Instances:    &types.JobFlowInstancesConfig{MasterInstanceType: aws.String("m5.xlarge"), InstanceCount: aws.Int32(1)},
	})
	if err != nil {
		return nil, err
	}
	added, err := client.AddJobFlowSteps(ctx, &emr.AddJobFlowStepsInput{
		JobFlowId: cluster.JobFlowId,
		Steps:     []types.StepConfig{{Name: &name, HadoopJarStep: &types.HadoopJarStepConfig{Jar: aws.String("s3://bucket/job.jar")}}},
	})
	if err != nil {
		return nil, err
	}
	step := &emr.DescribeStepInput{ClusterId: cluster.JobFlowId, StepId: &added.StepIds[0]}
	waitErr := emr.NewStepCompleteWaiter(client).Wait(ctx, step, 12*time.Hour)
	described, err := client.DescribeStep(ctx, step)
	if err != nil {
		return nil, err
	}
	return described.Step.Status, waitErr
}

func TestStepFails(t *testing.T) {
	fake := emrtest.New(t)
	fake.AddRules(emrtest.Rule{
		Match: emrtest.Match{Name: "load-*"},
		Fail:  &emrtest.Failure{ExitCode: 137, Message: "Container killed by YARN"},
	})

	status, err := runStep(t.Context(), emr.NewFromConfig(fake.Config()), "load-orders")
	if err == nil || status == nil || status.State != types.StepStateFailed {
		t.Fatalf("got %+v and %v, want a failed step", status, err)
	}
	if got := *status.FailureDetails.Message; got != "Container killed by YARN" {
		t.Errorf("the step failed with %q", got)
	}
}

// Inside synctest, time passes only when everything is waiting. So the waiter sits through a
// launch and a three-hour step as it would on AWS, at no cost in real time.
func TestLongStep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fake := emrtest.New(t, emrtest.WithoutListener(), emrtest.WithTiming(emrtest.Realistic))
		fake.AddRules(emrtest.Rule{Duration: emrtest.Duration(3 * time.Hour)})

		began := time.Now()
		if _, err := runStep(t.Context(), emr.NewFromConfig(fake.Config()), "backfill"); err != nil {
			t.Fatal(err)
		}
		if waited := time.Since(began); waited < 3*time.Hour {
			t.Errorf("the wait ended after %s", waited)
		}
	})
}

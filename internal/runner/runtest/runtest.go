// Package runtest drives a fake-emr process that really runs work, for the tests with a stand-in
// spark-submit and those with Spark itself.
package runtest

import (
	"bufio"
	"context"
	"errors"
	"net/http"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"
	"github.com/aws/aws-sdk-go-v2/service/emrserverless"
	serverless "github.com/aws/aws-sdk-go-v2/service/emrserverless/types"

	"github.com/fake-emr/fake-emr/emrtest"
	"github.com/fake-emr/fake-emr/internal/control"
	"github.com/fake-emr/fake-emr/internal/testbin"
)

// patience only keeps a broken test from hanging.
const patience = 5 * time.Minute

// World is a server with a cluster and an application, each made at first use and logging to s3://logs/.
type World struct {
	testing.TB
	Server     *testbin.Process
	Fake       *emrtest.Server
	EMR        *emr.Client
	Serverless *emrserverless.Client
	// Configurations are the cluster's.
	Configurations []types.Configuration

	cluster, application string
}

// OK fails the test on any error.
func OK(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// Start runs a server with the flags.
func Start(t testing.TB, args ...string) *World { return Connect(t, testbin.Start(t, args...)) }

// Connect uses a server that is running.
func Connect(t testing.TB, server *testbin.Process) *World {
	fake := emrtest.Connect(t, server.URL)
	return &World{TB: t, Server: server, Fake: fake, EMR: emr.NewFromConfig(fake.Config()), Serverless: emrserverless.NewFromConfig(fake.Config())}
}

// Restart goes on with a new server.
func (w *World) Restart(args ...string) {
	next := Start(w.TB, args...)
	next.cluster, next.application = w.cluster, w.application
	*w = *next
}

// Reset makes the account as new.
func (w *World) Reset() {
	w.Fake.Reset()
	w.cluster, w.application = "", ""
}

// Cluster returns the cluster's id.
func (w *World) Cluster() string {
	if w.cluster == "" {
		out, err := w.EMR.RunJobFlow(w.Context(), &emr.RunJobFlowInput{
			Name: new("spark"), ReleaseLabel: new("emr-7.5.0"), LogUri: new("s3://logs/emr"), Configurations: w.Configurations,
			ServiceRole: new("EMR_DefaultRole"), JobFlowRole: new("EMR_EC2_DefaultRole"), Applications: []types.Application{{Name: new("Spark")}},
			Instances: &types.JobFlowInstancesConfig{MasterInstanceType: new("m5.xlarge"), InstanceCount: aws.Int32(1), KeepJobFlowAliveWhenNoSteps: new(true)},
		})
		OK(w, err)
		w.cluster = *out.JobFlowId
	}
	return w.cluster
}

// Application returns the application's id.
func (w *World) Application() string {
	if w.application == "" {
		out, err := w.Serverless.CreateApplication(w.Context(), &emrserverless.CreateApplicationInput{
			ReleaseLabel: new("emr-7.5.0"), Type: new("SPARK"),
			RuntimeConfiguration:    []serverless.Configuration{{Classification: new("spark-defaults"), Properties: map[string]string{"spark.from.defaults": "application"}}},
			MonitoringConfiguration: &serverless.MonitoringConfiguration{S3MonitoringConfiguration: &serverless.S3MonitoringConfiguration{LogUri: new("s3://logs/serverless/")}},
		})
		OK(w, err)
		w.application = *out.ApplicationId
	}
	return w.application
}

// Step adds a command-runner.jar step.
func (w *World) Step(args ...string) string {
	w.Helper()
	out, err := w.EMR.AddJobFlowSteps(w.Context(), &emr.AddJobFlowStepsInput{JobFlowId: new(w.Cluster()), Steps: []types.StepConfig{{
		Name: new("step"), ActionOnFailure: types.ActionOnFailureContinue, HadoopJarStep: &types.HadoopJarStepConfig{Jar: new("command-runner.jar"), Args: args},
	}}})
	OK(w, err)
	return out.StepIds[0]
}

// JobRun starts a Spark job run. adjust may be nil.
func (w *World) JobRun(entryPoint, parameters string, adjust func(*emrserverless.StartJobRunInput), args ...string) string {
	w.Helper()
	driver := serverless.SparkSubmit{EntryPoint: &entryPoint, EntryPointArguments: args}
	if parameters != "" {
		driver.SparkSubmitParameters = &parameters
	}
	in := &emrserverless.StartJobRunInput{
		ApplicationId: new(w.Application()), ExecutionRoleArn: new("arn:aws:iam::123456789012:role/job"), JobDriver: &serverless.JobDriverMemberSparkSubmit{Value: driver},
	}
	if adjust != nil {
		adjust(in)
	}
	out, err := w.Serverless.StartJobRun(w.Context(), in)
	OK(w, err)
	return *out.JobRunId
}

// Attempts lets a job run be tried so many times.
func Attempts(n int32) func(*emrserverless.StartJobRunInput) {
	return func(in *emrserverless.StartJobRunInput) { in.RetryPolicy = &serverless.RetryPolicy{MaxAttempts: &n} }
}

func isStep(id string) bool { return strings.HasPrefix(id, "s-") }

// Cancel cancels a step or job run.
func (w *World) Cancel(id string) {
	w.Helper()
	var err error
	if isStep(id) {
		_, err = w.EMR.CancelSteps(w.Context(), &emr.CancelStepsInput{ClusterId: &w.cluster, StepIds: []string{id}})
	} else {
		_, err = w.Serverless.CancelJobRun(w.Context(), &emrserverless.CancelJobRunInput{ApplicationId: &w.application, JobRunId: &id})
	}
	OK(w, err)
}

// Expect waits for a step or job run to end, which must be in the state.
func (w *World) Expect(id, want string) {
	w.Helper()
	ctx, cancel := context.WithTimeout(w.Context(), patience)
	defer cancel()
	event := w.Fake.WaitForEvent(ctx, func(e emrtest.Event) bool {
		return (e.Detail["stepId"] == id || e.Detail["jobRunId"] == id) && strings.HasSuffix(e.DetailType, " Change") &&
			slices.Contains([]any{"COMPLETED", "SUCCESS", "FAILED", "CANCELLED"}, e.Detail["state"])
	})
	if got := event.Detail["state"]; got != want {
		w.Fatalf("%s is %s, want %s\n%s%s%s", id, got, want, w.Fake.Logs(id, emrtest.Controller), w.Fake.Logs(id, emrtest.Stderr), w.Fake.Logs(id, emrtest.Stdout))
	}
}

// Failure returns what the AWS API says about a failure.
func (w *World) Failure(id string) string {
	w.Helper()
	if !isStep(id) {
		out, err := w.Serverless.GetJobRun(w.Context(), &emrserverless.GetJobRunInput{ApplicationId: &w.application, JobRunId: &id})
		OK(w, err)
		return *out.JobRun.StateDetails
	}
	out, err := w.EMR.DescribeStep(w.Context(), &emr.DescribeStepInput{ClusterId: &w.cluster, StepId: &id})
	OK(w, err)
	details := out.Step.Status.FailureDetails
	return *details.Reason + " " + aws.ToString(details.Message)
}

// Pids waits for work to print "pids" and some process ids, and returns them.
func (w *World) Pids(id string) (pids []int) {
	w.Helper()
	client := control.Client{HTTP: &http.Client{Timeout: patience}, URL: w.Server.URL}
	body, err := client.Open(w.Context(), http.MethodGet, control.ResourcePath(id, "logs")+"?follow", nil)
	OK(w, err)
	defer body.Close()
	for lines := bufio.NewScanner(body); lines.Scan(); {
		if list, ok := strings.CutPrefix(lines.Text(), "pids "); ok {
			for word := range strings.FieldsSeq(list) {
				pid, err := strconv.Atoi(word)
				OK(w, err)
				pids = append(pids, pid)
			}
			return pids
		}
	}
	w.Fatalf("%s printed no process ids\n%s", id, w.Fake.Logs(id, emrtest.Stderr))
	return nil
}

// Gone waits until the processes have ended. One that nobody has reaped counts as ended.
func (w *World) Gone(pids []int) {
	w.Helper()
	for _, pid := range pids {
		Eventually(w, "the end of process "+strconv.Itoa(pid), func() bool {
			state, err := exec.CommandContext(w.Context(), "ps", "-o", "stat=", "-p", strconv.Itoa(pid)).Output()
			if _, ran := errors.AsType[*exec.ExitError](err); !ran {
				OK(w, err)
			}
			return err != nil || strings.HasPrefix(strings.TrimSpace(string(state)), "Z")
		})
	}
}

// Eventually waits for something that sends no signal of its own.
func Eventually(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// CLI returns the output of a subcommand.
func (w *World) CLI(args ...string) string {
	w.Helper()
	cmd := exec.CommandContext(w.Context(), w.Server.Cmd.Path, args...)
	cmd.Env = testbin.Environment(w.Server.URL)
	output, err := cmd.CombinedOutput()
	if err != nil {
		w.Fatalf("%v: %v\n%s", args, err, output)
	}
	return string(output)
}

// Equal compares text.
func (w *World) Equal(got, want string) {
	w.Helper()
	if got != want {
		w.Errorf("got %q, want %q", got, want)
	}
}

// Contains looks for each part in the text.
func (w *World) Contains(text string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			w.Errorf("no %q in\n%s", part, text)
		}
	}
}

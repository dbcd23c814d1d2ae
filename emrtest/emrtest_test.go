package emrtest_test

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"

	"github.com/fake-emr/fake-emr/emrtest"
)

func launch(t *testing.T, client *emr.Client) string {
	t.Helper()
	out, err := client.RunJobFlow(t.Context(), &emr.RunJobFlowInput{
		Name: new("c"), ReleaseLabel: new("emr-7.9.0"),
		Instances: &types.JobFlowInstancesConfig{InstanceCount: new(int32(1)), MasterInstanceType: new("m5.xlarge"), KeepJobFlowAliveWhenNoSteps: new(true)},
	})
	if err != nil {
		t.Fatal(err)
	}
	return *out.JobFlowId
}

func TestServersArePrivate(t *testing.T) {
	for range 4 {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			fake := emrtest.New(t, emrtest.WithSeed(1), emrtest.WithRules(emrtest.Rule{Match: emrtest.Match{Kind: emrtest.Cluster}, Hold: "STARTING"}))
			client := emr.NewFromConfig(fake.Config())
			id := launch(t, client)
			out, err := client.ListClusters(t.Context(), nil)
			if err != nil || len(out.Clusters) != 1 || out.Clusters[0].Status.State != types.ClusterStateStarting {
				t.Errorf("got %+v, %v", out, err)
			}
			if twin := launch(t, emr.NewFromConfig(emrtest.New(t, emrtest.WithSeed(1)).Config())); twin != id {
				t.Errorf("one seed gave %s and %s", id, twin)
			}
		})
	}
}

func TestLeavesNothingBehind(t *testing.T) {
	environment, goroutines := os.Environ(), runtime.NumGoroutine()
	t.Run("", func(t *testing.T) {
		fake := emrtest.New(t, emrtest.WithTiming(emrtest.Realistic))
		launch(t, emr.NewFromConfig(fake.Config()))
		fake.WaitForEvent(t.Context(), func(emrtest.Event) bool { return true })
		if !slices.Equal(environment, os.Environ()) {
			t.Error("the environment changed")
		}
	})
	// A goroutine that has been told to end may not have been scheduled yet.
	for deadline := time.Now().Add(10 * time.Second); runtime.NumGoroutine() > goroutines; runtime.Gosched() {
		if time.Now().After(deadline) {
			stacks := make([]byte, 1<<16)
			t.Fatalf("goroutines are left:\n%s", stacks[:runtime.Stack(stacks, true)])
		}
	}
}

func TestWaitersCostNoRealTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := emr.NewFromConfig(emrtest.New(t, emrtest.WithoutListener(), emrtest.WithTiming(emrtest.Realistic)).Config())
		began, id := time.Now(), launch(t, client)
		if err := emr.NewClusterRunningWaiter(client).Wait(t.Context(), &emr.DescribeClusterInput{ClusterId: &id}, time.Hour); err != nil {
			t.Fatal(err)
		}
		if waited := time.Since(began); waited < 330*time.Second {
			t.Errorf("the cluster was up after %s", waited)
		}
	})
}

// fatal stands in for a test that is expected to be stopped.
type fatal struct {
	testing.TB
	message string
}

func (f *fatal) Fatalf(format string, args ...any) {
	f.message = fmt.Sprintf(format, args...)
	runtime.Goexit()
}

func TestABadRuleFailsTheTest(t *testing.T) {
	spy, done := &fatal{TB: t}, make(chan struct{})
	go func() {
		defer close(done)
		emrtest.New(spy).AddRules(emrtest.Rule{Hold: "SLEEPING"})
	}()
	if <-done; !strings.Contains(spy.message, "rules[0].hold") {
		t.Errorf("got %q", spy.message)
	}
}

// Each module here is in the build of every test that imports emrtest.
func TestFewDependencies(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}", ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	modules := slices.Compact(slices.Sorted(strings.FieldsSeq(string(out))))
	services := slices.DeleteFunc(slices.Clone(modules), func(m string) bool { return !strings.Contains(m, "aws-sdk-go-v2/service/") })
	if others := slices.DeleteFunc(modules, func(m string) bool { return strings.Contains(m, "/aws/") }); len(services) != 3 || len(others) > 15 {
		t.Errorf("emrtest now needs %v and %v", services, others)
	}
}

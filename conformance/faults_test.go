package conformance

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"
	"github.com/aws/aws-sdk-go-v2/service/emrserverless"
	serverlesstypes "github.com/aws/aws-sdk-go-v2/service/emrserverless/types"

	"github.com/fake-emr/fake-emr/emrtest"
)

func plainLaunch(name string) *emr.RunJobFlowInput {
	return &emr.RunJobFlowInput{
		Name: &name, ReleaseLabel: new("emr-7.9.0"), ServiceRole: new("service"), JobFlowRole: new("nodes"),
		Instances: &types.JobFlowInstancesConfig{InstanceCount: new(int32(1)), MasterInstanceType: new("m5.xlarge"), KeepJobFlowAliveWhenNoSteps: new(true)},
	}
}

func (w *world) launchPlain(name string) string {
	return *must(w.emr.RunJobFlow(w.Context(), plainLaunch(name))).JobFlowId
}

func (w *world) clusterNames() (names []string) {
	for _, summary := range must(w.emr.ListClusters(w.Context(), &emr.ListClustersInput{})).Clusters {
		names = append(names, *summary.Name)
	}
	return names
}

func quickRetries() aws.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) { o.MaxBackoff = time.Millisecond })
}

func TestFaultSkipCountAndOrder(t *testing.T) {
	run(t, func(w *world) {
		w.fake.AddRules(
			emrtest.Rule{Name: "throttle", Match: emrtest.Match{Operation: "List*"}, Skip: 1, Count: 2, Error: "ThrottlingException"},
			emrtest.Rule{Match: emrtest.Match{Operation: "ListClusters"}, Skip: 1, Count: 1, Error: "InternalServerException", Message: "on fire"},
		)
		list := func() error { return errorOf(w.emr.ListClusters(w.Context(), &emr.ListClustersInput{})) }
		w.ok(list()) // both skip it
		w.refused(list(), http.StatusBadRequest, "ThrottlingException", "Rate exceeded")
		w.restart()
		w.refused(list(), http.StatusBadRequest, "ThrottlingException", "Rate exceeded")
		err := list()
		w.refused(err, http.StatusInternalServerError, "InternalServerException", "on fire")
		if _, typed := errors.AsType[*types.InternalServerException](err); !typed {
			w.Errorf("%T is not the SDK's modelled error", err)
		}
		w.ok(list())
		rules := w.fake.Rules()
		w.equal([]int{rules[0].Matched, rules[0].Hits, rules[1].Matched, rules[1].Hits}, []int{3, 2, 2, 1})
	})
}

func TestFaultChangesNothing(t *testing.T) {
	run(t, func(w *world) {
		w.fake.AddRules(emrtest.Rule{Name: "no big ones", Match: emrtest.Match{Operation: "RunJobFlow", Name: "big-*"}, Error: "ValidationException"})
		w.validation(errorOf(w.emr.RunJobFlow(w.Context(), plainLaunch("big-one"))), "Injected by fake-emr: no big ones")
		w.launchPlain("small")
		w.equal(w.clusterNames(), []string{"small"})
		w.equal(w.fake.Calls("RunJobFlow")[0].Rule, "no big ones")
	})
}

func TestFaultServerlessErrors(t *testing.T) {
	run(t, func(w *world) {
		for _, test := range []struct {
			errorType string
			status    int
		}{{"ServiceQuotaExceededException", 402}, {"ConflictException", 409}, {"ThrottlingException", 429}, {"AccessDeniedException", 403}, {"InternalServerException", 500}} {
			w.fake.AddRules(emrtest.Rule{Match: emrtest.Match{Operation: "ListApplications"}, Count: 1, Error: test.errorType, Message: "m"})
			err := errorOf(w.serverless.ListApplications(w.Context(), &emrserverless.ListApplicationsInput{}))
			w.refused(err, test.status, test.errorType, "m")
		}
	})
}

func TestFaultThrottlingIsRetriedByTheSDK(t *testing.T) {
	run(t, func(w *world) {
		w.fake.AddRules(emrtest.Rule{Count: 2, Error: "ThrottlingException"})
		w.ok(errorOf(w.emr.ListClusters(w.Context(), &emr.ListClustersInput{}, func(o *emr.Options) { o.Retryer = quickRetries() })))
		calls := w.fake.Calls("*")
		w.equal([]string{calls[0].Error, calls[1].Error, calls[2].Error}, []string{"ThrottlingException", "ThrottlingException", ""})
	})
}

// RunJobFlow has no idempotency token, so a retry launches twice. CreateApplication has one.
func TestFaultDroppedReply(t *testing.T) {
	run(t, func(w *world) {
		w.fake.AddRules(
			emrtest.Rule{Match: emrtest.Match{Operation: "RunJobFlow"}, Count: 1, DropReply: true},
			emrtest.Rule{Match: emrtest.Match{Operation: "CreateApplication"}, Count: 1, DropReply: true},
		)
		w.ok(errorOf(w.emr.RunJobFlow(w.Context(), plainLaunch("twice"), func(o *emr.Options) { o.Retryer = quickRetries() })))
		w.ok(errorOf(w.serverless.CreateApplication(w.Context(), &emrserverless.CreateApplicationInput{Type: new("SPARK"), ReleaseLabel: new("emr-7.9.0")},
			func(o *emrserverless.Options) { o.Retryer = quickRetries() })))
		calls := w.fake.Calls("CreateApplication")
		w.equal([]int{calls[0].Status, calls[1].Status}, []int{0, 200})
		w.restart()
		w.equal(w.clusterNames(), []string{"twice", "twice"})
		apps := must(w.serverless.ListApplications(w.Context(), &emrserverless.ListApplicationsInput{})).Applications
		w.equal(len(apps), 1)
		w.equal(apps[0].State, serverlesstypes.ApplicationStateCreated)
	})
}

// inBubble runs a test in which wall time is simulated too, so that it can be measured exactly.
func inBubble(t *testing.T, test func(w *world), options ...emrtest.Option) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		test((&world{T: t}).using(emrtest.New(t, append(options, emrtest.WithoutListener())...), "us-east-1"))
	})
}

func TestFaultLatency(t *testing.T) {
	inBubble(t, func(w *world) {
		w.fake.Pause() // latency is wall time, which this does not stop
		w.fake.AddRules(emrtest.Rule{Match: emrtest.Match{Operation: "RunJobFlow"}, Latency: emrtest.Duration(90 * time.Second)})
		began, done := time.Now(), make(chan time.Duration)
		go func() {
			w.launchPlain("slow")
			done <- time.Since(began)
		}()
		synctest.Wait()
		w.equal(w.clusterNames(), []string(nil))
		w.equal(time.Since(began), time.Duration(0))
		w.equal(<-done, 90*time.Second)

		// A client that gives up does not take its request back.
		impatient, cancel := context.WithTimeout(w.Context(), time.Second)
		defer cancel()
		if err := errorOf(w.emr.RunJobFlow(impatient, plainLaunch("abandoned"))); !errors.Is(err, context.DeadlineExceeded) {
			w.Errorf("got %v", err)
		}
		time.Sleep(90 * time.Second)
		w.equal(w.clusterNames(), []string{"abandoned", "slow"})
	})
}

// Airflow's sensors met this: the eleventh call at once is throttled, and one more is allowed every 2 s.
func TestStrictRateLimits(t *testing.T) {
	inBubble(t, func(w *world) {
		describe := func(w *world) error {
			return errorOf(w.emr.DescribeStep(w.Context(), &emr.DescribeStepInput{ClusterId: new("j-1"), StepId: new("s-1")}))
		}
		served := func(w *world) { w.invalidRequest(describe(w), "Cluster id 'j-1' is not valid.") }
		throttled := func() { w.refused(describe(w), http.StatusBadRequest, "ThrottlingException", "Rate exceeded") }
		for range 10 {
			served(w)
		}
		throttled()
		served(w.using(w.fake, "eu-west-1"))
		served(w.using(w.fake.Account("111111111111"), "us-east-1"))
		w.equal(w.clusterNames(), []string(nil)) // another operation has its own bucket

		w.fake.Advance(time.Hour)
		time.Sleep(1900 * time.Millisecond)
		throttled()
		time.Sleep(100 * time.Millisecond)
		served(w)
		throttled()
		w.fake.Reset()
		served(w)

		for range 200 - 1 { // all operations together
			w.ok(errorOf(w.emr.ListStudios(w.Context(), &emr.ListStudiosInput{})))
		}
		throttled()
	}, emrtest.WithStrict())
}

package serverless

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/emrserverless"
	"github.com/aws/aws-sdk-go-v2/service/emrserverless/types"

	"github.com/fake-emr/fake-emr/internal/apierr"
	"github.com/fake-emr/fake-emr/internal/catalog"
	"github.com/fake-emr/fake-emr/internal/engine"
	"github.com/fake-emr/fake-emr/internal/handlers"
	"github.com/fake-emr/fake-emr/internal/handlers/iam"
	"github.com/fake-emr/fake-emr/internal/lifecycle/application"
	"github.com/fake-emr/fake-emr/internal/scenario"
)

// AWS's default quotas, which --strict enforces.
const (
	maxConcurrentVCPUs = 16
	maxQueuedRuns      = 2000
)

func startJobRun(c *call, in *emrserverless.StartJobRunInput) (*emrserverless.StartJobRunOutput, error) {
	a, err := findApplication(c, in.ApplicationId)
	if err != nil {
		return nil, err
	}
	token, r, seen, same := handlers.Replay[*application.JobRun](c, a.ID, in.ClientToken, in)
	if seen && !same {
		return nil, apierr.Conflict(changedRequest)
	}
	if !seen {
		if err := cmp.Or(checkTakesWork(a, "Job run"), checkJobRun(a, in), checkTags(scenario.JobRun, in.Tags)); err != nil {
			return nil, err
		}
		in.Mode = cmp.Or(in.Mode, types.JobRunModeBatch)
		if in.Mode == types.JobRunModeBatch {
			in.ExecutionTimeoutMinutes = cmp.Or(in.ExecutionTimeoutMinutes, new(int64(720)))
		}
		r = a.NewJobRun(in, token)
		if r.Defect, err = checkAccount(c, r); err != nil {
			return nil, err
		}
		r.Submit(c.Env)
	}
	return &emrserverless.StartJobRunOutput{ApplicationId: &a.ID, JobRunId: &r.ID, Arn: new(r.ARN(c.Env))}, nil
}

func checkJobRun(a *application.Application, in *emrserverless.StartJobRunInput) error {
	_, isHive := in.JobDriver.(*types.JobDriverMemberHive)
	if in.JobDriver != nil && isHive != (*a.Spec.Type == application.Hive) {
		return apierr.Validation("The job driver does not suit an application of type %s.", *a.Spec.Type)
	}
	// The API reference says that from 7.11 a batch run has a timeout, of at most seven days.
	minutes, limited := in.ExecutionTimeoutMinutes, in.Mode != types.JobRunModeStreaming && a.Version() >= catalog.V(7, 11)
	if limited && minutes != nil && (*minutes == 0 || *minutes > 10080) {
		return apierr.Validation("executionTimeoutMinutes must be between 1 and 10080 for a BATCH job run from release emr-7.11.0.")
	}
	retry := cmp.Or(in.RetryPolicy, &types.RetryPolicy{})
	return cmp.Or(
		since(in.Mode == types.JobRunModeStreaming, a.Version(), "emr-7.1.0", "Streaming mode"),
		since(aws.ToInt32(retry.MaxAttempts) > 1, a.Version(), "emr-7.1.0", "retryPolicy"),
		between("maxAttempts", retry.MaxAttempts, 1, 10),
		between("maxFailedAttemptsPerHour", retry.MaxFailedAttemptsPerHour, 1, 10),
	)
}

// checkAccount makes the checks of --strict. A defect is why AWS would accept the run and then fail it.
func checkAccount(c *call, r *application.JobRun) (defect string, err error) {
	if !c.Strict {
		return "", nil
	}
	started, _, _ := engine.Page(c.Tx, engine.Query[*application.Application]{Facets: []string{application.Starting, application.Started}})
	queued, vcpus := 0, 0
	for _, a := range started {
		queued += a.Queued()
		if a != r.Application() || !a.Queues() { // a run that can queue waits for its own application's runs
			vcpus += a.Used().CPU
		}
	}
	switch {
	case queued >= maxQueuedRuns:
		return "", apierr.New(http.StatusPaymentRequired, "ServiceQuotaExceededException", "The account has reached its quota of %d queued job runs.", maxQueuedRuns)
	case vcpus+r.Workers.Minimum().CPU > maxConcurrentVCPUs:
		defect = "Job failed as account has reached the service limit on the maximum vCPU it can use concurrently."
	}
	return cmp.Or(roleDefect(c, *r.Spec.ExecutionRoleArn), defect), nil
}

// roleDefect looks for the role and for the service's name in its trust policy. It evaluates no policy.
func roleDefect(c *call, role string) string {
	if !c.ChecksAccount() {
		return ""
	}
	if trust, _ := iam.Role(c.Tx, role); strings.Contains(trust, "emr-serverless.amazonaws.com") {
		return ""
	}
	return fmt.Sprintf("Could not assume runtime role %s because it doesn't exist or isn't setup with the required trust relationship.", role)
}

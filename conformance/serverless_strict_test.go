package conformance

import (
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/emrserverless"
	"github.com/aws/aws-sdk-go-v2/service/emrserverless/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"

	"github.com/fake-emr/fake-emr/emrtest"
)

const jobRunBadRole = "Could not assume runtime role " + jobRunRole + " because it doesn't exist or isn't setup with the required trust relationship."

func (w *world) jobRunRoleTrusts(service string) {
	trust := strings.Replace(iamTrust, "elasticmapreduce", service, 1)
	must(w.iamIn("us-east-1").CreateRole(w.Context(), &iam.CreateRoleInput{RoleName: new("job"), AssumeRolePolicyDocument: &trust}))
}

func TestServerlessStrictNeedsATrustingRole(t *testing.T) {
	run(t, func(w *world) {
		a := w.applicationNew(applicationWithSessions)
		a.submit().is("FAILED", jobRunBadRole)
		w.jobRunRoleTrusts("ec2")
		a.submit().is("FAILED", jobRunBadRole)
		w.validation(errorOf(a.trySession()), jobRunBadRole)

		cancelled := a.submit()
		w.ok(cancelled.cancel(nil)) // a cancel beats the failure
		cancelled.is("CANCELLED")

		w.jobRunsTake(10 * time.Hour) // which a run that cannot start does not take
		slow := a.submit()
		w.fake.Advance(time.Minute)
		slow.is("FAILED", jobRunBadRole)
	}, strict)
}

func TestServerlessStrictHasSixteenVCPUs(t *testing.T) {
	run(t, func(w *world) {
		const quota = "Job failed as account has reached the service limit on the maximum vCPU it can use concurrently."
		w.jobRunRoleTrusts("emr-serverless")
		a, b := w.applicationNew(applicationWithSessions), w.applicationNew()
		a.session().is("IDLE")
		a.submit(jobRunWith("--num-executors 4")).is("FAILED", quota)
		holder := a.submit(jobRunTagged("fake-emr:hold", "RUNNING"))
		b.submit().is("FAILED", quota)
		w.fake.Finish(holder.run)
		b.submit().is("SUCCESS")
	}, strict)
}

// The queue is filled on a server without rate limits, and moved by a snapshot.
func TestServerlessStrictHasAQuotaOfQueuedRuns(t *testing.T) {
	t.Parallel()
	lax := (&world{T: t}).using(emrtest.New(t), "us-east-1")
	lax.fake.Pause()
	a := lax.applicationNew(applicationQueue(1, 15))
	for range 2000 { // one runs
		a.submit()
	}
	a.w = lax.using(emrtest.New(t, emrtest.WithStrict()), "us-east-1")
	a.w.fake.Restore(lax.fake.Snapshot())
	a.w.jobRunRoleTrusts("emr-serverless")
	a.submit().is("QUEUED")
	a.w.refused(errorOf(a.trySubmit()), 402, "ServiceQuotaExceededException", "The account has reached its quota of 2000 queued job runs.")
}

func TestServerlessStrictNeedsItsSubnets(t *testing.T) {
	run(t, func(w *world) {
		_, subnet, _ := w.ec2Network()
		a := w.applicationNew(func(in *applicationInput) {
			in.NetworkConfiguration = &types.NetworkConfiguration{SubnetIds: []string{subnet}}
		})
		const unknown = "The subnet ID 'subnet-2' does not exist."
		w.validation(w.applicationRefusal(applicationWhole), unknown)
		w.validation(a.update(emrserverless.UpdateApplicationInput{NetworkConfiguration: applicationRequest(applicationWhole).NetworkConfiguration}), unknown)
	}, strict)
}

//go:build clients

package terraform

import (
	"regexp"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/emr"

	"github.com/fake-emr/fake-emr/emrtest"
	"github.com/fake-emr/fake-emr/internal/testbin"
)

func TestFailedAndTerminatedClusters(t *testing.T) {
	t.Parallel()
	const broken, terminated, transient = `aws_emr_cluster.this["broken"]`, `aws_emr_cluster.this["terminated"]`, `aws_emr_cluster.this["transient"]`
	url := testbin.Start(t, "--in-memory", "--rules", "testdata/failures/rules.yaml").URL
	w := newWorkspace(t, "terraform", "failures", url)

	r := w.try("apply")
	want := regexp.MustCompile(regexp.QuoteMeta(broken) + `: .*TERMINATED_WITH_ERRORS.*BOOTSTRAP_FAILURE.*bootstrap action 1 returned a non-zero return code`)
	if len(r.errors) != 1 || !want.MatchString(r.errors[0]) {
		t.Fatalf("apply reported %q, want one error like %s", r.errors, want)
	}
	t.Log(r.errors[0])

	client := emr.NewFromConfig(emrtest.Connect(t, url).Config())
	_, err := client.TerminateJobFlows(t.Context(), &emr.TerminateJobFlowsInput{JobFlowIds: []string{r.ids[terminated], r.ids["aws_emr_cluster.fleets"]}})
	must(t, err)
	waiter := emr.NewClusterTerminatedWaiter(client, func(o *emr.ClusterTerminatedWaiterOptions) { o.MinDelay, o.MaxDelay = time.Second, time.Second })
	must(t, waiter.Wait(t.Context(), &emr.DescribeClusterInput{ClusterId: new(r.ids[transient])}, time.Minute))

	// The task fleet is still listed on its terminated cluster, so it is replaced along with it.
	again := r.planned.with("create")
	again["aws_emr_instance_fleet.task"] = "replace"
	w.expect(again, "plan")
	w.run("destroy")
}

//go:build clients

package terraform

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"
	"github.com/aws/aws-sdk-go-v2/service/emrserverless"

	"github.com/fake-emr/fake-emr/emrtest"
	"github.com/fake-emr/fake-emr/internal/testbin"
)

// lifecycle says how a root departs from the rule that each of its resources is updated in place and then replaced.
type lifecycle struct {
	resources int
	// fixed and kept are the beginnings of addresses that the update and the replacement leave alone.
	fixed, kept []string
	// applied, if set, runs after the first apply and after the update.
	applied func(r result, args ...string)
}

// run takes a root through apply, an empty plan, an update, an empty plan, a replacement and destroy.
func (l lifecycle) run(w *workspace, url string) {
	w.t.Helper()
	settle := func(r result, args ...string) {
		w.t.Helper()
		if l.applied != nil {
			l.applied(r, args...)
		}
		w.expect(nil, "plan", args...)
	}
	const updated, replaced = "-var=updated=true", "-var=generation=2"

	created := w.run("apply")
	all := created.planned
	if len(all) != l.resources {
		w.t.Fatalf("created %d resources, want %d: %v", len(all), l.resources, all)
	}
	settle(created)
	settle(w.expect(all.with("update", l.fixed...), "apply", updated), updated)
	w.expect(all.with("replace", l.kept...), "apply", updated, replaced)
	w.expect(all.with("delete"), "destroy", updated, replaced)
	checkNothingLives(w.t, url)
}

func checkNothingLives(t *testing.T, url string) {
	t.Helper()
	config := emrtest.Connect(t, url).Config()
	clusters, err := emr.NewFromConfig(config).ListClusters(t.Context(), &emr.ListClustersInput{})
	must(t, err)
	for _, c := range clusters.Clusters {
		if c.Status.State != types.ClusterStateTerminated {
			t.Errorf("after destroy, cluster %s is %s", *c.Name, c.Status.State)
		}
	}
	applications, err := emrserverless.NewFromConfig(config).ListApplications(t.Context(), &emrserverless.ListApplicationsInput{})
	must(t, err)
	for _, a := range applications.Applications {
		if a.State != "TERMINATED" {
			t.Errorf("after destroy, application %s is %s", *a.Name, a.State)
		}
	}
}

func (l lifecycle) test(t *testing.T, program, root string) {
	t.Helper()
	t.Parallel()
	url := testbin.Start(t, "--in-memory").URL
	l.run(newWorkspace(t, program, root, url), url)
}

func TestGroupsAcrossRestarts(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	server := testbin.Start(t, "--data-dir", data)
	url := server.URL
	lifecycle{
		resources: 8,
		fixed:     []string{"aws_emr_security_configuration."},
		kept:      []string{"aws_emr_cluster.host"},
		applied: func(result, ...string) {
			server.Kill()
			server = testbin.Start(t, "--data-dir", data, "--listen", strings.TrimPrefix(url, "http://"))
		},
	}.run(newWorkspace(t, "terraform", "groups", url), url)
}

func TestFleets(t *testing.T) {
	t.Parallel()
	for _, program := range []string{"terraform", "tofu"} {
		t.Run(program, func(t *testing.T) {
			lifecycle{resources: 5, fixed: []string{"aws_emr_managed_scaling_policy."}}.test(t, program, "fleets")
		})
	}
}

func TestBootableCluster(t *testing.T) {
	lifecycle{
		resources: 28,
		fixed:     []string{"aws_iam_role_policy_attachment.", "aws_emr_block_public_access_configuration."},
	}.test(t, "terraform", "bootable")
}

func TestModule(t *testing.T) {
	lifecycle{
		resources: 11,
		fixed:     []string{"module.emr.aws_iam_role_policy_attachment.", "module.emr.aws_emr_managed_scaling_policy."},
	}.test(t, "terraform", "module")
}

func TestServerless(t *testing.T) {
	t.Parallel()
	const address = "aws_emrserverless_application.full"
	url := testbin.Start(t, "--in-memory").URL
	lifecycle{
		resources: 5,
		fixed:     []string{"aws_cloudcontrolapi_resource.security"},
		applied: func(r result, args ...string) {
			empty := newWorkspace(t, "terraform", "serverless", url)
			empty.write("import.tf", fmt.Sprintf("import {\n to = %s\n id = %q\n}\n", address, r.ids[address]))
			empty.expect(actions{address: "import"}, "plan", append(args, "-target="+address)...) // any difference makes it an update
		},
	}.run(newWorkspace(t, "terraform", "serverless", url), url)
}

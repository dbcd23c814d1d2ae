package conformance

import (
	"fmt"
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"

	"github.com/fake-emr/fake-emr/emrtest"
)

// A strict server allows an account ten RunJobFlow calls at once, so no test here makes more.

// clusterRoles makes the role and the instance profile that clusterRequest names.
func (w *world) clusterRoles() {
	w.iamRole("service")
	must(w.iamIn("us-east-1").CreateInstanceProfile(w.Context(), &iam.CreateInstanceProfileInput{InstanceProfileName: new("profile")}))
}

func TestClusterChecksOfTheAccountNeedStrict(t *testing.T) {
	refusals := []clusterRefusal{
		{"ServiceRole is required for creating cluster.", func(in *emr.RunJobFlowInput) { in.ServiceRole = nil }},
		{"InstanceProfile is required for creating cluster", func(in *emr.RunJobFlowInput) { in.JobFlowRole = nil }},
		{"Invalid InstanceProfile: absent.", func(in *emr.RunJobFlowInput) { in.JobFlowRole = new("absent") }},
		{"Must specify exactly one of the following: release label, AMI version, or Hadoop version.", func(in *emr.RunJobFlowInput) { in.ReleaseLabel = nil }},
		{`Security configuration with name "absent" does not exist.`, func(in *emr.RunJobFlowInput) { in.SecurityConfiguration = new("absent") }},
		{"Instance type 'm5.xlarge' is not supported.", clusterRelease("emr-5.12.0")},
		{"The request exceeds the quota of 2000 instances…", clusterGroups(groupConfig("CORE", 2001))},
		{"The request exceeds the quota of 2000 instances…", clusterFleets(fleetConfig("CORE", 2000, 1))},
		{"Auto Scaling Role should be specified for the cluster…", groupEdited(func(g *types.InstanceGroupConfig) { g.AutoScalingPolicy = scalingRules(1, 2) })},
	}
	t.Parallel()
	t.Run("strict", func(t *testing.T) {
		run(t, func(w *world) {
			w.clusterRoles()
			w.clusterRefusesAll(refusals)
			w.clusterIn(w.clusterLaunch(clusterRelease("emr-5.13.0"), clusterGroups(groupConfig("CORE", 2000))), "WAITING")
		}, strict)
	})
	t.Run("default", func(t *testing.T) {
		run(t, func(w *world) {
			for _, test := range refusals {
				w.clusterIn(w.clusterLaunch(test.edit), "WAITING")
			}
		})
	})
}

func TestClusterWithAMissingRoleOrSubnetFailsAfterAcceptance(t *testing.T) {
	run(t, func(w *world) {
		w.clusterRoles()
		_, subnet, _ := w.ec2Network()
		launch := func(role, subnet string) string {
			return w.clusterLaunch(clusterSteps(stepNamed("a")), func(in *emr.RunJobFlowInput) {
				in.ServiceRole, in.JobFlowRole, in.Instances.Ec2SubnetId = &role, new("arn:aws:iam::123456789012:instance-profile/profile"), &subnet
			})
		}
		w.clusterFailedToLaunch(launch("absent", subnet), "VALIDATION_ERROR", "EMR service role absent is invalid")
		w.clusterFailedToLaunch(launch("service", "subnet-1"), "VALIDATION_ERROR", "The subnet configuration was invalid: .*subnet-1.*")
		w.ok(w.clusterAwait(launch("arn:aws:iam::123456789012:role/service", subnet)))
	}, strict)
}

func TestClusterOpenToThePublicFailsUnderStrict(t *testing.T) {
	run(t, func(w *world) {
		w.clusterRoles()
		_, _, group := w.ec2Network()
		w.ec2("AuthorizeSecurityGroupIngress", "GroupId=%s&IpPermissions.1.IpProtocol=tcp&IpPermissions.1.FromPort=8000&IpPermissions.1.ToPort=8100&IpPermissions.1.IpRanges.1.CidrIp=0.0.0.0/0", group)
		launch := func() string {
			return w.clusterLaunch(clusterSteps(stepNamed("a")), func(in *emr.RunJobFlowInput) { in.Instances.AdditionalMasterSecurityGroups = []string{group} })
		}
		id := launch()
		w.clusterFailedToLaunch(id, "VALIDATION_ERROR", ".*"+group+`.*\[22\].*`)
		w.equal(must(w.emr.ListInstances(w.Context(), &emr.ListInstancesInput{ClusterId: &id})).Instances, []types.Instance{})

		w.ok(w.publicAccessPut(true, 8000, 8099))
		w.clusterIn(launch(), "TERMINATED_WITH_ERRORS")
		w.ok(w.publicAccessPut(true, 8050, 9000, 8000, 8049))
		w.ok(w.clusterAwait(launch()))
		w.ok(w.publicAccessPut(false))
		w.ok(w.clusterAwait(launch()))
	}, strict)
}

func TestScalingPolicyNeedsItsRoleUnderStrict(t *testing.T) {
	run(t, func(w *world) {
		w.clusterRoles()
		for role, want := range map[string]string{"service": "ATTACHED ", "absent": "FAILED PROVISION_FAILURE"} {
			id := w.clusterLaunch(func(in *emr.RunJobFlowInput) { in.AutoScalingRole = &role })
			must(w.scalingAttach(id, w.groupGet(id, "core").Id, scalingRules(1, 5)))
			status := w.groupGet(id, "core").AutoScalingPolicy.Status
			w.equal(fmt.Sprint(status.State, " ", status.StateChangeReason.Code), want)
		}
	}, strict)
}

func TestStudioNeedsItsRoleUnderStrict(t *testing.T) {
	run(t, func(w *world) {
		in := studioRequest("IAM")
		in.ServiceRole = new("arn:aws:iam::123456789012:role/service")
		w.studioRefuses(errorOf(w.emr.CreateStudio(w.Context(), in)), "This entity does not have permissions to assume role '"+*in.ServiceRole+"'")
		w.equal(len(w.studioList()), 0)
		w.iamRole("service")
		w.studioCreate(in)
	}, strict)
}

func TestClusterQuotasUnderStrict(t *testing.T) {
	run(t, func(w *world) {
		lax := w.using(emrtest.New(w.T), "us-east-1")
		lax.clusterRoles()
		ids := []string{lax.clusterLaunch(clusterRelease("emr-spark-8.0.0"))}
		for range 499 {
			ids = append(ids, lax.clusterLaunch(clusterGroups()))
		}
		w.fake.Restore(lax.fake.Snapshot())

		w.validation(w.clusterTry(), "The account has reached its quota of 500 active clusters.")
		w.validation(w.clusterEnd(ids[1:12]...), "At most 10 job flows…")
		w.ok(w.clusterEnd(ids[1:11]...))
		w.ok(w.clusterTry())
		w.validation(w.stepTry(ids[0], slices.Repeat([]types.StepConfig{stepNamed("a")}, 101)...), "At most 100 steps…")
		w.validation(w.groupResize(w.groupGet(ids[0], "core").Id, 2001), "The request exceeds the quota of 2000 instances…")
	}, strict)
}

//go:build clients

package sdks

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/shlex"
)

type cli struct {
	*testing.T
	url string
}

func (c cli) try(line string) (string, error) {
	c.Helper()
	args, err := shlex.Split(line)
	if err != nil {
		c.Fatal(err)
	}
	out, err := command(c.T, c.url, "aws", args...).CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

func (c cli) run(line string) string {
	c.Helper()
	out, err := c.try(line)
	if err != nil {
		c.Fatalf("aws %s: %v\n%s", line, err, out)
	}
	return out
}

// expect compares what a command prints with a JSON value.
func (c cli) expect(line, wantJSON string) {
	c.Helper()
	var got, want any
	for text, into := range map[*string]*any{new(c.run(line)): &got, &wantJSON: &want} {
		if err := json.Unmarshal([]byte(*text), into); err != nil {
			c.Fatalf("%v in %s", err, *text)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		c.Errorf("aws %s (-want +got)\n%s", line, diff)
	}
}

func (c cli) refused(line, message string) {
	c.Helper()
	if out, err := c.try(line); err == nil || !strings.Contains(out, message) {
		c.Errorf("aws %s: %v\ngot %s\nwant %s", line, err, out, message)
	}
}

func TestCLIGroupCluster(t *testing.T) {
	t.Parallel()
	aws := cli{t, serve(t)}
	id := aws.run(`emr create-cluster --name etl --release-label emr-7.9.0 --use-default-roles --applications Name=Spark --tags team=data
		--instance-type m5.xlarge --instance-count 3 --bootstrap-actions Path=s3://bucket/init.sh,Name=init --query ClusterId --output text`)
	cluster := " --cluster-id " + id
	aws.run("emr wait cluster-running" + cluster)
	// The CLI merges the groups and the bootstrap actions into the cluster.
	aws.expect(`emr describe-cluster --query 'Cluster.[Name, Status.State, Applications[].Name, Tags, BootstrapActions[].ScriptPath,
		sort_by(InstanceGroups, &InstanceGroupType)[].[InstanceGroupType, RunningInstanceCount]]'`+cluster,
		`["etl", "WAITING", ["Spark"], [{"Key": "team", "Value": "data"}], ["s3://bucket/init.sh"], [["CORE", 2], ["MASTER", 1]]]`)

	steps := strings.Fields(aws.run(`emr add-steps --query StepIds --output text` + cluster + ` --steps
		Type=Spark,Name=good,Args=[s3://bucket/job.py] Type=CUSTOM_JAR,Name=bad,Jar=command-runner.jar,Args=[false],ActionOnFailure=CONTINUE`))
	aws.run("emr wait step-complete --step-id " + steps[0] + cluster)
	aws.refused("emr wait step-complete --step-id "+steps[1]+cluster, "terminal failure state")
	aws.expect("emr list-steps --query Steps[].[Name,Status.State,Config.Args]"+cluster,
		`[["bad", "FAILED", ["false"]], ["good", "COMPLETED", ["spark-submit", "s3://bucket/job.py"]]]`)

	aws.run("emr terminate-clusters --cluster-ids " + id)
	aws.run("emr wait cluster-terminated" + cluster)
	aws.expect("emr list-clusters --terminated --query Clusters[].[Id,Status.StateChangeReason.Code]", `[["`+id+`", "USER_REQUEST"]]`)
}

func TestCLIFleetCluster(t *testing.T) {
	t.Parallel()
	aws := cli{t, serve(t)}
	id := aws.run(`emr create-cluster --release-label emr-7.9.0 --use-default-roles --termination-protected --query ClusterId --output text --instance-fleets
		InstanceFleetType=MASTER,TargetOnDemandCapacity=1,InstanceTypeConfigs=[{InstanceType=m5.xlarge}]
		InstanceFleetType=CORE,TargetSpotCapacity=4,InstanceTypeConfigs=[{InstanceType=m5.xlarge,WeightedCapacity=2}]`)
	aws.expect(`emr describe-cluster --cluster-id `+id+` --query 'sort_by(Cluster.InstanceFleets, &InstanceFleetType)[].[ProvisionedOnDemandCapacity, ProvisionedSpotCapacity]'`, `[[0, 4], [1, 0]]`)
	aws.refused("emr terminate-clusters --cluster-ids "+id, "Could not shut down one or more job flows since they are termination protected.")
}

func TestCLIServerless(t *testing.T) {
	t.Parallel()
	aws := cli{t, serve(t)}
	app := " --application-id " + aws.run("emr-serverless create-application --type SPARK --release-label emr-7.9.0 --query applicationId --output text")
	run := aws.run(`emr-serverless start-job-run --execution-role-arn arn:aws:iam::123456789012:role/job --query jobRunId --output text
		--job-driver '{"sparkSubmit": {"entryPoint": "s3://bucket/job.py"}}'` + app)
	aws.expect("emr-serverless get-job-run --query jobRun.[state,jobDriver] --job-run-id "+run+app, `["SUCCESS", {"sparkSubmit": {"entryPoint": "s3://bucket/job.py"}}]`)
	aws.refused("emr-serverless delete-application"+app, "Current status: STARTED")
	aws.run("emr-serverless stop-application" + app)
	aws.run("emr-serverless delete-application" + app)
	aws.expect("emr-serverless get-application --query application.[type,state]"+app, `["Spark", "TERMINATED"]`)
}

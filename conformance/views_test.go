package conformance

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"
	"github.com/aws/aws-sdk-go-v2/service/emrserverless"
	serverlesstypes "github.com/aws/aws-sdk-go-v2/service/emrserverless/types"

	"github.com/fake-emr/fake-emr/emrtest"
	"github.com/fake-emr/fake-emr/internal/control"
	"github.com/fake-emr/fake-emr/internal/scenario"
)

// viewer reads the views, and makes things to look at.
type viewer struct{ *world }

func (v viewer) client() *control.Client {
	return &control.Client{HTTP: http.DefaultClient, URL: v.fake.URL}
}

func viewOf[T any](v viewer, path string) (answer T) {
	v.Helper()
	v.ok(v.client().Do(v.Context(), http.MethodGet, path, nil, &answer))
	return answer
}

func (v viewer) detail(id string) control.Detail { return viewOf[control.Detail](v, "resources/"+id) }

// names follows a list through all its pages.
func (v viewer) names(query string) (names []string) {
	for marker := ""; ; {
		list := viewOf[control.List](v, "resources?"+query+"&marker="+marker)
		for _, item := range list.Items {
			names = append(names, item.Name)
		}
		if marker = list.Next; marker == "" {
			return names
		}
	}
}

func (v viewer) launch(name string, changes ...func(*emr.RunJobFlowInput)) string {
	in := &emr.RunJobFlowInput{
		Name: &name, ReleaseLabel: new("emr-7.5.0"), ServiceRole: new("EMR_DefaultRole"), JobFlowRole: new("EMR_EC2_DefaultRole"),
		Instances: &types.JobFlowInstancesConfig{
			MasterInstanceType: new("m5.xlarge"), SlaveInstanceType: new("m5.xlarge"), InstanceCount: new(int32(5)), KeepJobFlowAliveWhenNoSteps: new(true),
		},
	}
	for _, change := range changes {
		change(in)
	}
	return *must(v.emr.RunJobFlow(v.Context(), in)).JobFlowId
}

func (v viewer) addStep(clusterID, name string, args ...string) string {
	return must(v.emr.AddJobFlowSteps(v.Context(), &emr.AddJobFlowStepsInput{JobFlowId: &clusterID, Steps: []types.StepConfig{{
		Name: &name, ActionOnFailure: types.ActionOnFailureTerminateCluster, HadoopJarStep: &types.HadoopJarStepConfig{Jar: new("command-runner.jar"), Args: args},
	}}})).StepIds[0]
}

func (v viewer) startRun(mode serverlesstypes.JobRunMode, parameters string) (app, run string) {
	app = *must(v.serverless.CreateApplication(v.Context(), &emrserverless.CreateApplicationInput{Type: new("SPARK"), ReleaseLabel: new("emr-7.5.0")})).ApplicationId
	return app, *must(v.serverless.StartJobRun(v.Context(), &emrserverless.StartJobRunInput{
		ApplicationId: &app, Name: new("run"), Mode: mode, ExecutionRoleArn: new("arn:aws:iam::123456789012:role/job"),
		JobDriver: &serverlesstypes.JobDriverMemberSparkSubmit{Value: serverlesstypes.SparkSubmit{EntryPoint: new("s3://jobs/main.py"), SparkSubmitParameters: &parameters}},
	})).JobRunId
}

func TestViewsDoNotFinishWork(t *testing.T) {
	run(t, func(w *world) {
		v := viewer{w}
		// Under instant timing work also ends by itself after 2 s. Only an earlier end is the views' doing.
		w.fake.Pause()
		clusterID := v.launch("etl")
		stepID := v.addStep(clusterID, "step", "true")
		app, runID := v.startRun("", "--class Main")
		w.fake.Resume()
		for _, path := range []string{
			"overview", "resources", "resources?kind=application", "resources?kind=step&parent=" + clusterID, "resources?kind=job-run&parent=" + app,
			"resources/" + clusterID, "resources/" + clusterID + "/instances", "resources/" + stepID, "resources/" + app, "resources/" + runID,
		} {
			viewOf[map[string]any](v, path)
		}
		for _, id := range []string{stepID, runID} {
			w.ok(must(v.client().Open(w.Context(), http.MethodGet, control.ResourcePath(id, "logs"), nil)).Close())
		}
		w.fake.Advance(2 * time.Second)
		for _, id := range []string{stepID, runID} {
			work := v.detail(id)
			w.equal(work.Ended.Sub(work.Created), 2*time.Second)
		}
	})
}

func TestViewsDoNotHastenACluster(t *testing.T) {
	run(t, func(w *world) {
		v := viewer{w}
		id := v.launch("transient", func(in *emr.RunJobFlowInput) { in.Instances.KeepJobFlowAliveWhenNoSteps = new(false) })
		w.equal(v.names(""), []string{"transient"})
		viewOf[control.Instances](v, "resources/"+id+"/instances")
		seen := v.detail(id)
		w.equal(seen.Due.Sub(seen.Created), 45*time.Second)
		w.fake.Advance(time.Minute)
		w.equal(v.detail(id).Ended, seen.Due)
	})
}

func TestViewsSayWhy(t *testing.T) {
	runPaused(t, func(w *world) {
		v := viewer{w}
		why := func(id string) []string {
			d := v.detail(id)
			return append([]string{d.State, d.Why, d.Rule}, d.Actions...)
		}
		w.fake.AddRules(
			emrtest.Rule{Name: "oom", Match: scenario.Match{Kind: scenario.Step}, Fail: &scenario.Failure{ExitCode: 137, Message: "Java heap space"}},
			emrtest.Rule{Name: "sold out", Match: scenario.Match{Kind: scenario.Cluster, Name: "short"}, NoCapacity: &scenario.Shortage{}},
		)
		id, short := v.launch("etl"), v.launch("short")
		held := v.launch("held", func(in *emr.RunJobFlowInput) {
			in.Tags = []types.Tag{{Key: new("fake-emr:hold"), Value: new("BOOTSTRAPPING")}}
		})
		stepID := v.addStep(id, "load", "true")
		w.equal(why(stepID), []string{"PENDING", "Waiting for the cluster, which is STARTING.", "", "finish", "fail"})

		w.fake.Advance(time.Hour)
		w.equal(why(stepID), []string{"FAILED", "Exit code 137. Java heap space", "oom"})
		w.equal(why(id), []string{"TERMINATED_WITH_ERRORS", "Shut down as step failed", "oom"})
		w.equal(v.detail(id).FailedStep.ID, stepID)
		w.equal(why(held), []string{"BOOTSTRAPPING", "Held in BOOTSTRAPPING until it is released.", "tag fake-emr:hold", "release", "load"})
		w.equal(why(short), []string{"STARTING", "No ON_DEMAND capacity for m5.xlarge until the cluster is released.", "sold out", "release", "load"})
		w.equal(viewOf[control.Overview](v, "overview").Regions, []control.Region{{
			Name: "us-east-1", Counts: map[string]map[string]int{"cluster": {"TERMINATED_WITH_ERRORS": 1, "BOOTSTRAPPING": 1, "STARTING": 1}},
		}})
	})
}

func TestViewsMaskSecrets(t *testing.T) {
	runPaused(t, func(w *world) {
		v := viewer{w}
		id := v.launch("etl", func(in *emr.RunJobFlowInput) {
			in.Tags = []types.Tag{{Key: new("db-password"), Value: new("hunter2")}}
			in.Configurations = []types.Configuration{{Classification: new("hive-site"), Properties: map[string]string{"javax.jdo.option.ConnectionPassword": "hunter2"}}}
		})
		stepID := v.addStep(id, "load", "spark-submit", "--password", "hunter2", "jdbc:mysql://etl:hunter2@db/x")
		_, runID := v.startRun("", "--conf spark.hadoop.fs.s3a.secret.key=hunter2")
		for _, id := range []string{id, stepID, runID} {
			body := must(v.client().Open(w.Context(), http.MethodGet, "resources/"+id, nil))
			text := string(must(io.ReadAll(body)))
			w.ok(body.Close())
			if strings.Contains(text, "hunter2") || !strings.Contains(text, "********") {
				w.Errorf("not masked: %s", text)
			}
		}
		step := must(w.emr.DescribeStep(w.Context(), &emr.DescribeStepInput{ClusterId: &id, StepId: &stepID})).Step
		w.equal(step.Config.Args[2], "hunter2")
	})
}

func TestViewsPageAndFilter(t *testing.T) {
	runPaused(t, func(w *world) {
		v := viewer{w}
		first := v.launch("Alpha")
		v.launch("beta")
		w.fake.Advance(time.Hour)
		v.launch("alphabet")
		viewer{w.using(w.fake, "eu-west-1")}.launch("abroad")
		app, _ := v.startRun(serverlesstypes.JobRunModeStreaming, "--class Main")

		w.equal(v.names("limit=2"), []string{"alphabet", "beta", "Alpha"})
		w.equal(v.names("limit=1&state=WAITING"), []string{"beta", "Alpha"})
		w.equal(v.names("limit=1&search=ALPHA"), []string{"alphabet", "Alpha"})
		w.equal(v.names("search="+strings.ToLower(first)), []string{"Alpha"})
		w.equal(v.names("region=eu-west-1"), []string{"abroad"})
		w.equal(v.names("kind=job-run&state=SUBMITTED&parent="+app), []string{"run"})

		page := viewOf[control.Instances](v, "resources/"+first+"/instances?limit=3")
		rest := viewOf[control.Instances](v, "resources/"+first+"/instances?limit=3&marker="+page.Next)
		var got, want []string
		for _, instance := range slices.Concat(page.Items, rest.Items) {
			got = append(got, instance.ID)
		}
		for _, instance := range must(w.emr.ListInstances(w.Context(), &emr.ListInstancesInput{ClusterId: &first})).Instances {
			want = append(want, *instance.Ec2InstanceId)
		}
		w.equal([]any{got, rest.Next}, []any{want, ""})

		for path, status := range map[string]int{
			"resources?kind=bucket": 400, "resources?state=ASLEEP": 400, "resources?limit=501": 400, "resources?marker=x": 400, "resources?kind=step": 400,
			"resources?parent=" + first: 400, "resources?kind=step&parent=" + app: 404, "resources/j-NONE": 404,
			"resources/" + app + "/instances": 400, "resources/" + first + "/instances?marker=x": 400, "console/none.js": 404,
		} {
			refusal, _ := errors.AsType[*control.Error](v.client().Do(w.Context(), http.MethodGet, path, nil, nil))
			if refusal == nil || refusal.Status != status {
				w.Errorf("%s: got %v, want %d", path, refusal, status)
			}
		}
	})
}

// A search looks at 1,000 resources at a time.
func TestViewsSearchFindsOldClusters(t *testing.T) {
	t.Parallel()
	fake := emrtest.New(t)
	v := viewer{(&world{T: t}).using(fake, "us-east-1")}
	for i := range 1100 {
		v.launch(fmt.Sprintf("etl-%d.", i))
	}
	v.equal(v.names("search=etl-0."), []string{"etl-0."})
	v.equal(len(v.names("search=9.&limit=7")), 110)
}

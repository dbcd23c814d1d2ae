package reliability

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"

	"github.com/fake-emr/fake-emr/internal/tour"
)

// command is something to do to a server.
type command func(tour.Client) tour.Reply

// chooser invents commands, about the resources that earlier ones made.
type chooser struct {
	*rand.Rand
	clusters, pools, steps, apps, runs, others []string
	owner                                      map[string]string
	serial                                     int
}

func newChooser(seed uint64) *chooser {
	return &chooser{Rand: rand.New(rand.NewPCG(seed, 0)), owner: map[string]string{}}
}

func (g *chooser) one(choices ...string) string { return choices[g.IntN(len(choices))] }

// recent picks one of the last few ids, which are the likeliest to be alive.
func (g *chooser) recent(ids []string) string {
	if len(ids) == 0 {
		return "none"
	}
	return g.one(ids[max(len(ids)-3, 0):]...)
}

func send(request tour.Request) command {
	return func(c tour.Client) tour.Reply { return c.Send(request) }
}

func emr(operation, format string, args ...any) command {
	return send(tour.EMR(operation, fmt.Sprintf(format, args...)))
}

func post(path, format string, args ...any) command {
	return func(c tour.Client) tour.Reply { return c.Control(http.MethodPost, path, fmt.Sprintf(format, args...)) }
}

// learn notes the ids in a reply.
func (g *chooser) learn(reply tour.Reply, about string) {
	note := func(list *[]string, id string) {
		if _, known := g.owner[id]; id != "" && !known {
			*list, g.owner[id] = append(*list, id), about
		}
	}
	note(&g.clusters, reply.Text("JobFlowId"))
	note(&g.steps, reply.Text("StepIds"))
	note(&g.apps, reply.Text("applicationId"))
	note(&g.runs, reply.Text("jobRunId"))
	for _, member := range []string{"NotebookExecutionId", "sessionId"} {
		note(&g.others, reply.Text(member))
	}
	for _, part := range strings.Split(reply.Body, `"Id":"`)[1:] {
		if id, _, _ := strings.Cut(part, `"`); strings.HasPrefix(id, "ig-") || strings.HasPrefix(id, "if-") {
			note(&g.pools, id)
		} else if strings.HasPrefix(id, "is-") {
			note(&g.others, id)
		}
	}
}

func (g *chooser) step() string {
	return fmt.Sprintf(`{"Name":"s","ActionOnFailure":%q,"HadoopJarStep":{"Jar":"command-runner.jar","Args":["bash","-c",%q]}}`,
		g.one("CONTINUE", "CONTINUE", "CONTINUE", "CANCEL_AND_WAIT", "TERMINATE_CLUSTER"), g.one("true", "true", "true", "exit 2"))
}

func (g *chooser) pool(role string, fleet bool) string {
	size := 1 + g.IntN(4)
	if role == "MASTER" {
		size = []int{1, 1, 1, 3}[size-1]
	}
	if !fleet {
		return fmt.Sprintf(`{"InstanceRole":%q,"InstanceType":%q,"InstanceCount":%d,"Market":%q}`, role, g.one("m5.xlarge", "c5.2xlarge"), size, g.one("ON_DEMAND", "SPOT"))
	}
	if role == "MASTER" {
		return fmt.Sprintf(`{"InstanceFleetType":"MASTER","TargetOnDemandCapacity":%d,"InstanceTypeConfigs":[{"InstanceType":"m5.xlarge"}]}`, size)
	}
	return fmt.Sprintf(`{"InstanceFleetType":%q,"TargetOnDemandCapacity":%d,"TargetSpotCapacity":%d,"InstanceTypeConfigs":[{"InstanceType":"m5.xlarge"},{"InstanceType":"c5.2xlarge","WeightedCapacity":3}],`+
		`"LaunchSpecifications":{"SpotSpecification":{"AllocationStrategy":%q,"TimeoutDurationMinutes":10,"TimeoutAction":%q}}}`,
		role, size, g.IntN(6), g.one("diversified", "lowest-price", "capacity-optimized"), g.one("SWITCH_TO_ON_DEMAND", "TERMINATE_CLUSTER"))
}

func (g *chooser) launch() command {
	fleet, list := false, "InstanceGroups"
	if g.IntN(2) == 0 {
		fleet, list = true, "InstanceFleets"
	}
	return emr("RunJobFlow", `{"Name":"c","ReleaseLabel":"emr-spark-8.0.0","SessionEnabled":true,"Applications":[{"Name":"JupyterEnterpriseGateway"}],"Steps":[%s],%s"Instances":{"KeepJobFlowAliveWhenNoSteps":%t,%q:[%s,%s,%s]}}`,
		g.one("", g.step()), g.one("", `"BootstrapActions":[{"Name":"b","ScriptBootstrapAction":{"Path":"p"}}],`), g.IntN(5) > 0, list, g.pool("MASTER", fleet), g.pool("CORE", fleet), g.pool("TASK", fleet))
}

func (g *chooser) rule() string {
	return `{"rules":[{"count":1,` + g.one(
		`"fail":{"exitCode":3}`, `"fail":{"attempts":1}`, `"duration":"7m"`, `"duration":"13h"`, `"fail":{"phase":"bootstrap"}`, `"fail":{"phase":"validation"}`,
		`"noCapacity":{"market":"SPOT"}`, `"match":{"kind":"resize"},"noCapacity":{}`, `"match":{"kind":"resize"},"fail":{}`, `"match":{"kind":"reconfiguration"},"fail":{}`,
		`"duration":"20m","load":{"demand":12}`, `"error":"ThrottlingException"`, `"match":{"kind":"session"},"fail":{}`,
		`"hold":"`+g.one("PENDING", "RUNNING", "CANCEL_PENDING", "QUEUED", "SCHEDULED", "CANCELLING", "SUBMITTED")+`"`,
		`"match":{"kind":"cluster"},"hold":"`+g.one("STARTING", "BOOTSTRAPPING", "RUNNING", "WAITING", "TERMINATING")+`"`,
		`"match":{"kind":"resize"},"hold":"`+g.one("RESIZING", "PROVISIONING", "BOOTSTRAPPING")+`"`,
		`"match":{"kind":"application"},"hold":"`+g.one("CREATING", "STARTING", "STOPPING")+`"`,
	) + `}]}`
}

func (g *chooser) limits(unit string) string {
	low := g.IntN(6)
	high := low + g.IntN(30)
	onDemand := g.IntN(high + 1)
	return fmt.Sprintf(`{"UnitType":%q,"MinimumCapacityUnits":%d,"MaximumCapacityUnits":%d,"MaximumOnDemandCapacityUnits":%d,"MaximumCoreCapacityUnits":%d}`,
		unit, low, high, onDemand, g.IntN(onDemand+1))
}

func (g *chooser) customPolicy(low, high int) string {
	rule := func(name, operator string, threshold, sign int) string {
		kind, amount := g.one("CHANGE_IN_CAPACITY", "PERCENT_CHANGE_IN_CAPACITY", "EXACT_CAPACITY"), sign*(1+g.IntN(60))
		if kind == "EXACT_CAPACITY" {
			amount *= sign
		}
		return fmt.Sprintf(`{"Name":%q,"Action":{"SimpleScalingPolicyConfiguration":{"AdjustmentType":%q,"ScalingAdjustment":%d,"CoolDown":%d}},`+
			`"Trigger":{"CloudWatchAlarmDefinition":{"MetricName":"YARNMemoryAvailablePercentage","ComparisonOperator":%q,"Threshold":%d,"Period":300,"EvaluationPeriods":%d}}}`,
			name, kind, amount, g.IntN(3)*600, operator, threshold, 1+g.IntN(2))
	}
	return fmt.Sprintf(`{"Constraints":{"MinCapacity":%d,"MaxCapacity":%d},"Rules":[%s,%s]}`, low, high, rule("out", "LESS_THAN", 15, 1), rule("in", "GREATER_THAN", 75, -1))
}

// next returns a command and the resource that it is about.
func (g *chooser) next() (command, string) {
	g.serial++
	k, pool, step, app, run := g.recent(g.clusters), g.recent(g.pools), g.recent(g.steps), g.recent(g.apps), g.recent(g.runs)
	anything := g.one(k, k, step, app, run, run, g.recent(g.others))
	serverless := func(operation, input string, ids ...string) command {
		return send(tour.Serverless(operation, input, ids...))
	}
	job := fmt.Sprintf(`{"clientToken":"t%d","executionRoleArn":"arn:aws:iam::123456789012:role/r"`, g.serial)
	onClusters := []command{
		g.launch(),
		emr(g.one("ListInstanceGroups", "ListInstanceFleets"), `{"ClusterId":%q}`, k),
		emr(g.one("ListInstanceGroups", "ListInstanceFleets"), `{"ClusterId":%q}`, k),
		emr(g.one("DescribeCluster", "ListSteps", "ListInstances"), `{"ClusterId":%q}`, k),
		emr("AddJobFlowSteps", `{"JobFlowId":%q,"Steps":[%s,%s]}`, k, g.step(), g.step()),
		emr("AddJobFlowSteps", `{"JobFlowId":%q,"Steps":[%s]}`, k, g.step()),
		emr(g.one("CancelSteps", "DescribeStep"), `{"ClusterId":%q,"StepId":%q,"StepIds":[%[2]q]}`, g.owner[step], step),
		emr("ModifyCluster", `{"ClusterId":%q,"StepConcurrencyLevel":%s}`, k, g.one("1", "1", "3")),
		emr("AddInstanceGroups", `{"JobFlowId":%q,"InstanceGroups":[%s]}`, k, g.pool("TASK", false)),
		emr("ModifyInstanceGroups", `{"InstanceGroups":[{"InstanceGroupId":%q,"InstanceCount":%d,"ShrinkPolicy":{"DecommissionTimeout":900}}]}`, pool, g.IntN(8)),
		emr("ModifyInstanceGroups", `{"InstanceGroups":[{"InstanceGroupId":%q,"Configurations":[{"Classification":"yarn-site","Properties":{"a":"%d"}}]}]}`, pool, g.serial),
		emr("ModifyInstanceFleet", `{"ClusterId":%q,"InstanceFleet":{"InstanceFleetId":%q,"TargetOnDemandCapacity":%d,"TargetSpotCapacity":%d}}`, g.owner[pool], pool, g.IntN(6), g.IntN(9)),
		emr("PutManagedScalingPolicy", `{"ClusterId":%q,"ManagedScalingPolicy":{"ComputeLimits":%s}}`, k, g.limits(g.one("Instances", "VCPU", "InstanceFleetUnits"))),
		emr(g.one("PutAutoScalingPolicy", "PutAutoScalingPolicy", "RemoveAutoScalingPolicy"), `{"ClusterId":%q,"InstanceGroupId":%q,"AutoScalingPolicy":%s}`, g.owner[pool], pool, g.customPolicy(g.IntN(3), 9)),
		emr(g.one("PutAutoTerminationPolicy", "RemoveManagedScalingPolicy"), `{"ClusterId":%q,"AutoTerminationPolicy":{"IdleTimeout":3600}}`, k),
		emr(g.one("TerminateJobFlows", "SetTerminationProtection", "SetKeepJobFlowAliveWhenNoSteps"), `{"JobFlowIds":[%q],"TerminationProtected":%t,"KeepJobFlowAliveWhenNoSteps":%[2]t}`, k, g.IntN(2) == 0),
		emr(g.one("StartSession", "StartNotebookExecution"), `{"ClusterId":%q,"SessionIdleTimeoutInMinutes":30,"ServiceRole":"r","ExecutionEngine":{"Id":%[1]q},"EditorId":"e","RelativePath":"n"}`, k),
		post("resources/"+k+"/"+g.one("reclaim", "reclaim", "kill"), "%s", g.one(`{}`, `{"count":1}`, `{"primary":true}`)),
		post("resources/"+k+"/load", `{"demand":%d}`, g.IntN(25)),
	}
	elsewhere := []command{
		serverless("CreateApplication", fmt.Sprintf(`{"clientToken":"t%d","type":"SPARK","releaseLabel":"emr-7.13.0","interactiveConfiguration":{"sessionEnabled":true},"schedulerConfiguration":{"maxConcurrentRuns":%d,"queueTimeoutMinutes":15},"maximumCapacity":{"cpu":"%d","memory":"999"}}`, g.serial, 1+g.IntN(3), 4+g.IntN(40))),
		serverless(g.one("StartApplication", "StopApplication", "DeleteApplication", "ListJobRuns", "GetApplication"), "", app),
		serverless("StartJobRun", job+`,"retryPolicy":{"maxAttempts":2}}`, app),
		serverless("StartJobRun", job+g.one(`}`, `,"mode":"STREAMING","executionTimeoutMinutes":100}`), app),
		serverless(g.one("StartJobRun", "StartSession"), job+`,"idleTimeoutMinutes":10}`, app),
		serverless(g.one("CancelJobRun", "GetJobRun"), g.one("", "?shutdownGracePeriodInSeconds=60"), g.owner[run], run),
		post("rules", "%s", g.rule()),
		post("rules", "%s", g.rule()),
		post("resources/"+anything+"/"+g.one("release", "release", "finish", "fail"), ""),
		post("resources/"+anything+"/release", ""),
	}
	i := g.IntN(len(onClusters) + len(elsewhere))
	if i < len(onClusters) {
		return onClusters[i], k
	}
	return elsewhere[i-len(onClusters)], app
}

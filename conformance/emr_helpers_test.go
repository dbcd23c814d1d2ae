package conformance

import (
	"context"
	"errors"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"

	"github.com/fake-emr/fake-emr/emrtest"
)

// The detail types of EMR's events.
const (
	clusterChange = "EMR Cluster State Change"
	stepChange    = "EMR Step Status Change"
	groupChange   = "EMR Instance Group State Change"
	fleetChange   = "EMR Instance Fleet State Change"
)

const (
	// clusterBoot is how long AWS was recorded to take from RunJobFlow to WAITING.
	clusterBoot   = 330 * time.Second
	clusterMadeUp = "j-1234567890ABC"
	clusterEnded  = "A job flow that is shutting down, terminated, or finished may not be modified."
	clusterRole   = "arn:aws:iam::123456789012:role/job"
)

// clusterEdit changes a launch request.
type clusterEdit = func(in *emr.RunJobFlowInput)

// clusterRequest is a long-lived cluster of one primary and two core nodes, with the edits made.
func clusterRequest(edits ...clusterEdit) *emr.RunJobFlowInput {
	in := &emr.RunJobFlowInput{
		Name: new("etl"), ReleaseLabel: new("emr-7.9.0"), ServiceRole: new("service"), JobFlowRole: new("profile"),
		Instances: &types.JobFlowInstancesConfig{
			KeepJobFlowAliveWhenNoSteps: new(true),
			InstanceGroups:              []types.InstanceGroupConfig{groupConfig("MASTER", 1), groupConfig("CORE", 2)},
		},
	}
	for _, edit := range edits {
		edit(in)
	}
	return in
}

func clusterNamed(name string) clusterEdit { return func(in *emr.RunJobFlowInput) { in.Name = &name } }
func clusterRelease(label string) clusterEdit {
	return func(in *emr.RunJobFlowInput) { in.ReleaseLabel = &label }
}
func clusterTransient(in *emr.RunJobFlowInput) { in.Instances.KeepJobFlowAliveWhenNoSteps = nil }
func clusterProtected(in *emr.RunJobFlowInput) { in.Instances.TerminationProtected = new(true) }
func clusterThreePrimaries(in *emr.RunJobFlowInput) {
	in.Instances.InstanceGroups[0].InstanceCount = new(int32(3))
}

func clusterSteps(steps ...types.StepConfig) clusterEdit {
	return func(in *emr.RunJobFlowInput) { in.Steps = steps }
}

func clusterTagged(pairs ...string) clusterEdit {
	return func(in *emr.RunJobFlowInput) { in.Tags = clusterTags(pairs...) }
}

func clusterIdle(seconds int64) clusterEdit {
	return func(in *emr.RunJobFlowInput) {
		in.AutoTerminationPolicy = &types.AutoTerminationPolicy{IdleTimeout: &seconds}
	}
}

func clusterApplications(names ...string) clusterEdit {
	return func(in *emr.RunJobFlowInput) {
		in.Applications = clusterPluck(names, func(name string) types.Application { return types.Application{Name: &name} })
	}
}

// clusterGroups gives the cluster these groups after its primary one.
func clusterGroups(groups ...types.InstanceGroupConfig) clusterEdit {
	return func(in *emr.RunJobFlowInput) {
		in.Instances.InstanceGroups = append(in.Instances.InstanceGroups[:1], groups...)
	}
}

// clusterFleets gives the cluster a primary fleet and these, in place of its groups.
func clusterFleets(fleets ...types.InstanceFleetConfig) clusterEdit {
	return func(in *emr.RunJobFlowInput) {
		in.Instances.InstanceGroups = nil
		in.Instances.InstanceFleets = append([]types.InstanceFleetConfig{fleetConfig("MASTER", 1, 0)}, fleets...)
	}
}

func clusterTags(pairs ...string) (tags []types.Tag) {
	for pair := range slices.Chunk(pairs, 2) {
		tags = append(tags, types.Tag{Key: &pair[0], Value: &pair[1]})
	}
	return tags
}

func clusterConfiguration(classification, key, value string) types.Configuration {
	return types.Configuration{Classification: &classification, Properties: map[string]string{key: value}}
}

func groupConfig(role types.InstanceRoleType, count int32) types.InstanceGroupConfig {
	return types.InstanceGroupConfig{Name: new(strings.ToLower(string(role))), InstanceRole: role, InstanceType: new("m5.xlarge"), InstanceCount: &count}
}

func groupOfSpot(role types.InstanceRoleType, count int32) types.InstanceGroupConfig {
	group := groupConfig(role, count)
	group.Name, group.Market = new("spot"), types.MarketTypeSpot
	return group
}

// fleetConfig is a fleet of the types, or of m5.xlarge.
func fleetConfig(role types.InstanceFleetType, onDemand, spot int32, offers ...types.InstanceTypeConfig) types.InstanceFleetConfig {
	if len(offers) == 0 {
		offers = []types.InstanceTypeConfig{{InstanceType: new("m5.xlarge")}}
	}
	return types.InstanceFleetConfig{
		Name: new(strings.ToLower(string(role))), InstanceFleetType: role, TargetOnDemandCapacity: &onDemand, TargetSpotCapacity: &spot, InstanceTypeConfigs: offers,
	}
}

func fleetOffer(instanceType string, weight int32) types.InstanceTypeConfig {
	return types.InstanceTypeConfig{InstanceType: &instanceType, WeightedCapacity: &weight}
}

func stepConfig(name string, action types.ActionOnFailure, args ...string) types.StepConfig {
	return types.StepConfig{Name: &name, ActionOnFailure: action, HadoopJarStep: &types.HadoopJarStepConfig{Jar: new("command-runner.jar"), Args: args}}
}

func stepNamed(name string) types.StepConfig { return stepConfig(name, "CONTINUE", "true") }

func (w *world) clusterTry(edits ...clusterEdit) error {
	return errorOf(w.emr.RunJobFlow(w.Context(), clusterRequest(edits...)))
}

func (w *world) clusterLaunch(edits ...clusterEdit) string {
	return *must(w.emr.RunJobFlow(w.Context(), clusterRequest(edits...))).JobFlowId
}

// clusterBooted launches a cluster, and gives it the time that it needs under realistic timing.
func (w *world) clusterBooted(edits ...clusterEdit) string {
	id := w.clusterLaunch(edits...)
	w.fake.Advance(clusterBoot)
	return id
}

func (w *world) clusterGet(id string) *types.Cluster {
	return must(w.emr.DescribeCluster(w.Context(), &emr.DescribeClusterInput{ClusterId: &id})).Cluster
}

func (w *world) clusterEnd(ids ...string) error {
	return errorOf(w.emr.TerminateJobFlows(w.Context(), &emr.TerminateJobFlowsInput{JobFlowIds: ids}))
}

func (w *world) clusterIn(id string, state types.ClusterState) {
	w.Helper()
	w.equal(w.clusterGet(id).Status.State, state)
}

// clusterIs checks a cluster's state and its reason.
func (w *world) clusterIs(id, state, code, message string) {
	w.Helper()
	status := w.clusterGet(id).Status
	w.equal([]string{string(status.State), string(status.StateChangeReason.Code), aws.ToString(status.StateChangeReason.Message)}, []string{state, code, message})
}

func (w *world) clusterNodes(in emr.ListInstancesInput) []types.Instance {
	return clusterPages(w, emr.NewListInstancesPaginator(w.emr, &in), func(out *emr.ListInstancesOutput) []types.Instance { return out.Instances })
}

// clusterRunning returns the EC2 ids of the running instances in a role, oldest first.
func (w *world) clusterRunning(id string, role types.InstanceGroupType) []string {
	return clusterPluck(w.clusterNodes(emr.ListInstancesInput{
		ClusterId: &id, InstanceGroupTypes: []types.InstanceGroupType{role}, InstanceStates: []types.InstanceState{"RUNNING"},
	}), func(i types.Instance) string { return *i.Ec2InstanceId })
}

// clusterEvents returns the details of a resource's events of one type.
func (w *world) clusterEvents(id, detailType string) (details []map[string]any) {
	for _, event := range w.fake.EventsOf(id) {
		if event.DetailType == detailType {
			details = append(details, event.Detail)
		}
	}
	return details
}

// clusterWent checks the states, separated by spaces, in a resource's events of one type.
func (w *world) clusterWent(id, detailType, states string) {
	w.Helper()
	w.equal(strings.Join(w.states(id, detailType), " "), states)
}

// clusterStamp is the present as the message of an event gives it.
func (w *world) clusterStamp() string { return w.fake.Clock().Now.UTC().Format("2006-01-02 15:04 UTC") }

func (w *world) clusterMatches(text, pattern string) {
	w.Helper()
	if !regexp.MustCompile("^(?:" + pattern + ")$").MatchString(text) {
		w.Errorf("%q does not match %s", text, pattern)
	}
}

// clusterCoded expects an InvalidRequestException with an ErrorCode.
func (w *world) clusterCoded(err error, code, message string) {
	w.Helper()
	w.invalidRequest(err, message)
	if invalid, ok := errors.AsType[*types.InvalidRequestException](err); ok {
		w.equal(aws.ToString(invalid.ErrorCode_), code)
	}
}

// clusterWhole fails if the requests between them leave a member unset, at any depth.
func (w *world) clusterWhole(requests ...any) {
	w.Helper()
	set := map[string]bool{}
	var walk func(v reflect.Value)
	walk = func(v reflect.Value) {
		switch v = reflect.Indirect(v); v.Kind() {
		case reflect.Slice:
			for _, item := range v.Seq2() {
				walk(item)
			}
		case reflect.Struct:
			for field, member := range v.Fields() {
				if field.IsExported() {
					name := v.Type().Name() + "." + field.Name
					set[name] = set[name] || !member.IsZero()
					walk(member)
				}
			}
		default:
		}
	}
	for _, request := range requests {
		walk(reflect.ValueOf(request))
	}
	for name, ok := range set {
		if !ok {
			w.Errorf("the test leaves %s unset", name)
		}
	}
}

// clusterPages returns the items of every page.
func clusterPages[Out, Item any](w *world, pages interface {
	HasMorePages() bool
	NextPage(context.Context, ...func(*emr.Options)) (Out, error)
}, items func(Out) []Item) (all []Item) {
	for pages.HasMorePages() {
		all = append(all, items(must(pages.NextPage(w.Context())))...)
	}
	return all
}

func clusterPluck[T, U any](list []T, pick func(T) U) (picked []U) {
	for _, item := range list {
		picked = append(picked, pick(item))
	}
	return picked
}

func clusterReversed[T any](list []T) []T {
	list = slices.Clone(list)
	slices.Reverse(list)
	return list
}

// clusterRule is a rule for a kind of thing, by name.
func clusterRule(kind emrtest.Kind, name string, effect emrtest.Rule) emrtest.Rule {
	effect.Match = emrtest.Match{Kind: kind, Name: name}
	return effect
}

func (w *world) groupList(cluster string) []types.InstanceGroup {
	return clusterPages(w, emr.NewListInstanceGroupsPaginator(w.emr, &emr.ListInstanceGroupsInput{ClusterId: &cluster}),
		func(out *emr.ListInstanceGroupsOutput) []types.InstanceGroup { return out.InstanceGroups })
}

func (w *world) groupGet(cluster, name string) types.InstanceGroup {
	groups := w.groupList(cluster)
	return groups[slices.IndexFunc(groups, func(g types.InstanceGroup) bool { return aws.ToString(g.Name) == name })]
}

// groupIs checks a group's state and its requested and running counts.
func (w *world) groupIs(cluster, name, state string, requested, running int32) {
	w.Helper()
	g := w.groupGet(cluster, name)
	w.equal([]any{string(g.Status.State), *g.RequestedInstanceCount, *g.RunningInstanceCount}, []any{state, requested, running})
}

func (w *world) groupAdd(cluster string, groups ...types.InstanceGroupConfig) error {
	return errorOf(w.emr.AddInstanceGroups(w.Context(), &emr.AddInstanceGroupsInput{JobFlowId: &cluster, InstanceGroups: groups}))
}

// groupModify names no cluster, as Terraform does not.
func (w *world) groupModify(changes ...types.InstanceGroupModifyConfig) error {
	return errorOf(w.emr.ModifyInstanceGroups(w.Context(), &emr.ModifyInstanceGroupsInput{InstanceGroups: changes}))
}

func (w *world) groupResize(id *string, count int32) error {
	return w.groupModify(types.InstanceGroupModifyConfig{InstanceGroupId: id, InstanceCount: &count})
}

func (w *world) fleetGet(cluster, name string) types.InstanceFleet {
	fleets := clusterPages(w, emr.NewListInstanceFleetsPaginator(w.emr, &emr.ListInstanceFleetsInput{ClusterId: &cluster}),
		func(out *emr.ListInstanceFleetsOutput) []types.InstanceFleet { return out.InstanceFleets })
	return fleets[slices.IndexFunc(fleets, func(f types.InstanceFleet) bool { return aws.ToString(f.Name) == name })]
}

// fleetIs checks a fleet's state and its provisioned capacities.
func (w *world) fleetIs(cluster, name, state string, onDemand, spot int32) {
	w.Helper()
	f := w.fleetGet(cluster, name)
	w.equal([]any{string(f.Status.State), *f.ProvisionedOnDemandCapacity, *f.ProvisionedSpotCapacity}, []any{state, onDemand, spot})
}

func (w *world) fleetAdd(cluster string, fleet types.InstanceFleetConfig) error {
	return errorOf(w.emr.AddInstanceFleet(w.Context(), &emr.AddInstanceFleetInput{ClusterId: &cluster, InstanceFleet: &fleet}))
}

func (w *world) fleetModify(cluster string, change types.InstanceFleetModifyConfig) error {
	return errorOf(w.emr.ModifyInstanceFleet(w.Context(), &emr.ModifyInstanceFleetInput{ClusterId: &cluster, InstanceFleet: &change}))
}

func (w *world) fleetResize(cluster string, id *string, onDemand, spot int32) error {
	return w.fleetModify(cluster, types.InstanceFleetModifyConfig{InstanceFleetId: id, TargetOnDemandCapacity: &onDemand, TargetSpotCapacity: &spot})
}

func (w *world) stepTry(cluster string, steps ...types.StepConfig) error {
	return errorOf(w.emr.AddJobFlowSteps(w.Context(), &emr.AddJobFlowStepsInput{JobFlowId: &cluster, Steps: steps}))
}

func (w *world) stepAdd(cluster string, steps ...types.StepConfig) []string {
	return must(w.emr.AddJobFlowSteps(w.Context(), &emr.AddJobFlowStepsInput{JobFlowId: &cluster, Steps: steps})).StepIds
}

func (w *world) stepGet(cluster, id string) *types.Step {
	return must(w.emr.DescribeStep(w.Context(), &emr.DescribeStepInput{ClusterId: &cluster, StepId: &id})).Step
}

func (w *world) stepList(in emr.ListStepsInput) []types.StepSummary {
	return clusterPages(w, emr.NewListStepsPaginator(w.emr, &in), func(out *emr.ListStepsOutput) []types.StepSummary { return out.Steps })
}

// stepsAre checks the states of a cluster's steps, oldest first and separated by spaces.
func (w *world) stepsAre(cluster, states string) {
	w.Helper()
	steps := clusterReversed(w.stepList(emr.ListStepsInput{ClusterId: &cluster}))
	w.equal(strings.Join(clusterPluck(steps, func(s types.StepSummary) string { return string(s.Status.State) }), " "), states)
}

func (w *world) stepCancel(cluster string, ids ...string) []types.CancelStepsInfo {
	return must(w.emr.CancelSteps(w.Context(), &emr.CancelStepsInput{ClusterId: &cluster, StepIds: ids})).CancelStepsInfoList
}

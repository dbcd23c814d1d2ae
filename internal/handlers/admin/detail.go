package admin

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fake-emr/fake-emr/internal/control"
	"github.com/fake-emr/fake-emr/internal/engine"
	"github.com/fake-emr/fake-emr/internal/handlers"
	"github.com/fake-emr/fake-emr/internal/handlers/emr"
	"github.com/fake-emr/fake-emr/internal/lifecycle"
	"github.com/fake-emr/fake-emr/internal/lifecycle/application"
	"github.com/fake-emr/fake-emr/internal/lifecycle/cluster"
	"github.com/fake-emr/fake-emr/internal/secrets"
)

// detail is a control.Detail being made.
type detail struct {
	control.Detail
	tx *engine.Tx
}

// detail answers with all that is shown of one resource.
func (a *API) detail(r *request) (any, error) {
	var answer control.Detail
	var configuration []byte
	err := act(r, "a resource", func(tx *engine.Tx, resource lifecycle.Resource) (err error) {
		d := detail{control.Detail{Summary: summaryOf(resource), Tags: map[string]any{}}, tx}
		spec := d.describe(resource)
		if spec == nil {
			return control.Errorf(http.StatusNotFound, "%.80q is of kind %s, which has no view", d.ID, d.Kind)
		}
		if row := resource.Base(); !row.Expiring {
			d.Due = moment(row.Due)
		}
		answer = d.Detail
		configuration, err = json.Marshal(spec, json.OmitZeroStructFields(true), jsontext.AllowInvalidUTF8(true))
		return err
	})
	if err == nil {
		err = json.Unmarshal(configuration, &answer.Configuration, jsontext.AllowDuplicateNames(true))
	}
	secrets.Mask(answer.Configuration)
	secrets.Mask(answer.Tags)
	if answer.Command != nil {
		answer.Command = secrets.Args(answer.Command)
	}
	for i := range answer.Facts {
		answer.Facts[i].Value = secrets.Text(answer.Facts[i].Value)
	}
	for i := range answer.History {
		answer.History[i].Why = secrets.Text(explain(answer.Kind, answer.History[i].Status))
	}
	return answer, err
}

// describe fills in what depends on the kind, and returns the resource's configuration, which is live.
func (d *detail) describe(resource lifecycle.Resource) any {
	switch r := resource.(type) {
	case *cluster.Cluster:
		return d.cluster(r)
	case *cluster.Step:
		d.step(r)
		return r.Config
	case *cluster.Notebook:
		if host, ok := engine.Get[*cluster.Cluster](d.tx, aws.ToString(r.Spec.ExecutionEngine.Id)); ok {
			d.Parent = new(summaryOf(host))
		}
		d.fact("Notebook", aws.ToString(r.Spec.RelativePath))
		d.tagList(r.Spec.Tags)
		return r.Spec
	case *cluster.Session:
		d.session(&r.Session, r.Cluster())
		d.tagList(r.Spec.Tags)
		return r.Spec
	case *application.Application:
		d.application(r)
		return r.Spec
	case *application.JobRun:
		return d.jobRun(r)
	case *application.Session:
		d.session(&r.Session, r.Application())
		d.tagMap(r.Tags())
		return r.Spec
	case *emr.Studio:
		d.fact("Description", aws.ToString(r.Spec.Description))
		d.fact("Authentication", string(r.Spec.AuthMode))
		d.fact("VPC", aws.ToString(r.Spec.VpcId))
		d.fact("Workspaces", aws.ToString(r.Spec.DefaultS3Location))
		d.tagList(r.Spec.Tags)
		return r.Spec
	}
	return nil
}

func (d *detail) fact(label, value string) {
	if value != "" {
		d.Facts = append(d.Facts, control.Fact{Label: label, Value: value})
	}
}

func (d *detail) tagList(tags []types.Tag) {
	for _, tag := range tags {
		d.Tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
	}
}

func (d *detail) tagMap(tags map[string]string) {
	for key, value := range tags {
		d.Tags[key] = value
	}
}

// retrace makes a history for a resource that keeps none: the states whose times it has, and then its present one.
func (d *detail) retrace(earlier ...lifecycle.Mark) {
	earlier = slices.DeleteFunc(earlier, func(m lifecycle.Mark) bool { return m.At == 0 || m.State == d.State })
	d.History = append(transitions(earlier), control.Transition{Status: d.Status})
}

func (d *detail) cluster(k *cluster.Cluster) any {
	d.History, d.Capacity = transitions(k.History), capacityOf(d.tx, k)
	d.tagList(k.Spec.Tags)
	failed, _, _ := engine.Page(d.tx, engine.Query[*cluster.Step]{Parent: k.Seq, Facets: []string{cluster.Failed}, Limit: 1})
	if len(failed) > 0 {
		d.FailedStep = new(summaryOf(failed[0]))
	}
	d.fact("Applications", strings.Join(handlers.Map(k.Spec.Applications, func(a types.Application) string { return aws.ToString(a.Name) }), ", "))
	d.fact("Zone", k.Zone())
	switch policy := k.Spec.AutoTerminationPolicy; {
	case !k.KeepsAlive():
		d.fact("Ends", "After its last step")
	case policy != nil:
		d.fact("Ends", fmt.Sprintf("After %d idle seconds", aws.ToInt64(policy.IdleTimeout)))
	default:
		d.fact("Ends", "When it is terminated")
	}
	if k.Protected() {
		d.fact("Protection", "On")
	}
	d.fact("Steps at once", fmt.Sprint(aws.ToInt32(k.Spec.StepConcurrencyLevel)))
	d.fact("Logs", aws.ToString(k.Spec.LogUri))

	spec, instances := *k.Spec, *k.Spec.Instances
	spec.Instances = &instances
	for _, p := range k.Pools { // with the sizes that scaling and resizes have given them
		d.Pools = append(d.Pools, poolOf(k, p))
		if p.Fleet != nil {
			fleet := *p.Fleet
			fleet.TargetOnDemandCapacity, fleet.TargetSpotCapacity = new(int32(p.Target[cluster.OnDemand])), new(int32(p.Target[cluster.Spot]))
			instances.InstanceFleets = append(instances.InstanceFleets, fleet)
			continue
		}
		group := *p.Group
		group.InstanceCount = new(int32(p.Target.Total()))
		if p.Auto != nil {
			group.AutoScalingPolicy = &p.Auto.Policy
		}
		instances.InstanceGroups = append(instances.InstanceGroups, group)
	}
	return spec
}

func (d *detail) step(s *cluster.Step) {
	jar := s.Config.HadoopJarStep
	d.Parent, d.Command = new(summaryOf(s.Cluster())), append([]string{aws.ToString(jar.Jar)}, jar.Args...)
	d.fact("On failure", string(s.Config.ActionOnFailure))
	d.fact("Main class", aws.ToString(jar.MainClass))
	d.fact("Logs", s.LogURI())
	d.retrace(lifecycle.Mark{At: s.Created, State: cluster.Pending}, lifecycle.Mark{At: s.Started, State: cluster.Running},
		lifecycle.Mark{At: s.CancelAsked, State: cluster.CancelPending, Why: s.Why})
}

func (d *detail) session(s *lifecycle.Session, parent lifecycle.Resource) {
	d.Parent = new(summaryOf(parent))
	if s.IdleMinutes > 0 {
		d.fact("Idle timeout", fmt.Sprintf("%d minutes", s.IdleMinutes))
	}
	d.retrace(lifecycle.Mark{At: lifecycle.Time(d.Created.UnixMilli()), State: lifecycle.SessionSubmitted},
		lifecycle.Mark{At: s.Started, State: lifecycle.SessionStarted})
}

func resourcesText(r application.Resources) string {
	return fmt.Sprintf("%d vCPU, %d GB", r.CPU, r.Memory)
}

func (d *detail) application(app *application.Application) {
	d.History = transitions(app.History)
	if app.State == application.Terminated && len(d.History) > 0 { // it keeps the details of the state before
		d.History[len(d.History)-1].Why = d.Why
	}
	d.tagMap(app.Tags())
	d.fact("Type", aws.ToString(app.Spec.Type))
	if enabled, minutes := app.AutoStop(); enabled {
		d.fact("Auto-stop", fmt.Sprintf("After %d idle minutes", minutes))
	}
	d.fact("In use", resourcesText(app.Used()))
	if maximum := app.Spec.MaximumCapacity; maximum != nil {
		d.fact("Maximum", resourcesText(application.Limit(maximum)))
	}
	if app.Queues() {
		d.fact("Queued", strconv.Itoa(app.Queued()))
	}
}

func (d *detail) jobRun(run *application.JobRun) any {
	job := run.Job(d.tx.Env)
	d.Parent, d.History, d.Command = new(summaryOf(run.Application())), transitions(run.History), slices.Concat(application.Words(job.Parameters), job.Args)
	d.tagMap(run.Tags())
	d.fact("Mode", string(run.Spec.Mode))
	d.fact("Workers", resourcesText(run.Workers.Total()))
	d.fact("Role", aws.ToString(run.Spec.ExecutionRoleArn))
	d.fact("Logs", job.LogURI)
	for _, past := range run.Past {
		attempt := control.Attempt{Number: past.Number, Status: status(past.State, past.Details, "", past.Since), Started: moment(past.Started), Ended: moment(past.Ended)}
		for _, m := range run.History {
			if m.Of != "" && m.At == past.Ended {
				attempt.Rule = cmp.Or(attempt.Rule, m.Rule)
			}
		}
		d.Attempts = append(d.Attempts, attempt)
	}
	d.Attempts = append(d.Attempts, control.Attempt{Number: run.Number, Status: d.Status, Started: d.Started, Ended: d.Ended})
	driver := map[string]any{"SparkSubmit": run.Spark}
	if run.Hive != nil {
		driver = map[string]any{"Hive": run.Hive}
	}
	return map[string]any{"JobDriver": driver, "Settings": run.Spec}
}

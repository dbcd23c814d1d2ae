package application

import (
	"maps"
	"math"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/emrserverless/types"

	"github.com/fake-emr/fake-emr/internal/lifecycle"
)

const (
	service = "emr-serverless"
	source  = "aws.emr-serverless"
)

func stamp(t lifecycle.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000000Z") }

type applicationNotice struct {
	id, name, release, kind, state string
	created                        lifecycle.Time
	autoStart, autoStop            bool
	idleMinutes                    int32
}

func (a *Application) notice() *applicationNotice {
	n := &applicationNotice{id: a.ID, name: a.Name(), release: *a.Spec.ReleaseLabel, kind: *a.Spec.Type, state: a.State, created: a.Created, autoStart: a.AutoStarts()}
	n.autoStop, n.idleMinutes = a.AutoStop()
	return n
}

func (n *applicationNotice) IDs() []string { return []string{n.id} }

func (n *applicationNotice) Render(o lifecycle.Origin) lifecycle.Rendered {
	return lifecycle.Rendered{Source: source, DetailType: "EMR Serverless Application State Change", Detail: map[string]any{
		"applicationId": n.id, "applicationName": n.name, "arn": lifecycle.ARN(service, o.Region, o.Account, "/applications/"+n.id),
		"releaseLabel": n.release, "state": n.state, "type": strings.ToUpper(n.kind), "createdAt": stamp(n.created), "updatedAt": stamp(o.At),
		"autoStopConfig":  map[string]any{"enabled": n.autoStop, "idleTimeout": n.idleMinutes},
		"autoStartConfig": map[string]any{"enabled": n.autoStart},
	}}
}

// run is the job run that an event is about.
type run struct {
	id, appID, release string
	created            lifecycle.Time
}

func (r *JobRun) identity() run { return run{r.ID, r.app.ID, r.Inherited.Release, r.Created} }

// IDs implements lifecycle.Notice.
func (r run) IDs() []string { return []string{r.appID, r.id} }

func (r run) arn(o lifecycle.Origin) string {
	return lifecycle.ARN(service, o.Region, o.Account, "/applications/"+r.appID+"/jobruns/"+r.id)
}

func (r run) render(o lifecycle.Origin, detailType string, detail map[string]any) lifecycle.Rendered {
	maps.Copy(detail, map[string]any{
		"jobRunId": r.id, "applicationId": r.appID, "arn": r.arn(o), "releaseLabel": r.release,
		"createdBy": lifecycle.CallerARN(o.Region, o.Account), "createdAt": stamp(r.created), "updatedAt": stamp(o.At),
	})
	return lifecycle.Rendered{Source: source, DetailType: detailType, Detail: detail}
}

type runNotice struct {
	run
	state, before string
	// simulated marks a job that is not run although others are.
	simulated bool
}

func (n *runNotice) Render(o lifecycle.Origin) lifecycle.Rendered {
	detail := map[string]any{"state": n.state}
	if n.before != "" {
		detail["previousState"] = n.before
	}
	if n.simulated && n.state == Running {
		detail["message"] = "It is simulated: fake-emr does not run it."
	}
	return n.render(o, "EMR Serverless Job Run State Change", detail)
}

type retryNotice struct {
	run
	failed Attempt
}

func (n *retryNotice) Render(o lifecycle.Origin) lifecycle.Rendered {
	return n.render(o, "EMR Serverless Job Run Retry", map[string]any{
		"previousAttempt": n.failed.Number, "previousAttemptState": n.failed.State,
		"previousAttemptCreatedAt": stamp(n.failed.Begun), "previousAttemptEndedAt": stamp(n.failed.Ended),
		"newAttempt": n.failed.Number + 1, "newAttemptCreatedAt": stamp(o.At),
	})
}

type usageNotice struct {
	run
	mode    types.JobRunMode
	workers Workers
	attempt Attempt
	from    lifecycle.Time
}

func (n *usageNotice) Render(o lifecycle.Origin) lifecycle.Rendered {
	total, billed := n.workers.Usage(Seconds(n.attempt.Started, o.At))
	var totalBefore, billedBefore Usage
	if n.from > n.attempt.Started {
		totalBefore, billedBefore = n.workers.Usage(Seconds(n.attempt.Started, n.from))
	}
	since := func(now, before Usage) map[string]any {
		diff := func(a, b float64) float64 { return math.Round((a-b)*1000) / 1000 }
		return map[string]any{"vCPUHour": diff(now.VCPU, before.VCPU), "memoryGBHour": diff(now.Memory, before.Memory), "storageGBHour": diff(now.Storage, before.Storage)}
	}
	detail := map[string]any{
		"applicationId": n.appID, "jobRunId": n.id, "attempt": n.attempt.Number, "mode": string(n.mode), "createdAt": stamp(n.created),
		"calculatedFrom": stamp(n.from), "calculatedTo": stamp(o.At), "resourceUtilizationFinal": n.attempt.Ended != 0,
		"resourceUtilizationForInterval": since(total, totalBefore), "billedResourceUtilizationForInterval": since(billed, billedBefore),
		"totalResourceUtilization": since(total, Usage{}), "totalBilledResourceUtilization": since(billed, Usage{}),
	}
	if n.attempt.Started != 0 {
		detail["startedAt"] = stamp(n.attempt.Started)
	}
	return lifecycle.Rendered{Source: source, DetailType: "EMR Serverless Job Resource Utilization Update", Resources: []string{n.arn(o)}, Detail: detail}
}

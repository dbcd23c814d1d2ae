package cluster

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/emr/types"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fake-emr/fake-emr/internal/lifecycle"
)

const source = "aws.emr"

// who is the cluster that an event is about.
type who struct{ clusterID, clusterName string }

func (c *Cluster) who() who { return who{c.ID, c.Name()} }

func (w who) String() string { return w.clusterID + " (" + w.clusterName + ")" }

// IDs implements lifecycle.Notice.
func (w who) IDs() []string { return []string{w.clusterID} }

func (w who) render(detailType, severity, message string, detail map[string]any) lifecycle.Rendered {
	detail["clusterId"], detail["message"] = w.clusterID, message
	if severity != "" {
		detail["severity"] = severity
	}
	return lifecycle.Rendered{Source: source, DetailType: detailType, Detail: detail}
}

func stamp(t lifecycle.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }

func minutes(from, to lifecycle.Time) int { return int(to.Sub(from).Minutes()) }

type clusterNotice struct {
	who
	state, code, message string
	afterSteps           bool
}

func (n *clusterNotice) Render(o lifecycle.Origin) lifecycle.Rendered {
	severity, format := "INFO", "Amazon EMR cluster %s entered the "+n.state+" state at %s."
	switch n.state {
	case Starting:
		format = "Amazon EMR cluster %s was requested at %s and is being created."
	case Running:
		format = "Amazon EMR cluster %s began running steps at %s."
	case Waiting:
		if format = "Amazon EMR cluster %s was created at %s and is ready for use."; n.afterSteps {
			format = "Amazon EMR cluster %s finished running all pending steps at %s."
		}
	case Terminated:
		format = "Amazon EMR Cluster %s has terminated at %s with a reason of " + n.code + "."
	case TerminatedWithErrors:
		severity, format = "CRITICAL", "Amazon EMR Cluster %s has terminated with errors at %s with a reason of "+n.code+"."
	}
	// AWS sends the reason as a string of JSON, and users' event patterns match it byte for byte.
	reason, _ := json.Marshal(struct {
		Code    string `json:"code"`
		Message string `json:"message,omitzero"`
	}{n.code, n.message}, jsontext.AllowInvalidUTF8(true)) // strings always encode
	return n.render("EMR Cluster State Change", severity, fmt.Sprintf(format, n.who, stamp(o.At)), map[string]any{
		"name": n.clusterName, "state": n.state, "stateChangeReason": string(reason),
	})
}

type stepNotice struct {
	who
	id, name, state string
	action          types.ActionOnFailure
	started         lifecycle.Time
	// simulated marks a step that is not run although others are.
	simulated bool
}

func (n *stepNotice) IDs() []string { return []string{n.clusterID, n.id} }

func (n *stepNotice) Render(o lifecycle.Origin) lifecycle.Rendered {
	step, at := n.id+" ("+n.name+")", stamp(o.At)
	severity, message := "INFO", fmt.Sprintf("Step %s in Amazon EMR cluster %s ", step, n.who)
	switch n.state {
	case Pending:
		message = fmt.Sprintf("Step %s was added to Amazon EMR cluster %s at %s and is pending execution.", step, n.who, at)
	case Running:
		if message += "started running at " + at + "."; n.simulated {
			message += " It is simulated: fake-emr does not run it."
		}
	case Completed:
		message += fmt.Sprintf("completed execution at %s. The step started running at %s and took %d minutes to complete.", at, stamp(n.started), minutes(n.started, o.At))
	case CancelPending:
		severity, message = "WARN", message+"was cancelled at "+at+" and is pending cancellation."
	case Cancelled:
		severity, message = "WARN", fmt.Sprintf("Cancellation request has succeeded for cluster step %s in Amazon EMR cluster %s at %s, and the step is now cancelled.", step, n.who, at)
	case Failed:
		severity, message = "ERROR", message+"failed at "+at+"."
	}
	return n.render("EMR Step Status Change", severity, message, map[string]any{
		"actionOnFailure": string(n.action), "stepId": n.id, "name": n.name, "state": n.state,
	})
}

type poolNotice struct {
	who
	id, role, before, state, reason string
	instanceType                    string // empty for a fleet
	market                          Market
	began                           lifecycle.Time
	target, have                    Capacity
}

func (n *poolNotice) IDs() []string { return []string{n.clusterID, n.id} }

// summary is the notice in a few words, for the cluster's history.
func (n *poolNotice) summary() string {
	return fmt.Sprintf("%s has %d of %d.", n.role, n.have.Total(), n.target.Total())
}

func (n *poolNotice) Render(o lifecycle.Origin) lifecycle.Rendered {
	severity := "INFO"
	if n.state == Suspended {
		severity = "WARNING"
	}
	if n.instanceType == "" {
		return n.render("EMR Instance Fleet State Change", severity, n.fleetMessage(o.At), map[string]any{
			"instanceFleetId": n.id, "instanceFleetType": n.role, "state": n.state,
			"targetOnDemandCapacity": strconv.Itoa(n.target[OnDemand]), "targetSpotCapacity": strconv.Itoa(n.target[Spot]),
			"provisionedOnDemandCapacity": strconv.Itoa(n.have[OnDemand]), "provisionedSpotCapacity": strconv.Itoa(n.have[Spot]),
		})
	}
	return n.render("EMR Instance Group State Change", severity, n.groupMessage(o.At), map[string]any{
		"instanceGroupId": n.id, "instanceGroupType": n.role, "state": n.state, "instanceType": n.instanceType, "market": n.market.String(),
		"requestedInstanceCount": strconv.Itoa(n.target.Total()), "runningInstanceCount": strconv.Itoa(n.have.Total()),
	})
}

func (n *poolNotice) groupMessage(at lifecycle.Time) string {
	switch {
	case n.state == Resizing:
		return fmt.Sprintf("A resize for instance group %s in Amazon EMR cluster %s started at %s. It is resizing from an instance count of %d to %d.",
			n.id, n.who, stamp(at), n.have.Total(), n.target.Total())
	case n.state == Running && n.before == Resizing:
		return fmt.Sprintf("The resizing operation for instance group %s in Amazon EMR cluster %s is complete. It now has an instance count of %d. The resize started at %s and took %d minutes to complete.",
			n.id, n.who, n.have.Total(), stamp(n.began), minutes(n.began, at))
	}
	return n.plainMessage("group", at)
}

func (n *poolNotice) fleetMessage(at lifecycle.Time) string {
	switch {
	case n.state == Resizing:
		return fmt.Sprintf("A resize for instance fleet %s in Amazon EMR cluster %s started at %s. The instance fleet is resizing from an On-Demand capacity of %d to a target of %d, and from a Spot capacity of %d to a target of %d.",
			n.id, n.who, stamp(at), n.have[OnDemand], n.target[OnDemand], n.have[Spot], n.target[Spot])
	case n.state == Running && n.before == Bootstrapping:
		return fmt.Sprintf("Provisioning for instance fleet %s in Amazon EMR cluster %s is complete. Provisioning started at %s and took %d minutes. The instance fleet now has On-Demand capacity of %d and Spot capacity of %d. Target On-Demand capacity was %d, and target Spot capacity was %d.",
			n.id, n.who, stamp(n.began), minutes(n.began, at), n.have[OnDemand], n.have[Spot], n.target[OnDemand], n.target[Spot])
	}
	return n.plainMessage("fleet", at)
}

func (n *poolNotice) plainMessage(kind string, at lifecycle.Time) string {
	return strings.TrimSpace(fmt.Sprintf("Instance %s %s in Amazon EMR cluster %s entered the %s state at %s. %s", kind, n.id, n.who, n.state, stamp(at), n.reason))
}

type statusNotice struct {
	who
	poolID, message string
	fleet           bool
}

func (n *statusNotice) IDs() []string { return []string{n.clusterID, n.poolID} }

func (n *statusNotice) Render(lifecycle.Origin) lifecycle.Rendered {
	if n.fleet {
		return n.render("EMR Instance Fleet Status Notification", "WARNING", n.message, map[string]any{"instanceFleetId": n.poolID})
	}
	return n.render("EMR Instance Group Status Notification", "WARNING", n.message, map[string]any{"instanceGroupId": n.poolID})
}

type policyNotice struct {
	who
	poolID, state, message string
}

func (n *policyNotice) IDs() []string { return []string{n.clusterID, n.poolID} }

func (n *policyNotice) Render(lifecycle.Origin) lifecycle.Rendered {
	return n.render("EMR Auto Scaling Policy State Change", "", n.message, map[string]any{
		"resourceId": n.poolID, "state": n.state, "scalingResourceType": "INSTANCE_GROUP",
	})
}

type scalingNotice struct {
	who
	poolID, unit, message string // managed scaling has no pool
	from, to              int
}

func (n *scalingNotice) IDs() []string { return []string{n.clusterID, n.poolID} }

func (n *scalingNotice) Render(lifecycle.Origin) lifecycle.Rendered {
	detail := map[string]any{"fromCapacity": n.from, "toCapacity": n.to, "unitType": n.unit}
	if n.poolID == "" {
		return n.render("EMR Managed Scaling Action", "INFO", n.message, detail)
	}
	detail["instanceGroupId"] = n.poolID
	return n.render("EMR Auto Scaling Action", "INFO", n.message, detail)
}

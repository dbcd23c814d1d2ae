// Package tour calls every operation that the server has, as plain HTTP. The mutation tests, the
// soak, the store fixture and the benchmark all walk it.
package tour

import (
	_ "embed"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

//go:embed tour.txt
var script string

// Step is one line of the tour.
type Step struct {
	Service, Operation string
	// Refused marks an operation whose every call is refused under instant timing.
	Refused bool
	// Teardown marks the steps that take down what the others built.
	Teardown bool

	input string
	keep  map[string]*regexp.Regexp
}

// Name is the step's service and operation.
func (s Step) Name() string { return s.Service + "." + s.Operation }

// Reads reports whether the step changes nothing, and so can be repeated.
func (s Step) Reads() bool {
	return strings.HasPrefix(s.Operation, "Describe") || strings.HasPrefix(s.Operation, "List") || strings.HasPrefix(s.Operation, "Get")
}

// Steps returns the tour.
func Steps() (steps []Step) {
	var section Step
	for line := range strings.Lines(script) {
		switch line = strings.TrimSpace(line); {
		case line == "" || line[0] == '#':
		case line == "[end]":
			section.Teardown = true
		case line[0] == '[':
			section.Service = strings.Trim(line, "[]")
		default:
			step := section
			call, kept, _ := strings.Cut(line, " > ")
			step.Operation, step.input, _ = strings.Cut(call, " ")
			step.Refused, step.keep = kept == "refused", map[string]*regexp.Regexp{}
			for _, pair := range strings.Fields(kept) {
				if name, member, ok := strings.Cut(pair, "="); ok {
					step.keep[name] = regexp.MustCompile(`(?:"` + member + `":\[?"|<` + member + `>)([^"<]+)`)
				}
			}
			steps = append(steps, step)
		}
	}
	return steps
}

// Lap is the variables of one walk through the tour.
type Lap map[string]string

// NewLap starts a walk. Laps with different numbers do not collide.
func NewLap(n int) Lap {
	key := "\x00\x00\x00\x0bssh-ed25519\x00\x00\x00\x20" + strings.Repeat("k", 32)
	return Lap{
		"n":         strconv.Itoa(n),
		"policy":    url.QueryEscape(`{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"sts:AssumeRole","Resource":"*"}]}`),
		"trust":     url.QueryEscape(`{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"sts:AssumeRole","Principal":{"Service":"emr-serverless.amazonaws.com"}}]}`),
		"publicKey": url.QueryEscape(base64.StdEncoding.EncodeToString([]byte("ssh-ed25519 " + base64.StdEncoding.EncodeToString([]byte(key))))),
		"ssh":       "IpPermissions.1.IpProtocol=tcp&IpPermissions.1.FromPort=22&IpPermissions.1.ToPort=22&IpPermissions.1.IpRanges.1.CidrIp=10.0.0.0/8",
		"step":      `{"Name":"s","ActionOnFailure":"CONTINUE","HadoopJarStep":{"Jar":"command-runner.jar","Args":["spark-submit","j.py"],"Properties":[{"Key":"k","Value":"v"}]}}`,
		"ebs":       `{"EbsBlockDeviceConfigs":[{"VolumesPerInstance":2,"VolumeSpecification":{"VolumeType":"gp3","SizeInGB":40,"Throughput":125}}]}`,
		"mapping":   `"StudioId":"$studio","IdentityType":"USER","IdentityName":"u"`,
		"type":      `"TypeName":"AWS::EMRServerless::Application"`,
	}
}

func (l Lap) expand(text string) string {
	return os.Expand(text, func(name string) string { return l.expand(l[name]) })
}

// Request returns the step's request, as the lap stands.
func (l Lap) Request(s Step) Request {
	return Request{Service: s.Service, Operation: s.Operation, Input: l.expand(s.input), Labels: l}
}

// Take checks a step's reply, and keeps what later steps need of it.
func (l Lap) Take(s Step, reply Reply) error {
	if (reply.Status == http.StatusOK) == s.Refused {
		return fmt.Errorf("%s: %d %s", s.Name(), reply.Status, reply.Body)
	}
	for name, pattern := range s.keep {
		match := pattern.FindStringSubmatch(reply.Body)
		if match == nil {
			return fmt.Errorf("%s: no %s in %s", s.Name(), name, reply.Body)
		}
		l[name] = match[1]
	}
	return nil
}

// Walk takes the steps in turn.
func (l Lap) Walk(c Client, steps []Step) error {
	for _, step := range steps {
		if err := l.Take(step, c.Send(l.Request(step))); err != nil {
			return err
		}
	}
	return nil
}

// Building returns the steps before the teardown.
func Building() []Step {
	return slices.DeleteFunc(Steps(), func(s Step) bool { return s.Teardown })
}

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/fake-emr/fake-emr/internal/tour"
)

const rounds = 7

// wrk returns the requests a second that a server answers over eight connections. Several requests are sent in turn.
func (s *session) wrk(t *target, requests ...tour.Request) float64 {
	var texts bytes.Buffer
	for _, request := range requests {
		check(t.HTTP(request).Write(&texts))
		texts.WriteByte(0)
	}
	data := filepath.Join(s.dir, "requests")
	check(os.WriteFile(data, texts.Bytes(), 0o600))
	script := fmt.Sprintf(`local all, i = {}, 0
function init() for text in io.open(%q, "rb"):read("*a"):gmatch("%%Z+") do all[#all + 1] = text end end
function request() i = i %% #all + 1; return all[i] end`, data)
	path := filepath.Join(s.dir, "request.lua")
	check(os.WriteFile(path, []byte(script), 0o600))
	output := string(must(exec.Command("wrk", "--threads", "1", "--connections", "8", "--duration", "1s", "--script", path, t.URL).Output()))
	if strings.Contains(output, "Non-2xx") {
		check(fmt.Errorf("%s was refused:\n%s", requests[0].Operation, output))
	}
	_, rest, _ := strings.Cut(output, "Requests/sec:")
	var rate float64
	must(fmt.Sscan(rest, &rate))
	return rate
}

// alternate takes each measure in turn, several times over, so that a busy moment falls on all alike.
func alternate[T time.Duration | float64 | int64](times int, measures ...func() T) []T {
	samples := make([][]T, len(measures))
	for range times {
		for i, measure := range measures {
			samples[i] = append(samples[i], measure())
		}
	}
	medians := make([]T, len(measures))
	for i := range samples {
		medians[i] = median(samples[i])
	}
	return medians
}

func (s *session) throughput() {
	launch := tour.EMR("RunJobFlow", tour.ThreeNodes)
	fake, moto := s.durable(), s.moto()
	describe := func(t *target) tour.Request {
		return tour.OnCluster("DescribeCluster", ok(t.Send(launch)).Text("JobFlowId"))
	}
	rate := func(t *target, requests ...tour.Request) func() float64 {
		return func() float64 { return s.wrk(t, requests...) }
	}
	against := func(what string, requests ...tour.Request) float64 {
		r := alternate(rounds, rate(fake, requests...), rate(s.bare(ok(fake.Send(requests[0])).Body), requests...))
		report(what+", default flags", "%.0f/s: %.2f of bare net/http (%.0f/s)", r[0], r[0]/r[1], r[1])
		return r[0]
	}
	ours, theirs := against("DescribeCluster, polling one", describe(fake)), alternate(rounds, rate(moto, describe(moto)))[0]
	report("  against moto", "%.0f× (%.0f/s)", ours/theirs, theirs)
	moto.stop()
	app := ok(fake.Send(tour.CreateApplication("t"))).Text("applicationId")
	get := func(token string) tour.Request {
		return tour.Serverless("GetJobRun", "", app, ok(fake.Send(tour.StartJobRun(app, token))).Text("jobRunId"))
	}
	against("GetJobRun, polling one", get("t"))

	// These are too many for the server to remember its answers to more than a few.
	var describes, gets []tour.Request
	for i := range 40_000 {
		describes, gets = append(describes, describe(fake)), append(gets, get(strconv.Itoa(i)))
	}
	ok(fake.Send(tour.Serverless("ListJobRuns", "", app)))
	against("DescribeCluster, 40,000 in turn", describes...)
	against("GetJobRun, 40,000 in turn", gets...)
	reply := ok(fake.Send(launch)).Body
	s.stopAll()
	s.launches("as groups", tour.EMR("RunJobFlow", tour.ThreeNodesInGroups), reply)
	s.launches("by count", launch, reply)
}

// launches gives each measure a new server. moto makes instances for a cluster of groups, and none for one given by count.
func (s *session) launches(form string, launch tour.Request, reply string) {
	fresh := func(start func() *target) func() float64 {
		return func() float64 {
			t := start()
			defer t.stop()
			ok(t.Send(launch))
			return s.wrk(t, launch)
		}
	}
	r := alternate(rounds, fresh(func() *target { return s.fake("--in-memory") }), fresh(s.durable), fresh(s.moto), fresh(func() *target { return s.bare(reply) }))
	report("RunJobFlow of 3 nodes "+form+", in memory", "%.0f/s: %.0f× moto (%.0f/s), %.2f of bare net/http (%.0f/s)", r[0], r[0]/r[2], r[2], r[0]/r[3], r[3])
	report("RunJobFlow of 3 nodes "+form+", durable", "%.0f/s: %.0f× moto", r[1], r[1]/r[2])
}

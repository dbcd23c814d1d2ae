package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/fake-emr/fake-emr/internal/tour"
)

const rounds = 5

// wrk returns the requests a second that a server answers over eight connections.
func (s *session) wrk(t *target, request tour.Request) float64 {
	r := t.HTTP(request)
	script := fmt.Sprintf("wrk.method = %q\n", r.Method)
	if body := must(io.ReadAll(r.Body)); len(body) > 0 {
		script += fmt.Sprintf("wrk.body = %q\n", body)
	}
	for name := range r.Header {
		script += fmt.Sprintf("wrk.headers[%q] = %q\n", name, r.Header.Get(name))
	}
	path := filepath.Join(s.dir, "request.lua")
	check(os.WriteFile(path, []byte(script), 0o600))
	output := string(must(exec.Command("wrk", "--threads", "1", "--connections", "8", "--duration", "2s", "--script", path, r.URL.String()).Output()))
	if strings.Contains(output, "Non-2xx") {
		check(fmt.Errorf("%s was refused:\n%s", request.Operation, output))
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
	rate := func(t *target, request tour.Request) func() float64 {
		return func() float64 { return s.wrk(t, request) }
	}
	ours := describe(fake)
	r := alternate(rounds, rate(fake, ours), rate(s.bare(ok(fake.Send(ours)).Body), ours), rate(moto, describe(moto)))
	report("DescribeCluster, default flags", "%.0f/s: %.2f of bare net/http (%.0f/s), %.0f× moto (%.0f/s)", r[0], r[0]/r[1], r[1], r[0]/r[2], r[2])
	moto.stop()

	app := ok(fake.Send(tour.CreateApplication("t"))).Text("applicationId")
	get := tour.Serverless("GetJobRun", "", app, ok(fake.Send(tour.StartJobRun(app, "t"))).Text("jobRunId"))
	r = alternate(rounds, rate(fake, get), rate(s.bare(ok(fake.Send(get)).Body), get))
	report("GetJobRun, default flags", "%.0f/s: %.2f of bare net/http (%.0f/s)", r[0], r[0]/r[1], r[1])

	fresh := func(start func() *target) func() float64 {
		return func() float64 {
			t := start()
			defer t.stop()
			ok(t.Send(launch))
			return s.wrk(t, launch)
		}
	}
	bare := s.bare(ok(fake.Send(launch)).Body)
	r = alternate(rounds, fresh(func() *target { return s.fake("--in-memory") }), fresh(s.durable), fresh(s.moto), rate(bare, launch))
	report("RunJobFlow of 3 nodes, in memory", "%.0f/s: %.0f× moto (%.0f/s), %.2f of bare net/http (%.0f/s)", r[0], r[0]/r[2], r[2], r[0]/r[3], r[3])
	report("RunJobFlow of 3 nodes, durable", "%.0f/s: %.0f× moto", r[1], r[1]/r[2])
}

func (s *session) start() {
	var memory [2][]int64
	once := func(which int, start func() *target) func() time.Duration {
		return func() time.Duration {
			t := start()
			defer t.stop()
			time.Sleep(200 * time.Millisecond)
			memory[which] = append(memory[which], t.memory())
			return t.startUp
		}
	}
	r := alternate(9, once(0, func() *target { return s.fake("--in-memory") }), once(1, s.moto))
	report("Start to first answer, in memory", "%.1f ms: 1/%.0f of moto (%.0f ms)", ratio(r[0], time.Millisecond), ratio(r[1], r[0]), ratio(r[1], time.Millisecond))
	ours, theirs := median(memory[0]), median(memory[1])
	report("Idle memory (resident)", "%.1f MiB: 1/%.1f of moto (%.0f MiB)", ratio(ours, 1<<20), ratio(theirs, ours), ratio(theirs, 1<<20))
}

func (s *session) motoStartUp() time.Duration {
	return alternate(3, func() time.Duration {
		t := s.moto()
		defer t.stop()
		return t.startUp
	})[0]
}

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/fake-emr/fake-emr/internal/server"
	"github.com/fake-emr/fake-emr/internal/state"
	"github.com/fake-emr/fake-emr/internal/tour"
)

func (s *session) store() {
	few, many := s.bytesPerStepChange(10), s.bytesPerStepChange(10_000*s.scale)
	report(fmt.Sprintf("Bytes written per step change, %d steps against 10", 10_000*s.scale), "%.2f× (%d, from %d)", ratio(many, few), many, few)

	clusters, dir := 100_000*s.scale, must(os.MkdirTemp(s.dir, "data"))
	t := s.fake("--data-dir", dir)
	fillClusters(t.Client, clusters)
	report(fmt.Sprintf("Memory with %d three-node clusters", clusters), "%.0f MB resident; the store is %.0f MB",
		ratio(t.memory(), 1e6), ratio(must(os.Stat(filepath.Join(dir, state.FileName))).Size(), 1e6))
	t.stop()
	var memory int64
	restart := alternate(3, func() time.Duration {
		t := s.fake("--data-dir", dir)
		defer t.stop()
		memory = t.memory()
		return t.startUp
	})[0]
	moto := s.motoStartUp()
	report("Restart on that store", "%.2f s: %.2f× moto's empty start (%.2f s); then %.0f MB resident", restart.Seconds(), ratio(restart, moto), moto.Seconds(), ratio(memory, 1e6))
	s.idle()
}

// bytesPerStepChange counts the pages of every commit, and its meta page, as steps are added and finish.
func (s *session) bytesPerStepChange(history int) int64 {
	emulator := must(server.New(server.Options{DataDir: must(os.MkdirTemp(s.dir, "data"))}))
	defer emulator.Close(0)
	c, store := tour.InProcess(emulator), emulator.Engine().Store()
	cluster := fillClusters(c, 1)
	fillSteps(c, cluster, history)
	const changes = 10
	before := store.BytesWritten()
	for range changes / 2 {
		fillSteps(c, cluster, 1)
	}
	return (store.BytesWritten()-before)/changes + int64(os.Getpagesize())
}

// idle gives every cluster a scaling policy and an idle timeout, so that there is something that could tick.
func (s *session) idle() {
	clusters := 10_000 * s.scale
	launch := func(string) tour.Request {
		return tour.EMR("RunJobFlow", strings.Replace(tour.ThreeNodes, "{", `{"AutoTerminationPolicy":{"IdleTimeout":3600},`+
			`"ManagedScalingPolicy":{"ComputeLimits":{"UnitType":"Instances","MinimumCapacityUnits":1,"MaximumCapacityUnits":9}},`, 1))
	}
	t := s.durable()
	fill(t.Client, clusters, launch)
	cpu := func() (total time.Duration) {
		for _, path := range must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", t.pid))) {
			var running time.Duration
			must(fmt.Sscan(string(must(os.ReadFile(path))), &running))
			total += running
		}
		return total
	}
	time.Sleep(2 * time.Second)
	before := cpu()
	time.Sleep(5 * time.Second)
	used := cpu() - before

	emulator := must(server.New(server.Options{}))
	defer emulator.Close(0)
	empty := runtime.NumGoroutine()
	for range clusters {
		ok(tour.InProcess(emulator).Send(launch("")))
	}
	report(fmt.Sprintf("Idle with %d live clusters", clusters), "%.2f ms of CPU in 5 s; %d more goroutines than with none", ratio(used, time.Millisecond), runtime.NumGoroutine()-empty)
}

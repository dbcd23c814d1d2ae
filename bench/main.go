// Command bench measures fake-emr beside moto and a bare net/http handler, and prints ratios from
// the one run. It needs Linux, wrk and moto_server; bench/run installs them.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"
)

// session is one run's settings and scratch space.
type session struct {
	dir   string
	scale int
	// cleanUp ends the processes that are running.
	cleanUp []func()
}

func main() {
	only := flag.String("only", "", "run only these sections: start, throughput, operations, store, library")
	scale := flag.Int("scale", 1, "multiply the size of the large state")
	bare := flag.String("bare", "", "serve this file's bytes to every request, as the baseline does")
	flag.Parse()
	if *bare != "" {
		serveBare(*bare)
		return
	}
	s := &session{dir: must(os.MkdirTemp("", "fake-emr-bench")), scale: *scale}
	defer os.RemoveAll(s.dir)
	defer s.stopAll()
	_, model, _ := strings.Cut(string(must(os.ReadFile("/proc/cpuinfo"))), "model name\t: ")
	model, _, _ = strings.Cut(model, "\n")
	fmt.Printf("%s, %d cores, %s\n", model, runtime.NumCPU(), runtime.Version())
	for _, section := range []struct {
		name string
		run  func()
	}{{"start", s.start}, {"throughput", s.throughput}, {"operations", s.operations}, {"store", s.store}, {"library", s.library}} {
		if *only == "" || slices.Contains(strings.Split(*only, ","), section.name) {
			fmt.Printf("\n## %s\n", section.name)
			section.run()
			s.stopAll()
		}
	}
}

func (s *session) stopAll() {
	for _, stop := range s.cleanUp {
		stop()
	}
	s.cleanUp = nil
}

// must panics rather than exits, so that the processes that were started are ended.
func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func median[T time.Duration | float64 | int64](values []T) T {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

func timed(fn func()) time.Duration {
	began := time.Now()
	fn()
	return time.Since(began)
}

func ratio[T time.Duration | float64 | int64](a, b T) float64 { return float64(a) / float64(b) }

func report(what, format string, args ...any) {
	fmt.Printf("%-58s %s\n", what, fmt.Sprintf(format, args...))
}

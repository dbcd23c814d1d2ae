//go:build clients

package spark

import (
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/fake-emr/fake-emr/internal/runner/runtest"
	"github.com/fake-emr/fake-emr/internal/testbin"
)

// BenchmarkSparkOverhead times one job by turns directly and as a step: from AddJobFlowSteps,
// through staging from S3, to the COMPLETED event. Run it with -benchtime 10x or more.
func BenchmarkSparkOverhead(b *testing.B) {
	w := start(b)
	ways := [2]func(){
		func() { direct(b, filepath.Join(w.buckets, "code", "total.py")) },
		func() { w.Expect(w.Step("spark-submit", "s3://code/total.py"), "COMPLETED") },
	}
	ways[1]() // warms the disk cache, and launches the cluster
	var seconds [2][]float64
	for round := 0; b.Loop(); round++ {
		for _, way := range []int{round % 2, 1 - round%2} {
			began := time.Now()
			ways[way]()
			seconds[way] = append(seconds[way], time.Since(began).Seconds())
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(seconds[0]), "direct-s")
	b.ReportMetric(median(seconds[1]), "step-s")
	b.ReportMetric(median(seconds[1])/median(seconds[0]), "step/direct")
}

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// direct is the call that a user would make without fake-emr. The web UI is off, as it is for a step.
func direct(b *testing.B, script string) {
	cmd := exec.CommandContext(b.Context(), filepath.Join(sparkHome(b), "bin", "spark-submit"), "--master", "local[*]", "--conf", "spark.ui.enabled=false", script)
	cmd.Dir, cmd.Env = b.TempDir(), append(testbin.Environment("http://127.0.0.1:0"), "SPARK_HOME="+sparkHome(b))
	runtest.OK(b, cmd.Run())
}

//go:build clients

package terraform

import (
	"bufio"
	"io"
	"os/exec"
	"regexp"
	"testing"

	"github.com/fake-emr/fake-emr/internal/testbin"
)

func startMoto(t *testing.T) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testbin.Tool(t, "moto_server"), "-H", "127.0.0.1", "-p", "0")
	cmd.Env = testbin.Environment("http://127.0.0.1:0")
	log, err := cmd.StderrPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the test's context has killed it
	address := regexp.MustCompile(`http://127\.0\.0\.1:\d+`)
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if url := address.FindString(lines.Text()); url != "" {
			go func() { _, _ = io.Copy(io.Discard, log) }() // moto would block on a full pipe
			return url
		}
	}
	t.Fatal("moto did not start")
	return ""
}

func TestBucketAndKeyInMoto(t *testing.T) {
	t.Parallel()
	url := testbin.Start(t, "--in-memory", "--upstream", startMoto(t)).URL
	w := newWorkspace(t, "terraform", "upstream", url)
	// A bucket's tags go to S3 Control, at 123456789012.127.0.0.1. No such name exists, but a proxy is handed it unresolved.
	w.proxy("HTTP", url)

	all := w.run("apply").planned
	w.expect(nil, "plan")
	w.expect(actions{"aws_s3_bucket.logs": "update", "aws_emr_cluster.main": "update"}, "apply", "-var=updated=true")
	w.expect(nil, "plan", "-var=updated=true")
	w.expect(all.with("delete"), "destroy")
	checkNothingLives(t, url)
}

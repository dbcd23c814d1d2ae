//go:build clients

// Package spark runs real jobs on Apache Spark, with rclone as S3.
package spark

import (
	"archive/zip"
	"bufio"
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/fake-emr/fake-emr/internal/runner/runtest"
	"github.com/fake-emr/fake-emr/internal/testbin"
)

// TestMain puts Spark's Java and Python where fake-emr looks for them.
func TestMain(m *testing.M) {
	prefix := os.Getenv("SPARK_PREFIX")
	for name, value := range map[string]string{
		"JAVA_HOME": filepath.Join(prefix, "lib", "jvm"), "PYSPARK_PYTHON": filepath.Join(prefix, "bin", "python"), "SPARK_LOCAL_IP": "127.0.0.1",
	} {
		_ = os.Setenv(name, value) // the names are valid
	}
	m.Run()
}

func sparkHome(t testing.TB) string {
	t.Helper()
	found, _ := filepath.Glob(filepath.Join(os.Getenv("SPARK_PREFIX"), "lib", "python3.*", "site-packages", "pyspark"))
	if len(found) == 0 {
		t.Fatal("no pyspark under SPARK_PREFIX; run this suite through .ci/run, which installs it")
	}
	return found[len(found)-1]
}

// daemon runs a server until the test ends, and returns the address that it logs.
func daemon(t testing.TB, pattern, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.WaitDelay = t.TempDir(), time.Second
	cmd.Env = append(testbin.Environment("http://127.0.0.1:0"), "SPARK_HOME="+sparkHome(t), "RCLONE_CONFIG="+os.DevNull)
	log, err := cmd.StderrPipe()
	runtest.OK(t, err, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // that it was killed
	defer time.AfterFunc(3*time.Minute, func() { _ = cmd.Process.Kill() }).Stop()
	var seen bytes.Buffer
	address := regexp.MustCompile(pattern)
	for lines := bufio.NewScanner(io.TeeReader(log, &seen)); lines.Scan(); {
		if match := address.FindStringSubmatch(lines.Text()); match != nil {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return match[1]
		}
	}
	t.Fatalf("%s did not start:\n%s", program, &seen)
	return ""
}

// world is a fake-emr with Spark and an S3 server, whose buckets are folders.
type world struct {
	*runtest.World
	buckets string
	flags   []string
}

func start(t testing.TB, flags ...string) *world {
	t.Helper()
	w := &world{buckets: t.TempDir()}
	code := filepath.Join(w.buckets, "code")
	var bundle bytes.Buffer
	archive := zip.NewWriter(&bundle)
	inside, err := archive.Create("inside.txt")
	runtest.OK(t, err)
	_, err = io.WriteString(inside, "unpacked")
	runtest.OK(t, err, archive.Close(), os.CopyFS(code, os.DirFS("testdata")), os.Mkdir(filepath.Join(w.buckets, "logs"), 0o700),
		os.WriteFile(filepath.Join(code, "bundle.zip"), bundle.Bytes(), 0o600),
		os.WriteFile(filepath.Join(code, "text.txt"), []byte("a b\nb\n"), 0o600),
		os.WriteFile(filepath.Join(code, "query.sql"), []byte("SELECT 6 * ${n};\n"), 0o600))
	s3 := daemon(t, `(http://127\.0\.0\.1:\d+)`, testbin.Tool(t, "rclone"),
		"serve", "s3", w.buckets, "--addr", "127.0.0.1:0", "--auth-key", "reader,s3cret", "--dir-cache-time", "0s", "--cache-dir", t.TempDir())
	// The space shows that no path is split on its way to Spark.
	w.flags = append([]string{"--spark-home", sparkHome(t), "--upstream", s3, "--upstream-credentials", "reader:s3cret", "--data-dir", filepath.Join(t.TempDir(), "my data")}, flags...)
	w.World = runtest.Start(t, w.flags...)
	return w
}

// uploaded waits for a log to reach the bucket, and returns its text.
func (w *world) uploaded(id, name string) string {
	w.Helper()
	path := filepath.Join(w.buckets, "logs", "emr", w.Cluster(), "steps", id, name)
	if id[:2] != "s-" {
		path = filepath.Join(w.buckets, "logs", "serverless", "applications", w.Application(), "jobs", id, "SPARK_DRIVER", name)
	}
	var text []byte
	runtest.Eventually(w, path, func() bool {
		data, _ := os.ReadFile(path) // it may not be there, or not be whole
		reader, err := gzip.NewReader(bytes.NewReader(data))
		if err == nil {
			text, err = io.ReadAll(reader)
		}
		return err == nil
	})
	return string(text)
}

// Package testbin builds the fake-emr binary and runs it, for the tests and benchmarks that need a real process.
package testbin

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// Root is the checkout's top folder.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Binary returns the path of a fake-emr built from this checkout.
func Binary() (string, error) { return binary() }

var binary = sync.OnceValues(func() (string, error) {
	path := filepath.Join(Root(), ".tools", "bin", "fake-emr")
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	own := fmt.Sprintf("%s.%d", path, os.Getpid()) // several test packages may build at once
	build := exec.CommandContext(context.Background(), "go", "build", "-o", own, "./cmd/fake-emr")
	build.Dir = Root()
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, output)
	}
	return path, os.Rename(own, path)
})

// Environment is this process's, without any AWS or fake-emr setting, and with what a client
// needs to reach the URL with dummy keys and nothing else.
func Environment(url string) []string {
	clean := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "AWS_") || strings.HasPrefix(v, "FAKE_EMR_") })
	return append(clean, "AWS_ENDPOINT_URL="+url, "FAKE_EMR_URL="+url, "AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test",
		"AWS_REGION=us-east-1", "AWS_DEFAULT_REGION=us-east-1", "AWS_EC2_METADATA_DISABLED=true",
		"AWS_CONFIG_FILE="+os.DevNull, "AWS_SHARED_CREDENTIALS_FILE="+os.DevNull, "CHECKPOINT_DISABLE=1")
}

// Process is a running server.
type Process struct {
	URL string
	Cmd *exec.Cmd
	// Wait returns once the process has ended.
	Wait func() error
}

// Launch serves on a free port, unless the arguments name one, and returns once the server answers.
func Launch(log io.Writer, args ...string) (*Process, error) {
	path, err := Binary()
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(context.Background(), path, args...)
	cmd.Env, cmd.Stderr = append(Environment("http://127.0.0.1:0"), "FAKE_EMR_LISTEN=127.0.0.1:0"), log
	return Watch(cmd)
}

// Watch starts a command that serves, and returns once it has said where.
func Watch(cmd *exec.Cmd) (*Process, error) {
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	line, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		return nil, errors.Join(errors.New("fake-emr did not start"), cmd.Wait())
	}
	words := strings.Fields(line)
	return &Process{URL: words[len(words)-1], Cmd: cmd, Wait: sync.OnceValue(cmd.Wait)}, nil
}

// Stop ends the server with SIGTERM, and returns how it exited.
func (p *Process) Stop() error {
	_ = p.Cmd.Process.Signal(syscall.SIGTERM) // it may have ended already
	return p.Wait()
}

// Kill ends the server with SIGKILL.
func (p *Process) Kill() {
	_ = p.Cmd.Process.Kill() // it may have ended already
	_ = p.Wait()             // that it was killed
}

// Start is Launch for a test. The server is stopped when the test ends, and the end of its log is shown if the test failed.
func Start(t testing.TB, args ...string) *Process {
	t.Helper()
	var log strings.Builder
	p, err := Launch(&log, args...)
	if err != nil {
		t.Fatalf("%v\n%s", err, &log)
	}
	t.Cleanup(func() {
		_ = p.Stop() // the test may have killed it
		if text := log.String(); t.Failed() {
			t.Logf("fake-emr's log ends:\n%s", text[max(len(text)-6000, 0):])
		}
	})
	return p
}

// Tool returns the path of an outside program. A missing one fails the test: .ci/tools installs them all.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		t.Fatalf("%v; run this suite through .ci/run, which installs it", err)
	}
	return path
}

// Memory returns a size in bytes, such as VmRSS, from a Linux process's status.
func Memory(pid int, name string) (bytes int64, err error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(status), name+":")
	_, err = fmt.Sscan(rest, &bytes)
	return bytes << 10, err
}

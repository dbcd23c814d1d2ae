//go:build clients

// Package release installs fake-emr in each way that users do, and uses it outside the checkout.
package release

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/fake-emr/fake-emr/internal/testbin"
	"github.com/fake-emr/fake-emr/internal/tour"
)

var allPlatforms = flag.Bool("all-platforms", false, "build the archives of all six platforms, which takes minutes, and not only this one's")

const module = "github.com/fake-emr/fake-emr"

// shell runs commands in a folder, with more environment.
type shell struct {
	t   *testing.T
	dir string
	env []string
}

func (s shell) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(testbin.Tool(s.t, name), args...)
	cmd.Dir, cmd.Env = s.dir, append(testbin.Environment("http://127.0.0.1:0"), s.env...)
	return cmd
}

func (s shell) run(name string, args ...string) string {
	s.t.Helper()
	cmd := s.command(name, args...)
	var log strings.Builder
	cmd.Stderr = &log
	output, err := cmd.Output()
	if err != nil {
		s.t.Fatalf("%s %v: %v\n%s%s", name, args, err, output, &log)
	}
	return strings.TrimSpace(string(output))
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// mainJob starts a server twice. The first time it calls every operation and runs a step; the second time the step is still there.
func mainJob(t *testing.T, serve func() *exec.Cmd, whileServing func(url string)) {
	t.Helper()
	var cluster string
	for _, first := range []bool{true, false} {
		var log strings.Builder
		cmd := serve()
		cmd.Stderr = &log
		p, err := testbin.Watch(cmd)
		if err != nil {
			t.Fatalf("%v\n%s", err, &log)
		}
		t.Cleanup(func() { _ = p.Stop() })
		c := tour.Remote(p.URL)
		if first {
			check(t, tour.NewLap(1).Walk(c, tour.Steps()))
			cluster = c.Send(tour.EMR("RunJobFlow", tour.ThreeNodes)).Text("JobFlowId")
			c.Send(tour.AddSteps(cluster, 1))
		}
		if reply := c.Send(tour.OnCluster("ListSteps", cluster)); reply.Text("State") != "COMPLETED" {
			t.Errorf("the step: %s", reply.Body)
		}
		if page := c.Control(http.MethodGet, "", ""); !strings.Contains(page.Body, "<html") {
			t.Errorf("the console: %d %.200s", page.Status, page.Body)
		}
		whileServing(p.URL)
		check(t, syscall.Kill(innermost(t, p.Cmd.Process.Pid), syscall.SIGTERM))
		check(t, p.Wait())
	}
}

// innermost returns the last of a line of descendants: the server itself, where buildah has started it.
func innermost(t *testing.T, pid int) int {
	t.Helper()
	for line := range strings.Lines(shell{t: t}.run("ps", "-A", "-o", "pid=,ppid=")) {
		var child, parent int
		if _, err := fmt.Sscan(line, &child, &parent); err == nil && parent == pid {
			return innermost(t, child)
		}
	}
	return pid
}

func runsOnItsOwn(t *testing.T, binary string) {
	t.Helper()
	elsewhere := shell{t: t, dir: t.TempDir()}
	mainJob(t, func() *exec.Cmd { return elsewhere.command(binary, "--listen", "127.0.0.1:0") }, func(url string) { elsewhere.run(binary, "health", "--url", url) })
}

func TestArchive(t *testing.T) {
	config, err := os.ReadFile(filepath.Join(testbin.Root(), ".goreleaser.yaml"))
	check(t, err)
	text, want := string(config), 6
	if !*allPlatforms {
		text, want = strings.NewReplacer("[linux, darwin, windows]", "["+runtime.GOOS+"]", "[amd64, arm64]", "["+runtime.GOARCH+"]").Replace(text), 1
	}
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "config.yaml"), []byte(text+"dist: "+dir+"/dist\n"), 0o600))
	shell{t: t, dir: testbin.Root()}.run("goreleaser", "release", "--snapshot", "--parallelism", "1", "--config", filepath.Join(dir, "config.yaml"))
	tars, _ := filepath.Glob(dir + "/dist/*.tar.gz")
	zips, _ := filepath.Glob(dir + "/dist/*.zip")
	if len(tars)+len(zips) != want {
		t.Errorf("the archives are %v and %v", tars, zips)
	}
	unpacked := shell{t: t, dir: t.TempDir()}
	unpacked.run("tar", "-xzf", dir+"/dist/fake-emr_"+runtime.GOOS+"_"+runtime.GOARCH+".tar.gz")
	binary := filepath.Join(unpacked.dir, "fake-emr")
	if version := unpacked.run(binary, "--version"); !strings.Contains(version, "SNAPSHOT") {
		t.Errorf("the version is %q", version)
	}
	runsOnItsOwn(t, binary)
}

// fromGit makes the go command fetch the module from this checkout's git URL, as the README says. Git may use no other protocol.
func fromGit(t *testing.T) (s shell, version string) {
	t.Helper()
	dir := t.TempDir()
	return shell{t, dir, []string{
		"GOPRIVATE=" + module, "GOBIN=" + dir, "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://" + testbin.Root() + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
	}}, "@" + shell{t: t, dir: testbin.Root()}.run("git", "rev-parse", "HEAD")
}

func TestInstallFromGit(t *testing.T) {
	s, version := fromGit(t)
	s.run("go", "install", module+"/cmd/fake-emr"+version)
	runsOnItsOwn(t, filepath.Join(s.dir, "fake-emr"))
}

func TestAnotherModuleImportsEmrtest(t *testing.T) {
	s, version := fromGit(t)
	check(t, os.CopyFS(s.dir, os.DirFS(filepath.Join(testbin.Root(), "examples", "go"))))
	s.run("go", "mod", "init", "example.test/user")
	s.run("go", "get", module+"/emrtest"+version)
	s.env = append(s.env, "GOFLAGS=-mod=mod")
	if output := s.run("go", "test", "-v", "."); !strings.Contains(output, "--- PASS") {
		t.Error(output)
	}
}

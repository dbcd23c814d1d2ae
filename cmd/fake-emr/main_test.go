//go:build unix

package main

import (
	"bufio"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/fake-emr/fake-emr/internal/testbin"
	"github.com/fake-emr/fake-emr/internal/tour"
)

// command returns fake-emr with arguments, pointed at a URL, in an empty folder.
func command(t *testing.T, url string, args ...string) *exec.Cmd {
	t.Helper()
	binary, err := testbin.Binary()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), binary, args...)
	cmd.Dir, cmd.Env = t.TempDir(), append(testbin.Environment(url), "FAKE_EMR_LISTEN=127.0.0.1:0", "SELF="+binary)
	return cmd
}

const nowhere = "http://127.0.0.1:0"

// expect runs a command, and checks its status and that its output matches a pattern.
func expect(t *testing.T, cmd *exec.Cmd, status int, pattern string) string {
	t.Helper()
	output, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		t.Fatal(err)
	}
	if cmd.ProcessState.ExitCode() != status || !regexp.MustCompile("(?s)"+pattern).Match(output) {
		t.Errorf("%v: status %d, want %d and %s in:\n%s", cmd.Args[1:], cmd.ProcessState.ExitCode(), status, pattern, output)
	}
	return string(output)
}

func file(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestServeLogsAndStopsCleanly(t *testing.T) {
	t.Parallel()
	cmd := command(t, nowhere)
	var log strings.Builder
	cmd.Stderr = &log
	p, err := testbin.Watch(cmd)
	if err != nil {
		t.Fatal(err)
	}
	c := tour.Remote(p.URL)
	c.Send(tour.EMR("RunJobFlow", strings.Replace(tour.ThreeNodes, "{", `{"KerberosAttributes":{"Realm":"R","KdcAdminPassword":"hunter2"},`, 1)))
	c.Send(tour.OnCluster("DescribeCluster", `j-\n200 forged`))
	if err := p.Stop(); err != nil {
		t.Errorf("SIGTERM gave %v", err)
	}
	want := `^\S+ 200 elasticmapreduce RunJobFlow 123456789012/us-east-1 \d+µs\n` +
		`\S+ 400 elasticmapreduce DescribeCluster 123456789012/us-east-1 \d+µs "InvalidRequestException: Cluster id 'j-\\n200 forged' is not valid."\n$`
	if !regexp.MustCompile(want).MatchString(log.String()) {
		t.Errorf("the log is:\n%s", &log)
	}
	stored, err := os.ReadFile(filepath.Join(cmd.Dir, ".fake-emr", "state.db"))
	if err != nil || !strings.Contains(string(stored), "m5.xlarge") || strings.Contains(string(stored), "hunter2") {
		t.Errorf("the default store lacks the cluster or has the password: %v", err)
	}
}

func TestSeedCatalogAndEnvironmentTwins(t *testing.T) {
	t.Parallel()
	catalog := file(t, "releases: [{label: emr-9.0.0, like: emr-7.9.0}]\ninstanceTypes: [{type: z9.xlarge, vcpu: 4, memoryGB: 16}]")
	launch := tour.EMR("RunJobFlow", strings.NewReplacer("emr-7.9.0", "emr-9.0.0", "m5.", "z9.").Replace(tour.ThreeNodes))
	cmd := command(t, nowhere)
	cmd.Env = append(cmd.Env, "FAKE_EMR_IN_MEMORY=true", "FAKE_EMR_SEED=7", "FAKE_EMR_CATALOG="+catalog)
	byEnvironment, err := testbin.Watch(cmd)
	if err != nil {
		t.Fatal(err)
	}
	defer byEnvironment.Kill()
	id := func(p *testbin.Process) string { return tour.Remote(p.URL).Send(launch).Text("JobFlowId") }
	first, same, other := id(byEnvironment), id(testbin.Start(t, "--in-memory", "--seed", "7", "--catalog", catalog)), id(testbin.Start(t, "--in-memory", "--catalog", catalog))
	if first == "" || first != same || first == other {
		t.Errorf("seed 7 gave %q and %q, and no seed %q", first, same, other)
	}
	if entries, _ := os.ReadDir(cmd.Dir); len(entries) > 0 {
		t.Errorf("--in-memory wrote %v", entries)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	t.Parallel()
	taken := strings.TrimPrefix(testbin.Start(t, "--in-memory").URL, "http://")
	for _, test := range []struct {
		args    []string
		status  int
		pattern string
	}{
		{[]string{"--help"}, 0, "Commands:.*exec.*health.*--listen.*FAKE_EMR_LISTEN"},
		{[]string{"--version"}, 0, `^fake-emr version \S+\n$`},
		{[]string{"--lisen", "x"}, 2, "unknown flag: --lisen"},
		{[]string{"stauts"}, 2, "unknown command.*status"},
		{[]string{"--timing", "slow"}, 1, "use instant, quick or realistic"},
		{[]string{"--listen", taken}, 1, "address already in use.*--listen"},
		{[]string{"--upstream", "localhost:5000"}, 1, "--upstream must be a URL"},
		{[]string{"--rules", "missing.yaml"}, 1, "--rules: open missing.yaml"},
		{[]string{"--rules", file(t, "rules:\n  - duration: 5\n")}, 1, `file.yaml: line 2: rules\[0\].duration: must be a duration`},
		{[]string{"--catalog", file(t, "releases:\n  - label: 7.20\n")}, 1, `file.yaml: line 2: releases\[0\].label: must be a string`},
		{[]string{"health"}, 1, "no fake-emr answers at http://127.0.0.1:0"},
		{[]string{"env"}, 1, "no fake-emr answers"},
		{[]string{"clock", "advance"}, 1, "advance takes a duration"},
	} {
		cmd := command(t, nowhere, test.args...)
		expect(t, cmd, test.status, test.pattern)
		if entries, _ := os.ReadDir(cmd.Dir); len(entries) > 0 {
			t.Errorf("%v left %v behind", test.args, entries)
		}
	}
}

func TestControlSubcommands(t *testing.T) {
	t.Parallel()
	p := testbin.Start(t, "--in-memory")
	c := tour.Remote(p.URL)
	run := func(status int, pattern string, args ...string) string {
		t.Helper()
		return expect(t, command(t, p.URL, args...), status, pattern)
	}
	run(0, "^ok\n$", "health")
	run(0, "\nAWS_ACCESS_KEY_ID=111111111111\n", "env", "--format", "dotenv", "--account", "111111111111")
	run(0, `"paused":true`, "clock", "pause")
	run(0, `"hold":"RUNNING".*"hits":0`, "rules", "add", file(t, "rules: [{hold: RUNNING}]"))
	run(1, `file.yaml: line 1: rules\[0\]: has no effect`, "rules", "set", file(t, "rules: [{name: n}]"))
	cluster := c.Send(tour.EMR("RunJobFlow", tour.ThreeNodes)).Text("JobFlowId")
	steps := make([]string, 3)
	for i := range steps {
		steps[i] = c.Send(tour.AddSteps(cluster, 1)).Text("StepIds")
	}
	run(0, `"hits":3`, "rules")
	run(0, "^$", "fail", steps[0], "--exit-code", "3", "--message", "boom")
	run(0, "^$", "finish", steps[1])
	run(0, "^$", "release", steps[2])
	run(1, "has ended", "finish", steps[0])
	run(0, `"paused":true`, "clock", "next")
	for i, state := range []string{"FAILED", "COMPLETED", "COMPLETED"} {
		run(0, `^[^\n]*"PENDING"[^\n]*\n[^\n]*"RUNNING"[^\n]*\n[^\n]*"`+state+`"[^\n]*\n$`, "events", steps[i])
	}
	run(0, `^\{[^\n]*"operation":"RunJobFlow"[^\n]*\n$`, "calls", "Run*")
	saved := file(t, run(0, cluster, "snapshot", "export"))
	run(0, "^$", "reset")
	run(0, "^$", "events")
	run(0, "^$", "snapshot", "import", saved)
	run(0, "^$", "rules", "clear")
	run(0, `"paused":false`, "clock", "resume")

	follower := command(t, p.URL, "events", "--follow")
	out, _ := follower.StdoutPipe()
	if err := follower.Start(); err != nil {
		t.Fatal(err)
	}
	c.Send(tour.EMR("TerminateJobFlows", `{"JobFlowIds":["`+cluster+`"]}`))
	if line, _ := bufio.NewReader(out).ReadString('\n'); !strings.Contains(line, `"state":"TERMINATING"`) {
		t.Errorf("the stream began with %q", line)
	}
	if err := p.Stop(); err != nil { // with the stream still open
		t.Error(err)
	}
	_ = follower.Wait()
}

func TestEnvIsSafeToEval(t *testing.T) {
	t.Parallel()
	p := testbin.Start(t, "--in-memory")
	cmd := command(t, p.URL)
	shell := exec.CommandContext(t.Context(), "sh", "-c", `eval "$("$SELF" env)"; echo "$AWS_ENDPOINT_URL|$AWS_REGION|$AWS_PROFILE"`)
	shell.Env = slices.Concat(cmd.Env, []string{"AWS_PROFILE=production", "AWS_ENDPOINT_URL=" + nowhere, "AWS_REGION=it's $(echo text)"})
	expect(t, shell, 0, "^"+regexp.QuoteMeta(p.URL+"|it's $(echo text)|\n")+"$")
}

func TestExec(t *testing.T) {
	t.Parallel()
	script := func(text string, flags ...string) *exec.Cmd {
		cmd := command(t, nowhere, append(append([]string{"exec"}, flags...), "--", "sh", "-c", text)...)
		cmd.Env = append(cmd.Env, "AWS_PROFILE=production", "AWS_SESSION_TOKEN=real", "AWS_SECRET_ACCESS_KEY=real", "AWS_ENDPOINT_URL_EMR="+nowhere)
		return cmd
	}
	expect(t, script(`"$SELF" clock; exit 7`, "--timing", "quick"), 7, `"timing":"quick"`)
	expect(t, script(`echo "$AWS_ENDPOINT_URL|$AWS_SECRET_ACCESS_KEY|$AWS_PROFILE$AWS_SESSION_TOKEN$AWS_ENDPOINT_URL_EMR|$(ls -A)"`), 0, `^http://127.0.0.1:[1-9]\d+\|fake-emr\|\|\n$`)
	expect(t, script(`kill -9 $$`), 137, "^$")
	expect(t, command(t, nowhere, "exec", "--", "no-such-program"), 127, "no-such-program")
	expect(t, command(t, nowhere, "exec", "echo", "--help"), 0, "")

	// The child gets SIGTERM, and the server outlasts it.
	cmd := script(`trap '"$SELF" health; exit 3' TERM; echo ready; while :; do sleep 0.01; done`)
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewReader(out)
	_, _ = lines.ReadString('\n')
	_ = cmd.Process.Signal(syscall.SIGTERM)
	line, _ := lines.ReadString('\n')
	if _ = cmd.Wait(); line != "ok\n" || cmd.ProcessState.ExitCode() != 3 {
		t.Errorf("after SIGTERM it said %q and ended with %v", line, cmd.ProcessState)
	}
}

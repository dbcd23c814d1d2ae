//go:build unix

package runner_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emrserverless"

	"github.com/fake-emr/fake-emr/emrtest"
	"github.com/fake-emr/fake-emr/internal/runner/runtest"
	"github.com/fake-emr/fake-emr/internal/testbin"
)

// standIn is a Spark whose spark-submit runs its last argument as a shell command.
func standIn(t *testing.T) string {
	home := t.TempDir()
	runtest.OK(t, os.Mkdir(filepath.Join(home, "jars"), 0o700), os.Mkdir(filepath.Join(home, "bin"), 0o700),
		os.Symlink(filepath.Join(testbin.Root(), "internal", "runner", "testdata", "spark-submit"), filepath.Join(home, "bin", "spark-submit")))
	return home
}

func start(t *testing.T, args ...string) *runtest.World {
	return runtest.Start(t, append([]string{"--spark-home", standIn(t)}, args...)...)
}

func script(text string) []string { return []string{"spark-submit", "job.py", text} }

// stubborn leaves a grandchild that ignores SIGTERM, and says which processes it has.
const stubborn = `(trap '' TERM; exec sh -c 'echo pids $PPID $$; exec sleep 600') & trap 'echo got TERM; exit 143' TERM; wait`

func TestExitDecidesTheState(t *testing.T) {
	t.Parallel()
	w := start(t, "--in-memory")
	good := w.Step(script("echo out; echo err >&2")...)
	bad := w.Step(script("echo 'java.io.IOException: boom' >&2; exit 7")...)
	missing := w.Step("spark-submit", "s3://code/job.py")
	other := w.Step("hive", "-e", "select 1")

	w.Expect(good, "COMPLETED")
	w.Equal(w.Fake.Logs(good, emrtest.Stdout), "out\n")
	w.Equal(w.Fake.Logs(good, emrtest.Stderr), "err\nCommand exiting with ret '0'\n")
	w.Contains(w.Fake.Logs(good, emrtest.Controller), "startExec 'hadoop jar command-runner.jar spark-submit job.py", "--master local[*]", "Step succeeded with exitCode 0")
	w.Expect(bad, "FAILED")
	w.Equal(w.Failure(bad), "Unknown Error. java.io.IOException: boom")
	w.Contains(w.Fake.Logs(bad, emrtest.Stderr), "ret '7'")
	w.Expect(missing, "FAILED")
	w.Contains(w.Failure(missing), "s3://code/job.py", "--upstream")
	w.Fake.Finish(other)
	w.Contains(w.Fake.Logs(other, emrtest.Stdout), "is simulated")
}

func TestRuleWinsOverExecution(t *testing.T) {
	t.Parallel()
	w := start(t, "--in-memory")
	witness := filepath.Join(t.TempDir(), "ran")
	id := w.JobRun("job.py", "", func(in *emrserverless.StartJobRunInput) { in.Tags = map[string]string{"fake-emr:outcome": "fail"} }, "touch "+witness)
	w.Fake.Advance(time.Minute)
	w.Expect(id, "FAILED")
	w.Expect(w.JobRun("job.py", "", nil, "test ! -e "+witness), "SUCCESS")
}

func TestEachAttemptHasItsLog(t *testing.T) {
	t.Parallel()
	w := start(t, "--in-memory")
	mark := filepath.Join(t.TempDir(), "tried")
	id := w.JobRun("job.py", "", runtest.Attempts(2), fmt.Sprintf("test -e %s && exec echo second; touch %[1]s; echo first; exit 1", mark))
	w.Expect(id, "SUCCESS")
	w.Equal(w.CLI("logs", id), "second\n")
	w.Equal(w.CLI("logs", "--attempt", "1", id), "first\n")
}

func TestWholeGroupEnds(t *testing.T) {
	t.Parallel()
	cases := map[string]func(w *runtest.World, id string){
		"cancel": func(w *runtest.World, id string) {
			w.Cancel(id)
			w.Expect(id, "CANCELLED")
			w.Contains(w.CLI("logs", "--follow", id), "got TERM")
		},
		"termination": func(w *runtest.World, _ string) {
			_, err := w.EMR.TerminateJobFlows(w.Context(), &emr.TerminateJobFlowsInput{JobFlowIds: []string{w.Cluster()}})
			runtest.OK(w, err)
		},
		"by hand":  func(w *runtest.World, id string) { w.Fake.Fail(id, 9, "enough") },
		"reset":    func(w *runtest.World, _ string) { w.Fake.Reset() },
		"shutdown": func(w *runtest.World, _ string) { runtest.OK(w, w.Server.Stop()) },
	}
	for name, end := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := start(t, "--in-memory")
			id := w.Step(script(stubborn)...)
			pids := w.Pids(id)
			end(w, id)
			w.Gone(pids)
		})
	}
}

func TestTimeoutKillsWhatIgnoresSIGTERM(t *testing.T) {
	t.Parallel()
	w := start(t, "--in-memory")
	id := w.JobRun("job.py", "", func(in *emrserverless.StartJobRunInput) { in.ExecutionTimeoutMinutes = aws.Int64(5) }, `trap '' TERM; echo pids $$; sleep 600`)
	pids := w.Pids(id)
	w.Fake.Advance(6 * time.Minute)
	w.Expect(id, "CANCELLED")
	w.Gone(pids)
}

func TestCrashFailsTheRunOnce(t *testing.T) {
	t.Parallel()
	data, count := t.TempDir(), filepath.Join(t.TempDir(), "count")
	w := start(t, "--data-dir", data)
	id := w.JobRun("job.py", "", runtest.Attempts(3), "echo once >> "+count+"; "+stubborn)
	pids := w.Pids(id)
	w.Server.Kill()
	if runtime.GOOS != "linux" {
		runtest.OK(t, exec.CommandContext(t.Context(), "kill", "-KILL", "--", fmt.Sprint(-pids[0])).Run())
	}
	w.Gone(pids)

	w.Restart("--data-dir", data) // and without Spark
	w.Expect(id, "FAILED")
	w.Contains(w.Fake.Logs(id, emrtest.Stdout), "pids")
	w.Contains(w.Fake.Logs(id, emrtest.Stderr), "fake-emr stopped while this was running")
	text, err := os.ReadFile(count)
	runtest.OK(t, err)
	w.Equal(string(text), "once\n")
	left, _ := filepath.Glob(filepath.Join(data, "spark-runs", "*"))
	w.Equal(strings.Join(left, " "), "")
}

func TestRunsWaitInOrder(t *testing.T) {
	t.Parallel()
	w := start(t, "--in-memory", "--spark-runs", "1")
	order := filepath.Join(t.TempDir(), "order")
	first := w.JobRun("job.py", "", nil, stubborn)
	var ids []string
	for i := range 4 {
		ids = append(ids, w.JobRun("job.py", "", nil, fmt.Sprintf("echo %d >> %s; cat %[2]s", i, order)))
	}
	w.Cancel(ids[1])
	w.Expect(ids[1], "CANCELLED")
	w.Cancel(first)
	w.Expect(ids[3], "SUCCESS")
	w.Equal(w.Fake.Logs(ids[3], emrtest.Stdout), "0\n2\n3\n")
}

func TestIDsRepeatAfterReset(t *testing.T) {
	t.Parallel()
	w := start(t, "--in-memory", "--seed", "1")
	old := w.Step(script(stubborn)...)
	pids := w.Pids(old)
	w.Reset()
	w.Equal(w.Step(script("echo new")...), old)
	w.Gone(pids)
	w.Expect(old, "COMPLETED")
	w.Equal(w.Fake.Logs(old, emrtest.Stdout), "new\n")
}

func TestFollowSendsOutputAsItComes(t *testing.T) {
	t.Parallel()
	w := start(t, "--in-memory")
	gate := filepath.Join(t.TempDir(), "gate")
	runtest.OK(t, exec.CommandContext(t.Context(), "mkfifo", gate).Run())
	blocker := w.Step(script(stubborn)...)
	id := w.Step(script("echo early; cat " + gate)...)
	response, err := http.Get(w.Server.URL + "/_fake/resources/" + id + "/logs?follow")
	runtest.OK(t, err)
	defer response.Body.Close()
	w.Cancel(blocker)
	lines := bufio.NewReader(response.Body)
	line, err := lines.ReadString('\n')
	runtest.OK(t, err, os.WriteFile(gate, []byte("late\n"), 0o600))
	rest, err := io.ReadAll(lines)
	runtest.OK(t, err)
	w.Equal(line+string(rest), "early\nlate\n")
}

func TestNothingOfTheUsersReachesTheJob(t *testing.T) {
	t.Parallel()
	binary, err := testbin.Binary()
	runtest.OK(t, err)
	temp := t.TempDir()
	cmd := exec.CommandContext(context.Background(), binary, "--listen", "127.0.0.1:0", "--in-memory", "--spark-home", standIn(t))
	cmd.Env = append(testbin.Environment("http://127.0.0.1:0"), "TMPDIR="+temp, "HOME=/home/private", "AWS_SECRET_ACCESS_KEY=private", "TOKEN=private")
	server, err := testbin.Watch(cmd)
	runtest.OK(t, err)
	t.Cleanup(server.Kill)
	w := runtest.Connect(t, server)
	id := w.Step(script("env")...)
	w.Expect(id, "COMPLETED")
	env := w.Fake.Logs(id, emrtest.Stdout)
	if w.Contains(env, "HOME="+temp, "AWS_ENDPOINT_URL="+server.URL); strings.Contains(env, "=private") || strings.Contains(env, "/home/private") {
		t.Errorf("the job saw\n%s", env)
	}
	runtest.OK(t, server.Stop())
	left, _ := filepath.Glob(filepath.Join(temp, "*"))
	w.Equal(strings.Join(left, " "), "")
}

func TestFlags(t *testing.T) {
	t.Parallel()
	binary, err := testbin.Binary()
	runtest.OK(t, err)
	home := standIn(t)
	run := func(args ...string) (string, error) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		cmd := exec.CommandContext(ctx, binary, args...)
		cmd.Dir, cmd.Env = t.TempDir(), append(testbin.Environment("http://127.0.0.1:0"), "FAKE_EMR_LISTEN=127.0.0.1:0")
		output, err := cmd.CombinedOutput()
		return string(output), err
	}
	for want, args := range map[string][]string{
		"must be a Spark installation": {"--spark-home", t.TempDir()},
		"set --secret-key":             {"--spark-home", home, "--listen", "0.0.0.0:0"},
		"needs --spark-home":           {"--spark-master", "local[1]"},
		"spark://HOST:PORT":            {"--spark-home", home, "--spark-master", "yarn"},
		"at least 1":                   {"--spark-home", home, "--spark-runs", "0"},
		"ID:SECRET":                    {"--upstream-credentials", "alone"},
		"printable ASCII":              {"--secret-key", "two words"},
	} {
		if output, err := run(args...); err == nil || !strings.Contains(output, want) {
			t.Errorf("%v: got %v, %q; want a refusal with %q", args, err, output, want)
		}
	}
	if output, err := run("exec", "--secret-key", "k3y", "--", "sh", "-c", `echo $AWS_SECRET_ACCESS_KEY; "$0" reset`, binary); err != nil || output != "k3y\n" {
		t.Errorf("exec with a key: %v, %q", err, output)
	}
}

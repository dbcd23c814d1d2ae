package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/fake-emr/fake-emr/internal/lifecycle"
	"github.com/fake-emr/fake-emr/internal/secrets"
)

// pipePatience is how long output is awaited from whatever a process has left behind.
const pipePatience = time.Second

// CheckSpark returns the absolute path of a Spark installation, or why the flags cannot work.
func CheckSpark(home, master string) (string, error) {
	if runtime.GOOS == "windows" {
		return "", errors.New("--spark-home is not supported on Windows, where Spark's launcher hands a job's arguments to cmd.exe; use WSL or the spark image")
	}
	if master != "" && master != "local" && !hasPrefix(master, "local[", "spark://") {
		return "", fmt.Errorf("--spark-master must be spark://HOST:PORT or local[N], not %q", master)
	}
	home, err := filepath.Abs(home)
	if err == nil {
		_, err = exec.LookPath(filepath.Join(home, "bin", sparkSubmit))
	}
	if err == nil {
		_, err = os.Stat(filepath.Join(home, "jars"))
	}
	if err != nil {
		return "", fmt.Errorf("--spark-home must be a Spark installation or the pyspark package's folder, with bin/spark-submit and jars/: %w", err)
	}
	return home, nil
}

// execute runs an attempt to its end.
func (r *Runner) execute(x *run) lifecycle.Result {
	stdout, stderr := x.record.live[lifecycle.Stdout], x.record.live[lifecycle.Stderr]
	code, err := r.launch(x)
	switch {
	case x.stopped.Err() != nil:
		x.note("the run was stopped")
		return lifecycle.Result{}
	case err != nil:
		_, _ = fmt.Fprintf(stderr, "fake-emr: %v\n", err) // a stream does not fail
		return lifecycle.Result{ExitCode: 1, Message: brief(err.Error())}
	case code != 0:
		return diagnose(code, stdout.end(), stderr.end())
	}
	return lifecycle.Result{}
}

func (r *Runner) launch(x *run) (code int, err error) {
	dir, err := r.archive.workspace(x.job)
	if err != nil {
		return 0, err
	}
	defer r.archive.remove(dir)
	folder, err := os.OpenRoot(dir)
	if err != nil {
		return 0, err
	}
	defer folder.Close()
	if err := errors.Join(folder.Mkdir(workFolder, 0o700), folder.Mkdir(homeFolder, 0o700), folder.Mkdir(tempFolder, 0o700)); err != nil {
		return 0, err
	}
	c, err := r.config.translate(x.job, &stage{ctx: x.stopped, bucket: r.bucket, region: x.job.Region, home: r.config.Home, folder: folder})
	if err != nil {
		return 0, err
	}
	if len(c.ignored) > 0 {
		x.note("left out, as they belong to EMR's own machines: %s", strings.Join(c.ignored, ", "))
	}
	x.note("running %s %s", c.path, strings.Join(secrets.Args(c.args), " "))

	cmd := exec.CommandContext(x.killed, c.path, c.args...)
	cmd.Dir, cmd.Env = filepath.Join(dir, workFolder), c.env
	return x.supervise(cmd)
}

// supervise runs the command in a process group of its own, none of which outlives it, and returns its status as a shell would.
func (x *run) supervise(cmd *exec.Cmd) (int, error) {
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = x.record.live[lifecycle.Stdout], x.record.live[lifecycle.Stderr], pipePatience
	cmd.Cancel = func() error { return signalGroup(cmd, syscall.SIGKILL) }
	release, err := startGroup(cmd)
	if err != nil {
		return 0, err
	}
	defer release()
	defer context.AfterFunc(x.stopped, func() { _ = signalGroup(cmd, syscall.SIGTERM) })() // it may have just ended
	err = cmd.Wait()
	_ = signalGroup(cmd, syscall.SIGKILL) // as a rule nothing is left
	if cmd.ProcessState == nil {
		return 0, err
	}
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal()), nil
	}
	return cmd.ProcessState.ExitCode(), nil
}

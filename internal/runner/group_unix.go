//go:build unix

package runner

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
)

// startGroup starts the command as the leader of a process group. Call release once it has ended.
func startGroup(cmd *exec.Cmd) (release func(), err error) {
	theirs, ours, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	release = func() { _ = ours.Close() } // nothing is ever written
	cmd.SysProcAttr, cmd.ExtraFiles = &syscall.SysProcAttr{Setpgid: true}, []*os.File{theirs}
	if err = cmd.Start(); err == nil {
		if err = tether(theirs, cmd.Process.Pid); err != nil {
			err = errors.Join(err, signalGroup(cmd, syscall.SIGKILL), cmd.Wait())
		}
	}
	if err != nil {
		release()
		return nil, err
	}
	return release, nil
}

func signalGroup(cmd *exec.Cmd, signal syscall.Signal) error {
	return syscall.Kill(-cmd.Process.Pid, signal)
}

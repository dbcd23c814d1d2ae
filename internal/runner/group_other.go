//go:build !unix

package runner

import (
	"errors"
	"os/exec"
	"syscall"
)

// CheckSpark keeps these from being reached.

func startGroup(*exec.Cmd) (release func(), err error) { return nil, errors.ErrUnsupported }

func signalGroup(*exec.Cmd, syscall.Signal) error { return errors.ErrUnsupported }

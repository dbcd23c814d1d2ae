package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"
)

type execFlags struct {
	serverFlags
	Verbose bool
}

func execCommand() *cobra.Command {
	var c execFlags
	command := &cobra.Command{
		Use: "exec [flags] -- COMMAND [ARG...]", Short: "Run a command against a private in-memory server", Args: cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error { return c.run(args) },
	}
	flags := command.Flags()
	flags.SetInterspersed(false)
	flags.BoolVar(&c.Verbose, "verbose", false, "log requests to standard error")
	c.define(flags)
	twin(flags)
	return command
}

func (c *execFlags) run(args []string) (err error) {
	options, err := c.options()
	if err != nil {
		return err
	}
	log := newLog(os.Stderr)
	defer log.flush()
	options.Log, options.LogRequests = log, c.Verbose
	running, err := start("127.0.0.1:0", options, &c.Spark)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, running.Close(0)) }()
	if c.Verbose {
		fmt.Fprintf(os.Stderr, "fake-emr is listening on %s, and the seed is %d\n", running.url, options.Seed)
	}

	child := exec.CommandContext(context.Background(), args[0], args[1:]...)
	child.Stdin, child.Stdout, child.Stderr = os.Stdin, os.Stdout, os.Stderr
	child.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(overriding(), name)
	})
	child.Env = append(child.Env, clientEnvironment(running.url, "", options.SecretKey)...)
	return supervise(child)
}

// supervise runs the child to its end, and returns its status as a shell would.
func supervise(child *exec.Cmd) error {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(signals)
	if err := child.Start(); err != nil {
		fmt.Fprintln(os.Stderr, "fake-emr:", err)
		if errors.Is(err, os.ErrPermission) {
			return exitStatus(126)
		}
		return exitStatus(127)
	}
	ended := make(chan error, 1)
	go func() { ended <- child.Wait() }()
	for {
		select {
		case received := <-signals:
			// A terminal sends Ctrl-C to the child itself, and Terraform takes a second one as "abort now".
			if received != os.Interrupt || !term.IsTerminal(int(os.Stdin.Fd())) {
				_ = child.Process.Signal(received) // it may have just ended
			}
		case err := <-ended:
			failure, ok := errors.AsType[*exec.ExitError](err)
			if !ok {
				return err
			}
			if status, ok := failure.Sys().(syscall.WaitStatus); ok && status.Signaled() {
				return exitStatus(128 + int(status.Signal()))
			}
			return exitStatus(failure.ExitCode())
		}
	}
}

package main

import (
	"fmt"
	"net/url"

	"github.com/spf13/cobra"

	"github.com/fake-emr/fake-emr/internal/control"
)

func logsCommand() *cobra.Command {
	var (
		stream  string
		attempt uint
		follow  bool
	)
	command := remoteCommand("logs ID", "Print the output of a step or job run", 1, 1, func(r *remote, args []string) error {
		return r.print(fmt.Sprintf("%s?stream=%s&attempt=%d&follow=%t", control.ResourcePath(args[0], "logs"), url.QueryEscape(stream), attempt, follow))
	})
	command.Flags().StringVar(&stream, "stream", "stdout", "stdout, stderr or controller")
	command.Flags().UintVar(&attempt, "attempt", 0, "which attempt of a job run (default the latest)")
	command.Flags().BoolVarP(&follow, "follow", "f", false, "keep printing until the work ends")
	return command
}

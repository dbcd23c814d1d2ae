package main

import (
	"fmt"

	"github.com/fake-emr/fake-emr/internal/control"
)

type logsCommand struct {
	target  `embed:""`
	Stream  string `default:"stdout" enum:"stdout,stderr,controller" env:"-" help:"stdout, stderr or controller."`
	Attempt uint   `placeholder:"N" env:"-" help:"Which attempt of a job run. The default is the latest."`
	Follow  bool   `short:"f" env:"-" help:"Keep printing until the work ends."`
}

func (c *logsCommand) Run() error {
	return c.print(fmt.Sprintf("%s?stream=%s&attempt=%d&follow=%t", control.ResourcePath(c.ID, "logs"), c.Stream, c.Attempt, c.Follow))
}

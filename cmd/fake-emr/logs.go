package main

import (
	"fmt"

	"github.com/fake-emr/fake-emr/internal/control"
)

type logsCommand struct {
	target `embed:""`
	Stream string `default:"stdout" env:"-" help:"stdout or stderr."`
	Follow bool   `short:"f" env:"-" help:"Keep printing until the work ends."`
}

func (c *logsCommand) Run() error {
	return c.print(fmt.Sprintf("%s?stream=%s&follow=%t", control.ResourcePath(c.ID, "logs"), c.Stream, c.Follow))
}

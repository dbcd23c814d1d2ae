package main

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/fake-emr/fake-emr/internal/control"
	"github.com/fake-emr/fake-emr/internal/scenario"
)

type clockCommand struct {
	remote `embed:""`
	Action string         `arg:"" default:"show" enum:"show,pause,resume,advance,next" help:"show, pause, resume, advance, or next (to the next event)."`
	By     *time.Duration `arg:"" optional:"" help:"How far to advance, such as 10m or 24h."`
}

func (c *clockCommand) Run() error {
	if (c.Action == "advance") != (c.By != nil) {
		return errors.New("advance takes a duration, as in 'fake-emr clock advance 10m', and the other actions take none")
	}
	method, path, input := http.MethodPost, "clock/"+c.Action, any(nil)
	switch c.Action {
	case "show":
		method, path = http.MethodGet, "clock"
	case "advance", "next":
		path, input = "clock/advance", control.Advance{By: (*scenario.Duration)(c.By), Next: c.By == nil}
	}
	var clock control.Clock
	if err := c.call(method, path, input, &clock); err != nil {
		return err
	}
	return printLines([]control.Clock{clock})
}

type rulesCommand struct {
	remote `embed:""`
	Action string `arg:"" default:"list" enum:"list,add,set,clear" help:"list, add, set (replace all) or clear."`
	File   string `arg:"" optional:"" help:"The rules to add or set, in YAML or JSON; - is standard input."`
}

func (c *rulesCommand) Run() (err error) {
	if (c.Action == "add" || c.Action == "set") != (c.File != "") {
		return errors.New("add and set take a file, as in 'fake-emr rules add rules.yaml', and the other actions take none")
	}
	method := map[string]string{"list": http.MethodGet, "add": http.MethodPost, "set": http.MethodPut, "clear": http.MethodDelete}[c.Action]
	var rules control.Rules
	if c.File != "" {
		err = c.send(method, "rules", c.File, &rules)
	} else {
		err = c.call(method, "rules", nil, &rules)
	}
	if err != nil {
		return err
	}
	return printLines(rules.Rules)
}

type eventsCommand struct {
	remote   `embed:""`
	Follow   bool   `short:"f" env:"-" help:"Keep printing events as they happen."`
	Resource string `arg:"" optional:"" help:"Only the events of this cluster, application, step or job run."`
}

func (c *eventsCommand) Run() error {
	path := "events?resource=" + url.QueryEscape(c.Resource)
	if c.Follow {
		return c.print(path + "&follow")
	}
	var events control.Events
	if err := c.call(http.MethodGet, path, nil, &events); err != nil {
		return err
	}
	return printLines(events.Events)
}

type callsCommand struct {
	remote    `embed:""`
	Operation string `arg:"" optional:"" help:"Only the operations that fit this glob."`
}

func (c *callsCommand) Run() error {
	var calls control.Calls
	if err := c.call(http.MethodGet, "calls?operation="+url.QueryEscape(c.Operation), nil, &calls); err != nil {
		return err
	}
	return printLines(calls.Calls)
}

// target is a subcommand that acts on one resource.
type target struct {
	remote `embed:""`
	ID     string `arg:"" help:"The resource's id."`
}

func (t *target) act(action string, input any) error {
	return t.call(http.MethodPost, control.ResourcePath(t.ID, action), input, nil)
}

type releaseCommand struct {
	target `embed:""`
}

func (c *releaseCommand) Run() error { return c.act("release", nil) }

type finishCommand struct {
	target `embed:""`
}

func (c *finishCommand) Run() error { return c.act("finish", nil) }

type failCommand struct {
	target   `embed:""`
	ExitCode int    `default:"1" env:"-" help:"The exit code."`
	Message  string `env:"-" help:"The error message."`
}

func (c *failCommand) Run() error {
	return c.act("fail", control.Failure{ExitCode: c.ExitCode, Message: c.Message})
}

type snapshotCommand struct {
	remote `embed:""`
	Action string `arg:"" enum:"export,import" help:"export, to standard output; or import."`
	File   string `arg:"" optional:"" help:"The snapshot to import; - is standard input."`
}

func (c *snapshotCommand) Run() error {
	switch {
	case c.Action == "export" && c.File == "":
		return c.print("snapshot")
	case c.Action == "import" && c.File != "":
		return c.send(http.MethodPut, "snapshot", c.File, nil)
	}
	return fmt.Errorf("use 'fake-emr snapshot export > FILE' or 'fake-emr snapshot import FILE', not %s with %q", c.Action, c.File)
}

type resetCommand struct {
	remote `embed:""`
}

func (c *resetCommand) Run() error { return c.call(http.MethodPost, "reset", nil, nil) }

package main

import (
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/spf13/cobra"

	"github.com/fake-emr/fake-emr/internal/control"
	"github.com/fake-emr/fake-emr/internal/scenario"
)

func controlCommands() []*cobra.Command {
	return []*cobra.Command{
		remoteCommand("clock [pause | resume | advance DURATION | next]", "Show, pause or move simulated time; next goes to the next event", 0, 2, clock),
		remoteCommand("rules [add FILE | set FILE | clear]", "List or change the rules; set replaces them all, and - is standard input", 0, 2, rules),
		eventsCommand(),
		remoteCommand("calls [OPERATION]", "Print the call log, one JSON object a line; OPERATION is a glob", 0, 1, calls),
		actionCommand("release", "Release a held resource", nil),
		actionCommand("finish", "Make a step or job run succeed now", nil),
		failCommand(),
		remoteCommand("snapshot export | import FILE", "Export an account to standard output, or import one", 1, 2, snapshot),
		remoteCommand("reset", "Make an account as new", 0, 0, func(r *remote, _ []string) error { return r.call(http.MethodPost, "reset", nil, nil) }),
	}
}

func clock(r *remote, args []string) error {
	method, path, input := http.MethodPost, "clock/advance", any(nil)
	switch action, bare := args[0], args[1] == ""; {
	case bare && (action == "" || action == "show"):
		method, path = http.MethodGet, "clock"
	case bare && (action == "pause" || action == "resume"):
		path = "clock/" + action
	case bare && action == "next":
		input = control.Advance{Next: true}
	case action == "advance":
		by, err := time.ParseDuration(args[1])
		if err != nil {
			return errors.New("advance takes a duration such as 90s, 10m or 24h")
		}
		input = control.Advance{By: new(scenario.Duration(by))}
	default:
		return errors.New("clock takes pause, resume, advance DURATION or next")
	}
	var now control.Clock
	if err := r.call(method, path, input, &now); err != nil {
		return err
	}
	return printLines(now)
}

func rules(r *remote, args []string) (err error) {
	action, file := args[0], args[1]
	method := map[string]string{"": http.MethodGet, "list": http.MethodGet, "add": http.MethodPost, "set": http.MethodPut, "clear": http.MethodDelete}[action]
	var answer control.Rules
	switch {
	case method == "" || (action == "add" || action == "set") != (file != ""):
		return errors.New("rules takes list, add FILE, set FILE or clear")
	case file != "":
		err = r.send(method, "rules", file, &answer)
	default:
		err = r.call(method, "rules", nil, &answer)
	}
	if err != nil {
		return err
	}
	return printLines(answer.Rules...)
}

func eventsCommand() *cobra.Command {
	var follow bool
	command := remoteCommand("events [ID]", "Print events, or those of one resource, one EventBridge envelope a line", 0, 1, func(r *remote, args []string) error {
		path := "events?resource=" + url.QueryEscape(args[0])
		if follow {
			return r.print(path + "&follow")
		}
		var answer control.Events
		if err := r.call(http.MethodGet, path, nil, &answer); err != nil {
			return err
		}
		return printLines(answer.Events...)
	})
	command.Flags().BoolVarP(&follow, "follow", "f", false, "keep printing events as they happen")
	return command
}

func calls(r *remote, args []string) error {
	var answer control.Calls
	if err := r.call(http.MethodGet, "calls?operation="+url.QueryEscape(args[0]), nil, &answer); err != nil {
		return err
	}
	return printLines(answer.Calls...)
}

func actionCommand(action, summary string, input any) *cobra.Command {
	return remoteCommand(action+" ID", summary, 1, 1, func(r *remote, args []string) error {
		return r.call(http.MethodPost, control.ResourcePath(args[0], action), input, nil)
	})
}

func failCommand() *cobra.Command {
	var failure control.Failure
	command := actionCommand("fail", "Make a step or job run fail now", &failure)
	command.Flags().IntVar(&failure.ExitCode, "exit-code", 1, "the exit code")
	command.Flags().StringVar(&failure.Message, "message", "", "the error message")
	return command
}

func snapshot(r *remote, args []string) error {
	switch action, file := args[0], args[1]; {
	case action == "export" && file == "":
		return r.print("snapshot")
	case action == "import" && file != "":
		return r.send(http.MethodPut, "snapshot", file, nil)
	}
	return errors.New("use 'fake-emr snapshot export > FILE' or 'fake-emr snapshot import FILE'")
}

// Command fake-emr is a local emulator of Amazon EMR and EMR Serverless.
package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/alecthomas/kong"
)

// version is set by the release build.
var version string

type commands struct {
	Version kong.VersionFlag `env:"-" help:"Print the version."`

	Serve  serveCommand  `cmd:"" default:"withargs" help:"Serve. This is the default; see 'fake-emr serve --help' for its flags."`
	Exec   execCommand   `cmd:"" help:"Run a command against a private in-memory server."`
	Env    envCommand    `cmd:"" help:"Print the environment that points AWS clients at a running server."`
	Health healthCommand `cmd:"" help:"Exit 0 if the server answers."`

	Status   statusCommand   `cmd:"" group:"Control a running server:" help:"List clusters and applications, and why each is in its state."`
	Clock    clockCommand    `cmd:"" group:"Control a running server:" help:"Show, pause or move simulated time."`
	Rules    rulesCommand    `cmd:"" group:"Control a running server:" help:"List or change the rules."`
	Events   eventsCommand   `cmd:"" group:"Control a running server:" help:"Print events, one EventBridge envelope a line."`
	Calls    callsCommand    `cmd:"" group:"Control a running server:" help:"Print the call log, one JSON object a line."`
	Logs     logsCommand     `cmd:"" group:"Control a running server:" help:"Print the output of a step or job run."`
	Release  releaseCommand  `cmd:"" group:"Control a running server:" help:"Release a held resource."`
	Finish   finishCommand   `cmd:"" group:"Control a running server:" help:"Make a step or job run succeed now."`
	Fail     failCommand     `cmd:"" group:"Control a running server:" help:"Make a step or job run fail now."`
	Snapshot snapshotCommand `cmd:"" group:"Control a running server:" help:"Export or import an account."`
	Reset    resetCommand    `cmd:"" group:"Control a running server:" help:"Make an account as new."`
}

// exitStatus ends the program with a status and no message.
type exitStatus int

func (e exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

func main() {
	args := os.Args[1:]
	parser := kong.Must(&commands{}, kong.Name("fake-emr"), kong.DefaultEnvars("FAKE_EMR"),
		kong.Description("A local emulator of Amazon EMR and EMR Serverless."),
		kong.Vars{"version": "fake-emr " + versionText(), "listen": defaultListen},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}))
	command, err := parser.Parse(args)
	if err != nil {
		fmt.Fprintf(os.Stderr, "fake-emr: %v\nRun 'fake-emr --help' for usage.\n", err)
		os.Exit(2)
	}
	err = command.Run()
	if status, ok := errors.AsType[exitStatus](err); ok {
		os.Exit(int(status))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "fake-emr:", err)
		os.Exit(1)
	}
}

func versionText() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return cmp.Or(info.Main.Version, "(devel)")
	}
	return version
}

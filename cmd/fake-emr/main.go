// Command fake-emr is a local emulator of Amazon EMR and EMR Serverless.
package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/alecthomas/kong"
)

// version is set by the release build.
var version string

type commands struct {
	Version kong.VersionFlag `env:"-" help:"Print the version."`

	Serve  serveCommand  `cmd:"" default:"withargs" help:"Serve. This is the default command."`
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
	ballast := tuneCollector()
	parser := kong.Must(&commands{}, kong.Name("fake-emr"), kong.DefaultEnvars("FAKE_EMR"),
		kong.Description("A local emulator of Amazon EMR and EMR Serverless."),
		kong.Vars{"version": "fake-emr " + versionText(), "listen": defaultListen},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}), kong.Help(help))
	command, err := parser.Parse(os.Args[1:])
	if err != nil {
		fmt.Fprintf(os.Stderr, "fake-emr: %v\nRun 'fake-emr --help' for usage.\n", err)
		os.Exit(2)
	}
	err = command.Run()
	runtime.KeepAlive(ballast)
	if status, ok := errors.AsType[exitStatus](err); ok {
		os.Exit(int(status))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "fake-emr:", err)
		os.Exit(1)
	}
}

// help follows the list of commands with the flags of the default one.
func help(options kong.HelpOptions, ctx *kong.Context) error {
	if err := kong.DefaultHelpPrinter(options, ctx); err != nil || ctx.Selected() != nil {
		return err
	}
	serve, err := kong.Trace(ctx.Kong, []string{"serve"})
	if err != nil {
		return err
	}
	fmt.Println()
	return kong.DefaultHelpPrinter(options, serve)
}

// tuneCollector halves the slack that the collector leaves a large heap, and returns ballast that
// gives a small one 32 MiB of it. The ballast is never touched, so it takes no memory.
func tuneCollector() (ballast []byte) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return nil
	}
	debug.SetGCPercent(50)
	return make([]byte, 64<<20)
}

func versionText() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return cmp.Or(info.Main.Version, "(devel)")
	}
	return version
}

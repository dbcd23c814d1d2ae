// Command fake-emr is a local emulator of Amazon EMR and EMR Serverless.
package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// version is set by the release build.
var version string

// exitStatus ends the program with a status and no message.
type exitStatus int

func (e exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

func main() {
	ballast := tuneCollector()
	root := serveCommand()
	root.Version, root.SilenceErrors, root.SilenceUsage = versionText(), true, true
	root.CompletionOptions.HiddenDefaultCmd = true
	root.AddCommand(execCommand(), envCommand(), healthCommand())
	root.AddGroup(&cobra.Group{ID: "control", Title: "Control a running server:"})
	for _, command := range append(controlCommands(), statusCommand(), logsCommand()) {
		command.GroupID = "control"
		root.AddCommand(command)
	}
	parsed := false
	root.PersistentPreRunE = func(command *cobra.Command, _ []string) error {
		err := readTwins(command.Flags())
		parsed = err == nil
		return err
	}
	command, err := root.ExecuteC()
	runtime.KeepAlive(ballast)
	switch status, isStatus := errors.AsType[exitStatus](err); {
	case isStatus:
		os.Exit(int(status))
	case err != nil && !parsed:
		fmt.Fprintf(os.Stderr, "fake-emr: %v\nRun '%s --help' for usage.\n", err, command.CommandPath())
		os.Exit(2)
	case err != nil:
		fmt.Fprintln(os.Stderr, "fake-emr:", err)
		os.Exit(1)
	}
}

// twin gives each flag defined so far an environment variable, such as FAKE_EMR_DATA_DIR for --data-dir.
func twin(flags *pflag.FlagSet) {
	flags.SortFlags = false
	flags.VisitAll(func(f *pflag.Flag) {
		variable := "FAKE_EMR_" + strings.ToUpper(strings.ReplaceAll(f.Name, "-", "_"))
		f.Annotations, f.Usage = map[string][]string{"twin": {variable}}, f.Usage+" [$"+variable+"]"
	})
}

func readTwins(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(f *pflag.Flag) {
		for _, variable := range f.Annotations["twin"] {
			if value := os.Getenv(variable); value != "" && !f.Changed && f.Value.Set(value) != nil {
				err = fmt.Errorf("%s must be a %s, not %q", variable, f.Value.Type(), value)
			}
		}
	})
	return err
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

package lifecycle

import (
	"fmt"
	"path"
	"strings"

	"github.com/fake-emr/fake-emr/internal/secrets"
)

// The logs of an attempt. Each is its Preface, then whatever a real process wrote, then its Epilogue.
const (
	Stdout     = "stdout"
	Stderr     = "stderr"
	Controller = "controller"
)

const logTime = "2006-01-02T15:04:05.000Z"

// Preface is how a log of an attempt that has started begins.
func (j *Job) Preface(stream string) (text string) {
	if !j.Real {
		text = fmt.Sprintf("fake-emr: %s is simulated, so its command is not run.\n", j.ID)
	}
	if stream != Controller {
		return text
	}
	command := []string{"hadoop jar", j.Jar, j.MainClass}
	if j.Hive {
		command = []string{"hive", secrets.Text(j.Parameters)}
	} else if j.Serverless {
		command = []string{"spark-submit", secrets.Text(j.Parameters)}
	}
	line := strings.Join(strings.Fields(strings.Join(append(command, secrets.Args(j.Args)...), " ")), " ")
	return text + fmt.Sprintf("%s INFO startExec '%s'\n", j.Started.UTC().Format(logTime), line)
}

// Epilogue is how a log ends, once the attempt has. The lines without "fake-emr:" are AWS's.
func (j *Job) Epilogue(stream string) (text string) {
	if j.Phase != JobEnded {
		return ""
	}
	// A process has told of its own end, unless something else ended it.
	if !j.Real || stream == Controller || stream == Stderr && (j.Result.Final || j.Result.Rule != "") {
		text = fmt.Sprintf("fake-emr: %s ended as %s.", j.ID, j.State)
		if j.Result.Failed() {
			text += fmt.Sprintf(" Its exit code was %d.", j.Result.ExitCode)
		}
		text = strings.TrimSpace(text+" "+j.Result.Message) + "\n"
	}
	if j.Serverless || j.State != "COMPLETED" && j.State != "FAILED" {
		return text
	}
	switch {
	case stream == Controller:
		verdict := "INFO Step succeeded"
		if j.Result.Failed() {
			verdict = "WARN Step failed"
		}
		text += fmt.Sprintf("%s %s with exitCode %d and took %.0f seconds\n", j.Ended.UTC().Format(logTime), verdict, j.Result.ExitCode, j.Ended.Sub(j.Started).Seconds())
	case stream == Stderr && path.Base(j.Jar) == "command-runner.jar":
		text += fmt.Sprintf("Command exiting with ret '%d'\n", j.Result.ExitCode)
	}
	return text
}

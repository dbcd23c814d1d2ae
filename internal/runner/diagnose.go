package runner

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/fake-emr/fake-emr/internal/lifecycle"
)

const (
	maxExceptions    = 3
	maxExceptionText = 600
)

// exceptionLine fits the first line of a Java exception, and what spark-submit, spark-sql and Python say as they give up.
var exceptionLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:Exception in thread "|Caused by: |Error in query: |\[[A-Z_.]{6,}\] |\S+: can't open file |(?:: )?[\w.$]*(?:Exception|Error)(?::|$))`)
})

// diagnose finds the last few exceptions of a process that failed. Spark sends a Python driver's traceback to stdout.
func diagnose(code int, stdout, stderr string) lifecycle.Result {
	var found []string
	inTraceback := false
	for line := range strings.Lines(stderr + "\n" + stdout) {
		line = strings.TrimRight(line, "\r\n")
		switch {
		case strings.HasPrefix(line, "Traceback (most recent call last)"):
			inTraceback = true
		case line == "" || line[0] == ' ' || line[0] == '\t':
		case inTraceback || exceptionLine().MatchString(line):
			inTraceback, line = false, brief(strings.TrimPrefix(line, ": "))
			found = append(slices.DeleteFunc(found, func(other string) bool { return other == line }), line)
			found = found[max(len(found)-maxExceptions, 0):]
		}
	}
	result := lifecycle.Result{ExitCode: code, Message: strings.Join(found, "\n")}
	if found == nil { // the launcher's complaints, such as a missing Java, are one plain line
		if text := strings.TrimSpace(stderr); !strings.Contains(text, " INFO ") {
			result.Message = brief(text[strings.LastIndexByte(text, '\n')+1:])
		}
	}
	if strings.Contains(result.Message, "FileAlreadyExistsException") || strings.Contains(result.Message, "[PATH_ALREADY_EXISTS]") {
		result.Reason = "Output directory already exists."
	}
	return result
}

// brief makes a line fit for storing and for an API's reply.
func brief(line string) string {
	if len(line) > maxExceptionText {
		line = line[:maxExceptionText] + "..."
	}
	return strings.Clone(strings.ToValidUTF8(line, "\uFFFD"))
}

package scenario_test

import (
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"github.com/fake-emr/fake-emr/internal/scenario"
	"github.com/fake-emr/fake-emr/internal/server"
)

const (
	cleanYAML = `rules:
  - name: "a # b 😀"
    match: {name: etl-*, tag: team=data}
    duration: 10m
    fail:
      exitCode: 2
      message: |
        two
        lines
  - error: ThrottlingException
    count: 3
`
	cleanJSON = `{"rules": [
	{"name": "a # b \ud83d\ude00", "match": {"name": "etl-*", "tag": "team=data"}, "duration": "10m",
	 "fail": {"exitCode": 2, "message": "two\nlines\n"}},
	{"error": "ThrottlingException", "count": 3}
]}
`
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want := []scenario.Rule{
		{Name: "a # b 😀", Match: scenario.Match{Name: "etl-*", Tag: "team=data"}, Duration: scenario.Duration(10 * time.Minute), Fail: &scenario.Failure{ExitCode: 2, Message: "two\nlines\n"}},
		{Error: "ThrottlingException", Count: 3},
	}
	utf16le := func(text string) string {
		var out []byte
		for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
			out = append(out, byte(unit), byte(unit>>8))
		}
		return string(out)
	}
	forms := map[string]string{
		"YAML": cleanYAML, "JSON": cleanJSON,
		"YAML with comments":  "# top\n---\n" + strings.Replace(cleanYAML, "count: 3", "count: 3 # three\n\n# end\n---", 1),
		"JSON with comments":  "// top\n" + strings.Replace(cleanJSON, `3}`, "3 /* three */}, // end", 1),
		"no final line break": strings.TrimSpace(cleanYAML),
	}
	for name, text := range forms {
		crlf := strings.ReplaceAll(text, "\n", "\r\n")
		for variant, text := range map[string]string{"plain": text, "CRLF": crlf, "BOM": "\ufeff" + text, "both": "\ufeff" + crlf, "UTF-16": utf16le(crlf)} {
			got, err := server.ParseRules([]byte(text))
			if diff := cmp.Diff(want, got); err != nil || diff != "" {
				t.Errorf("%s, %s: %v\n%s", name, variant, err, diff)
			}
		}
	}
	for _, empty := range []string{"", "# nothing yet\n", "rules:\n", "rules: []"} {
		if got, err := server.ParseRules([]byte(empty)); err != nil || len(got) > 0 {
			t.Errorf("%q: %v, %v", empty, got, err)
		}
	}
}

func TestMistakesHaveALineAndAField(t *testing.T) {
	second := func(rule string) string {
		return "rules:\n  - fail: {}\n  - " + strings.ReplaceAll(rule, "\n", "\n    ")
	}
	for text, want := range map[string]string{
		second("fail: {}\nmatch:\n  label: x"):                   "line 5: rules[1].match.label: unknown field; the fields here are kind, operation, name, tag, arg",
		second("duration: 5 minutes"):                            `line 3: rules[1].duration: must be a duration such as "90s"`,
		second("fail: {}\ncount: many"):                          "line 4: rules[1].count: must be a 64-bit integer",
		second("fail: true"):                                     "line 3: rules[1].fail: must be an object",
		second("fail:"):                                          "line 3: rules[1]: has no effect",
		second("fail: {}\nskip: -1"):                             "line 4: rules[1].skip: must not be negative",
		second("fail:\n  exitCode: 300"):                         "line 4: rules[1].fail.exitCode: must be between 1 and 255",
		second("hold: WAITING"):                                  "line 3: rules[1].hold: kind step can be held in [PENDING RUNNING CANCEL_PENDING], not \"WAITING\"",
		second("match: {kind: job}\nfail: {}"):                   `line 3: rules[1].match.kind: "job" is not one of`,
		second("match: {kind: cluster}\nfail: {}"):               "line 4: rules[1].fail.phase: must be bootstrap or validation",
		second("error: ThrottlingException\nduration: 1m"):       "line 4: rules[1].duration: does not apply to kind request",
		second("error: Throttled"):                               `line 3: rules[1].error: "Throttled" is neither`,
		second("latency: 1s\nmatch: {operation: DescribeSteps}"): `line 4: rules[1].match.operation: no operation matches "DescribeSteps"`,
		second("fail: {}\nfail: {}"):                             `line 4: mapping key "fail" already defined`,
		second("fail: {"):                                        "line 3:",
		"{\"rules\": [\n  // c\n  {\"hold\": 1}]}":               "line 3: rules[0].hold: must be a string",
		"- fail: {}":                 "line 1: the document: must be an object",
		"rules: []\n---\nrules: []":  "line 2: a second YAML document",
		strings.Repeat("[", 100_000): "too large",
		"a: &a [x,x,x,x,x,x,x,x,x]\nb: &b [*a,*a,*a,*a,*a,*a,*a,*a,*a]\nc: &c [*b,*b,*b,*b,*b,*b,*b,*b,*b]\nd: &d [*c,*c,*c,*c,*c,*c,*c,*c,*c]\ne: [*d,*d,*d,*d,*d,*d,*d,*d,*d]": "excessive aliasing",
	} {
		if _, err := server.ParseRules([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q:\n got %v\nwant %s", text, err, want)
		}
	}
}

func FuzzRules(f *testing.F) {
	f.Add(cleanYAML)
	f.Add(cleanJSON)
	f.Fuzz(func(t *testing.T, text string) {
		if rules, err := server.ParseRules([]byte(text)); err != nil && (rules != nil || err.Error() == "") {
			t.Errorf("a refusal gave %v and %q", rules, err)
		}
	})
}

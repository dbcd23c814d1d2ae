//go:build clients

// Package terraform runs Terraform and OpenTofu, with the AWS provider, against the binary.
// The provider sleeps for most of the time, so run it with -parallel 8.
package terraform

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/fake-emr/fake-emr/internal/testbin"
)

// workspace is a copy of one root in testdata, pointed at a server.
type workspace struct {
	t       *testing.T
	program string
	dir     string
	env     []string
}

func newWorkspace(t *testing.T, program, root, url string) *workspace {
	t.Helper()
	w := &workspace{t: t, program: testbin.Tool(t, program), dir: t.TempDir()}
	must(t, os.CopyFS(w.dir, os.DirFS(filepath.Join("testdata", root))))
	common, err := os.ReadFile("testdata/common.tf")
	must(t, err)
	w.write("common.tf", string(common))

	// An override needs no init, and spares every command from hashing a provider of nearly 1 GB.
	w.write("cli.tfrc", fmt.Sprintf("provider_installation {\n dev_overrides {\n \"hashicorp/aws\" = %q\n }\n}\n", providerDir(t)))
	w.env = append(testbin.Environment(url), "TF_CLI_CONFIG_FILE="+filepath.Join(w.dir, "cli.tfrc"), "TF_INPUT=0")
	w.env = append(w.env, "GOGC=400") // both programs spend much of their start-up collecting garbage

	// Go sends everything but loopback addresses to the proxy, so this sees any request that would leave the machine.
	elsewhere := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		t.Errorf("%s sent a request to %s", program, r.Host)
		rw.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(elsewhere.Close)
	w.proxy("HTTP", elsewhere.URL)
	w.proxy("HTTPS", elsewhere.URL)
	w.proxy("NO", "")

	if output, err := w.command("get").CombinedOutput(); err != nil {
		t.Fatalf("get: %v\n%s", err, output)
	}
	return w
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (w *workspace) proxy(scheme, value string) {
	w.env = append(w.env, scheme+"_PROXY="+value, strings.ToLower(scheme)+"_proxy="+value)
}

func (w *workspace) write(name, text string) {
	w.t.Helper()
	must(w.t, os.WriteFile(filepath.Join(w.dir, name), []byte(text), 0o600))
}

func (w *workspace) command(args ...string) *exec.Cmd {
	// The provider retries some errors for longer than go test waits, and go test's own timeout would leave processes behind.
	ctx, cancel := context.WithTimeout(w.t.Context(), 5*time.Minute)
	w.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, w.program, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = w.dir, w.env, 30*time.Second
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // on which it stops its provider
	return cmd
}

// actions maps the address of each managed resource in a plan to what is to be done with it.
type actions map[string]string

// with is a copy of a in which every resource has the action, less those whose addresses begin with an exception.
func (a actions) with(action string, except ...string) actions {
	all := actions{}
	for address := range a {
		if !slices.ContainsFunc(except, func(prefix string) bool { return strings.HasPrefix(address, prefix) }) {
			all[address] = action
		}
	}
	return all
}

// result is what a plan or an apply reported in its machine-readable output.
type result struct {
	planned actions
	ids     map[string]string // of what was applied, by address
	errors  []string
}

// try runs plan, apply or destroy, which may report errors.
func (w *workspace) try(verb string, args ...string) result {
	w.t.Helper()
	cmd := w.command(append([]string{verb, "-json", "-parallelism=64"}, args...)...)
	if verb != "plan" {
		cmd.Args = append(cmd.Args, "-auto-approve")
	}
	cmd.Stderr = w.t.Output()
	began := time.Now()
	output, err := cmd.Output()
	w.t.Logf("%s %s: %s", verb, strings.Join(args, " "), time.Since(began).Round(time.Second))

	r := result{planned: actions{}, ids: map[string]string{}}
	for line := range bytes.Lines(output) {
		var message struct {
			Type         string
			Diagnostic   struct{ Severity, Summary, Detail, Address string }
			Change, Hook struct {
				Resource struct{ Addr string }
				Action   string
				ID       string `json:"id_value"`
			}
		}
		if err := json.Unmarshal(line, &message); err != nil {
			w.t.Fatalf("%v in %s", err, output)
		}
		switch d := message.Diagnostic; {
		case message.Type == "planned_change" && message.Change.Action != "read":
			r.planned[message.Change.Resource.Addr] = message.Change.Action
		case message.Type == "apply_complete":
			r.ids[message.Hook.Resource.Addr] = message.Hook.ID
		case d.Severity == "error":
			r.errors = append(r.errors, d.Address+": "+d.Summary+" "+d.Detail)
		}
	}
	if err != nil && r.errors == nil {
		w.t.Fatalf("%s: %v\n%s", verb, err, output)
	}
	return r
}

// run is try for a command that must succeed.
func (w *workspace) run(verb string, args ...string) result {
	w.t.Helper()
	r := w.try(verb, args...)
	if r.errors != nil {
		w.t.Fatalf("%s failed:\n%s", verb, strings.Join(r.errors, "\n"))
	}
	return r
}

// expect runs a command that must succeed, and whose plan must be exactly as wanted.
func (w *workspace) expect(want actions, verb string, args ...string) result {
	w.t.Helper()
	r := w.run(verb, args...)
	if diff := cmp.Diff(want, r.planned, cmpopts.EquateEmpty()); diff != "" {
		var readable []byte // only the plan for people names the arguments that differ
		if verb == "plan" {
			readable, _ = w.command(append([]string{"plan", "-no-color"}, args...)...).CombinedOutput()
		}
		w.t.Fatalf("%s %s (-want +got):\n%s%s", verb, args, diff, readable)
	}
	return r
}

// providerDir finds the AWS provider in the filesystem mirror that .ci/tools names.
func providerDir(t *testing.T) string {
	t.Helper()
	found, _ := filepath.Glob(filepath.Join(os.Getenv("TERRAFORM_PLUGINS"), "*/hashicorp/aws/*/*")) // the pattern is well formed
	if len(found) == 0 {
		t.Fatal("TERRAFORM_PLUGINS holds no AWS provider; run this suite through .ci/run, which installs it")
	}
	return found[0]
}

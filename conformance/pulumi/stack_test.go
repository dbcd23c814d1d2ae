//go:build pulumi

// Package pulumi runs a real Pulumi engine, with the Terraform AWS provider bridged in, against the binary.
// The script named run builds the tools and starts it.
package pulumi

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/fake-emr/fake-emr/internal/testbin"
)

// stack is a copy of the program in testdata, with a Pulumi home and a backend of its own.
type stack struct {
	t   *testing.T
	dir string
	env []string
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newStack(t *testing.T, url string) *stack {
	t.Helper()
	s := &stack{t: t, dir: t.TempDir()}
	must(t, os.CopyFS(s.dir, os.DirFS("testdata")))
	s.env = append(testbin.Environment(url), "PULUMI_HOME="+t.TempDir(), "PULUMI_BACKEND_URL=file://"+t.TempDir(), "PULUMI_CONFIG_PASSPHRASE=",
		"PULUMI_ENABLE_STREAMING_JSON_PREVIEW=true",
		// These keep Pulumi from calling its own services.
		"PULUMI_API="+url, "PULUMI_SKIP_UPDATE_CHECK=true", "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=true",
		"PULUMI_DISABLE_REGISTRY_RESOLVE=true", "PULUMI_ENABLE_AUTOMATIC_AGENT_SIGNUP=false")

	found, _ := filepath.Glob(filepath.Join(os.Getenv("TERRAFORM_PLUGINS"), "*/hashicorp/aws/*/*/terraform-provider-aws*")) // the pattern is well formed
	if len(found) == 0 {
		t.Fatal("TERRAFORM_PLUGINS holds no AWS provider; start this suite with conformance/pulumi/run")
	}
	provider := filepath.Join(s.dir, "terraform-provider-aws") // the bridge takes the package's name from the file's
	must(t, os.Symlink(found[0], provider))

	s.run("plugin", "install", "resource", "terraform-provider", "1.0.0", "--file", testbin.Tool(t, "pulumi-resource-terraform-provider"))
	// This version of the YAML host cannot link a package, but by then all that it needs has been written.
	_, stderr, err := s.try("package", "add", "terraform-provider@1.0.0", "--", provider,
		"--include", "aws_emr_cluster,aws_emr_instance_group,aws_emr_instance_fleet,aws_emrserverless_application")
	if err != nil && !bytes.Contains(stderr, []byte("Link not implemented")) {
		t.Fatalf("package add: %v\n%s", err, stderr)
	}
	s.run("stack", "init", "test")
	return s
}

// try runs Pulumi in a session of its own, and then ends the providers that it leaves behind.
func (s *stack) try(args ...string) (stdout, stderr []byte, err error) {
	s.t.Helper()
	var out, errs bytes.Buffer
	cmd := exec.CommandContext(s.t.Context(), testbin.Tool(s.t, "pulumi"), append([]string{"--non-interactive"}, args...)...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = s.dir, s.env, &out, &errs
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // each plugin makes its own process group, so one group would not hold them
	began := time.Now()
	must(s.t, cmd.Start())
	err = cmd.Wait()
	left, _ := exec.Command(testbin.Tool(s.t, "pgrep"), "-s", strconv.Itoa(cmd.Process.Pid)).Output() // it fails if there are none
	for id := range strings.FieldsSeq(string(left)) {
		pid, err := strconv.Atoi(id)
		must(s.t, err)
		_ = syscall.Kill(pid, syscall.SIGKILL) // it may have ended since
	}
	s.t.Logf("pulumi %s: %s", args[0], time.Since(began).Round(time.Second))
	return out.Bytes(), errs.Bytes(), err
}

func (s *stack) run(args ...string) []byte {
	s.t.Helper()
	stdout, stderr, err := s.try(args...)
	if err != nil {
		s.t.Fatalf("pulumi %s: %v\n%s%s", args, err, stdout, stderr)
	}
	return stdout
}

// expect runs a deployment, and checks from the engine's events what it did with each AWS resource, by name.
func (s *stack) expect(want map[string]string, args ...string) {
	s.t.Helper()
	got := map[string]string{}
	for events := json.NewDecoder(bytes.NewReader(s.run(append(args, "--json")...))); events.More(); {
		var event struct {
			ResOutputsEvent struct {
				Metadata struct{ Op, URN, Type string }
			}
		}
		must(s.t, events.Decode(&event))
		if step := event.ResOutputsEvent.Metadata; strings.HasPrefix(step.Type, "aws:") {
			got[step.URN[strings.LastIndex(step.URN, ":")+1:]] = step.Op
		}
	}
	check(s.t, "pulumi "+args[0], want, got)
}

// resource is an entry in the stack's state.
type resource struct {
	URN, ID string
	Outputs struct{ Tags map[string]string }
}

// state returns the stack's AWS resources by name.
func (s *stack) state() map[string]resource {
	s.t.Helper()
	var export struct {
		Deployment struct{ Resources []resource }
	}
	must(s.t, json.Unmarshal(s.run("stack", "export"), &export))
	resources := map[string]resource{}
	for _, r := range export.Deployment.Resources {
		if parts := strings.Split(r.URN, "::"); strings.HasPrefix(parts[2], "aws:") {
			resources[parts[3]] = r
		}
	}
	return resources
}

func check[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

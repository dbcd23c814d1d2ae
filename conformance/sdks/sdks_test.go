//go:build clients

// Package sdks drives the real binary through boto3, the AWS CLI and the JavaScript SDK, which are
// given nothing but the environment.
package sdks

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/fake-emr/fake-emr/internal/testbin"
)

func command(t *testing.T, url, tool string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testbin.Tool(t, tool), args...)
	cmd.Env = append(testbin.Environment(url), "PYTHONDONTWRITEBYTECODE=1", "PYTEST_ADDOPTS=-q -p no:cacheprovider", "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1")
	return cmd
}

func pass(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
}

func serve(t *testing.T) (url string) {
	t.Helper()
	return testbin.Start(t, "--data-dir", t.TempDir()).URL
}

func TestBoto3(t *testing.T) {
	t.Parallel()
	pass(t, command(t, serve(t), "pytest", "test_boto3.py"))
}

func TestJavaScript(t *testing.T) {
	t.Parallel()
	pass(t, command(t, serve(t), "node", "--test", "sdk.test.js"))
}

func TestPytestExample(t *testing.T) {
	t.Parallel()
	binary, err := testbin.Binary()
	if err != nil {
		t.Fatal(err)
	}
	// Nothing listens on port 0: exec must replace the endpoint.
	cmd := command(t, "http://127.0.0.1:0", binary, "exec", "--", testbin.Tool(t, "pytest"))
	cmd.Dir = filepath.Join(testbin.Root(), "examples", "pytest")
	pass(t, cmd)
}

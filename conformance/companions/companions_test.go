//go:build clients

// Package companions drives EC2 through boto3, and IAM through the AWS CLI.
package companions

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fake-emr/fake-emr/internal/testbin"
)

func output(t *testing.T, url, tool string, args ...string) []byte {
	t.Helper()
	config := filepath.Join(t.TempDir(), "config") // create-default-roles writes to it
	cmd := exec.CommandContext(t.Context(), testbin.Tool(t, tool), args...)
	cmd.Env, cmd.Stderr = append(testbin.Environment(url), "PYTHONDONTWRITEBYTECODE=1", "AWS_CONFIG_FILE="+config), t.Output()
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", tool, err, out)
	}
	return out
}

func TestEC2ThroughBoto3(t *testing.T) {
	t.Parallel()
	output(t, testbin.Start(t, "--in-memory").URL, "pytest", "-q", "-p", "no:cacheprovider", "test_ec2.py")
}

func TestCreateDefaultRoles(t *testing.T) {
	t.Parallel()
	url := testbin.Start(t, "--in-memory").URL
	// The CLI takes EMR's service principal from the endpoint's name, by a pattern that this fits.
	endpoint := strings.Replace(url, "127.0.0.1", "localhost", 1) + "/elasticmapreduce/amazonaws.com"
	for _, want := range [][]string{{"EMR_EC2_DefaultRole", "EMR_DefaultRole", "EMR_AutoScaling_DefaultRole"}, nil} {
		var created []string
		roles := output(t, url, "aws", "emr", "create-default-roles", "--endpoint-url", endpoint, "--query", "[].Role.RoleName")
		if err := json.Unmarshal(roles, &created); err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(created, want) {
			t.Errorf("created %q, want %q", created, want)
		}
	}
	trusted := output(t, url, "aws", "iam", "get-role", "--role-name", "EMR_DefaultRole", "--query", "Role.AssumeRolePolicyDocument.Statement[0].Principal.Service")
	if !strings.Contains(string(trusted), `"elasticmapreduce.amazonaws.com"`) {
		t.Errorf("EMR_DefaultRole trusts %s", trusted)
	}
}

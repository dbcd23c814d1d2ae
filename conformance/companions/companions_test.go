//go:build clients

// Package companions drives EC2 through boto3, and IAM through the AWS CLI.
package companions

import (
	"encoding/json"
	"os/exec"
	"slices"
	"testing"

	"github.com/fake-emr/fake-emr/internal/testbin"
)

func output(t *testing.T, url, tool string, args ...string) []byte {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testbin.Tool(t, tool), args...)
	cmd.Env, cmd.Stderr = append(testbin.Environment(url), "PYTHONDONTWRITEBYTECODE=1"), t.Output()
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
	for _, want := range [][]string{{"EMR_EC2_DefaultRole", "EMR_DefaultRole", "EMR_AutoScaling_DefaultRole"}, nil} {
		var created []string
		if err := json.Unmarshal(output(t, url, "aws", "emr", "create-default-roles", "--query", "[].Role.RoleName"), &created); err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(created, want) {
			t.Errorf("created %q, want %q", created, want)
		}
	}
}

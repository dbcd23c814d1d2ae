package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fake-emr/fake-emr/internal/handlers"
)

// clientEnvironment points AWS clients, and fake-emr's own subcommands, at a server. It keeps the user's region.
func clientEnvironment(url, account, secretKey string) []string {
	region := cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"), handlers.DefaultRegion)
	account = cmp.Or(account, handlers.DefaultAccount)
	return []string{
		"AWS_ENDPOINT_URL=" + url,
		"AWS_ACCESS_KEY_ID=" + account,
		"AWS_SECRET_ACCESS_KEY=" + cmp.Or(secretKey, "fake-emr"),
		"AWS_REGION=" + region,
		"AWS_DEFAULT_REGION=" + region,
		"AWS_EC2_METADATA_DISABLED=true",
		"AWS_IGNORE_CONFIGURED_ENDPOINT_URLS=false",
		"FAKE_EMR_URL=" + url,
		"FAKE_EMR_ACCOUNT=" + account,
		"FAKE_EMR_SECRET_KEY=" + secretKey,
	}
}

// overriding lists the variables that would win over clientEnvironment, and so send a request, or
// real credentials, somewhere else.
func overriding() []string {
	return []string{
		"AWS_PROFILE", "AWS_DEFAULT_PROFILE", "AWS_SESSION_TOKEN", "AWS_SECURITY_TOKEN", "AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_ROLE_ARN",
		"AWS_ENDPOINT_URL_EMR", "AWS_ENDPOINT_URL_EMR_SERVERLESS", "AWS_ENDPOINT_URL_CLOUDCONTROL", "AWS_ENDPOINT_URL_CLOUDFORMATION",
		"AWS_ENDPOINT_URL_STS", "AWS_ENDPOINT_URL_IAM", "AWS_ENDPOINT_URL_EC2",
	}
}

func envCommand() *cobra.Command {
	var format string
	command := remoteCommand("env", "Print the environment that points AWS clients at a running server", 0, 0, func(r *remote, _ []string) error {
		if format != "sh" && format != "dotenv" {
			return fmt.Errorf("--format is sh or dotenv, not %q", format)
		}
		if err := r.checkHealth(); err != nil {
			return err
		}
		if format == "sh" {
			fmt.Println("unset", strings.Join(overriding(), " "))
		}
		for _, variable := range clientEnvironment(r.client().URL, r.Account, r.SecretKey) {
			if name, value, _ := strings.Cut(variable, "="); format == "sh" {
				variable = "export " + name + "='" + strings.ReplaceAll(value, "'", `'\''`) + "'"
			}
			fmt.Println(variable)
		}
		return nil
	})
	command.Flags().StringVar(&format, "format", "sh", "sh, for eval; or dotenv, for GITHUB_ENV and docker --env-file")
	return command
}

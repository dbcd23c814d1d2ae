package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"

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

type envCommand struct {
	remote `embed:""`
	Format string `default:"sh" enum:"sh,dotenv" env:"-" help:"sh, for eval; or dotenv, for GITHUB_ENV and docker --env-file."`
}

func (c *envCommand) Run() error {
	if err := c.call("GET", "health", nil, nil); err != nil {
		return err
	}
	if c.Format == "sh" {
		fmt.Println("unset", strings.Join(overriding(), " "))
	}
	for _, variable := range clientEnvironment(c.client().URL, c.Account, c.SecretKey) {
		if name, value, _ := strings.Cut(variable, "="); c.Format == "sh" {
			variable = "export " + name + "='" + strings.ReplaceAll(value, "'", `'\''`) + "'"
		}
		fmt.Println(variable)
	}
	return nil
}

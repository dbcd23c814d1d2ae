// Package sts serves the part of STS that clients call before they call EMR.
package sts

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/fake-emr/fake-emr/internal/apierr"
	"github.com/fake-emr/fake-emr/internal/handlers"
	"github.com/fake-emr/fake-emr/internal/handlers/iam"
	"github.com/fake-emr/fake-emr/internal/wire"
)

// Service returns STS.
func Service() *handlers.Service {
	return &handlers.Service{
		Name: "sts", Title: "STS", Version: "2011-06-15", Companion: true,
		Protocol:   &wire.Query{Namespace: "https://sts.amazonaws.com/doc/2011-06-15/"},
		Operations: []handlers.Operation{handlers.Op(getCallerIdentity), handlers.Op(assumeRole)},
	}
}

type getCallerIdentityInput struct{}

type callerIdentity struct {
	Arn     string
	UserID  string `xml:"UserId"`
	Account string
}

func getCallerIdentity(c *handlers.Call, _ *getCallerIdentityInput) (*callerIdentity, error) {
	return &callerIdentity{Arn: c.Caller(), UserID: c.Account, Account: c.Account}, nil
}

type assumeRoleInput struct {
	RoleArn         string `query:",required" range:"20..2048"`
	RoleSessionName string `query:",required" range:"2..64" pattern:"[\\w+=,.@-]*"`
	DurationSeconds int32  `range:"900..43200"`
	SourceIdentity  string
}

type assumedRole struct {
	AccessKey      string    `xml:"Credentials>AccessKeyId"`
	Secret         string    `xml:"Credentials>SecretAccessKey"`
	Token          string    `xml:"Credentials>SessionToken"`
	Expiration     time.Time `xml:"Credentials>Expiration"`
	ID             string    `xml:"AssumedRoleUser>AssumedRoleId"`
	Arn            string    `xml:"AssumedRoleUser>Arn"`
	SourceIdentity string    `xml:",omitempty"`
}

// assumeRole returns credentials that select the role's account.
func assumeRole(c *handlers.Call, in *assumeRoleInput) (*assumedRole, error) {
	role, err := arn.Parse(in.RoleArn)
	if err != nil {
		return nil, apierr.New(http.StatusBadRequest, "ValidationError", "%s is invalid", in.RoleArn)
	}
	exists := role.Service == "iam" && handlers.IsAccount(role.AccountID) && strings.HasPrefix(role.Resource, "role/")
	if exists && c.ChecksAccount() && role.AccountID == c.Account { // a request sees no account but its own
		_, exists = iam.Role(c.Tx, in.RoleArn)
	}
	if !exists {
		return nil, apierr.New(http.StatusForbidden, "AccessDenied",
			"User: %s is not authorized to perform: sts:AssumeRole on resource: %s", c.Caller(), in.RoleArn)
	}
	name := role.Resource[strings.LastIndexByte(role.Resource, '/')+1:]
	role.Service, role.Resource = "sts", "assumed-role/"+name+"/"+in.RoleSessionName
	return &assumedRole{
		AccessKey: role.AccountID, Secret: cmp.Or(c.SecretKey, "fake-emr"), Token: "fake-emr",
		// Clients compare this with their own clock, so it is not simulated time.
		Expiration: time.Now().UTC().Truncate(time.Second).Add(time.Duration(cmp.Or(in.DurationSeconds, 3600)) * time.Second),
		ID:         iam.RoleID(c.Tx, in.RoleArn) + ":" + in.RoleSessionName, Arn: role.String(), SourceIdentity: in.SourceIdentity,
	}, nil
}

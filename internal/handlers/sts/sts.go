// Package sts serves the part of STS that clients call before they call EMR.
package sts

import (
	"github.com/fake-emr/fake-emr/internal/handlers"
	"github.com/fake-emr/fake-emr/internal/wire"
)

// Service returns STS.
func Service() *handlers.Service {
	return &handlers.Service{
		Name: "sts", Title: "STS", Version: "2011-06-15", Companion: true,
		Protocol:   &wire.Query{Namespace: "https://sts.amazonaws.com/doc/2011-06-15/"},
		Operations: []handlers.Operation{handlers.Op(getCallerIdentity)},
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

package server

import (
	"github.com/fake-emr/fake-emr/internal/handlers"
	"github.com/fake-emr/fake-emr/internal/handlers/ec2"
	"github.com/fake-emr/fake-emr/internal/handlers/emr"
	"github.com/fake-emr/fake-emr/internal/handlers/iam"
	"github.com/fake-emr/fake-emr/internal/handlers/sts"
)

// companions returns the services that EMR configurations need beside EMR.
func companions() []*handlers.Service {
	return []*handlers.Service{sts.Service(), iam.Service(), ec2.Service(emr.UsesNetwork)}
}

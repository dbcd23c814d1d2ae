package emr

import (
	"cmp"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"

	"github.com/fake-emr/fake-emr/internal/apierr"
	"github.com/fake-emr/fake-emr/internal/engine"
	"github.com/fake-emr/fake-emr/internal/handlers"
	"github.com/fake-emr/fake-emr/internal/lifecycle"
	"github.com/fake-emr/fake-emr/internal/lifecycle/cluster"
)

// AppUI is a cluster's persistent application UI. Its URL opens the cluster in the console.
type AppUI struct {
	lifecycle.Row
	ClusterID string
	Profiler  types.ProfilerType
	Tags      []types.Tag
	Attached  lifecycle.Time
}

// Kind implements lifecycle.Resource.
func (*AppUI) Kind() string { return "persistent-app-ui" }

func createPersistentAppUI(c *call, in *emr.CreatePersistentAppUIInput) (*emr.CreatePersistentAppUIOutput, error) {
	target, err := arn.Parse(*in.TargetResourceArn)
	if err != nil {
		return nil, apierr.Validation("'%s' is not valid.", *in.TargetResourceArn)
	}
	id, isCluster := strings.CutPrefix(target.Resource, "cluster/")
	if !isCluster {
		return nil, apierr.InvalidRequest("Invalid input request")
	}
	k, ok := engine.Get[*cluster.Cluster](c.Tx, id)
	if !ok || k.ARN(c.Env) != *in.TargetResourceArn {
		return nil, apierr.Validation("Cluster id is not valid.")
	}
	if err := checkTags(nil, in.Tags, apierr.InvalidRequest); err != nil {
		return nil, err
	}
	ui := &AppUI{ClusterID: k.ID, Profiler: in.ProfilerType, Tags: in.Tags, Attached: c.Now.Add(c.Timing.Start)}
	c.Add(ui, k)
	ui.ID = c.IDs.EMR("p-", ui.Seq, 0)
	return &emr.CreatePersistentAppUIOutput{PersistentAppUIId: &ui.ID, RuntimeRoleEnabledCluster: &k.RuntimeRoles}, nil
}

func findAppUI(c *call, id *string) (*AppUI, error) {
	ui, ok := engine.Get[*AppUI](c.Tx, *id)
	if !ok {
		return nil, relayed(c, "EMRProfilers", "PersistentAppUI with ID '%s' does not exist", *id)
	}
	return ui, nil
}

func describePersistentAppUI(c *call, in *emr.DescribePersistentAppUIInput) (*emr.DescribePersistentAppUIOutput, error) {
	ui, err := findAppUI(c, in.PersistentAppUIId)
	if err != nil {
		return nil, err
	}
	status, modified := "CREATING", ui.Created
	if ui.Attached <= c.Now {
		status, modified = "ATTACHED", ui.Attached
	}
	kind := types.PersistentAppUIType(strings.TrimSuffix(string(cmp.Or(ui.Profiler, types.ProfilerTypeShs)), "UI")) // TEZUI is TEZ here
	return &emr.DescribePersistentAppUIOutput{PersistentAppUI: &types.PersistentAppUI{
		PersistentAppUIId: &ui.ID, PersistentAppUIStatus: &status, PersistentAppUITypeList: []types.PersistentAppUIType{kind},
		AuthorId: &c.Account, CreationTime: ui.Created.Ptr(), LastModifiedTime: modified.Ptr(), Tags: orEmpty(ui.Tags),
	}}, nil
}

func presignedURL(c *call, clusterID string) *string {
	token, _ := handlers.AuthToken(12 * time.Hour)
	return new(c.ConsoleURL(clusterID, "authToken="+token))
}

func getPersistentAppUIPresignedURL(c *call, in *emr.GetPersistentAppUIPresignedURLInput) (*emr.GetPersistentAppUIPresignedURLOutput, error) {
	switch id := *in.PersistentAppUIId; {
	case in.PersistentAppUIType == "":
		return nil, apierr.Validation("PersistentAppUIType is not valid.")
	case !strings.HasPrefix(id, "p-") || len(id) > len("p-")+13:
		return nil, apierr.Validation("ProfilerId is not valid.")
	}
	ui, err := findAppUI(c, in.PersistentAppUIId)
	if err != nil {
		return nil, err
	}
	out := &emr.GetPersistentAppUIPresignedURLOutput{PresignedURLReady: new(ui.Attached <= c.Now)}
	if *out.PresignedURLReady {
		out.PresignedURL = presignedURL(c, ui.ClusterID)
	}
	return out, nil
}

func getOnClusterAppUIPresignedURL(c *call, in *emr.GetOnClusterAppUIPresignedURLInput) (*emr.GetOnClusterAppUIPresignedURLOutput, error) {
	k, err := findCluster(c, in.ClusterId, asValidation)
	if err != nil {
		return nil, err
	}
	if k.Ending() {
		return nil, apierr.Validation("A presigned URL can only be created for an active cluster.")
	}
	return &emr.GetOnClusterAppUIPresignedURLOutput{PresignedURLReady: new(true), PresignedURL: presignedURL(c, k.ID)}, nil
}

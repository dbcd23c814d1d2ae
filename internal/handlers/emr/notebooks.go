package emr

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"

	"github.com/fake-emr/fake-emr/internal/apierr"
	"github.com/fake-emr/fake-emr/internal/engine"
	"github.com/fake-emr/fake-emr/internal/handlers"
	"github.com/fake-emr/fake-emr/internal/lifecycle/cluster"
)

func startNotebookExecution(c *call, in *emr.StartNotebookExecutionInput) (*emr.StartNotebookExecutionOutput, error) {
	k, ok := engine.Get[*cluster.Cluster](c.Tx, *in.ExecutionEngine.Id)
	switch {
	case !ok: // AWS prints the id of the cluster that it found
		return nil, apierr.Validation("The EMR cluster Id null is not available")
	case !k.Up():
		return nil, apierr.Validation("The EMR cluster Id %s is not available", k.ID)
	case in.NotebookS3Location == nil && (given(in.EditorId) == nil || given(in.RelativePath) == nil):
		return nil, editorError(c, "Either EditorId and RelativePath, or NotebookS3Location, must be specified.")
	}
	if err := checkTags(nil, in.Tags, apierr.InvalidRequest); err != nil {
		return nil, err
	}
	in.ExecutionEngine.Type = cmp.Or(in.ExecutionEngine.Type, types.ExecutionEngineTypeEmr)
	return &emr.StartNotebookExecutionOutput{NotebookExecutionId: &k.StartNotebook(c.Env, in).ID}, nil
}

func findNotebook(c *call, id *string) (*cluster.Notebook, error) {
	n, ok := engine.Get[*cluster.Notebook](c.Tx, *id)
	if !ok {
		return nil, editorError(c, "Execution does not exist")
	}
	return n, nil
}

func describeNotebookExecution(c *call, in *emr.DescribeNotebookExecutionInput) (*emr.DescribeNotebookExecutionOutput, error) {
	n, err := findNotebook(c, in.NotebookExecutionId)
	if err != nil {
		return nil, err
	}
	n.Look(c.Env)
	c.Settle()
	s := n.Spec
	out := &types.NotebookExecution{
		NotebookExecutionId: &n.ID, Arn: new(c.ARN("elasticmapreduce", "notebook-execution/"+n.ID)), Status: types.NotebookExecutionStatus(n.State),
		StartTime: n.Created.Ptr(), EndTime: n.Ended.Ptr(), LastStateChangeReason: given(&n.Why),
		NotebookExecutionName: s.NotebookExecutionName, EditorId: s.EditorId, ExecutionEngine: s.ExecutionEngine, NotebookParams: s.NotebookParams,
		EnvironmentVariables: s.EnvironmentVariables, NotebookInstanceSecurityGroupId: s.NotebookInstanceSecurityGroupId, Tags: orEmpty(s.Tags),
		NotebookS3Location: (*types.NotebookS3LocationForOutput)(s.NotebookS3Location), OutputNotebookFormat: s.OutputNotebookFormat,
		OutputNotebookS3Location: (*types.OutputNotebookS3LocationForOutput)(s.OutputNotebookS3Location),
	}
	if to := s.OutputNotebookS3Location; to != nil && n.State == cluster.Finished {
		file := path.Base(aws.ToString(cmp.Or(s.RelativePath, cmp.Or(s.NotebookS3Location, &types.NotebookS3LocationFromInput{}).Key)))
		if s.OutputNotebookFormat == types.OutputNotebookFormatHtml {
			file = strings.TrimSuffix(file, ".ipynb") + ".html"
		}
		out.OutputNotebookURI = new("s3://" + path.Join(aws.ToString(to.Bucket), aws.ToString(to.Key), n.ID, file))
	}
	return &emr.DescribeNotebookExecutionOutput{NotebookExecution: out}, nil
}

func listNotebookExecutions(c *call, in *emr.ListNotebookExecutionsInput) (*emr.ListNotebookExecutionsOutput, error) {
	query := engine.Query[*cluster.Notebook]{From: in.From, To: in.To, Marker: in.Marker, Keep: func(n *cluster.Notebook) bool {
		return (given(in.EditorId) == nil || *in.EditorId == aws.ToString(n.Spec.EditorId)) &&
			(given(in.ExecutionEngineId) == nil || *in.ExecutionEngineId == *n.Spec.ExecutionEngine.Id)
	}}
	if in.From == nil { // the API's default
		query.From = c.Now.AddMinutes(-30 * 24 * 60).Ptr()
	}
	if in.Status != "" {
		if !slices.Contains(in.Status.Values(), in.Status) {
			return nil, editorError(c, "Invalid Execution Status: %.256s", in.Status)
		}
		query.Facets = []string{string(in.Status)}
	}
	notebooks, next, err := page(c, query)
	return &emr.ListNotebookExecutionsOutput{Marker: next, NotebookExecutions: handlers.Map(notebooks, func(n *cluster.Notebook) types.NotebookExecutionSummary {
		return types.NotebookExecutionSummary{
			NotebookExecutionId: &n.ID, Status: types.NotebookExecutionStatus(n.State), StartTime: n.Created.Ptr(), EndTime: n.Ended.Ptr(),
			NotebookExecutionName: n.Spec.NotebookExecutionName, EditorId: n.Spec.EditorId, ExecutionEngineId: n.Spec.ExecutionEngine.Id,
			NotebookS3Location: (*types.NotebookS3LocationForOutput)(n.Spec.NotebookS3Location),
		}
	})}, err
}

func stopNotebookExecution(c *call, in *emr.StopNotebookExecutionInput) (*emr.StopNotebookExecutionOutput, error) {
	n, err := findNotebook(c, in.NotebookExecutionId)
	if err != nil {
		return nil, err
	}
	if !n.Stoppable() {
		return nil, editorError(c, "Unable to stop Execution because it is in %s state.", n.State)
	}
	n.Stop(c.Env)
	return &emr.StopNotebookExecutionOutput{}, nil
}

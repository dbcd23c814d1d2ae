package emr

import (
	"cmp"
	"math"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/fake-emr/fake-emr/internal/apierr"
	"github.com/fake-emr/fake-emr/internal/engine"
	"github.com/fake-emr/fake-emr/internal/lifecycle"
	"github.com/fake-emr/fake-emr/internal/lifecycle/cluster"
)

const endedMessage = "A job flow that is shutting down, terminated, or finished may not be modified."

// AWS words an unknown cluster in several ways, by operation. Each of these is one of them.
type unknownCluster func(c *call, id string) error

func asInvalidRequest(c *call, id string) error {
	if strings.HasPrefix(id, "arn:") {
		return apierr.Validation("clusterId '%s' is not valid.", id)
	}
	code := "MalformedClusterId"
	if minted(c, id) {
		code = "NoSuchCluster"
	}
	return apierr.InvalidRequest("Cluster id '%.256s' is not valid.", id).WithCode(code)
}

func asValidation(_ *call, id string) error {
	return apierr.Validation("Cluster id '%.256s' is not valid.", id)
}

func asJobFlow(c *call, id string) error {
	if minted(c, id) {
		return apierr.Validation("Specified job flow ID does not exist.")
	}
	return apierr.Validation("Specified job flow ID not valid.")
}

// minted reports whether the account ever issued the id. AWS tells a real id that is gone, or in
// another region, from a made-up one.
func minted(c *call, id string) bool {
	seq, ok := c.IDs.Owner(id)
	return ok && seq <= c.IDs.Last
}

func findCluster(c *call, id *string, unknown unknownCluster) (*cluster.Cluster, error) {
	if id == nil {
		return nil, unknown(c, "null")
	}
	found, ok := engine.Get[*cluster.Cluster](c.Tx, *id)
	if !ok {
		return nil, unknown(c, *id)
	}
	return found, nil
}

// findLiveCluster is findCluster for a change, which a cluster that is ending refuses.
func findLiveCluster(c *call, id *string, unknown unknownCluster) (*cluster.Cluster, error) {
	found, err := findCluster(c, id, unknown)
	if err == nil && found.Ending() {
		return nil, apierr.Validation(endedMessage)
	}
	return found, err
}

func findClusters(c *call, ids []string, unknown unknownCluster) ([]*cluster.Cluster, error) {
	if len(ids) == 0 {
		return nil, apierr.Validation("The JobFlowId list cannot be empty")
	}
	clusters := make([]*cluster.Cluster, len(ids))
	for i := range ids {
		var err error
		if clusters[i], err = findCluster(c, &ids[i], unknown); err != nil {
			return nil, err
		}
	}
	return clusters, nil
}

// findGroup returns a group and its cluster. If a cluster is named too, it must be that one.
// A group id that was never issued is reported before the cluster id.
func findGroup(c *call, clusterID, groupID *string) (*cluster.Cluster, *cluster.Pool, error) {
	unknown := apierr.Validation("Instance group id '%s' is not valid.", aws.ToString(groupID))
	seq, _ := c.IDs.Owner(aws.ToString(groupID))
	owner, ok := engine.Get[*cluster.Cluster](c.Tx, c.IDs.EMR("j-", seq, 0))
	if !ok || owner.UsesFleets() || owner.PoolByID(*groupID) == nil {
		return nil, nil, unknown
	}
	if named, err := findCluster(c, cmp.Or(clusterID, &owner.ID), asValidation); err != nil {
		return nil, nil, err
	} else if named != owner {
		return nil, nil, unknown
	}
	return owner, owner.PoolByID(*groupID), nil
}

// UsesNetwork reports whether a live cluster of the current region uses a subnet or security group.
func UsesNetwork(tx *engine.Tx, id string) bool {
	return engine.Count[*cluster.Cluster](tx, cluster.UsingNetwork+id) > 0
}

func badMarker() error {
	return apierr.InvalidRequest("The marker is not valid.").WithCode("MalformedMarker")
}

func page[T lifecycle.Resource](c *call, q engine.Query[T]) ([]T, *string, error) {
	q.Limit = cmp.Or(q.Limit, pageSize)
	items, next, ok := engine.Page(c.Tx, q)
	if !ok {
		return nil, nil, badMarker()
	}
	return items, next, nil
}

func pageOf[T any](scope engine.Scope, list []T, marker *string, limit int) ([]T, *string, error) {
	items, next, ok := engine.PageOf(scope, list, marker, limit)
	if !ok {
		return nil, nil, badMarker()
	}
	return items, next, nil
}

// count returns a number as the API carries it.
func count(n int) *int32 { return new(int32(min(n, math.MaxInt32))) }

// orEmpty makes a list that AWS always sends non-nil.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// given returns a string member unless it is empty. Terraform sends "" for what is not set.
func given(s *string) *string {
	if aws.ToString(s) == "" {
		return nil
	}
	return s
}

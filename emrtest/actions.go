package emrtest

import (
	"net/http"

	"github.com/fake-emr/fake-emr/internal/control"
)

// Release lifts a resource's hold. On a cluster it also lifts shortages, and the holds of its groups and fleets.
func (s *Server) Release(id string) {
	s.t.Helper()
	s.post(control.ResourcePath(id, "release"), nil)
}

// Finish makes a step, job run or notebook execution succeed now, or as soon as its turn comes.
func (s *Server) Finish(id string) {
	s.t.Helper()
	s.post(control.ResourcePath(id, "finish"), nil)
}

// Fail makes a step, job run or notebook execution fail now, or as soon as its turn comes.
func (s *Server) Fail(id string, exitCode int, message string) {
	s.t.Helper()
	s.post(control.ResourcePath(id, "fail"), control.Failure{ExitCode: exitCode, Message: message})
}

func (s *Server) lose(clusterID, action string, nodes control.Nodes) []string {
	s.t.Helper()
	return call[control.Lost](s, http.MethodPost, control.ResourcePath(clusterID, action), nodes).Instances
}

// ReclaimSpot takes back the named Spot instances of a cluster, or all of them, and returns their EC2 ids.
func (s *Server) ReclaimSpot(clusterID string, instanceIDs ...string) []string {
	s.t.Helper()
	return s.lose(clusterID, "reclaim", control.Nodes{Instances: instanceIDs})
}

// KillNodes makes instances of a cluster fail.
func (s *Server) KillNodes(clusterID string, instanceIDs ...string) {
	s.t.Helper()
	s.lose(clusterID, "kill", control.Nodes{Instances: instanceIDs})
}

// KillPrimary makes a primary node of a cluster fail, and returns its EC2 id.
func (s *Server) KillPrimary(clusterID string) string {
	s.t.Helper()
	return s.lose(clusterID, "kill", control.Nodes{Primary: true})[0]
}

// MarkUnhealthy makes core or task instances unhealthy, as a full disk would. They are replaced
// once the cluster has unhealthy node replacement on.
func (s *Server) MarkUnhealthy(clusterID string, instanceIDs ...string) {
	s.t.Helper()
	s.lose(clusterID, "unhealthy", control.Nodes{Instances: instanceIDs})
}

// SetLoad sets the demand or metrics that a cluster's scaling policies react to.
func (s *Server) SetLoad(clusterID string, load Load) {
	s.t.Helper()
	call[struct{}](s, http.MethodPut, control.ResourcePath(clusterID, "load"), load)
}

// ClearLoad lets a cluster's demand follow its steps again.
func (s *Server) ClearLoad(clusterID string) {
	s.t.Helper()
	call[struct{}](s, http.MethodDelete, control.ResourcePath(clusterID, "load"), nil)
}

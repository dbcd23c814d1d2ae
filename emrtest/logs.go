package emrtest

import (
	"context"
	"io"
	"net/http"
	"net/url"

	"github.com/fake-emr/fake-emr/internal/control"
)

// Stream is one of the logs of a step or job run.
type Stream string

// The streams. Controller has the command and how it ended.
const (
	Stdout     Stream = "stdout"
	Stderr     Stream = "stderr"
	Controller Stream = "controller"
)

// Logs returns what the latest attempt of a step or job run has logged so far. Reading it finishes nothing.
func (s *Server) Logs(id string, stream Stream) string {
	s.t.Helper()
	body, err := s.control.Open(context.Background(), http.MethodGet, control.ResourcePath(id, "logs")+"?stream="+url.QueryEscape(string(stream)), nil)
	check(s.t, err)
	defer body.Close()
	text, err := io.ReadAll(body)
	check(s.t, err)
	return string(text)
}

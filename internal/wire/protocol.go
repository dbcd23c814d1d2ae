// Package wire speaks AWS's protocols: it decodes requests into the SDK's structs, checks them
// against the API models, and encodes replies and errors.
package wire

import (
	"net/http"
	"net/url"

	"github.com/fake-emr/fake-emr/internal/apierr"
)

// Request is what a protocol decodes.
type Request struct {
	Body []byte
	// Params holds a REST request's query, or a query request's form.
	Params url.Values
	Labels Labels
}

// Labels are the variable segments of a REST path. Unused ones have no name.
type Labels [2]struct{ Name, Value string }

// Reply is what a protocol needs, besides the output or error, to encode an answer.
type Reply struct {
	Operation, RequestID string
	// Buffer is spare room that an encoded body may use.
	Buffer []byte
}

// Protocol is one of AWS's wire formats.
type Protocol interface {
	ContentType() string
	// Decode fills the operation's input. Its errors are *apierr.Error.
	Decode(r Request, input any) error
	// Encode returns a body that shares no memory with the output.
	Encode(r Reply, output any) ([]byte, error)
	// EncodeError returns an error's body, and sets any headers that go with it.
	EncodeError(r Reply, header http.Header, e *apierr.Error) []byte
}

package handlers

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"reflect"
	"strconv"
	"sync"
	"time"

	"github.com/fake-emr/fake-emr/internal/apierr"
	"github.com/fake-emr/fake-emr/internal/engine"
	"github.com/fake-emr/fake-emr/internal/lifecycle"
	"github.com/fake-emr/fake-emr/internal/scenario"
	"github.com/fake-emr/fake-emr/internal/wire"
)

const (
	// MaxBody is the largest AWS request. AWS's own largest, 256 steps of 10,240 characters, is a third of it.
	MaxBody = 8 << 20
	// Only so many bodies past largeBody are held at once, which caps the memory that they take.
	largeBody, largeAtOnce = 64 << 10, 4
)

// exchange is one request on its way to a reply.
type exchange struct {
	*Router
	Identity
	w       http.ResponseWriter
	r       *http.Request
	began   time.Time
	traffic *traffic

	service *Service // nil if it is not served
	name    string   // of the operation, as the client gave it
	request wire.Request
	call    Call
	// makeRoom, if set, gives up the request's place among the large bodies.
	makeRoom func()

	headers [2]string // room for the reply's values

	fault     *scenario.Rule
	faultName string
}

func (rt *Router) begin(w http.ResponseWriter, r *http.Request) *exchange {
	id := Identify(r)
	return &exchange{
		Router: rt, Identity: id, traffic: rt.trafficOf(id.Account), w: w, r: r, began: time.Now(),
		call: Call{RequestID: lifecycle.UUID(rt.requests.Add(1)), Host: r.Host, SecretKey: rt.SecretKey, Upstream: rt.Upstream != nil},
	}
}

// Explain answers an AWS request with an error in its own protocol, without serving or logging it.
func (rt *Router) Explain(w http.ResponseWriter, r *http.Request, refusal *apierr.Error) {
	x := rt.begin(w, r)
	x.write(refusal.Status, x.encodeError(refusal))
}

// withBody reads the body, within its limits, and goes on.
func (x *exchange) withBody(next func()) {
	size := x.r.ContentLength
	if size > largeBody && size <= MaxBody || size < 0 {
		x.largeBodies <- struct{}{}
		x.makeRoom = sync.OnceFunc(func() { <-x.largeBodies })
		defer x.makeRoom()
	}
	var err error
	switch {
	case size > MaxBody:
		err = &http.MaxBytesError{}
	case size < 0:
		x.request.Body, err = io.ReadAll(http.MaxBytesReader(x.w, x.r.Body, MaxBody))
	case size > 0:
		x.request.Body = make([]byte, size)
		_, err = io.ReadFull(x.r.Body, x.request.Body)
	}
	if err == nil {
		next()
		return
	}
	x.request.Body = nil
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		x.fail(apierr.New(http.StatusRequestEntityTooLarge, "RequestEntityTooLargeException", "fake-emr: the request body is larger than %d MiB.", MaxBody>>20))
	} else {
		x.fail(apierr.New(http.StatusBadRequest, "IncompleteBody", "fake-emr: the request body did not arrive whole."))
	}
}

func (x *exchange) serve(op *Operation) {
	if op == nil {
		refusal := apierr.New(http.StatusBadRequest, "UnknownOperationException",
			"fake-emr does not serve the %s operation %.200q. Check the name against docs/operations.md; --upstream URL hands every service but EMR's to another emulator.", x.service.Title, x.name)
		refusal.Foreign = x.service.Partial
		x.fail(refusal)
		return
	}
	x.name = op.Name
	buffer, _ := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	body, err := x.run(op, *buffer)
	if err != nil {
		x.fail(err)
		return
	}
	if cap(body) <= maxPooled {
		*buffer = body
	}
	x.reply(http.StatusOK, body, nil)
}

const maxPooled = 256 << 10

// buffers holds room for replies and log lines.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

// run decodes and checks the input, applies it under the account's lock, and returns once any change is durable.
func (x *exchange) run(op *Operation, buffer []byte) (body []byte, err error) {
	region, ok := Region(x.Region)
	if !ok {
		return nil, apierr.New(http.StatusBadRequest, "InvalidSignatureException", "Credential should be scoped to a valid region.")
	}
	if err := x.throttle(op, region); err != nil {
		return nil, err
	}
	if op.polled {
		if body, err := x.recall(op, region, buffer); !errors.Is(err, errNotKnown) {
			return body, err
		}
	}
	input := reflect.New(op.Input).Interface()
	if err := x.service.Protocol.Decode(x.request, input); err != nil {
		return nil, err
	}
	if model := x.service.Model; model != nil {
		if err := model.Check(op.Name, input); err != nil {
			return nil, err
		}
	}
	apply := func(tx *engine.Tx) error {
		if err := x.injectFault(tx, input); err != nil {
			return err
		}
		x.call.Tx = tx
		output, err := op.run(&x.call, input)
		if err == nil {
			body, err = x.service.Protocol.Encode(wire.Reply{Operation: op.Name, RequestID: x.call.RequestID, Buffer: buffer}, output)
		}
		if err == nil && op.polled && x.call.until > tx.Now {
			x.remember(tx, op, body)
		}
		return err
	}
	if err = x.Engine.Do(x.Account, region, op.Name, apply); errors.Is(err, errDelayed) {
		x.delay()
		err = x.Engine.Do(x.Account, region, op.Name, apply)
	}
	return body, err
}

func (x *exchange) fail(err error) {
	refusal, ok := errors.AsType[*apierr.Error](err)
	if !ok { // the store has failed or is closing
		refusal = apierr.New(http.StatusServiceUnavailable, "ServiceUnavailable", "fake-emr: %v", err)
	}
	if refusal.Foreign && x.Upstream != nil {
		x.forward()
		return
	}
	x.reply(refusal.Status, x.encodeError(refusal), refusal)
}

func (x *exchange) encodeError(refusal *apierr.Error) []byte {
	return x.protocol().EncodeError(wire.Reply{Operation: x.name, RequestID: x.call.RequestID}, x.w.Header(), refusal)
}

func (x *exchange) reply(status int, body []byte, refusal *apierr.Error) {
	if x.fault != nil && x.fault.DropReply {
		x.record(0, refusal)
		panic(http.ErrAbortHandler) // net/http's way to close a connection unanswered
	}
	// The call is logged first, so a client that has its answer finds it in the log.
	x.record(status, refusal)
	x.write(status, body)
}

func (x *exchange) write(status int, body []byte) {
	x.headers = [2]string{x.protocol().ContentType(), x.call.RequestID}
	h := x.w.Header()
	h["Content-Type"], h["X-Amzn-Requestid"] = x.headers[:1:1], x.headers[1:]
	if len(body) > 2000 { // net/http counts a shorter one itself
		h.Set("Content-Length", strconv.Itoa(len(body)))
	}
	x.w.WriteHeader(status)
	_, _ = x.w.Write(body) // the client has gone, and the change stands
}

// forward hands the request to the upstream, with its body put back if that was read.
func (x *exchange) forward() {
	if x.request.Body != nil {
		x.r.Body = io.NopCloser(bytes.NewReader(x.request.Body))
	}
	recorder := &statusRecorder{ResponseWriter: x.w, x: x}
	x.Upstream.ServeHTTP(recorder, x.r)
}

// statusRecorder logs a forwarded call as its answer starts.
type statusRecorder struct {
	http.ResponseWriter
	x *exchange
}

func (s *statusRecorder) WriteHeader(status int) {
	if status >= http.StatusOK {
		s.x.service, s.x.faultName, s.x.request = nil, "upstream", wire.Request{}
		s.x.record(status, nil)
	}
	s.ResponseWriter.WriteHeader(status)
}

func (s *statusRecorder) Unwrap() http.ResponseWriter { return s.ResponseWriter }

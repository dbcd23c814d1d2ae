// Package handlers is the one path that every AWS request takes. Its subpackages hold the
// services, each a table of typed operations.
package handlers

import (
	"reflect"
	"strings"

	"github.com/fake-emr/fake-emr/internal/engine"
	"github.com/fake-emr/fake-emr/internal/lifecycle"
	"github.com/fake-emr/fake-emr/internal/wire"
)

// Service is one AWS API.
type Service struct {
	// Name is the service's signing name, such as elasticmapreduce.
	Name string
	// Title is its name in the docs.
	Title    string
	Protocol wire.Protocol
	// Target is the prefix of X-Amz-Target, for an AWS JSON service.
	Target string
	// Version is the Version parameter, for a query service. A service with neither is REST.
	Version string
	// Model, if set, checks every input.
	Model *wire.Model
	// Companion services are not EMR's, and give way to an upstream.
	Companion bool
	// Partial services have only what EMR needs, and leave their other operations to an upstream.
	Partial bool
	// Rate is the limit on all operations together, under --strict.
	Rate       Rate
	Operations []Operation
	// Kinds has a nil pointer of each type of resource that the service stores.
	Kinds []lifecycle.Resource
}

// Operation is one row of a service's table.
type Operation struct {
	Name string
	// Method and Path route a REST operation.
	Method, Path string
	// Rate is the operation's limit under --strict.
	Rate Rate
	// Input is the struct into which a request is decoded.
	Input reflect.Type

	run    func(*Call, any) (any, error)
	polled bool
}

// Rate is a token bucket. The zero Rate is unlimited.
type Rate struct {
	Burst     int
	PerSecond float64
}

// Op returns the operation that takes I, which must be named <Operation>Input (the first letter may
// be lower case). The handler runs
// under the account's lock and must check everything before it changes anything. Its output is
// encoded before the lock is released, so it may point into live state.
func Op[I, O any](handler func(*Call, *I) (*O, error)) Operation {
	input := reflect.TypeFor[I]()
	name := strings.TrimSuffix(input.Name(), "Input")
	return Operation{
		Name:  strings.ToUpper(name[:1]) + name[1:],
		Input: input,
		run: func(c *Call, in any) (any, error) {
			typed, _ := in.(*I)
			return handler(c, typed)
		},
	}
}

// At routes a REST operation.
func (o Operation) At(method, path string) Operation {
	o.Method, o.Path = method, path
	return o
}

// Limit sets the operation's rate limit.
func (o Operation) Limit(rate Rate) Operation {
	o.Rate = rate
	return o
}

// Call is one request, with its account locked.
type Call struct {
	*engine.Tx
	RequestID string
	// Host is the name by which the client reached this server.
	Host string
	// SecretKey is the server's, which the caller has proved, or empty.
	SecretKey string
	// Upstream says that roles and networks live in another emulator, where they cannot be looked up.
	Upstream bool

	until lifecycle.Time
}

// ChecksAccount reports whether roles, profiles and subnets must exist.
func (c *Call) ChecksAccount() bool { return c.Strict && !c.Upstream }

// ConsoleURL returns the address of the console's page for a resource. The query may be empty.
func (c *Call) ConsoleURL(id, query string) string {
	if query != "" {
		query = "&" + query
	}
	return "http://" + c.Host + "/_fake/?account=" + c.Account + "&id=" + id + query
}

// Invoke runs another service's operation within this call, with all its checks and consequences.
func Invoke[O any](c *Call, s *Service, input any) (*O, error) {
	t := reflect.TypeOf(input).Elem()
	for i := range s.Operations {
		op := &s.Operations[i]
		if op.Input != t {
			continue
		}
		if err := s.Model.Check(op.Name, input); err != nil {
			return nil, err
		}
		outer := c.Operation
		c.Operation = op.Name
		output, err := op.run(c, input)
		c.Settle()
		c.Operation = outer
		typed, _ := output.(*O)
		return typed, err
	}
	panic(s.Name + " has no operation that takes " + t.String())
}

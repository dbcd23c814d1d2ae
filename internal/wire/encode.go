package wire

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"sync"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"github.com/aws/smithy-go/transport/http/protocol/awsjson"
)

// encoder borrows smithy-go's JSON serialiser, which the library hands out only to a value that
// it is encoding as a client's request. An output's generated Serialize does the rest.
type encoder struct {
	protocol  *awsjson.Protocol
	operation *smithy.OperationSchema
	request   smithyhttp.Request
	lent      smithy.ShapeSerializer
}

var encoders = sync.Pool{New: func() any {
	schema := smithy.NewSchema(smithy.ShapeID{}, smithy.ShapeTypeStructure, 0)
	return &encoder{
		protocol:  awsjson.New11(smithy.NewServiceSchema(schema, "")),
		operation: smithy.NewOperationSchema(schema, schema, nil),
		request:   smithyhttp.Request{Request: &http.Request{URL: &url.URL{}, Header: http.Header{}}},
	}
}}

// Serialize implements smithy.Serializable by keeping the serialiser.
func (e *encoder) Serialize(s smithy.ShapeSerializer) { e.lent = s }

// Encode implements Protocol for the SDK's outputs. The JSON protocols all have the same bodies.
func (p *JSON) Encode(_ Reply, output any) ([]byte, error) {
	serializable, ok := output.(smithy.Serializable)
	if !ok {
		return nil, fmt.Errorf("%T is not an SDK output", output)
	}
	e, _ := encoders.Get().(*encoder)
	defer encoders.Put(e)
	if err := e.protocol.SerializeRequest(context.Background(), e.operation, e, &e.request); err != nil {
		return nil, err
	}
	serializable.Serialize(e.lent)
	body := e.lent.Bytes()
	if pooled, ok := e.lent.(interface{ Close() }); ok {
		pooled.Close()
	}
	return body, nil
}

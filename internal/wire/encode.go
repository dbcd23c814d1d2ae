package wire

import (
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/encoding"
	"github.com/go-json-experiment/json/jsontext"
)

// Encode implements Protocol through the Serialize method that the SDK generates for each output.
// The JSON protocols all have the same bodies.
func (p *JSON) Encode(r Reply, output any) ([]byte, error) {
	serializable, ok := output.(smithy.Serializable)
	if !ok {
		return nil, fmt.Errorf("%T is not an SDK output", output)
	}
	w, _ := writers.Get().(*jsonWriter)
	w.out = r.Buffer[:0]
	serializable.Serialize(w)
	body := w.out
	w.out = nil
	writers.Put(w)
	return body, nil
}

var writers = sync.Pool{New: func() any { return &jsonWriter{} }}

// jsonWriter is a smithy.ShapeSerializer. smithy-go hands out its own only for building a client's
// request, which costs more than the rest of a describe call.
type jsonWriter struct {
	// The interface is embedded, and nil, for the kinds of value that no output here has.
	smithy.ShapeSerializer
	out []byte
	// named says, for each open container, whether its values are members that need their names.
	named []bool
}

func (w *jsonWriter) separate() {
	if n := len(w.out); n > 0 && w.out[n-1] != '{' && w.out[n-1] != '[' && w.out[n-1] != ':' {
		w.out = append(w.out, ',')
	}
}

func (w *jsonWriter) begin(s *smithy.Schema) {
	w.separate()
	if n := len(w.named); n > 0 && w.named[n-1] {
		w.out = append(append(append(w.out, '"'), s.MemberName()...), '"', ':')
	}
}

func (w *jsonWriter) open(s *smithy.Schema, bracket byte, named bool) {
	w.begin(s)
	w.out, w.named = append(w.out, bracket), append(w.named, named)
}

func (w *jsonWriter) close(bracket byte) {
	w.out, w.named = append(w.out, bracket), w.named[:len(w.named)-1]
}

func (w *jsonWriter) WriteStruct(s *smithy.Schema)   { w.open(s, '{', true) }
func (w *jsonWriter) WriteUnion(s, _ *smithy.Schema) { w.open(s, '{', true) }
func (w *jsonWriter) WriteMap(s *smithy.Schema)      { w.open(s, '{', false) }
func (w *jsonWriter) WriteList(s *smithy.Schema)     { w.open(s, '[', false) }
func (w *jsonWriter) CloseStruct()                   { w.close('}') }
func (w *jsonWriter) CloseUnion()                    { w.close('}') }
func (w *jsonWriter) CloseMap()                      { w.close('}') }
func (w *jsonWriter) CloseList()                     { w.close(']') }

func (w *jsonWriter) WriteKey(s *smithy.Schema, key string) {
	w.WriteString(s, key)
	w.out = append(w.out, ':')
}

func (w *jsonWriter) WriteString(s *smithy.Schema, v string) {
	w.begin(s)
	w.out, _ = jsontext.AppendQuote(w.out, v) // invalid UTF-8 is replaced
}

func (w *jsonWriter) WriteBool(s *smithy.Schema, v bool) {
	w.begin(s)
	w.out = strconv.AppendBool(w.out, v)
}

func (w *jsonWriter) WriteInt32(s *smithy.Schema, v int32) { w.WriteInt64(s, int64(v)) }

func (w *jsonWriter) WriteInt64(s *smithy.Schema, v int64) {
	w.begin(s)
	w.out = strconv.AppendInt(w.out, v, 10)
}

func (w *jsonWriter) WriteFloat32(s *smithy.Schema, v float32) {
	w.begin(s)
	w.out = encoding.EncodeFloat(w.out, float64(v), 32)
}

func (w *jsonWriter) WriteFloat64(s *smithy.Schema, v float64) {
	w.begin(s)
	w.out = encoding.EncodeFloat(w.out, v, 64)
}

// WriteTime writes epoch seconds with milliseconds, as AWS does.
func (w *jsonWriter) WriteTime(s *smithy.Schema, v time.Time) {
	w.WriteInt64(s, v.Unix())
	ms := v.Nanosecond() / 1e6
	w.out = append(w.out, '.', byte('0'+ms/100), byte('0'+ms/10%10), byte('0'+ms%10))
}

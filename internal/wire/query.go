package wire

import (
	"bytes"
	"encoding/xml"
	"net/http"
	"reflect"
	"strconv"
	"strings"

	"github.com/fake-emr/fake-emr/internal/apierr"
)

// Query is the form-in, XML-out protocol of IAM, STS and CloudFormation, or EC2's dialect of it.
// Inputs are structs whose fields are named as the parameters are, or by a `query` tag; outputs
// are encoded by encoding/xml.
type Query struct {
	Namespace string
	EC2       bool
	// bareErrors is S3's form, for refusing its requests in a way that its clients can read.
	bareErrors bool
}

// XMLErrors returns a protocol whose errors the clients of an XML service can read.
func XMLErrors(service string) Protocol {
	return &Query{EC2: service == "ec2", bareErrors: service == "s3"}
}

// ContentType implements Protocol.
func (*Query) ContentType() string { return "text/xml" }

// form is a request's parameters as a tree: Filter.1.Name=x is form["Filter"]["1"]["Name"].
type form struct {
	value *string
	parts map[string]*form
}

const maxQueryDepth = 16

// Decode implements Protocol.
func (q *Query) Decode(r Request, input any) error {
	root := &form{}
	for name, values := range r.Params {
		if strings.Count(name, ".") >= maxQueryDepth {
			return q.invalid("fake-emr: a parameter's name has more than %d parts.", maxQueryDepth)
		}
		node := root
		for part := range strings.SplitSeq(name, ".") {
			if node.parts == nil {
				node.parts = map[string]*form{}
			}
			if node.parts[part] == nil {
				node.parts[part] = &form{}
			}
			node = node.parts[part]
		}
		node.value = &values[0]
	}
	return q.fill(reflect.ValueOf(input).Elem(), root, "")
}

func (q *Query) fill(v reflect.Value, node *form, path string) error {
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	switch v.Kind() {
	case reflect.Struct:
		return q.fillStruct(v, node, path)
	case reflect.Slice:
		if member := node.parts["member"]; member != nil {
			node, path = member, path+".member"
		}
		v.Set(reflect.MakeSlice(v.Type(), len(node.parts), len(node.parts)))
		for i := range v.Len() {
			index := strconv.Itoa(i + 1)
			if node.parts[index] == nil {
				return q.invalid("The list %s has no item %s.", path[1:], index)
			}
			if err := q.fill(v.Index(i), node.parts[index], path+"."+index); err != nil {
				return err
			}
		}
	default:
		if node.value == nil || SetText(v, *node.value) != nil {
			return q.invalid("The value of %s must be %s.", path[1:], expected(v.Type()))
		}
	}
	return nil
}

func (q *Query) fillStruct(v reflect.Value, node *form, path string) error {
	for _, f := range reflect.VisibleFields(v.Type()) {
		name, option, _ := strings.Cut(f.Tag.Get("query"), ",")
		if name == "" {
			name = f.Name
		}
		part := node.parts[name]
		if part == nil && option == "required" {
			return q.missing((path + "." + name)[1:])
		}
		if part != nil && !f.Anonymous && f.IsExported() {
			if err := q.fill(v.FieldByIndex(f.Index), part, path+"."+name); err != nil {
				return err
			}
		}
	}
	return nil
}

func (q *Query) invalid(format string, args ...any) error {
	if q.EC2 {
		return apierr.New(http.StatusBadRequest, "InvalidParameterValue", format, args...)
	}
	return apierr.New(http.StatusBadRequest, "ValidationError", format, args...)
}

func (q *Query) missing(name string) error {
	if q.EC2 {
		return apierr.New(http.StatusBadRequest, "MissingParameter", "The request must contain the parameter %s", name)
	}
	return q.invalid("1 validation error detected: Value null at '%s' failed to satisfy constraint: Member must not be null", lowerFirst(name))
}

// Encode implements Protocol.
func (q *Query) Encode(r Reply, output any) ([]byte, error) {
	var result bytes.Buffer
	if err := xml.NewEncoder(&result).EncodeElement(output, xml.StartElement{Name: xml.Name{Local: r.Operation + "Result"}}); err != nil {
		return nil, err
	}
	inner := result.String() + "<ResponseMetadata><RequestId>" + r.RequestID + "</RequestId></ResponseMetadata>"
	if q.EC2 { // its members stand directly in the response
		wrapper := len(r.Operation) + len("<Result>")
		inner = "<requestId>" + r.RequestID + "</requestId>" + result.String()[wrapper:result.Len()-wrapper-1]
	}
	return []byte("<" + r.Operation + `Response xmlns="` + q.Namespace + `">` + inner + "</" + r.Operation + "Response>"), nil
}

// EncodeError implements Protocol.
func (q *Query) EncodeError(r Reply, _ http.Header, e *apierr.Error) []byte {
	var text strings.Builder
	text.WriteString("<Code>")
	_ = xml.EscapeText(&text, []byte(e.Type)) // a Builder does not fail
	text.WriteString("</Code><Message>")
	_ = xml.EscapeText(&text, []byte(e.Message))
	text.WriteString("</Message>")
	side := "Sender"
	if e.Status >= http.StatusInternalServerError {
		side = "Receiver"
	}
	switch {
	case q.bareErrors:
		return []byte("<Error>" + text.String() + "<RequestId>" + r.RequestID + "</RequestId></Error>")
	case q.EC2:
		return []byte("<Response><Errors><Error>" + text.String() + "</Error></Errors><RequestID>" + r.RequestID + "</RequestID></Response>")
	}
	return []byte("<ErrorResponse><Error><Type>" + side + "</Type>" + text.String() + "</Error><RequestId>" + r.RequestID + "</RequestId></ErrorResponse>")
}

package wire

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/fake-emr/fake-emr/internal/apierr"
)

// Query is the form-in, XML-out protocol of IAM, STS and CloudFormation, or EC2's dialect of it.
// Outputs are encoded by encoding/xml. Inputs are structs whose fields are named as the
// parameters are, and may have these tags:
//
//	query:"Name,required"   another name; "required", or "unserved" to refuse the parameter
//	range:"1..64"           bounds on a number, or on the length of a string or list
//	pattern:"[a-z]+"        a regular expression for the whole string
type Query struct {
	Namespace string
	EC2       bool
	// bareErrors is S3's form, for refusing its requests in a way that its clients can read.
	bareErrors bool
	shapes     sync.Map // by struct tag, from its first use
}

// XMLErrors returns a protocol whose errors the clients of an XML service can read.
func XMLErrors(service string) Protocol {
	return &Query{EC2: service == "ec2", bareErrors: service == "s3"}
}

// ContentType implements Protocol.
func (*Query) ContentType() string { return "text/xml" }

// form is a request's parameters as a tree: Filter.1.Name=x is form["Filter"]["1"]["Name"].
type form struct {
	value string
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
		node.value = strings.Clone(values[0]) // a stored string must not pin the request in memory
	}
	if err := q.fill(reflect.ValueOf(input).Elem(), root, ""); err != nil {
		return err
	}
	if dryRun, _ := strconv.ParseBool(r.Params.Get("DryRun")); dryRun && q.EC2 {
		return apierr.New(http.StatusPreconditionFailed, "DryRunOperation", "Request would have succeeded, but DryRun flag is set.")
	}
	return nil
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
		return q.fillList(v, node, path)
	}
	if node.parts != nil || SetText(v, node.value) != nil {
		return q.invalid("The value of %s must be %s.", path[1:], expected(v.Type()))
	}
	return nil
}

// fillList takes the items in the order of their numbers. An SDK skips the number of an empty
// struct, and gives an empty list as an empty value.
func (q *Query) fillList(v reflect.Value, node *form, path string) error {
	items := node.parts
	if member := items["member"]; member != nil {
		items = member.parts
	} else if items == nil && node.value != "" {
		items = map[string]*form{"1": node}
	}
	numbers := slices.SortedFunc(maps.Keys(items), func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i, number := range numbers {
		if _, err := strconv.ParseUint(number, 10, 32); err != nil {
			return q.invalid("The items of the list %s must be numbered.", path[1:])
		}
		if err := q.fill(v.Index(i), items[number], path+"."+number); err != nil {
			return err
		}
	}
	return nil
}

func (q *Query) fillStruct(v reflect.Value, node *form, path string) error {
	for _, f := range reflect.VisibleFields(v.Type()) {
		name, option, _ := strings.Cut(f.Tag.Get("query"), ",")
		name = cmp.Or(name, f.Name)
		part := node.parts[name]
		switch {
		case part == nil && option == "required":
			return q.missing(path + "." + name)
		case part == nil || f.Anonymous:
			continue
		case option == "unserved":
			if part.value == "" || part.value == "false" {
				continue
			}
			return apierr.New(http.StatusBadRequest, "UnsupportedOperation",
				"fake-emr does not serve the parameter %s. --upstream URL hands every service but EMR's to another emulator.", name)
		}
		field := v.FieldByIndex(f.Index)
		if err := q.fill(field, part, path+"."+name); err != nil {
			return err
		}
		if err := q.check(reflect.Indirect(field), f.Tag, path+"."+name); err != nil {
			return err
		}
	}
	return nil
}

// shapeOf returns the constraints in a field's tag.
func (q *Query) shapeOf(tag reflect.StructTag) *Shape {
	known, ok := q.shapes.Load(tag)
	if !ok {
		s := &Shape{Pattern: tag.Get("pattern")}
		if low, high, bounded := strings.Cut(tag.Get("range"), ".."); bounded {
			least, _ := strconv.ParseFloat(low, 64)
			most, _ := strconv.ParseFloat(high, 64)
			s.Min, s.Max = &least, &most
		}
		if s.Pattern != "" {
			s.matches = compile(s.Pattern)
		}
		known, _ = q.shapes.LoadOrStore(tag, s)
	}
	s, _ := known.(*Shape)
	return s
}

// check refuses a value that breaks the constraints in its field's tag.
func (q *Query) check(v reflect.Value, tag reflect.StructTag, path string) error {
	var c checker
	switch s := q.shapeOf(tag); {
	case v.Kind() == reflect.String:
		c.text(s, v)
	case v.Kind() == reflect.Slice:
		c.bounds(s, v, "length", float64(v.Len()))
	case v.CanInt():
		c.bounds(s, v, "value", float64(v.Int()))
	}
	if len(c.found) == 0 {
		return nil
	}
	return q.violated(c.found[0].value, path, c.found[0].rule)
}

func (q *Query) violated(value, path, problem string) error {
	parts := strings.Split(path[1:], ".")
	for i, part := range parts {
		parts[i] = lowerFirst(part)
	}
	return q.invalid("1 validation error detected: %s at '%s' failed to satisfy constraint: Member must %s",
		strings.TrimSpace("Value "+value), strings.Join(parts, "."), problem)
}

func (q *Query) invalid(format string, args ...any) error {
	if q.EC2 {
		return apierr.New(http.StatusBadRequest, "InvalidParameterValue", format, args...)
	}
	return apierr.New(http.StatusBadRequest, "ValidationError", format, args...)
}

func (q *Query) missing(path string) error {
	if q.EC2 {
		return apierr.New(http.StatusBadRequest, "MissingParameter", "The request must contain the parameter %s", path[1:])
	}
	return q.violated("null", path, "not be null")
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

package wire

import (
	"io"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudcontrol"
	"github.com/aws/aws-sdk-go-v2/service/emr"
	emrtypes "github.com/aws/aws-sdk-go-v2/service/emr/types"
	"github.com/aws/aws-sdk-go-v2/service/emrserverless"
	serverlesstypes "github.com/aws/aws-sdk-go-v2/service/emrserverless/types"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"github.com/aws/smithy-go/transport/http/protocol/awsjson"
	"github.com/go-json-experiment/json/jsontext"
)

// fill sets every member, with text that ends in each of the bytes that the writer looks back at.
func fill(v reflect.Value, depth int) {
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), depth)
	case reflect.Interface:
		for _, member := range []any{&serverlesstypes.JobDriverMemberSparkSubmit{}, &emrtypes.CredentialsMemberUsernamePassword{}} {
			if m := reflect.ValueOf(member); m.Type().Implements(v.Type()) {
				fill(m.Elem(), depth)
				v.Set(m)
			}
		}
	case reflect.Struct:
		if v.Type() == reflect.TypeFor[time.Time]() {
			v.Set(reflect.ValueOf(time.UnixMilli(1_800_000_000_025)))
			return
		}
		for _, member := range v.Fields() {
			if member.CanSet() {
				fill(member, depth)
			}
		}
	case reflect.Slice:
		n := max(min(2, 4-depth), 0)
		v.Set(reflect.MakeSlice(v.Type(), n, n))
		for i := range n {
			fill(v.Index(i), depth+1)
		}
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for _, key := range []string{"a:", "\"{"} {
			value := reflect.New(v.Type().Elem()).Elem()
			fill(value, depth+1)
			v.SetMapIndex(reflect.ValueOf(key), value)
		}
	case reflect.String:
		v.SetString("<é\n\"\\[")
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Float32, reflect.Float64:
		v.SetFloat(15.3)
	default:
		v.SetInt(-7)
	}
}

// Every output of the three APIs, filled in, must encode as smithy-go's own serialiser has it.
func TestEncodeAgreesWithSmithy(t *testing.T) {
	schema := smithy.NewSchema(smithy.ShapeID{}, smithy.ShapeTypeStructure, 0)
	reference := awsjson.New11(smithy.NewServiceSchema(schema, ""))
	for _, client := range []any{&emr.Client{}, &emrserverless.Client{}, &cloudcontrol.Client{}} {
		for method := range reflect.TypeOf(client).Methods() {
			if !strings.HasSuffix(method.Type.Out(0).String(), "Output") {
				continue
			}
			output := reflect.New(method.Type.Out(0).Elem())
			fill(output.Elem(), 0)
			request := smithyhttp.NewStackRequest().(*smithyhttp.Request)
			if err := reference.SerializeRequest(t.Context(), smithy.NewOperationSchema(schema, schema, nil), output.Interface().(smithy.Serializable), request); err != nil {
				t.Fatal(err)
			}
			theirs, _ := io.ReadAll(request.GetStream())
			ours, err := AWSJSON("1.1").Encode(Reply{}, output.Interface())
			want, got := jsontext.Value(theirs), jsontext.Value(ours)
			if err != nil || want.Canonicalize() != nil || got.Canonicalize() != nil || got.String() != want.String() {
				t.Errorf("%s: %v\n got %s\nwant %s", method.Name, err, got, want)
			}
		}
	}
}

package wire

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"net/http"
	"reflect"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fake-emr/fake-emr/internal/apierr"
	"github.com/fake-emr/fake-emr/internal/document"
)

const (
	// MaxDepth is how deeply a request's JSON may nest.
	MaxDepth = 64
	// MaxTokens is how many names, values and brackets it may have. It bounds what decoding can allocate.
	MaxTokens = 200_000
)

// JSON is AWS JSON 1.0 or 1.1, or REST-JSON.
type JSON struct {
	contentType string
	rest        bool
	options     json.Options
}

// AWSJSON returns the protocol of version "1.0" or "1.1". Members are named as the SDK's fields are.
func AWSJSON(version string) *JSON {
	return &JSON{contentType: "application/x-amz-json-" + version, options: decodeOptions(nil)}
}

// RESTJSON returns the protocol with lower-camel members, and decoders for the service's unions.
func RESTJSON(unions *json.Unmarshalers) *JSON {
	return &JSON{contentType: "application/json", rest: true, options: json.JoinOptions(decodeOptions(unions), json.MatchCaseInsensitiveNames(true))}
}

func decodeOptions(unions *json.Unmarshalers) json.Options {
	epoch := json.UnmarshalFunc(func(data []byte, t *time.Time) (err error) {
		*t, err = parseTime(string(bytes.Trim(data, `"`)))
		return err
	})
	return json.JoinOptions(json.WithUnmarshalers(json.JoinUnmarshalers(epoch, unions)), jsontext.AllowDuplicateNames(true))
}

// parseTime reads epoch seconds, as bodies have them, or RFC 3339, as query strings do.
func parseTime(text string) (time.Time, error) {
	const limit = 253402300800 // the year 10000
	if seconds, err := strconv.ParseFloat(text, 64); err == nil && math.Abs(seconds) < limit {
		return time.UnixMilli(int64(math.Round(seconds * 1000))).UTC(), nil
	}
	return time.Parse(time.RFC3339, text)
}

// ContentType implements Protocol.
func (p *JSON) ContentType() string { return p.contentType }

// Decode implements Protocol.
func (p *JSON) Decode(r Request, input any) error {
	if len(r.Body) > 0 {
		if err := CheckSize(r.Body); err != nil {
			return err
		}
		if err := json.Unmarshal(r.Body, input, p.options); err != nil {
			return malformed(err)
		}
	}
	return bind(r, input)
}

// CheckSize refuses JSON past the limits on nesting and tokens. It leaves syntax errors to the decoder.
func CheckSize(data []byte) error {
	if len(data) <= MaxTokens && bytes.Count(data, []byte("{"))+bytes.Count(data, []byte("[")) <= MaxDepth {
		return nil
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true))
	for range MaxTokens {
		if _, err := decoder.ReadToken(); err != nil {
			return nil //nolint:nilerr // the end of the input, or the decoder's to report
		}
		if decoder.StackDepth() > MaxDepth {
			return apierr.Validation("fake-emr: the request nests more than %d levels deep.", MaxDepth)
		}
	}
	return apierr.Validation("fake-emr: the request has more than %d JSON tokens.", MaxTokens)
}

// malformed says where a body is wrong without repeating any of it, since it may hold a password.
func malformed(err error) error {
	problem := "The request body is not valid JSON."
	var semantic *json.SemanticError
	var syntax *jsontext.SyntacticError
	var refusal *apierr.Error
	switch {
	case errors.As(err, &refusal):
		return refusal
	case errors.As(err, &syntax):
		problem = fmt.Sprintf("The request body is not valid JSON, at byte %d.", syntax.ByteOffset)
	case errors.As(err, &semantic):
		problem = fmt.Sprintf("The value at '%s' must be %s.", semantic.JSONPointer, expected(semantic.GoType))
	}
	return apierr.New(http.StatusBadRequest, "SerializationException", "%s", problem)
}

func expected(t reflect.Type) string {
	if t == reflect.TypeFor[time.Time]() || t == reflect.TypeFor[*time.Time]() {
		return "a timestamp"
	}
	return document.Expected(t)
}

// EncodeError implements Protocol.
func (p *JSON) EncodeError(_ Reply, header http.Header, e *apierr.Error) []byte {
	header.Set("X-Amzn-Errortype", e.Type)
	var body struct {
		Type      string `json:"__type,omitzero"`
		ErrorCode string `json:",omitzero"`
		Modelled  string `json:"Message,omitzero"`
		Generic   string `json:"message,omitzero"`
	}
	switch {
	case p.rest:
		body.Generic = e.Message
	case e.Type == "ValidationException" || e.Type == "ThrottlingException":
		body.Type, body.Generic = e.Type, e.Message
	default:
		body.Type, body.ErrorCode, body.Modelled = e.Type, e.Code, e.Message
	}
	data, _ := json.Marshal(body, jsontext.AllowInvalidUTF8(true)) // strings always encode
	return data
}

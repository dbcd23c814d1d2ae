package admin

import (
	"bytes"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fake-emr/fake-emr/internal/control"
	"github.com/fake-emr/fake-emr/internal/handlers"
	"github.com/fake-emr/fake-emr/internal/scenario"
	"github.com/fake-emr/fake-emr/internal/secrets"
	"github.com/fake-emr/fake-emr/internal/wire"
)

// calls lists the account's call log. With ?operation=, it keeps the calls that fit the glob.
func (a *API) calls(r *request) (any, error) {
	after, err := r.number("after")
	if err != nil {
		return nil, err
	}
	answer := control.Calls{Cursor: control.Cursor{Last: after}}
	var records []handlers.Record
	records, answer.Dropped = a.AWS.Calls(r.account, after)
	operation := r.URL.Query().Get("operation")
	for _, record := range records {
		if answer.Last = record.Seq; scenario.Glob(operation, record.Operation) {
			answer.Calls = append(answer.Calls, callOf(record))
		}
	}
	return answer, nil
}

func callOf(r handlers.Record) control.Call {
	call := control.Call{
		Seq: r.Seq, Time: r.At.UTC(), Millis: float64(r.Took.Microseconds()) / 1000, Service: r.Service, Operation: r.Operation,
		Region: r.Region, Status: r.Status, Error: r.ErrorType, Message: r.Message, Rule: r.Rule,
	}
	if !r.Truncated {
		call.Input = inputOf(r.Request)
	}
	return call
}

// inputOf joins a request's JSON body and its parameters.
func inputOf(r wire.Request) map[string]any {
	input := map[string]any{}
	isJSON := bytes.HasPrefix(bytes.TrimSpace(r.Body), []byte("{"))
	if isJSON && (wire.CheckSize(r.Body) != nil || json.Unmarshal(r.Body, &input, jsontext.AllowDuplicateNames(true)) != nil) {
		return nil
	}
	for name, values := range r.Params {
		input[name] = values[0]
		if len(values) > 1 {
			list := make([]any, len(values))
			for i, value := range values {
				list[i] = value
			}
			input[name] = list
		}
	}
	for _, label := range r.Labels {
		if label.Name != "" {
			input[label.Name] = label.Value
		}
	}
	secrets.Mask(input)
	return input
}

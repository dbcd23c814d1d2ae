package iam

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"github.com/fake-emr/fake-emr/internal/apierr"
)

// IAM's fixed quotas, in characters other than white space.
const (
	maxManagedSize = 6144
	maxInlineSize  = 10240 // of all a role's inline policies
)

// documentInput is a policy in a request.
type documentInput struct {
	PolicyDocument string `query:",required" range:"1..131072"`
}

type statement map[string]json.RawMessage

// has reports whether the statement has an element or its negation.
func (s statement) has(element string) bool { return s[element] != nil || s["Not"+element] != nil }

func statements(document string) ([]statement, error) {
	var parsed struct{ Statement json.RawMessage }
	if json.Unmarshal([]byte(document), &parsed) == nil {
		var several []statement
		if json.Unmarshal(parsed.Statement, &several) == nil {
			return several, nil
		}
		var one statement
		if json.Unmarshal(parsed.Statement, &one) == nil {
			return []statement{one}, nil
		}
	}
	return nil, malformed("Syntax errors in policy.")
}

// checkTrust checks the outline of a role's trust policy.
func checkTrust(document string) error {
	if !json.Valid([]byte(document)) {
		return malformed("This policy contains invalid Json")
	}
	all, err := statements(document)
	for _, s := range all {
		switch {
		case s.has("Resource"):
			return malformed("Has prohibited field Resource")
		case !s.has("Principal"):
			return malformed("Missing required field Principal")
		case !s.has("Action"):
			return malformed("Missing required field Action")
		}
	}
	return err
}

// checkPermissions checks the outline of an inline or managed policy.
func checkPermissions(document string) error {
	all, err := statements(document)
	for _, s := range all {
		switch {
		case s.has("Principal"):
			return malformed("Policy document should not specify a principal.")
		case !s.has("Action"):
			return malformed("Policy statement must contain actions.")
		case !s.has("Resource"):
			return malformed("Policy statement must contain resources.")
		}
	}
	return err
}

func checkManaged(document string) error {
	if size(document) > maxManagedSize {
		return limitExceeded("Cannot exceed quota for PolicySize: %d", maxManagedSize)
	}
	return checkPermissions(document)
}

func size(document string) (n int) {
	for _, r := range document {
		if r > ' ' {
			n++
		}
	}
	return n
}

// encoded returns a document as IAM does: escaped by RFC 3986.
func encoded(document string) string {
	return strings.ReplaceAll(url.QueryEscape(document), "+", "%20")
}

func malformed(message string) error {
	return apierr.New(http.StatusBadRequest, "MalformedPolicyDocument", "%s", message)
}

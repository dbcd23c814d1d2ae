package handlers

import (
	"net/http"
	"strings"
	"unique"
)

// The account and region of a request that names neither.
const (
	DefaultAccount = "123456789012"
	DefaultRegion  = "us-east-1"
)

// Identity is what a request's credential scope says. Nothing in it is verified.
type Identity struct {
	Account, Region string
	// Service is the signing name, or empty for an unsigned request.
	Service string
}

// Identify reads the scope, KEY/DATE/REGION/SERVICE/aws4_request, from the header or a presigned URL.
func Identify(r *http.Request) Identity {
	id := Identity{Account: DefaultAccount, Region: DefaultRegion}
	_, scope, signed := strings.Cut(header(r, "Authorization"), "Credential=")
	if !signed && r.URL.RawQuery != "" {
		scope = r.URL.Query().Get("X-Amz-Credential")
	}
	scope, _, signed = strings.Cut(scope, "/aws4_request")
	if !signed {
		return id
	}
	scope, id.Service = cutLast(scope)
	scope, id.Region = cutLast(scope)
	if key, _ := cutLast(scope); IsAccount(key) {
		id.Account = key
	}
	return id
}

func cutLast(s string) (before, last string) {
	i := strings.LastIndexByte(s, '/')
	return s[:max(i, 0)], s[i+1:]
}

// header is Header.Get for a name that is already canonical.
func header(r *http.Request, name string) string {
	if values := r.Header[name]; len(values) > 0 {
		return values[0]
	}
	return ""
}

// IsAccount reports whether s is an account id: 12 digits.
func IsAccount(s string) bool {
	return len(s) == 12 && !strings.ContainsFunc(s, func(r rune) bool { return r < '0' || r > '9' })
}

// Region returns a region's name in a form that is safe in ARNs and host names and does not pin
// the request in memory, or false if it cannot be one.
func Region(s string) (string, bool) {
	bad := func(r rune) bool { return r != '-' && (r < '0' || r > '9') && (r < 'a' || r > 'z') }
	if s == "" || len(s) > 32 || strings.ContainsFunc(s, bad) {
		return "", false
	}
	return unique.Make(s).Value(), true
}

package server

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"net/http"
	"strings"

	"golang.org/x/sync/semaphore"

	"github.com/fake-emr/fake-emr/internal/apierr"
	"github.com/fake-emr/fake-emr/internal/control"
	"github.com/fake-emr/fake-emr/internal/handlers"
	"github.com/fake-emr/fake-emr/internal/handlers/admin"
)

const (
	// A body must be read before its sender is known. Those past smallBody share unprovenBudget bytes.
	smallBody      = 64 << 10
	unprovenBudget = 4 * handlers.MaxBody

	payloadHeader = "X-Amz-Content-Sha256"
)

// guard lets in only the requests that prove the secret key.
type guard struct {
	key      string
	aws      *handlers.Router
	unproven *semaphore.Weighted
}

func newGuard(key string, aws *handlers.Router) *guard {
	return &guard{key: key, aws: aws, unproven: semaphore.NewWeighted(unprovenBudget)}
}

// admit answers the request itself unless it returns true.
func (g *guard) admit(w http.ResponseWriter, r *http.Request) bool {
	if !strings.HasPrefix(r.URL.Path, control.Prefix) {
		refusal := g.verify(w, r)
		if refusal != nil {
			g.aws.Explain(w, r, refusal) // a stranger leaves no mark on an account, not even in its call log
		}
		return refusal == nil
	}
	_, key, _ := r.BasicAuth()
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		key = token
	}
	if r.URL.Path == control.Prefix+"health" || same(key, g.key) {
		return true
	}
	w.Header().Set("WWW-Authenticate", `Basic realm="fake-emr: any user name, and the secret key as password"`)
	admin.WriteError(w, control.Errorf(http.StatusUnauthorized,
		"this fake-emr needs its secret key: pass --secret-key, or send it as a Bearer token or as the password of HTTP Basic"))
	return false
}

// same compares in constant time, whatever the lengths.
func same(a, b string) bool {
	x, y := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(x[:], y[:]) == 1
}

func (g *guard) verify(w http.ResponseWriter, r *http.Request) *apierr.Error {
	claim, refusal := readClaim(r)
	if refusal != nil {
		return refusal
	}
	var payload string
	if forS3(r, claim.Service) {
		payload = cmp.Or(r.Header.Get(payloadHeader), claim.query.Get(payloadHeader))
		if payload == "" && claim.presigned {
			payload = "UNSIGNED-PAYLOAD"
		}
	}
	switch {
	case payload == "" || len(payload) == 2*sha256.Size && r.ContentLength >= 0 && r.ContentLength <= smallBody:
		if payload, refusal = g.hashBody(w, r); refusal != nil {
			return refusal
		}
	case len(payload) == 2*sha256.Size:
		r.Body = &checkedBody{ReadCloser: r.Body, hash: sha256.New(), want: payload, left: r.ContentLength}
	}
	if !claim.holds(r, g.key, payload) {
		return claim.refuse("The request signature we calculated does not match the signature you provided. fake-emr: use its --secret-key as the secret access key.")
	}
	return nil
}

// forS3 reports whether a request can only be S3's, the one service whose signature may leave out
// the body. The router tells the JSON and form protocols by their headers, whatever the scope says.
func forS3(r *http.Request, service string) bool {
	form := r.Method == http.MethodPost && r.URL.Path == "/" && strings.HasPrefix(r.Header.Get("Content-Type"), "application/x-www-form-urlencoded")
	return service == "s3" && r.Header["X-Amz-Target"] == nil && !form
}

// hashBody reads the body and puts it back.
func (g *guard) hashBody(w http.ResponseWriter, r *http.Request) (string, *apierr.Error) {
	var body []byte
	var err error
	if r.ContentLength > handlers.MaxBody {
		err = &http.MaxBytesError{}
	} else if r.ContentLength > smallBody || r.ContentLength < 0 {
		if err = g.unproven.Acquire(r.Context(), handlers.MaxBody); err == nil {
			defer g.unproven.Release(handlers.MaxBody)
		}
	}
	if err == nil {
		body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, handlers.MaxBody))
	}
	if err != nil {
		return "", apierr.New(http.StatusBadRequest, "IncompleteBody",
			"fake-emr: to check a signature it needs the whole body, of at most %d MiB.", handlers.MaxBody>>20)
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	sum := sha256.Sum256(body)
	return hex.EncodeToString(sum[:]), nil
}

// checkedBody streams an object, and withholds its end unless it has the hash that was signed.
type checkedBody struct {
	io.ReadCloser
	hash hash.Hash
	want string
	left int64 // negative if the length is unknown
}

func (b *checkedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	_, _ = b.hash.Write(p[:n]) // a hash does not fail
	b.left -= int64(n)
	if (b.left == 0 || errors.Is(err, io.EOF)) && hex.EncodeToString(b.hash.Sum(nil)) != b.want {
		return 0, errors.New("the body does not have the SHA-256 that was signed")
	}
	return n, err
}

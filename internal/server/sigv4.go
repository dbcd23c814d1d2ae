package server

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/smithy-go/logging"

	"github.com/fake-emr/fake-emr/internal/apierr"
	"github.com/fake-emr/fake-emr/internal/handlers"
)

const (
	// These are AWS's limits on a client's clock and on the life of a presigned URL.
	maxSkew   = 15 * time.Minute
	maxExpiry = 7 * 24 * time.Hour

	algorithm  = "AWS4-HMAC-SHA256"
	timeFormat = "20060102T150405Z"
)

// claim is what a request says about its own signature. The scope is the one that the router will act on.
type claim struct {
	handlers.Identity
	presigned bool
	query     url.Values
	headers   []string
	signature string
	at        time.Time
}

// readClaim refuses all that can be refused without the body.
func readClaim(r *http.Request) (*claim, *apierr.Error) {
	query, queryErr := url.ParseQuery(r.URL.RawQuery)
	authorization := r.Header.Get("Authorization")
	c := &claim{Identity: handlers.Identify(r), presigned: authorization == "", query: query}
	field, date := func(name string) string { return query.Get("X-Amz-" + name) }, query.Get("X-Amz-Date")
	if !c.presigned {
		date, field = r.Header.Get("X-Amz-Date"), func(name string) string {
			_, value, _ := strings.Cut(authorization, name+"=")
			value, _, _ = strings.Cut(value, ",")
			return strings.TrimSpace(value)
		}
	}
	c.headers, c.signature = strings.Split(field("SignedHeaders"), ";"), field("Signature")
	if c.Service == "" || c.signature == "" {
		return nil, apierr.New(http.StatusForbidden, "MissingAuthenticationToken", "fake-emr: with --secret-key, a request must be signed with Signature Version 4.")
	}
	var err error
	if c.at, err = time.Parse(timeFormat, date); err != nil || queryErr != nil {
		return nil, c.refuse("fake-emr: the request's X-Amz-Date or query string is malformed.")
	}
	life := maxSkew
	if seconds, err := strconv.ParseUint(query.Get("X-Amz-Expires"), 10, 31); c.presigned && err == nil {
		life = min(time.Duration(seconds)*time.Second, maxExpiry)
	}
	if age := time.Since(c.at); age > life || age < -maxSkew {
		return nil, c.refuse(fmt.Sprintf("Signature expired: it was made at %s, and it is now %s.", date, time.Now().UTC().Format(timeFormat)))
	}
	for name := range r.Header {
		// These choose the operation, or change what it does.
		if lower := strings.ToLower(name); strings.HasPrefix(lower, "x-amz-") && name != payloadHeader && !slices.Contains(c.headers, lower) {
			return nil, c.refuse(fmt.Sprintf("fake-emr: the header %.64s must be signed.", name))
		}
	}
	return c, nil
}

func (c *claim) refuse(message string) *apierr.Error {
	code := "InvalidSignatureException"
	if slices.Contains([]string{"s3", "sts", "iam", "ec2"}, c.Service) {
		code = "SignatureDoesNotMatch"
	}
	return apierr.New(http.StatusForbidden, code, "%s", message)
}

// holds signs the request again, and compares. The access key id is no part of a header's
// signature, and any is welcome.
func (c *claim) holds(r *http.Request, key, payload string) bool {
	c.query.Del("X-Amz-Signature")
	target := &url.URL{Path: r.URL.Path, RawPath: r.URL.RawPath, RawQuery: c.query.Encode()}
	again := &http.Request{Method: r.Method, Host: r.Host, URL: target, Header: http.Header{}}
	for _, name := range c.headers {
		switch name {
		case "host", "x-amz-date":
		case "content-length":
			again.ContentLength = max(r.ContentLength, 1)
		case "transfer-encoding":
			again.Header[name] = r.TransferEncoding
		default: // in lower case, so that the signer takes even those that it would not choose to sign
			again.Header[name] = r.Header.Values(name)
		}
	}
	var canonical string
	// A shared signer would cache a key for every scope that a stranger names.
	signer := v4.NewSigner(func(o *v4.SignerOptions) {
		o.DisableURIPathEscaping, o.DisableHeaderHoisting = c.Service == "s3", true
		o.LogSigning = again.ContentLength > 0 && r.ContentLength == 0
		o.Logger = logging.LoggerFunc(func(_ logging.Classification, _ string, parts ...any) { canonical = fmt.Sprint(parts[0]) })
	})
	id, _, _ := strings.Cut(c.query.Get("X-Amz-Credential"), "/")
	credentials := aws.Credentials{AccessKeyID: cmp.Or(id, "any"), SecretAccessKey: key}
	var signed string
	var err error
	if c.presigned {
		signed, _, err = signer.PresignHTTP(r.Context(), credentials, again, payload, c.Service, c.Region, c.at)
	} else {
		err = signer.SignHTTP(r.Context(), credentials, again, payload, c.Service, c.Region, c.at)
		signed = again.Header.Get("Authorization")
	}
	if canonical != "" { // the signer cannot be made to sign a length of zero, which other SDKs do
		signed = c.sign(key, strings.Replace(canonical, "\ncontent-length:1\n", "\ncontent-length:0\n", 1))
	}
	return err == nil && same(signed[strings.LastIndexByte(signed, '=')+1:], c.signature)
}

// sign returns the signature of a canonical request.
func (c *claim) sign(key, canonical string) string {
	stamp := c.at.Format(timeFormat)
	scope := []string{stamp[:8], c.Region, c.Service, "aws4_request"}
	text := fmt.Sprintf("%s\n%s\n%s\n%x", algorithm, stamp, strings.Join(scope, "/"), sha256.Sum256([]byte(canonical)))
	sum := []byte("AWS4" + key)
	for _, part := range append(scope, text) {
		mac := hmac.New(sha256.New, sum)
		_, _ = mac.Write([]byte(part)) // a hash does not fail
		sum = mac.Sum(nil)
	}
	return hex.EncodeToString(sum)
}

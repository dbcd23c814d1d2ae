package handlers

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"hash/fnv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fake-emr/fake-emr/internal/engine"
	"github.com/fake-emr/fake-emr/internal/lifecycle"
)

// Replay looks up a client token within a scope. If the token is new or absent, it returns what
// the new resource must carry. Otherwise it returns the resource that the token made, and
// whether the request is the same. Call it before filling in any defaults.
func Replay[T interface {
	lifecycle.Resource
	Matches(lifecycle.Token) bool
}](c *Call, scope string, clientToken *string, input any) (token lifecycle.Token, earlier T, seen, same bool) {
	if clientToken == nil {
		return token, earlier, false, false
	}
	token = NewToken(scope, *clientToken, input)
	earlier, seen = engine.Get[T](c.Tx, token.TokenKey)
	return token, earlier, seen, seen && earlier.Matches(token)
}

// NewToken returns a client token within a scope, with the digest of its request.
func NewToken(scope, clientToken string, input any) lifecycle.Token {
	hash := fnv.New64a()
	// An input that was decoded can be encoded. The digest stays below 2^53, as the id salt does.
	_ = json.MarshalWrite(hash, input, json.Deterministic(true), json.OmitZeroStructFields(true), jsontext.AllowInvalidUTF8(true))
	return lifecycle.Token{TokenKey: " " + scope + " " + clientToken, Digest: hash.Sum64() >> 11}
}

// AuthToken returns a fresh token in the form of a JWT, and when it expires. Nothing checks it.
// Like all credentials it runs on wall time.
func AuthToken(lifetime time.Duration) (token string, expires time.Time) {
	now := time.Now().Truncate(time.Second)
	expires = now.Add(lifetime)
	encode := func(part string) string { return base64.RawURLEncoding.EncodeToString([]byte(part)) }
	claims := fmt.Sprintf(`{"authTokenId":%q,"iat":%d,"exp":%d}`, rand.Text(), now.Unix(), expires.Unix())
	return encode(`{"alg":"none"}`) + "." + encode(claims) + ".", expires
}

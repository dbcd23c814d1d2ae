package lifecycle

// Token is embedded in a resource that a client token created, so that a repeat finds it.
type Token struct {
	// TokenKey is the client token within its scope. It starts with a character that no id does.
	TokenKey string
	// Digest tells a repeat of the request from another request with the same token.
	Digest uint64
}

// Alias implements Aliased.
func (t *Token) Alias() string { return t.TokenKey }

// Matches reports whether the other token came with the same request.
func (t *Token) Matches(other Token) bool { return t.Digest == other.Digest }

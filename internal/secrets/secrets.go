// Package secrets masks passwords and keys in what users sent, before it is shown again.
package secrets

import (
	"regexp"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
)

// Hidden stands in for a secret.
const Hidden = "********"

const word = `(?:password|passwd|pwd|secret|credential|passphrase|(?:access|api|private|account)[._-]?key|token)`

type patterns struct{ name, harmless, assignment, option, userinfo *regexp.Regexp }

var compiled = sync.OnceValue(func() patterns {
	return patterns{
		name:       regexp.MustCompile(`(?i)` + word),
		harmless:   regexp.MustCompile(`^(?i:client|clientRequest|next|request)Token$`),
		assignment: regexp.MustCompile(`(?i)(` + word + `[\w.-]*"?\s*[=:]\s*|(?:^|\s)--?[\w.-]*` + word + `[\w.-]*\s+)("[^"]*"|'[^']*'|[^\s"']+)`),
		option:     regexp.MustCompile(`(?i)^--?[\w.-]*` + word + `[\w.-]*$`),
		userinfo:   regexp.MustCompile(`(://[^/\s:@]*:)[^/\s@]+@`),
	}
})

// Named reports whether a member or property with this name holds a secret.
func Named(name string) bool {
	return compiled().name.MatchString(name) && !compiled().harmless.MatchString(name)
}

// Text masks secrets within text: key=value, --option value, and passwords in URLs.
func Text(text string) string {
	if !strings.ContainsAny(text, "=: ") {
		return text
	}
	p := compiled()
	if p.name.MatchString(text) {
		text = p.assignment.ReplaceAllString(text, "${1}"+Hidden)
	}
	return p.userinfo.ReplaceAllString(text, "${1}"+Hidden+"@")
}

// Args masks secrets in a command line, and returns a copy.
func Args(args []string) []string {
	masked := make([]string, len(args))
	for i, arg := range args {
		if masked[i] = Text(arg); i > 0 && compiled().option.MatchString(args[i-1]) {
			masked[i] = Hidden
		}
	}
	return masked
}

// Mask masks the secrets in decoded JSON, in place, and returns it.
func Mask(v any) any {
	switch v := v.(type) {
	case map[string]any:
		for name, member := range v {
			if secretMember(v, name) {
				v[name] = Hidden
			} else {
				v[name] = Mask(member)
			}
		}
	case []any:
		follows := false // an option that takes a secret
		for i, item := range v {
			text, _ := item.(string)
			if v[i] = Mask(item); follows {
				v[i] = Hidden
			}
			follows = compiled().option.MatchString(text)
		}
	case string:
		return maskString(v)
	}
	return v
}

// secretMember also knows AWS's lists of pairs, in JSON and in a form, where the key names the value.
func secretMember(object map[string]any, name string) bool {
	prefix, isValue := strings.CutSuffix(name, "Value")
	key, _ := object[prefix+"Key"].(string)
	return Named(name) || isValue && Named(key)
}

// maskString looks into JSON that is carried as a string, as Cloud Control's documents are.
func maskString(text string) string {
	var inner any
	if !strings.HasPrefix(strings.TrimSpace(text), "{") || !compiled().name.MatchString(text) || json.Unmarshal([]byte(text), &inner) != nil {
		return Text(text)
	}
	masked, _ := json.Marshal(Mask(inner), json.Deterministic(true)) // it has just been decoded
	return string(masked)
}

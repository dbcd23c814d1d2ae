package wire

import (
	"embed"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
)

//go:embed models/*.json
var modelFiles embed.FS

// Spec is the part of an API model that says what a request may hold.
type Spec struct {
	Inputs map[string]string // operation to shape
	Errors map[string]int    // error type to HTTP status
	Shapes map[string]*Shape
}

// Shape is one type of an API model, with its constraints.
type Shape struct {
	Members   map[string]string
	Required  []string
	Item, Key string // of a list or map
	Min, Max  *float64
	Pattern   string
	Enum      []string
	Sensitive bool

	item, key *Shape
	once      sync.Once
	fields    []field
	matches   func(string) bool
}

// field joins a member of a shape to the SDK's struct.
type field struct {
	name     string // as AWS's messages spell it
	index    int
	shape    *Shape
	required bool
	secret   bool
}

// Model checks requests against one service's constraints. It is read at its first use.
type Model struct {
	File string
	// QuoteValues makes messages repeat the offending value, as EMR's do and Serverless's do not.
	QuoteValues bool
	// Waived names the shapes, and the members as Shape.Member, for which the service gives an
	// answer of its own. A waived member is not checked at all.
	Waived []string

	once sync.Once
	spec Spec
}

func (m *Model) load() *Spec {
	m.once.Do(func() {
		data, err := modelFiles.ReadFile("models/" + m.File + ".json")
		if err == nil {
			err = json.Unmarshal(data, &m.spec)
		}
		if err != nil {
			panic(err) // embedded, and read by every test
		}
		for _, waived := range m.Waived {
			if name, member, ok := strings.Cut(waived, "."); ok {
				delete(m.spec.Shapes[name].Members, member)
			} else {
				m.spec.Shapes[name] = &Shape{}
			}
		}
		for _, s := range m.spec.Shapes {
			s.item, s.key = m.spec.Shapes[s.Item], m.spec.Shapes[s.Key]
		}
	})
	return &m.spec
}

// Status returns the HTTP status of an error that the model names, or zero.
func (m *Model) Status(errorType string) int { return m.load().Errors[errorType] }

// prepare does, once, what needs the shape's Go type or is too dear to do for shapes that are never used.
func (s *Shape) prepare(spec *Spec, t reflect.Type) {
	s.once.Do(func() {
		if s.Pattern != "" {
			s.matches = compile(s.Pattern)
		}
		if t.Kind() != reflect.Struct {
			return
		}
		for _, name := range slices.Sorted(maps.Keys(s.Members)) {
			if f, ok := t.FieldByName(upperFirst(name)); ok {
				s.fields = append(s.fields, field{
					name: lowerFirst(name), index: f.Index[0], shape: spec.Shapes[s.Members[name]],
					required: slices.Contains(s.Required, name), secret: strings.Contains(name, "Password"),
				})
			}
		}
	})
}

// compile turns one of AWS's Java patterns into a test of the whole string.
func compile(pattern string) func(string) bool {
	switch {
	case strings.HasPrefix(pattern, `[\u0020-\uD7FF`): // on nearly every EMR string: what XML can carry
		return func(s string) bool {
			return !strings.ContainsFunc(s, func(r rune) bool {
				return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xfffe || r == 0xffff
			})
		}
	case strings.HasPrefix(pattern, `.*[\u0020-\uD7FF`) || pattern == `[\s\S]*`:
		return nil
	case pattern == `.*\S.*`: // on text of up to 100 KB; whether AWS refuses line breaks in it is unknown
		return func(s string) bool { return s == "" || strings.TrimSpace(s) != "" }
	case pattern == `[0-9a-z]+`: // on the ids in nearly every Serverless request
		return func(s string) bool { return s != "" && strings.Trim(s, "0123456789abcdefghijklmnopqrstuvwxyz") == "" }
	}
	escapes := regexp.MustCompile(`\\u([0-9A-Fa-f]{4})`)
	return regexp.MustCompile(`^(?:` + escapes.ReplaceAllString(pattern, `\x{$1}`) + `)$`).MatchString
}

func upperFirst(s string) string { return strings.ToUpper(s[:1]) + s[1:] }
func lowerFirst(s string) string { return strings.ToLower(s[:1]) + s[1:] }

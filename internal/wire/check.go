package wire

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/fake-emr/fake-emr/internal/apierr"
)

const (
	maxViolations = 20
	maxQuoted     = 300
)

type violation struct {
	path, value, rule string
	hidden            bool
}

type checker struct {
	spec  *Spec
	found []violation
}

// Check refuses an input, one of the SDK's structs, that breaks the model's constraints.
func (m *Model) Check(operation string, input any) error {
	c := checker{spec: m.load()}
	c.walk(c.spec.Shapes[c.spec.Inputs[operation]], reflect.ValueOf(input))
	if len(c.found) == 0 {
		return nil
	}
	parts := make([]string, len(c.found))
	for i, v := range c.found {
		value := ""
		if v.value == "null" || m.QuoteValues && !v.hidden {
			value = v.value + " "
		}
		parts[i] = fmt.Sprintf("Value %sat '%s' failed to satisfy constraint: Member must %s", value, v.path[1:], v.rule)
	}
	noun := "errors"
	if len(parts) == 1 {
		noun = "error"
	}
	return apierr.Validation("%d validation %s detected: %s", len(parts), noun, strings.Join(parts, "; "))
}

func (c *checker) walk(s *Shape, v reflect.Value) {
	if s == nil || len(c.found) >= maxViolations {
		return
	}
	v = reflect.Indirect(v)
	s.prepare(c.spec, v.Type())
	switch v.Kind() {
	case reflect.Struct:
		c.structure(s, v)
	case reflect.Interface: // a union: the SDK's type for a member is named <Union>Member<Member>
		chosen := v.Elem().Elem()
		_, member, _ := strings.Cut(chosen.Type().Name(), "Member")
		c.inside(lowerFirst(member), false, c.spec.Shapes[s.Members[lowerFirst(member)]], chosen.Field(0))
	case reflect.String:
		c.text(s, v)
	case reflect.Slice:
		c.bounds(s, v, "length", float64(v.Len()))
		for i := range v.Len() {
			from := len(c.found)
			if c.walk(s.item, v.Index(i)); len(c.found) > from {
				c.prefix(from, strconv.Itoa(i+1)+".member", false)
			}
		}
	case reflect.Map:
		c.bounds(s, v, "length", float64(v.Len()))
		for key, value := range v.Seq2() {
			c.inside("key", false, s.key, key)
			c.inside(key.String()+".member", s.Sensitive, s.item, value)
		}
	case reflect.Int32, reflect.Int64:
		c.bounds(s, v, "value", float64(v.Int()))
	case reflect.Float32, reflect.Float64:
		c.bounds(s, v, "value", v.Float())
	default:
	}
}

func (c *checker) structure(s *Shape, v reflect.Value) {
	for i := range s.fields {
		f := &s.fields[i]
		if member := v.Field(f.index); !member.IsZero() {
			c.inside(f.name, f.secret, f.shape, member)
		} else if f.required && len(c.found) < maxViolations {
			c.found = append(c.found, violation{path: "." + f.name, value: "null", rule: "not be null"})
		}
	}
}

func (c *checker) inside(name string, secret bool, s *Shape, v reflect.Value) {
	from := len(c.found)
	c.walk(s, v)
	c.prefix(from, name, secret)
}

// prefix builds paths on the way out, so that a valid request pays nothing for them.
func (c *checker) prefix(from int, name string, secret bool) {
	for i := from; i < len(c.found); i++ {
		c.found[i].path = "." + name + c.found[i].path
		c.found[i].hidden = c.found[i].hidden || secret
	}
}

func (c *checker) text(s *Shape, v reflect.Value) {
	text := v.String()
	if s.Enum != nil && !slices.Contains(s.Enum, text) {
		c.fail(s, v, "satisfy enum value set: ["+strings.Join(s.Enum, ", ")+"]")
	}
	length := float64(utf8.RuneCountInString(text))
	c.bounds(s, v, "length", length)
	if s.matches != nil && (s.Max == nil || length <= *s.Max) && !s.matches(text) {
		c.fail(s, v, "satisfy regular expression pattern: "+s.Pattern)
	}
}

func (c *checker) bounds(s *Shape, v reflect.Value, what string, n float64) {
	if s.Min != nil && n < *s.Min {
		c.fail(s, v, fmt.Sprintf("have %s greater than or equal to %.0f", what, *s.Min))
	}
	if s.Max != nil && n > *s.Max {
		c.fail(s, v, fmt.Sprintf("have %s less than or equal to %.0f", what, *s.Max))
	}
}

func (c *checker) fail(s *Shape, v reflect.Value, rule string) {
	container := v.Kind() == reflect.Slice || v.Kind() == reflect.Map
	found := violation{rule: rule, hidden: s.Sensitive || container}
	if !found.hidden {
		found.value = quote(v)
	}
	c.found = append(c.found, found)
}

func quote(v reflect.Value) string {
	if v.Kind() == reflect.String {
		return fmt.Sprintf("'%.*s'", maxQuoted, v.String())
	}
	return fmt.Sprintf("'%v'", v)
}

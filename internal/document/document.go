// Package document reads the YAML and JSON files that people write, and points at their mistakes.
package document

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// MaxSize is the largest document that is read.
	MaxSize = 1 << 20
	// maxBrackets bounds nesting for the JSON reader, which is recursive and has no limit of its own.
	maxBrackets = 50_000
)

// Fault is a mistake at one place in a document.
type Fault struct {
	Path    string // a JSON Pointer, such as /rules/0/count
	Problem string
}

// Faultf returns a Fault.
func Faultf(path, format string, args ...any) *Fault {
	return &Fault{path, fmt.Sprintf(format, args...)}
}

// Checker is a document that can judge its own meaning.
type Checker interface{ Check() *Fault }

// Decode fills v by its json tags, and checks it if it is a Checker. An error names the line and the field.
func Decode(data []byte, v any) error {
	root, err := parse(data)
	if err != nil {
		return err
	}
	var tree any
	if err := root.Decode(&tree); err != nil {
		return yamlError(err)
	}
	if tree == nil { // an empty document says nothing, where null would say "zero everything"
		tree = map[string]any{}
	}
	plain, err := json.Marshal(tree, json.Deterministic(true))
	if err == nil {
		err = json.Unmarshal(plain, v, json.RejectUnknownMembers(true))
	}
	fault := faultOf(err)
	if checker, ok := v.(Checker); ok && fault == nil {
		fault = checker.Check()
	}
	if fault == nil {
		return nil
	}
	line, field := locate(root, fault.Path)
	return fmt.Errorf("line %d: %s: %s", line, field, fault.Problem)
}

func parse(data []byte) (*yaml.Node, error) {
	if len(data) > MaxSize || bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) > maxBrackets {
		return nil, fmt.Errorf("too large: the limits are 1 MiB and %d brackets", maxBrackets)
	}
	data = Text(data)
	// YAML covers JSON but for comments and surrogate escapes. Removing those keeps the line numbers.
	if value, err := hujson.Parse(bytes.Clone(data)); err == nil {
		value.Standardize()
		for v := range value.All() {
			if text, ok := v.Value.(hujson.Literal); ok && text.Kind() == '"' {
				v.Value = hujson.String(text.String())
			}
		}
		data = bytes.ReplaceAll(value.Pack(), []byte("\t"), []byte(" "))
	}
	var root, extra yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	if err := decoder.Decode(&root); err != nil && !errors.Is(err, io.EOF) {
		return nil, yamlError(err)
	}
	if err := decoder.Decode(&extra); err != nil && !errors.Is(err, io.EOF) {
		return nil, yamlError(err)
	}
	if len(extra.Content) > 0 && extra.Content[0].Tag != "!!null" {
		return nil, fmt.Errorf("line %d: a second YAML document starts here; use only one", extra.Line)
	}
	return &root, nil
}

// Text returns a file's contents as plain UTF-8. PowerShell's > writes UTF-16, and Notepad a byte order mark.
func Text(data []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // it replaces what it cannot decode
	return text
}

func yamlError(err error) error {
	return errors.New(strings.Join(strings.Fields(strings.TrimPrefix(err.Error(), "yaml: ")), " "))
}

func faultOf(err error) *Fault {
	var semantic *json.SemanticError
	var syntax *jsontext.SyntacticError
	switch {
	case err == nil:
		return nil
	case errors.As(err, &syntax):
		return &Fault{string(syntax.JSONPointer), syntax.Err.Error()}
	case !errors.As(err, &semantic):
		return &Fault{Problem: err.Error()}
	case errors.Is(err, json.ErrUnknownName):
		return &Fault{string(semantic.JSONPointer), "unknown field; the fields here are " + fieldNames(semantic.GoType)}
	}
	return &Fault{string(semantic.JSONPointer), "must be " + Expected(semantic.GoType)}
}

func fieldNames(t reflect.Type) string {
	var names []string
	for _, f := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" && name != "-" {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}

// Expected says in words what JSON value a Go type takes.
func Expected(t reflect.Type) string {
	if t == nil {
		return "a plain value"
	}
	if described, ok := reflect.New(t).Interface().(interface{ Expected() string }); ok {
		return described.Expected()
	}
	switch t.Kind() {
	case reflect.Pointer:
		return Expected(t.Elem())
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Int, reflect.Int32, reflect.Int64:
		return fmt.Sprintf("a %d-bit integer", t.Bits())
	case reflect.Float32, reflect.Float64:
		return "a number"
	case reflect.Slice:
		return "a list"
	default:
		return "an object"
	}
}

// locate follows a JSON Pointer as far as the document goes.
func locate(node *yaml.Node, path string) (line int, field string) {
	if len(node.Content) > 0 {
		node = node.Content[0]
	}
	line = max(node.Line, 1)
	for token := range jsontext.Pointer(path).Tokens() {
		index, err := strconv.Atoi(token)
		if err == nil && node.Kind == yaml.SequenceNode && index < len(node.Content) {
			node, line, field = node.Content[index], node.Content[index].Line, field+"["+token+"]"
			continue
		}
		field += "." + token
		for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
			if key := node.Content[i]; key.Value == token {
				node, line = node.Content[i+1], key.Line
				break
			}
		}
	}
	if field == "" {
		return line, "the document"
	}
	return line, strings.TrimPrefix(field, ".")
}

package cloudcontrol

import (
	"bytes"
	"errors"
	"reflect"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fake-emr/fake-emr/internal/apierr"
	"github.com/fake-emr/fake-emr/internal/document"
	"github.com/fake-emr/fake-emr/internal/wire"
)

// resourceType is an adapter, whatever its model. An error that is not a *failure refuses the
// request outright; a *failure is reported as the request's outcome.
type resourceType interface {
	create(c *call, desired string) (identifier string, err error)
	read(c *call, identifier string) (properties string, err error)
	update(c *call, identifier, patch string) error
	remove(c *call, identifier string) error
	list(c *call, in *listInput) (identifiers []string, next *string, err error)
	schema(name string) map[string]any
}

// failure is a handler's error, with Cloud Control's code for it.
type failure struct{ code, message string }

func (f *failure) Error() string { return f.message }

func notFound(identifier string) error {
	return &failure{"NotFound", "Resource with identifier '" + identifier + "' was not found."}
}

// failureOf gives an API's refusal the code that a resource provider would.
func failureOf(err error) error {
	refused, ok := errors.AsType[*apierr.Error](err)
	switch {
	case !ok:
		return err
	case refused.Type == "ResourceNotFoundException" || strings.Contains(refused.Message, "does not exist") && refused.Type == "InvalidRequestException":
		return &failure{"NotFound", refused.Message}
	case strings.Contains(refused.Message, "already exists"):
		return &failure{"AlreadyExists", refused.Message}
	}
	return &failure{"InvalidRequest", refused.Message}
}

// adapter serves one type whose properties are the struct M. A `cc` tag on a field lists what
// the schema says of it: required, createOnly, readOnly or identifier.
type adapter[M any] struct {
	Create func(*call, *M) (identifier string, err error)
	Read   func(*call, string) (*M, error)
	Delete func(*call, *M) error
	// Update and List are nil for a type that lacks them.
	Update func(c *call, before, after *M) error
	List   func(c *call, in *listInput) (identifiers []string, next *string, err error)
}

func marked(t reflect.Type, mark string) (fields []reflect.StructField) {
	for _, f := range reflect.VisibleFields(t) {
		if slices.Contains(strings.Split(f.Tag.Get("cc"), ","), mark) {
			fields = append(fields, f)
		}
	}
	return fields
}

func invalidModel(format string, args ...any) error {
	return apierr.Validation("Model validation failed ("+format+")", args...)
}

func (a adapter[M]) decode(data []byte) (*M, error) {
	if err := wire.CheckSize(data); err != nil {
		return nil, err
	}
	model := new(M)
	err := json.Unmarshal(data, model, json.RejectUnknownMembers(true))
	switch semantic, ok := errors.AsType[*json.SemanticError](err); {
	case ok && errors.Is(err, json.ErrUnknownName):
		return nil, invalidModel("#%s: extraneous key [%.200s] is not permitted", semantic.JSONPointer.Parent(), semantic.JSONPointer.LastToken())
	case ok:
		return nil, invalidModel("#%s: expected %s", semantic.JSONPointer, document.Expected(semantic.GoType))
	case err != nil:
		return nil, invalidModel("#: the document is not valid JSON")
	}
	for _, f := range marked(reflect.TypeFor[M](), "required") {
		if field(model, f).IsZero() {
			return nil, invalidModel("#: required key [%s] not found", f.Name)
		}
	}
	return model, nil
}

func field(model any, f reflect.StructField) reflect.Value {
	return reflect.ValueOf(model).Elem().FieldByIndex(f.Index)
}

func encode(v any) []byte {
	data, _ := json.Marshal(v, json.OmitZeroStructFields(true), json.Deterministic(true), jsontext.AllowInvalidUTF8(true)) // models are plain data
	return data
}

// same compares values by their JSON, to which the order of an object's members is nothing.
func same(a, b any) bool {
	x, y := jsontext.Value(encode(a)), jsontext.Value(encode(b))
	return x.Canonicalize() == nil && y.Canonicalize() == nil && bytes.Equal(x, y)
}

func (a adapter[M]) create(c *call, desired string) (string, error) {
	model, err := a.decode([]byte(desired))
	if err != nil {
		return "", err
	}
	for _, f := range marked(reflect.TypeFor[M](), "readOnly") {
		if !field(model, f).IsZero() {
			return "", invalidModel("#: read-only key [%s] cannot be set", f.Name)
		}
	}
	identifier, err := a.Create(c, model)
	return identifier, failureOf(err)
}

// current reads a resource. An identifier that its API refuses names nothing.
func (a adapter[M]) current(c *call, identifier string) (*M, error) {
	model, err := a.Read(c, identifier)
	if err != nil || model == nil {
		return nil, notFound(identifier)
	}
	return model, nil
}

func (a adapter[M]) read(c *call, identifier string) (string, error) {
	model, err := a.current(c, identifier)
	return string(encode(model)), err
}

func (a adapter[M]) update(c *call, identifier, patchText string) error {
	before, err := a.current(c, identifier)
	if err != nil {
		return refusal("ResourceNotFoundException", "%v", err)
	}
	patched, err := applyPatch(encode(before), []byte(patchText))
	if err != nil {
		return err
	}
	after, err := a.decode(patched)
	if err != nil {
		return err
	}
	for _, mark := range []string{"readOnly", "createOnly"} {
		for _, f := range marked(reflect.TypeFor[M](), mark) {
			if !same(field(before, f).Interface(), field(after, f).Interface()) {
				errorType := map[string]string{"readOnly": "ValidationException", "createOnly": "NotUpdatableException"}[mark]
				return refusal(errorType, "Invalid patch update: %sProperties [/properties/%s] cannot be updated", mark, f.Name)
			}
		}
	}
	if a.Update == nil {
		return refusal("UnsupportedActionException", "This resource type does not support the UPDATE action.")
	}
	return failureOf(a.Update(c, before, after))
}

// maxPatchSteps and maxPatchCopies bound the work and the growth that one patch can cause.
const (
	maxPatchSteps  = 1000
	maxPatchCopies = 1 << 20
)

func applyPatch(properties, text []byte) (patched []byte, err error) {
	defer func() {
		if recover() != nil { // the library panics on some patches that test or move a null
			err = apierr.Validation("Invalid patch update: an operation cannot be applied to null.")
		}
	}()
	if err := wire.CheckSize(text); err != nil {
		return nil, err
	}
	patch, err := jsonpatch.DecodePatch(text)
	if err != nil || len(patch) > maxPatchSteps {
		return nil, apierr.Validation("Invalid patch document: it must be a JSON Patch (RFC 6902) of at most %d operations.", maxPatchSteps)
	}
	patched, err = patch.ApplyWithOptions(properties, &jsonpatch.ApplyOptions{AccumulatedCopySizeLimit: maxPatchCopies})
	if err != nil {
		return nil, apierr.Validation("Invalid patch update: %.300s", err.Error())
	}
	return patched, nil
}

func (a adapter[M]) remove(c *call, identifier string) error {
	model, err := a.current(c, identifier)
	if err != nil {
		return err
	}
	return failureOf(a.Delete(c, model))
}

func (a adapter[M]) list(c *call, in *listInput) ([]string, *string, error) {
	if a.List == nil {
		return nil, nil, refusal("UnsupportedActionException", "This resource type does not support the LIST action.")
	}
	identifiers, next, err := a.List(c, in)
	if err != nil { // a token is all that the API is given that it could refuse
		return nil, nil, refusal("InvalidRequestException", "The NextToken is not valid.")
	}
	return identifiers, next, nil
}

// copyFields returns a T with every field that from, a pointer to a struct, has under the same name and type.
func copyFields[T any](from any) *T {
	to := new(T)
	for f, value := range reflect.ValueOf(from).Elem().Fields() {
		if target := reflect.ValueOf(to).Elem().FieldByName(f.Name); target.CanSet() && target.Type() == f.Type {
			target.Set(value)
		}
	}
	return to
}

func errorOf[T any](_ T, err error) error { return err }

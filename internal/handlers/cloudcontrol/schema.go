package cloudcontrol

import (
	"reflect"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fake-emr/fake-emr/internal/handlers"
)

// schema derives the type's CloudFormation schema from its model, so that the two cannot differ.
func (a adapter[M]) schema(name string) map[string]any {
	model, definitions := reflect.TypeFor[M](), map[string]any{}
	schema := objectSchema(model, definitions)
	delete(schema, "type")
	schema["typeName"], schema["description"] = name, "The properties of "+name+" that fake-emr serves."
	if len(definitions) > 0 {
		schema["definitions"] = definitions
	}
	for key, mark := range map[string]string{"primaryIdentifier": "identifier", "readOnlyProperties": "readOnly", "createOnlyProperties": "createOnly"} {
		if fields := marked(model, mark); fields != nil {
			schema[key] = handlers.Map(fields, func(f reflect.StructField) string { return "/properties/" + f.Name })
		}
	}
	actions := map[string]any{}
	for action, served := range map[string]bool{"create": true, "read": true, "delete": true, "update": a.Update != nil, "list": a.List != nil} {
		if served {
			actions[action] = map[string]any{"permissions": []string{}}
		}
	}
	schema["handlers"] = actions
	return schema
}

func objectSchema(t reflect.Type, definitions map[string]any) map[string]any {
	properties := map[string]any{}
	for _, f := range reflect.VisibleFields(t) {
		if f.IsExported() && !f.Anonymous {
			properties[f.Name] = valueSchema(f.Type, definitions)
		}
	}
	schema := map[string]any{"type": "object", "properties": properties, "additionalProperties": false}
	if fields := marked(t, "required"); fields != nil {
		schema["required"] = handlers.Map(fields, func(f reflect.StructField) string { return f.Name })
	}
	return schema
}

func valueSchema(t reflect.Type, definitions map[string]any) map[string]any {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[jsontext.Value]():
		return map[string]any{"type": []string{"object", "string"}}
	case kind == reflect.Pointer:
		return valueSchema(t.Elem(), definitions)
	case kind == reflect.Slice:
		return map[string]any{"type": "array", "items": valueSchema(t.Elem(), definitions)}
	case kind == reflect.Map:
		return map[string]any{"type": "object", "patternProperties": map[string]any{"^.+$": valueSchema(t.Elem(), definitions)}, "additionalProperties": false}
	case kind == reflect.Struct && strings.Contains(t.Name(), "["): // a pair has no name that a definition could take
		return objectSchema(t, definitions)
	case kind == reflect.Struct:
		name := strings.ToUpper(t.Name()[:1]) + t.Name()[1:]
		if _, seen := definitions[name]; !seen {
			definitions[name] = nil // a configuration contains configurations
			definitions[name] = objectSchema(t, definitions)
		}
		return map[string]any{"$ref": "#/definitions/" + name}
	case kind == reflect.Bool:
		return map[string]any{"type": "boolean"}
	case kind == reflect.String:
		return map[string]any{"type": "string"}
	}
	return map[string]any{"type": "integer"}
}

type describeTypeInput struct{ TypeName, Arn string }

type typeDescription struct {
	Arn, Type, TypeName, Schema                    string
	ProvisioningType, DeprecatedStatus, Visibility string
	IsDefaultVersion                               bool
}

func (r registry) describeType(c *call, in *describeTypeInput) (*typeDescription, error) {
	name := in.TypeName
	if _, fromARN, ok := strings.Cut(in.Arn, ":type/resource/"); ok {
		name = strings.ReplaceAll(fromARN, "-", "::")
	}
	t, err := r.find(name)
	if err != nil {
		return nil, err
	}
	schema, provisioning := t.schema(name), "IMMUTABLE"
	if actions, _ := schema["handlers"].(map[string]any); actions["update"] != nil {
		provisioning = "FULLY_MUTABLE"
	}
	return &typeDescription{
		Arn:  "arn:" + c.Partition() + ":cloudformation:" + c.Region + "::type/resource/" + strings.ReplaceAll(name, "::", "-"),
		Type: "RESOURCE", TypeName: name, Schema: string(encode(schema)),
		ProvisioningType: provisioning, DeprecatedStatus: "LIVE", Visibility: "PUBLIC", IsDefaultVersion: true,
	}, nil
}

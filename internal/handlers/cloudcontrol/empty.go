package cloudcontrol

import (
	"reflect"
	"slices"
)

// The APIs clear a property by taking it empty, and so cannot tell one that is empty from one that
// is absent. Cloud Control must: a patch may add /Tags/0 only if there is a Tags.

// isEmpty reports whether a property is absent, or is an empty list, object or string.
func isEmpty(property reflect.Value) bool {
	switch property.Kind() {
	case reflect.Slice, reflect.Map:
		return property.Len() == 0
	case reflect.Pointer:
		return property.IsNil() || property.Elem().Kind() != reflect.Bool && property.Elem().IsZero()
	}
	return property.IsZero()
}

func setEmpty(property reflect.Value) {
	switch t := property.Type(); t.Kind() {
	case reflect.Slice:
		property.Set(reflect.MakeSlice(t, 0, 0))
	case reflect.Map:
		property.Set(reflect.MakeMap(t))
	case reflect.Pointer:
		property.Set(reflect.New(t.Elem()))
	}
}

// emptyProperties names the properties of a model that are present and empty.
func emptyProperties(model any) (names []string) {
	for f, property := range reflect.ValueOf(model).Elem().Fields() {
		if !property.IsZero() && isEmpty(property) {
			names = append(names, f.Name)
		}
	}
	return names
}

// keepEmpty leaves a model's empty properties present if they are named, and absent if not.
func keepEmpty(model any, names []string) {
	for f, property := range reflect.ValueOf(model).Elem().Fields() {
		switch {
		case !isEmpty(property):
		case slices.Contains(names, f.Name):
			setEmpty(property)
		default:
			property.SetZero()
		}
	}
}

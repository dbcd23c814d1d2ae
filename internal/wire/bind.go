package wire

import (
	"cmp"
	"reflect"
	"strconv"
	"time"

	"github.com/fake-emr/fake-emr/internal/apierr"
)

// bind sets the members that a REST request carries in its path and query. Unknown ones are ignored, as on AWS.
func bind(r Request, input any) (err error) {
	for name, values := range r.Params {
		err = cmp.Or(err, bindMember(input, name, values...))
	}
	for _, label := range r.Labels {
		err = cmp.Or(err, bindMember(input, label.Name, label.Value))
	}
	return err
}

func bindMember(input any, name string, values ...string) error {
	if name == "" {
		return nil
	}
	member := reflect.ValueOf(input).Elem().FieldByName(upperFirst(name))
	if !member.CanSet() {
		return nil
	}
	if member.Kind() == reflect.Slice {
		member.Set(reflect.MakeSlice(member.Type(), len(values), len(values)))
	}
	for i, text := range values {
		target := member
		if member.Kind() == reflect.Slice {
			target = member.Index(i)
		}
		if SetText(target, text) != nil {
			return apierr.Validation("The value of '%s' must be %s.", name, expected(target.Type()))
		}
	}
	return nil
}

// SetText parses text into a string, number, boolean or timestamp, or a pointer to one.
func SetText(v reflect.Value, text string) error {
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString(text)
		return nil
	case reflect.Bool:
		b, err := strconv.ParseBool(text)
		v.SetBool(b)
		return err
	case reflect.Int, reflect.Int32, reflect.Int64:
		n, err := strconv.ParseInt(text, 10, v.Type().Bits())
		v.SetInt(n)
		return err
	default:
		t, ok := v.Addr().Interface().(*time.Time)
		if !ok {
			return strconv.ErrSyntax
		}
		var err error
		*t, err = parseTime(text)
		return err
	}
}

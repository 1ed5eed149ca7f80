package redact

import "reflect"

// Fields redacts, in place, every value of type string that target reaches
// through exported fields, pointers, slices and maps, map keys included. Named
// string types are enumerations, and are left unchanged. Fields called Name, Unit
// or Twin go through [Set.RedactName]. target has no cycles.
func Fields[T any](set *Set, target *T) {
	if len(set.getPatterns()) > 0 {
		set.redactValue(reflect.ValueOf(target))
	}
}

func (s *Set) redactValue(value reflect.Value) {
	switch value.Kind() {
	case reflect.String:
		if value.Type() == reflect.TypeFor[string]() {
			value.SetString(s.Redact(value.String()))
		}
	case reflect.Pointer:
		s.redactValue(value.Elem())
	case reflect.Struct:
		for field, fieldValue := range value.Fields() {
			if field.Type == reflect.TypeFor[string]() && (field.Name == "Name" || field.Name == "Unit" || field.Name == "Twin") {
				fieldValue.SetString(s.RedactName(fieldValue.String()))
			} else if field.IsExported() || field.Anonymous && field.Type.Kind() == reflect.Struct {
				s.redactValue(fieldValue)
			}
		}
	case reflect.Slice, reflect.Array:
		if value.Type().Elem().Kind() == reflect.Float64 {
			return // samples are the bulk of a job's result
		}
		for index := range value.Len() {
			s.redactValue(value.Index(index))
		}
	case reflect.Map:
		for _, key := range value.MapKeys() {
			element := s.redactCopy(value.MapIndex(key))
			value.SetMapIndex(key, reflect.Value{})
			value.SetMapIndex(s.redactCopy(key), element)
		}
	}
}

// redactCopy is for map keys and elements, which are not addressable.
func (s *Set) redactCopy(value reflect.Value) reflect.Value {
	clone := reflect.New(value.Type()).Elem()
	clone.Set(value)
	s.redactValue(clone)
	return clone
}

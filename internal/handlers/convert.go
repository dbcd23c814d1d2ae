package handlers

// Strings converts a list of one of the SDK's enums.
func Strings[S ~string](list []S) []string {
	return Map(list, func(s S) string { return string(s) })
}

// Map converts each item of a list. The result is never nil, so an empty list is sent as one.
func Map[T, U any](list []T, convert func(T) U) []U {
	converted := make([]U, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}

// Text returns a member that is left out when it is empty.
func Text(s string) *string {
	if s == "" {
		return nil
	}
	return new(s)
}

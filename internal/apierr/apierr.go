// Package apierr holds the error type that every AWS protocol here can put on the wire.
package apierr

import (
	"fmt"
	"net/http"
)

// Error is a refusal in AWS's terms.
type Error struct {
	Status  int
	Type    string // such as ValidationException
	Message string
	// Code is EMR's ErrorCode member, which only some InvalidRequestExceptions carry.
	Code string
	// Foreign marks a request for something that is not EMR's, which an upstream may serve instead.
	Foreign bool
}

func (e *Error) Error() string { return e.Type + ": " + e.Message }

// New returns an error of any type.
func New(status int, errorType, format string, args ...any) *Error {
	return &Error{Status: status, Type: errorType, Message: fmt.Sprintf(format, args...)}
}

// Validation returns a 400 ValidationException.
func Validation(format string, args ...any) *Error {
	return New(http.StatusBadRequest, "ValidationException", format, args...)
}

// InvalidRequest returns a 400 InvalidRequestException.
func InvalidRequest(format string, args ...any) *Error {
	return New(http.StatusBadRequest, "InvalidRequestException", format, args...)
}

// NotFound returns a 404 ResourceNotFoundException.
func NotFound(format string, args ...any) *Error {
	return New(http.StatusNotFound, "ResourceNotFoundException", format, args...)
}

// Conflict returns a 409 ConflictException.
func Conflict(format string, args ...any) *Error {
	return New(http.StatusConflict, "ConflictException", format, args...)
}

// WithCode sets the ErrorCode member.
func (e *Error) WithCode(code string) *Error {
	e.Code = code
	return e
}

package handlers

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/fake-emr/fake-emr/internal/apierr"
	"github.com/fake-emr/fake-emr/internal/engine"
	"github.com/fake-emr/fake-emr/internal/scenario"
)

const throttled = "ThrottlingException"

// errDelayed sends a request back out of the lock, to wait there.
var errDelayed = errors.New("delayed by a rule")

// injectFault consults the rules, once for each request.
func (x *exchange) injectFault(tx *engine.Tx, input any) error {
	if x.fault == nil {
		if len(tx.Rules.Entries) == 0 {
			return nil
		}
		subject := scenario.Subject{Kind: scenario.Request, Operation: x.name, Name: nameOf(input)}
		if x.fault, x.faultName = tx.Rules.Apply(subject); x.fault == nil {
			return nil
		}
		if x.fault.Latency > 0 {
			return errDelayed
		}
	}
	if x.fault.Error == "" {
		return nil
	}
	refusal := x.service.refusal(x.fault.Error)
	refusal.Message = cmp.Or(x.fault.Message, refusal.Message, "Injected by fake-emr: "+x.faultName)
	return refusal
}

func nameOf(input any) string {
	if name := reflect.Indirect(reflect.ValueOf(input).Elem().FieldByName("Name")); name.Kind() == reflect.String {
		return name.String()
	}
	return ""
}

// delay waits out a rule's latency. The request goes ahead even if its client gives up, as it would on AWS.
func (x *exchange) delay() {
	if x.makeRoom != nil { // or it would delay requests that the rule does not match
		x.makeRoom()
	}
	latency := time.Duration(x.fault.Latency)
	_ = http.NewResponseController(x.w).SetWriteDeadline(time.Now().Add(latency + time.Minute)) // not every writer has one
	timer := time.NewTimer(latency)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-x.r.Context().Done():
	}
}

// commonStatus gives the errors that any AWS service can answer with.
func commonStatus(errorType string) int {
	switch errorType {
	case throttled, "Throttling", "ValidationException", "RequestExpired", "AccessDeniedException", "UnrecognizedClientException", "ExpiredTokenException":
		return http.StatusBadRequest
	case "RequestTimeoutException":
		return http.StatusRequestTimeout
	case "InternalFailure":
		return http.StatusInternalServerError
	case "ServiceUnavailable":
		return http.StatusServiceUnavailable
	}
	return 0
}

func (s *Service) status(errorType string) int {
	if s.Model != nil && s.Model.Status(errorType) != 0 {
		return s.Model.Status(errorType)
	}
	return commonStatus(errorType)
}

// refusal returns an error of the type as the service would send it.
func (s *Service) refusal(errorType string) *apierr.Error {
	refusal := &apierr.Error{Status: cmp.Or(s.status(errorType), http.StatusBadRequest), Type: errorType}
	isREST := s.Target == "" && s.Version == ""
	switch {
	case errorType == throttled && isREST:
		refusal.Status, refusal.Message = http.StatusTooManyRequests, "Rate exceeded"
	case errorType == throttled || errorType == "Throttling":
		refusal.Message = "Rate exceeded"
	case errorType == "AccessDeniedException" && isREST:
		refusal.Status = http.StatusForbidden
	}
	return refusal
}

// Vocabulary is the operations and errors that a rule may name.
type Vocabulary []*Service

// CheckRequest implements scenario.Vocabulary.
func (v Vocabulary) CheckRequest(operation, errorType string) (field, problem string) {
	matched := false
	for _, s := range v {
		if slices.ContainsFunc(s.Operations, func(op Operation) bool { return scenario.Glob(operation, op.Name) }) {
			// A companion has no model here, so any error is taken for it when it is asked for by name.
			if matched = true; errorType == "" || s.status(errorType) != 0 || s.Model == nil && slices.ContainsFunc(s.Operations, func(op Operation) bool { return op.Name == operation }) {
				return "", ""
			}
		}
	}
	if !matched {
		return "/match/operation", fmt.Sprintf("no operation matches %q", operation)
	}
	return "/error", fmt.Sprintf("%q is neither a common AWS error, such as %s or InternalFailure, nor one of the matched operations' service", errorType, throttled)
}

type bucketKey struct{ region, service, operation string }

// throttle applies AWS's rate limits under --strict. They run on wall time, as clients' back-off does.
func (x *exchange) throttle(op *Operation, region string) error {
	if !x.Strict {
		return nil
	}
	t := x.traffic
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.allow(bucketKey{region, x.service.Name, op.Name}, op.Rate, x.began) || !t.allow(bucketKey{region, x.service.Name, ""}, x.service.Rate, x.began) {
		return x.service.refusal(throttled)
	}
	return nil
}

func (t *traffic) allow(key bucketKey, limit Rate, now time.Time) bool {
	if limit.Burst == 0 {
		return true
	}
	if t.buckets[key] == nil {
		t.buckets[key] = rate.NewLimiter(rate.Limit(limit.PerSecond), limit.Burst)
	}
	return t.buckets[key].AllowN(now, 1)
}

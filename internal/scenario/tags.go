package scenario

import (
	"fmt"
	"slices"
)

// The tags that steer one resource without the control API.
const (
	OutcomeTag = "fake-emr:outcome"
	HoldTag    = "fake-emr:hold"
)

// CheckTag refuses a steering tag whose value would silently do nothing.
func CheckTag(kind Kind, key, value string) error {
	switch {
	case key == OutcomeTag && value != "fail":
		return fmt.Errorf("fake-emr: the tag %s takes the value \"fail\", not %q", key, value)
	case key == HoldTag && !slices.Contains(HoldStates(kind), value):
		return fmt.Errorf("fake-emr: the tag %s takes one of %v here, not %q", key, HoldStates(kind), value)
	}
	return nil
}

// WithHoldTag returns the outcome, which may be nil, after the hold tag went from one value to
// another. The empty value stands for no tag, so removing the tag releases its hold.
func WithHoldTag(o *Outcome, before, after string) *Outcome {
	if before == after || after == "" && !o.Holds(before) {
		return o
	}
	if o == nil {
		o = &Outcome{Rule: "tag " + HoldTag}
	}
	o.Hold = after
	return o
}

// WithFailTag returns the outcome, which may be nil, made to fail by the outcome tag.
func WithFailTag(o *Outcome) *Outcome {
	if o == nil {
		o = &Outcome{}
	}
	if o.Fail == nil {
		o.Rule, o.Fail = "tag "+OutcomeTag, &Failure{}
	}
	return o
}

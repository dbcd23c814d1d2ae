package admin

import (
	"time"

	"github.com/fake-emr/fake-emr/internal/control"
	"github.com/fake-emr/fake-emr/internal/engine"
)

func clockOf(tx *engine.Tx) control.Clock {
	clock := control.Clock{Now: tx.Now.UTC(), Paused: tx.Paused, Timing: tx.Timing.Name}
	if next := tx.NextDue(); next != 0 {
		clock.Next = next.UTC()
	}
	return clock
}

func (a *API) clock(change func(*engine.Tx)) handler {
	return func(r *request) (answer any, err error) {
		err = r.do(func(tx *engine.Tx) error {
			change(tx)
			answer = clockOf(tx)
			return nil
		})
		return answer, err
	}
}

func (a *API) advance(r *request) (answer any, err error) {
	var in control.Advance
	if err := r.decode(&in); err != nil {
		return nil, err
	}
	if in.Next == (in.By != nil) {
		return nil, badRequest(`give either {"by": "10m"} or {"next": true}`)
	}
	err = r.do(func(tx *engine.Tx) error {
		if in.Next {
			tx.AdvanceToEvent()
		} else if err := tx.Advance(time.Duration(*in.By)); err != nil {
			return badRequest("%v", err)
		}
		answer = clockOf(tx)
		return nil
	})
	return answer, err
}

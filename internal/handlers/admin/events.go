package admin

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fake-emr/fake-emr/internal/control"
	"github.com/fake-emr/fake-emr/internal/engine"
	"github.com/fake-emr/fake-emr/internal/lifecycle"
)

// streamPatience is how long a subscriber may leave its stream unread before it is cut off.
const streamPatience = 10 * time.Second

// Envelope returns an event as EventBridge would deliver it.
func Envelope(e engine.Event) control.Event {
	r := e.Notice.Render(lifecycle.Origin{Account: e.Account, Region: e.Region, At: e.At})
	account, _ := strconv.ParseUint(e.Account, 10, 64) // always digits
	return control.Event{
		Version: "0", ID: lifecycle.UUID(lifecycle.Mix(lifecycle.Mix(account)^uint64(e.At)) + e.Seq),
		DetailType: r.DetailType, Source: r.Source, Account: e.Account, Time: e.At.UTC().Truncate(time.Second),
		Region: e.Region, Resources: r.Resources, Detail: r.Detail,
	}
}

// events lists or streams the account's events. With ?resource=, it keeps those that name the id.
func (a *API) events(r *request) (any, error) {
	after, err := r.number("after")
	follow, flagErr := r.flag("follow")
	if err = cmp.Or(err, flagErr); err != nil {
		return nil, err
	}
	if sse := strings.Contains(r.Header.Get("Accept"), "text/event-stream"); sse || follow {
		r.streamEvents(after, sse)
		return nil, nil
	}
	answer, _, err := r.eventsAfter(after)
	return answer, err
}

func (r *request) eventsAfter(after uint64) (answer control.Events, more <-chan struct{}, err error) {
	var events []engine.Event
	err = r.do(func(tx *engine.Tx) error {
		events, answer.Dropped, more = tx.EventsAfter(after)
		answer.Last = tx.LastEvent()
		return nil
	})
	resource := r.URL.Query().Get("resource")
	for _, e := range events {
		if resource == "" || slices.Contains(e.Notice.IDs(), resource) {
			answer.Events = append(answer.Events, Envelope(e))
		}
	}
	return answer, more, err
}

// streamEvents writes one envelope a line, or server-sent events, until the client or the server goes.
// A subscriber has no queue of its own: it reads the account's ring at its own pace.
func (r *request) streamEvents(after uint64, sse bool) {
	r.w.Header().Set("Content-Type", "application/x-ndjson")
	if sse {
		r.w.Header().Set("Content-Type", "text/event-stream")
	}
	stream := http.NewResponseController(r.w)
	for first := true; ; first = false {
		batch, more, err := r.eventsAfter(after)
		if err != nil || batch.Dropped > 0 && !first { // a subscriber that fell behind is cut off rather than left with a gap
			return
		}
		for _, event := range batch.Events {
			_ = stream.SetWriteDeadline(time.Now().Add(streamPatience)) // not every writer has one
			if writeEvent(r.w, event, sse) != nil {
				return
			}
		}
		_ = stream.SetWriteDeadline(time.Now().Add(streamPatience))
		if stream.Flush() != nil {
			return
		}
		_ = stream.SetWriteDeadline(time.Time{})
		after = batch.Last
		select {
		case <-more:
		case <-r.Context().Done():
			return
		}
	}
}

func writeEvent(w io.Writer, event control.Event, sse bool) error {
	if !sse {
		return writeLine(w, event)
	}
	var line strings.Builder
	if err := writeLine(&line, event); err != nil {
		return err
	}
	_, err := fmt.Fprintf(w, "data: %s\n", &line)
	return err
}

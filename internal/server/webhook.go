package server

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log"
	"net/http"
	"net/url"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fake-emr/fake-emr/internal/engine"
	"github.com/fake-emr/fake-emr/internal/handlers/admin"
)

const (
	webhookAttempts = 3
	webhookTimeout  = 5 * time.Second
	webhookDrain    = 2 * time.Second
)

// webhook posts events one at a time, in order. A slow receiver never slows the server: past the
// queue's size, events are dropped and the log says so.
type webhook struct {
	url    *url.URL
	client *http.Client
	log    *log.Logger
	queue  chan engine.Event
	giveUp context.CancelFunc
	done   chan struct{}
}

func newWebhook(target *url.URL, logger *log.Logger) *webhook {
	ctx, cancel := context.WithCancel(context.Background())
	h := &webhook{
		url: target, log: logger, queue: make(chan engine.Event, engine.MaxEvents), giveUp: cancel, done: make(chan struct{}),
		client: &http.Client{
			Transport: &http.Transport{}, Timeout: webhookTimeout,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
	go func() {
		defer close(h.done)
		defer h.client.CloseIdleConnections()
		for event := range h.queue {
			if err := h.deliver(ctx, event); ctx.Err() != nil {
				h.log.Printf("webhook: %d events were not delivered before shutdown", len(h.queue)+1)
				return
			} else if err != nil {
				h.log.Printf("webhook: an event was not delivered: %v", err)
			}
		}
	}()
	return h
}

func (h *webhook) post(events []engine.Event) {
	for i, event := range events {
		select {
		case h.queue <- event:
		default:
			h.log.Printf("webhook: the receiver is too far behind; %d events were dropped", len(events)-i)
			return
		}
	}
}

func (h *webhook) deliver(ctx context.Context, event engine.Event) error {
	body, err := json.Marshal(admin.Envelope(event), json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	for attempt := 1; ; attempt++ {
		if err = h.send(ctx, body); err == nil || attempt == webhookAttempts {
			return err
		}
		select {
		case <-time.After(time.Duration(attempt) * 100 * time.Millisecond):
		case <-ctx.Done():
			return err
		}
	}
}

func (h *webhook) send(ctx context.Context, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, h.url.String(), bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := h.client.Do(request)
	if err != nil {
		return errors.Unwrap(err) // without the URL, which may hold a token
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 64<<10) // only so that the connection can be used again
	if response.StatusCode >= http.StatusMultipleChoices {
		return errors.New("the receiver answered " + response.Status)
	}
	return nil
}

func (h *webhook) close() {
	close(h.queue)
	defer time.AfterFunc(webhookDrain, h.giveUp).Stop()
	<-h.done
	h.giveUp()
}

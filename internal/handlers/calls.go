package handlers

import (
	"cmp"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/fake-emr/fake-emr/internal/apierr"
	"github.com/fake-emr/fake-emr/internal/engine"
	"github.com/fake-emr/fake-emr/internal/wire"
)

const (
	// MaxCalls is how many calls an account's log keeps.
	MaxCalls = 1000
	// maxLogged is the most of a name or message that the logs keep.
	maxLogged = 1000
)

// Record is one entry of the call log. Its request still holds any secrets.
type Record struct {
	Seq                        uint64
	At                         time.Time
	Took                       time.Duration
	Service, Operation, Region string
	Status                     int // zero if the reply was dropped
	ErrorType, Message, Rule   string
	Request                    wire.Request
	// Truncated says that the request was too large to keep.
	Truncated bool
}

// traffic is what is known of an account's requests. It is kept in memory only.
type traffic struct {
	mu      sync.Mutex
	calls   engine.Ring[Record]
	buckets map[bucketKey]*rate.Limiter

	answers answers
}

func (rt *Router) trafficOf(account string) *traffic {
	found, ok := rt.accounts.Load(account)
	if !ok {
		found, _ = rt.accounts.LoadOrStore(strings.Clone(account), &traffic{calls: engine.Ring[Record]{Limit: MaxCalls}, buckets: map[bucketKey]*rate.Limiter{}})
	}
	t, _ := found.(*traffic)
	return t
}

// Calls returns the account's logged calls that follow number n, oldest first, and how many after n are no longer kept.
func (rt *Router) Calls(account string, n uint64) (records []Record, dropped uint64) {
	t := rt.trafficOf(account)
	t.mu.Lock()
	defer t.mu.Unlock()
	for seq, record := range t.calls.After(n) {
		record.Seq = seq
		records = append(records, record)
	}
	return records, t.calls.Dropped(n)
}

// Forget empties the account's call log and refills its rate limits.
func (rt *Router) Forget(account string) {
	t := rt.trafficOf(account)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.calls.Clear()
	clear(t.buckets)
}

func (x *exchange) record(status int, refusal *apierr.Error) {
	record := Record{
		At: x.began, Took: time.Since(x.began), Service: clip(x.Service), Operation: clip(x.name), Region: clip(x.Region),
		Status: status, Rule: x.faultName, Request: x.request,
	}
	if x.service != nil {
		record.Service = x.service.Name
	}
	if len(x.request.Body)+len(x.r.RequestURI) > largeBody {
		record.Request, record.Truncated = wire.Request{}, true
	}
	if refusal != nil {
		record.ErrorType, record.Message = refusal.Type, clip(refusal.Message)
	}
	t := x.traffic
	t.mu.Lock()
	t.calls.Push(record)
	t.mu.Unlock()
	if x.Log != nil {
		line, _ := buffers.Get().(*[]byte)
		*line = record.appendLine((*line)[:0], x.Account)
		_, _ = x.Log.Write(*line) // a broken log must not fail requests
		buffers.Put(line)
	}
}

func clip(s string) string {
	if len(s) <= maxLogged {
		return s
	}
	return strings.ToValidUTF8(s[:maxLogged], "") + "…"
}

func (r *Record) appendLine(line []byte, account string) []byte {
	line = append(r.At.AppendFormat(line, time.RFC3339), ' ')
	line = append(strconv.AppendInt(line, int64(r.Status), 10), ' ')
	line = append(appendText(line, cmp.Or(r.Service, "-")), ' ')
	line = append(appendText(line, r.Operation), ' ')
	line = append(append(line, account...), '/')
	line = append(appendText(line, r.Region), ' ')
	line = append(strconv.AppendInt(line, r.Took.Microseconds(), 10), "µs"...)
	if r.Rule != "" {
		line = append(appendText(append(line, " ["...), r.Rule), ']')
	}
	if r.ErrorType != "" {
		line = appendText(append(line, ' '), r.ErrorType+": "+r.Message)
	}
	return append(line, '\n')
}

// appendText quotes text that could forge a line or steer a terminal.
func appendText(line []byte, text string) []byte {
	if strings.ContainsFunc(text, func(r rune) bool { return (r < ' ' || r > '~') && !strconv.IsPrint(r) }) {
		return strconv.AppendQuote(line, text)
	}
	return append(line, text...)
}

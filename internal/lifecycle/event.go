package lifecycle

// Event is one transition. It holds values rather than text, because most are never read.
type Event struct {
	At     Time
	Region string
	Notice Notice
}

// Notice is the part of an event that depends on its type. It must not change once emitted.
type Notice interface {
	Render(o Origin) Rendered
	// IDs lists the resource that changed and those that it belongs to.
	IDs() []string
}

// Origin is where and when an event happened.
type Origin struct {
	Account, Region string
	At              Time
}

// Rendered is an event's part of an EventBridge envelope.
type Rendered struct {
	Source, DetailType string
	Resources          []string
	Detail             map[string]any
}

// Emit records a transition that happens now.
func (e *Env) Emit(n Notice) { e.Events = append(e.Events, Event{e.Now, e.Region, n}) }

// Mark is one line of the history that a resource keeps, to say why it is in its state.
type Mark struct {
	At    Time
	Of    string // a part's id, or empty for the resource itself
	State string
	Why   string
	Rule  string
}

// History is the most recent marks, oldest first.
type History []Mark

// MaxHistory is how many marks a resource keeps.
const MaxHistory = 100

// Note appends a mark.
func (h *History) Note(m Mark) { *h = Recent(*h, m, MaxHistory) }

// Recent appends v to a list that keeps its last limit items.
func Recent[S ~[]T, T any](list S, v T, limit int) S {
	if len(list) >= limit {
		list = append(list[:0], list[1:]...)
	}
	return append(list, v)
}

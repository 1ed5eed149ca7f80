package finding

import (
	"slices"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
)

// EventKind is something that happens to a finding.
type EventKind string

// The transitions table says when each may happen.
const (
	// Suspect starts a finding that no rerun has confirmed.
	Suspect EventKind = "suspected"
	Confirm EventKind = "confirmed"
	Dismiss EventKind = "dismissed"
	// Worsen means that a paired run shows it clearly larger than last told.
	Worsen EventKind = "worse"
	// Narrow means that bisection left fewer possible culprits.
	Narrow EventKind = "narrowed"
	Fix    EventKind = "fixed"
	// Return means that a fixed finding came back.
	Return EventKind = "returned"
	Accept EventKind = "accepted"
	// Close means that a person closed the issue as done. The finding stays
	// open, and the issue closed, until a paired run has checked that.
	Close EventKind = "closed"
	// Persist means that the check after a close found it still slow.
	Persist EventKind = "still_slow"
)

// Event is one step in a finding's life.
type Event struct {
	Kind EventKind `json:"kind"`
	At   time.Time `json:"at"`
	// Head is the commit that was measured, if any.
	Head string `json:"head,omitempty"`
	// Size is the largest change at that time, as a fraction.
	Size float64 `json:"size,omitempty"`
	// Commits are those that may have fixed it, or made it worse.
	Commits []bench.Commit `json:"commits,omitempty"`
	// By and Reason are a person's login and words.
	By     string `json:"by,omitempty"`
	Reason string `json:"reason,omitempty"`
}

var transitions = map[State]map[EventKind]State{
	"":        {Suspect: Suspected, Confirm: Open},
	Suspected: {Confirm: Open, Dismiss: Dismissed, Accept: Accepted},
	Open:      {Worsen: Open, Narrow: Open, Close: Open, Persist: Open, Fix: Fixed, Accept: Accepted},
	Fixed:     {Return: Open},
}

// Apply records the event and reports true, unless it makes no sense in the
// finding's state.
func (f *Finding) Apply(event Event) bool {
	if event.Kind == Close && f.closeIsFinal() {
		event.Kind = Accept
	}
	next, allowed := transitions[f.State][event.Kind]
	if !allowed || event.Kind == Close && f.AwaitsCheck() || event.Kind == Persist && !f.AwaitsCheck() {
		return false
	}
	if event.Kind == Close {
		f.CheckedAt = ""
	}
	f.State, f.Events = next, append(f.Events, event)
	return true
}

// closeIsFinal reports whether closing the issue now settles it: perfbot
// reopens an issue only once, and has no commit to check a new machine against.
func (f Finding) closeIsFinal() bool {
	return f.Kind == Environment || f.lastOf(Persist, Return) == Persist
}

// AwaitsCheck reports whether a person closed the issue and no paired run has
// checked that yet.
func (f Finding) AwaitsCheck() bool {
	return f.State == Open && f.lastOf(Close, Persist, Return) == Close
}

// ToldSize is the size that people were last told of.
func (f Finding) ToldSize() float64 {
	for _, event := range slices.Backward(f.Events) {
		if event.Size != 0 {
			return event.Size
		}
	}
	return f.Size()
}

// lastOf returns whichever of the kinds happened last, or "".
func (f Finding) lastOf(kinds ...EventKind) EventKind {
	for _, event := range slices.Backward(f.Events) {
		if slices.Contains(kinds, event.Kind) {
			return event.Kind
		}
	}
	return ""
}

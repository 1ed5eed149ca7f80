package finding

import (
	"slices"

	"github.com/perfbot/perfbot/internal/bench"
)

// RemovedCause is the Breakage.Cause of a suite that lost many benchmarks.
const RemovedCause = "many benchmarks are gone"

// TrackBreakage keeps one finding for each sequence of failed nightly runs. broken
// is nil after a good one.
func (r *Reconciler) TrackBreakage(broken *Breakage) {
	f := r.findLatest(func(f *Finding) bool { return f.Kind == Broken })
	// The first good run after the failures sets CheckedAt.
	isOngoing := f != nil && f.CheckedAt == ""
	switch {
	case broken == nil:
		if isOngoing {
			f.CheckedAt = r.Head
			r.apply(f, Event{Kind: Fix})
		}
	case isOngoing && (f.State == Open || isSameBreakage(f.Breakage, broken)):
		broken.Nights += f.Breakage.Nights
		f.Breakage, f.Run = broken, r.Run
		r.apply(f, Event{Kind: Persist})
	case f != nil && r.isRecentlyFixed(f) && isSameBreakage(f.Breakage, broken):
		f.Breakage, f.Run, f.CheckedAt = broken, r.Run, ""
		r.apply(f, Event{Kind: Return})
	default:
		r.add(Finding{Suite: r.Suite.Name, Kind: Broken, State: Open, Breakage: broken, Run: r.Run})
	}
}

func isSameBreakage(a, b *Breakage) bool {
	return a.Cause == b.Cause && slices.EqualFunc(a.Failed, b.Failed, func(a, b bench.Missing) bool { return a.Name == b.Name })
}

// findLatest returns the newest finding that matches, or nil.
func (r *Reconciler) findLatest(matches func(*Finding) bool) *Finding {
	for _, f := range slices.Backward(r.Findings) {
		if matches(f) {
			return f
		}
	}
	return nil
}

// add starts a finding in the state of its cause.
func (r *Reconciler) add(cause Finding) {
	f, first := &cause, Confirm
	if f.State == Suspected {
		first = Suspect
	}
	f.State = ""
	r.setFirstCheck(f)
	r.apply(f, Event{Kind: first, Size: f.Size()})
	if f.Kind == Improvement {
		// A better level becomes the reference without anyone's approval.
		r.apply(f, Event{Kind: Accept})
	}
	r.Findings = append(r.Findings, f)
}

// replace gives a stored finding the content of a cause, and keeps its identity and events.
func (r *Reconciler) replace(f *Finding, cause Finding, kind EventKind) {
	cause.ID, cause.State, cause.Events = f.ID, f.State, f.Events
	*f = cause
	r.setFirstCheck(f)
	r.apply(f, Event{Kind: kind, Size: f.Size()})
}

// setFirstCheck records the head at which a new regression is known to be present.
func (r *Reconciler) setFirstCheck(f *Finding) {
	if f.Kind == Broken || f.Kind == Environment || len(f.Changes) == 0 {
		return
	}
	if f.CheckedAt = f.Bad; !slices.ContainsFunc(f.Changes, func(c Change) bool { return c.Now == nil }) {
		f.CheckedAt, f.SlowAt = r.Head, r.Head
	}
}

func (r *Reconciler) apply(f *Finding, event Event) {
	event.At, event.Head = r.Now, r.Head
	if f.Apply(event) && (f.Kind == Regression || f.Kind == Drift) && (event.Kind == Confirm || event.Kind == Return) {
		r.RegressionCount++
	}
	r.markModified(f)
}

func (r *Reconciler) markModified(f *Finding) {
	if r.isModified == nil {
		r.isModified = map[*Finding]bool{}
	}
	r.isModified[f] = true
}

func (r *Reconciler) isRecentlyFixed(f *Finding) bool {
	return f.State == Fixed && r.Now.Sub(f.Latest().At) < reopenWindow
}

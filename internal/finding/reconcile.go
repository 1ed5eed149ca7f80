package finding

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
)

const (
	// reopenWindow is how long a fixed finding's issue is reopened instead of a new one created.
	reopenWindow = 90 * 24 * time.Hour
	// suspectLifetime bounds how long runs keep trying to confirm a suspect.
	suspectLifetime = 30 * 24 * time.Hour
)

// Evidence is what one run found on one target.
type Evidence struct {
	// Causes have no ID and no events. One that an earlier run reported may be among them.
	Causes []Finding
	Checks []Check
	// Resumed are the suspected and narrowing findings whose range the run examined
	// again. Whatever is left of them is among Causes.
	Resumed []int64
}

// A Reconciler applies the results of a run to a suite's findings.
type Reconciler struct {
	Suite bench.Suite
	// Findings are those of every state, oldest first. New ones are appended, with ID 0.
	Findings []*Finding
	Now      time.Time
	// Run and Head are those of the run, if there is one.
	Run  int64
	Head string

	// RegressionCount counts the regressions and drifts that were opened or reopened.
	RegressionCount int

	isModified map[*Finding]bool
}

// ListModified returns the findings that need saving.
func (r *Reconciler) ListModified() []*Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f *Finding) bool { return !r.isModified[f] })
}

// Reconcile keeps one finding for each cause, however many targets and runs show it.
func (r *Reconciler) Reconcile(targets ...Evidence) {
	var all Evidence
	for _, target := range targets {
		all = Evidence{append(all.Causes, target.Causes...), append(all.Checks, target.Checks...), append(all.Resumed, target.Resumed...)}
	}
	for _, f := range r.Findings {
		r.applyChecks(f, all)
		if f.Narrowing && slices.Contains(all.Resumed, f.ID) {
			f.Narrowing = false
			r.markModified(f)
		}
	}
	// A narrow cause takes over a wide finding before that one's remainder is added.
	slices.SortStableFunc(all.Causes, func(a, b Finding) int { return cmp.Compare(getRank(a), getRank(b)) })
	for _, cause := range all.Causes {
		r.addCause(cause, all.Resumed)
	}
	for _, f := range r.Findings {
		if f.State == Suspected {
			r.updateSuspect(f, all)
		}
	}
}

func getRank(cause Finding) int {
	if cause.Narrowing || cause.State == Suspected {
		return 1
	}
	return 0
}

// addCause merges a cause into the finding that it belongs to, or starts one.
func (r *Reconciler) addCause(cause Finding, resumed []int64) {
	if cause.Changes = r.excludeReported(cause); len(cause.Changes) == 0 {
		return
	}
	isActive := func(f *Finding) bool {
		return f.State == cause.State || f.Kind == Improvement && cause.Kind == Improvement
	}
	isSameCause := func(f *Finding) bool {
		return f.Kind == cause.Kind && isActive(f) && f.Edited == cause.Edited && (f.Kind == Drift || f.Good == cause.Good && f.Bad == cause.Bad)
	}
	isWider := func(f *Finding) bool {
		if f.Kind == Regression && cause.Kind == Drift {
			return f.State == Open && slices.Contains(resumed, f.ID) && countShared(f, &cause) > 0
		}
		return f.Kind == cause.Kind && isActive(f) && countShared(f, &cause) > 0 && len(f.Culprits) > 1 && containsCommits(f, &cause)
	}
	isSuspect := func(f *Finding) bool {
		return f.State == Suspected && cause.Kind != Improvement && countShared(f, &cause) == len(f.Changes)
	}
	// It is back if mostly the same benchmarks slowed, by a similar amount.
	hasReturned := func(f *Finding) bool {
		ratio := math.Log1p(cause.Size()) / math.Log1p(f.Size())
		return f.Kind == cause.Kind && r.isRecentlyFixed(f) && ratio > 1.0/3 && ratio < 3 && 2*countShared(f, &cause) > max(len(f.Changes), len(cause.Changes))
	}
	if f := r.findLatest(isSameCause); f != nil {
		r.merge(f, cause)
	} else if cause.State == Suspected || cause.Kind == Environment {
		r.add(cause)
	} else if f := r.findLatest(isWider); f != nil {
		r.replace(f, cause, Narrow)
	} else if f := r.findLatest(isSuspect); f != nil {
		r.replace(f, cause, Confirm)
	} else if f := r.findLatest(hasReturned); f != nil {
		r.replace(f, cause, Return)
	} else if !cause.Narrowing || r.findLatest(func(f *Finding) bool { return f.Kind == cause.Kind && isActive(f) && containsCommits(&cause, f) }) == nil {
		// An unfinished range around another finding's culprit most likely ends there too.
		r.add(cause)
	}
}

// excludeReported returns the changes of a cause that are news.
func (r *Reconciler) excludeReported(cause Finding) []Change {
	changes := cause.Changes
	for _, f := range r.Findings {
		if f.Kind == Environment || f.Kind == Broken || cause.Kind == Environment {
			continue
		}
		isSettled := f.Kind == cause.Kind && f.Kind == Regression && (f.State == Fixed || f.State == Accepted) && containsCommits(f, &cause)
		isExpired := f.State == Dismissed && cause.State == Suspected && f.Good == cause.Good && f.Bad == cause.Bad
		isOtherSuspect := f.State == Suspected && cause.State == Suspected && (f.Good != cause.Good || f.Bad != cause.Bad)
		isNarrower := f.Kind == cause.Kind && f.State != Suspected && f.State != Dismissed && len(f.Culprits) < len(cause.Culprits) && containsCommits(&cause, f)
		if isSettled || isExpired || isOtherSuspect || isNarrower && (cause.Narrowing || cause.State == Suspected) {
			changes = excludeSeries(changes, getSeries(f))
		}
	}
	return changes
}

func (r *Reconciler) merge(f *Finding, cause Finding) {
	if f.Kind == Environment {
		r.mergeShift(f, cause)
		return
	}
	added := excludeSeries(cause.Changes, getSeries(f))
	if f.State == Suspected || f.Kind == Drift {
		f.Changes, added = excludeSeries(f.Changes, getSeries(&cause)), cause.Changes
	}
	if len(added) == 0 && !cause.Narrowing {
		return
	}
	r.markModified(f)
	f.Changes, f.Narrowing = append(f.Changes, added...), f.Narrowing || cause.Narrowing
	SortChanges(f.Changes)
	if f.Kind == Drift {
		// The range must contain the cause of every change in the finding.
		if len(cause.Culprits) > 0 && len(f.Culprits) > 0 && cause.Culprits[0].Time.Before(f.Culprits[0].Time) {
			f.Good = cause.Good
		}
		f.Bad, f.Culprits = cause.Bad, mergeCommits(f.Culprits, cause.Culprits)
	} else if cause.Narrowing {
		f.Steps = cause.Steps
	}
}

// mergeShift adds a machine's new shift to its open one, which ends if the machine
// is back at its old level.
func (r *Reconciler) mergeShift(f *Finding, cause Finding) {
	isBack := map[SeriesKey]bool{}
	for index, change := range cause.Changes {
		for _, old := range f.Changes {
			if old.GetSeriesKey() != change.GetSeriesKey() {
				continue
			}
			change.Before, change.Change, change.Verdict = old.Before, change.Change.Compound(old.Change.Value), bench.Faster
			if change.Loss() > 0 {
				change.Verdict = bench.Slower
			}
			isBack[change.GetSeriesKey()] = math.Abs(change.Change.Value) < max(r.Suite.Defaults.Threshold, math.Abs(old.Change.Value)/3)
			cause.Changes[index] = change
		}
	}
	r.markModified(f)
	f.Run, f.Facts, f.FactChanges = cause.Run, cause.Facts, append(f.FactChanges, cause.FactChanges...)
	if remaining := excludeSeries(append(excludeSeries(f.Changes, getSeries(&cause)), cause.Changes...), isBack); len(remaining) > 0 {
		f.Changes = remaining
		SortChanges(f.Changes)
	} else {
		r.apply(f, Event{Kind: Fix})
	}
}

// updateSuspect drops the series that are no longer suspected, and dismisses a
// finding that has none left or is too old.
func (r *Reconciler) updateSuspect(f *Finding, evidence Evidence) {
	remaining := f.Changes
	if slices.Contains(evidence.Resumed, f.ID) {
		remaining = slices.DeleteFunc(slices.Clone(f.Changes), func(c Change) bool {
			return !slices.ContainsFunc(evidence.Causes, func(cause Finding) bool { return cause.State == Suspected && cause.HasSeries(c.GetSeriesKey()) })
		})
	}
	if len(remaining) == 0 || r.Now.Sub(f.FoundAt()) > suspectLifetime {
		r.apply(f, Event{Kind: Dismiss})
	} else if len(remaining) < len(f.Changes) {
		f.Changes = remaining
		r.markModified(f)
	}
}

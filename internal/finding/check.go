package finding

import (
	"math"
	"slices"

	"github.com/perfbot/perfbot/internal/bench"
)

// A Check is the state of one series of an open finding at Head.
type Check struct {
	Finding int64
	Series  SeriesKey
	Head    string
	// Now and ByRevert become those of the Change.
	Now      bench.Comparison
	ByRevert bool
	IsFixed  bool
	// IsPending says that the budget ran out before the check was decided.
	IsPending bool
	// Commits may have fixed it. For an unfixed drift, they are those since its Bad commit.
	Commits []bench.Commit
}

// applyChecks records an open finding's checks, and closes it if every series is fixed.
func (r *Reconciler) applyChecks(f *Finding, evidence Evidence) {
	var checks []Check
	for _, check := range evidence.Checks {
		if check.Finding != f.ID || f.State != Open {
			continue
		}
		index := slices.IndexFunc(f.Changes, func(c Change) bool { return c.GetSeriesKey() == check.Series })
		if index < 0 {
			continue
		}
		change := &f.Changes[index]
		if change.Now, change.ByRevert, change.Fixed = &check.Now, check.ByRevert, check.IsFixed; check.IsFixed {
			change.FixedBy = Finding{Culprits: check.Commits}.Commits()
		} else if check.Now.Verdict == bench.Slower {
			f.SlowAt = check.Head
		}
		checks = append(checks, check)
	}
	if len(checks) == 0 {
		return
	}
	r.markModified(f)
	SortChanges(f.Changes)
	if f.CheckedAt = checks[0].Head; slices.ContainsFunc(checks, func(check Check) bool { return check.IsPending }) {
		f.CheckedAt = ""
	}
	var commits []bench.Commit
	for _, check := range checks {
		commits = mergeCommits(commits, check.Commits)
	}
	switch {
	case !slices.ContainsFunc(f.Changes, func(c Change) bool { return !c.Fixed }):
		r.apply(f, Event{Kind: Fix, Commits: commits})
	case f.AwaitsCheck():
		r.checkClose(f)
	case f.Kind == Drift && r.hasLaterRegression(f, evidence.Causes):
		// That step has its own issue, and is no part of the drift.
	default:
		if r.hasWorsened(f) {
			r.apply(f, Event{Kind: Worsen, Size: f.Changes[0].Now.Change.Value, Commits: listCulprits(f, evidence.Causes)})
		}
		if f.Kind == Drift {
			r.extendDrift(f, commits)
		}
	}
}

// checkClose answers a person who closed an issue that is not fixed.
func (r *Reconciler) checkClose(f *Finding) {
	for _, change := range f.Changes {
		if change.Now != nil && change.Now.Verdict == bench.Slower {
			r.apply(f, Event{Kind: Persist, Size: change.Now.Change.Value})
			return
		}
	}
	if slices.ContainsFunc(f.Changes, func(c Change) bool { return c.Now == nil || c.Now.Verdict == bench.Undecided }) {
		f.CheckedAt = ""
		return
	}
	r.apply(f, Event{Kind: Accept, Reason: "its benchmarks were edited or removed"})
}

// hasWorsened reports whether the level is significantly past the size last
// reported, by a threshold or more. What a revert recovers varies with the rest of
// the benchmark, so that does not count.
func (r *Reconciler) hasWorsened(f *Finding) bool {
	top := f.Changes[0]
	if top.Now == nil || top.Now.Verdict != bench.Slower || top.ByRevert {
		return false
	}
	reported, threshold := max(math.Abs(f.ToldSize()), top.Loss()), r.Suite.PolicyFor(top.Key).Threshold
	least := min(math.Abs(top.Now.Change.Low), math.Abs(top.Now.Change.High))
	return least > reported && top.Now.Loss() >= reported+threshold*(1+f.ToldSize())
}

func (r *Reconciler) hasLaterRegression(drift *Finding, causes []Finding) bool {
	overlaps := func(f *Finding) bool {
		return f.Kind == Regression && (f.State == Open || f.State == Accepted) && countShared(f, drift) > 0
	}
	return r.findLatest(func(f *Finding) bool { return f.ID > drift.ID && overlaps(f) }) != nil ||
		slices.ContainsFunc(causes, func(f Finding) bool { return overlaps(&f) })
}

// extendDrift moves the end of a drift to the head, if the drift has grown.
func (r *Reconciler) extendDrift(f *Finding, commits []bench.Commit) {
	isSlower := func(c Change) bool { return c.Now != nil && c.Now.Verdict == bench.Slower }
	if !slices.ContainsFunc(f.Changes, func(c Change) bool {
		return isSlower(c) && c.Now.Loss() > c.Loss()+r.Suite.PolicyFor(c.Key).Threshold/5
	}) {
		return
	}
	for index, change := range f.Changes {
		if isSlower(change) {
			f.Changes[index].Comparison = *change.Now
		}
	}
	SortChanges(f.Changes)
	f.Bad, f.Run, f.Culprits = r.Head, r.Run, mergeCommits(f.Culprits, commits)
}

// listCulprits returns the culprits of the other regressions in the finding's series.
func listCulprits(f *Finding, causes []Finding) (commits []bench.Commit) {
	for _, cause := range causes {
		if cause.Kind == Regression && cause.State == Open && cause.Bad != f.Bad && countShared(f, &cause) > 0 {
			commits = mergeCommits(commits, cause.Culprits)
		}
	}
	return commits
}

package timeline

import (
	"slices"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/bisect"
)

// Input is what [Derive] needs besides the timeline.
type Input struct {
	Subject
	Repository Repository
	// Head is the commit at which regressions are checked, or "" to check none.
	Head string
	// SkipsBisection treats each segment as one step.
	SkipsBisection bool
	// Regressions are the open and accepted findings of the series.
	Regressions []Regression
	// FixedCulprits are the commits of the series' fixed findings, and KnownFixes those
	// that fixed them.
	FixedCulprits, KnownFixes []string
	// Hints are commits that changed another metric of the benchmark.
	Hints []string
	// FixedElsewhere has, by finding, the commits that fixed another of its series.
	FixedElsewhere map[int64][]string
}

// A Regression is one finding's step in the series.
type Regression struct {
	Step
	// Finding is 0 for a step that has not been published.
	Finding    int64
	IsAccepted bool
	// IsChecked says that it needs no check at Input.Head.
	IsChecked bool
	// LastSeen is the last head at which it was known to be present.
	LastSeen string
}

// A Class orders requests by urgency; see package planner.
type Class int

// The classes, most urgent first.
const (
	ClassScreen Class = iota
	ClassConfirm
	ClassBisect
	ClassFix
	ClassDrift
	// ClassBacklog continues what an earlier run left as ClassRefine.
	ClassBacklog
	// ClassRefine improves a result that is good enough to publish.
	ClassRefine
)

// A Request asks for more pairs of one comparison.
type Request struct {
	ComparisonKey
	Class     Class
	PairCount int
	// IsPassive says that it may join a job, but justifies none.
	IsPassive bool
	// IsSlow says that the benchmark would dominate the cost of a shared job.
	IsSlow bool
}

// A SegmentResult is the state of one of the timeline's segments.
type SegmentResult struct {
	Segment
	// Range is the part of the segment whose ends give a value.
	Range bisect.Range
	// Evidence compares the ends of Range. Its verdict is a change only if confirmed.
	Evidence Evidence
	// IsSuspected says that a regression was seen, and neither confirmed nor refuted.
	IsSuspected bool
	// IsPending says that a later run should continue it.
	IsPending bool
	Steps     []Step
	// Trace has the comparisons of the bisection.
	Trace []Evidence
}

// A Check is the state of a known regression.
type Check struct {
	// Finding is 0 for a step of Result.Steps, which Range identifies.
	Finding int64
	Range   bisect.Range
	// Now compares the head with the revert if ByRevert, and otherwise with the commit
	// before the regression. For one fixed by an improvement, it is that improvement.
	Now      bench.Comparison
	ByRevert bool
	IsFixed  bool
	// Head is the commit that Now is about.
	Head string
	// FixCommits may have fixed it.
	FixCommits []string
}

// Result is all that follows from a timeline.
type Result struct {
	// Segments has an entry for each of Timeline.Segments.
	Segments []SegmentResult
	// Steps are those to publish. They exclude regressions that are fixed already,
	// and the improvements that fixed a regression.
	Steps    []Step
	Checks   []Check
	Requests []Request

	// next is the timeline to store if the run ends here.
	next Timeline
}

// GetNextTimeline returns the timeline for the next run, which keeps only the
// comparisons that support a pending result.
func (r Result) GetNextTimeline() *Timeline { return &r.next }

// maxUnconfirmedAge is the number of runs after which an unconfirmed segment is
// left to the drift test.
const maxUnconfirmedAge = 30

type derivation struct {
	Input
	Result
	timeline *Timeline
	// read has the keys of the comparisons read since the last call of retainIf.
	read []ComparisonKey
}

// Derive returns the conclusions that a timeline supports, and what to measure next.
func Derive(timeline *Timeline, input Input) Result {
	d := &derivation{Input: input, timeline: timeline}
	d.next = Timeline{Comparisons: map[ComparisonKey]*Comparison{}, PendingChecks: map[string]string{}, FormerNames: timeline.FormerNames, DriftBase: timeline.DriftBase}
	var steps []Step
	for _, segment := range timeline.Segments {
		result := d.deriveSegment(segment)
		result.IsPending = result.IsPending && (segment.Age < maxUnconfirmedAge || result.Evidence.Verdict.Changed())
		if d.retainIf(result.IsPending); result.IsPending {
			segment.Age++
			d.next.Segments = append(d.next.Segments, segment)
		}
		d.Segments, steps = append(d.Segments, result), append(steps, result.Steps...)
	}
	d.Steps = d.deriveFixes(steps)
	d.retainIf(true)
	for _, segment := range d.Segments {
		d.addDrift(segment)
	}
	return d.Result
}

// retainIf keeps the comparisons just read for the next run, if isNeeded.
func (d *derivation) retainIf(isNeeded bool) {
	for _, key := range d.read {
		if comparison := d.timeline.Comparisons[key]; isNeeded && comparison != nil {
			d.next.Comparisons[key] = comparison
		}
	}
	d.read = d.read[:0]
}

// addDrift reports a confirmed change that no remaining step explains.
func (d *derivation) addDrift(segment SegmentResult) {
	if segment.IsPending || !segment.Evidence.Verdict.Changed() || d.SkipsBisection {
		return
	}
	// In a single run's range, any step accounts for the change, even a fix. A drift
	// range may hold a regression and its fix, which account for nothing.
	isExplained := slices.ContainsFunc(segment.Steps, func(step Step) bool {
		return !segment.IsDrift || slices.ContainsFunc(d.Steps, func(kept Step) bool { return kept.Range == step.Range })
	})
	if !isExplained {
		commits := d.Repository.ListFirstParents(segment.Range.Good, segment.Range.Bad)
		d.Steps = append(d.Steps, Step{Range: segment.Range, Commits: commits, Size: d.getLoss(segment.Evidence.Change.Value), Comparison: segment.Evidence.GetComparison(), IsDrift: true, IsEdited: segment.Evidence.IsEdited})
	}
}

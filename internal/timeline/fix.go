package timeline

import (
	"cmp"
	"math"
	"slices"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/bisect"
	"github.com/perfbot/perfbot/internal/detect"
)

const (
	// fixShare is the part of a regression that may remain, below the threshold, when
	// it counts as fixed. With more, one near the threshold would close and reopen.
	fixShare    = 0.5
	minFixPairs = 6
)

// A candidate is a regression whose state is being derived.
type candidate struct {
	Regression
	check Check
	// isTestable says that the revert experiment applies, and overrules sizes and levels.
	isTestable bool
}

// An improvement is a step that may have fixed a candidate.
type improvement struct {
	Step
	// isNew says that a segment produced it. isFix says that it reduced a regression,
	// and is no news of its own.
	isNew, isFix bool
	// wasAttributed says that an earlier run set IsAttributed.
	wasAttributed bool
}

type fixDerivation struct {
	*derivation
	candidates   []*candidate
	improvements []*improvement
}

// deriveFixes decides which regressions are gone, by the strongest evidence that
// applies: a revert in the history, the revert experiment, an improvement of
// matching size, or the level of the head. It returns the steps to publish.
func (d *derivation) deriveFixes(steps []Step) (published []Step) {
	if d.Head == "" {
		return steps
	}
	f := &fixDerivation{derivation: d}
	for _, regression := range d.Regressions {
		f.candidates = append(f.candidates, &candidate{Regression: regression, check: Check{Finding: regression.Finding, Head: d.Head}})
	}
	for _, step := range d.timeline.Improvements {
		f.improvements = append(f.improvements, &improvement{Step: step})
	}
	for _, step := range steps {
		switch index := slices.IndexFunc(f.improvements, func(known *improvement) bool { return known.Range == step.Range }); {
		case slices.Contains(d.timeline.FixedSteps, step.Range), step.Size > 0 && len(step.Commits) == 1 && slices.Contains(d.FixedCulprits, step.Bad):
		case step.Unfinished || step.IsEdited || step.Size > 0 && d.isPublished(step):
			published = append(published, step)
		case step.Size > 0:
			f.candidates = append(f.candidates, &candidate{Regression: Regression{Step: step, LastSeen: step.GetEffectiveRange().Bad}})
		case index >= 0:
			f.improvements[index].isNew = true
		default:
			f.improvements = append(f.improvements, &improvement{Step: step, isNew: true})
		}
	}
	for _, i := range f.improvements {
		i.IsAttributed = i.IsAttributed || len(i.Commits) > 0 && slices.Contains(d.KnownFixes, i.Commits[len(i.Commits)-1])
		i.wasAttributed = i.IsAttributed
	}
	if len(d.next.Segments) > 0 {
		d.next.FixedSteps = slices.Clone(d.timeline.FixedSteps)
	}
	for _, test := range []func(*candidate){f.applyDeclaredRevert, f.testRevert, f.testRemoval, f.claimImprovement} {
		for _, c := range f.candidates {
			test(c)
		}
	}
	f.matchImprovements()
	for _, c := range f.candidates {
		f.testLevel(c)
		if c.Finding == 0 && !c.check.IsFixed {
			published = append(published, c.Step)
		} else if c.check.IsFixed && len(d.next.Segments) > 0 {
			d.next.FixedSteps = append(d.next.FixedSteps, c.Range)
		}
		if c.check.Now.Verdict != "" && !c.IsAccepted {
			d.Checks = append(d.Checks, c.getCheck())
		}
	}
	for _, i := range f.improvements {
		if i.isNew && !i.isFix && (!i.IsAttributed || f.exceedsRegressions(i)) {
			published = append(published, i.Step)
		}
		if slices.ContainsFunc(f.candidates, func(c *candidate) bool { return c.isOpen() && precedes(d.Repository, c.Step, i.Step) }) || len(d.next.Segments) > 0 {
			d.next.Improvements = append(d.next.Improvements, i.Step)
		}
	}
	return published
}

func (c *candidate) isOpen() bool { return !c.IsAccepted && !c.check.IsFixed }

func (c *candidate) getCheck() Check {
	c.check.Range = c.Range
	return c.check
}

// setFixed records that an improvement removed the regression.
func (c *candidate) setFixed(by Step) {
	c.check.Now, c.check.ByRevert, c.check.IsFixed, c.check.FixCommits = by.Comparison, false, true, by.Commits
}

func (f *fixDerivation) newFixQuery(c *candidate) query {
	q := f.newQuery(Fix, c.Comparison, fixShare)
	if !q.rule.AssumeConstant {
		q.rule.MinPairs = max(q.rule.MinPairs, minFixPairs)
	}
	return q
}

// runCheck evaluates compare at the head of a pending check, and then at the present
// head. It reports false if compare does not apply at the present head.
func (f *fixDerivation) runCheck(c *candidate, class Class, compare func(head string) (Evidence, bool)) (applies bool) {
	for _, head := range slices.Compact([]string{f.timeline.PendingChecks[c.Bad], f.Head}) {
		readCount := len(f.read)
		if head == "" {
			continue
		}
		e, applies := compare(head)
		if !applies && head == f.Head {
			return false
		} else if !applies {
			continue
		}
		if e.Pairs > 0 || e.IsDecided() {
			c.check.Now, c.check.Head = e.GetComparison(), head
			c.check.IsFixed = !e.IsEdited && (e.Verdict == detect.Same || e.Verdict == detect.Faster)
		}
		if e.IsEdited && e.IsDecided() && e.Verdict != detect.Slower {
			c.check.Now.Verdict, c.check.Now.Reason = bench.Edited, EditedReason
		}
		if !e.IsDecided() {
			if f.addRequest(e, class); e.Pairs > 0 {
				f.next.PendingChecks[c.Bad] = head
			}
			break
		}
		if f.read = f.read[:readCount]; c.check.IsFixed {
			break
		}
	}
	return true
}

// EditedReason explains the verdict bench.Edited.
const EditedReason = "the benchmark's own source changed, and neither version runs on both commits"

// testRevert runs the revert experiment: it compares the head with a tree from
// which the culprit is reverted, which isolates that commit's own cost.
func (f *fixDerivation) testRevert(c *candidate) {
	if !c.isOpen() || c.IsDrift || len(c.Commits) == 0 || !f.timeline.IsUsable(f.Head) {
		return
	}
	if c.IsChecked || c.Finding == 0 && c.Bad == f.Head {
		c.isTestable = f.getRevertedCommit(c, f.Head) != ""
		return
	}
	class := ClassFix
	if c.Finding == 0 && !slices.ContainsFunc(f.improvements, func(i *improvement) bool { return precedes(f.Repository, c.Step, i.Step) }) {
		class = ClassRefine
	}
	c.isTestable = f.runCheck(c, class, func(head string) (Evidence, bool) {
		r := bisect.Range{Good: f.getRevertedCommit(c, head), Bad: head}
		if r.Good == "" || !f.canMeasure(r) {
			return Evidence{}, false
		}
		e := f.getEvidence(f.newFixQuery(c), r)
		// A constant cost is a smaller fraction of a benchmark that has since become slower.
		if e.Verdict == detect.Same && e.Pairs > 0 && e.Before.Value > 1.5*c.Comparison.Before.Value && !f.Metric.Exact {
			diluted := *c
			diluted.Comparison.Change.Value *= max(c.Comparison.Before.Value/e.Before.Value, 0.1)
			e = f.getEvidence(f.newFixQuery(&diluted), r)
		}
		return e, true
	})
	c.check.ByRevert = c.isTestable
}

// getRevertedCommit returns head without the culprit, or "". If the revert conflicts,
// it restores the culprit's files, unless that would also undo another regression
// or the fix of one.
func (f *fixDerivation) getRevertedCommit(c *candidate, head string) string {
	state, reverted := f.Repository.Revert(c.Good, c.Bad, head)
	if state != RevertConflicts || !bisect.IsAncestor(f.Repository, c.Bad, head) {
		return reverted
	}
	isShared := slices.ContainsFunc(f.candidates, func(other *candidate) bool {
		isSettled := other.IsAccepted && precedes(f.Repository, other.Step, c.Step) && findRevertCommit(f.Repository, other.Step, bisect.Range{Good: c.Bad, Bad: head}) == ""
		return other != c && !isSettled && shareFiles(f.Repository, other.Step, c.Step)
	})
	if isShared || slices.ContainsFunc(f.improvements, func(i *improvement) bool { return i.wasAttributed && f.isRelated(c, i) }) {
		return ""
	}
	return f.Repository.RestoreFiles(c.Good, c.Bad, head)
}

// applyDeclaredRevert attributes an improvement whose commit message names a culprit.
func (f *fixDerivation) applyDeclaredRevert(c *candidate) {
	for _, i := range f.improvements {
		if len(i.Commits) > 0 && findRevertCommit(f.Repository, c.Step, i.Range) != "" {
			i.IsAttributed, i.isFix = true, true
			c.setFixed(i.Step)
		}
	}
}

// testRemoval handles a culprit whose changes are no longer in the tree. They may
// have moved, so the commit that removed them must be an improvement.
func (f *fixDerivation) testRemoval(c *candidate) {
	isRemoved := func(commit string) bool {
		state, _ := f.Repository.Revert(c.Good, c.Bad, commit)
		return state == RevertIsEmpty
	}
	introduced := c.GetEffectiveRange().Bad
	if !c.isOpen() || c.isTestable || c.IsDrift || len(c.Commits) == 0 || !isRemoved(f.Head) || !bisect.IsAncestor(f.Repository, introduced, f.Head) {
		return
	}
	path := bisect.FindPath(f.Repository, introduced, f.Head)
	end := min(findFirst(path, isRemoved), len(path)-1)
	start := max(end-1, 0)
	for start > 0 && !f.timeline.IsUsable(path[start]) {
		start--
	}
	for end < len(path)-1 && !f.timeline.IsUsable(path[end]) {
		end++
	}
	r := bisect.Range{Good: path[start], Bad: path[end]}
	removal := Step{Range: r, Commits: path[start+1 : end+1], Comparison: bench.Comparison{Metric: f.Metric, Hardware: f.Hardware, Verdict: bench.Faster}}
	if revert := findRevertCommit(f.Repository, c.Step, r); revert != "" {
		removal.Commits, removal.Comparison.Reason = []string{revert}, "the culprit was reverted"
		c.setFixed(removal)
		return
	}
	if slices.ContainsFunc(f.candidates, func(other *candidate) bool { return findRevertCommit(f.Repository, other.Step, r) != "" }) {
		return
	}
	if index := slices.IndexFunc(f.improvements, func(i *improvement) bool { return i.GetEffectiveRange() == r }); index >= 0 {
		if i := f.improvements[index]; !i.wasAttributed {
			i.IsAttributed = true
			c.setFixed(i.Step)
		}
		return
	}
	if !f.canMeasure(r) || start == end {
		return
	}
	if e := f.getEvidence(f.newFixQuery(c), r); !e.IsDecided() {
		f.addRequest(e, ClassFix)
	} else if removal.Comparison = e.GetComparison(); e.Verdict == detect.Faster && !e.IsEdited {
		c.setFixed(removal)
	}
}

// claimImprovement names the fix of a regression that the revert experiment found
// gone: the last improvement of the culprit's files, or else the nearest in size.
func (f *fixDerivation) claimImprovement(c *candidate) {
	if !c.isTestable {
		return
	}
	recent := filter(f.improvements, func(i *improvement) bool {
		return !i.IsAttributed && !bisect.IsAncestor(f.Repository, i.Bad, c.LastSeen)
	})
	related := filter(recent, func(i *improvement) bool { return f.isRelated(c, i) })
	for _, i := range related {
		i.isFix = true
	}
	if !c.check.IsFixed || len(recent) == 0 {
		return
	}
	fix := slices.MinFunc(recent, func(a, b *improvement) int { return cmp.Compare(math.Abs(a.Size+c.Size), math.Abs(b.Size+c.Size)) })
	if len(related) > 0 {
		fix = related[len(related)-1]
	}
	fix.IsAttributed, fix.isFix, c.check.FixCommits = true, false, fix.Commits
}

// testLevel compares the head with the commit before the regression. A recovered
// level proves a fix only if no improvement since has another explanation.
func (f *fixDerivation) testLevel(c *candidate) {
	if !c.isOpen() || c.isTestable || c.Finding == 0 || c.IsChecked {
		return
	}
	if !f.timeline.IsUsable(f.Head) {
		c.check.Now = bench.Comparison{Metric: f.Metric, Hardware: f.Hardware, Verdict: bench.Removed}
		return
	}
	f.runCheck(c, ClassFix, func(head string) (Evidence, bool) {
		r := bisect.Range{Good: c.GetEffectiveRange().Good, Bad: head}
		if !f.canMeasure(r) {
			return Evidence{}, false
		}
		return f.getEvidence(f.newFixQuery(c), r), true
	})
	if !c.check.IsFixed {
		return
	}
	hasOtherExplanation := slices.ContainsFunc(f.Segments, func(segment SegmentResult) bool {
		isUnconfirmed := segment.IsPending && !segment.Evidence.IsDecided() && segment.Evidence.GetComparison().Loss() < 0
		return isUnconfirmed || slices.ContainsFunc(segment.Steps, func(step Step) bool { return step.Unfinished && step.Size < 0 })
	})
	var own []*improvement
	for _, i := range f.improvements {
		if !precedes(f.Repository, c.Step, i.Step) {
			continue
		}
		isContested := slices.ContainsFunc(f.candidates, func(other *candidate) bool {
			return other.isOpen() && !other.isTestable && precedes(f.Repository, other.Step, c.Step) && shareFiles(f.Repository, other.Step, i.Step)
		})
		own = append(own, i)
		hasOtherExplanation = hasOtherExplanation || i.IsAttributed || isContested || !shareFiles(f.Repository, c.Step, i.Step)
	}
	if hasOtherExplanation {
		c.check.IsFixed, c.check.Now.Verdict = false, bench.Undecided
		c.check.Now.Reason = "the level has recovered, but through an improvement that may be unrelated"
		return
	}
	for _, i := range own {
		i.IsAttributed, c.check.FixCommits = true, i.Commits
	}
}

package timeline

import (
	"cmp"
	"math"
	"slices"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/detect"
)

const (
	// maxCombined is the most regressions whose subsets are tried. Among more, some
	// subset would match by chance.
	maxCombined = 5
	// matchPrecision is the standard error, relative to the threshold, to which sizes
	// are measured before they are matched.
	matchPrecision = 0.25
	// matchErrors is the number of standard errors by which matching sizes may differ.
	matchErrors = 3
)

// A size is a step's effect on both scales on which costs may add, positive for a
// regression.
type size struct {
	logRatio, difference, variance float64
	// level is the value after the step.
	level float64
}

// matchImprovements attributes improvements to the regressions that cannot be
// tested by a revert: each improvement alone, and then all related ones together.
func (f *fixDerivation) matchImprovements() {
	isEligible := func(c *candidate, i *improvement) bool {
		return !c.check.IsFixed && !c.isTestable && !c.IsEdited && f.isRelated(c, i)
	}
	isRelated := func(c *candidate, i *improvement) bool { return isEligible(c, i) && !c.IsAccepted }
	var related []*improvement
	for _, i := range f.improvements {
		if i.wasAttributed {
			continue
		}
		// An improvement that removed one regression may have removed others with it.
		f.matchGroup([]*improvement{i}, f.listFixedBy(i), func(c *candidate) bool { return isEligible(c, i) })
		if !i.IsAttributed && slices.ContainsFunc(f.candidates, func(c *candidate) bool { return isRelated(c, i) }) {
			related = append(related, i)
		}
	}
	isRelatedToAny := func(c *candidate) bool {
		return slices.ContainsFunc(related, func(i *improvement) bool { return isRelated(c, i) })
	}
	if len(related) > 1 {
		f.matchGroup(related, nil, isRelatedToAny)
	}
	if len(related) > 0 && !related[0].IsAttributed {
		f.matchTotal(related, isRelatedToAny)
	}
	for _, i := range related {
		i.isFix = !i.IsAttributed
	}
}

// isRelated reports whether an improvement follows a regression and changes one of its files.
func (f *fixDerivation) isRelated(c *candidate, i *improvement) bool {
	return precedes(f.Repository, c.Step, i.Step) && shareFiles(f.Repository, c.Step, i.Step)
}

// matchGroup finds the one set of candidates that a group of improvements cancels
// besides fixed, and abstains if there are several.
func (f *fixDerivation) matchGroup(group []*improvement, fixed []*candidate, isEligible func(*candidate) bool) {
	candidates := filter(f.candidates, isEligible)
	candidates = candidates[max(0, len(candidates)-maxCombined):]
	type match struct {
		candidates       []*candidate
		residual, stdErr float64
	}
	var matches []match
	for mask := 1; mask < 1<<len(candidates); mask++ {
		m := match{candidates: slices.Clone(fixed)}
		for index, c := range candidates {
			if mask>>index&1 == 1 {
				m.candidates = append(m.candidates, c)
			}
		}
		logResidual, linearResidual, stdErr := f.getResiduals(m.candidates, group)
		m.residual, m.stdErr = min(math.Abs(logResidual), math.Abs(linearResidual)), stdErr
		if m.residual <= matchErrors*stdErr+matchPrecision*f.Policy.Threshold {
			matches = append(matches, m)
		}
	}
	isPrecise := true
	for _, m := range matches {
		isPrecise = f.requestSizes(m.candidates, group) && isPrecise
	}
	matches = filter(matches, func(m match) bool { return m.residual < f.Policy.Threshold })
	if !isPrecise || len(matches) == 0 {
		return
	}
	if len(matches) > 1 {
		// The same commit may have fixed another series of one of the findings.
		last := group[len(group)-1]
		matches = filter(matches, func(m match) bool {
			return len(m.candidates) == 1 && slices.ContainsFunc(f.FixedElsewhere[m.candidates[0].Finding], func(commit string) bool { return slices.Contains(last.Commits, commit) })
		})
	}
	if len(matches) == 1 {
		f.attribute(matches[0].candidates, group)
	}
}

// matchTotal fixes all the candidates if the improvements leave less than the
// threshold of their total, on both scales.
func (f *fixDerivation) matchTotal(group []*improvement, isEligible func(*candidate) bool) {
	candidates := filter(f.candidates, isEligible)
	if len(candidates) == 0 {
		return
	}
	smallest := slices.MinFunc(candidates, func(a, b *candidate) int { return cmp.Compare(a.Size, b.Size) })
	limit := min(f.Policy.Threshold, fixShare*smallest.Size)
	logResidual, linearResidual, stdErr := f.getResiduals(candidates, group)
	residual := max(logResidual, linearResidual)
	if residual+matchErrors*stdErr < limit || residual-matchErrors*stdErr < limit && f.requestSizes(candidates, group) && residual < limit {
		f.attribute(candidates, group)
	}
}

func (f *fixDerivation) attribute(candidates []*candidate, group []*improvement) {
	for _, i := range group {
		i.IsAttributed = true
	}
	for _, c := range candidates {
		c.setFixed(group[len(group)-1].Step)
	}
}

func (f *fixDerivation) listFixedBy(i *improvement) []*candidate {
	return filter(f.candidates, func(c *candidate) bool { return c.check.IsFixed && slices.Equal(c.check.FixCommits, i.Commits) })
}

// exceedsRegressions reports whether an improvement is clearly larger than the
// regressions that it fixed, and so is news of its own.
func (f *fixDerivation) exceedsRegressions(i *improvement) bool {
	fixed := f.listFixedBy(i)
	if len(fixed) == 0 {
		return false
	}
	logResidual, linearResidual, stdErr := f.getResiduals(fixed, []*improvement{i})
	return max(logResidual, linearResidual)+matchErrors*stdErr < -f.Policy.Threshold
}

// getResiduals returns what the improvements leave of the regressions, as a fraction
// of the present level, if costs multiply and if they add.
func (f *fixDerivation) getResiduals(candidates []*candidate, group []*improvement) (logResidual, linearResidual, stdErr float64) {
	var total size
	for _, step := range listSteps(candidates, group) {
		s, _ := f.getSize(step)
		total = size{total.logRatio + s.logRatio, total.difference + s.difference, total.variance + s.variance, s.level}
	}
	return total.logRatio, total.difference / cmp.Or(math.Abs(total.level), 1), math.Sqrt(total.variance)
}

// requestSizes asks for the sizes that are too imprecise to match, and reports
// whether there are none.
func (f *fixDerivation) requestSizes(candidates []*candidate, group []*improvement) (arePrecise bool) {
	arePrecise = true
	for _, step := range listSteps(candidates, group) {
		s, e := f.getSize(step)
		if math.Sqrt(s.variance) > matchPrecision*f.Policy.Threshold && f.canMeasure(step.Range) && e.Pairs < detect.MaxPairs {
			f.addRequest(e, ClassFix)
			arePrecise = false
		}
	}
	return arePrecise
}

// getSize returns a step's size, from its size comparison once that has enough pairs.
func (f *fixDerivation) getSize(step Step) (size, Evidence) {
	c, e := step.Comparison, f.getEvidence(f.newQuery(Size, step.Comparison, 1), step.Range)
	// A step's interval is at least 2.3 standard errors to each side.
	stdErr := (c.Change.High - c.Change.Low) / (2 * 2.3) / max(1+c.Change.Value, 0.1)
	if e.Pairs >= minSizePairs {
		c, stdErr = e.GetComparison(), e.StdErr
	}
	s := size{logRatio: f.getLoss(c.Change.Value), difference: c.After.Value - c.Before.Value, variance: stdErr * stdErr, level: c.After.Value}
	if f.Metric.Better == bench.HigherIsBetter {
		s.difference = -s.difference
	}
	return s, e
}

func listSteps(candidates []*candidate, group []*improvement) (steps []Step) {
	for _, c := range candidates {
		steps = append(steps, c.Step)
	}
	for _, i := range group {
		steps = append(steps, i.Step)
	}
	return steps
}

func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

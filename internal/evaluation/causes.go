package evaluation

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/bisect"
	"github.com/perfbot/perfbot/internal/finding"
	"github.com/perfbot/perfbot/internal/timeline"
)

// editedThresholds is how many thresholds an edited benchmark must slow by for a
// finding. Smaller changes are to be expected of an edit.
const editedThresholds = 5

// A causeKey identifies the steps, in any series, that make one finding.
type causeKey struct {
	kind      finding.Kind
	state     finding.State
	good, bad string
	isEdited  bool
}

func (e *evaluation) newCause(key causeKey, commits []string) finding.Finding {
	cause := finding.Finding{Suite: e.Suite.Name, Kind: key.kind, State: key.state, Good: key.good, Bad: key.bad, Edited: key.isEdited, Run: e.Run.ID, Facts: e.executor.Host.Facts}
	switch {
	case key.isEdited:
		cause.Notes = []string{"The benchmark's own source changed here, and neither version of it runs on both commits. The change may come from the edit or from the code."}
	case len(commits) > 0:
		cause.Culprits = e.Repository.DescribeCommits(commits)
	case key.good != "":
		cause.Notes = []string{fmt.Sprintf("No new commit is behind this. %s does not descend from %s, and the change came with the loss of the commits that only the latter has.",
			bench.ShortSHA(key.bad), bench.ShortSHA(key.good))}
	}
	return cause
}

// addCauses groups the steps and suspects of all series by their commits.
func (e *evaluation) addCauses() {
	var keys []causeKey
	causes := map[causeKey]*finding.Finding{}
	getCause := func(key causeKey, commits []string) *finding.Finding {
		if causes[key] == nil {
			causes[key], keys = new(e.newCause(key, commits)), append(keys, key)
		}
		return causes[key]
	}
	for _, s := range e.series {
		for _, step := range s.derived.Steps {
			if step.IsEdited && (step.Unfinished || step.Comparison.Loss() < editedThresholds*s.Policy.Threshold) {
				continue
			}
			cause := getCause(causeKey{getKind(step), finding.Open, step.Good, step.Bad, step.IsEdited}, step.Commits)
			cause.Changes = append(cause.Changes, e.newChange(s, step))
			if cause.Narrowing = cause.Narrowing || step.Unfinished; cause.Steps == nil {
				cause.Steps = describeTrace(s, step)
			}
		}
		for _, segment := range s.derived.Segments {
			if !segment.IsSuspected || len(segment.Steps) > 0 {
				continue
			}
			c := segment.Evidence.GetComparison()
			if c.Pairs == 0 && segment.Prior != nil {
				c = *segment.Prior
			}
			cause := getCause(causeKey{finding.Regression, finding.Suspected, segment.Base, segment.Head, false}, e.Repository.ListFirstParents(segment.Base, segment.Head))
			cause.Changes = append(cause.Changes, finding.Change{Comparison: c, Target: e.Target, Since: segment.Base})
			if cause.Notes = []string{"There were too few pairs to confirm this; later runs add more."}; segment.Evidence.Inconclusive {
				cause.Notes = []string{"This cannot be confirmed: " + c.Reason + "."}
			}
		}
	}
	// Regressions come first, each kind in the order of history.
	slices.SortStableFunc(keys, func(a, b causeKey) int {
		if order := cmp.Compare(b.kind, a.kind); order != 0 || a.bad == b.bad {
			return order
		} else if bisect.IsAncestor(e.Repository, a.bad, b.bad) {
			return -1
		}
		return 1
	})
	for _, key := range keys {
		finding.SortChanges(causes[key].Changes)
		e.result.Causes = append(e.result.Causes, *causes[key])
	}
}

func getKind(step timeline.Step) finding.Kind {
	switch {
	case step.Size < 0:
		return finding.Improvement
	case step.IsDrift:
		return finding.Drift
	}
	return finding.Regression
}

func (e *evaluation) newChange(s *series, step timeline.Step) finding.Change {
	change := finding.Change{Comparison: step.Comparison, Target: e.Target, Since: step.Good, Merge: step.Merge.Bad, Against: step.Merge.Good}
	for _, check := range s.derived.Checks {
		if check.Finding == 0 && check.Range == step.Range && check.Now.Verdict == bench.Slower {
			change.Now, change.ByRevert = &check.Now, check.ByRevert
		}
	}
	return change
}

// describeTrace lists the comparisons of the bisection that found a step.
func describeTrace(s *series, step timeline.Step) (steps []finding.Step) {
	for _, segment := range s.derived.Segments {
		if !slices.ContainsFunc(segment.Steps, func(own timeline.Step) bool { return own.Range == step.Range }) {
			continue
		}
		for _, evidence := range segment.Trace {
			outcome := fmt.Sprintf("%s: %s in %d pairs", evidence.Verdict, evidence.GetComparison().FormatChange(), evidence.Pairs)
			steps = append(steps, finding.Step{Base: evidence.Range.Good, Head: evidence.Range.Bad, Outcome: outcome})
		}
	}
	return steps
}

// addChecks reports the state of each open finding's series.
func (e *evaluation) addChecks() {
	for _, s := range e.series {
		for _, check := range s.derived.Checks {
			index := slices.IndexFunc(s.Regressions, func(r timeline.Regression) bool { return r.Finding == check.Finding })
			if index < 0 {
				continue
			}
			result := finding.Check{Finding: check.Finding, Series: s.getKey(), Head: check.Head, Now: check.Now, ByRevert: check.ByRevert, IsFixed: check.IsFixed}
			result.IsPending = !check.IsFixed && s.hasRequest(timeline.ClassFix)
			switch regression := s.Regressions[index]; {
			case len(check.FixCommits) > 0:
				result.Commits = e.Repository.DescribeCommits(check.FixCommits)
			case check.IsFixed:
				result.Commits = e.Repository.DescribeCommits(e.Repository.ListFirstParents(regression.LastSeen, check.Head))
			case regression.IsDrift:
				result.Commits = e.Repository.DescribeCommits(e.Repository.ListFirstParents(regression.Bad, check.Head))
			}
			e.result.Checks = append(e.result.Checks, result)
		}
	}
}

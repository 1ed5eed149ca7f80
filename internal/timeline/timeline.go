package timeline

import (
	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/bisect"
	"github.com/perfbot/perfbot/internal/detect"
)

// Purpose separates the comparisons of one pair of commits. Pairs that selected a
// range for a test are biased, so no two purposes share pairs.
type Purpose string

// The purposes.
const (
	Screen  Purpose = "screen"
	Confirm Purpose = "confirm"
	Bisect  Purpose = "bisect"
	Size    Purpose = "size"
	Fix     Purpose = "fix"
	// Scan looks for a regression that an improvement next to it hides.
	Scan Purpose = "scan"
)

// A ComparisonKey identifies the pairs of one series that may be pooled.
type ComparisonKey struct {
	Base, Head string
	Purpose    Purpose
	// WholeSuite runs every benchmark, for a cost that depends on earlier ones.
	WholeSuite bool
}

// A Comparison is the stored evidence for one ComparisonKey.
type Comparison struct {
	Test detect.SequentialTest
	// Inputs is a hash of the recipe, toolchain and host that Test was measured with.
	Inputs string
	// NextIndex is the first pair index, and so layout, that has not been used.
	NextIndex int
	// EqualProducts says that both commits build the same programs.
	EqualProducts bool
	// Edited says that the harness reports another version of the benchmark for Base.
	Edited       bool
	MethodReason string

	// cached is valid for cachedRule until the next AddPairs.
	cached     *detect.Judgement
	cachedRule detect.Rule
}

// AddPairs pools a batch with the earlier pairs, or replaces those if inputs
// differs. It returns how many of the pairs were usable.
func (c *Comparison) AddPairs(pairs []detect.Pair, inputs string) int {
	if c.Inputs != inputs {
		c.Test.Restart()
	}
	c.Inputs, c.cached = inputs, nil
	return c.Test.Add(pairs)
}

func (c *Comparison) evaluate(rule detect.Rule) detect.Judgement {
	if c.cached == nil || c.cachedRule != rule {
		c.cached, c.cachedRule = new(c.Test.Evaluate(rule)), rule
	}
	return *c.cached
}

// A Segment is a range of commits that is under investigation.
type Segment struct {
	Base, Head string
	// IsDrift says that Base is the reference commit, not the previous run's head.
	IsDrift bool
	// Covered is the part of the series' cumulative change that estimates this range.
	Covered detect.Distance
	// Prior is the evidence of a finding that asks for this range. It replaces the
	// screen, and also the confirmation if its verdict is a change.
	Prior *bench.Comparison
	// Age counts the runs that have ended since it was added.
	Age int
}

// A Step is a change that a direct comparison of Bad with Good confirmed.
type Step struct {
	bisect.Culprit
	Comparison bench.Comparison
	// IsDrift says that no commit of the range explains the change.
	IsDrift bool
	// IsEdited says that the sides ran different versions of the benchmark.
	IsEdited bool
	// IsAttributed marks an improvement that removed a known regression.
	IsAttributed bool
}

// GetEffectiveRange returns where the step entered the tracked branch.
func (s Step) GetEffectiveRange() bisect.Range {
	if s.Merge.Good != "" {
		return s.Merge
	}
	return s.Range
}

// A Timeline is all that is stored of one series' open questions.
type Timeline struct {
	Segments    []Segment
	Comparisons map[ComparisonKey]*Comparison
	// Improvements are the confirmed ones that followed an open regression.
	Improvements []Step
	// PendingChecks has, by a regression's Bad commit, the head at which its check is
	// undecided. That check finishes first, so that its pairs accumulate.
	PendingChecks map[string]string
	// FixedSteps are the regressions of pending segments that are fixed already.
	FixedSteps []bisect.Range
	// DriftBase replaces the series' reference commit while a regression is open. It
	// is the head of the last run that confirmed a step.
	DriftBase string
	// FormerNames are what older commits call the benchmark.
	FormerNames []string

	// unusable has the commits that gave no value. The next run tries them again.
	unusable map[string]bool
}

// GetComparison returns the comparison for key, and adds it if it is missing.
func (t *Timeline) GetComparison(key ComparisonKey) *Comparison {
	if t.Comparisons == nil {
		t.Comparisons = map[ComparisonKey]*Comparison{}
	}
	if t.Comparisons[key] == nil {
		t.Comparisons[key] = &Comparison{Test: detect.SequentialTest{Alpha: alphas[key.Purpose]}}
	}
	return t.Comparisons[key]
}

// alphas has no entry for Confirm, whose share of the run's false-alarm budget
// depends on the number of suspects.
var alphas = map[Purpose]float64{Screen: 0.1, Bisect: 0.004, Size: 0.1, Scan: 0.1, Fix: 0.01}

// MarkUnusable records that a commit does not build, fails, hangs or lacks the benchmark.
func (t *Timeline) MarkUnusable(commit string) {
	if t.unusable == nil {
		t.unusable = map[string]bool{}
	}
	t.unusable[commit] = true
}

// IsUsable reports whether MarkUnusable was not called for commit in this run.
func (t *Timeline) IsUsable(commit string) bool { return !t.unusable[commit] }

// Finalize spends the remaining alpha of every comparison, for a run whose
// evidence no later run adds to.
func (t *Timeline) Finalize() {
	for _, comparison := range t.Comparisons {
		comparison.Test.Finalize()
		comparison.cached = nil
	}
}

// IsEmpty reports whether there is nothing to store.
func (t *Timeline) IsEmpty() bool {
	return len(t.Segments)+len(t.Comparisons)+len(t.Improvements)+len(t.FormerNames)+len(t.DriftBase) == 0
}

// ListCommits returns the commits that later runs may need to build.
func (t *Timeline) ListCommits() (commits []string) {
	for _, segment := range t.Segments {
		commits = append(commits, segment.Base, segment.Head)
	}
	for _, step := range t.Improvements {
		commits = append(commits, step.Good, step.Bad)
	}
	for _, head := range t.PendingChecks {
		commits = append(commits, head)
	}
	return append(commits, t.DriftBase)
}

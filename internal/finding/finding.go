package finding

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
)

// Kind says what was found.
type Kind string

// Improvements get no issue of their own; the status issue lists them.
const (
	Regression  Kind = "regression"
	Drift       Kind = "drift"
	Improvement Kind = "improvement"
	Environment Kind = "environment"
	Broken      Kind = "broken"
)

// State is where a finding stands in its life.
type State string

// Suspected and dismissed findings were never confirmed, and get no issue.
const (
	Suspected State = "suspected"
	Open      State = "open"
	Fixed     State = "fixed"
	Accepted  State = "accepted"
	Dismissed State = "dismissed"
)

// Finding is one cause and all that it changed.
type Finding struct {
	ID    int64  `json:"id"`
	Suite string `json:"suite"`
	Kind  Kind   `json:"kind"`
	State State  `json:"state"`
	// Changes are sorted largest first. Breakage has none.
	Changes []Change `json:"changes,omitempty"`

	// Good and Bad bound the cause, and Culprits are the commits that it may
	// be, oldest first. Environment findings and breakage blame nobody.
	Good     string         `json:"good,omitempty"`
	Bad      string         `json:"bad,omitempty"`
	Culprits []bench.Commit `json:"culprits,omitempty"`
	// Narrowing means that bisection has more to do on the next run.
	Narrowing bool               `json:"narrowing,omitempty"`
	Steps     []Step             `json:"steps,omitempty"`
	Profile   *bench.ProfileDiff `json:"profile,omitempty"`

	// Run is the run whose samples are the evidence.
	Run   int64       `json:"run"`
	Facts bench.Facts `json:"facts,omitempty"`
	// FactChanges are what differs in an environment finding.
	FactChanges []bench.FactChange `json:"fact_changes,omitempty"`
	Breakage    *Breakage          `json:"breakage,omitempty"`
	// Notes state the limits of the evidence, in perfbot's own words.
	Notes []string `json:"notes,omitempty"`

	// Edited says that a commit changed the benchmark itself, so none is blamed.
	Edited bool `json:"edited,omitempty"`
	// CheckedAt is the last head at which the changes were checked, or empty when a
	// new check is wanted.
	CheckedAt string `json:"checked_at,omitempty"`
	// SlowAt is the last head at which a check showed the regression.
	SlowAt string `json:"slow_at,omitempty"`
	// Events are oldest first, and never empty.
	Events []Event `json:"events"`
}

// Change is what a finding did to one series.
type Change struct {
	bench.Comparison
	Target string `json:"target,omitempty"`
	// Since is the commit that it was compared with: the finding's Good, except
	// in drift, where each series has its own anchor.
	Since string `json:"since,omitempty"`
	// Merge brought the culprit into the tracked branch, and Against is its first
	// parent. Both are empty for a culprit on that branch.
	Merge   string `json:"merge,omitempty"`
	Against string `json:"against,omitempty"`
	// Now is the latest check. It compares the head with a tree from which the culprit
	// is reverted if ByRevert, and otherwise with the Reference.
	Now      *bench.Comparison `json:"now,omitempty"`
	ByRevert bool              `json:"by_revert,omitempty"`
	// Fixed ends the checks of this series. FixedBy are the commits that may have fixed it.
	Fixed   bool     `json:"undone,omitempty"`
	FixedBy []string `json:"fixed_by,omitempty"`
	// History is the series' latest points, oldest first. Only the largest few
	// changes keep one.
	History []bench.Point `json:"history,omitempty"`
}

// Reference is the commit that tells whether the change is still there.
func (c Change) Reference() string { return cmp.Or(c.Against, c.Since) }

// Step is one comparison of a bisection.
type Step struct {
	Base    string `json:"base"`
	Head    string `json:"head"`
	Outcome string `json:"outcome"`
}

// Breakage is why a suite gives no results, or only some.
type Breakage struct {
	// Cause is a few words of perfbot's own, such as "the build failed".
	Cause string `json:"cause"`
	// Log is the end of a child's output. It is not yet safe to post.
	Log    string `json:"log,omitempty"`
	Commit string `json:"commit,omitempty"`
	// Failed are the benchmarks that failed while others ran.
	Failed []bench.Missing `json:"failed,omitempty"`
	// Nights counts the nights lost so far.
	Nights int `json:"nights"`
	// LostGPU lets an accept acknowledge that the GPU is gone for good.
	LostGPU bool `json:"lost_gpu,omitempty"`
}

// Benchmarks returns the names concerned, each once, largest change first.
func (f Finding) Benchmarks() []string {
	names, seen := []string{}, map[string]bool{}
	for _, c := range f.Changes {
		if !seen[c.Name] {
			names, seen[c.Name] = append(names, c.Name), true
		}
	}
	if f.Breakage != nil {
		for _, failed := range f.Breakage.Failed {
			names = append(names, failed.Name)
		}
	}
	return names
}

// Size is the largest change as a fraction, or 0 for breakage.
func (f Finding) Size() float64 {
	if len(f.Changes) == 0 {
		return 0
	}
	return f.Changes[0].Change.Value
}

// Commits returns the full SHAs of the possible culprits.
func (f Finding) Commits() []string {
	shas := make([]string, len(f.Culprits))
	for i, c := range f.Culprits {
		shas[i] = c.SHA
	}
	return shas
}

// Live reports whether the finding still needs watching.
func (f Finding) Live() bool {
	return f.Kind != Improvement && (f.State == Open || f.State == Suspected)
}

// Latest returns the most recent event.
func (f Finding) Latest() Event { return f.Events[len(f.Events)-1] }

// FoundAt returns the time of the first event.
func (f Finding) FoundAt() time.Time { return f.Events[0].At }

// SortChanges puts what has not recovered first; then times, since they are what
// people came for; then the largest change.
func SortChanges(changes []Change) {
	rank := func(c Change) int {
		switch {
		case c.Now.Recovered():
			return 2
		case c.Unit != bench.Nanoseconds:
			return 1
		}
		return 0
	}
	slices.SortStableFunc(changes, func(a, b Change) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(math.Abs(b.Change.Value), math.Abs(a.Change.Value)), a.Compare(b.Key))
	})
}

package runner

import (
	"context"
	"slices"
	"strings"

	"github.com/perfbot/perfbot/runner/internal/harness"
	"github.com/perfbot/perfbot/runner/internal/job"
)

const (
	// defaultLayoutCount applies to a `build` that reads $PERFBOT_LAYOUT without `layouts`.
	defaultLayoutCount = 48
	// seedRange keeps the seeds of fresh and of relinked layouts apart from the others.
	seedRange = 1 << 20
)

// compiledSources are the files whose change can move compiled code.
var compiledSources = []string{
	"*.go", "*go.mod", "*.c", "*.cc", "*.cpp", "*.cxx", "*.h", "*.hh", "*.hpp", "*.cu", "*.cuh", "*.s", "*.S",
	"*.rs", "*Cargo.toml", "*Cargo.lock", "*.pyx", "*.pxd", "*.f90", "*.zig", "*CMakeLists.txt",
}

// variesLayout reports whether the job's pairs can decide a finding, and so
// need a link order each.
func (j Job) variesLayout() bool { return j.Base != "" && (!j.Screen || j.Relink) }

// getLayoutCount returns how many builds of each commit a job spreads its pairs
// over, or 0 for one. An adapter relinks its one build instead.
func (w *Workspace) getLayoutCount(j Job) int {
	if w.suite.Layouts == 0 && w.buildReadsLayout() && j.variesLayout() {
		return defaultLayoutCount
	}
	return w.suite.Layouts
}

func (w *Workspace) buildReadsLayout() bool {
	return w.suite.Harness.Name == "" && strings.Contains(w.suite.Build, "PERFBOT_LAYOUT")
}

// assignLayouts gives each pair of an adapter's builds a seed of its own. If
// the link order cannot be varied and compiled code differs, it marks the pairs.
func (w *Workspace) assignLayouts(ctx context.Context, j Job, pairs []job.Pair) error {
	if j.Base == "" || w.suite.Layouts > 0 || w.buildReadsLayout() {
		return nil
	}
	isRelinkable := w.suite.Harness.Name != "" && !slices.ContainsFunc([]*job.Build{pairs[0].Base, pairs[0].Head}, func(b *job.Build) bool {
		return !harness.IsRelinkable(b.Checkout())
	})
	switch {
	case isRelinkable && j.variesLayout():
		for i, pair := range pairs {
			base, head := *pair.Base, *pair.Head
			if head.Layout = 1 + pair.Index; j.FreshLayouts {
				head.Layout += seedRange
			}
			if base.Layout = head.Layout; j.Relink {
				base.Layout += 2 * seedRange
			}
			base.NeedsRelink, head.NeedsRelink = true, true
			pairs[i].Base, pairs[i].Head = &base, &head
		}
	case !isRelinkable && j.Base != j.Head:
		changed, err := w.code.Changed(ctx, j.Base, j.Head, compiledSources...)
		for i := range pairs {
			pairs[i].FixedLayout = len(changed) > 0
		}
		return err
	}
	return nil
}

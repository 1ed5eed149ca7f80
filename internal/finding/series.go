package finding

import (
	"slices"

	"github.com/perfbot/perfbot/internal/bench"
)

// SeriesKey identifies a series within a suite.
type SeriesKey struct {
	bench.Key
	Hardware string
}

// GetSeriesKey returns the series that changed.
func (c Change) GetSeriesKey() SeriesKey { return SeriesKey{c.Key, c.Hardware} }

// HasSeries reports whether the finding has a change in the series.
func (f Finding) HasSeries(key SeriesKey) bool {
	return slices.ContainsFunc(f.Changes, func(c Change) bool { return c.GetSeriesKey() == key })
}

// RenameBenchmarks gives the changes of a live finding their present names, and
// reports whether any had a former one. Copies of f are unaffected.
func (f *Finding) RenameBenchmarks(renames map[string]string) bool {
	if !f.Live() || !slices.ContainsFunc(f.Changes, func(c Change) bool { return renames[c.Name] != "" }) {
		return false
	}
	f.Changes, f.CheckedAt = slices.Clone(f.Changes), ""
	for index, change := range f.Changes {
		if present := renames[change.Name]; present != "" {
			f.Changes[index].Name = present
		}
	}
	return true
}

func getSeries(f *Finding) map[SeriesKey]bool {
	series := make(map[SeriesKey]bool, len(f.Changes))
	for _, change := range f.Changes {
		series[change.GetSeriesKey()] = true
	}
	return series
}

// countShared returns the number of series that two findings have in common.
func countShared(a, b *Finding) int {
	return len(b.Changes) - len(excludeSeries(b.Changes, getSeries(a)))
}

func excludeSeries(changes []Change, series map[SeriesKey]bool) []Change {
	return slices.DeleteFunc(slices.Clone(changes), func(c Change) bool { return series[c.GetSeriesKey()] })
}

// containsCommits reports whether every possible culprit of inner is one of outer.
func containsCommits(outer, inner *Finding) bool {
	if len(inner.Culprits) == 0 || len(outer.Culprits) < len(inner.Culprits) {
		return outer.Good == inner.Good && outer.Bad == inner.Bad
	}
	commits := outer.Commits()
	return !slices.ContainsFunc(inner.Culprits, func(commit bench.Commit) bool { return !slices.Contains(commits, commit.SHA) })
}

// mergeCommits returns the commits of both lists, each once, oldest first.
func mergeCommits(commits, more []bench.Commit) []bench.Commit {
	isListed := map[string]bool{}
	merged := slices.DeleteFunc(slices.Concat(commits, more), func(commit bench.Commit) bool {
		isRepeated := isListed[commit.SHA]
		isListed[commit.SHA] = true
		return isRepeated
	})
	slices.SortStableFunc(merged, func(a, b bench.Commit) int { return a.Time.Compare(b.Time) })
	return merged
}

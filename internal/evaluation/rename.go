package evaluation

import (
	"maps"
	"regexp"
	"slices"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/finding"
	"github.com/perfbot/perfbot/internal/timeline"
	"github.com/perfbot/perfbot/store"
)

const (
	// A run that loses this many benchmarks, and this share of them, opens an issue.
	minRemovedCount = 3
	minRemovedShare = 0.2
)

var (
	// locationPrefix matches the part of a name that says where its file is: a Go
	// package, a pytest file, or an asv module.
	locationPrefix = regexp.MustCompile(`^\S+ (Benchmark)|^\S+\.py(::)|^[\w.]+?\.((?:[A-Z]\w*\.)?(?:time|timeraw|mem|peakmem|track)_)`)
	// processorSuffix matches the GOMAXPROCS that ends a Go benchmark's name.
	processorSuffix = regexp.MustCompile(`^((?:\S+ )?Benchmark.*?)(?:-\d+)?$`)
)

// applyRenames continues the series of each benchmark whose file moved or whose
// GOMAXPROCS changed, where exactly one new name matches exactly one that is gone.
func (e *evaluation) applyRenames(m bench.Measurement) {
	inBase, inHead, isStored := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, samples := range m.Samples {
		for _, pair := range samples.Pairs {
			inBase[samples.Name], inHead[samples.Name] = inBase[samples.Name] || len(pair.Base) > 0, inHead[samples.Name] || len(pair.Head) > 0
		}
	}
	var gone, added []string
	for key, stored := range e.Series {
		if _, isMissing := e.missing[key.Name]; key.Hardware == e.getHardware() && stored.Baseline == e.Host.Baseline && stored.Baseline != "" {
			if isStored[key.Name] = true; !inHead[key.Name] && !isMissing {
				gone = append(gone, key.Name)
			}
		}
	}
	for name, isInHead := range inHead {
		if isInHead && !isStored[name] {
			added = append(added, name)
		}
	}
	renames := matchNames(gone, added, func(name string) string { return locationPrefix.ReplaceAllString(name, "$1$2$3") })
	for former, present := range matchNames(gone, added, func(name string) string { return processorSuffix.ReplaceAllString(name, "$1") }) {
		// If a commit changed the number, it is a parameter of the benchmark.
		if !inBase[former] && (inBase[present] || e.result.Base == "") {
			renames[former] = present
		}
	}
	if len(renames) > 0 {
		e.renameStoredState(renames, inBase)
	}
}

// matchNames maps each former name to the present one with the same stem, if each is the only one with it.
func matchNames(former, present []string, getStem func(string) string) map[string]string {
	groupByStem := func(names []string) map[string][]string {
		groups := map[string][]string{}
		for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
			groups[getStem(name)] = append(groups[getStem(name)], name)
		}
		return groups
	}
	matches, presentByStem := map[string]string{}, groupByStem(present)
	for stem, names := range groupByStem(former) {
		if len(names) == 1 && len(presentByStem[stem]) == 1 {
			matches[names[0]] = presentByStem[stem][0]
		}
	}
	return matches
}

// renameStoredState renames copies of the input, which other targets share.
func (e *evaluation) renameStoredState(renames map[string]string, inBase map[string]bool) {
	e.result.Renames = renames
	series, timelines := map[finding.SeriesKey]store.Series{}, maps.Clone(e.Timelines)
	if maps.Copy(series, e.Series); timelines == nil {
		timelines = map[finding.SeriesKey]*timeline.Timeline{}
	}
	for key, stored := range e.Series {
		if renames[key.Name] == "" || key.Hardware != e.getHardware() {
			continue
		}
		renamed, t := key, timelines[key]
		if t == nil {
			t = &timeline.Timeline{}
		}
		if inBase[key.Name] {
			t.FormerNames = append(t.FormerNames, key.Name)
		}
		renamed.Name, stored.Name = renames[key.Name], renames[key.Name]
		series[renamed], timelines[renamed] = stored, t
		delete(series, key)
	}
	e.Series, e.Timelines, e.Findings = series, timelines, slices.Clone(e.Findings)
	for index := range e.Findings {
		e.Findings[index].RenameBenchmarks(renames)
	}
}

// addRemoved lists the benchmarks that vanished, if many did and nothing replaced
// them. They stay listed while their finding is open.
func (e *evaluation) addRemoved() {
	removed, added, measured := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, row := range e.result.Comparisons {
		switch {
		case row.Verdict == bench.Removed:
			removed[row.Name] = true
		case row.Verdict == bench.New:
			added[row.Name] = true
		case row.Pairs > 0:
			measured[row.Name] = true
		}
	}
	for _, f := range e.Findings {
		if f.State == finding.Open && f.Breakage != nil && f.Breakage.Cause == finding.RemovedCause {
			for _, name := range f.Benchmarks() {
				removed[name] = true
			}
		}
	}
	maps.DeleteFunc(removed, func(name string, _ bool) bool {
		return measured[name] || added[name] || e.isMuted(name) || e.Suite.PolicyFor(bench.Key{Name: name}).Ignore
	})
	if count := len(removed) - len(added); count >= minRemovedCount && float64(count) >= minRemovedShare*float64(len(removed)+len(measured)) {
		e.result.Removed = slices.Sorted(maps.Keys(removed))
	}
}

package job

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/perfbot/perfbot/internal/bench"
)

// resultAggregator gathers the outcomes of a job's pairs.
type resultAggregator struct {
	pairCount int
	samples   map[bench.Key]*bench.Samples
	// facts are those that the head announced.
	facts      bench.Facts
	base, head absences
}

// absences are one side's benchmarks that gave no value, with how often, and
// how often those did give one.
type absences struct {
	missing          map[string]bench.Missing
	absent, measured map[string]int
}

func newResultAggregator() *resultAggregator {
	t := &resultAggregator{samples: map[bench.Key]*bench.Samples{}, facts: bench.Facts{}}
	for _, a := range []*absences{&t.base, &t.head} {
		*a = absences{map[string]bench.Missing{}, map[string]int{}, map[string]int{}}
	}
	return t
}

func (t *resultAggregator) add(n names, outcome pairOutcome) {
	base, head := outcome.base, outcome.head
	pair := bench.Pair{Index: outcome.Index, Layout: outcome.Head.Layout, FixedLayout: outcome.FixedLayout}
	expected := n.narrow(base, head)
	t.pairCount++
	maps.Copy(t.facts, head.Facts)
	for _, r := range base.Results {
		s, p := t.pairOf(r.Metric, pair)
		s.BaseVersion, p.Base, p.InTurns = r.Version, r.Values, base.interleaved[r.Key]
	}
	for _, r := range head.Results {
		s, p := t.pairOf(r.Metric, pair)
		s.Metric, p.Head, s.MethodReason = r.Metric, r.Values, cmp.Or(s.MethodReason, head.methodReasons[r.Key])
		p.InTurns = head.interleaved[r.Key] && (p.Base == nil || p.InTurns && len(p.Base) == len(p.Head))
	}
	t.base.add(base, expected)
	t.head.add(head, expected)
}

// narrow gives results their twins and drops those that were not asked for. It
// returns the names that the pair should have had.
func (n names) narrow(outcomes ...*sideOutcome) map[string]bool {
	expected := map[string]bool{}
	maps.Copy(expected, n.only)
	for _, o := range outcomes {
		for i := range o.Results {
			r := &o.Results[i]
			r.Twin = n.twin(r.Key, r.Twin)
			if n.isSelected(r.Name) {
				expected[r.Name] = true
				if r.Twin != "" {
					expected[r.Twin] = true
				}
			}
		}
	}
	for _, o := range outcomes {
		o.Results = slices.DeleteFunc(o.Results, func(r bench.Result) bool { return !expected[r.Name] })
		o.Missing = slices.DeleteFunc(o.Missing, func(m bench.Missing) bool { return !expected[m.Name] && !n.isSelected(m.Name) })
	}
	return expected
}

// pairOf returns a metric's samples and their entry for the pair, adding either if need be.
func (t *resultAggregator) pairOf(metric bench.Metric, pair bench.Pair) (*bench.Samples, *bench.Pair) {
	s := t.samples[metric.Key]
	if s == nil {
		s = &bench.Samples{Metric: metric}
		t.samples[metric.Key] = s
	}
	if len(s.Pairs) == 0 || s.Pairs[len(s.Pairs)-1].Index != pair.Index {
		s.Pairs = append(s.Pairs, pair)
	}
	return s, &s.Pairs[len(s.Pairs)-1]
}

func (a absences) add(o *sideOutcome, expected map[string]bool) {
	seen := make(map[string]bool, len(o.Results))
	for _, r := range o.Results {
		if !seen[r.Name] {
			seen[r.Name] = true
			a.measured[r.Name]++
		}
	}
	miss := func(m bench.Missing) {
		if !seen[m.Name] {
			seen[m.Name], a.missing[m.Name] = true, m
			a.absent[m.Name]++
		}
	}
	for _, m := range o.Missing {
		m.Reason = truncate(m.Reason, 2000)
		miss(m)
	}
	if o.isPartial { // so that what it never reached is not taken for removed
		for name := range expected {
			miss(bench.Missing{Name: name, Failed: true, Reason: "the process failed without reporting it"})
		}
	}
}

// list forgives a benchmark that was measured more often than not, as the
// retries of a whole process would have.
func (a absences) list() (missing []bench.Missing) {
	for name, m := range a.missing {
		if a.absent[name] >= a.measured[name] {
			missing = append(missing, m)
		}
	}
	slices.SortFunc(missing, func(a, b bench.Missing) int { return strings.Compare(a.Name, b.Name) })
	return missing
}

func (t *resultAggregator) getMeasurement() bench.Measurement {
	m := bench.Measurement{Pairs: t.pairCount, BaseMissing: t.base.list(), HeadMissing: t.head.list()}
	for _, name := range slices.Sorted(maps.Keys(t.head.missing)) {
		if t.head.missing[name].Failed && t.head.absent[name] < t.head.measured[name] {
			m.HeadFlaky = append(m.HeadFlaky, name)
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(t.samples), bench.Key.Compare) {
		m.Samples = append(m.Samples, *t.samples[key])
	}
	return m
}

// thin reduces one process's values to at most maxRounds evenly spaced order
// statistics with the same median.
func thin(values []float64) []float64 {
	n := len(values)
	if n <= maxRounds {
		return values
	}
	slices.Sort(values)
	kept := make([]float64, maxRounds-n%2)
	middle := (len(kept) - 1) / 2
	for i := range middle + 1 {
		rank := i * ((n - 1) / 2) / middle
		kept[i], kept[len(kept)-1-i] = values[rank], values[n-1-rank]
	}
	return kept
}

package timeline

import (
	"math"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/bisect"
	"github.com/perfbot/perfbot/internal/detect"
)

// A Subject is a series and how it is judged.
type Subject struct {
	Metric   bench.Metric
	Hardware string
	Policy   bench.Policy
}

// GetRule returns the rule for a change that is worth reporting.
func (s Subject) GetRule() detect.Rule {
	return detect.Rule{
		Threshold: s.Policy.Threshold, HigherIsBetter: s.Metric.Better == bench.HigherIsBetter,
		Exact: s.Metric.Exact, IsTiming: s.Metric.Unit == bench.Nanoseconds,
	}
}

// NewComparison converts a judgement of the series to a row of a report.
func (s Subject) NewComparison(j detect.Judgement) bench.Comparison {
	c := bench.Comparison{
		Metric: s.Metric, Hardware: s.Hardware, Verdict: bench.Verdict(j.Verdict), Reason: j.Reason, Pairs: j.Pairs,
		Before: bench.Estimate(j.Before), After: bench.Estimate(j.After), Change: bench.Estimate(j.Change), Intermittent: j.Intermittent,
	}
	if j.Interleaved {
		c.Method = bench.Interleaved
	} else if j.Pairs > 0 {
		c.Method = bench.WholeProcess
	}
	if j.OverheadAfter != nil {
		c.Overhead = &bench.Overhead{
			Before: bench.Estimate(*j.OverheadBefore), After: bench.Estimate(*j.OverheadAfter), Change: bench.Estimate(*j.OverheadChange),
			Decisive: j.ByOverhead, Budget: s.Policy.OverheadBudget,
		}
	}
	return c
}

func (s Subject) getLoss(change float64) float64 { return GetLoss(s.Metric.Better, change) }

// GetLoss converts a change to a log ratio that is positive for a regression.
func GetLoss(better bench.Direction, change float64) float64 {
	const smallestRatio = 1e-9 // Zero has no logarithm.
	loss := math.Log(max(1+change, smallestRatio))
	if better == bench.HigherIsBetter {
		return -loss
	}
	return loss
}

// Evidence is the present result of one comparison.
type Evidence struct {
	detect.Judgement
	// Range has the commits as they were asked for; key has those that are built.
	Range bisect.Range
	// IsEdited says that the sides run different versions of the benchmark.
	IsEdited bool

	subject    Subject
	key        ComparisonKey
	comparison *Comparison
	rule       detect.Rule
	// prior replaces the judgement in GetComparison.
	prior *bench.Comparison
}

// GetComparison returns the evidence as a row of a report.
func (e Evidence) GetComparison() bench.Comparison {
	if e.prior != nil {
		return *e.prior
	}
	c := e.subject.NewComparison(e.Judgement)
	c.WholeSuite = e.key.WholeSuite
	if c.Method == bench.WholeProcess {
		c.MethodReason = e.comparison.MethodReason
	}
	return c
}

// IsDecided reports whether more pairs would not change the verdict.
func (e Evidence) IsDecided() bool { return e.Verdict != detect.Undecided || e.Inconclusive }

// guideAlpha is the level of the intervals that guide a search.
const guideAlpha = 0.05

func (e Evidence) getObservation() bisect.Observation {
	o := bisect.Observation{Size: e.subject.getLoss(e.Change.Value), Low: math.Inf(-1), High: math.Inf(1)}
	if e.Verdict.Changed() {
		o.State = bisect.Changed
	} else if e.IsDecided() {
		o.State = bisect.Unchanged
	}
	interval := e.Change
	if e.prior == nil && !e.comparison.EqualProducts {
		if e.Pairs < max(1, e.rule.MinPairs) && !e.IsDecided() {
			return o
		}
		interval = e.GetInterval(guideAlpha)
	}
	low, high := e.subject.getLoss(interval.Low), e.subject.getLoss(interval.High)
	o.Low, o.High = min(low, high), max(low, high)
	return o
}

// A query is a way of comparing ranges.
type query struct {
	purpose    Purpose
	wholeSuite bool
	rule       detect.Rule
}

// intermittentPairs misses a change in a tenth of the processes 1 time in 500.
const intermittentPairs = 60

// newQuery returns the query for a change like earlier, down to the fraction
// share of its size.
func (d *derivation) newQuery(purpose Purpose, earlier bench.Comparison, share float64) query {
	q := query{purpose: purpose, wholeSuite: earlier.WholeSuite, rule: d.GetRule()}
	if size := math.Abs(earlier.Change.Value); size > 0 {
		q.rule.Threshold = min(q.rule.Threshold, share*size)
	}
	if earlier.Intermittent {
		q.rule.MinPairs = intermittentPairs
	}
	q.rule.AssumeConstant = earlier.Exact && earlier.Verdict.Changed() && earlier.Change.Low == earlier.Change.High
	return q
}

// getEvidence returns what is known of a range. If its benchmark was edited, both
// sides run the new version, or else the old one, or else each its own.
func (d *derivation) getEvidence(q query, r bisect.Range) Evidence {
	e := Evidence{Range: r, subject: d.Subject, rule: q.rule, key: ComparisonKey{r.Good, r.Bad, q.purpose, q.wholeSuite}}
	if plain := d.timeline.Comparisons[e.key]; plain != nil && plain.Edited || d.Repository.IsEdited(r.Good, r.Bad, d.Metric.Name) {
		d.read = append(d.read, e.key)
		isUsable := func(commit string) bool { return commit != "" && d.timeline.IsUsable(commit) }
		if base := d.Repository.ReplaceBenchmarks(r.Good, r.Bad); isUsable(base) {
			e.key.Base = base
		} else if head := d.Repository.ReplaceBenchmarks(r.Bad, r.Good); isUsable(head) {
			e.key.Head = head
		} else {
			e.IsEdited = true
		}
	}
	d.read = append(d.read, e.key)
	if e.comparison = d.timeline.Comparisons[e.key]; e.comparison == nil {
		e.comparison = &Comparison{}
	}
	e.Judgement, e.IsEdited = e.comparison.evaluate(q.rule), e.IsEdited || e.comparison.Edited
	if e.comparison.EqualProducts {
		e.Judgement = detect.Judgement{Verdict: detect.Same, Reason: "both commits build the same programs"}
	}
	return e
}

// canMeasure reports whether neither end of r is known to be unusable.
func (d *derivation) canMeasure(r bisect.Range) bool {
	return d.timeline.IsUsable(r.Good) && d.timeline.IsUsable(r.Bad)
}

// addRequest asks for the next batch of a comparison, and returns the request.
func (d *derivation) addRequest(e Evidence, class Class) *Request {
	test := e.comparison.Test
	request := Request{ComparisonKey: e.key, Class: class, PairCount: test.GetBatchSize(), IsSlow: d.isSlow()}
	if e.rule.AssumeConstant && len(test.Pairs) == 0 {
		request.PairCount = 1
	}
	d.Requests = append(d.Requests, request)
	return &d.Requests[len(d.Requests)-1]
}

func (d *derivation) isSlow() bool {
	for _, comparison := range d.timeline.Comparisons {
		if pairs := comparison.Test.Pairs; len(pairs) > 0 && pairs[0].Slow {
			return true
		}
	}
	return false
}

package timeline

import (
	"math"
	"slices"

	"github.com/perfbot/perfbot/internal/bisect"
)

// maxScanAge is the number of runs after which an unfinished scan is abandoned.
const maxScanAge = 3

// earlyAlphaFactor relaxes a confirmation that only starts a search. The search's own
// tests restore the alpha: up to 5 of them at 0.004 pass by chance 1 time in 50.
const earlyAlphaFactor = 50

// searchEarly bisects a range whose confirmation is undecided, but passes at the
// relaxed alpha. A change of a narrower range then confirms it, which saves pairs.
// The confirmation's requests, from index requestCount on, stand only if none shows.
func (d *derivation) searchEarly(result *SegmentResult, requestCount int) {
	early := *result
	if early.Evidence.key.Purpose != Confirm || d.Metric.Exact {
		return
	}
	test := early.Evidence.comparison.Test
	test.Alpha *= earlyAlphaFactor
	if early.Evidence.Judgement = test.Evaluate(early.Evidence.rule); !early.Evidence.Verdict.Changed() {
		return
	}
	searchStart := len(d.Requests)
	d.searchRange(&early)
	early.Steps = filter(early.Steps, func(step Step) bool { return step.Range != early.Range })
	if len(early.Steps) > 0 {
		early.IsSuspected = false
		*result = early
	} else if !slices.ContainsFunc(d.Requests[searchStart:], func(request Request) bool { return request.Class == ClassBisect }) {
		d.Requests = d.Requests[:searchStart]
		return
	}
	d.Requests = slices.Delete(d.Requests, requestCount, searchStart)
}

// searchRange bisects a range. Commits that may have fixed a regression are
// boundaries, also for the regressions that this search finds.
func (d *derivation) searchRange(result *SegmentResult) {
	q := query{purpose: Bisect, rule: d.GetRule()}
	if result.Evidence.Verdict.Changed() {
		q = d.newQuery(Bisect, result.Evidence.GetComparison(), stepShare)
	} else if len(d.Regressions)+len(d.KnownFixes) == 0 || result.Evidence.Inconclusive && result.Evidence.Leaning {
		return
	}
	getEvidence := func(r bisect.Range) Evidence {
		if r == result.Range {
			return result.Evidence
		}
		return d.getEvidence(q, r)
	}
	config := bisect.Config{
		Graph: d.Repository, Good: result.Range.Good, Bad: result.Range.Bad, Root: result.Evidence.getObservation(),
		Limit: math.Log1p(q.rule.Threshold), Tolerance: math.Log1p(2 * d.Policy.Threshold), Hints: d.Hints, IsUsable: d.timeline.IsUsable,
		Compare: func(base, head string) bisect.Observation {
			e := getEvidence(bisect.Range{Good: base, Bad: head})
			if e.Pairs > 0 && !slices.ContainsFunc(result.Trace, func(traced Evidence) bool { return traced.Range == e.Range }) {
				result.Trace = append(result.Trace, e)
			}
			return e.getObservation()
		},
	}
	path := bisect.FindPath(d.Repository, config.Good, config.Bad)
	addBoundaries := func(commits []string) (isAdded bool) {
		for _, commit := range commits {
			if !slices.Contains(config.Boundaries, commit) {
				config.Boundaries, isAdded = append(config.Boundaries, commit), true
			}
		}
		return isAdded
	}
	addBoundaries(d.KnownFixes)
	for _, regression := range d.Regressions {
		addBoundaries(findFixCandidates(d.Repository, regression, path))
	}
	var search bisect.Result
	var pendingScan *Evidence
	for isStale := true; isStale; {
		search, result.Steps, isStale = bisect.Search(config), nil, false
		for _, culprit := range search.Culprits {
			e := getEvidence(culprit.Range)
			step := Step{Culprit: culprit, Comparison: e.GetComparison(), IsEdited: e.IsEdited}
			result.Steps = append(result.Steps, step)
			isStale = culprit.Size > 0 && !culprit.Unfinished && addBoundaries(findFixCandidates(d.Repository, Regression{Step: step}, path)) || isStale
		}
		if pendingScan = nil; !isStale && len(result.Steps) > 0 && !result.IsDrift && result.Age < maxScanAge {
			var suspects []string
			suspects, pendingScan = d.scanPaths(search.Unsplit, q, config.Tolerance)
			isStale = addBoundaries(suspects)
		}
	}
	for _, request := range search.Requests {
		class := ClassBisect
		if request.Optional {
			class = result.getOptionalClass()
		}
		d.addRequest(getEvidence(request.Range), class)
	}
	if pendingScan != nil {
		d.addRequest(*pendingScan, result.getOptionalClass())
	}
	result.IsPending = len(search.Requests) > 0 || pendingScan != nil
}

// getOptionalClass returns the class of a request that the segment's result does not wait for.
func (s Segment) getOptionalClass() Class {
	if s.Age > 0 {
		return ClassBacklog
	}
	return ClassRefine
}

// scanPaths compares each commit of paths whose ends are equal with its parent, since
// a regression and an improvement may cancel there. It returns the likely
// regressions, and the first comparison that needs more pairs.
func (d *derivation) scanPaths(paths [][]string, q query, tolerance float64) (suspects []string, pending *Evidence) {
	q.purpose = Scan
	for _, path := range paths {
		path = slices.DeleteFunc(slices.Clone(path), func(commit string) bool { return !d.timeline.IsUsable(commit) })
		for index := 1; index < len(path) && len(path) > 2; index++ {
			e := d.getEvidence(q, bisect.Range{Good: path[index-1], Bad: path[index]})
			if o := e.getObservation(); o.Low > 0 && o.Size >= tolerance/2 {
				suspects = append(suspects, path[index])
			} else if !e.IsDecided() && o.High >= tolerance {
				return suspects, new(e)
			}
		}
	}
	return suspects, nil
}

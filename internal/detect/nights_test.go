package detect

import (
	"math"
	"math/rand/v2"
	"testing"
)

const (
	suiteSize = 200
	threshold = 0.03
)

// A project has one new commit a night, paired with the last and, when due, the anchor.
type project struct {
	pair      func(benchmark, base, head int) Pair
	night     int
	anchors   [suiteSize]int
	distances [suiteSize]Distance
}

// next runs a night and returns the benchmarks confirmed changed.
func (p *project) next() (steps, drifts map[int]Judgement) {
	p.night++
	steps, drifts = map[int]Judgement{}, map[int]Judgement{}
	rule, due := Rule{Threshold: threshold}, map[int]Rule{}
	settle := func(found map[int]Judgement, b int, j Judgement) {
		if j.Verdict.Changed() {
			found[b], p.anchors[b], p.distances[b] = j, p.night, Distance{}
		}
	}
	outcomes, _ := ScreenAndConfirm(sameRule(suiteSize, rule), unlimited(func(b int) Pair { return p.pair(b, p.night-1, p.night) }))
	for b, o := range outcomes {
		p.distances[b] = p.distances[b].Add(o.Judgement)
		settle(steps, b, o.Judgement)
		if p.distances[b].Due(threshold) {
			due[b] = rule
		}
	}
	outcomes, _ = ScreenAndConfirm(due, unlimited(func(b int) Pair { return p.pair(b, p.anchors[b], p.night) }))
	for b, o := range outcomes {
		p.distances[b] = Distance{}.Add(o.Judgement)
		settle(drifts, b, o.Judgement)
	}
	return steps, drifts
}

// A host gives each night a stretch of the recorded processes, busy spells included.
type host struct {
	calls  [][]float64
	series []MachineSeries
	rng    *rand.Rand
}

func newHost(calls [][]float64, seed uint64, series int) *host {
	return &host{calls, make([]MachineSeries, series), seeded(seed)}
}

func (h *host) next(factor float64, factsChanged bool) []Shift {
	const stretch = 48
	start := h.rng.IntN(len(h.calls[0]) - stretch)
	for b := range h.series {
		call := h.calls[5*b%len(h.calls)]
		processes := looks[1+h.rng.IntN(4)]
		level := func() (float64, float64) {
			medians := make([]float64, processes)
			for i := range medians {
				medians[i] = factor * call[start+h.rng.IntN(stretch)]
			}
			level, stdErr := levelOf(medians)
			return level.Value, stdErr
		}
		base, stdErr := level()
		head, _ := level()
		if b%2 == 0 { // A head as Judgement.After gives it; the others are as Level does.
			head = base * math.Exp(0.01*h.rng.NormFloat64())
		}
		h.series[b] = append(h.series[b][max(0, len(h.series[b])-29):], Night{base, head, stdErr})
	}
	return MachineShift(h.series, factsChanged, threshold)
}

// Every commit is relinked. The facts change monthly, to no effect.
func TestFalseIssuesOnRecordedNoise(t *testing.T) {
	recordings, rng := recordedPairs(t, "pairs-same-binary.jsonl"), seeded(7)
	for i, r := range recordings {
		recordings[i] = r.condensed()
	}
	var made [suiteSize]int
	p := project{pair: func(b, base, head int) Pair {
		made[b]++
		return relinked(recordings[b%len(recordings)].draw(rng), made[b], b, base, head)
	}}
	h, nights := newHost(recordedProcesses(t), 8, suiteSize), size(40, 3*365)
	var step, drift, environment int
	for night := range nights {
		steps, drifts := p.next()
		step, drift = step+len(steps), drift+len(drifts)
		environment += min(1, len(h.next(1, night%30 == 29)))
	}
	t.Logf("%d nights: %d false steps, %d drifts, %d environment findings", nights, step, drift, environment)
	if 365*(step+drift+environment) >= nights {
		t.Error("that is one false issue a year or more")
	}
}

func TestNoisySuiteIsQuietThenShowsSixPercent(t *testing.T) {
	for seed := range uint64(size(1, 12)) {
		rng := seeded(seed)
		p := project{pair: func(b, _, head int) Pair {
			if b == 7 && head > 30 {
				return noisy(rng, 100, 106, 0.05)
			}
			return noisy(rng, 100, 100, 0.05)
		}}
		for p.night < 30 {
			if steps, drifts := p.next(); len(steps)+len(drifts) > 0 {
				t.Errorf("seed %d, night %d: false alarms %v %v", seed, p.night, steps, drifts)
			}
		}
		if steps, drifts := p.next(); len(steps) != 1 || steps[7].Verdict != Slower || len(drifts) > 0 {
			t.Errorf("seed %d: the slow night gave %v %v", seed, steps, drifts)
		}
	}
	rng := seeded(9)
	found, pairs := share(size(300, 5000), Slower, Rule{Threshold: threshold}, MaxScreenPairs+MaxConfirmPairs, func() Pair { return noisy(rng, 100, 106, 0.05) })
	t.Logf("+6%% found in %.1f%% with %.0f pairs on average", 100*found, pairs)
	if found < 0.99 {
		t.Errorf("+6%% found in only %v", found)
	}
}

// A tenth of the suite creeps, so each of those benchmarks is a trial.
func TestCreepIsFoundBeforeSevenPercent(t *testing.T) {
	const creeping, nightly = suiteSize / 10, 1.003
	var latest float64
	for seed := range uint64(size(1, 10)) {
		rng := seeded(10 + seed)
		level := func(b, commit int) float64 {
			if b < creeping {
				return math.Pow(nightly, float64(commit))
			}
			return 1
		}
		p := project{pair: func(b, base, head int) Pair { return noisy(rng, level(b, base), level(b, head), 0.05) }}
		found := map[int]bool{}
		for len(found) < creeping && level(0, p.night+1) < 1.07 {
			steps, drifts := p.next()
			for b, j := range drifts {
				if found[b] = true; b >= creeping || j.Verdict != Slower {
					t.Errorf("seed %d: benchmark %d drifted: %+v", seed, b, j)
				}
			}
			if len(steps) > 0 {
				t.Errorf("seed %d: creep was taken for a step: %v", seed, steps)
			}
		}
		if len(found) < creeping {
			t.Errorf("seed %d: only %d of %d were found in time", seed, len(found), creeping)
		}
		latest = max(latest, level(0, p.night)-1)
	}
	t.Logf("the last was found at %.1f%%", 100*latest)
}

func TestRecordedHostSeldomSeemsToShift(t *testing.T) {
	// A young history is the hard case, so it starts again every 60 nights.
	// The facts change on one night in ten, to no effect.
	calls := recordedProcesses(t)
	for _, series := range []int{5, 20, suiteSize} {
		lives, alarms := size(6, 120), 0
		for life := range lives {
			h := newHost(calls, uint64(life), series)
			for range 60 {
				alarms += min(1, len(h.next(1, h.rng.IntN(10) == 0)))
			}
		}
		t.Logf("%d series: %d false shifts in %d nights", series, alarms, 60*lives)
		if 2*365*alarms > 60*lives {
			t.Error("that is more than one in two years")
		}
	}
}

func TestRecordedHostShowsALargeShift(t *testing.T) {
	calls := recordedProcesses(t)
	for _, factor := range []float64{1.15, 1.3, 1.5} {
		lives, found := size(5, 50), 0
		for life := range lives {
			h := newHost(calls, uint64(life), suiteSize)
			for range 20 {
				h.next(1, false)
			}
			h.next(factor, false)
			h.next(factor, false)
			found += min(1, len(h.next(factor, false)))
		}
		t.Logf("x%v found in %d of %d", factor, found, lives)
		if factor == 1.5 && 10*found < 9*lives {
			t.Error("that is under nine in ten")
		}
	}
}

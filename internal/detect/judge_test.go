package detect

import (
	"encoding/json"
	"math"
	"testing"

	"pgregory.net/rapid"
)

func steady(n int, base, head float64) []Pair {
	return repeat(n, func() Pair { return single(base, head) })
}

func TestJudge(t *testing.T) {
	rng := seeded(1)
	around := func(n int, base, head float64) []Pair {
		return repeat(n, func() Pair { return noisy(rng, base, head, 0.01) })
	}
	time, speed, exact := Rule{Threshold: 0.03}, Rule{Threshold: 0.03, HigherIsBetter: true}, Rule{Threshold: 0.03, Exact: true}
	for _, c := range []struct {
		name    string
		pairs   []Pair
		rule    Rule
		verdict Verdict
		change  float64
	}{
		{"more time", around(20, 100, 110), time, Slower, 0.1},
		{"less time", around(20, 100, 90), time, Faster, -0.1},
		{"throughput halved", around(9, 100, 50), speed, Slower, -0.5},
		{"throughput up", around(20, 100, 110), speed, Faster, 0.1},
		{"seconds, not nanoseconds", around(20, 1e-7, 1.1e-7), time, Slower, 0.1},
		{"certain but small", around(100, 100, 101.5), time, Same, 0.015},
		{"one wild pair", append(around(13, 100, 110), single(900, 100)), time, Slower, 0.1},
		{"one pair", steady(1, 100, 200), time, Undecided, 1},
		{"no variance, no change", steady(4, 100, 100), time, Same, 0},
		{"no variance, at the threshold", steady(9, 100, 103), time, Slower, 0.03},
		{"no variance, under it", steady(9, 100, 101), time, Same, 0.01},
		{"a tick of a coarse clock, four times", steady(4, 10, 11), time, Undecided, 0.1},
		{"bytes from none", steady(9, 0, 16), time, Slower, 16},
		{"a small unit from none", steady(9, 0, 0.001), time, Slower, 1},
		{"bytes to none", steady(9, 16, 0), time, Faster, -1},
		{"none and none", steady(4, 0, 0), time, Same, 0},
		{"negative values rise", around(20, -100, -90), time, Slower, 0.1},
		{"a count rises by one", steady(1, 1000, 1001), exact, Slower, 0.001},
		{"a count from zero", steady(1, 0, 2), exact, Slower, 2},
		{"a count to zero", steady(1, 2, 0), exact, Faster, -1},
		{"a count stays", steady(1, 0, 0), exact, Same, 0},
		{"a count jitters", append(steady(3, 5, 6), single(6, 5)), exact, Undecided, 0.1},
		{"a count rises past its jitter", append(steady(8, 1000, 1010), single(1001, 1011)), exact, Slower, 0.01},
		{"nothing usable", []Pair{{}, single(math.NaN(), 1)}, time, Undecided, 0},
	} {
		j := Judge(c.pairs, c.rule)
		if j.Verdict != c.verdict || math.Abs(j.Change.Value-c.change) > 0.15*math.Abs(c.change) {
			t.Errorf("%s: got %+v, want %s at %v", c.name, j, c.verdict, c.change)
		}
	}
}

func TestTurnsCancelTheMachine(t *testing.T) {
	rng := seeded(2)
	j := Judge(repeat(6, func() Pair {
		p := Pair{InTurns: true}
		for range 20 {
			machine := 1 + rng.Float64()
			round := noisy(rng, 100*machine, 105*machine, 0.002)
			p.Base, p.Head = append(p.Base, round.Base...), append(p.Head, round.Head...)
		}
		return p
	}), Rule{Threshold: 0.03})
	if j.Verdict != Slower || j.StdErr > 0.005 || math.Abs(j.After.Value/j.Before.Value-1-j.Change.Value) > 1e-9 {
		t.Errorf("got %+v", j)
	}
}

func TestRepeatingLayoutsAddsNoCertainty(t *testing.T) {
	rng, luck := seeded(3), []float64{9, 7, -3, 3}
	pairs := make([]Pair, 400)
	for i := range pairs {
		pairs[i] = noisy(rng, 100, 100+luck[i%4], 0.001)
	}
	if j := Judge(pairs, Rule{Threshold: 0.03}); j.Verdict != Slower {
		t.Errorf("as independent pairs: %+v", j)
	}
	for i := range pairs {
		pairs[i].Layout = 1 + i%4
	}
	if j := Judge(pairs, Rule{Threshold: 0.03}); j.Verdict != Undecided {
		t.Errorf("as four layouts: %+v", j)
	}
	for i := range pairs {
		pairs[i].Layout = 1 + i%2
	}
	if j := Judge(pairs, Rule{Threshold: 0.03}); j.Verdict != Slower {
		t.Errorf("as too few layouts to count: %+v", j)
	}
}

func TestOverhead(t *testing.T) {
	rng := seeded(4)
	for _, c := range []struct {
		name             string
		time, head, twin float64
		verdict          Verdict
		byOverhead       bool
	}{
		{"100 ns on a launch", 3700, 100, 0, Slower, true},
		{"100 ns off a launch", 3700, -100, 0, Faster, true},
		{"under the floor", 3700, 30, 0, Same, false},
		{"the twin alone is faster", 3700, 0, -100, Same, false},
		{"the driver is slower for both", 3700, 100, 100, Same, false},
		{"under a third of the threshold", 50000, 300, 0, Same, false},
		{"over the threshold anyway", 3700, 400, 400, Slower, false},
	} {
		j := Judge(repeat(30, func() Pair {
			p, twin := noisy(rng, c.time, c.time+c.head, 0.001), noisy(rng, c.time-500, c.time-500+c.twin, 0.001)
			p.BaseTwin, p.HeadTwin = twin.Base, twin.Head
			return p
		}), Rule{Threshold: 0.03})
		tolerance := 0.002 * c.time
		if j.Verdict != c.verdict || j.ByOverhead != c.byOverhead ||
			math.Abs(j.OverheadBefore.Value-500) > tolerance || math.Abs(j.OverheadChange.Value-c.head+c.twin) > tolerance {
			t.Errorf("%s: got %+v, overhead %v by %v", c.name, j, j.OverheadBefore, j.OverheadChange)
		}
	}
}

func TestAnyPairsGiveAFiniteConsistentJudgement(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.SampledFrom([]*rapid.Generator[float64]{
			rapid.Float64(), rapid.Float64Range(99, 101), rapid.Just(0.0),
			rapid.SampledFrom([]float64{0, 1, 2, -1, math.NaN(), math.Inf(1), math.MaxFloat64, -math.MaxFloat64}),
		}).Draw(t, "values")
		factor := rapid.SampledFrom([]float64{1, 1.03, 2, 0.5}).Draw(t, "factor")
		samples := rapid.SliceOfN(value, 0, 3)
		pairs := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Pair {
			return slowed(Pair{Layout: rapid.IntRange(0, 9).Draw(t, "layout"), InTurns: rapid.Bool().Draw(t, "turns"),
				Base: samples.Draw(t, "base"), Head: samples.Draw(t, "head"), BaseTwin: samples.Draw(t, "base twin"), HeadTwin: samples.Draw(t, "head twin")}, factor-1)
		}), 1, 40).Draw(t, "pairs")
		rule := Rule{Threshold: 0.03, Exact: rapid.Bool().Draw(t, "exact"), HigherIsBetter: rapid.Bool().Draw(t, "higher")}
		j := Judge(pairs, rule)
		if _, err := json.Marshal([]any{j, Distance{}.Add(j)}); err != nil {
			t.Fatalf("%+v: %v", j, err)
		}
		c := j.Change
		switch {
		case c.Low > c.Value || c.Value > c.High,
			j.Verdict.Changed() && c.Low <= 0 && c.High >= 0,
			j.Verdict.Changed() && !rule.Exact && !j.ByOverhead && math.Abs(c.Value) < 0.0299,
			j.Verdict == Slower && (c.Value > 0) == rule.HigherIsBetter,
			j.Verdict == Same && (c.Low < -0.03 || c.High > 0.03),
			j.Leaning && j.Verdict != Undecided:
			t.Fatalf("the verdict and the interval disagree: %+v", j)
		}
	})
}

func TestLevel(t *testing.T) {
	if level, _ := Level([][]float64{{1, 2, 90}, {3}, {}, {500, 500}}); level != (Estimate{3, 2, 500}) {
		t.Errorf("got %+v", level)
	}
	rng, covered, stdErrs := seeded(5), 0, 0.0
	for range 1000 {
		processes := make([][]float64, 30)
		for i := range processes {
			processes[i] = noisy(rng, 100, 100, 0.05).Base
		}
		level, stdErr := Level(processes)
		if stdErrs += stdErr; level.Low <= 100 && 100 <= level.High {
			covered++
		}
	}
	want := 0.05 * math.Sqrt(math.Pi/2/30)
	if covered < 930 || math.Abs(stdErrs/1000/want-1) > 0.15 {
		t.Errorf("covered %d of 1000 with a mean error of %v, want %v", covered, stdErrs/1000, want)
	}
}

func TestDistance(t *testing.T) {
	step := func(change, stdErr float64) Judgement {
		return Judgement{Change: Estimate{Value: change}, StdErr: stdErr}
	}
	for name, c := range map[string]struct {
		step Judgement
		due  int
	}{"creep": {step(0.003, 0), 10}, "gain": {step(-0.003, 0), 10}, "doubt": {step(0, 0.005), 10}, "to zero": {step(-1, 0), 1}} {
		nights := 0
		for d := (Distance{}); !d.Due(0.03) && nights < 99; nights++ {
			d = d.Add(c.step)
		}
		if nights != c.due {
			t.Errorf("%s: due after %d nights, want %d", name, nights, c.due)
		}
	}
}

package history

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// levels builds a noise-free series from pairs of a value and a length.
func levels(pairs ...float64) []float64 {
	var values []float64
	for pair := range slices.Chunk(pairs, 2) {
		values = append(values, slices.Repeat(pair[:1], int(pair[1]))...)
	}
	return values
}

func mapped(values []float64, f func(i int, v float64) float64) []float64 {
	out := make([]float64, len(values))
	for i, v := range values {
		out[i] = f(i, v)
	}
	return out
}

// noisy adds normal noise whose deviation is share of each value.
func noisy(rng *rand.Rand, values []float64, share float64) []float64 {
	return mapped(values, func(_ int, v float64) float64 { return v * (1 + share*rng.NormFloat64()) })
}

// eventful has 2% noise, a step about every 50 values and as many spikes.
func eventful(rng *rand.Rand, n int) []float64 {
	level := 100.0
	return noisy(rng, mapped(make([]float64, n), func(int, float64) float64 {
		switch rng.IntN(50) {
		case 0:
			level = 80 + 40*rng.Float64()
		case 1:
			return 2 * level
		}
		return level
	}), 0.02)
}

func starts(alerts []Alert) []int {
	indexes := []int{}
	for _, a := range alerts {
		indexes = append(indexes, a.Index)
	}
	return indexes
}

func TestNoiseFreeSeries(t *testing.T) {
	for _, c := range []struct {
		name                 string
		values               []float64
		changes, regressions []int
	}{
		{"empty", nil, nil, nil},
		{"one value", []float64{1}, nil, nil},
		{"too short", []float64{1, 1, 1, 9, 9}, nil, nil},
		{"zeros", levels(0, 50), nil, nil},
		{"constant", levels(0.1, 500), nil, nil},
		{"rounding error", levels(0.3, 30, math.Nextafter(0.3, 1), 30), nil, nil},
		{"count rises", levels(0, 3, 1, 3), []int{3}, []int{3}},
		{"count falls", levels(2, 3, 0, 3), []int{3}, nil},
		{"stairs", levels(0, 3, 1, 3, 2, 3), []int{3, 6}, []int{3, 6}},
		{"negative", levels(-10, 20, -5, 20, -8, 20), []int{20, 40}, []int{20}},
		{"below the threshold", levels(1e6, 20, 1e6+1, 20), []int{20}, nil},
		{"at the threshold", levels(100, 20, 103, 20), []int{20}, []int{20}},
		{"step at the end", levels(5, 300, 6, 3), []int{300}, []int{300}},
		{"step at the start", levels(5, 3, 6, 300), []int{3}, []int{3}},
		{"reverted", levels(5, 40, 6, 3, 5, 40), []int{40, 43}, []int{40}},
		{"regressed again", levels(5, 40, 6, 8, 5, 8, 6, 8), []int{40, 48, 56}, []int{40, 56}},
		{"gain lost", levels(10, 40, 8, 10, 10, 10), []int{40, 50}, []int{50}},
		{"lucky nights", levels(10, 40, 7, 4, 10, 40), []int{40, 44}, nil},
		{"lucky run", levels(10, 40, 7, 1, 10, 40), nil, nil},
		{"spike", levels(10, 40, 1e6, 1, 10, 40), nil, nil},
		{"two spikes", levels(10, 40, 20, 2, 10, 40), nil, nil},
		{"spikes at the ends", levels(1, 1, 10, 40, 50, 1), nil, nil},
		{"spike before a step", levels(10, 40, 900, 1, 10, 4, 11, 40), []int{45}, []int{45}},
		{"very different sizes", levels(1e12, 30, 1e-9, 30, 2e-9, 30, 1, 30), []int{30, 60, 90}, []int{60, 90}},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := Changes(c.values); got == nil || !slices.Equal(got, c.changes) {
				t.Errorf("changes %#v, want %v", got, c.changes)
			}
			if got := Alerts(c.values, true, 0.03); got == nil || !slices.Equal(starts(got), c.regressions) {
				t.Errorf("alerts %#v, want them from %v", got, c.regressions)
			}
		})
	}
}

func TestExactLevelsAreAllFound(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		level, values, want := 0.0, levels(0, 3), []int{}
		for range rng.IntN(8) {
			want = append(want, len(values))
			level += float64((1 + rng.IntN(100)) * (2*rng.IntN(2) - 1))
			values = append(values, levels(level, float64(3+rng.IntN(20)))...)
		}
		if got := Changes(values); !slices.Equal(got, want) {
			t.Fatalf("changes %v, want %v in %v", got, want, values)
		}
	}
}

func TestThresholdAndDirection(t *testing.T) {
	values := levels(100, 20, 102, 20, 50, 20)
	for _, c := range []struct {
		lowerIsBetter bool
		threshold     float64
		want          []Alert
	}{
		{true, 0.03, nil},
		{true, 0.01, []Alert{{22, 20}}},
		{true, 0, []Alert{{22, 20}}},
		{false, 0.03, []Alert{{42, 40}}},
		{false, 0.6, nil},
	} {
		if got := Alerts(values, c.lowerIsBetter, c.threshold); !slices.Equal(got, c.want) {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

// Each case must come out right, to within two values, in 85% of draws.
func TestNoisySeries(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	flat := levels(100, 120)
	rare := func(share, factor float64) func(int, float64) float64 {
		return func(_ int, v float64) float64 {
			if rng.Float64() < share {
				return v * factor
			}
			return v
		}
	}
	same := func(_ int, v float64) float64 { return v }
	for _, c := range []struct {
		name                 string
		values               []float64
		noise                float64
		distort              func(int, float64) float64
		changes, regressions []int
	}{
		{"flat", flat, 0.05, same, nil, nil},
		{"short and flat", flat[:12], 0.05, same, nil, nil},
		{"short with a step", levels(100, 6, 130, 6), 0.01, same, []int{6}, []int{6}},
		{"spikes", flat, 0.01, rare(0.03, 3), nil, nil},
		{"lucky runs", flat, 0.01, rare(0.03, 0.7), nil, nil},
		{"quantised", flat, 0.02, func(_ int, v float64) float64 { return math.Round(v / 5) }, nil, nil},
		{"quantised step", levels(100, 60, 115, 60), 0.02, func(_ int, v float64) float64 { return math.Round(v / 5) }, []int{60}, []int{60}},
		{"step among spikes", levels(100, 60, 106, 60), 0.01, rare(0.02, 5), []int{60}, []int{60}},
		{"small step", levels(100, 60, 100.5, 60), 0.001, same, []int{60}, nil},
		{"steps close together", levels(100, 60, 110, 10, 121, 50), 0.01, same, []int{60, 70}, []int{60, 70}},
		{"small step, then huge", levels(1, 60, 1.08, 60, 1000, 60), 0.01, same, []int{60, 120}, []int{60, 120}},
		{"huge gain, then small loss", levels(1000, 60, 1, 30, 1.08, 60), 0.01, same, []int{60, 90}, []int{90}},
	} {
		near := func(a, b int) bool { return max(a-b, b-a) <= 2 }
		changes, alerts := 0, 0
		for range 200 {
			values := mapped(noisy(rng, c.values, c.noise), c.distort)
			if slices.EqualFunc(Changes(values), c.changes, near) {
				changes++
			}
			if slices.EqualFunc(starts(Alerts(values, true, 0.03)), c.regressions, near) {
				alerts++
			}
		}
		if min(changes, alerts) < 170 {
			t.Errorf("%s: of 200 draws, changes right in %d and alerts in %d", c.name, changes, alerts)
		}
	}
}

func TestRampIsNotCutIntoSteps(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	for _, noise := range []float64{0, 0.002, 0.01} {
		changes, alerts := 0, 0
		for range 50 {
			ramp := noisy(rng, mapped(make([]float64, 100), func(i int, _ float64) float64 { return 100 + 0.2*float64(i) }), noise)
			changes += len(Changes(ramp))
			alerts = max(alerts, len(Alerts(ramp, true, 0.03)))
		}
		// A rise of 20% holds six thresholds.
		if changes > 25 || alerts > 6 {
			t.Errorf("noise %v: %d changes in 50 ramps, up to %d alerts in one", noise, changes, alerts)
		}
	}
}

func TestUnitAndSignDoNotMatter(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 4))
	for range 30 {
		values := eventful(rng, 400)
		changes, alerts := Changes(values), Alerts(values, true, 0.03)
		for _, factor := range []float64{1e-9, 1e12, -1} {
			scaled := mapped(values, func(_ int, v float64) float64 { return v * factor })
			if got := Changes(scaled); !slices.Equal(got, changes) {
				t.Fatalf("times %v: changes %v, want %v", factor, got, changes)
			}
			if got := Alerts(scaled, factor > 0, 0.03); !slices.Equal(got, alerts) {
				t.Fatalf("times %v: alerts %v, want %v", factor, got, alerts)
			}
		}
	}
}

func TestAlertsAreCausal(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 5))
	for range 20 {
		values := eventful(rng, 300)
		all := Alerts(values, true, 0.03)
		for n := range values {
			want := slices.DeleteFunc(slices.Clone(all), func(a Alert) bool { return a.At >= n })
			if got := Alerts(values[:n], true, 0.03); !slices.Equal(got, want) {
				t.Fatalf("first %d values: alerts %v, want %v", n, got, want)
			}
		}
	}
}

func TestExtremeValuesGiveOrderedIndexes(t *testing.T) {
	rng := rand.New(rand.NewPCG(6, 6))
	extremes := []float64{0, 1, -1, 5e-324, 1e-200, 1e200, math.MaxFloat64, -math.MaxFloat64}
	for range 2000 {
		var values []float64
		for range rng.IntN(20) {
			values = append(values, levels(extremes[rng.IntN(len(extremes))], float64(1+rng.IntN(6)))...)
		}
		for _, indexes := range [][]int{Changes(values), starts(Alerts(values, true, 0.03))} {
			previous := 0
			for _, i := range indexes {
				if i <= previous || i >= len(values) {
					t.Fatalf("indexes %v in %v", indexes, values)
				}
				previous = i
			}
		}
	}
}

func BenchmarkHistory(b *testing.B) {
	for _, size := range []struct{ series, values int }{{1000, Window}, {1000, 600}, {1, 1_000_000}} {
		rng := rand.New(rand.NewPCG(7, 7))
		all := make([][]float64, size.series)
		for i := range all {
			all[i] = eventful(rng, size.values)
		}
		run := func(name string, detect func([]float64)) {
			b.Run(fmt.Sprintf("%s/%dx%d", name, size.series, size.values), func(b *testing.B) {
				for b.Loop() {
					for _, values := range all {
						detect(values)
					}
				}
			})
		}
		run("Changes", func(values []float64) { Changes(values) })
		run("Alerts", func(values []float64) { Alerts(values, true, 0.03) })
	}
}

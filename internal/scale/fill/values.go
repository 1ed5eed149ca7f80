package fill

import (
	"fmt"
	"math/rand/v2"

	"github.com/perfbot/perfbot/internal/bench"
)

const (
	// noise is the relative standard deviation of a time.
	noise = 0.005
	// blocks is how many turns each side takes in one pair.
	blocks = 20
)

// Metric returns series i and its usual level. As in the built-in suite, each
// operation has a time, a C twin and two counts.
func Metric(i int) (metric bench.Metric, level float64) {
	operation := i / 4
	name := fmt.Sprintf("BenchmarkOperation%d/size=%d", operation/8, 16<<(operation%8))
	metric = bench.Metric{Name: name, Unit: bench.Nanoseconds, Better: bench.LowerIsBetter}
	level = float64(200 + operation%50*20)
	switch i % 4 {
	case 0:
		metric.Twin = name + bench.TwinSuffix
	case 1:
		metric.Name, level = name+bench.TwinSuffix, level-80
	case 2:
		metric.Unit, metric.Exact, level = "allocs/op", true, float64(operation%3)
	case 3:
		metric.Unit, metric.Exact, level = "driver-calls/op", true, 1
	}
	return metric, level
}

// Value returns one measurement of series i.
func Value(i int, random *rand.Rand) float64 {
	metric, level := Metric(i)
	return vary(metric, level, random)
}

func vary(metric bench.Metric, level float64, random *rand.Rand) float64 {
	if metric.Exact {
		return level
	}
	return level * (1 + noise*random.NormFloat64())
}

// comparison sets series i beside itself, slowed by a fraction.
func (h History) comparison(i int, slowdown float64, random *rand.Rand) bench.Comparison {
	metric, level := Metric(i)
	around := func(level float64) bench.Estimate {
		return bench.Estimate{Value: vary(metric, level, random), Low: vary(metric, 0.98*level, random), High: vary(metric, 1.02*level, random)}
	}
	less := func(e bench.Estimate, x float64) bench.Estimate {
		return bench.Estimate{Value: e.Value - x, Low: e.Low - x, High: e.High - x}
	}
	c := bench.Comparison{
		Metric: metric, Hardware: h.Facts.Hardware(), Verdict: bench.Same, Reason: "the interval lies inside the threshold", Pairs: 9,
		Before: around(level), After: around(level * (1 + slowdown)), Change: less(around(1+slowdown), 1),
	}
	if metric.Twin != "" {
		_, twin := Metric(i + 1)
		c.Overhead = &bench.Overhead{Before: less(c.Before, twin), After: less(c.After, twin), Change: less(c.After, c.Before.Value)}
	}
	if slowdown > 0 {
		c.Verdict, c.Reason = bench.Slower, "the interval excludes zero and the estimate reaches the threshold"
	}
	return c
}

func everything(string) bool { return true }

func (h History) measurement(pairs int, wanted func(name string) bool, random *rand.Rand) bench.Measurement {
	m := bench.Measurement{Facts: h.Facts, Pairs: pairs}
	for i := range h.Series {
		metric, level := Metric(i)
		if !wanted(metric.Name) {
			continue
		}
		side := func() []float64 {
			values := []float64{vary(metric, level, random)}
			for !metric.Exact && len(values) < blocks {
				values = append(values, vary(metric, level, random))
			}
			return values
		}
		samples := bench.Samples{Metric: metric}
		for pair := range pairs {
			samples.Pairs = append(samples.Pairs, bench.Pair{Index: pair, InTurns: true, Base: side(), Head: side()})
		}
		m.Samples = append(m.Samples, samples)
	}
	return m
}

package detect

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// An Estimate is a value with its confidence interval.
type Estimate struct{ Value, Low, High float64 }

// apply maps the estimate through an increasing function. An interval lost to
// overflow rules out nothing.
func (e Estimate) apply(f func(float64) float64) Estimate {
	if math.IsNaN(e.Low) || math.IsNaN(e.High) {
		e.Low, e.High = math.Inf(-1), math.Inf(1)
	}
	return Estimate{clamp(f(e.Value)), clamp(f(e.Low)), clamp(f(e.High))}
}

func (e Estimate) plus(x float64) Estimate {
	return e.apply(func(v float64) float64 { return v + x })
}

func (e Estimate) times(positive float64) Estimate {
	return e.apply(func(v float64) float64 { return v * positive })
}

const (
	// unknownError is the relative standard error of a lone observation: so
	// large that nothing rests on it, yet a number that can be stored.
	unknownError = 1.0
	z95          = 1.96
)

// Level returns the median over processes of each one's median, with an
// interval of about 95%, and the standard error of its logarithm. With one
// process that error is unknown and is given as 1.
func Level(processes [][]float64) (level Estimate, stdErrOfLog float64) {
	medians := make([]float64, len(processes))
	for i, samples := range processes {
		medians[i] = median(samples)
	}
	return levelOf(medians)
}

// levelOf takes the interval from order statistics, and the error from the
// interval's width (McKean and Schrader, 1984), so neither assumes a shape.
func levelOf(values []float64) (Estimate, float64) {
	sorted := sortedFinite(values)
	n := len(sorted)
	if n == 0 {
		return Estimate{}, unknownError
	}
	outside := max(0, int(math.Round((float64(n+1)-z95*math.Sqrt(float64(n)))/2))-1)
	level := Estimate{middle(sorted), sorted[outside], sorted[n-1-outside]}
	if n == 1 {
		return level, unknownError
	}
	return level, clamp((level.High - level.Low) / (2 * z95) / magnitude(level.Value))
}

// magnitude is what a change from value is relative to; zero counts as one.
func magnitude(value float64) float64 {
	if value == 0 {
		return 1
	}
	return math.Abs(value)
}

// median ignores values that are not finite, and is NaN if none is left.
func median(values []float64) float64 {
	if len(values) == 1 && isFinite(values[0]) {
		return values[0]
	}
	sorted := sortedFinite(values)
	if len(sorted) == 0 {
		return math.NaN()
	}
	return middle(sorted)
}

func middle(sorted []float64) float64 {
	return sorted[(len(sorted)-1)/2]/2 + sorted[len(sorted)/2]/2
}

func sortedFinite(values []float64) []float64 {
	sorted := slices.DeleteFunc(slices.Clone(values), notFinite)
	slices.Sort(sorted)
	return sorted
}

func isFinite(x float64) bool  { return !notFinite(x) }
func notFinite(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }

// clamp keeps an overflow out of results, which JSON could not hold.
func clamp(x float64) float64 {
	if math.IsNaN(x) {
		return 0
	}
	return max(-math.MaxFloat64, min(x, math.MaxFloat64))
}

// GetHeadLevel returns the level of the pair's head process: the mean of interleaved
// blocks, so that a cost in few of them counts, and otherwise the median.
func (p Pair) GetHeadLevel() float64 {
	if mean := stat.Mean(p.Head, nil); p.InTurns && isFinite(mean) {
		return mean
	}
	return median(p.Head)
}

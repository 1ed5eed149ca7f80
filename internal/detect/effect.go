package detect

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// An effect is the typical value, over pairs, of a contrast between the sides.
type effect struct {
	centre, stdErr float64
	freedom        int // degrees of freedom of stdErr; 0 if it is unknown
}

// trimmed is how many of n values are set aside at each end: a fifth, which
// suits the heavy tails of recorded pairs. It starts at eight values, because
// the few that would remain of fewer agree by luck too often.
func trimmed(n int) int { return max(0, n-3) / 5 }

// estimateEffect returns the trimmed mean with the standard error of Tukey and
// McLaughlin (1963). Residuals are summed within a layout before they are
// squared, so repeating a layout cannot make its luck look certain. The spread
// of one pair is taken to be at least minSpread.
func estimateEffect(summaries []PairSummary, field func(PairSummary) float64, minSpread float64) effect {
	values := column(summaries, field)
	sorted := slices.Clone(values)
	slices.Sort(sorted)
	n := len(sorted)
	kept := sorted[trimmed(n) : n-trimmed(n)]
	e := effect{centre: stat.Mean(kept, nil)}

	for i, v := range values {
		values[i] = max(kept[0], min(v, kept[len(kept)-1]))
	}
	residuals := sumByLayout(summaries, values, stat.Mean(values, nil))
	groups := len(residuals)
	e.freedom = groups - 2*trimmed(groups) - 1
	if e.freedom == 0 {
		return e
	}
	var squares float64
	for _, r := range residuals {
		squares += r * r
	}
	variance := squares * float64(e.freedom+1) / float64(e.freedom)
	e.stdErr = math.Sqrt(max(variance, float64(n)*minSpread*minSpread)) / float64(len(kept))
	return e
}

// minLayouts is the fewest layouts whose spread can be estimated. Fewer count as
// none, or no number of pairs would ever show a change, however large.
const minLayouts = 4

// sumByLayout returns one residual from mean for each independent observation.
func sumByLayout(summaries []PairSummary, values []float64, mean float64) []float64 {
	layouts := sortedFinite(column(summaries, func(r PairSummary) float64 { return float64(r.Layout) }))
	varied := len(slices.Compact(layouts)) >= minLayouts
	sums := make([]float64, 0, len(summaries))
	index := map[int]int{}
	for i, r := range summaries {
		at, seen := index[r.Layout]
		if !seen {
			at = len(sums)
			sums = append(sums, 0)
			if varied && r.Layout != 0 {
				index[r.Layout] = at
			}
		}
		sums[at] += values[i] - mean
	}
	return sums
}

// interval misses the true effect with probability alpha.
func (e effect) interval(alpha float64) Estimate {
	// Far enough to rule out nothing, near enough for exp to stay finite.
	margin := 10 * (1 + math.Abs(e.centre))
	if e.freedom > 0 {
		margin = getCriticalValue(e.freedom, alpha) * e.stdErr
	}
	return Estimate{e.centre, e.centre - margin, e.centre + margin}
}

// criticalValues caches t quantiles, which cost more than the rest of a judgement.
var criticalValues sync.Map

// getCriticalValue returns the two-sided t quantile. alpha is rounded down to
// seven significant bits, which bounds the size of the cache.
func getCriticalValue(degreesOfFreedom int, alpha float64) float64 {
	fraction, exponent := math.Frexp(alpha)
	key := [2]float64{float64(min(degreesOfFreedom, 500)), math.Ldexp(math.Floor(fraction*128)/128, exponent)}
	value, ok := criticalValues.Load(key)
	if !ok {
		value = -distuv.StudentsT{Sigma: 1, Nu: key[0]}.Quantile(key[1] / 2)
		criticalValues.Store(key, value)
	}
	return value.(float64)
}

// roundingSpread is the spread that a coarse clock alone can give one pair.
// Values that fall on either side of one tick differ by 1/√2 of it, however
// well a few of them happen to agree. The tick is at most the smallest gap seen.
func roundingSpread(summaries []PairSummary) float64 {
	values := slices.Compact(sortedFinite(append(column(summaries, baseOf), column(summaries, headOf)...)))
	var tick float64
	for i := 1; i < len(values); i++ {
		if gap := values[i] - values[i-1]; i == 1 || gap < tick {
			tick = gap
		}
	}
	return tick / math.Sqrt2
}

// jitter is the widest range that either side's processes cover.
func jitter(summaries []PairSummary) float64 {
	base, head := column(summaries, baseOf), column(summaries, headOf)
	return max(slices.Max(base)-slices.Min(base), slices.Max(head)-slices.Min(head))
}

package detect

import (
	"math"

	"gonum.org/v1/gonum/stat"
)

// tailAlpha is the level at which the mean and the median of a pair's blocks
// count as different. It can be loose, since it only selects between two
// estimators that are both centred on zero for equal builds.
const tailAlpha = 0.05

// compareMeans returns the mean of the base's blocks, and the log ratio of the
// two sides' means. A whole process reports values that its harness has already
// averaged, so it keeps its medians.
func compareMeans(p Pair, r PairSummary) (baseMean, meanLogRatio float64) {
	if p.InTurns {
		baseMean = stat.Mean(p.Base, nil)
		if meanLogRatio = logRatio(baseMean, stat.Mean(p.Head, nil)); isFinite(meanLogRatio) {
			return baseMean, meanLogRatio
		}
	}
	return r.Base, r.LogRatio
}

// estimateLogRatio estimates log(head/base). The median over a pair's blocks is
// the more precise, since it ignores preemption, but it also ignores a real cost
// that falls in few blocks, such as a garbage collection. So the means are used
// if, across pairs, they differ from the medians significantly and by a third of
// threshold.
func estimateLogRatio(summaries []PairSummary, threshold, minSpread float64) effect {
	tail := estimateEffect(summaries, func(r PairSummary) float64 { return r.MeanLogRatio - r.LogRatio }, 0)
	if interval := tail.interval(tailAlpha); (interval.Low > 0 || interval.High < 0) && math.Abs(tail.centre) >= threshold/3 {
		return estimateEffect(summaries, func(r PairSummary) float64 { return r.MeanLogRatio }, minSpread)
	}
	return estimateEffect(summaries, func(r PairSummary) float64 { return r.LogRatio }, minSpread)
}

// hasTail reports whether the pair's means and medians differ by more than rounding.
func hasTail(r PairSummary) bool { return math.Abs(r.MeanLogRatio-r.LogRatio) > 1e-9 }

func countInterleaved(summaries []PairSummary) (count int) {
	for _, r := range summaries {
		if r.Interleaved {
			count++
		}
	}
	return count
}

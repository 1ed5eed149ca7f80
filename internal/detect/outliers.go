package detect

import (
	"math"

	"gonum.org/v1/gonum/stat"
)

const (
	// A pair is an outlier if its log ratio is this far from the median, both
	// absolutely and in median absolute deviations (6 standard deviations).
	minOutlierLogRatio   = 0.25
	minOutlierDeviations = 9
	// outlierAlphaShare is the alpha of the test on the mean, relative to that of
	// the test on the trimmed mean.
	outlierAlphaShare = 0.1
)

// applyOutliers detects a change that affects only some processes, which the
// trimmed mean discards. Noise produces outliers in both directions, so the
// untrimmed mean replaces the estimate only while they are one-sided and move it
// past the threshold.
func applyOutliers(j *Judgement, summaries []PairSummary, rule Rule, alpha float64) {
	if j.Verdict.Changed() || j.WithinLayoutNoise || rule.Exact || j.contrast.unit != 0 || len(summaries) < 4 {
		return
	}
	above, below := countOutliers(summaries)
	if above+below == 0 {
		return
	}
	mean, deviation := stat.MeanStdDev(column(summaries, func(s PairSummary) float64 { return s.Difference }), nil)
	untrimmed := comparison{unit: stat.Mean(column(summaries, baseOf), nil), limit: rule.Threshold}
	untrimmed.effect = effect{mean, deviation / math.Sqrt(float64(len(summaries))), len(summaries) - 1}
	// A large error makes the series due for a comparison with its reference commit,
	// which finds an intermittent change that both sides of this one already have.
	j.StdErr = max(j.StdErr, untrimmed.stdErrOfLog())
	change := untrimmed.change(alpha * outlierAlphaShare)
	if 4*min(above, below) > max(above, below) || math.Abs(change.Value) < rule.Threshold || (mean > 0) != (above > below) {
		return
	}
	j.Verdict, j.Intermittent, j.Change, j.contrast = Undecided, true, change, untrimmed
	j.After, j.Leaning = j.Before.times(max(1+change.Value, 0)), reaches(untrimmed.change(sameAlpha), rule.Threshold)
	j.Reason = "some processes of one side differ widely from the rest"
	if reaches(change, rule.Threshold) {
		j.Verdict, j.Leaning = direction(change.Value, rule), false
		applyLayoutNoise(j, summaries, rule)
	}
}

func countOutliers(summaries []PairSummary) (above, below int) {
	centre := median(column(summaries, func(s PairSummary) float64 { return s.LogRatio }))
	deviation := median(column(summaries, func(s PairSummary) float64 { return math.Abs(s.LogRatio - centre) }))
	limit := max(minOutlierLogRatio, minOutlierDeviations*deviation)
	for _, s := range summaries {
		if s.LogRatio-centre > limit {
			above++
		} else if centre-s.LogRatio > limit {
			below++
		}
	}
	return above, below
}

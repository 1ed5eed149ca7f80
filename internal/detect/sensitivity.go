package detect

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat"
)

// Sight is what a host can see of one benchmark.
type Sight struct {
	// Noise is the standard deviation of one pair's change; 0.02 is 2%.
	Noise float64
	// Smallest is the smallest change for the worse that was confirmed in 95%
	// of trials. It is at least the threshold, and means nothing unless Found.
	Smallest float64
	// Found is false if no change up to 90% was confirmed that often.
	Found bool
}

const (
	sightTrials   = 100
	sightMisses   = sightTrials / 20
	largestChange = 0.9
	finestChange  = 0.001
)

// Sensitivity resamples pairs in which nothing changed, makes their heads
// worse, and runs [ScreenAndConfirm] on them within a budget of that many
// pairs. It leaves out twins, and pairs whose values are not positive.
func Sensitivity(aa []PairSummary, rule Rule, pairs int, rng *rand.Rand) Sight {
	var noise []float64
	for _, r := range aa {
		if isFinite(r.LogRatio) {
			noise = append(noise, r.LogRatio)
		}
	}
	if len(noise) < 2 {
		return Sight{}
	}
	sight := Sight{Noise: stat.StdDev(noise, nil)}
	missed, seen := finestChange, largestChange
	if !rule.Exact {
		missed = max(missed, rule.Threshold)
	}
	if !usuallyConfirmed(noise, rule, pairs, seen, rng) {
		return sight
	}
	for seen > 1.03*missed {
		if change := math.Sqrt(missed * seen); usuallyConfirmed(noise, rule, pairs, change, rng) {
			seen = change
		} else {
			missed = change
		}
	}
	sight.Smallest, sight.Found = seen, true
	return sight
}

func usuallyConfirmed(noise []float64, rule Rule, budget int, change float64, rng *rand.Rand) bool {
	if rule.HigherIsBetter {
		change = -change
	}
	draw := func() Pair {
		// Either side may be the head, so the sample's own lean cancels.
		half := noise[rng.IntN(len(noise))] * float64(2*rng.IntN(2)-1) / 2
		return Pair{Base: []float64{math.Exp(-half)}, Head: []float64{math.Exp(half) * (1 + change)}}
	}
	misses := 0
	for range sightTrials {
		if trial(rule, budget, draw).Verdict != Slower {
			if misses++; misses > sightMisses {
				return false
			}
		}
	}
	return true
}

// trial screens and confirms one benchmark on at most budget drawn pairs.
func trial(rule Rule, budget int, draw func() Pair) Outcome {
	used := 0
	measure := func(stage Stage, _ []int, from, to int) (map[int][]Pair, bool, error) {
		limit := budget
		if stage == Screen {
			limit = max(1, int(ScreenShare*float64(budget)))
		}
		var batch []Pair
		for ; len(batch) < to-from && used < limit; used++ {
			batch = append(batch, draw())
		}
		return map[int][]Pair{0: batch}, used < limit, nil
	}
	outcomes, _ := ScreenAndConfirm(map[int]Rule{0: rule}, measure) // measure never fails.
	return outcomes[0]
}

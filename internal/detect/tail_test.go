package detect

import (
	"math"
	"math/rand/v2"
	"testing"
)

// drawBlocks returns 20 blocks of 400 ns a call, of which each has pauseCost
// added with probability pauseRate.
func drawBlocks(rng *rand.Rand, pauseRate, pauseCost float64) []float64 {
	blocks := make([]float64, 20)
	for i := range blocks {
		if blocks[i] = 400 * (1 + 0.01*rng.NormFloat64()); rng.Float64() < pauseRate {
			blocks[i] += pauseCost
		}
	}
	return blocks
}

func decidePairs(t *testing.T, draw func() Pair) Outcome {
	t.Helper()
	outcomes, err := ScreenAndConfirm(sameRule(1, Rule{Threshold: 0.03}), unlimited(func(int) Pair { return draw() }))
	if err != nil {
		t.Fatal(err)
	}
	return outcomes[0]
}

func TestCostInFewBlocksIsSlower(t *testing.T) {
	const trialCount = 100
	slowerCount, changeSum := 0, 0.0
	for seed := range uint64(trialCount) {
		rng := seeded(seed)
		// The pause falls in a quarter of the blocks, and doubles the mean.
		outcome := decidePairs(t, func() Pair {
			return Pair{InTurns: true, Base: drawBlocks(rng, 0, 0), Head: drawBlocks(rng, 0.25, 1600)}
		})
		if outcome.Verdict == Slower {
			slowerCount, changeSum = slowerCount+1, changeSum+outcome.Change.Value
		}
	}
	if mean := changeSum / float64(slowerCount); slowerCount < 97 || math.Abs(mean-1) > 0.1 {
		t.Errorf("%d of %d trials were slower, by %+.2f on average; expected at least 97, by +1", slowerCount, trialCount, mean)
	}
}

func TestPreemptionOfBothSidesIsNoChange(t *testing.T) {
	for seed := range uint64(300) {
		rng := seeded(seed)
		outcome := decidePairs(t, func() Pair {
			return Pair{InTurns: true, Base: drawBlocks(rng, 0.05, 1600), Head: drawBlocks(rng, 0.05, 1600)}
		})
		if outcome.Verdict.Changed() {
			t.Fatalf("seed %d: equal builds are %s by %+v", seed, outcome.Verdict, outcome.Change)
		}
	}
}

func TestFixedLayoutLeavesSmallChangesSuspected(t *testing.T) {
	for _, c := range []struct {
		base, change float64
		expected     Verdict
	}{{100, 0.07, Undecided}, {100, 0.13, Slower}, {4, 0.17, Undecided}, {4, 0.3, Slower}, {100, 0, Same}} {
		rng := seeded(1)
		outcome := decidePairs(t, func() Pair {
			pair := noisy(rng, c.base, c.base*(1+c.change), 0.005)
			pair.FixedLayout = true
			return pair
		})
		if outcome.Verdict != c.expected || outcome.Suspected != (c.expected == Undecided) || outcome.Pairs > 14 {
			t.Errorf("%+.2f on %g ns: %s, suspected %t, after %d pairs; expected %s", c.change, c.base, outcome.Verdict, outcome.Suspected, outcome.Pairs, c.expected)
		}
	}
}

package history

import (
	"math"
	"slices"
)

// A step is the boundary between the levels [from, at) and [at, to).
type step struct {
	from, at, to int
	// left and right count the values of each level that lie within reach.
	left, right int
	// before is the old level, and before+size the new.
	before, size float64
}

func (s *series) stepAt(from, at, to int) step {
	left, right := min(reach, at-from), min(reach, to-at)
	before := mean(s.smooth[at-left : at])
	return step{from, at, to, left, right, before, mean(s.smooth[at:at+right]) - before}
}

// stands reports whether a step has the strength needed: its size in units of
// noise, times the length of its levels. A t statistic would take the root of
// the length, but real noise comes in bursts, so short levels must prove more.
func (s *series) stands(st step, need float64) bool {
	size := math.Abs(st.size)
	if size <= rounding*math.Abs(st.before) {
		return false
	}
	strength := size / s.noise(st) * float64(st.left*st.right) / float64(st.left+st.right)
	// Both factors are at most 1, and most candidates fail without them.
	return strength > need && strength*s.persistence(st)*s.abruptness(st) > need
}

// noise is the mean jitter near a step, raised towards the root mean square of
// the whole series' other moves: where jumps are common, one more means less.
// An unmistakable step between two long levels is spared that.
func (s *series) noise(st step) float64 {
	// Other levels may have other noise, so only a short level borrows from them.
	left, right := min(max(st.at-st.from, reach/2), 2*reach), min(max(st.to-st.at, reach/2), 2*reach)
	near := s.jitter[max(0, st.at-left):min(len(s.jitter), st.at+right)]
	// A spike counts only as far as the despiked values range.
	both := s.smooth[st.at-st.left : st.at+st.right]
	local := clampedMean(near, 0, slices.Max(both)-slices.Min(both))
	if min(st.left, st.right) == reach && math.Abs(st.size) > unmistakable*local {
		return local
	}
	own := s.values[st.at] - s.values[st.at-1]
	overall := math.Sqrt(max(0, s.squares-own*own) / float64(2*len(s.values)))
	return clamp(overall, local, maxRoughness*local)
}

// persistence, from about 1/2 to 1, discounts a step that does not show in the
// wider view that ignores other boundaries, as when a series flips between modes.
func (s *series) persistence(st step) float64 {
	const view = 20
	wide := mean(s.smooth[st.at:min(len(s.smooth), st.at+view)]) - mean(s.smooth[max(0, st.at-view):st.at])
	return math.Sqrt(math.Sqrt(clamp(wide/st.size, 0.05, 1)))
}

// abruptness, from 0 to 1, discounts a step when the slope within its two
// levels explains over a third of it, so that a ramp is not cut into stairs.
func (s *series) abruptness(st step) float64 {
	leftSlope, leftWeight := slope(s.smooth[max(st.from, st.at-3*reach):st.at])
	rightSlope, rightWeight := slope(s.smooth[st.at:min(st.to, st.at+3*reach)])
	pooled := (leftSlope*leftWeight + rightSlope*rightWeight) / (leftWeight + rightWeight)
	explained := pooled * float64(st.left+st.right) / 2 / st.size
	return clamp(1.5*(1-explained), 0, 1)
}

// slope returns the rise per value between the two halves of a level, and a
// weight in proportion to that estimate's precision.
func slope(level []float64) (rise, weight float64) {
	n, half := len(level), len(level)/2
	if half == 0 {
		return 0, 1
	}
	return (mean(level[n-half:]) - mean(level[:half])) / float64(n-half), float64(n * n * n)
}

package history

import "math"

// The settings fitted to labelled series; docs/history.md has the scores.
const (
	// reach is how many values on each side of a boundary speak for it.
	reach = 26
	// bar is the strength a step needs, per unit of log length. In 600 values,
	// a step between two long levels must be about 1.6 standard deviations.
	bar = 3.0
	// maxRoughness bounds how far jumps elsewhere in a series raise the noise
	// at a boundary, so that steps of very different sizes are all found.
	maxRoughness = 2.5
	// unmistakable is the size, in local noise, at which two levels barely overlap.
	unmistakable = 3.0
)

// Changes returns the index of the first value at each new level, ascending and
// never nil. A step of any size or direction counts if it stands out from the
// noise; a spike or a steady ramp does not. It takes linear time.
func Changes(values []float64) []int {
	if len(values) < 2*minLevel {
		return []int{}
	}
	s := newSeries(values)
	// A longer series offers chance more places; the 50 keeps a short one,
	// whose noise is poorly known, from getting too low a bar.
	need := bar * math.Log(float64(len(values)+50))
	bounds := s.candidates()
	// The weakest boundaries go first, so that a true step has long levels on
	// both sides when it meets the full bar. The last round judges again those
	// whose neighbours have just gone.
	for _, share := range []float64{0.125, 0.25, 0.5, 1, 1} {
		bounds = s.prune(bounds, share*need)
		s.settle(bounds)
	}
	return append([]int{}, bounds[1:len(bounds)-1]...)
}

// A series is being cut into levels. The cuts are held as bounds: 0, the first
// index of each later level, and the length.
type series struct {
	values, smooth, jitter []float64
	// squares is the sum of the squared differences between successive values.
	squares float64
}

func newSeries(values []float64) *series {
	s := &series{values: values, smooth: despike(values), jitter: jitter(values)}
	for i, v := range values[1:] {
		s.squares += (v - values[i]) * (v - values[i])
	}
	return s
}

// candidates returns bounds at the jumps of the despiked values. Of two jumps
// too close to enclose a level, the larger stays.
func (s *series) candidates() []int {
	n := len(s.smooth)
	bounds := make([]int, 1, n/minLevel+2)
	lastJump := 0.0
	for i := minLevel; i <= n-minLevel; i++ {
		jump, last := math.Abs(s.smooth[i]-s.smooth[i-1]), len(bounds)-1
		if i-bounds[last] >= minLevel && jump > 0 {
			bounds, lastJump = append(bounds, i), jump
		} else if jump > lastJump {
			bounds[last], lastJump = i, jump
		}
	}
	return append(bounds, n)
}

// prune drops, in place, the boundaries whose steps lack the strength needed.
func (s *series) prune(bounds []int, need float64) []int {
	kept := bounds[:1]
	for i := 1; i < len(bounds)-1; i++ {
		if s.stands(s.stepAt(kept[len(kept)-1], bounds[i], bounds[i+1]), need) {
			kept = append(kept, bounds[i])
		}
	}
	return append(kept, len(s.values))
}

// settle moves each boundary to where it best divides the values near the old
// level from those near the new. A value's vote is limited, so that a spike
// cannot draw the boundary to itself.
func (s *series) settle(bounds []int) {
	for i := 1; i < len(bounds)-1; i++ {
		st := s.stepAt(bounds[i-1], bounds[i], bounds[i+1])
		if st.size == 0 {
			continue
		}
		middle := st.before + st.size/2
		votes, fewest := 0.0, math.Inf(1)
		for at := max(st.from+minLevel, st.at-reach/2); at <= min(st.to-minLevel, st.at+reach/2); at++ {
			if votes < fewest {
				bounds[i], fewest = at, votes
			}
			votes += clamp((s.values[at]-middle)/st.size, -1, 1)
		}
	}
}

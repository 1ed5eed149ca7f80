package history

import "math"

const (
	// minLevel is the fewest values that make a level; one or two are a spike.
	minLevel = 3
	// rounding is the relative difference that arithmetic alone can cause.
	rounding = 1e-12
)

// jitter returns how far each value lies from the one before it. A jump larger
// than both of its neighbours counts only as much as the larger of them, so a
// spike is jitter and a clean step is not. Element i depends on values up to i+1.
func jitter(values []float64) []float64 {
	moves := make([]float64, len(values))
	var previous, current float64
	for i := range values {
		next := 0.0
		if i+1 < len(values) {
			next = math.Abs(values[i+1] - values[i])
		}
		moves[i] = min(current, max(previous, next))
		previous, current = current, next
	}
	return moves
}

// despike returns the running median of five, which removes spikes and keeps
// every level of minLevel values with its edges. It needs five values.
func despike(values []float64) []float64 {
	n := len(values)
	smooth := make([]float64, n)
	for i := 2; i < n-2; i++ {
		a, b, c, d := values[i-2], values[i-1], values[i+1], values[i+2]
		// The middle two of the four neighbours bound the median.
		p, q := max(min(a, b), min(c, d)), min(max(a, b), max(c, d))
		smooth[i] = clamp(values[i], min(p, q), max(p, q))
	}
	smooth[0], smooth[1] = smooth[2], smooth[2]
	smooth[n-1], smooth[n-2] = smooth[n-3], smooth[n-3]
	return smooth
}

func mean(values []float64) float64 {
	sum := 0.0
	for _, v := range values {
		sum += v
	}
	return sum / float64(len(values))
}

// clampedMean is the mean after each value is brought within low and high.
func clampedMean(values []float64, low, high float64) float64 {
	sum := 0.0
	for _, v := range values {
		sum += clamp(v, low, high)
	}
	return sum / float64(len(values))
}

func clamp(v, low, high float64) float64 {
	if v < low {
		return low
	}
	if v > high {
		return high
	}
	return v
}

func insert(sorted []float64, v float64) []float64 {
	sorted = append(sorted, v)
	i := len(sorted) - 1
	for ; i > 0 && sorted[i-1] > v; i-- {
		sorted[i] = sorted[i-1]
	}
	sorted[i] = v
	return sorted
}

func median(sorted []float64) float64 {
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

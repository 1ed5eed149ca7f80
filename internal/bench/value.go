package bench

import "math"

// MaxMagnitude bounds a measured value, so that sums, squares and ratios of
// values stay finite. A larger one is a sentinel such as DBL_MAX, or garbage.
const MaxMagnitude = 1e100

// NormalizeValue returns value, or 0 if its magnitude is below 1/MaxMagnitude.
// isValid is false for NaN and for a magnitude above MaxMagnitude.
func NormalizeValue(value float64) (normalized float64, isValid bool) {
	if math.Abs(value) < 1/MaxMagnitude {
		return 0, true
	}
	return value, math.Abs(value) <= MaxMagnitude
}

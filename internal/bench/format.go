package bench

import (
	"fmt"
	"math"
	"strconv"
)

// FormatValue writes a value with its unit, times in the scale that suits them.
func FormatValue(value float64, unit string) string {
	if unit == Nanoseconds {
		for _, larger := range []string{"µs", "ms", "s"} {
			if math.Abs(value) < 1000 {
				break
			}
			value, unit = value/1000, larger
		}
	}
	return formatNumber(value) + " " + unit
}

// formatNumber keeps about four digits, and none after the point of a count.
func formatNumber(value float64) string {
	if math.Abs(value) >= 1000 || value == math.Trunc(value) {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strconv.FormatFloat(value, 'g', 4, 64)
}

// FormatChange writes a fraction as a signed percentage.
func FormatChange(fraction float64) string {
	return fmt.Sprintf("%+.1f%%", 100*fraction)
}

package bench

import (
	"math"
	"testing"

	"pgregory.net/rapid"
)

func TestArithmeticOnValidValuesIsFinite(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		base, isBaseValid := NormalizeValue(rapid.Float64().Draw(t, "base"))
		head, isHeadValid := NormalizeValue(rapid.Float64().Draw(t, "head"))
		if isBaseValid && isHeadValid && base != 0 && math.IsInf(100*head/base+(head-base)*(head-base), 0) {
			t.Fatalf("base %g and head %g overflow", base, head)
		}
	})
	for value, expected := range map[float64]bool{0: true, -1e100: true, 1e-300: true, 1e308: false, math.Inf(-1): false, math.NaN(): false} {
		if _, isValid := NormalizeValue(value); isValid != expected {
			t.Errorf("NormalizeValue(%g) is valid: %t", value, isValid)
		}
	}
}

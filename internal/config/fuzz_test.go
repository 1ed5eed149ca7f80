package config

import (
	"math"
	"testing"
)

func FuzzValues(f *testing.F) {
	for _, text := range []string{"1.5d 2h", "512MiB", "2.5 %", "8e30GB", "1e-400%"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if duration, err := ParseDuration(text); err == nil && duration <= 0 {
			t.Errorf("a time of %v", duration)
		}
		if size, err := parseSize(text); err == nil && size <= 0 {
			t.Errorf("a size of %v", size)
		}
		if share, err := ParseThreshold(text); err == nil && !(share > 0 && share < math.Inf(1)) {
			t.Errorf("a threshold of %v", share)
		}
	})
}

package detect

import (
	"maps"
	"math"
	"testing"
)

func TestMachineShift(t *testing.T) {
	flat := func(n int, then ...float64) []float64 {
		return append(mapped(make([]float64, n), func(float64) float64 { return 1 }), then...)
	}
	for _, c := range []struct {
		name     string
		machine  []float64
		factsOn  int             // the night on which the facts change, if not 0
		commits  map[int]float64 // what each night's commit does
		affected int             // of 50 series
		want     map[int]int     // night of each report to Shift.Nights
	}{
		{"one odd night", flat(5, 1.2, 1, 1, 1, 1), 0, nil, 50, nil},
		{"two odd nights", flat(5, 1.2, 1.2, 1, 1, 1, 1), 0, nil, 50, nil},
		{"an odd first night", []float64{1.2, 1, 1, 1, 1, 1}, 0, nil, 50, nil},
		{"a lasting shift, once", flat(2, 1.15, 1.15, 1.15, 1.15, 1.15, 1.15), 0, nil, 50, map[int]int{4: 3}},
		{"after an odd night", flat(3, 1.2, 1, 1, 1.15, 1.15, 1.15, 1.15), 0, nil, 50, map[int]int{8: 3}},
		{"in one series", flat(5, 1.15, 1.15, 1.15), 0, nil, 1, map[int]int{7: 3}},
		{"a new driver on the second night", flat(1, 1.15), 1, nil, 50, map[int]int{1: 1}},
		{"a new driver, lasting", flat(4, 1.15, 1.15, 1.15, 1.15), 4, nil, 50, map[int]int{4: 1, 6: 3}},
		{"a harmless new driver", flat(6), 3, nil, 50, nil},
		{"a new driver after an odd night", flat(4, 1.2, 1, 1), 5, nil, 50, nil},
		{"under the threshold", flat(4, 1.02, 1.02, 1.02), 4, nil, 50, nil},
		{"a slow commit", flat(9), 5, map[int]float64{4: 1.3}, 50, nil},
		{"a new driver and a slow commit", flat(4, 1.15, 1.15), 4, map[int]float64{4: 1.3}, 50, map[int]int{4: 1}},
		{"a shift and a slow commit", flat(4, 1.15, 1.15, 1.15), 0, map[int]float64{4: 1.3}, 50, map[int]int{6: 3}},
	} {
		rng, code := seeded(1), 100.0
		series, got := make([]MachineSeries, 50), map[int]int{}
		for night, machine := range c.machine {
			base := code
			if factor, ok := c.commits[night]; ok {
				code *= factor
			}
			for i := range series {
				if i == c.affected {
					machine = 1
				}
				p := noisy(rng, base*machine, code*machine, 0.003)
				series[i] = append(series[i], Night{p.Base[0], p.Head[0], 0.003})
			}
			shifts := MachineShift(series, night > 0 && night == c.factsOn, threshold)
			for _, s := range shifts {
				got[night] = s.Nights
				if len(shifts) != c.affected || math.Abs(s.Change-0.15) > 0.035 || math.Abs(s.Before/base-1) > 0.035 {
					t.Fatalf("%s, night %d: %d shifts, such as %+v", c.name, night, len(shifts), s)
				}
			}
		}
		if !maps.Equal(got, c.want) {
			t.Errorf("%s: reported %v, want %v", c.name, got, c.want)
		}
	}
}

func TestMachineShiftWithoutRatios(t *testing.T) {
	series := []MachineSeries{nil, {{1, 1, 0}}, {{0, 0, 0}, {0, 0, 0}}, {{-1, -1, 0}, {5, 5, 0}}, {{8, 8, 0}, {10, 10, 0}}}
	if got := MachineShift(series, true, threshold); len(got) != 1 || got[0].Series != 4 || math.Abs(got[0].Change-0.25) > 1e-9 {
		t.Errorf("got %+v", got)
	}
}

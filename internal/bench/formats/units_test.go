package formats

import (
	"testing"

	"github.com/perfbot/perfbot/internal/bench"
)

func TestDescribeTimes(t *testing.T) {
	for unit, want := range map[string]struct {
		name  string
		scale float64
	}{
		"ns/op": {"b", 1}, "ns": {"b", 1}, "µs": {"b", 1e3}, " MS ": {"b", 1e6}, "sec/op": {"b", 1e9}, "ns/iter": {"b", 1},
		"ms per op": {"b", 1e6}, "gpu-ns/op": {"b (gpu)", 1}, "gpu_ms": {"b (gpu)", 1e6}, "ns/elem": {"b (per elem)", 1},
	} {
		metric := bench.Metric{Name: want.name, Unit: bench.Nanoseconds, Better: bench.LowerIsBetter}
		if got, scale := Describe("b", unit); got != metric || scale != want.scale {
			t.Errorf("%q: %+v times %g", unit, got, scale)
		}
	}
}

func TestDescribeOtherUnits(t *testing.T) {
	for want, units := range map[bench.Metric][]string{
		{Better: bench.HigherIsBetter}:             {"MB/s", "steps/s", "ops/sec", "ops/ms", "GFLOP/s", "requests per second", "per second", "fps"},
		{Better: bench.LowerIsBetter}:              {"B/op", "cycles/op", "allocs_per_iter"},
		{Better: bench.LowerIsBetter, Exact: true}: {"allocs/op", "driver-calls/op", "descriptor-reads/op"},
		{}: {"Percent", "Megabytes", "bytes", "hits/op", "errors/s", "pause-ms/s", "min", "items"},
	} {
		for _, unit := range units {
			want.Key = bench.Key{Name: "b", Unit: unit}
			if got, scale := Describe("b", unit); got != want || scale != 1 {
				t.Errorf("%q: %+v times %g", unit, got, scale)
			}
		}
	}
}

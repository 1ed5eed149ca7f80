package job

import (
	"testing"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
)

func TestBatchSize(t *testing.T) {
	const gigabyte = 1 << 30
	ample := freeMemory{100 * gigabyte, 80 * gigabyte}
	for name, c := range map[string]struct {
		startupTime, remainingTime time.Duration
		cpuCount                   int
		free                       freeMemory
		expected                   int
	}{
		"first pair of a run":        {0, time.Hour, 16, ample, 1},
		"slow start fills the pool":  {20 * time.Second, time.Hour, 16, ample, 8},
		"fast start adds no spare":   {time.Millisecond, time.Hour, 16, ample, 2},
		"few cores":                  {20 * time.Second, time.Hour, 6, ample, 3},
		"little GPU memory":          {20 * time.Second, time.Hour, 16, freeMemory{100 * gigabyte, 9 * gigabyte}, 4},
		"little host memory":         {20 * time.Second, time.Hour, 16, freeMemory{gigabyte, 80 * gigabyte}, 1},
		"budget for five more pairs": {20 * time.Second, 25 * time.Second, 16, ample, 5},
	} {
		suite := bench.Suite{Builtin: true}
		m := &measurementJob{
			job:    &job{Suite: suite, CPUs: make([]int, c.cpuCount), names: newNames(suite, []string{"a"})},
			Tuning: &Tuning{Cases: map[string]CaseTuning{"a": {PairTime: time.Second - 1}, "b": {PairTime: time.Hour}}, StartupTime: c.startupTime, HostBytes: gigabyte, GPUBytes: gigabyte},
		}
		if size := m.getBatchSize(2, c.remainingTime, c.free); size != c.expected {
			t.Errorf("%s: %d pairs, expected %d", name, size, c.expected)
		}
	}
}

func TestBatchSizeCountsIsolatedProcesses(t *testing.T) {
	suite := bench.Suite{Builtin: true}
	for name, expected := range map[string]int{"isolated": 2, "other": MaxPoolSize} {
		m := &measurementJob{
			job:    &job{Suite: suite, CPUs: make([]int, 16), names: newNames(suite, []string{name})},
			Tuning: &Tuning{StartupTime: 10 * time.Second, IsolatedTimes: map[string]time.Duration{"isolated": 20 * time.Second}},
		}
		if size := m.getBatchSize(4, time.Minute, freeMemory{1 << 40, 1 << 40}); size != expected {
			t.Errorf("%s: %d pairs, expected %d", name, size, expected)
		}
	}
}

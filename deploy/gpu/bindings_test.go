package gpu

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/perfbot/perfbot/internal/detect"
)

// perProcess has one value for each pair of processes.
type perProcess []float64

func (p perProcess) mean() float64 { return stat.Mean(p, nil) }

// String gives the mean with its 95% interval.
func (p perProcess) String() string {
	n := float64(len(p))
	margin := distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975) * stat.StdDev(p, nil) / math.Sqrt(n)
	return fmt.Sprintf("%.2f ± %.2f", p.mean(), margin)
}

func minus(a, b []float64) perProcess {
	differences := make(perProcess, len(a))
	for i := range a {
		differences[i] = a[i] - b[i]
	}
	return differences
}

// Each case ran on one side only, beside its twin in the same process.
func ownSide(p detect.Pair) (own, twin []float64) {
	if len(p.Head) > 0 {
		return p.Head, p.HeadTwin
	}
	return p.Base, p.BaseTwin
}

func TestBindingsSideBySide(t *testing.T) {
	pairs := pairsOf(recordedTrials(t, "bindings"))
	times, added := map[string]perProcess{}, map[string]perProcess{}
	for _, name := range slices.Sorted(maps.Keys(pairs)) {
		for _, p := range pairs[name] {
			own, twin := ownSide(p)
			if times[name] = append(times[name], median(own)); twin != nil {
				added[name] = append(added[name], median(minus(own, twin)))
			}
		}
		if added[name] == nil || strings.HasSuffix(name, "[C]") {
			t.Logf("%s: %v ns in %d processes", name, times[name], len(times[name]))
		} else {
			t.Logf("%s: %v ns, adds %v", name, times[name], added[name])
		}
	}
	atMost := func(what string, value perProcess, limit float64) {
		t.Logf("%s: %v, limit %.1f", what, value, limit)
		if excess := value.mean() - limit; math.IsNaN(excess) {
			t.Error("the recording lacks that case or its rival")
		} else if excess > 0 {
			t.Error("that is over the limit")
		}
	}
	for _, name := range []string{"tensor map encode", "event record", "pointer attribute", "current device"} {
		atMost(name+" adds beyond an empty cgo call", minus(added[name], times["empty cgo call"]), 20)
	}
	const launch = "launch with 16 arguments"
	bestRival := min(added[launch+" [cuda-bindings]"].mean(), added[launch+" [cuda.core]"].mean(), added[launch+" [cupy]"].mean())
	atMost("tensor map encode adds", added["tensor map encode"], added["tensor map encode [cuda-bindings]"].mean()/6)
	atMost(launch+" adds", added[launch], min(200, bestRival/4))
	atMost("a batched launch adds", each(added["batch of 100 launches with 16 arguments"], func(ns float64) float64 { return ns / 100 }), 20)
	atMost("a context's device takes", times["current device from context"], 5)
	atMost("a context's compute capability takes", times["compute capability from context"], 5)
}

func TestLaunchesAndTensorMapsDoNotAllocate(t *testing.T) {
	allocations := map[string]float64{}
	for _, job := range jobsOf(recordedTrials(t, "whole")) {
		for _, s := range job.Measurement.Samples {
			for _, p := range s.Pairs {
				if s.Unit == "allocs/op" {
					allocations[s.Name] = max(allocations[s.Name], slices.Max(p.Base), slices.Max(p.Head))
				}
			}
		}
	}
	checked := 0
	for name, count := range allocations {
		if strings.Contains(name, "launch") || strings.Contains(name, "tensor map") {
			if checked++; count > 0 {
				t.Errorf("%s allocates", name)
			}
		} else if count > 0 {
			t.Logf("%s: %v allocs/op", name, count)
		}
	}
	if t.Logf("%d launch and tensor-map cases of %d", checked, len(allocations)); checked == 0 {
		t.Error("no case was counted")
	}
}

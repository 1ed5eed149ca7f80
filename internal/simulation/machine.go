package simulation

import (
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/timeline"
	"github.com/perfbot/perfbot/runner"
)

// A Benchmark is one benchmark of the simulated suite.
type Benchmark struct {
	Name string
	// Noise is the standard deviation of the log of one process's time.
	Noise float64
	// PairTime is what it adds to the duration of a pair.
	PairTime time.Duration
	// IsSlow makes it an interleaved benchmark of one second a call.
	IsSlow bool
	// CountsAllocations adds an exact metric.
	CountsAllocations bool
}

// A Machine measures a Repository. It implements measure.Measurer.
type Machine struct {
	Repository *Repository
	Benchmarks []Benchmark
	Random     *rand.Rand
	// StartTime is the cost of a job besides its pairs.
	StartTime time.Duration
	// Speed scales every time, and Facts describe the host.
	Speed float64
	Facts bench.Facts

	// Jobs are those measured so far, and Elapsed is their total duration.
	Jobs    []Job
	Elapsed time.Duration
}

// A Job is a measured job.
type Job struct {
	runner.Job
	Purpose timeline.Purpose
}

func (m *Machine) HaveEqualProducts(_ context.Context, job runner.Job) (bool, error) {
	return len(m.Repository.ListChangedFiles(job.Base, job.Head)) == 0, nil
}

func (m *Machine) Measure(_ context.Context, purpose timeline.Purpose, job runner.Job) (bench.Measurement, error) {
	var trees [2]Tree
	for side, id := range []string{job.Head, job.Base} {
		if id != "" {
			trees[side] = m.Repository.GetCommit(id).Tree
		}
		if slices.ContainsFunc(slices.Collect(maps.Values(trees[side])), func(effect Effect) bool { return effect.BreaksBuild }) {
			return bench.Measurement{}, &runner.BuildError{Commit: id}
		}
	}
	selected := slices.DeleteFunc(slices.Clone(m.Benchmarks), func(b Benchmark) bool {
		_, isSelected := slices.BinarySearch(job.Only, b.Name)
		return job.Only != nil && !isSelected
	})
	var pairTime time.Duration
	for _, benchmark := range selected {
		pairTime += benchmark.PairTime
	}
	if pairTime <= 0 || job.To <= job.From || len(m.Jobs) > 1e6 {
		return bench.Measurement{}, fmt.Errorf("job %d is empty or one too many: %+v", len(m.Jobs), job)
	}
	result := bench.Measurement{Facts: m.Facts, Pairs: min(job.To-job.From, max(1, int((job.Budget-m.StartTime+pairTime-1)/pairTime)))}
	result.Elapsed, job.To = m.StartTime+time.Duration(result.Pairs)*pairTime, job.From+result.Pairs
	for _, benchmark := range selected {
		result.Samples = append(result.Samples, m.sample(job, trees, benchmark, bench.Nanoseconds))
		if benchmark.CountsAllocations {
			result.Samples = append(result.Samples, m.sample(job, trees, benchmark, "allocs/op"))
		}
	}
	m.Jobs, m.Elapsed = append(m.Jobs, Job{job, purpose}), m.Elapsed+result.Elapsed
	return result, nil
}

func (m *Machine) sample(job runner.Job, trees [2]Tree, benchmark Benchmark, unit string) bench.Samples {
	samples := bench.Samples{Name: benchmark.Name, Unit: unit, Better: bench.LowerIsBetter, Exact: unit != bench.Nanoseconds}
	head, base := m.newProcess(trees[0], benchmark, samples.Exact), m.newProcess(trees[1], benchmark, samples.Exact)
	for index := job.From; index < job.To; index++ {
		pair := bench.Pair{Index: index, InTurns: benchmark.IsSlow, Head: []float64{head()}}
		if job.Base != "" {
			pair.Base = []float64{base()}
		}
		samples.Pairs = append(samples.Pairs, pair)
	}
	return samples
}

// newProcess returns a function that gives the value of one more process.
func (m *Machine) newProcess(tree Tree, benchmark Benchmark, isCount bool) func() float64 {
	cost, allocations, intermittent := tree.GetCost(benchmark.Name)*m.Speed, 0.0, Effect{}
	if benchmark.IsSlow {
		cost *= 1e6
	}
	for _, effect := range tree {
		if effect.Benchmark == benchmark.Name {
			if allocations += effect.Allocations; effect.Probability > 0 {
				intermittent = effect
			}
		}
	}
	return func() float64 {
		if isCount {
			return allocations
		}
		value := cost * math.Exp(benchmark.Noise*m.Random.NormFloat64())
		if intermittent.Probability > 0 && m.Random.Float64() < intermittent.Probability {
			value *= 1 + intermittent.Scale
		}
		return value
	}
}

package runner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/runner/internal/host"
	"github.com/perfbot/perfbot/runner/internal/job"
)

// Job asks for pairs of processes to be measured.
type Job struct {
	// Base is empty to measure Head alone, and equal to it for an A/A trial.
	Base, Head string
	// Pin is the commit that the suite's pinned paths come from; empty for the
	// tracked head.
	Pin string
	// Only names the wanted benchmarks, whose twins come along; nil means all.
	Only []string
	// From and To bound the pairs' indexes; To itself is left out.
	From, To int
	// Screen keeps the default link order where varying it would need a relink.
	// Its pairs only select suspects.
	Screen bool
	// FreshLayouts takes link orders that a job without it never uses.
	FreshLayouts bool
	// Relink gives the two sides of a pair different link orders.
	Relink bool
	// Budget, unless 0, ends the job after the pair in progress. There is always
	// at least one pair.
	Budget  time.Duration
	Target  bench.Target
	Sandbox bool
	// Progress, if set, is told what the job is doing, one call at a time.
	Progress func(doing string, done, total int)
}

func (j Job) report(doing string, done, total int) {
	if j.Progress != nil {
		j.Progress(doing, done, total)
	}
}

// Measure builds what a job needs and measures it. It fails with a
// [*BuildError], a [*SideError], an [*InfraError] or the context's error.
func (w *Workspace) Measure(ctx context.Context, j Job) (bench.Measurement, error) {
	if j.From < 0 || j.To <= j.From {
		return bench.Measurement{}, &InfraError{fmt.Errorf("a job needs at least one pair, not those from %d to %d", j.From, j.To)}
	}
	state := w.getTargetState(j.Target)
	state.mutex.Lock()
	defer state.mutex.Unlock()
	var earlier bench.Measurement
	if state.spare.canAnswer(j) {
		earlier, state.spare = splitMeasurement(state.spare.measurement, j)
		if j.From += earlier.Pairs; j.From == j.To {
			return earlier, nil
		}
	}
	m, err := w.measurePairs(ctx, j, state)
	m, state.spare = splitMeasurement(m, j)
	return prependPairs(earlier, m), err
}

// targetState is what a workspace's jobs on one target pass on to each other.
type targetState struct {
	mutex  sync.Mutex
	tuning job.Tuning
	spare  sparePairs
	// isGPUBusy says that waiting for the GPU's other users was in vain.
	isGPUBusy bool
}

func (w *Workspace) getTargetState(target bench.Target) *targetState {
	state, _ := w.targets.LoadOrStore(target.Name, &targetState{})
	return state.(*targetState)
}

// measurePairs launches a job. It may return more pairs than j asks for.
func (w *Workspace) measurePairs(ctx context.Context, j Job, state *targetState) (bench.Measurement, error) {
	withSpare := j
	if job.CanPool(w.suite) {
		withSpare.To += min(job.MaxPoolSize, max(1, len(host.CPUs())/2)) - 1
	}
	p, err := w.prepare(ctx, withSpare)
	defer p.release()
	if err != nil {
		return bench.Measurement{}, classify(ctx, err)
	}
	spec := &job.Measure{Pairs: p.pairs(), GPUWait: getGPUWait(j, state), Tuning: state.tuning}
	spec.SpareCount = max(0, len(spec.Pairs)-(j.To-j.From))
	if err := w.assignLayouts(ctx, j, spec.Pairs); err != nil {
		return bench.Measurement{}, classify(ctx, err)
	}
	if j.Budget != 0 {
		spec.Budget = max(j.Budget-p.layoutTime, time.Nanosecond)
	}
	result, err := w.launch(ctx, j.Target, job.Spec{Only: j.Only, Measure: spec}, func(doing string, done int) {
		j.report(doing, done, len(spec.Pairs)-spec.SpareCount)
	})
	// A power cut or a benchmark may have damaged a cached build, which is no fault of its commit.
	if f := result.Failure; f != nil && !f.Hung && p.inherited(f.Commit) {
		w.doubted.Store(f.Commit, true)
		return w.measurePairs(ctx, j, state)
	}
	if err != nil {
		return bench.Measurement{}, classify(ctx, sideError(err))
	}
	m := result.Measurement
	m.Elapsed += p.layoutTime
	state.tuning, state.isGPUBusy = result.Tuning, m.Conditions.OtherUsers > 0
	m.Facts = maps.Clone(p.setting.tools)
	maps.Copy(m.Facts, p.head().dependencies)
	maps.Copy(m.Facts, result.Measurement.Facts)
	return m, nil
}

// getGPUWait leaves most of the budget for measuring, and does not wait again for
// a user that has stayed through one wait.
func getGPUWait(j Job, state *targetState) time.Duration {
	const longest = 5 * time.Minute
	switch {
	case state.isGPUBusy:
		return 0
	case j.Budget == 0:
		return longest
	}
	return min(j.Budget/4, longest)
}

// Profile runs the suite's profile command for some benchmarks on two commits,
// and compares the profiles. It returns nil for a suite with no such command.
func (w *Workspace) Profile(ctx context.Context, good, bad string, names []string, target bench.Target) (*bench.ProfileDiff, error) {
	if w.suite.Profile == "" {
		return nil, nil
	}
	p, err := w.prepare(ctx, Job{Base: good, Head: bad, To: 1, Screen: true, Target: target})
	defer p.release()
	if err != nil {
		return nil, classify(ctx, err)
	}
	result, err := w.launch(ctx, target, job.Spec{Only: names, Profile: &p.pairs()[0]}, nil)
	return result.Profile, classify(ctx, sideError(err))
}

func sideError(err error) error {
	if f, ok := errors.AsType[*job.Failure](err); ok && f.Commit != "" {
		return &SideError{Commit: f.Commit, Hung: f.Hung, Cause: f.Cause, Log: f.Log}
	}
	return err
}

// Package measure executes a planned job through a [Measurer], and adds the pairs
// to the timelines of its series.
package measure

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/planner"
	"github.com/perfbot/perfbot/internal/timeline"
	"github.com/perfbot/perfbot/runner"
)

// A Measurer is the runner, or a simulation of it.
type Measurer interface {
	// Measure fails as [runner.Workspace.Measure] does. Even then, the result's
	// Elapsed is the time to charge to the budget.
	Measure(ctx context.Context, purpose timeline.Purpose, job runner.Job) (bench.Measurement, error)
	// HaveEqualProducts reports whether both sides of job build the same programs.
	HaveEqualProducts(ctx context.Context, job runner.Job) (bool, error)
}

// A Member is a series that takes part in a job.
type Member struct {
	Key      bench.Key
	Timeline *timeline.Timeline
}

// An Executor measures on one target.
type Executor struct {
	Measurer Measurer
	Planner  *planner.Planner
	Suite    bench.Suite
	// Relink gives the two sides of each pair different link orders.
	Relink bool
	// Host is what the first job found.
	Host bench.Host

	// nextIndex is the first unused pair index of each base and head.
	nextIndex map[[2]string]int
	// emptyJobs counts the consecutive jobs in which a comparison got no pair.
	emptyJobs map[*timeline.Comparison]int
}

// maxEmptyJobs is the number of consecutive jobs without a pair after which a
// benchmark that ran before counts as failing.
const maxEmptyJobs = 3

// Measure runs a job, and charges it to the budget. Without members it runs every benchmark.
func (e *Executor) Measure(ctx context.Context, job planner.Job, members []Member) (bench.Measurement, error) {
	commits, from := [2]string{job.Base, job.Head}, e.nextIndex[[2]string{job.Base, job.Head}]
	var names []string
	for _, member := range members {
		names = append(append(names, member.Key.Name), member.Timeline.FormerNames...)
		from = max(from, member.Timeline.GetComparison(job.ComparisonKey).NextIndex)
	}
	if slices.Sort(names); job.WholeSuite {
		names = nil
	}
	m, err := e.Measurer.Measure(ctx, job.Purpose, runner.Job{
		Base: job.Base, Head: job.Head, Only: slices.Compact(names), From: from, To: from + job.PairCount,
		Screen: job.Purpose == timeline.Screen && !e.Relink, FreshLayouts: job.Purpose == timeline.Confirm, Relink: e.Relink, Budget: job.Budget,
	})
	if e.Planner.Record(job, m.Elapsed); err != nil {
		return m, err
	}
	if e.nextIndex == nil {
		e.nextIndex, e.emptyJobs = map[[2]string]int{}, map[*timeline.Comparison]int{}
	}
	e.nextIndex[commits] = from + cmp.Or(m.Pairs, job.PairCount)
	if e.Host.Facts == nil {
		e.Host.Facts, e.Host.Conditions = m.Facts, m.Conditions
	} else if before, after := e.Host.Facts.Hardware(), m.Facts.Hardware(); before != after {
		return m, fmt.Errorf("the run began on %s and went on to %s; a target must hold one kind of hardware", before, after)
	}
	return m, nil
}

// Execute measures a job unless its sides are equal, and records the result in the
// timeline of each member. An error that names a commit is both recorded and returned.
func (e *Executor) Execute(ctx context.Context, job planner.Job, members []Member) (m bench.Measurement, err error) {
	isEqual := false
	if job.Purpose != timeline.Screen && job.Base != job.Head {
		isEqual, err = e.Measurer.HaveEqualProducts(ctx, runner.Job{Base: job.Base, Head: job.Head, To: 1, Screen: true})
	}
	if err == nil && !isEqual {
		m, err = e.Measure(ctx, job, members)
	}
	if err == nil && !isEqual {
		e.AddPairs(job.ComparisonKey, NewSampleSet(m), members)
		return m, nil
	}
	commit, isUnusable := GetUnusableCommit(err)
	if isUnusable && commit != job.Base && commit != job.Head {
		return m, fmt.Errorf("measuring %s..%s failed at a third commit: %v", bench.ShortSHA(job.Base), bench.ShortSHA(job.Head), err) //nolint:errorlint // must not count as an unusable side
	}
	for _, member := range members {
		if isUnusable {
			member.Timeline.MarkUnusable(commit)
		} else if isEqual {
			member.Timeline.GetComparison(job.ComparisonKey).EqualProducts = true
		}
	}
	return m, err
}

// AddPairs adds a job's pairs to one comparison of each member.
func (e *Executor) AddPairs(key timeline.ComparisonKey, samples SampleSet, members []Member) {
	suite := e.Suite
	inputs := fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %v %v", suite.Build, suite.Run, suite.Dir, suite.Env, suite.Harness, samples.facts)))[:16]
	for _, member := range members {
		comparison, series := member.Timeline.GetComparison(key), samples.Get(member.Key, member.Timeline.FormerNames)
		comparison.NextIndex = e.nextIndex[[2]string{key.Base, key.Head}]
		comparison.Edited = comparison.Edited || series.IsEdited
		comparison.MethodReason = cmp.Or(comparison.MethodReason, series.MethodReason)
		hadPairs := len(comparison.Test.Pairs) > 0
		if comparison.AddPairs(series.Pairs, inputs) > 0 {
			delete(e.emptyJobs, comparison)
		} else if e.emptyJobs[comparison]++; hadPairs && e.emptyJobs[comparison] < maxEmptyJobs {
			continue
		} else if len(series.HeadOnly) > 0 {
			member.Timeline.MarkUnusable(key.Base)
		} else {
			member.Timeline.MarkUnusable(key.Head)
		}
	}
}

// GetUnusableCommit returns the commit that err says cannot be built or run.
func GetUnusableCommit(err error) (commit string, ok bool) {
	if build, ok := errors.AsType[*runner.BuildError](err); ok {
		return build.Commit, true
	}
	if side, ok := errors.AsType[*runner.SideError](err); ok {
		return side.Commit, true
	}
	return "", false
}

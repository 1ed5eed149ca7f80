package engine

import (
	"context"
	"regexp"
	"slices"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/finding"
	"github.com/perfbot/perfbot/store"
)

// A storeSnapshot is what the store held of a suite when the run began.
type storeSnapshot struct {
	// hosts are those of every suite, since any of them may have seen a GPU.
	hosts    []store.Host
	series   map[finding.SeriesKey]store.Series
	findings []finding.Finding
	mutes    []*regexp.Regexp
	// commits are those that a later run may need.
	commits []string
}

func (a *runAttempt) loadSnapshot(ctx context.Context) error {
	err := a.Store.Transact(ctx, func(tx store.Queries) (err error) {
		if err := tx.Redate(ctx, a.Now()); err != nil {
			return err
		}
		if err := a.renameBenchmarks(ctx, tx, a.suite.Aliases); err != nil {
			return err
		}
		a.snapshot, err = readSnapshot(ctx, tx, a.suite.Name, a.Now())
		return err
	})
	if err != nil {
		return err
	}
	// A force-push must not remove them.
	commits := slices.Compact(slices.Sorted(slices.Values(append(a.snapshot.commits, a.workspace.Head()))))
	return a.workspace.Keep(ctx, slices.DeleteFunc(commits, func(commit string) bool { return commit == "" }))
}

func readSnapshot(ctx context.Context, tx store.Queries, suite string, now time.Time) (s storeSnapshot, err error) {
	if s.hosts, err = tx.Hosts(ctx); err != nil {
		return s, err
	}
	if s.findings, err = tx.Outlines(ctx, suite, now); err != nil {
		return s, err
	}
	for _, f := range s.findings {
		for _, change := range f.Changes {
			if f.Live() {
				s.commits = append(s.commits, f.Good, f.Bad, change.Since, change.Against, change.Merge)
			}
		}
	}
	series, err := tx.Series(ctx, suite)
	if err != nil {
		return s, err
	}
	s.series = make(map[finding.SeriesKey]store.Series, len(series))
	for _, one := range series {
		s.series[finding.SeriesKey{Key: one.Key, Hardware: one.Hardware}], s.commits = one, append(s.commits, one.Baseline, one.Anchor)
	}
	timelines, err := tx.ListTimelines(ctx, suite)
	if err != nil {
		return s, err
	}
	for _, t := range timelines {
		s.commits = append(s.commits, t.ListCommits()...)
	}
	mutes, err := tx.Mutes(ctx, now)
	for _, mute := range mutes {
		if mute.Suite == suite {
			s.mutes = append(s.mutes, bench.Glob(mute.Pattern))
		}
	}
	return s, err
}

// listCommits returns the commits that evaluation may ask about, each once.
func (s storeSnapshot) listCommits() []string {
	commits := slices.Clone(s.commits)
	for _, f := range s.findings {
		commits = append(commits, f.Good, f.Bad)
	}
	return slices.Compact(slices.Sorted(slices.Values(commits)))
}

// renameBenchmarks gives renamed benchmarks their history and their live findings.
func (a *runAttempt) renameBenchmarks(ctx context.Context, tx store.Queries, renames map[string]string) error {
	if len(renames) == 0 {
		return nil
	}
	for former, present := range renames {
		if err := tx.RenameBenchmark(ctx, a.suite.Name, former, present); err != nil {
			return err
		}
	}
	findings, err := tx.Outlines(ctx, a.suite.Name, a.Now())
	for _, f := range findings {
		if f.RenameBenchmarks(renames) {
			if err := tx.SaveFinding(ctx, &f); err != nil {
				return err
			}
		}
	}
	return err
}

func (s storeSnapshot) getHost(suite, target string) store.Host {
	for _, host := range s.hosts {
		if host.Suite == suite && host.Target == target {
			return host
		}
	}
	return store.Host{}
}

// hadGPU reports whether the target had a GPU when it was last measured. This host
// is the same for every suite; a Slurm target's name is the suite's own.
func (s storeSnapshot) hadGPU(suite, target string) bool {
	return slices.ContainsFunc(s.hosts, func(host store.Host) bool {
		return host.Target == target && (target == "" || host.Suite == suite) && host.Facts.HasGPU()
	})
}

package simulation

import (
	"flag"
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	"github.com/perfbot/perfbot/internal/evaluation"
	"github.com/perfbot/perfbot/internal/finding"
)

var (
	historyCount    = flag.Uint64("histories", 2000, "the number of random histories")
	falseAlarmYears = flag.Int("years", 1, "the simulated years without a change")
	firstSeed       = flag.Uint64("seed", 0, "the seed of the first history; with -histories 1, its runs are logged")
)

func isSlowEnabled() bool { return os.Getenv("PERFBOT_SLOW_TESTS") != "" && !testing.Short() }

func runNightly(t *testing.T, s *Service) evaluation.Result {
	t.Helper()
	result, err := s.RunNightly(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// listReports returns the regressions and drifts that were ever confirmed.
func listReports(s *Service) (reports []Report) {
	for _, f := range s.Findings {
		if (f.Kind == finding.Regression || f.Kind == finding.Drift) && f.State != finding.Suspected && f.State != finding.Dismissed {
			reports = append(reports, Report{f.State, f.Benchmarks(), f.Commits()})
		}
	}
	return reports
}

func logRun(t *testing.T, s *Service, previous string, firstJob int) {
	for _, commit := range s.Commits[s.GetCommit(previous).index+1 : s.GetCommit(s.Head).index+1] {
		var changes []string
		for _, file := range s.ListChangedFiles(commit.Parents[0], commit.ID) {
			changes = append(changes, fmt.Sprint(file, commit.Tree[file]))
		}
		t.Log("commit", commit.ID, commit.Parents, commit.Reverts, changes)
	}
	for index, job := range s.Machine.Jobs[firstJob:] {
		if next := firstJob + index + 1; next == len(s.Machine.Jobs) || s.Machine.Jobs[next].From != job.To {
			t.Log("  job", job.Purpose, job.Base, job.Head, job.Only, job.To)
		}
	}
	for _, f := range s.Findings {
		t.Logf("  => %s %s %v %v %+.3f", f.Kind, f.State, f.Benchmarks(), f.Commits(), f.Size())
	}
}

func TestRandomHistories(t *testing.T) {
	var score Score
	count := *historyCount
	if !isSlowEnabled() {
		count = min(count, 100)
	}
	defer debug.SetGCPercent(debug.SetGCPercent(2000))
	for seed := *firstSeed; seed < *firstSeed+count; seed++ {
		history := GenerateHistory(seed)
		s := NewService(history.Repository, seed)
		for _, name := range history.Benchmarks {
			s.Machine.Benchmarks = append(s.Machine.Benchmarks, Benchmark{Name: name, Noise: history.Noise, PairTime: 100 * time.Millisecond})
		}
		for index, head := range history.Heads {
			firstJob := len(s.Machine.Jobs)
			s.Head = head
			if runNightly(t, s); count == 1 && index > 0 {
				logRun(t, s, history.Heads[index-1], firstJob)
			}
		}
		score.AddHistory(fmt.Sprintf("seed %d, noise %.3f", seed, history.Noise), history, s.Suite.Defaults.Threshold, listReports(s))
	}
	t.Log(score, "\n"+strings.Join(score.Errors, "\n"))
	if 100*score.Found < 99*score.Live || 100*(score.WronglyClosed+score.Stale) >= score.Reports || score.Innocent > 0 {
		t.Error("expected 99% found, under 1% wrongly closed or stale, and no innocent commit")
	}
}

package store

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/finding"
)

var noon = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func open(t *testing.T, dir string) *Store {
	s := must(Open(t.Context(), dir))
	t.Cleanup(func() { s.Close() })
	return s
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("-want +got:\n%s", diff)
	}
}

func level(name string, value float64) Level {
	return Level{Series: Series{Suite: "s", Metric: bench.Metric{Key: bench.Key{Name: name, Unit: "ns"}}, Hardware: "cpu"},
		Value: value, Low: value, High: value}
}

func observe(name string, value float64) Observation {
	return Observation{new(level(name, value).Series.Metric), value}
}

func importOn(day int, observations ...Observation) Import {
	return Import{Suite: "s", Hardware: "cpu", Fingerprint: strconv.Itoa(day), At: noon.AddDate(0, 0, day), Observations: observations}
}

func addImport(t *testing.T, s *Store, day int, observations ...Observation) bool {
	return must(s.AddImports(t.Context(), []Import{importOn(day, observations...)}))[0]
}

func values(t *testing.T, s *Store) map[string][]float64 {
	all := map[string][]float64{}
	for _, series := range must(s.Series(t.Context(), "")) {
		for _, p := range must(s.Points(t.Context(), series.ID, -1)) {
			all[series.Name] = append(all[series.Name], p.Value)
		}
	}
	return all
}

func TestCommitsAreDurableInAnyFolder(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a?b#c%41 d")
	s := open(t, dir)
	equal(t, must(first(collect(t.Context(), s.Queries, itself[string], "PRAGMA journal_mode"))), "wal")
	equal(t, must(first(collect(t.Context(), s.Queries, itself[int], "PRAGMA synchronous"))), 2)
	must(os.Stat(filepath.Join(dir, "perfbot.db")))
}

func TestNewerOrDamagedDatabaseIsRefusedUntouched(t *testing.T) {
	for want, spoil := range map[string]func(*Store, string){
		"newer perfbot": func(s *Store, _ string) {
			check(s.exec(t.Context(), "PRAGMA journal_mode = DELETE; PRAGMA user_version = 999"))
			s.Close()
		},
		"restore a backup": func(s *Store, path string) {
			s.Close()
			check(os.WriteFile(path, bytes.Repeat([]byte("junk"), 2000), 0o600))
		},
	} {
		dir := t.TempDir()
		path := filepath.Join(dir, "perfbot.db")
		spoil(open(t, dir), path)
		before := must(os.ReadFile(path))
		if _, err := Open(t.Context(), dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		equal(t, bytes.Equal(must(os.ReadFile(path)), before), true)
	}
}

func TestCheckAndBackupNameEachDamagedValue(t *testing.T) {
	for _, c := range []column{{"reports", "report_gz"}, {"jobs", "measurement_gz"}, {"hosts", "facts_gz"}, {"findings", "outline_gz"}, {"findings", "body_gz"}} {
		s, ctx, path := open(t, t.TempDir()), t.Context(), filepath.Join(t.TempDir(), "copy.db")
		run := must(s.StartRun(ctx, must(s.Enqueue(ctx, bench.Request{Suite: "s", Kind: bench.Night}, noon)).ID, noon))
		check(errors.Join(s.SaveJob(ctx, Job{Run: run.ID}), s.FinishRun(ctx, run, bench.Report{}),
			s.SaveHost(ctx, Host{}), s.SaveFinding(ctx, &finding.Finding{})))
		check(s.Check(ctx))

		blob := must(collect(ctx, s.Queries, itself[[]byte], "SELECT "+c.name+" FROM "+c.table))[0]
		blob[len(blob)/2] ^= 1
		check(s.exec(ctx, "UPDATE "+c.table+" SET "+c.name+" = ?", blob))
		for _, err := range []error{s.Check(ctx), s.Backup(ctx, path)} {
			if !errors.Is(err, errDamaged) || !strings.Contains(err.Error(), "row 1 of "+c.table) {
				t.Errorf("%v: got %v", c, err)
			}
		}
		must(os.Stat(path))
	}
}

func TestRivalsOpenOneFolderAndMergeTheirRequests(t *testing.T) {
	dir := t.TempDir()
	var rivals sync.WaitGroup
	for range 12 {
		rivals.Go(func() { must(open(t, dir).Enqueue(t.Context(), bench.Request{Suite: "s", Kind: bench.Night}, noon)) })
	}
	rivals.Wait()
	equal(t, len(must(open(t, dir).Queued(t.Context()))), 1)
}

func TestFullQueueStillTakesANightAndStartsItFirst(t *testing.T) {
	s, ctx := open(t, t.TempDir()), t.Context()
	for i := range MaxQueued {
		must(s.Enqueue(ctx, bench.Request{Suite: "s", Kind: bench.Compare, Ref: strconv.Itoa(i)}, noon))
	}
	_, err := s.Enqueue(ctx, bench.Request{Suite: "s", Kind: bench.Compare, Ref: "more"}, noon)
	equal(t, errors.Is(err, ErrQueueFull), true)
	night := must(s.Enqueue(ctx, bench.Request{Suite: "s", Kind: bench.Night}, noon))
	equal(t, must(s.Queued(ctx))[0], night)
}

func TestInterruptedRunsReturnUnlessCancelled(t *testing.T) {
	s, ctx := open(t, t.TempDir()), t.Context()
	var ids []int64
	for _, suite := range []string{"interrupted", "cancelled running", "cancelled queued"} {
		ids = append(ids, must(s.Enqueue(ctx, bench.Request{Suite: suite, Kind: bench.Night}, noon)).ID)
	}
	must(s.StartRun(ctx, ids[0], noon))
	must(s.StartRun(ctx, ids[1], noon))
	equal(t, must(s.CancelRun(ctx, ids[1], noon)).State, bench.Running)
	equal(t, must(s.CancelRun(ctx, ids[2], noon)).Error, Cancelled)
	check(s.RequeueRunning(ctx, noon))
	for i, want := range []bench.RunState{bench.Queued, bench.RunFailed, bench.RunFailed} {
		equal(t, must(s.Run(ctx, ids[i])).State, want)
	}
	equal(t, len(must(s.LatestNights(ctx))), 0)
}

func TestPointsAreOrderedByTimeAndImportedOnce(t *testing.T) {
	s := open(t, t.TempDir())
	equal(t, addImport(t, s, 2, observe("a", 20)), true)
	equal(t, addImport(t, s, 1, observe("a", 0)), true)
	equal(t, addImport(t, s, 2, observe("a", 20)), false)
	equal(t, values(t, s), map[string][]float64{"a": {0, 20}})
}

func TestOnlyNightsMoveBaselinesAndRedescribeTheirSeries(t *testing.T) {
	s := open(t, t.TempDir())
	night := level("a", 1)
	night.Series.Baseline, night.Series.Anchor, night.Series.Distance = "head", "anchor", 0.01
	night.Series.Twin, night.Series.Better = "b", bench.HigherIsBetter
	run := must(s.Enqueue(t.Context(), bench.Request{Suite: "s", Kind: bench.Night}, noon))
	check(s.AddLevels(t.Context(), run.ID, noon, []Level{night}))
	addImport(t, s, 2, observe("a", 2))
	night.Series.ID = 1
	equal(t, must(s.Series(t.Context(), "s")), []Series{night.Series})
}

func TestLateAliasJoinsBothHistories(t *testing.T) {
	s := open(t, t.TempDir())
	addImport(t, s, 1, observe("old", 1), observe("other", 7))
	addImport(t, s, 2, observe("new", 2))
	for range 2 {
		check(s.RenameBenchmark(t.Context(), "s", "old", "new"))
		equal(t, values(t, s), map[string][]float64{"new": {1, 2}, "other": {7}})
	}
}

func TestPruneKeepsSummariesAndOpenEvidence(t *testing.T) {
	s, ctx := open(t, t.TempDir()), t.Context()
	for i, day := range []int{1, 2, 40} {
		run := must(s.Enqueue(ctx, bench.Request{Suite: "s", Kind: bench.Night}, noon))
		run.State, run.FinishedAt = bench.Done, noon.AddDate(0, 0, day)
		check(s.SaveJob(ctx, Job{Run: run.ID, SpecHash: "x", Measurement: bench.Measurement{Pairs: 4}}))
		check(s.AddLevels(ctx, run.ID, run.FinishedAt, []Level{level("a", float64(i))}))
		check(s.FinishRun(ctx, run, bench.Report{Base: "base"}))
		check(os.WriteFile(s.LogPath(run.ID), nil, 0o600))
	}
	check(s.SaveFinding(ctx, &finding.Finding{Suite: "s", Kind: finding.Regression, State: finding.Open, Run: 2}))
	check(s.Prune(ctx, noon.AddDate(0, 0, 10)))
	for run, kept := range map[int64]bool{1: false, 2: true, 3: true} {
		_, jobErr := s.Job(ctx, run, "x")
		_, logErr := os.Stat(s.LogPath(run))
		equal(t, []bool{jobErr == nil, logErr == nil}, []bool{kept, kept})
		equal(t, must(s.Outcome(ctx, run)).Report.Base, "base")
	}
	equal(t, values(t, s)["a"], []float64{0, 1, 2})
}

func TestBackupDuringAWriteRestoresWhatWasCommitted(t *testing.T) {
	s, ctx, restored := open(t, t.TempDir()), t.Context(), t.TempDir()
	path := filepath.Join(restored, "perfbot.db")
	addImport(t, s, 1, observe("a", 1))
	check(s.Transact(ctx, func(tx Queries) error {
		must(tx.addImports(ctx, []Import{importOn(2, observe("a", 2))}))
		return s.Backup(ctx, path)
	}))
	equal(t, s.Backup(ctx, path) != nil, true)
	copied := open(t, restored)
	check(copied.Check(ctx))
	equal(t, values(t, copied), map[string][]float64{"a": {1}})
}

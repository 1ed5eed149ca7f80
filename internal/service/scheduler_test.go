package service

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/config"
	"github.com/perfbot/perfbot/internal/engine"
	"github.com/perfbot/perfbot/internal/finding"
	"github.com/perfbot/perfbot/runner"
	"github.com/perfbot/perfbot/store"
)

func TestMain(m *testing.M) {
	runner.ExitIfJob()
	dir, err := os.MkdirTemp("", "lock")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	os.Setenv("PERFBOT_LOCK", filepath.Join(dir, "lock"))
	os.Setenv("GORACE", "atexit_sleep_ms=0")
	m.Run()
}

// host is a data folder with one suite that is due at 02:00, and a clock that
// starts at noon and moves only when told.
type host struct {
	*testing.T
	config config.Config
	now    time.Time
}

func newHost(t *testing.T) *host {
	t.Parallel()
	h := &host{T: t, now: time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)}
	dir := t.TempDir()
	h.check(exec.Command("git", "init", "-q", dir).Run())
	h.check(exec.Command("git", "-C", dir, "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false",
		"commit", "-q", "--allow-empty", "-m", "Start").Run())
	path := filepath.Join(dir, "perfbot.toml")
	h.check(os.WriteFile(path, []byte("data_dir = 'state'\n[[suite]]\nname = 's'\nrepo = '.'\nrun = 'echo BenchmarkA 1 5 ns/op'\n"), 0o600))
	var err error
	h.config, err = config.Load(path)
	h.check(err)
	return h
}

func (h *host) check(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func (h *host) equal(got, want any) {
	h.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		h.Fatalf("at %v, -want +got:\n%s", h.now, diff)
	}
}

// instance is a started service whose timers the test fires by hand.
type instance struct {
	*host
	*Service
	store *store.Store
	tick  func()
}

func (h *host) start() instance {
	db, err := store.Open(h.Context(), h.config.DataDir)
	h.check(err)
	h.Cleanup(func() { db.Close() })
	s := New(&engine.Engine{
		Store: db, Runner: runner.New(runner.Options{Dir: db.Dir()}), Suites: h.config.Suites,
		Retention: h.config.Retention, Now: func() time.Time { return h.now },
	}, time.Minute)
	timers, err := s.schedule(h.Context())
	h.check(err)
	return instance{h, s, db, func() {
		for _, entry := range timers.Entries() {
			entry.Job.Run()
		}
	}}
}

// after moves the clock, and returns how many nights are then queued.
func (i instance) after(jump time.Duration) int {
	i.now = i.now.Add(jump)
	i.tick()
	i.check(i.Health())
	queued, err := i.store.Queued(i.Context())
	i.check(err)
	return len(queued)
}

// nightAfter moves the clock, expects one night, and runs it.
func (i instance) nightAfter(jump time.Duration) {
	i.Helper()
	i.equal(i.after(jump), 1)
	i.drain(i.Context())
	i.equal(i.after(0), 0)
}

func (i instance) findings() []finding.Finding {
	findings, err := i.store.Findings(i.Context(), "")
	i.check(err)
	return findings
}

func (i instance) points() []bench.Point {
	points, err := i.store.Points(i.Context(), 1, -1)
	i.check(err)
	return points
}

func TestMissedNightsGiveOneRunAndAFindingThatItCloses(t *testing.T) {
	h := newHost(t)
	s := h.start()
	h.equal(s.after(13*time.Hour), 0)
	s.nightAfter(time.Hour)

	h.now = h.now.Add(5*day + time.Hour)
	h.start()
	s = h.start()
	missed := s.findings()
	h.equal(len(missed), 1)
	h.equal([]any{missed[0].Kind, missed[0].State, missed[0].Breakage.Nights}, []any{finding.Broken, finding.Open, 4})
	s.nightAfter(0)
	h.equal(s.findings()[0].State, finding.Fixed)
	h.equal(h.start().after(0), 0)
	h.equal(len(s.points()), 2)
}

func TestOneLateNightIsNoFinding(t *testing.T) {
	h := newHost(t)
	h.start()
	h.now = h.now.Add(30 * time.Hour)
	s := h.start()
	h.equal(len(s.findings()), 0)
	s.nightAfter(0)
}

func TestSecondInstanceDoublesNoNight(t *testing.T) {
	h := newHost(t)
	both := []instance{h.start(), h.start()}
	for night := range 3 {
		h.now = h.now.Add(day)
		var running sync.WaitGroup
		for _, s := range both {
			running.Go(func() {
				for range 2 { // the second look comes after a night has left the queue
					s.tick()
					s.drain(context.Background())
				}
			})
		}
		running.Wait()
		h.equal(len(both[0].points()), night+1)
	}
}

func TestClockSetBackRepeatsNoNightAndReordersNothing(t *testing.T) {
	s := newHost(t).start()
	s.nightAfter(14 * time.Hour)
	for _, jump := range []time.Duration{-3 * time.Hour, 3 * time.Hour, time.Hour, -400 * day} {
		s.equal(s.after(jump), 0)
	}
	s.nightAfter(day)
	s.nightAfter(400 * day)
	var runs []int64
	for _, point := range s.points() {
		runs = append(runs, point.Run)
	}
	s.equal(runs, []int64{1, 2, 3})
	s.equal(s.points()[2].Time, s.now)
	s.equal(len(s.findings()), 0)
}

func TestClockThatLeapsAheadAndReturnsLeavesNoTrace(t *testing.T) {
	const leap = 3650 * day
	s := newHost(t).start()
	s.nightAfter(day)
	first := s.now
	s.nightAfter(leap)
	s.nightAfter(day)
	s.equal(len(s.findings()), 0)
	_, err := os.Stat(s.store.LogPath(1))
	s.check(err)

	s.equal(s.after(-leap), 0)
	s.nightAfter(day)
	points := s.points()
	s.equal(slices.IsSortedFunc(points, func(a, b bench.Point) int { return int(a.Run - b.Run) }), true)
	s.equal([]any{len(points), points[0].Time, points[3].Time}, []any{4, first, s.now})
}

func TestOldLogsGoOnceEnoughNightsFollow(t *testing.T) {
	h := newHost(t)
	h.config.Retention = 2 * day
	s := h.start()
	var kept []bool
	for range 4 {
		s.nightAfter(day + time.Minute)
	}
	for run := range int64(4) {
		_, err := os.Stat(s.store.LogPath(run + 1))
		kept = append(kept, err == nil)
	}
	h.equal(kept, []bool{false, false, true, true})
}

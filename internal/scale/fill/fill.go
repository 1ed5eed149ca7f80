package fill

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"path/filepath"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/store"
)

// History describes a suite's past: one night a day, each at a new commit.
type History struct {
	Suite string
	// Series come in fours; see Metric.
	Series, Nights, Findings int
	// Detailed is how many of the last nights are stored one by one, as a real
	// night is. Earlier ones are added in bulk, with a copy of the last report.
	Detailed int
	// Pairs, unless 0, gives the detailed nights raw samples, pruned as usual.
	Pairs int
	Facts bench.Facts
	// Commits has the head of each night. If it is nil they are made up.
	Commits []string
	// End is the time of the last night.
	End time.Time
}

// keptDays is the default retention of raw samples.
const keptDays = 30

// Write stores the history in a data folder that is empty and not in use.
// Night n, counted from 0, is run n+1, and Metric(i) is series i+1.
func (h History) Write(ctx context.Context, dir string) error {
	h.Detailed = min(max(h.Detailed, 1), h.Nights)
	s, err := store.Open(ctx, dir)
	if err != nil {
		return err
	}
	if err := errors.Join(h.writeNights(ctx, s), s.Close()); err != nil {
		return err
	}
	return h.copyBack(ctx, dir)
}

func (h History) writeNights(ctx context.Context, s *store.Store) error {
	random := rand.New(rand.NewPCG(1, 1))
	bulk := h.Nights - h.Detailed
	err := s.Transact(ctx, func(tx store.Queries) error {
		for night := range bulk {
			if _, err := h.addRun(ctx, tx, night, bench.Report{}); err != nil {
				return err
			}
		}
		return nil
	})
	for night := bulk; night < h.Nights && err == nil; night++ {
		err = s.Transact(ctx, func(tx store.Queries) error { return h.addNight(ctx, tx, night, random) })
		err = errors.Join(err, s.Prune(ctx, h.time(night-keptDays)))
	}
	if err != nil {
		return err
	}
	return s.Transact(ctx, func(tx store.Queries) error { return h.addFindings(ctx, tx, random) })
}

func (h History) time(night int) time.Time { return h.End.AddDate(0, 0, night+1-h.Nights) }

func (h History) commit(night int) bench.Commit {
	sha := fmt.Sprintf("%.20x", sha256.Sum256(fmt.Append(nil, night)))
	if h.Commits != nil {
		sha = h.Commits[max(night, 0)]
	}
	return bench.Commit{SHA: sha, Subject: fmt.Sprint("Make change number ", night), Author: "Author", Time: h.time(night)}
}

func (h History) addRun(ctx context.Context, tx store.Queries, night int, report bench.Report) (bench.Run, error) {
	at := h.time(night)
	run, err := tx.Enqueue(ctx, bench.Request{Suite: h.Suite, Kind: bench.Night}, at)
	if err != nil {
		return run, err
	}
	if run, err = tx.StartRun(ctx, run.ID, at); err != nil {
		return run, err
	}
	run.State, run.Commit, run.FinishedAt = bench.Done, h.commit(night).SHA, at
	return run, tx.FinishRun(ctx, run, report)
}

func (h History) addNight(ctx context.Context, tx store.Queries, night int, random *rand.Rand) error {
	head := h.commit(night)
	report := bench.Report{Base: h.commit(night - 1).SHA, Head: head, Hosts: []bench.Host{{Facts: h.Facts}}}
	levels := make([]store.Level, h.Series)
	for i := range levels {
		c := h.comparison(i, 0, random)
		report.Comparisons = append(report.Comparisons, c)
		levels[i] = store.Level{
			Series:   store.Series{Suite: h.Suite, Metric: c.Metric, Hardware: c.Hardware, Baseline: head.SHA, Anchor: head.SHA},
			Estimate: c.After, Base: &c.Before.Value, StdErr: new(noise),
		}
	}
	run, err := h.addRun(ctx, tx, night, report)
	if err != nil {
		return err
	}
	// Earlier samples would be pruned, and their pages used again.
	if h.Pairs > 0 && night >= h.Nights-keptDays-3 {
		job := store.Job{Run: run.ID, Purpose: "screen", Base: report.Base, Head: head.SHA, Measurement: h.measurement(h.Pairs, everything, random)}
		if err := tx.SaveJob(ctx, job); err != nil {
			return err
		}
	}
	return errors.Join(tx.AddLevels(ctx, run.ID, head.Time, levels),
		tx.SaveHost(ctx, store.Host{Suite: h.Suite, Baseline: head.SHA, MeasuredAt: head.Time, Facts: h.Facts}))
}

// copyBack gives the bulk nights their reports and points. Through the store,
// five years of 10,000 series would take many minutes.
func (h History) copyBack(ctx context.Context, dir string) error {
	path, err := filepath.Abs(filepath.Join(dir, "perfbot.db"))
	if err != nil {
		return err
	}
	source := url.URL{Scheme: "file", Path: path, RawQuery: "_journal_mode=OFF&_synchronous=OFF"}
	db, err := sql.Open("sqlite3", source.String())
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, fmt.Sprintf(`
		UPDATE reports SET report_gz = (SELECT report_gz FROM reports WHERE run_id = %[2]d) WHERE run_id <= %[1]d;
		CREATE TEMP TABLE last AS SELECT points.*, exact FROM series CROSS JOIN points
			ON series_id = id AND at = (SELECT finished_at FROM runs WHERE id = %[2]d);
		INSERT INTO points (series_id, at, run_id, value, low, high, base_value, std_err)
		SELECT series_id, finished_at, id, value * scale, low * scale, high * scale, base_value * scale, std_err FROM (
			SELECT *, iif(exact, 1, 1 + %[3]g * ((series_id + id) * (id * 7919 + 13) %% 1009 / 300.0 - 1.68)) AS scale
			FROM last CROSS JOIN runs WHERE id <= %[1]d)`, h.Nights-h.Detailed, h.Nights, noise))
	return errors.Join(err, db.Close())
}

package service

import (
	"context"
	"log/slog"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/schedule"
	"github.com/perfbot/perfbot/store"
)

const day = 24 * time.Hour

// schedule catches up on missed nights, and returns a scheduler for the rest.
func (s *Service) schedule(ctx context.Context) (*cron.Cron, error) {
	scheduler := cron.New(cron.WithLocation(time.UTC))
	for _, suite := range s.engine.Suites {
		times, err := schedule.Parse(suite.Schedule)
		if err != nil {
			return nil, err
		}
		if err := s.queueIfDue(ctx, suite, times, true); err != nil {
			return nil, err
		}
		slog.Info("scheduled", "suite", suite.Name, "next", times.Next(s.engine.Now()).UTC())
		job := cron.FuncJob(func() { s.note(ctx, "scheduling "+suite.Name, s.queueIfDue(ctx, suite, times, false)) })
		scheduler.Schedule(times, job)
		// Cron sleeps through a jump of the clock, and never retries.
		scheduler.Schedule(cron.Every(time.Minute), job)
	}
	return scheduler, nil
}

// queueIfDue queues one night if any has come due since the last. The store
// remembers when that was, so a restart, a second instance or a clock that is
// set back doubles none. Nights count as missed only when starting: while the
// service runs, a gap means that the clock has jumped.
func (s *Service) queueIfDue(ctx context.Context, suite bench.Suite, times schedule.Schedule, starting bool) error {
	defer s.Wake()
	now, key := s.engine.Now(), "schedule/"+suite.Name
	return s.engine.Store.Transact(ctx, func(tx store.Queries) error {
		stored, err := tx.Bookmark(ctx, key)
		if err != nil {
			return err
		}
		var last time.Time
		if stored != "" {
			if last, err = time.Parse(time.RFC3339Nano, stored); err != nil {
				return err
			}
		}
		// A bookmark far ahead came from a wrong clock, and must not stop every night until then.
		if !last.IsZero() && last.Sub(now) < day {
			due := times.Missed(last, now)
			if due == 0 {
				return nil
			}
			if _, err := tx.Enqueue(ctx, bench.Request{Suite: suite.Name, Kind: bench.Night}, now); err != nil {
				return err
			}
			if starting && due > 1 && now.Sub(last) > day {
				if err := s.engine.RecordMissedNights(ctx, tx, suite, due-1); err != nil {
					return err
				}
			}
		}
		return tx.SetBookmark(ctx, key, now.UTC().Format(time.RFC3339Nano))
	})
}

package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
)

// MaxQueued bounds the requests for particular refs that may wait at once: far
// more than a host measures in a day. Nights are never turned away.
const MaxQueued = 100

// ErrQueueFull means that MaxQueued runs are waiting already.
var ErrQueueFull = fmt.Errorf("%d runs are queued already; try again later", MaxQueued)

// Cancelled is the error of a run that someone cancelled.
const Cancelled = "cancelled"

// Enqueue adds a request to the queue, or returns the equal one that waits there.
func (s *Store) Enqueue(ctx context.Context, request bench.Request, now time.Time) (run bench.Run, err error) {
	err = s.Transact(ctx, func(tx Queries) error {
		run, err = tx.Enqueue(ctx, request, now)
		return err
	})
	return run, err
}

// Enqueue is Store.Enqueue within a larger transaction.
func (q Queries) Enqueue(ctx context.Context, request bench.Request, now time.Time) (bench.Run, error) {
	queued, err := q.Queued(ctx)
	if err != nil {
		return bench.Run{}, err
	}
	for _, run := range queued {
		if run.Request == request {
			return run, nil
		}
	}
	if len(queued) >= MaxQueued && request.Ref != "" {
		return bench.Run{}, ErrQueueFull
	}
	return first(collect(ctx, q, runFields,
		`INSERT INTO runs (suite, kind, ref, base, pull, state, queued_at) VALUES (?, ?, ?, ?, ?, 'queued', ?) RETURNING `+runColumns,
		request.Suite, request.Kind, request.Ref, request.Base, request.Pull, millis{&now}))
}

// Queued returns the waiting runs in the order in which to start them.
func (q Queries) Queued(ctx context.Context) ([]bench.Run, error) {
	return collect(ctx, q, runFields, `SELECT `+runColumns+` FROM runs WHERE state = 'queued' ORDER BY kind != 'night', id`)
}

// StartRun takes a run off the queue. It returns ErrNotFound if it is not there.
func (q Queries) StartRun(ctx context.Context, id int64, now time.Time) (bench.Run, error) {
	return first(collect(ctx, q, runFields,
		`UPDATE runs SET state = 'running', started_at = ? WHERE id = ? AND state = 'queued' RETURNING `+runColumns, millis{&now}, id))
}

// RequeueRunning puts interrupted runs back, except those that were cancelled
// or whose answer was for a terminal. Call it only while holding the lock that
// every running run holds.
func (q Queries) RequeueRunning(ctx context.Context, now time.Time) error {
	return q.exec(ctx, `UPDATE runs SET state = 'failed', progress = '', error = ?, finished_at = ?
			WHERE state = 'running' AND (cancelled OR kind IN ('bisect', 'backfill', 'selftest') OR kind = 'compare' AND base != '');
		UPDATE runs SET state = 'queued', progress = '' WHERE state = 'running'`, Cancelled, millis{&now})
}

// SetProgress records what a running run is doing.
func (q Queries) SetProgress(ctx context.Context, id int64, progress string) error {
	return q.exec(ctx, `UPDATE runs SET progress = ? WHERE id = ? AND state = 'running'`, progress, id)
}

// CancelRun ends a queued run, and asks a running one to stop. A finished run
// is returned as it is.
func (q Queries) CancelRun(ctx context.Context, id int64, now time.Time) (bench.Run, error) {
	run, err := first(collect(ctx, q, runFields, `UPDATE runs SET cancelled = 1,
		state = iif(state = 'queued', 'failed', state), error = iif(state = 'queued', ?, ''), finished_at = iif(state = 'queued', ?, 0)
		WHERE id = ? AND state IN ('queued', 'running') RETURNING `+runColumns, Cancelled, millis{&now}, id))
	if errors.Is(err, ErrNotFound) {
		return q.Run(ctx, id)
	}
	return run, err
}

// IsCancelled reports whether someone has asked the run to stop.
func (q Queries) IsCancelled(ctx context.Context, id int64) (bool, error) {
	return first(collect(ctx, q, itself[bool], `SELECT cancelled FROM runs WHERE id = ?`, id))
}

// FinishRun records how a run ended: its kind, state, error, commit and time.
func (q Queries) FinishRun(ctx context.Context, run bench.Run, report bench.Report) error {
	err := q.exec(ctx, `UPDATE runs SET kind = ?, state = ?, error = ?, commit_sha = ?, finished_at = ?, progress = '' WHERE id = ?`,
		run.Kind, run.State, run.Error, run.Commit, millis{&run.FinishedAt}, run.ID)
	if err != nil {
		return err
	}
	return q.SaveReport(ctx, run.ID, report)
}

// SaveReport adds or replaces the report of a run.
func (q Queries) SaveReport(ctx context.Context, run int64, report bench.Report) error {
	return q.exec(ctx, `INSERT OR REPLACE INTO reports (run_id, report_gz) VALUES (?, ?)`, run, packed{&report})
}

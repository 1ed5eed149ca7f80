package store

import (
	"context"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/finding"
)

const runColumns = `id, suite, kind, ref, base, pull, state, progress, error, commit_sha, queued_at, started_at, finished_at`

func runFields(r *bench.Run) []any {
	return []any{&r.ID, &r.Suite, &r.Kind, &r.Ref, &r.Base, &r.Pull, &r.State, &r.Progress, &r.Error, &r.Commit,
		millis{&r.QueuedAt}, millis{&r.StartedAt}, millis{&r.FinishedAt}}
}

// Run returns one run.
func (q Queries) Run(ctx context.Context, id int64) (bench.Run, error) {
	return first(collect(ctx, q, runFields, `SELECT `+runColumns+` FROM runs WHERE id = ?`, id))
}

// Outcome returns one run with its report.
func (q Queries) Outcome(ctx context.Context, id int64) (finding.Outcome, error) {
	return first(q.outcomes(ctx, `id = ?`, id))
}

// LatestNights returns the last night of each suite that ran to its end.
func (q Queries) LatestNights(ctx context.Context) ([]finding.Outcome, error) {
	return q.outcomes(ctx, `id IN (SELECT max(id) FROM runs WHERE kind = 'night' AND finished_at > 0 AND error != ? GROUP BY suite)`, Cancelled)
}

// LatestPulls returns the last run for each suite and pull request since a time.
func (q Queries) LatestPulls(ctx context.Context, since time.Time) ([]finding.Outcome, error) {
	return q.outcomes(ctx, `id IN (SELECT max(id) FROM runs WHERE kind = 'pull_request' AND queued_at >= ? GROUP BY suite, pull)`, millis{&since})
}

func (q Queries) outcomes(ctx context.Context, where string, args ...any) ([]finding.Outcome, error) {
	fields := func(o *finding.Outcome) []any { return append(runFields(&o.Run), packed{&o.Report}) }
	return collect(ctx, q, fields,
		`SELECT `+runColumns+`, report_gz FROM runs LEFT JOIN reports ON run_id = id WHERE `+where+` ORDER BY suite, id`, args...)
}

// HasRuns reports whether a suite was ever run or imported.
func (q Queries) HasRuns(ctx context.Context, suite string) (bool, error) {
	return first(collect(ctx, q, itself[bool], `SELECT EXISTS (SELECT 1 FROM runs WHERE suite = ?)`, suite))
}

// MeasuredCommits returns the commits that a night or backfill has measured.
func (q Queries) MeasuredCommits(ctx context.Context, suite string) ([]string, error) {
	return collect(ctx, q, itself[string],
		`SELECT DISTINCT commit_sha FROM runs WHERE suite = ? AND kind IN ('night', 'backfill') AND state = 'done'`, suite)
}

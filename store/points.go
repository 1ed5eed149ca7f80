package store

import (
	"context"
	"slices"

	"github.com/perfbot/perfbot/internal/bench"
)

// Points returns the latest points of a series, oldest first. A negative limit
// means all.
func (q Queries) Points(ctx context.Context, series int64, limit int) ([]bench.Point, error) {
	fields := func(p *bench.Point) []any {
		return []any{&p.Run, &p.Commit, millis{&p.Time}, &p.Value, &p.Low, &p.High}
	}
	points, err := collect(context.WithoutCancel(ctx), q, fields, `SELECT run_id, commit_sha, at, value, low, high
		FROM points JOIN runs ON id = run_id WHERE series_id = ? ORDER BY at DESC, run_id DESC LIMIT ?`, series, limit)
	slices.Reverse(points)
	return points, err
}

// Night is a point that a night measured.
type Night struct {
	Run   int64
	Value float64
	// Base is the baseline commit's level that night, or 0 if it did not run.
	Base   float64
	StdErr float64
}

// Nights returns the latest nightly points of each series, oldest first.
func (q Queries) Nights(ctx context.Context, series []int64, limit int) (map[int64][]Night, error) {
	query, err := q.db.PrepareContext(ctx, `SELECT run_id, value, coalesce(base_value, 0), std_err
		FROM points WHERE series_id = ? AND std_err IS NOT NULL ORDER BY at DESC, run_id DESC LIMIT ?`)
	if err != nil {
		return nil, err
	}
	defer query.Close()
	all := make(map[int64][]Night, len(series))
	for _, id := range series {
		rows, err := query.QueryContext(context.WithoutCancel(ctx), id, limit)
		if err != nil {
			return nil, explain(err)
		}
		if all[id], err = scanAll(rows, func(n *Night) []any { return []any{&n.Run, &n.Value, &n.Base, &n.StdErr} }); err != nil {
			return nil, err
		}
		slices.Reverse(all[id])
	}
	return all, nil
}

// Commits returns the commit of each run that has ended.
func (q Queries) Commits(ctx context.Context) (map[int64]string, error) {
	runs, err := collect(context.WithoutCancel(ctx), q, func(r *bench.Run) []any { return []any{&r.ID, &r.Commit} }, `SELECT id, commit_sha FROM runs WHERE state IN ('done', 'failed')`)
	commits := make(map[int64]string, len(runs))
	for _, run := range runs {
		commits[run.ID] = run.Commit
	}
	return commits, err
}

// Value is a point without its details.
type Value struct {
	Run   int64
	Value float64
}

// Values returns all of a series, oldest first. It is much faster than Points.
func (q Queries) Values(ctx context.Context, series int64) ([]Value, error) {
	return collect(context.WithoutCancel(ctx), q, func(v *Value) []any { return []any{&v.Run, &v.Value} },
		`SELECT run_id, value FROM points WHERE series_id = ? ORDER BY at, run_id`, series)
}

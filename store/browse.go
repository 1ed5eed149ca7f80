package store

import (
	"context"
	"slices"
	"strings"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/finding"
)

// Window is one page of a list.
type Window struct{ Offset, Limit int }

// Suites returns the name of every suite that has had a run or an import.
func (q Queries) Suites(ctx context.Context) ([]string, error) {
	// Hopping through the index reads one entry for each suite, not each run.
	return collect(ctx, q, itself[string], `WITH RECURSIVE hop(name) AS (
			SELECT min(suite) FROM runs UNION ALL SELECT (SELECT min(suite) FROM runs WHERE suite > name) FROM hop WHERE name IS NOT NULL)
		SELECT name FROM hop WHERE name IS NOT NULL`)
}

// RunFilter selects runs. An empty field matches all.
type RunFilter struct{ Suite, Kind, State string }

// Runs returns a page of the runs that match, newest first, and how many match.
func (q Queries) Runs(ctx context.Context, filter RunFilter, window Window) ([]bench.Run, int, error) {
	return paged(ctx, q, runFields, runColumns, `runs WHERE ?1 IN ('', suite) AND ?2 IN ('', kind) AND ?3 IN ('', state)`,
		`id DESC`, window, filter.Suite, filter.Kind, filter.State)
}

// Unfinished returns the runs that are running or queued, in that order.
func (q Queries) Unfinished(ctx context.Context) ([]bench.Run, error) {
	return collect(ctx, q, runFields, `SELECT `+runColumns+` FROM runs WHERE state IN ('running', 'queued') ORDER BY state DESC, kind != 'night', id`)
}

// RecentNights returns a suite's last nights that ran to their end, newest first.
func (q Queries) RecentNights(ctx context.Context, suite string, limit int) ([]bench.Run, error) {
	return collect(ctx, q, runFields, `SELECT `+runColumns+` FROM runs
		WHERE suite = ? AND kind = 'night' AND finished_at > 0 AND error != ? ORDER BY id DESC LIMIT ?`, suite, Cancelled, limit)
}

// LastGoodNight returns a suite's last night that did not fail, or ErrNotFound.
func (q Queries) LastGoodNight(ctx context.Context, suite string) (bench.Run, error) {
	return first(collect(ctx, q, runFields, `SELECT `+runColumns+` FROM runs INDEXED BY runs_by_suite
		WHERE suite = ? AND kind = 'night' AND state = 'done' ORDER BY id DESC LIMIT 1`, suite))
}

// SearchSeries returns a page of the series, of one suite or of all, that have
// every word in their suite, name, unit or hardware, and how many there are.
// ASCII letters match in either case.
func (q Queries) SearchSeries(ctx context.Context, suite string, words []string, window Window) ([]Series, int, error) {
	from, args := `series WHERE ?1 IN ('', suite)`, []any{suite}
	literal := strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)
	for _, word := range words {
		from += ` AND suite || ' ' || name || ' ' || unit || ' ' || hardware LIKE ? ESCAPE '\'`
		args = append(args, "%"+literal.Replace(word)+"%")
	}
	return paged(ctx, q, seriesFields, seriesColumns, from, `suite, name, unit, hardware`, window, args...)
}

// SeriesByID returns one series.
func (q Queries) SeriesByID(ctx context.Context, id int64) (Series, error) {
	return first(collect(ctx, q, seriesFields, `SELECT `+seriesColumns+` FROM series WHERE id = ?`, id))
}

// SeriesNamed returns a benchmark's series, of every unit and kind of hardware.
func (q Queries) SeriesNamed(ctx context.Context, suite, name string) ([]Series, error) {
	return collect(ctx, q, seriesFields, `SELECT `+seriesColumns+` FROM series WHERE suite = ? AND name = ? ORDER BY unit, hardware`, suite, name)
}

// SeriesOf returns the series of a metric on one kind of hardware.
func (q Queries) SeriesOf(ctx context.Context, suite string, key bench.Key, hardware string) (Series, error) {
	return first(collect(context.WithoutCancel(ctx), q, seriesFields,
		`SELECT `+seriesColumns+` FROM series WHERE suite = ? AND name = ? AND unit = ? AND hardware = ?`, suite, key.Name, key.Unit, hardware))
}

// Levels returns a series' value in each run.
func (q Queries) Levels(ctx context.Context, series int64) (map[int64]float64, error) {
	points, err := collect(context.WithoutCancel(ctx), q, func(p *bench.Point) []any { return []any{&p.Run, &p.Value} },
		`SELECT run_id, value FROM points WHERE series_id = ?`, series)
	levels := make(map[int64]float64, len(points))
	for _, p := range points {
		levels[p.Run] = p.Value
	}
	return levels, err
}

// Confirmations is Jobs without the screens, which hold the whole suite's samples.
func (q Queries) Confirmations(ctx context.Context, run int64, base, head string) ([]Job, error) {
	return collect(ctx, q, jobFields,
		`SELECT `+jobColumns+` FROM jobs WHERE run_id = ? AND base = ? AND head = ? AND purpose != 'screen' ORDER BY id`, run, base, head)
}

// Heading is what is known of a finding without unpacking it.
type Heading struct {
	ID, Run int64
	Suite   string
	Kind    finding.Kind
	State   finding.State
	// Revision changes with whatever the finding holds. It is the checksum and
	// length that end the gzipped body.
	Revision string
}

// Headings returns that of each finding, newest first, so that a reader need
// unpack only those that it shows and has not seen.
func (q Queries) Headings(ctx context.Context) ([]Heading, error) {
	fields := func(h *Heading) []any {
		return []any{&h.ID, &h.Run, &h.Suite, (*string)(&h.Kind), (*string)(&h.State), &h.Revision}
	}
	return collect(context.WithoutCancel(ctx), q, fields,
		`SELECT id, run_id, suite, kind, state, substr(body_gz, -8) FROM findings INDEXED BY findings_by_revision ORDER BY id DESC`)
}

// paged returns one window of a query's rows, and how many it has in all.
func paged[T any](ctx context.Context, q Queries, fields func(*T) []any, columns, from, order string, window Window, args ...any) ([]T, int, error) {
	total, err := first(collect(ctx, q, itself[int], `SELECT count(*) FROM `+from, args...))
	if err != nil {
		return nil, 0, err
	}
	rows, err := collect(ctx, q, fields, `SELECT `+columns+` FROM `+from+` ORDER BY `+order+` LIMIT ? OFFSET ?`,
		slices.Concat(args, []any{window.Limit, window.Offset})...)
	return rows, total, err
}

package store

import (
	"context"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
)

// Series is one metric of a suite on one kind of hardware.
type Series struct {
	ID    int64
	Suite string
	bench.Metric
	Hardware string
	// Baseline is the last head of the tracked branch at which it was measured,
	// and Anchor the commit of its last accepted or improved level. Both are
	// empty until a night has measured it.
	Baseline, Anchor string
	// Distance estimates the log of the baseline's level over the anchor's.
	Distance, DistanceVariance float64
}

const seriesColumns = `id, suite, name, unit, hardware, better, exact, twin, baseline, anchor, distance, distance_variance`

func seriesFields(s *Series) []any {
	return []any{&s.ID, &s.Suite, &s.Name, &s.Unit, &s.Hardware, &s.Better, &s.Exact, &s.Twin,
		&s.Baseline, &s.Anchor, &s.Distance, &s.DistanceVariance}
}

// Series returns the series of a suite, or of all suites if it is empty.
func (q Queries) Series(ctx context.Context, suite string) ([]Series, error) {
	return collect(ctx, q, seriesFields,
		`SELECT `+seriesColumns+` FROM series WHERE ?1 IN ('', suite) ORDER BY suite, name, unit, hardware`, suite)
}

// AnchorAtBaseline makes a series' present level its accepted one.
func (q Queries) AnchorAtBaseline(ctx context.Context, suite string, key bench.Key, hardware string) error {
	return q.exec(ctx, `UPDATE series SET anchor = baseline, distance = 0, distance_variance = 0
		WHERE suite = ? AND name = ? AND unit = ? AND hardware = ?`, suite, key.Name, key.Unit, hardware)
}

// RenameBenchmark moves a benchmark's history to its new name, joining any that
// has gathered there since. Call it within a transaction.
func (q Queries) RenameBenchmark(ctx context.Context, suite, former, present string) error {
	const clashes = `SELECT old.id AS old_id, new.id AS new_id FROM series old JOIN series new USING (suite, unit, hardware)
		WHERE suite = ?1 AND old.name = ?2 AND new.name = ?3`
	for _, statement := range []string{
		`UPDATE OR REPLACE points SET series_id = old_id FROM (` + clashes + `) WHERE series_id = new_id`,
		`DELETE FROM series WHERE id IN (SELECT new_id FROM (` + clashes + `))`,
		`UPDATE series SET name = ?3 WHERE suite = ?1 AND name = ?2`,
	} {
		if err := q.exec(ctx, statement, suite, former, present); err != nil {
			return err
		}
	}
	return nil
}

// Host is one target of a suite as its last measured night left it.
type Host struct {
	Suite, Target string
	Baseline      string
	MeasuredAt    time.Time
	Facts         bench.Facts
	// MethodSince is the first run that measured with the present adapter.
	MethodSince int64
}

const hostColumns = `suite, target, baseline, measured_at, facts_gz, method_since`

func hostFields(h *Host) []any {
	return []any{&h.Suite, &h.Target, &h.Baseline, millis{&h.MeasuredAt}, packed{&h.Facts}, &h.MethodSince}
}

// Hosts returns the hosts of every suite.
func (q Queries) Hosts(ctx context.Context) ([]Host, error) {
	return collect(ctx, q, hostFields, `SELECT `+hostColumns+` FROM hosts ORDER BY suite, target`)
}

// SaveHost records a host.
func (q Queries) SaveHost(ctx context.Context, host Host) error {
	return q.exec(ctx, `INSERT OR REPLACE INTO hosts (`+hostColumns+`) VALUES (?, ?, ?, ?, ?, ?)`, hostFields(&host)...)
}

// ForgetGPUs lets every host go on without the GPU that it was last seen with.
func (q Queries) ForgetGPUs(ctx context.Context) error {
	hosts, err := q.Hosts(ctx)
	for _, host := range hosts {
		delete(host.Facts, bench.FactGPU)
		if err := q.SaveHost(ctx, host); err != nil {
			return err
		}
	}
	return err
}

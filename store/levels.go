package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
)

// Level is a new point, with the series that it belongs to.
type Level struct {
	// Series needs no ID. An empty Baseline leaves the stored baseline, anchor
	// and distance as they are.
	Series Series
	bench.Estimate
	// Base is the baseline commit's level in the same night, and StdErr the
	// standard error of the log of either. Only nights have them.
	Base, StdErr *float64
}

const (
	pointColumns = `series_id, at, run_id, value, low, high, base_value, std_err`
	// seriesID is cheaper than having the ID returned when the series is saved.
	seriesID = `(SELECT id FROM series WHERE suite = ?1 AND name = ?2 AND unit = ?3 AND hardware = ?4)`
)

// AddLevels adds a run's points, creating series as needed. Call it within a
// transaction.
func (q Queries) AddLevels(ctx context.Context, run int64, at time.Time, levels []Level) error {
	w, err := q.newPointWriter(ctx, `INSERT OR REPLACE INTO points (`+pointColumns+`) VALUES (`+seriesID+`, ?, ?, ?, ?, ?, ?, ?)`)
	if err != nil {
		return err
	}
	defer w.close()
	for _, l := range levels {
		if err := w.write(ctx, l.Series, at.UnixMilli(), run, l.Value, l.Low, l.High, l.Base, l.StdErr); err != nil {
			return err
		}
	}
	return nil
}

// pointWriter saves one series after another, each with its new points.
type pointWriter struct{ saveSeries, addPoints *sql.Stmt }

// newPointWriter takes a statement whose first parameters are those of seriesID.
func (q Queries) newPointWriter(ctx context.Context, addPoints string) (w pointWriter, err error) {
	// Once a night has described a series, only a night changes that.
	w.saveSeries, err = q.db.PrepareContext(ctx, `INSERT INTO series (`+seriesColumns+`) VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET better = excluded.better, exact = excluded.exact, twin = excluded.twin,
			baseline = excluded.baseline, anchor = excluded.anchor, distance = excluded.distance, distance_variance = excluded.distance_variance
		WHERE excluded.baseline != '' OR baseline = ''`)
	if err != nil {
		return w, err
	}
	if w.addPoints, err = q.db.PrepareContext(ctx, addPoints); err != nil {
		w.saveSeries.Close()
	}
	return w, err
}

// write takes the statement's other parameters.
func (w pointWriter) write(ctx context.Context, series Series, points ...any) error {
	// The driver starts a goroutine for each statement that can be cancelled;
	// the transaction watches the context anyway.
	ctx = context.WithoutCancel(ctx)
	if _, err := w.saveSeries.ExecContext(ctx, seriesFields(&series)[1:]...); err != nil {
		return err
	}
	_, err := w.addPoints.ExecContext(ctx, append([]any{series.Suite, series.Name, series.Unit, series.Hardware}, points...)...)
	return err
}

func (w pointWriter) close() {
	w.saveSeries.Close()
	w.addPoints.Close()
}

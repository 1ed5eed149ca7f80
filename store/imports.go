package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
)

// Import is one run's results, measured elsewhere.
type Import struct {
	Suite, Hardware, Commit string
	// Fingerprint is the same whenever the same results are imported.
	Fingerprint  string
	At           time.Time
	Observations []Observation
}

// Observation is an imported point. It has no interval, however many samples it took.
type Observation struct {
	*bench.Metric
	Value float64
}

// importedRun is an Import that has its row in runs.
type importedRun struct {
	Import
	id int64
}

// runsPerInsert spreads the cost of a statement over many points.
const runsPerInsert = 100

// AddImports stores each run unless it is stored already, and reports which were
// new. It stores all of those or none.
func (s *Store) AddImports(ctx context.Context, imports []Import) (added []bool, err error) {
	// Checking a point's run and series costs half as much again as storing it, and
	// both IDs come from this very transaction.
	unchecked, err := connect(s.dir, false)
	if err != nil {
		return nil, err
	}
	defer unchecked.Close()
	err = transact(ctx, unchecked, func(tx Queries) error {
		added, err = tx.addImports(ctx, imports)
		return err
	})
	return added, err
}

func (q Queries) addImports(ctx context.Context, imports []Import) (added []bool, err error) {
	var runs []importedRun
	for _, results := range imports {
		id, err := first(collect(ctx, q, itself[int64], `INSERT INTO runs (suite, kind, state, commit_sha, fingerprint, queued_at, started_at, finished_at)
			VALUES (?1, 'import', 'done', ?2, ?3, ?4, ?4, ?4) ON CONFLICT DO NOTHING RETURNING id`,
			results.Suite, results.Commit, results.Fingerprint, millis{&results.At}))
		if added = append(added, err == nil); err == nil {
			runs = append(runs, importedRun{results, id})
		} else if !errors.Is(err, ErrNotFound) {
			return nil, err
		}
	}
	if err := q.separateVersions(ctx, runs); err != nil {
		return nil, err
	}
	for some := range slices.Chunk(runs, runsPerInsert) {
		if err := q.addObservations(ctx, some); err != nil {
			return nil, err
		}
	}
	return added, nil
}

// addObservations writes series by series, which is the table's own order. Each
// parameter costs a call into C, so the runs stand in the statement's text, and
// a point takes only its value. Where a run has none, NOT NULL drops the row.
func (q Queries) addObservations(ctx context.Context, runs []importedRun) error {
	rows := make([]string, len(runs))
	for i, run := range runs {
		rows[i] = fmt.Sprintf(`(%d, %d, ?)`, run.At.UnixMilli(), run.id)
	}
	w, err := q.newPointWriter(ctx, `INSERT OR IGNORE INTO points (`+pointColumns+`)
		SELECT `+seriesID+`, column1, column2, column3, column3, column3, NULL, NULL FROM (VALUES `+strings.Join(rows, ", ")+`)`)
	if err != nil {
		return err
	}
	defer w.close()
	values := make([]any, len(runs))
	for _, series := range bySeries(runs) {
		clear(values)
		for _, p := range series.points {
			values[p.run] = p.value
		}
		if err := w.write(ctx, Series{Suite: series.suite, Metric: *series.latest, Hardware: series.hardware}, values...); err != nil {
			return err
		}
	}
	return nil
}

// importedSeries is what some runs hold of one series.
type importedSeries struct {
	suite, hardware string
	latest          *bench.Metric
	points          []importedPoint
}

type importedPoint struct {
	run   int // its index among those runs
	value float64
}

func bySeries(runs []importedRun) (all []*importedSeries) {
	index := map[[2]string]map[bench.Key]*importedSeries{}
	for i, run := range runs {
		host := [2]string{run.Suite, run.Hardware}
		if index[host] == nil {
			index[host] = make(map[bench.Key]*importedSeries, len(run.Observations))
		}
		byKey := index[host]
		for _, o := range run.Observations {
			series := byKey[o.Key]
			if series == nil {
				series = &importedSeries{suite: run.Suite, hardware: run.Hardware}
				byKey[o.Key], all = series, append(all, series)
			}
			series.latest, series.points = o.Metric, append(series.points, importedPoint{i, o.Value})
		}
	}
	return all
}

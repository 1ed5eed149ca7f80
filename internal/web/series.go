package web

import (
	"context"
	"errors"
	"math"
	"net/http"
	"slices"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/finding"
	"github.com/perfbot/perfbot/store"
)

const (
	trendPoints   = 40
	defaultPoints = 2000
	maxPoints     = 20000
)

type seriesHead struct {
	ID    int64  `json:"id"`
	Suite string `json:"suite"`
	bench.Metric
	Hardware   string `json:"hardware"`
	NullDriver bool   `json:"null_driver"`
	Baseline   string `json:"baseline,omitempty"`
	Anchor     string `json:"anchor,omitempty"`
}

func headOf(s store.Series) seriesHead {
	return seriesHead{s.ID, s.Suite, s.Metric, s.Hardware, nullDriver(s.Hardware), s.Baseline, s.Anchor}
}

type seriesRow struct {
	seriesHead
	Latest *bench.Point `json:"latest,omitempty"`
	// Trend has the latest values, oldest first.
	Trend []float64 `json:"trend"`
}

func (s *server) seriesList(r *http.Request) (list[seriesRow], error) {
	q := queryOf(r)
	words, window := q.words(), q.window()
	if q.err != nil {
		return list[seriesRow]{}, q.err
	}
	found, total, err := s.Store.SearchSeries(r.Context(), q.Get("suite"), words, window)
	rows := make([]seriesRow, len(found))
	for i, series := range found {
		points, err := s.Store.Points(r.Context(), series.ID, trendPoints)
		if err != nil {
			return list[seriesRow]{}, err
		}
		rows[i] = seriesRow{seriesHead: headOf(series), Trend: make([]float64, len(points))}
		for j := range points {
			rows[i].Trend[j], rows[i].Latest = points[j].Value, &points[j]
		}
	}
	return newList(q, rows, total), err
}

// seriesView is a stretch of one series' history.
type seriesView struct {
	seriesHead
	Points []point `json:"points"`
	// Total counts all points, and Older leads to those before this stretch.
	Total int    `json:"total"`
	Older string `json:"older,omitempty"`
	Marks []mark `json:"marks"`
	// Related are the twin, and the same benchmark in other units or on other hardware.
	Related []seriesHead `json:"related"`
}

type point struct {
	bench.Point
	// Twin is the twin's level in the same run.
	Twin *float64 `json:"twin,omitempty"`
}

// A mark places a finding on a history.
type mark struct {
	// Index is that of the first point after the change.
	Index   int        `json:"index"`
	Finding findingRow `json:"finding"`
}

func (s *server) series(r *http.Request) (v seriesView, err error) {
	series, err := s.Store.SeriesByID(r.Context(), pathID(r))
	if err != nil {
		return v, err
	}
	all, err := s.Store.Points(r.Context(), series.ID, -1)
	if err != nil {
		return v, err
	}
	q := queryOf(r)
	start, end := stretch(q, all)
	v = seriesView{seriesHead: headOf(series), Points: pointsOf(all[start:end]), Total: len(all), Marks: []mark{}, Related: []seriesHead{}}
	if start > 0 {
		q.Del("from")
		v.Older = q.With("to", all[start-1].Run)
	}
	findings, err := s.findingsOf(r.Context(), series)
	for _, f := range findings {
		if at := place(f.findingDigest, all); at >= start && at < end {
			v.Marks = append(v.Marks, mark{at - start, f})
		}
	}
	return v, errors.Join(q.err, err, s.addRelated(r.Context(), &v))
}

func pointsOf(plain []bench.Point) []point {
	points := make([]point, len(plain))
	for i := range plain {
		points[i].Point = plain[i]
	}
	return points
}

// stretch picks the points that the query asks for. Its ends are named by run,
// because times may be equal and a backfill shifts positions.
func stretch(q *query, points []bench.Point) (start, end int) {
	position := func(name string, fallback int) int {
		run := int64(q.number(name, 0, math.MaxInt))
		if run == 0 {
			return fallback
		}
		at := slices.IndexFunc(points, func(p bench.Point) bool { return p.Run == run })
		if at < 0 {
			q.err = refuse(http.StatusBadRequest, "%s: this series has no point from run %d", name, run)
			return fallback
		}
		return at
	}
	start, end = position("from", 0), position("to", len(points)-1)+1
	if start >= end && len(points) > 0 {
		q.err = refuse(http.StatusBadRequest, "from must not come after to")
	}
	return min(end, max(start, end-q.number("last", defaultPoints, maxPoints))), end
}

// findingsOf returns the findings that changed a series or its machine.
func (s *server) findingsOf(ctx context.Context, series store.Series) ([]findingRow, error) {
	rows, err := s.findingRows(ctx, func(h store.Heading) bool { return h.Suite == series.Suite && h.State != finding.Dismissed })
	hash := hashSeries(series.Key, series.Hardware)
	return slices.DeleteFunc(rows, func(f findingRow) bool {
		sameMachine := f.Kind == finding.Environment && f.hardware == series.Hardware
		return !sameMachine && !slices.Contains(f.series, hash)
	}), err
}

// place returns the first point at which a finding showed, or -1.
func place(d *findingDigest, points []bench.Point) int {
	if d.Kind == finding.Environment {
		return slices.IndexFunc(points, func(p bench.Point) bool { return p.Run == d.Run })
	}
	// Bisection may blame a commit that no night measured. The night that found it
	// is then the last one before the finding.
	for i, p := range points {
		if p.Time.After(d.FoundAt) {
			return i - 1
		} else if d.Bad != "" && p.Commit == d.Bad {
			return i
		}
	}
	return len(points) - 1
}

func (s *server) addRelated(ctx context.Context, v *seriesView) error {
	namesakes, err := s.Store.SeriesNamed(ctx, v.Suite, v.Name)
	for _, other := range namesakes {
		if other.ID != v.ID {
			v.Related = append(v.Related, headOf(other))
		}
	}
	if err != nil || v.Twin == "" {
		return err
	}
	twin, err := s.Store.SeriesOf(ctx, v.Suite, bench.Key{Name: v.Twin, Unit: v.Unit}, v.Hardware)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	v.Related = append(v.Related, headOf(twin))
	levels, err := s.Store.Levels(ctx, twin.ID)
	for i := range v.Points {
		if level, ok := levels[v.Points[i].Run]; ok {
			v.Points[i].Twin = &level
		}
	}
	return err
}

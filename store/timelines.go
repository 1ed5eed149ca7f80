package store

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/gob"
	"errors"
	"fmt"

	"github.com/perfbot/perfbot/internal/finding"
	"github.com/perfbot/perfbot/internal/timeline"
)

// gzipGob scans a gzipped gob value. Pair summaries hold NaN, which JSON cannot.
type gzipGob struct{ pointer any }

func (g gzipGob) Scan(column any) error {
	blob, _ := column.([]byte)
	if err := verify(blob); err != nil {
		return fmt.Errorf("%w (%w)", errDamagedValue, err)
	}
	reader, err := gzip.NewReader(bytes.NewReader(blob))
	if err != nil {
		return err
	}
	return gob.NewDecoder(reader).Decode(g.pointer)
}

// ListTimelines returns the timeline of each series of a suite that has one.
func (q Queries) ListTimelines(ctx context.Context, suite string) (map[finding.SeriesKey]*timeline.Timeline, error) {
	type row struct {
		key      finding.SeriesKey
		timeline timeline.Timeline
	}
	rows, err := collect(ctx, q, func(r *row) []any { return []any{&r.key.Name, &r.key.Unit, &r.key.Hardware, gzipGob{&r.timeline}} },
		`SELECT name, unit, hardware, timeline_gz FROM timelines JOIN series ON id = series_id WHERE suite = ?`, suite)
	timelines := make(map[finding.SeriesKey]*timeline.Timeline, len(rows))
	for index := range rows {
		timelines[rows[index].key] = &rows[index].timeline
	}
	return timelines, err
}

// SaveTimeline replaces the timeline of a stored series.
func (q Queries) SaveTimeline(ctx context.Context, suite string, key finding.SeriesKey, t *timeline.Timeline) error {
	if t.IsEmpty() {
		return q.exec(ctx, `DELETE FROM timelines WHERE series_id = `+seriesID, suite, key.Name, key.Unit, key.Hardware)
	}
	var blob bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&blob, gzip.BestSpeed) // fails only on an invalid level
	if err := errors.Join(gob.NewEncoder(writer).Encode(t), writer.Close()); err != nil {
		return err
	}
	return q.exec(ctx, `INSERT OR REPLACE INTO timelines SELECT id, ?5 FROM series WHERE id = `+seriesID, suite, key.Name, key.Unit, key.Hardware, blob.Bytes())
}

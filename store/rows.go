package store

import (
	"bytes"
	"compress/gzip"
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	jsonv2 "encoding/json/v2"
	"errors"
	"fmt"
	"sync"
	"time"
)

func (q Queries) exec(ctx context.Context, statement string, args ...any) error {
	_, err := q.db.ExecContext(ctx, statement, args...)
	return explain(err)
}

// collect runs a query and scans each row into the fields of a new T.
func collect[T any](ctx context.Context, q Queries, fields func(*T) []any, query string, args ...any) ([]T, error) {
	rows, err := q.db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, explain(err)
	}
	return scanAll(rows, fields)
}

func scanAll[T any](rows *sql.Rows, fields func(*T) []any) ([]T, error) {
	defer rows.Close()
	var all []T
	var item, blank T
	targets := fields(&item)
	for rows.Next() {
		if err := rows.Scan(targets...); errors.Is(err, errDamaged) {
			return nil, errors.Unwrap(err) // without the SQL that database/sql puts first
		} else if err != nil {
			return nil, err
		}
		all, item = append(all, item), blank
	}
	return all, explain(rows.Err())
}

// first narrows what collect returns to its first row, or ErrNotFound.
func first[T any](all []T, err error) (item T, _ error) {
	if err != nil {
		return item, err
	}
	if len(all) == 0 {
		return item, ErrNotFound
	}
	return all[0], nil
}

// itself scans a row of one column.
func itself[T any](value *T) []any { return []any{value} }

// millis stores a time as Unix milliseconds, and the zero time as 0. The
// driver's own text form does not sort across time zones.
type millis struct{ time *time.Time }

func (m millis) Value() (driver.Value, error) {
	if m.time.IsZero() {
		return int64(0), nil
	}
	return m.time.UnixMilli(), nil
}

func (m millis) Scan(column any) error {
	ms, ok := column.(int64)
	if !ok {
		return fmt.Errorf("a time is stored as %T", column)
	}
	if ms != 0 {
		*m.time = time.UnixMilli(ms).UTC()
	}
	return nil
}

// packed stores what it points to as gzipped JSON. NULL leaves it as it is.
type packed struct{ pointer any }

func (p packed) Value() (driver.Value, error) { return pack(p.pointer, gzip.BestSpeed) }

func pack(value any, level int) ([]byte, error) {
	var buffer bytes.Buffer
	zip, _ := gzip.NewWriterLevel(&buffer, level) // fails only on a bad level
	if err := json.NewEncoder(zip).Encode(value); err != nil {
		return nil, err
	}
	err := zip.Close()
	return buffer.Bytes(), err
}

// unzippers are reused because each is larger than most of what it reads.
var unzippers = sync.Pool{New: func() any { return new(gzip.Reader) }}

// inOnePass reads as encoding/json does, but without checking the whole text first.
var inOnePass = jsonv2.JoinOptions(json.DefaultOptionsV1(), json.ReportErrorsWithLegacySemantics(false))

func (p packed) Scan(column any) error {
	if column == nil {
		return nil
	}
	blob, _ := column.([]byte)
	unzip := unzippers.Get().(*gzip.Reader)
	defer unzippers.Put(unzip)
	err := unzip.Reset(bytes.NewReader(blob))
	if err == nil {
		err = jsonv2.UnmarshalRead(unzip, p.pointer, inOnePass) // to the end, where the checksum is
	}
	if err != nil {
		return fmt.Errorf("%w (%w; `perfbot doctor` names the row)", errDamagedValue, err)
	}
	return nil
}

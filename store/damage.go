package store

import (
	"compress/gzip"
	"context"
	"fmt"
	"log/slog"
	"time"
)

// errDamagedValue is the errDamaged of one value in an otherwise sound database.
var errDamagedValue = fmt.Errorf("%w", errDamaged)

// A DamagedValue is a stored value that failed its checksum, and was moved to the
// table damaged_values.
type DamagedValue struct {
	Table, Column string
	Row           int64
	FoundAt       time.Time
}

func (d DamagedValue) String() string {
	return fmt.Sprintf("%s in row %d of %s", d.Column, d.Row, d.Table)
}

// ListDamagedValues returns the values that were set aside since a time.
func (q Queries) ListDamagedValues(ctx context.Context, since time.Time) ([]DamagedValue, error) {
	return collect(ctx, q, func(d *DamagedValue) []any { return []any{&d.Table, &d.Column, &d.Row, millis{&d.FoundAt}} },
		`SELECT table_name, column_name, row_id, found_at FROM damaged_values WHERE found_at >= ? ORDER BY rowid`, millis{&since})
}

// setAsideDamagedValues moves every value that fails its checksum out of the way.
// Call it within a transaction.
func (q Queries) setAsideDamagedValues(ctx context.Context) error {
	columns, err := q.listGzipColumns(ctx)
	if err != nil {
		return err
	}
	var damaged []DamagedValue
	for _, c := range columns {
		err := q.forEachValue(ctx, c, func(row int64, blob []byte) {
			if verify(blob) != nil {
				damaged = append(damaged, DamagedValue{c.table, c.name, row, time.Now()})
			}
		})
		if err != nil {
			return err
		}
	}
	damagedCounts := map[string]int{}
	for _, d := range damaged {
		slog.Error("a damaged value was set aside in the table damaged_values", "value", d.String())
		damagedCounts[fmt.Sprint(d.Table, d.Row)]++
		statement := fmt.Sprintf(`INSERT INTO damaged_values SELECT ?, ?, rowid, ?, %q FROM %q WHERE rowid = ?`, d.Column, d.Table)
		if err := q.exec(ctx, statement, d.Table, d.Column, millis{&d.FoundAt}, d.Row); err != nil {
			return err
		}
	}
	for _, d := range damaged {
		if err := q.removeValue(ctx, d, damagedCounts[fmt.Sprint(d.Table, d.Row)]); err != nil {
			return err
		}
	}
	return nil
}

// removeValue keeps what it can of a row with damagedCount damaged values: a host
// keeps its baseline, and a finding is restored from its other copy.
func (q Queries) removeValue(ctx context.Context, d DamagedValue, damagedCount int) error {
	switch {
	case d.Table == "hosts":
		empty, _ := pack(struct{}{}, gzip.NoCompression)
		return q.exec(ctx, `UPDATE hosts SET facts_gz = ? WHERE rowid = ?`, empty, d.Row)
	case d.Table == "findings" && damagedCount == 1:
		return q.exec(ctx, `UPDATE findings SET body_gz = iif(?1, outline_gz, body_gz), outline_gz = iif(?1, outline_gz, body_gz) WHERE id = ?2`, d.Column == "body_gz", d.Row)
	}
	return q.exec(ctx, fmt.Sprintf(`DELETE FROM %q WHERE rowid = ?`, d.Table), d.Row)
}

func (q Queries) listGzipColumns(ctx context.Context) ([]column, error) {
	return collect(ctx, q, func(c *column) []any { return []any{&c.table, &c.name} },
		`SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table' AND c.name GLOB '*_gz'`)
}

func (q Queries) forEachValue(ctx context.Context, c column, visit func(row int64, blob []byte)) error {
	rows, err := q.db.QueryContext(ctx, fmt.Sprintf(`SELECT rowid, %q FROM %q`, c.name, c.table))
	if err != nil {
		return explain(err)
	}
	defer rows.Close()
	for rows.Next() {
		var row int64
		var blob []byte
		if err := rows.Scan(&row, &blob); err != nil {
			return err
		}
		visit(row, blob)
	}
	return explain(rows.Err())
}

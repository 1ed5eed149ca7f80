package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

// table keeps its rows and columns in the order in which they were filled.
type table struct {
	rows, columns []string
	cells         map[[2]string]string
	// next is where a new row goes: after the one filled last.
	next int
}

func (t *table) set(row, column, text string) {
	if t.cells == nil {
		t.cells = map[[2]string]string{}
	}
	if !slices.Contains(t.rows, row) {
		t.rows = slices.Insert(t.rows, t.next, row)
	}
	if !slices.Contains(t.columns, column) {
		t.columns = append(t.columns, column)
	}
	t.cells[[2]string{row, column}], t.next = text, slices.Index(t.rows, row)+1
}

func (t *table) print(w io.Writer) {
	if len(t.rows) == 0 {
		return
	}
	fmt.Fprintf(w, "| | %s |\n|---%s|\n", strings.Join(t.columns, " | "), strings.Repeat("|---", len(t.columns)))
	for _, row := range t.rows {
		fmt.Fprintf(w, "| %s |", row)
		for _, column := range t.columns {
			fmt.Fprintf(w, " %s |", t.cells[[2]string{row, column}])
		}
		fmt.Fprintln(w)
	}
}

// brief gives a time to two or three digits.
func brief(d time.Duration) string {
	switch ms := d.Seconds() * 1000; {
	case ms >= 10000:
		return fmt.Sprintf("%.1f s", d.Seconds())
	case ms >= 1000:
		return fmt.Sprintf("%.2f s", d.Seconds())
	case ms >= 10:
		return fmt.Sprintf("%.0f ms", ms)
	default:
		return fmt.Sprintf("%.2f ms", ms)
	}
}

func megabytes(bytes int64) string { return fmt.Sprintf("%.0f MB", float64(bytes)/1e6) }

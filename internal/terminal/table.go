package terminal

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode"
)

// table writes rows under a header, without the columns that no row fills.
func table(w io.Writer, header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	filled := make([]bool, len(header))
	for i := range header {
		filled[i] = slices.ContainsFunc(rows, func(row []string) bool { return row[i] != "" })
	}
	for _, row := range slices.Concat([][]string{header}, rows) {
		for i, cell := range row {
			if filled[i] {
				fmt.Fprint(columns, plain(cell), "\t")
			}
		}
		fmt.Fprintln(columns)
	}
	columns.Flush()
	for line := range strings.Lines(text.String()) {
		fmt.Fprintln(w, strings.TrimRight(line, " \n"))
	}
}

// plain keeps a name or subject from moving the cursor or breaking a line.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return line
}

// Tail returns the last lines of a child's output, each on a new, indented line.
func Tail(log string) string {
	var tail strings.Builder
	for line := range strings.Lines(strings.TrimSpace(log)) {
		tail.WriteString("\n    " + strings.TrimRight(plain(line), " "))
	}
	return tail.String()
}

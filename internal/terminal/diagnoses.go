package terminal

import (
	"io"

	"github.com/perfbot/perfbot/internal/bench"
)

// Diagnoses writes a line for each check.
func Diagnoses(w io.Writer, diagnoses []bench.Diagnosis) {
	var rows [][]string
	for _, d := range diagnoses {
		state := "ok"
		if d.Failed() {
			state = "FAILED"
		} else if !d.OK {
			state = "warning"
		}
		rows = append(rows, []string{state, d.Name, d.Detail})
	}
	table(w, []string{"State", "Check", "Detail"}, rows)
}

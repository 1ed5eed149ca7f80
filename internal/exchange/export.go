package exchange

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"io"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/finding"
	"github.com/perfbot/perfbot/internal/redact"
	"github.com/perfbot/perfbot/store"
)

// WriteLines writes a line of JSON for each item. It redacts string values before
// encoding, so a secret that equals a number or key leaves the line valid.
func WriteLines[T, Line any](w io.Writer, secrets *redact.Set, items []T, line func(T) (Line, error)) error {
	buffer := bufio.NewWriter(w)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	for _, item := range items {
		value, err := line(item)
		if err != nil {
			return err
		}
		redact.Fields(secrets, &value)
		if err := encoder.Encode(value); err != nil {
			return err
		}
	}
	return buffer.Flush()
}

type seriesLine struct {
	Suite string `json:"suite"`
	bench.Key
	Hardware string `json:"hardware"`
	// LowerIsBetter is null where the direction is unknown.
	LowerIsBetter *bool     `json:"lower_is_better"`
	Values        []float64 `json:"values"`
	Commits       []string  `json:"commits"`
}

// Export writes each series of a suite, or of all suites if it is empty.
func Export(ctx context.Context, w io.Writer, secrets *redact.Set, s *store.Store, suite string) error {
	all, err := s.Series(ctx, suite)
	if err != nil {
		return err
	}
	commits, err := s.Commits(ctx)
	if err != nil {
		return err
	}
	return WriteLines(w, secrets, all, func(series store.Series) (seriesLine, error) {
		line := seriesLine{Suite: series.Suite, Key: series.Key, Hardware: series.Hardware}
		if series.Better != bench.UnknownDirection {
			line.LowerIsBetter = new(series.Better == bench.LowerIsBetter)
		}
		values, err := s.Values(ctx, series.ID)
		for _, v := range values {
			// A run that ended while the export was being written is left out.
			if commit, known := commits[v.Run]; known {
				line.Values, line.Commits = append(line.Values, v.Value), append(line.Commits, commit)
			}
		}
		return line, cmp.Or(err, ctx.Err())
	})
}

type findingLine struct {
	ID         int64         `json:"id,omitempty"`
	Kind       finding.Kind  `json:"kind"`
	State      finding.State `json:"state"`
	Suite      string        `json:"suite"`
	Benchmarks []string      `json:"benchmarks"`
	Change     float64       `json:"change"`
	Commits    []string      `json:"commits"`
	Issue      *int          `json:"issue"`
	Hardware   string        `json:"hardware,omitempty"`
	Cause      string        `json:"cause,omitempty"`
}

// WriteFindings writes a line for each finding.
func WriteFindings(w io.Writer, secrets *redact.Set, findings []finding.Finding, issues map[int64]store.Issue) error {
	return WriteLines(w, secrets, findings, func(f finding.Finding) (findingLine, error) {
		line := findingLine{ID: f.ID, Kind: f.Kind, State: f.State, Suite: f.Suite,
			Benchmarks: f.Benchmarks(), Change: f.Size(), Commits: f.Commits(), Hardware: f.Facts.Hardware()}
		if issue, posted := issues[f.ID]; posted {
			line.Issue = &issue.Number
		}
		if f.Breakage != nil {
			line.Cause = f.Breakage.Cause
		}
		return line, nil
	})
}

type comparisonLine struct {
	bench.Key
	Verdict bench.Verdict `json:"verdict"`
	// The numbers are null where there is nothing to compare: none becomes 0.
	Change   *float64        `json:"change"`
	Low      *float64        `json:"low"`
	High     *float64        `json:"high"`
	Before   *float64        `json:"before"`
	After    *float64        `json:"after"`
	Overhead *bench.Overhead `json:"overhead,omitempty"`
	Pairs    int             `json:"pairs"`
	Hardware string          `json:"hardware"`
	Reason   string          `json:"reason,omitempty"`
}

// WriteComparisons writes a line for each metric of a report.
func WriteComparisons(w io.Writer, secrets *redact.Set, comparisons []bench.Comparison) error {
	return WriteLines(w, secrets, comparisons, func(c bench.Comparison) (comparisonLine, error) {
		line := comparisonLine{Key: c.Key, Verdict: c.Verdict, Overhead: c.Overhead, Pairs: c.Pairs, Hardware: c.Hardware, Reason: c.Reason}
		if c.Pairs > 0 {
			line.After = &c.After.Value
		}
		if c.Pairs > 0 && c.Verdict != bench.New {
			line.Before, line.Change, line.Low, line.High = &c.Before.Value, &c.Change.Value, &c.Change.Low, &c.Change.High
		}
		return line, nil
	})
}

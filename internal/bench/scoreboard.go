package bench

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Score is one binding's cost for one operation, in nanoseconds.
type Score struct {
	Operation string  `json:"operation"`
	Binding   string  `json:"binding"`
	Hardware  string  `json:"hardware"`
	Time      float64 `json:"time"`
	// Overhead is the time over the C twin that was timed in the same turns.
	Overhead   Estimate `json:"overhead"`
	OverBudget bool     `json:"over_budget,omitempty"`
}

// Scoreboard lines up every benchmark that has a twin, cheapest binding first
// within each operation. A binding is named by the brackets that end a
// benchmark's name, as in "launch [cupy]", or else by its suite.
func Scoreboard(reportsBySuite map[string]Report) []Score {
	var scores []Score
	for _, suite := range slices.Sorted(maps.Keys(reportsBySuite)) {
		for _, c := range reportsBySuite[suite].Comparisons {
			if c.Overhead == nil {
				continue
			}
			operation, binding := c.Name, suite
			if name, tag, _ := strings.CutLast(c.Name, " ["); name != "" && strings.HasSuffix(tag, "]") {
				operation, binding = name, strings.TrimSuffix(tag, "]")
			}
			scores = append(scores, Score{operation, binding, c.Hardware, c.After.Value, c.Overhead.After, c.Overhead.OverBudget()})
		}
	}
	slices.SortStableFunc(scores, func(a, b Score) int {
		return cmp.Or(cmp.Compare(a.Hardware, b.Hardware), cmp.Compare(a.Operation, b.Operation), cmp.Compare(a.Overhead.Value, b.Overhead.Value))
	})
	return scores
}

package render

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/finding"
)

// Status is what a suite's status issue is made from.
type Status struct {
	Night finding.Outcome
	Feed  finding.Feed
	// Links says in Markdown where each finding's issue is, or why it has none.
	Links map[int64]string
	// Dated is for a digest, which has an issue for each night.
	Dated bool
	// Now decides which mutes still hold.
	Now time.Time
}

// maxBindings is how many columns a scoreboard has room for.
const maxBindings = 6

type statusView struct {
	outcomeView
	Dated                         bool
	Open, Suspected, Improvements []listedFinding
	Mutes                         []finding.Mute
	Boards                        []board
}

type listedFinding struct {
	findingView
	Link string
}

// board is the scoreboard of one kind of hardware.
type board struct {
	Hardware string
	Bindings []string
	Rows     []boardRow
}

type boardRow struct {
	Operation string
	C         float64
	// Scores has an entry, perhaps nil, for each of the board's bindings.
	Scores []*bench.Score
}

// Status writes a suite's status issue.
func (r Renderer) Status(s Status) (Page, error) {
	v := statusView{outcomeView: newOutcomeView(s.Night), Dated: s.Dated, Boards: boards(s.Night, s.Feed.Nights)}
	for _, f := range slices.Backward(s.Feed.Findings) {
		listed := listedFinding{newFindingView(f, Origin{}), s.Links[f.ID]}
		switch {
		case f.Suite != r.Suite || f.State == finding.Dismissed:
		case f.Kind == finding.Improvement && f.State != finding.Suspected:
			v.Improvements = append(v.Improvements, listed)
		case f.State == finding.Suspected:
			v.Suspected = append(v.Suspected, listed)
		case f.State == finding.Open:
			v.Open = append(v.Open, listed)
		}
	}
	slices.SortStableFunc(v.Open, func(a, b listedFinding) int { return WorstFirst(a.Finding, b.Finding) })
	for _, mute := range s.Feed.Mutes {
		if mute.Suite == r.Suite && (mute.Until.IsZero() || mute.Until.After(s.Now)) {
			v.Mutes = append(v.Mutes, mute)
		}
	}
	return r.page("status", v)
}

// WorstFirst orders findings: breakage, which hides all else, then by size.
func WorstFirst(a, b finding.Finding) int {
	weight := func(f finding.Finding) float64 {
		if f.Kind == finding.Broken {
			return math.Inf(1)
		}
		return math.Abs(f.Size())
	}
	return cmp.Compare(weight(b), weight(a))
}

// Broken reports whether breakage is open, in which case the latest finished
// night may be long past.
func (v statusView) Broken() bool { return len(v.Open) > 0 && v.Open[0].Kind == finding.Broken }

// boards lines up the operations of one night with those of every suite.
func boards(own finding.Outcome, nights []finding.Outcome) []board {
	reports := map[string]bench.Report{}
	for _, night := range nights {
		reports[night.Run.Suite] = night.Report
	}
	rivals := map[[2]string][]bench.Score{}
	for _, score := range bench.Scoreboard(reports) {
		key := [2]string{score.Hardware, score.Operation}
		rivals[key] = append(rivals[key], score)
	}
	var all []board
	for _, score := range bench.Scoreboard(map[string]bench.Report{own.Run.Suite: own.Report}) {
		if len(all) == 0 || all[len(all)-1].Hardware != score.Hardware {
			all = append(all, board{Hardware: score.Hardware, Bindings: []string{score.Binding}})
		}
		key := [2]string{score.Hardware, score.Operation}
		if scores, unlisted := rivals[key]; unlisted {
			all[len(all)-1].add(score, scores)
			delete(rivals, key)
		}
	}
	for _, b := range all {
		for i := range b.Rows {
			b.Rows[i].Scores = b.Rows[i].Scores[:len(b.Bindings)]
		}
	}
	return all
}

func (b *board) add(own bench.Score, scores []bench.Score) {
	row := boardRow{own.Operation, own.Time - own.Overhead.Value, make([]*bench.Score, maxBindings)}
	for _, score := range scores {
		if !slices.Contains(b.Bindings, score.Binding) && len(b.Bindings) < maxBindings {
			b.Bindings = append(b.Bindings, score.Binding)
		}
		if column := slices.Index(b.Bindings, score.Binding); column >= 0 {
			row.Scores[column] = &score
		}
	}
	b.Rows = append(b.Rows, row)
}

package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/finding"
	"github.com/perfbot/perfbot/store"
)

var (
	findingKinds  = []string{"regression", "drift", "improvement", "environment", "broken"}
	findingStates = []string{"open", "suspected", "fixed", "accepted", "dismissed"}
)

func (s *server) findings(r *http.Request) (list[findingRow], error) {
	q := queryOf(r)
	suite, kind, state, words := q.Get("suite"), q.choice("kind", findingKinds), q.choice("state", findingStates), q.words()
	headings, err := s.headings(r.Context(), func(h store.Heading) bool {
		return cmp.Or(suite, h.Suite) == h.Suite && cmp.Or(finding.Kind(kind), h.Kind) == h.Kind && cmp.Or(finding.State(state), h.State) == h.State
	})
	if err != nil {
		return list[findingRow]{}, err
	}
	if len(words) == 0 {
		rows, err := s.rowsOf(r.Context(), pageOf(q, headings).Items)
		return newList(q, rows, len(headings)), errors.Join(q.err, err)
	}
	rows, err := s.searchFindings(r.Context(), headings, words)
	page := pageOf(q, rows)
	return page, errors.Join(q.err, err)
}

// searchFindings looks in a finding's title and culprit, and in the name of each
// benchmark that it changed.
func (s *server) searchFindings(ctx context.Context, headings []store.Heading, words []string) ([]findingRow, error) {
	series, err := s.Store.Series(ctx, "")
	if err != nil {
		return nil, err
	}
	named := map[uint64]bool{}
	for _, one := range series {
		if matches(words, one.Name) {
			named[hashSeries(one.Key, one.Hardware)] = true
		}
	}
	rows, err := s.rowsOf(ctx, headings)
	return slices.DeleteFunc(rows, func(f findingRow) bool {
		return !matches(words, f.Title, f.Bad, cmp.Or(f.Culprit, &bench.Commit{}).Subject) &&
			!slices.ContainsFunc(f.series, func(hash uint64) bool { return named[hash] })
	}), err
}

func confirmed(h store.Heading) bool {
	return h.State != finding.Suspected && h.State != finding.Dismissed
}

func slowdown(h store.Heading) bool {
	return confirmed(h) && (h.Kind == finding.Regression || h.Kind == finding.Drift)
}

func live(h store.Heading) bool { return finding.Finding{Kind: h.Kind, State: h.State}.Live() }

// title says in a line what was found.
func title(f finding.Finding) string {
	if f.Breakage != nil {
		return "Broken: " + f.Breakage.Cause
	}
	if len(f.Changes) == 0 {
		return "The environment changed"
	}
	top, direction := f.Changes[0], "faster"
	if top.Loss() > 0 {
		direction = "slower"
	}
	text := fmt.Sprintf("%s is %.1f%% %s", top.Name, 100*math.Abs(top.Change.Value), direction)
	if top.Unit != bench.Nanoseconds || top.Overhead != nil && top.Overhead.Decisive {
		text = fmt.Sprintf("%s went from %s to %s", top.Name, bench.FormatValue(top.Before.Value, top.Unit), bench.FormatValue(top.After.Value, top.Unit))
	}
	if others := len(f.Benchmarks()) - 1; others > 0 {
		text += fmt.Sprintf(", with %d more", others)
	}
	if f.Kind == finding.Environment {
		return "The machine changed: " + text
	}
	return text
}

// findingView is a finding with its evidence.
type findingView struct {
	findingRow
	Changes list[comparison] `json:"changes"`
	// Evidence is for the change that the query names, or else the largest.
	Evidence    *evidence          `json:"evidence,omitempty"`
	Culprits    []bench.Commit     `json:"culprits,omitempty"`
	Narrowing   bool               `json:"narrowing,omitempty"`
	Steps       []finding.Step     `json:"steps,omitempty"`
	Profile     *bench.ProfileDiff `json:"profile,omitempty"`
	Facts       bench.Facts        `json:"facts,omitempty"`
	FactChanges []bench.FactChange `json:"fact_changes,omitempty"`
	Breakage    *finding.Breakage  `json:"breakage,omitempty"`
	Notes       []string           `json:"notes,omitempty"`
	Events      []finding.Event    `json:"events"`
}

type evidence struct {
	finding.Change
	// Samples is empty once retention has dropped them.
	Samples []pair `json:"samples"`
}

// pair has the median of each of two processes.
type pair struct {
	Stage  string  `json:"stage"`
	Layout int     `json:"layout,omitempty"`
	Base   float64 `json:"base"`
	Head   float64 `json:"head"`
}

func (s *server) finding(r *http.Request) (v findingView, err error) {
	f, err := s.Store.Finding(r.Context(), pathID(r))
	if err != nil {
		return v, err
	}
	s.reader(r).screenFinding(&f)
	rows, err := s.withIssues(r.Context(), digestFinding(f))
	if err != nil {
		return v, err
	}
	v = findingView{findingRow: rows[0], Culprits: f.Culprits, Narrowing: f.Narrowing, Steps: f.Steps, Profile: f.Profile,
		Facts: f.Facts, FactChanges: f.FactChanges, Breakage: f.Breakage, Notes: f.Notes, Events: f.Events}
	q := queryOf(r)
	if len(f.Changes) > 0 {
		if v.Evidence, err = s.evidence(r.Context(), f, f.Changes[q.number("change", 1, len(f.Changes))-1]); err != nil {
			return v, err
		}
	}
	var shown []bench.Comparison
	for _, c := range pageOf(q, f.Changes).Items {
		shown = append(shown, c.Comparison)
	}
	changes, err := s.comparisons(r, f.Suite, shown)
	v.Changes = newList(q, changes, len(f.Changes))
	return v, errors.Join(q.err, err)
}

// evidence has the pairs that the verdict rests on: those that confirmed it, or
// the screen's if none did.
func (s *server) evidence(ctx context.Context, f finding.Finding, change finding.Change) (*evidence, error) {
	base := cmp.Or(change.Since, f.Good)
	jobs, err := s.Store.Confirmations(ctx, f.Run, base, f.Bad)
	pairs := pairsOf(jobs, change.Comparison)
	if err == nil && len(pairs) == 0 {
		jobs, err = s.Store.Jobs(ctx, f.Run, base, f.Bad)
		pairs = pairsOf(jobs, change.Comparison)
	}
	return &evidence{change, orEmpty(pairs)}, err
}

func pairsOf(jobs []store.Job, c bench.Comparison) (pairs []pair) {
	for _, job := range jobs {
		at := slices.IndexFunc(job.Measurement.Samples, func(s bench.Samples) bool { return s.Key == c.Key })
		if at < 0 || job.Measurement.Facts.Hardware() != c.Hardware {
			continue
		}
		for _, p := range job.Measurement.Samples[at].Pairs {
			if len(p.Base) > 0 && len(p.Head) > 0 {
				pairs = append(pairs, pair{job.Purpose, p.Layout, median(p.Base), median(p.Head)})
			}
		}
	}
	return pairs
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return sorted[(len(sorted)-1)/2]/2 + sorted[len(sorted)/2]/2
}

package fill

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/finding"
	"github.com/perfbot/perfbot/store"
)

// openFindings are the newest; the others are fixed or accepted.
const openFindings = 3

func (h History) addFindings(ctx context.Context, tx store.Queries, random *rand.Rand) error {
	for n := range h.Findings {
		f := h.finding(n, random)
		if err := tx.SaveFinding(ctx, &f); err != nil {
			return err
		}
		if err := h.addEvidence(ctx, tx, f, random); err != nil {
			return err
		}
		post := finding.Post{Destination: "github.com/acme/binding", Key: fmt.Sprint("finding/", f.ID), Finding: f.ID,
			Number: n + 1, URL: fmt.Sprint("https://github.com/acme/binding/issues/", n+1), Told: []byte("{}")}
		if err := tx.SavePost(ctx, post); err != nil {
			return err
		}
	}
	return nil
}

// addEvidence gives an open finding the samples that retention keeps for it.
func (h History) addEvidence(ctx context.Context, tx store.Queries, f finding.Finding, random *rand.Rand) error {
	if !f.Live() {
		return nil
	}
	save := func(purpose string, m bench.Measurement) error {
		return tx.SaveJob(ctx, store.Job{Run: f.Run, SpecHash: fmt.Sprint(purpose, f.ID), Purpose: purpose, Base: f.Good, Head: f.Bad, Measurement: m})
	}
	names := f.Benchmarks()
	changed := func(name string) bool { return slices.Contains(names, name) }
	return errors.Join(save("screen", h.measurement(4, everything, random)), save("confirm", h.measurement(20, changed, random)))
}

// finding makes up the nth regression. Most slow a few series, and one in
// twenty slows 100.
func (h History) finding(n int, random *rand.Rand) finding.Finding {
	night := (n + 1) * (h.Nights - 1) / h.Findings
	good, bad := h.commit(night-1), h.commit(night)
	f := finding.Finding{
		Suite: h.Suite, Kind: finding.Regression, Good: good.SHA, Bad: bad.SHA, Culprits: []bench.Commit{bad},
		Steps: []finding.Step{{Base: good.SHA, Head: bad.SHA, Outcome: "slower"}}, Profile: profile(random),
		Run: int64(night + 1), Facts: h.Facts, CheckedAt: bad.SHA,
	}
	operations, changes := h.Series/4, 1+n%5
	if n%20 == 10 {
		changes = 100
	}
	for k := range min(changes, operations) {
		c := finding.Change{Comparison: h.comparison((n*7+k)%operations*4, 0.1, random), Since: good.SHA}
		for past := max(0, night-29); past <= night && k < 3; past++ {
			c.History = append(c.History, bench.Point{Run: int64(past + 1), Commit: h.commit(past).SHA, Time: h.time(past), Estimate: c.Before})
		}
		f.Changes = append(f.Changes, c)
	}
	finding.SortChanges(f.Changes)
	f.Apply(finding.Event{Kind: finding.Confirm, At: bad.Time, Head: bad.SHA, Size: f.Size()})
	if n < h.Findings-openFindings {
		f.Apply(finding.Event{Kind: []finding.EventKind{finding.Fix, finding.Accept}[n%2], At: bad.Time, Head: bad.SHA})
	}
	return f
}

func profile(random *rand.Rand) *bench.ProfileDiff {
	var diff bench.ProfileDiff
	for i := range 100 {
		cost := bench.FunctionCost{Name: fmt.Sprint("binding.function", i), Before: random.Float64() / 50, After: random.Float64() / 50}
		if i < 10 {
			diff.Functions = append(diff.Functions, cost)
		}
		cost.Name = fmt.Sprintf("runtime.main;main.main;binding.(*Stream).operation%d;%s", i/10, cost.Name)
		diff.Stacks = append(diff.Stacks, cost)
	}
	return &diff
}

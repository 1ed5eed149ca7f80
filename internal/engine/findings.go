package engine

import (
	"context"
	"errors"

	"github.com/perfbot/perfbot/internal/finding"
	"github.com/perfbot/perfbot/store"
)

// An issue charts its largest changes over about a month.
const (
	chartedChanges = 3
	chartedPoints  = 30
)

// updateFindings loads a suite's findings into a reconciler, calls update, and saves
// those that it modified.
func updateFindings(ctx context.Context, tx store.Queries, r finding.Reconciler, update func(*finding.Reconciler) error) error {
	stored, err := tx.Outlines(ctx, r.Suite.Name, r.Now)
	if err != nil {
		return err
	}
	// The outline of a settled finding lacks its profile.
	outlineCulprits := map[int64]string{}
	for index, f := range stored {
		if r.Findings = append(r.Findings, &stored[index]); !f.Live() {
			outlineCulprits[f.ID] = f.Bad
		}
	}
	if err := update(&r); err != nil {
		return err
	}
	for _, f := range r.ListModified() {
		if bad, isOutline := outlineCulprits[f.ID]; isOutline && bad == f.Bad {
			whole, err := tx.Finding(ctx, f.ID)
			if f.Profile = whole.Profile; err != nil {
				return err
			}
		}
		if err := addHistories(ctx, tx, f); err != nil {
			return err
		}
		if err := tx.SaveFinding(ctx, f); err != nil {
			return err
		}
	}
	return nil
}

// addHistories gives the largest changes their latest points.
func addHistories(ctx context.Context, tx store.Queries, f *finding.Finding) error {
	for index := range f.Changes {
		change := &f.Changes[index]
		if change.History = nil; index >= chartedChanges {
			continue
		}
		series, err := tx.SeriesOf(ctx, f.Suite, change.Key, change.Hardware)
		if err == nil {
			change.History, err = tx.Points(ctx, series.ID, chartedPoints)
		}
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
	}
	return nil
}

// acceptLevels makes the present level of an accepted finding's series their reference.
func acceptLevels(ctx context.Context, tx store.Queries, f finding.Finding) error {
	if f.State != finding.Accepted || f.Kind != finding.Regression && f.Kind != finding.Drift {
		return nil
	}
	for _, change := range f.Changes {
		if err := tx.AnchorAtBaseline(ctx, f.Suite, change.Key, change.Hardware); err != nil {
			return err
		}
	}
	return nil
}

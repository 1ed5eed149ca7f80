package store

import (
	"context"
	"time"
)

// leap is how far ahead a run must be dated to be put down to a wrong clock. It
// also bounds how many days' dates are lost if the present clock is the wrong one.
const leap = 7 * 24 * time.Hour

// Redate moves the latest runs back to just before now if the clock leapt ahead
// for them and has since returned. Every later point would otherwise have to be
// dated after theirs. Call it within a transaction.
func (q Queries) Redate(ctx context.Context, now time.Time) error {
	// A clock that was merely set back leaves no run before it, or no wide gap.
	leapt, err := first(collect(ctx, q, itself[bool], `WITH ended AS (SELECT id, finished_at AS at FROM runs WHERE finished_at > 0 AND kind != 'import')
		SELECT coalesce(min(at) > ?1 + ?2 AND max(at) - min(at) < ?2 AND min(id) > (SELECT max(id) FROM ended WHERE at <= ?1), 0)
		FROM ended WHERE at > ?1`, millis{&now}, leap.Milliseconds()))
	if err != nil || !leapt {
		return err
	}
	const misdated, newTime = `(SELECT id FROM runs WHERE finished_at > ?1 AND kind != 'import')`, `?1 - 1 - (SELECT max(id) FROM runs)`
	for _, statement := range []string{
		`UPDATE points SET at = ` + newTime + ` + run_id WHERE at > ?1 AND run_id IN ` + misdated,
		`UPDATE runs SET queued_at = min(queued_at, ?1), started_at = min(started_at, ?1), finished_at = ?1 WHERE id IN ` + misdated,
		`UPDATE hosts SET measured_at = ?1 - 1 WHERE measured_at > ?1`,
	} {
		if err := q.exec(ctx, statement, millis{&now}); err != nil {
			return err
		}
	}
	return nil
}

// EndOfRunBefore returns when the run before the latest few ended, or ErrNotFound.
func (q Queries) EndOfRunBefore(ctx context.Context, latest int) (time.Time, error) {
	return first(collect(ctx, q, func(t *time.Time) []any { return []any{millis{t}} },
		`SELECT finished_at FROM runs WHERE finished_at > 0 AND kind != 'import' ORDER BY id DESC LIMIT 1 OFFSET ?`, latest))
}

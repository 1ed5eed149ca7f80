package store

import (
	"compress/gzip"
	"context"
	"slices"
	"time"

	"github.com/perfbot/perfbot/internal/finding"
)

// The ID comes last, so that it replaces whatever the body holds.
const findingColumns = `body_gz, id`

func findingFields(f *finding.Finding) []any { return []any{packed{f}, &f.ID} }

// Findings returns the findings of a suite, or of all if it is empty, oldest first.
func (q Queries) Findings(ctx context.Context, suite string) ([]finding.Finding, error) {
	return collect(ctx, q, findingFields, `SELECT `+findingColumns+` FROM findings WHERE ?1 IN ('', suite) ORDER BY id`, suite)
}

// Outlines is Findings, but those that were settled over a month ago come
// without their profile and histories, and so at a fraction of the cost.
func (q Queries) Outlines(ctx context.Context, suite string, now time.Time) ([]finding.Finding, error) {
	return collect(ctx, q, findingFields, `SELECT CASE WHEN settled_at BETWEEN 1 AND ?2 THEN outline_gz ELSE body_gz END, id
		FROM findings WHERE ?1 IN ('', suite) ORDER BY id`, suite, now.AddDate(0, -1, 0).UnixMilli())
}

// Finding returns one finding.
func (q Queries) Finding(ctx context.Context, id int64) (finding.Finding, error) {
	return first(collect(ctx, q, findingFields, `SELECT `+findingColumns+` FROM findings WHERE id = ?`, id))
}

// Outline returns one finding without its profile and histories.
func (q Queries) Outline(ctx context.Context, id int64) (finding.Finding, error) {
	return first(collect(context.WithoutCancel(ctx), q, findingFields, `SELECT outline_gz, id FROM findings WHERE id = ?`, id))
}

// nextFindingID passes over those of findings that were set aside, which may have issues.
const nextFindingID = `1 + max((SELECT coalesce(max(id), 0) FROM findings), (SELECT coalesce(max(row_id), 0) FROM damaged_values WHERE table_name = 'findings'))`

// SaveFinding stores a finding, and gives it an ID if it has none.
func (q Queries) SaveFinding(ctx context.Context, f *finding.Finding) error {
	var settledAt time.Time
	if !f.Live() && len(f.Events) > 0 {
		settledAt = f.Latest().At
	}
	outline := *f
	outline.Profile, outline.Changes = nil, slices.Clone(f.Changes)
	for i := range outline.Changes {
		outline.Changes[i].History = nil
	}
	// Outlines are small and read all at once, where inflating would take a third of the time.
	uncompressed, err := pack(&outline, gzip.NoCompression)
	if err != nil {
		return err
	}
	return q.db.QueryRowContext(ctx, `INSERT OR REPLACE INTO findings (id, suite, kind, state, run_id, settled_at, outline_gz, body_gz)
		VALUES (coalesce(nullif(?, 0), `+nextFindingID+`), ?, ?, ?, ?, ?, ?, ?) RETURNING id`,
		f.ID, f.Suite, f.Kind, f.State, f.Run, millis{&settledAt}, uncompressed, packed{f}).Scan(&f.ID)
}

func muteFields(m *finding.Mute) []any { return []any{&m.Suite, &m.Pattern, millis{&m.Until}} }

// Mutes returns the mutes that are in force.
func (q Queries) Mutes(ctx context.Context, now time.Time) ([]finding.Mute, error) {
	return collect(ctx, q, muteFields, `SELECT suite, pattern, until FROM mutes WHERE until = 0 OR until > ? ORDER BY suite, pattern`, millis{&now})
}

// SaveMute adds a mute, or replaces the one with the same pattern.
func (q Queries) SaveMute(ctx context.Context, mute finding.Mute) error {
	return q.exec(ctx, `INSERT OR REPLACE INTO mutes (suite, pattern, until) VALUES (?, ?, ?)`, muteFields(&mute)...)
}

// Unmute ends a suite's mute, or every suite's if it is empty.
func (q Queries) Unmute(ctx context.Context, suite, pattern string) error {
	_, err := first(collect(ctx, q, itself[string], `DELETE FROM mutes WHERE ? IN ('', suite) AND pattern = ? RETURNING suite`, suite, pattern))
	return err
}

// Feed returns all that is worth showing on GitHub, as of one moment.
func (s *Store) Feed(ctx context.Context, now time.Time) (feed finding.Feed, err error) {
	err = s.Transact(ctx, func(tx Queries) error {
		if feed.Findings, err = tx.Outlines(ctx, "", now); err != nil {
			return err
		}
		if feed.Nights, err = tx.LatestNights(ctx); err != nil {
			return err
		}
		if feed.Pulls, err = tx.LatestPulls(ctx, now.AddDate(0, -1, 0)); err != nil {
			return err
		}
		feed.Mutes, err = tx.Mutes(ctx, now)
		return err
	})
	return feed, err
}

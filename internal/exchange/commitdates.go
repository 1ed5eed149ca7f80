package exchange

import (
	"context"
	"errors"
	"time"

	"github.com/perfbot/perfbot/runner"
)

// CommitDates dates imported points so that they sort in commit order.
type CommitDates struct {
	workspace *runner.Workspace
	// dates are by full hash, and increase strictly along the first-parent history.
	dates map[string]time.Time
}

// LoadCommitDates reads the first-parent history of the workspace's tracked branch.
func LoadCommitDates(ctx context.Context, workspace *runner.Workspace, now time.Time) (*CommitDates, error) {
	hashes, err := workspace.FirstParents(ctx, "", workspace.Head())
	if err != nil {
		return nil, err
	}
	commits, err := workspace.Commits(ctx, hashes...)
	if err != nil {
		return nil, err
	}
	dates := make(map[string]time.Time, len(commits))
	previous := time.UnixMilli(0)
	for i, commit := range commits {
		// A rebase gives many commits the same second. Backfill adds the same offset,
		// so that its points and imported ones interleave correctly.
		date := commit.Time.Add(time.Duration((i+1)%1000) * time.Millisecond)
		if !date.After(previous) || commit.Time.After(now) { // a wrong clock
			date = previous.Add(time.Millisecond)
		}
		dates[commit.SHA], previous = date, date
	}
	return &CommitDates{workspace, dates}, nil
}

// GetDate returns the date for a full or abbreviated commit hash, or zero if the
// repository lacks that commit.
func (c *CommitDates) GetDate(ctx context.Context, hash string) (time.Time, error) {
	if date, found := c.dates[hash]; found {
		return date, nil
	}
	// With the suffix, Resolve does not query the remote for each unknown hash.
	fullHash, err := c.workspace.Resolve(ctx, hash+"^0")
	if errors.Is(err, runner.ErrUnknownRef) {
		c.dates[hash] = time.Time{}
		return time.Time{}, nil
	} else if err != nil {
		return time.Time{}, err
	}
	date, found := c.dates[fullHash]
	if !found {
		commits, err := c.workspace.Commits(ctx, fullHash)
		if err != nil {
			return time.Time{}, err
		}
		date = commits[0].Time
	}
	c.dates[hash] = date
	return date, nil
}

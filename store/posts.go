package store

import (
	"context"
	"errors"

	"github.com/perfbot/perfbot/internal/finding"
)

const postColumns = `destination, key, finding_id, number, url, told`

func postFields(p *finding.Post) []any {
	return []any{&p.Destination, &p.Key, &p.Finding, &p.Number, &p.URL, &p.Told}
}

// Posts returns what a destination was told, and the intents not yet carried out.
func (q Queries) Posts(ctx context.Context, destination string) ([]finding.Post, error) {
	return collect(ctx, q, postFields, `SELECT `+postColumns+` FROM posts WHERE destination = ? ORDER BY key`, destination)
}

// SavePost records an intent to post, or what was posted.
func (q Queries) SavePost(ctx context.Context, post finding.Post) error {
	return q.exec(ctx, `INSERT OR REPLACE INTO posts (`+postColumns+`) VALUES (?, ?, ?, ?, ?, ?)`, postFields(&post)...)
}

// Issue is where a finding was posted.
type Issue struct {
	Finding int64
	Number  int
	URL     string
}

// Issues returns the issue of each finding that has one. If a finding went to
// several repositories, the one written to last wins.
func (q Queries) Issues(ctx context.Context) (map[int64]Issue, error) {
	issues, err := collect(ctx, q, func(i *Issue) []any { return []any{&i.Finding, &i.Number, &i.URL} },
		`SELECT finding_id, number, url FROM posts WHERE finding_id != 0 AND number != 0 ORDER BY rowid`)
	byFinding := make(map[int64]Issue, len(issues))
	for _, issue := range issues {
		byFinding[issue.Finding] = issue
	}
	return byFinding, err
}

// Bookmark returns how far something has got, or "" if it has not begun.
func (q Queries) Bookmark(ctx context.Context, key string) (string, error) {
	value, err := first(collect(ctx, q, itself[string], `SELECT value FROM bookmarks WHERE key = ?`, key))
	if errors.Is(err, ErrNotFound) {
		return "", nil
	}
	return value, err
}

// SetBookmark records how far something has got.
func (q Queries) SetBookmark(ctx context.Context, key, value string) error {
	return q.exec(ctx, `INSERT OR REPLACE INTO bookmarks (key, value) VALUES (?, ?)`, key, value)
}

package notifier

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/perfbot/perfbot/internal/finding"
	"github.com/perfbot/perfbot/notifier/internal/api"
)

// Obey carries out a command and returns a short reply. Given the same ID
// again, it only returns that reply. A refusal is a reply, not an error.
type Obey = func(context.Context, finding.Command) (reply string, err error)

const (
	commentsCursor = "comments"
	issuesCursor   = "issues"
	// overlap is read again by each poll, since lists have lagged by minutes.
	overlap = 10 * time.Minute
)

// Poll reads new comments and closes, has them obeyed, and acknowledges each
// once. It does nothing when posts are files.
func (n *Notifier) Poll(ctx context.Context, feed finding.Feed, obey Obey) error {
	n.turn.Lock()
	defer n.turn.Unlock()
	if n.github == nil {
		return nil
	}
	x, err := n.newExchange(ctx, feed)
	if err != nil {
		return err
	}
	// An issue whose reply was lost may already have been answered.
	for _, f := range feed.Findings {
		if r := x.records.of(findingKey(f)); r.Number == 0 && r.mayExist() {
			x.stopped = !x.try(ctx, "looking for an issue", func() error { return x.findIssue(ctx, r, f.FoundAt()) })
		}
	}
	// Comments go first: "accept" and then a close is one decision, not two.
	x.pollComments(ctx, obey)
	x.pollCloses(ctx, obey)
	return errors.Join(x.failures...)
}

func (x *exchange) cursorKey(name string) string { return "github/" + name + "/" + x.destination() }

// cursor returns the time up to which everything has been dealt with. It starts
// at first contact, so that a new ledger obeys no old commands.
func (x *exchange) cursor(ctx context.Context, name string) (time.Time, error) {
	now := x.options.Now().UTC()
	saved, err := x.bookmarkOr(ctx, x.cursorKey(name), now.Format(time.RFC3339))
	if err != nil {
		return time.Time{}, err
	}
	cursor, err := time.Parse(time.RFC3339, saved)
	if err == nil && cursor.Sub(now) > clockSlack {
		// The clock was ahead at first contact, and no command would be read until then.
		return now, x.ledger.SetBookmark(ctx, x.cursorKey(name), now.Format(time.RFC3339))
	}
	return cursor, err
}

// advance moves a cursor to the newest time that GitHub itself gave.
func (x *exchange) advance(ctx context.Context, name string, from time.Time, seen []time.Time) {
	if newest := slices.MaxFunc(append(seen, from), time.Time.Compare); newest.After(from) {
		x.try(ctx, "saving how far GitHub was read", func() error {
			return x.ledger.SetBookmark(ctx, x.cursorKey(name), newest.UTC().Format(time.RFC3339))
		})
	}
}

func (x *exchange) pollComments(ctx context.Context, obey Obey) {
	var (
		from     time.Time
		comments []api.Comment
	)
	done := x.try(ctx, "reading comments", func() (err error) {
		if from, err = x.cursor(ctx, commentsCursor); err != nil {
			return err
		}
		comments, err = x.github.RecentComments(ctx, from.Add(-overlap))
		if outOfReach(err) && api.Status(err) != http.StatusForbidden {
			// If the repository itself is closed to us, reading its issues says so.
			return nil
		}
		return err
	})
	var seen []time.Time
	for _, c := range comments {
		done = x.try(ctx, fmt.Sprintf("answering a command on #%d", c.Number()), func() error { return x.answer(ctx, c, obey) }) && done
		seen = append(seen, c.UpdatedAt)
	}
	if done {
		x.advance(ctx, commentsCursor, from, seen)
	}
}

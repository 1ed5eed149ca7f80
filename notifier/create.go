package notifier

import (
	"context"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/perfbot/perfbot/notifier/internal/api"
)

// GitHub has no idempotency key. So every create is preceded by a look for the
// post's marker and by a saved intent, and a crash or a lost reply at any point
// leaves one post.

// clockSlack allows for a wrong clock when asking for issues since some time.
const clockSlack = 48 * time.Hour

// ours reports whether a post with one of our markers is by our account, since
// anyone can paste a marker. Where GitHub does not say who we are, the oldest
// post has to do: nobody knows the marker before that.
func (x *exchange) ours(ctx context.Context, author api.User) bool {
	login := x.github.Login(ctx)
	return login == "" || author.Login == "" || strings.EqualFold(login, author.Login)
}

// awaitIntent gives a create that another process has just tried time to show.
func (x *exchange) awaitIntent(ctx context.Context, r *record) error {
	if !r.Intent.IsZero() && x.options.Now().Sub(r.Intent) < time.Second {
		return x.github.Settle(ctx)
	}
	return nil
}

// withIntent saves the intent, then creates. A clear refusal withdraws it.
func (x *exchange) withIntent(ctx context.Context, r *record, create func() error) error {
	r.Intent = x.options.Now()
	if err := x.save(ctx, r); err != nil {
		return err
	}
	err := create()
	if err != nil && !api.Refused(err) && !api.Hopeless(err) {
		return err
	}
	r.Intent = time.Time{}
	if saveErr := x.save(ctx, r); saveErr != nil {
		return saveErr
	}
	return err
}

// findIssue looks for the record's issue by its marker, and adopts it.
func (x *exchange) findIssue(ctx context.Context, r *record, since time.Time) error {
	if err := x.awaitIntent(ctx, r); err != nil {
		return err
	}
	if !since.IsZero() {
		since = since.Add(-clockSlack)
	}
	issues, err := x.github.Issues(ctx, x.github.Login(ctx), since)
	if err != nil {
		return err
	}
	for _, issue := range issues {
		if x.marker(r.Key).in(issue.Body) && x.ours(ctx, issue.User) && (r.Number == 0 || issue.Number < r.Number) {
			r.Number, r.URL = issue.Number, issue.Page
		}
	}
	if r.Number == 0 && r.Intent.IsZero() {
		return nil
	}
	for _, issue := range issues {
		if err := x.closeDuplicate(ctx, issue); err != nil {
			return err
		}
	}
	r.Intent = time.Time{}
	return x.save(ctx, r)
}

func (x *exchange) createIssue(ctx context.Context, d draft, r *record) error {
	r.Night, r.Events, r.Turn = d.night, d.events, d.turn
	return x.withIntent(ctx, r, func() error {
		body, labels := x.marker(d.key).wrap(d.page), x.options.Labels
		issue, err := x.github.CreateIssue(ctx, d.page.Title, body, labels)
		if status := api.Status(err); len(labels) > 0 && (status == http.StatusUnprocessableEntity || status == http.StatusForbidden && api.Says(err, "label")) {
			issue, err = x.github.CreateIssue(ctx, d.page.Title, body, nil)
		}
		if err != nil {
			return err
		}
		if len(issue.Labels) < len(labels) {
			slog.Warn("GitHub dropped the labels; setting them takes push access", "issue", issue.Number)
		}
		slog.Info("opened an issue", "issue", issue.Number, "title", d.page.Title)
		r.Number, r.URL, r.Text = issue.Number, issue.Page, d.text()
		return nil
	})
}

// comment makes sure that the record's comment exists, unless the issue takes none.
func (x *exchange) comment(ctx context.Context, on api.Issue, r *record, text string) error {
	if r.Comment != 0 || r.Done {
		return nil
	}
	if err := x.awaitIntent(ctx, r); err != nil {
		return err
	}
	comments, err := x.github.Comments(ctx, on)
	if err != nil {
		return err
	}
	for _, c := range comments {
		if x.marker(r.Key).in(c.Body) && x.ours(ctx, c.User) {
			r.Comment, r.URL, r.Intent = c.ID, c.Page, time.Time{}
			return x.save(ctx, r)
		}
	}
	return x.withIntent(ctx, r, func() error {
		c, err := x.github.CreateComment(ctx, on, x.marker(r.Key).sign(text))
		if err == nil {
			r.Comment, r.URL, r.Text = c.ID, c.Page, digest(text)
		} else if api.CommentsClosed(err) || on.Locked && api.Status(err) == http.StatusForbidden {
			slog.Warn("left out a comment, since the issue takes none", "issue", on.Number)
			r.Done, err = true, nil
		}
		return err
	})
}

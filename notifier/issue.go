package notifier

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/google/go-github/v60/github"

	"github.com/perfbot/perfbot/notifier/internal/api"
	"github.com/perfbot/perfbot/notifier/internal/render"
)

// errGone means that an issue was deleted, or moved to where we may not follow.
var errGone = errors.New("the issue is gone")

// syncIssue brings one issue into line with its draft. It can be cut short and
// repeated at any point.
func (x *exchange) syncIssue(ctx context.Context, d draft) error {
	r := x.records.of(d.key)
	if !d.stale(r) {
		return nil
	}
	if r.Number == 0 {
		r.Finding, r.Suite = d.finding, d.suite
		if !r.mayExist() {
			// If the issue is found, the ledger is an old backup: its past is not news.
			r.Events, d.comment = d.events, ""
		}
		if err := x.findIssue(ctx, r, d.since); err != nil || r.Number == 0 && !d.create {
			return err
		}
		if r.Number == 0 {
			return x.createIssue(ctx, d, r)
		}
	}
	err := x.updateIssue(ctx, d, r)
	if !errors.Is(err, errGone) {
		return err
	}
	slog.Warn("an issue was deleted, or moved out of reach", "issue", r.Number)
	// Removing a finding's issue is somebody's decision. The status issue is
	// where that finding still shows, so it has to come back.
	if d.finding == 0 && d.create {
		r.Number, r.told = 0, told{Suite: d.suite}
		return x.createIssue(ctx, d, r)
	}
	r.Done = true
	return x.save(ctx, r)
}

// readIssue returns the record's issue as it is now.
func (x *exchange) readIssue(ctx context.Context, r *record) (api.Issue, error) {
	issue, err := x.github.Issue(ctx, r.Number)
	if api.IsIssueDeleted(err) {
		return api.Issue{}, errGone
	}
	if outOfReach(err) {
		return x.listedIssue(ctx, r)
	}
	return issue, err
}

// outOfReach reports whether the error may mean that one issue is gone. The
// same statuses come when the whole repository is closed to us.
func outOfReach(err error) bool {
	return api.Refused(err) && !api.Hopeless(err) && !api.Says(err, "disabled") && api.Status(err) != http.StatusUnprocessableEntity
}

// listedIssue settles that doubt: the issue is gone if the list works without it.
func (x *exchange) listedIssue(ctx context.Context, r *record) (api.Issue, error) {
	issues, err := x.github.Issues(ctx, "", time.Time{})
	if err != nil {
		return api.Issue{}, err
	}
	for _, issue := range issues {
		if issue.Number == r.Number {
			return issue, nil
		}
	}
	return api.Issue{}, errGone
}

func (x *exchange) updateIssue(ctx context.Context, d draft, r *record) error {
	issue, err := x.readIssue(ctx, r)
	if err != nil {
		return err
	}
	if issue.Page != "" {
		r.URL = issue.Page
	}
	byPerson, err := x.observe(ctx, r, issue)
	if err != nil {
		return err
	}
	switch {
	case byPerson && !issue.Closed():
		r.Closed, r.Turn = false, d.turn
	case byPerson && d.finding != 0:
		// Poll has not dealt with this close yet, so our news may be out of date.
		r.Unseen = true
		return x.save(ctx, r)
	case byPerson:
		r.Closed, r.ClosedAt, r.Turn = true, issue.ClosedAt, d.turn
	}
	err = x.writeIssue(ctx, d, r, issue)
	if api.IsIssueDeleted(err) {
		return errGone
	}
	if outOfReach(err) {
		if _, listErr := x.listedIssue(ctx, r); errors.Is(listErr, errGone) {
			return errGone
		}
	}
	return err
}

// observe works out what became of our last change of state, and reports
// whether a person has closed or reopened the issue since.
func (x *exchange) observe(ctx context.Context, r *record, issue api.Issue) (byPerson bool, err error) {
	closedAnew := issue.Closed() && (!r.Closed || !issue.ClosedAt.Equal(r.ClosedAt))
	if change := r.Setting; change != nil {
		switch {
		case change.Closed == issue.Closed():
			r.Closed, r.ClosedAt, r.Turn, closedAnew = issue.Closed(), issue.ClosedAt, change.Turn, false
		case closedAnew:
			// Our reopening worked, and was undone.
			r.Turn = change.Turn
		case change.Closed && change.TimesClosed >= 0:
			// Our close either failed or was undone; only the events can tell.
			times, err := x.github.TimesClosed(ctx, issue)
			if err != nil && !outOfReach(err) {
				return false, err
			}
			r.Closed = times > change.TimesClosed
		}
		r.Setting = nil
	}
	return closedAnew || r.Closed && !issue.Closed(), nil
}

// writeIssue comments first, so that a close or reopening never comes unexplained.
func (x *exchange) writeIssue(ctx context.Context, d draft, r *record, issue api.Issue) error {
	if d.comment != "" {
		if err := x.comment(ctx, issue, x.records.of(d.commentKey), d.comment); err != nil {
			return err
		}
	}
	edit := x.textEdit(d, issue)
	if closed := d.closeAs != ""; d.turn != r.Turn && closed != issue.Closed() {
		r.Setting = &stateChange{Closed: closed, Turn: d.turn, TimesClosed: -1}
		edit.State, edit.StateReason = new("open"), new("reopened")
		if closed {
			edit.State, edit.StateReason = new("closed"), &d.closeAs
			if times, err := x.github.TimesClosed(ctx, issue); err == nil {
				r.Setting.TimesClosed = times
			}
		}
		if err := x.save(ctx, r); err != nil {
			return err
		}
	}
	if edit != (github.IssueRequest{}) {
		edited, err := x.github.EditIssue(ctx, issue, edit)
		if err != nil {
			return err
		}
		if edit.State != nil {
			r.Closed, r.ClosedAt = edited.Closed(), edited.ClosedAt
		}
	}
	r.Text, r.Events, r.Turn, r.Setting = d.text(), d.events, d.turn, nil
	return x.save(ctx, r)
}

// textEdit changes no more of the title and body than is ours and out of date.
// Labels and assignees are never sent, since they would replace people's.
func (x *exchange) textEdit(d draft, issue api.Issue) (edit github.IssueRequest) {
	if d.page.Title == "" {
		return edit
	}
	old := render.Page{Title: issue.Title, Body: issue.Body}
	page, unedited := x.marker(d.key).revise(old, d.page)
	if !unedited && d.finding == 0 {
		page = x.marker(d.key).restart(old, d.page)
	}
	if len(page.Body) > maxBody {
		slog.Warn("an issue is not updated, since people's text leaves no room", "issue", issue.Number)
		return edit
	}
	if page.Title != old.Title {
		edit.Title = &page.Title
	}
	if page.Body != old.Body {
		edit.Body = &page.Body
	}
	return edit
}

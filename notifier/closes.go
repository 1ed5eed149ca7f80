package notifier

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/google/go-github/v60/github"

	"github.com/perfbot/perfbot/internal/finding"
	"github.com/perfbot/perfbot/notifier/internal/api"
)

// pollCloses deals with the issues that people have closed or reopened.
func (x *exchange) pollCloses(ctx context.Context, obey Obey) {
	var (
		from   time.Time
		issues []api.Issue
	)
	done := x.try(ctx, "reading issues", func() (err error) {
		if from, err = x.cursor(ctx, issuesCursor); err == nil {
			// Not by creator: the token may have changed hands since an issue was opened.
			issues, err = x.github.Issues(ctx, "", from.Add(-overlap))
		}
		return err
	})
	var seen []time.Time
	listed := map[int]api.Issue{}
	for _, issue := range issues {
		listed[issue.Number], seen = issue, append(seen, issue.UpdatedAt)
		done = x.try(ctx, "closing a duplicate", func() error { return x.closeDuplicate(ctx, issue) }) && done
	}
	for _, f := range x.feed.Findings {
		r := x.records.of(findingKey(f))
		issue, updated := listed[r.Number]
		moved := updated && (issue.Closed() != r.Closed || issue.Closed() && !issue.ClosedAt.Equal(r.ClosedAt))
		if !r.Done && (moved || r.Unseen) {
			done = x.try(ctx, fmt.Sprintf("reading #%d", r.Number), func() error { return x.readClose(ctx, f, r, obey) }) && done
		}
	}
	if done {
		x.advance(ctx, issuesCursor, from, seen)
	}
}

func (x *exchange) readClose(ctx context.Context, f finding.Finding, r *record, obey Obey) error {
	issue, err := x.readIssue(ctx, r)
	if errors.Is(err, errGone) {
		r.Done = true
		return x.save(ctx, r)
	}
	if err != nil {
		return err
	}
	byPerson, err := x.observe(ctx, r, issue)
	if err != nil {
		return err
	}
	if byPerson {
		// What a person did outranks a change of state that was still to be sent,
		// but not one that came after a first attempt at this close.
		id, turn := closeID(r, issue), lastOf(f.Events, stateEvents...)+1
		again := issue.Closed() && r.Answered != nil && r.Answered.ID == x.commandID(id)
		if again {
			turn = r.Turn
		}
		// The close of a settled finding asks for nothing, unless it is what settled it.
		if issue.Closed() && (f.State == finding.Open || again) {
			if err := x.obeyClose(ctx, f, r, issue, obey); err != nil {
				return err
			}
		}
		r.Closed, r.ClosedAt, r.Turn = issue.Closed(), issue.ClosedAt, turn
	}
	r.Unseen = false
	return x.save(ctx, r)
}

// closeID has the turn, to tell apart closes that GitHub gave the same time or none.
func closeID(r *record, issue api.Issue) string {
	return fmt.Sprintf("close/%d/%d/%d", r.Number, issue.ClosedAt.Unix(), r.Turn)
}

func (x *exchange) obeyClose(ctx context.Context, f finding.Finding, r *record, issue api.Issue, obey Obey) error {
	id := closeID(r, issue)
	command := finding.Command{ID: x.commandID(id), Verb: finding.VerbClose, By: issue.ClosedBy.Login, Finding: f.ID, Suite: f.Suite}
	// Neither claims a fix, so there is nothing to check and no reason to reopen.
	switch issue.StateReason {
	case "not_planned":
		command.Verb, command.Reason = finding.VerbAccept, "closed as not planned"
	case "duplicate":
		command.Verb, command.Reason = finding.VerbAccept, "closed as a duplicate"
	}
	reply, err := x.obey(ctx, r, command, obey)
	if err != nil {
		return err
	}
	return x.acknowledge(ctx, issue, x.records.of("reply/"+id), reply)
}

// closeDuplicate mends what no client can prevent: a create that a proxy
// repeated, or one that lists hid for longer than perfbot waited.
func (x *exchange) closeDuplicate(ctx context.Context, issue api.Issue) error {
	if issue.Closed() || !strings.HasPrefix(issue.Body, markerStart) || !strings.HasSuffix(issue.Body, "-->") || x.issueRecord(issue.Number) != nil {
		return nil
	}
	for key, r := range x.records {
		// Where authors cannot be told apart, a younger copy may be a person's.
		if r.Number != 0 && x.marker(key).in(issue.Body) && x.ours(ctx, issue.User) && (issue.Number < r.Number || x.github.Login(ctx) != "") {
			_, err := x.github.EditIssue(ctx, issue, github.IssueRequest{
				Body: new(fmt.Sprintf("Duplicate of #%d.", r.Number)), State: new("closed"), StateReason: new("not_planned"),
			})
			return err
		}
	}
	return nil
}

package api

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"time"

	"github.com/google/go-github/v60/github"
)

// User is an account.
type User struct{ Login string }

// Issue has only the fields that perfbot reads, so that an oddity in any other
// cannot make a successful write look like a failure.
type Issue struct {
	Number      int
	Title, Body string
	State       string
	StateReason string `json:"state_reason"`
	Locked      bool
	User        User
	Labels      []json.RawMessage
	Page        string    `json:"html_url"`
	UpdatedAt   time.Time `json:"updated_at"`
	ClosedAt    time.Time `json:"closed_at"`
	// ClosedBy is absent from lists.
	ClosedBy    User      `json:"closed_by"`
	PullRequest *struct{} `json:"pull_request"`
	// location is where a rename or transfer led.
	location string
}

// Closed reports whether the issue is closed.
func (i Issue) Closed() bool { return i.State == "closed" }

// Comment is a comment on an issue or pull request.
type Comment struct {
	ID        int64
	Body      string
	User      User
	Page      string    `json:"html_url"`
	IssueURL  string    `json:"issue_url"`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
}

// IsEdited allows one second, by which GitHub's two timestamps can differ on a
// comment that was never edited.
func (c Comment) IsEdited() bool { return c.UpdatedAt.Sub(c.CreatedAt) > time.Second }

// Number is that of the issue or pull request commented on.
func (c Comment) Number() int {
	number, _ := strconv.Atoi(path.Base(c.IssueURL))
	return number
}

func (c *Client) issuePath(issue Issue) string {
	if issue.location != "" {
		return issue.location
	}
	return c.path("/issues/%d", issue.Number)
}

// Issues lists the issues updated since then, oldest first, without pull
// requests. The creator may be empty.
func (c *Client) Issues(ctx context.Context, creator string, since time.Time) ([]Issue, error) {
	query := url.Values{"state": {"all"}, "direction": {"asc"}}
	if creator != "" {
		query.Set("creator", creator)
	}
	all, err := list[Issue](ctx, c, c.path("/issues"), query, since)
	var issues []Issue
	for _, issue := range all {
		if issue.PullRequest == nil {
			issues = append(issues, issue)
		}
	}
	return issues, err
}

// Issue reads an issue, following a rename or transfer.
func (c *Client) Issue(ctx context.Context, number int) (Issue, error) {
	issue, response, err := c.callIssue(ctx, http.MethodGet, c.path("/issues/%d", number), nil)
	if err == nil {
		issue.location = response.Request.URL.String()
	}
	return issue, err
}

// CreateIssue opens an issue.
func (c *Client) CreateIssue(ctx context.Context, title, body string, labels []string) (Issue, error) {
	request := github.IssueRequest{Title: &title, Body: &body}
	if len(labels) > 0 {
		request.Labels = &labels
	}
	issue, _, err := c.callIssue(ctx, http.MethodPost, c.path("/issues"), request)
	return issue, err
}

// EditIssue changes the fields that are set.
func (c *Client) EditIssue(ctx context.Context, issue Issue, edit github.IssueRequest) (Issue, error) {
	edited, _, err := c.callIssue(ctx, http.MethodPatch, c.issuePath(issue), edit)
	return edited, err
}

func (c *Client) callIssue(ctx context.Context, method, path string, body any) (Issue, *github.Response, error) {
	var issue Issue
	response, err := c.call(ctx, method, path, body, &issue)
	if err == nil && issue.Number == 0 {
		err = emptyReply(response)
	}
	return issue, response, err
}

// TimesClosed counts how often an issue has been closed.
func (c *Client) TimesClosed(ctx context.Context, issue Issue) (int, error) {
	events, err := list[struct{ Event string }](ctx, c, c.issuePath(issue)+"/events", url.Values{}, time.Time{})
	n := 0
	for _, e := range events {
		if e.Event == "closed" {
			n++
		}
	}
	return n, err
}

// Comments lists the comments on one issue or pull request.
func (c *Client) Comments(ctx context.Context, on Issue) ([]Comment, error) {
	return list[Comment](ctx, c, c.issuePath(on)+"/comments", url.Values{}, time.Time{})
}

// RecentComments lists the repository's comments updated since then, oldest first.
func (c *Client) RecentComments(ctx context.Context, since time.Time) ([]Comment, error) {
	return list[Comment](ctx, c, c.path("/issues/comments"), url.Values{"sort": {"created"}, "direction": {"asc"}}, since)
}

// CreateComment comments on an issue or pull request.
func (c *Client) CreateComment(ctx context.Context, on Issue, body string) (Comment, error) {
	return c.callComment(ctx, http.MethodPost, c.issuePath(on)+"/comments", body)
}

// EditComment replaces a comment's text.
func (c *Client) EditComment(ctx context.Context, id int64, body string) error {
	_, err := c.callComment(ctx, http.MethodPatch, c.path("/issues/comments/%d", id), body)
	return err
}

func (c *Client) callComment(ctx context.Context, method, path, body string) (Comment, error) {
	var comment Comment
	response, err := c.call(ctx, method, path, github.IssueComment{Body: &body}, &comment)
	if err == nil && comment.ID == 0 {
		err = emptyReply(response)
	}
	return comment, err
}

// IsIssueDeleted reports whether err says that an issue was deleted. Disabled
// issues and a retired API version have status 410 too, with other messages.
func IsIssueDeleted(err error) bool { return Status(err) == http.StatusGone && Says(err, "deleted") }

// CommentsClosed reports whether the error says that the issue takes no more
// comments: it is locked, or has all 2,500.
func CommentsClosed(err error) bool {
	return Status(err) == http.StatusForbidden && (Says(err, "locked") || Says(err, "commenting is disabled"))
}

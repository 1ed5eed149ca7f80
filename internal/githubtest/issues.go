package githubtest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"
	"unicode/utf8"
)

const (
	maxTitle = 256
	maxBody  = 65_536
	maxLabel = 50
)

// Issue is an issue as it stands.
type Issue struct {
	Number              int
	Title, Body, Author string
	Labels, Assignees   []string
	// State is "open" or "closed".
	State, StateReason  string
	Locked, Transferred bool
	// Comments are oldest first.
	Comments []Comment

	created, updated, closed time.Time
	closedBy                 string
	events                   []string
	deleted, hidden          bool
	pull                     *Pull
}

func (s *Server) pageOf(i *Issue) string {
	repo, kind := s.repo, "issues"
	if i.Transferred {
		repo = elsewhere
	}
	if i.pull != nil {
		kind = "pull"
	}
	return fmt.Sprintf("%s%s/%s/%d", s.URL, repo, kind, i.Number)
}

func (s *Server) issueJSON(i *Issue) object {
	labels := []object{}
	for _, name := range i.Labels {
		labels = append(labels, object{"name": name})
	}
	o := object{
		"id": i.Number, "number": i.Number, "title": i.Title, "body": i.Body, "user": user(i.Author), "labels": labels,
		"state": i.State, "state_reason": nil, "locked": i.Locked, "html_url": s.pageOf(i),
		"created_at": i.created, "updated_at": i.updated, "closed_at": nil,
	}
	if i.StateReason != "" {
		o["state_reason"] = i.StateReason
	}
	if i.State == "closed" {
		o["closed_at"] = i.closed
	}
	if i.pull != nil {
		o["pull_request"] = object{"html_url": s.pageOf(i)}
	}
	return o
}

// updatedSince applies a list's "since", which is about updates.
func updatedSince(r *http.Request, updated time.Time) bool {
	since, err := time.Parse(time.RFC3339, r.URL.Query().Get("since"))
	return err != nil || !updated.Before(since)
}

func (s *Server) listIssues(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	state := cmp.Or(query.Get("state"), "open")
	var items []object
	for _, i := range s.issues {
		absent := i.deleted || i.Transferred || s.settings.IssuesDisabled && i.pull == nil || s.now().Sub(i.created) < s.settings.ListLag
		if !absent && (state == "all" || state == i.State) && cmp.Or(query.Get("creator"), i.Author) == i.Author && updatedSince(r, i.updated) {
			items = append(items, s.issueJSON(i))
		}
	}
	if query.Get("direction") != "asc" {
		slices.Reverse(items)
	}
	s.page(w, r, items)
}

func (s *Server) getIssue(w http.ResponseWriter, _ *http.Request, i *Issue) {
	o := s.issueJSON(i)
	if i.closedBy != "" {
		o["closed_by"] = user(i.closedBy)
	}
	answer(w, http.StatusOK, o)
}

type issueRequest struct {
	Title, Body, State *string
	StateReason        string `json:"state_reason"`
	Labels, Assignees  *[]string
}

// fits checks a field's length in characters. A blank one is refused but is no
// violation, since that is how a permission is probed.
func (s *Server) fits(w http.ResponseWriter, r *http.Request, field, text string, least, most int) bool {
	switch n := utf8.RuneCountInString(text); {
	case n < least:
		invalid(w, field, "missing_field", "cannot be blank")
	case n > most:
		s.violate(r, fmt.Sprintf("%s has %d characters", field, n))
		invalid(w, field, "custom", fmt.Sprintf("%s is too long (maximum is %d characters)", field, most))
	default:
		return true
	}
	return false
}

// apply changes an issue as the request asks, unless the result is invalid.
func (s *Server) apply(w http.ResponseWriter, r *http.Request, issue *Issue) bool {
	var request issueRequest
	if !s.decode(w, r, &request) {
		return false
	}
	i := *issue
	i.Title, i.Body = *cmp.Or(request.Title, &i.Title), *cmp.Or(request.Body, &i.Body)
	if !s.settings.NoPush {
		i.Labels, i.Assignees = *cmp.Or(request.Labels, &i.Labels), *cmp.Or(request.Assignees, &i.Assignees)
	}
	if !s.fits(w, r, "title", i.Title, 1, maxTitle) || !s.fits(w, r, "body", i.Body, 0, maxBody) ||
		slices.ContainsFunc(i.Labels, func(label string) bool { return !s.fits(w, r, "name", label, 1, maxLabel) }) {
		return false
	}
	*issue = i
	s.setState(issue, *cmp.Or(request.State, &i.State), request.StateReason, s.account(r))
	return true
}

// setState ignores the reason unless the state changes, as GitHub does.
func (s *Server) setState(i *Issue, state, reason, by string) {
	i.updated = s.now()
	switch state {
	case i.State:
	case "closed":
		i.StateReason, i.closedBy, i.closed = cmp.Or(reason, "completed"), by, s.after(i.closed)
		i.events = append(i.events, "closed")
	default:
		i.StateReason, i.events = "reopened", append(i.events, "reopened")
	}
	i.State = state
}

// after is now, or later if need be: people in a test act faster than real ones.
func (s *Server) after(earlier time.Time) time.Time {
	if s.now().After(earlier) {
		return s.now()
	}
	return earlier.Add(time.Second)
}

func (s *Server) newIssue(author string) *Issue {
	return &Issue{Number: len(s.issues) + 1, Author: author, State: "open", created: s.now(), updated: s.now()}
}

func (s *Server) createIssue(w http.ResponseWriter, r *http.Request) {
	if s.settings.IssuesDisabled {
		refuse(w, http.StatusGone, "Issues are disabled for this repo")
	} else if issue := s.newIssue(s.account(r)); s.apply(w, r, issue) {
		s.issues = append(s.issues, issue)
		answer(w, http.StatusCreated, s.issueJSON(issue))
	}
}

func (s *Server) editIssue(w http.ResponseWriter, r *http.Request, issue *Issue) {
	if s.apply(w, r, issue) {
		s.getIssue(w, r, issue)
	}
}

func (s *Server) listEvents(w http.ResponseWriter, r *http.Request, issue *Issue) {
	var items []object
	for _, event := range issue.events {
		items = append(items, object{"event": event})
	}
	s.page(w, r, items)
}

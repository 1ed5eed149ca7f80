package githubtest

import (
	"fmt"
	"net/http"
	"strconv"
	"time"
)

const maxComments = 2500

// Comment is a comment on an issue or pull request.
type Comment struct {
	ID           int64
	Author, Body string

	issue            *Issue
	created, updated time.Time
	deleted          bool
}

func (s *Server) commentJSON(c *Comment) object {
	return object{
		"id": c.ID, "body": c.Body, "user": user(c.Author), "created_at": c.created, "updated_at": c.updated,
		// A commenter's association is no permission, so everyone gets a grand one.
		"author_association": "MEMBER",
		"html_url":           fmt.Sprintf("%s#issuecomment-%d", s.pageOf(c.issue), c.ID),
		"issue_url":          fmt.Sprintf("%srepos/%s/issues/%d", s.URL, s.repo, c.issue.Number),
	}
}

func (s *Server) commentsOn(issue *Issue) []Comment {
	var comments []Comment
	for _, c := range s.comments {
		if c.issue == issue && !c.deleted {
			comments = append(comments, *c)
		}
	}
	return comments
}

// listComments lists the whole repository's if the issue is nil.
func (s *Server) listComments(w http.ResponseWriter, r *http.Request, issue *Issue) {
	var items []object
	for _, c := range s.comments {
		wanted := c.issue == issue || issue == nil && !c.issue.deleted && !c.issue.Transferred
		if wanted && !c.deleted && updatedSince(r, c.updated) {
			items = append(items, s.commentJSON(c))
		}
	}
	s.page(w, r, items)
}

func (s *Server) addComment(issue *Issue, author, body string) *Comment {
	// On GitHub, the timestamps of a new comment are sometimes a second apart. Here they always are.
	c := &Comment{ID: int64(len(s.comments) + 1), Author: author, Body: body, issue: issue, created: s.now().Add(-time.Second), updated: s.now()}
	s.comments, issue.updated = append(s.comments, c), s.now()
	return c
}

func (s *Server) createComment(w http.ResponseWriter, r *http.Request, issue *Issue) {
	permission := "issues=write"
	if issue.pull != nil {
		permission = "pull_requests=write"
	}
	var request struct{ Body string }
	switch {
	case !s.permit(w, r, permission) || !s.decode(w, r, &request):
	case issue.Locked:
		refuse(w, http.StatusForbidden, "Unable to create comment because issue is locked.")
	case len(s.commentsOn(issue)) >= maxComments:
		refuse(w, http.StatusForbidden, "Commenting is disabled on issues with more than 2500 comments")
	case s.fits(w, r, "body", request.Body, 1, maxBody):
		answer(w, http.StatusCreated, s.commentJSON(s.addComment(issue, s.account(r), request.Body)))
	}
}

func (s *Server) editComment(w http.ResponseWriter, r *http.Request) {
	id, _ := strconv.Atoi(r.PathValue("id"))
	if id < 1 || id > len(s.comments) || s.comments[id-1].deleted {
		refuse(w, http.StatusNotFound, "Not Found")
		return
	}
	var request struct{ Body string }
	if c := s.comments[id-1]; s.decode(w, r, &request) && s.fits(w, r, "body", request.Body, 1, maxBody) {
		c.Body, c.updated = request.Body, s.after(c.updated)
		answer(w, http.StatusOK, s.commentJSON(c))
	}
}

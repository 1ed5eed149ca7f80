package githubtest

import "slices"

// What a test can see, and what people can do. A number or ID that does not
// exist is a mistake in the test, and panics.

// Issues returns the issues, oldest first, without pull requests or deleted ones.
func (s *Server) Issues() []Issue {
	defer s.lock()()
	var issues []Issue
	for _, i := range s.issues {
		if i.pull == nil && !i.deleted {
			issues = append(issues, s.snapshot(i))
		}
	}
	return issues
}

// Issue returns one issue or pull request.
func (s *Server) Issue(number int) Issue {
	defer s.lock()()
	return s.snapshot(s.issues[number-1])
}

func (s *Server) snapshot(i *Issue) Issue {
	issue := *i
	issue.Labels, issue.Assignees, issue.Comments = slices.Clone(i.Labels), slices.Clone(i.Assignees), s.commentsOn(i)
	return issue
}

// Statuses returns every status that was set on a commit, oldest first.
func (s *Server) Statuses(sha string) []Status {
	defer s.lock()()
	return slices.DeleteFunc(slices.Clone(s.statuses), func(status Status) bool { return status.SHA != sha })
}

// SetPermission gives an account "admin", "write" or "read", the default.
func (s *Server) SetPermission(login, permission string) {
	defer s.lock()()
	s.access[login] = permission
}

// OpenIssue opens a person's issue, and returns its number.
func (s *Server) OpenIssue(author, title, body string) int {
	defer s.lock()()
	issue := s.newIssue(author)
	issue.Title, issue.Body, s.issues = title, body, append(s.issues, issue)
	return issue.Number
}

// AddPull opens a pull request, and returns its number.
func (s *Server) AddPull(pull Pull) int {
	defer s.lock()()
	issue := s.newIssue(pull.Author)
	issue.Title, issue.pull, s.issues = "A pull request", &pull, append(s.issues, issue)
	return issue.Number
}

// Comment adds a person's comment, and returns its ID.
func (s *Server) Comment(number int, author, body string) int64 {
	defer s.lock()()
	return s.addComment(s.issues[number-1], author, body).ID
}

// EditComment replaces a comment's text.
func (s *Server) EditComment(id int64, body string) {
	defer s.lock()()
	c := s.comments[id-1]
	c.Body, c.updated = body, s.after(c.updated)
}

// DeleteComment deletes a comment.
func (s *Server) DeleteComment(id int64) {
	defer s.lock()()
	s.comments[id-1].deleted = true
}

// EditIssue changes an issue's title, body, labels, assignees or lock.
func (s *Server) EditIssue(number int, edit func(*Issue)) {
	defer s.lock()()
	edit(s.issues[number-1])
	s.issues[number-1].updated = s.now()
}

// CloseIssue closes an issue as "completed", "not_planned" or "duplicate".
func (s *Server) CloseIssue(number int, by, reason string) {
	defer s.lock()()
	s.setState(s.issues[number-1], "closed", reason, by)
}

// ReopenIssue reopens an issue.
func (s *Server) ReopenIssue(number int) {
	defer s.lock()()
	s.setState(s.issues[number-1], "open", "", "")
}

// DeleteIssue deletes an issue.
func (s *Server) DeleteIssue(number int) {
	s.EditIssue(number, func(i *Issue) { i.deleted = true })
}

// TransferIssue moves an issue to another repository, which the token may or
// may not see.
func (s *Server) TransferIssue(number int, visible bool) {
	s.EditIssue(number, func(i *Issue) { i.Transferred, i.hidden = true, !visible })
}

// Rename renames the repository. Its old name redirects.
func (s *Server) Rename(repo string) {
	defer s.lock()()
	s.repo, s.oldNames = repo, append(s.oldNames, s.repo)
}

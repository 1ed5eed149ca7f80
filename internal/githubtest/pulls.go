package githubtest

import (
	"net/http"
	"slices"
	"strings"
)

const (
	maxDescription = 140
	maxStatuses    = 1000
)

// Pull describes a pull request.
type Pull struct {
	Author string
	// Head is a SHA, and Base a branch.
	Head, Base string
	// Merged means that Head has landed on Base.
	Merged bool
}

// Status is a commit status.
type Status struct{ SHA, State, Context, Description string }

func (s *Server) pullJSON(i *Issue) object {
	o := object{
		"number": i.Number, "state": i.State, "user": user(i.Author), "html_url": s.pageOf(i), "merged_at": nil,
		"head": object{"sha": i.pull.Head}, "base": object{"ref": i.pull.Base},
	}
	if i.pull.Merged {
		o["merged_at"] = i.created
	}
	return o
}

func (s *Server) getPull(w http.ResponseWriter, _ *http.Request, issue *Issue) {
	if issue.pull == nil {
		refuse(w, http.StatusNotFound, "Not Found")
		return
	}
	answer(w, http.StatusOK, s.pullJSON(issue))
}

// listPulls lists those of one commit, if the path names one.
func (s *Server) listPulls(w http.ResponseWriter, r *http.Request) {
	var items []object
	for _, i := range slices.Backward(s.issues) {
		if sha := r.PathValue("sha"); i.pull != nil && (sha == "" || sha == i.pull.Head) {
			items = append(items, s.pullJSON(i))
		}
	}
	s.page(w, r, items)
}

func (s *Server) createStatus(w http.ResponseWriter, r *http.Request) {
	var status Status
	if !s.decode(w, r, &status) {
		return
	}
	status.SHA = r.PathValue("sha")
	earlier := 0
	for _, old := range s.statuses {
		if old.SHA == status.SHA && strings.EqualFold(old.Context, status.Context) {
			earlier++
		}
	}
	switch {
	case s.settings.NoPush:
		refuse(w, http.StatusNotFound, "Not Found")
	case len(status.SHA) < 40 || strings.Trim(status.SHA, "0") == "":
		refuse(w, http.StatusUnprocessableEntity, "No commit found for SHA: "+status.SHA)
	case strings.ContainsFunc(status.Description, func(r rune) bool { return r > 0xffff }):
		s.violate(r, "4-byte Unicode in a description")
		invalid(w, "description", "custom", "description doesn't accept 4-byte Unicode")
	case earlier >= maxStatuses:
		invalid(w, "", "custom", "This SHA and context has reached the maximum number of statuses.")
	case s.fits(w, r, "description", status.Description, 0, maxDescription):
		s.statuses = append(s.statuses, status)
		answer(w, http.StatusCreated, object{"id": len(s.statuses), "state": status.State})
	}
}

func (s *Server) getRepository(w http.ResponseWriter, _ *http.Request) {
	owner, _, _ := strings.Cut(s.repo, "/")
	answer(w, http.StatusOK, object{
		"id": 1, "full_name": s.repo, "owner": user(owner), "archived": s.settings.Archived,
		"has_issues": !s.settings.IssuesDisabled, "permissions": object{"pull": true, "push": !s.settings.NoPush},
	})
}

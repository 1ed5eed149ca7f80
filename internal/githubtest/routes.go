package githubtest

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

const (
	// byID is where redirects and page links lead.
	byID = "/repositories/1"
	// elsewhere is the repository that issues are transferred to.
	elsewhere = "other/place"
)

func (s *Server) newRoutes() *http.ServeMux {
	mux := http.NewServeMux()
	basic := func(pattern, permission string, handler http.HandlerFunc) {
		mux.HandleFunc(strings.Replace(pattern, "~", "/repos/{owner}/{name}", 1), func(w http.ResponseWriter, r *http.Request) {
			if s.permit(w, r, permission) {
				handler(w, r)
			}
		})
	}
	full := func(pattern, permission string, handler http.HandlerFunc) {
		basic(pattern, permission, func(w http.ResponseWriter, r *http.Request) {
			if s.settings.Simple {
				refuse(w, http.StatusNotFound, "Not Found")
				return
			}
			handler(w, r)
		})
	}
	basic("GET ~/issues", "issues=read", s.listIssues)
	basic("POST ~/issues", "issues=write", s.createIssue)
	basic("PATCH ~/issues/{number}", "issues=write", s.onIssue(s.editIssue))
	basic("GET ~/issues/{number}/comments", "issues=read", s.onIssue(s.listComments))
	basic("POST ~/issues/{number}/comments", "", s.onIssue(s.createComment))
	basic("PATCH ~/issues/comments/{id}", "issues=write", s.editComment)
	full("GET ~/issues/{number}", "issues=read", s.onIssue(s.getIssue))
	full("GET ~/issues/{number}/events", "issues=read", s.onIssue(s.listEvents))
	full("GET ~/issues/comments", "issues=read", func(w http.ResponseWriter, r *http.Request) { s.listComments(w, r, nil) })
	full("GET ~", "metadata=read", s.getRepository)
	full("GET ~/collaborators/{login}/permission", "metadata=read", s.getPermission)
	full("GET ~/pulls", "pull_requests=read", s.listPulls)
	full("GET ~/pulls/{number}", "pull_requests=read", s.onIssue(s.getPull))
	full("GET ~/commits/{sha}/pulls", "pull_requests=read", s.listPulls)
	full("POST ~/statuses/{sha}", "statuses=write", s.createStatus)
	full("GET /user", "", s.getUser)
	full("GET /app", "", func(w http.ResponseWriter, _ *http.Request) { answer(w, http.StatusOK, object{"slug": appSlug}) })
	full("GET ~/installation", "", func(w http.ResponseWriter, _ *http.Request) { answer(w, http.StatusOK, object{"id": 7}) })
	full("POST /app/installations/7/access_tokens", "", s.mintToken)
	return mux
}

func (s *Server) handle(w http.ResponseWriter, r *http.Request) {
	if s.settings.VersionRetired {
		refuse(w, http.StatusGone, "This API version is no longer supported")
		return
	}
	if s.account(r) == "" {
		refuse(w, http.StatusUnauthorized, "Bad credentials")
		return
	}
	if !s.admit(w, r) {
		return
	}
	for _, old := range s.oldNames {
		if rest, renamed := strings.CutPrefix(r.URL.Path+"/", "/repos/"+old+"/"); renamed {
			s.redirect(w, r, strings.TrimSuffix(byID+"/"+rest, "/"))
			return
		}
	}
	if rest, ok := strings.CutPrefix(r.URL.Path, byID); ok {
		r.URL.Path = "/repos/" + s.repo + rest
	}
	if err := s.spec.check(r); err != nil {
		s.violate(r, err)
		refuse(w, http.StatusUnprocessableEntity, "Invalid request")
		return
	}
	if _, pattern := s.routes.Handler(r); pattern == "" {
		s.violate(r, "no such operation")
	}
	s.routes.ServeHTTP(w, r)
}

func (s *Server) redirect(w http.ResponseWriter, r *http.Request, path string) {
	status := http.StatusTemporaryRedirect
	if r.Method == http.MethodGet {
		status = http.StatusMovedPermanently
	}
	w.Header().Set("Location", strings.TrimSuffix(s.http.URL+path+"?"+r.URL.RawQuery, "?"))
	refuse(w, status, "Moved Permanently")
}

func repoOf(r *http.Request) string { return r.PathValue("owner") + "/" + r.PathValue("name") }

func (s *Server) permit(w http.ResponseWriter, r *http.Request, permission string) bool {
	repo := repoOf(r)
	// Other repositories are public: anyone may ask where their commits came from.
	known := repo == "/" || strings.EqualFold(repo, s.repo) || repo == elsewhere || strings.HasSuffix(r.Pattern, "{sha}/pulls")
	switch {
	case !known:
		refuse(w, http.StatusNotFound, "Not Found")
	case slices.Contains(s.settings.Denied, permission):
		w.Header().Set("X-Accepted-GitHub-Permissions", permission)
		refuse(w, http.StatusForbidden, "Resource not accessible by personal access token")
	case s.settings.Archived && r.Method != http.MethodGet && repo != "/":
		refuse(w, http.StatusForbidden, "Repository was archived so is read-only.")
	default:
		return true
	}
	return false
}

// onIssue finds the issue or pull request that a path names.
func (s *Server) onIssue(handler func(http.ResponseWriter, *http.Request, *Issue)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		number, _ := strconv.Atoi(r.PathValue("number"))
		if number < 1 || number > len(s.issues) {
			refuse(w, http.StatusNotFound, "Not Found")
			return
		}
		switch issue := s.issues[number-1]; {
		case s.settings.IssuesDisabled && issue.pull == nil:
			refuse(w, http.StatusGone, "Issues are disabled for this repo")
		case issue.deleted:
			refuse(w, http.StatusGone, "This issue was deleted")
		case issue.hidden:
			refuse(w, http.StatusNotFound, "Not Found")
		case issue.Transferred && repoOf(r) != elsewhere:
			// Even a write gets 301, which a careless client repeats as a GET.
			w.Header().Set("Location", fmt.Sprintf("%srepos/%s/issues/%d", s.URL, elsewhere, number))
			refuse(w, http.StatusMovedPermanently, "Moved Permanently")
		default:
			handler(w, r, issue)
		}
	}
}

// page answers with one page of a list. Its link has a cursor and no page number.
func (s *Server) page(w http.ResponseWriter, r *http.Request, items []object) {
	query := r.URL.Query()
	size, err := strconv.Atoi(query.Get("per_page"))
	if err != nil || size < 1 {
		size = 30
	}
	if size = min(size, 100); s.settings.PageSize > 0 {
		size = min(size, s.settings.PageSize)
	}
	start, _ := strconv.Atoi(query.Get("after"))
	items = items[min(max(start, 0), len(items)):]
	if len(items) > size {
		query.Set("after", strconv.Itoa(start+size))
		path := strings.Replace(r.URL.Path, "/repos/"+s.repo, byID, 1)
		w.Header().Set("Link", fmt.Sprintf(`<%s%s?%s>; rel="next"`, s.http.URL, path, query.Encode()))
	}
	answer(w, http.StatusOK, append([]object{}, items[:min(size, len(items))]...))
}

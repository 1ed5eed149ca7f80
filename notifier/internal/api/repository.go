package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/google/go-github/v60/github"
)

// Pull is a pull request.
type Pull struct {
	Number   int
	User     User
	MergedAt time.Time `json:"merged_at"`
	Base     struct{ Ref string }
}

// Pull reads a pull request.
func (c *Client) Pull(ctx context.Context, number int) (Pull, error) {
	var pull Pull
	response, err := c.call(ctx, http.MethodGet, c.path("/pulls/%d", number), nil, &pull)
	if err == nil && pull.Number == 0 {
		err = emptyReply(response)
	}
	return pull, err
}

// MergedBy returns the pull request that brought a commit into a repository on
// this server, or the zero Pull.
func (c *Client) MergedBy(ctx context.Context, repo, sha string) (Pull, error) {
	pulls, err := list[Pull](ctx, c, fmt.Sprintf("repos/%s/commits/%s/pulls", repo, url.PathEscape(sha)), url.Values{}, time.Time{})
	for _, pull := range pulls {
		if !pull.MergedAt.IsZero() {
			return pull, nil
		}
	}
	return Pull{}, err
}

// SomePull returns the number of any pull request, or 0 if there is none.
func (c *Client) SomePull(ctx context.Context) (int, error) {
	var pulls []Pull
	if err := c.get(ctx, c.path("/pulls?state=all&per_page=1"), &pulls); err != nil || len(pulls) == 0 {
		return 0, err
	}
	return pulls[0].Number, nil
}

// SetStatus sets a commit status. Repeating it does no harm.
func (c *Client) SetStatus(ctx context.Context, sha string, status github.RepoStatus) error {
	_, err := c.call(ctx, http.MethodPost, c.path("/statuses/%s", url.PathEscape(sha)), status, nil)
	return err
}

// ErrPermissionLookupForbidden means that perfbot's account may not look up
// other accounts' access, as with the Read role.
var ErrPermissionLookupForbidden = errors.New("commands need perfbot's account to have the Write role")

// CanWrite reports whether an account has write access. A comment's
// author_association cannot tell.
func (c *Client) CanWrite(ctx context.Context, login string) (bool, error) {
	var access struct{ Permission string }
	response, err := c.call(ctx, http.MethodGet, c.path("/collaborators/%s/permission", url.PathEscape(login)), nil, &access)
	if Status(err) == http.StatusNotFound {
		return false, nil
	}
	if Status(err) == http.StatusForbidden && !Hopeless(err) {
		return false, fmt.Errorf("%w: %w", ErrPermissionLookupForbidden, err)
	}
	if err == nil && access.Permission == "" {
		err = emptyReply(response)
	}
	return access.Permission == "admin" || access.Permission == "write", err
}

// Repository is what decides whether issues can be posted at all.
type Repository struct {
	FullName  string `json:"full_name"`
	Archived  bool
	HasIssues bool `json:"has_issues"`
	Owner     User
}

// Repository reads the repository's settings.
func (c *Client) Repository(ctx context.Context) (Repository, error) {
	var repository Repository
	err := c.get(ctx, c.path(""), &repository)
	return repository, err
}

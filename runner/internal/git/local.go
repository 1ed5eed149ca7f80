package git

import (
	"context"
	"slices"
	"strings"
)

// LocalCheckout is a user's working tree, which perfbot only reads.
type LocalCheckout struct {
	directory string
	// repository is the working tree's own git directory, which holds its HEAD.
	repository Mirror
}

// FindLocalCheckout returns the working tree that contains directory, or nil if
// there is none or it is not a clone of m's repository.
func (m Mirror) FindLocalCheckout(ctx context.Context, directory string) (*LocalCheckout, error) {
	gitDirectory, err := Remote{}.git(ctx, directory, "", "rev-parse", "--absolute-git-dir")
	if err != nil {
		if strings.Contains(err.Error(), "not a git repository") {
			return nil, nil
		}
		return nil, err
	}
	checkout := &LocalCheckout{directory, Mirror{Dir: gitDirectory}}
	// A shallow clone may share no commit with the mirror, and a fork's clone no URL.
	if checkout.hasRemote(ctx, m.URL) {
		return checkout, nil
	}
	roots, err := checkout.repository.run(ctx, "rev-list", "--max-parents=0", "--all")
	if err != nil {
		return nil, err
	}
	shared, err := m.Present(ctx, strings.Fields(roots))
	if len(shared) == 0 {
		return nil, err
	}
	return checkout, err
}

func (c *LocalCheckout) hasRemote(ctx context.Context, url string) bool {
	normalize := func(url string) string {
		return strings.TrimPrefix(strings.TrimSuffix(strings.TrimRight(url, "/"), ".git"), "file://")
	}
	entries, _ := c.repository.run(ctx, "config", "--get-regexp", `^remote\..*\.url$`) // fails if there is none
	return slices.ContainsFunc(strings.Split(entries, "\n"), func(entry string) bool {
		_, value, _ := strings.Cut(entry, " ")
		remote, err := ParseRemote(value, "")
		return err == nil && normalize(remote.URL) == normalize(url)
	})
}

// HasUncommittedChanges reports whether a tracked file differs from HEAD.
func (c *LocalCheckout) HasUncommittedChanges(ctx context.Context) bool {
	// An error means a bare repository, which has no files to change.
	status, _ := Remote{}.git(ctx, c.directory, "", "--no-optional-locks", "status", "--porcelain", "--untracked-files=no")
	return status != ""
}

// ImportRevision resolves revision in checkout, and copies that commit into the
// mirror under no ref, so that it stays unpublished.
func (m Mirror) ImportRevision(ctx context.Context, checkout *LocalCheckout, revision string) (string, error) {
	sha, err := checkout.repository.Resolve(ctx, revision)
	if err != nil {
		return "", err
	}
	if present, err := m.Present(ctx, []string{sha}); err != nil || present[sha] {
		return sha, err
	}
	m.Remote = Remote{URL: checkout.repository.Dir}
	return sha, m.Fetch(ctx, sha)
}

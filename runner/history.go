package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/runner/internal/git"
)

// Has reports whether a commit can be built.
func (w *Workspace) Has(ctx context.Context, sha string) bool {
	if measuresItself(w.suite) {
		return sha == w.head
	}
	present, _ := w.code.Present(ctx, []string{sha})
	return present[sha]
}

// Keep protects exactly these commits of the suite from force-pushes and
// garbage collection. Any that are already gone are passed over.
func (w *Workspace) Keep(ctx context.Context, shas []string) error {
	if measuresItself(w.suite) {
		return nil
	}
	return classify(ctx, w.code.Keep(ctx, digest(w.suite.Name), shas))
}

// Commits describes commits by their full hashes, in the order given.
func (w *Workspace) Commits(ctx context.Context, shas ...string) ([]bench.Commit, error) {
	if !measuresItself(w.suite) {
		commits, err := w.code.Commits(ctx, shas)
		return commits, classify(ctx, err)
	}
	self, err := os.Stat("/proc/self/exe")
	if err != nil {
		return nil, classify(ctx, err)
	}
	var commits []bench.Commit
	for _, sha := range shas {
		commits = append(commits, bench.Commit{SHA: sha, Subject: "The binding in this perfbot binary (a hash of the binary, not a commit)", Time: self.ModTime().UTC()})
	}
	return commits, nil
}

// Parents returns a commit's parents, first parent first.
func (w *Workspace) Parents(ctx context.Context, sha string) ([]string, error) {
	if measuresItself(w.suite) {
		return nil, nil
	}
	parents, err := w.code.Parents(ctx, sha)
	return parents, classify(ctx, err)
}

// FirstParents returns the first-parent commits of good..bad, oldest first. With
// no good, they start at the root.
func (w *Workspace) FirstParents(ctx context.Context, good, bad string) ([]string, error) {
	if measuresItself(w.suite) {
		return slices.DeleteFunc([]string{bad}, func(sha string) bool { return sha == good }), nil
	}
	commits, err := w.code.FirstParents(ctx, good, bad)
	return commits, classify(ctx, err)
}

// MergeBase returns the best common ancestor, or "" if there is none.
func (w *Workspace) MergeBase(ctx context.Context, a, b string) (string, error) {
	switch {
	case a == b:
		return a, nil
	case measuresItself(w.suite):
		return "", nil
	}
	base, err := w.code.MergeBase(ctx, a, b)
	return base, classify(ctx, err)
}

// Range returns the first-parent commits of "A..B", oldest first. As in git, a
// missing end is HEAD, and a single revision stands for all its history. A
// range that is malformed or holds no commit is an [ErrUnknownRef].
func (w *Workspace) Range(ctx context.Context, revisions string) ([]string, error) {
	if strings.Contains(revisions, "...") || strings.Count(revisions, "..") > 1 {
		return nil, rangeError{revisions, "is not of the form OLDER..NEWER: put exactly two dots between two revisions"}
	}
	from, to, bounded := strings.Cut(revisions, "..")
	if !bounded {
		to = from
	}
	tip, err := w.Resolve(ctx, cmp.Or(to, "HEAD"))
	base := ""
	if err == nil && bounded {
		base, err = w.Resolve(ctx, cmp.Or(from, "HEAD"))
	}
	if err != nil {
		return nil, err
	}
	commits, err := w.FirstParents(ctx, base, tip)
	switch {
	case err != nil || len(commits) > 0:
		return commits, err
	case base == tip:
		return nil, rangeError{revisions, "is empty: both ends are the same commit, and a range leaves out its start"}
	}
	return nil, rangeError{revisions, fmt.Sprintf("is reversed: put the older end first, as in %q", to+".."+from)}
}

type rangeError struct{ revisions, problem string }

func (e rangeError) Error() string      { return fmt.Sprintf("the range %q %s", e.revisions, e.problem) }
func (rangeError) Is(target error) bool { return target == ErrUnknownRef }

// FetchPull fetches the commit sha of a pull request, and returns its merge
// base with baseBranch, or with the tracked head if that is empty. The hash must
// be whole: a later push could be made to match a short one.
func (w *Workspace) FetchPull(ctx context.Context, number int, sha, baseBranch string) (mergeBase string, err error) {
	if measuresItself(w.suite) {
		return "", noRepository(sha)
	}
	if !git.IsSHA(sha) {
		return "", fmt.Errorf("%q: %w: name a pull request's commit by all 40 digits of its hash", sha, ErrUnknownRef)
	}
	// The commit itself is asked for only if a force-push took it off the request.
	for _, refspec := range []string{fmt.Sprintf("refs/pull/%d/head", number), sha} {
		if !w.Has(ctx, sha) {
			err = errors.Join(err, w.code.Fetch(ctx, refspec))
		}
	}
	if !w.Has(ctx, sha) {
		if err == nil || strings.Contains(err.Error(), "not our ref") {
			err = fmt.Errorf("%s: %w in pull request %d", sha, ErrUnknownRef, number)
		}
		return "", classify(ctx, err)
	}
	base := w.head
	if baseBranch != "" {
		if base, err = w.code.ResolvePublished(ctx, "refs/heads/"+baseBranch); err != nil {
			return "", classify(ctx, err)
		}
	}
	if mergeBase, err = w.MergeBase(ctx, base, sha); err == nil && mergeBase == "" {
		err = &InfraError{fmt.Errorf("pull request %d shares no history with its base branch", number)}
	}
	return mergeBase, err
}

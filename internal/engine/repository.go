package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/timeline"
	"github.com/perfbot/perfbot/runner"
)

// A repository is the evaluation.Repository of a workspace. It caches every answer,
// since commits never change. After an error it gives zero values.
type repository struct {
	ctx       context.Context
	workspace *runner.Workspace
	cache     map[[4]string]any
	err       error
}

// newRepository answers HasCommit for the given commits with one git process.
func newRepository(ctx context.Context, workspace *runner.Workspace, commits []string) *repository {
	present, err := workspace.FindPresent(ctx, commits)
	r := &repository{ctx: ctx, workspace: workspace, cache: map[[4]string]any{}, err: err}
	for _, commit := range commits {
		r.cache[[4]string{"has", commit}] = present[commit]
	}
	return r
}

// getCached returns the result of load for key, whose first element names the query.
func getCached[T any](r *repository, key [4]string, load func() (T, error)) (result T) {
	if cached, ok := r.cache[key]; ok || r.err != nil {
		result, _ = cached.(T)
		return result
	}
	result, err := load()
	r.cache[key], r.err = result, cmp.Or(r.err, err)
	return result
}

func (r *repository) Err() error { return r.err }

func (r *repository) HasCommit(commit string) bool {
	return getCached(r, [4]string{"has", commit}, func() (bool, error) { return r.workspace.Has(r.ctx, commit), nil })
}

func (r *repository) DescribeCommits(commits []string) []bench.Commit {
	return slices.Clone(getCached(r, [4]string{"describe", strings.Join(commits, " ")}, func() ([]bench.Commit, error) {
		return r.workspace.Commits(r.ctx, commits...)
	}))
}

func (r *repository) GetParents(commit string) []string {
	return getCached(r, [4]string{"parents", commit}, func() ([]string, error) { return r.workspace.Parents(r.ctx, commit) })
}

func (r *repository) ListFirstParents(from, to string) []string {
	return getCached(r, [4]string{"first parents", from, to}, func() ([]string, error) { return r.workspace.FirstParents(r.ctx, from, to) })
}

func (r *repository) GetMergeBase(a, b string) string {
	return getCached(r, [4]string{"merge base", min(a, b), max(a, b)}, func() (string, error) { return r.workspace.MergeBase(r.ctx, a, b) })
}

func (r *repository) Revert(good, bad, onto string) (timeline.RevertState, string) {
	if onto == bad {
		return timeline.RevertIsClean, good
	}
	commit := getCached(r, [4]string{"revert", good, bad, onto}, func() (string, error) {
		commit, err := r.workspace.Revert(r.ctx, good, bad, onto)
		if errors.Is(err, runner.ErrConflict) {
			return "", nil
		}
		return commit, err
	})
	switch commit {
	case "":
		return timeline.RevertConflicts, ""
	case onto:
		return timeline.RevertIsEmpty, ""
	}
	return timeline.RevertIsClean, commit
}

func (r *repository) RestoreFiles(good, bad, onto string) string {
	return getCached(r, [4]string{"restore", good, bad, onto}, func() (string, error) { return r.workspace.RestoreFiles(r.ctx, good, bad, onto) })
}

func (r *repository) FindRevertCommit(culprit, from, to string) string {
	reverts := getCached(r, [4]string{"reverts", from, to}, func() ([]runner.RevertCommit, error) { return r.workspace.ListReverts(r.ctx, from, to) })
	for _, revert := range reverts {
		hasSubject := func(commit bench.Commit) bool { return commit.Subject == revert.TargetSubject }
		if revert.TargetSHA != "" && strings.HasPrefix(culprit, revert.TargetSHA) ||
			revert.TargetSubject != "" && slices.ContainsFunc(r.DescribeCommits([]string{culprit}), hasSubject) && r.GetMergeBase(culprit, revert.SHA) == culprit {
			return revert.SHA
		}
	}
	return ""
}

func (r *repository) ListChangedFiles(a, b string) []string {
	return getCached(r, [4]string{"changed", a, b}, func() ([]string, error) { return r.workspace.ListChangedFiles(r.ctx, a, b) })
}

func (r *repository) IsEdited(base, head, benchmark string) bool {
	isEdited := getCached(r, [4]string{"edits", base, head}, func() (func(string) bool, error) { return r.workspace.FindEdits(r.ctx, base, head) })
	return getCached(r, [4]string{"edited", base, head, benchmark}, func() (bool, error) { return isEdited(benchmark), nil })
}

func (r *repository) ReplaceBenchmarks(commit, source string) string {
	return getCached(r, [4]string{"replace", commit, source}, func() (string, error) { return r.workspace.ReplaceBenchmarks(r.ctx, commit, source) })
}

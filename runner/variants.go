package runner

import (
	"context"
	"errors"
	"slices"

	"github.com/perfbot/perfbot/runner/internal/git"
	"github.com/perfbot/perfbot/runner/internal/source"
)

// ErrConflict means that a revert does not apply.
var ErrConflict = git.ErrConflict

// A RevertCommit names the commit that it reverts by hash, or else by subject.
type RevertCommit = git.RevertCommit

// FindPresent returns those of commits that can be built, as [Workspace.Has] does for one.
func (w *Workspace) FindPresent(ctx context.Context, commits []string) (map[string]bool, error) {
	if measuresItself(w.suite) {
		return map[string]bool{w.head: true}, nil
	}
	present, err := w.code.Present(ctx, commits)
	return present, classify(ctx, err)
}

// Revert returns a commit, on no branch, with the tree of onto less the changes of
// good..bad. It returns onto if that has none of them, and fails with [ErrConflict].
func (w *Workspace) Revert(ctx context.Context, good, bad, onto string) (string, error) {
	commit, err := w.code.Revert(ctx, good, bad, onto)
	if errors.Is(err, ErrConflict) {
		return "", err
	}
	return commit, classify(ctx, err)
}

// RestoreFiles returns a commit, on no branch, with the tree of onto but the files
// that good..bad changed as they are in good.
func (w *Workspace) RestoreFiles(ctx context.Context, good, bad, onto string) (string, error) {
	paths, err := w.ListChangedFiles(ctx, good, bad)
	if err != nil {
		return "", err
	}
	commit, err := w.code.ReplaceFiles(ctx, onto, good, paths)
	return commit, classify(ctx, err)
}

// ListReverts returns the commits of from..to that declare a revert, newest first.
func (w *Workspace) ListReverts(ctx context.Context, from, to string) ([]RevertCommit, error) {
	reverts, err := w.code.ListReverts(ctx, from, to)
	return reverts, classify(ctx, err)
}

// ListChangedFiles returns the paths that differ between two commits.
func (w *Workspace) ListChangedFiles(ctx context.Context, a, b string) ([]string, error) {
	paths, err := w.code.Changed(ctx, a, b)
	return paths, classify(ctx, err)
}

// FindEdits returns a function that reports whether a benchmark's own source differs
// between two commits: the suite's `sources`, or else the benchmark's function with
// its decorators and the constants that they name.
func (w *Workspace) FindEdits(ctx context.Context, good, bad string) (isEdited func(benchmark string) bool, err error) {
	changed, err := w.listChangedSources(ctx, good, bad)
	if len(changed) == 0 || len(w.suite.Sources) > 0 {
		return func(string) bool { return len(changed) > 0 }, err
	}
	goodFiles, goodErr := w.code.Files(ctx, good, changed)
	badFiles, badErr := w.code.Files(ctx, bad, changed)
	before, after := source.NewIndex(goodFiles), source.NewIndex(badFiles)
	return func(benchmark string) bool {
		// A function that only one commit has was added, removed or renamed.
		oldText, newText := before.Text(benchmark), after.Text(benchmark)
		return oldText != "" && newText != "" && oldText != newText
	}, classify(ctx, errors.Join(goodErr, badErr))
}

// listChangedSources returns the changed files that may hold a benchmark.
func (w *Workspace) listChangedSources(ctx context.Context, a, b string) ([]string, error) {
	if measuresItself(w.suite) || len(w.suite.Pinned) > 0 || w.suite.BenchRepo != "" || a == b {
		return nil, nil
	}
	pathspecs := w.suite.Sources
	if len(pathspecs) == 0 {
		pathspecs = source.Pathspecs
	}
	changed, err := w.code.Changed(ctx, a, b, pathspecs...)
	return changed, classify(ctx, err)
}

// ReplaceBenchmarks returns a commit, on no branch, with the code of commit and the
// benchmark files of from. It returns "" if no such file differs.
func (w *Workspace) ReplaceBenchmarks(ctx context.Context, commit, from string) (string, error) {
	paths, err := w.listChangedSources(ctx, commit, from)
	if len(paths) > 0 && len(w.suite.Sources) == 0 {
		oldFiles, oldErr := w.code.Files(ctx, commit, paths)
		newFiles, newErr := w.code.Files(ctx, from, paths)
		paths = slices.DeleteFunc(paths, func(path string) bool {
			return !source.IsBenchmarkFile(path, oldFiles[path]) && !source.IsBenchmarkFile(path, newFiles[path])
		})
		err = errors.Join(oldErr, newErr)
	}
	if len(paths) == 0 || err != nil {
		return "", classify(ctx, err)
	}
	replaced, err := w.code.ReplaceFiles(ctx, commit, from, paths)
	return replaced, classify(ctx, err)
}

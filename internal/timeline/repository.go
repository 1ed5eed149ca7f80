package timeline

import (
	"slices"
	"sort"

	"github.com/perfbot/perfbot/internal/bisect"
)

// RevertState says how the revert of a range applies to a commit.
type RevertState int

// The states.
const (
	RevertConflicts RevertState = iota
	RevertIsClean
	// RevertIsEmpty means that the range's changes are no longer in the tree.
	RevertIsEmpty
)

// A Repository is the watched repository. Its methods are called again on every
// [Derive], so an implementation that does I/O caches them and keeps their errors.
type Repository interface {
	bisect.Graph
	// Revert applies the inverse of good..bad to onto. If that is clean, it returns a
	// commit with the result.
	Revert(good, bad, onto string) (RevertState, string)
	// RestoreFiles returns a commit like onto, but with the files that good..bad changed
	// as they are in good.
	RestoreFiles(good, bad, onto string) string
	// FindRevertCommit returns the latest commit of from..to whose message says that
	// it reverts culprit, or "".
	FindRevertCommit(culprit, from, to string) string
	// ListChangedFiles returns the paths that differ between two commits.
	ListChangedFiles(a, b string) []string
	// IsEdited reports whether a benchmark's own source differs between two commits.
	IsEdited(base, head, benchmark string) bool
	// ReplaceBenchmarks returns a commit with the code of commit and the benchmarks
	// of source, or "" if there is none.
	ReplaceBenchmarks(commit, source string) string
}

// findFirst returns the index of the first commit after path[0] for which
// condition holds, assuming that it holds for all later ones, or len(path).
func findFirst(path []string, condition func(commit string) bool) int {
	return 1 + sort.Search(len(path)-1, func(index int) bool { return condition(path[index+1]) })
}

// findRevertCommit returns the commit of r that declares a revert of the step, or "".
func findRevertCommit(repository Repository, step Step, r bisect.Range) string {
	if len(step.Commits) != 1 {
		return ""
	}
	return repository.FindRevertCommit(step.Commits[0], r.Good, r.Bad)
}

// findFixCandidates returns the commits of path that may have removed a regression:
// one that declares its revert, and the first that changes the lines it changed.
func findFixCandidates(repository Repository, regression Regression, path []string) (commits []string) {
	head, introduced := path[len(path)-1], regression.GetEffectiveRange().Bad
	// A suite may have hundreds of accepted findings, which must cost no git process each.
	if regression.IsAccepted && findRevertCommit(repository, regression.Step, bisect.Range{Good: path[0], Bad: head}) == "" {
		return nil
	}
	if regression.IsDrift || len(regression.Commits) == 0 || !bisect.IsAncestor(repository, introduced, head) {
		return nil
	}
	if index := slices.Index(path, introduced); index > 0 {
		path = path[index:]
	}
	addFirst := func(condition func(string) bool) {
		if index := findFirst(path, condition); index < len(path) {
			commits = append(commits, path[index])
		}
	}
	if revert := findRevertCommit(repository, regression.Step, bisect.Range{Good: path[0], Bad: head}); revert != "" {
		addFirst(func(commit string) bool { return bisect.IsAncestor(repository, revert, commit) })
	}
	getState := func(commit string) RevertState {
		state, _ := repository.Revert(regression.Good, regression.Bad, commit)
		return state
	}
	if regression.IsAccepted || len(path) == 1 || getState(head) == RevertIsClean {
		return commits
	}
	if initial, final := getState(path[0]), getState(head); initial != final {
		addFirst(func(commit string) bool { return getState(commit) != initial })
		addFirst(func(commit string) bool { return getState(commit) == final })
	}
	return commits
}

// shareFiles reports whether two steps changed a common file. A step without
// commits of its own may be related to any.
func shareFiles(repository Repository, a, b Step) bool {
	if len(a.Commits) == 0 || len(b.Commits) == 0 || a.IsDrift {
		return true
	}
	files := repository.ListChangedFiles(a.Good, a.Bad)
	return slices.ContainsFunc(repository.ListChangedFiles(b.Good, b.Bad), func(file string) bool { return slices.Contains(files, file) })
}

// precedes reports whether step a was in the tracked branch before step b.
func precedes(repository Repository, a, b Step) bool {
	return bisect.IsAncestor(repository, a.GetEffectiveRange().Bad, b.GetEffectiveRange().Good) ||
		bisect.IsAncestor(repository, a.Bad, b.Good)
}

// Package simulation runs the engine's deciding packages against repositories whose
// costs are known. It uses a virtual clock, and no child process, file or database.
package simulation

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/timeline"
)

// BaseCost is each benchmark's time in nanoseconds before any Effect.
const BaseCost = 1000

// An Effect is the content of one file, and what it does to one benchmark.
type Effect struct {
	Benchmark string
	// Scale multiplies the time by 1+Scale, and Add is added after all scaling.
	Scale, Add float64
	// Probability, unless 0, is the share of processes that Scale applies to.
	Probability float64
	// Allocations is added to the benchmark's exact count.
	Allocations float64
	BreaksBuild bool
	// Revision distinguishes versions of a file that have the same cost.
	Revision int
}

// A Tree maps file names to their content.
type Tree map[string]Effect

// A Commit is one commit of a Repository.
type Commit struct {
	ID      string
	Parents []string
	Tree    Tree
	// Reverts is the commit that its message names as reverted.
	Reverts string

	ancestors map[string]bool
	index     int
}

// A Repository is a commit graph in memory. It implements evaluation.Repository.
type Repository struct {
	// Commits has the commits in the order of their creation, without those of Revert.
	Commits []*Commit
	// Head is the tracked branch's head.
	Head string
	byID map[string]*Commit
}

// NewRepository returns a repository with one empty commit.
func NewRepository() *Repository {
	r := &Repository{byID: map[string]*Commit{}}
	r.Head = r.AddCommit(Tree{})
	return r
}

// GetCommit returns the commit with the ID.
func (r *Repository) GetCommit(id string) *Commit { return r.byID[id] }

// AddCommit adds a commit that no branch holds, and returns its ID.
func (r *Repository) AddCommit(tree Tree, parents ...string) string {
	commit := &Commit{ID: fmt.Sprintf("c%03d", len(r.Commits)), Parents: parents, Tree: tree, index: len(r.Commits)}
	commit.ancestors = map[string]bool{commit.ID: true}
	for _, parent := range parents {
		maps.Copy(commit.ancestors, r.byID[parent].ancestors)
	}
	r.Commits, r.byID[commit.ID] = append(r.Commits, commit), commit
	return commit.ID
}

// AddChild adds a child of parent that writes the files, or deletes those whose
// Effect is zero. With no files, it adds one that costs nothing.
func (r *Repository) AddChild(parent string, files Tree) string {
	tree := maps.Clone(r.byID[parent].Tree)
	if len(files) == 0 {
		files = Tree{"notes": {Revision: len(r.Commits)}}
	}
	maps.Copy(tree, files)
	maps.DeleteFunc(tree, func(_ string, effect Effect) bool { return effect == Effect{} })
	return r.AddCommit(tree, parent)
}

// Push is AddChild on the tracked branch.
func (r *Repository) Push(files Tree) string {
	r.Head = r.AddChild(r.Head, files)
	return r.Head
}

// PushRevert reverts a commit on the tracked branch, and returns "" if that does not apply.
func (r *Repository) PushRevert(id string) string {
	state, reverted := r.Revert(r.byID[id].Parents[0], id, r.Head)
	if state != timeline.RevertIsClean {
		return ""
	}
	r.Head = r.AddCommit(r.byID[reverted].Tree, r.Head)
	r.byID[r.Head].Reverts = id
	return r.Head
}

// PushMerge merges tip into the tracked branch, whose version wins any conflict.
func (r *Repository) PushMerge(tip string) string {
	tree, _ := mergeTrees(r.byID[r.GetMergeBase(r.Head, tip)].Tree, r.byID[r.Head].Tree, r.byID[tip].Tree)
	r.Head = r.AddCommit(tree, r.Head, tip)
	return r.Head
}

func mergeTrees(base, ours, theirs Tree) (merged Tree, isClean bool) {
	merged, isClean = maps.Clone(ours), true
	for _, file := range diffTrees(base, theirs) {
		if ours[file] != base[file] {
			isClean = isClean && ours[file] == theirs[file]
		} else if merged[file] = theirs[file]; theirs[file] == (Effect{}) {
			delete(merged, file)
		}
	}
	return merged, isClean
}

func diffTrees(a, b Tree) (files []string) {
	for _, tree := range []Tree{a, b} {
		for file := range tree {
			if a[file] != b[file] && !slices.Contains(files, file) {
				files = append(files, file)
			}
		}
	}
	return files
}

// GetCost returns a benchmark's time, with every effect applied.
func (t Tree) GetCost(benchmark string) float64 {
	cost, added := float64(BaseCost), 0.0
	for _, file := range slices.Sorted(maps.Keys(t)) {
		if effect := t[file]; effect.Benchmark == benchmark && effect.Probability == 0 {
			cost, added = cost*(1+effect.Scale), added+effect.Add
		}
	}
	return cost + added
}

func (r *Repository) GetParents(commit string) []string { return r.byID[commit].Parents }

func (r *Repository) ListFirstParents(from, to string) (commits []string) {
	for commit := r.byID[to]; from == "" || !r.byID[from].ancestors[commit.ID]; commit = r.byID[commit.Parents[0]] {
		if commits = append(commits, commit.ID); len(commit.Parents) == 0 {
			break
		}
	}
	slices.Reverse(commits)
	return commits
}

func (r *Repository) GetMergeBase(a, b string) string {
	first, second := r.byID[a], r.byID[b]
	for _, commit := range slices.Backward(r.Commits[:min(first.index, second.index)+1]) {
		if first.ancestors[commit.ID] && second.ancestors[commit.ID] {
			return commit.ID
		}
	}
	return ""
}

func (r *Repository) Revert(good, bad, onto string) (timeline.RevertState, string) {
	id := onto + " without " + good + ".." + bad
	if r.byID[id] != nil {
		return timeline.RevertIsClean, id
	}
	tree, isClean := mergeTrees(r.byID[bad].Tree, r.byID[onto].Tree, r.byID[good].Tree)
	if !isClean {
		return timeline.RevertConflicts, ""
	} else if maps.Equal(tree, r.byID[onto].Tree) {
		return timeline.RevertIsEmpty, ""
	}
	r.byID[id] = &Commit{ID: id, Tree: tree}
	return timeline.RevertIsClean, id
}

func (r *Repository) RestoreFiles(good, bad, onto string) string {
	id := onto + " with the files of " + good + ".." + bad
	if r.byID[id] == nil {
		tree := maps.Clone(r.byID[onto].Tree)
		for _, file := range r.ListChangedFiles(good, bad) {
			if tree[file] = r.byID[good].Tree[file]; tree[file] == (Effect{}) {
				delete(tree, file)
			}
		}
		r.byID[id] = &Commit{ID: id, Tree: tree}
	}
	return id
}

func (r *Repository) FindRevertCommit(culprit, from, to string) string {
	for _, commit := range slices.Backward(r.Commits) {
		if commit.Reverts == culprit && r.byID[to].ancestors[commit.ID] && !r.byID[from].ancestors[commit.ID] {
			return commit.ID
		}
	}
	return ""
}

func (r *Repository) ListChangedFiles(a, b string) []string {
	return diffTrees(r.byID[a].Tree, r.byID[b].Tree)
}

func (r *Repository) DescribeCommits(ids []string) (commits []bench.Commit) {
	for _, id := range ids {
		commits = append(commits, bench.Commit{SHA: id, Time: time.Unix(int64(r.byID[id].index), 0)})
	}
	return commits
}

func (r *Repository) HasCommit(commit string) bool       { return r.byID[commit] != nil }
func (*Repository) IsEdited(_, _, _ string) bool         { return false }
func (*Repository) ReplaceBenchmarks(_, _ string) string { return "" }
func (*Repository) Err() error                           { return nil }

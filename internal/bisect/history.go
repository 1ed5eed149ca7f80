package bisect

import "slices"

// A Graph answers questions about the commit graph.
type Graph interface {
	// GetParents returns a commit's parents, the first parent first.
	GetParents(commit string) []string
	// ListFirstParents returns `git rev-list --first-parent --reverse from..to`.
	ListFirstParents(from, to string) []string
	// GetMergeBase returns the best common ancestor, or "" if there is none.
	GetMergeBase(a, b string) string
}

// IsAncestor reports whether descendant is ancestor or contains it.
func IsAncestor(graph Graph, ancestor, descendant string) bool {
	return ancestor == descendant || graph.GetMergeBase(ancestor, descendant) == ancestor
}

// FindPath returns commits from good to its descendant bad, each a parent of the
// next. It follows first parents, except to reach a good commit that was merged:
// a commit that lacks good is not comparable with it. If bad does not descend
// from good, the path is those two commits.
func FindPath(graph Graph, good, bad string) []string {
	if good == bad {
		return []string{good}
	}
	chain := graph.ListFirstParents(good, bad)
	if IsAncestor(graph, good, bad) {
		for index, commit := range chain {
			for _, parent := range graph.GetParents(commit) {
				if IsAncestor(graph, good, parent) {
					return append(FindPath(graph, good, parent), chain[index:]...)
				}
			}
		}
	}
	return []string{good, bad}
}

// ListCommits returns every commit that bad has and good lacks, parents first.
func ListCommits(graph Graph, good, bad string) (commits []string) {
	isListed := map[string]bool{}
	var visit func(tip string)
	visit = func(tip string) {
		for _, commit := range graph.ListFirstParents(good, tip) {
			if isListed[commit] {
				continue
			}
			parents := graph.GetParents(commit)
			for _, merged := range parents[min(1, len(parents)):] {
				visit(merged)
			}
			isListed[commit], commits = true, append(commits, commit)
		}
	}
	visit(bad)
	return commits
}

// maxUnusable is how many unusable commits a range may show before those between
// them are assumed unusable too. Proving that would cost a build for each, and
// assuming it can only widen the result.
const maxUnusable = 6

// findSplit returns the index in the middle of the longest run of commits inside
// path that are not known to be unusable, or 0 if there is none.
func findSplit(path []string, isUsable func(string) bool) int {
	edges := []int{0}
	for index := 1; index < len(path)-1; index++ {
		if !isUsable(path[index]) {
			edges = append(edges, index)
		}
	}
	skipsInterior := len(edges)-1 >= maxUnusable
	edges = append(edges, len(path)-1)
	split, longest := 0, 1
	for i := 1; i < len(edges); i++ {
		if isInterior := i > 1 && i < len(edges)-1; isInterior && skipsInterior {
			continue
		}
		if length := edges[i] - edges[i-1]; length > longest {
			split, longest = edges[i-1]+length/2, length
		}
	}
	return split
}

// findBoundarySplit returns the index of a usable commit inside path that is one
// of boundaries or precedes one, or 0. Two such splits isolate a boundary commit.
func findBoundarySplit(path, boundaries []string, isUsable func(string) bool) int {
	for index := 1; index < len(path); index++ {
		if !slices.Contains(boundaries, path[index]) {
			continue
		}
		for before := index - 1; before > 0; before-- {
			if isUsable(path[before]) {
				return before
			}
		}
		for after := index; after < len(path)-1; after++ {
			if isUsable(path[after]) {
				return after
			}
		}
	}
	return 0
}

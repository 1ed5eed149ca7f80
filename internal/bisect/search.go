package bisect

import (
	"math"
	"slices"
)

type search struct {
	Config
	Result
}

func getRange(path []string) Range { return Range{path[0], path[len(path)-1]} }

func (s *search) compare(r Range) Observation {
	if r == (Range{s.Good, s.Bad}) {
		return s.Root
	}
	return s.Compare(r.Good, r.Bad)
}

func (s *search) addRequest(r Range, optional bool) {
	s.Requests = append(s.Requests, Request{r, optional})
}

// narrowRange searches a path that is expected to hold a change of size. It
// measures the first half only until that tells which half holds the change, and
// checks the other half once the search of that one has finished.
func (s *search) narrowRange(path []string, size float64) {
	whole := s.compare(getRange(path))
	isRefuted := whole.Low < 0 && whole.High > 0 && !whole.contains(size)
	if whole.State == Unchanged || whole.State != Changed && (isRefuted || math.Abs(size) < s.Limit/2) {
		s.checkRange(path)
		return
	}
	split := findBoundarySplit(path, s.Hints, s.IsUsable)
	isHinted := split > 0 && !slices.Contains(s.Hints, path[1])
	if split == 0 {
		split = findSplit(path, s.IsUsable)
	}
	if split == 0 {
		s.confirmRange(path, whole)
		return
	}
	culpritCount, requestCount := len(s.Culprits), len(s.Requests)
	defer s.addUnfinished(path, whole, culpritCount, requestCount)
	likely, other := path[:split+1], path[split:]
	first := s.compare(getRange(likely))
	excludesZero := first.Low > 0 || first.High < 0
	switch {
	case first.State == Changed, first.State == Undecided && excludesZero && first.Size/size >= 0.5:
		s.narrowRange(likely, first.Size)
	case first.State == Unchanged, !first.contains(size), isHinted:
		likely, other = other, likely
		s.narrowRange(likely, size-first.Size)
	default:
		s.addRequest(getRange(likely), false)
		return
	}
	if !slices.ContainsFunc(s.Requests[requestCount:], isRequired) {
		s.checkRange(other)
	}
}

// checkRange searches a path that is not expected to hold a change.
func (s *search) checkRange(path []string) {
	if split := findBoundarySplit(path, s.Boundaries, s.IsUsable); split > 0 {
		s.checkRange(path[:split+1])
		s.checkRange(path[split:])
		return
	}
	whole := s.compare(getRange(path))
	isLikely := whole.State == Undecided && !whole.contains(0) && math.Abs(whole.Size) >= s.Limit
	switch {
	case whole.State == Changed:
		s.narrowRange(path, whole.Size)
	case whole.State == Undecided:
		s.addRequest(getRange(path), whole.High < s.Tolerance && !isLikely)
	case len(path) > 2:
		s.Unsplit = append(s.Unsplit, path)
	}
}

// confirmRange ends the search of a path that cannot be split.
func (s *search) confirmRange(path []string, whole Observation) {
	r := getRange(path)
	switch {
	case whole.State != Changed:
		s.addRequest(r, false)
	case len(path) > 2:
		s.addCulprit(r, whole, false)
	default:
		tips := slices.DeleteFunc(slices.Clone(s.Graph.GetParents(r.Bad)), func(parent string) bool { return parent == r.Good })
		s.searchBranches(r, whole, tips, []string{r.Bad})
	}
}

// searchBranches attributes the change of r to the branches that end at tips. If
// none of them shows it, the culprits are fallback.
func (s *search) searchBranches(r Range, whole Observation, tips, fallback []string) {
	culpritCount, requestCount := len(s.Culprits), len(s.Requests)
	areUnchanged := true
	for _, tip := range tips {
		fork := s.Graph.GetMergeBase(r.Good, tip)
		if fork == tip {
			continue
		}
		if fork == "" || !s.IsUsable(fork) || !s.IsUsable(tip) {
			areUnchanged = false
			continue
		}
		branch := s.compare(Range{fork, tip})
		areUnchanged = areUnchanged && branch.State == Unchanged
		switch branch.State {
		case Undecided:
			s.addRequest(Range{fork, tip}, false)
		case Changed:
			s.searchPath(FindPath(s.Graph, fork, tip), branch)
		}
	}
	for index := culpritCount; index < len(s.Culprits); index++ {
		s.Culprits[index].Merge = r
	}
	if areUnchanged {
		s.Culprits = append(s.Culprits, Culprit{Range: r, Commits: fallback, Size: whole.Size})
	} else if !s.hasCulprit(culpritCount, whole.Size) {
		s.addCulprit(r, whole, len(s.Requests) > requestCount)
	}
}

// addUnfinished makes a changed path the culprit while no narrower one is confirmed.
func (s *search) addUnfinished(path []string, whole Observation, culpritCount, requestCount int) {
	if whole.State == Changed && len(s.Requests) > requestCount && !s.hasCulprit(culpritCount, whole.Size) {
		s.addCulprit(getRange(path), whole, true)
	}
}

// hasCulprit reports whether a culprit from index start on has the sign of size.
func (s *search) hasCulprit(start int, size float64) bool {
	return slices.ContainsFunc(s.Culprits[start:], func(culprit Culprit) bool { return haveSameSign(culprit.Size, size) })
}

func (s *search) addCulprit(r Range, whole Observation, unfinished bool) {
	s.Culprits = append(s.Culprits, Culprit{Range: r, Commits: ListCommits(s.Graph, r.Good, r.Bad), Size: whole.Size, Unfinished: unfinished})
}

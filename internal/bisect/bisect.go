package bisect

import (
	"cmp"
	"math"
	"slices"
)

// Config describes the search of one series. Every size is a log ratio, with the
// sign chosen so that a positive one is a regression.
type Config struct {
	Graph     Graph
	Good, Bad string
	// Root compares Bad with Good.
	Root Observation
	// Limit is the smallest size that Compare reports as Changed. A range without
	// an expected change is measured only until it rules out Tolerance.
	Limit, Tolerance float64
	// Boundaries are commits that are compared with their parents even if the range
	// around them shows no change.
	Boundaries []string
	// Hints are likely culprits, which are tried first.
	Hints []string
	// Compare returns the evidence so far, without measuring.
	Compare func(base, head string) Observation
	// IsUsable reports whether a commit is not known to fail.
	IsUsable func(commit string) bool
}

// State is the result of a comparison's sequential test.
type State int

// The states.
const (
	Undecided State = iota
	Unchanged
	Changed
)

// An Observation is the evidence on one range.
type Observation struct {
	State State
	// Low and High bound Size at a level that suffices to guide the search. They
	// are infinite if nothing was measured.
	Size, Low, High float64
}

func (o Observation) contains(size float64) bool { return o.Low <= size && size <= o.High }

// A Range is the commits after Good, up to and including Bad.
type Range struct{ Good, Bad string }

// A Culprit is the narrowest range in which a direct comparison showed a change.
type Culprit struct {
	Range
	// Commits may have caused it, oldest first. There are none if history was
	// rewritten and the cause is the removal of the old commits.
	Commits []string
	// Merge is the range that brought it into the searched branch, if it is in a
	// merged one.
	Merge Range
	Size  float64
	// Unfinished says that missing comparisons may narrow it.
	Unfinished bool
}

// A Request asks for more pairs of a range.
type Request struct {
	Range
	// Optional says that the range is expected to hold no change, and already rules
	// out Config.Tolerance.
	Optional bool
}

// Result is the state of a search. It is complete once Requests is empty.
type Result struct {
	Culprits []Culprit
	Requests []Request
	// Unsplit are the paths of several commits that show no change as a whole.
	Unsplit [][]string
}

// Search attributes the change between config.Good and config.Bad to commits.
func Search(config Config) Result {
	s := &search{Config: config}
	if IsAncestor(s.Graph, s.Good, s.Bad) {
		s.searchPath(FindPath(s.Graph, s.Good, s.Bad), s.Root)
	} else if s.Root.State == Changed {
		// History was rewritten: the cause is a new commit or the removal of an old one.
		s.searchBranches(Range{s.Good, s.Bad}, s.Root, []string{s.Bad}, nil)
	}
	return s.Result
}

// searchPath searches a path whose ends were compared. If the culprits do not add
// up to that comparison, no range is expected to be unchanged any more.
func (s *search) searchPath(path []string, whole Observation) {
	culpritCount, requestCount := len(s.Culprits), len(s.Requests)
	if whole.State == Changed {
		s.narrowRange(path, whole.Size)
	} else {
		s.checkRange(path)
	}
	explained := 0.0
	for _, culprit := range s.Culprits[culpritCount:] {
		if !culprit.Unfinished {
			explained += culprit.Size
		}
	}
	isUnexplained := explained < whole.Low-s.Limit || explained > whole.High+s.Limit || whole.State == Changed && explained == 0
	requests := s.Requests[requestCount:]
	if isUnexplained && len(requests) > 0 && !slices.ContainsFunc(requests, isRequired) {
		// The range that shows most of the remainder goes first.
		getShare := func(request Request) float64 { return s.compare(request.Range).Size / (whole.Size - explained) }
		likeliest := slices.MaxFunc(requests, func(a, b Request) int { return cmp.Compare(getShare(a), getShare(b)) })
		requests[slices.Index(requests, likeliest)].Optional = false
	}
	s.addUnfinished(path, whole, culpritCount, requestCount)
}

func isRequired(request Request) bool { return !request.Optional }

func haveSameSign(a, b float64) bool { return math.Signbit(a) == math.Signbit(b) }

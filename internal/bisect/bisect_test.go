package bisect_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/perfbot/perfbot/internal/bisect"
	"github.com/perfbot/perfbot/internal/simulation"
)

// searchExactly answers each request without noise, for at most maxCount comparisons.
func searchExactly(r *simulation.Repository, good string, isUsable func(string) bool, maxCount int) (result bisect.Result, count int) {
	observe := func(base, head string) bisect.Observation {
		size := math.Log(r.GetCommit(head).Tree.GetCost("A") / r.GetCommit(base).Tree.GetCost("A"))
		if math.Abs(size) < 0.03 {
			return bisect.Observation{State: bisect.Unchanged, Size: size, Low: size, High: size}
		}
		return bisect.Observation{State: bisect.Changed, Size: size, Low: size, High: size}
	}
	isMeasured := map[bisect.Range]bool{}
	config := bisect.Config{Graph: r, Good: good, Bad: r.Head, Root: observe(good, r.Head), Limit: 0.03, Tolerance: 0.06, IsUsable: isUsable}
	config.Compare = func(base, head string) bisect.Observation {
		if isMeasured[bisect.Range{Good: base, Bad: head}] {
			return observe(base, head)
		}
		return bisect.Observation{Low: math.Inf(-1), High: math.Inf(1)}
	}
	for result = bisect.Search(config); len(result.Requests) > 0 && len(isMeasured) < maxCount; result = bisect.Search(config) {
		isMeasured[result.Requests[0].Range] = true
	}
	return result, len(isMeasured)
}

func isAlwaysUsable(string) bool { return true }

func newEffect(r *simulation.Repository, scale float64) simulation.Tree {
	return simulation.Tree{fmt.Sprint("effect", len(r.Commits)): {Benchmark: "A", Scale: scale}}
}

func TestEveryChangeIsAttributedInBothDirections(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := simulation.NewRepository()
		root, scales := r.Head, []float64{0.1, -0.3, 2} // No subset cancels.
		var expected, got []string
		for _, event := range rapid.SliceOfN(rapid.IntRange(0, 9), 1, 40).Draw(t, "events") {
			switch {
			case event > 1 || len(scales) == 0:
				r.Push(nil)
				continue
			case event == 0:
				expected = append(expected, r.Push(newEffect(r, scales[0])))
			default:
				expected = append(expected, r.AddChild(r.AddChild(root, nil), newEffect(r, scales[0])))
				r.PushMerge(r.AddChild(expected[len(expected)-1], nil))
			}
			scales = scales[1:]
		}
		result, count := searchExactly(r, root, isAlwaysUsable, 1000)
		for _, culprit := range result.Culprits {
			got = append(got, culprit.Commits...)
			if isOnBranch := !slices.Contains(r.ListFirstParents(root, r.Head), culprit.Bad); isOnBranch != (culprit.Merge != bisect.Range{}) {
				t.Fatalf("culprit %+v has the wrong merge", culprit)
			}
		}
		if slices.Sort(got); !slices.Equal(got, expected) || count > 18*len(expected) {
			t.Fatalf("got %v in %d comparisons, expected %v", got, count, expected)
		}
	})
}

func TestMissingEvidenceOnlyWidensTheResult(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := simulation.NewRepository()
		root, unusable := r.Head, map[string]bool{}
		pushFillers := func(label string) {
			for _, isUnusable := range rapid.SliceOfN(rapid.Bool(), 0, 12).Draw(t, label) {
				unusable[r.Push(nil)] = isUnusable
			}
		}
		pushFillers("before")
		culprit := r.Push(newEffect(r, 0.2))
		pushFillers("after")
		r.Push(nil)
		result, _ := searchExactly(r, root, func(commit string) bool { return !unusable[commit] }, rapid.IntRange(0, 12).Draw(t, "budget"))
		if len(result.Culprits) != 1 || !slices.Contains(result.Culprits[0].Commits, culprit) || result.Culprits[0].Unfinished && len(result.Requests) == 0 {
			t.Fatalf("got %+v, expected one range with %s", result, culprit)
		}
	})
}

func TestRemovedImprovementBlamesNoNewCommit(t *testing.T) {
	r := simulation.NewRepository()
	oldHead := r.AddChild(r.Head, newEffect(r, -0.3))
	r.Push(nil)
	if result, _ := searchExactly(r, oldHead, isAlwaysUsable, 10); len(result.Culprits) != 1 || len(result.Culprits[0].Commits) > 0 {
		t.Errorf("got %+v", result)
	}
}

package render

import (
	"cmp"
	"math"
	"regexp"
	"slices"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/finding"
)

// Origin is the pull request that brought in a single culprit.
type Origin struct {
	Pull int
	// Mention is the login to notify, if any.
	Mention string
}

// firstScreen is how many changes or functions show before the fold.
const firstScreen = 5

// personLogin leaves out bots, whose logins end in "[bot]".
var personLogin = regexp.MustCompile(`^[A-Za-z0-9][\w-]*$`)

// findingView is a finding with what its templates need worked out.
type findingView struct {
	finding.Finding
	Origin
	// Event is what a comment is about.
	Event finding.Event
}

func newFindingView(f finding.Finding, origin Origin) findingView {
	if !personLogin.MatchString(origin.Mention) {
		origin.Mention = ""
	}
	if f.Kind == finding.Broken && f.Breakage == nil {
		f.Breakage = &finding.Breakage{Cause: "there are no results"}
	}
	return findingView{Finding: f, Origin: origin, Event: f.Latest()}
}

// Issue writes the issue of a finding as it stands now.
func (r Renderer) Issue(f finding.Finding, origin Origin) (Page, error) {
	name := "slowdown"
	if f.Kind == finding.Broken || f.Kind == finding.Environment {
		name = string(f.Kind)
	}
	return r.page(name, newFindingView(f, origin))
}

// Comment tells of one event.
func (r Renderer) Comment(f finding.Finding, origin Origin, event finding.Event) (string, error) {
	view := newFindingView(f, origin)
	view.Event = event
	return r.execute("comment", view)
}

// Top is the largest change.
func (v findingView) Top() finding.Change {
	if len(v.Changes) == 0 {
		return finding.Change{}
	}
	return v.Changes[0]
}

// Since is the commit that the largest change is measured from. In drift, each
// series has its own.
func (v findingView) Since() string {
	if v.Kind == finding.Drift {
		return cmp.Or(v.Top().Since, v.Good)
	}
	return v.Good
}

// MovedTo is the top change's present size, if an open regression has strayed far
// from what its culprit did, and otherwise 0.
func (v findingView) MovedTo() float64 {
	top := v.Changes[0]
	if v.State != finding.Open || v.Kind != finding.Regression || top.Now == nil || top.IsAbsolute() || top.Now.Loss() <= 0 || top.Now.Verdict != bench.Slower && top.Now.Verdict != bench.Undecided {
		return 0
	}
	// Both the estimate and the interval must say so, or noise would retitle the issue.
	now := top.Now.Change
	if math.Abs(now.Value/top.Change.Value-1) < 0.5 || now.Low <= top.Change.Value && top.Change.Value <= now.High {
		return 0
	}
	return now.Value
}

// Others counts the benchmarks besides the top one.
func (v findingView) Others() int { return max(0, len(v.Benchmarks())-1) }

// Shown and Folded split the changes at the end of the first screen.
func (v findingView) Shown() changeTable {
	return v.table(v.Changes[:min(len(v.Changes), firstScreen)])
}

func (v findingView) Folded() changeTable {
	return v.table(v.Changes[min(len(v.Changes), firstScreen):])
}

// Checked are the shown changes that a later paired run has looked at.
func (v findingView) Checked() []finding.Change {
	return slices.DeleteFunc(slices.Clone(v.Shown().Rows), func(c finding.Change) bool { return c.Now == nil })
}

func (v findingView) table(rows []finding.Change) changeTable {
	t := newChangeTable(rows)
	t.Hardware = len(v.Hardware()) > 1
	return t
}

// Hardware lists the kinds of hardware concerned.
func (v findingView) Hardware() []string {
	if kinds := hardwareOf(v.Changes); len(kinds) > 0 || v.Facts.Hardware() == "" {
		return kinds
	}
	return []string{v.Facts.Hardware()}
}

// NullDriver reports whether any of it was measured with no GPU.
func (v findingView) NullDriver() bool { return slices.ContainsFunc(v.Hardware(), nullDriver) }

// Culprit is the one commit to blame, or nil.
func (v findingView) Culprit() *bench.Commit {
	if len(v.Culprits) != 1 {
		return nil
	}
	return &v.Culprits[0]
}

// Functions are those whose cost moved most.
func (v findingView) Functions() []bench.FunctionCost {
	if v.Profile == nil {
		return nil
	}
	return v.Profile.Functions[:min(len(v.Profile.Functions), firstScreen)]
}

// Factors are the first few facts that changed, for a title.
func (v findingView) Factors() []bench.FactChange {
	return v.FactChanges[:min(len(v.FactChanges), 2)]
}

// changeTable is a table of changes, with only the columns that say something.
type changeTable struct {
	Rows               []finding.Change
	Overhead, Hardware bool
}

func newChangeTable(rows []finding.Change) changeTable {
	return changeTable{
		Rows:     rows,
		Overhead: slices.ContainsFunc(rows, func(c finding.Change) bool { return c.Overhead != nil }),
		Hardware: len(hardwareOf(rows)) > 1,
	}
}

func hardwareOf(changes []finding.Change) []string {
	var kinds []string
	for _, c := range changes {
		if c.Hardware != "" && !slices.Contains(kinds, c.Hardware) {
			kinds = append(kinds, c.Hardware)
		}
	}
	return kinds
}

// IsRemoval reports whether the finding is about benchmarks that are gone.
func (v findingView) IsRemoval() bool {
	return v.Breakage != nil && v.Breakage.Cause == finding.RemovedCause
}

package bench

import "time"

// RunKind says what a run is for.
type RunKind string

// Only a night moves baselines and anchors.
const (
	// Night measures the head of the tracked branch.
	Night RunKind = "night"
	// Compare pairs Ref with Base, or with the tracked head if Base is empty.
	// It becomes a night when Base is empty and Ref is the tracked head.
	Compare RunKind = "compare"
	// PullRequest pairs a stranger's commit with its merge base, in a sandbox.
	PullRequest RunKind = "pull_request"
	// Recheck measures open findings again and narrows those that ask for it.
	Recheck RunKind = "recheck"
	// Bisect searches Base..Ref for culprits, and posts nothing.
	Bisect RunKind = "bisect"
	// Selftest pairs the tracked head with itself, and posts nothing.
	Selftest RunKind = "selftest"
	// Backfill and Import add points to the history, and nothing else.
	Backfill RunKind = "backfill"
	Import   RunKind = "import"
)

// RunState is where a run stands in the queue.
type RunState string

// A cancelled run has failed, with that as its error.
const (
	Queued    RunState = "queued"
	Running   RunState = "running"
	Done      RunState = "done"
	RunFailed RunState = "failed"
)

// Request asks for a run. Equal requests merge while they are queued.
type Request struct {
	Suite string  `json:"suite"`
	Kind  RunKind `json:"kind"`
	Ref   string  `json:"ref,omitempty"`
	Base  string  `json:"base,omitempty"`
	// Pull is a pull request's number; Ref is then the commit that a
	// maintainer named, and Base the branch that it would merge into.
	Pull int `json:"pull,omitempty"`
}

// Run is one request and what became of it.
type Run struct {
	ID int64 `json:"id"`
	Request
	State RunState `json:"state"`
	// Progress says what a running run is doing.
	Progress   string    `json:"progress,omitempty"`
	Error      string    `json:"error,omitempty"`
	Commit     string    `json:"commit,omitempty"`
	QueuedAt   time.Time `json:"queued_at"`
	StartedAt  time.Time `json:"started_at,omitzero"`
	FinishedAt time.Time `json:"finished_at,omitzero"`
}

// Finished reports whether the run has ended, well or not.
func (r Run) Finished() bool { return r.State == Done || r.State == RunFailed }

// Report is what a run found.
type Report struct {
	Base string `json:"base,omitempty"`
	Head Commit `json:"head"`
	// Hosts has an entry for each target that was measured.
	Hosts       []Host       `json:"hosts,omitempty"`
	Comparisons []Comparison `json:"comparisons,omitempty"`
	// RegressionCount counts the regressions and drifts that the run confirmed. No
	// comparison shows one that is older than Base, or hidden by an improvement.
	RegressionCount int `json:"regression_count,omitempty"`
	// Notes say what limited the run, and what to change.
	Notes []string `json:"notes,omitempty"`
}

// Host is one target as a run found it.
type Host struct {
	Target     string     `json:"target,omitempty"`
	Facts      Facts      `json:"facts"`
	Conditions Conditions `json:"conditions"`
}

// Count tells how many metrics got the verdict.
func (r Report) Count(verdict Verdict) int {
	n := 0
	for _, c := range r.Comparisons {
		if c.Verdict == verdict {
			n++
		}
	}
	return n
}

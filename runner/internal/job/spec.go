package job

import (
	"path/filepath"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
)

// Spec is all that a job needs. One of its last four fields is set.
type Spec struct {
	// Suite holds no credentials.
	Suite bench.Suite
	// CPUs undoes the confinement that a local job inherits from the service.
	CPUs []int
	// Paths are hidden from the suite's commands.
	Paths Paths
	// Only names the wanted benchmarks; nil means all.
	Only []string

	Build   *Build
	Measure *Measure
	Profile *Pair
	// Inspect asks only for the facts and conditions of the GPU.
	Inspect bool
}

// Build is one commit's folder.
type Build struct {
	Commit string
	Dir    string
	Layout int
	// NeedsRelink says that Dir has another layout, from which the job makes this one.
	NeedsRelink bool
	// SandboxHome is set for a build that runs in a sandbox, and is its $HOME.
	SandboxHome string
}

// Checkout is where the watched repository is checked out.
func (b Build) Checkout() string { return filepath.Join(b.Dir, checkoutDirectory) }

const checkoutDirectory = "checkout"

// Benchmarks is where the suite's benchmark repository is checked out.
func (b Build) Benchmarks() string { return filepath.Join(b.Dir, "benchmarks") }

// Pair is the two builds of one pair of processes. Base is nil for a head alone.
type Pair struct {
	Index      int
	Base, Head *Build
	// FixedLayout is [bench.Pair.FixedLayout].
	FixedLayout bool
}

// getBuilds returns the head, then the base if there is one.
func (p Pair) getBuilds() []*Build {
	if p.Base == nil {
		return []*Build{p.Head}
	}
	return []*Build{p.Head, p.Base}
}

// Measure asks for pairs to be measured.
type Measure struct {
	Pairs []Pair
	// SpareCount of the last Pairs are measured only to fill a pool.
	SpareCount int
	Tuning     Tuning
	// Budget, unless 0, is the time after which no further pair starts.
	Budget time.Duration
	// GPUWait is the longest wait for other users to leave the GPU.
	GPUWait time.Duration
}

// Event is a line of a job's output. The first is empty, and says that the job
// has started. The last has the Result.
type Event struct {
	Doing  string  `json:",omitempty"`
	Done   int     `json:",omitempty"`
	Log    string  `json:",omitempty"`
	Result *Result `json:",omitempty"`
}

// Result is the outcome of a job.
type Result struct {
	Failure *Failure
	// Waited is how long the host's lock was held by others.
	Waited       time.Duration
	Dependencies bench.Facts
	Measurement  bench.Measurement
	Tuning       Tuning
	Profile      *bench.ProfileDiff
}

// Failure is why a job gave no result. With no Commit, the host is to blame.
type Failure struct {
	Commit string
	Hung   bool
	Cause  string
	Log    string

	// hadNeighbour says that another benchmark process may have been alive.
	hadNeighbour bool
}

func (f *Failure) Error() string { return f.Cause }

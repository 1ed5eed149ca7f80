package bench

import "time"

// Pair is what one pair of fresh processes reported for one metric. A side
// that did not report it is nil.
type Pair struct {
	// Index numbers the pair within its stage; a twin's pair has the same one.
	Index int `json:"index"`
	// Layout is the seed of both sides' link order, or 0.
	Layout int `json:"layout,omitempty"`
	// FixedLayout means that compiled code differs between the sides and its
	// link order could not be varied.
	FixedLayout bool `json:"fixed_layout,omitempty"`
	// InTurns means that element i of each side, and of the twin's sides,
	// comes from the same round of turns.
	InTurns bool      `json:"in_turns,omitempty"`
	Base    []float64 `json:"base"`
	Head    []float64 `json:"head"`
}

// Samples are the pairs of one metric, as the head describes it.
type Samples struct {
	Metric
	// BaseVersion is the base side's Metric.Version.
	BaseVersion string `json:"base_version,omitempty"`
	// MethodReason says why the benchmark could not be interleaved, if an
	// adapter tried.
	MethodReason string `json:"method_reason,omitempty"`
	Pairs        []Pair `json:"pairs"`
}

// Measurement is the result of one job.
type Measurement struct {
	// Facts are those of the host and of the head's build.
	Facts      Facts      `json:"facts"`
	Conditions Conditions `json:"conditions"`
	// Pairs is fewer than were asked for when time ran out.
	Pairs       int       `json:"pairs"`
	Samples     []Samples `json:"samples"`
	BaseMissing []Missing `json:"base_missing,omitempty"`
	HeadMissing []Missing `json:"head_missing,omitempty"`
	// HeadFlaky names the benchmarks that failed, but less often than they ran.
	HeadFlaky []string `json:"head_flaky,omitempty"`
	// Elapsed is what the job cost of the night's budget. It leaves out the
	// waits for the host's lock and in a Slurm queue.
	Elapsed time.Duration `json:"elapsed"`
}

// FunctionCost is what one function itself cost on both sides of a culprit,
// as a share of the base profile's total.
type FunctionCost struct {
	Name   string  `json:"name"`
	Before float64 `json:"before"`
	After  float64 `json:"after"`
}

// ProfileDiff compares the profiles of both sides of a culprit.
type ProfileDiff struct {
	// Functions are those whose cost moved most, largest move first.
	Functions []FunctionCost `json:"functions"`
	// Stacks are the costliest call stacks, root first and joined by ";".
	Stacks []FunctionCost `json:"stacks,omitempty"`
}

// Commit describes a commit of the watched repository.
type Commit struct {
	SHA     string    `json:"sha"`
	Subject string    `json:"subject"`
	Author  string    `json:"author"`
	Time    time.Time `json:"time"`
}

// ShortSHA abbreviates a commit's hash for people.
func ShortSHA(sha string) string { return sha[:min(len(sha), 7)] }

package bench

import "time"

// Verdict is the outcome of comparing one metric between two commits.
type Verdict string

// The first four come from measurement; the rest say why there is none.
const (
	Slower    Verdict = "slower"
	Faster    Verdict = "faster"
	Same      Verdict = "same"
	Undecided Verdict = "undecided"

	// New was measured on the head alone, which sets its baseline.
	New     Verdict = "new"
	Removed Verdict = "removed"
	// Edited moved, but so did the benchmark's own source.
	Edited  Verdict = "edited"
	Failed  Verdict = "failed"
	Skipped Verdict = "skipped"
	// Unjudged is a twin, a muted or ignored metric, or one of unknown direction.
	Unjudged Verdict = "unjudged"
)

// Changed reports whether the verdict is Slower or Faster.
func (v Verdict) Changed() bool { return v == Slower || v == Faster }

// Estimate is a value with its interval.
type Estimate struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

// Compound returns a change, as a fraction, on top of another.
func (e Estimate) Compound(other float64) Estimate {
	both := func(change float64) float64 { return (1+other)*(1+change) - 1 }
	return Estimate{both(e.Value), both(e.Low), both(e.High)}
}

// Overhead is a benchmark's time less its twin's, in nanoseconds.
type Overhead struct {
	Before Estimate `json:"before"`
	After  Estimate `json:"after"`
	Change Estimate `json:"change"`
	// Decisive means that the verdict rests on the overhead, not on the time.
	Decisive bool `json:"decisive,omitempty"`
	// Budget is the most that the suite allows, or 0.
	Budget float64 `json:"budget,omitempty"`
}

// OverBudget reports whether the head's overhead is clearly past its budget.
func (o *Overhead) OverBudget() bool {
	return o != nil && o.Budget > 0 && o.After.Low > o.Budget
}

// Comparison is the verdict on one metric, with its evidence.
type Comparison struct {
	Metric
	Hardware string  `json:"hardware"`
	Verdict  Verdict `json:"verdict"`
	Reason   string  `json:"reason,omitempty"`
	// Method is empty when nothing was paired. MethodReason says why an adapter
	// could not interleave the benchmark.
	Method       Method `json:"method,omitempty"`
	MethodReason string `json:"method_reason,omitempty"`
	// Intermittent says that the change affects only some processes.
	Intermittent bool `json:"intermittent,omitempty"`
	// WholeSuite says that the change shows only when the other benchmarks run too.
	WholeSuite bool `json:"whole_suite,omitempty"`
	// Pairs is 0 when the head gave no value; the estimates then mean nothing.
	Pairs  int      `json:"pairs"`
	Before Estimate `json:"before"`
	After  Estimate `json:"after"`
	// Change is head over base, less one: 0.05 is +5%, whichever way is better.
	Change   Estimate  `json:"change"`
	Overhead *Overhead `json:"overhead,omitempty"`
}

// Loss is the change with its sign turned so that more is worse.
func (c Comparison) Loss() float64 {
	if c.Better == HigherIsBetter {
		return -c.Change.Value
	}
	return c.Change.Value
}

// Recovered reports whether a check of a known slowdown was made, and found it gone.
func (c *Comparison) Recovered() bool { return c != nil && (c.Verdict == Same || c.Verdict == Faster) }

// Point is one run's level in a series.
type Point struct {
	Run    int64     `json:"run"`
	Commit string    `json:"commit"`
	Time   time.Time `json:"time"`
	Estimate
}

// IsAbsolute reports whether the base is zero, so that the change has no percentage.
func (c Comparison) IsAbsolute() bool { return c.Before.Value == 0 && c.After.Value != 0 }

// FormatChange writes the change as a percentage, or from zero as a signed value.
func (c Comparison) FormatChange() string {
	if !c.IsAbsolute() {
		return FormatChange(c.Change.Value)
	}
	if c.After.Value > 0 {
		return "+" + FormatValue(c.After.Value, c.Unit)
	}
	return FormatValue(c.After.Value, c.Unit)
}

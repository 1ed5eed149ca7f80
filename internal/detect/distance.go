package detect

import "math"

// Distance is how far a series has moved from its anchor, summed from nightly
// steps. It only proposes: pairing the head with the anchor decides, and the
// distance then starts again from that judgement, as Distance{}.Add(j).
type Distance struct {
	Log      float64 // the sum of log(1 + change)
	Variance float64 // of Log
}

// Add returns the distance after one more step.
func (d Distance) Add(step Judgement) Distance {
	const smallestRatio = 1e-9 // A fall to zero or below has no logarithm.
	return Distance{
		Log:      d.Log + math.Log(max(1+step.Change.Value, smallestRatio)),
		Variance: clamp(d.Variance + step.StdErr*step.StdErr),
	}
}

// Due reports whether the distance no longer rules out a change of threshold,
// in either direction.
func (d Distance) Due(threshold float64) bool {
	return math.Abs(d.Log)+z95*math.Sqrt(d.Variance) >= math.Log1p(threshold)*slack
}

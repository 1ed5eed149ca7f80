package detect

import (
	"maps"
	"slices"
)

const (
	// NightAlpha is the chance of any false alarm in one night of one suite:
	// 0.73 a year. Half goes to the baseline and half to the anchor.
	NightAlpha = 0.002
	// ScreenAlpha is each benchmark's chance of a needless confirmation.
	ScreenAlpha = 0.05
	// BisectAlpha is the chance of a wrong turn in one step of a bisection.
	BisectAlpha = 0.01

	// MaxScreenPairs is the most pairs in a screen or a step of a bisection.
	MaxScreenPairs = 100
	// MaxConfirmPairs is the most pairs in a confirmation.
	MaxConfirmPairs = 400
	// ScreenShare is the most that a screen should take of the measuring time.
	ScreenShare = 0.4
	// ConfirmShare is the most that a confirmation should take of the time left,
	// if other work follows it.
	ConfirmShare = 0.6

	// minSteadyPairs is the fewest pairs from which, once time is up, values
	// that never varied are taken at their word.
	minSteadyPairs = 3
)

// looks grow by about half, so that few pairs are wasted and few looks paid for.
var looks = [...]int{4, 6, 9, 14, 20, 30, 45, 68, MaxScreenPairs, 150, 225, 300, MaxConfirmPairs}

// lookShare divides alpha evenly among the looks and one that a budget forces.
const lookShare = 1.0 / float64(len(looks)+1)

// NextLook returns the number of pairs at which to judge next. It never goes
// past MaxConfirmPairs.
func NextLook(pairsSoFar int) int {
	next, _ := slices.BinarySearch(looks[:], pairsSoFar+1)
	return looks[min(next, len(looks)-1)]
}

// A Stage is one sequential test, made with pairs of its own.
type Stage string

// The stages.
const (
	Screen  Stage = "screen"
	Confirm Stage = "confirm"
	Bisect  Stage = "bisect"
	// ConfirmSlow comes before Confirm if some suspects are slow and others are not.
	ConfirmSlow Stage = "confirm slow"
)

// Confirms reports whether the stage is a confirmation.
func (s Stage) Confirms() bool { return s == Confirm || s == ConfirmSlow }

func (s Stage) maxPairs() int {
	if s.Confirms() {
		return MaxConfirmPairs
	}
	return MaxScreenPairs
}

// share is the part of alpha spent on the look at that many pairs. Confirmation
// saves most for its late looks, where an estimate that reaches the threshold by
// chance is rarest, so false alarms stay well below their bound.
func (s Stage) share(pairs int) float64 {
	if !s.Confirms() {
		return lookShare
	}
	total := 0
	for _, n := range looks {
		total += n
	}
	return float64(pairs) / float64(total)
}

// Measure makes a stage's pairs number from to to-1 for the keys, which come in
// no fixed order, and returns only these new pairs. It may return fewer. With
// more false the stage's time is up. A key that gets no pairs drops out.
type Measure[K comparable] func(stage Stage, keys []K, from, to int) (pairs map[K][]Pair, more bool, err error)

// Decide measures each key until its verdict is clear or the stage is over.
// Alpha applies to each key, in place of Rule.Alpha. A key that never got a pair
// is left out of the result; after an error the result is what was known before.
func Decide[K comparable](stage Stage, rules map[K]Rule, alpha float64, measure Measure[K]) (map[K]Judgement, error) {
	judgements := make(map[K]Judgement, len(rules))
	summaries := make(map[K][]PairSummary, len(rules))
	open := slices.Collect(maps.Keys(rules))
	unspent := alpha
	for from := 0; len(open) > 0; from = NextLook(from) {
		to := NextLook(from)
		batch, more, err := measure(stage, slices.Clone(open), from, to)
		if err != nil {
			return judgements, err
		}
		last := !more || to >= stage.maxPairs()
		at := look{alpha: alpha * stage.share(to)}
		if last {
			at.alpha = unspent // No later look needs it.
		}
		unspent -= at.alpha
		open = slices.DeleteFunc(open, func(key K) bool {
			fresh := read(batch[key])
			summaries[key] = append(summaries[key], fresh...)
			if len(summaries[key]) == 0 {
				return true
			}
			at.trustSteady = last && len(summaries[key]) >= minSteadyPairs
			judgements[key] = judge(summaries[key], rules[key], at)
			return last || len(fresh) == 0 || judgements[key].Verdict != Undecided || judgements[key].WithinLayoutNoise
		})
		// What leans is a suspect already, and further pairs serve it better in confirmation.
		if stage == Screen && !slices.ContainsFunc(open, func(key K) bool { return !judgements[key].Leaning }) {
			break
		}
	}
	return judgements, nil
}

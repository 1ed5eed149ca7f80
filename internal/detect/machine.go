package detect

import (
	"math"
	"slices"
)

// A Night holds a series' levels on one night. Its base must be the commit that
// was the head of the night before. [Level] gives all three numbers, but
// Judgement.After is a better Head: the machine's noise cancels out of Head/Base.
type Night struct {
	Base, Head float64
	StdErr     float64 // of the logarithm of either level
}

// A MachineSeries is the recent nights of one series, oldest first, up to tonight.
type MachineSeries []Night

// A Shift is a change in a series that no commit made.
type Shift struct {
	Series int // index among the series given
	// Before and After are the levels of tonight's base on the machine as it
	// was and as it is. Change is After/Before - 1.
	Before, After, Change float64
	// Nights counts from the first shifted night to tonight: 1 or LastingNights.
	Nights int
}

const (
	// LastingNights is how long a shift must last if the facts are unchanged.
	LastingNights = 3
	// referenceNights give the old level; two of them may be odd.
	referenceNights = 2*LastingNights - 1
	// A shift must be this many times the error of measuring it, and this many
	// times the host's usual step from one night to the next.
	errorMargin = 4.0
	stepMargin  = 2.5
	// On a shared host a call can sit in a slow mode for nights on end, and among
	// hundreds one will. So a shift in less than broadShare of the series must be
	// loneMargin times as clear.
	broadShare = 0.1
	loneMargin = 3.0
)

// MachineShift returns the series that the machine has moved by at least
// threshold, and well beyond its usual spread: either for exactly LastingNights
// nights, or since tonight if factsChanged.
//
// So a shift is returned on its third night and never later. One that came with
// changed facts is returned on its first night too; Nights tells that it is the
// same one. It takes one earlier night if the facts changed, and otherwise two,
// since a lone first night may have been the odd one.
func MachineShift(series []MachineSeries, factsChanged bool, threshold float64) []Shift {
	shifts := shiftsOf(series, LastingNights, 2, threshold)
	if !factsChanged {
		return shifts
	}
	// Tonight's shift is the news, where a series has both.
	tonight := shiftsOf(series, 1, 1, threshold)
	shifts = slices.DeleteFunc(shifts, func(old Shift) bool {
		return slices.ContainsFunc(tonight, func(s Shift) bool { return s.Series == old.Series })
	})
	return append(tonight, shifts...)
}

// A track is a series with the effect of its commits taken out, cut at the
// night on which a shift would have begun.
type track struct {
	series        int
	earlier, late []float64 // log levels
	rawMove       float64   // of the base's log level, commits and all
	stdErr, step  float64
}

func shiftsOf(series []MachineSeries, nights, minEarlier int, threshold float64) []Shift {
	var tracks []track
	var stdErrs, steps []float64
	for i, s := range series {
		if t, ok := newTrack(s, nights, minEarlier); ok {
			t.series = i
			tracks, stdErrs, steps = append(tracks, t), append(stdErrs, t.stdErr), append(steps, t.step)
		}
	}
	// Among hundreds of series some look quiet by luck, so none is taken to be
	// quieter than the quietest quarter.
	stdErr, step := lowerQuartile(stdErrs), lowerQuartile(steps)
	beyond := func(margin float64) (shifts []Shift) {
		for _, t := range tracks {
			noise := max(errorMargin*max(t.stdErr, stdErr), stepMargin*max(t.step, step))
			if size, ok := t.shift(max(math.Log1p(threshold)*slack, margin*noise)); ok {
				s := series[t.series]
				after := s[len(s)-1].Base * math.Exp(median(t.late)-t.late[nights-1])
				shifts = append(shifts, Shift{t.series, after / math.Exp(size), after, math.Expm1(size), nights})
			}
		}
		return shifts
	}
	if shifts := beyond(1); float64(len(shifts)) >= broadShare*float64(len(tracks)) {
		return shifts
	}
	return beyond(loneMargin)
}

func lowerQuartile(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[len(values)/4]
}

func newTrack(s MachineSeries, nights, minEarlier int) (track, bool) {
	start := len(s)
	for start > 0 && isFinite(logRatio(s[start-1].Base, s[start-1].Head)) {
		start--
	}
	s = s[start:] // Ratios reach back only as far as the levels are positive.
	first := len(s) - nights
	if first < minEarlier {
		return track{}, false
	}
	levels, raw := make([]float64, len(s)), make([]float64, len(s))
	for i := 1; i < len(s); i++ {
		levels[i] = levels[i-1] + logRatio(s[i-1].Head, s[i].Base)
		raw[i] = logRatio(s[0].Base, s[i].Base)
	}
	return track{
		earlier: levels[:first],
		late:    levels[first:],
		rawMove: median(raw[first:]) - median(reference(raw[:first])),
		stdErr:  math.Hypot(typicalError(s[:first]), typicalError(s[first:])),
		step:    usualStep(levels[:first]),
	}, true
}

func typicalError(nights []Night) float64 {
	stdErrs := make([]float64, len(nights))
	for i, n := range nights {
		stdErrs[i] = n.StdErr
	}
	return median(stdErrs)
}

// usualStep is the largest move between nights once the largest fifth is set
// aside, and at least two: the way to one odd night and the way back.
func usualStep(levels []float64) float64 {
	steps := make([]float64, len(levels)-1)
	for i := range steps {
		steps[i] = math.Abs(levels[i+1] - levels[i])
	}
	slices.Sort(steps)
	if kept := len(steps) - max(2, len(steps)/5); kept > 0 {
		return steps[kept-1]
	}
	return 0
}

func reference(earlier []float64) []float64 { return earlier[max(0, len(earlier)-referenceNights):] }

// shift returns the log size of the shift, if every late night lies at least
// bound to one side of most reference nights, and the move came on the first.
func (t track) shift(bound float64) (float64, bool) {
	before := reference(t.earlier)
	size := median(t.late) - median(before)
	sign := math.Copysign(1, size)
	beyond := 0
	for _, old := range before {
		if !slices.ContainsFunc(t.late, func(level float64) bool { return sign*(level-old) < bound }) {
			beyond++
		}
	}
	jump := sign * (t.late[0] - before[len(before)-1])
	// One badly measured head looks like a commit's change that the machine then
	// undid for good. The base's own level tells: it has not moved.
	shown := sign * t.rawMove
	return size, size != 0 && 2*beyond > len(before) && jump >= math.Abs(size)/2 && shown >= bound
}

package history

import (
	"math"
	"slices"
)

// Window is how many of a series' latest values Alerts needs to judge the last
// as a full replay would. It looks back 112 values; the rest lets it find where
// the current level began.
const Window = 160

const (
	// maxRun is the most values that may pass before a step is suspected.
	maxRun = 12
	// minGain is how many values an improvement must last to become the level
	// that later values are held to. A shorter one is a lucky run.
	minGain = 6
	// levelSpan and noiseSpan are the most values before a run that give the
	// level it is compared with, and the noise.
	levelSpan = 40
	noiseSpan = 100
	// evidence is the number of standard errors that a run must lie from the level.
	evidence = 4.0
	// wander is the variance of a level's own drift, as a share of the noise's.
	wander = 0.12
	// trust is the weight of past noise, in values, against a run's own spread.
	trust = 3.0
)

// Alert is a regression that began at value Index and was first suspected on seeing value At.
type Alert struct {
	At    int `json:"at"`
	Index int `json:"index"`
}

// Alerts replays values one at a time and returns each regression once, in
// order and never nil. A regression is at least three values that are worse
// than the level before them by threshold, a fraction of that level; with a
// threshold of 0, or from a level of 0, any clear rise counts. No alert depends
// on a value after its At.
func Alerts(values []float64, lowerIsBetter bool, threshold float64) []Alert {
	worse := 1.0
	if !lowerIsBetter {
		worse = -1
	}
	r := replay{values: values, jitter: jitter(values), medians: make([]float64, len(values)), threshold: threshold}
	alerts := []Alert{}
	for now := range values {
		r.learn(now)
		if index, ok := r.newLevel(now, worse, minLevel); ok {
			alerts = append(alerts, Alert{At: now, Index: index})
			r.restart(index, now)
		} else if index, ok := r.newLevel(now, -worse, minGain); ok {
			r.restart(index, now)
		}
	}
	return alerts
}

// A replay follows the current level of a series.
type replay struct {
	values, jitter []float64
	threshold      float64
	// start is the first index of the current level.
	start int
	// sorted holds the level's latest values, and medians[i] their median on seeing value i.
	sorted, medians []float64
}

// learn adds value i to the current level.
func (r *replay) learn(i int) {
	if len(r.sorted) == levelSpan {
		oldest := slices.Index(r.sorted, r.values[i-levelSpan])
		r.sorted = slices.Delete(r.sorted, oldest, oldest+1)
	}
	r.sorted = insert(r.sorted, r.values[i])
	r.medians[i] = median(r.sorted)
}

// restart makes the values from index to now the current level.
func (r *replay) restart(index, now int) {
	r.start, r.sorted = index, r.sorted[:0]
	for i := index; i <= now; i++ {
		r.learn(i)
	}
}

// newLevel returns the start of the most convincing run, of at least minRun
// values and ending now, that has left the level in the direction of sign.
func (r *replay) newLevel(now int, sign float64, minRun int) (index int, ok bool) {
	first := max(r.start+minLevel, now+1-maxRun)
	if now+1-minRun < first {
		return 0, false
	}
	nearest := math.Inf(1)
	for _, v := range r.values[now+1-minRun : now+1] {
		nearest = min(nearest, sign*v)
	}
	best := evidence
	for from := first; from <= now+1-minRun; from++ {
		// The run's first value and its latest must all be halfway to the new level.
		level := sign * r.medians[from-1]
		maxSize := 2 * (min(nearest, sign*r.values[from]) - level)
		if !r.matters(maxSize, level) {
			continue
		}
		if score := r.score(from, now, sign, maxSize); score > best {
			best, index, ok = score, from, true
		}
	}
	return index, ok
}

// matters reports whether a move of size from level reaches the threshold.
func (r *replay) matters(size, level float64) bool {
	return size > max(rounding, r.threshold-rounding)*math.Abs(level)
}

// score returns by how many standard errors the values from..now have left the
// level before them in the direction of sign, or 0 if their step is below the
// threshold or above maxSize.
func (r *replay) score(from, now int, sign, maxSize float64) float64 {
	centre := r.medians[from-1]
	run := make([]float64, 0, maxRun)
	for _, v := range r.values[from : now+1] {
		run = insert(run, sign*(v-centre))
	}
	size := median(run)
	if size > maxSize || !r.matters(size, centre) {
		return 0
	}
	// From here on the unit is size, which keeps squares in range.
	// Spikes are common and prove nothing, while a value back at the old level
	// is strong evidence against a step. So only the far half is clipped.
	shift, spread := clampedMean(run, math.Inf(-1), size)/size, 0.0
	for _, v := range run {
		off := min(v/size, 1) - shift
		spread += off * off
	}
	// Earlier levels may have had other noise.
	past := r.jitter[max(r.start+1, from-noiseSpan):from]
	variance := noiseVariance(past, size)

	// The median of quantised values can be half a step from their mean.
	level := r.values[max(r.start, from-levelSpan):from]
	slack := 3 * size * math.Sqrt(variance)
	shift -= sign * (clampedMean(level, centre-slack, centre+slack) - centre) / size

	n := float64(len(run))
	variance = (trust*variance + spread) / (trust + n - 1)
	// As with Student's t, noise known from few values calls for a wider margin.
	doubt := 1 + 6/float64(len(past))
	return shift / (doubt * math.Sqrt(variance*(1/n+1/float64(len(level))+wander)))
}

// noiseVariance estimates the variance behind jitter, in units of size. No
// move counts as more than twice that, so a past spike cannot hide a step.
func noiseVariance(jitter []float64, size float64) float64 {
	sum, scale := 0.0, 1/size
	for _, move := range jitter {
		move = clamp(move*scale, 0, 2)
		sum += move * move
	}
	return sum / float64(2*len(jitter))
}

package detect

import (
	"math"
	"testing"
)

const secondsPerPair = 0.7

// share returns how often a budget of pairs gives the verdict, and the pairs used.
func share(trials int, verdict Verdict, rule Rule, budget int, draw func() Pair) (rate, meanPairs float64) {
	hits, used := 0, 0
	for range trials {
		if trial(rule, budget, func() Pair { used++; return draw() }).Verdict == verdict {
			hits++
		}
	}
	return float64(hits) / float64(trials), float64(used) / float64(trials)
}

func TestPowerOnRecordedPairs(t *testing.T) {
	for _, r := range recordedPairs(t, "pairs-same-binary.jsonl") {
		r, rng, trials := r.condensed(), seeded(1), size(200, 1000)
		for _, c := range []struct{ change, threshold, seconds float64 }{{0.05, 0.03, 60}, {0.02, 0.01, 180}} {
			for _, relink := range []bool{false, true} {
				found, used := 0, 0
				for i := range trials {
					outcome := trial(Rule{Threshold: c.threshold}, int(c.seconds/secondsPerPair), func() Pair {
						p := slowed(r.draw(rng), c.change)
						used++
						switch {
						case !relink:
							return p
						case r.name == "cgo/tensor_map": // The one call that had a slow layout.
							return relinked(p, used, 0, 2*i, 2*i+1)
						default:
							return relinked(p, used, 0, i, i)
						}
					})
					if outcome.Verdict == Slower {
						found++
					}
				}
				t.Logf("%s, relinked %v: %v found in %d of %d with %d pairs on average", r.name, relink, c.change, found, trials, used/trials)
				if 20*found < 19*trials {
					t.Error("that is under 19 in 20")
				}
			}
		}
	}
}

func TestTwiceTheThresholdIsNotCalledSame(t *testing.T) {
	for _, r := range recordedPairs(t, "pairs-six-layouts.jsonl") {
		r, rng, trials := r.condensed(), seeded(2), size(1000, 20000)
		verdicts, _ := Decide(Screen, sameRule(trials, Rule{Threshold: 0.03}), ScreenAlpha,
			unlimited(func(int) Pair { return slowed(r.draw(rng), 0.06) }))
		same := count(verdicts, func(j Judgement) bool { return j.Verdict == Same })
		t.Logf("%s: same in %d of %d", r.name, same, trials)
		if same > trials/500 {
			t.Errorf("%s: +6%% was called same in %d of %d", r.name, same, trials)
		}
	}
}

func count[T any](all map[int]T, match func(T) bool) (n int) {
	for _, v := range all {
		if match(v) {
			n++
		}
	}
	return n
}

// With a threshold of zero nothing but the interval stands against false alarms.
func TestFalseAlarmsOfTheIntervalAlone(t *testing.T) {
	rng := seeded(3)
	check := func(name string, draw func() Pair) {
		t.Run(name, func(t *testing.T) {
			trials, alpha, alarms := size(400, 40000), 1/float64(size(20, 1000)), 0
			for range trials / 200 {
				verdicts, _ := Decide(Screen, sameRule(200, Rule{}), alpha, unlimited(func(int) Pair { return draw() }))
				alarms += count(verdicts, func(j Judgement) bool { return j.Verdict.Changed() })
			}
			allowed := alpha * float64(trials)
			t.Logf("%d false alarms in %d, %.0f allowed", alarms, trials, allowed)
			if float64(alarms) > allowed+2*math.Sqrt(allowed) {
				t.Error("that is too many for chance")
			}
		})
	}
	for _, r := range recordedPairs(t, "pairs-same-binary.jsonl") {
		r := r.condensed()
		check(r.name, func() Pair { return r.draw(rng) })
	}
	calls := recordedProcesses(t)
	whole := calls[len(calls)-2]
	check("whole processes", func() Pair { return single(whole[rng.IntN(len(whole))], whole[rng.IntN(len(whole))]) })
	check("coarse clock", func() Pair { return single(float64(10+rng.IntN(2)), float64(10+rng.IntN(2))) })
}

// The twin is another recorded pair, so its noise does not cancel as a real twin's partly does.
func TestOverheadOnRecordedLaunches(t *testing.T) {
	launch, rng := recordedPairs(t, "pairs-same-binary.jsonl")[2], seeded(4)
	plus := func(samples []float64, ns float64) []float64 {
		return mapped(samples, func(v float64) float64 { return v + ns })
	}
	slowerShare := func(headNs, twinNs float64) float64 {
		found, pairs := share(size(60, 1000), Slower, Rule{Threshold: 0.03}, MaxScreenPairs+MaxConfirmPairs, func() Pair {
			p, twin := launch.draw(rng), launch.draw(rng)
			p.Head, p.BaseTwin, p.HeadTwin = plus(p.Head, headNs), plus(twin.Base, -120), plus(twin.Head, twinNs-120)
			return p
		})
		t.Logf("%s, call %+.0f ns, twin %+.0f ns: slower in %.1f%% with %.0f pairs on average", launch.name, headNs, twinNs, 100*found, pairs)
		return found
	}
	if found := slowerShare(100, 0); found < 0.95 {
		t.Errorf("100 ns on a launch was found in only %v", found)
	}
	if alarms := slowerShare(0, -100) + slowerShare(0, 0); alarms > 0.002 {
		t.Errorf("an unchanged launch was slower in %v", alarms)
	}
}

func TestEightPairsSufficeForAPlainChange(t *testing.T) {
	rng := seeded(5)
	for name, draw := range map[string]func() Pair{
		"30% at 1% noise": func() Pair { return noisy(rng, 100, 130, 0.01) },
		"2x at 3% noise":  func() Pair { return noisy(rng, 100, 200, 0.03) },
		"no noise":        func() Pair { return single(100, 106) },
	} {
		rng = seeded(5)
		if found, _ := share(200, Slower, Rule{Threshold: 0.03}, 8, draw); found < 0.95 {
			t.Errorf("%s: found in only %v", name, found)
		}
	}
}

func TestSensitivity(t *testing.T) {
	rng := seeded(6)
	aa := repeat(200, func() Pair { return noisy(rng, 100, 100, 0.05/math.Sqrt2) })
	rule := Rule{Threshold: 0.01}
	few, many := Sensitivity(read(aa), rule, 30, rng), Sensitivity(read(aa), rule, 300, rng)
	if math.Abs(few.Noise-0.05) > 0.007 || !few.Found || !many.Found || many.Smallest > few.Smallest/2 {
		t.Fatalf("with 30 pairs %+v, with 300 %+v", few, many)
	}
	found, _ := share(500, Slower, rule, 30, func() Pair { return noisy(rng, 100, 100*(1+few.Smallest), 0.05/math.Sqrt2) })
	if found < 0.88 || found > 0.995 {
		t.Errorf("fresh noise shows %v in %v of trials, want about 0.95", few.Smallest, found)
	}
	rule.HigherIsBetter = true
	if s := Sensitivity(read(aa), rule, 300, rng); !s.Found || s.Smallest > 0.04 {
		t.Errorf("for a throughput: %+v", s)
	}
	if Sensitivity(read(aa), rule, 1, rng).Found || Sensitivity(nil, rule, 100, rng).Found {
		t.Error("a change was seen with no means to see one")
	}
}

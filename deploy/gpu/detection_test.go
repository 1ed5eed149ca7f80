package gpu

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/config"
	"github.com/perfbot/perfbot/internal/detect"
)

// A host plays back recorded pairs, and charges for them.
type host struct {
	pairs map[string][]detect.Pair
	// A pair costs start seconds, links included, and more for each of its cases.
	start float64
	cost  map[string]float64
	rng   *rand.Rand
	// night keeps part of the budget for what follows confirmation.
	night bool
}

// recordedHost has the pairs of those steps, at the costs fitted to all jobs of the five calls.
func recordedHost(t *testing.T, steps ...string) host {
	var cases, seconds, weights []float64
	for _, job := range jobsOf(recordedTrials(t, "five", "two", "launch", "unchanged", "relinked", "noise")) {
		m, n := job.Measurement, 0.0
		for _, s := range m.Samples {
			if s.Unit == bench.Nanoseconds && s.Twin != "" {
				n++
			}
		}
		cases, seconds, weights = append(cases, n), append(seconds, m.Elapsed.Seconds()/float64(m.Pairs)), append(weights, float64(m.Pairs))
	}
	start, perCase := stat.LinearRegression(cases, seconds, weights, false)
	h := host{pairs: map[string][]detect.Pair{}, start: start, cost: map[string]float64{}, rng: rand.New(rand.NewPCG(1, 1))}
	pairs := pairsOf(recordedTrials(t, steps...))
	for _, name := range fiveCalls {
		h.pairs[name], h.cost[name] = pairs[name], perCase
	}
	return h
}

func quietHost(t *testing.T) host { return recordedHost(t, "unchanged", "relinked", "noise") }

// slowed takes each pair both ways round, which cancels the recording's own
// lean, and multiplies its head.
func slowed(pairs []detect.Pair, change float64) (result []detect.Pair) {
	slow := func(ns float64) float64 { return ns * (1 + change) }
	for _, p := range pairs {
		result = append(result,
			detect.Pair{InTurns: true, Base: p.Base, Head: each(p.Head, slow), BaseTwin: p.BaseTwin, HeadTwin: p.HeadTwin},
			detect.Pair{InTurns: true, Base: p.Head, Head: each(p.Base, slow), BaseTwin: p.HeadTwin, HeadTwin: p.BaseTwin})
	}
	return result
}

func (h host) slowed(change float64) host {
	pairs := map[string][]detect.Pair{}
	for _, name := range fiveCalls {
		pairs[name] = slowed(h.pairs[name], change)
	}
	h.pairs = pairs
	return h
}

// compare spends a budget as `perfbot compare` or a night does, and returns the seconds used.
func (h host) compare(threshold, budget float64) (outcomes map[string]detect.Outcome, used float64) {
	suite := config.Builtin("any")
	suite.Defaults.Threshold = threshold
	rules := map[string]detect.Rule{}
	for name := range h.pairs {
		rules[name] = detect.Rule{Threshold: suite.PolicyFor(bench.Key{Name: name, Unit: bench.Nanoseconds}).Threshold}
	}
	stopAt := detect.ScreenShare * budget
	outcomes = must(detect.ScreenAndConfirm(rules, func(stage detect.Stage, names []string, from, to int) (map[string][]detect.Pair, bool, error) {
		if stage.Confirms() && from == 0 {
			stopAt = budget
			if h.night || stage == detect.ConfirmSlow {
				stopAt = used + detect.ConfirmShare*(budget-used)
			}
		}
		slices.Sort(names) // so that the seed decides every draw
		drawn := map[string][]detect.Pair{}
		for ; from < to && used < stopAt; from++ {
			used += h.start
			for _, name := range names {
				used += h.cost[name]
				pair := h.pairs[name][h.rng.IntN(len(h.pairs[name]))]
				pair.Slow = h.cost[name] > 1
				drawn[name] = append(drawn[name], pair)
			}
		}
		return drawn, used < stopAt, nil
	}))
	return outcomes, used
}

// resample returns in how many trials each case changed, and their sorted seconds.
func (h host) resample(trials int, threshold, budget float64) (changed map[string]int, seconds []float64) {
	changed = map[string]int{}
	for range trials {
		outcomes, used := h.compare(threshold, budget)
		for name, outcome := range outcomes {
			if outcome.Verdict.Changed() {
				changed[name]++
			}
		}
		seconds = append(seconds, used)
	}
	slices.Sort(seconds)
	return changed, seconds
}

func TestVerdicts(t *testing.T) {
	const trials = 1000
	launches := fiveCalls[2:4]
	for _, c := range []struct {
		name              string
		host              host
		threshold, budget float64
		slower            []string
	}{
		{"five", recordedHost(t, "five"), 0.03, 60, fiveCalls},
		{"two", recordedHost(t, "two"), 0.01, 180, fiveCalls},
		{"launch", recordedHost(t, "launch"), 0.03, config.Builtin("any").Budget.Seconds(), launches},
		{"unchanged relinked", quietHost(t), 0.03, 60, nil},
		{"injected 5%", quietHost(t).slowed(0.05), 0.03, 60, fiveCalls},
		{"injected 2%", quietHost(t).slowed(0.02), 0.01, 180, fiveCalls},
	} {
		t.Run(c.name, func(t *testing.T) {
			changed, seconds := c.host.resample(trials, c.threshold, c.budget)
			t.Logf("resampled trials take %.0f s, at most %.0f; a pair %.2f s and %.3f a case", median(seconds), seconds[trials-1], c.host.start, c.host.cost[fiveCalls[0]])
			for _, name := range fiveCalls {
				j := detect.Judge(c.host.pairs[name], detect.Rule{Threshold: c.threshold})
				t.Logf("%s: %+.1f%% (%+.0f ns) over %d pairs; changed in %d of %d", name, 100*j.Change.Value, j.After.Value-j.Before.Value, j.Pairs, changed[name], trials)
				if planted := slices.Contains(c.slower, name); planted && 20*changed[name] < 19*trials || !planted && float64(changed[name]) > detect.NightAlpha*trials {
					t.Error("that misses the target")
				}
			}
			if !strings.HasPrefix(c.name, "injected") {
				checkLive(t, recordedTrials(t, strings.Fields(c.name)...), c.slower, c.budget)
			}
		})
	}
}

func checkLive(t *testing.T, trials []trial, slower []string, budget float64) {
	for _, tr := range trials {
		if t.Logf("a live trial of %s took %.0f s", tr.Step, tr.Ended-tr.Began); tr.Ended-tr.Began > budget {
			t.Error("that is over its budget")
		}
		for _, v := range tr.Verdicts {
			planted := v.Unit == bench.Nanoseconds && slices.Contains(slower, v.Name)
			if planted != (v.Verdict == bench.Slower) || v.Verdict == bench.Faster {
				t.Errorf("%v was %s", v.Key, v.Verdict)
			}
		}
	}
}

// caseCosts returns the seconds from each operation's first turn to the next
// operation's, in the first pair.
func caseCosts(t *testing.T) map[string]float64 {
	costs := map[string]float64{}
	var current string
	var began float64
	for _, line := range recordedLines(t, "cases.tsv") {
		stamp, name, _ := strings.Cut(strings.TrimSuffix(line, " [C]"), "\t")
		if name == current {
			continue
		}
		now := must(strconv.ParseFloat(stamp, 64)) / 1e9
		if current != "" {
			costs[current] = now - began
		}
		if _, again := costs[name]; again {
			break
		}
		current, began = name, now
	}
	return costs
}

// A case with no recording of its own has the noise of a launch, or else that
// of the noisiest of the five calls.
func TestDefaultNightReportsOneSlowerLaunch(t *testing.T) {
	const launch, build, trials = "launch with 16 arguments", "build time of the binding", 1000
	h, costs := quietHost(t), caseCosts(t)
	quietLaunch, quietCall := slowed(h.pairs[launch], 0), slowed(h.pairs["current device"], 0)
	total := h.start
	for name, cost := range costs {
		total += cost
		if h.pairs[name] = quietCall; strings.Contains(name, "launch") {
			h.pairs[name] = quietLaunch
		}
		if cost > 0.25 {
			t.Logf("%s: %.1f s a pair", name, cost)
		}
	}
	t.Logf("%d cases: %.1f s a pair", len(costs), total)
	h.night, h.cost, h.pairs[launch] = true, costs, recordedHost(t, "launch").pairs[launch]
	for _, buildChange := range []float64{0, 0.2} {
		h.pairs[build] = slowed(quietCall, buildChange)
		changed, seconds := h.resample(trials, 0.03, config.Builtin("any").Budget.Seconds())
		t.Logf("with the build %.0f%% slower, of %d nights: %v; %.0f s, at most %.0f", 100*buildChange, trials, changed, median(seconds), seconds[trials-1])
		if 20*changed[launch] < 19*trials {
			t.Error("that is under 19 in 20")
		}
	}
}

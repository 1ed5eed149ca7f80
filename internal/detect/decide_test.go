package detect

import (
	"errors"
	"maps"
	"slices"
	"testing"
)

// staged measures one benchmark whose head differs between the stages.
func staged(screen, confirm func() Pair) Measure[int] {
	return func(stage Stage, keys []int, from, to int) (map[int][]Pair, bool, error) {
		draw := map[Stage]func() Pair{Screen: screen, Confirm: confirm}[stage]
		if draw == nil {
			return nil, false, nil
		}
		return map[int][]Pair{0: repeat(to-from, draw)}, true, nil
	}
}

func TestOnlyNewPairsConfirm(t *testing.T) {
	rng := seeded(1)
	head := func(value, noise float64) func() Pair { return func() Pair { return noisy(rng, 100, value, noise) } }
	for _, c := range []struct {
		name      string
		confirm   func() Pair
		verdict   Verdict
		suspected bool
	}{
		{"real", head(120, 0.01), Slower, false},
		{"a bad spell", head(100, 0.01), Same, false},
		{"too noisy to say", head(120, 2), Undecided, true},
		{"no time left", nil, Undecided, true},
	} {
		got, err := ScreenAndConfirm(sameRule(1, Rule{Threshold: 0.03}), staged(head(120, 0.01), c.confirm))
		if err != nil || got[0].Verdict != c.verdict || got[0].Suspected != c.suspected {
			t.Errorf("%s: got %+v, %v", c.name, got[0], err)
		}
	}
}

func TestKeysDropOut(t *testing.T) {
	const quiet, wild, missing, vanishing = 0, 1, 2, 3
	rng, asked := seeded(2), map[int][]int{}
	got, err := Decide(Screen, sameRule(4, Rule{Threshold: 0.03}), ScreenAlpha, func(_ Stage, keys []int, from, to int) (map[int][]Pair, bool, error) {
		slices.Sort(keys)
		batch := map[int][]Pair{}
		for _, key := range keys {
			asked[key] = append(asked[key], to)
			switch {
			case key == quiet:
				batch[key] = steady(to-from, 1, 1)
			case key == wild, key == vanishing && from == 0:
				batch[key] = repeat(to-from, func() Pair { return noisy(rng, 1, 1, 1) })
			}
		}
		return batch, true, nil
	})
	for key, want := range map[int][]int{quiet: {4}, wild: {4, 6, 9, 14, 20, 30, 45, 68, 100}, missing: {4}, vanishing: {4, 6}} {
		if !slices.Equal(asked[key], want) {
			t.Errorf("key %d was measured up to %v, want %v", key, asked[key], want)
		}
	}
	if _, judged := got[missing]; err != nil || judged || got[wild].Pairs != 100 || got[vanishing].Pairs != 4 || got[vanishing].Verdict != Undecided {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestTheScreenEndsWhenAllThatIsOpenLeans(t *testing.T) {
	heads := []float64{102, 104, 106, 108}
	got, _ := Decide(Screen, sameRule(1, Rule{Threshold: 0.03}), ScreenAlpha, unlimited(func(int) Pair {
		heads = append(heads[1:], heads[0])
		return single(100, heads[0])
	}))
	if j := got[0]; !j.Leaning || j.Pairs != 4 {
		t.Errorf("got %+v", j)
	}
}

func TestSlowSuspectsAreConfirmedApart(t *testing.T) {
	for _, c := range []struct {
		slow []bool
		want map[Stage][]int
	}{
		{[]bool{false, true, false}, map[Stage][]int{Screen: {0, 1, 2}, ConfirmSlow: {1}, Confirm: {0, 2}}},
		{[]bool{true, true}, map[Stage][]int{Screen: {0, 1}, Confirm: {0, 1}}},
	} {
		rng, asked := seeded(4), map[Stage][]int{}
		measure := unlimited(func(key int) Pair {
			p := noisy(rng, 100, 130, 0.01)
			p.Slow = c.slow[key]
			return p
		})
		got, _ := ScreenAndConfirm(sameRule(len(c.slow), Rule{Threshold: 0.03}), func(stage Stage, keys []int, from, to int) (map[int][]Pair, bool, error) {
			if from == 0 {
				asked[stage] = slices.Sorted(slices.Values(keys))
			}
			return measure(stage, keys, from, to)
		})
		if !maps.EqualFunc(asked, c.want, slices.Equal) || count(got, func(o Outcome) bool { return o.Verdict == Slower }) != len(c.slow) {
			t.Errorf("slow %v: measured %v, got %+v", c.slow, asked, got)
		}
	}
}

func TestAnErrorLeavesNothingUnconfirmed(t *testing.T) {
	broken := errors.New("disk full")
	got, err := ScreenAndConfirm(sameRule(1, Rule{Threshold: 0.03}), func(stage Stage, _ []int, from, to int) (map[int][]Pair, bool, error) {
		if stage == Confirm {
			return nil, true, broken
		}
		return map[int][]Pair{0: steady(to-from, 1, 2)}, true, nil
	})
	if !errors.Is(err, broken) || got[0].Verdict != Undecided || !got[0].Suspected {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestJitteringCountsRaiseNothing(t *testing.T) {
	rng := seeded(3)
	count := func() float64 { return float64(5 + rng.IntN(2)) }
	for night := range size(10, 365) {
		got, _ := ScreenAndConfirm(sameRule(suiteSize, Rule{Threshold: 0.03, Exact: true}), unlimited(func(int) Pair { return single(count(), count()) }))
		for _, o := range got {
			if o.Verdict.Changed() {
				t.Errorf("night %d: %+v", night, o)
			}
		}
	}
}

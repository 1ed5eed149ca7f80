package detect

import (
	"bytes"
	"encoding/gob"
	"math"
	"math/rand/v2"
	"testing"
)

func drawPairs(random *rand.Rand, count int, change float64) (pairs []Pair) {
	for range count {
		pairs = append(pairs, Pair{Base: []float64{100 * math.Exp(0.05*random.NormFloat64())}, Head: []float64{100 * (1 + change) * math.Exp(0.05*random.NormFloat64())}})
	}
	return pairs
}

// With no threshold, only alpha stands between noise and a change.
func TestSequentialTestKeepsItsAlphaWithAnyBatches(t *testing.T) {
	const trialCount, alpha = 1000, 0.05
	random, falseCount := rand.New(rand.NewPCG(1, 1)), 0
	for range trialCount {
		for test := (SequentialTest{Alpha: alpha}); len(test.Pairs) < 100; {
			if test.Add(drawPairs(random, 1+random.IntN(20), 0)); test.Evaluate(Rule{}).Verdict.Changed() {
				falseCount++
				break
			}
		}
	}
	if falseCount == 0 || falseCount > alpha*trialCount {
		t.Errorf("%d false changes in %d trials at alpha %v", falseCount, trialCount, alpha)
	}
}

func TestStoredSequentialTestGivesTheSameResult(t *testing.T) {
	test, rule := SequentialTest{Alpha: 0.01}, Rule{Threshold: 0.03}
	test.Add(drawPairs(rand.New(rand.NewPCG(1, 1)), 40, 0.1))
	var buffer bytes.Buffer
	var restored SequentialTest
	if err := gob.NewEncoder(&buffer).Encode(test); err != nil {
		t.Fatal(err)
	}
	if err := gob.NewDecoder(&buffer).Decode(&restored); err != nil {
		t.Fatal(err)
	}
	if got := restored.Evaluate(rule); got != test.Evaluate(rule) || got.Verdict != Slower {
		t.Errorf("got %+v", got)
	}
	if restored.Restart(); math.Abs(restored.Alpha-0.01*30/70) > 1e-12 || len(restored.Pairs) > 0 {
		t.Errorf("after Restart: %+v", restored)
	}
}

func TestConstantValuesAreConfirmedUnlessTheyAreTimes(t *testing.T) {
	test := SequentialTest{Alpha: 0.001}
	for range 20 {
		test.Add([]Pair{{Base: []float64{100}, Head: []float64{150}}})
	}
	if got := test.Evaluate(Rule{Threshold: 0.03, IsTiming: true}); got.Verdict != Undecided || !got.Inconclusive {
		t.Errorf("a time: got %+v", got)
	}
	if got := test.Evaluate(Rule{Threshold: 0.03}); got.Verdict != Slower {
		t.Errorf("another unit: got %+v", got)
	}
}

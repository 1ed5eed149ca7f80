package runner

import (
	"testing"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
)

func TestSparePairsAnswerOnlyTheJobThatContinues(t *testing.T) {
	measured := bench.Measurement{Pairs: 7, Elapsed: time.Second}
	for name, twin := range map[string]string{"a": "a [C]", "a [C]": "", "b": ""} {
		samples := bench.Samples{Name: name, Twin: twin}
		for index := range 7 {
			samples.Pairs = append(samples.Pairs, bench.Pair{Index: index})
		}
		measured.Samples = append(measured.Samples, samples)
	}
	requested, spare := splitMeasurement(measured, Job{Base: "x", Head: "y", To: 4})
	equal(t, requested.Pairs, 4)
	equal(t, len(requested.Samples[0].Pairs), 4)

	next := Job{Base: "x", Head: "y", From: 4, To: 6, Only: []string{"a"}}
	for name, change := range map[string]func(*Job){
		"head": func(j *Job) { j.Head = "z" }, "index": func(j *Job) { j.From = 0 }, "layouts": func(j *Job) { j.FreshLayouts = true },
	} {
		other := next
		if change(&other); spare.canAnswer(other) {
			t.Errorf("spare pairs answer a job with another %s", name)
		}
	}
	equal(t, spare.canAnswer(next), true)
	requested, spare = splitMeasurement(spare.measurement, next)
	equal(t, requested.Elapsed, 0)
	equal(t, len(requested.Samples), 2)
	equal(t, requested.Samples[0].Pairs, []bench.Pair{{Index: 4}, {Index: 5}})
	equal(t, spare.canAnswer(Job{Base: "x", Head: "y", From: 6, To: 9, Only: []string{"a", "b"}}), false)
	equal(t, prependPairs(requested, spare.measurement).Samples[0].Pairs, []bench.Pair{{Index: 4}, {Index: 5}, {Index: 6}})
}

// These tests turn what record.sh recorded into the figures of docs/gpu-results.md.
package gpu

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/detect"
	"github.com/perfbot/perfbot/store"
)

var recording = flag.String("recording", "", "absolute path of a `folder` that record.sh filled")

var fiveCalls = []string{"current device", "tensor map encode", "launch with 0 arguments", "launch with 16 arguments", "event record"}

// A trial is one `perfbot compare`.
type trial struct {
	Step, Head   string
	Began, Ended float64
	Verdicts     []struct {
		bench.Key
		Verdict bench.Verdict
	}
	jobs []store.Job
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func recordedLines(t *testing.T, file string) []string {
	if *recording == "" {
		t.Skip("needs -recording, a folder that record.sh filled on a GPU host")
	}
	text, err := os.ReadFile(filepath.Join(*recording, file))
	if os.IsNotExist(err) {
		t.Skipf("the recording has no %s", file)
	}
	return strings.Split(strings.TrimSpace(string(must(text, err))), "\n")
}

// recordedTrials returns the trials of those steps, with their jobs.
func recordedTrials(t *testing.T, steps ...string) (trials []trial) {
	lines := recordedLines(t, "trials.jsonl")
	db := must(store.Open(t.Context(), *recording))
	defer db.Close()
	for i, line := range lines {
		var tr trial
		if err := json.Unmarshal([]byte(line), &tr); err != nil {
			t.Fatal(err)
		}
		if slices.Contains(steps, tr.Step) {
			run := must(db.Run(t.Context(), int64(i+1)))
			tr.jobs = must(db.Jobs(t.Context(), run.ID, run.Base, tr.Head))
			trials = append(trials, tr)
		}
	}
	if len(trials) == 0 {
		t.Skipf("the recording has no step of %v", steps)
	}
	return trials
}

func jobsOf(trials []trial) (jobs []store.Job) {
	for _, tr := range trials {
		jobs = append(jobs, tr.jobs...)
	}
	return jobs
}

// pairsOf returns each case's times with its twin's. Layouts are left out, since
// a trial gives each of its pairs a new one.
func pairsOf(trials []trial) map[string][]detect.Pair {
	pairs := map[string][]detect.Pair{}
	for _, job := range jobsOf(trials) {
		times := map[string]bench.Samples{}
		for _, s := range job.Measurement.Samples {
			if s.Unit == bench.Nanoseconds {
				times[s.Name] = s
			}
		}
		for name, s := range times {
			for i, p := range s.Pairs {
				pair := detect.Pair{InTurns: p.InTurns, Base: p.Base, Head: p.Head}
				if twin, ok := times[s.Twin]; ok {
					pair.BaseTwin, pair.HeadTwin = twin.Pairs[i].Base, twin.Pairs[i].Head
				}
				pairs[name] = append(pairs[name], pair)
			}
		}
	}
	return pairs
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func each[A, B any](values []A, f func(A) B) []B {
	results := make([]B, len(values))
	for i, v := range values {
		results[i] = f(v)
	}
	return results
}

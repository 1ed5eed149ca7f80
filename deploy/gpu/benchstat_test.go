package gpu

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/perfbot/perfbot/internal/detect"
)

const (
	wallSeconds = 60
	sightTrials = 200
)

// smallest returns the least change that seen finds in 19 of 20 trials.
func smallest(seen func(change float64) int) float64 {
	missed, found := 0.002, 0.5
	for found > 1.03*missed {
		if change := math.Sqrt(missed * found); 20*seen(change) >= 19*sightTrials {
			found = change
		} else {
			missed = change
		}
	}
	return found
}

// recordedProcesses returns each call's median in each process, and what a process costs.
func recordedProcesses(t *testing.T) (times map[string][]float64, seconds float64) {
	times = map[string][]float64{}
	var costs perProcess
	for _, line := range recordedLines(t, "processes.txt") {
		var began, ended float64
		if _, err := fmt.Sscanf(line, "process %f %f", &began, &ended); err == nil {
			costs = append(costs, ended-began)
		}
		for _, name := range fiveCalls {
			if rest, ok := strings.CutPrefix(line, name); ok {
				times[name] = append(times[name], must(strconv.ParseFloat(strings.Fields(rest)[0], 64)))
			}
		}
	}
	return times, costs.mean()
}

// benchstatSees draws neighbouring processes as old and new, so that alternating
// cancels what it would, and counts the trials that benchstat calls slower.
func benchstatSees(dir string, times []float64, perSide int, change, alpha float64) int {
	rng := rand.New(rand.NewPCG(1, 1))
	var before, after []byte
	for trial := range sightTrials {
		for range perSide {
			at, order := rng.IntN(len(times)-1), rng.IntN(2)
			// The jitter is the table's rounding; ties would change benchstat's test.
			before = fmt.Appendf(before, "BenchmarkT%d 1 %f ns/op\n", trial, times[at+order]+rng.Float64()/10)
			after = fmt.Appendf(after, "BenchmarkT%d 1 %f ns/op\n", trial, (times[at+1-order]+rng.Float64()/10)*(1+change))
		}
	}
	for name, text := range map[string][]byte{"old": before, "new": after} {
		must(0, os.WriteFile(filepath.Join(dir, name), text, 0o600))
	}
	benchstat := exec.Command("benchstat", "-format", "csv", "-alpha", fmt.Sprint(alpha), "old", "new")
	benchstat.Dir = dir
	slower := 0
	for line := range strings.Lines(string(must(benchstat.Output()))) {
		if strings.HasPrefix(line, "T") && strings.Contains(line, ",+") {
			slower++
		}
	}
	return slower
}

// oneTestSees counts the trials in which a single look at all the pairs that fit,
// with no screen before it, calls a case slower.
func (h host) oneTestSees(name string, alpha float64) (slower int) {
	pairs := make([]detect.Pair, int(wallSeconds/(h.start+h.cost[name]*float64(len(fiveCalls)))))
	for range sightTrials {
		for i := range pairs {
			pairs[i] = h.pairs[name][h.rng.IntN(len(h.pairs[name]))]
		}
		judged := must(detect.Decide(detect.Confirm, map[string]detect.Rule{name: {}}, alpha,
			func(detect.Stage, []string, int, int) (map[string][]detect.Pair, bool, error) {
				return map[string][]detect.Pair{name: pairs}, false, nil
			}))
		if judged[name].Verdict == detect.Slower {
			slower++
		}
	}
	return slower
}

// compareSight logs the smallest change that each tool sees in the same wall
// time, and returns the largest ratio of perfbot's to benchstat's.
func compareSight(t *testing.T, quiet host, times map[string][]float64, processSeconds float64) (worst float64) {
	if _, err := exec.LookPath("benchstat"); err != nil {
		t.Skip("needs golang.org/x/perf/cmd/benchstat on PATH")
	}
	perSide := int(wallSeconds / processSeconds / 2)
	t.Logf("%d processes of %.2f s; %d a side in a trial", len(times[fiveCalls[0]]), processSeconds, perSide)
	// What a confirmation of five suspects allows each of them.
	sameAlpha := detect.NightAlpha / 2 / float64(len(fiveCalls))
	for _, name := range fiveCalls {
		own := smallest(func(change float64) int {
			changed, _ := quiet.slowed(change).resample(sightTrials, 0.001, wallSeconds)
			return changed[name]
		})
		at := func(alpha float64) float64 {
			return smallest(func(change float64) int { return benchstatSees(t.TempDir(), times[name], perSide, change, alpha) })
		}
		usual, strict := at(0.05), at(sameAlpha)
		t.Logf("%s: perfbot %.2f%%, benchstat %.2f%% (ratio %.2f), at alpha %v %.2f%% (ratio %.2f)", name, 100*own, 100*usual, own/usual, sameAlpha, 100*strict, own/strict)
		ceiling := smallest(func(change float64) int { return quiet.slowed(change).oneTestSees(name, sameAlpha) })
		t.Logf("%s: one test of the whole time %.2f%% (ratio %.2f)", name, 100*ceiling, ceiling/strict)
		worst = max(worst, own/strict)
	}
	return worst
}

func TestSightBesideBenchstat(t *testing.T) {
	times, seconds := recordedProcesses(t)
	if compareSight(t, quietHost(t), times, seconds) > 1 {
		t.Error("benchstat sees a smaller change at the same rate of false alarms")
	}
}

// busyRecords reads a file of the busy host's recording, which internal/detect's tests use too.
func busyRecords[T any](t *testing.T, file string) (records []T) {
	dir := os.Getenv("PERFBOT_TEST_DATA")
	if dir == "" || *recording == "" {
		t.Skip("runs with -recording, and with PERFBOT_TEST_DATA set to the folder that holds gpu-noise")
	}
	text := must(os.ReadFile(filepath.Join(dir, "gpu-noise", file)))
	for decoder := json.NewDecoder(bytes.NewReader(text)); decoder.More(); {
		var record T
		must(0, decoder.Decode(&record))
		records = append(records, record)
	}
	return records
}

func TestSightBesideBenchstatOnABusyHost(t *testing.T) {
	const pairSeconds = 0.78
	recordedAs := []string{"cgo/get_device", "cgo/tensor_map", "cgo/launch_0", "cgo/launch_16_packed", "cgo/event_record"}
	processes := busyRecords[map[string][]float64](t, "processes.jsonl")
	pairs := busyRecords[struct{ Samples map[string][2][]float64 }](t, "pairs-same-binary.jsonl")
	h, times := host{pairs: map[string][]detect.Pair{}, start: pairSeconds, rng: rand.New(rand.NewPCG(1, 1))}, map[string][]float64{}
	for i, name := range fiveCalls {
		times[name] = each(processes, func(p map[string][]float64) float64 { return median(p[recordedAs[i]]) })
		for _, p := range pairs {
			sides := p.Samples[recordedAs[i]]
			h.pairs[name] = append(h.pairs[name], detect.Pair{InTurns: true, Base: sides[0], Head: sides[1]})
		}
	}
	if compareSight(t, h, times, pairSeconds/2) > 1 {
		t.Error("benchstat sees a smaller change at the same rate of false alarms")
	}
}

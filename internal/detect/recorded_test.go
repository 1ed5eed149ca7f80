package detect

import (
	"encoding/json"
	"flag"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

var long = flag.Bool("long", false, "run the simulations at full length")

func size(quick, full int) int {
	if *long {
		return full
	}
	return quick
}

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

func readRecords[T any](t *testing.T, name string) []T {
	t.Helper()
	dir := os.Getenv("PERFBOT_TEST_DATA")
	if dir == "" {
		t.Skip("set PERFBOT_TEST_DATA to the folder that holds gpu-noise")
	}
	file, err := os.Open(filepath.Join(dir, "gpu-noise", name))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var records []T
	for decoder := json.NewDecoder(file); decoder.More(); {
		var record T
		if err := decoder.Decode(&record); err != nil {
			t.Fatal(err)
		}
		records = append(records, record)
	}
	return records
}

// A recording is the A/A pairs of one call, each in both orders.
type recording struct {
	name  string
	pairs []Pair
}

func (r recording) draw(rng *rand.Rand) Pair { return r.pairs[rng.IntN(len(r.pairs))] }

func recordedPairs(t *testing.T, file string) []recording {
	byName := map[string][]Pair{}
	for _, record := range readRecords[struct{ Samples map[string][2][]float64 }](t, file) {
		for name, s := range record.Samples {
			byName[name] = append(byName[name], Pair{InTurns: true, Base: s[0], Head: s[1]}, Pair{InTurns: true, Base: s[1], Head: s[0]})
		}
	}
	var recordings []recording
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		recordings = append(recordings, recording{name, byName[name]})
	}
	return recordings
}

// condensed has one sample a side and the same log ratios, to simulate quickly.
func (r recording) condensed() recording {
	short := recording{name: r.name}
	for _, p := range read(r.pairs) {
		level := math.Sqrt(p.Base * p.Head)
		short.pairs = append(short.pairs, single(level*math.Exp(-p.LogRatio/2), level*math.Exp(p.LogRatio/2)))
	}
	return short
}

// recordedProcesses returns, for each call, the medians of successive processes.
func recordedProcesses(t *testing.T) [][]float64 {
	records := readRecords[map[string][]float64](t, "processes.jsonl")
	var calls [][]float64
	for _, name := range slices.Sorted(maps.Keys(records[0])) {
		var medians []float64
		for _, record := range records {
			medians = append(medians, median(record[name]))
		}
		calls = append(calls, medians)
	}
	return calls
}

func single(base, head float64) Pair { return Pair{Base: []float64{base}, Head: []float64{head}} }

func noisy(rng *rand.Rand, base, head, noise float64) Pair {
	return single(base*math.Exp(noise*rng.NormFloat64()), head*math.Exp(noise*rng.NormFloat64()))
}

func mapped(samples []float64, f func(float64) float64) []float64 {
	out := make([]float64, len(samples))
	for i, s := range samples {
		out[i] = f(s)
	}
	return out
}

func slowed(p Pair, change float64) Pair {
	p.Head = mapped(p.Head, func(v float64) float64 { return v * (1 + change) })
	return p
}

// relinked gives the nth pair of a benchmark its layout, of 48 that cycle. One
// layout in six is 3.6% slower, as recorded, and stays so for that commit.
func relinked(p Pair, nth, benchmark, base, head int) Pair {
	const layouts = 48
	p.Layout = 1 + nth%layouts
	luck := func(commit int) float64 {
		if rand.NewPCG(uint64(commit), uint64(benchmark*layouts+p.Layout)).Uint64()%6 == 0 {
			return 1.036
		}
		return 1
	}
	return slowed(p, luck(head)/luck(base)-1)
}

func repeat(n int, draw func() Pair) []Pair {
	pairs := make([]Pair, n)
	for i := range pairs {
		pairs[i] = draw()
	}
	return pairs
}

func sameRule(n int, rule Rule) map[int]Rule {
	rules := map[int]Rule{}
	for i := range n {
		rules[i] = rule
	}
	return rules
}

// unlimited measures with no budget, in the order of the keys.
func unlimited(draw func(key int) Pair) Measure[int] {
	return func(_ Stage, keys []int, from, to int) (map[int][]Pair, bool, error) {
		slices.Sort(keys)
		batch := map[int][]Pair{}
		for _, key := range keys {
			batch[key] = repeat(to-from, func() Pair { return draw(key) })
		}
		return batch, true, nil
	}
}

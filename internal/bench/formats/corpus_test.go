package formats

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/perfbot/perfbot/internal/bench"
)

// A check is a line of expected.jsonl or absent.jsonl, which list the right
// values for a collection of files that the real tools wrote.
type check struct {
	File         string
	NameContains []string `json:"name_contains"`
	MedianNS     *float64 `json:"median_ns"`
	Value        float64
	Unit         string
	Samples      int
	Commit       string
	Note         string
}

func corpus(t *testing.T) string {
	t.Helper()
	root := os.Getenv("PERFBOT_TEST_DATA")
	if root == "" {
		t.Skip("PERFBOT_TEST_DATA does not name the folder of real result files")
	}
	return filepath.Join(root, "formats")
}

func readChecks(t *testing.T, name string) []check {
	t.Helper()
	var checks []check
	for line := range bytes.Lines(contentsOf(t, filepath.Join(corpus(t), name))) {
		var c check
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		checks = append(checks, c)
	}
	if len(checks) == 0 {
		t.Fatalf("%s is empty", name)
	}
	return checks
}

func (c check) outputs(t *testing.T) []bench.Output {
	t.Helper()
	path := filepath.Join(corpus(t), c.File)
	if strings.Contains(c.Note, "sidecar/benchmarks.json") {
		folder := writeFiles(t, map[string]string{
			"benchmarks.json": string(contentsOf(t, filepath.Join(filepath.Dir(path), "sidecar", "benchmarks.json"))),
			"host/run.json":   string(contentsOf(t, path)),
		})
		path = filepath.Join(folder, "host", "run.json")
	}
	outputs, err := ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	checkPromises(t, outputs)
	return outputs
}

func (c check) names(result bench.Result) bool {
	return !slices.ContainsFunc(c.NameContains, func(part string) bool { return !strings.Contains(result.Name, part) })
}

func (c check) holdsFor(out bench.Output, result bench.Result) bool {
	value, unit := c.Value, c.Unit
	if c.MedianNS != nil {
		value, unit = *c.MedianNS, bench.Nanoseconds
	}
	return c.names(result) && result.Unit == unit && math.Abs(median(result.Values)-value) <= 1e-9*value &&
		(c.Samples == 0 || len(result.Values) == c.Samples) && (c.Commit == "" || out.Commit == c.Commit)
}

var historyLength = regexp.MustCompile(`(\d+) points in the history`)

func TestExpectedValues(t *testing.T) {
	for _, c := range readChecks(t, "expected.jsonl") {
		var found *bench.Metric
		points := map[bench.Key]int{}
		for _, out := range c.outputs(t) {
			for _, result := range out.Results {
				points[result.Key]++
				if c.holdsFor(out, result) {
					found = &result.Metric
				}
			}
		}
		if found == nil {
			t.Errorf("no result for %+v", c)
			continue
		}
		if match := historyLength.FindStringSubmatch(c.Note); match != nil && strconv.Itoa(points[found.Key]) != match[1] {
			t.Errorf("%s: %v has %d points, want %s", c.File, found.Key, points[found.Key], match[1])
		}
		want := found.Better
		switch {
		case strings.Contains(c.Note, "the file cannot show"):
			want = bench.UnknownDirection
		case strings.Contains(c.Note, "higher is better"):
			want = bench.HigherIsBetter
		case c.MedianNS != nil:
			want = bench.LowerIsBetter
		}
		if found.Better != want {
			t.Errorf("%s: %v is better %q, want %q", c.File, found.Key, found.Better, want)
		}
	}
}

func TestAbsentValues(t *testing.T) {
	for _, c := range readChecks(t, "absent.jsonl") {
		for _, out := range c.outputs(t) {
			if i := slices.IndexFunc(out.Results, c.names); i >= 0 {
				t.Errorf("%s: %v is a result: %s", c.File, out.Results[i].Key, c.Note)
			}
		}
	}
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

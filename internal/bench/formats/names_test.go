package formats

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/perfbot/perfbot/internal/bench"
)

// entryTemplates generate a document from one entry per name. Each entry takes 5 ns.
var entryTemplates = map[string]struct {
	document, entry, separator string
	// allowsRepeats is set if equal names are repetitions or get a number.
	allowsRepeats bool
}{
	"Go":        {"%s", "Benchmark%s 1 5 ns/op\n", "", true},
	"hyperfine": {`{"results": [%s]}`, `{"command": %q, "mean": 5e-9}`, ",", true},
	"custom":    {`[%s]`, `{"name": %q, "unit": "ns", "value": 5}`, ",", true},
	"data.js":   {`{"lastUpdate": 1, "entries": {"s": [{"tool": "go", "benches": [%s]}]}}`, `{"name": %q, "unit": "ns", "value": 5}`, ",", false},
	"pytest":    {`{"machine_info": {}, "benchmarks": [%s]}`, `{"fullname": %q, "stats": {"median": 5e-9}}`, ",", false},
	"pyperf":    {`{"benchmarks": [%s]}`, `{"metadata": {"name": %q}, "runs": [{"values": [5e-9]}]}`, ",", false},
	"BMF 0":     {`{%s}`, `%q: {"latency": {"value": 5}}`, ",", false},
	"BMF 1":     {`{%s}`, `%q: [{"measures": {"latency": {"value": 5}}}]`, ",", false},
	"criterion": {"%s", "%s  time:   [4 ns 5 ns 6 ns]\n", "", false},
	"Catch2":    {`<Catch name="p"><Group>%s</Group></Catch>`, `<BenchmarkResults name=%q><mean value="5"/></BenchmarkResults>`, "", false},
	"NVBench": {
		`{"benchmarks": [%s]}`,
		`{"name": %q, "states": [{"summaries": [{"tag": "nv/cold/time/gpu/mean", "data": [{"name": "value", "value": "5e-9"}]}]}]}`, ",", false,
	},
	"Google Benchmark": {`{"context": {}, "benchmarks": [%s]}`, `{"name": %q, "real_time": 5}`, ",", true},
	"asv":              {`{"commit_hash": "aaaaaaa", "results": {%s}}`, `"%s.time_a": 5e-9`, ",", false},
}

func readSingleOutput(t *testing.T, text string) bench.Output {
	t.Helper()
	outputs, err := Read(strings.NewReader(text))
	if err != nil || len(outputs) != 1 {
		t.Fatalf("got %d outputs and the error %v", len(outputs), err)
	}
	checkPromises(t, outputs)
	return outputs[0]
}

func TestInvalidNameFailsOneBenchmark(t *testing.T) {
	longName := strings.Repeat("X", maxNameBytes+1)
	for format, template := range entryTemplates {
		for reason, names := range map[string][]string{
			"limit of 4096 bytes": {"First", longName, "Last"},
			"two benchmarks":      {"First", "Twice", "Last", "Twice"},
		} {
			if len(names) == 4 && template.allowsRepeats {
				continue
			}
			t.Run(format+"/"+reason, func(t *testing.T) {
				var entries []string
				for _, name := range names {
					entries = append(entries, fmt.Sprintf(template.entry, name))
				}
				out := readSingleOutput(t, fmt.Sprintf(template.document, strings.Join(entries, template.separator)))
				if len(out.Results) != 2 || !strings.Contains(out.Results[0].Name, "First") || !strings.Contains(out.Results[1].Name, "Last") {
					t.Errorf("expected the results First and Last, got %.200v", out.Results)
				}
				if len(out.Missing) != 1 || !out.Missing[0].Failed || !strings.Contains(out.Missing[0].Reason, reason) || len(out.Missing[0].Name) > 200 {
					t.Errorf("expected one failure, got %.200v", out.Missing)
				}
			})
		}
	}
}

func TestInvalidEntryFailsOneBenchmark(t *testing.T) {
	for _, test := range []struct{ file, original, replacement, expectedReason string }{
		{"gbench.json", `"us"`, `"ticks"`, `time_unit "ticks"`},
		{"custom.json", `"1.5"`, `"1,500"`, `"1,500" is not a plain number`},
		{"bmf1.json", `900`, `"1,500"`, `"1,500" is not a plain number`},
		{"hyperfine2.json", `"command": "false"`, `"command": ""`, "has no name"},
		{"asv.json", "NaN, null, ", "", "the number of results differs"},
	} {
		out := readSingleOutput(t, strings.Replace(sample(t, test.file), test.original, test.replacement, 1))
		hasFailure := slices.ContainsFunc(out.Missing, func(m bench.Missing) bool { return m.Failed && strings.Contains(m.Reason, test.expectedReason) })
		if len(out.Results) == 0 || !hasFailure {
			t.Errorf("%s: expected results and the failure %q, got\n%s", test.file, test.expectedReason, render([]bench.Output{out}))
		}
	}
}

func TestHyperfineNumberedNameIsNotPooled(t *testing.T) {
	for _, commands := range [][]any{{"a", "a", "a #2"}, {"a #2", "a", "a"}} {
		out := readSingleOutput(t, fmt.Sprintf(`{"results": [{"command": %q, "mean": 1}, {"command": %q, "mean": 2}, {"command": %q, "mean": 3}]}`, commands...))
		if len(out.Results) != 3 {
			t.Errorf("commands %q: expected 3 results, got %v", commands, out.Results)
		}
	}
}

func TestDataJSReadsMetricsInUnitText(t *testing.T) {
	out := readSingleOutput(t, fmt.Sprintf(entryTemplates["data.js"].document, `{"name": "BenchmarkA", "value": 5, "unit": "ns/op\t 16 B/op\t 2 allocs/op"}`))
	var actual string
	for _, result := range out.Results {
		actual += fmt.Sprintln(result.Values, result.Unit)
	}
	if expected := "[5] ns\n[16] B/op\n[2] allocs/op\n"; actual != expected {
		t.Errorf("got %q, expected %q", actual, expected)
	}
}

func TestEmptyProgramFailsOnlyItself(t *testing.T) {
	for _, text := range []string{
		`{"meta": {"argv": ["bin/empty"]}, "devices": [], "benchmarks": null}`,
		`<Catch2TestRun name="empty"><TestCase name="unit test"><OverallResult success="true"/></TestCase></Catch2TestRun>`,
	} {
		outputs, err := Read(strings.NewReader(text + "\n" + sample(t, "nvbench.json")))
		if actual := render(outputs); err != nil || !strings.Contains(actual, `  empty: failed=true "the program ran no benchmark"`) || !strings.Contains(actual, sample(t, "nvbench.json.golden")) {
			t.Errorf("%v\n%s", err, actual)
		}
	}
}

func TestNVBenchNumbersDevicesFromZero(t *testing.T) {
	out := readSingleOutput(t, `{"meta": {"argv": ["C:\\bin\\fill"]}, "benchmarks": [{"name": "base", "states": [
		{"name": "Device=10 N=1", "is_skipped": true}, {"name": "Device=2 N=1", "is_skipped": true}, {"name": "N=1", "is_skipped": true}]}]}`)
	expected := []bench.Missing{{Name: "base Device=1 N=1 [fill]"}, {Name: "base Device=0 N=1 [fill]"}, {Name: "base N=1 [fill]"}}
	if diff := cmp.Diff(expected, out.Missing); diff != "" {
		t.Error(diff)
	}
}

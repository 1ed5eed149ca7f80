package formats

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestUnreadableLinesNameLineAndCause(t *testing.T) {
	for rest, want := range map[string]string{
		"1 -5 ns/op":       "the time -5 ns is negative",
		"1 2e200 ns/op":    "the value 2e+200 exceeds the limit of 1e+100",
		"1 NaN ns/op":      "no finite value",
		"1 41.5ms/op":      `"41.5ms/op" needs a space`,
		"1 41.5ms":         `"41.5ms" needs a space`,
		"1 41,5 ms/op":     `the value "41,5" has a comma`,
		"1 41,5 ms":        `the value "41,5" has a comma`,
		"1 5 ns/op ? B/op": `the value "?" is not a number`,
		"41.5 ms/op":       "the iteration count is missing",
		"41 ms/op":         "the iteration count is missing",
		"41.5ms/op":        "the iteration count is missing",
		"1,000 5 ns/op":    `the iteration count "1,000" is not a whole number`,
		"1000 12":          `the value "12" has no unit`,
		"1000":             "no value follows",
	} {
		for _, end := range []string{"\n", "\r\n", "\r"} {
			text := strings.Join([]string{`[{"name": "a",`, `"unit": "s", "value": 1}]`, "BenchmarkA 1 1 ns/op", "BenchmarkB " + rest, ""}, end)
			outputs, err := Read(strings.NewReader(text))
			if err != nil {
				t.Fatalf("%q: %v", text, err)
			}
			if out := outputs[1]; len(out.Results) != 1 || len(out.Missing) != 1 || !strings.HasPrefix(out.Missing[0].Reason, "line 4: "+want) {
				t.Errorf("%q: got %+v, want %q", text, out, want)
			}
		}
	}
}

func TestALogLineThatResemblesAResultUndoesNothing(t *testing.T) {
	const result = "BenchmarkA 1 5 ns/op\n"
	if diff := cmp.Diff(mustRender(t, result), mustRender(t, "BenchmarkA 3 workers\n"+result+"Benchmark 1: make")); diff != "" {
		t.Error(diff)
	}
}

func TestNegativeTimesAreMissingInJSON(t *testing.T) {
	for _, text := range []string{
		`[{"name": "a", "unit": "us", "value": -2}]`,
		`{"context": {}, "benchmarks": [{"name": "a", "real_time": -2000}]}`,
		`{"results": [{"command": "a", "mean": -2e-6}]}`,
	} {
		if got := mustRender(t, text); !strings.HasSuffix(got, "map[]\n  a: failed=false \"the time -2000 ns is negative\"\n") {
			t.Errorf("%s: %s", text, got)
		}
	}
	if got := mustRender(t, "BenchmarkA 1 -5 reward\n"); !strings.Contains(got, "[-5] reward") {
		t.Error(got)
	}
}

func TestGoTextCutWithinItsLastLineIsRefused(t *testing.T) {
	const first = "BenchmarkA 1 100 ns/op\n"
	for _, last := range []string{"BenchmarkB 1000 12 ns/op", "BenchmarkB-8  \t 1000\t 12.5 ns/op"} {
		for end := 1; end < len(last); end++ {
			if _, err := Read(strings.NewReader(first + last[:end])); !errors.Is(err, errTruncated) {
				t.Errorf("%q: %v", last[:end], err)
			}
		}
	}
	if _, err := Read(strings.NewReader(first + "BenchmarkB 1 12 ms/o")); !errors.Is(err, errTruncated) {
		t.Error(err)
	}
	if got := mustRender(t, first+"BenchmarkB 1 12ms/op"); !strings.Contains(got, "needs a space") {
		t.Error(got)
	}
}

func TestGoEventsWithOtherLineEnds(t *testing.T) {
	for _, end := range []string{"\r", "\r\n"} {
		if diff := cmp.Diff(sample(t, "go.txt.golden"), mustRender(t, strings.ReplaceAll(asGoEvents(sample(t, "go.txt")), "\n", end))); diff != "" {
			t.Error(diff)
		}
	}
}

func TestHistoryNeedsAReadableDate(t *testing.T) {
	dated := func(date string) string {
		text := fmt.Sprintf(`{"context": {"date": %q}, "benchmarks": [{"name": "a", "real_time": 1}]}`, date)
		return filepath.Join(writeFiles(t, map[string]string{"a.json": text}), "a.json")
	}
	path := dated("03/01/24 12:00:00")
	if _, err := ReadFile(path); !strings.Contains(fmt.Sprint(err), `the date "03/01/24 12:00:00" is not in ISO 8601`) {
		t.Error(err)
	}
	if _, err := ReadFresh(path); err != nil {
		t.Error(err)
	}
	for date, want := range map[string]time.Time{"": {}, "2024-03-01": time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC)} {
		if outputs, err := ReadFile(dated(date)); err != nil || !outputs[0].Time.Equal(want) {
			t.Errorf("%q: %v, %v", date, outputs, err)
		}
	}
}

func TestGoogleBenchmarksOfOneNameAreNotPooled(t *testing.T) {
	got := mustRender(t, `{"context": {}, "benchmarks": [{"name": "a", "family_index": 0, "real_time": 100}, {"name": "a", "family_index": 1, "real_time": 900}]}`)
	if strings.Contains(got, "a =") || !strings.Contains(got, "two benchmarks with this name") {
		t.Error(got)
	}
}

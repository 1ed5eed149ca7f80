package formats

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

var update = flag.Bool("update", false, "rewrite the golden files")

var (
	jsonSamples = []string{"asv.json", "bmf.json", "custom.json", "data.js", "gbench.json", "hyperfine.json", "nvbench.json", "bmf1.json", "hyperfine2.json", "pyperf.json", "pytest.json"}
	samples     = append([]string{"go.txt", "script.txt", "criterion.txt", "catch2.xml"}, jsonSamples...)
)

func sample(t testing.TB, name string) string {
	return string(contentsOf(t, filepath.Join("testdata", name)))
}

func mustRender(t *testing.T, text string) string {
	t.Helper()
	outputs, err := Read(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	checkPromises(t, outputs)
	return render(outputs)
}

func compress(text string) string {
	var compressed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&compressed, gzip.BestSpeed)
	_, _ = w.Write([]byte(text)) // a bytes.Buffer does not fail
	w.Close()
	return compressed.String()
}

// asGoEvents wraps text as go test -json does, in pieces that ignore line ends.
func asGoEvents(text string) string {
	events := "go: downloading example.com/x\n" + `{"Action":"start","Package":"p"}` + "\n"
	for piece := range slices.Chunk([]rune(text), 23) {
		event, _ := json.Marshal(goEvent{Action: "output", Package: "p", Output: string(piece)})
		events += string(event) + "\n"
	}
	return events + `{"Action":"pass","Package":"p"}` + "\n"
}

func TestSamples(t *testing.T) {
	for _, name := range samples {
		t.Run(name, func(t *testing.T) {
			got := mustRender(t, sample(t, name))
			if *update {
				if err := os.WriteFile(filepath.Join("testdata", name+".golden"), []byte(got), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if diff := cmp.Diff(sample(t, name+".golden"), got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestFormsInWhichOutputArrives(t *testing.T) {
	const log = "[1/2] Linking {target}\n{\"level\":\"info\",\"msg\":\"x\",\"a\":{\"b\":{\"value\":1}}}\n{\"half\": done\nBenchmark 1: ./a\n"
	forms := map[string]func(string) string{
		"BOM":              func(s string) string { return "\ufeff" + s },
		"CRLF":             func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"blank lines":      func(s string) string { return "\n" + strings.ReplaceAll(s, "\n", " \n\n") },
		"no final newline": strings.TrimSpace,
		"CR":               func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
		"gzip":             compress,
		"logs around":      func(s string) string { return log + s + log },
		"UTF-16": func(s string) string {
			s, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
			return s
		},
	}
	for _, name := range samples {
		for form, change := range forms {
			t.Run(name+"/"+form, func(t *testing.T) {
				if diff := cmp.Diff(sample(t, name+".golden"), mustRender(t, change(sample(t, name)))); diff != "" {
					t.Error(diff)
				}
			})
		}
	}
}

func TestGoEventsReadAsTheirText(t *testing.T) {
	if diff := cmp.Diff(sample(t, "go.txt.golden"), mustRender(t, asGoEvents(sample(t, "go.txt")))); diff != "" {
		t.Error(diff)
	}
}

func TestGoTextCopiedFromATerminalOrAPage(t *testing.T) {
	got := mustRender(t, "\x1b[32mBenchmarkA\x1b[0m\u00a01\u00a05\u00a0ns/op\x1b[0m\n")
	if want := mustRender(t, "BenchmarkA 1 5 ns/op"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestDates(t *testing.T) {
	noon := time.Date(2024, 3, 1, 12, 0, 0, 0, time.UTC)
	for _, date := range []string{"2024-03-01T12:00:00Z", "2024-03-01 13:00:00+01:00", "2024-03-01T13:00:00.0+0100", "2024-03-01 12:00:00"} {
		if got := parseDate(date); !got.Equal(noon) {
			t.Errorf("%s: %v", date, got)
		}
	}
	for _, date := range []float64{1709294400, 1709294400_000} {
		if got := unixMilli(number{date, true}); !got.Equal(noon) {
			t.Errorf("%g: %v", date, got)
		}
	}
	if got := parseDate("03/01/24 12:00:00"); !got.IsZero() {
		t.Errorf("an ambiguous date was read as %v", got)
	}
}

func TestGoEventsNameThePackageThatDoesNotBuild(t *testing.T) {
	got := mustRender(t, `{"Action":"output","Package":"a","Output":"FAIL\ta [build failed]\n"}
{"Action":"fail","Package":"a","FailedBuild":"c [c.test]"}`)
	if !strings.Contains(got, `a: failed=true "c does not build"`) {
		t.Error(got)
	}
}

func TestToolsThatRunInTurnGiveAnOutputEach(t *testing.T) {
	var text, want string
	for _, name := range []string{"gbench.json", "hyperfine.json", "gbench.json", "go.txt"} {
		text, want = text+"running "+name+"\n"+sample(t, name), want+sample(t, name+".golden")
	}
	if diff := cmp.Diff(want, mustRender(t, text)); diff != "" {
		t.Error(diff)
	}
}

func TestHyperfineExportsAgainAfterEachCommand(t *testing.T) {
	const first = `{"results": [{"command": "a", "mean": 1}`
	last := first + `, {"command": "b", "mean": 2}]}`
	if diff := cmp.Diff(mustRender(t, last), mustRender(t, first+"]}\nBenchmark 2: b\n"+last)); diff != "" {
		t.Error(diff)
	}
}

func TestCutJSONIsNeverPartlyRead(t *testing.T) {
	whole := sample(t, "bmf.json")
	for _, name := range jsonSamples {
		text := sample(t, name)
		for end := strings.IndexByte(text, '{') + 1; end <= strings.LastIndexAny(text, "}]"); end++ {
			if outputs, err := Read(strings.NewReader(whole + text[:end])); !errors.Is(err, errTruncated) || outputs != nil {
				t.Fatalf("%s cut at %d: %v, %s", name, end, err, render(outputs))
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	events, gzipped := asGoEvents(sample(t, "go.txt")), compress(sample(t, "pyperf.json"))
	edit := func(name, old, new string) string { return strings.Replace(sample(t, name), old, new, 1) }
	_, lostHead, _ := strings.Cut(sample(t, "data.js"), `"Own"`)
	for name, c := range map[string]struct{ text, want string }{
		"nothing":            {"", "no benchmark results"},
		"a log":              {"Benchmark 1: sleep\nBenchmarking...\nok  \tp\t0.1s\n", "no benchmark results"},
		"other JSON":         {`{"results": [{"name": "x"}]}`, "no benchmark results"},
		"no benchmark ran":   {`{"context": {}, "benchmarks": []}`, "ran no benchmark"},
		"cut unit":           {"BenchmarkA 1 5 ns/op\nBenchmarkB 1 5 ns/o", "cut short"},
		"cut time unit":      {"BenchmarkA 1 5 ns/op\nBenchmarkB 1 5 m", "cut short"},
		"cut column":         {"BenchmarkA \t1\t5 ns/op\t  ", "cut short"},
		"cut value":          {"BenchmarkA \t1\t5 ns/op\nBenchmarkB \t1\t5", "cut short"},
		"cut event":          {events[:len(events)-9], "cut short"},
		"cut events":         {events[:strings.LastIndexByte(events, '{')], "cut short"},
		"damaged event":      {strings.Replace(events, `"Output":"`, `"Output":`, 3), "line 3"},
		"cut gzip":           {gzipped[:len(gzipped)/2], "cut short"},
		"lost head":          {lostHead, "no benchmark results"},
		"printed into JSON":  {edit("gbench.json", `    {"name": "BM_Sum_mean"`, "hello\n{\"name\": \"x\""), "line 7: not valid JSON"},
		"trailing comma":     {"log\n" + edit("custom.json", "150}", "150},"), "line 5: not valid JSON"},
		"cut criterion line": {"a      time:   [1.0 ns 2.0 ns 3.0 ns]\nb      time:   [1.0 ns 2", "cut short"},
		"cut XML":            {sample(t, "catch2.xml")[:400], "cut short"},
		"printed into XML":   {edit("catch2.xml", "<mean", "1 << 2 <mean"), "line 6: not valid XML"},
		"Catch2 console":     {"benchmark name      samples       iterations    est run time\n", "--reporter xml"},
		"deep":               {strings.Repeat(`{"a":`, maxNesting+1), "limit of 100 levels"},
		"gzip bomb":          {strings.Repeat(compress(strings.Repeat(" ", 1<<20)), maxGzipExpansion>>20+1), "limit of 256 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			if outputs, err := Read(strings.NewReader(c.text)); outputs != nil || !strings.Contains(fmt.Sprint(err), c.want) {
				t.Errorf("got %v, want %q\n%s", err, c.want, render(outputs))
			}
		})
	}
}

func FuzzRead(f *testing.F) {
	for _, name := range samples {
		f.Add(sample(f, name))
	}
	f.Add(asGoEvents(sample(f, "go.txt")))
	f.Add(compress(sample(f, "pyperf.json")))
	f.Fuzz(func(t *testing.T, text string) {
		outputs, err := Read(strings.NewReader(text))
		if (err == nil) != (len(outputs) > 0) {
			t.Fatalf("%d outputs with error %v", len(outputs), err)
		}
		checkPromises(t, outputs)
	})
}

// FuzzScanDocument holds the scanner to the standard library's idea of JSON.
func FuzzScanDocument(f *testing.F) {
	f.Add(`{"a\"\\": [1e-5, -2E+3, true, null, "}"], "b": {}}`)
	f.Add("}:")
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.Trim(text, jsonSpace)
		_, length, err := scanDocument([]byte(text + "\nlog"))
		isContainer := json.Valid([]byte(text)) && (text[0] == '{' || text[0] == '[')
		if isContainer && !errors.Is(err, errTooDeep) && (err != nil || length != len(text)) {
			t.Errorf("length %d of %d, error %v", length, len(text), err)
		}
	})
}

func TestLongGoJSONKeepsEveryLineInOrder(t *testing.T) {
	var text strings.Builder
	var want []float64
	for i := range 2*linesAhead + 1 {
		fmt.Fprintf(&text, `{"Action":"output","Package":"p","Output":"BenchmarkA 1 %d ns/op\n"}`+"\n", i+1)
		want = append(want, float64(i+1))
	}
	if outputs, err := Read(strings.NewReader(text.String())); err != nil || !cmp.Equal(outputs[0].Results[0].Values, want) {
		t.Errorf("the values differ: %v", err)
	}
	_, err := Read(strings.NewReader(text.String() + `{"Action":` + "\n" + text.String()))
	if !strings.Contains(fmt.Sprint(err), fmt.Sprintf("line %d: damaged", len(want)+1)) {
		t.Errorf("got %v", err)
	}
}

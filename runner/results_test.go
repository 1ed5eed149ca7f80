package runner

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestDuplicateNameFailsOneBenchmark(t *testing.T) {
	const gbench = `{"context": {}, "benchmarks": [{"name": "BM_A", "real_time": 1}]}`
	for _, c := range []struct{ run, results, expected string }{
		{"cp a 1.txt; cp a 2.txt; cp b 3.txt", "*.txt", `"BenchmarkA" in 1.txt and "BenchmarkA" in 2.txt would share one series`},
		{"cat g g b", "", `"BM_A" in report 1 of standard output and "BM_A" in report 2 of standard output`},
	} {
		p := newProject(t)
		p.commit("a", "BenchmarkA 1 100 ns/op\n", "b", "BenchmarkB 1 100 ns/op\n", "g", gbench)
		p.suite.Run, p.suite.Results = c.run, c.results
		m := p.measure(Job{})
		equal(t, namesIn(m), []string{"BenchmarkB"})
		if len(m.HeadMissing) != 1 || !m.HeadMissing[0].Failed || !strings.Contains(m.HeadMissing[0].Reason, c.expected) {
			t.Errorf("got %+v, expected a failure with %q", m.HeadMissing, c.expected)
		}
	}
}

func TestRecursiveGlobStaysInTheCheckout(t *testing.T) {
	outside := t.TempDir()
	kept := filepath.Join(outside, "sub", "kept.txt")
	write(t, kept, "BenchmarkOutside 1 1 ns/op\n")
	for _, pattern := range []string{"o/**/*.txt", "o/{link/,}**/*.txt", "**/**/*.txt"} {
		p := newProject(t)
		p.commit("o/x/y/stale.txt", "BenchmarkStale 1 1 ns/op\n", "o/.venv/hidden.txt", "BenchmarkHidden 1 1 ns/op\n")
		p.suite.Results = pattern
		p.suite.Run = "ln -sfn " + outside + " o/link; echo BenchmarkA 1 1 ns/op >> o/a.txt; echo BenchmarkB 1 2 ns/op >> o/x/y/b.txt"
		m := p.measure(Job{To: 2})
		equal(t, namesIn(m), []string{"BenchmarkA", "BenchmarkB"})
		equal(t, samplesOf(t, m, "BenchmarkB", "ns").Pairs[1].Head, []float64{2})
		_, err := os.Stat(kept)
		check(t, err)
	}
}

func TestAVariableInAGlobIsLiteral(t *testing.T) {
	for _, pattern := range []string{"$OUT/r.txt", "$OUT/**/*.txt"} {
		p := newProject(t)
		p.commit("results", oneResult)
		p.suite.Env, p.suite.Results = map[string]string{"OUT": `o{a,b}[c]*\d`}, pattern
		p.suite.Run = `mkdir -p "$OUT"; cp results "$OUT/r.txt"`
		equal(t, namesIn(p.measure(Job{To: 1})), []string{"BenchmarkA"})
	}
}

func TestLongNameFailsOneBenchmark(t *testing.T) {
	p := newProject(t)
	long := "Benchmark" + strings.Repeat("L", 6000)
	p.commit("results", "BenchmarkA 1 1 ns/op\n"+long+"1 1 1 ns/op 1 B/op\n"+long+"2 1 1 ns/op\n")
	m := p.measure(Job{})
	equal(t, namesIn(m), []string{"BenchmarkA"})
	equal(t, len(m.HeadMissing), 2)
	for _, missing := range m.HeadMissing {
		equal(t, []any{missing.Failed, len(missing.Name) < 200, strings.Contains(missing.Reason, "4096 bytes")}, []any{true, true, true})
	}
}

func TestUnreadableResultFileFailsItsOwnBenchmarks(t *testing.T) {
	for _, content := range []string{"", `{"context": {}, "benchmarks": [{"name": "BM`} {
		p := newProject(t)
		base := p.commit("a", "BenchmarkA 1 1 ns/op\n", "b", "BenchmarkB 1 1 ns/op\n")
		head := p.commit("b", content)
		p.suite.Run, p.suite.Results = "cp a a.out; cp b b.out", "*.out"
		m := p.measure(Job{Base: base, Head: head})
		equal(t, samplesOf(t, m, "BenchmarkA", "ns").Pairs[0].Head, []float64{1})
		failed := map[string]bool{}
		for _, missing := range m.HeadMissing {
			failed[missing.Name] = missing.Failed
		}
		equal(t, failed, map[string]bool{"BenchmarkB": true, "b.out": true})
	}
}

func TestBuildPathInANameKeepsOneSeries(t *testing.T) {
	p := newProject(t)
	base, head := p.commit(), p.commit()
	p.suite.Run = `printf 'Benchmark%s 1 1 ns/op\n' "A$PERFBOT_CHECKOUT/tool" "B/$PERFBOT_COMMIT" "C$(pwd | tr / _ | sed 's/.*_builds//')"`
	m := p.measure(Job{Base: base, Head: head})
	// A program that obeys the selection must still run a benchmark that is selected by its normalized name.
	p.suite.Run = `test -z "$PERFBOT_ONLY" && test "$PERFBOT_GBENCH_FILTER" = . && ` + p.suite.Run
	equal(t, namesIn(p.measure(Job{Base: base, Head: head, Only: namesIn(m)[:1]})), namesIn(m)[:1])
	equal(t, namesIn(m), []string{"BenchmarkA$PERFBOT_CHECKOUT/tool", "BenchmarkB/$PERFBOT_COMMIT", "BenchmarkC_$PERFBOT_BUILD_ID_build_checkout"})
}

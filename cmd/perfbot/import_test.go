package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func formatPytestResult(commit, commitTime, runTime string) string {
	return fmt.Sprintf(`{"machine_info": {}, "datetime": %q, "commit_info": {"id": %q, "time": %q},
		"benchmarks": [{"fullname": "BenchmarkA", "stats": {"median": 1e-6}}]}`, runTime, commit, commitTime)
}

func TestImportOrdersByRecordedCommitTime(t *testing.T) {
	p := parallelProject(t)
	p.write("new.json", formatPytestResult("bbbbbbb", "2024-01-02T00:00:00Z", "2024-02-01T00:00:00"))
	p.write("old.json", formatPytestResult("aaaaaaa", "2024-01-01T00:00:00Z", "2024-02-02T00:00:00"))
	p.perfbot("import", "--suite", "unconfigured", "new.json", "old.json")
	p.equal(p.export()["A"].Commits, []string{"aaaaaaa", "bbbbbbb"})
}

func TestImportOrdersByAncestryWhenCommitTimesAreEqual(t *testing.T) {
	p := parallelProject(t)
	commits := []string{p.commit(), p.commit("A=101"), p.commit("A=102")[:10]}
	args := []string{"import", "--suite", "s"}
	for _, commit := range slices.Backward(append(commits, "fffffff")) {
		commitTime := "2024-01-01T00:00:00Z"
		p.write(commit+".json", formatPytestResult(commit, commitTime, commitTime))
		args = append(args, commit+".json")
	}
	p.perfbot(args...)
	// The repository lacks the first commit, so it keeps the recorded date.
	p.equal(p.export()["A"].Commits, append([]string{"fffffff"}, commits...))
}

func TestImportRefusesUnknownRevision(t *testing.T) {
	p := parallelProject(t)
	p.commit()
	p.write("a.txt", "BenchmarkA 1 10 ns/op\n")
	p.contains(p.fails(2, "import", "--suite", "s", "--commit", "mian", "a.txt"), "--commit", "mian")
	removedCommit := strings.Repeat("a", 40)
	p.perfbot("import", "--suite", "s", "--commit", removedCommit, "a.txt")
	p.equal(p.export()["A"].Commits, []string{removedCommit})
}

func TestImportKeepsBenchmarksThatAnAliasWouldMerge(t *testing.T) {
	p := parallelProject(t)
	p.commit()
	p.suite = "[[suite.benchmark]]\nmatch = \"BenchmarkB\"\nwas = \"BenchmarkA\""
	p.write("both.txt", "BenchmarkA 1 10 ns/op\nBenchmarkB 1 20 ns/op\n")
	p.perfbot("import", "--suite", "s", "both.txt")
	series := p.export()
	p.equal([][]float64{series["A"].Values, series["B"].Values}, [][]float64{{10}, {20}})
}

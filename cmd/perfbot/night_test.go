package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSlowdownOpensOneIssueThatLivesUntilItIsFixed(t *testing.T) {
	p := parallelProject(t).withGitHub()
	p.night()
	p.night()
	p.expect()

	p.commit()
	culprit := p.commit("A=110")
	p.night()
	f := p.expect("regression open A")[0]
	p.equal(f.Commits, []string{culprit})
	p.near(f.Change, 0.10, 0.01)
	p.perfbot("run")
	p.night()
	issues := p.issues()
	p.equal([]int{len(issues), issues[0].Number, len(issues[0].Comments)}, []int{1, f.Issue, 0})
	p.contains(issues[0].Title, "BenchmarkA", culprit[:7])
	p.contains(issues[0].Body, "perfbot compare")
	p.equal(strings.Contains(issues[0].Body, p.dir), false)

	fix := p.commit("A=100")
	p.night()
	p.expect("regression fixed A")
	p.equal(p.issues()[0].State, "closed")
	p.contains(p.issues()[0].Comments[0].Body, fix[:7])

	again := p.night("A=120")
	p.equal(p.expect("regression open A")[0].Commits, []string{again})
	p.equal([]any{len(p.issues()), p.issues()[0].State}, []any{1, "open"})
	p.equal(len(p.export()["A"].Values), 7)
}

func TestWithoutGitHubIssuesAreFilesAndADryRunLeavesThemUnwritten(t *testing.T) {
	p := parallelProject(t)
	p.night()
	culprit := p.commit("B=260")
	written := func() (n int) {
		paths, _ := filepath.Glob(filepath.Join(p.dir, "state", "issues", "*.md"))
		for _, path := range paths {
			if text, _ := os.ReadFile(path); strings.Contains(string(text), "perfbot compare") {
				n++
			}
		}
		return n
	}
	p.contains(p.perfbot("run", "--dry-run"), "SLOWER", culprit[:7], "perfbot compare")
	p.equal(written(), 0)
	p.contains(p.perfbot("run"), "perfbot compare")
	p.equal(written(), 1)
}

func TestEachCulpritOfANightIsItsOwnFinding(t *testing.T) {
	p := parallelProject(t)
	p.night()
	p.commit()
	first := p.commit("A=120", "B=220")
	gain := p.commit("D=10", "C=150")
	second := p.commit("B=300")
	p.night()
	findings := p.expect("regression open A,B", "regression open B", "improvement accepted C")
	for i, commit := range []string{first, second, gain} {
		p.equal(findings[i].Commits, []string{commit})
	}
	p.near(findings[1].Change, 300.0/220-1, 0.01)

	lost := p.night("C=300")
	p.equal(p.expect("regression open A,B", "regression open B", "improvement accepted C", "regression open C")[3].Commits, []string{lost})
}

func TestCommitThatDoesNotBuildWidensTheAnswer(t *testing.T) {
	p := parallelProject(t)
	p.night()
	p.commit()
	broken := p.commit("+broken")
	slower := p.commit("-broken", "A=150")
	p.commit()
	p.night()
	p.equal(p.expect("regression open A")[0].Commits, []string{broken, slower})
}

func TestCommitThatHangsWidensTheAnswer(t *testing.T) {
	p := parallelProject(t)
	p.suite = `timeout = "2s"`
	p.night()
	p.commit()
	hang := p.commit("+hang", "A=150")
	next := p.commit("-hang")
	p.night()
	p.equal(p.expect("regression open A")[0].Commits, []string{hang, next})
}

func TestCulpritIsFoundInAMergedBranchAndAfterAForcePush(t *testing.T) {
	p := parallelProject(t)
	fork := p.night()
	p.git("checkout", "-q", "-b", "topic")
	p.commit("+one")
	merged := p.commit("A=130")
	p.commit("+two")
	p.git("checkout", "-q", "main")
	p.git("commit", "-q", "--allow-empty", "-m", "Meanwhile")
	p.git("merge", "-q", "--no-ff", "topic")
	p.perfbot("run")
	p.equal(p.expect("regression open A")[0].Commits, []string{merged})

	p.git("reset", "-q", "--hard", fork)
	p.commit("A=100")
	rewritten := p.commit("B=250")
	p.night()
	p.equal(p.expect("regression fixed A", "regression open B")[1].Commits, []string{rewritten})
}

func TestDirectionComesFromTheUnitAndCountsAreExact(t *testing.T) {
	p := parallelProject(t)
	p.night("Up=100 MB/s", "Down=100 MB/s", "Allocs=0 allocs/op", "Many=1000 allocs/op", "Odd=5 widgets")
	p.night("Up=200 MB/s", "Down=50 MB/s", "Allocs=1 allocs/op", "Many=1001 allocs/op", "Odd=50 widgets")
	p.expect("regression open Allocs,Down,Many", "improvement accepted Up")
	p.equal(p.export()["Allocs"].Values, []float64{0, 1})
	p.equal(p.export()["Odd"].LowerIsBetter == nil, true)
}

func TestRenamedBenchmarkFixesNothingAndAnAliasKeepsItsHistory(t *testing.T) {
	p := parallelProject(t)
	p.night()
	p.night("A=130")
	p.commit("A=", "Z=130")
	report := p.perfbot("run")
	p.contains(report, "1 new", "1 removed")
	p.expect("regression open A")

	p.suite = "[[suite.benchmark]]\nmatch = \"BenchmarkY\"\nwas = \"BenchmarkB\""
	p.night("B=", "Y=260")
	p.expect("regression open A", "regression open Y")
	p.equal(len(p.export()["Y"].Values), 4)
}

func TestBreakageIsOneIssueAndHidesNoSlowdown(t *testing.T) {
	p := parallelProject(t).withGitHub()
	p.night()
	broken := p.commit("+broken", "A=150")
	p.contains(p.fails(1, "run"), broken[:7])
	crashing := p.commit("-broken", "+crash")
	p.contains(p.fails(1, "run"), "boom")
	p.expect("broken open")
	p.equal(len(p.issues()), 1)
	p.contains(p.issues()[0].Body, "boom")
	p.equal(strings.Contains(p.issues()[0].Body, p.dir), false)

	mended := p.night("-crash")
	p.equal(p.expect("broken fixed", "regression open A")[1].Commits, []string{broken, crashing, mended})
	p.equal(p.issues()[0].State, "closed")
}

func TestBenchmarkThatFailedForANightIsComparedWithItsOwnPast(t *testing.T) {
	p := parallelProject(t)
	p.night()
	failing := p.commit("A=fail")
	p.contains(p.fails(1, "run"), "BenchmarkA")
	p.expect("broken open A")
	p.equal([]int{len(p.export()["A"].Values), len(p.export()["B"].Values)}, []int{1, 2})
	mended := p.night("A=140")
	p.equal(p.expect("broken fixed A", "regression open A")[1].Commits, []string{failing, mended})
}

func TestStepThatCannotBeRerunIsOnlySuspected(t *testing.T) {
	p := parallelProject(t).withGitHub()
	last := p.commit()
	for range 12 {
		p.perfbot("run")
	}
	p.write("unrunnable-"+last, "")
	culprit := p.commit("A=130")
	p.contains(p.perfbot("run"), "no longer builds or runs", "undecided")
	for range 3 {
		p.perfbot("run")
	}
	p.equal(p.expect("regression suspected A")[0].Commits, []string{culprit})
	p.equal(len(p.issues()), 0)

	p.check(os.Remove(filepath.Join(p.dir, "unrunnable-"+last)))
	p.perfbot("run")
	p.equal(p.expect("regression open A")[0].Commits, []string{culprit})
}

func TestWhatTheBudgetLeavesUndecidedIsCarriedOver(t *testing.T) {
	p := parallelProject(t)
	p.night()
	p.suite = `budget = "1ms"`
	culprit := p.commit("A=150")
	p.contains(p.perfbot("run"), "undecided", "too slow for its budget")
	p.night()
	p.suite = ""
	p.night()
	p.equal(p.expect("regression open A")[0].Commits, []string{culprit})
}

// No night has the pairs to show that the first commit is within the threshold.
func TestNoisyCleanHalfDoesNotStallABisection(t *testing.T) {
	slow(t)
	p := parallelProject(t)
	p.noise, p.suite = 0.15, `budget = "20s"`
	p.write("repo/bench.sh", "sleep 0.12"+benchScript)
	p.night("B=", "C=")
	p.commit()
	culprit := p.commit("A=600")
	p.night()
	for nights := 1; nights < 4 && len(p.expect("regression open A")[0].Commits) > 1; nights++ {
		p.perfbot("run") // A busy machine needs more than one.
	}
	p.equal(p.expect("regression open A")[0].Commits, []string{culprit})
}

func TestSearchThatCannotFinishDoesNotHoldUpAFix(t *testing.T) {
	slow(t)
	p := parallelProject(t)
	p.suite = `budget = "15s"`
	p.write("repo/bench.sh", "sleep 0.1; [ -e wild ] && NOISE=5"+benchScript)
	p.night()
	p.night("B=260")
	p.commit("+wild")
	p.night("-wild", "A=150")
	p.equal(len(p.expect("regression open B", "regression open A")[1].Commits), 2)
	p.night("B=200")
	for nights := 1; nights < 4 && decodeLines[found](p, p.perfbot("findings", "--json"))[0].State == "open"; nights++ {
		p.night() // A busy machine needs more than one.
	}
	p.expect("regression fixed B", "regression open A")
}

// afterAWastedScreen commits a head whose first four processes say nothing and
// use up the screen's time. Later ones run the script, with their number in $n.
func afterAWastedScreen(t *testing.T, script string) (p *project, head string) {
	p = parallelProject(t)
	p.night()
	p.suite = `budget = "40s"`
	p.write("repo/bench.sh", `echo >>"$LAB/heads"; n=$(wc -c <"$LAB/heads"); [ $n = 4 ] && sleep 16
		say() { printf 'Benchmark%s 1 %s ns/op\n' "$@"; }
		[ $n -le 4 ] && { a=$((95 + n % 2 * 10)); say A $a B $((a * 2)); exit; }
		`+script)
	return p, p.commit()
}

func TestSecondScreenFindsASlowdownAndSetsTheLevel(t *testing.T) {
	p, head := afterAWastedScreen(t, `say A 100.$((n % 3)) B 230.$((n % 3))`)
	p.contains(p.perfbot("run"), "1 same", "1 slower")
	p.equal(p.expect("regression open B")[0].Commits, []string{head})
	p.near(p.export()["B"].Values[1], 230, 10)
}

func TestSecondScreenClearsAComparisonAndNamesAFlakyBenchmark(t *testing.T) {
	p, _ := afterAWastedScreen(t, `say A 100.$((n % 3)); if [ $n = 8 ]; then echo "--- FAIL: BenchmarkB"; else say B 200.$((n % 3)); fi`)
	p.contains(p.perfbot("compare", "HEAD~", "HEAD"), "2 same", "failed in some processes")
}

func TestCrashInTheSecondScreenFailsTheNight(t *testing.T) {
	p, _ := afterAWastedScreen(t, `kill -SEGV $$`)
	p.contains(p.fails(1, "run"), "SIGSEGV")
	p.expect("broken open")
}

func TestFlakyBenchmarkIsJudgedAndNamed(t *testing.T) {
	p := parallelProject(t)
	p.night()
	p.write("repo/bench.sh", `echo >>"$LAB/tries"; [ $(($(wc -c <"$LAB/tries") % 4)) = 1 ] && echo "--- FAIL: BenchmarkA" || echo "BenchmarkA 1 100 ns/op"; echo "BenchmarkB 1 200 ns/op"`)
	p.commit()
	p.contains(p.perfbot("run"), "failed in some processes", `"BenchmarkA"`, "2 same")
	p.expect()
}

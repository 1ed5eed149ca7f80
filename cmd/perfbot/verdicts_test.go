package main

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"
)

// newEditableProject keeps the benchmark's own factor in benchmarks/factor, and the
// code's cost in costs.
func newEditableProject(t *testing.T) *project {
	p := parallelProject(t)
	p.suite = `sources = ["benchmarks"]`
	p.write("repo/benchmarks/factor", "1")
	p.write("repo/bench.sh", `[ -e benchmarks/new-api -a ! -e api -o -e api -a ! -e benchmarks/new-api ] && exit 1`+
		strings.Replace(benchScript, `"$LAB/machine"`, "benchmarks/factor", 1))
	p.night("B=", "C=")
	return p
}

func TestEditedBenchmarkRunsInOneVersionOnBothSides(t *testing.T) {
	p := newEditableProject(t)
	p.write("repo/benchmarks/factor", "3")
	p.night()
	p.expect()
	p.write("repo/benchmarks/factor", "1")
	culprit := p.night("A=150")
	f := p.expect("regression open A")[0]
	p.equal(f.Commits, []string{culprit})
	p.near(f.Change, 0.5, 0.03)
	p.write("repo/benchmarks/factor", "0.5")
	p.night()
	p.expect("regression open A")
	p.write("repo/benchmarks/factor", "2")
	p.night("A=100")
	p.night()
	p.expect("regression fixed A")
}

func TestLargeChangeWithAnIncompatibleEditBlamesNobody(t *testing.T) {
	p := newEditableProject(t)
	p.commit("+api", "+benchmarks/new-api", "A=200")
	p.contains(p.perfbot("run"), "1 edited", "an edit of the benchmark, or the code")
	p.night()
	p.equal(p.expect("regression open A")[0].Commits, []string{})
}

func TestIssueSaysWhatARevertRecoversAfterAnUnrelatedImprovement(t *testing.T) {
	p := parallelProject(t).withGitHub()
	p.write("repo/factor", "1")
	p.write("repo/bench.sh", strings.Replace(benchScript, `"$LAB/machine"`, "factor", 1))
	p.night("B=", "C=")
	p.night("A=115")
	p.write("repo/factor", "0.7")
	p.night()
	p.expect("regression open A", "improvement accepted A")
	p.contains(p.issues()[0].Body, "reverting recovers that today")
}

func TestTimeThatNeverVariesIsOnlySuspected(t *testing.T) {
	p := parallelProject(t)
	p.noise = 0
	p.night()
	p.commit("A=150")
	p.contains(p.perfbot("run"), "1 undecided")
	p.night()
	p.expect("regression suspected A")
}

func TestRateThatRestatesATimeIsNoSecondRow(t *testing.T) {
	p := parallelProject(t)
	p.write("repo/bench.sh", strings.Replace(benchScript, `}' costs`, `}' costs | awk '{ print $0, 1e5 / $3, "MB/s" }'`, 1))
	p.night("B=", "C=")
	p.commit("A=150")
	out := p.perfbot("run")
	p.contains(out, "1 slower")
	p.equal(strings.Contains(out, "MB/s"), false)
}

func TestMovedBenchmarkKeepsItsSeriesAndIsJudged(t *testing.T) {
	p := parallelProject(t)
	p.write("repo/package", "pkg: example.com/old\n")
	p.write("repo/bench.sh", "cat package; unset PERFBOT_ONLY"+strings.Replace(benchScript, `ENVIRON["PERFBOT_ONLY"]`, `"/dev/null"`, 1))
	p.night("B=", "C=")
	culprit := p.commit("A=150")
	p.write("repo/package", "pkg: example.com/new\n")
	p.night()
	p.equal(p.expect("regression open example.com/new A")[0].Commits, []string{culprit})
	p.equal([]int{len(p.export()), len(p.export()["example.com/new BenchmarkA"].Values)}, []int{1, 2})
	p.night("A=100")
	p.expect("regression fixed example.com/new A")
}

func TestManyRemovedBenchmarksAreOneIssueUntilTheyReturn(t *testing.T) {
	p := parallelProject(t)
	p.night("D=400")
	p.night("B=", "C=", "D=")
	p.night()
	p.expect("broken open B,C,D")
	p.night("B=200", "C=300", "D=400")
	p.expect("broken fixed B,C,D")
}

func TestDamagedValuesAreSetAsideAndRunsGoOn(t *testing.T) {
	p := parallelProject(t).withGitHub()
	p.night()
	p.night("A=150")
	p.night("B=300")
	database, err := sql.Open("sqlite3", p.state("perfbot.db"))
	p.check(err)
	defer database.Close()
	// Finding 1 has an intact outline. Finding 2 is lost.
	for _, value := range [][3]string{{"findings", "body_gz", "1"}, {"findings", "outline_gz", "id = 2"}, {"timelines", "timeline_gz", "1"}, {"reports", "report_gz", "1"}, {"hosts", "facts_gz", "1"}} {
		_, err := database.Exec(fmt.Sprintf(`UPDATE %[1]s SET %[2]s = CAST(substr(%[2]s, 1, length(%[2]s) - 3) AS BLOB) WHERE %[3]s`, value[0], value[1], value[2]))
		p.check(err)
	}
	p.commit("C=600")
	p.contains(p.perfbot("run"), "Damaged values in the database were set aside")
	findings := p.expect("regression open A", "regression open C")
	p.equal([]int{findings[0].ID, findings[1].ID, len(p.issues())}, []int{1, 3, 3})
}

func TestOldestCommitThatBuildsStandsInForTheBaseline(t *testing.T) {
	p := parallelProject(t)
	p.write("unrunnable-"+p.night(), "")
	p.write("unrunnable-"+p.commit(), "")
	p.commit()
	culprit := p.commit("A=150")
	p.commit()
	p.contains(p.perfbot("run"), "1 slower", "2 undecided")
	p.equal(p.expect("regression open A")[0].Commits, []string{culprit})
}

func TestRenamedBenchmarkIsJudgedUpToItsRename(t *testing.T) {
	p := parallelProject(t)
	p.night()
	culprit := p.commit("A=150")
	p.commit("A=", "Z=150")
	p.night()
	p.equal(p.expect("regression open A")[0].Commits, []string{culprit})
}

func TestChangedProcessorSuffixKeepsTheSeries(t *testing.T) {
	p := parallelProject(t)
	p.write("repo/bench.sh", "unset PERFBOT_ONLY"+strings.NewReplacer(`ENVIRON["PERFBOT_ONLY"]`, `"/dev/null"`, `}' costs`, `}' costs | sed "s/ /-$(cat "$LAB/cores") /"`).Replace(benchScript))
	p.write("cores", "2")
	p.night("B=", "C=")
	p.night("A=150")
	p.write("cores", "8")
	p.night("A=100")
	p.expect("regression fixed A-8")
	p.equal([]int{len(p.export()), len(p.export()["A-8"].Values)}, []int{1, 3})
}

func TestRegressionThatNeedsAnotherBenchmarkIsFoundAndStaysOpen(t *testing.T) {
	p := parallelProject(t)
	// B is slow only in a process that runs A too.
	p.write("repo/bench.sh", strings.Replace(benchScript, `$2 == "fail"`, `$1 == "A" { hasRunA = 1 }
$1 == "B" && hasRunA && (getline line < "leak") >= 0 { $2 *= 1.3 }
$2 == "fail"`, 1))
	p.night()
	p.commit("+one")
	culprit := p.commit("+leak")
	p.night("+two")
	p.night("+three")
	p.equal(p.expect("regression open B")[0].Commits, []string{culprit})
}

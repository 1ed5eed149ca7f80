package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestOddNightOpensNothingAndALastingShiftBlamesNobody(t *testing.T) {
	p := parallelProject(t)
	for _, speed := range []float64{1, 1, 1, 1.2, 1, 1, 1, 1.15} {
		p.machine(speed)
		p.night()
	}
	culprit := p.night("A=110")
	p.expect("regression open A")
	for range 3 {
		p.night()
	}
	findings := p.expect("regression open A", "environment open A,B,C")
	p.equal(findings[0].Commits, []string{culprit})
	p.near(findings[0].Change, 0.10, 0.01)
	p.equal(findings[1].Commits, []string{})
	p.near(findings[1].Change, 0.15, 0.015)

	p.machine(1)
	for range 3 {
		p.night()
	}
	p.expect("regression open A", "environment fixed A,B,C")
}

func TestShiftThatComesWithANewDependencyIsReportedAtOnceAndOnce(t *testing.T) {
	p := parallelProject(t).withGitHub()
	p.suite = `versions = "cat $LAB/versions"`
	p.write("versions", "numpy==2.4.0\n")
	p.night()
	p.night()
	p.write("versions", "numpy==2.5.0\n")
	p.machine(1.15)
	for range 4 {
		p.night()
		p.near(p.expect("environment open A,B,C")[0].Change, 0.15, 0.015)
	}
	p.contains(p.issues()[0].Body, "numpy", "2.4.0", "2.5.0")
}

func TestDriftIsOneFindingThatGrowsAndCanBeAccepted(t *testing.T) {
	p := parallelProject(t)
	p.night()
	for _, level := range []string{"A=101", "A=102"} {
		p.night(level)
	}
	p.expect()
	for i := 3; i <= 9; i++ {
		p.night(fmt.Sprint("A=", 100+i), "B="+cost(200*(1+float64(i-2)/100)))
	}
	p.near(p.expect("drift open A,B")[0].Change, 0.09, 0.01)
	p.perfbot("accept", "1", "worth it")
	p.night()
	p.night()
	p.expect("drift accepted A,B")
}

func noisyProject(t *testing.T) *project {
	slow(t)
	p := parallelProject(t).withGitHub()
	p.noise, p.costs = 0.05, map[string]string{}
	for i := range 200 {
		p.costs[fmt.Sprint("N", i)] = fmt.Sprint(100 + 10*i)
	}
	p.night()
	return p
}

// onlyConfirmed checks the one finding that was ever more than suspected.
func (p *project) onlyConfirmed(want string) found {
	p.Helper()
	findings := slices.DeleteFunc(decodeLines[found](p, p.perfbot("findings", "--json")), func(f found) bool {
		return f.State == "suspected" || f.State == "dismissed"
	})
	p.equal(fmt.Sprint(findings), "["+want+"]")
	return findings[0]
}

func TestNoisySuiteStaysQuietForAMonthAndThenShowsSixPercent(t *testing.T) {
	p := noisyProject(t)
	for range 30 {
		p.night()
	}
	p.equal(fmt.Sprint(p.issues()), "[]")
	p.commit()
	culprit := p.commit("N0=106")
	p.night()
	f := p.onlyConfirmed("regression open N0")
	p.equal(f.Commits, []string{culprit})
	p.near(f.Change, 0.06, 0.03)
	p.equal(len(p.issues()), 1)
}

func TestNoisySuiteShowsDriftBeforeItTotalsSevenPercent(t *testing.T) {
	p := noisyProject(t)
	for level := 100.3; level < 107; level *= 1.003 {
		p.night("N0=" + cost(level))
	}
	p.onlyConfirmed("drift open N0")
	p.equal(len(p.issues()), 1)
}

func TestChangeThatSizingRefutesOpensNothing(t *testing.T) {
	for command, want := range map[string]string{"run": "1 same", "compare HEAD~ HEAD": "1 same"} {
		p := newProject(t)
		p.write("repo/bench.sh", `echo "BenchmarkA 1 100 ns/op"`)
		p.night()
		// Slow by luck, and roughly so, until the pairs of a sizing begin.
		p.write("repo/bench.sh", `echo >>"$LAB/heads"; n=$(wc -c <"$LAB/heads")
			echo "BenchmarkA 1 $((n <= 14 ? 106 + n % 3 : 100)).$n ns/op"`)
		p.commit()
		p.contains(p.perfbot(strings.Fields(command)...), want)
		p.expect()
		p.equal(p.query(`SELECT DISTINCT purpose FROM jobs ORDER BY 1`), []string{"confirm", "screen", "size"})
	}
}

func TestSizeIsTrueThoughTheTestStopsEarly(t *testing.T) {
	p := parallelProject(t)
	p.noise, p.costs = 0.05, map[string]string{}
	var slower []string
	for i := range 30 {
		p.costs[fmt.Sprint("N", i)] = "100"
		slower = append(slower, fmt.Sprint("N", i, "=110"))
	}
	base, head := p.commit(), p.commit(slower...)
	type line struct {
		Change, Low, High float64
		Pairs             int
	}
	mean := 0.0
	for _, l := range decodeLines[line](p, p.perfbot("compare", base, head, "--json")) {
		if l.High-l.Low > l.Change/2 && l.Pairs < 100 {
			t.Errorf("left rough: %+v", l)
		}
		mean += l.Change / 30
	}
	p.near(mean, 0.10, 0.012)
}

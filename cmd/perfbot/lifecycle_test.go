package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/perfbot/perfbot/internal/githubtest"
)

func TestRevertedCommitIsNotBlamedForALaterSlowdown(t *testing.T) {
	p := parallelProject(t)
	p.night()
	p.commit()
	p.commit("A=200")
	p.commit()
	p.commit("A=100")
	culprit := p.commit("A=110")
	p.night()
	f := p.expect("regression open A")[0]
	p.equal(f.Commits, []string{culprit})
	p.near(f.Change, 0.10, 0.01)
}

func TestGainDroppedByAForcePushBlamesNoNewCommit(t *testing.T) {
	p := parallelProject(t)
	p.night()
	p.night("A=70")
	p.git("reset", "-q", "--hard", "HEAD~1")
	p.commit("A=100", "+docs")
	p.contains(p.perfbot("run"), "rewritten history", "No new commit is behind this")
	p.equal(p.expect("improvement accepted A", "regression open A")[1].Commits, []string{})
}

func TestFixLeavesNoOtherLossUnseen(t *testing.T) {
	p := parallelProject(t)
	p.night()
	p.night("A=102")
	p.night("A=102.5")
	p.night("A=130")
	p.night("A=130.1")
	p.night("A=130.2")
	p.night("A=104.5")
	for range 3 {
		p.night()
	}
	p.near(p.expect("regression fixed A", "drift open A")[1].Change, 0.045, 0.005)
}

func TestFirstOfTwoStackedRegressionsCanBeFixed(t *testing.T) {
	for _, second := range []string{"open", "accepted"} {
		t.Run(second, func(t *testing.T) {
			p := parallelProject(t)
			p.night()
			p.night("A=120")
			p.night("A=180")
			if second == "accepted" {
				p.perfbot("accept", "2")
			}
			p.night()
			p.expect("regression open A", "regression "+second+" A")
			p.night("A=150")
			p.expect("regression fixed A", "regression "+second+" A")
		})
	}
}

// revert commits edits under the subject that git gives the revert of a commit.
func (p *project) revert(commit string, edits ...string) {
	p.commit(edits...)
	p.git("commit", "-q", "--amend", "-m", `Revert "`+p.git("log", "-1", "--format=%s", commit)+`"`)
}

// stacked has a regression for each factor, all in one benchmark.
func stacked(t *testing.T, factors []float64) (p *project, culprits []string, level float64) {
	p, level = parallelProject(t), 100
	p.night("B=", "C=")
	for _, factor := range factors {
		level *= factor
		culprits = append(culprits, p.commit("A="+cost(level)))
	}
	p.perfbot("run")
	return p, culprits, level
}

func TestEachFixClosesItsOwnOfStackedRegressions(t *testing.T) {
	slow(t)
	for _, c := range []struct {
		factors []float64
		order   []int
		// Only a revert's subject tells equal sizes apart.
		byRevert bool
	}{
		{[]float64{1.6, 1.22}, []int{0, 1}, false},
		{[]float64{1.4, 1.4}, []int{0, 1}, true},
		{[]float64{1.4, 1.4}, []int{1, 0}, true},
		{[]float64{2, 1.5, 1.2}, []int{0, 2, 1}, false},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			p, culprits, level := stacked(t, c.factors)
			want := slices.Repeat([]string{"regression open A"}, len(culprits))
			for _, i := range c.order {
				level, want[i] = level/c.factors[i], "regression fixed A"
				if c.byRevert {
					p.revert(culprits[i], "A="+cost(level))
				} else {
					p.commit("A=" + cost(level))
				}
				p.perfbot("run")
				p.expect(want...)
				p.night()
				p.expect(want...)
			}
		})
	}
}

func TestRevertOfAnAcceptedRegressionFixesNoLaterOne(t *testing.T) {
	p, culprits, _ := stacked(t, []float64{1.6, 1.22})
	p.perfbot("accept", "1")
	p.revert(culprits[0], "A=122")
	p.perfbot("run")
	p.night()
	p.expect("regression accepted A", "regression open A")
	p.night("A=100")
	p.expect("regression accepted A", "regression fixed A")
}

func TestStackedRegressionIsClosedHoweverItIsFixed(t *testing.T) {
	slow(t)
	for name, c := range map[string]struct{ nights, want string }{
		"in two steps":            {"A=150; A=180; A=132; A=120", "fixed A; open A"},
		"a benchmark at a time":   {"A=120 B=240; A=180; A=150; B=200", "fixed A,B; open A"},
		"together with another":   {"A=150; A=180; A=198; A=110", "fixed A; fixed A; open A"},
		"under a similar one":     {"A=140; A=203; A=145", "fixed A; open A"},
		"told by a second series": {"A=120 B=300; A=144; A=120 B=200", "fixed A,B; open A"},
	} {
		t.Run(name, func(t *testing.T) {
			p := parallelProject(t)
			for edits := range strings.SplitSeq(";"+c.nights+";", ";") {
				p.night(strings.Fields(edits)...)
			}
			p.expect(strings.Split("regression "+strings.ReplaceAll(c.want, "; ", ";regression "), ";")...)
		})
	}
}

func TestFixThatIsConfirmedLaterNamesItsOwnCommit(t *testing.T) {
	slow(t)
	for name, c := range map[string]struct{ slowdown, budget string }{
		"lost in noise": {"A=105", `budget = "200ms"`},
		"unchecked":     {"A=300", `budget = "1ms"`},
	} {
		t.Run(name, func(t *testing.T) {
			p := parallelProject(t).withGitHub()
			p.night("B=", "C=")
			p.night(c.slowdown)
			p.noise, p.suite = 0.3, c.budget
			fix := p.night("A=100")
			p.expect("regression open A")
			p.noise, p.suite = 0.002, ""
			p.night()
			p.expect("regression fixed A")
			comment := p.issues()[0].Comments[0].Body
			p.contains(comment, fix[:7])
			p.equal(strings.Contains(comment, "one of"), false)
		})
	}
}

func TestRerunDoesNotTakeAnEarlierFixForALaterOne(t *testing.T) {
	p, _, _ := stacked(t, []float64{1.6, 1.22})
	p.withGitHub().perfbot("run")
	p.commit("A=122")
	p.github.Comment(p.issues()[1].Number, githubtest.Maintainer, "/perfbot rerun")
	p.perfbot("run")
	p.expect("regression fixed A", "regression open A")
}

func TestRevertClosesAnIssueThatIsTooNoisyToCheck(t *testing.T) {
	slow(t)
	p := parallelProject(t)
	p.noise = 0.2
	p.night("B=", "C=")
	p.revert(p.night("A=300"), "A=100")
	p.perfbot("run")
	p.expect("regression fixed A")
}

func TestSlowdownNearTheThresholdDoesNotFlap(t *testing.T) {
	p := parallelProject(t)
	p.noise = negligibleNoise
	p.night()
	for _, level := range []string{"A=103.2", "A=102.9", "A=103.1", "A=102.8"} {
		p.night(level)
		p.expect("regression open A")
	}
	p.night("A=101")
	p.expect("regression fixed A")
}

func TestMuchLargerSlowdownIsNotTheOldOneBack(t *testing.T) {
	p := parallelProject(t)
	for _, level := range []string{"A=100", "A=106", "A=100", "A=200"} {
		p.night(level)
	}
	p.expect("regression fixed A", "regression open A")
}

func TestHarmlessEditHidesNeitherAFixNorDrift(t *testing.T) {
	p := parallelProject(t)
	p.suite = `sources = ["benchmarks"]`
	p.night()
	p.night("A=130", "B=204")
	p.night("+benchmarks/comment")
	p.night("A=100")
	p.expect("regression fixed A")
	for level := 208; level <= 216; level += 4 {
		p.night(fmt.Sprint("B=", level))
	}
	p.expect("regression fixed A", "drift open B")
}

func TestFixIsSeenWhenTheGoodCommitNoLongerRuns(t *testing.T) {
	p := parallelProject(t)
	good := p.night()
	p.night("A=130")
	p.write("unrunnable-"+good, "")
	p.night("A=100")
	p.expect("regression fixed A")
}

func TestPartlyFixedIssueIsAboutWhatIsLeft(t *testing.T) {
	p := parallelProject(t).withGitHub()
	p.night()
	p.night("A=130", "B=220")
	p.night("A=100")
	p.contains(p.issues()[0].Title, "BenchmarkB")
	p.equal([]any{p.issues()[0].State, len(p.issues()[0].Comments)}, []any{"open", 0})
}

func TestAnotherRepositoryCannotEnterASuitesHistory(t *testing.T) {
	p := parallelProject(t)
	p.git("clone", "-q", p.repo, p.dir+"/fork")
	p.contains(p.fails(2, "run", "--repo", "fork"), "would mix")
	p.contains(p.perfbot("compare", "HEAD", "HEAD", "--repo", "fork"), "same")
	p.fails(2, "findings", "--suite", "absent")
	p.fails(2, "export", "--suite", "absent")
}

func TestUndoingAnAcceptedRegressionFixesNoOther(t *testing.T) {
	p := parallelProject(t)
	for _, level := range []string{"A=100", "A=120", "A=150"} {
		p.night(level)
	}
	p.perfbot("accept", "2")
	p.night("A=120")
	p.night()
	p.expect("regression open A", "regression accepted A")
}

func TestOnlyWhatGoesPastTheAnchorIsAnImprovement(t *testing.T) {
	p := parallelProject(t)
	for _, level := range []string{"A=100", "A=120", "A=150", "A=125", "A=125", "A=100", "A=100"} {
		p.night(level)
	}
	p.expect("regression fixed A", "regression fixed A")
	p.night("B=260")
	gain := p.night("B=140")
	p.night()
	p.equal(p.expect("regression fixed A", "regression fixed A", "regression fixed B", "improvement accepted B")[3].Commits, []string{gain})
}

func TestTitleSaysWhatIsLeftAfterAPartialFix(t *testing.T) {
	p := parallelProject(t).withGitHub()
	p.noise = negligibleNoise
	for _, level := range []string{"A=100", "A=200", "A=110"} {
		p.night(level)
	}
	p.contains(p.issues()[0].Title, "100.0% slower", "now +10.0%")
}

package main

import (
	"os/exec"
	"testing"

	"github.com/perfbot/perfbot/internal/githubtest"
)

// regressed returns a project with an open issue, and the issue's number.
func regressed(t *testing.T) (*project, int) {
	p := parallelProject(t).withGitHub()
	p.night()
	p.night("A=120")
	return p, p.expect("regression open A")[0].Issue
}

func TestAcceptNeedsWriteAccessAndMakesTheLevelTheBaseline(t *testing.T) {
	p, issue := regressed(t)
	p.github.Comment(issue, "passer-by", "/perfbot accept")
	p.night()
	p.expect("regression open A")
	p.github.Comment(issue, githubtest.Maintainer, "/perfbot accept the price of safety")
	p.night()
	p.night()
	p.expect("regression accepted A")
	p.equal(p.github.Issue(issue).State, "closed")
	p.night("A=130")
	p.near(p.expect("regression accepted A", "regression open A")[1].Change, 130.0/120-1, 0.01)
}

func TestIssueClosedAsDoneIsReopenedOnceIfStillSlow(t *testing.T) {
	p, issue := regressed(t)
	p.github.CloseIssue(issue, githubtest.Maintainer, "completed")
	p.perfbot("run")
	p.equal(p.github.Issue(issue).State, "open")
	p.github.CloseIssue(issue, githubtest.Maintainer, "completed")
	p.night()
	p.expect("regression accepted A")
	p.equal(p.github.Issue(issue).State, "closed")
}

func TestIssueGetsACommentWhenItGetsWorse(t *testing.T) {
	p, issue := regressed(t)
	worse := p.night("A=150")
	p.night()
	comments := p.github.Issue(issue).Comments
	p.equal(len(comments), 1)
	p.contains(comments[0].Body, worse[:7])
}

func TestBisectCommandNarrowsARangeThatNowBuilds(t *testing.T) {
	p := parallelProject(t).withGitHub()
	p.night()
	culprit := p.commit("A=120")
	p.write("unbuildable-"+culprit, "")
	head := p.night()
	f := p.expect("regression open A")[0]
	p.equal(f.Commits, []string{culprit, head})
	p.check(exec.Command("rm", p.dir+"/unbuildable-"+culprit).Run())
	p.github.Comment(f.Issue, githubtest.Maintainer, "/perfbot bisect")
	p.perfbot("run")
	p.equal(p.expect("regression open A")[0].Commits, []string{culprit})
	p.contains(p.github.Issue(f.Issue).Title, culprit[:7])
}

func TestMutedBenchmarkOpensNothingUntilTheMuteEnds(t *testing.T) {
	p := parallelProject(t)
	p.night()
	p.contains(p.fails(2, "mute", "NoSuchBenchmark"), "no benchmark")
	p.perfbot("mute", "*A", "7d")
	culprit := p.night("A=150")
	p.night()
	p.expect()
	p.perfbot("unmute", "*A")
	p.night()
	p.equal(p.expect("regression open A")[0].Commits, []string{culprit})
}

func TestPullRequestIsComparedInASandboxAndMovesNoBaseline(t *testing.T) {
	if exec.Command("bwrap", "--unshare-all", "--ro-bind", "/", "/", "true").Run() != nil {
		t.Skip("bubblewrap does not work here")
	}
	p := parallelProject(t).withGitHub()
	// The script's lab is hidden in a sandbox, and must be.
	p.write("repo/bench.sh", `[ -e "$LAB/state/perfbot.db" ] && [ -e spy ] && exit 1; awk -v noise="$(od -An -N1 -tu1 /dev/urandom)" '{ print "Benchmark" $1, 1, $2 + noise / 25600, "ns/op" }' costs`)
	p.night()
	p.git("checkout", "-q", "--detach")
	named := p.commit("A=150", "+spy")
	later := p.commit("A=100")
	p.git("update-ref", "refs/pull/2/head", later)
	p.git("checkout", "-q", "main")
	pull := p.github.AddPull(githubtest.Pull{Author: "stranger", Head: later, Base: "main"})
	p.equal(pull, 2)
	p.github.Comment(pull, githubtest.Maintainer, "/perfbot compare "+named)
	p.perfbot("run")

	comments := p.github.Issue(pull).Comments
	p.contains(comments[len(comments)-1].Body, "BenchmarkA", "+50.0%")
	statuses := p.github.Statuses(named)
	p.equal(statuses[len(statuses)-1].State, "failure")
	p.equal(len(p.github.Statuses(later)), 0)
	p.expect()
	p.equal(len(p.export()["A"].Values), 2)
	p.near(p.export()["A"].Values[1], 100, 0.1)
}

package main

import (
	"path/filepath"
	"slices"
	"testing"
)

// runInDirectory runs perfbot with the project's config from another working directory.
func (p *project) runInDirectory(status int, directory string, args ...string) (stdout, stderr string) {
	p.Helper()
	command := p.command(append(args, "--config", filepath.Join(p.dir, "perfbot.toml"))...)
	command.Dir = directory
	return p.finish(status, command)
}

func (p *project) listSlower(directory string, args ...string) (names []string) {
	p.Helper()
	stdout, _ := p.runInDirectory(0, directory, append([]string{"compare", "--json"}, args...)...)
	for _, row := range decodeLines[struct{ Name, Verdict string }](p, stdout) {
		if row.Verdict == "slower" {
			names = append(names, row.Name)
		}
	}
	return names
}

func TestCompareResolvesHeadInCallersCheckout(t *testing.T) {
	p := parallelProject(t)
	p.suite = `branch = "main"`
	p.git("checkout", "-q", "-b", "feature")
	p.commit("A=150")
	p.equal(p.listSlower(p.repo, "main", "HEAD"), []string{"BenchmarkA"})
	p.equal(p.listSlower(p.dir, "main", "HEAD", "--repo", "repo"), []string{"BenchmarkA"})

	p.git("checkout", "-q", "main")
	p.write("repo/costs", "A 999\n")
	_, stderr := p.runInDirectory(exitUsage, p.repo, "compare", "main", "HEAD")
	p.contains(stderr, "uncommitted changes")
}

func TestBisectAndBackfillUseUnpushedCommits(t *testing.T) {
	p := parallelProject(t)
	p.git("clone", "-q", "--bare", ".", "../upstream")
	p.source = "upstream"
	p.git("checkout", "-q", "--detach")
	commits := []string{p.commit("A=150"), p.commit("+notes")}

	stdout, _ := p.runInDirectory(0, p.repo, "bisect", "HEAD~2", "@", "--json")
	causes := decodeLines[found](p, stdout)
	p.equal(len(causes), 1)
	p.equal(causes[0].Commits, commits[:1])

	p.runInDirectory(0, p.repo, "backfill", "main..")
	p.equal(slices.Sorted(slices.Values(p.export()["A"].Commits)), slices.Sorted(slices.Values(commits)))
}

package runner

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestHashAlgorithmFollowsTheRepository(t *testing.T) {
	for algorithm, gitDefault := range map[string]string{"sha256": "sha1", "sha1": "sha256"} {
		p := newProject(t)
		t.Setenv("GIT_DEFAULT_HASH", gitDefault)
		check(t, os.RemoveAll(p.dir+"/.git"))
		p.git("init", "-q", "-b", "main", "--object-format="+algorithm)
		if _, err := p.runner.Open(t.Context(), p.suite, nil); err == nil {
			t.Error("a repository without commits was opened")
		}
		base, head := p.commit("results", oneResult), p.commit()
		p.suite.Pinned, p.suite.Build = []string{"results"}, "git log"
		equal(t, p.measure(Job{Base: base, Head: head}).Pairs, 1)
		resolved, err := p.runner.ResolveRef(t.Context(), p.suite, base)
		check(t, err)
		equal(t, resolved, base)
	}
}

func TestPartialCloneIsMeasuredAndStaysPartial(t *testing.T) {
	upstream, p := newProject(t), newProject(t)
	base := upstream.commit("results", "BenchmarkA 1 7 ns/op\n")
	upstream.commit("results", oneResult)
	upstream.git("config", "uploadpack.allowFilter", "true")
	check(t, os.RemoveAll(p.dir+"/.git"))
	p.git("clone", "-q", "--filter=blob:none", "file://"+upstream.dir, ".")
	head := p.commit("results", "BenchmarkA 1 9 ns/op\n")
	pair := samplesOf(t, p.measure(Job{Base: base, Head: head}), "BenchmarkA", "ns").Pairs[0]
	equal(t, [][]float64{pair.Base, pair.Head}, [][]float64{{7}, {9}})
	equal(t, strings.Count(p.git("rev-list", "--objects", "--missing=print", "HEAD"), "?"), 1)
}

func TestCommitThatCannotBeCheckedOutIsABuildError(t *testing.T) {
	addGitlink := func(p *project) {
		p.git("update-index", "--add", "--cacheinfo", "160000,"+strings.Repeat("1", 40)+",vendor/library")
	}
	for name, test := range map[string]struct {
		stage func(*project)
		// isCertain says that the commit is blamed also while it is the tracked head.
		isCertain bool
	}{
		"gitlink without a URL": {addGitlink, true},
		"file name too long": {func(p *project) {
			p.git("update-index", "--add", "--cacheinfo", "100644,"+p.git("rev-parse", "HEAD:results")+","+strings.Repeat("n", 300))
		}, true},
		"unreachable submodule": {func(p *project) {
			addGitlink(p)
			write(p.T, p.dir+"/.gitmodules", "[submodule \"library\"]\npath = vendor/library\nurl = "+filepath.Join(p.notes, "absent")+"\n")
			p.git("add", ".gitmodules")
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			p.suite.Submodules = true
			good := p.commit("results", oneResult)
			test.stage(p)
			p.git("commit", "-qm", "Break the checkout")
			broken := p.git("rev-parse", "HEAD")
			if _, err := p.try(Job{}); test.isCertain {
				_ = failsWith[*BuildError](t, err, "cannot check out")
			} else {
				_ = failsWith[*InfraError](t, err, "absent")
			}
			p.git("reset", "-q", "--soft", p.git("commit-tree", "-p", broken, "-m", "Repair", good+"^{tree}"))
			_, err := p.try(Job{Head: broken})
			equal(t, failsWith[*BuildError](t, err, "cannot check out").Commit, broken)
		})
	}
}

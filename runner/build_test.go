package runner

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
)

const noteBuild = `echo $PERFBOT_COMMIT >> $NOTES/builds`

func TestBuildsAreCachedByRecipeAndToolchain(t *testing.T) {
	p := newProject(t)
	p.commit("results", oneResult)
	p.suite.Build = noteBuild
	for _, step := range []struct {
		change func()
		builds int
	}{
		{func() {}, 1},
		{func() { p.suite.Run += " # edited" }, 1},
		{func() { p.suite.Build += " # edited" }, 2},
		{func() { t.Setenv("TEST_GCC", "2.0") }, 3},
	} {
		step.change()
		p.measure(Job{})
		equal(t, len(p.note("builds")), step.builds)
	}
}

func TestFailedBuildIsRememberedForOneWorkspace(t *testing.T) {
	p := newProject(t)
	head := p.commit("results", oneResult)
	p.suite.Build = noteBuild + `; echo no such header; test -e $NOTES/fixed`
	w := p.open()
	for range 2 {
		_, err := w.Measure(t.Context(), Job{Head: head, To: 1})
		equal(t, *failsWith[*BuildError](t, err, "status 1"), BuildError{head, "the build exited with status 1", "no such header\n"})
	}
	equal(t, len(p.note("builds")), 1)
	write(t, filepath.Join(p.notes, "fixed"), "")
	p.measure(Job{})
}

func TestFullDiskBlamesNobody(t *testing.T) {
	p := newProject(t)
	p.commit()
	p.suite.Build = "LC_ALL=C /bin/echo x > /dev/full"
	_, err := p.try(Job{})
	_ = failsWith[*InfraError](t, err, "disk is full")
}

func TestCacheBoundSparesBuildsInUse(t *testing.T) {
	p := newProject(t)
	dir := t.TempDir()
	p.runner = New(Options{Dir: dir, CacheBytes: 1})
	commits := []string{p.commit("results", oneResult), p.commit(), p.commit()}
	p.suite.Build = noteBuild
	w := p.open()
	for _, head := range commits[1:] {
		_, err := w.Measure(t.Context(), Job{Base: commits[0], Head: head, To: 1})
		check(t, err)
		kept, _ := filepath.Glob(dir + "/builds/*-*")
		equal(t, len(kept), 2)
	}
	equal(t, len(p.note("builds")), 3)
	check(t, w.Close())
	left, _ := os.ReadDir(dir + "/builds")
	equal(t, len(left), 1) // the lock
}

func TestLayouts(t *testing.T) {
	p := newProject(t)
	base, head := p.commit(), p.commit()
	p.suite.Layouts, p.suite.Build, p.suite.Run = 3, `echo BenchmarkA 1 $PERFBOT_LAYOUT ns/op > results`, "cat results"
	seeds := func(j Job) (got [][3]int) {
		for _, pair := range samplesOf(t, p.measure(j), "BenchmarkA", "ns").Pairs {
			got = append(got, [3]int{pair.Layout, int(pair.Head[0]), int(pair.Base[0])})
		}
		return got
	}
	equal(t, seeds(Job{Base: base, Head: head, From: 1, To: 5}), [][3]int{{2, 2, 2}, {3, 3, 3}, {1, 1, 1}, {2, 2, 2}})
	equal(t, seeds(Job{Base: head, Head: head, To: 2, FreshLayouts: true}), [][3]int{{4, 4, 4}, {5, 5, 5}})
	equal(t, seeds(Job{Base: head, Head: head, To: 2, Relink: true}), [][3]int{{1, 1, 7}, {2, 2, 8}})

	p.suite.Layouts, p.suite.Build = 40, p.suite.Build+"; sleep 0.1; "+noteBuild
	m := p.measure(Job{To: 40, Budget: 20 * time.Millisecond})
	if built := len(p.note("builds")); built > 20 || m.Elapsed < 100*time.Millisecond/8 {
		t.Errorf("%d layouts were built in %s of the budget", built, m.Elapsed)
	}
	// Only a commit's first build is free, not the first of every job.
	w := p.open()
	defer w.Close()
	for _, pair := range []int{0, 39} {
		var err error
		m, err = w.Measure(t.Context(), Job{Head: head, From: pair, To: pair + 1})
		check(t, err)
	}
	if m.Elapsed < 100*time.Millisecond {
		t.Errorf("a further layout cost %s of the budget", m.Elapsed)
	}
}

func TestNewerDependencyIsNotBlamedOnACommit(t *testing.T) {
	p := newProject(t)
	p.suite.Build, p.suite.Versions = `cp $NOTES/index installed; `+noteBuild, `echo lib==$(cat installed)`
	p.suite.Run = `echo BenchmarkA 1 $(cat installed) ns/op`
	write(t, filepath.Join(p.notes, "index"), "1")
	base := p.commit()
	p.measure(Job{})
	write(t, filepath.Join(p.notes, "index"), "2")
	head := p.commit()
	m := p.measure(Job{Base: base, Head: head})
	equal(t, samplesOf(t, m, "BenchmarkA", "ns").Pairs[0], bench.Pair{Base: []float64{2}, Head: []float64{2}})
	equal(t, m.Facts["dependency/lib"], "2")
	equal(t, p.note("builds"), []string{base, head, base})
}

func TestCommitThatChangesADependencyIsBuiltOnce(t *testing.T) {
	p := newProject(t)
	p.suite.Build, p.suite.Versions = noteBuild, "cat lock"
	base, head := p.commit("results", oneResult, "lock", "lib 1"), p.commit("lock", "lib 2")
	w := p.open()
	for range 2 {
		_, err := w.Measure(t.Context(), Job{Base: base, Head: head, To: 1})
		check(t, err)
	}
	equal(t, len(p.note("builds")), 2)
}

func TestImportsMustResolveInTheBuild(t *testing.T) {
	need(t, "python3")
	p := newProject(t)
	p.commit("lib/__init__.py", "", "bench/b.py", "import lib; print('BenchmarkA 1 1 ns/op')")
	write(t, filepath.Join(p.notes, "site/lib/__init__.py"), "")
	// A script's folder starts sys.path, not the checkout with its copy of lib.
	p.suite.Run, p.suite.Imports = "python3 -u bench/b.py", []string{"lib"}
	p.suite.Env["PYTHONPATH"] = p.notes + "/site"
	_, err := p.try(Job{})
	_ = failsWith[*BuildError](t, err, "lib comes from "+p.notes+"/site/lib/__init__.py")
	p.suite.Env["PYTHONPATH"] = "$PERFBOT_CHECKOUT"
	p.measure(Job{})
}

func TestPinnedPathsAndBenchmarkRepository(t *testing.T) {
	p, second := newProject(t), newProject(t)
	second.commit("r", "BenchmarkSecond 1 3 ns/op\n")
	base := p.commit("own", oneResult, "bench/a", "BenchmarkPinned 1 1 ns/op\n", "bench/old", "BenchmarkDropped 1 1 ns/op\n")
	p.git("rm", "-q", "bench/old")
	head := p.commit("own", "BenchmarkA 1 200 ns/op\n", "bench/a", "BenchmarkPinned 1 2 ns/op\n")
	p.suite.Pinned, p.suite.BenchRepo, p.suite.Run = []string{"bench"}, second.dir, "cat own bench/* $PERFBOT_BENCHMARKS/r"
	m := p.measure(Job{Base: base, Head: head, Pin: head})
	equal(t, namesIn(m), []string{"BenchmarkA", "BenchmarkPinned", "BenchmarkSecond"})
	equal(t, samplesOf(t, m, "BenchmarkA", "ns").Pairs[0].Base, []float64{100})
	equal(t, samplesOf(t, m, "BenchmarkPinned", "ns").Pairs[0].Base, []float64{2})
	second.commit("r", "BenchmarkSecond 1 4 ns/op\n")
	equal(t, samplesOf(t, p.measure(Job{Base: base}), "BenchmarkSecond", "ns").Pairs[0].Base, []float64{4})
}

func TestCheckoutHasTagsAndSubmodules(t *testing.T) {
	p, sub := newProject(t), newProject(t)
	sub.commit("results", oneResult)
	p.git("submodule", "add", "-q", "../"+filepath.Base(sub.dir), "sub")
	p.commit()
	p.git("tag", "-a", "-m", "first", "v1")
	p.suite.Submodules, p.suite.Build, p.suite.Run = true, "git describe > $NOTES/version", "cat sub/results"
	p.measure(Job{})
	equal(t, p.note("version"), []string{"v1"})

	p.git("update-index", "--cacheinfo", "160000,"+strings.Repeat("1", 40)+",sub")
	p.git("commit", "-qm", "Point at an unpublished commit")
	_, err := p.try(Job{})
	_ = failsWith[*BuildError](t, err, "submodule")
}

func TestBuiltinRecipeIgnoresSurroundingGoSettingsAndKeepsNoBuild(t *testing.T) {
	p := newProject(t)
	dir := t.TempDir()
	write(t, dir+"/go.work", "go 1.21\nuse ./absent\n")
	t.Setenv("GOFLAGS", "-mod=vendor")
	t.Setenv("GOPROXY", "off")
	p.runner = New(Options{Dir: dir})
	if _, ok := BuiltinCheckout(t.Context(), p.dir); ok {
		t.Error("an empty repository holds the built-in suite")
	}
	p.commit("go.mod", "module m\ngo 1.21\n", "cudaffi/overhead/cmd/main.go", "package main\nimport \"os\"\nfunc main() { os.Stdout.WriteString(\"BenchmarkA 1 1 ns/op\\n\") }\n")
	root, _ := BuiltinCheckout(t.Context(), p.dir+"/cudaffi")
	equal(t, root, p.dir)
	p.suite.Builtin, p.suite.Layouts = true, 48
	equal(t, samplesOf(t, p.measure(Job{To: 2}), "BenchmarkA", "ns").Pairs[1].Layout, 2)
	left, _ := filepath.Glob(dir + "/builds/*")
	equal(t, left, []string{dir + "/builds/lock"})
}

func TestCheckNamesWhatIsWrong(t *testing.T) {
	p := newProject(t)
	p.commit()
	p.suite.Targets = []bench.Target{{}}
	failing := func() (names []string) {
		for _, d := range slices.DeleteFunc(p.runner.Check(t.Context(), p.suite), func(d bench.Diagnosis) bool { return !d.Failed() }) {
			names = append(names, d.Name)
		}
		return names
	}
	equal(t, failing(), nil)
	p.suite.Branch = "absent"
	equal(t, failing(), []string{"repository"})
}

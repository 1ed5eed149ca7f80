package runner

import (
	"errors"
	"testing"

	"github.com/perfbot/perfbot/internal/bench"
)

func TestRevertIsCleanEmptyOrConflicting(t *testing.T) {
	p := newProject(t)
	good, bad := p.commit("slow", "no\n", "other", "1\n"), p.commit("slow", "yes\n")
	later, edited := p.commit("other", "2\n"), p.commit("slow", "partly\n")
	p.commit("slow", "no\n")
	p.git("commit", "-q", "--amend", "-m", "Undo it\n\nThis reverts commit "+bad+".")
	undone, w := p.git("rev-parse", "HEAD"), p.open()
	listDifferences := func(commit string, err error) []string {
		check(t, err)
		files, err := w.ListChangedFiles(t.Context(), undone, commit)
		check(t, err)
		return append([]string{commit}, files...)
	}
	reverted := listDifferences(w.Revert(t.Context(), good, bad, later))
	equal(t, listDifferences(w.Revert(t.Context(), good, bad, later)), reverted[:1])
	equal(t, listDifferences(w.Revert(t.Context(), good, bad, undone)), []string{undone})
	equal(t, len(listDifferences(w.RestoreFiles(t.Context(), good, bad, edited))), 1)
	if _, err := w.Revert(t.Context(), good, bad, edited); !errors.Is(err, ErrConflict) {
		t.Errorf("got %v, expected a conflict", err)
	}
	reverts, err := w.ListReverts(t.Context(), good, undone)
	check(t, err)
	equal(t, reverts, []RevertCommit{{SHA: undone, TargetSHA: bad}})
}

func TestReplaceBenchmarksLeavesTheMeasuredCode(t *testing.T) {
	p := newProject(t)
	old, edited := p.commit("lib.py", "1", "tests/test_a.py", "1"), p.commit("lib.py", "2", "tests/test_a.py", "2", "tests/conftest.py", "2")
	w := p.open()
	replaced, err := w.ReplaceBenchmarks(t.Context(), old, edited)
	check(t, err)
	files, err := w.ListChangedFiles(t.Context(), replaced, edited)
	check(t, err)
	equal(t, files, []string{"lib.py"})
}

func TestProductsAreEqualOnlyIfNoInputOfTheBenchmarksChanged(t *testing.T) {
	if testing.Short() {
		t.Skip("builds Go programs")
	}
	p := newProject(t)
	p.suite.Run, p.suite.Harness = "", bench.Harness{Name: bench.HarnessGo}
	const code = "package a\n\nvar Sink int\n\nfunc Work() { Sink += "
	base := p.commit("go.mod", "module a\n\ngo 1.27\n", "a.go", code+"1 }\n",
		"a_test.go", "package a\n\nimport \"testing\"\n\nfunc BenchmarkA(b *testing.B) {\n\tfor b.Loop() {\n\t\tWork()\n\t}\n}\n")
	heads := []string{p.commit("a.go", "// A comment.\n"+code+"1 }\n", "README.md", "text"), p.commit("a.go", code+"2 }\n"), p.commit("a.go", code+"1 }\n", "testdata/input.go", "data")}
	w := p.open()
	for index, head := range heads {
		isEqual, err := w.HaveEqualProducts(t.Context(), Job{Base: base, Head: head, To: 1, Screen: true})
		check(t, err)
		equal(t, isEqual, index == 0)
	}
}

package scaffold

import (
	"fmt"
	"io/fs"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// FuzzGenerateConfig commits files, given as a name and a text in turn with NUL between
// them. The config must load and name a directory that exists,
// and the notes must be safe to print.
func FuzzGenerateConfig(f *testing.F) {
	const pytest, goTest = "def test_a(benchmark): ...", "func BenchmarkA(b *testing.B) {}"
	for _, files := range [][]string{
		{"go.mod", "module github.com/perfbot/perfbot\n"},
		{"a b/go.mod", "", "a b/a_test.go", goTest, "c/go.mod", "", "c/c_test.go", goTest},
		{"core/pyproject.toml", "\ufeff[project]\r\nname = 'a-b'\noptional-dependencies.ci = ['pytest-benchmark']", "core/a/b/__init__.py", "", "core/'''/test_a.py", pytest},
		{"-$(x)/setup.py", "setup()", "-$(x)/a.py", "", "b.py", pytest, "\"requirements\\.txt", "pytest-benchmark>=4"},
		{"pyproject.toml", "[project]\n\"\\u001b\" = 1\n\"\\u001b\" = 2\n\x1b", "test_a.py", pytest},
		{"bench/*.py", "pyperf.Runner()", "bench/`c`/CMakeLists.txt", "", "src/a/__init__.py", "", "setup.py", "setup()"},
		{"~/a.cc", "#include <benchmark/benchmark.h>", "~/CMakeLists.txt", "option(A_BENCH x)", "b.cu", `#include "nvbench/nvbench.cuh"`},
		{"asv.conf.json", `{"repo_subdir": "../x", "matrix": {"pip+\u001b": [], "a": null}}`, "benchmarks/a.py", ""},
		{"Cargo.toml", "[package]\nname = \"\\u001b\"\n[workspace]\nmembers = ['[']", "benches/a.rs", "criterion_main!(a);"},
		{"$HOME/go.mod", "", "$HOME/a_test.go", goTest},
	} {
		f.Add(strings.Join(files, "\x00"))
	}
	repo := f.TempDir()
	if out, err := exec.Command("git", "init", "--quiet", "--bare", "--initial-branch=main", repo).CombinedOutput(); err != nil {
		f.Fatal(err, string(out))
	}
	f.Fuzz(func(t *testing.T, archive string) {
		names := replaceHead(t, repo, strings.Split(archive, "\x00"))
		result, err := GenerateConfig(t.Context(), Options{Repo: repo})
		must(t, err)
		for _, suite := range loadSuites(t, result) {
			if suite.Dir != "" && !slices.ContainsFunc(names, func(name string) bool { return within(suite.Dir, name) }) {
				t.Errorf("there is no directory %q", suite.Dir)
			}
		}
		if !isPlainText(strings.Join(result.Notes, "")) {
			t.Errorf("the notes are not plain text: %q", result.Notes)
		}
	})
}

// replaceHead commits through one process, and returns the names of the files.
func replaceHead(t *testing.T, repo string, files []string) (names []string) {
	stream := "commit refs/heads/main\ncommitter Test <test@example.com> 0 +0000\ndata 0\n"
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	for file := range slices.Chunk(files, 2) {
		if name := file[0]; len(file) == 2 && fs.ValidPath(strings.ToValidUTF8(name, "?")) && name != "." {
			stream += fmt.Sprintf("M 644 inline \"%s\"\ndata %d\n%s\n", quote.Replace(name), len(file[1]), file[1])
			names = append(names, name)
		}
	}
	cmd := exec.Command("git", "-C", repo, "-c", "core.fsync=none", "fast-import", "--quiet", "--force")
	cmd.Stdin = strings.NewReader(stream)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Skipf("git refuses these files: %s", out)
	}
	return names
}

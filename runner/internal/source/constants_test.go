package source

import (
	"strings"
	"testing"
)

func TestDecoratorsAndUsedConstantsArePartOfABenchmark(t *testing.T) {
	for _, c := range []struct{ file, text, benchmark string }{
		{"a_test.go", "package a\nconst (\nsize = 2 * base\nbase = EDIT\nother = UNUSED\n)\nfunc BenchmarkA(b *testing.B) { f(size) }\n", "BenchmarkA"},
		{"test_a.py", "SIZES = [\n    EDIT,\n]\nOTHER = UNUSED\ndef test_a(benchmark):\n    f(SIZES)\n", "test_a.py::test_a"},
		{"test_a.py", "@mark(UNUSED)\ndef test_b():\n    g()\n\n@mark(\n    EDIT,\n)\n@slow\ndef test_a(benchmark):\n    f()\n", "test_a.py::test_a"},
		{"a.cc", "constexpr int kSize = EDIT;\n#define OTHER UNUSED\nvoid BM_a(benchmark::State& s) { f(kSize); }\n", "BM_a"},
	} {
		getText := func(word string) string {
			return NewIndex(map[string]string{c.file: strings.ReplaceAll(c.text, word, "7")}).Text(c.benchmark)
		}
		if original := getText("absent"); original == getText("EDIT") || original != getText("UNUSED") || !IsBenchmarkFile(c.file, c.text) {
			t.Errorf("%s: %q", c.benchmark, original)
		}
	}
	if IsBenchmarkFile("src/library.py", "def f(): pass") || IsBenchmarkFile("library.cc", "int f() { return 1; }") {
		t.Error("measured code counts as a benchmark file")
	}
}

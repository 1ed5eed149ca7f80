package source

import (
	"strings"
	"testing"
)

// Each source has two benchmarks. EDIT lies in the first, and NOTE in a comment of it.
var samples = []struct{ file, text, edited, other string }{
	{"x/a_test.go", "package x\nfunc BenchmarkA(b *testing.B) {\n// NOTE\nf(EDIT)\n}\nfunc BenchmarkAB(b *testing.B) {}\n", "m/x BenchmarkA/1-8", "m/x BenchmarkAB-8"},
	{"a_test.go", "package binding\nfunc BenchmarkA(b *testing.B) { f(EDIT) /* NOTE */ }\nfunc BenchmarkB(b *testing.B) {}\n", "example.com/go-binding/v2 BenchmarkA-8", "BenchmarkB"},
	{
		"t/test_a.py", "class TestA:\n    def test_x(\n        self, benchmark,\n    ):\n        f()  # NOTE\n\n        g(EDIT)\n\ndef test_x(benchmark):\n    h()\n",
		"t/test_a.py::TestA::test_x[a::b]", "test_a.py::test_x",
	},
	{"a.cc", "static void BM_a(benchmark::State& s) {\n for (auto _ : s) { f(); } // NOTE }\n g(EDIT);\n}\nvoid BM_b(benchmark::State &s) {}\n", "BM_a<int>/8", "BM_b"},
	{"a.cpp", "BENCHMARK_F(Fix, a)(benchmark::State& s) { f(EDIT); /* NOTE */ }\nBENCHMARK_DEFINE_F(Fix, b)(benchmark::State& s) {}\n", "Fix/a", "Fix/b/8"},
}

func TestOnlyAnEditOfItsOwnCodeChangesABenchmark(t *testing.T) {
	for _, s := range samples {
		text := func(name, word string) string {
			return NewIndex(map[string]string{s.file: strings.ReplaceAll(s.text, word, "other")}).Text(name)
		}
		if was := text(s.edited, "unused"); was == "" || was == text(s.edited, "EDIT") || was != text(s.edited, "NOTE") {
			t.Errorf("%s: %q", s.edited, was)
		}
		if was := text(s.other, "unused"); was == "" || was != text(s.other, "EDIT") {
			t.Errorf("%s: %q", s.other, was)
		}
	}
}

func FuzzIndex(f *testing.F) {
	for _, s := range samples {
		f.Add(s.file, s.text, s.edited)
	}
	f.Fuzz(func(t *testing.T, file, text, name string) {
		if found := NewIndex(map[string]string{file: text}).Text(name); text == "" && found != "" {
			t.Errorf("found %q in nothing", found)
		}
	})
}

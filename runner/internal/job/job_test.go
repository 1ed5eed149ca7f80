package job

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/perfbot/perfbot/internal/bench"
)

func TestThinKeepsTheMedianAndTheExtremes(t *testing.T) {
	summary := func(v []float64) [3]float64 {
		v = slices.Sorted(slices.Values(v))
		return [3]float64{v[0], (v[(len(v)-1)/2] + v[len(v)/2]) / 2, v[len(v)-1]}
	}
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(1, 300).Draw(t, "n")
		values := rapid.SliceOfN(rapid.Float64Range(0, 1e9), n, n).Draw(t, "values")
		if kept := thin(slices.Clone(values)); len(kept) > 20 || summary(kept) != summary(values) {
			t.Fatalf("kept %v", kept)
		}
	})
}

func TestVersionsHoldNoPathOrURL(t *testing.T) {
	got := parseVersions("\ufeffnumpy==2.1.0\r\n" + `
# Editable install
-e /home/me/project
own @ file:///home/me/project
lib @ git+https://me:hush@example.com/lib.git@0a1b2c#egg=lib
wheel @ https://example.com/wheel-1.0-py3-none-any.whl?key=hush
Package    Version
---------- -------
editable   0.1   /home/me/editable
cmake version 3.30.1
example.com/main
golang.org/x/sys v0.50.0
example.com/forked v1.0.0 => example.com/fork v1.0.1
example.com/local v1.0.0 => ../local2
`)
	want := bench.Facts{}
	for name, version := range map[string]string{
		"numpy": "2.1.0", "lib": "0a1b2c", "wheel": "wheel-1.0-py3-none-any.whl", "cmake": "3.30.1",
		"golang.org/x/sys": "v0.50.0", "example.com/forked": "v1.0.1",
	} {
		want[bench.DependencyPrefix+name] = version
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func FuzzVersions(f *testing.F) {
	f.Add("a==1\nb @ https://h/b.git@1a\nc v1 => d v2")
	f.Fuzz(func(t *testing.T, text string) {
		for name, version := range parseVersions(text) {
			if strings.Contains(version, "/") || strings.Contains(name, ":") {
				t.Errorf("%q is %q", name, version)
			}
		}
	})
}

func TestImportCheckUsesThePythonOfRun(t *testing.T) {
	for run, want := range map[string][2]string{
		"python3.12 -X dev -m pytest":               {"python3.12", "."},
		"A=1 .venv/bin/python -u b/x.py -o r":       {".venv/bin/python", `"$(dirname -- b/x.py)"`},
		"pytest --benchmark-json=r":                 {`"$(dirname -- "$(command -v pytest)")/python3"`, "-"},
		"# python is slow\npython \\\n 'a b'/x.py;": {"python", `"$(dirname -- 'a b'/x.py)"`},
		"./bench.sh": {`"$(command -v python3 || echo python)"`, "-"},
	} {
		got := importCheck(bench.Suite{Run: run, Imports: []string{"m"}}, "/d")
		if !strings.HasPrefix(got, want[0]+" -c ") || !strings.HasSuffix(got, "'/d' "+want[1]+" 'm'") {
			t.Errorf("%s: %.60s ... %s", run, got, got[len(got)-40:])
		}
	}
}

func TestAliases(t *testing.T) {
	n := newNames(bench.Suite{Aliases: map[string]string{"a": "b", "b": "c", "x": "y", "y": "x"}}, nil)
	for name, want := range map[string]string{"a": "c", "a [C]": "c [C]", "a (gpu)": "c (gpu)", "z": "z", "x": "x"} {
		if got := n.present(name, nil); got != want {
			t.Errorf("%q became %q", name, got)
		}
	}
	if got := n.present("b", map[string]bool{"b": true, "c": true}); got != "b" {
		t.Errorf("two benchmarks of one side were merged into %q", got)
	}
}

func TestFilters(t *testing.T) {
	filters := newNames(bench.Suite{}, []string{"BM_copy<int>/8 (cpu)", "m/x BenchmarkA/n=1-8"}).filters()
	if filters[0] != "PERFBOT_GO_FILTER=^(BenchmarkA)$" {
		t.Error(filters[0])
	}
	_, google, _ := strings.Cut(filters[1], "=")
	for name, want := range map[string]bool{"BM_copy<int>/8": true, "BM_copy<int>/8/real_time": true, "BM_copy<int>/80": false} {
		if regexp.MustCompile(google).MatchString(name) != want {
			t.Errorf("%s on %s", google, name)
		}
	}
	// std::regex::extended rejects a backslash before ] or }.
	const expected = `PERFBOT_GBENCH_FILTER=^(copy<int\[4]>\{a})($|[/ ])`
	if actual := newNames(bench.Suite{}, []string{"copy<int[4]>{a}"}).filters()[1]; actual != expected {
		t.Errorf("got %s, expected %s", actual, expected)
	}
	if all := newNames(bench.Suite{}, nil).filters(); !slices.Equal(all, []string{"PERFBOT_GO_FILTER=.", "PERFBOT_GBENCH_FILTER=."}) {
		t.Error(all)
	}
}

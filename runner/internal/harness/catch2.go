package harness

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/perfbot/perfbot/internal/bench"
)

// catch2DefaultSpec selects the test cases that are tagged as benchmarks or not hidden.
const catch2DefaultSpec = "[!benchmark],[benchmark],~[.]"

// catch2SpecialCharacter matches what a test spec does not read literally.
var catch2SpecialCharacter = regexp.MustCompile(`[\\,\[\]"~*]`)

func init() {
	adapters[bench.HarnessCatch2] = adapter{steps: map[string]func(*Context) error{
		StepBuild:    func(c *Context) error { return buildCMakeSuite(c, isCatch2BenchmarkProgram) },
		StepVersions: printCMakeVersions,
		StepRelink:   relinkAll,
		StepRun:      runCatch2,
	}}
}

// isCatch2BenchmarkProgram looks for the mangled name of BenchmarkFunction::model<T>,
// which BENCHMARK instantiates. A program with only unit tests lacks it.
func isCatch2BenchmarkProgram(_ string, content []byte) bool {
	return bytes.Contains(content, []byte("Benchmark6Detail17BenchmarkFunction5modelI"))
}

func runCatch2(c *Context) error {
	// A first argument that is no option is the suite's test spec.
	suiteSpec, options := catch2DefaultSpec, c.Args
	if len(options) > 0 && !strings.HasPrefix(options[0], "-") {
		suiteSpec, options = options[0], options[1:]
	}
	// Catch2 3 randomises the order and the seed by default; both sides must get the same.
	options = appendDefaultOptions(options, "--benchmark-samples", "20", "--benchmark-warmup-time", "20", "--order", "decl", "--rng-seed", "1")
	programs, err := loadPrograms(c)
	for i, p := range programs {
		names, isSelected := getSelectedNames(c, p.Path)
		if !isSelected {
			continue
		}
		spec, resultPath := suiteSpec, getResultPath(i, p.Path)
		if len(names) > 0 {
			spec = formatCatch2Spec(names)
		}
		args := append([]string{spec, "--benchmark-no-analysis", "--reporter", "xml", "--out", resultPath}, options...)
		err = errors.Join(err, runWholeProgram(p.newCommand(args...), resultPath))
	}
	return err
}

// formatCatch2Spec returns a test spec for the test cases of the given benchmarks. A
// name is "TEST CASE / SECTION / BENCHMARK", and a test case's name may contain " / ",
// so each prefix is a candidate.
func formatCatch2Spec(benchmarkNames []string) string {
	var candidates []string
	for _, name := range benchmarkNames {
		parts := strings.Split(catch2SpecialCharacter.ReplaceAllString(name, `\$0`), " / ")
		for i := range parts {
			candidates = append(candidates, `"`+strings.Join(parts[:i+1], " / ")+`"`)
		}
	}
	slices.Sort(candidates)
	return strings.Join(slices.Compact(candidates), ",")
}

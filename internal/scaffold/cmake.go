package scaffold

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var cppPathspecs = []string{"*.cc", "*.cpp", "*.cxx", "*.cu", "*.h", "*.hpp", "*.cuh"}

// findNVBenchFiles looks for the registration, since CUB includes NVBench through a helper header.
func findNVBenchFiles(benchmarks *repository) []string {
	return benchmarks.grep([]string{`^\s*NVBENCH_BENCH\w* *\(`}, cppPathspecs...)
}

// findGoogleBenchmarkFiles accepts the single header and those into which version 1.10 split it.
func findGoogleBenchmarkFiles(benchmarks *repository) []string {
	return benchmarks.grep([]string{`include *[<"]benchmark/(benchmark|benchmark_api|registration|state)\.h|\bbenchmark::State\b`}, cppPathspecs...)
}

func findCatch2Files(benchmarks *repository) []string {
	// A copy of Catch2's single header mentions both macros too.
	pathspecs := append([]string{":(exclude,glob)**/catch.hpp", ":(exclude,glob)**/catch_amalgamated.*"}, cppPathspecs...)
	return benchmarks.grep([]string{`\bBENCHMARK(_ADVANCED)? *\(`, `^\s*(\w*TEST_CASE\w*|SCENARIO) *\(`}, pathspecs...)
}

var (
	cmakeOption     = regexp.MustCompile(`(?im)^\s*(?:cmake_dependent_)?option\s*\(\s*(\w+)`)
	benchmarkOption = regexp.MustCompile(`(?i)BENCH(ES|MARKS?|MARKING)?$`)
	testOption      = regexp.MustCompile(`(?i)(^|_)(BUILD|ENABLE|WITH)_TEST(S|ING)?$|^[A-Z0-9]+_TESTS?$`)
	// nonEnablingOption matches the options that mention benchmarks but do not add them to the build.
	nonEnablingOption = regexp.MustCompile(`(?i)(^|_)(DISABLE|SKIP|NO|WITHOUT|USE|SYSTEM|INSTALL)(_|$)`)
	componentOption   = regexp.MustCompile(`(?i)(?:^|_)(?:ENABLE|BUILD)_(\w+)$`)
	testDirectory     = regexp.MustCompile(`(?i)(^|/)tests?/`)
)

// generateCMakeSuites enables the options that the benchmarks' files depend on: those
// for benchmarks, for a component such as PROJECT_ENABLE_CUB with files in cub/, and
// for tests if the files are in a test directory.
func generateCMakeSuites(p project, files []string) []suite {
	manifests := p.code.named("CMakeLists.txt")
	roots := enclosingDirs(manifests, files[0])
	if len(roots) == 0 || p.hasBenchRepo() {
		return nil
	}
	s := suite{Dir: roots[0]}
	var directories, components []string
	for _, file := range files {
		if within(s.Dir, file) {
			directories = appendUnique(directories, enclosingDirs(manifests, file)...)
			component, _, _ := strings.Cut(strings.TrimPrefix(file, s.Dir+"/"), "/")
			components = appendUnique(components, strings.ToUpper(component))
		}
	}
	needsTests := !slices.ContainsFunc(files, func(file string) bool { return !testDirectory.MatchString(file) })
	for _, directory := range directories {
		for _, match := range cmakeOption.FindAllStringSubmatch(p.code.read(path.Join(directory, "CMakeLists.txt")), -1) {
			option, component := match[1], componentOption.FindStringSubmatch(match[1])
			isNeeded := benchmarkOption.MatchString(option) || needsTests && testOption.MatchString(option) ||
				component != nil && slices.Contains(components, strings.ToUpper(component[1]))
			if isNeeded && !nonEnablingOption.MatchString(option) {
				s.BuildArgs = appendUnique(s.BuildArgs, "-D"+option+"=ON")
			}
		}
	}
	return []suite{s}
}

func generateCatch2Suites(p project, files []string) []suite {
	suites := generateCMakeSuites(p, files)
	for i := range suites {
		s := &suites[i]
		s.addSources(p, files...)
		// A tag in every file keeps the unit tests of the same programs from running.
		taggedFiles := p.code.grep([]string{`\[[!.]?benchmark\]`}, cppPathspecs...)
		if slices.ContainsFunc(files, func(file string) bool { return !slices.Contains(taggedFiles, file) }) {
			s.addNote("Catch2 runs every test case of a program that has benchmarks. To skip the unit tests, set args to a test spec such as [\"[benchmark]\"].")
		} else {
			s.Args = []string{"[!benchmark],[benchmark]"}
		}
	}
	return suites
}

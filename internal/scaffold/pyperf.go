package scaffold

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var benchmarkDirectory = regexp.MustCompile(`(^|/)(bench|benches|benchmarks?)(/|$)`)

// findPyperfRunners returns the files that create a pyperf.Runner, except unit tests.
func findPyperfRunners(benchmarks *repository) []string {
	return slices.DeleteFunc(benchmarks.grep([]string{`pyperf\.Runner\(|from pyperf import .*Runner`}, "*.py"), pytestFile.MatchString)
}

// generatePyperfSuites returns a suite for each package, since two packages' benchmarks may share names.
func generatePyperfSuites(p project, runners []string) (suites []suite) {
	var scripts []string
	runnersByScript := map[string][]string{}
	for _, runner := range runners {
		for _, script := range findEntryScripts(p.benchmarks, runner, runners) {
			scripts, runnersByScript[script] = appendUnique(scripts, script), append(runnersByScript[script], runner)
		}
	}
	for _, pkg := range groupByPackage(p, scripts) {
		s := newPythonSuite(p, pkg, []string{"pyperf"}, pkg.files)
		for _, script := range pkg.files {
			s.Benchmarks = append(s.Benchmarks, s.formatPath(p, script))
			// An entry script may load any file below it.
			if directory := path.Dir(script); runnersByScript[script][0] != script && benchmarkDirectory.MatchString(directory) {
				s.addPythonSources(p, directory)
				s.addSources(p, slices.DeleteFunc(runnersByScript[script], func(runner string) bool { return within(directory, runner) })...)
			} else {
				s.addSources(p, appendUnique(runnersByScript[script], script)...)
			}
		}
		s.addTwins(p, path.Dir(pkg.files[0]))
		suites = append(suites, s)
	}
	return suites
}

// findEntryScripts returns the scripts that import runner and create no Runner
// themselves, or runner if there are none.
func findEntryScripts(r *repository, runner string, allRunners []string) []string {
	modulePath := []string{strings.TrimSuffix(path.Base(runner), ".py")}
	importRoot := path.Dir(runner)
	for importRoot != "." && slices.Contains(r.files, path.Join(importRoot, "__init__.py")) {
		modulePath, importRoot = slices.Insert(modulePath, 0, path.Base(importRoot)), path.Dir(importRoot)
	}
	// A module outside a package is imported only by the scripts beside it.
	pattern, pathspec := `^(from|import) `+regexp.QuoteMeta(strings.Join(modulePath, "."))+`\b`, ":(literal)"+importRoot
	if last := len(modulePath) - 1; last > 0 {
		pattern += `|^from ` + regexp.QuoteMeta(strings.Join(modulePath[:last], ".")) + ` import .*\b` + regexp.QuoteMeta(modulePath[last]) + `\b`
		pathspec = "*.py"
	}
	scripts := slices.DeleteFunc(r.grep([]string{pattern, `__name__ *== *.__main__`}, pathspec), func(file string) bool {
		return path.Ext(file) != ".py" || pytestFile.MatchString(file) || slices.Contains(allRunners, file)
	})
	// A script that only imports a helper from runner does not run the benchmarks.
	if len(scripts) == 0 || len(modulePath) == 1 && strings.Contains(r.read(runner), "__main__") {
		return []string{runner}
	}
	return scripts
}

// addTwins takes a CMake project below scriptDirectory for the C++ reference programs.
func (s *suite) addTwins(p project, scriptDirectory string) {
	// Outside a benchmark directory, a CMakeLists.txt builds the package itself.
	if !p.hasBenchRepo() && !benchmarkDirectory.MatchString(scriptDirectory) {
		return
	}
	for _, manifest := range p.benchmarks.named("CMakeLists.txt") {
		if within(scriptDirectory, manifest) {
			s.Twins = s.formatPath(p, path.Dir(manifest))
			s.addSources(p, path.Dir(manifest))
			s.addNote("The programs that %s builds are taken for C++ reference programs, which write pyperf's JSON when given -o FILE. Remove twins if they do not.", manifest)
			return
		}
	}
}

package scaffold

import (
	"path"
	"regexp"
	"slices"
)

const pytestCodspeed = "pytest-codspeed"

var (
	// pytestFile matches the file names that pytest collects from a directory by default.
	pytestFile = regexp.MustCompile(`(^|/)test_[^/]*\.py$|_test\.py$`)
	importMode = regexp.MustCompile(`(?m)^[^#\n]*--import-mode[= ](\w+)`)
)

// findPytestFiles returns the files with tests that take a benchmark fixture or, in a
// project that uses pytest-codspeed, have its marker.
func findPytestFiles(benchmarks *repository) []string {
	const (
		fixtureParameter = `def test\w*\((.*[ ,])?(codspeed_)?benchmark *[,:)]|^\s+(\w+, )*(codspeed_)?benchmark(,|:|\s*$)`
		fixtureCall      = `(^|[^.[:alnum:]_]|codspeed_)benchmark(\(|\.(pedantic|weave)\()|@(codspeed_)?benchmark\b`
	)
	pathspecs := []string{"*.py", ":(exclude,glob)**/conftest.py"}
	switch {
	case usesCodspeed(benchmarks):
		return benchmarks.grep([]string{`def test`, fixtureParameter + `|pytest\.mark\.benchmark`}, pathspecs...)
	case len(benchmarks.grep([]string{`def test`, fixtureParameter, fixtureCall}, "*.py")) > 0:
		// Other files may pass the fixture to a helper without calling it.
		return benchmarks.grep([]string{`def test`, fixtureParameter}, pathspecs...)
	}
	return nil
}

func usesCodspeed(r *repository) bool {
	return len(r.grep([]string{`pytest[-_]codspeed`}, "*.toml", "*requirements*", "*.cfg", "*.ini", "*setup.py", ".github/workflows/*")) > 0
}

func generatePytestSuites(p project, files []string) (suites []suite) {
	tools, conftests := []string{"pytest-benchmark"}, p.benchmarks.named("conftest.py")
	if usesCodspeed(p.benchmarks) {
		tools = append(tools, pytestCodspeed)
	}
	for _, pkg := range groupByPackage(p, files) {
		importingFiles := slices.DeleteFunc(slices.Clone(conftests), func(conftest string) bool {
			return !slices.ContainsFunc(pkg.files, func(file string) bool { return within(path.Dir(conftest), file) })
		})
		s := newPythonSuite(p, pkg, tools, append(importingFiles, pkg.files...))
		if slices.Contains(tools, pytestCodspeed) {
			s.addBuildArgs(pytestCodspeed)
		}
		for _, path := range getPytestPaths(pkg.files) {
			s.Benchmarks = append(s.Benchmarks, s.formatPath(p, path))
		}
		// The adapter drops the project's addopts, but collection depends on this one.
		for _, name := range []string{"pytest.toml", "pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg"} {
			if match := importMode.FindStringSubmatch(p.benchmarks.read(path.Join(s.Dir, name))); match != nil && s.Args == nil {
				s.Args = []string{"--import-mode=" + match[1]}
			}
		}
		suites = append(suites, s)
	}
	return suites
}

// getPytestPaths returns the directories of files, so that files added later run too.
// If pytest would not collect one of files from its directory, it returns files.
func getPytestPaths(files []string) (paths []string) {
	if slices.ContainsFunc(files, func(file string) bool { return !pytestFile.MatchString(file) }) {
		return files
	}
	for _, file := range files {
		if !slices.ContainsFunc(paths, func(directory string) bool { return within(directory, file) }) {
			paths = append(paths, path.Dir(file))
		}
	}
	return paths
}

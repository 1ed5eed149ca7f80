package scaffold

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	// importableFile captures the module that a file below a package's directory defines.
	importableFile = regexp.MustCompile(`^(?:(?:src|lib|python)/)?((?:[A-Za-z_]\w*/)*[A-Za-z_]\w*)(?:/__init__\.py|\.py|\.pyx)$`)
	// auxiliaryModule matches the modules that are beside a package but not distributed with it.
	auxiliaryModule = regexp.MustCompile(`^(tests?|testing|bench\w*|asv\w*|docs?|examples?|scripts|tools|ci|setup|conftest|noxfile|versioneer|build\w*|test_\w+|\w+_test)($|\.)`)
	nameSeparator   = regexp.MustCompile(`[-_.]+`)
)

// normalizeName makes a distribution name comparable with a module or directory name.
func normalizeName(name string) string {
	return strings.ToLower(nameSeparator.ReplaceAllString(name, "_"))
}

// pythonPackage is a directory that pip can install, with the benchmark files that measure it.
type pythonPackage struct {
	directory string
	files     []string
	// isGuess is set if nothing but its position links the package to the files.
	isGuess bool
}

// groupByPackage assigns each benchmark file to the package that it measures.
func groupByPackage(p project, files []string) (packages []pythonPackage) {
	manifests := p.code.grep([]string{`\[(project|build-system|tool\.poetry)\]|\bsetup\(`}, ":(glob)**/pyproject.toml", ":(glob)**/setup.py")
	// A manifest in a benchmark or test directory describes the benchmarks, not the code under test.
	if others := slices.DeleteFunc(slices.Clone(manifests), func(manifest string) bool {
		return benchmarkDirectory.MatchString(manifest) || testDirectory.MatchString(manifest)
	}); len(others) > 0 {
		manifests = others
	}
	for _, file := range files {
		directory, isGuess := findPackageDirectory(p, manifests, file)
		i := slices.IndexFunc(packages, func(candidate pythonPackage) bool { return candidate.directory == directory })
		if i < 0 {
			i, packages = len(packages), append(packages, pythonPackage{directory: directory, isGuess: isGuess})
		}
		packages[i].files = append(packages[i].files, file)
	}
	return packages
}

// findPackageDirectory prefers the innermost package that contains file, then one that
// file's directory is named after, as in benchmarks/core/ for core/, then the shallowest.
func findPackageDirectory(p project, manifests []string, file string) (directory string, isGuess bool) {
	if directory = findInnermostDirectory(manifests, file); directory != "" && !p.hasBenchRepo() {
		return directory, false
	}
	if len(manifests) == 0 || path.Dir(manifests[0]) == "." {
		return ".", false
	}
	components := strings.Split(normalizeName(path.Dir(file)), "/")
	for _, manifest := range manifests {
		if directory = path.Dir(manifest); slices.Contains(components, normalizeName(path.Base(directory))) {
			return directory, false
		}
	}
	return path.Dir(manifests[0]), true
}

// newPythonSuite returns a suite with Dir, Imports and BuildArgs. tools are the
// distribution names of the harness, and importingFiles the benchmarks' Python files.
func newPythonSuite(p project, pkg pythonPackage, tools, importingFiles []string) suite {
	s := suite{Dir: pkg.directory}
	if pkg.isGuess {
		s.addNote("The package under test is taken to be in %q. Change dir and imports if it is another.", s.Dir)
	}
	var manifest pyproject
	s.decodeTOML(p.code, path.Join(s.Dir, "pyproject.toml"), &manifest)
	s.addDependencies(p, manifest, tools, importingFiles)
	if s.Imports = findModules(p.code.files, s.Dir, manifest.Project.Name); len(s.Imports) == 0 {
		s.addNote("Name the module under test in imports, so that perfbot can check that each side imports its own copy.")
	}
	return s
}

// findModules infers what the package in directory provides: the module named after the
// project, or else the outermost packages, or else the single files at its root.
func findModules(files []string, directory, projectName string) []string {
	var packages, singleFiles []string
	for _, file := range files {
		match := importableFile.FindStringSubmatch(strings.TrimPrefix(file, directory+"/"))
		if match == nil || !within(directory, file) {
			continue
		}
		module := strings.ReplaceAll(strings.TrimSuffix(match[1], "/__init__"), "/", ".")
		isPackage := path.Base(file) == "__init__.py"
		switch {
		case normalizeName(module) == normalizeName(projectName):
			return []string{module}
		case auxiliaryModule.MatchString(module):
		case isPackage && !slices.ContainsFunc(packages, func(outer string) bool { return strings.HasPrefix(module, outer+".") }):
			packages = append(packages, module)
		case !isPackage && !strings.Contains(module, "."):
			singleFiles = append(singleFiles, module)
		}
	}
	if len(packages) == 0 {
		return singleFiles
	}
	// A project such as warp-lang is named after its package; the others are then tooling.
	for _, module := range packages {
		if slices.Contains(strings.Split(normalizeName(projectName), "_"), strings.ToLower(module)) {
			return []string{module}
		}
	}
	return packages
}

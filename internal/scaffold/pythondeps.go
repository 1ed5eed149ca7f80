package scaffold

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// pyproject is the part of pyproject.toml that lists dependencies.
type pyproject struct {
	Project struct {
		Name   string
		Extras map[string][]string `toml:"optional-dependencies"`
	}
	// Groups hold requirements and {include-group = NAME} tables.
	Groups map[string][]any `toml:"dependency-groups"`
}

var (
	requirementName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]*`)
	benchmarkExtra  = regexp.MustCompile(`(?i)^(bench(es|marks?|marking)?|perf|asv)$`)
	validExtra      = regexp.MustCompile(`^[\w.-]+$`)
)

func getRequirementName(requirement string) string {
	return requirementName.FindString(strings.TrimSpace(requirement))
}

// addDependencies adds to BuildArgs what the benchmarks need besides the package and its
// own dependencies: one extra or requirements file, and the optional packages that they import.
func (s *suite) addDependencies(p project, manifest pyproject, tools, importingFiles []string) {
	extra := manifest.selectExtra(tools)
	if extra != "" {
		s.addBuildArgs(".[" + extra + "]")
	} else if file := findRequirementsFile(p, s.Dir, tools); file != "" {
		s.BuildArgs = append(s.BuildArgs, "-r", s.formatPath(p, file))
		return
	}
	// A development group as a whole would install linters and documentation tools for every commit.
	importedModules := findImportedModules(p.benchmarks, importingFiles)
	providedNames := []string{"pytest", normalizeName(manifest.Project.Name)} // the adapter installs the harness
	for _, requirement := range slices.Concat(tools, manifest.Project.Extras[extra]) {
		providedNames = append(providedNames, normalizeName(getRequirementName(requirement)))
	}
	for _, name := range manifest.listOptionalNames() {
		if importedModules[normalizeName(name)] && !slices.Contains(providedNames, normalizeName(name)) {
			s.addBuildArgs(name)
		}
	}
	otherExtras := slices.DeleteFunc(slices.Sorted(maps.Keys(manifest.Project.Extras)), func(name string) bool { return name == extra || name == "all" })
	if len(otherExtras) > 0 && !benchmarkExtra.MatchString(extra) {
		s.addNote("The extras %q of %s are not installed. If the benchmarks need one, add \".[NAME]\" to build_args.", otherExtras, path.Join(s.Dir, "pyproject.toml"))
	}
}

// selectExtra returns the extra that is named for benchmarks, or else the smallest that
// has one of tools, or "".
func (m pyproject) selectExtra(tools []string) string {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(m.Project.Extras)), func(name string) bool { return !validExtra.MatchString(name) })
	if i := slices.IndexFunc(names, benchmarkExtra.MatchString); i >= 0 {
		return names[i]
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(len(m.Project.Extras[a]), len(m.Project.Extras[b])) })
	for _, name := range names {
		if name != "all" && slices.ContainsFunc(tools, func(tool string) bool { return hasRequirement(m.Project.Extras[name], tool) }) {
			return name
		}
	}
	return ""
}

func hasRequirement(requirements []string, name string) bool {
	return slices.ContainsFunc(requirements, func(requirement string) bool {
		return normalizeName(getRequirementName(requirement)) == normalizeName(name)
	})
}

// listOptionalNames returns the distributions in all extras and dependency groups, sorted.
func (m pyproject) listOptionalNames() (names []string) {
	requirements := slices.Concat(slices.Collect(maps.Values(m.Project.Extras))...)
	for _, group := range m.Groups {
		for _, entry := range group {
			if requirement, isString := entry.(string); isString {
				requirements = append(requirements, requirement)
			}
		}
	}
	for _, requirement := range requirements {
		names = append(names, getRequirementName(requirement))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// findRequirementsFile returns a requirements file that lists one of tools, or "". In a
// repository with several packages, it is inside or above the package's directory.
func findRequirementsFile(p project, packageDirectory string, tools []string) string {
	for _, file := range p.benchmarks.grep([]string{`^(` + strings.Join(tools, "|") + `)([^-_[:alnum:]]|$)`}, "*requirements*.txt") {
		if p.hasBenchRepo() || within(packageDirectory, file) || within(path.Dir(file), packageDirectory) {
			return file
		}
	}
	return ""
}

// An indented import is usually conditional.
var unconditionalImport = regexp.MustCompile(`(?m)^(?:from|import) +(\w+)`)

// maxImportingFiles bounds the git processes, one for each file, that findImportedModules starts.
const maxImportingFiles = 200

// findImportedModules returns the normalized top-level modules that files import.
func findImportedModules(r *repository, files []string) map[string]bool {
	modules := map[string]bool{}
	for _, file := range files[:min(len(files), maxImportingFiles)] {
		for _, match := range unconditionalImport.FindAllStringSubmatch(r.read(file), -1) {
			modules[normalizeName(match[1])] = true
		}
	}
	return modules
}

package scaffold

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"github.com/pelletier/go-toml/v2"

	"github.com/perfbot/perfbot/deploy/templates"
)

// configFile is the template's input. Its fields other than DataDir apply to every suite.
type configFile struct {
	DataDir      string
	Repo, Branch string
	// Origin is the remote of a local Repo.
	Origin                 string
	BenchRepo, BenchBranch string
	Submodules             bool
	Harness                string
	Suites                 []suite
}

// suite has the config keys of the same names.
type suite struct {
	Name string
	// Dir is "." for the root of the checkout.
	Dir                         string
	Benchmarks, Args, BuildArgs []string
	Twins                       string
	Imports, Sources            []string

	notes []string
}

func (s *suite) addNote(format string, args ...any) {
	s.notes = append(s.notes, fmt.Sprintf(format, args...))
}

// formatPath converts a path from the root of p.benchmarks to one from s.Dir. The
// result never starts with a dash, so that no tool takes it for an option.
func (s *suite) formatPath(p project, file string) string {
	if p.hasBenchRepo() {
		return filepath.Join("$PERFBOT_BENCHMARKS", file)
	}
	relative, _ := filepath.Rel(s.Dir, file) // both are relative to the root
	if strings.HasPrefix(relative, "-") {
		return "./" + relative
	}
	return relative
}

const pathspecSpecialCharacters = `:*?[\`

// addSources adds files or directories to Sources. With a bench_repo, both sides
// run the same benchmarks, so there are none.
func (s *suite) addSources(p project, paths ...string) {
	for _, path := range paths {
		if strings.ContainsAny(path, pathspecSpecialCharacters) {
			path = ":(literal)" + path
		}
		if !p.hasBenchRepo() {
			s.Sources = appendUnique(s.Sources, path)
		}
	}
}

// addPythonSources adds the Python files below directory, and not its lock files or docs.
func (s *suite) addPythonSources(p project, directory string) {
	if strings.ContainsAny(directory, pathspecSpecialCharacters) {
		s.addSources(p, directory)
	} else if !p.hasBenchRepo() {
		s.Sources = appendUnique(s.Sources, directory+"/*.py")
	}
}

func appendUnique(list []string, values ...string) []string {
	for _, value := range values {
		if !slices.Contains(list, value) {
			list = append(list, value)
		}
	}
	return list
}

func (f configFile) render() ([]byte, error) {
	parsed, err := template.New("").Funcs(template.FuncMap{"toml": formatTOML}).Parse(templates.Config)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	err = parsed.Execute(&text, f)
	return text.Bytes(), err
}

// formatTOML formats a string or a []string. For text that isPlainText, Go's escapes are TOML's.
func formatTOML(value any) string {
	texts, isList := value.([]string)
	if !isList {
		return fmt.Sprintf("%q", value)
	}
	var items []string
	for _, text := range texts {
		items = append(items, formatTOML(text))
	}
	if line := strings.Join(items, ", "); len(line) <= 80 {
		return "[" + line + "]"
	}
	return "[\n  " + strings.Join(items, ",\n  ") + ",\n]"
}

// addBuildArgs adds arguments that come from a project's files, unless they hold control characters.
func (s *suite) addBuildArgs(args ...string) {
	for _, arg := range args {
		if isPlainText(arg) {
			s.BuildArgs = appendUnique(s.BuildArgs, arg)
		}
	}
}

// decodeTOML decodes a file of r, if it exists. A syntax error becomes a note.
func (s *suite) decodeTOML(r *repository, file string, into any) {
	if err := toml.Unmarshal([]byte(r.read(file)), into); err != nil {
		s.addNote("%s could not be read (%q), so check build_args.", file, err)
	}
}

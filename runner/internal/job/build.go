package job

import (
	_ "embed"
	"fmt"
	"io"
	"path"
	"regexp"
	"strings"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/runner/internal/proc"
)

// build runs the suite's build, checks its imports and lists its dependencies.
func (j *job) build() (bench.Facts, error) {
	c := j.command(j.Build, j.Suite.BuildTimeout)
	if err := j.Build.createOutputDirectories(c.env); err != nil {
		return nil, err
	}
	if err := c.run("the build", j.Suite.Build, nil); err != nil {
		return nil, err
	}
	if len(j.Suite.Imports) > 0 {
		var why proc.Capture
		if err := c.run("the check of `imports`", importCheck(j.Suite, j.Build.Dir), &why); err != nil {
			if text, _ := io.ReadAll(io.LimitReader(why.Reader(), 1000)); len(text) > 0 {
				err = c.fail(fmt.Errorf("the module %s; have `build` install it into $PERFBOT_CHECKOUT/.perfbot/venv, or set PYTHONPATH in `env`", text))
			}
			return nil, err
		}
	}
	if j.Suite.Versions == "" {
		return nil, nil
	}
	var listing proc.Capture
	if err := c.run("the `versions` command", j.Suite.Versions, &listing); err != nil {
		return nil, err
	}
	text, err := io.ReadAll(io.LimitReader(listing.Reader(), 1<<20))
	return parseVersions(string(text)), err
}

//go:embed imports.py
var importScript string

var (
	pythonCall = regexp.MustCompile(`(?:^|[\s;&|(])("?(?:[^\s;&|(=]*/)?python[\d.]*"?)\s+(?:-[XW]\s+\S+\s+|-[^mc\s]\S*\s+)*((?:"[^"]*"|'[^']*'|[^\s;&|()'"])+)`)
	// Neither a comment nor a continued line's backslash is a word of a command.
	shellPadding = regexp.MustCompile(`(?m)^\s*#.*$|\\\n`)
	pytestCall   = regexp.MustCompile(`(?:^|[\s;&|(])("?(?:[^\s;&|(=]*/)?(?:pytest|py\.test)"?)(?:\s|$)`)
)

// importCheck returns a command that looks for the suite's modules as its
// `run` command would: with the same Python and the same start of sys.path.
func importCheck(suite bench.Suite, buildDir string) string {
	python, first := `"$(command -v python3 || echo python)"`, "-"
	run := shellPadding.ReplaceAllString(suite.Run, " ")
	if call := pythonCall.FindStringSubmatch(run); call != nil {
		python, first = call[1], `"$(dirname -- `+call[2]+`)"`
		if strings.HasPrefix(call[2], "-") {
			first = "."
		}
	} else if call := pytestCall.FindStringSubmatch(run); call != nil {
		python = `"$(dirname -- "$(command -v ` + call[1] + `)")/python3"`
	}
	words := []string{python, "-c", proc.Quote(importScript), proc.Quote(buildDir), first}
	for _, module := range suite.Imports {
		words = append(words, proc.Quote(module))
	}
	return strings.Join(words, " ")
}

var (
	dependencyName    = regexp.MustCompile(`^\w[\w.+/@-]*$`)
	dependencyVersion = regexp.MustCompile(`^[\w.+!~:-]*\d[\w.+!~:-]*$`)
)

// parseVersions reads lines such as "numpy==2.1", "cmake 3.30", "lib @ URL" and
// "old v1 => new v2". What is installed from a local folder is the project
// itself, not a dependency, and is left out.
func parseVersions(text string) bench.Facts {
	facts := bench.Facts{}
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		words := strings.Fields(strings.NewReplacer("===", " ", "==", " ", " version ", " ").Replace(line))
		if len(words) < 2 {
			continue
		}
		name, version, last := strings.TrimSuffix(words[0], ":"), words[1], words[len(words)-1]
		switch {
		case strings.HasPrefix(last, "/") || strings.HasPrefix(last, "file:"):
			continue
		case version == "@":
			address, _, _ := strings.Cut(strings.ReplaceAll(last, "#", "?"), "?")
			version = path.Base(strings.ReplaceAll(address, "@", "/")) // a commit, or a wheel's name
		case strings.Contains(line, "=>"):
			version = last
		}
		if dependencyName.MatchString(name) && dependencyVersion.MatchString(version) {
			facts[bench.DependencyPrefix+name] = version
		}
	}
	return facts
}

package harness

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// goBuild is what the build step records for the others.
type goBuild struct {
	// GoRoot is a symbolic link to the toolchain that the module selects. Go
	// refuses an overlay below GOMODCACHE, where a downloaded toolchain lies.
	GoRoot string
	// Overlay is empty if package testing could not be patched.
	Overlay  string
	Packages []goPackage
}

// goPackage is a package that has benchmarks. Its other fields are those of `go list`.
type goPackage struct {
	ImportPath, Dir                           string
	TestGoFiles, XTestGoFiles, InvalidGoFiles []string
	Error                                     *struct{ Err string }
	// Functions are the names of its benchmark functions.
	Functions []string
}

const (
	goBuildFile = "go-build.json"
	goRootLink  = "goroot"
)

var goBenchmarkFunction = regexp.MustCompile(`(?m)^func (Benchmark[\pL\pN_]*)`)

func buildGo(c *Context) error {
	if script := c.GetCustomBuild(); script != "" {
		if err := runCommand(newCommand("/bin/sh", "-c", script)); err != nil {
			return err
		}
	}
	goRoot, err := getOutput(newCommand("go", "env", "GOROOT"))
	if err != nil {
		return err
	}
	build := goBuild{GoRoot: c.GetStatePath(goRootLink)}
	if err := os.Symlink(strings.TrimSpace(goRoot), build.GoRoot); err != nil {
		return err
	}
	if build.Packages, err = build.listPackages(c); err != nil {
		return err
	}
	if build.Overlay, err = writeGoOverlay(c.GetStatePath(), build.GoRoot); err == nil {
		err = runCommand(build.newCommand("build", "-overlay", build.Overlay, "testing"))
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "The benchmarks run as whole processes, since this version of package testing cannot be patched: %v\n", err)
		build.Overlay = ""
	}
	for index := range build.Packages {
		if err := build.compile(c, index); err != nil {
			return err
		}
	}
	text, _ := json.Marshal(build) // strings always encode
	return errors.Join(os.WriteFile(c.GetStatePath(goBuildFile), text, 0o644), c.MarkRelinkable())
}

func loadGoBuild(c *Context) (build goBuild, err error) {
	text, err := os.ReadFile(c.GetStatePath(goBuildFile))
	if err == nil {
		err = json.Unmarshal(text, &build)
	}
	return build, err
}

func (b goBuild) newCommand(args ...string) *exec.Cmd {
	command := newCommand(filepath.Join(b.GoRoot, "bin", "go"), args...)
	command.Env = append(os.Environ(), "GOROOT="+b.GoRoot, "GOTOOLCHAIN=local")
	return command
}

// getGoListArgs returns the flags and patterns that select the suite's packages.
func getGoListArgs(c *Context) []string {
	if len(c.Benchmarks) > 0 {
		return slices.Concat(c.BuildArgs, c.Benchmarks)
	}
	// "./..." matches nothing at the root of a workspace that is no module itself.
	if files, _ := filepath.Glob("go.*"); slices.Contains(files, "go.work") && !slices.Contains(files, "go.mod") {
		return append(slices.Clone(c.BuildArgs), "work")
	}
	return append(slices.Clone(c.BuildArgs), "./...")
}

func (b goBuild) listPackages(c *Context) (packages []goPackage, err error) {
	listing, err := getOutput(b.newCommand(append([]string{"list", "-e", "-json=ImportPath,Dir,TestGoFiles,XTestGoFiles,InvalidGoFiles,Error"}, getGoListArgs(c)...)...))
	if err != nil {
		return nil, err
	}
	for decoder := json.NewDecoder(strings.NewReader(listing)); decoder.More(); {
		var p goPackage
		if err := decoder.Decode(&p); err != nil {
			return nil, fmt.Errorf("read the output of go list: %w", err)
		}
		// An older commit may lack a package in `benchmarks`, so that is no failure.
		if p.Error != nil {
			fmt.Fprintf(os.Stderr, "go list %s: %s\n", p.ImportPath, p.Error.Err)
		}
		// A benchmark in a file that does not parse must fail the build, not count as removed.
		for _, file := range slices.Concat(p.TestGoFiles, p.XTestGoFiles, p.InvalidGoFiles) {
			source, _ := os.ReadFile(filepath.Join(p.Dir, file)) // the compiler reports an unreadable file
			for _, match := range goBenchmarkFunction.FindAllSubmatch(source, -1) {
				p.Functions = append(p.Functions, string(match[1]))
			}
		}
		if len(p.Functions) > 0 {
			packages = append(packages, p)
		}
	}
	if len(packages) == 0 {
		return nil, fmt.Errorf("no package in %q has a Benchmark function; check `benchmarks` and `dir`", getGoListArgs(c))
	}
	return packages, nil
}

func listGoVersions(c *Context) error {
	const format = `{{with .Module}}{{if not .Main}}{{.}}{{end}}{{end}}`
	return runCommand(newCommand("go", append([]string{"list", "-e", "-deps", "-test", "-f", format}, getGoListArgs(c)...)...))
}

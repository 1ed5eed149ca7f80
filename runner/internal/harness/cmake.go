package harness

import (
	"cmp"
	"debug/elf"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/perfbot/perfbot/internal/bench"
)

const (
	cmakeBuildDirectory = "build"
	programsFile        = "programs.json"
)

// A program is a benchmark executable of a CMake build.
type program struct {
	// Name is the path relative to the build directory.
	Name string
	// Path is the file that the build produced.
	Path string
	// resolvedPath is Path without symbolic links.
	resolvedPath string
	// executable is Path, or its relinked copy.
	executable string
	// isExtended reports that executable has the adapter's extra inputs.
	isExtended bool
	// libraryDirectory has the project's relinked shared libraries, if Layout is not 0.
	libraryDirectory string
}

// A programPredicate reports whether an executable uses an adapter's harness.
type programPredicate func(path string, content []byte) bool

// buildCMakeSuite is StepBuild of an adapter that runs the programs unchanged.
func buildCMakeSuite(c *Context, usesHarness programPredicate) error {
	programs, err := buildCMakePrograms(c, usesHarness)
	if err != nil {
		return err
	}
	return prepareProgramRelink(c, programs, nil)
}

// buildCMakePrograms builds the project with its links recorded, and stores the
// list of its benchmark programs.
func buildCMakePrograms(c *Context, usesHarness programPredicate) ([]program, error) {
	buildDirectory := c.GetStatePath(cmakeBuildDirectory)
	os.Setenv("CMAKE_EXPORT_COMPILE_COMMANDS", "ON") // as a variable, it also reaches a custom build
	err := recordLinks(c, func() error {
		if script := c.GetCustomBuild(); script != "" {
			buildDirectory = c.Checkout
			return runCommand(newCommand("/bin/sh", "-c", script))
		}
		return buildCMakeProject(".", buildDirectory, c.BuildArgs...)
	})
	if err != nil {
		return nil, err
	}
	programs, err := findPrograms(buildDirectory, c.Benchmarks, usesHarness)
	switch {
	case err != nil:
		return nil, err
	case len(programs) > 0:
		return programs, writeJSON(c.GetStatePath(programsFile), programs)
	case len(c.Benchmarks) > 0:
		return nil, fmt.Errorf("the build produced no %s program that matches `benchmarks` = %q", c.Name, c.Benchmarks)
	}
	return nil, fmt.Errorf("the build produced no %s program: add the CMake option that enables them to `build_args`", c.Name)
}

// buildCMakeProject configures and builds a project. args may override the build type.
func buildCMakeProject(sourceDirectory, buildDirectory string, args ...string) error {
	configureArgs := []string{"-S", sourceDirectory, "-B", buildDirectory, "-DCMAKE_BUILD_TYPE=Release"}
	if err := runCommand(newCommand("cmake", append(configureArgs, args...)...)); err != nil {
		return err
	}
	return runCommand(newCommand("cmake", "--build", buildDirectory, "--parallel", strconv.Itoa(runtime.NumCPU())))
}

// findPrograms returns the executables that use the harness and whose name or
// base name matches one of the patterns. No pattern selects all.
func findPrograms(buildDirectory string, patterns []string, usesHarness programPredicate) ([]program, error) {
	paths, err := findExecutables(buildDirectory)
	if err != nil {
		return nil, err
	}
	var programs []program
	for _, path := range paths {
		name, err := filepath.Rel(buildDirectory, path)
		if err != nil {
			return nil, err
		}
		if len(patterns) > 0 && !slices.ContainsFunc(patterns, func(pattern string) bool {
			return bench.Glob(pattern).MatchString(name) || bench.Glob(pattern).MatchString(filepath.Base(name))
		}) {
			continue
		}
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if usesHarness(path, content) {
			programs = append(programs, program{Name: name, Path: path})
		}
	}
	return programs, nil
}

var sharedObjectName = regexp.MustCompile(`\.so($|\.\d)`)

// findExecutables returns the ELF programs in a directory tree, in lexical
// order, without those of CMake's own checks and of fetched dependencies.
func findExecutables(directory string) (paths []string, err error) {
	err = walkBuildFiles(directory, []string{"_deps"}, func(path string) {
		if info, err := os.Stat(path); err != nil || info.Mode()&0o111 == 0 || sharedObjectName.MatchString(filepath.Base(path)) {
			return
		}
		if file, err := elf.Open(path); err == nil {
			file.Close()
			paths = append(paths, path)
		}
	})
	return paths, err
}

// walkBuildFiles visits the regular files under root, except those in git's,
// CMake's and the relinker's own directories and in excludedNames.
func walkBuildFiles(root string, excludedNames []string, visit func(path string)) error {
	excludedNames = append([]string{".git", "CMakeFiles", linksDirectory}, excludedNames...)
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains(excludedNames, entry.Name()):
			return filepath.SkipDir
		case entry.Type().IsRegular():
			visit(path)
		}
		return nil
	})
}

// loadPrograms returns the build's benchmark programs, in the layout c.Layout.
func loadPrograms(c *Context) ([]program, error) {
	var programs []program
	if err := readJSON(c.GetStatePath(programsFile), &programs); err != nil {
		return nil, err
	}
	targets, err := loadLinkTargets(c)
	if err != nil {
		return nil, err
	}
	for i := range programs {
		p := &programs[i]
		if p.resolvedPath, err = filepath.EvalSymlinks(p.Path); err != nil {
			return nil, err
		}
		p.executable = p.Path
		for _, target := range targets {
			if slices.Contains(target.Paths, p.resolvedPath) {
				p.executable, p.isExtended = cmp.Or(target.getReplacementPath(c), p.Path), target.Extended
			}
		}
		if c.Layout != 0 {
			p.libraryDirectory = filepath.Join(c.LayoutDirectory(), relinkedLibraryDirectory)
		}
	}
	return programs, nil
}

// newCommand returns a command that runs the program.
func (p program) newCommand(args ...string) *exec.Cmd {
	command := newCommand(p.executable, args...)
	command.Args[0] = p.Path // programs locate their data files relative to argv[0]
	command.Env = os.Environ()
	if searchPath := os.Getenv("LD_LIBRARY_PATH"); searchPath != "" && p.libraryDirectory != "" {
		// The variable has priority over the relinked program's DT_RUNPATH.
		command.Env = append(command.Env, "LD_LIBRARY_PATH="+p.libraryDirectory+":"+searchPath)
	}
	return command
}

// printCMakeVersions is StepVersions of the CMake adapters.
func printCMakeVersions(c *Context) error {
	return printCMakeBuildVersions(c.GetStatePath(cmakeBuildDirectory))
}

var compilerVersion = regexp.MustCompile(`(?m)^set\(CMAKE_(\w+)_COMPILER_VERSION "(.*)"\)`)

// printCMakeBuildVersions prints the versions of a build's compilers and the
// commits of its FetchContent dependencies.
func printCMakeBuildVersions(buildDirectory string) error {
	tree := os.DirFS(buildDirectory)
	compilerFiles, _ := fs.Glob(tree, "CMakeFiles/*/CMake*Compiler.cmake") // the pattern is valid
	var errs []error
	for _, name := range compilerFiles {
		text, err := fs.ReadFile(tree, name)
		errs = append(errs, err)
		for _, match := range compilerVersion.FindAllSubmatch(text, -1) {
			fmt.Printf("%s-compiler %s\n", match[1], match[2])
		}
	}
	gitDirectories, _ := fs.Glob(tree, "_deps/*-src/.git")
	for _, name := range gitDirectories {
		source := filepath.Join(buildDirectory, filepath.Dir(name))
		commit, err := getOutput(newCommand("git", "-C", source, "rev-parse", "HEAD"))
		errs = append(errs, err)
		fmt.Println(filepath.Base(source), strings.TrimSpace(commit))
	}
	return errors.Join(errs...)
}

package harness

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// stepGoTool is the private step through which `go` runs its tools.
const stepGoTool = "go-tool"

// getGoBinaryPath returns the test binary of a package in c.Layout.
func getGoBinaryPath(c *Context, packageIndex int) string {
	name := strconv.Itoa(packageIndex) + ".test"
	if c.Layout != 0 {
		return filepath.Join(c.LayoutDirectory(), name)
	}
	return c.GetStatePath(name)
}

// compile builds a package's test binary. The build's own layout also records
// its link command and keeps that command's inputs.
func (b goBuild) compile(c *Context, packageIndex int) error {
	args := []string{"test", "-c", "-vet=off", "-o", getGoBinaryPath(c, packageIndex)}
	if b.Overlay != "" {
		args = append(args, "-overlay", b.Overlay)
	}
	if c.Layout == 0 {
		tool := []string{os.Getenv(executableVariable), Subcommand, stepGoTool, getGoLinkPath(c, packageIndex)}
		args = append(args, "-work", `-toolexec="`+strings.Join(tool, `" "`)+`"`)
	}
	// Without debug information, linking takes half the time.
	linkerFlags := []string{getLinkerFlags(strings.Fields(os.Getenv("GOFLAGS")), c.BuildArgs), "-s", "-w", "-randlayout=" + strconv.Itoa(c.Layout)}
	args = slices.Concat(args, c.BuildArgs, []string{"-ldflags=" + strings.TrimSpace(strings.Join(linkerFlags, " ")), b.Packages[packageIndex].ImportPath})
	command := b.newCommand(args...)
	command.Env = append(command.Env, "GOTMPDIR="+c.GetStatePath())
	return runCommand(command)
}

// getLinkerFlags returns the value of the last -ldflags, which a further one would replace.
func getLinkerFlags(argLists ...[]string) (value string) {
	args := slices.Concat(argLists...)
	for i, arg := range args {
		if rest, found := strings.CutPrefix(arg, "-ldflags="); found {
			value = rest
		} else if arg == "-ldflags" && i+1 < len(args) {
			value = args[i+1]
		}
	}
	return value
}

func relinkGo(c *Context) error {
	build, err := loadGoBuild(c)
	for index, p := range build.Packages {
		// Go's cache may have dropped an input of the recorded link.
		if err == nil && getGoBenchmarkFilter(c, p) != "" && replayGoLink(c, index) != nil {
			err = build.compile(c, index)
		}
	}
	return err
}

// goLink is a recorded call of Go's linker.
type goLink struct {
	Args      []string
	Directory string
}

func getGoLinkPath(c *Context, packageIndex int) string {
	return c.GetStatePath(strconv.Itoa(packageIndex) + ".link.json")
}

// runGoTool is the -toolexec of a build. Its arguments are the path at which to
// record a link, then the tool's command line.
func runGoTool(c *Context) error {
	recordPath, args := c.StepArgs[0], c.StepArgs[1:]
	if filepath.Base(args[0]) == "link" && slices.Contains(args, "-o") {
		directory, err := os.Getwd()
		text, _ := json.Marshal(goLink{args, directory}) // strings always encode
		if err := errors.Join(err, os.WriteFile(recordPath, text, 0o644)); err != nil {
			return err
		}
	}
	return syscall.Exec(args[0], args, os.Environ())
}

// replayGoLink runs only the linker, which takes half the time of `go test -c`.
func replayGoLink(c *Context, packageIndex int) error {
	var link goLink
	text, err := os.ReadFile(getGoLinkPath(c, packageIndex))
	if err == nil {
		err = json.Unmarshal(text, &link)
	}
	if err != nil {
		return err
	}
	// The last argument is the main package, and of a repeated flag the last counts.
	args := slices.Insert(link.Args, len(link.Args)-1, "-o", getGoBinaryPath(c, packageIndex), "-randlayout="+strconv.Itoa(c.Layout))
	command := newCommand(args[0], args[1:]...)
	// The links of a batch already fill the CPUs, and each is too short to need a collection.
	command.Dir, command.Env = link.Directory, append(os.Environ(), "GOMAXPROCS=1", "GOGC=800", "GOROOT="+c.GetStatePath(goRootLink))
	return runCommand(command)
}

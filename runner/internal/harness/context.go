package harness

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/runner/internal/proc"
	"github.com/perfbot/perfbot/runner/turns"
)

// Paths of an adapter's files, relative to the checkout.
const (
	stateDirectory = ".perfbot"
	// LayoutsDirectory has a subdirectory for each layout seed.
	LayoutsDirectory = stateDirectory + "/layouts"
	// ResultsDirectory has a subdirectory for each benchmark process.
	ResultsDirectory = stateDirectory + "/results"
	relinkableMarker = stateDirectory + "/relinkable"
)

// Context is the input of an adapter's step. The working directory is the suite's `dir`.
type Context struct {
	// Harness has the suite's settings, with $NAME references expanded.
	bench.Harness
	// StepArgs follow the step's name on the command line.
	StepArgs []string
	Checkout string
	// Layout is the seed of the link order, or 0 for the build's own.
	Layout int
	// Only has the names in $PERFBOT_ONLY, or is nil if that is not set.
	Only    map[string]bool
	include *regexp.Regexp
	// includePatterns are the alternatives of include; nil selects all.
	includePatterns []string
}

func newContext(stepArgs []string) (*Context, error) {
	c := &Context{StepArgs: stepArgs, Checkout: os.Getenv("PERFBOT_CHECKOUT")}
	if err := json.Unmarshal([]byte(os.Getenv(optionsVariable)), &c.Harness); err != nil {
		return nil, fmt.Errorf("this command is internal to perfbot and needs $%s: %w", optionsVariable, err)
	}
	for _, words := range [][]string{c.Benchmarks, c.Args, c.BuildArgs} {
		for i, word := range words {
			words[i] = proc.Expand(word, os.Environ())
		}
	}
	c.Twins = proc.Expand(c.Twins, os.Environ())
	c.Layout, _ = strconv.Atoi(os.Getenv("PERFBOT_LAYOUT"))
	var err error
	if c.include, err = regexp.Compile(os.Getenv(IncludeVariable)); err != nil {
		return nil, err
	}
	if err := json.Unmarshal([]byte(cmp.Or(os.Getenv(patternsVariable), "null")), &c.includePatterns); err != nil {
		return nil, fmt.Errorf("read $%s: %w", patternsVariable, err)
	}
	if path := os.Getenv(turns.OnlyVariable); path != "" {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		c.Only = map[string]bool{}
		for name := range strings.Lines(string(text)) {
			c.Only[strings.TrimSuffix(name, "\n")] = true
		}
	}
	return c, os.MkdirAll(c.GetStatePath(), 0o755)
}

// IsSelected reports whether the benchmark is to be measured. The job filters
// too, so an adapter asks only to save the set-up of the others.
func (c *Context) IsSelected(name string) bool {
	if c.Only != nil {
		return c.Only[name]
	}
	return c.include.MatchString(name)
}

// GetCustomBuild returns the suite's own `build` script, or "". It is set in StepBuild.
func (c *Context) GetCustomBuild() string { return strings.Join(c.StepArgs, " ") }

// GetStatePath returns a path in the directory where the adapter keeps its files.
func (c *Context) GetStatePath(elements ...string) string {
	return filepath.Join(c.Checkout, stateDirectory, filepath.Join(elements...))
}

// LayoutDirectory is where StepRelink writes, and StepRun finds, the files of c.Layout.
func (c *Context) LayoutDirectory() string {
	return filepath.Join(c.Checkout, LayoutsDirectory, strconv.Itoa(c.Layout))
}

// MarkRelinkable records that StepRelink can vary the layout of this build.
func (c *Context) MarkRelinkable() error {
	return os.WriteFile(filepath.Join(c.Checkout, relinkableMarker), nil, 0o644)
}

// IsRelinkable reports whether the build in checkout called [Context.MarkRelinkable].
func IsRelinkable(checkout string) bool {
	_, err := os.Lstat(filepath.Join(checkout, relinkableMarker))
	return !errors.Is(err, fs.ErrNotExist)
}

// newCommand returns a command whose output goes to the run's log.
func newCommand(name string, args ...string) *exec.Cmd {
	command := exec.Command(name, args...)
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	return command
}

// runCommand runs a command, and names it in the error.
func runCommand(command *exec.Cmd) error {
	if err := command.Run(); err != nil {
		return fmt.Errorf("%s: %w", filepath.Base(command.Path), err)
	}
	return nil
}

// getOutput runs a command and returns its standard output.
func getOutput(command *exec.Cmd) (string, error) {
	var output strings.Builder
	command.Stdout = &output
	err := runCommand(command)
	return output.String(), err
}

func getSignal(exit *exec.ExitError) int { return int(exit.Sys().(syscall.WaitStatus).Signal()) }

package harness

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/bench/formats"
)

// getResultPath returns the result file of the program with the given index.
func getResultPath(index int, programPath string) string {
	return filepath.Join(os.Getenv(ResultsVariable), fmt.Sprintf("%04d-%s.out", index, filepath.Base(programPath)))
}

// runWholeProgram runs a command that writes resultPath. It returns an error only if
// the program failed without reporting a failed benchmark, or was killed. An unreadable
// file is removed or replaced, since it would make the other programs' results unreadable too.
func runWholeProgram(command *exec.Cmd, resultPath string) error {
	runErr := command.Run()
	outputs, readErr := formats.ReadFresh(resultPath)
	if runErr == nil && errors.Is(readErr, formats.ErrNoResults) { // the filter selected nothing
		return os.Remove(resultPath)
	}
	hasFailure := slices.ContainsFunc(outputs, func(output bench.Output) bool {
		return slices.ContainsFunc(output.Missing, func(m bench.Missing) bool { return m.Failed })
	})
	name := filepath.Base(command.Args[0])
	switch {
	case runErr == nil && readErr == nil, hasFailure && command.ProcessState.Exited():
		return nil
	case readErr != nil:
		_ = os.Remove(resultPath) // it may not exist
	}
	// The error is not wrapped: Main would turn one program's signal into the whole process's.
	failure := fmt.Errorf("%s: %s", name, errors.Join(runErr, readErr).Error())
	if hasFailure {
		return failure
	}
	return errors.Join(failure, writeProgramFailure(resultPath+".failure", name, command.ProcessState.ExitCode()))
}

// writeProgramFailure reports a failed program as a benchmark of its own. It uses
// hyperfine's format, in which a command has an exit code, and null means a signal.
func writeProgramFailure(path, name string, exitCode int) error {
	var code *int
	if exitCode >= 0 {
		code = new(max(exitCode, 1)) // 0 with unreadable results is a failure too
	}
	return writeJSON(path, map[string]any{"results": []any{map[string]any{"command": name, "mean": nil, "exit_codes": []*int{code}}}})
}

// getSelectedNames returns those of c.Only that have the suffix " [PROGRAM]", without it
// and without a qualifier after it. isSelected is false if the program need not run.
func getSelectedNames(c *Context, programPath string) (names []string, isSelected bool) {
	programName := filepath.Base(programPath)
	for name := range c.Only {
		if i := strings.LastIndex(name, " ["+programName+"]"); i >= 0 {
			names = append(names, name[:i])
		}
	}
	if c.Only == nil || c.Only[programName] { // the name of the program's own failure
		return nil, true
	}
	slices.Sort(names)
	return slices.Compact(names), len(names) > 0
}

// appendDefaultOptions appends each option and value pair whose option is not in args,
// since some harnesses refuse an option that is given twice.
func appendDefaultOptions(args []string, defaults ...string) []string {
	combined := slices.Clone(args)
	for pair := range slices.Chunk(defaults, 2) {
		if !slices.ContainsFunc(args, func(arg string) bool { return arg == pair[0] || strings.HasPrefix(arg, pair[0]+"=") }) {
			combined = append(combined, pair...)
		}
	}
	return combined
}

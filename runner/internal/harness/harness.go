// Package harness adapts unmodified benchmarks to perfbot's protocol.
//
// A suite with a `harness` gets commands that start the perfbot executable with
// [Subcommand]. An adapter therefore runs where a user's command would: in the
// build's directory, with its environment, and inside its sandbox.
package harness

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"slices"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/runner/internal/proc"
)

// Subcommand is the first argument of an adapter's process.
const Subcommand = "harness"

// Environment variables of an adapter's process.
const (
	executableVariable = "PERFBOT_EXECUTABLE"
	optionsVariable    = "PERFBOT_HARNESS"
	// IncludeVariable holds the `include` patterns as one regular expression.
	IncludeVariable = "PERFBOT_INCLUDE"
	// patternsVariable holds the same patterns as a JSON array.
	patternsVariable = "PERFBOT_PATTERNS"
	// ResultsVariable names an empty directory for one process's result files.
	ResultsVariable = "PERFBOT_RESULTS"
	// SeedVariable holds a random number that the two processes of a pair share.
	SeedVariable = "PERFBOT_SEED"
)

// The steps of an adapter.
const (
	StepBuild    = "build"
	StepVersions = "versions"
	StepRun      = "run"
	// StepRelink writes one layout into [Context.LayoutDirectory]. It is called
	// only for a build that called [Context.MarkRelinkable].
	StepRelink = "relink"
	// StepTwins runs the reference programs of the `twins` key.
	StepTwins = "twins"
)

// An adapter builds and runs the benchmarks of one harness.
type adapter struct {
	// steps has at least StepBuild and StepRun.
	steps map[string]func(*Context) error
	// interleaves says that StepRun times nothing except on request, so that
	// several of its processes can start together.
	interleaves bool
	// reportsCrashes says that a connection may end during a block. StepRun then
	// offers that benchmark again, to report the crash.
	reportsCrashes bool
}

// adapters is filled by the file of each adapter.
var adapters = map[string]adapter{}

// GetCommand returns the shell command of an adapter's step.
func GetCommand(step string) string {
	return fmt.Sprintf(`exec "$%s" %s %s`, executableVariable, Subcommand, step)
}

// ApplyRecipe sets the commands of a suite that has a harness.
func ApplyRecipe(suite bench.Suite) (bench.Suite, error) {
	selected, ok := adapters[suite.Harness.Name]
	if !ok {
		return suite, fmt.Errorf("no adapter for harness %q", suite.Harness.Name)
	}
	suite.Build = GetCommand(StepBuild) + " " + proc.Quote(suite.Build)
	suite.Run, suite.Results = GetCommand(StepRun), "$"+ResultsVariable+"/*"
	if selected.steps[StepVersions] != nil {
		suite.Versions = cmp.Or(suite.Versions, GetCommand(StepVersions))
	}
	return suite, nil
}

// CanInterleave reports whether the suite has an adapter that interleaves.
func CanInterleave(suite bench.Suite) bool { return adapters[suite.Harness.Name].interleaves }

// ReportsCrashes reports whether the suite's adapter offers a benchmark again, as
// a failure, after its process has ended during a block.
func ReportsCrashes(suite bench.Suite) bool { return adapters[suite.Harness.Name].reportsCrashes }

// GetVariables returns the environment variables that a suite's adapter reads.
func GetVariables(suite bench.Suite) (variables []string) {
	if len(suite.Include) > 0 {
		// An older commit knows a renamed benchmark by its former name.
		patterns := slices.Concat(suite.Include, slices.Sorted(maps.Keys(suite.Aliases)))
		encoded, _ := json.Marshal(patterns) // strings always encode
		variables = append(variables, IncludeVariable+"="+bench.JoinPatterns(patterns), patternsVariable+"="+string(encoded))
	}
	for _, executable := range GetReadablePaths(suite) {
		options, _ := json.Marshal(suite.Harness) // strings always encode
		variables = append(variables, executableVariable+"="+executable, optionsVariable+"="+string(options))
	}
	return variables
}

// GetReadablePaths returns the files outside the build that a suite's adapter needs.
func GetReadablePaths(suite bench.Suite) []string {
	executable, err := os.Executable()
	if suite.Harness.Name == "" || err != nil { // without it, no job starts either
		return nil
	}
	return []string{executable}
}

// Main runs the step that args[0] names, and returns the exit status. goClient
// has the source files of the protocol's Go client.
func Main(args []string, goClient fs.FS) int {
	goClientSources = goClient
	err := runStep(args[0], args[1:])
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && !exit.Exited() {
		return 128 + getSignal(exit) // as a shell reports it
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		return 1
	}
	return 0
}

func runStep(name string, args []string) error {
	context, err := newContext(args)
	if err != nil {
		return err
	}
	step := adapters[context.Name].steps[name]
	if step == nil {
		return fmt.Errorf("harness %q has no step %q", context.Name, name)
	}
	return step(context)
}

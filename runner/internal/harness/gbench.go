package harness

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/perfbot/perfbot/internal/bench"
)

// maxFilterBytes keeps a filter within the limits of std::regex and of one argument.
const maxFilterBytes = 16 << 10

func init() {
	adapters[bench.HarnessGoogleBenchmark] = adapter{interleaves: true, steps: map[string]func(*Context) error{
		StepBuild: buildGbench, StepVersions: printCMakeVersions, StepRelink: relinkGbench, StepRun: runGbench,
	}}
}

func usesGbench(_ string, content []byte) bool {
	// The symbol is in an unstripped or dynamically linked program, the flag in a static one.
	return bytes.Contains(content, []byte("RegisterBenchmarkInternal")) || bytes.Contains(content, []byte("benchmark_list_tests"))
}

func buildGbench(c *Context) error {
	programs, err := buildCMakePrograms(c, usesGbench)
	if err != nil {
		return err
	}
	hookInputs, err := compileHook(c, programs[0])
	if err != nil {
		fmt.Println("perfbot: the benchmarks will run as whole processes:", err)
	}
	return prepareProgramRelink(c, programs, hookInputs)
}

// relinkGbench leaves out the programs without a selected benchmark, which
// runGbench then finds missing.
func relinkGbench(c *Context) error {
	defaultLayout := *c
	defaultLayout.Layout = 0
	programs, err := loadPrograms(&defaultLayout)
	if err != nil {
		return err
	}
	return relinkTargets(c, func(target *linkTarget) bool {
		index := slices.IndexFunc(programs, func(p program) bool { return slices.Contains(target.Paths, p.resolvedPath) })
		if index < 0 || len(programs) == 1 {
			return true
		}
		names, err := listGbenchNames(c, programs[index])
		return err != nil || slices.ContainsFunc(names, c.IsSelected)
	})
}

// runGbench measures every program, also after one has failed.
func runGbench(c *Context) error {
	programs, err := loadPrograms(c)
	if err != nil {
		return err
	}
	var errs []error
	programByBenchmark := map[string]string{}
	for i, p := range programs {
		if _, err := os.Stat(p.executable); err != nil && c.Layout != 0 {
			continue
		}
		run := gbenchRun{Context: c, program: p, programByBenchmark: programByBenchmark,
			resultPath: filepath.Join(os.Getenv(ResultsVariable), fmt.Sprintf("%d.json", i))}
		if err := run.measureProgram(); err != nil {
			// Not wrapped: Main would reduce a signal to an exit status without the program's name.
			errs = append(errs, errors.New(p.Name+": "+err.Error()))
		}
	}
	return errors.Join(errs...)
}

// A gbenchRun measures one program.
type gbenchRun struct {
	*Context
	program    program
	resultPath string
	// programByBenchmark is shared by the programs, to detect equal names.
	programByBenchmark map[string]string
}

func (r gbenchRun) measureProgram() error {
	if !r.program.isExtended {
		return r.runNative(r.IsSelected)
	}
	hook := &gbenchHook{newCommand: func() *exec.Cmd { return r.newNativeCommand(hookFilter) }}
	names, err := hook.listBenchmarks(getUserFilter(r.Args))
	if errors.Is(err, errHookNotCalled) {
		// main() has its own filter, so any results in resultPath are those that it selects.
		if hasResults, err := removeIfEmpty(r.resultPath); hasResults || err != nil {
			return err
		}
		return r.runNative(r.IsSelected)
	}
	errs, nativeNames := []error{err}, map[string]bool{}
	if err == nil && len(names) == 0 {
		fmt.Printf("perfbot: %s has no benchmark\n", r.program.Name)
	}
	for _, name := range names {
		if !r.IsSelected(name) || r.programByBenchmark[name] == r.program.Name {
			continue
		}
		if other := r.programByBenchmark[name]; other != "" {
			errs = append(errs, fmt.Errorf("%s has a benchmark named %q too: rename one, or select one program in `benchmarks`", other, name))
			continue
		}
		r.programByBenchmark[name] = r.program.Name
		if err := serveGbench(hook, name); errors.Is(err, errNeedsNativeRun) {
			nativeNames[name] = true
		} else if err != nil {
			errs = append(errs, err)
			break
		}
	}
	errs = append(errs, hook.stop(), os.RemoveAll(r.resultPath)) // it has only the hook's own result
	if len(nativeNames) > 0 {
		errs = append(errs, r.runNative(func(name string) bool { return nativeNames[name] }))
	}
	return errors.Join(errs...)
}

// runNative measures the selected benchmarks with the library's own main loop.
func (r gbenchRun) runNative(isSelected func(name string) bool) error {
	names, err := listGbenchNames(r.Context, r.program)
	if err != nil {
		return err
	}
	selected := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !isSelected(name) })
	if len(selected) == 0 {
		return nil
	}
	filter := formatGbenchFilter(selected...)
	if len(selected) == len(names) || len(filter) > maxFilterBytes {
		filter = getUserFilter(r.Args)
	}
	err = runCommand(r.newNativeCommand(filter))
	if err != nil { // the file is truncated
		return errors.Join(err, os.RemoveAll(r.resultPath))
	}
	_, err = removeIfEmpty(r.resultPath)
	return err
}

func (r gbenchRun) newNativeCommand(filter string) *exec.Cmd {
	// Versions before 1.8 refuse the unit "s".
	return newGbenchCommand(r.program, slices.Concat([]string{"--benchmark_min_time=0.05"}, r.Args,
		[]string{"--benchmark_filter=" + filter, "--benchmark_out=" + r.resultPath, "--benchmark_out_format=json"})...)
}

func newGbenchCommand(p program, args ...string) *exec.Cmd {
	command := p.newCommand(args...)
	// BENCHMARK_MAIN disables address randomization and executes argv[0], which would
	// give all processes one address layout. If that file is missing, it continues as loaded.
	command.Args[0] += ".randomized"
	return command
}

// listGbenchNames may also return lines that main() prints.
func listGbenchNames(c *Context, p program) ([]string, error) {
	output, err := getOutput(newGbenchCommand(p, append(slices.Clone(c.Args), "--benchmark_list_tests=true", "--benchmark_format=console")...))
	return splitLines(output), err
}

func splitLines(text string) []string {
	return strings.FieldsFunc(text, func(character rune) bool { return character == '\n' })
}

// getUserFilter returns the filter that the library would apply by itself.
func getUserFilter(args []string) string {
	filter := os.Getenv("BENCHMARK_FILTER")
	for _, arg := range args {
		if value, ok := strings.CutPrefix(arg, "--benchmark_filter="); ok {
			filter = value
		}
	}
	return cmp.Or(filter, ".")
}

// posixSpecial leaves out "]" and "}": std::regex::extended rejects them when escaped.
var posixSpecial = regexp.MustCompile(`[.[\\()*+?{|^$]`)

// EscapeExtended quotes text for POSIX extended and for Go regular expressions.
func EscapeExtended(text string) string { return posixSpecial.ReplaceAllString(text, `\$0`) }

// formatGbenchFilter returns a POSIX extended expression that matches exactly the names.
func formatGbenchFilter(names ...string) string {
	var alternatives []string
	for _, name := range names {
		alternatives = append(alternatives, EscapeExtended(name))
	}
	return "^(" + strings.Join(alternatives, "|") + ")$"
}

// removeIfEmpty deletes the file that the library leaves when its filter matches nothing.
func removeIfEmpty(path string) (hasContent bool, err error) {
	if info, err := os.Stat(path); err == nil && info.Size() > 0 {
		return true, nil
	}
	return false, os.RemoveAll(path)
}

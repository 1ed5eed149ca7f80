package harness

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/perfbot/perfbot/deploy/python"
	"github.com/perfbot/perfbot/internal/bench"
)

// A pythonHarness is a harness whose adapter is a module of deploy/python/perfbot_harness.
type pythonHarness struct {
	// requirement is installed unless one of importNames can be imported.
	requirement string
	importNames []string
	// run starts the adapter's processes, one after the other, through runAdapter.
	run func(c *Context, runAdapter func(module string, args ...string) error) error
}

func init() {
	for name, h := range map[string]pythonHarness{
		bench.HarnessPytestBenchmark: {"pytest-benchmark", []string{"pytest_benchmark", "pytest_codspeed"}, runPytest},
		bench.HarnessPyperf:          {"pyperf", []string{"pyperf"}, runPyperf},
		bench.HarnessASV:             {"asv_runner", []string{"asv_runner"}, runASV},
	} {
		adapters[name] = adapter{interleaves: true, steps: map[string]func(*Context) error{
			StepBuild:    h.build,
			StepVersions: func(c *Context) error { return runCommand(newPythonCommand(c, "versions")) },
			StepRun:      h.runBenchmarks,
			StepRelink:   relinkAll,
			StepTwins:    runPyperfTwins,
		}}
	}
}

// jitCacheVariables name the directories of compilers' disk caches. Some key their
// entries by the package's version, which two commits usually share.
var jitCacheVariables = []string{
	"CUDA_CACHE_PATH", "CUPY_CACHE_DIR", "NUMBA_CACHE_DIR", "TORCH_EXTENSIONS_DIR",
	"TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR", "WARP_CACHE_PATH",
}

// newPythonCommand returns a command that runs a module of perfbot_harness in the build's environment.
func newPythonCommand(c *Context, module string, args ...string) *exec.Cmd {
	script := c.GetStatePath("python", python.EntryScript)
	command := newCommand(c.GetStatePath("venv", "bin", "python3"), slices.Concat([]string{script, module}, args)...)
	for _, name := range jitCacheVariables {
		command.Env = append(command.Env, name+"="+c.GetStatePath("caches", name))
	}
	// A later value wins. Without cached bytecode, every process would compile every module.
	command.Env = append(append(command.Env, os.Environ()...), "PYTHONDONTWRITEBYTECODE=")
	return command
}

func (h pythonHarness) build(c *Context) error {
	if err := createPythonEnvironment(c); err != nil {
		return err
	}
	err := recordLinks(c, func() error {
		if script := c.GetCustomBuild(); script != "" {
			return runCommand(newCommand("/bin/sh", "-c", script))
		}
		return runCommand(newPythonCommand(c, "install", append([]string{"project"}, c.BuildArgs...)...))
	})
	if err != nil {
		return err
	}
	if err := runCommand(newPythonCommand(c, "install", append([]string{"harness", h.requirement}, h.importNames...)...)); err != nil {
		return err
	}
	h.cacheBytecode(c)
	return prepareExtensionRelink(c)
}

func createPythonEnvironment(c *Context) error {
	sourceDirectory, environmentDirectory := c.GetStatePath("python"), c.GetStatePath("venv")
	if err := errors.Join(os.RemoveAll(sourceDirectory), os.RemoveAll(environmentDirectory)); err != nil {
		return err
	}
	if err := os.CopyFS(sourceDirectory, python.Files); err != nil {
		return err
	}
	return runCommand(newCommand("python3", filepath.Join(sourceDirectory, python.EntryScript), "environment", environmentDirectory, c.GetCustomBuild()))
}

// cacheBytecode runs the adapter with no benchmark selected. A process that compiles
// its modules has another heap than one that loads them, which would bias the first
// pairs of a new build. The outcome is ignored: a run reports any failure, and the
// build host may lack a GPU that the imports need.
func (h pythonHarness) cacheBytecode(c *Context) {
	_ = h.run(c, func(module string, args ...string) error {
		command := newPythonCommand(c, module, args...)
		command.Stdout, command.Stderr = nil, nil
		command.Env = append(command.Env, IncludeVariable+"=(?!)")
		return command.Run()
	})
}

func (h pythonHarness) runBenchmarks(c *Context) error {
	relinkedFiles, err := getRelinkedFiles(c)
	if err != nil {
		return err
	}
	encodedFiles, _ := json.Marshal(relinkedFiles) // strings always encode
	return h.run(c, func(module string, args ...string) error {
		command := newPythonCommand(c, module, args...)
		command.Env = append(command.Env, "PERFBOT_RELINKED="+string(encodedFiles))
		return runCommand(command)
	})
}

func runPytest(c *Context, runAdapter func(string, ...string) error) error {
	return runAdapter("pytest_adapter", slices.Concat(c.Args, c.Benchmarks)...)
}

// runPyperf gives each script a process, since pyperf allows one Runner in each.
func runPyperf(c *Context, runAdapter func(string, ...string) error) error {
	namesFile, err := os.CreateTemp("", "perfbot-pyperf-names")
	if err != nil {
		return err
	}
	defer os.Remove(namesFile.Name())
	defer namesFile.Close()
	for _, script := range c.Benchmarks {
		if err := runAdapter("pyperf_adapter", append([]string{namesFile.Name(), script}, c.Args...)...); err != nil {
			return fmt.Errorf("%s: %w", script, err)
		}
	}
	return nil
}

func runASV(c *Context, runAdapter func(string, ...string) error) error {
	switch {
	case len(c.Args) > 0:
		return errors.New("harness \"asv\" takes no `args`; select benchmarks with `include`")
	case len(c.Benchmarks) > 1:
		return fmt.Errorf("`benchmarks` must name one asv configuration file, not %d", len(c.Benchmarks))
	case len(c.Benchmarks) == 0:
		return runAdapter("asv_adapter", "asv.conf.json")
	}
	return runAdapter("asv_adapter", c.Benchmarks[0])
}

// runPyperfTwins builds the reference programs too: a bisection builds many commits and runs none of them.
func runPyperfTwins(c *Context) error {
	buildDirectory := c.GetStatePath("twins")
	if err := buildCMakeProject(c.Twins, buildDirectory); err != nil {
		return err
	}
	programs, err := findExecutables(buildDirectory)
	if err != nil {
		return err
	}
	if len(programs) == 0 {
		return fmt.Errorf("the CMake project in `twins` (%s) builds no program", c.Twins)
	}
	for index, program := range programs {
		output := filepath.Join(os.Getenv(ResultsVariable), strconv.Itoa(index)+"-"+filepath.Base(program)+".json")
		if err := runCommand(newCommand(program, "-o", output)); err != nil {
			return err
		}
	}
	return nil
}

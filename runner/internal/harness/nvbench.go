package harness

import (
	"bytes"
	"errors"
	"path/filepath"

	"github.com/perfbot/perfbot/internal/bench"
)

// NVBench times on the device, so interleaving would gain little.
func init() {
	adapters[bench.HarnessNVBench] = adapter{steps: map[string]func(*Context) error{
		StepBuild:    func(c *Context) error { return buildCMakeSuite(c, isNVBenchProgram) },
		StepVersions: printCMakeVersions,
		StepRelink:   relinkAll,
		StepRun:      runNVBench,
	}}
}

// isNVBenchProgram looks for nvbench::benchmark_manager, which
// every main function and registration uses. nvbench-ctl is NVBench's own tool.
func isNVBenchProgram(path string, content []byte) bool {
	return filepath.Base(path) != "nvbench-ctl" && bytes.Contains(content, []byte("nvbench")) && bytes.Contains(content, []byte("benchmark_manager"))
}

func runNVBench(c *Context) error {
	programs, err := loadPrograms(c)
	for i, p := range programs {
		if _, isSelected := getSelectedNames(c, p.Path); !isSelected {
			continue
		}
		// Options before the first --benchmark apply to all benchmarks, and later ones override them.
		resultPath := getResultPath(i, p.Path)
		args := append([]string{"--devices", "0", "--timeout", "1", "--json", resultPath}, c.Args...)
		err = errors.Join(err, runWholeProgram(p.newCommand(args...), resultPath))
	}
	return err
}

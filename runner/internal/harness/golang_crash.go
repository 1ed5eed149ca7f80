package harness

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/perfbot/perfbot/runner/internal/proc"
	"github.com/perfbot/perfbot/runner/turns"
)

// goCrashLine is the runtime's message when it ends a process.
var goCrashLine = regexp.MustCompile(`(?m)^(panic|fatal error|SIG[A-Z]+): .*`)

// runGoBinary runs a test binary and returns its standard output. If the process
// ends inside a benchmark, as by os.Exit or a panic in another goroutine, that
// benchmark is reported as failed, and the binary is restarted for the rest.
func runGoBinary(path, directory string, args []string) (string, error) {
	// _golang/progress.go has the format of this file.
	progress, err := os.CreateTemp("", "perfbot-go-progress")
	if err != nil {
		return "", err
	}
	defer progress.Close()
	if err := os.Remove(progress.Name()); err != nil {
		return "", err
	}
	for {
		var output strings.Builder
		var errorOutput proc.Log
		command := newCommand(path, args...)
		command.Dir, command.ExtraFiles = directory, []*os.File{progress}
		command.Stdout, command.Stderr = io.MultiWriter(os.Stdout, &output), io.MultiWriter(os.Stderr, &errorOutput)
		command.WaitDelay = time.Second // a server that the benchmarks leave running keeps the pipes open
		runErr := runCommand(command)
		if errors.Is(runErr, exec.ErrWaitDelay) {
			runErr = nil
		}
		name, err := findUnfinishedBenchmark(progress)
		if err != nil || name == "" {
			return output.String(), errors.Join(runErr, err)
		}
		reason := strings.TrimSpace(fmt.Sprintf("the benchmark ended its process (%v) %s", command.ProcessState, goCrashLine.FindString(errorOutput.String())))
		hello := turns.Hello{Protocol: turns.Protocol, Cases: []turns.Listing{{Name: name}}}
		_, err = fmt.Fprintf(progress, "-%s\n", name)
		if err := errors.Join(err, turns.Serve(hello, func(turns.Request) turns.Reply { return turns.Reply{Error: reason} })); err != nil {
			return "", err
		}
	}
}

// findUnfinishedBenchmark returns the last benchmark that has started and not
// finished, or "".
func findUnfinishedBenchmark(progress *os.File) (string, error) {
	text, err := io.ReadAll(io.NewSectionReader(progress, 0, math.MaxInt64))
	isFinished := map[string]bool{}
	for _, line := range slices.Backward(strings.Split(string(text), "\n")) {
		if name, hasStarted := strings.CutPrefix(line, "+"); hasStarted && !isFinished[name] {
			return name, err
		}
		isFinished[strings.TrimPrefix(line, "-")] = true
	}
	return "", err
}

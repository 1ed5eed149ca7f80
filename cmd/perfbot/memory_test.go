package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"syscall"
	"testing"
)

// Linux starts a child's Maxrss at its parent's peak, and the process of the tests
// grows past what they allow perfbot. So nothing here reads Maxrss of its own child.

const peakFileVariable = "PERFBOT_TEST_PEAK_FILE"

// reportPeak is a small parent for the command in os.Args. It writes the most
// megabytes that any of its processes held to a file, and returns its status.
func reportPeak(file string) int {
	command := exec.Command(os.Args[1], os.Args[2:]...)
	command.Env = append(os.Environ(), peakFileVariable+"=")
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	if err := command.Run(); command.ProcessState == nil {
		panic(err)
	}
	peak := command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss >> 10
	if err := os.WriteFile(file, fmt.Append(nil, peak), 0o600); err != nil {
		panic(err)
	}
	return command.ProcessState.ExitCode()
}

// weigh is finish that also returns the command's peak memory.
func (p *project) weigh(status int, command *exec.Cmd) (megabytes int, stderr string) {
	p.Helper()
	self, err := os.Executable()
	p.check(err)
	file := filepath.Join(p.TempDir(), "peak")
	command.Path, command.Args = self, slices.Concat([]string{self}, command.Args)
	command.Env = append(command.Environ(), peakFileVariable+"="+file)
	_, stderr = p.finish(status, command)
	text, err := os.ReadFile(file)
	p.check(err)
	megabytes, err = strconv.Atoi(string(text))
	p.check(err)
	return megabytes, stderr
}

// peakSoFar returns the most megabytes that a running process has held.
func (p *project) peakSoFar(pid int) int {
	p.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	p.check(err)
	match := regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status)
	if match == nil {
		p.Fatalf("the process has ended:\n%s", status)
	}
	kilobytes, err := strconv.Atoi(string(match[1]))
	p.check(err)
	return kilobytes >> 10
}

// capped runs a command with a limit on the memory and the processor time of
// each of its processes, checks its status, and returns its standard error.
func (p *project) capped(megabytes, status int, command *exec.Cmd) string {
	p.Helper()
	if testing.Short() {
		p.Skip("-short goes with the race detector, which needs more memory than the cap")
	}
	// Threads' stacks count towards the limit, so it is looser than the check of resident memory.
	limits := fmt.Sprintf(`ulimit -d %d && ulimit -t 60 && ulimit -c 0 && exec "$@"`, (megabytes+500)<<10)
	command.Args = slices.Concat([]string{"sh", "-c", limits, "sh"}, command.Args)
	command.Env = append(command.Env, "GOMAXPROCS=2")
	peak, stderr := p.weigh(status, command)
	if peak > megabytes {
		p.Fatalf("took %d MB, want at most %d\n%s", peak, megabytes, stderr)
	}
	p.expectNoChild()
	return stderr
}

func TestPeakMemoryIsTheCommandsOwn(t *testing.T) {
	slow(t)
	p := parallelProject(t)
	ballast := slices.Repeat([]byte{1}, 200<<20)
	small, _ := p.weigh(3, exec.Command("sh", "-c", "exit 3"))
	large, _ := p.weigh(0, exec.Command("dd", "if=/dev/zero", "of=/dev/null", "bs=120M", "count=1", "iflag=fullblock"))
	runtime.KeepAlive(ballast)
	if small > 60 || large < 120 || large > 180 {
		t.Errorf("a shell took %d MB, and a buffer of 120 took %d", small, large)
	}
}

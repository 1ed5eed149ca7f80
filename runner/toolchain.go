package runner

import (
	"context"
	"errors"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/runner/internal/job"
	"github.com/perfbot/perfbot/runner/internal/proc"
)

// probes print the version of each tool that can change what a build does.
var probes = map[string]string{
	"go":     "go version",
	"gcc":    "gcc -dumpfullversion",
	"cc":     `test -n "$CC" && $CC --version`,
	"clang":  "clang -dumpversion",
	"nvcc":   "nvcc --version | grep -o 'V[0-9.]*$'",
	"python": "python3 --version",
	"cmake":  "cmake --version",
	"rustc":  "RUSTUP_AUTO_INSTALL=0 rustc --version",
}

var versionNumber = regexp.MustCompile(`\d+(\.\d+)+(rc\d+)?`)

// findToolchain returns the versions of the tools that a suite's commands would find.
func findToolchain(ctx context.Context, suite bench.Suite) (bench.Facts, error) {
	if measuresItself(suite) {
		return bench.Facts{"go": versionNumber.FindString(runtime.Version())}, nil
	}
	probing, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	facts := bench.Facts{}
	var mu sync.Mutex
	var running sync.WaitGroup
	for tool, probe := range probes {
		if suite.Builtin && tool != "go" && tool != "gcc" && tool != "cc" {
			continue
		}
		running.Go(func() {
			var out strings.Builder
			cmd := proc.Tool(probing, "/bin/sh", "-c", probe)
			cmd.Dir, cmd.Env, cmd.Stdout = "/", job.Environ(suite, job.Build{Dir: "/nonexistent"}), &out
			if proc.RunTool(cmd) == nil && versionNumber.MatchString(out.String()) {
				mu.Lock()
				defer mu.Unlock()
				facts[tool] = versionNumber.FindString(out.String())
			}
		})
	}
	running.Wait()
	if suite.Builtin && (facts["go"] == "" || facts["gcc"]+facts["cc"] == "") {
		return facts, errors.New("building the built-in suite needs go and gcc on PATH")
	}
	return facts, ctx.Err()
}

// startFindingToolchain asks in the background, since a version manager's shim can
// take as long to answer as a fetch does.
func (w *Workspace) startFindingToolchain(ctx context.Context) {
	ctx, w.stopFinding = context.WithCancel(ctx)
	w.toolchain = sync.OnceValues(func() (bench.Facts, error) { return findToolchain(ctx, w.suite) })
	go func() { _, _ = w.toolchain() }() // the first job gets the answer
}

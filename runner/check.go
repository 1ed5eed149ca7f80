package runner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/runner/internal/host"
	"github.com/perfbot/perfbot/runner/internal/job"
	"github.com/perfbot/perfbot/runner/internal/proc"
	"github.com/perfbot/perfbot/runner/internal/sandbox"
)

// Check looks at what measuring a suite needs of this host, and changes nothing.
func (r *Runner) Check(ctx context.Context, suite bench.Suite) (found []bench.Diagnosis) {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	add := func(name, detail string, err error) {
		if err != nil {
			detail = err.Error()
		}
		found = append(found, bench.Diagnosis{Name: name, OK: err == nil, Optional: name == "sandbox", Detail: detail})
	}
	ask := func(name string, argv ...string) {
		out, err := getToolOutput(ctx, proc.Environ(), argv...)
		add(name, out, err)
	}
	ask("shell", "/bin/sh", "-c", "echo /bin/sh")
	if !measuresItself(suite) {
		ask("git", "git", "--version")
		add("repository", "it answers", checkRepositories(ctx, suite))
		limits := sandbox.DescribeLimits(sandbox.ApplyDefaults(suite.Sandbox))
		add("sandbox", "bubblewrap limits a pull request to "+limits+", with no route to this host", checkSandbox(ctx))
		description, err := r.checkIsolation(ctx, suite)
		add("isolation", description, err)
	}
	tools, err := findToolchain(ctx, suite)
	add("toolchain", describe(tools), err)
	lock, err := host.OpenLock()
	add("host lock", host.LockPath(), err)
	lock.Close()
	for _, target := range suite.Targets {
		if target.Name == "" {
			detail, err := checkGPU(ctx, suite)
			add("gpu", detail, err)
		} else { // asks the scheduler, but submits nothing
			out, err := getToolOutput(ctx, getSlurmEnviron(), append(getSlurmCommand(ctx, target), "--test-only", "true")...)
			add("slurm target "+target.Name, out, err)
		}
	}
	return found
}

func describe(facts bench.Facts) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(facts)) {
		parts = append(parts, name+" "+facts[name])
	}
	if parts == nil {
		return "no compiler or Python found"
	}
	return strings.Join(parts, ", ")
}

// getToolOutput runs argv with env, and returns its standard output and error.
func getToolOutput(ctx context.Context, env []string, argv ...string) (string, error) {
	var out proc.Log
	cmd := proc.Tool(ctx, argv[0], argv[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = env, &out, &out
	err := proc.RunTool(cmd)
	text := strings.TrimSpace(out.String())
	if err != nil && text != "" {
		err = fmt.Errorf("%s (%w)", text, err)
	}
	if err == nil && text == "" {
		text = "works"
	}
	return text, err
}

func checkRepositories(ctx context.Context, suite bench.Suite) error {
	code, benchmarks, err := new(Runner).mirrors(suite)
	if err == nil {
		err = code.Reach(ctx, suite.Branch)
	}
	if err == nil && suite.BenchRepo != "" {
		err = benchmarks.Reach(ctx, suite.BenchBranch)
	}
	return err
}

func checkSandbox(ctx context.Context) error {
	if err := sandbox.Check(ctx); err != nil {
		return fmt.Errorf("a pull request is measured only in a sandbox, which cannot start: %w; install bubblewrap and allow user namespaces", err)
	}
	return nil
}

// checkIsolation has a job confine itself as for a build, and returns its description.
func (r *Runner) checkIsolation(ctx context.Context, suite bench.Suite) (string, error) {
	// With no GPU visible, a failing driver is left to checkGPU.
	suite.Env = map[string]string{"CUDA_VISIBLE_DEVICES": ""}
	result, err := (&Workspace{suite: suite, paths: r.getPaths(suite)}).launch(ctx, bench.Target{}, job.Spec{Inspect: true}, nil)
	return result.Measurement.Facts[job.IsolationFact], err
}

// checkGPU asks a job, as a measurement would.
func checkGPU(ctx context.Context, suite bench.Suite) (string, error) {
	result, err := (&Workspace{suite: suite}).launch(ctx, bench.Target{}, job.Spec{Inspect: true}, nil)
	facts, state := result.Measurement.Facts, result.Measurement.Conditions
	if err != nil || !facts.HasGPU() {
		return "no NVIDIA GPU or driver is visible", err
	}
	detail := fmt.Sprintf("%s, driver %s, %d MHz, %d other users", facts[bench.FactGPU], facts[bench.FactDriver], state.SMClockMHz, state.OtherUsers)
	if len(state.Throttled) > 0 {
		return "", errors.New(detail + "; throttled by " + strings.Join(state.Throttled, ", "))
	}
	return detail, nil
}

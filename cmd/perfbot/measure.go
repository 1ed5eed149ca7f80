package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/engine"
	"github.com/perfbot/perfbot/internal/evaluation"
	"github.com/perfbot/perfbot/internal/exchange"
	"github.com/perfbot/perfbot/internal/terminal"
	"github.com/perfbot/perfbot/runner"
)

func (a *app) compareCommand() *cobra.Command {
	return a.jsonFlag(a.measuringFlags(a.command("compare BASE HEAD", "Compare two commits, and post nothing", 2, 2, func(ctx context.Context, args []string) error {
		return a.perform(ctx, bench.Compare, args, func(result engine.Result) error {
			if a.json {
				return exchange.WriteComparisons(os.Stdout, a.redactor, result.Report.Comparisons)
			}
			terminal.Report(a.textOutput, result.Outcome)
			return nil
		})
	})))
}

func (a *app) bisectCommand() *cobra.Command {
	return a.jsonFlag(a.measuringFlags(a.command("bisect GOOD BAD", "Find the commits that changed a benchmark, and post nothing", 2, 2, func(ctx context.Context, args []string) error {
		return a.perform(ctx, bench.Bisect, args, func(result engine.Result) error {
			if a.json {
				return exchange.WriteFindings(os.Stdout, a.redactor, result.Causes, nil)
			}
			terminal.Report(a.textOutput, result.Outcome)
			terminal.Causes(a.textOutput, result.Causes)
			return nil
		})
	})))
}

func (a *app) selftestCommand() *cobra.Command {
	return a.jsonFlag(a.measuringFlags(a.command("selftest", "Measure this host's noise, and what it can see", 0, 0, func(ctx context.Context, _ []string) error {
		return a.perform(ctx, bench.Selftest, nil, func(result engine.Result) error {
			if a.json {
				return exchange.WriteLines(os.Stdout, a.redactor, result.Sensitivities, func(s evaluation.Sensitivity) (evaluation.Sensitivity, error) { return s, nil })
			}
			terminal.Sensitivities(a.textOutput, result.Sensitivities)
			return nil
		})
	})))
}

// perform carries out one run, on a base and a head if they are given, and shows
// whatever it measured.
func (a *app) perform(ctx context.Context, kind bench.RunKind, commits []string, show func(engine.Result) error) error {
	if slices.Contains(commits, "") {
		return usagef("a commit's name is empty")
	}
	engine, err := a.engineForOne(ctx)
	if err != nil {
		return err
	}
	request := bench.Request{Suite: engine.Suites[0].Name, Kind: kind}
	if commits != nil {
		if request.Base, request.Ref, err = a.resolvePair(ctx, engine, commits[0], commits[1]); err != nil {
			return err
		}
	}
	result, err := engine.ExecuteRun(ctx, request)
	if err != nil {
		return err
	}
	if len(result.Report.Hosts) > 0 {
		err = show(result)
	}
	return errors.Join(err, a.failureOf(result))
}

func (a *app) resolvePair(ctx context.Context, engine *engine.Engine, base, head string) (baseSHA, headSHA string, err error) {
	baseSHA, headSHA, err = engine.Runner.ResolvePair(ctx, a.withCallerDirectory(engine.Suites[0]), base, head)
	if errors.Is(err, runner.ErrUnknownRef) || errors.Is(err, runner.ErrUncommittedChanges) {
		return "", "", usageError{err}
	}
	if err == nil && baseSHA == headSHA && base != head {
		slog.Warn("both revisions are the same commit", "base", base, "head", head, "commit", bench.ShortSHA(headSHA))
	}
	return baseSHA, headSHA, err
}

// withCallerDirectory makes revisions mean what they do to git in the working
// directory, or in the repository that --repo names.
func (a *app) withCallerDirectory(suite bench.Suite) bench.Suite {
	if a.repo == "" {
		suite.CallerDirectory = "."
	} else if filepath.IsAbs(suite.Repo) {
		suite.CallerDirectory = suite.Repo
	}
	return suite
}

func (a *app) backfillCommand() *cobra.Command {
	return a.measuringFlags(a.command("backfill RANGE", "Add past commits, such as v1.0..main, to the history", 1, 1, a.backfill))
}

func (a *app) backfill(ctx context.Context, args []string) error {
	a.keepsHistory = true
	engine, err := a.engineForOne(ctx)
	if err != nil {
		return err
	}
	suite := engine.Suites[0]
	commits, err := engine.Unmeasured(ctx, a.withCallerDirectory(suite), args[0])
	if errors.Is(err, runner.ErrUnknownRef) {
		return usageError{err}
	} else if err != nil {
		return err
	}
	measured := 0
	for i, commit := range commits {
		// Each commit is a run of its own, so a night that is waiting goes next.
		result, err := engine.ExecuteRun(ctx, bench.Request{Suite: suite.Name, Kind: bench.Backfill, Ref: commit})
		if err != nil {
			return err
		}
		if len(result.Report.Hosts) > 0 {
			measured++
			fmt.Printf("%d of %d: measured %s\n", i+1, len(commits), bench.ShortSHA(commit))
		} else if result.CommitIsUnusable() {
			slog.Warn("passed over a commit", "error", a.failureOf(result))
		} else {
			return a.failureOf(result)
		}
	}
	fmt.Printf("Commits measured: %d. Passed over: %d. Any others in the range were measured already.\n", measured, len(commits)-measured)
	return nil
}

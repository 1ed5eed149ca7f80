package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/engine"
	"github.com/perfbot/perfbot/internal/terminal"
	"github.com/perfbot/perfbot/runner"
	"github.com/perfbot/perfbot/store"
)

// commandWait is the longest that measuring waits for GitHub.
const commandWait = 30 * time.Second

func (a *app) runCommand() *cobra.Command {
	var dryRun bool
	command := a.command("run", "Run one night, now", 0, 0, func(ctx context.Context, _ []string) error { return a.run(ctx, dryRun) })
	command.Flags().BoolVar(&dryRun, "dry-run", false, "print what would be posted, and leave it for a later run to post")
	return a.measuringFlags(command)
}

func (a *app) run(ctx context.Context, dryRun bool) error {
	a.keepsHistory = true
	engine, err := a.engine(ctx)
	if err != nil {
		return err
	}
	if err := a.connect(engine, os.Stdout); err != nil {
		return err
	}
	if dryRun {
		return errors.Join(a.nights(ctx, engine), engine.Preview(ctx))
	}
	readCommands(ctx, engine)
	return errors.Join(a.nights(ctx, engine), a.drain(ctx, engine), engine.Publish(ctx))
}

func readCommands(ctx context.Context, engine *engine.Engine) {
	ctx, cancel := context.WithTimeout(ctx, commandWait)
	defer cancel()
	if err := engine.ReadCommands(ctx); err != nil {
		slog.Warn("could not read commands; they are left for the next run", "error", err)
	}
}

// nights runs a night of every suite, whatever becomes of the others.
func (a *app) nights(ctx context.Context, engine *engine.Engine) (failures error) {
	for _, suite := range engine.Suites {
		result, err := engine.ExecuteRun(ctx, bench.Request{Suite: suite.Name, Kind: bench.Night})
		if err != nil {
			return errors.Join(failures, err)
		}
		terminal.Report(a.textOutput, result.Outcome)
		failures = errors.Join(failures, a.failureOf(result))
	}
	return failures
}

// drain carries out what maintainers have asked for. Each is told on GitHub how
// that went, so a pull request that does not build is no failure of this command.
func (a *app) drain(ctx context.Context, engine *engine.Engine) error {
	for {
		result, err := engine.ExecuteNextRun(ctx)
		if errors.Is(err, store.ErrNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		if err := a.failureOf(result); err != nil {
			slog.Warn("a queued run failed", "error", err)
		}
	}
}

// failureOf returns why a run failed, with where to read more.
func (a *app) failureOf(result engine.Result) error {
	run := result.Run
	if run.State != bench.RunFailed {
		return nil
	}
	err := fmt.Errorf("%s: %s", run.Suite, run.Error)
	if errors.Is(result.Failure, runner.ErrUnknownRef) {
		return usageError{err}
	}
	if log, statErr := os.Stat(a.store.LogPath(run.ID)); statErr == nil && log.Size() > 0 {
		return fmt.Errorf("%w%s\nThe whole log is %s", err, terminal.Tail(engine.LogOf(result.Failure)), a.store.LogPath(run.ID))
	}
	return err
}

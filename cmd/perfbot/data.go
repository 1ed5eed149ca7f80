package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"regexp"
	"time"

	"github.com/spf13/cobra"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/config"
	"github.com/perfbot/perfbot/internal/exchange"
	"github.com/perfbot/perfbot/runner"
)

func (a *app) importCommand() *cobra.Command {
	var importer exchange.Importer
	command := a.suiteFlag(a.command("import FILE... --suite NAME", "Store results that were measured elsewhere", 1, -1, func(ctx context.Context, paths []string) (failures error) {
		if _, err := config.CheckName(a.suite); err != nil {
			return usagef("--suite: %w", err)
		}
		if err := a.prepareImport(ctx, &importer); err != nil {
			return err
		}
		if importer.Suite.Repo != "" {
			workspace, err := a.newRunner().Open(ctx, a.withCallerDirectory(importer.Suite), nil)
			if err == nil {
				defer workspace.Close()
				err = loadImportCommits(ctx, workspace, &importer)
			} else if importer.Commit == "" || fullCommitHash.MatchString(importer.Commit) {
				slog.Warn("the repository cannot be read, so the points are ordered by the dates in the files", "error", err)
				err = nil
			}
			if err != nil {
				return err
			}
		}
		for _, path := range paths {
			count, err := importer.Import(ctx, path)
			if failures = errors.Join(failures, err); err == nil {
				fmt.Fprintf(a.textOutput, "%s: %s\n", path, count)
			}
		}
		return failures
	}))
	command.Flags().StringVar(&importer.Commit, "commit", "", "the `SHA` that was measured, if the files do not say")
	command.Flags().StringVar(&importer.Hardware, "hardware", "", "the `KIND` of hardware, if the files do not say")
	cobra.CheckErr(command.MarkFlagRequired("suite"))
	return command
}

// prepareImport takes the suite's rules from the config, if it has the suite.
func (a *app) prepareImport(ctx context.Context, importer *exchange.Importer) error {
	if err := a.open(ctx); err != nil {
		return err
	}
	importer.Store, importer.Undated = a.store, time.Now()
	importer.Suite, _ = bench.FindSuite(a.config.Suites, a.suite)
	importer.Suite.Name = a.suite
	return nil
}

var fullCommitHash = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

// loadImportCommits takes the commit order and the full hash of --commit from the suite's repository.
func loadImportCommits(ctx context.Context, workspace *runner.Workspace, importer *exchange.Importer) (err error) {
	if importer.Commit != "" {
		switch hash, err := workspace.Resolve(ctx, importer.Commit); {
		case err == nil:
			importer.Commit = hash
		case !errors.Is(err, runner.ErrUnknownRef):
			return err
		case !fullCommitHash.MatchString(importer.Commit): // a force-push may have removed that commit
			return usagef("--commit: %w", err)
		}
	}
	importer.CommitDates, err = exchange.LoadCommitDates(ctx, workspace, time.Now())
	return err
}

func (a *app) exportCommand() *cobra.Command {
	return a.jsonFlag(a.suiteFlag(a.command("export", "Write every series as JSON Lines", 0, 0, func(ctx context.Context, _ []string) error {
		if err := a.openSuite(ctx); err != nil {
			return err
		}
		return exchange.Export(ctx, os.Stdout, a.redactor, a.store, a.suite)
	})))
}

func (a *app) detectCommand() *cobra.Command {
	var detector exchange.Detector
	var threshold string
	command := a.jsonFlag(a.command("detect FILE", "Find the changes in exported series; - is standard input", 1, 1, func(_ context.Context, args []string) (err error) {
		if err := a.loadConfig(); err != nil {
			return err
		}
		if detector.Threshold, err = a.replayThreshold(threshold); err != nil {
			return usagef("--threshold: %w", err)
		}
		input := os.Stdin
		if args[0] != "-" {
			if input, err = os.Open(args[0]); err != nil {
				return err
			}
			defer input.Close()
		}
		if err := detector.Detect(os.Stdout, input); err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
		return nil
	}))
	command.Flags().BoolVar(&detector.Replay, "replay", false, "add the alerts that the nightly rule raises, one value at a time")
	command.Flags().StringVar(&threshold, "threshold", "", "the smallest `PERCENT` worth an alert (default: the only suite's, or 3%)")
	return command
}

func (a *app) replayThreshold(flag string) (float64, error) {
	if flag != "" {
		return config.ParseThreshold(flag)
	}
	if len(a.config.Suites) == 1 {
		return a.config.Suites[0].Defaults.Threshold, nil
	}
	return config.DefaultThreshold, nil
}

func (a *app) backupCommand() *cobra.Command {
	return a.command("backup FILE", "Write a consistent copy of the database, also while the service runs", 1, 1, func(ctx context.Context, args []string) error {
		if err := a.open(ctx); err != nil {
			return err
		}
		return a.store.Backup(ctx, args[0])
	})
}

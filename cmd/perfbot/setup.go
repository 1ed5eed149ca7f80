package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/config"
	"github.com/perfbot/perfbot/internal/scaffold"
	"github.com/perfbot/perfbot/internal/terminal"
)

// release is set by the linker in a packaged build.
var release string

func version() string {
	built := "(unknown)"
	if info, ok := debug.ReadBuildInfo(); ok {
		built = info.Main.Version
	}
	return cmp.Or(release, built)
}

func (a *app) versionCommand() *cobra.Command {
	return a.command("version", "Print perfbot's version", 0, 0, func(context.Context, []string) error {
		fmt.Println("perfbot version", version())
		return nil
	})
}

func (a *app) initCommand() *cobra.Command {
	var options scaffold.Options
	var dryRun bool
	command := a.command("init [REPO]", "Write a config for a repository, and try it with a first nightly run", 0, 1, func(ctx context.Context, args []string) error {
		options.Repo = cmp.Or(append(args, a.repo, ".")...)
		result, err := scaffold.GenerateConfig(ctx, options)
		if err != nil {
			return usageError{err}
		}
		a.configPath, a.repo = cmp.Or(a.configPath, config.DefaultFile), ""
		noteOutput := os.Stdout
		if dryRun {
			noteOutput = os.Stderr // so that standard output can be saved as the config
			fmt.Printf("%s", result.Config)
		} else if err := writeNew(a.configPath, result.Config); err != nil {
			return err
		} else {
			fmt.Printf("Wrote %s (harness: %s).\n", a.configPath, result.Harness)
		}
		for _, note := range result.Notes {
			fmt.Fprintln(noteOutput, note)
		}
		if dryRun {
			return nil
		}
		if result.Harness == scaffold.HarnessUnknown {
			return fmt.Errorf("found no benchmarks to try; set build and run in %s, then use 'perfbot run'", a.configPath)
		}
		engine, err := a.engine(ctx)
		if err != nil {
			return err
		}
		if err := a.nights(ctx, engine); err != nil {
			return fmt.Errorf("%w\nEdit %s, then use 'perfbot run'", err, a.configPath)
		}
		fmt.Println("It works, and this commit is the baseline. 'perfbot run' measures a night now, and 'perfbot serve' every night.")
		return nil
	})
	command.Flags().StringVar(&a.repo, "repo", "", "the repository's git `URL` or path (default: the current directory)")
	command.Flags().StringVar(&options.BenchRepo, "bench-repo", "", "the `URL` or path of a second repository that holds the benchmarks")
	command.Flags().StringVar(&options.Harness, "harness", "", "the `NAME` of the harness to configure, if the repository uses several")
	command.Flags().BoolVar(&dryRun, "dry-run", false, "print the config; write and run nothing")
	return command
}

func writeNew(path string, content []byte) error {
	// A config may come to hold secrets, in `env` or a repository URL.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return usagef("%s exists already; name a new file with --config", path)
	} else if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

func (a *app) doctorCommand() *cobra.Command {
	return a.measuringFlags(a.command("doctor", "Check the tools, the GPU, the disk and the token's permissions", 0, 0, func(ctx context.Context, _ []string) error {
		engine, err := a.engine(ctx)
		if err != nil {
			return err
		}
		connectErr := a.connect(engine, io.Discard)
		diagnoses := engine.Diagnose(ctx)
		if connectErr != nil {
			diagnoses = append(diagnoses, bench.Diagnosis{Name: "GitHub", Detail: connectErr.Error()})
		}
		if terminal.Diagnoses(a.textOutput, diagnoses); slices.ContainsFunc(diagnoses, bench.Diagnosis.Failed) {
			return errors.New("a check failed; see above")
		}
		return nil
	}))
}

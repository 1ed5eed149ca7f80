// Command perfbot builds a project each night, measures it against its
// baseline, and opens an issue for each confirmed slowdown. docs/cli.md
// describes its commands.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/perfbot/perfbot/cudaffi/overhead"
	"github.com/perfbot/perfbot/internal/redact"
	"github.com/perfbot/perfbot/internal/terminal"
	"github.com/perfbot/perfbot/runner"
)

// The exit statuses: 0 means that the job was done, regression or not.
const (
	exitNotDone = 1
	exitUsage   = 2
)

// usageError is a fault in the command line or the config.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func main() {
	// perfbot starts itself for each job, and as the binding that it carries.
	runner.ExitIfJob()
	if len(os.Args) > 1 && os.Args[1] == "overhead" {
		os.Exit(overhead.Main(os.Args[2:]))
	}
	os.Exit(execute())
}

func execute() int {
	// A panic would exit with status 2, which is exitUsage and stops systemd from
	// restarting the service. This makes it end with SIGABRT.
	debug.SetTraceback("crash")
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// A second signal ends the process at once, which loses nothing either.
	context.AfterFunc(ctx, stop)

	a := &app{progress: terminal.NewProgress(os.Stderr), redactor: redact.New()}
	a.redactor.Add(redact.FindURLSecrets(strings.Join(os.Args, " "))...)
	logOutput := a.redactor.NewWriter(a.progress)
	defer logOutput.Close()
	log.SetOutput(logOutput)
	a.textOutput = a.redactor.NewWriter(os.Stdout)
	defer a.textOutput.Close()
	defer a.close()
	command, err := a.root().ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	fmt.Fprintln(a.progress, "perfbot:", a.redactor.Redact(err.Error()))
	if !a.started {
		fmt.Fprintf(a.progress, "See '%s --help'.\n", command.CommandPath())
		return exitUsage
	}
	if _, ok := errors.AsType[usageError](err); ok {
		return exitUsage
	}
	return exitNotDone
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use: "perfbot", Short: "Find the commit that made it slower, every night", Version: version(),
		SilenceErrors: true, SilenceUsage: true,
	}
	root.PersistentFlags().StringVar(&a.configPath, "config", "", "the config `FILE` (default perfbot.toml, if there is one)")
	root.AddCommand(
		a.runCommand(), a.serveCommand(), a.compareCommand(), a.bisectCommand(), a.backfillCommand(), a.selftestCommand(),
		a.findingsCommand(), a.acceptCommand(), a.muteCommand(), a.unmuteCommand(),
		a.importCommand(), a.exportCommand(), a.detectCommand(), a.backupCommand(),
		a.initCommand(), a.doctorCommand(), a.versionCommand(),
	)
	return root
}

// command makes a command that takes between least and most arguments; a
// negative most means any number.
func (a *app) command(use, short string, least, most int, do func(context.Context, []string) error) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) < least || most >= 0 && len(args) > most {
				return fmt.Errorf("usage: perfbot %s", use)
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error {
			a.started = true
			return do(command.Context(), args)
		},
	}
}

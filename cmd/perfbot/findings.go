package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/perfbot/perfbot/internal/config"
	"github.com/perfbot/perfbot/internal/engine"
	"github.com/perfbot/perfbot/internal/exchange"
	"github.com/perfbot/perfbot/internal/finding"
	"github.com/perfbot/perfbot/internal/terminal"
	"github.com/perfbot/perfbot/store"
)

func (a *app) findingsCommand() *cobra.Command {
	return a.jsonFlag(a.suiteFlag(a.command("findings", "List what has been found", 0, 0, func(ctx context.Context, _ []string) error {
		if err := a.openSuite(ctx); err != nil {
			return err
		}
		var findings []finding.Finding
		err := a.store.Transact(ctx, func(tx store.Queries) (err error) {
			findings, err = tx.Outlines(ctx, a.suite, time.Now())
			return err
		})
		if err != nil {
			return err
		}
		issues, err := a.store.Issues(ctx)
		if err != nil {
			return err
		}
		if a.json {
			return exchange.WriteFindings(os.Stdout, a.redactor, findings, issues)
		}
		terminal.Findings(a.textOutput, findings, issues)
		return nil
	})))
}

func (a *app) acceptCommand() *cobra.Command {
	return a.command("accept ID [REASON]", "Accept a finding: its level is the new baseline", 1, -1, func(ctx context.Context, args []string) error {
		id, err := strconv.ParseInt(args[0], 10, 64)
		if err != nil || id < 1 {
			return usagef("%q is not a finding's ID; 'perfbot findings' lists them", args[0])
		}
		return a.obey(ctx, finding.Command{Verb: finding.VerbAccept, Finding: id, Reason: strings.Join(args[1:], " ")})
	})
}

func (a *app) muteCommand() *cobra.Command {
	return a.suiteFlag(a.command("mute BENCHMARK [DURATION]", "Keep benchmarks out of new findings; * matches any text", 1, 2, func(ctx context.Context, args []string) (err error) {
		var duration time.Duration
		if len(args) == 2 {
			if duration, err = config.ParseDuration(args[1]); err != nil {
				return usageError{err}
			}
		}
		return a.obey(ctx, finding.Command{Verb: finding.VerbMute, Suite: a.suite, Benchmark: args[0], Duration: duration})
	}))
}

func (a *app) unmuteCommand() *cobra.Command {
	return a.suiteFlag(a.command("unmute BENCHMARK", "End a mute, named as it was given", 1, 1, func(ctx context.Context, args []string) error {
		if err := a.open(ctx); err != nil {
			return err
		}
		err := a.store.Unmute(ctx, a.suite, args[0])
		if errors.Is(err, store.ErrNotFound) {
			return usagef("%q is not muted", args[0])
		}
		return err
	}))
}

// obey changes the store alone. The next run or poll tells GitHub.
func (a *app) obey(ctx context.Context, command finding.Command) error {
	if err := a.open(ctx); err != nil {
		return err
	}
	handler := engine.Engine{Store: a.store, Now: time.Now}
	reply, err := handler.Command(ctx, command)
	if _, refused := errors.AsType[engine.CommandError](err); refused {
		return usageError{err}
	} else if err != nil {
		return err
	}
	fmt.Fprintln(a.textOutput, reply)
	return nil
}

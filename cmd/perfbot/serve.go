package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/service"
	"github.com/perfbot/perfbot/internal/web"
	"github.com/perfbot/perfbot/runner"
)

func (a *app) serveCommand() *cobra.Command {
	return a.measuringFlags(a.command("serve", "Run the scheduler, the HTTP API and the pages", 0, 0, func(ctx context.Context, _ []string) error {
		// A signal is how a service is meant to end, also while it starts.
		if err := a.serve(ctx); ctx.Err() == nil {
			return err
		}
		return nil
	}))
}

func (a *app) serve(ctx context.Context) error {
	a.keepsHistory = true
	engine, err := a.engine(ctx)
	if err != nil {
		return err
	}
	token, tokenFile, err := a.config.TriggerToken()
	if err != nil {
		return usageError{err}
	}
	a.redactor.Add(token) // it may have been generated just now
	if err := a.connect(engine, os.Stdout); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", a.config.Listen)
	if err != nil {
		return fmt.Errorf("%w; `listen` in the config sets the address", err)
	}
	runner.AvoidMeasuringCore()

	pollInterval := time.Minute
	if a.config.GitHub != nil {
		pollInterval = a.config.GitHub.PollInterval
	}
	scheduler := service.New(engine, pollInterval)
	parts, ctx := errgroup.WithContext(ctx)
	servePages := web.Prepare(ctx, web.Options{
		Store: a.store, Suites: engine.Suites, Token: token, Redactor: a.redactor, Version: version(), Now: time.Now,
		Wake: scheduler.Wake, Health: scheduler.Health,
		CheckRef: func(ctx context.Context, suite bench.Suite, ref string) (bool, error) {
			_, err := engine.Runner.ResolveRef(ctx, suite, ref)
			if errors.Is(err, runner.ErrUnknownRef) {
				return false, nil
			}
			return err == nil, err
		},
	})
	if err := ctx.Err(); err != nil {
		return err
	}
	slog.Info("listening", "url", "http://"+listener.Addr().String())
	if tokenFile != "" {
		slog.Info("the API's token is in a file", "path", tokenFile)
	}
	// With Type=notify, `systemctl start` waits for this, and so fails on an invalid config.
	if _, err := daemon.SdNotify(true, daemon.SdNotifyReady); err != nil {
		slog.Warn("could not notify systemd through $NOTIFY_SOCKET", "error", err)
	}
	parts.Go(func() error { return scheduler.Run(ctx) })
	parts.Go(func() error { return servePages(listener) })
	return parts.Wait()
}

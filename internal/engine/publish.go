package engine

import (
	"context"
	"slices"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/finding"
)

// ReadCommands obeys what maintainers have written on GitHub since last time.
func (e *Engine) ReadCommands(ctx context.Context) error {
	return e.withFeed(ctx, func(ctx context.Context, feed finding.Feed) error { return e.Notifier.Poll(ctx, feed, e.HandleCommand) })
}

// Publish sends whatever the store holds that has not been told.
func (e *Engine) Publish(ctx context.Context) error { return e.withFeed(ctx, e.Notifier.Publish) }

// Preview prints what Publish would send, and leaves it to be sent.
func (e *Engine) Preview(ctx context.Context) error { return e.withFeed(ctx, e.Notifier.Preview) }

// withFeed keeps other processes from posting meanwhile, which could double an issue.
func (e *Engine) withFeed(ctx context.Context, use func(context.Context, finding.Feed) error) error {
	unlock, err := e.lock(ctx, "post")
	if err != nil {
		return err
	}
	defer unlock()
	feed, err := e.Store.Feed(ctx, e.Now())
	if err != nil {
		return err
	}
	foreign := func(suite string) bool {
		_, own := bench.FindSuite(e.configured(), suite)
		return !own
	}
	foreignRun := func(o finding.Outcome) bool { return foreign(o.Run.Suite) }
	feed.Findings = slices.DeleteFunc(feed.Findings, func(f finding.Finding) bool { return foreign(f.Suite) })
	feed.Nights, feed.Pulls = slices.DeleteFunc(feed.Nights, foreignRun), slices.DeleteFunc(feed.Pulls, foreignRun)
	return use(ctx, feed)
}

package notifier

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"

	"github.com/perfbot/perfbot/internal/finding"
	"github.com/perfbot/perfbot/notifier/internal/api"
)

const (
	// attempts is how often one post is tried after unclear failures.
	attempts = 3
	// maxUnanswered posts in a row mean an outage, which is not sat through.
	maxUnanswered = 3
)

// exchange is one Publish or Poll against GitHub.
type exchange struct {
	plan
	// salt is this ledger's own, so that markers cannot be guessed and two
	// perfbots can share a repository.
	salt       string
	failures   []error
	unanswered int
	stopped    bool
}

func (n *Notifier) newPlan(ctx context.Context, feed finding.Feed) (plan, error) {
	all, err := n.load(ctx)
	return plan{n, feed, all}, err
}

func (n *Notifier) newExchange(ctx context.Context, feed finding.Feed) (*exchange, error) {
	p, err := n.newPlan(ctx, feed)
	if err != nil {
		return nil, err
	}
	salt, err := n.bookmarkOr(ctx, "github/salt", rand.Text())
	return &exchange{plan: p, salt: salt}, err
}

// bookmarkOr returns a bookmark, which it first sets if there is none.
func (n *Notifier) bookmarkOr(ctx context.Context, key, first string) (string, error) {
	value, err := n.ledger.Bookmark(ctx, key)
	if err != nil || value != "" {
		return value, err
	}
	return first, n.ledger.SetBookmark(ctx, key, first)
}

// try runs a step that is safe to repeat, and reports whether it succeeded. One
// step's failure does not keep the others from being tried.
func (x *exchange) try(ctx context.Context, what string, step func() error) bool {
	if x.stopped {
		return false
	}
	err := step()
	for tried := 1; api.Unclear(err) && tried < attempts; tried++ {
		if err = x.github.Settle(ctx); err == nil {
			err = step()
		}
	}
	if x.unanswered++; !api.Unclear(err) {
		x.unanswered = 0
	}
	if err != nil {
		x.failures = append(x.failures, fmt.Errorf("%s: %w", what, err))
		x.stopped = api.Hopeless(err) || ctx.Err() != nil || x.unanswered == maxUnanswered
	}
	return err == nil
}

// Publish sends whatever differs from what was last told. It returns an error
// if anything could not be delivered; a later call then sends it.
func (n *Notifier) Publish(ctx context.Context, feed finding.Feed) error {
	n.turn.Lock()
	defer n.turn.Unlock()
	if n.github == nil {
		return n.writeFiles(ctx, feed)
	}
	x, err := n.newExchange(ctx, feed)
	if err != nil {
		return err
	}
	// Commands count from the first post on, even if Poll comes much later.
	if _, err := x.cursor(ctx, commentsCursor); err != nil {
		return err
	}
	x.lookUpOrigins(ctx)
	drafts, err := x.findings()
	if err != nil {
		return err
	}
	for _, d := range drafts {
		x.try(ctx, fmt.Sprintf("posting finding %d", d.finding), func() error { return x.syncIssue(ctx, d) })
	}
	for _, night := range feed.Nights {
		x.publishStatus(ctx, night)
	}
	for _, pull := range feed.Pulls {
		x.publishPull(ctx, pull)
	}
	return errors.Join(x.failures...)
}

func (x *exchange) publishStatus(ctx context.Context, night finding.Outcome) {
	current, err := x.status(night)
	if err != nil {
		x.failures = append(x.failures, err)
		return
	}
	// The old digest stays open until the new one is there.
	for _, d := range append([]draft{current}, x.retired(current)...) {
		if !x.try(ctx, "posting the status of "+d.suite, func() error { return x.syncIssue(ctx, d) }) && d.create {
			return
		}
	}
}

// lookUpOrigins finds the pull request behind each single culprit. An issue is
// worth posting without it, so a failure only puts that off.
func (x *exchange) lookUpOrigins(ctx context.Context) {
	for _, f := range x.feed.Findings {
		r, site := x.records.of(findingKey(f)), x.renderer(f.Suite).Site
		if f.Kind != finding.Regression || f.State != finding.Open || len(f.Culprits) != 1 ||
			r.Origin.SHA == f.Culprits[0].SHA || !x.onServer(site) || site.URL == "" && !site.Home {
			continue
		}
		pull, err := x.github.MergedBy(ctx, site.Slug, f.Culprits[0].SHA)
		if err != nil && (!api.Refused(err) || api.Hopeless(err)) {
			slog.Debug("could not look up a culprit's pull request", "error", err)
			return
		}
		r.Origin = origin{f.Culprits[0].SHA, pull.Number, pull.User.Login}
		x.try(ctx, "saving a culprit's pull request", func() error { return x.save(ctx, r) })
	}
}

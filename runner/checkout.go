package runner

import (
	"context"
	"errors"
	"os"

	"github.com/perfbot/perfbot/runner/internal/git"
	"github.com/perfbot/perfbot/runner/internal/host"
)

// checkOut makes a working tree of the watched repository. If the commit is the
// cause of a failure, it returns a [*BuildError], so that a bisection skips it.
func (w *Workspace) checkOut(ctx context.Context, checkout git.Checkout) error {
	err := w.code.Checkout(ctx, checkout)
	if err == nil || ctx.Err() != nil || host.DiskFull(w.cache.Dir) {
		return err
	}
	if !git.IsCommitFault(err) {
		// A submodule's dead URL looks like a network outage. It is the commit's fault
		// if the tracked head can be checked out, and the commit then still cannot.
		control := checkout
		control.Commit = w.head
		if checkout.Commit == w.head || w.retryCheckout(ctx, control) != nil {
			return err
		}
		if err = w.retryCheckout(ctx, checkout); err == nil || ctx.Err() != nil {
			return err
		}
	}
	return &BuildError{Commit: checkout.Commit, Cause: "git cannot check out its files or submodules", Log: w.redactor.Redact(err.Error())}
}

func (w *Workspace) retryCheckout(ctx context.Context, checkout git.Checkout) error {
	return errors.Join(os.RemoveAll(checkout.Dir), w.code.Checkout(ctx, checkout))
}

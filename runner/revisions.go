package runner

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/runner/internal/git"
)

var headRevision = regexp.MustCompile(`^(HEAD|@)($|[~^])`)

// ErrUncommittedChanges reports a comparison of a commit with itself from a
// working tree whose changes it would not measure.
var ErrUncommittedChanges = errors.New("the checkout has uncommitted changes, which perfbot does not measure; commit them")

// ResolvePair returns the commits that base and head name now, so that a queued
// or resumed run does not depend on the caller's checkout.
func (r *Runner) ResolvePair(ctx context.Context, suite bench.Suite, base, head string) (baseSHA, headSHA string, err error) {
	w, err := r.Open(ctx, suite, nil)
	if err != nil {
		return "", "", err
	}
	defer w.Close()
	if baseSHA, err = w.Resolve(ctx, base); err != nil {
		return "", "", err
	}
	if headSHA, err = w.Resolve(ctx, head); err != nil || baseSHA != headSHA || base == head {
		return baseSHA, headSHA, err
	}
	if checkout, _ := w.findLocalCheckout(ctx); checkout != nil && checkout.HasUncommittedChanges(ctx) {
		return "", "", fmt.Errorf("%q and %q are both commit %s: %w", base, head, bench.ShortSHA(headSHA), ErrUncommittedChanges)
	}
	return baseSHA, headSHA, nil
}

// Resolve returns the commit that any git revision names: in the checkout that
// contains the suite's CallerDirectory, or else in the mirror, where HEAD is the
// tracked head. It is for the command line; remote callers go through
// [Runner.ResolveRef].
func (w *Workspace) Resolve(ctx context.Context, revision string) (string, error) {
	// In the mirror, HEAD would silently be another commit.
	needsCheckout := headRevision.MatchString(revision)
	checkout, err := w.findLocalCheckout(ctx)
	if err != nil && needsCheckout {
		return "", classify(ctx, fmt.Errorf("resolve %q in the current checkout: %w", revision, err))
	}
	if checkout != nil {
		if sha, err := w.code.ImportRevision(ctx, checkout, revision); needsCheckout || !errors.Is(err, ErrUnknownRef) {
			return sha, classify(ctx, err)
		}
	}
	return w.resolveInMirror(ctx, revision)
}

func (w *Workspace) findLocalCheckout(ctx context.Context) (*git.LocalCheckout, error) {
	if w.suite.CallerDirectory == "" || measuresItself(w.suite) {
		return nil, nil
	}
	return w.code.FindLocalCheckout(ctx, w.suite.CallerDirectory)
}

func (w *Workspace) resolveInMirror(ctx context.Context, rev string) (string, error) {
	revision := headRevision.ReplaceAllString(rev, w.head+"$2")
	if revision == w.head {
		return w.head, nil
	}
	if measuresItself(w.suite) {
		return "", noRepository(rev)
	}
	sha, err := w.code.Resolve(ctx, revision)
	if errors.Is(err, ErrUnknownRef) {
		if git.IsSHA(rev) && w.code.Fetch(ctx, rev) == nil { // on no branch, but the remote has it
			return w.resolveInMirror(ctx, rev+"^0")
		}
		err = fmt.Errorf("%q: %w", rev, ErrUnknownRef)
	}
	return sha, classify(ctx, err)
}

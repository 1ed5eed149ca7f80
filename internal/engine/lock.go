package engine

import (
	"context"
	"log/slog"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const lockRetry = 50 * time.Millisecond

// lock takes one of the data folder's locks, which the kernel frees if the
// process dies. The waiter holds a turnstile meanwhile, so that a process that
// wants the lock again and again, as a backfill does, lets the waiter in first.
func (e *Engine) lock(ctx context.Context, name string) (unlock func(), err error) {
	turnstile := flock.New(filepath.Join(e.Store.Dir(), name+"-turnstile.lock"))
	defer turnstile.Close()
	if _, err := turnstile.TryLockContext(ctx, lockRetry); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(e.Store.Dir(), name+".lock"))
	explain := time.AfterFunc(2*time.Second, func() { slog.Info("waiting for another perfbot on this data folder", "to", name) })
	defer explain.Stop()
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return nil, err
	}
	return func() { lock.Close() }, nil
}

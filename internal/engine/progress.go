package engine

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"
)

func (a *runAttempt) reportProgress(doing string, done, total int) {
	if a.Progress != nil {
		a.Progress(doing, done, total)
	}
	if total > 0 {
		doing = fmt.Sprintf("%s (%d of %d)", doing, done, total)
	}
	a.progress.Store(&doing)
}

// shareProgress shares the run's progress through the store, and ends the returned
// context if someone cancels the run there. Stop reports whether someone did.
func (a *runAttempt) shareProgress(parent context.Context) (_ context.Context, stop func() bool) {
	ctx, cancel := context.WithCancel(parent)
	id := a.run.ID
	var watcher sync.WaitGroup
	watcher.Go(func() {
		var shared *string
		for tick := time.Tick(time.Second); ; {
			select {
			case <-ctx.Done():
				return
			case <-tick:
			}
			cancelled, err := a.Store.IsCancelled(parent, id)
			if cancelled {
				cancel()
			} else if latest := a.progress.Load(); err == nil && latest != shared {
				shared, err = latest, a.Store.SetProgress(parent, id, *latest)
			}
			if err != nil && parent.Err() == nil {
				slog.Warn("could not share the run's progress", "error", err)
			}
		}
	})
	return ctx, func() bool {
		cancel()
		watcher.Wait()
		// The run may have ended between two looks.
		cancelled, _ := a.Store.IsCancelled(parent, id)
		return cancelled
	}
}

package cudaffi

// #include "binding.h"
import "C"

import "sync"

// deferredFrees postpones the freeing of device memory while a stream is being
// captured: a free synchronizes the context, which would invalidate the capture.
// Its lock is taken before any context's life lock.
type deferredFrees struct {
	captureLock  sync.RWMutex
	captureCount int
	listLock     sync.Mutex
	pending      []*resource
}

func (d *deferredFrees) beginCapture() {
	d.captureLock.Lock()
	defer d.captureLock.Unlock()
	d.captureCount++
}

// endCapture frees the pending memory after the last capture.
func (d *deferredFrees) endCapture() {
	d.captureLock.Lock()
	defer d.captureLock.Unlock()
	if d.captureCount--; d.captureCount > 0 {
		return
	}
	for _, memory := range d.pending {
		// Either its context has freed it, or the error is sticky and the next call reports it.
		_ = memory.close("free device memory")
	}
	d.pending = nil
}

// closeMemory closes memory, and frees it now or when the last capture ends.
func (d *deferredFrees) closeMemory(memory *resource, action string) error {
	d.captureLock.RLock()
	defer d.captureLock.RUnlock()
	if d.captureCount == 0 {
		return memory.close(action)
	}
	memory.ctx.life.RLock()
	defer memory.ctx.life.RUnlock()
	if C.cf_retire(&memory.c) == 0 {
		return failure(action, ErrClosed)
	}
	memory.isFreeDeferred = true
	d.listLock.Lock()
	defer d.listLock.Unlock()
	d.pending = append(d.pending, memory)
	return nil
}

package cudaffi

// #include "binding.h"
import "C"

import "sync/atomic"

// resource is something of the driver's that a context owns.
type resource struct {
	c            C.cf_object
	ctx          *Context
	older, newer *resource // the context's list of open resources
	destroyed    func()    // optional; runs once the driver has let go
	// isFreeDeferred marks memory that is closed and not yet freed.
	isFreeDeferred bool
}

// create makes r the owner of the handle that driverCall returns.
func (r *resource) create(ctx *Context, kind C.uint32_t, action string, driverCall func() C.cf_result) error {
	if ctx == nil {
		return failure(action, ErrClosed)
	}
	ctx.life.RLock()
	defer ctx.life.RUnlock()
	result := driverCall()
	if result.status != C.CUDA_SUCCESS {
		return statusError(action, result.status)
	}
	r.c = C.cf_object{driver: ctx.c.driver, context: ctx.c.context, handle: result.value, open: 1, kind: kind}
	r.ctx = ctx
	ctx.listLock.Lock()
	defer ctx.listLock.Unlock()
	if r.older = ctx.newest; r.older != nil {
		r.older.newer = r
	}
	ctx.newest = r
	return nil
}

func (r *resource) isOpen() bool { return atomic.LoadUint32((*uint32)(&r.c.open)) != 0 }

func (r *resource) sharesContext(other *resource) bool {
	return r.c.context == other.c.context && r.c.driver == other.c.driver
}

func (r *resource) close(action string) error {
	if r.ctx == nil {
		return failure(action, ErrClosed)
	}
	r.ctx.life.RLock()
	defer r.ctx.life.RUnlock()
	return r.destroy(action)
}

// destroy needs the context's life lock.
func (r *resource) destroy(action string) error {
	if r.c.kind == C.CF_MODULE {
		code := &r.ctx.device.driver.code
		code.Lock()
		defer code.Unlock()
	}
	var isRetired C.int
	if r.isFreeDeferred {
		isRetired, r.isFreeDeferred = 1, false
	}
	status := C.cf_destroy(&r.c, isRetired)
	r.unlink()
	if status == C.CUDA_SUCCESS && r.destroyed != nil {
		r.destroyed()
	}
	return check(action, status)
}

// unlink takes r off the context's list, if it is still on it.
func (r *resource) unlink() {
	r.ctx.listLock.Lock()
	defer r.ctx.listLock.Unlock()
	if r.older != nil {
		r.older.newer = r.newer
	}
	if r.newer != nil {
		r.newer.older = r.older
	} else if r.ctx.newest == r {
		r.ctx.newest = r.older
	}
	r.older, r.newer = nil, nil
}

// dependencies are the modules and memory that a batch or graph refers to.
type dependencies struct {
	list []*resource
	seen map[*resource]bool
}

func (d *dependencies) add(r *resource) {
	if d.seen[r] {
		return
	}
	if d.seen == nil {
		d.seen = map[*resource]bool{}
	}
	d.seen[r] = true
	d.list = append(d.list, r)
}

func (d *dependencies) reset() {
	clear(d.seen)
	d.list = d.list[:0]
}

func (d *dependencies) check(action string) error {
	for _, r := range d.list {
		if !r.isOpen() {
			return failure(action+": a module or buffer that it uses", ErrClosed)
		}
	}
	return nil
}

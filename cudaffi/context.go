package cudaffi

/*
#cgo noescape cf_memory_info
#cgo nocallback cf_memory_info
#include "binding.h"
*/
import "C"

import (
	"cmp"
	"sync"
)

// Context is a reference to a device's primary context, the one that the CUDA
// runtime and most libraries share.
type Context struct {
	c          C.cf_object
	device     Device
	capability Version
	anyContext bool // all devices are alike, so any context encodes a tensor map as this one would

	// life is held for reading to create or destroy a resource, and for
	// writing to close the context.
	life     sync.RWMutex
	listLock sync.Mutex
	newest   *resource
}

// Retain takes a reference to the device's primary context. Close gives it back.
func (d Device) Retain() (*Context, error) {
	capability, err := d.ComputeCapability()
	if err != nil {
		return nil, err
	}
	r := C.cf_context_retain(d.driver.c, d.handle)
	if r.status != C.CUDA_SUCCESS {
		return nil, statusError("retain the primary context", r.status)
	}
	handle := r.value
	return &Context{
		c:      C.cf_object{driver: d.driver.c, context: handle, handle: handle, open: 1, kind: C.CF_CONTEXT},
		device: d, capability: capability, anyContext: !d.driver.mixed,
	}, nil
}

// Device is the context's device. It costs no call.
func (c *Context) Device() Device {
	if c == nil {
		return Device{}
	}
	return c.device
}

// ComputeCapability is that of the context's device. It costs no call.
func (c *Context) ComputeCapability() Version {
	if c == nil {
		return Version{}
	}
	return c.capability
}

// Handle is the CUcontext, for other CUDA libraries.
func (c *Context) Handle() uintptr {
	if c == nil {
		return 0
	}
	return uintptr(c.c.handle)
}

// CurrentDevice asks the driver for the calling thread's device, and makes the
// context current if the thread has none or another.
func (c *Context) CurrentDevice() (Device, error) {
	const action = "get the current device"
	if c == nil {
		return Device{}, failure(action, ErrClosed)
	}
	r := C.cf_context_device(&c.c, c.device.handle)
	if r.status != C.CUDA_SUCCESS {
		return Device{}, statusError(action, r.status)
	}
	return Device{c.device.driver, C.CUdevice(r.value)}, nil
}

// MakeCurrent makes the context current on the calling thread. This package
// never needs it; call it, under [runtime.LockOSThread], before another CUDA
// library that does.
func (c *Context) MakeCurrent() error {
	const action = "make the context current"
	if c == nil {
		return failure(action, ErrClosed)
	}
	return check(action, C.cf_context_bind(&c.c))
}

// Synchronize waits for the work of all streams.
func (c *Context) Synchronize() error {
	const action = "synchronize the context"
	if c == nil {
		return failure(action, ErrClosed)
	}
	return check(action, C.cf_context_synchronize(&c.c))
}

// MemoryInfo returns the device's free and total memory in bytes.
func (c *Context) MemoryInfo() (free, total int, err error) {
	const action = "get memory information"
	if c == nil {
		return 0, 0, failure(action, ErrClosed)
	}
	var f, t C.size_t
	err = check(action, C.cf_memory_info(&c.c, &f, &t))
	return int(f), int(t), err
}

// Close closes everything that was made from c, and releases the reference.
func (c *Context) Close() error {
	const action = "close the context"
	if c == nil {
		return failure(action, ErrClosed)
	}
	c.life.Lock()
	defer c.life.Unlock()
	if C.cf_retire(&c.c) == 0 {
		return failure(action, ErrClosed)
	}
	var streams, others []*resource
	for r := c.newest; r != nil; r = r.older {
		if r.c.kind == C.CF_STREAM {
			streams = append(streams, r)
		} else {
			others = append(others, r)
		}
	}
	// With the streams gone, no launch can slip in behind the freeing of its memory.
	var first error // after a sticky error, all the others would repeat it
	for _, r := range append(streams, others...) {
		first = cmp.Or(first, r.destroy(action))
	}
	return cmp.Or(first, check(action, C.cf_context_release(c.c.driver, c.device.handle)))
}

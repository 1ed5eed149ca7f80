package cudaffi

/*
#cgo noescape cf_upload
#cgo nocallback cf_upload
#cgo noescape cf_download
#cgo nocallback cf_download
#include "binding.h"
*/
import "C"

import (
	"math"
	"os"
	"runtime"
	"runtime/cgo"
	"syscall"
	"unsafe"
)

// HostBuffer is an array of T in page-locked host memory, which the device can
// copy to and from while the program goes on.
type HostBuffer[T any] struct {
	resource
	elements []T
}

// AllocHost allocates n zeroed elements of page-locked memory.
func AllocHost[T any](c *Context, n int) (*HostBuffer[T], error) {
	const action = "allocate pinned memory"
	size, err := byteSize[T](action, n)
	if err != nil {
		return nil, err
	}
	// The memory is Go's, registered with the driver, so that a slice of it
	// that outlives Close is still safe to touch. The driver locks whole pages,
	// which no two buffers may share.
	page := os.Getpagesize()
	size = (size + page - 1) / page * page
	if size > hostMemoryLimit() {
		return nil, failure(action, ErrOutOfMemory) // Go would end the process
	}
	block := make([]byte, size+page)
	block = block[-uintptr(unsafe.Pointer(&block[0]))%uintptr(page):]
	start := unsafe.Pointer(&block[0])

	pinner := new(runtime.Pinner)
	pinner.Pin(start)
	root := cgo.NewHandle(pinner) // the collector must leave it to Close, even if the context is dropped
	h := &HostBuffer[T]{elements: unsafe.Slice((*T)(start), n)}
	h.destroyed = func() {
		pinner.Unpin()
		root.Delete()
	}
	err = h.create(c, C.CF_HOST_MEMORY, action, func() C.cf_result {
		return C.cf_result{value: C.uintptr_t(uintptr(start)), status: C.cf_host_register(&c.c, cBytes(block), C.size_t(size))}
	})
	if err != nil {
		h.destroyed()
		return nil, err
	}
	return h, nil
}

// hostMemoryLimit is the machine's memory, more than which cannot be locked.
func hostMemoryLimit() int {
	var info syscall.Sysinfo_t
	if syscall.Sysinfo(&info) != nil {
		return math.MaxInt
	}
	return int(info.Totalram) * int(info.Unit)
}

// Elements is the memory itself. Leave it alone while a copy is under way.
// After Close it is an ordinary slice.
func (h *HostBuffer[T]) Elements() []T {
	if h == nil {
		return nil
	}
	return h.elements
}

// Close waits for queued work and unlocks the memory.
func (h *HostBuffer[T]) Close() error {
	const action = "free pinned memory"
	if h == nil {
		return failure(action, ErrClosed)
	}
	return h.close(action)
}

// Upload copies from, which must be as long as b, after the work queued on s.
// It returns when the copy is done.
func (b *Buffer[T]) Upload(s *Stream, from []T) error {
	const action = "copy to the device"
	if err := b.prepareCopy(action, s, len(from), nil); err != nil {
		return err
	}
	return check(action, C.cf_upload(&s.c, &b.memory.c, nil, C.CUdeviceptr(b.ptr), cBytes(from), b.size()))
}

// Download copies b into to, which must be as long, after the work queued on s.
// It returns when the copy is done.
func (b *Buffer[T]) Download(s *Stream, to []T) error {
	const action = "copy from the device"
	if err := b.prepareCopy(action, s, len(to), nil); err != nil {
		return err
	}
	return check(action, C.cf_download(&s.c, &b.memory.c, nil, cBytes(to), C.CUdeviceptr(b.ptr), b.size()))
}

// UploadAsync queues a copy of from, which must be as long as b.
func (b *Buffer[T]) UploadAsync(s *Stream, from *HostBuffer[T]) error {
	const action = "queue a copy to the device"
	if from == nil {
		return failure(action, ErrClosed)
	}
	if err := b.prepareCopy(action, s, len(from.elements), &from.resource); err != nil {
		return err
	}
	return check(action, C.cf_upload(&s.c, &b.memory.c, &from.c, C.CUdeviceptr(b.ptr), cBytes(from.elements), b.size()))
}

// DownloadAsync queues a copy of b into to, which must be as long.
func (b *Buffer[T]) DownloadAsync(s *Stream, to *HostBuffer[T]) error {
	const action = "queue a copy from the device"
	if to == nil {
		return failure(action, ErrClosed)
	}
	if err := b.prepareCopy(action, s, len(to.elements), &to.resource); err != nil {
		return err
	}
	return check(action, C.cf_download(&s.c, &b.memory.c, &to.c, cBytes(to.elements), C.CUdeviceptr(b.ptr), b.size()))
}

// CopyAsync queues a copy of from, which must be as long as b and may be on
// another device.
func (b *Buffer[T]) CopyAsync(s *Stream, from *Buffer[T]) error {
	const action = "queue a copy on the device"
	if from.missing() {
		return failure(action, ErrClosed)
	}
	if err := b.prepareCopy(action, s, from.length, from.memory); err != nil {
		return err
	}
	return check(action, C.cf_copy(&s.c, &b.memory.c, &from.memory.c, C.CUdeviceptr(b.ptr), C.CUdeviceptr(from.ptr), b.size()))
}

// ZeroAsync queues the clearing of every byte of b.
func (b *Buffer[T]) ZeroAsync(s *Stream) error {
	const action = "queue the clearing of a buffer"
	if b.missing() {
		return failure(action, ErrClosed)
	}
	if err := b.prepareCopy(action, s, b.length, b.memory); err != nil {
		return err
	}
	return check(action, C.cf_zero(&s.c, &b.memory.c, C.CUdeviceptr(b.ptr), b.size()))
}

func (b *Buffer[T]) size() C.size_t { return C.size_t(b.length * sizeOf[T]()) }

// prepareCopy checks a copy between b and length elements of other, which is
// nil for a Go slice.
func (b *Buffer[T]) prepareCopy(action string, s *Stream, length int, other *resource) error {
	if s == nil || b.missing() {
		return failure(action, ErrClosed)
	}
	if length != b.length {
		return badArgument(action, "the buffer has %d elements and the other side %d; use Slice to copy a part", b.length, length)
	}
	if other == nil {
		return s.refuseCapture(action)
	}
	if c := s.capture.Load(); c != nil {
		c.use(b.memory, other)
	}
	return nil
}

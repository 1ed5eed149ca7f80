package cudaffi

/*
#cgo noescape cf_pointer_attributes
#cgo nocallback cf_pointer_attributes
#include "binding.h"
*/
import "C"

import (
	"math"
	"reflect"
	"unsafe"
)

// DevicePtr is a raw address in CUDA's address space. Nothing checks that the
// memory behind one is still allocated.
type DevicePtr uint64

// Buffer is an array of T in device memory. T must hold no Go pointers.
type Buffer[T any] struct {
	memory *resource
	ptr    DevicePtr
	length int
	view   bool
}

// Alloc allocates n elements, whose contents are undefined.
func Alloc[T any](c *Context, n int) (*Buffer[T], error) {
	return allocate[T](c, C.CF_MEMORY, n, func(size C.size_t) C.cf_result { return C.cf_alloc(&c.c, size) })
}

// AllocAsync allocates n elements from the device's pool, in stream order: the
// work queued on s from now on may use them. Pair it with [Buffer.FreeAsync].
func AllocAsync[T any](s *Stream, n int) (*Buffer[T], error) {
	if err := s.refuseCapture("allocate in stream order"); err != nil {
		return nil, err
	}
	return allocate[T](s.ctx, C.CF_POOL_MEMORY, n, func(size C.size_t) C.cf_result { return C.cf_alloc_async(&s.c, size) })
}

func allocate[T any](c *Context, kind C.uint32_t, n int, driverCall func(C.size_t) C.cf_result) (*Buffer[T], error) {
	const action = "allocate device memory"
	size, err := byteSize[T](action, n)
	if err != nil {
		return nil, err
	}
	both := new(struct { // one heap allocation
		Buffer[T]
		resource
	})
	if err := both.create(c, kind, action, func() C.cf_result { return driverCall(C.size_t(size)) }); err != nil {
		return nil, err
	}
	both.Buffer = Buffer[T]{memory: &both.resource, ptr: DevicePtr(both.c.handle), length: n}
	return &both.Buffer, nil
}

// Len is the number of elements.
func (b *Buffer[T]) Len() int {
	if b == nil {
		return 0
	}
	return b.length
}

// Ptr is the address of the first element.
func (b *Buffer[T]) Ptr() DevicePtr {
	if b == nil {
		return 0
	}
	return b.ptr
}

// Slice returns a view of elements from to to-1, valid while b is open.
func (b *Buffer[T]) Slice(from, to int) (*Buffer[T], error) {
	const action = "slice a buffer"
	if b.missing() {
		return nil, failure(action, ErrClosed)
	}
	if from < 0 || to < from || to > b.length {
		return nil, badArgument(action, "[%d:%d] of %d elements", from, to, b.length)
	}
	return &Buffer[T]{memory: b.memory, ptr: b.ptr + DevicePtr(from*sizeOf[T]()), length: to - from, view: true}, nil
}

// Close waits for the context's queued work and frees the memory. During a
// [Stream.Capture] it returns at once, and the end of the capture does both.
// It must not race with a launch that takes the buffer, whose kernel might then
// find it freed.
func (b *Buffer[T]) Close() error {
	const action = "free device memory"
	if err := b.checkOwner(action); err != nil {
		return err
	}
	return b.memory.ctx.device.driver.frees.closeMemory(b.memory, action)
}

// FreeAsync closes the buffer now, and frees the memory once the work queued on
// s has run.
func (b *Buffer[T]) FreeAsync(s *Stream) error {
	const action = "free in stream order"
	if err := b.checkOwner(action); err != nil {
		return err
	}
	if err := s.refuseCapture(action); err != nil {
		return err
	}
	if b.memory.c.kind != C.CF_POOL_MEMORY {
		return badArgument(action, "the buffer is not from AllocAsync; use Close")
	}
	b.memory.ctx.life.RLock()
	defer b.memory.ctx.life.RUnlock()
	status := C.cf_free_async(&s.c, &b.memory.c)
	if !b.memory.isOpen() {
		b.memory.unlink()
	}
	return check(action, status)
}

func (b *Buffer[T]) missing() bool { return b == nil || b.memory == nil }

func (b *Buffer[T]) checkOwner(action string) error {
	if b.missing() {
		return failure(action, ErrClosed)
	}
	if b.view {
		return badArgument(action, "this is a view; close the buffer or module that it came from")
	}
	return nil
}

func sizeOf[T any]() int { return int(unsafe.Sizeof(*new(T))) }

// byteSize is the size of n elements, if such an array can live outside Go's view.
func byteSize[T any](action string, n int) (int, error) {
	size := sizeOf[T]()
	if size == 0 || holdsPointers[T]() {
		return 0, badArgument(action, "an element of type %v is empty or holds Go pointers", reflect.TypeFor[T]())
	}
	if n < 1 || n > math.MaxInt/2/size {
		return 0, badArgument(action, "%d elements", n)
	}
	return n * size, nil
}

// holdsPointers reads what the collector knows of T: the second word of a
// type's descriptor counts its bytes that may hold pointers. Walking the fields
// with reflect would cost a launch more than the rest of the binding does.
func holdsPointers[T any]() bool {
	type descriptor struct{ size, pointerBytes uintptr }
	t := reflect.TypeFor[T]()
	return (*[2]*descriptor)(unsafe.Pointer(&t))[1].pointerBytes != 0
}

// MemoryType says where ptr points. The error is [ErrInvalidValue] for an
// address that CUDA does not know.
func (c *Context) MemoryType(ptr DevicePtr) (MemoryType, error) {
	const action = "get a pointer attribute"
	if c == nil {
		return 0, failure(action, ErrClosed)
	}
	r := C.cf_memory_type(&c.c, C.CUdeviceptr(ptr))
	return MemoryType(r.value), check(action, r.status)
}

// PointerInfo describes the allocation that holds an address.
type PointerInfo struct {
	Type   MemoryType // 0 if CUDA does not know the address
	Device int        // the ordinal of the device that it was allocated for
	Start  DevicePtr
	Size   int // in bytes
}

// PointerInfo describes the allocation that holds ptr.
func (c *Context) PointerInfo(ptr DevicePtr) (PointerInfo, error) {
	const action = "get pointer attributes"
	if c == nil {
		return PointerInfo{}, failure(action, ErrClosed)
	}
	var info C.cf_pointer_info
	err := check(action, C.cf_pointer_attributes(&c.c, C.CUdeviceptr(ptr), &info))
	return PointerInfo{MemoryType(info.memory), int(info.device), DevicePtr(info.start), int(info.size)}, err
}

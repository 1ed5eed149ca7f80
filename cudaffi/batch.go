package cudaffi

// #include "binding.h"
import "C"

import (
	"fmt"
	"slices"
	"unsafe"
)

// Batch is a list of launches, checked and packed once, that
// [Stream.LaunchBatch] queues in one crossing into C. A batch of one is a
// prepared launch.
//
// The zero value is empty. Goroutines may launch a batch at the same time, but
// not while it is being changed.
type Batch struct {
	launches  []C.cf_launch
	functions []*Function
	listed    []C.cf_parameter
	buffer    []byte
	uses      dependencies
}

// Add appends a launch, with the values that args have now. On an error the
// batch is as it was.
func (b *Batch) Add(f *Function, config Config, args ...Arg) error {
	if b == nil {
		return failure("add to a batch", ErrClosed)
	}
	if !f.takes(args) || !config.valid() {
		return f.launchError(config, len(args))
	}
	if len(b.functions) > 0 && !f.module.sharesContext(b.functions[0].module) {
		return badArgument("launch "+f.name, "the kernel is on another device than the rest of the batch")
	}
	start := (len(b.buffer) + 7) &^ 7
	buffer := slices.Grow(b.buffer, 7+f.room)[:start+f.room]
	if !f.packScalars(buffer[start:], args) {
		if err := f.packRest(buffer[start:], args, nil); err != nil {
			return err
		}
	}
	launch := f.launch
	launch.start = C.size_t(start)
	config.fill(&launch)
	b.launches, b.functions, b.buffer = append(b.launches, launch), append(b.functions, f), buffer
	b.listed = append(b.listed, f.parameters[:launch.listed]...)
	b.uses.addLaunch(f, args)
	return nil
}

// Len is the number of launches.
func (b *Batch) Len() int {
	if b == nil {
		return 0
	}
	return len(b.launches)
}

// Reset empties the batch and keeps its memory for the next launches.
func (b *Batch) Reset() {
	if b == nil {
		return
	}
	b.launches, b.functions, b.listed, b.buffer = b.launches[:0], b.functions[:0], b.listed[:0], b.buffer[:0]
	b.uses.reset()
}

// LaunchBatch queues the batch's launches in order. If one fails, those before
// it are queued and the rest are not; the error says which it was.
func (s *Stream) LaunchBatch(b *Batch) error {
	const action = "launch a batch"
	if b == nil || s == nil || !s.isOpen() {
		return failure(action, ErrClosed)
	}
	if b.Len() == 0 {
		return nil
	}
	if !b.functions[0].module.sharesContext(&s.resource) {
		return badArgument(action, "its kernels are on another device than the stream")
	}
	code := &s.ctx.device.driver.code
	code.RLock()
	defer code.RUnlock()
	if err := b.uses.check(action); err != nil {
		return err
	}
	if c := s.capture.Load(); c != nil {
		c.use(b.uses.list...)
	}
	r := C.cf_launch_all(&s.c, &b.launches[0], C.size_t(b.Len()), unsafe.SliceData(b.listed), cBytes(b.buffer))
	if r.status != C.CUDA_SUCCESS {
		return statusError(fmt.Sprintf("launch %s, at index %d of a batch", b.functions[r.value].name, r.value), r.status)
	}
	return nil
}

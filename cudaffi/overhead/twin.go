package overhead

/*
#cgo CFLAGS: -std=gnu11
#include <stdlib.h>
#include "twin.h"
*/
import "C"

import (
	"fmt"
	"unsafe"

	"github.com/perfbot/perfbot/cudaffi"
)

// newTwin returns a twin's state, holding the rig's own handles.
func (r *rig) newTwin() *C.twin {
	return &C.twin{
		functions: C.uintptr_t(r.driver.Functions()),
		device:    C.CUdevice(r.device.Ordinal()),
		context:   C.CUcontext(r.ctx.Handle()),
		stream:    C.CUstream(r.stream.Handle()),
		event:     C.CUevent(r.event.Handle()),
		memory:    [2]C.CUdeviceptr{C.CUdeviceptr(r.buffer.Ptr())},
	}
}

// twinLoop makes a Go function of one of the loops in twin.c.
func twinLoop(loop unsafe.Pointer, t *C.twin) func(int) error {
	return func(calls int) error {
		status := C.twin_run((*C.twin_loop)(loop), t, C.long(calls))
		switch {
		case status == 0:
			return nil
		case t.nvrtc != 0:
			return fmt.Errorf("in the twin: %w", cudaffi.CompilerStatus(status))
		}
		return fmt.Errorf("in the twin: %w", cudaffi.Status(status))
	}
}

// withTwin pairs run with a twin that needs only the rig's handles.
func (r *rig) withTwin(loop unsafe.Pointer, run func(int) error) (loops, error) {
	return loops{run: run, twin: twinLoop(loop, r.newTwin())}, nil
}

// twinKernel copies a launch into C memory, with one argument for each value.
func twinKernel[T any](f *cudaffi.Function, config cudaffi.Config, values ...T) C.twin_kernel {
	k := C.twin_kernel{function: C.CUfunction(f.Handle()), blocks: C.uint(config.Grid.X), threads: C.uint(config.Block.X)}
	if len(values) == 0 {
		return k
	}
	copied, table := cArray[T](len(values)), cArray[unsafe.Pointer](len(values))
	for i := range values {
		copied[i], table[i] = values[i], unsafe.Pointer(&copied[i])
	}
	k.arguments = &table[0]
	return k
}

func cArray[T any](n int) []T {
	return unsafe.Slice((*T)(C.calloc(C.size_t(n), C.size_t(unsafe.Sizeof(*new(T))))), n)
}

package cudaffi_test

import (
	"testing"

	"github.com/perfbot/perfbot/cudaffi"
)

// cuda.h says only that cuMemFree "may" synchronize.
func TestBufferCloseSynchronizesBeforeFreeing(t *testing.T) {
	r := onFake(t)
	buffer := must(cudaffi.Alloc[byte](r.ctx, 1))
	r.inject("cuCtxSynchronize", 0, cudaffi.ErrIllegalState)
	r.fails(cudaffi.ErrIllegalState, buffer.Close())
	r.ok(errorOf(r.ctx.MemoryType(buffer.Ptr())))
}

func TestBufferCloseDuringCaptureDefersFree(t *testing.T) {
	onBoth(t, func(r rig) {
		buffer, target := must(cudaffi.Alloc[byte](r.ctx, 4<<20)), must(cudaffi.Alloc[byte](r.ctx, 1))
		graph := must(r.stream.Capture(func() error {
			r.ok(buffer.Close(), errorOf(r.ctx.MemoryType(buffer.Ptr())))
			r.fails(cudaffi.ErrClosed, buffer.Close())
			return target.ZeroAsync(r.stream)
		}))
		r.fails(cudaffi.ErrInvalidValue, errorOf(r.ctx.MemoryType(buffer.Ptr())))
		r.fails(cudaffi.ErrClosed, buffer.Close())
		r.ok(r.stream.LaunchGraph(graph), r.stream.Synchronize())
	})
}

package cudaffi_test

import (
	"io"
	"testing"

	"github.com/perfbot/perfbot/cudaffi"
)

func TestCaptureAcrossStreamsAndThreads(t *testing.T) {
	onBoth(t, func(r rig) {
		f, side, fork, join := r.echo(4), must(r.ctx.NewStream()), must(r.ctx.NewEvent()), must(r.ctx.NewEvent())
		first, second := must(cudaffi.Alloc[int32](r.ctx, 1)), must(cudaffi.Alloc[int32](r.ctx, 1))
		r.ok(second.Upload(r.stream, []int32{-1}))
		graph := must(r.stream.Capture(func() error {
			onNewThreads(func() { r.fails(nil, r.stream.Launch(f, one, first.Arg(), cudaffi.Scalar(int32(5)))) })
			r.ok(fork.Record(r.stream), side.Wait(fork), second.CopyAsync(side, first), join.Record(side))
			r.fails(cudaffi.ErrStreamCaptureUnsupported, second.Upload(side, []int32{0}), errorOf(cudaffi.AllocAsync[byte](r.stream, 1)))
			r.fails(cudaffi.ErrIllegalState, errorOf(r.stream.Capture(func() error { return nil })))
			return r.stream.Wait(join)
		}))
		r.equal(download(r, second), "[-1]")
		r.ok(second.Upload(side, []int32{-2}), r.stream.LaunchGraph(graph))
		r.equal(download(r, second), "[5]")

		r.ok(second.Close()) // only the side stream used it
		r.fails(cudaffi.ErrClosed, r.stream.LaunchGraph(graph))
	})
}

func TestFailedCaptureLeavesTheStreamUsable(t *testing.T) {
	onBoth(t, func(r rig) {
		r.fails(io.EOF, errorOf(r.stream.Capture(func() error { return io.EOF })))
		r.fails(cudaffi.ErrStreamCaptureUnsupported, errorOf(r.stream.Capture(r.stream.Synchronize)))
		func() {
			defer func() { r.equal(recover(), "in queue") }()
			must(r.stream.Capture(func() error { panic("in queue") }))
		}()
		r.ok(must(cudaffi.Alloc[byte](r.ctx, 1)).Upload(r.stream, []byte{1}))
	})
}

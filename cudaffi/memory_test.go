package cudaffi_test

import (
	"math"
	"math/rand/v2"
	"runtime"
	"testing"
	"unsafe"

	"github.com/perfbot/perfbot/cudaffi"
)

// Random copies between parts of a buffer must do what they do to a slice.
func TestCopiesFollowAModel(t *testing.T) {
	onBoth(t, func(r rig) {
		type element struct {
			a int16
			b [2]uint16
		}
		const n = 100
		random := rand.New(rand.NewPCG(1, 2))
		buffer, spare, model := must(cudaffi.Alloc[element](r.ctx, n)), must(cudaffi.AllocAsync[element](r.stream, n)), make([]element, n)
		r.ok(buffer.ZeroAsync(r.stream))
		for step := range 100 {
			from := random.IntN(n + 1)
			to := from + random.IntN(n+1-from)
			part, data := must(buffer.Slice(from, to)), make([]element, to-from)
			for i := range data {
				data[i] = element{int16(step), [2]uint16{uint16(i), 7}}
			}
			switch random.IntN(3) {
			case 0:
				r.ok(part.Upload(r.stream, data))
			case 1:
				staging := must(spare.Slice(0, to-from))
				r.ok(staging.Upload(r.stream, data), part.CopyAsync(r.stream, staging))
			case 2:
				clear(data)
				r.ok(part.ZeroAsync(r.stream))
			}
			copy(model[from:], data)
			r.equal(download(r, buffer), model)
		}
		r.ok(spare.FreeAsync(r.stream), buffer.Close())
	})
}

func TestPinnedMemory(t *testing.T) {
	onBoth(t, func(r rig) {
		in, out, device := must(cudaffi.AllocHost[int](r.ctx, 3)), must(cudaffi.AllocHost[int](r.ctx, 3)), must(cudaffi.Alloc[int](r.ctx, 3))
		copy(in.Elements(), []int{1, 2, 3})
		runtime.GC()
		r.equal(must(r.ctx.MemoryType(cudaffi.DevicePtr(uintptr(unsafe.Pointer(&in.Elements()[0]))))), cudaffi.HostMemory)
		r.ok(device.UploadAsync(r.stream, in), device.DownloadAsync(r.stream, out), out.Close())
		runtime.GC()
		r.equal(out.Elements(), "[1 2 3]")
		r.fails(cudaffi.ErrClosed, device.DownloadAsync(r.stream, out))
	})
}

func TestPointerAttributes(t *testing.T) {
	onBoth(t, func(r rig) {
		buffer := must(cudaffi.Alloc[float32](r.ctx, 256))
		r.equal(must(r.ctx.MemoryType(buffer.Ptr())), cudaffi.DeviceMemory)
		r.equal(must(r.ctx.PointerInfo(buffer.Ptr()+100)), cudaffi.PointerInfo{Type: cudaffi.DeviceMemory, Start: buffer.Ptr(), Size: 1024})
		r.equal(must(r.ctx.PointerInfo(64)).Type, 0)
		r.fails(cudaffi.ErrInvalidValue, errorOf(r.ctx.MemoryType(64)))
	})
}

func TestBadSizesAreErrors(t *testing.T) {
	onBoth(t, func(r rig) {
		b, host := must(cudaffi.Alloc[int32](r.ctx, 4)), must(cudaffi.AllocHost[int32](r.ctx, 5))
		view := must(b.Slice(1, 3))
		r.fails(cudaffi.ErrArgument,
			b.Upload(r.stream, make([]int32, 3)), b.Upload(r.stream, make([]int32, 5)), b.Download(r.stream, nil),
			b.UploadAsync(r.stream, host), b.DownloadAsync(r.stream, host), b.CopyAsync(r.stream, view),
			errorOf(b.Slice(-1, 2)), errorOf(b.Slice(3, 2)), errorOf(view.Slice(0, 3)), view.Close(), b.FreeAsync(r.stream),
			errorOf(cudaffi.Alloc[int32](r.ctx, 0)), errorOf(cudaffi.Alloc[int32](r.ctx, -1)), errorOf(cudaffi.Alloc[int32](r.ctx, math.MaxInt/2)),
			errorOf(cudaffi.Alloc[struct{}](r.ctx, 1)), errorOf(cudaffi.Alloc[string](r.ctx, 1)),
			errorOf(cudaffi.AllocHost[[2]struct{ p *int }](r.ctx, 1)))
		r.fails(cudaffi.ErrOutOfMemory, errorOf(cudaffi.Alloc[byte](r.ctx, 1<<45)), errorOf(cudaffi.AllocHost[byte](r.ctx, 1<<50)))
	})
}

func TestGlobal(t *testing.T) {
	onBoth(t, func(r rig) {
		module := must(r.ctx.LoadModule([]byte(ptxHeader + ".visible .global .align 4 .b8 table[12];\n")))
		table := must(cudaffi.Global[int32](module, "table"))
		r.ok(table.Upload(r.stream, []int32{4, 5, 6}))
		r.equal(download(r, table), "[4 5 6]")
		r.fails(cudaffi.ErrArgument, errorOf(cudaffi.Global[int64](module, "table")), table.Close())
		r.fails(cudaffi.ErrNotFound, errorOf(cudaffi.Global[int32](module, "chair")), errorOf(cudaffi.Global[int32](module, "table\x00")))
		r.ok(module.Close())
		r.fails(cudaffi.ErrClosed, table.ZeroAsync(r.stream))
	})
}

package cudaffi_test

import (
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/perfbot/perfbot/cudaffi"
	"github.com/perfbot/perfbot/cudaffi/internal/fakedriver"
)

type array struct {
	cudaffi.ArrayDescriptor
	reads int
}

func (a *array) CUDAArrayInterface() cudaffi.ArrayDescriptor {
	a.reads++
	return a.ArrayDescriptor
}

// randomArg returns an argument of any kind, and the value that a kernel must see.
func randomArg(random *rand.Rand, buffer *cudaffi.Buffer[byte]) (cudaffi.Arg, any) {
	switch n := random.Uint64(); random.IntN(9) {
	case 0:
		return cudaffi.Scalar(n%2 == 0), n%2 == 0
	case 1:
		return cudaffi.Scalar(int16(n)), int16(n)
	case 2:
		return cudaffi.Scalar(float32(n)), float32(n)
	case 3:
		return cudaffi.Scalar(float64(n)), float64(n)
	case 4:
		return cudaffi.Scalar(cudaffi.DevicePtr(n)), n
	case 5:
		v := [3]byte{byte(n), 2, 3}
		return cudaffi.Value(&v), v
	case 6:
		v := struct{ A, B, C, D, E int32 }{A: int32(n), E: -1}
		return cudaffi.Value(&v), v
	case 7:
		return buffer.Arg(), buffer.Ptr()
	default:
		view := must(buffer.Slice(3, 4))
		return view.Arg(), buffer.Ptr() + 3
	}
}

func TestKernelSeesExactlyItsArguments(t *testing.T) {
	test := func(r rig) {
		random, buffer := rand.New(rand.NewPCG(3, 4)), must(cudaffi.Alloc[byte](r.ctx, 8))
		for _, count := range []int{1, 2, 5, 16, 25, 31, 32, 63, 64, 130} {
			args, sizes, want := make([]cudaffi.Arg, 1), []int(nil), []byte(nil)
			for range count {
				arg, value := randomArg(random, buffer)
				args, sizes, want = append(args, arg), append(sizes, binary.Size(value)), must(binary.Append(want, binary.NativeEndian, value))
			}
			f := must(r.echoModule(sizes...).DeclareFunction("echo", append([]int{8}, sizes...)...))
			out := must(cudaffi.Alloc[byte](r.ctx, len(want)))
			args[0] = out.Arg()
			var batch cudaffi.Batch
			r.ok(batch.Add(f, one, args...), batch.Add(f, one, args...))
			direct := func() error { return r.stream.Launch(f, one, args...) }
			graph := must(r.stream.Capture(direct))
			for _, launch := range []func() error{
				direct, func() error { return r.stream.LaunchBatch(&batch) }, func() error { return r.stream.LaunchGraph(graph) },
			} {
				r.ok(out.ZeroAsync(r.stream), launch())
				r.equal(download(r, out), want)
			}
		}
	}
	onBoth(t, test)
	t.Run("CUDA 12.0", func(t *testing.T) { test(onFake(t, fakedriver.CUDA120)) })
}

func TestBadLaunchesAreErrors(t *testing.T) {
	onBoth(t, func(r rig) {
		module := r.echoModule(4)
		f, out, four := must(module.Function("echo")), must(cudaffi.Alloc[byte](r.ctx, 4)).Arg(), cudaffi.Scalar(int32(1))
		r.equal(r.stream.Launch(f, one, out, cudaffi.Scalar(1)), "cudaffi: launch echo: argument 1: invalid argument: it has 8 bytes and the parameter 4")
		r.fails(cudaffi.ErrArgument, r.stream.Launch(f, one), r.stream.Launch(f, one, out), r.stream.Launch(f, one, out, four, four),
			r.stream.Launch(f, one, out, cudaffi.Arg{}), r.stream.Launch(f, one, out, cudaffi.Value(new([5]byte))),
			errorOf(module.DeclareFunction("echo", 8)), errorOf(module.DeclareFunction("echo", 8, 8)), errorOf(module.DeclareFunction("echo", 8, -4)))
		for _, bad := range []cudaffi.Config{
			{}, {Grid: one.Grid}, {Grid: cudaffi.Dim{X: 1<<32 + 1}, Block: one.Block},
			{Grid: cudaffi.Dim{X: 1, Y: -1}, Block: one.Block}, {Grid: one.Grid, Block: one.Block, SharedBytes: -1},
		} {
			r.fails(cudaffi.ErrArgument, r.stream.Launch(f, bad, out, four))
		}
		r.fails(cudaffi.ErrInvalidValue, r.stream.Launch(f, cudaffi.Config{Grid: one.Grid, Block: cudaffi.Dim{X: 64, Y: 64}}, out, four))
		r.fails(cudaffi.ErrNotFound, errorOf(module.Function("other")), errorOf(module.Function("echo\x00")))
		r.ok(r.stream.Launch(must(module.DeclareFunction("echo", 8, 4)), one, out, four), r.stream.Synchronize())
	})
}

func TestModules(t *testing.T) {
	onBoth(t, func(r rig) {
		_, err := r.ctx.LoadModule([]byte(ptxHeader[13:] + "nonsense"))
		r.equal(errors.Is(err, cudaffi.ErrInvalidPTX) || errors.Is(err, cudaffi.ErrInvalidImage), true)
		for _, short := range []string{"", "\x7fELF", "\x7fELF" + strings.Repeat("\x01", 99), "\x50\xed\x55\xba" + strings.Repeat("\xff", 12)} {
			r.fails(cudaffi.ErrArgument, errorOf(r.ctx.LoadModule([]byte(short))))
		}
		text := []byte("\ufeff" + strings.ReplaceAll(ptxHeader, "\n", "\r\n") + ".visible .entry k() { ret; }beyond the slice")
		f := must(must(r.ctx.LoadModule(text[:len(text)-16])).Function("k"))
		r.equal(string(text[len(text)-16:]), "beyond the slice")
		r.ok(f.SetAttribute(cudaffi.FunctionMaxDynamicSharedBytes, 60_000))
		r.equal(must(f.Attribute(cudaffi.FunctionMaxDynamicSharedBytes)), 60_000)
		r.ok(r.stream.Launch(f, cudaffi.Config{Grid: one.Grid, Block: one.Block, SharedBytes: 60_000}), r.stream.Synchronize())
	})
}

func TestCUDA120Driver(t *testing.T) {
	r := onFake(t, fakedriver.CUDA120)
	module, out := r.echoModule(2), must(cudaffi.Alloc[int16](r.ctx, 1))
	r.fails(cudaffi.ErrNotSupported, errorOf(module.Function("echo")), r.ctx.EncodeIm2colWide(new(cudaffi.TensorMap), &cudaffi.Im2colWide{Tensor: images(0)}))
	f := must(module.DeclareFunction("echo", 8, 2))
	r.fails(cudaffi.ErrArgument, r.stream.Launch(f, one, out.Arg()))
	r.ok(r.stream.Launch(f, one, out.Arg(), cudaffi.Scalar(int16(-9))))
	r.equal(download(r, out), "[-9]")
}

func TestBatch(t *testing.T) {
	onBoth(t, func(r rig) {
		f, out := r.echo(4), must(cudaffi.Alloc[int32](r.ctx, 3))
		var batch cudaffi.Batch
		r.ok(r.stream.LaunchBatch(&batch), out.ZeroAsync(r.stream))
		value := int32(0)
		for i, threads := range []int{1, 2000, 1} {
			value++
			r.fails(cudaffi.ErrArgument, batch.Add(f, one, out.Arg(), out.Arg()), batch.Add(f, one, cudaffi.Foreign(&array{}), cudaffi.Value(&value)))
			r.ok(batch.Add(f, cudaffi.Config{Grid: one.Grid, Block: cudaffi.Dim{X: threads}}, must(out.Slice(i, 3)).Arg(), cudaffi.Value(&value)))
		}
		r.equal(r.stream.LaunchBatch(&batch), "cudaffi: launch echo, at index 1 of a batch: CUDA_ERROR_INVALID_VALUE (1)")
		r.equal(download(r, out), "[1 0 0]")

		batch.Reset()
		for i := range 3 {
			r.ok(batch.Add(f, one, must(out.Slice(i, 3)).Arg(), cudaffi.Scalar(int32(7+i))))
		}
		r.ok(r.stream.LaunchBatch(&batch))
		r.equal(download(r, out), "[7 8 9]")
	})
}

func TestForeignArrays(t *testing.T) {
	onBoth(t, func(r rig) {
		f, out, producer := r.echo(8), must(cudaffi.Alloc[cudaffi.DevicePtr](r.ctx, 1)), must(r.ctx.NewStream())
		a := &array{}
		args := []cudaffi.Arg{out.Arg(), cudaffi.Foreign(a)}
		for i, d := range []cudaffi.ArrayDescriptor{
			{Shape: []int{0}},
			{Data: 16, Shape: []int{4}, Stream: 1},
			{Data: 32, Shape: []int{2, 1, 3}, Strides: []int{12, 999, 4}, TypeStr: "<f4", Stream: producer.Handle(), Version: 3},
		} {
			a.ArrayDescriptor = d
			r.ok(r.stream.Launch(f, one, args...))
			r.equal([]any{download(r, out)[0], a.reads}, []any{d.Data, i + 1})
		}
		for _, a.ArrayDescriptor = range []cudaffi.ArrayDescriptor{
			{Shape: []int{1}}, {Data: 16, Version: 4}, {Data: 16, Mask: a}, {Data: 16, Stream: 2},
			{Data: 16, Shape: []int{-4}}, {Shape: []int{0, -1}}, {Data: 16, Shape: []int{-4}, Strides: []int{4}, TypeStr: "<f4"},
			{Data: 16, Shape: []int{2, 3}, Strides: []int{4, 8}, TypeStr: "<f4"},
			{Data: 16, Shape: []int{2, 3}, Strides: []int{4}, TypeStr: "<f4"}, {Data: 16, Shape: []int{2}, Strides: []int{4}},
		} {
			r.fails(cudaffi.ErrArgument, r.stream.Launch(f, one, args...))
		}
	})
}

func TestLaunchWaitsForAForeignArraysStream(t *testing.T) {
	r := onFake(t)
	f, producer := r.echo(8), must(r.ctx.NewStream())
	a := &array{Data: must(cudaffi.Alloc[byte](r.ctx, 8)).Ptr(), Stream: r.stream.Handle()}
	r.inject("cuStreamWaitEvent", 1, cudaffi.ErrUnknown)
	launch := func() error { return r.stream.Launch(f, one, cudaffi.Foreign(a), cudaffi.Foreign(a)) }
	r.ok(launch()) // its own stream: no wait
	a.Stream = producer.Handle()
	r.ok(launch()) // one wait for both arguments
	r.fails(cudaffi.ErrUnknown, launch())
}

// The arguments are built inside each call, as a program would.
func TestHotCallsDoNotAllocate(t *testing.T) {
	r := newRig(t, cudaffi.NullDriver(), 0)
	module, buffer, event := must(r.ctx.LoadModule([]byte(ptxHeader))), must(cudaffi.Alloc[int](r.ctx, 1)), must(r.ctx.NewEvent())
	mixed, wide := must(module.DeclareFunction("k", 4, 8, 8, 128, 16)), must(module.DeclareFunction("k", slices.Repeat([]int{8}, 512)...))
	foreign := &array{Data: 16, Shape: []int{2}, Strides: []int{4}, TypeStr: "<f4", Stream: 1}
	many := slices.Repeat([]cudaffi.Arg{cudaffi.Foreign(foreign)}, 512)
	graph := must(r.stream.Capture(func() error { return nil }))
	var batch cudaffi.Batch
	for name, call := range map[string]func() error{
		"current device": func() error { return errorOf(r.ctx.CurrentDevice()) },
		"capability":     func() error { return errorOf(r.ctx.Device().ComputeCapability()) },
		"pointer":        func() error { return errors.Join(errorOf(r.ctx.MemoryType(0)), errorOf(r.ctx.PointerInfo(0))) },
		"event":          func() error { return event.Record(r.stream) },
		"copy": func() error {
			return errors.Join(buffer.Upload(r.stream, []int{1}), buffer.Download(r.stream, make([]int, 1)))
		},
		"512 arguments": func() error { return r.stream.Launch(wide, one, many...) },
		"graph":         func() error { return r.stream.LaunchGraph(graph) },
		"encode and launch": func() error {
			var m cudaffi.TensorMap
			tiled, pair := cudaffi.Tiled{Dims: []uint64{8, 8}, Strides: []uint64{16}, Box: []uint32{8, 8}}, [2]int{1, 2}
			return errors.Join(r.ctx.EncodeTiled(&m, &tiled),
				r.stream.Launch(mixed, one, cudaffi.Scalar(float32(1)), buffer.Arg(), cudaffi.Foreign(foreign), cudaffi.Value(&m), cudaffi.Value(&pair)))
		},
		"refilled batch": func() error {
			batch.Reset()
			return errors.Join(batch.Add(mixed, one, cudaffi.Scalar(int32(1)), buffer.Arg(), buffer.Arg(), cudaffi.Value(new(cudaffi.TensorMap)), cudaffi.Value(new([2]int))),
				r.stream.LaunchBatch(&batch))
		},
	} {
		if n := testing.AllocsPerRun(200, func() { r.ok(call()) }); n != 0 {
			t.Errorf("%s: %v allocations", name, n)
		}
	}
}

package cudaffi_test

import (
	"os"
	"testing"

	"github.com/perfbot/perfbot/cudaffi"
	"github.com/perfbot/perfbot/cudaffi/internal/fakedriver"
)

// matrix has 32 rows of 64 words, and images has 4 images of 32 pixels of 16 words.
func matrix(address cudaffi.DevicePtr) *cudaffi.Tiled {
	tensor := cudaffi.Tensor{Type: cudaffi.Uint32, Address: address, Dims: []uint64{64, 32}, Strides: []uint64{256}}
	return &cudaffi.Tiled{Tensor: tensor, Box: []uint32{16, 8}}
}

func images(address cudaffi.DevicePtr) cudaffi.Tensor {
	return cudaffi.Tensor{Type: cudaffi.Uint32, Address: address, Dims: []uint64{16, 32, 4}, Strides: []uint64{64, 2048}}
}

func pixels(address cudaffi.DevicePtr) *cudaffi.Im2col {
	return &cudaffi.Im2col{Tensor: images(address), LowerCorner: []int32{0}, UpperCorner: []int32{0}, ChannelsPerPixel: 16, PixelsPerColumn: 8}
}

func (r rig) needTensorMaps() {
	if must(r.ctx.Device().Attribute(cudaffi.TensorMapAccessSupported)) == 0 {
		r.Skip("the GPU has no tensor maps")
	}
}

func TestGPULoadsThroughTensorMaps(t *testing.T) {
	r := onGPU(t)
	r.needTensorMaps()
	words := make([]uint32, 2048)
	for i := range words {
		words[i] = uint32(i)
	}
	in, out := must(cudaffi.Alloc[uint32](r.ctx, len(words))), must(cudaffi.Alloc[uint32](r.ctx, 128))
	module := must(r.ctx.LoadModule(must(os.ReadFile("testdata/tensormap.ptx"))))
	var m cudaffi.TensorMap
	load := func(kernel string, x, y int32) []uint32 {
		r.ok(r.stream.Launch(must(module.Function(kernel)), one, cudaffi.Scalar(x), cudaffi.Value(&m), cudaffi.Scalar(y), out.Arg()))
		return download(r, out)
	}
	r.ok(in.Upload(r.stream, words), r.ctx.EncodeTiled(&m, matrix(in.Ptr())))
	var box []uint32
	for row := 3; row < 11; row++ {
		box = append(box, words[row*64+32:][:16]...)
	}
	r.equal(load("load_tile", 32, 3), box)
	r.ok(r.ctx.EncodeIm2col(&m, pixels(in.Ptr())))
	r.equal(load("load_pixels", 5, 2), words[2*512+5*16:][:128])
}

func TestTensorMapChecks(t *testing.T) {
	onBoth(t, func(r rig) {
		r.needTensorMaps()
		address := must(cudaffi.Alloc[byte](r.ctx, 8192)).Ptr()
		var misaligned struct {
			_ uint64
			m cudaffi.TensorMap
		}
		m := &misaligned.m
		r.ok(r.ctx.EncodeTiled(m, &cudaffi.Tiled{Address: address, Dims: []uint64{64}, Box: []uint32{16}}))
		before := *m
		for _, spoil := range []func(*cudaffi.Tiled){
			func(t *cudaffi.Tiled) { *t = cudaffi.Tiled{} },
			func(t *cudaffi.Tiled) { t.Strides = nil },
			func(t *cudaffi.Tiled) { t.Strides = []uint64{4, 256} },
			func(t *cudaffi.Tiled) { t.Box = t.Box[:1] },
			func(t *cudaffi.Tiled) { t.ElementStrides = []uint32{} },
			func(t *cudaffi.Tiled) {
				t.Dims, t.Strides, t.Box = make([]uint64, 6), make([]uint64, 5), make([]uint32, 6)
			},
		} {
			tiled := matrix(address)
			spoil(tiled)
			r.fails(cudaffi.ErrArgument, r.ctx.EncodeTiled(m, tiled))
		}
		r.fails(cudaffi.ErrArgument, r.ctx.EncodeIm2col(m, &cudaffi.Im2col{Tensor: images(address)}),
			r.ctx.EncodeIm2col(m, &cudaffi.Im2col{Tensor: matrix(address).Tensor}), r.ctx.EncodeIm2colWide(m, &cudaffi.Im2colWide{}))
		r.fails(cudaffi.ErrInvalidValue, r.ctx.EncodeTiled(m, matrix(address+4)))
		r.equal(*m, before)
	})
}

// The fake's map is a hash of what it was told.
func TestEveryFieldReachesTheDriver(t *testing.T) {
	r := onFake(t)
	tiled, im2col, wide := matrix(16), pixels(16), &cudaffi.Im2colWide{Tensor: images(16)}
	seen := map[[3]cudaffi.TensorMap]bool{}
	for i, change := range []func(){
		func() {}, func() { tiled.Type++ }, func() { tiled.Address += 16 }, func() { tiled.Dims[1]++ }, func() { tiled.Strides[0] += 16 },
		func() { tiled.Box[1]++ }, func() { tiled.ElementStrides = []uint32{1, 2} }, func() { tiled.Interleave++ },
		func() { tiled.Swizzle++ }, func() { tiled.L2Promotion++ }, func() { tiled.Fill++ },
		func() { im2col.LowerCorner[0]-- }, func() { im2col.UpperCorner[0]-- }, func() { im2col.ChannelsPerPixel++ }, func() { im2col.PixelsPerColumn++ },
		func() { wide.LowerCorner-- }, func() { wide.UpperCorner-- }, func() { wide.ChannelsPerPixel++ }, func() { wide.PixelsPerColumn++ }, func() { wide.Mode++ },
	} {
		change()
		var m [3]cudaffi.TensorMap
		r.ok(r.ctx.EncodeTiled(&m[0], tiled), r.ctx.EncodeIm2col(&m[1], im2col), r.ctx.EncodeIm2colWide(&m[2], wide))
		if seen[m] {
			t.Errorf("change %d did not reach the driver", i)
		}
		seen[m] = true
	}
}

func TestMapIsEncodedForItsOwnDevice(t *testing.T) {
	first := onFake(t, fakedriver.MixedDevices)
	second := newRig(t, first.driver, 1)
	onNewThreads(func() {
		var a, b cudaffi.TensorMap
		first.fails(nil, first.ctx.EncodeTiled(&a, matrix(16)), second.ctx.EncodeTiled(&b, matrix(16)))
		first.equal(a == b, false)
	})
}

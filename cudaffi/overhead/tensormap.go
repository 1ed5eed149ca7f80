package overhead

// #include "twin.h"
import "C"

import (
	"errors"

	"github.com/perfbot/perfbot/cudaffi"
	"github.com/perfbot/perfbot/runner/turns"
)

func tensorMapOperations() []operation {
	return []operation{
		{name: "tensor map encode", gpu: 110, null: 50, setup: encodeTiled},
		{name: "tensor map encode three operands", gpu: 330, null: 150, setup: encodeThree},
		{name: "tensor map encode im2col", gpu: 120, null: 50, setup: encodeIm2col},
		{name: "tensor map encode im2col wide", gpu: 120, null: 50, setup: encodeIm2colWide},
	}
}

// tensor allocates a dense tensor.
func (r *rig) tensor(element cudaffi.DataType, elementBytes uint64, dims ...uint64) (cudaffi.Tensor, error) {
	t := cudaffi.Tensor{Type: element, Dims: dims}
	if err := r.require(cudaffi.TensorMapAccessSupported, "tensor maps"); err != nil {
		return t, err
	}
	size := elementBytes
	for i, n := range dims {
		if i > 0 {
			t.Strides = append(t.Strides, size)
		}
		t.ElementStrides = append(t.ElementStrides, 1)
		size *= n
	}
	buffer, err := cudaffi.Alloc[byte](r.ctx, int(size))
	if err == nil {
		t.Address = buffer.Ptr()
	}
	return t, err
}

func twinTensor(t cudaffi.Tensor, box ...uint32) C.twin_tensor {
	c := C.twin_tensor{
		address: C.CUdeviceptr(t.Address), rank: C.uint32_t(len(t.Dims)),
		element: C.int(t.Type), swizzle: C.int(t.Swizzle), l2: C.int(t.L2Promotion),
	}
	for i := range t.Dims {
		c.dims[i], c.steps[i] = C.uint64_t(t.Dims[i]), C.uint32_t(t.ElementStrides[i])
	}
	for i, stride := range t.Strides {
		c.strides[i] = C.uint64_t(stride)
	}
	for i, n := range box {
		c.box[i] = C.uint32_t(n)
	}
	return c
}

// encodeTiled has the arguments of the tiled case in cuda-python's suite.
func encodeTiled(r *rig) (loops, error) {
	tensor, err := r.tensor(cudaffi.Float32, 4, 128, 128)
	tiled := cudaffi.Tiled{Tensor: tensor, Box: []uint32{64, 64}}
	if err != nil {
		return loops{}, err
	}
	t := r.newTwin()
	t.tensors[0] = twinTensor(tensor, tiled.Box...)
	return loops{twin: twinLoop(C.twin_tiled, t), run: func(calls int) (err error) {
		var m cudaffi.TensorMap
		for ; calls > 0 && err == nil; calls-- {
			err = r.ctx.EncodeTiled(&m, &tiled)
		}
		return err
	}}, nil
}

// encodeThree has the arguments of NVIDIA/cuda-python#659: the operands of a
// matrix product, the two inputs swizzled.
func encodeThree(r *rig) (loops, error) {
	var operands [3]cudaffi.Tiled
	t := r.newTwin()
	for i, swizzle := range []cudaffi.Swizzle{cudaffi.Swizzle128B, cudaffi.Swizzle128B, cudaffi.SwizzleNone} {
		tensor, err := r.tensor(cudaffi.Float16, 2, 512, 512)
		if err != nil {
			return loops{}, err
		}
		tensor.Swizzle, tensor.L2Promotion = swizzle, cudaffi.L2Promotion128B
		operands[i] = cudaffi.Tiled{Tensor: tensor, Box: []uint32{64, 64}}
		t.tensors[i] = twinTensor(tensor, operands[i].Box...)
	}
	return loops{twin: twinLoop(C.twin_tiled_three, t), run: func(calls int) (err error) {
		var maps [3]cudaffi.TensorMap
		for ; calls > 0 && err == nil; calls-- {
			for i := 0; i < len(maps) && err == nil; i++ {
				err = r.ctx.EncodeTiled(&maps[i], &operands[i])
			}
		}
		return err
	}}, nil
}

const im2colChannels, im2colPixels = 32, 32

// images allocates 8 images of 64 by 64 pixels, with a twin for their im2col maps.
func (r *rig) images() (cudaffi.Tensor, *C.twin, error) {
	tensor, err := r.tensor(cudaffi.Float16, 2, im2colChannels, 64, 64, 8)
	if err != nil {
		return tensor, nil, err
	}
	tensor.Swizzle = cudaffi.Swizzle64B
	t := r.newTwin()
	t.tensors[0] = twinTensor(tensor)
	t.tensors[0].channels, t.tensors[0].pixels = im2colChannels, im2colPixels
	return tensor, t, nil
}

func encodeIm2col(r *rig) (loops, error) {
	tensor, t, err := r.images()
	im2col := cudaffi.Im2col{
		Tensor: tensor, LowerCorner: []int32{0, 0}, UpperCorner: []int32{0, 0},
		ChannelsPerPixel: im2colChannels, PixelsPerColumn: im2colPixels,
	}
	return loops{twin: twinLoop(C.twin_im2col, t), run: func(calls int) (err error) {
		var m cudaffi.TensorMap
		for ; calls > 0 && err == nil; calls-- {
			err = r.ctx.EncodeIm2col(&m, &im2col)
		}
		return err
	}}, err
}

func encodeIm2colWide(r *rig) (loops, error) {
	tensor, t, err := r.images()
	if err != nil {
		return loops{}, err
	}
	wide := cudaffi.Im2colWide{Tensor: tensor, ChannelsPerPixel: im2colChannels, PixelsPerColumn: im2colPixels}
	if err = r.ctx.EncodeIm2colWide(new(cudaffi.TensorMap), &wide); errors.Is(err, cudaffi.ErrNotSupported) {
		err = turns.Skip("this driver or device has no wide im2col tensor maps")
	}
	return loops{twin: twinLoop(C.twin_im2col_wide, t), run: func(calls int) (err error) {
		var m cudaffi.TensorMap
		for ; calls > 0 && err == nil; calls-- {
			err = r.ctx.EncodeIm2colWide(&m, &wide)
		}
		return err
	}}, err
}

package cudaffi

/*
#cgo noescape cf_encode_tiled
#cgo nocallback cf_encode_tiled
#cgo noescape cf_encode_im2col
#cgo nocallback cf_encode_im2col
#cgo noescape cf_encode_im2col_wide
#cgo nocallback cf_encode_im2col_wide
#include "binding.h"
*/
import "C"

import "unsafe"

// TensorMap tells the bulk copy engine of compute capability 9.0 and later how
// to move parts of a tensor. Pass it to a kernel with [Value].
type TensorMap struct{ opaque [16]uint64 }

// Tensor is what every kind of tensor map says of the tensor in global memory.
// The first dimension is the innermost. The binding checks the slices'
// lengths; the driver checks their values, and answers [ErrInvalidValue].
type Tensor struct {
	Type DataType
	// Address must be a multiple of 16.
	Address DevicePtr
	// Dims counts the elements of each dimension. Its length, up to 5, is the rank.
	Dims []uint64
	// Strides gives the bytes between neighbours in each dimension but the
	// first, in multiples of 16.
	Strides []uint64
	// ElementStrides gives the step, 1 to 8, in each dimension; nil means 1 in all.
	ElementStrides []uint32
	Interleave     Interleave
	Swizzle        Swizzle
	L2Promotion    L2Promotion
	Fill           Fill
}

// Tiled describes a map that moves boxes.
type Tiled struct {
	Tensor
	// Box counts a box's elements, 1 to 256, in each dimension.
	Box []uint32
}

// Im2col describes a map that moves columns of pixels, for a tensor of rank 3 to 5.
type Im2col struct {
	Tensor
	// LowerCorner and UpperCorner offset the bounding box in each dimension but
	// the first and last.
	LowerCorner, UpperCorner          []int32
	ChannelsPerPixel, PixelsPerColumn uint32
}

// Im2colWide describes an im2col map that moves along the width alone. Kernels
// can use it from compute capability 10.0.
type Im2colWide struct {
	Tensor
	LowerCorner, UpperCorner          int32
	ChannelsPerPixel, PixelsPerColumn uint32
	Mode                              WideMode
}

// EncodeTiled fills m, or leaves it as it was on an error.
func (c *Context) EncodeTiled(m *TensorMap, t *Tiled) error {
	const action = "encode a tiled tensor map"
	if c == nil || m == nil || t == nil {
		return failure(action, ErrClosed)
	}
	if !t.hasShape(1) {
		return t.shapeError(action, 1)
	}
	if len(t.Box) != len(t.Dims) {
		return badArgument(action, "rank %d needs as many entries in Box, not %d", len(t.Dims), len(t.Box))
	}
	var tensor C.cf_tensor
	t.describe(&tensor, c)
	return check(action, C.cf_encode_tiled(&c.c, cWords(m.opaque[:]), &tensor, cWords(t.Dims), cWords(t.Strides), t.steps(),
		(*C.uint32_t)(&t.Box[0])))
}

// EncodeIm2col fills m, or leaves it as it was on an error.
func (c *Context) EncodeIm2col(m *TensorMap, t *Im2col) error {
	const action = "encode an im2col tensor map"
	if c == nil || m == nil || t == nil {
		return failure(action, ErrClosed)
	}
	if !t.hasShape(3) {
		return t.shapeError(action, 3)
	}
	if n := len(t.Dims) - 2; len(t.LowerCorner) != n || len(t.UpperCorner) != n {
		return badArgument(action, "rank %d needs %d entries in each corner, not %d and %d", len(t.Dims), n, len(t.LowerCorner), len(t.UpperCorner))
	}
	var tensor C.cf_tensor
	t.describe(&tensor, c)
	return check(action, C.cf_encode_im2col(&c.c, cWords(m.opaque[:]), &tensor, cWords(t.Dims), cWords(t.Strides), t.steps(),
		(*C.int)(&t.LowerCorner[0]), (*C.int)(&t.UpperCorner[0]), C.uint32_t(t.ChannelsPerPixel), C.uint32_t(t.PixelsPerColumn)))
}

// EncodeIm2colWide fills m, or leaves it as it was on an error. With a driver
// that predates this kind of map the error is [ErrNotSupported].
func (c *Context) EncodeIm2colWide(m *TensorMap, t *Im2colWide) error {
	const action = "encode a wide im2col tensor map"
	if c == nil || m == nil || t == nil {
		return failure(action, ErrClosed)
	}
	if !t.hasShape(3) {
		return t.shapeError(action, 3)
	}
	var tensor C.cf_tensor
	t.describe(&tensor, c)
	return check(action, C.cf_encode_im2col_wide(&c.c, cWords(m.opaque[:]), &tensor, cWords(t.Dims), cWords(t.Strides), t.steps(),
		C.int(t.LowerCorner), C.int(t.UpperCorner), C.uint32_t(t.ChannelsPerPixel), C.uint32_t(t.PixelsPerColumn), C.int(t.Mode)))
}

const maxRank = 5

// hasShape checks what the driver cannot: C arrays carry no length.
func (t *Tensor) hasShape(minRank int) bool {
	rank := len(t.Dims)
	return rank >= minRank && rank <= maxRank && len(t.Strides) == rank-1 &&
		(t.ElementStrides == nil || len(t.ElementStrides) == rank)
}

func (t *Tensor) shapeError(action string, minRank int) error {
	return badArgument(action, "there must be %d to %d Dims, one fewer Strides, and as many ElementStrides or nil; there are %d, %d and %d",
		minRank, maxRank, len(t.Dims), len(t.Strides), len(t.ElementStrides))
}

func (t *Tensor) describe(c *C.cf_tensor, ctx *Context) {
	c.any_context = C._Bool(ctx.anyContext)
	c.address, c.rank, c.element = C.CUdeviceptr(t.Address), C.uint32_t(len(t.Dims)), C.int(t.Type)
	c.interleave, c.swizzle, c.l2, c.fill = C.int(t.Interleave), C.int(t.Swizzle), C.int(t.L2Promotion), C.int(t.Fill)
}

func (t *Tensor) steps() *C.uint32_t { return (*C.uint32_t)(unsafe.SliceData(t.ElementStrides)) }

func cWords(words []uint64) *C.uint64_t { return (*C.uint64_t)(unsafe.SliceData(words)) }

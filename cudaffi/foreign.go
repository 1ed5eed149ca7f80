package cudaffi

// #include "binding.h"
import "C"

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"unsafe"
)

// Array is device memory that another library owns.
type Array interface {
	// CUDAArrayInterface describes the array as it is now. A launch calls it
	// exactly once for each argument.
	CUDAArrayInterface() ArrayDescriptor
}

// ArrayDescriptor has the fields of version 3 of the CUDA Array Interface.
type ArrayDescriptor struct {
	Data     DevicePtr
	ReadOnly bool // not enforced: a kernel's signature does not say what it writes
	Shape    []int
	// Strides are in bytes; nil means contiguous in C order.
	Strides []int
	// TypeStr is the element type as NumPy writes it, such as "<f4".
	TypeStr string
	// Stream is the CUstream on which work on the array may be pending: 0 for
	// none, 1 for the legacy default stream.
	Stream  uintptr
	Mask    Array
	Version int
}

// Foreign passes the address of a's data, which is read anew at each launch.
// The launch waits, on the device, for the array's stream. A kernel is told no
// strides or mask, so the array must be contiguous in C order and unmasked.
func Foreign(a Array) Arg {
	if a == nil {
		return Arg{kind: nilArg}
	}
	return Arg{ref: unsafe.Pointer(&a), size: 8, kind: foreignArg}
}

const perThreadStream = 2

// importArray reads a for a launch on s. followed is the stream that this
// launch last waited for.
func importArray(a Array, s *Stream, followed *uintptr) (DevicePtr, error) {
	if s == nil {
		return 0, fmt.Errorf("%w: a foreign array must be read at each launch, so it cannot be prepared", ErrArgument)
	}
	if v := reflect.ValueOf(a); v.Kind() == reflect.Pointer && v.IsNil() {
		return 0, ErrClosed
	}
	d := a.CUDAArrayInterface()
	if problem := d.problem(); problem != "" {
		return 0, fmt.Errorf("%w: the foreign array %s", ErrArgument, problem)
	}
	if d.Stream != 0 && d.Stream != s.Handle() && d.Stream != *followed {
		*followed = d.Stream
		return d.Data, check("wait for the array's stream", C.cf_stream_follow(&s.c, C.CUstream(d.Stream)))
	}
	return d.Data, nil
}

func (d *ArrayDescriptor) problem() string {
	switch {
	case d.Version > 3:
		return "has an interface version above 3"
	case d.Mask != nil:
		return "is masked"
	case d.Stream == perThreadStream:
		return "names the per-thread stream, which a goroutine cannot follow"
	case slices.ContainsFunc(d.Shape, func(n int) bool { return n < 0 }):
		return "has a negative size in its shape"
	case d.Strides != nil && len(d.Strides) != len(d.Shape):
		return "has not one stride for each dimension"
	case d.Data != 0 && d.Strides == nil, slices.Contains(d.Shape, 0):
		return ""
	case d.Data == 0:
		return "has elements but no address"
	}
	stride, err := strconv.Atoi(d.TypeStr[min(2, len(d.TypeStr)):])
	if err != nil {
		return fmt.Sprintf("has the unknown type %q", d.TypeStr)
	}
	for i, n := range slices.Backward(d.Shape) {
		if n != 1 && d.Strides[i] != stride {
			return "is not contiguous in C order"
		}
		stride *= n
	}
	return ""
}

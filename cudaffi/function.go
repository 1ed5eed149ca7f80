package cudaffi

/*
#cgo noescape cf_module_function
#cgo nocallback cf_module_function
#cgo noescape cf_parameters
#cgo nocallback cf_parameters
#include "binding.h"
*/
import "C"

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// maxParameterBytes is CUDA's limit on all the parameters of a kernel.
const maxParameterBytes = 32764

// Function is a kernel. It is valid while its module is open.
type Function struct {
	module     *resource
	parameters []C.cf_parameter
	// room is the bytes that packing needs. It exceeds the parameters' end,
	// since every scalar is stored as 8 bytes.
	room   int
	launch C.cf_launch // all but the shape
	name   string
}

// Function finds a kernel, and learns its parameters from the driver so that
// launches can be checked. That needs a driver of CUDA 12.4 or later; with an
// older one, use [Module.DeclareFunction].
func (m *Module) Function(name string) (*Function, error) {
	f, described, err := m.find(name)
	if err != nil {
		return nil, err
	}
	if !described {
		return nil, fmt.Errorf("%w: this driver cannot describe parameters; use DeclareFunction", failure("get the kernel "+name, ErrNotSupported))
	}
	return f.finish(true), nil
}

// DeclareFunction finds a kernel whose parameters have the given sizes in
// bytes. It works on every driver. Those before CUDA 12.4 cannot check the
// declaration, which then must be right.
func (m *Module) DeclareFunction(name string, sizes ...int) (*Function, error) {
	f, described, err := m.find(name)
	if err != nil {
		return nil, err
	}
	if described {
		actual := make([]int, len(f.parameters))
		for i, p := range f.parameters {
			actual[i] = int(p.size)
		}
		if !slices.Equal(actual, sizes) {
			return nil, badArgument("declare "+name, "its parameters have sizes %v, not %v", actual, sizes)
		}
		return f.finish(true), nil
	}
	offset, total := 0, 0
	for _, size := range sizes {
		if size < 1 || size > maxParameterBytes-total {
			return nil, badArgument("declare "+name, "a size must be positive, and all together at most %d", maxParameterBytes)
		}
		f.parameters = append(f.parameters, C.cf_parameter{offset: C.uint32_t(offset), size: C.uint32_t(size)})
		offset, total = offset+(size+7)&^7, total+size
	}
	// Sizes do not tell alignment, so an old driver has to place the arguments
	// itself. The null driver takes the path of a current one.
	return f.finish(m.ctx.device.driver == NullDriver()), nil
}

// find looks the kernel up, with its parameters if the driver can describe them.
func (m *Module) find(name string) (f *Function, described bool, err error) {
	if m == nil {
		return nil, false, failure("get the kernel "+name, ErrClosed)
	}
	if strings.ContainsRune(name, 0) {
		return nil, false, failure(fmt.Sprintf("get the kernel %q", name), ErrNotFound)
	}
	r := C.cf_module_function(&m.c, cText(name))
	if r.status != C.CUDA_SUCCESS {
		if err = statusError("get the kernel "+name, r.status); errors.Is(err, ErrNotFound) {
			err = fmt.Errorf(`%w: a C++ kernel keeps its name only if it is extern "C"`, err)
		}
		return nil, false, err
	}
	f = &Function{module: &m.resource, launch: C.cf_launch{function: r.value}, name: name}
	var list [64]C.cf_parameter
	for {
		r = C.cf_parameters(&m.c, f.launch.function, C.size_t(len(f.parameters)), &list[0], C.size_t(len(list)))
		if r.status == C.CUDA_ERROR_NOT_SUPPORTED {
			return f, false, nil
		}
		if r.status != C.CUDA_SUCCESS {
			return nil, false, statusError("get the parameters of "+name, r.status)
		}
		if f.parameters = append(f.parameters, list[:r.value]...); int(r.value) < len(list) {
			return f, true, nil
		}
	}
}

// finish settles how arguments reach the driver: packed, if the parameters'
// offsets are the kernel's own, or else listed.
func (f *Function) finish(packed bool) *Function {
	end := 0
	for _, p := range f.parameters {
		end = max(end, int(p.offset+p.size))
	}
	if f.room = end + 7; packed {
		f.launch.packed = C.size_t(end)
	} else {
		f.launch.listed = C.uint32_t(len(f.parameters))
	}
	return f
}

func (f *Function) missing() bool { return f == nil || f.module == nil }

// Handle is the CUfunction, for other CUDA libraries.
func (f *Function) Handle() uintptr {
	if f.missing() {
		return 0
	}
	return uintptr(f.launch.function)
}

// Attribute asks the driver for a property of the kernel.
func (f *Function) Attribute(attribute FunctionAttribute) (int, error) {
	const action = "get a function attribute"
	if f.missing() {
		return 0, failure(action, ErrClosed)
	}
	r := C.cf_function_attribute(&f.module.c, f.launch.function, C.int(attribute))
	return int(r.value), check(action, r.status)
}

// SetAttribute changes a property, such as [FunctionMaxDynamicSharedBytes].
func (f *Function) SetAttribute(attribute FunctionAttribute, value int32) error {
	const action = "set a function attribute"
	if f.missing() {
		return failure(action, ErrClosed)
	}
	return check(action, C.cf_function_set_attribute(&f.module.c, f.launch.function, C.int(attribute), C.int(value)))
}

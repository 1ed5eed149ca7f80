package cudaffi

/*
#cgo noescape cf_module_load
#cgo nocallback cf_module_load
#include "binding.h"
*/
import "C"

import (
	"fmt"
	"strings"
)

// Module is device code that is loaded into a context.
type Module struct{ resource }

// LoadModule loads PTX text, a cubin or a fatbin. If PTX does not compile, the
// error holds the driver's log.
func (c *Context) LoadModule(image []byte) (*Module, error) {
	const action = "load a module"
	image, err := completeImage(image)
	if err != nil {
		return nil, failure(action, err)
	}
	var log [4096]byte
	m := new(Module)
	err = m.create(c, C.CF_MODULE, action, func() C.cf_result {
		return C.cf_module_load(&c.c, cBytes(image), cBytes(log[:]), C.size_t(len(log)))
	})
	if err == nil {
		return m, nil
	}
	if text := goText(log[:]); text != "" {
		err = fmt.Errorf("%w\n%s", err, text)
	}
	return nil, err
}

// Handle is the CUmodule, for other CUDA libraries.
func (m *Module) Handle() uintptr {
	if m == nil {
		return 0
	}
	return uintptr(m.c.handle)
}

// Close unloads the module. Its functions, and the batches and graphs that use
// them, fail from then on.
func (m *Module) Close() error {
	const action = "unload the module"
	if m == nil {
		return failure(action, ErrClosed)
	}
	return m.close(action)
}

// Global returns a view of the module's __device__ or __constant__ variable.
func Global[T any](m *Module, name string) (*Buffer[T], error) {
	action := fmt.Sprintf("get the global %q", name)
	if m == nil {
		return nil, failure(action, ErrClosed)
	}
	element, err := byteSize[T](action, 1)
	if err != nil {
		return nil, err
	}
	if strings.ContainsRune(name, 0) {
		return nil, failure(action, ErrNotFound)
	}
	var size C.size_t
	r := C.cf_module_global(&m.c, cText(name), &size)
	if r.status != C.CUDA_SUCCESS {
		return nil, statusError(action, r.status)
	}
	if int(size)%element != 0 {
		return nil, badArgument(action, "its %d bytes are not a whole number of %d-byte elements", size, element)
	}
	return &Buffer[T]{memory: &m.resource, ptr: DevicePtr(r.value), length: int(size) / element, view: true}, nil
}

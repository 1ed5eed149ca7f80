package cudaffi

// #include <stdlib.h>
// #include "binding.h"
import "C"

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"unsafe"
)

// Compiler is NVRTC, which compiles CUDA C++ inside the process. It needs no GPU.
type Compiler struct {
	c       C.uintptr_t
	version Version
}

// OpenCompiler loads the newest NVRTC whose output the driver can run, from the
// library path or /usr/local/cuda. The error matches [ErrNoCompiler] if there
// is none.
func (d *Driver) OpenCompiler() (*Compiler, error) {
	if d.missing() {
		return nil, failure("load NVRTC", ErrClosed)
	}
	for major := d.version.Major; major >= 12; major-- {
		for _, folder := range []string{"", "/usr/local/cuda/lib64/"} {
			compiler, err := OpenCompilerLibrary(fmt.Sprintf("%slibnvrtc.so.%d", folder, major))
			if !errors.Is(err, os.ErrNotExist) {
				return compiler, err
			}
		}
	}
	return nil, fmt.Errorf("cudaffi: %w: add the folder of libnvrtc.so.%d to LD_LIBRARY_PATH", ErrNoCompiler, max(d.version.Major, 12))
}

// OpenCompilerLibrary loads NVRTC from the given shared library.
func OpenCompilerLibrary(library string) (*Compiler, error) {
	c, err := load(library, func(name, problem *C.char, size C.size_t) C.uintptr_t {
		return C.cf_load_nvrtc(name, problem, size)
	})
	if err != nil {
		return nil, err
	}
	var major, minor C.int
	if status := C.cf_nvrtc_version(c, &major, &minor); status != 0 {
		return nil, failure("get NVRTC's version", CompilerStatus(status))
	}
	return &Compiler{c, Version{int(major), int(minor)}}, nil
}

// Version is NVRTC's version.
func (c *Compiler) Version() Version {
	if c == nil {
		return Version{}
	}
	return c.version
}

// Functions is the address of NVRTC's entry points, a cf_nvrtc of abi.h, for C
// code that calls the same library directly.
func (c *Compiler) Functions() uintptr {
	if c == nil {
		return 0
	}
	return uintptr(c.c)
}

// Source is a program in CUDA C++.
type Source struct {
	Code string
	// Name is the file name in messages; the default is kernel.cu.
	Name string
	// Headers maps the name in an #include to the header's text.
	Headers map[string]string
	// Target is the compute capability to make a cubin for. Leave it zero to
	// name the architecture in Options, or to get PTX alone.
	Target Version
	// Options are NVRTC's, such as "--use_fast_math".
	Options []string
}

// Program is the result of a compilation. [Context.LoadModule] takes either form.
type Program struct {
	// Cubin loads without a further compilation. It is empty without a real
	// target architecture.
	Cubin []byte
	PTX   []byte
	// Log holds the warnings.
	Log string
}

// Compile compiles source. If it does not compile, the error matches
// [ErrCompilation] and holds the log.
func (c *Compiler) Compile(source Source) (*Program, error) {
	name := cmp.Or(source.Name, "kernel.cu")
	if c == nil || c.c == 0 {
		return nil, failure("compile "+name, ErrClosed)
	}
	options := slices.Clip(source.Options)
	if t := source.Target; t != (Version{}) {
		options = append(options, fmt.Sprintf("--gpu-architecture=sm_%d%d", t.Major, t.Minor))
	}
	texts := []string{strings.TrimPrefix(source.Code, "\ufeff"), name}
	headerNames := slices.Sorted(maps.Keys(source.Headers))
	for _, header := range headerNames {
		texts = append(texts, strings.TrimPrefix(source.Headers[header], "\ufeff"))
	}
	texts = append(append(texts, headerNames...), options...)
	joined := strings.Join(texts, "\x00")
	if strings.Count(joined, "\x00") != len(texts)-1 {
		return nil, badArgument("compile "+name, "a text holds a NUL byte; is it UTF-16 rather than UTF-8?")
	}

	var outputs [C.CF_OUTPUTS]C.cf_output
	status := C.cf_compile(c.c, cText(joined), C.int(len(headerNames)), C.int(len(options)), &outputs[0])
	program := &Program{
		Cubin: takeOutput(outputs[C.CF_CUBIN]),
		PTX:   bytes.TrimSuffix(takeOutput(outputs[C.CF_PTX]), []byte{0}),
		Log:   goText(takeOutput(outputs[C.CF_LOG])),
	}
	if status != 0 {
		return nil, fmt.Errorf("%w\n%s", failure("compile "+name, CompilerStatus(status)), program.Log)
	}
	return program, nil
}

func takeOutput(output C.cf_output) []byte {
	defer C.free(unsafe.Pointer(output.data))
	return bytes.Clone(unsafe.Slice((*byte)(unsafe.Pointer(output.data)), output.size))
}

// CompilerStatus is an error code of NVRTC.
type CompilerStatus int32

// NVRTC's error codes.
const (
	ErrCompilerOption   CompilerStatus = 5 // NVRTC_ERROR_INVALID_OPTION
	ErrCompilation      CompilerStatus = 6 // NVRTC_ERROR_COMPILATION
	ErrCompilerBuiltins CompilerStatus = 7 // NVRTC_ERROR_BUILTIN_OPERATION_FAILURE
)

func (s CompilerStatus) Error() string {
	switch s {
	case ErrCompilerOption:
		return "NVRTC_ERROR_INVALID_OPTION (5)"
	case ErrCompilation:
		return "NVRTC_ERROR_COMPILATION (6)"
	case ErrCompilerBuiltins:
		return "NVRTC_ERROR_BUILTIN_OPERATION_FAILURE (7): is libnvrtc-builtins beside libnvrtc?"
	}
	return fmt.Sprintf("NVRTC error %d", int32(s))
}

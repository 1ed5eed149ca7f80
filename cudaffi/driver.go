package cudaffi

/*
#cgo CFLAGS: -std=gnu11
#cgo LDFLAGS: -ldl -lpthread
#cgo noescape cf_load_driver
#cgo nocallback cf_load_driver
#include "binding.h"
*/
import "C"

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"unsafe"
)

const driverLibrary = "libcuda.so.1"

// Driver is a loaded and initialised CUDA driver. It stays loaded until the
// process ends.
type Driver struct {
	c       C.cf_driver
	version Version
	mixed   bool // its devices may differ in compute capability
	// code is held for writing to unload a module, and for reading to launch a
	// batch or graph, which may use more modules than a guard can hold.
	code  sync.RWMutex
	frees deferredFrees
}

// Version is a driver's or compiler's version, or a compute capability.
type Version struct{ Major, Minor int }

func (v Version) String() string { return fmt.Sprintf("%d.%d", v.Major, v.Minor) }

// AtLeast reports whether v is major.minor or later.
func (v Version) AtLeast(major, minor int) bool {
	return v.Major > major || v.Major == major && v.Minor >= minor
}

// Open loads the installed NVIDIA driver, once for the process. The error
// matches [ErrNoDriver] only if there is no trace of one.
func Open() (*Driver, error) { return installedDriver() }

var installedDriver = sync.OnceValues(func() (*Driver, error) {
	return openInstalled(driverLibrary, "/dev/nvidiactl", "/proc/driver/nvidia")
})

func openInstalled(library string, kernelTraces ...string) (*Driver, error) {
	driver, err := OpenLibrary(library)
	if !errors.Is(err, os.ErrNotExist) {
		return driver, err
	}
	for _, path := range kernelTraces {
		if _, statErr := os.Stat(path); !errors.Is(statErr, os.ErrNotExist) {
			return nil, fmt.Errorf("%w; %s shows that an NVIDIA driver is running, so install its library or add it to LD_LIBRARY_PATH", err, path)
		}
	}
	return nil, failure("load "+library, ErrNoDriver)
}

// OpenLibrary loads the driver from the given shared library. The error matches
// [os.ErrNotExist] if there is no such file.
func OpenLibrary(library string) (*Driver, error) {
	c, err := load(library, func(name, problem *C.char, size C.size_t) C.uintptr_t {
		return C.cf_load_driver(name, problem, size)
	})
	if err != nil {
		return nil, err
	}
	if err := check("initialise the driver", C.cf_init(c)); err != nil {
		return nil, err
	}
	r := C.cf_driver_version(c)
	if err := check("get the driver's version", r.status); err != nil {
		return nil, err
	}
	d := &Driver{c: c, version: Version{int(r.value / 1000), int(r.value % 1000 / 10)}}
	d.mixed = !d.devicesAlike()
	return d, nil
}

// NullDriver returns a driver with one device, whose functions return at once
// and compute nothing. It serves to measure the binding's own cost, so the
// binding's checks still apply. It reads no module, so [Module.Function] fails
// with [ErrNotSupported]; use [Module.DeclareFunction].
func NullDriver() *Driver { return nullDriver() }

var nullDriver = sync.OnceValue(func() *Driver { return &Driver{c: C.cf_null_driver()} })

func (d *Driver) missing() bool { return d == nil || d.c == 0 }

// Version is the newest CUDA version that the driver supports.
func (d *Driver) Version() Version {
	if d.missing() {
		return Version{}
	}
	return d.version
}

// CountCalls calls run and returns how many calls the binding made into the
// driver meanwhile, from any goroutine.
func (d *Driver) CountCalls(run func()) (calls uint64) {
	if !d.missing() {
		before := C.cf_count_calls(d.c, 1)
		defer func() { calls = uint64(C.cf_count_calls(d.c, -1) - before) }()
	}
	if run != nil {
		run()
	}
	return
}

// Functions is the address of the driver's entry points, a cf_functions of
// abi.h, for C code that calls the same driver directly.
func (d *Driver) Functions() uintptr {
	if d.missing() {
		return 0
	}
	return uintptr(C.cf_driver_functions(d.c))
}

// load runs one of the C loaders, and tells a missing library from a broken one.
func load(library string, loader func(name, problem *C.char, size C.size_t) C.uintptr_t) (C.uintptr_t, error) {
	action := "load " + library
	if library == "" || strings.ContainsRune(library, 0) {
		return 0, badArgument("load a library", "%q is not a file name", library)
	}
	problem := make([]byte, len(library)+1024)
	if table := loader(cText(library), cBytes(problem), C.size_t(len(problem))); table != 0 {
		return table, nil
	}
	// dlopen gives no error code. A missing dependency is named in place of the library.
	text := goText(problem)
	if strings.HasPrefix(text, library+": cannot open shared object file: No such file") {
		return 0, failure(action, os.ErrNotExist)
	}
	return 0, failure(action, errors.New(text))
}

// cText copies text, with a NUL after it, into Go memory that C may borrow.
func cText(text string) *C.char { return (*C.char)(unsafe.Pointer(unsafe.StringData(text + "\x00"))) }

func cBytes[T any](s []T) *C.char { return (*C.char)(unsafe.Pointer(unsafe.SliceData(s))) }

func goText(buffer []byte) string {
	text, _, _ := bytes.Cut(buffer, []byte{0})
	return string(bytes.TrimSpace(text))
}

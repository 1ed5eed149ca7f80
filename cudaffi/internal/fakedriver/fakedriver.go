// Package fakedriver builds, for tests, a strict imitation of libcuda.so.1.
//
// It has two devices, a current context for each thread, and host memory for
// device memory. Where the real driver might crash, as on a destroyed handle, it
// aborts. The one kernel that it can run is "echo", which copies its other
// parameters, end to end, to the address in its first.
package fakedriver

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// Options of [Build].
const (
	// CUDA120 leaves out what came after CUDA 12.0.
	CUDA120 = "-DCUDA_120"
	// MixedDevices gives the second device compute capability 10.0, not 9.0.
	MixedDevices = "-DMIXED_DEVICES"
	// NoTensorMaps gives the devices compute capability 8.0.
	NoTensorMaps = "-DNO_TENSOR_MAPS"
	// NoDevices makes a driver that starts and finds no GPU.
	NoDevices = "-DDEVICES=0"
	// Mismatched makes cuInit fail, as it does after a driver update.
	Mismatched = "-DINIT_STATUS=803"
	// Incomplete leaves out a function that every supported driver has.
	Incomplete = "-DcuGraphLaunch=somethingElse"
)

// GPUOnly reports whether $CUDAFFI_GPU_ONLY is set. Tests on the fake then
// skip, and tests that need a GPU fail rather than skip without one.
func GPUOnly() bool { return os.Getenv("CUDAFFI_GPU_ONLY") != "" }

var built sync.Map // options to the library's bytes

// Build returns the path of a libcuda.so.1 in a folder of its own, so that it
// shares no state with any other.
func Build(t testing.TB, options ...string) string {
	t.Helper()
	if GPUOnly() {
		t.Skip("CUDAFFI_GPU_ONLY is set")
	}
	path, key := filepath.Join(t.TempDir(), "libcuda.so.1"), strings.Join(options, " ")
	if library, ok := built.Load(key); ok {
		if err := os.WriteFile(path, library.([]byte), 0o700); err != nil {
			t.Fatal(err)
		}
		return path
	}
	source := "internal/fakedriver/testdata/driver.c"
	if _, err := os.Stat(source); err != nil {
		source = "../" + source // the test is of a package below cudaffi
	}
	gcc := exec.Command("gcc", append(options, "-std=gnu11", "-Wall", "-Werror", "-shared", "-fPIC", "-pthread", "-o", path, source)...)
	if output, err := gcc.CombinedOutput(); err != nil {
		t.Fatalf("build the fake driver: %v\n%s", err, output)
	}
	library, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	built.Store(key, library)
	return path
}

// Fault returns a module image that, once loaded, makes the driver function
// symbol succeed after more times and then fail once with status.
func Fault(symbol string, after int, status int32) []byte {
	return fmt.Appendf(nil, "fault %s %d %d", symbol, after, status)
}

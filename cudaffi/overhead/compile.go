package overhead

// #include <stdlib.h>
// #include "twin.h"
import "C"

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"time"
	"unsafe"

	"github.com/perfbot/perfbot/cudaffi"
	"github.com/perfbot/perfbot/runner/turns"
)

func compileOperations() []operation {
	return []operation{
		{name: "compile with NVRTC", gpu: 30 * time.Millisecond, setup: compileWithNVRTC, uncounted: true},
		{name: "compile PTX in the driver", gpu: 10 * time.Millisecond, setup: compilePTX, uncounted: true},
		{name: "build time of the binding", gpu: 2 * time.Second, setup: buildBinding, uncounted: true, noTwin: true, wholeReason: "it runs compilers in parallel"},
	}
}

// The sources differ at every call, in case a cache ignores the switches that
// turn it off. In CUDA C++ a comment would not reach the later stages.
func unseenCUDA() string {
	return fmt.Sprintf(`extern "C" __global__ void add(int *values, int length) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < length) values[i] += %d;
}`, 1<<30+rand.Int32N(1<<30))
}

func unseenPTX() string { return fmt.Sprintf("%s// %x\n", edgesPTX, rand.Uint64()) }

// twinOnUnseen runs the twin once for each call, on a source of its own.
func twinOnUnseen(loop unsafe.Pointer, t *C.twin, source func() string) func(int) error {
	return repeat(func() error {
		t.text = C.CString(source())
		defer C.free(unsafe.Pointer(t.text))
		return twinLoop(loop, t)(1)
	})
}

func compileWithNVRTC(r *rig) (loops, error) {
	compiler, err := r.compiler()
	if err != nil {
		return loops{}, err
	}
	target := r.ctx.ComputeCapability()
	options := []string{fmt.Sprintf("--gpu-architecture=sm_%d%d", target.Major, target.Minor)}
	if compiler.Version().AtLeast(12, 9) { // older ones have no cache, and refuse the option
		options = append(options, "--no-cache")
	}
	t := r.newTwin()
	t.nvrtc, t.option_count = C.uintptr_t(compiler.Functions()), C.int(len(options))
	for i, option := range options {
		t.options[i] = C.CString(option)
	}
	return loops{twin: twinOnUnseen(C.twin_compile, t, unseenCUDA), run: repeat(func() error {
		_, err := compiler.Compile(cudaffi.Source{Code: unseenCUDA(), Options: options})
		return err
	})}, nil
}

func compilePTX(r *rig) (loops, error) {
	return loops{
		twin: twinOnUnseen(C.twin_module_load, r.newTwin(), unseenPTX),
		run:  repeat(func() error { return r.loadAndUnload([]byte(unseenPTX())) }),
	}, nil
}

// buildBinding compiles package cudaffi, its C included, from the checkout that
// is the working directory. The standard library comes from Go's cache.
func buildBinding(*rig) (loops, error) {
	if _, err := exec.LookPath("go"); err != nil {
		return loops{}, turns.Skip("Go is not installed")
	}
	if _, err := os.Stat("cudaffi/binding.h"); err != nil {
		return loops{}, turns.Skip("the working directory is not a checkout of the binding")
	}
	return loops{run: repeat(func() error {
		// -D only affects relative imports, but it is part of the cache key.
		output, err := exec.Command("go", "build", "-trimpath", fmt.Sprintf("-gcflags=-D=%x", rand.Uint64()), "./cudaffi").CombinedOutput()
		if err != nil {
			return fmt.Errorf("go build: %w: %s", err, output)
		}
		return nil
	})}, nil
}

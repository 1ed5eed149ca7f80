package overhead

// #include "twin.h"
import "C"

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/perfbot/perfbot/cudaffi"
)

// launchOperations time the queueing of empty kernels on one thread. Only
// "launch and sync" waits for the device inside the timer.
func launchOperations() []operation {
	ops := []operation{
		launches("launch with 0 arguments", 0, pointers),
		launches("launch with 1 argument", 1, pointers),
		launches("launch with 4 arguments", 4, pointers),
		launches("launch with 16 arguments", 16, pointers),
		launches("launch with 64 arguments", 64, pointers),
		launches("launch with 256 arguments", 256, pointers),
		launches("launch with 512 arguments", 512, pointers),
		launches("launch with 512 booleans", 512, scalars(true)),
		launches("launch with 512 bytes", 512, scalars(byte(1))),
		launches("launch with 512 32-bit integers", 512, scalars(int32(1))),
		launches("launch with 512 64-bit integers", 512, scalars(int64(1))),
		launches("launch with 512 doubles", 512, scalars(1.0)),
		launches("launch with a 2048-byte struct", 1, values[struct{ bytes [2048]byte }]),
		launches("launch with a tensor map", 1, values[cudaffi.TensorMap]),
	}
	// Numba's benchmarks pass 4 arrays, and numba-cuda's 26.
	for _, count := range []int{4, 26} {
		ops = append(ops,
			launches(fmt.Sprintf("launch with %d own arrays", count), count, ownArrays),
			launches(fmt.Sprintf("launch with %d foreign arrays", count), count, foreignArrays))
	}
	return append(ops,
		operation{name: "prepared launch with 16 arguments", gpu: 4000, null: 50, setup: batched(1, 16)},
		operation{name: "prepared launch with 512 arguments", gpu: 8000, null: 250, setup: batched(1, 512)},
		operation{name: "batch of 100 launches with 16 arguments", gpu: 400_000, null: 1200, setup: batched(100, 16)},
		operation{name: "launch and sync", gpu: 10_000, null: 80, setup: launchAndSync},
		operation{name: "graph replay of 100 launches", gpu: 60_000, null: 50, setup: graphReplay},
	)
}

var oneThread = cudaffi.Config{Grid: cudaffi.Dim{X: 1}, Block: cudaffi.Dim{X: 1}}

// emptyKernel is the PTX of a kernel, "empty", with count parameters of size bytes.
func emptyKernel(count, size int) string {
	parameters := make([]string, count)
	for i := range parameters {
		if size <= 8 {
			parameters[i] = fmt.Sprintf(".param .u%d p%d", 8*size, i)
		} else {
			parameters[i] = fmt.Sprintf(".param .align 64 .b8 p%d[%d]", i, size)
		}
	}
	return ".version 7.0\n.target sm_50\n.address_size 64\n.visible .entry empty(" + strings.Join(parameters, ", ") + ") { ret; }\n"
}

// launch is a kernel with its arguments, for Go and for C.
type launch struct {
	f     *cudaffi.Function
	args  []cudaffi.Arg
	twin  *C.twin
	array *foreignArray // counts descriptor reads, if the arguments are foreign arrays
}

// newLaunch passes count copies of arg, which stands for value.
func newLaunch[T any](r *rig, count int, arg cudaffi.Arg, value T) (launch, error) {
	size := int(unsafe.Sizeof(value))
	f, err := r.kernel(emptyKernel(count, size), "empty", slices.Repeat([]int{size}, count)...)
	if err != nil {
		return launch{}, err
	}
	t := r.newTwin()
	t.kernels[0] = twinKernel(f, oneThread, slices.Repeat([]T{value}, count)...)
	return launch{f: f, args: slices.Repeat([]cudaffi.Arg{arg}, count), twin: t}, nil
}

type argumentKind func(r *rig, count int) (launch, error)

func scalars[T cudaffi.Number](value T) argumentKind {
	return func(r *rig, count int) (launch, error) { return newLaunch(r, count, cudaffi.Scalar(value), value) }
}

func pointers(r *rig, count int) (launch, error) { return scalars(r.buffer.Ptr())(r, count) }

func values[T any](r *rig, count int) (launch, error) {
	var value T
	return newLaunch(r, count, cudaffi.Value(&value), value)
}

func ownArrays(r *rig, count int) (launch, error) {
	return newLaunch(r, count, r.buffer.Arg(), r.buffer.Ptr())
}

func foreignArrays(r *rig, count int) (launch, error) {
	array := &foreignArray{ptr: r.buffer.Ptr(), shape: []int{r.buffer.Len()}}
	if r.isNull() {
		array.ptr = 4096 // the null driver allocates at address 0, where no array may be
	}
	l, err := newLaunch(r, count, cudaffi.Foreign(array), array.ptr)
	l.array = array
	return l, err
}

// foreignArray stands for another library's array, and counts how often it is read.
type foreignArray struct {
	ptr   cudaffi.DevicePtr
	shape []int
	reads uint64
}

func (a *foreignArray) CUDAArrayInterface() cudaffi.ArrayDescriptor {
	a.reads++
	return cudaffi.ArrayDescriptor{Data: a.ptr, Shape: a.shape, TypeStr: "<f4", Version: 3}
}

func (a *foreignArray) countReads(run func()) uint64 {
	before := a.reads
	run()
	return a.reads - before
}

func launches(name string, count int, kind argumentKind) operation {
	n := time.Duration(count)
	return operation{name: name, gpu: 4000 + 5*n, null: 60 + 2*n, setup: func(r *rig) (loops, error) {
		l, err := kind(r, count)
		result := loops{twin: twinLoop(C.twin_launch, l.twin), run: l.loop(r.stream)}
		if l.array != nil {
			result.descriptorReads = l.array.countReads
		}
		return result, err
	}}
}

func (l launch) loop(stream *cudaffi.Stream) func(int) error {
	return func(calls int) (err error) {
		for ; calls > 0 && err == nil; calls-- {
			err = stream.Launch(l.f, oneThread, l.args...)
		}
		return err
	}
}

func batched(size, count int) func(*rig) (loops, error) {
	return func(r *rig) (loops, error) {
		l, err := pointers(r, count)
		var batch cudaffi.Batch
		for err == nil && batch.Len() < size {
			err = batch.Add(l.f, oneThread, l.args...)
		}
		twin := twinLoop(C.twin_launch, l.twin)
		return loops{
			twin: func(calls int) error { return twin(calls * size) },
			run: func(calls int) (err error) {
				for ; calls > 0 && err == nil; calls-- {
					err = r.stream.LaunchBatch(&batch)
				}
				return err
			},
		}, err
	}
}

func launchAndSync(r *rig) (loops, error) {
	l, err := pointers(r, 0)
	return loops{twin: twinLoop(C.twin_launch_and_sync, l.twin), run: func(calls int) (err error) {
		for ; calls > 0 && err == nil; calls-- {
			if err = r.stream.Launch(l.f, oneThread); err == nil {
				err = r.stream.Synchronize()
			}
		}
		return err
	}}, err
}

func graphReplay(r *rig) (loops, error) {
	l, err := pointers(r, 0)
	if err != nil {
		return loops{}, err
	}
	return r.replay(func() error { return l.loop(r.stream)(100) })
}

// replay captures what queue launches, and returns loops that replay it.
func (r *rig) replay(queue func() error) (loops, error) {
	graph, err := r.stream.Capture(queue)
	if err != nil {
		return loops{}, err
	}
	t := r.newTwin()
	t.graph = C.CUgraphExec(graph.Handle())
	return loops{twin: twinLoop(C.twin_graph_launch, t), run: func(calls int) (err error) {
		for ; calls > 0 && err == nil; calls-- {
			err = r.stream.LaunchGraph(graph)
		}
		return err
	}}, nil
}

package cudaffi_test

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"testing"

	"github.com/perfbot/perfbot/cudaffi"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Compile a kernel, run it and read the result. This prints [10 20 30 40].
func Example() {
	driver, err := cudaffi.Open()
	check(err)
	device, err := driver.Device(0)
	check(err)
	ctx, err := device.Retain()
	check(err)
	defer ctx.Close() // closes all that follows, too

	compiler, err := driver.OpenCompiler()
	check(err)
	program, err := compiler.Compile(cudaffi.Source{
		Code:   `extern "C" __global__ void scale(float *x, float by) { x[threadIdx.x] *= by; }`,
		Target: ctx.ComputeCapability(),
	})
	check(err)
	module, err := ctx.LoadModule(program.Cubin)
	check(err)
	scale, err := module.Function("scale")
	check(err)

	stream, err := ctx.NewStream()
	check(err)
	values := []float32{1, 2, 3, 4}
	x, err := cudaffi.Alloc[float32](ctx, len(values))
	check(err)
	check(x.Upload(stream, values))
	config := cudaffi.Config{Grid: cudaffi.Dim{X: 1}, Block: cudaffi.Dim{X: len(values)}}
	check(stream.Launch(scale, config, x.Arg(), cudaffi.Scalar[float32](10)))
	check(x.Download(stream, values))
	fmt.Println(values)
}

// Pack 100 launches once, capture them as a graph, and replay it three times.
// This prints [300].
func ExampleStream_Capture() {
	driver, err := cudaffi.Open()
	check(err)
	device, err := driver.Device(0)
	check(err)
	ctx, err := device.Retain()
	check(err)
	defer ctx.Close()
	stream, err := ctx.NewStream()
	check(err)
	module, err := ctx.LoadModule([]byte(`.version 7.0
		.target sm_50
		.address_size 64
		.visible .entry increment(.param .u64 counter) {
			.reg .u64 %counter;
			ld.param.u64 %counter, [counter];
			red.global.add.u32 [%counter], 1;
		}`))
	check(err)
	increment, err := module.Function("increment")
	check(err)
	counter, err := cudaffi.Alloc[uint32](ctx, 1)
	check(err)
	check(counter.ZeroAsync(stream))

	var batch cudaffi.Batch
	for range 100 {
		check(batch.Add(increment, cudaffi.Config{Grid: cudaffi.Dim{X: 1}, Block: cudaffi.Dim{X: 1}}, counter.Arg()))
	}
	graph, err := stream.Capture(func() error { return stream.LaunchBatch(&batch) })
	check(err)
	for range 3 {
		check(stream.LaunchGraph(graph))
	}
	total := make([]uint32, 1)
	check(counter.Download(stream, total))
	fmt.Println(total)
}

// Describe a 512 by 512 matrix that is moved in boxes of 64 by 64. The null
// driver stands in for a GPU here.
func ExampleContext_EncodeTiled() {
	device, err := cudaffi.NullDriver().Device(0)
	check(err)
	ctx, err := device.Retain()
	check(err)
	defer ctx.Close()
	matrix, err := cudaffi.Alloc[float32](ctx, 512*512)
	check(err)

	tiled := cudaffi.Tiled{
		Type: cudaffi.Float32, Address: matrix.Ptr(), Dims: []uint64{512, 512}, Strides: []uint64{512 * 4},
		Box: []uint32{64, 64},
	}
	var m cudaffi.TensorMap
	check(ctx.EncodeTiled(&m, &tiled)) // a launch takes it as cudaffi.Value(&m)

	tiled.Box = []uint32{64}
	err = ctx.EncodeTiled(&m, &tiled)
	fmt.Println(errors.Is(err, cudaffi.ErrArgument))
	fmt.Println(err)
	// Output:
	// true
	// cudaffi: encode a tiled tensor map: invalid argument: rank 2 needs as many entries in Box, not 1
}

// These examples have no Output comment, or they would run where there is no GPU.
func TestGPUExamples(t *testing.T) {
	r := onGPU(t)
	if _, err := r.driver.OpenCompiler(); err != nil {
		skipUnlessRequired(t, err)
	}
	read, write, err := os.Pipe()
	r.ok(err)
	defer func(stdout *os.File) { os.Stdout = stdout }(os.Stdout)
	os.Stdout = write
	Example()
	ExampleStream_Capture()
	r.ok(write.Close())
	r.equal(string(must(io.ReadAll(read))), "[10 20 30 40]\n[300]\n")
}

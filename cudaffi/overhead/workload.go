package overhead

import (
	_ "embed"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/perfbot/perfbot/cudaffi"
)

var (
	//go:embed kernels/etl.ptx
	etlPTX string
	//go:embed kernels/edges.ptx
	edgesPTX string
	//go:embed kernels/pairs.ptx
	pairsPTX string
)

func workloads() []operation {
	return []operation{
		{name: "ETL step of 1 million rows", gpu: 300 * time.Microsecond, setup: etl, noTwin: true},
		{name: "image filter of 1920 by 1080 pixels", gpu: 150 * time.Microsecond, setup: imageFilter, noTwin: true},
		{name: "pair counting of 2048 points", gpu: 2 * time.Millisecond, setup: pairCounting, noTwin: true},
		{name: "simulation step as plain launches", gpu: 75 * time.Microsecond, setup: simulate(plainSteps)},
		{name: "simulation step as a batch", gpu: 75 * time.Microsecond, setup: simulate(batchSteps)},
		{name: "simulation step as a graph", gpu: 30 * time.Microsecond, setup: simulate(graphSteps)},
	}
}

func seededRandom() *rand.Rand { return rand.New(rand.NewPCG(42, 0)) }

// staged is an array in both pinned and device memory.
type staged[T any] struct {
	host   *cudaffi.HostBuffer[T]
	device *cudaffi.Buffer[T]
}

func stage[T any](r *rig, n int) (staged[T], error) {
	host, hostErr := cudaffi.AllocHost[T](r.ctx, n)
	device, deviceErr := cudaffi.Alloc[T](r.ctx, n)
	return staged[T]{host, device}, errors.Join(hostErr, deviceErr)
}

// pipeline times a whole job: upload the input, run the kernel on cleared
// output, download and wait. Every block's result must be the CPU's, want.
func pipeline[In any, Out comparable](r *rig, input []In, want []Out, launch func(in, out cudaffi.Arg) error) (loops, error) {
	in, inErr := stage[In](r, len(input))
	out, outErr := stage[Out](r, len(want))
	if err := errors.Join(inErr, outErr); err != nil {
		return loops{}, err
	}
	copy(in.host.Elements(), input)
	return loops{
		run: repeat(func() error {
			return errors.Join(
				in.device.UploadAsync(r.stream, in.host),
				out.device.ZeroAsync(r.stream),
				launch(in.device.Arg(), out.device.Arg()),
				out.device.DownloadAsync(r.stream, out.host),
				r.stream.Synchronize())
		}),
		verify: func() error {
			defer clear(out.host.Elements()) // so that a block cannot pass on the last one's result
			return compare(out.host.Elements(), want)
		},
	}, nil
}

func compare[T comparable](got, want []T) error {
	for i := range want {
		if got[i] != want[i] {
			return fmt.Errorf("wrong result: element %d is %v on the GPU and %v on the CPU", i, got[i], want[i])
		}
	}
	return nil
}

// etl filters rows by amount, groups them, and counts and sums each group.
func etl(r *rig) (loops, error) {
	const groups, minimum = 256, 2500
	type row struct{ group, amount uint32 }
	type total struct{ count, sum uint64 }
	rows, want, random := make([]row, 1_000_000), make([]total, groups), seededRandom()
	for i := range rows {
		row := row{random.Uint32N(groups), random.Uint32N(10_000)}
		if rows[i] = row; row.amount >= minimum {
			want[row.group].count++
			want[row.group].sum += uint64(row.amount)
		}
	}
	f, err := r.kernel(etlPTX, "aggregate", 8, 8, 4, 4)
	if err != nil {
		return loops{}, err
	}
	config := cudaffi.Config{Grid: cudaffi.Dim{X: 256}, Block: cudaffi.Dim{X: groups}}
	return pipeline(r, rows, want, func(in, out cudaffi.Arg) error {
		return r.stream.Launch(f, config, in, out, cudaffi.Scalar(uint32(len(rows))), cudaffi.Scalar(uint32(minimum)))
	})
}

func imageFilter(r *rig) (loops, error) {
	const width, height, threads = 1920, 1080, 128
	image, want, random := make([]byte, width*height), make([]byte, width*height), seededRandom()
	for i := range image {
		image[i] = byte(random.Uint32())
	}
	for y := 1; y < height-1; y++ {
		for x := 1; x < width-1; x++ {
			at := func(dx, dy int) int { return int(image[(y+dy)*width+x+dx]) }
			gx := at(1, -1) + 2*at(1, 0) + at(1, 1) - at(-1, -1) - 2*at(-1, 0) - at(-1, 1)
			gy := at(-1, 1) + 2*at(0, 1) + at(1, 1) - at(-1, -1) - 2*at(0, -1) - at(1, -1)
			want[y*width+x] = byte(min(255, (max(gx, -gx)+max(gy, -gy))/4))
		}
	}
	f, err := r.kernel(edgesPTX, "edges", 8, 8, 4)
	if err != nil {
		return loops{}, err
	}
	config := cudaffi.Config{Grid: cudaffi.Dim{X: width / threads, Y: height - 2}, Block: cudaffi.Dim{X: threads}}
	return pipeline(r, image, want, func(in, out cudaffi.Arg) error {
		return r.stream.Launch(f, config, in, out, cudaffi.Scalar(int32(width)))
	})
}

// pairCounting is the brute-force count of numba/numba#4647, with its launch
// shape and 20 log-spaced bin edges, on few enough points for a CPU to check.
func pairCounting(r *rig) (loops, error) {
	points, limits, random := make([][3]float32, 2048), make([]float32, 20), seededRandom()
	for i := range points {
		points[i] = [3]float32{random.Float32(), random.Float32(), random.Float32()}
	}
	for i := range limits {
		radius := 0.01 * math.Pow(50, float64(i)/float64(len(limits)-1))
		limits[i] = float32(radius * radius)
	}
	f, kernelErr := r.kernel(pairsPTX, "count_pairs", 8, 8, 8, 4, 4)
	deviceLimits, allocErr := cudaffi.Alloc[float32](r.ctx, len(limits))
	if err := errors.Join(kernelErr, allocErr); err != nil {
		return loops{}, err
	}
	if err := deviceLimits.Upload(r.stream, limits); err != nil {
		return loops{}, err
	}
	config := cudaffi.Config{Grid: cudaffi.Dim{X: 512}, Block: cudaffi.Dim{X: 512}}
	return pipeline(r, points, countPairs(points, limits), func(in, out cudaffi.Arg) error {
		return r.stream.Launch(f, config, in, deviceLimits.Arg(), out, cudaffi.Scalar(uint32(len(points))), cudaffi.Scalar(uint32(len(limits))))
	})
}

func countPairs(points [][3]float32, limits []float32) []uint32 {
	within := make([]uint32, len(limits))
	for _, a := range points {
		for _, b := range points {
			x, y, z := b[0]-a[0], b[1]-a[1], b[2]-a[2]
			square := float32(x*x) + float32(y*y) + float32(z*z) // the conversions forbid fusing
			for bin := len(limits) - 1; bin >= 0 && square <= limits[bin]; bin-- {
				within[bin]++
			}
		}
	}
	return within
}

package cudaffi

/*
#cgo noescape cf_launch_one
#cgo nocallback cf_launch_one
#include "binding.h"
*/
import "C"

import (
	"math"
	"slices"
	"sync"
	"unsafe"
)

// Dim is the size of a grid or block. A Y or Z of 0 means 1.
type Dim struct{ X, Y, Z int }

// Config is the shape of a launch.
type Config struct {
	Grid, Block Dim
	// SharedBytes is the dynamic shared memory of each block.
	SharedBytes int
}

// stackRoom holds the arguments of most kernels. More would have to be cleared
// at every launch, so larger lists use a pool.
const stackRoom = 256

var roomPool = sync.Pool{New: func() any { return new([]byte) }}

// Launch queues the kernel f. The arguments are checked against its parameters
// and copied before Launch returns.
func (s *Stream) Launch(f *Function, config Config, args ...Arg) error {
	// The driver runs so much code for a launch that this function starts cold
	// each time, and every call and branch costs several times what it would in
	// a tight loop. So the usual path is short, with its checks inlined.
	if !f.takes(args) || !config.valid() {
		return f.launchError(config, len(args))
	}
	if s == nil || !f.module.sharesContext(&s.resource) {
		return f.streamError(s)
	}
	var onStack [stackRoom]byte
	var pooled *[]byte
	buffer := onStack[:]
	if f.room > stackRoom {
		pooled = pooledRoom(f.room)
		buffer = *pooled
	}
	if !f.packScalars(buffer, args) {
		if err := f.packRest(buffer, args, s); err != nil {
			return err
		}
	}
	if c := s.capture.Load(); c != nil {
		c.useLaunch(f, args)
	}
	launch := f.launch
	config.fill(&launch)
	status := C.cf_launch_one(&s.c, &f.module.c, &launch, unsafe.SliceData(f.parameters), cBytes(buffer))
	if pooled != nil {
		roomPool.Put(pooled)
	}
	if status != C.CUDA_SUCCESS {
		return statusError("launch "+f.name, status)
	}
	return nil
}

func (f *Function) takes(args []Arg) bool {
	return !f.missing() && len(args) == len(f.parameters)
}

func (c *Config) valid() bool {
	g, b := &c.Grid, &c.Block
	return g.X != 0 && b.X != 0 && uint64(g.X|g.Y|g.Z|b.X|b.Y|b.Z|c.SharedBytes) <= math.MaxUint32
}

func (c *Config) fill(launch *C.cf_launch) {
	c.Grid.fill(&launch.grid)
	c.Block.fill(&launch.block)
	launch.shared = C.uint32_t(c.SharedBytes)
}

func (d *Dim) fill(sizes *[3]C.uint32_t) {
	sizes[0], sizes[1], sizes[2] = C.uint32_t(d.X), C.uint32_t(max(d.Y, 1)), C.uint32_t(max(d.Z, 1))
}

//go:noinline
func pooledRoom(size int) *[]byte {
	room := roomPool.Get().(*[]byte)
	*room = slices.Grow((*room)[:0], size)[:size]
	return room
}

func (f *Function) launchError(config Config, arguments int) error {
	if f.missing() {
		return failure("launch a kernel", ErrClosed)
	}
	if arguments != len(f.parameters) {
		return badArgument("launch "+f.name, "it takes %d arguments, not %d", len(f.parameters), arguments)
	}
	return badArgument("launch "+f.name, "%+v needs Grid.X and Block.X of 1 or more, and no number below 0 or above 32 bits", config)
}

func (f *Function) streamError(s *Stream) error {
	if s == nil || !s.isOpen() {
		return failure("launch "+f.name, ErrClosed)
	}
	return badArgument("launch "+f.name, "the kernel is on another device than the stream")
}

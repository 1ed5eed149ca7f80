package overhead

// #include "twin.h"
import "C"

import (
	"errors"

	"github.com/perfbot/perfbot/cudaffi"
)

func memoryOperations() []operation {
	return []operation{
		{name: "memory allocate and free", gpu: 3000, null: 200, setup: allocate},
		{name: "memory allocate and free in stream order", gpu: 1200, null: 200, setup: allocateAsync},
		{name: "copy 8 bytes to the device", gpu: 6500, null: 50, setup: upload},
		{name: "copy 8 bytes from the device", gpu: 10000, null: 50, setup: download},
		{name: "copy 8 bytes on the device", gpu: 4000, null: 50, setup: copyOnDevice},
		{name: "pointer attribute", gpu: 100, null: 40, setup: pointerAttribute},
		{name: "four pointer attributes", gpu: 150, null: 50, setup: pointerAttributes},
	}
}

func allocate(r *rig) (loops, error) {
	return r.withTwin(C.twin_alloc, repeat(func() error {
		buffer, err := cudaffi.Alloc[byte](r.ctx, C.TWIN_ALLOCATION)
		if err != nil {
			return err
		}
		return buffer.Close()
	}))
}

func allocateAsync(r *rig) (loops, error) {
	if err := r.require(cudaffi.MemoryPoolsSupported, "memory pools"); err != nil {
		return loops{}, err
	}
	// An empty pool gives its memory back at every drain, and the next block would time getting it again.
	if _, err := cudaffi.AllocAsync[byte](r.stream, C.TWIN_ALLOCATION); err != nil {
		return loops{}, err
	}
	return r.withTwin(C.twin_alloc_async, repeat(func() error {
		buffer, err := cudaffi.AllocAsync[byte](r.stream, C.TWIN_ALLOCATION)
		if err != nil {
			return err
		}
		return buffer.FreeAsync(r.stream)
	}))
}

func upload(r *rig) (loops, error) {
	device, err := r.buffer.Slice(0, 2)
	host := make([]float32, 2)
	return loops{twin: twinLoop(C.twin_upload, r.newTwin()), run: func(calls int) (err error) {
		for ; calls > 0 && err == nil; calls-- {
			err = device.Upload(r.stream, host)
		}
		return err
	}}, err
}

func download(r *rig) (loops, error) {
	device, err := r.buffer.Slice(0, 2)
	host := make([]float32, 2)
	return loops{twin: twinLoop(C.twin_download, r.newTwin()), run: func(calls int) (err error) {
		for ; calls > 0 && err == nil; calls-- {
			err = device.Download(r.stream, host)
		}
		return err
	}}, err
}

func copyOnDevice(r *rig) (loops, error) {
	to, toErr := r.buffer.Slice(0, 2)
	from, fromErr := r.buffer.Slice(128, 130)
	if err := errors.Join(toErr, fromErr); err != nil {
		return loops{}, err
	}
	t := r.newTwin()
	t.memory[1] = C.CUdeviceptr(from.Ptr())
	return loops{twin: twinLoop(C.twin_copy, t), run: func(calls int) (err error) {
		for ; calls > 0 && err == nil; calls-- {
			err = to.CopyAsync(r.stream, from)
		}
		return err
	}}, nil
}

func pointerAttribute(r *rig) (loops, error) {
	return r.withTwin(C.twin_pointer_attribute, func(calls int) (err error) {
		for ; calls > 0 && err == nil; calls-- {
			_, err = r.ctx.MemoryType(r.buffer.Ptr())
		}
		return err
	})
}

func pointerAttributes(r *rig) (loops, error) {
	return r.withTwin(C.twin_pointer_attributes, func(calls int) (err error) {
		for ; calls > 0 && err == nil; calls-- {
			_, err = r.ctx.PointerInfo(r.buffer.Ptr())
		}
		return err
	})
}

package overhead

// #include "twin.h"
import "C"

import (
	"github.com/perfbot/perfbot/cudaffi"
)

func deviceOperations() []operation {
	return []operation{
		{name: "empty cgo call", gpu: 40, null: 30, setup: emptyCall, noTwin: true},
		{name: "current device", gpu: 65, null: 40, setup: currentDevice},
		{name: "current device from context", gpu: 1, null: 1, setup: deviceFromContext},
		{name: "compute capability", gpu: 90, null: 40, setup: computeCapability},
		{name: "compute capability from context", gpu: 1, null: 1, setup: capabilityFromContext},
		{name: "device by ordinal", gpu: 60, null: 40, setup: deviceByOrdinal},
		{name: "device attribute", gpu: 65, null: 40, setup: deviceAttribute},
		{name: "make context current", gpu: 55, null: 40, setup: makeCurrent},
		{name: "primary context retain and release", gpu: 400, null: 200, setup: retainAndRelease},
	}
}

// emptyCall is the floor under every call that crosses into C.
func emptyCall(*rig) (loops, error) {
	return loops{run: func(calls int) error {
		for range calls {
			C.twin_nothing()
		}
		return nil
	}}, nil
}

func currentDevice(r *rig) (loops, error) {
	return r.withTwin(C.twin_current_device, func(calls int) (err error) {
		for ; calls > 0 && err == nil; calls-- {
			_, err = r.ctx.CurrentDevice()
		}
		return err
	})
}

// These keep the compiler from dropping reads that have no other effect.
var (
	ordinalSink    int
	capabilitySink cudaffi.Version
)

func deviceFromContext(r *rig) (loops, error) {
	return r.withTwin(C.twin_read_field, func(calls int) error {
		for range calls {
			ordinalSink = r.ctx.Device().Ordinal()
		}
		return nil
	})
}

func capabilityFromContext(r *rig) (loops, error) {
	return r.withTwin(C.twin_read_field, func(calls int) error {
		for range calls {
			capabilitySink = r.ctx.ComputeCapability()
		}
		return nil
	})
}

func computeCapability(r *rig) (loops, error) {
	t := r.newTwin()
	t.attributes = [2]C.int{C.int(cudaffi.ComputeCapabilityMajor), C.int(cudaffi.ComputeCapabilityMinor)}
	return loops{twin: twinLoop(C.twin_compute_capability, t), run: func(calls int) (err error) {
		for ; calls > 0 && err == nil; calls-- {
			_, err = r.device.ComputeCapability()
		}
		return err
	}}, nil
}

func deviceByOrdinal(r *rig) (loops, error) {
	return r.withTwin(C.twin_get_device, func(calls int) (err error) {
		for ; calls > 0 && err == nil; calls-- {
			_, err = r.driver.Device(0)
		}
		return err
	})
}

func deviceAttribute(r *rig) (loops, error) {
	t := r.newTwin()
	t.attributes[0] = C.int(cudaffi.MultiprocessorCount)
	return loops{twin: twinLoop(C.twin_device_attribute, t), run: func(calls int) (err error) {
		for ; calls > 0 && err == nil; calls-- {
			_, err = r.device.Attribute(cudaffi.MultiprocessorCount)
		}
		return err
	}}, nil
}

func makeCurrent(r *rig) (loops, error) {
	return r.withTwin(C.twin_make_current, func(calls int) (err error) {
		for ; calls > 0 && err == nil; calls-- {
			err = r.ctx.MakeCurrent()
		}
		return err
	})
}

func retainAndRelease(r *rig) (loops, error) {
	return r.withTwin(C.twin_retain_release, repeat(func() error {
		ctx, err := r.device.Retain()
		if err != nil {
			return err
		}
		return ctx.Close()
	}))
}

package overhead

import (
	"errors"
	"fmt"
	"sync"

	"github.com/perfbot/perfbot/cudaffi"
	"github.com/perfbot/perfbot/runner/turns"
)

// rig is what the operations share. Nothing in it is closed, since it lasts as
// long as the process.
type rig struct {
	driver     *cudaffi.Driver
	device     cudaffi.Device
	deviceName string

	// start fills in the rest when the first case is wanted.
	start   func() error
	ctx     *cudaffi.Context
	stream  *cudaffi.Stream
	event   *cudaffi.Event
	buffer  *cudaffi.Buffer[float32]
	modules map[string]*cudaffi.Module // by source
}

func newRig(driver *cudaffi.Driver) (*rig, error) {
	r := &rig{driver: driver, modules: map[string]*cudaffi.Module{}}
	r.start = sync.OnceValue(r.createContext)
	count, err := driver.DeviceCount()
	if err != nil {
		return nil, err
	}
	if count == 0 {
		return nil, cudaffi.ErrNoDevice
	}
	if r.device, err = driver.Device(0); err != nil {
		return nil, err
	}
	r.deviceName, err = r.device.Name()
	return r, err
}

func (r *rig) isNull() bool { return r.driver == cudaffi.NullDriver() }

func (r *rig) createContext() (err error) {
	if r.ctx, err = r.device.Retain(); err != nil {
		return err
	}
	if r.stream, err = r.ctx.NewStream(); err != nil {
		return err
	}
	if r.event, err = r.ctx.NewEvent(); err != nil {
		return err
	}
	if r.buffer, err = cudaffi.Alloc[float32](r.ctx, 256); err != nil {
		return err
	}
	return r.event.Record(r.stream)
}

func (r *rig) module(ptx string) (m *cudaffi.Module, err error) {
	if m = r.modules[ptx]; m == nil {
		m, err = r.ctx.LoadModule([]byte(ptx))
		r.modules[ptx] = m
	}
	return m, err
}

// kernel declares the parameters, which every driver accepts, the null one too.
func (r *rig) kernel(ptx, name string, sizes ...int) (*cudaffi.Function, error) {
	m, err := r.module(ptx)
	if err != nil {
		return nil, err
	}
	return m.DeclareFunction(name, sizes...)
}

// require skips a case unless the device has the attribute.
func (r *rig) require(attribute cudaffi.DeviceAttribute, feature string) error {
	has, err := r.device.Attribute(attribute)
	if err == nil && has == 0 && !r.isNull() {
		return turns.Skip(fmt.Sprintf("%s has no %s", r.deviceName, feature))
	}
	return err
}

func (r *rig) compiler() (*cudaffi.Compiler, error) {
	compiler, err := r.driver.OpenCompiler()
	if errors.Is(err, cudaffi.ErrNoCompiler) {
		return nil, turns.Skip(err.Error())
	}
	return compiler, err
}

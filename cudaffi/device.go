package cudaffi

// #include "binding.h"
import "C"

// Device is a GPU. Get one from [Driver.Device]; devices can be compared with ==.
type Device struct {
	driver *Driver
	handle C.CUdevice
}

// DeviceCount is the number of devices that the process may use.
func (d *Driver) DeviceCount() (int, error) {
	const action = "count devices"
	if d.missing() {
		return 0, failure(action, ErrClosed)
	}
	r := C.cf_device_count(d.c)
	return int(r.value), check(action, r.status)
}

// Device returns a device by its ordinal, from 0 to [Driver.DeviceCount] - 1.
func (d *Driver) Device(ordinal int) (Device, error) {
	const action = "get a device"
	if d.missing() {
		return Device{}, failure(action, ErrClosed)
	}
	if ordinal != int(int32(ordinal)) {
		return Device{}, failure(action, ErrInvalidDevice)
	}
	r := C.cf_device(d.c, C.int(ordinal))
	if r.status != C.CUDA_SUCCESS {
		return Device{}, statusError(action, r.status)
	}
	return Device{d, C.CUdevice(r.value)}, nil
}

// devicesAlike reports whether all devices are known to have one compute capability.
func (d *Driver) devicesAlike() bool {
	capabilities := map[Version]bool{}
	count, err := d.DeviceCount()
	for i := 0; i < count && err == nil; i++ {
		var capability Version
		capability, err = Device{d, C.CUdevice(i)}.ComputeCapability()
		capabilities[capability] = true
	}
	return err == nil && len(capabilities) == 1
}

// Ordinal is the device's number, which is also its CUdevice.
func (d Device) Ordinal() int { return int(d.handle) }

// Name is the device's product name.
func (d Device) Name() (string, error) {
	const action = "get the device's name"
	if d.driver == nil {
		return "", failure(action, ErrClosed)
	}
	name := make([]byte, 256)
	status := C.cf_device_name(d.driver.c, d.handle, cBytes(name), C.int(len(name)))
	return goText(name), check(action, status)
}

// Attribute asks the driver for a property of the device.
func (d Device) Attribute(attribute DeviceAttribute) (int, error) {
	const action = "get a device attribute"
	if d.driver == nil {
		return 0, failure(action, ErrClosed)
	}
	r := C.cf_device_attribute(d.driver.c, d.handle, C.int(attribute))
	return int(r.value), check(action, r.status)
}

// ComputeCapability asks the driver. [Context.ComputeCapability] has the same
// answer at hand.
func (d Device) ComputeCapability() (Version, error) {
	const action = "get the compute capability"
	if d.driver == nil {
		return Version{}, failure(action, ErrClosed)
	}
	r := C.cf_device_attribute_pair(d.driver.c, d.handle, C.int(ComputeCapabilityMajor), C.int(ComputeCapabilityMinor))
	return Version{int(r.value >> 32), int(uint32(r.value))}, check(action, r.status)
}

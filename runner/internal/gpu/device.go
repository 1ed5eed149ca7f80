package gpu

import (
	"errors"
	"fmt"
	"math/bits"
	"strconv"
	"strings"

	"github.com/NVIDIA/go-nvml/pkg/nvml"

	"github.com/perfbot/perfbot/internal/bench"
)

// Device is the GPU that CUDA calls device 0. The nil Device is a host without one.
type Device struct {
	// physical has the clocks, compute mode and NUMA node. instance has the memory
	// and processes; it differs from physical only in MIG mode.
	physical, instance nvml.Device
	facts              bench.Facts
	// counters is the sample taken by the previous call of Conditions.
	counters throttleCounters
}

// Open finds the first device in visible, a value of CUDA_VISIBLE_DEVICES. It
// returns nil if no driver is loaded or there is no such device, and an error if
// a loaded driver fails.
func Open(visible string) (*Device, error) {
	first, _, _ := strings.Cut(visible, ",")
	if first = strings.TrimSpace(first); first == "" || first[0] == '-' {
		return nil, nil
	}
	status := nvml.Init()
	// The CPU nodes of a cluster often boot the GPU nodes' image, library included.
	if errors.Is(status, nvml.ERROR_LIBRARY_NOT_FOUND) || errors.Is(status, nvml.ERROR_DRIVER_NOT_LOADED) {
		return nil, nil
	}
	if !ok(status) {
		return nil, failure("start", status)
	}
	handle, status := find(first)
	if errors.Is(status, nvml.ERROR_NOT_FOUND) {
		return nil, nil
	}
	if !ok(status) {
		return nil, failure("find the GPU", status)
	}
	name, status := handle.GetName()
	if !ok(status) {
		return nil, failure("name the GPU", status)
	}
	driver, status := nvml.SystemGetDriverVersion()
	if !ok(status) {
		return nil, failure("read its version", status)
	}
	device := &Device{facts: bench.Facts{bench.FactGPU: name, bench.FactDriver: driver}}
	device.physical, device.instance = resolveMIG(handle)
	return device, nil
}

// resolveMIG returns the physical GPU of handle and the MIG instance that CUDA
// uses on it, which is the first unless handle is one. In MIG mode only a
// privileged user may query the physical GPU's processes and memory.
func resolveMIG(handle nvml.Device) (physical, instance nvml.Device) {
	if !hasSymbol("nvmlDeviceGetMigDeviceHandleByIndex") {
		return handle, handle
	}
	if parent, status := handle.GetDeviceHandleFromMigDeviceHandle(); ok(status) {
		return parent, handle
	}
	count, _ := handle.GetMaxMigDeviceCount()
	for index := range count {
		if first, status := handle.GetMigDeviceHandleByIndex(index); ok(status) {
			return handle, first
		}
	}
	return handle, handle
}

// hasSymbol guards a call that older drivers lack: calling it would abort the process.
func hasSymbol(name string) bool { return nvml.Extensions().LookupSymbol(name) == nil }

func ok(status nvml.Return) bool { return errors.Is(status, nvml.SUCCESS) }

func failure(what string, status nvml.Return) error {
	return fmt.Errorf("the NVIDIA driver is installed but NVML cannot %s: %w; see what nvidia-smi says", what, status)
}

// find takes an index, a MIG instance, or a UUID or its start.
func find(id string) (nvml.Device, nvml.Return) {
	if strings.HasPrefix(id, "MIG-") {
		return nvml.DeviceGetHandleByUUID(id)
	}
	count, status := nvml.DeviceGetCount()
	if !ok(status) {
		return nil, status
	}
	if index, err := strconv.Atoi(id); err == nil && index < count {
		return nvml.DeviceGetHandleByIndex(index)
	}
	for index := range count {
		if handle, status := nvml.DeviceGetHandleByIndex(index); ok(status) {
			if uuid, _ := handle.GetUUID(); strings.HasPrefix(uuid, id) {
				return handle, status
			}
		}
	}
	return nil, nvml.ERROR_NOT_FOUND
}

// Facts names the GPU and its driver.
func (d *Device) Facts() bench.Facts {
	if d == nil {
		return nil
	}
	return d.facts
}

// IsExclusive reports whether the compute mode admits only one process at a time.
func (d *Device) IsExclusive() bool {
	if d == nil || !hasSymbol("nvmlDeviceGetComputeMode") {
		return false
	}
	mode, status := d.physical.GetComputeMode()
	return ok(status) && (mode == nvml.COMPUTEMODE_EXCLUSIVE_PROCESS || mode == nvml.COMPUTEMODE_EXCLUSIVE_THREAD)
}

// GetFreeMemory returns the unallocated device memory. An integrated GPU reports none.
func (d *Device) GetFreeMemory() (bytes uint64, known bool) {
	if d == nil || !hasSymbol("nvmlDeviceGetMemoryInfo") {
		return 0, false
	}
	memory, status := d.instance.GetMemoryInfo()
	return memory.Free, ok(status)
}

// GetLocalCPUs returns the CPUs of the GPU's NUMA node in ascending order, or nil if they are unknown.
func (d *Device) GetLocalCPUs() (cpus []int) {
	if d == nil || !hasSymbol("nvmlDeviceGetCpuAffinityWithinScope") {
		return nil
	}
	const maxCPUCount = 1024 // the size of a cpu_set_t
	mask, status := d.physical.GetCpuAffinityWithinScope(maxCPUCount, nvml.AFFINITY_SCOPE_NODE)
	if !ok(status) {
		return nil
	}
	for index, word := range mask {
		for ; word != 0; word &= word - 1 {
			cpus = append(cpus, index*bits.UintSize+bits.TrailingZeros(word))
		}
	}
	return cpus
}

package gpu

import (
	"encoding/binary"
	"errors"
	"slices"
	"time"

	"github.com/NVIDIA/go-nvml/pkg/nvml"

	"github.com/perfbot/perfbot/internal/bench"
)

// throttleReasons are the involuntary causes of low clocks, each with its bit in
// the current reasons and the NVML fields that accumulate its duration in ns.
var throttleReasons = []struct {
	name     string
	bit      uint64
	fieldIDs []uint32
}{
	{"hardware slowdown", 0x08, nil},
	{"hardware thermal slowdown", 0x40, []uint32{nvml.FI_DEV_CLOCKS_EVENT_REASON_HW_THERM_SLOWDOWN}},
	{"power brake", 0x80, []uint32{nvml.FI_DEV_CLOCKS_EVENT_REASON_HW_POWER_BRAKE_SLOWDOWN}},
	{"power cap", 0x04, []uint32{nvml.FI_DEV_PERF_POLICY_POWER}},
	{"software thermal slowdown", 0x20, []uint32{nvml.FI_DEV_PERF_POLICY_THERMAL, nvml.FI_DEV_CLOCKS_EVENT_REASON_SW_THERM_SLOWDOWN}},
}

// Conditions reads the GPU's state; what NVML does not report stays zero.
// Throttled holds the current reasons and those that were active since the
// previous call. Call it while no benchmark runs: in a container, process IDs
// cannot tell ours from others.
func (d *Device) Conditions() (bench.Conditions, error) {
	if d == nil {
		return bench.Conditions{}, nil
	}
	sm, status := d.physical.GetClockInfo(nvml.CLOCK_SM)
	if errors.Is(status, nvml.ERROR_GPU_IS_LOST) || errors.Is(status, nvml.ERROR_RESET_REQUIRED) {
		return bench.Conditions{}, failure("reach the GPU", status)
	}
	memory, _ := d.physical.GetClockInfo(nvml.CLOCK_MEM)
	processes, _ := d.instance.GetComputeRunningProcesses()
	c := bench.Conditions{SMClockMHz: int(sm), MemoryClockMHz: int(memory), OtherUsers: len(processes)}
	readReasons := d.physical.GetCurrentClocksEventReasons
	if !hasSymbol("nvmlDeviceGetCurrentClocksEventReasons") {
		readReasons = d.physical.GetCurrentClocksThrottleReasons // its name before driver 535
	}
	currentReasons, _ := readReasons()
	previous := d.counters
	d.counters = readThrottleCounters(d.physical)
	for _, reason := range throttleReasons {
		if currentReasons&reason.bit != 0 || slices.ContainsFunc(reason.fieldIDs, func(id uint32) bool { return d.counters.hasGrown(previous, id) }) {
			c.Throttled = append(c.Throttled, reason.name)
		}
	}
	return c, nil
}

// throttleCounters is one sample of the cumulative counters, by field ID.
type throttleCounters struct {
	sampledAt time.Time
	durations map[uint32]time.Duration
}

func readThrottleCounters(handle nvml.Device) throttleCounters {
	counters := throttleCounters{time.Now(), map[uint32]time.Duration{}}
	var fields []nvml.FieldValue
	for _, reason := range throttleReasons {
		for _, id := range reason.fieldIDs {
			fields = append(fields, nvml.FieldValue{FieldId: id})
		}
	}
	if !hasSymbol("nvmlDeviceGetFieldValues") || !ok(handle.GetFieldValues(fields)) {
		return counters
	}
	for _, field := range fields {
		if ok(nvml.Return(field.NvmlReturn)) {
			counters.durations[field.FieldId] = time.Duration(binary.NativeEndian.Uint64(field.Value[:]))
		}
	}
	return counters
}

// hasGrown reports whether a counter ran for more than 1% of the time since the
// previous sample. Less than that cannot move a median.
func (c throttleCounters) hasGrown(previous throttleCounters, fieldID uint32) bool {
	before, known := previous.durations[fieldID]
	return known && c.durations[fieldID]-before > c.sampledAt.Sub(previous.sampledAt)/100
}

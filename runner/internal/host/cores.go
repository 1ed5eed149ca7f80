package host

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// CPUs lists the CPUs that this process could use when first asked.
var CPUs = sync.OnceValue(func() []int {
	var set unix.CPUSet
	_ = unix.SchedGetaffinity(0, &set)
	var cpus []int
	for cpu := 0; len(cpus) < set.Count(); cpu++ {
		if set.IsSet(cpu) {
			cpus = append(cpus, cpu)
		}
	}
	return cpus
})

// SelectMeasuringCPU returns the CPU for interleaved blocks, or nil if cpus is
// empty. It prefers gpuLocalCPUs and a core's first hyperthread, where launches
// are fastest, and of those the last, since the first tends to serve interrupts.
func SelectMeasuringCPU(cpus, gpuLocalCPUs []int) *int {
	return selectMeasuringCPU(cpus, gpuLocalCPUs, getFirstSibling)
}

func selectMeasuringCPU(cpus, gpuLocalCPUs []int, getFirstSibling func(int) int) *int {
	if len(cpus) == 0 {
		return nil
	}
	cpus = prefer(cpus, func(cpu int) bool { return slices.Contains(gpuLocalCPUs, cpu) })
	cpus = prefer(cpus, func(cpu int) bool { return getFirstSibling(cpu) == cpu })
	return &cpus[len(cpus)-1]
}

// prefer returns the CPUs that satisfy isPreferred, or all if none does.
func prefer(cpus []int, isPreferred func(int) bool) []int {
	if preferred := slices.DeleteFunc(slices.Clone(cpus), func(cpu int) bool { return !isPreferred(cpu) }); len(preferred) > 0 {
		return preferred
	}
	return cpus
}

// AvoidMeasuringCore moves this process off the CPUs that a job may measure on
// and, if others remain, off the hyperthreads that share their cores. It allows
// for a GPU on any NUMA node, since only a job may load the driver to ask.
func AvoidMeasuringCore() {
	cpus := CPUs()
	if len(cpus) < 2 {
		return
	}
	nodes := map[string][]int{}
	for _, cpu := range cpus {
		links, _ := filepath.Glob(fmt.Sprintf("/sys/devices/system/cpu/cpu%d/node*", cpu))
		node := filepath.Base(strings.Join(links, ""))
		nodes[node] = append(nodes[node], cpu)
	}
	var measuringCPUs, measuringCores []int
	for _, nodeCPUs := range nodes {
		cpu := *SelectMeasuringCPU(cpus, nodeCPUs)
		measuringCPUs, measuringCores = append(measuringCPUs, cpu), append(measuringCores, getFirstSibling(cpu))
	}
	cpus = prefer(cpus, func(cpu int) bool { return !slices.Contains(measuringCPUs, cpu) })
	RunOn(prefer(cpus, func(cpu int) bool { return !slices.Contains(measuringCores, getFirstSibling(cpu)) }))
}

// getFirstSibling returns the first hyperthread of cpu's core, or cpu if that is unknown.
func getFirstSibling(cpu int) int {
	siblings, _ := os.ReadFile(fmt.Sprintf("/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list", cpu))
	_, _ = fmt.Sscanf(string(siblings), "%d", &cpu)
	return cpu
}

// RunOn confines every thread of this process, and so its children, to cpus.
func RunOn(cpus []int) {
	var set unix.CPUSet
	for _, cpu := range cpus {
		set.Set(cpu)
	}
	// A thread may start another before it is moved, so repeat until none is new.
	moved := map[int]bool{}
	for again := true; again; {
		again = false
		threads, _ := os.ReadDir("/proc/self/task")
		for _, thread := range threads {
			if id, _ := strconv.Atoi(thread.Name()); !moved[id] {
				_ = unix.SchedSetaffinity(id, &set) // it may have ended
				moved[id], again = true, true
			}
		}
	}
}

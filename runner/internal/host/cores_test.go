package host

import "testing"

func TestMeasuringCPUIsAFirstHyperthreadNearTheGPU(t *testing.T) {
	// Two nodes of two cores; CPUs 4 to 7 are the second hyperthreads.
	getFirstSibling := func(cpu int) int { return cpu % 4 }
	all := []int{0, 1, 2, 3, 4, 5, 6, 7}
	for _, c := range []struct {
		cpus, gpuLocalCPUs []int
		expected           int
	}{{all, nil, 3}, {all, []int{0, 1, 4, 5}, 1}, {[]int{2, 6}, []int{0, 1, 4, 5}, 2}, {[]int{4, 5, 6}, []int{0, 1, 4, 5}, 5}} {
		if cpu := *selectMeasuringCPU(c.cpus, c.gpuLocalCPUs, getFirstSibling); cpu != c.expected {
			t.Errorf("CPUs %v with the GPU on %v: got %d, expected %d", c.cpus, c.gpuLocalCPUs, cpu, c.expected)
		}
	}
}

package job

import (
	"cmp"
	"math"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/runner/internal/harness"
	"github.com/perfbot/perfbot/runner/internal/host"
)

// MaxPoolSize is the most pairs whose processes are alive together.
const MaxPoolSize = 8

const unlimitedTime = time.Duration(math.MaxInt64)

// Tuning is what the jobs of one run learn about a suite on one target. Each job
// gets the previous one's.
type Tuning struct {
	Cases map[string]CaseTuning
	// StartupTime is the part of the latest batch, relinking included, in which
	// nothing was timed.
	StartupTime time.Duration
	// HostBytes and GPUBytes are the most memory that a pair has used.
	HostBytes, GPUBytes uint64
	// IsolatedTimes has, for each isolated benchmark, the time of a pair's isolated
	// processes. A pool does not shorten it.
	IsolatedTimes map[string]time.Duration
	// PoolLimit, unless 0, is half the size of the smallest pool that has failed.
	PoolLimit int
	// Failing has the benchmarks that fail with no other process alive, by getFailingKey.
	Failing map[string]bool
}

// CaseTuning is what is known of one case.
type CaseTuning struct {
	// Calls is the calibrated size of an interleaved block, or 0.
	Calls int
	// PairTime is how long its blocks take for one pair, with the usual number of rounds.
	PairTime time.Duration
}

// CanPool reports whether several processes of one build may start together. A
// user's own `run` command may time something as soon as it starts.
func CanPool(suite bench.Suite) bool { return suite.Builtin || harness.CanInterleave(suite) }

// getBatchSize returns how many pairs to start together. It exceeds
// requestedCount while a spare pair costs less than another start-up would.
func (m *measurementJob) getBatchSize(requestedCount int, remainingTime time.Duration, free freeMemory) int {
	// The first pair of a run is alone, and shows what a pair needs.
	if !CanPool(m.Suite) || m.StartupTime == 0 || m.fallbacks.sequentialReason != "" {
		return 1
	}
	var isolatedTime time.Duration
	for name, elapsed := range m.IsolatedTimes {
		if m.names.isRun(name) {
			isolatedTime = max(isolatedTime, elapsed)
		}
	}
	pairTime := m.estimatePairTime() + isolatedTime
	return max(1, min(
		cmp.Or(m.PoolLimit, MaxPoolSize), len(m.CPUs)/2,
		requestedCount+int(m.StartupTime/pairTime),
		int((remainingTime-m.StartupTime)/pairTime),
		// Half stays free, since memory is sampled only between cases.
		int(free.hostBytes/2/max(m.HostBytes, 1)),
		int(free.gpuBytes/2/max(m.GPUBytes, 1)),
	))
}

// estimatePairTime returns how long the job's cases take in one pair, with the
// usual number of rounds. It is never 0.
func (m *measurementJob) estimatePairTime() time.Duration {
	pairTime := time.Nanosecond
	for name, tuning := range m.Cases {
		if m.names.isRun(name) {
			pairTime += tuning.PairTime
		}
	}
	return pairTime
}

// getRoundFactor gives a batch more rounds if it has few cases and a costly
// start-up. On a shared host the noise between blocks outweighs that between
// processes, so rounds then buy precision more cheaply than pairs do.
func (m *measurementJob) getRoundFactor(pairCount int) int {
	const maxFactor, maxTargetTime = 8, 3 * time.Second
	if !CanPool(m.Suite) {
		return 1
	}
	targetTime := min(2*m.StartupTime, maxTargetTime)
	return min(max(int(targetTime/(time.Duration(pairCount)*m.estimatePairTime())), 1), maxFactor)
}

type freeMemory struct{ hostBytes, gpuBytes uint64 }

func (m *measurementJob) getFreeMemory() freeMemory {
	free := freeMemory{host.GetAvailableMemory(), math.MaxInt64}
	m.askDriver(func() {
		if bytes, known := m.device.GetFreeMemory(); known {
			free.gpuBytes = bytes
		}
	})
	return free
}

// recordMemoryUse attributes the memory taken since before to pairCount pairs.
func (m *measurementJob) recordMemoryUse(before freeMemory, pairCount int) {
	now := m.getFreeMemory()
	m.HostBytes = max(m.HostBytes, (before.hostBytes-min(before.hostBytes, now.hostBytes))/uint64(pairCount))
	m.GPUBytes = max(m.GPUBytes, (before.gpuBytes-min(before.gpuBytes, now.gpuBytes))/uint64(pairCount))
}

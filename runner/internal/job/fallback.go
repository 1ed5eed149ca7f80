package job

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/runner/internal/gpu"
)

// maxRetries is how often a commit may fail in one pair before the job does.
const maxRetries = 2

// fallbacks record what a job found that cannot run beside other processes.
type fallbacks struct {
	// sequentialReason, if set, says why only one process may be alive at a time.
	sequentialReason string
	// isolated has the benchmarks that need that, each with its reason.
	isolated map[string]string
}

func newFallbacks(device *gpu.Device) fallbacks {
	f := fallbacks{isolated: map[string]string{}}
	if device.IsExclusive() {
		f.sequentialReason = "the GPU is in exclusive-process mode"
	}
	return f
}

// measureBatch measures the pairs, or only the first if something fails in
// the pool. A failure may come from the processes beside the one that failed,
// as when GPU memory runs out, so each retry has fewer of them. Both sides are
// repeated, so that they stay neighbours in time.
func (m *measurementJob) measureBatch(pairs []Pair) ([]pairOutcome, error) {
	start := time.Now()
	removeLayouts, err := m.relink(pairs)
	m.relinkTime = time.Since(start)
	defer removeLayouts()
	if err != nil {
		return nil, err
	}
	failureCounts, poolSize, failingCount := map[string]int{}, len(pairs), len(m.Failing)
	for {
		outcomes, err := m.attemptBatch(pairs)
		failure, isBlamed := errors.AsType[*Failure](err)
		switch {
		case errors.Is(err, errOrderDiscovered):
		case len(pairs) > 1 && (isBlamed || errors.Is(err, errFailedInPool)):
			pairs = pairs[:1]
		case !isBlamed:
			// A benchmark that fails in isolation too is no fault of the pool.
			if len(pairs) < poolSize && len(m.Failing) == failingCount {
				m.PoolLimit = poolSize / 2
			}
			return outcomes, err
		case failureCounts[failure.Commit] == maxRetries:
			return nil, err
		default:
			if failureCounts[failure.Commit]++; failureCounts[failure.Commit] == maxRetries && failure.hadNeighbour {
				m.fallbacks.sequentialReason = "beside another process, it " + failure.Cause
			}
		}
	}
}

var errFailedInPool = errors.New("a benchmark failed beside other pairs")

// attemptBatch interleaves what it can, then measures the rest in isolation.
func (m *measurementJob) attemptBatch(pairs []Pair) ([]pairOutcome, error) {
	outcomes := make([]pairOutcome, len(pairs))
	for i, pair := range pairs {
		outcomes[i] = newPairOutcome(pair)
	}
	if reason := m.fallbacks.sequentialReason; reason != "" {
		return outcomes, m.runSequentially(outcomes[0], m.names, func(string) string { return reason })
	}
	if selected, any := m.selectConcurrent(); any {
		if err := m.runConcurrently(outcomes, selected); err != nil {
			return nil, err
		}
		if err := m.repeatUnaligned(outcomes); err != nil {
			return nil, err
		}
	}
	retried := m.findNewFailures(outcomes)
	if len(retried) > 0 && len(pairs) > 1 {
		return nil, errFailedInPool
	}
	if len(outcomes) == 1 && outcomes[0].Base == nil { // a head alone has no process beside it
		m.recordFailing(outcomes)
		retried = nil
	}
	reasons := maps.Clone(m.fallbacks.isolated)
	for _, failure := range retried {
		reasons[failure.Name] = "it failed beside another process: " + truncate(failure.Reason, 200)
	}
	if len(reasons) == 0 {
		return outcomes, nil
	}
	selected, start := newNames(m.Suite, slices.Collect(maps.Keys(reasons))), time.Now()
	for _, outcome := range outcomes {
		outcome.remove(selected)
		if err := m.runSequentially(outcome, selected, func(name string) string { return reasons[name] }); err != nil {
			return nil, err
		}
	}
	m.recordFailing(outcomes)
	for _, failure := range retried {
		if !m.Failing[failure.getFailingKey()] {
			m.fallbacks.isolated[failure.Name] = reasons[failure.Name]
		}
	}
	for name := range m.fallbacks.isolated {
		m.IsolatedTimes[name] = time.Since(start) / time.Duration(len(outcomes))
	}
	return outcomes, nil
}

// selectConcurrent returns the job's benchmarks without the isolated ones, and
// whether any is left.
func (m *measurementJob) selectConcurrent() (selected names, any bool) {
	if len(m.fallbacks.isolated) == 0 {
		return m.names, true
	}
	remaining := slices.DeleteFunc(slices.Collect(maps.Keys(m.knownNames)), func(name string) bool {
		return m.fallbacks.isolated[name] != "" || !m.names.isRun(name)
	})
	return newNames(m.Suite, remaining), len(remaining) > 0
}

// caseFailure is a case of the protocol that has failed in one commit.
type caseFailure struct {
	bench.Missing
	commit string
}

func (f caseFailure) getFailingKey() string { return f.commit + " " + f.Name }

// findNewFailures returns the failures that are not known to occur in isolation.
func (m *measurementJob) findNewFailures(outcomes []pairOutcome) (failures []caseFailure) {
	for _, outcome := range outcomes {
		for i, side := range outcome.getSides() {
			for _, missing := range side.Missing {
				failure := caseFailure{missing, outcome.getBuilds()[i].Commit}
				if _, wasOffered := m.Cases[missing.Name]; missing.Failed && wasOffered && !m.Failing[failure.getFailingKey()] {
					failures = append(failures, failure)
				}
			}
		}
	}
	return failures
}

// recordFailing marks the new failures in outcomes as occurring in isolation.
func (m *measurementJob) recordFailing(outcomes []pairOutcome) {
	for _, failure := range m.findNewFailures(outcomes) {
		m.Failing[failure.getFailingKey()] = true
	}
}

// isolateUnhooked schedules the benchmarks that an adapter ran with the native
// harness for isolation. Other processes were starting while they were timed.
func (m *measurementJob) isolateUnhooked(results []bench.Result) {
	for _, result := range results {
		if m.names.isRun(result.Name) {
			m.fallbacks.isolated[result.Name] = "the adapter cannot hook this version or build of the harness"
		}
	}
}

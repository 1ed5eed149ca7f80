package job

import (
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/runner/internal/gpu"
	"github.com/perfbot/perfbot/runner/internal/harness"
	"github.com/perfbot/perfbot/runner/internal/host"
	"github.com/perfbot/perfbot/runner/internal/proc"
)

// measurementJob is the state of a job that measures pairs.
type measurementJob struct {
	*job
	*Tuning
	device *gpu.Device
	// cpu is where interleaved blocks run.
	cpu        *int
	aggregator *resultAggregator
	fallbacks  fallbacks
	// connectionOrder has, for each commit, the connection in which it offers each case.
	connectionOrder map[string]map[string]int
	// knownNames has the benchmarks that any process has reported.
	knownNames   map[string]bool
	processCount int
	// roundFactor multiplies the usual number of rounds in the present batch.
	roundFactor int
	relinkTime  time.Duration
	// orderSeed decides which side of each pair starts first.
	orderSeed uint64
}

func (j *job) measure() (bench.Measurement, error) {
	start := time.Now()
	device, before, err := j.awaitGPU(*j.anyBuild(), j.Measure.GPUWait)
	if err != nil {
		return bench.Measurement{}, err
	}
	m := &measurementJob{
		job: j, Tuning: &j.Measure.Tuning, device: device, cpu: host.SelectMeasuringCPU(j.CPUs, device.GetLocalCPUs()),
		orderSeed: rand.Uint64(), aggregator: newResultAggregator(), fallbacks: newFallbacks(device), connectionOrder: map[string]map[string]int{}, knownNames: map[string]bool{},
	}
	if m.Cases == nil { // the first job of a run
		m.Cases, m.Failing, m.IsolatedTimes = map[string]CaseTuning{}, map[string]bool{}, map[string]time.Duration{}
	}
	pairsErr := m.measurePairs(start)
	var after bench.Conditions
	// A GPU that was lost meanwhile explains any failure, so ask even then.
	j.askDriver(func() { after, err = device.Conditions() })
	if err != nil {
		return bench.Measurement{}, err
	}
	if pairsErr != nil {
		return bench.Measurement{}, pairsErr
	}
	result := m.aggregator.getMeasurement()
	result.Facts = host.Facts()
	maps.Copy(result.Facts, device.Facts())
	if j.Suite.Harness.Name != "" {
		result.Facts[bench.FactMethod] = j.Suite.Harness.Name + " adapter"
	} else if len(m.Cases) > 0 {
		result.Facts[bench.FactMethod] = string(bench.Interleaved)
	}
	maps.Copy(result.Facts, m.aggregator.facts)
	result.Conditions = after
	result.Conditions.OtherUsers = before.OtherUsers
	result.Conditions.Throttled = slices.Compact(slices.Sorted(slices.Values(slices.Concat(before.Throttled, after.Throttled))))
	result.Elapsed = time.Since(start)
	return result, nil
}

// measurePairs measures batches of pairs until the requested ones are done or
// the budget is spent.
func (m *measurementJob) measurePairs(start time.Time) error {
	requestedCount := len(m.Measure.Pairs) - m.Measure.SpareCount
	for done := 0; done < requestedCount; done = m.aggregator.pairCount {
		remainingTime := m.Measure.Budget - time.Since(start)
		if m.Measure.Budget == 0 {
			remainingTime = unlimitedTime
		} else if done > 0 && remainingTime <= 0 {
			break
		}
		m.send(Event{Doing: "measuring", Done: done})
		pairs := m.Measure.Pairs[done:]
		pairs = pairs[:min(len(pairs), m.getBatchSize(requestedCount-done, remainingTime, m.getFreeMemory()))]
		m.roundFactor = m.getRoundFactor(len(pairs))
		outcomes, err := m.measureBatch(pairs)
		if err != nil {
			return err
		}
		if done == 0 && m.Only == nil && m.Suite.Harness.Twins != "" {
			if err := m.addTwins(outcomes[0]); err != nil {
				return err
			}
		}
		for _, outcome := range outcomes {
			m.aggregator.add(m.names, outcome)
		}
	}
	m.send(Event{Doing: "measuring", Done: min(m.aggregator.pairCount, requestedCount)})
	return nil
}

// addTwins runs the head's reference programs and gives both sides their times.
// They are whole processes, too slow to repeat for each pair, and the overhead's
// level is all that they add.
func (m *measurementJob) addTwins(outcome pairOutcome) error {
	s := m.newSide(outcome.Head, harness.GetCommand(harness.StepTwins), shared{})
	defer s.close()
	_, err := s.advance()
	if failure, ok := errors.AsType[*Failure](err); ok {
		outcome.head.Missing = append(outcome.head.Missing, bench.Missing{Name: "twins", Failed: true, Reason: failure.Cause})
		return nil
	}
	for _, side := range outcome.getSides() {
		side.Output = withTwins(side.Output, s.fileOutput)
	}
	return err
}

// awaitGPU opens the GPU, if there is one, and waits a while for it to be free.
func (j *job) awaitGPU(b Build, wait time.Duration) (device *gpu.Device, state bench.Conditions, err error) {
	visible, set := proc.Lookup(Environ(j.Suite, b), "CUDA_VISIBLE_DEVICES")
	if !set {
		visible = "0"
	}
	j.askDriver(func() { device, err = gpu.Open(visible) })
	for deadline := time.Now().Add(wait); err == nil; time.Sleep(min(time.Second, time.Until(deadline))) {
		j.askDriver(func() { state, err = device.Conditions() })
		if state.OtherUsers == 0 || !time.Now().Before(deadline) {
			break
		}
		j.send(Event{Doing: "waiting for other users of the GPU"})
	}
	return device, state, err
}

// askDriver ends the job if the driver does not answer.
func (j *job) askDriver(ask func()) {
	watchdog := time.AfterFunc(2*time.Minute, func() { j.abort("the NVIDIA driver does not answer NVML") })
	defer watchdog.Stop()
	ask()
}

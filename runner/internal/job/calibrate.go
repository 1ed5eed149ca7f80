package job

import (
	"cmp"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
)

const (
	// blockTime is the usual length of an interleaved block.
	blockTime = time.Millisecond
	// maxBlockTime bounds a block that is lengthened to spread a fixed cost.
	maxBlockTime = 25 * time.Millisecond
	// maxSetUpBlockTime bounds a Go block, whose timer may include the function's
	// set-up. It is the default of -benchtime, over which `go test` spreads that.
	maxSetUpBlockTime = time.Second
	// wholeBlockTime is the length of the one block of a case that is not interleaved.
	wholeBlockTime = 50 * time.Millisecond
	// maxFixedCost is the share of a block's time that may be a fixed cost.
	maxFixedCost = 0.06
	// maxLongFixedCost replaces it in a block of maxBlockTime or more.
	maxLongFixedCost = 0.3
	maxCalls         = 1 << 30
)

// warmUp runs one case on its sides, and sets a block size for both: the smaller
// that they state, or else a calibrated one.
func (m *measurementJob) warmUp(instances []*caseInstance, isWhole bool) error {
	name, calls := instances[0].name, 0
	for _, instance := range instances {
		if stated := instance.listing.Calls; stated > 0 && (calls == 0 || stated < calls) {
			calls = stated
		}
	}
	calls = cmp.Or(calls, m.Cases[name].Calls)
	timing, err := timeBlock(instances, max(calls, 1), 1)
	if err == nil && calls == 0 {
		if calls, timing, err = calibrate(instances, getBlockTimeLimit(m.Suite)); timing.timed > 0 {
			m.Cases[name] = CaseTuning{Calls: calls}
		}
	}
	for _, instance := range instances {
		if instance.request.Calls = calls; isWhole && timing.timed > 0 {
			instance.request.Calls = scaleCalls(calls, max(1, float64(wholeBlockTime)/float64(timing.timed)))
		}
	}
	return err
}

// getBlockTimeLimit returns the time up to which a block grows to spread a fixed cost.
func getBlockTimeLimit(suite bench.Suite) time.Duration {
	switch suite.Harness.Name {
	case "":
		return 0
	case bench.HarnessGo:
		return maxSetUpBlockTime
	}
	return maxBlockTime
}

// calibrate returns a block size that takes about blockTime. With a fixed cost, as
// when a harness repeats a benchmark's set-up for each block, the block grows up to
// limit, until that cost distorts neither the time per call nor the time of the run.
func calibrate(instances []*caseInstance, limit time.Duration) (calls int, timing blockTiming, err error) {
	const repeatCount = 2 // a pause in one block must not shrink all the others
	for calls = 1; ; calls = scaleCalls(calls, min(100, float64(blockTime)/float64(timing.timed))) {
		if timing, err = timeBlock(instances, calls, repeatCount); err != nil || timing.timed == 0 {
			return calls, timing, err
		}
		if timing.timed >= blockTime/2 || calls == maxCalls {
			break
		}
	}
	for timing.timed < limit && 4*calls <= maxCalls {
		longer, isDistorted, err := detectFixedCost(instances, calls)
		if err != nil || !isDistorted {
			return calls, timing, err
		}
		calls, timing = 4*calls, longer
	}
	return calls, timing, nil
}

// detectFixedCost compares blocks of calls with blocks four times as long. A
// fixed cost shows in every comparison, and a change of the host's speed does not.
func detectFixedCost(instances []*caseInstance, calls int) (longer blockTiming, isDistorted bool, err error) {
	const comparisonCount = 5
	for i := range comparisonCount {
		oneSide := instances[i%len(instances):][:1]
		shorter, err := timeBlock(oneSide, calls, 1)
		if err == nil {
			longer, err = timeBlock(oneSide, 4*calls, 1)
		}
		if err != nil {
			return longer, false, err
		}
		isShort, allowedCost := shorter.timed < maxBlockTime, maxLongFixedCost
		if isShort {
			allowedCost = maxFixedCost
		}
		isLinear := float64(4*shorter.timed) <= float64(longer.timed)*(1+allowedCost)
		// Untimed work that grows with the block is no reason to lengthen it.
		isMostlySetUp := isShort && shorter.wall > 4*shorter.timed && longer.wall < 2*shorter.wall
		if isLinear && !isMostlySetUp {
			return longer, false, nil
		}
		if shorter.wall > wholeBlockTime { // too slow to repeat, and too long for noise
			break
		}
	}
	return longer, true, nil
}

func scaleCalls(calls int, factor float64) int { return int(min(float64(calls)*factor, maxCalls)) }

// blockTiming is a block's time by the benchmark's own timer, and by the job's.
type blockTiming struct{ timed, wall time.Duration }

// timeBlock runs blocks whose values are not used, and returns the best timing
// of the slower side. It is zero if every instance was skipped or has failed.
func timeBlock(instances []*caseInstance, calls, repeatCount int) (slowest blockTiming, err error) {
	for _, instance := range instances {
		request, best := instance.request, blockTiming{unlimitedTime, unlimitedTime}
		request.Calls = calls
		for range repeatCount {
			start := time.Now()
			if _, err := instance.send(request); err != nil {
				return blockTiming{}, err
			}
			if best = (blockTiming{min(best.timed, instance.blockTime), min(best.wall, time.Since(start))}); best.timed >= maxBlockTime {
				break
			}
		}
		instance.blockTime = best.timed
		slowest = blockTiming{max(slowest.timed, best.timed), max(slowest.wall, best.wall)}
	}
	return slowest, nil
}

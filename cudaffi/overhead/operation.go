package overhead

import (
	"slices"
	"sync"
	"time"

	"github.com/perfbot/perfbot/runner/turns"
)

const twinSuffix = " [C]"

// operation is something to time, in Go and usually in C too.
type operation struct {
	name string
	// gpu and null are roughly what one call takes on each driver, draining
	// included. They are constants so that every build runs the same blocks.
	// Without null, the operation needs a GPU.
	gpu, null time.Duration
	setup     func(*rig) (loops, error)
	noTwin    bool
	// uncounted leaves out the exact counts, where they would cost seconds.
	uncounted bool
	// wholeReason is [turns.Case.Whole].
	wholeReason string
}

// loops is an operation that has been set up.
type loops struct {
	run, twin func(calls int) error
	// verify, if set, checks the result of a block, outside the timer.
	verify          func() error
	descriptorReads turns.Counter
	rate            string
}

func (r *rig) operations() []operation {
	all := slices.Concat(deviceOperations(), streamOperations(), memoryOperations(), moduleOperations(),
		tensorMapOperations(), launchOperations(), compileOperations(), workloads())
	return slices.DeleteFunc(all, func(op operation) bool { return r.isNull() && op.null == 0 })
}

// block returns how many calls make a block, and about how long that takes. A
// millisecond of launches is well below the thousand or so at which the
// driver's queue fills and launches begin to wait for the device.
func (r *rig) block(op operation) (calls int, length time.Duration) {
	cost, target := op.gpu, time.Millisecond
	if r.isNull() {
		cost, target = op.null, 200*time.Microsecond
	}
	calls = max(1, int(target/cost))
	return calls, time.Duration(calls) * cost
}

// cases returns the operation's case, followed by its twin if it has one.
func (r *rig) cases(op operation) []turns.Case {
	setup := sync.OnceValues(func() (loops, error) {
		if err := r.start(); err != nil {
			return loops{}, err
		}
		return op.setup(r)
	})
	calls, _ := r.block(op)
	own := turns.Case{Name: op.name, Calls: calls, Once: op.gpu >= time.Second, Whole: op.wholeReason, Setup: func() (turns.Block, error) {
		l, err := setup()
		block := turns.Block{Run: l.run, Drain: r.drain(l), Rate: l.rate}
		if !op.uncounted {
			block.Counters = map[string]turns.Counter{"allocs/op": turns.Allocations, "driver-calls/op": r.driver.CountCalls}
		}
		if l.descriptorReads != nil {
			block.Counters["descriptor-reads/op"] = l.descriptorReads
		}
		return block, err
	}}
	if op.noTwin {
		return []turns.Case{own}
	}
	own.Twin = op.name + twinSuffix
	return []turns.Case{own, {Name: own.Twin, Calls: calls, Setup: func() (turns.Block, error) {
		l, err := setup()
		return turns.Block{Run: l.twin, Drain: r.drain(l)}, err
	}}}
}

func (r *rig) drain(l loops) func() error {
	return func() error {
		if err := r.stream.Synchronize(); err != nil || l.verify == nil {
			return err
		}
		return l.verify()
	}
}

// repeat makes a loop of a call so slow that the indirection does not matter.
// Fast calls have their loops written out.
func repeat(call func() error) func(int) error {
	return func(calls int) (err error) {
		for ; calls > 0 && err == nil; calls-- {
			err = call()
		}
		return err
	}
}

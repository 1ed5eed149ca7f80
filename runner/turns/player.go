package turns

import (
	"errors"
	"fmt"
	"math"
	"syscall"
	"time"
)

// player takes the turns of one process.
type player struct {
	cases map[string]*entry
	cpu   int // where the thread is pinned, or -1
	// affinity is the one that the thread had before it was pinned.
	affinity affinityMask
}

type entry struct {
	Case
	block *Block
	err   error // the first failure, after which the case is not run again
}

func newPlayer(cases []Case) (*player, error) {
	p := &player{cases: map[string]*entry{}, cpu: -1}
	for _, c := range cases {
		if c.Name == "" || c.Setup == nil || c.Calls < 0 {
			return nil, fmt.Errorf("case %q needs a Name, a Setup and Calls of 0 or more", c.Name)
		}
		if p.cases[c.Name] != nil {
			return nil, fmt.Errorf("two cases are named %q", c.Name)
		}
		p.cases[c.Name] = &entry{Case: c}
	}
	for _, c := range cases {
		if c.Twin == c.Name || c.Twin != "" && p.cases[c.Twin] == nil {
			return nil, fmt.Errorf("the twin of %q, %q, is not another case of the suite", c.Name, c.Twin)
		}
	}
	return p, p.affinity.passTo(syscall.SYS_SCHED_GETAFFINITY, 0)
}

func (p *player) take(r Request) Reply {
	e := p.cases[r.Case]
	if e == nil {
		return Reply{Error: fmt.Sprintf("no case is named %q", r.Case)}
	}
	if r.Calls < 1 {
		return Reply{Error: fmt.Sprintf("a block needs at least 1 call, not %d", r.Calls)}
	}
	if r.CPU != nil && *r.CPU != p.cpu {
		if err := pinThread(0, *r.CPU); err != nil {
			return Reply{Error: fmt.Sprintf("pin to CPU %d: %v", *r.CPU, err)}
		}
		p.cpu = *r.CPU
	}
	if r.CPU == nil && p.cpu >= 0 {
		if err := p.affinity.passTo(syscall.SYS_SCHED_SETAFFINITY, 0); err != nil {
			return Reply{Error: fmt.Sprintf("restore the thread's CPU affinity: %v", err)}
		}
		p.cpu = -1
	}
	var values map[string]float64
	if e.err == nil {
		values, e.err = e.measure(r)
	}
	if skip, ok := errors.AsType[Skip](e.err); ok {
		return Reply{Skip: string(skip)}
	}
	if e.err != nil {
		return Reply{Error: e.err.Error()}
	}
	return Reply{Values: values}
}

func (e *entry) measure(r Request) (values map[string]float64, err error) {
	defer func() {
		if v := recover(); v != nil {
			err = fmt.Errorf("panic: %v", v)
		}
	}()
	if e.block == nil {
		block, err := e.Setup()
		if err != nil {
			return nil, err
		}
		e.block = &block
	}
	elapsed, err := e.block.observe(r.Calls, nanoseconds)
	if err != nil {
		return nil, err
	}
	ns := float64(max(elapsed, 1)) / float64(r.Calls)
	values = map[string]float64{"ns": ns}
	if e.block.Rate != "" {
		values[e.block.Rate] = 1e9 / ns
	}
	if r.Counts {
		err = e.block.addCounts(min(r.Calls, maxCountedCalls), values)
	}
	return values, err
}

// maxCountedCalls keeps counting short: whole counts per call need no long block.
const maxCountedCalls = 64

// addCounts reports whole counts per call, from the lowest of three blocks.
// Any rise in a count is a regression, so a stray allocation by the runtime
// or another goroutine must not show.
func (b *Block) addCounts(calls int, values map[string]float64) error {
	for unit, counter := range b.Counters {
		lowest := uint64(math.MaxUint64)
		for range 3 {
			n, err := b.observe(calls, counter)
			if err != nil {
				return err
			}
			lowest = min(lowest, n)
		}
		values[unit] = float64(lowest / uint64(calls))
	}
	return nil
}

// observe runs one block under counter, and drains it afterwards.
func (b *Block) observe(calls int, counter Counter) (n uint64, err error) {
	n = counter(func() { err = b.Run(calls) })
	if err == nil && b.Drain != nil {
		err = b.Drain()
	}
	return n, err
}

func nanoseconds(run func()) uint64 {
	start := time.Now()
	run()
	return uint64(time.Since(start))
}

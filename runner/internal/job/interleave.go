package job

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/runner/turns"
)

// A case usually gets as many rounds as give each process caseTime, within these bounds.
const (
	caseTime  = 40 * time.Millisecond
	minRounds = 2
	maxRounds = 20
)

// caseGroup is the cases that share a twin, in the processes of one pair.
type caseGroup struct {
	// cases has the instances of each case, one for each process that offers it.
	cases         [][]*caseInstance
	isInterleaved bool
}

// measureSteps measures the selected cases of each pair's step, and returns the
// time that the pairs took one after another.
func (m *measurementJob) measureSteps(steps []step, selected names) (elapsed time.Duration, err error) {
	var groups [][]caseGroup // by position, then pair
	for _, s := range steps {
		for position, group := range m.listGroups(s, selected) {
			if position == len(groups) {
				groups = append(groups, nil)
			}
			groups[position] = append(groups[position], group)
		}
	}
	for _, samePosition := range groups {
		if m.Suite.Builtin {
			if err := setUpInParallel(samePosition); err != nil {
				return elapsed, err
			}
		}
		for _, group := range samePosition {
			start := time.Now()
			factor, err := m.measureGroup(group)
			if err != nil {
				return elapsed, err
			}
			groupTime := time.Since(start)
			elapsed += groupTime
			for _, instances := range group.cases {
				tuning := m.Cases[instances[0].name]
				tuning.PairTime = groupTime / time.Duration(len(group.cases)*factor)
				m.Cases[instances[0].name] = tuning
			}
		}
	}
	return elapsed, nil
}

// listGroups gathers a step's selected cases around the twins that they share.
func (m *measurementJob) listGroups(s step, selected names) (groups []caseGroup) {
	twinOf := map[string]string{}
	// The head's socket sorts first, so its choice of twin wins whichever side started.
	for _, side := range slices.SortedFunc(slices.Values(s.sides), func(a, b *side) int { return cmp.Compare(a.socket, b.socket) }) {
		for name, listing := range side.connection.listings {
			twinOf[name] = m.names.twin(bench.Key{Name: name, Unit: bench.Nanoseconds}, cmp.Or(twinOf[name], listing.Twin))
		}
	}
	members := map[string][]string{}
	for name := range twinOf {
		if !selected.isRun(name) {
			continue
		}
		chain := getTwinChain(name, twinOf)
		root := chain[len(chain)-1]
		if cycleStart := slices.Index(chain, twinOf[root]); cycleStart >= 0 {
			root = slices.Min(chain[cycleStart:])
		}
		members[root] = append(members[root], chain...)
	}
	for _, root := range slices.Sorted(maps.Keys(members)) {
		group := caseGroup{isInterleaved: s.isInterleaved}
		for _, name := range slices.Compact(slices.Sorted(slices.Values(members[root]))) {
			if instances := m.newInstances(name, s); len(instances) > 0 {
				group.cases = append(group.cases, instances)
			}
		}
		groups = append(groups, group)
	}
	return groups
}

func (m *measurementJob) newInstances(name string, s step) (instances []*caseInstance) {
	for _, side := range s.sides {
		if listing, found := side.connection.listings[name]; found {
			instance := &caseInstance{side: side, name: name, listing: listing, rounds: map[string][]float64{}}
			instance.request = turns.Request{Case: listing.Name}
			if s.isPinned {
				instance.request.CPU = m.cpu
			}
			instances = append(instances, instance)
		}
	}
	return instances
}

// setUpInParallel has every process run one unpinned call, since the built-in
// suite sets a case up on its first request.
func setUpInParallel(groups []caseGroup) error {
	var running sync.WaitGroup
	errs := make([]error, 2*len(groups))
	for i, group := range groups {
		for j, instance := range group.cases[0] {
			if !instance.listing.Once {
				running.Go(func() {
					_, errs[2*i+j] = instance.send(turns.Request{Case: instance.request.Case, Calls: 1})
				})
			}
		}
	}
	running.Wait()
	return cmp.Or(errs...)
}

// measureGroup gives every instance the same number of blocks, so that element i
// of any two of them was measured at nearly the same moment. The sides alternate
// strictly: in random order, some blocks would follow their own process and find
// its caches warm, which adds noise.
func (m *measurementJob) measureGroup(group caseGroup) (roundFactor int, err error) {
	instances := slices.Concat(group.cases...)
	wholeReason, isOnce := "", false
	for _, instance := range instances {
		wholeReason, isOnce = cmp.Or(wholeReason, instance.listing.Whole), isOnce || instance.listing.Once
	}
	for _, instance := range instances {
		instance.request.Calls = max(instance.listing.Calls, 1)
		if wholeReason != "" {
			instance.request.CPU = nil
		}
	}
	roundCount := 1
	if !isOnce {
		if roundCount, err = m.prepareGroup(group, wholeReason != ""); err != nil {
			return 0, err
		}
	}
	if roundFactor = 1; roundCount > minRounds { // a slow case is no cheaper than a start-up
		roundFactor = max(m.roundFactor, 1)
	}
	for range roundCount * roundFactor {
		rand.Shuffle(len(group.cases), func(i, j int) { group.cases[i], group.cases[j] = group.cases[j], group.cases[i] })
		for _, instance := range slices.Concat(group.cases...) {
			values, err := instance.send(instance.request)
			if err != nil {
				return 0, err
			}
			for unit, value := range values {
				instance.rounds[unit] = append(instance.rounds[unit], value)
			}
		}
	}
	for _, instance := range instances {
		instance.record(group.isInterleaved && wholeReason == "", wholeReason)
	}
	return roundFactor, nil
}

// prepareGroup warms a group up, takes its counts, and returns how many rounds it gets.
func (m *measurementJob) prepareGroup(group caseGroup, isWhole bool) (roundCount int, err error) {
	slowest := time.Nanosecond
	for _, instances := range group.cases {
		if err := m.warmUp(instances, isWhole); err != nil {
			return 0, err
		}
		for _, instance := range instances {
			slowest = max(slowest, instance.blockTime)
			if m.Suite.Harness.Name != "" { // an adapter reports its counts with every block
				continue
			}
			request := instance.request
			request.Counts = true
			if instance.counts, err = instance.send(request); err != nil {
				return 0, err
			}
		}
	}
	if isWhole {
		return 1, nil
	}
	return min(max(int(caseTime/slowest), minRounds), maxRounds), nil
}

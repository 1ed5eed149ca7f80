package job

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/perfbot/perfbot/runner/internal/harness"
)

// errOrderDiscovered ends an attempt whose processes only listed their cases.
var errOrderDiscovered = errors.New("the sides offer different cases")

// processPair is the live processes of one pair, in the order of their start.
type processPair []*side

// runConcurrently keeps all the pairs' processes alive together. They start and
// set up in parallel. A block is timed only while every other process waits.
func (m *measurementJob) runConcurrently(outcomes []pairOutcome, selected names) (err error) {
	start, memory := time.Now(), m.getFreeMemory()
	var batch []processPair
	defer func() { closeSides(slices.Concat(batch...)) }()
	for _, outcome := range outcomes {
		pair, err := m.newProcessPair(outcome, selected)
		if err != nil {
			return err
		}
		batch = append(batch, pair)
	}
	var timedTime time.Duration
	isDiscovering := false
	for released := slices.Concat(batch...); len(released) > 0; {
		if err := m.advanceSides(released); err != nil {
			return err
		}
		m.recordMemoryUse(memory, len(batch))
		steps := make([]step, len(batch))
		released = nil
		for i, pair := range batch {
			var isAligned bool
			steps[i], isAligned = m.selectStep(pair)
			isDiscovering = isDiscovering || !isAligned
			released = append(released, steps[i].sides...)
		}
		if !isDiscovering {
			elapsed, err := m.measureSteps(steps, selected)
			if timedTime += elapsed; err != nil {
				return err
			}
			m.recordMemoryUse(memory, len(batch))
		}
	}
	for _, s := range slices.Concat(batch...) {
		if m.connectionOrder[s.build.Commit] == nil {
			m.connectionOrder[s.build.Commit] = s.connectionIndexes
		}
	}
	if isDiscovering {
		return errOrderDiscovered
	}
	for _, s := range slices.Concat(batch...) {
		if harness.CanInterleave(m.Suite) {
			m.isolateUnhooked(s.fileOutput.Results)
			s.fileOutput.Results = nil
		}
		m.finishSide(s, func(string) string { return "" })
	}
	m.StartupTime = m.relinkTime + time.Since(start) - timedTime
	return nil
}

// runSequentially runs each side of a pair to its end before the other starts.
func (m *measurementJob) runSequentially(outcome pairOutcome, selected names, getReason func(name string) string) error {
	pair, err := m.newProcessPair(outcome, selected)
	defer closeSides(pair)
	for _, s := range pair {
		for err == nil && !s.hasEnded {
			if _, err = s.advance(); err == nil && !s.hasEnded {
				_, err = m.measureSteps([]step{{sides: []*side{s}, isPinned: true}}, selected)
			}
		}
		if err != nil {
			return err
		}
		m.finishSide(s, getReason)
	}
	return err
}

// advanceSides lets each process run until it offers cases or ends.
func (m *measurementJob) advanceSides(sides []*side) error {
	errs := make([]error, len(sides))
	var running sync.WaitGroup
	for i, s := range sides {
		running.Go(func() { _, errs[i] = s.advance() })
		if !CanPool(m.Suite) {
			if running.Wait(); errs[i] != nil {
				break
			}
		}
	}
	running.Wait()
	err := cmp.Or(errs...)
	if failure, ok := errors.AsType[*Failure](err); ok {
		failure.hadNeighbour = len(sides) > 1 && (CanPool(m.Suite) || slices.ContainsFunc(sides, (*side).hasConnected))
	}
	return err
}

// A step is the processes of one pair whose offered cases are measured next.
type step struct {
	sides []*side
	// isPinned is false opposite a whole process, which is not pinned either.
	isPinned bool
	// isInterleaved says that all of the pair's processes take part.
	isInterleaved bool
}

// selectStep returns both sides if they offer a case in common, and otherwise
// the one that has to catch up. Telling which needs the order of each side's
// cases; isAligned is false if that is not known yet.
func (m *measurementJob) selectStep(pair processPair) (s step, isAligned bool) {
	s.sides = slices.DeleteFunc(slices.Clone(pair), func(s *side) bool { return s.hasEnded })
	s.isPinned = !slices.ContainsFunc(pair, func(s *side) bool { return !s.hasConnected() })
	if len(s.sides) < 2 {
		s.isInterleaved = len(pair) == 1
		return s, true
	}
	first, second := s.sides[0], s.sides[1]
	firstOrder, secondOrder := m.connectionOrder[first.build.Commit], m.connectionOrder[second.build.Commit]
	switch {
	case first.isRepeating():
		s.sides = s.sides[:1]
	case second.isRepeating():
		s.sides = s.sides[1:]
	case first.offersAny(func(name string) bool { _, found := second.connection.listings[name]; return found }):
		s.isInterleaved = true
	case firstOrder == nil || secondOrder == nil:
		return s, false
	case first.offersAny(func(name string) bool { return secondOrder[name] > second.connectionCount }):
		s.sides = s.sides[1:]
	default:
		s.sides = s.sides[:1]
	}
	return s, true
}

func closeSides(sides []*side) {
	var closing sync.WaitGroup
	for _, s := range sides {
		closing.Go(s.close)
	}
	closing.Wait()
}

package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/perfbot/perfbot/internal/finding"
	"github.com/perfbot/perfbot/runner/turns"
	"github.com/perfbot/perfbot/store"
)

// wholeNights times whole nights, from fetching to posting.
func (t *trial) wholeNights() error {
	if err := t.needProject(); err != nil {
		return err
	}
	quiet, err := t.timeNights(0, "fast", "fast", "fast", "fast")
	if err != nil {
		return err
	}
	t.record("`run`: a quiet night", "%v", quiet)
	eventful, err := t.timeNights(1, "fast", "fast", "slow", "slow")
	if err != nil {
		return err
	}
	t.record("`run`: a regression confirmed, bisected and posted", "%v", eventful)
	benchmarks, err := t.benchmarksAlone()
	if err == nil {
		t.record("That night's benchmark processes; perfbot's own share", "%s; %s", brief(benchmarks.Wall), brief(eventful.Wall-benchmarks.Wall))
	}
	return err
}

// benchmarksAlone times as many processes of the suite as the last night started.
func (t *trial) benchmarksAlone() (usage, error) {
	started, err := os.Stat(t.path("processes"))
	if err := errors.Join(err, t.write("state", "slow\n"), t.write("bench.sh", fmt.Sprintf(benchScript, variants))); err != nil {
		return usage{}, err
	}
	loop := fmt.Sprintf(`for _ in $(seq %d); do LAB=$PWD /bin/sh -c '. ./bench.sh'; done`, started.Size())
	return medianOfThree(func() (usage, error) { return t.time(nil, "/bin/sh", "-ec", loop) })
}

// timeNights times a night of such commits, which must find so many regressions.
func (t *trial) timeNights(regressions int, states ...string) (usage, error) {
	return medianOfThree(func() (usage, error) {
		// This night finds the open findings fixed, and the very first clones the repository.
		if _, err := t.night("fast"); err != nil {
			return usage{}, err
		}
		cost, err := t.night(states...)
		if err != nil {
			return usage{}, err
		}
		return cost, t.expectRegressions(regressions)
	})
}

// night adds a commit in each of the states, and runs a night.
func (t *trial) night(states ...string) (usage, error) {
	for _, state := range states {
		if err := t.commit(1, state); err != nil {
			return usage{}, err
		}
	}
	if err := t.write("processes", ""); err != nil {
		return usage{}, err
	}
	return t.time(nil, t.perfbot, "run")
}

// expectRegressions keeps a night that skipped its work from passing as fast.
func (t *trial) expectRegressions(want int) error {
	s, err := store.Open(t.ctx, t.path("data"))
	if err != nil {
		return err
	}
	defer s.Close()
	findings, err := s.Findings(t.ctx, suiteName)
	if err != nil {
		return err
	}
	issues, err := s.Issues(t.ctx)
	findings = slices.DeleteFunc(findings, func(f finding.Finding) bool { return !f.Live() })
	wrong := func(f finding.Finding) bool {
		return len(f.Changes) != slowed || len(f.Culprits) != 1 || issues[f.ID].Number == 0
	}
	if len(findings) != want || slices.ContainsFunc(findings, wrong) {
		return errors.Join(err, fmt.Errorf("the night left %d live findings, and not %d that are posted with one culprit", len(findings), want))
	}
	return err
}

// turns times a night of cases that do nothing, which leaves what each turn
// costs perfbot and the program's side of the protocol.
func (t *trial) turns() error {
	if t.size != usual {
		return nil
	}
	config := fmt.Sprintf("data_dir = 'turns'\n[[suite]]\nname = 'turns'\nrepo = 'repo'\nrun = %q\n", fmt.Sprintf("'%s' idle-cases '%s'", t.self, t.path("turns.txt")))
	if err := errors.Join(t.needProject(), t.write("turns.toml", config)); err != nil {
		return err
	}
	var night usage
	// The first night has no baseline to take turns with.
	for range 2 {
		err := t.write("turns.txt", "")
		if err != nil {
			return err
		}
		if night, err = t.time(nil, t.perfbot, "run", "--config", "turns.toml"); err != nil {
			return err
		}
	}
	tally, err := os.Stat(t.path("turns.txt"))
	if err != nil {
		return err
	}
	t.record("`run`: each turn of a suite that takes turns", "%.0f µs", float64(night.Wall/time.Microsecond)/float64(tally.Size()))
	return nil
}

// idleCases is a benchmark program. It adds a byte to the file args[0] for each turn.
func idleCases(args []string) error {
	taken := 0
	block := turns.Block{Run: func(int) error { taken++; return nil }}
	var suite turns.Suite
	for i := range 125 {
		suite.Cases = append(suite.Cases, turns.Case{Name: fmt.Sprint("case ", i), Calls: 1, Setup: func() (turns.Block, error) { return block, nil }})
	}
	if err := suite.Run(io.Discard); err != nil {
		return err
	}
	tally, err := os.OpenFile(args[0], os.O_APPEND|os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = tally.WriteString(strings.Repeat(".", taken))
	return errors.Join(err, tally.Close())
}

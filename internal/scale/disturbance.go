package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/detect"
	"github.com/perfbot/perfbot/runner"
	"github.com/perfbot/perfbot/store"
)

const builtinSuite = "[[suite]]\nname = 'builtin'\nbuiltin = true\n"

// disturbance has the service pair the built-in suite with itself, with and
// without a client that asks for pages as fast as they come.
func (t *trial) disturbance() error {
	if t.size != usual {
		return nil
	}
	if err := t.needProject(); err != nil {
		return err
	}
	config := t.config("data", "1m") + builtinSuite
	if err := errors.Join(t.write("builtin.toml", config), t.write("baseline.toml", config+"budget = '1s'\n")); err != nil {
		return err
	}
	if _, err := t.output("", t.perfbot, "run", "--suite", "builtin", "--config", "baseline.toml"); err != nil {
		return err
	}
	s, err := t.serve("builtin.toml")
	if err != nil {
		return err
	}
	defer s.stop()
	// In this order a steady drift of the host falls on both alike.
	var nights [4]bench.Measurement
	for i, loaded := range []bool{false, true, true, false} {
		if nights[i], err = t.trialNight(s, loaded); err != nil {
			return err
		}
	}
	quiet, loaded := summarise(nights[0], nights[3]), summarise(nights[1], nights[2])
	on := "A/A on " + nights[0].Facts[bench.FactGPU]
	t.record(on+": a pair's spread, quiet; under page load", "%.2f%%; %.2f%%", 100*quiet.spread(), 100*loaded.spread())
	t.record(on+": level under page load; between two quiet nights", "%+.1f%%; %+.1f%%", 100*loaded.over(quiet), 100*summarise(nights[3]).over(summarise(nights[0])))
	return nil
}

// trialNight starts a night through the API, and returns its samples.
func (t *trial) trialNight(s *service, loaded bool) (m bench.Measurement, err error) {
	if loaded {
		load := t.command(t.self, "load", s.url)
		if err := load.Start(); err != nil {
			return m, err
		}
		defer func() {
			_ = load.Process.Kill()
			if ended := load.Wait(); load.ProcessState.Exited() {
				err = errors.Join(err, fmt.Errorf("the page load ended early: %w", ended))
			}
		}()
	}
	var run bench.Run
	answer, err := fetch(http.MethodPost, s.url+"/api/runs", `{"suite": "builtin"}`)
	if err := errors.Join(err, json.Unmarshal(answer, &run)); err != nil {
		return m, err
	}
	data, err := store.Open(t.ctx, t.path("data"))
	if err != nil {
		return m, err
	}
	defer data.Close()
	for !run.Finished() {
		time.Sleep(250 * time.Millisecond)
		if run, err = data.Run(t.ctx, run.ID); err != nil {
			return m, err
		}
	}
	jobs, err := data.Jobs(t.ctx, run.ID, run.Commit, run.Commit)
	if len(jobs) == 0 {
		return m, errors.Join(err, fmt.Errorf("the night measured no pairs: %s", run.Error))
	}
	return jobs[0].Measurement, nil
}

// loadPages asks the service at args[0] for pages until it is killed. It stands
// for other people's browsers, which do not run on the measuring core.
func loadPages(args []string) error {
	runner.AvoidMeasuringCore()
	for {
		for _, view := range pageViews {
			if _, err := fetch(http.MethodGet, args[0]+usual.pick(view), ""); err != nil {
				return err
			}
		}
	}
}

// trialSummary has the pairs of each time series in some A/A nights.
type trialSummary map[bench.Key][]bench.Pair

func summarise(nights ...bench.Measurement) trialSummary {
	summary := trialSummary{}
	for _, night := range nights {
		for _, s := range night.Samples {
			if s.Unit == bench.Nanoseconds && !strings.HasSuffix(s.Name, bench.TwinSuffix) {
				summary[s.Key] = append(summary[s.Key], s.Pairs...)
			}
		}
	}
	return summary
}

// spread is the median series' standard deviation of one pair's change.
func (s trialSummary) spread() float64 {
	var spreads []float64
	for _, pairs := range s {
		var changes []float64
		for _, p := range pairs {
			judged := detect.Judge([]detect.Pair{{InTurns: p.InTurns, Base: p.Base, Head: p.Head}}, detect.Rule{})
			changes = append(changes, math.Log1p(judged.Change.Value))
		}
		spreads = append(spreads, stat.StdDev(changes, nil))
	}
	return median(spreads)
}

// over is the median series' change of level from the other summary.
func (s trialSummary) over(other trialSummary) float64 {
	level := func(pairs []bench.Pair) float64 {
		var processes [][]float64
		for _, p := range pairs {
			processes = append(processes, p.Base, p.Head)
		}
		estimate, _ := detect.Level(processes)
		return estimate.Value
	}
	var changes []float64
	for key, pairs := range s {
		changes = append(changes, level(pairs)/level(other[key])-1)
	}
	return median(changes)
}

func median(values []float64) float64 {
	slices.Sort(values)
	return stat.Quantile(0.5, stat.Empirical, values, nil)
}

package main

import (
	"os"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/detect/history"
	"github.com/perfbot/perfbot/internal/scale/fill"
	"github.com/perfbot/perfbot/store"
)

// commands times those that read the whole history.
func (t *trial) commands() error {
	if err := t.needProject(); err != nil {
		return err
	}
	for _, args := range [][]string{{"findings", "--json"}, {"export"}, {"doctor"}, {"backup", "backup.db"}} {
		cost, err := t.time(nil, append([]string{t.perfbot}, args...)...)
		if err != nil {
			return err
		}
		t.record("`"+args[0]+"`", "%v", cost)
	}
	return os.Remove(t.path("backup.db"))
}

// api times calls in this process.
func (t *trial) api() error {
	if err := t.needProject(); err != nil {
		return err
	}
	s, err := store.Open(t.ctx, t.path("data"))
	if err != nil {
		return err
	}
	defer s.Close()
	values := steppedSeries(t.nights, 0)
	for _, call := range []struct {
		row string
		do  func() error
	}{
		{"`Store.Series`: all of them", func() error { _, err := s.Series(t.ctx, suiteName); return err }},
		{"`Store.Points`: one whole series", func() error { _, err := s.Points(t.ctx, 1, -1); return err }},
		{"`Store.Feed`, which each poll of GitHub reads", func() error { _, err := s.Feed(t.ctx, time.Now()); return err }},
		{"`history.Changes`: one whole series", func() error { history.Changes(values); return nil }},
	} {
		calls, start := 0, time.Now()
		for ; time.Since(start) < 200*time.Millisecond; calls++ {
			if err := call.do(); err != nil {
				return err
			}
		}
		t.record(call.row, "%s", brief(time.Since(start)/time.Duration(calls)))
	}
	return nil
}

// year stores a year of nights that are as large as the built-in suite's
// largest on a GPU, each as a real night is stored.
func (t *trial) year() error {
	if t.size != usual {
		return nil
	}
	year := fill.History{Suite: "cudaffi", Series: 256, Nights: 365, Detailed: 365, Findings: 60, Pairs: 60,
		Facts: bench.Facts{bench.FactGPU: "a made-up GPU", bench.FactCPU: "a made-up CPU of some model"}, End: time.Now()}
	if err := year.Write(t.ctx, t.path("year")); err != nil {
		return err
	}
	bytes, err := folderSize(t.path("year"))
	t.record("A year the size of the built-in suite's, on disk", "%s", megabytes(bytes))
	return err
}

package main

import (
	"errors"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// requests is how often each view is asked for.
const requests = 20

// In a view's path, a word in capitals stands for a random ID. NEWEST is a
// finding that still has its samples.
var (
	pageViews = []string{"/", "/series", "/series?q=operation1+size", "/series/SERIES", "/bindings", "/findings", "/findings/FINDING",
		"/findings/NEWEST", "/runs", "/runs/RUN"}
	apiViews = []string{"/api/status", "/api/series", "/api/series?q=operation1+size", "/api/series/SERIES", "/api/bindings",
		"/api/findings", "/api/findings/FINDING", "/api/findings/NEWEST", "/api/runs", "/api/runs/RUN", "/feed.atom", "/metrics", "/healthz"}
)

func (s size) pick(view string) string {
	id := func(count int) string { return strconv.Itoa(1 + rand.N(count)) }
	return strings.NewReplacer("SERIES", id(s.series), "FINDING", id(s.findings), "NEWEST", strconv.Itoa(s.findings), "RUN", id(s.nights)).Replace(view)
}

// idle watches a service that only polls GitHub, far more often than by default.
func (t *trial) idle() error {
	if err := t.needProject(); err != nil {
		return err
	}
	if err := t.write("idle.toml", t.config("data", "1s")); err != nil {
		return err
	}
	s, err := t.serve("idle.toml")
	if err != nil {
		return err
	}
	defer s.stop()
	var resident []int64
	for range 50 {
		time.Sleep(100 * time.Millisecond)
		bytes, err := s.resident()
		if err != nil {
			return err
		}
		resident = append(resident, bytes)
	}
	slices.Sort(resident)
	t.record("`serve`: memory when idle; while polling GitHub", "%s; %s", megabytes(resident[len(resident)/4]), megabytes(slices.Max(resident)))
	return nil
}

func (t *trial) pages() error {
	if err := t.needProject(); err != nil {
		return err
	}
	start := time.Now()
	s, err := t.serve("perfbot.toml")
	if err != nil {
		return err
	}
	defer s.stop()
	ready := time.Now()
	if _, err := fetch(http.MethodGet, s.url, ""); err != nil {
		return err
	}
	t.record("`serve`: until it says that it listens; the first page then", "%s; %s", brief(ready.Sub(start)), brief(time.Since(ready)))
	if err := errors.Join(t.slowest("HTTP: the slowest page", s, pageViews), t.slowest("HTTP: the slowest API call", s, apiViews)); err != nil {
		return err
	}
	bytes, err := s.resident()
	t.record("`serve`: memory after those", "%s", megabytes(bytes))
	return err
}

// slowest records the view with the highest 95th percentile.
func (t *trial) slowest(row string, s *service, views []string) error {
	var worst time.Duration
	for _, view := range views {
		times := make([]time.Duration, requests)
		for i := range times {
			start := time.Now()
			if _, err := fetch(http.MethodGet, s.url+t.pick(view), ""); err != nil {
				return err
			}
			times[i] = time.Since(start)
		}
		slices.Sort(times)
		if p95 := times[requests*95/100-1]; p95 > worst {
			worst = p95
			t.record(row, "%s (`%s`)", brief(p95), view)
		}
	}
	return nil
}

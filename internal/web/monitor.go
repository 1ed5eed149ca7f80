package web

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/store"
)

type health struct {
	// Status is "ok" or "unhealthy".
	Status string `json:"status"`
	Error  string `json:"error,omitempty"`
}

func (s *server) health(r *http.Request) health {
	ctx, cancel := context.WithTimeout(r.Context(), 5*time.Second)
	defer cancel()
	_, unreadable := s.Store.Unfinished(ctx)
	if err := errors.Join(unreadable, s.Health()); err != nil {
		h := health{"unhealthy", err.Error()}
		s.reader(r).screen(&h.Error)
		return h
	}
	return health{Status: "ok"}
}

func (s *server) healthz(w http.ResponseWriter, r *http.Request) error {
	h := s.health(r)
	if h.Error != "" {
		return writeJSON(w, http.StatusServiceUnavailable, h)
	}
	return writeJSON(w, http.StatusOK, h)
}

// metrics reads every value from the store, so that all survive a restart and
// count the runs of other processes too.
func (s *server) metrics(w http.ResponseWriter, r *http.Request) error {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{Namespace: "perfbot"}))
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		return promauto.With(registry).NewGaugeVec(prometheus.GaugeOpts{Namespace: "perfbot", Name: name, Help: help}, labels)
	}
	gauge("build_info", "Always 1.", "version").WithLabelValues(s.Version).Set(1)
	gauge("healthy", "1 if /healthz answers 200.").WithLabelValues().Set(oneIf(s.health(r).Error == ""))

	if err := errors.Join(s.gaugeQueue(r.Context(), gauge), s.gaugeSuites(r.Context(), gauge)); err != nil {
		return err
	}
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{DisableCompression: true}).ServeHTTP(w, r)
	return nil
}

type newGauge func(name, help string, labels ...string) *prometheus.GaugeVec

func (s *server) gaugeQueue(ctx context.Context, gauge newGauge) error {
	runs := gauge("runs", "Runs that have not ended.", "state")
	runs.WithLabelValues(string(bench.Queued))
	runs.WithLabelValues(string(bench.Running))
	unfinished, err := s.Store.Unfinished(ctx)
	for _, run := range unfinished {
		runs.WithLabelValues(string(run.State)).Inc()
	}
	return err
}

func (s *server) gaugeSuites(ctx context.Context, gauge newGauge) error {
	lastGood := gauge("last_good_night_timestamp_seconds", "When the last night that did not fail ended, or 0.", "suite")
	failed := gauge("last_night_failed", "1 if the last night that was not cancelled failed.", "suite")
	findings := gauge("findings", "Findings by kind and state.", "suite", "kind", "state")
	for _, suite := range s.configured() {
		good, err := s.Store.LastGoodNight(ctx, suite)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
		lastGood.WithLabelValues(suite).Set(float64(max(0, good.FinishedAt.Unix())))
		last, err := s.Store.RecentNights(ctx, suite, 1)
		if err != nil {
			return err
		}
		failed.WithLabelValues(suite).Set(oneIf(len(last) > 0 && last[0].State == bench.RunFailed))
	}
	headings, err := s.Store.Headings(ctx)
	for _, h := range headings {
		findings.WithLabelValues(h.Suite, string(h.Kind), string(h.State)).Inc()
	}
	return err
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

package web

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/store"
)

const (
	recentNights = 30
	maxOpenShown = 10
	// staleAfter is how long after it was due a night may still be building,
	// measuring or waiting behind other suites.
	staleAfter = 12 * time.Hour
)

// overview answers "did anything get slower last night?".
type overview struct {
	// Status is the worst of the configured suites'.
	Status     status          `json:"status"`
	Version    string          `json:"version"`
	Health     health          `json:"health"`
	Suites     []suiteOverview `json:"suites"`
	Unfinished []bench.Run     `json:"unfinished"`
}

type suiteOverview struct {
	Name       string `json:"name"`
	Configured bool   `json:"configured"`
	Repository string `json:"repository,omitempty"`
	Status     status `json:"status"`
	Stale      bool   `json:"stale"`
	// Nights are newest first. Report and Notable are those of the first.
	Nights  []pastNight  `json:"nights"`
	Report  *summary     `json:"report,omitempty"`
	Notable []comparison `json:"notable,omitempty"`
	// Findings are the newest of the Live ones, which are open or suspected.
	Findings []findingRow `json:"findings"`
	Live     int          `json:"live_findings"`
}

type pastNight struct {
	bench.Run
	// Slowdown means that it gave the evidence for a confirmed one.
	Slowdown bool `json:"slowdown"`
}

func (s *server) overview(r *http.Request) (o overview, err error) {
	o = overview{Status: statusNoNight, Version: s.Version, Health: s.health(r), Suites: []suiteOverview{}}
	names, err := s.suiteNames(r.Context())
	if err != nil {
		return o, err
	}
	findings, err := s.Store.Headings(r.Context())
	if err != nil {
		return o, err
	}
	for _, name := range names {
		suite, err := s.suiteOverview(r, name, findings)
		if err != nil {
			return o, err
		}
		o.Suites = append(o.Suites, suite)
	}
	slices.SortStableFunc(o.Suites[:len(s.Suites)], func(a, b suiteOverview) int { return a.Status.rank() - b.Status.rank() })
	if len(s.Suites) > 0 {
		o.Status = o.Suites[0].Status
	}
	unfinished, err := s.Store.Unfinished(r.Context())
	o.Unfinished = orEmpty(unfinished)
	return o, err
}

// suiteNames returns the configured suites, then those that only the store knows.
func (s *server) suiteNames(ctx context.Context) ([]string, error) {
	names := s.configured()
	stored, err := s.Store.Suites(ctx)
	return append(names, slices.DeleteFunc(stored, func(name string) bool { return slices.Contains(names, name) })...), err
}

func (s *server) suiteOverview(r *http.Request, name string, findings []store.Heading) (suiteOverview, error) {
	suite, configured := bench.FindSuite(s.Suites, name)
	o := suiteOverview{Name: name, Configured: configured, Repository: publicURL(suite.Repo), Status: statusNoNight, Nights: []pastNight{}}
	unsettled, slowdowns := sift(findings, name)
	var err error
	o.Live = len(unsettled)
	if o.Findings, err = s.rowsOf(r.Context(), unsettled[:min(o.Live, maxOpenShown)]); err != nil {
		return o, err
	}
	nights, err := s.Store.RecentNights(r.Context(), name, recentNights)
	if err != nil || len(nights) == 0 {
		return o, err
	}
	for _, run := range nights {
		s.reader(r).screenRun(&run)
		o.Nights = append(o.Nights, pastNight{run, slowdowns[run.ID]})
	}
	digest, err := s.nightDigest(r.Context(), nights[0].ID)
	if err != nil {
		return o, err
	}
	o.Report, o.Status = &digest.summary, digest.Status
	if o.Stale = configured && overdue(suite.Schedule, nights[0].FinishedAt, s.Now()); o.Stale {
		o.Status = worse(o.Status, statusStale)
	}
	if o.Live > 0 {
		o.Status = worse(o.Status, statusOpen)
	}
	if slices.ContainsFunc(unsettled, func(h store.Heading) bool { return slowdown(h) && h.Run == nights[0].ID }) {
		// Drift is found against the anchor, so the night's own pairs need not show it.
		o.Status = statusSlower
	}
	o.Notable, err = s.comparisons(r, name, digest.notable)
	return o, err
}

// sift returns a suite's live findings, and the runs that confirmed a slowdown.
func sift(findings []store.Heading, suite string) (unsettled []store.Heading, slowdowns map[int64]bool) {
	slowdowns = map[int64]bool{}
	for _, h := range findings {
		if h.Suite == suite && slowdown(h) {
			slowdowns[h.Run] = true
		}
		if h.Suite == suite && live(h) {
			unsettled = append(unsettled, h)
		}
	}
	return unsettled, slowdowns
}

// overdue reports whether the night after the last should have ended by now.
// A schedule that cron cannot read counts as daily.
func overdue(schedule string, last, now time.Time) bool {
	due := last.Add(24 * time.Hour)
	if times, err := cron.ParseStandard(schedule); err == nil {
		due = times.Next(last.UTC())
	}
	return now.Sub(due) > staleAfter
}

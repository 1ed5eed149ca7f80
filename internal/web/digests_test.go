package web

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/perfbot/perfbot/internal/finding"
)

func TestFirstPageUnpacksOnlyTheFindingsThatItShows(t *testing.T) {
	s := newSite(t).fill()
	settled, err := s.Store.Finding(t.Context(), 1)
	s.must(err)
	settled.State, settled.Run = finding.Fixed, 2
	for range 20 {
		settled.ID = 0
		s.must(s.Store.SaveFinding(t.Context(), &settled))
	}
	for path, want := range map[string]int{"/": 3, "/findings?per_page=4": 4, "/findings?kind=broken": 1, "/runs/40": 1, "/metrics": 0} {
		fresh, answer := newServer(t.Context(), s.Options), httptest.NewRecorder()
		fresh.handler().ServeHTTP(answer, httptest.NewRequest(http.MethodGet, path, nil))
		if got := len(fresh.digests.findings); answer.Code != http.StatusOK || got != want {
			t.Errorf("%s gave %d after unpacking %d findings, want %d", path, answer.Code, got, want)
		}
	}
}

func TestFilledDigestsLeaveTheFirstPagesNothingToUnpack(t *testing.T) {
	s := newServer(t.Context(), newSite(t).fill().Options)
	s.fillDigests(t.Context())
	nights, findings := len(s.digests.nights), len(s.digests.findings)
	for _, path := range []string{"/", "/series/1", "/findings?q=encode", "/feed.atom"} {
		answer := httptest.NewRecorder()
		s.handler().ServeHTTP(answer, httptest.NewRequest(http.MethodGet, path, nil))
		if answer.Code != http.StatusOK || len(s.digests.nights) != nights || len(s.digests.findings) != findings {
			t.Errorf("%s gave %d and unpacked %d nights and %d findings", path, answer.Code, len(s.digests.nights)-nights, len(s.digests.findings)-findings)
		}
	}
}

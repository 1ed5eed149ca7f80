package fill

import (
	"errors"
	"testing"
	"time"

	"github.com/perfbot/perfbot/store"
)

func TestEveryNightHasItsPointsAndReport(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	h := History{Suite: "s", Series: 8, Nights: 50, Findings: 6, Detailed: 2, Pairs: 4, End: time.Now()}
	written := h.Write(ctx, dir)
	s, err := store.Open(ctx, dir)
	if err := errors.Join(written, err); err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	for i := range h.Series {
		_, level := Metric(i)
		points, err := s.Points(ctx, int64(i+1), -1)
		if err != nil || len(points) != h.Nights {
			t.Fatalf("series %d has %d points: %v", i, len(points), err)
		}
		for night, p := range points {
			if p.Run != int64(night+1) || p.Value < 0.95*level || p.Value > 1.05*level {
				t.Errorf("series %d, near %v, has on night %d: %+v", i, level, night, p)
			}
		}
	}
	first, err := s.Outcome(ctx, 1)
	findings, findingsErr := s.Findings(ctx, "s")
	if err := errors.Join(err, findingsErr, s.Check(ctx)); err != nil || len(first.Report.Comparisons) != h.Series || len(findings) != h.Findings {
		t.Fatalf("%d comparisons, %d findings: %v", len(first.Report.Comparisons), len(findings), err)
	}
}

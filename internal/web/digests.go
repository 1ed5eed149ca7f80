package web

import (
	"context"
	"hash/maphash"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/finding"
	"github.com/perfbot/perfbot/store"
)

// Reports and findings are stored packed, and are too large to unpack by the
// hundred for one page. So a small digest of each is remembered.
type digests struct {
	mutex    sync.Mutex
	nights   map[int64]nightDigest
	findings map[int64]*findingDigest
}

// fillDigests digests every finding and each suite's last night. It passes over
// errors: the page that needs a damaged row reports it, and the others still work.
func (s *server) fillDigests(ctx context.Context) {
	_, _ = s.findingRows(ctx, func(store.Heading) bool { return true })
	suites, _ := s.suiteNames(ctx)
	for _, suite := range suites {
		nights, _ := s.Store.RecentNights(ctx, suite, 1)
		for _, night := range nights {
			_, _ = s.nightDigest(ctx, night.ID)
		}
	}
}

// maxNotable is how many of a night's comparisons the front page shows.
const maxNotable = 6

type nightDigest struct {
	summary
	notable []bench.Comparison
	scores  []bench.Score
}

// nightDigest digests a finished run, whose report never changes.
func (s *server) nightDigest(ctx context.Context, id int64) (nightDigest, error) {
	s.digests.mutex.Lock()
	defer s.digests.mutex.Unlock()
	if digest, ok := s.digests.nights[id]; ok {
		return digest, nil
	}
	outcome, err := s.Store.Outcome(ctx, id)
	if err != nil {
		return nightDigest{}, err
	}
	digest := nightDigest{summary: summarise(outcome), scores: bench.Scoreboard(map[string]bench.Report{outcome.Run.Suite: outcome.Report})}
	for _, c := range worstFirst(outcome.Report.Comparisons) {
		quiet := c.Verdict == bench.Same || c.Verdict == bench.New || c.Verdict == bench.Unjudged
		if len(digest.notable) < maxNotable && (!quiet || c.Overhead.OverBudget()) {
			digest.notable = append(digest.notable, *c)
		}
	}
	// Former nights are never asked for again.
	if len(s.digests.nights) > 2*len(s.Suites)+16 {
		clear(s.digests.nights)
	}
	s.digests.nights[id] = digest
	return digest, nil
}

// findingDigest is what lists and charts show of a finding.
type findingDigest struct {
	ID    int64         `json:"id"`
	Suite string        `json:"suite"`
	Kind  finding.Kind  `json:"kind"`
	State finding.State `json:"state"`
	Title string        `json:"title"`
	// Change is the largest, as a fraction.
	Change     float64       `json:"change"`
	Good       string        `json:"good,omitempty"`
	Bad        string        `json:"bad,omitempty"`
	Culprit    *bench.Commit `json:"culprit,omitempty"`
	Run        int64         `json:"run"`
	NullDriver bool          `json:"null_driver"`
	FoundAt    time.Time     `json:"found_at"`
	UpdatedAt  time.Time     `json:"updated_at"`

	revision string
	// series has a hash for each that it changed, since there may be thousands.
	series   []uint64
	hardware string
}

var seriesSeed = maphash.MakeSeed()

func hashSeries(key bench.Key, hardware string) uint64 {
	return maphash.Comparable(seriesSeed, [...]string{key.Name, key.Unit, hardware})
}

func digestFinding(f finding.Finding) *findingDigest {
	d := &findingDigest{
		ID: f.ID, Suite: f.Suite, Kind: f.Kind, State: f.State, Title: title(f), Change: f.Size(), Good: f.Good, Bad: f.Bad, Run: f.Run,
		FoundAt: f.FoundAt(), UpdatedAt: f.Latest().At, hardware: f.Facts.Hardware(), NullDriver: nullDriver(f.Facts.Hardware()),
	}
	if len(f.Culprits) == 1 {
		d.Culprit = &f.Culprits[0]
	}
	for _, c := range f.Changes {
		d.series = append(d.series, hashSeries(c.Key, c.Hardware))
		d.NullDriver = d.NullDriver || nullDriver(c.Hardware)
	}
	return d
}

// findingDigest returns a digest that is shared, and must not be changed.
func (s *server) findingDigest(ctx context.Context, h store.Heading) (*findingDigest, error) {
	s.digests.mutex.Lock()
	defer s.digests.mutex.Unlock()
	if d := s.digests.findings[h.ID]; d != nil && d.revision == h.Revision {
		return d, nil
	}
	f, err := s.Store.Outline(ctx, h.ID)
	if err != nil {
		return nil, err
	}
	d := digestFinding(f)
	d.revision, s.digests.findings[h.ID] = h.Revision, d
	return d, ctx.Err()
}

// findingRow is a digest with its issue.
type findingRow struct {
	*findingDigest
	Issue    int    `json:"issue,omitempty"`
	IssueURL string `json:"issue_url,omitempty"`
}

// findingRows returns the findings that keep accepts, newest first.
func (s *server) findingRows(ctx context.Context, keep func(store.Heading) bool) ([]findingRow, error) {
	headings, err := s.headings(ctx, keep)
	if err != nil {
		return nil, err
	}
	return s.rowsOf(ctx, headings)
}

func (s *server) headings(ctx context.Context, keep func(store.Heading) bool) ([]store.Heading, error) {
	all, err := s.Store.Headings(ctx)
	return slices.DeleteFunc(all, func(h store.Heading) bool { return !keep(h) }), err
}

func (s *server) rowsOf(ctx context.Context, headings []store.Heading) (_ []findingRow, err error) {
	digests := make([]*findingDigest, len(headings))
	for i, h := range headings {
		if digests[i], err = s.findingDigest(ctx, h); err != nil {
			return nil, err
		}
	}
	return s.withIssues(ctx, digests...)
}

func (s *server) withIssues(ctx context.Context, digests ...*findingDigest) ([]findingRow, error) {
	rows := make([]findingRow, len(digests))
	if len(rows) == 0 {
		return rows, nil
	}
	issues, err := s.Store.Issues(context.WithoutCancel(ctx))
	for i, d := range digests {
		rows[i].findingDigest = d
		// An issue that was written to a file has a local path instead.
		if issue := issues[d.ID]; strings.HasPrefix(issue.URL, "http") {
			rows[i].Issue, rows[i].IssueURL = issue.Number, issue.URL
		}
	}
	return rows, err
}

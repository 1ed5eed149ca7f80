package web

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/store"
)

// operation is one piece of work on one kind of hardware, with what it costs in
// each binding, cheapest first.
type operation struct {
	Name       string  `json:"operation"`
	Hardware   string  `json:"hardware"`
	NullDriver bool    `json:"null_driver"`
	Scores     []score `json:"scores"`
}

type score struct {
	*bench.Score
	Suite      string    `json:"suite"`
	Run        int64     `json:"run"`
	MeasuredAt time.Time `json:"measured_at"`
}

// Costliest is the longest time among the bindings.
func (o operation) Costliest() float64 {
	return slices.MaxFunc(o.Scores, func(a, b score) int { return cmp.Compare(a.Time, b.Time) }).Time
}

// TwinTime is what the same calls took from C.
func (s score) TwinTime() float64 { return s.Time - max(0, s.Overhead.Value) }

func (s *server) bindings(r *http.Request) (list[operation], error) {
	names, err := s.suiteNames(r.Context())
	if err != nil {
		return list[operation]{}, err
	}
	var scores []score
	for _, name := range names {
		latest, err := s.latestScores(r.Context(), name)
		if err != nil {
			return list[operation]{}, err
		}
		scores = append(scores, latest...)
	}
	q := queryOf(r)
	words := q.words()
	operations := slices.DeleteFunc(byOperation(scores), func(o operation) bool { return !matches(words, o.Name, o.Hardware) })
	page := pageOf(q, operations)
	return page, q.err
}

// latestScores are those of the last night or, if that measured nothing, of the
// last good one.
func (s *server) latestScores(ctx context.Context, suite string) (scores []score, err error) {
	nights, err := s.Store.RecentNights(ctx, suite, 1)
	if err != nil || len(nights) == 0 {
		return nil, err
	}
	run := nights[0]
	digest, err := s.nightDigest(ctx, run.ID)
	if err == nil && len(digest.Counts) == 0 {
		if run, err = s.Store.LastGoodNight(ctx, suite); errors.Is(err, store.ErrNotFound) {
			return nil, nil
		} else if err == nil {
			digest, err = s.nightDigest(ctx, run.ID)
		}
	}
	for i := range digest.scores {
		scores = append(scores, score{&digest.scores[i], suite, run.ID, run.FinishedAt})
	}
	return scores, err
}

func byOperation(scores []score) (operations []operation) {
	slices.SortStableFunc(scores, func(a, b score) int {
		return cmp.Or(cmp.Compare(a.Hardware, b.Hardware), cmp.Compare(a.Operation, b.Operation), cmp.Compare(a.Overhead.Value, b.Overhead.Value))
	})
	for i, s := range scores {
		if i == 0 || s.Hardware != scores[i-1].Hardware || s.Operation != scores[i-1].Operation {
			operations = append(operations, operation{Name: s.Operation, Hardware: s.Hardware, NullDriver: nullDriver(s.Hardware)})
		}
		last := &operations[len(operations)-1]
		last.Scores = append(last.Scores, s)
	}
	return operations
}

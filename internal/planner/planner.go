// Package planner chooses the next job from the requests of all series, and holds
// every fraction of the time budget. It does no I/O and reads no clock.
package planner

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/perfbot/perfbot/internal/timeline"
)

// shares are the fractions of the budget that each class may spend before the less
// urgent ones get theirs. Time that is left after that is divided by weight.
var shares = map[timeline.Class]struct{ minimum, weight float64 }{
	timeline.ClassScreen:  {0.25, 1},
	timeline.ClassConfirm: {0.25, 6},
	timeline.ClassBisect:  {0.30, 12},
	timeline.ClassFix:     {0.10, 1},
	timeline.ClassDrift:   {0.07, 0.3},
	timeline.ClassBacklog: {0.03, 0.3},
}

const (
	// sliceShare is the fraction of the budget after which one comparison yields to
	// the others of its class, so that a noisy or slow one starves none.
	sliceShare = 0.1
	// minJobShare is the fraction of the remaining time that any job may use.
	minJobShare = 0.25
	// Refinement may take the larger of these fractions of the budget and of the time
	// spent on all else, so that a clear result is quick.
	refineBudgetShare = 0.005
	refineSpentShare  = 0.1
)

// A Policy adapts the shares to a kind of run.
type Policy struct {
	// RefineShare replaces refineBudgetShare if it is larger.
	RefineShare float64
	// RoutineShare, unless 0, limits all classes but bisection together.
	RoutineShare float64
}

var (
	// ComparePolicy is for a run whose result is the sizes themselves.
	ComparePolicy = Policy{RefineShare: 0.25}
	// NullDriverPolicy is for the built-in suite without a GPU, where pairs are cheap
	// and a new user is waiting.
	NullDriverPolicy = Policy{RoutineShare: 0.2}
)

// A Request is a timeline's request with the index of its series.
type Request struct {
	timeline.Request
	Series int
}

// A Job measures one comparison for several series.
type Job struct {
	timeline.ComparisonKey
	Class     timeline.Class
	Series    []int
	PairCount int
	// Budget ends the job after the pair in progress.
	Budget time.Duration

	isSlow bool
}

type jobKey struct {
	timeline.ComparisonKey
	isSlow bool
}

func (j Job) getKey() jobKey { return jobKey{j.ComparisonKey, j.isSlow} }

// A Planner tracks how one target's budget is spent.
type Planner struct {
	Policy
	budget, spent time.Duration
	spentByClass  map[timeline.Class]time.Duration
	spentByJob    map[jobKey]time.Duration
	last          jobKey
	// shortest is the duration of the quickest job, which bounds the start-up cost.
	shortest time.Duration
}

// New returns a planner that has spent nothing of budget.
func New(budget time.Duration) *Planner {
	return &Planner{budget: budget, spentByClass: map[timeline.Class]time.Duration{}, spentByJob: map[jobKey]time.Duration{}}
}

// GetRemaining returns the unspent part of the budget, which may be negative.
func (p *Planner) GetRemaining() time.Duration { return p.budget - p.spent }

// GetClassBudget returns the time that class may spend before others get a share.
func (p *Planner) GetClassBudget(class timeline.Class) time.Duration {
	return scale(p.budget, shares[class].minimum)
}

// Record charges a finished job to the budget.
func (p *Planner) Record(job Job, elapsed time.Duration) {
	p.spent, p.last = p.spent+elapsed, job.getKey()
	p.spentByClass[job.Class] += elapsed
	p.spentByJob[p.last] += elapsed
	if elapsed > 0 {
		p.shortest = min(cmp.Or(p.shortest, elapsed), elapsed)
	}
}

// GetNextJob returns the most urgent job, or false if the run is over. The result
// does not depend on the order of requests.
func (p *Planner) GetNextJob(requests []Request) (Job, bool) {
	jobs := slices.DeleteFunc(groupRequests(requests), func(job Job) bool { return p.getLimit(job.Class) <= 0 })
	if len(jobs) == 0 {
		return Job{}, false
	}
	job := slices.MinFunc(jobs, p.compareUrgency)
	job.Budget = p.getLimit(job.Class)
	if slices.ContainsFunc(jobs, func(other Job) bool { return other.Class != timeline.ClassRefine && other.getKey() != job.getKey() }) {
		job.Budget = min(job.Budget, max(p.GetClassBudget(job.Class)-p.spentByClass[job.Class], scale(p.GetRemaining(), minJobShare), 2*p.shortest))
	}
	return job, true
}

// getLimit returns the most time that class may still spend.
func (p *Planner) getLimit(class timeline.Class) time.Duration {
	limit := p.GetRemaining()
	if p.RoutineShare > 0 && class != timeline.ClassBisect && class != timeline.ClassRefine {
		limit = min(limit, scale(p.budget, p.RoutineShare)-p.spent+p.spentByClass[timeline.ClassBisect])
	}
	if class == timeline.ClassRefine {
		spent := p.spentByClass[class]
		allowance := max(scale(p.budget, max(p.RefineShare, refineBudgetShare)), scale(p.spent-spent, refineSpentShare))
		if limit = min(limit, allowance-spent); limit < p.shortest {
			return 0
		}
	}
	return limit
}

// compareUrgency orders jobs. Among equals the previous one continues, because the
// runner can then reuse its processes.
func (p *Planner) compareUrgency(a, b Job) int {
	rank := func(job Job) []float64 {
		// Classes within their share tie at 0, and so go in order.
		overrun := max(0, float64(p.spentByClass[job.Class]-p.GetClassBudget(job.Class)+1)/cmp.Or(shares[job.Class].weight, 1))
		slicesUsed := p.spentByJob[job.getKey()] / max(scale(p.budget, sliceShare), 1)
		return []float64{toFloat(job.Class == timeline.ClassRefine), overrun, float64(job.Class), float64(slicesUsed), toFloat(job.isSlow), toFloat(job.getKey() != p.last)}
	}
	return cmp.Or(slices.Compare(rank(a), rank(b)), cmp.Compare(b.Purpose, a.Purpose), cmp.Compare(a.PairCount, b.PairCount), cmp.Compare(a.Series[0], b.Series[0]),
		cmp.Compare(a.Base, b.Base), cmp.Compare(a.Head, b.Head), cmp.Compare(toFloat(a.WholeSuite), toFloat(b.WholeSuite)))
}

// groupRequests merges the requests that one job can serve. Refinement joins no
// other job, since it would make that one slower.
func groupRequests(requests []Request) []Job {
	type group struct {
		jobKey
		isRefinement bool
	}
	getGroup := func(r Request) group {
		return group{jobKey{r.ComparisonKey, r.IsSlow}, r.Class == timeline.ClassRefine}
	}
	jobs := map[group]Job{}
	for _, r := range requests {
		if job, exists := jobs[getGroup(r)]; exists && !r.IsPassive {
			job.Class, job.PairCount = min(job.Class, r.Class), max(job.PairCount, r.PairCount)
			jobs[getGroup(r)] = job
		} else if !r.IsPassive {
			jobs[getGroup(r)] = Job{ComparisonKey: r.ComparisonKey, Class: r.Class, PairCount: r.PairCount, isSlow: r.IsSlow}
		}
	}
	for _, r := range requests {
		if job, exists := jobs[getGroup(r)]; exists {
			job.Series = append(job.Series, r.Series)
			jobs[getGroup(r)] = job
		}
	}
	for key, job := range jobs {
		job.Series = slices.Compact(slices.Sorted(slices.Values(job.Series)))
		jobs[key] = job
	}
	return slices.Collect(maps.Values(jobs))
}

func scale(duration time.Duration, fraction float64) time.Duration {
	return time.Duration(fraction * float64(duration))
}

func toFloat(value bool) float64 {
	if value {
		return 1
	}
	return 0
}

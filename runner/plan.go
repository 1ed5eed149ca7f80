package runner

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/runner/internal/job"
)

// variant is a commit in one layout.
type variant struct {
	commit string
	layout int
}

// variants returns the builds of pair i, head first. Both sides share a seed
// unless the job is to relink them.
func (j Job) variants(i, layouts int) []variant {
	head := variant{commit: j.Head}
	if layouts > 0 {
		head.layout = 1 + i%layouts
		if j.FreshLayouts {
			head.layout += layouts
		}
	}
	if j.Base == "" {
		return []variant{head}
	}
	base := variant{j.Base, head.layout}
	if j.Relink {
		base.layout += 2 * layouts
	}
	return []variant{head, base}
}

// plan holds the builds of one job.
type plan struct {
	*Workspace
	job         Job
	setting     setting
	layoutCount int
	// relinking says that earlier jobs have built these commits in another layout.
	relinking bool

	mu     sync.Mutex
	builds map[variant]*build
	// layoutTime is the time spent on layouts beyond a commit's first.
	layoutTime time.Duration
	changed    bool
}

// prepare builds what a job needs. The plan must be released, even after an error.
func (w *Workspace) prepare(ctx context.Context, j Job) (p *plan, err error) {
	p = &plan{Workspace: w, job: j, layoutCount: w.getLayoutCount(j), builds: map[variant]*build{}}
	if j.Sandbox {
		if err := checkSandbox(ctx); err != nil {
			return p, err
		}
	}
	if p.setting, err = w.settingFor(ctx, j); err != nil {
		return p, err
	}
	p.relinking = p.hasFirstLayout(j.Head) && (j.Base == "" || p.hasFirstLayout(j.Base))
	if err := p.obtainAll(ctx, false); err != nil {
		return p, err
	}
	// A build from another night may have older dependencies than one made now.
	if !p.dependenciesAgree() {
		if err := p.obtainAll(ctx, true); err != nil {
			return p, err
		}
	}
	if p.changed {
		_ = w.cache.Evict() // no reason not to measure; Close reports it
	}
	return p, nil
}

func (p *plan) hasFirstLayout(commit string) bool {
	p.Workspace.mu.Lock()
	defer p.Workspace.mu.Unlock()
	return p.recipes[digest(p.setting.key, commit, 1)] != nil
}

// obtainAll gets a commit's first build alone, which finds a broken commit at
// once and fills the compiler's cache, and then the other layouts in parallel.
func (p *plan) obtainAll(ctx context.Context, fresh bool) error {
	first := p.job.variants(p.job.From, p.layoutCount)
	required := slices.Clone(first)
	for i := p.job.From + 1; i < min(p.job.To, p.job.From+p.layoutCount); i++ {
		required = append(required, p.job.variants(i, p.layoutCount)...)
	}
	alone := first
	if p.relinking {
		alone = nil
	}
	for i, v := range alone {
		if err := p.obtainOne(ctx, v, fresh, func() bool { return p.announce("building "+bench.ShortSHA(v.commit), i, len(alone)) }); err != nil {
			return err
		}
	}
	// Layouts may take half the budget; the pairs then end where the builds do.
	rest := slices.Compact(required[len(alone):])
	workers := min(runtime.NumCPU(), 8, max(len(rest), 1))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	for i, v := range rest {
		group.Go(func() error {
			err := p.obtainOne(ctx, v, fresh, func() bool {
				affordable := slices.Contains(first, v) || p.job.Budget == 0 || p.spend(0) < p.job.Budget/2
				return affordable && p.announce("linking layouts", i, len(rest))
			})
			p.spend(p.costOf(v) / time.Duration(workers))
			return err
		})
	}
	return group.Wait()
}

func (p *plan) obtainOne(ctx context.Context, v variant, fresh bool, building func() bool) error {
	b, err := p.obtain(ctx, p.setting, v.commit, v.layout, fresh, building)
	p.mu.Lock()
	defer p.mu.Unlock()
	if former := p.builds[v]; former != nil {
		former.release()
		delete(p.builds, v)
	}
	if b != nil {
		p.builds[v] = b
	}
	return err
}

func (p *plan) announce(doing string, done, total int) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.changed = true
	p.job.report(doing, done, total)
	return true
}

func (p *plan) costOf(v variant) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	if b := p.builds[v]; b != nil {
		return b.cost
	}
	return 0
}

// spend adds to the time spent on layouts, and returns it.
func (p *plan) spend(d time.Duration) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.layoutTime += d
	return p.layoutTime
}

// head is the first pair's head.
func (p *plan) head() *build { return p.builds[p.job.variants(p.job.From, p.layoutCount)[0]] }

func (p *plan) dependenciesAgree() bool {
	for _, b := range p.builds {
		if !maps.Equal(b.dependencies, p.head().dependencies) {
			return false
		}
	}
	return true
}

func (p *plan) inherited(commit string) bool {
	for v, b := range p.builds {
		if v.commit == commit && b.inherited {
			return true
		}
	}
	return false
}

// pairs lists the job's pairs, as far as they have builds.
func (p *plan) pairs() (pairs []job.Pair) {
	for i := p.job.From; i < p.job.To; i++ {
		var sides [2]*job.Build
		for side, v := range p.job.variants(i, p.layoutCount) {
			if p.builds[v] == nil {
				return pairs
			}
			sides[side] = &p.builds[v].Build
		}
		pairs = append(pairs, job.Pair{Index: i, Head: sides[0], Base: sides[1]})
	}
	return pairs
}

func (p *plan) release() {
	for _, b := range p.builds {
		b.release()
	}
}

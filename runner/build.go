package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/runner/internal/cache"
	"github.com/perfbot/perfbot/runner/internal/git"
	"github.com/perfbot/perfbot/runner/internal/job"
)

// setting is what a job's builds have in common.
type setting struct {
	pin     string
	sandbox bool
	tools   bench.Facts
	// key covers all that decides a build but its commit and layout.
	key string
}

func (w *Workspace) settingFor(ctx context.Context, j Job) (setting, error) {
	tools, err := w.toolchain()
	if err != nil {
		return setting{}, err
	}
	s, suite := setting{pin: j.Pin, sandbox: j.Sandbox, tools: tools}, w.suite
	if s.pin == "" {
		s.pin = w.head
	}
	// By content, so that a new head rebuilds the baseline only if they changed.
	var pinned string
	if len(suite.Pinned) > 0 {
		if pinned, err = w.code.Listing(ctx, s.pin, suite.Pinned); err != nil {
			return s, err
		}
		if pinned == "" {
			return s, &BuildError{Commit: s.pin, Cause: "it has none of the `pinned` paths: " + strings.Join(suite.Pinned, ", ")}
		}
	}
	// Targets run at once, and a suite may write into its folder as it runs.
	target := j.Target.Name
	if suite.Builtin {
		target = ""
	}
	adapter, err := digestAdapter(suite)
	if err != nil {
		return s, err
	}
	s.key = digest(adapter, w.code.URL, w.benchHead, suite.Submodules, suite.Build, suite.Dir, suite.Env, suite.Imports, suite.Versions, tools, pinned, target, j.Sandbox)
	// A pull request sees the key in its build's path, and could test guesses against it.
	if !j.Sandbox && len(suite.SecretEnv) > 0 {
		s.key = digest(s.key, suite.DescribeSecretEnv())
	}
	return s, nil
}

// recipe is what the workspace knows of one build.
type recipe struct {
	turn *semaphore.Weighted
	// failed is how it failed; the next run tries again.
	failed *BuildError
	// made is the folder that this workspace built, if any.
	made string
	// private is a build that never enters the shared cache.
	private *cache.Entry
}

func (w *Workspace) lockRecipe(ctx context.Context, key string) (*recipe, error) {
	w.mu.Lock()
	r := w.recipes[key]
	if r == nil {
		r = &recipe{turn: semaphore.NewWeighted(1)}
		w.recipes[key] = r
	}
	w.mu.Unlock()
	return r, r.turn.Acquire(ctx, 1)
}

// build is a finished build, safe from eviction until it is released.
type build struct {
	job.Build
	dependencies bench.Facts
	// cost is the time that making it took just now, or 0.
	cost time.Duration
	// inherited says that an earlier run made it.
	inherited bool
	release   func()
}

// obtain finds a build or makes it. With fresh, it accepts only one that this
// workspace made. It asks building before it makes one, and returns nil if
// that says no.
func (w *Workspace) obtain(ctx context.Context, s setting, commit string, layout int, fresh bool, building func() bool) (*build, error) {
	key := digest(s.key, commit, layout)
	r, err := w.lockRecipe(ctx, key)
	if err != nil {
		return nil, err
	}
	defer r.turn.Release(1)
	if r.failed != nil {
		return nil, r.failed
	}
	b := &build{Commit: commit, Layout: layout}
	if s.sandbox {
		if b.SandboxHome, err = w.sandboxHome(ctx, commit); err != nil {
			return nil, err
		}
	}
	entry := r.private
	if entry == nil {
		if entry, err = w.cache.Find(key); err != nil {
			return nil, err
		}
	}
	if entry != nil && (fresh || w.doubts(commit)) && entry.Dir() != r.made {
		entry.Release()
		entry = nil
	}
	if entry == nil {
		if !building() {
			return nil, nil
		}
		if entry, err = w.make(ctx, s, key, r, b); err != nil {
			return nil, err
		}
	}
	b.Dir, b.dependencies, b.release = entry.Dir(), entry.Dependencies, entry.Release
	b.inherited = b.Dir != r.made
	if entry == r.private {
		b.release = func() {}
	}
	return b, nil
}

func (w *Workspace) doubts(commit string) bool {
	_, doubted := w.doubted.Load(commit)
	return doubted
}

func (w *Workspace) make(ctx context.Context, s setting, key string, r *recipe, b *build) (*cache.Entry, error) {
	start := time.Now()
	entry, err := w.cache.Create(key)
	if err != nil {
		return nil, err
	}
	b.Dir = entry.Dir()
	result, err := w.checkOutAndBuild(ctx, s, b.Build)
	if failure := result.Failure; failure != nil && failure.Commit != "" {
		err = &BuildError{Commit: failure.Commit, Cause: failure.Cause, Log: failure.Log}
	}
	r.failed, _ = errors.AsType[*BuildError](err)
	if entry.Dependencies = result.Dependencies; err == nil && !s.sandbox {
		err = w.cache.Complete(entry)
	}
	if err != nil {
		entry.Release()
		return nil, err
	}
	if s.sandbox {
		r.private = w.hold(entry)
	}
	r.made, b.cost = entry.Dir(), time.Since(start)-result.Waited
	return entry, nil
}

func (w *Workspace) checkOutAndBuild(ctx context.Context, s setting, b job.Build) (job.Result, error) {
	suite := w.suite
	if measuresItself(suite) {
		return job.Result{}, os.Mkdir(b.Checkout(), 0o700)
	}
	if s.sandbox && suite.Submodules {
		if err := w.refuseNewSubmodules(ctx, b.Commit); err != nil {
			return job.Result{}, err
		}
	}
	err := w.checkOut(ctx, git.Checkout{
		Dir: b.Checkout(), Commit: b.Commit, Pinned: suite.Pinned, Pin: s.pin, Submodules: suite.Submodules, Untrusted: s.sandbox,
	})
	if err == nil && suite.BenchRepo != "" {
		err = w.benchmarks.Checkout(ctx, git.Checkout{Dir: b.Benchmarks(), Commit: w.benchHead, Submodules: suite.Submodules, Untrusted: s.sandbox})
	}
	if err != nil || suite.Build+suite.Versions == "" && len(suite.Imports) == 0 {
		return job.Result{}, err
	}
	return w.launch(ctx, bench.Target{}, job.Spec{Build: &b}, nil)
}

// refuseNewSubmodules keeps a stranger from having perfbot fetch, with its own
// credentials and outside the sandbox, a repository of the stranger's choice.
func (w *Workspace) refuseNewSubmodules(ctx context.Context, commit string) error {
	base, err := w.code.MergeBase(ctx, w.head, commit)
	if err != nil {
		return err
	}
	changed, err := w.code.Changed(ctx, base, commit, ".gitmodules")
	if len(changed) > 0 {
		return &BuildError{Commit: commit, Cause: "it changes .gitmodules, and perfbot fetches only the submodules that the tracked branch names"}
	}
	return err
}

// sandboxHome is the home folder, with the compilers' caches in it, that one
// commit's sandboxed builds share.
func (w *Workspace) sandboxHome(ctx context.Context, commit string) (string, error) {
	key := digest("home", commit)
	r, err := w.lockRecipe(ctx, key)
	if err != nil {
		return "", err
	}
	defer r.turn.Release(1)
	if r.private == nil {
		entry, err := w.cache.Create(key)
		if err != nil {
			return "", fmt.Errorf("make the sandbox's home: %w", err)
		}
		r.private = w.hold(entry)
	}
	return r.private.Dir(), nil
}

func (w *Workspace) hold(entry *cache.Entry) *cache.Entry {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.held = append(w.held, entry)
	return entry
}

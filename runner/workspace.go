package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/redact"
	"github.com/perfbot/perfbot/runner/internal/cache"
	"github.com/perfbot/perfbot/runner/internal/git"
	"github.com/perfbot/perfbot/runner/internal/job"
)

// Workspace is one suite's repository as it was fetched for one run. It is safe
// for concurrent use.
type Workspace struct {
	suite    bench.Suite
	paths    job.Paths
	log      runLog
	redactor *redact.Set
	cache    cache.Cache
	// code is the watched repository, and benchmarks the suite's second one.
	code, benchmarks git.Mirror
	head, benchHead  string

	// toolchain waits for the versions of the tools, which are found once.
	toolchain   func() (bench.Facts, error)
	stopFinding context.CancelFunc

	// doubted holds the commits whose builds from earlier runs have failed.
	doubted sync.Map
	// targets holds a *targetState for each target's name.
	targets sync.Map

	mu      sync.Mutex
	recipes map[string]*recipe
	// held are folders that last as long as the workspace.
	held []*cache.Entry
}

// Open fetches a suite's repository into perfbot's own mirror. The output of
// builds and benchmarks goes to log, which may be nil.
func (r *Runner) Open(ctx context.Context, suite bench.Suite, log io.Writer) (*Workspace, error) {
	suite, err := withRecipe(suite)
	if err != nil {
		return nil, classify(ctx, err)
	}
	r.options.Redactor.AddFiles(r.options.Secrets...) // a token may have been rotated
	w := &Workspace{suite: suite, redactor: r.options.Redactor, paths: r.getPaths(suite), log: runLog{output: log}, recipes: map[string]*recipe{}}
	w.startFindingToolchain(ctx)
	if err := r.open(ctx, suite, w); err != nil {
		w.stopFinding()
		return nil, classify(ctx, err)
	}
	return w, nil
}

// getPaths returns what a job hides from the commands of suite.
func (r *Runner) getPaths(suite bench.Suite) job.Paths {
	if measuresItself(suite) {
		return job.Paths{}
	}
	paths := job.Paths{DataDir: r.options.Dir}
	for _, path := range append([]string{suite.RepoTokenFile}, r.options.Secrets...) {
		if path != "" {
			paths.Secrets = append(paths.Secrets, absolute(path))
		}
	}
	code, benchmarks, _ := r.mirrors(suite) // fetching reports the error
	paths.Mirrors = []string{code.Dir, benchmarks.Dir}
	return paths
}

func (r *Runner) open(ctx context.Context, suite bench.Suite, w *Workspace) (err error) {
	if w.cache, err = r.cache(); err != nil {
		return err
	}
	if measuresItself(suite) {
		w.head, err = executableHash()
		return err
	}
	if w.code, w.benchmarks, err = r.mirrors(suite); err != nil {
		return err
	}
	if w.head, err = w.code.Update(ctx); err == nil && suite.BenchRepo != "" {
		w.benchHead, err = w.benchmarks.Update(ctx)
	}
	return err
}

func (r *Runner) mirrors(suite bench.Suite) (code, benchmarks git.Mirror, err error) {
	if code, err = r.mirror(suite.Repo, suite.Branch, suite.RepoTokenFile); err != nil || suite.BenchRepo == "" {
		return code, benchmarks, err
	}
	if benchmarks, err = r.mirror(suite.BenchRepo, suite.BenchBranch, ""); err == nil && code.MayShareToken(benchmarks.Remote) {
		benchmarks, err = r.mirror(suite.BenchRepo, suite.BenchBranch, suite.RepoTokenFile)
	}
	return code, benchmarks, err
}

// Head is the tracked branch's head.
func (w *Workspace) Head() string { return w.head }

// Close throws away failed and sandboxed builds, and trims the build cache.
//
// The built-in suite's builds go too. A night links dozens of them, and from Go's
// own cache each is made again in about a second.
func (w *Workspace) Close() (err error) {
	w.stopFinding()
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, entry := range w.held {
		entry.Release()
	}
	w.held = nil
	if w.suite.Builtin {
		err = w.cache.Forget(slices.Collect(maps.Keys(w.recipes)))
	}
	if err := errors.Join(err, w.cache.Evict()); err != nil {
		return &InfraError{fmt.Errorf("trim the build cache: %w", err)}
	}
	return nil
}

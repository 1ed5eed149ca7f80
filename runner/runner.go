package runner

import (
	"cmp"
	"context"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/sys/unix"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/redact"
	"github.com/perfbot/perfbot/runner/internal/cache"
	"github.com/perfbot/perfbot/runner/internal/git"
	"github.com/perfbot/perfbot/runner/internal/harness"
	"github.com/perfbot/perfbot/runner/internal/host"
	"github.com/perfbot/perfbot/runner/internal/job"
	"github.com/perfbot/perfbot/runner/internal/sandbox"
)

// Options configure a Runner.
type Options struct {
	// Dir is the data folder. Slurm nodes must see it under the same path.
	Dir string
	// CacheBytes bounds the build cache; 0 stands for 20 GB.
	CacheBytes int64
	// Secrets are files and directories that are hidden from builds and benchmarks.
	Secrets []string
	// Redactor removes secrets from the output of jobs. It may be nil.
	Redactor *redact.Set
}

// Runner owns the mirrors and builds in a data folder. It is safe for
// concurrent use.
type Runner struct {
	options Options
	// triggers holds a *trigger for each suite's name.
	triggers sync.Map
}

// New returns a Runner. From then on, other processes of the same user, such
// as benchmarks, cannot read this one's environment or memory.
func New(options Options) *Runner {
	_ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
	options.Dir = absolute(options.Dir)
	options.CacheBytes = cmp.Or(options.CacheBytes, 20e9)
	return &Runner{options: options}
}

func absolute(path string) string {
	full, err := filepath.Abs(path)
	if err != nil {
		return path
	}
	return full
}

// JobMain is the child side of a job, and returns its exit status.
func JobMain() int { return job.Main() }

// goClientSources is the Go side of the protocol, which the Go adapter compiles
// into package testing.
//
//go:embed turns/wire.go turns/connection.go
var goClientSources embed.FS

// ExitIfJob does the job and exits, if this process was started for one. A test
// binary that measures calls it first in TestMain.
func ExitIfJob() {
	if len(os.Args) == 2 && os.Args[1] == jobArgument {
		os.Exit(JobMain())
	}
	if len(os.Args) > 2 && os.Args[1] == sandbox.ListenSubcommand {
		os.Exit(sandbox.ListenMain(os.Args[2:]))
	}
	if len(os.Args) > 2 && os.Args[1] == harness.Subcommand {
		os.Exit(harness.Main(os.Args[2:], goClientSources))
	}
}

// AvoidMeasuringCore keeps this process off the core on which builds take
// turns. Its jobs still get every core.
func AvoidMeasuringCore() { host.AvoidMeasuringCore() }

func (r *Runner) mirror(repo, branch, tokenFile string) (git.Mirror, error) {
	if info, err := os.Stat(repo); err == nil && info.IsDir() {
		repo = absolute(repo)
	}
	remote, err := git.ParseRemote(repo, tokenFile)
	return git.Mirror{Remote: remote, Branch: branch, Dir: filepath.Join(r.options.Dir, "mirrors", digest(remote.URL)+".git")}, err
}

func (r *Runner) cache() (cache.Cache, error) {
	if err := os.MkdirAll(r.options.Dir, 0o700); err != nil {
		return cache.Cache{}, err
	}
	// A sandbox is given real paths, and its results are checked against them.
	dir, err := filepath.EvalSymlinks(r.options.Dir)
	return cache.Cache{Dir: filepath.Join(dir, "builds"), Bytes: r.options.CacheBytes}, err
}

// digest is a short name for its arguments.
func digest(parts ...any) string {
	text, _ := json.Marshal(parts)
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:10])
}

// trigger lets a burst of requests for one suite share a fetch.
type trigger struct {
	turn *semaphore.Weighted
	// fetched is when the latest fetch began, and err how it ended.
	fetched time.Time
	head    string
	err     error
}

// ResolveRef returns the commit that a remote caller names: a branch, a tag,
// the hash of a commit that one of them holds, or "" for the tracked head.
// Anything else is [ErrUnknownRef]. It fetches first, and may be called while a
// run is in progress.
func (r *Runner) ResolveRef(ctx context.Context, suite bench.Suite, ref string) (string, error) {
	if measuresItself(suite) {
		hash, err := executableHash()
		if err == nil && ref != "" && ref != hash {
			err = noRepository(ref)
		}
		return hash, classify(ctx, err)
	}
	sha, err := r.resolveRef(ctx, suite, ref)
	return sha, classify(ctx, err)
}

func (r *Runner) resolveRef(ctx context.Context, suite bench.Suite, ref string) (string, error) {
	mirror, err := r.mirror(suite.Repo, suite.Branch, suite.RepoTokenFile)
	if err != nil {
		return "", err
	}
	asked := time.Now()
	stored, _ := r.triggers.LoadOrStore(suite.Name, &trigger{turn: semaphore.NewWeighted(1)})
	t := stored.(*trigger)
	if err := t.turn.Acquire(ctx, 1); err != nil {
		return "", err
	}
	defer t.turn.Release(1)
	if t.fetched.Before(asked) {
		start := time.Now()
		if t.head, t.err = mirror.Update(ctx); ctx.Err() == nil {
			t.fetched = start
		} else {
			t.fetched = time.Time{} // this caller's leaving is no answer for the others
		}
	}
	if t.err != nil || ref == "" || ref == t.head {
		return t.head, t.err
	}
	return mirror.ResolvePublished(ctx, ref)
}

func noRepository(ref string) error {
	return fmt.Errorf("%q: %w: this suite measures perfbot's own binary; run perfbot in a checkout, or give it --repo", ref, ErrUnknownRef)
}

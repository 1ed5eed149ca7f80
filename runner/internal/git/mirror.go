package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// FetchTimeout bounds one exchange with a remote.
const FetchTimeout = 30 * time.Minute

var errFetchTimeout = fmt.Errorf("the repository did not answer within %s", FetchTimeout)

const (
	defaultHead = "refs/perfbot/default"
	keptRefs    = "refs/perfbot/keep/"
)

// Mirror is a bare copy of a remote. Any number of goroutines and processes
// may use one.
type Mirror struct {
	Remote
	Dir string
	// Branch is the tracked branch, or empty for the remote's default.
	Branch string
}

func (m Mirror) run(ctx context.Context, args ...string) (string, error) {
	return m.feed(ctx, "", args...)
}

func (m Mirror) feed(ctx context.Context, stdin string, args ...string) (string, error) {
	return m.git(ctx, "/", stdin, append([]string{"--git-dir", m.Dir}, args...)...)
}

// write runs change as the mirror's only writer.
func (m Mirror) write(ctx context.Context, change func() error) error {
	if err := os.MkdirAll(filepath.Dir(m.Dir), 0o700); err != nil {
		return err
	}
	lock := flock.New(m.Dir + ".lock")
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	// With no other writer, any lock of git's own was left by a killed one.
	_ = filepath.WalkDir(m.Dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case strings.HasSuffix(path, ".lock"):
			return os.Remove(path)
		case len(entry.Name()) == 2 && filepath.Base(filepath.Dir(path)) == "objects":
			return fs.SkipDir
		}
		return nil
	})
	return change()
}

// Update fetches the remote's branches and tags, and returns the tracked head.
func (m Mirror) Update(ctx context.Context) (head string, err error) {
	err = m.write(ctx, func() error {
		head, err = m.update(ctx)
		if err != nil && (strings.Contains(err.Error(), "mismatched algorithms") || m.damaged(ctx, "--connectivity-only")) {
			if err = m.replace(ctx); err == nil {
				head, err = m.Head(ctx)
			}
		}
		return err
	})
	if err != nil {
		return "", fmt.Errorf("fetch %s: %w", m.URL, err)
	}
	return head, nil
}

func (m Mirror) update(ctx context.Context) (string, error) {
	if _, err := os.Stat(m.Dir); errors.Is(err, fs.ErrNotExist) {
		if err := m.create(ctx); err != nil {
			return "", err
		}
	}
	refs := []string{"+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"}
	if m.Branch == "" {
		refs = append(refs, "+HEAD:"+defaultHead)
	}
	if m.local() { // so that "origin/main" means what it does in the user's checkout
		refs = append(refs, "+refs/remotes/*:refs/remotes/*")
		m.fetchPromisors(ctx)
	}
	if err := m.fetch(ctx, m.URL, refs...); err != nil {
		if strings.Contains(err.Error(), "remote ref HEAD") {
			err = errors.New("it has no commit on its default branch; commit something, or set `branch`")
		}
		return "", err
	}
	return m.Head(ctx)
}

// create initializes the mirror with the remote's hash algorithm.
func (m Mirror) create(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, FetchTimeout, errFetchTimeout)
	defer cancel()
	refs, err := m.git(ctx, "/", "", "ls-remote", "--", m.URL, cmp.Or(m.Branch, "HEAD"))
	if err != nil {
		return err
	}
	sha, _, _ := strings.Cut(refs, "\t")
	_, err = m.run(ctx, "init", "--quiet", "--bare", getFormatOption(sha))
	return err
}

// fetchPromisors fetches from the remotes of a local partial clone, which hold
// the objects that it lacks. The clone would otherwise download them one request
// at a time, and keep them. That remains the fallback, so errors are ignored.
func (m Mirror) fetchPromisors(ctx context.Context) {
	dir := strings.TrimPrefix(m.URL, "file://")
	keys, _ := m.git(ctx, dir, "", "config", "--name-only", "--get-regexp", `^remote\..*\.promisor$`, "true")
	for index, key := range strings.Fields(keys) {
		if url, err := m.git(ctx, dir, "", "config", strings.TrimSuffix(key, "promisor")+"url"); err == nil {
			_ = m.fetch(ctx, url, fmt.Sprintf("+refs/heads/*:refs/perfbot/promisor/%d/*", index))
		}
	}
}

func (m Mirror) fetch(ctx context.Context, from string, refs ...string) error {
	ctx, cancel := context.WithTimeoutCause(ctx, FetchTimeout, errFetchTimeout)
	defer cancel()
	args := []string{"fetch", "--quiet", "--prune", "--no-tags", "--update-shallow", "--update-head-ok", "--no-write-fetch-head"}
	if _, err := os.Stat(filepath.Join(m.Dir, "shallow")); err == nil {
		args = append(args, "--unshallow") // the source may have been deepened since
	}
	_, err := m.run(ctx, append(append(args, "--", from), refs...)...)
	return err
}

// Head returns the tracked head as last fetched.
func (m Mirror) Head(ctx context.Context) (string, error) {
	if m.Branch == "" {
		return m.Resolve(ctx, defaultHead)
	}
	head, err := m.Resolve(ctx, "refs/heads/"+m.Branch)
	if errors.Is(err, ErrUnknownRef) {
		return "", fmt.Errorf("it has no branch %q; check `branch`", m.Branch)
	}
	return head, err
}

func (m Mirror) damaged(ctx context.Context, depth string) bool {
	if _, err := os.Stat(m.Dir); err != nil {
		return false
	}
	_, err := m.run(ctx, "fsck", "--no-dangling", depth)
	return err != nil && ctx.Err() == nil
}

// replace swaps in a new copy, with whichever kept commits are still whole.
func (m Mirror) replace(ctx context.Context) error {
	fresh := m
	fresh.Dir += ".new"
	if err := os.RemoveAll(fresh.Dir); err != nil {
		return err
	}
	if _, err := fresh.update(ctx); err != nil {
		return err
	}
	_ = fresh.fetch(ctx, m.Dir, "+"+keptRefs+"*:"+keptRefs+"*")
	if err := os.RemoveAll(m.Dir); err != nil {
		return err
	}
	return os.Rename(fresh.Dir, m.Dir)
}

// Fetch brings in a ref or commit that is on no branch or tag.
func (m Mirror) Fetch(ctx context.Context, refspec string) error {
	return m.write(ctx, func() error { return m.fetch(ctx, m.URL, refspec) })
}

// Keep protects exactly these commits, for one owner, from force-pushes and
// garbage collection. Those that the mirror lacks are passed over.
func (m Mirror) Keep(ctx context.Context, owner string, shas []string) error {
	prefix := keptRefs + owner + "/"
	return m.write(ctx, func() error {
		kept, err := m.run(ctx, "for-each-ref", "--format=%(refname)", prefix)
		if err != nil {
			return err
		}
		present, err := m.Present(ctx, shas)
		if err != nil {
			return err
		}
		var changes strings.Builder
		for ref := range strings.FieldsSeq(kept) {
			if sha := strings.TrimPrefix(ref, prefix); present[sha] {
				delete(present, sha)
			} else {
				fmt.Fprintf(&changes, "delete %s\n", ref)
			}
		}
		for sha := range present {
			fmt.Fprintf(&changes, "update %s%s %s\n", prefix, sha, sha)
		}
		_, err = m.feed(ctx, changes.String(), "update-ref", "--stdin")
		return err
	})
}

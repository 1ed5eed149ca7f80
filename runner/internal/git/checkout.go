package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
)

// Checkout describes a clean working tree.
type Checkout struct {
	Dir, Commit string
	// Pinned are paths to take from the commit Pin instead.
	Pinned     []string
	Pin        string
	Submodules bool
	// Untrusted is for a stranger's commit. The checkout then holds its own
	// objects, and nested submodules are fetched without credentials.
	Untrusted bool
}

// settings turn Git LFS off for a stranger's commit, which could name any server.
func (c Checkout) settings() []string {
	if !c.Untrusted {
		return nil
	}
	return []string{"-c", "filter.lfs.process=", "-c", "filter.lfs.smudge=", "-c", "filter.lfs.required=false"}
}

// commitFaults match git's messages for what is wrong with a commit itself,
// whatever the state of the host and the network.
var commitFaults = regexp.MustCompile(`(?i)not our ref|did not contain [0-9a-f]{40}|no url found for submodule|no submodule mapping` +
	`|bad config line \d+ in \S+ \S*\.gitmodules|invalid path|file name too long|object does not exist on the server`)

// IsCommitFault reports whether an error of Checkout is certainly the commit's.
func IsCommitFault(err error) bool { return commitFaults.MatchString(err.Error()) }

// Checkout makes a working tree that is a repository too, with the mirror's
// tags, since many builds take their version from `git describe`.
func (m Mirror) Checkout(ctx context.Context, c Checkout) error {
	err := m.checkout(ctx, c)
	if err != nil && m.damaged(ctx, "--full") {
		if err = errors.Join(m.write(ctx, func() error { return m.replace(ctx) }), os.RemoveAll(c.Dir)); err == nil {
			err = m.checkout(ctx, c)
		}
	}
	if err == nil && c.Submodules {
		err = m.addSubmodules(ctx, c)
	}
	if err != nil {
		return fmt.Errorf("check out %.7s: %w", c.Commit, err)
	}
	return nil
}

func (m Mirror) checkout(ctx context.Context, c Checkout) error {
	if _, err := (Remote{}).git(ctx, "/", "", "init", "--quiet", getFormatOption(c.Commit), c.Dir); err != nil {
		return err
	}
	if !c.Untrusted {
		if err := m.lendObjects(filepath.Join(c.Dir, ".git")); err != nil {
			return err
		}
	}
	fetch := []string{"fetch", "--quiet", "--update-shallow", "--no-auto-gc", "--no-write-fetch-head", "--", m.Dir, "refs/tags/*:refs/tags/*", c.Commit}
	// Git LFS and relative submodule URLs start from the origin.
	steps := [][]string{fetch, {"config", "remote.origin.url", m.URL}, {"checkout", "--quiet", "--detach", c.Commit}}
	if len(c.Pinned) > 0 {
		steps[0] = append(fetch, c.Pin)
		steps = append(steps, append([]string{"restore", "--quiet", "--staged", "--worktree", "--source", c.Pin, "--"}, c.Pinned...))
	}
	// Git reports an unreadable file but goes on, so ask whether all are there.
	for _, step := range append(steps, []string{"diff-files", "--quiet", "--diff-filter=D"}) {
		if _, err := m.git(ctx, c.Dir, "", append(c.settings(), step...)...); err != nil {
			return err
		}
	}
	return nil
}

func (m Mirror) lendObjects(gitDir string) error {
	if shallow, err := os.ReadFile(filepath.Join(m.Dir, "shallow")); err == nil {
		if err := os.WriteFile(filepath.Join(gitDir, "shallow"), shallow, 0o600); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(gitDir, "objects/info/alternates"), []byte(filepath.Join(m.Dir, "objects")+"\n"), 0o600)
}

func (m Mirror) addSubmodules(ctx context.Context, c Checkout) error {
	ctx, cancel := context.WithTimeoutCause(ctx, FetchTimeout, errFetchTimeout)
	defer cancel()
	update := append(c.settings(), "submodule", "--quiet", "update", "--init", "--checkout")
	trusted := update
	if m.local() {
		trusted = append([]string{"-c", "protocol.file.allow=always"}, update...)
	}
	if !c.Untrusted {
		_, err := m.git(ctx, c.Dir, "", append(trusted, "--recursive")...)
		return err
	}
	if _, err := m.git(ctx, c.Dir, "", trusted...); err != nil {
		return err
	}
	anonymous := []string{"-c", "credential.helper=", "-c", "protocol.allow=never", "-c", "protocol.https.allow=always"}
	_, err := Remote{}.git(ctx, c.Dir, "", append(append(anonymous, update...), "--recursive")...)
	return err
}

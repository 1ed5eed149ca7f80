package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
)

// ErrConflict means that a revert does not apply.
var ErrConflict = errors.New("the revert conflicts")

// GetTree returns the hash of a commit's tree.
func (m Mirror) GetTree(ctx context.Context, commit string) (string, error) {
	return m.run(ctx, "rev-parse", "--verify", "--end-of-options", commit+"^{tree}")
}

// writeCommit stores a commit that no ref holds. Its hash depends only on the
// arguments, so that builds of it are cached.
func (m Mirror) writeCommit(ctx context.Context, tree, parent, subject string) (string, error) {
	const identity = "perfbot <perfbot@localhost> 946684800 +0000"
	text := fmt.Sprintf("tree %s\nparent %s\nauthor %s\ncommitter %s\n\n%s\n", tree, parent, identity, identity, subject)
	return m.feed(ctx, text, "hash-object", "-t", "commit", "-w", "--stdin")
}

// Revert returns a child of onto from which the changes of good..bad are reverted,
// or onto itself if it has none of them. It fails with [ErrConflict].
func (m Mirror) Revert(ctx context.Context, good, bad, onto string) (string, error) {
	// As children of bad, the two trees have it as their merge base.
	var trees, sides [2]string
	for index, commit := range []string{onto, good} {
		var err error
		if trees[index], err = m.GetTree(ctx, commit); err != nil {
			return "", err
		}
		if sides[index], err = m.writeCommit(ctx, trees[index], bad, "One side of a revert"); err != nil {
			return "", err
		}
	}
	tree, err := m.run(ctx, "merge-tree", "--write-tree", "--no-messages", sides[0], sides[1])
	// Status 129 is the usage error of git before 2.38, which cannot merge in a bare repository.
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && (exit.ExitCode() == 1 || exit.ExitCode() == 129) {
		return "", ErrConflict
	} else if err != nil || tree == trees[0] {
		return onto, err
	}
	return m.writeCommit(ctx, tree, onto, fmt.Sprintf("Revert %s..%s", good, bad))
}

// ReplaceFiles returns a child of commit in which paths are as in source.
func (m Mirror) ReplaceFiles(ctx context.Context, commit, source string, paths []string) (string, error) {
	listing, err := m.run(ctx, "diff-tree", "-r", "-z", "--no-renames", "--end-of-options", commit, source)
	if err != nil {
		return "", err
	}
	var updates strings.Builder
	fields := strings.Split(listing, "\x00")
	for index := 0; index+1 < len(fields); index += 2 {
		// ":OLD_MODE NEW_MODE OLD_HASH NEW_HASH STATUS"; mode 0 removes a file.
		if entry := strings.Fields(fields[index]); len(entry) == 5 && slices.Contains(paths, fields[index+1]) {
			fmt.Fprintf(&updates, "%s %s\t%s\x00", entry[1], entry[3], fields[index+1])
		}
	}
	// A scratch repository holds the index, and writes its objects into the mirror.
	scratch, err := os.MkdirTemp("", "perfbot-index-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	if err := errors.Join(os.WriteFile(scratch+"/commondir", []byte(m.Dir), 0o600), os.WriteFile(scratch+"/HEAD", []byte(commit+"\n"), 0o600)); err != nil {
		return "", err
	}
	var tree string
	for _, step := range [][]string{{"read-tree", commit}, {"update-index", "-z", "--index-info"}, {"write-tree"}} {
		if tree, err = m.git(ctx, scratch, updates.String(), append([]string{"--git-dir", scratch}, step...)...); err != nil {
			return "", err
		}
	}
	return m.writeCommit(ctx, tree, commit, "Take some files from "+source)
}

// A RevertCommit names the commit that it reverts by hash, or else by subject.
type RevertCommit struct{ SHA, TargetSHA, TargetSubject string }

var (
	revertedSHA     = regexp.MustCompile(`This reverts commit\s+([0-9a-f]{7,64})`)
	revertedSubject = regexp.MustCompile(`^Revert "(.*)"(?: \(#\d+\))?(?:\n|$)`)
)

// ListReverts returns the commits of from..to that declare a revert, newest first.
func (m Mirror) ListReverts(ctx context.Context, from, to string) (reverts []RevertCommit, err error) {
	out, err := m.run(ctx, "log", "-z", "--no-show-signature", "--grep=[Rr]evert", "--format=%H %B", "--end-of-options", from+".."+to, "--")
	for entry := range strings.SplitSeq(out, "\x00") {
		sha, message, _ := strings.Cut(entry, " ")
		targets := revertedSHA.FindAllStringSubmatch(message, -1)
		for _, target := range targets {
			reverts = append(reverts, RevertCommit{SHA: sha, TargetSHA: target[1]})
		}
		if subject := revertedSubject.FindStringSubmatch(message); subject != nil && len(targets) == 0 {
			reverts = append(reverts, RevertCommit{SHA: sha, TargetSubject: subject[1]})
		}
	}
	return reverts, err
}

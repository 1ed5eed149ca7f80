package git

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
)

// ErrUnknownRef reports a name that stands for no commit.
var ErrUnknownRef = errors.New("no such branch, tag or commit")

var (
	fullSHA  = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
	shortSHA = regexp.MustCompile(`^[0-9a-fA-F]{7,64}$`)
	// What git forbids in a ref's name is what its revision syntax uses.
	notRefName = regexp.MustCompile(`^-|[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{`)
)

// IsSHA reports whether text is a commit's full hash.
func IsSHA(text string) bool { return fullSHA.MatchString(text) }

// getFormatOption returns the option of `git init` for the hash algorithm of sha.
// Git's default depends on its version and on the user's config.
func getFormatOption(sha string) string {
	if len(sha) == 64 {
		return "--object-format=sha256"
	}
	return "--object-format=sha1"
}

// answeredNo tells git's status for "no" from a failure.
func answeredNo(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == 1
}

// Resolve returns the commit that any git revision names.
func (m Mirror) Resolve(ctx context.Context, rev string) (string, error) {
	// ":/TEXT" always names a commit, and would take a suffix as part of TEXT.
	expression := rev
	if !strings.HasPrefix(rev, ":/") {
		expression += "^{commit}"
	}
	out, err := m.feed(ctx, expression+"\n", "cat-file", "--batch-check=%(objectname)")
	if err == nil && !IsSHA(out) {
		return "", fmt.Errorf("%q: %w", rev, ErrUnknownRef)
	}
	return out, err
}

// ResolvePublished accepts only a branch, a tag, or the hash of a commit that
// one of them holds.
func (m Mirror) ResolvePublished(ctx context.Context, ref string) (string, error) {
	unknown := fmt.Errorf("%q: %w", ref, ErrUnknownRef)
	if len(ref) > 255 || notRefName.MatchString(ref) {
		return "", unknown
	}
	refs, err := m.run(ctx, "for-each-ref", "--format=%(refname)", "refs/heads", "refs/tags")
	if err != nil {
		return "", err
	}
	for _, name := range []string{ref, "refs/heads/" + ref, "refs/tags/" + ref} {
		if strings.Contains("\n"+refs+"\n", "\n"+name+"\n") {
			return m.Resolve(ctx, name)
		}
	}
	if !shortSHA.MatchString(ref) {
		return "", unknown
	}
	sha, err := m.Resolve(ctx, ref)
	if err != nil {
		return "", err
	}
	holder, err := m.run(ctx, "for-each-ref", "--count=1", "--contains", sha, "refs/heads", "refs/tags")
	if err == nil && holder == "" {
		return "", unknown
	}
	return sha, err
}

// Present returns those of shas that are commits in the mirror.
func (m Mirror) Present(ctx context.Context, shas []string) (map[string]bool, error) {
	var query strings.Builder
	for _, sha := range shas {
		if IsSHA(sha) {
			query.WriteString(sha + "\n")
		}
	}
	out, err := m.feed(ctx, query.String(), "cat-file", "--batch-check=%(objectname) %(objecttype)")
	present := map[string]bool{}
	for line := range strings.SplitSeq(out, "\n") {
		if sha, ok := strings.CutSuffix(line, " commit"); ok {
			present[sha] = true
		}
	}
	return present, err
}

// lastSecond ends the year 9999. A commit may claim a later date, which JSON cannot hold.
const lastSecond = 253402300799

// Commits describes commits, in the order given.
func (m Mirror) Commits(ctx context.Context, shas []string) ([]bench.Commit, error) {
	if len(shas) == 0 {
		return nil, nil
	}
	out, err := m.feed(ctx, strings.Join(shas, "\n")+"\n", "rev-list", "--no-walk", "--encoding=UTF-8", "--format=%H%x00%ct%x00%an%x00%s", "--stdin")
	if err != nil {
		return nil, err
	}
	bySHA := map[string]bench.Commit{}
	for line := range strings.SplitSeq(strings.ToValidUTF8(out, "\ufffd"), "\n") {
		if f := strings.SplitN(line, "\x00", 4); len(f) == 4 {
			seconds, _ := strconv.ParseInt(f[1], 10, 64)
			bySHA[f[0]] = bench.Commit{SHA: f[0], Time: time.Unix(min(seconds, lastSecond), 0).UTC(), Author: f[2], Subject: f[3]}
		}
	}
	commits := make([]bench.Commit, len(shas))
	for i, sha := range shas {
		if commits[i] = bySHA[sha]; commits[i].SHA == "" {
			return nil, fmt.Errorf("%q is not a commit's full hash", sha)
		}
	}
	return commits, nil
}

// Parents returns a commit's parents, first parent first.
func (m Mirror) Parents(ctx context.Context, sha string) ([]string, error) {
	out, err := m.run(ctx, "rev-list", "--no-walk", "--parents", "--end-of-options", sha, "--")
	if err != nil {
		return nil, err
	}
	return strings.Fields(out)[1:], nil
}

// FirstParents follows first parents from tip back to the ancestors of base,
// or to the root if base is empty. The oldest comes first.
func (m Mirror) FirstParents(ctx context.Context, base, tip string) ([]string, error) {
	if base != "" {
		tip = base + ".." + tip
	}
	out, err := m.run(ctx, "rev-list", "--first-parent", "--reverse", "--end-of-options", tip, "--")
	return strings.Fields(out), err
}

// MergeBase returns the best common ancestor, or "" if there is none.
func (m Mirror) MergeBase(ctx context.Context, a, b string) (string, error) {
	out, err := m.run(ctx, "merge-base", "--end-of-options", a, b)
	if answeredNo(err) {
		return "", nil
	}
	return out, err
}

// Changed lists the files within pathspecs that differ between two commits.
func (m Mirror) Changed(ctx context.Context, a, b string, pathspecs ...string) ([]string, error) {
	out, err := m.run(ctx, append([]string{"diff-tree", "-r", "-z", "--name-only", "--end-of-options", a, b, "--"}, pathspecs...)...)
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}

// Listing names every file within pathspecs with the hash of its content.
func (m Mirror) Listing(ctx context.Context, sha string, pathspecs []string) (string, error) {
	emptyTree, err := m.run(ctx, "hash-object", "-t", "tree", "--stdin")
	if err != nil {
		return "", err
	}
	return m.run(ctx, append([]string{"diff-tree", "-r", "--end-of-options", emptyTree, sha, "--"}, pathspecs...)...)
}

// Files returns the content of those paths that are files in a commit.
func (m Mirror) Files(ctx context.Context, sha string, paths []string) (map[string]string, error) {
	// Asked for by name, git would give a folder as if it were a file, and take a line break for the name's end.
	listing, err := m.run(ctx, "ls-tree", "-r", "-z", "--end-of-options", sha)
	if err != nil {
		return nil, err
	}
	blobs := map[string]string{}
	for entry := range strings.SplitSeq(listing, "\x00") {
		about, path, _ := strings.Cut(entry, "\t")
		_, blobs[path], _ = strings.Cut(about, " blob ")
	}
	var query strings.Builder
	for _, path := range paths {
		query.WriteString(blobs[path] + "\n") // an empty line is answered as missing
	}
	out, err := m.feed(ctx, query.String(), "cat-file", "--batch=%(objectsize)")
	if err != nil {
		return nil, err
	}
	files := map[string]string{}
	for _, path := range paths {
		var header string
		header, out, _ = strings.Cut(out, "\n")
		if size, err := strconv.Atoi(header); err == nil && size <= len(out) {
			files[path], out = out[:size], strings.TrimPrefix(out[size:], "\n")
		}
	}
	return files, nil
}

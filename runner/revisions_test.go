package runner

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/perfbot/perfbot/internal/bench"
)

func TestResolveUsesCallersCheckout(t *testing.T) {
	root := t.TempDir()
	runGit := func(directory string, args ...string) string {
		command := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"}, args...)...)
		command.Dir = filepath.Join(root, directory)
		output, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("git %v: %v\n%s", args, err, output)
		}
		return strings.TrimSpace(string(output))
	}
	createCommit := func(directory, subject string) string {
		runGit(directory, "commit", "-q", "--allow-empty", "-m", subject)
		return runGit(directory, "rev-parse", "HEAD")
	}
	runGit(".", "init", "-q", "-b", "main", "upstream")
	first := createCommit("upstream", "first")
	runGit(".", "clone", "-q", "upstream", "clone")
	runGit("clone", "remote", "set-url", "origin", "https://example.invalid/fork.git")
	tracked := createCommit("upstream", "tracked")
	runGit("upstream", "tag", "upstream-only")
	runGit("clone", "checkout", "-q", "-b", "feature")
	unpushed := createCommit("clone", "unpushed")
	runGit("clone", "worktree", "add", "-q", "--detach", "../worktree")
	detached := createCommit("worktree", "detached")
	runGit(".", "clone", "-q", "--depth=1", "file://"+root+"/upstream", "shallow")
	runGit("shallow", "commit", "-q", "--allow-empty", "--amend", "-m", "shares no commit")
	runGit(".", "init", "-q", "unrelated")
	createCommit("unrelated", "unrelated")
	if err := os.Mkdir(filepath.Join(root, "clone/subdirectory"), 0o700); err != nil {
		t.Fatal(err)
	}

	r := New(Options{Dir: t.TempDir()})
	suite := bench.Suite{Name: "s", Repo: filepath.Join(root, "upstream"), Branch: "main", Run: "true"}
	for directory, expectedCommits := range map[string]map[string]string{
		"clone/subdirectory": {"HEAD": unpushed, "@": unpushed, "HEAD~1": first, "feature": unpushed, "main": first, "@{-1}": first, "upstream-only": tracked},
		"worktree":           {"HEAD": detached, "@^": unpushed, ":/unpushed": unpushed, ":/no such subject": "", detached[:8]: detached},
		"shallow":            {"HEAD": runGit("shallow", "rev-parse", "HEAD")},
		"clone":              {"HEAD~2": "", "missing": ""},
		"unrelated":          {"HEAD": tracked},
		".":                  {"HEAD": tracked, "feature": ""},
	} {
		suite.CallerDirectory = filepath.Join(root, directory)
		w, err := r.Open(t.Context(), suite, nil)
		if err != nil {
			t.Fatal(err)
		}
		for revision, expected := range expectedCommits {
			actual, err := w.Resolve(t.Context(), revision)
			if actual != expected || errors.Is(err, ErrUnknownRef) != (expected == "") || expected != "" && !w.Has(t.Context(), actual) {
				t.Errorf("in %s, %s is %q, %v; expected %q in the mirror", directory, revision, actual, err, expected)
			}
		}
		w.Close()
	}
	if _, err := r.ResolveRef(t.Context(), suite, unpushed); !errors.Is(err, ErrUnknownRef) {
		t.Errorf("an API caller may name an unpushed commit: %v", err)
	}
}

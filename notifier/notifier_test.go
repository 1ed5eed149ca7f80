package notifier_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/perfbot/perfbot/internal/finding"
	"github.com/perfbot/perfbot/internal/githubtest"
	"github.com/perfbot/perfbot/notifier"
)

func TestBadOptions(t *testing.T) {
	for _, c := range []struct {
		options notifier.Options
		message string
	}{
		{notifier.Options{Repo: repo}, "GITHUB_TOKEN"},
		{notifier.Options{Repo: repo, Token: "two\nlines"}, "token alone"},
		{notifier.Options{Repo: "https://github.com/a/b", Token: "t"}, "owner/name"},
		{notifier.Options{Repo: "a/..", Token: "t"}, "owner/name"},
		{notifier.Options{Repo: repo, Token: "t", APIURL: "ghe.example"}, "must look like"},
		{notifier.Options{Repo: repo, Token: "t", APIURL: "http://ghe.example"}, "https"},
		{notifier.Options{Repo: repo, AppID: 1, AppKey: []byte("junk")}, "PEM"},
		{notifier.Options{Dir: "x", Digest: "weekly"}, "standing"},
		{notifier.Options{Dir: "x", Labels: []string{""}}, "1 to 50"},
	} {
		_, err := notifier.New(c.options, newLedger())
		has(t, fmt.Sprint(err), c.message)
	}
}

func TestFiles(t *testing.T) {
	w := newWorld(t)
	w.options.Repo, w.options.Dir = "", filepath.Join(t.TempDir(), "issues")
	read := func(name string) string {
		text, err := os.ReadFile(filepath.Join(w.options.Dir, name))
		w.must(err)
		return string(text)
	}
	id := w.add(regression("encode", 0.2))
	w.night()
	w.sync()
	w.night()
	w.sync()
	equal(w, "printed", w.out.String(), read("finding-1.md")+"\n")
	has(w, read("finding-1.md"), "# [binding] encode is 20.0% slower", "`perfbot accept 1`")
	has(w, read("status-binding.md"), "(finding-1.md)", "run 2")
	w.happen(id, finding.Event{Kind: finding.Fix})
	w.sync()
	has(w, read("finding-1.md"), "**Fixed**")
	equal(w, "requests", len(w.hub.Requests()), 0)
}

func TestFileOutlivesTheDatabaseThatKnewOfIt(t *testing.T) {
	dir := t.TempDir()
	var worlds []*world
	for _, benchmark := range []string{"encode", "launch", "record"} {
		w := newWorld(t)
		w.options.Repo, w.options.Dir = "", dir
		w.add(regression(benchmark, 0.2))
		w.night()
		w.sync()
		worlds = append(worlds, w)
	}
	// The first database comes back, and then replaces only its own text.
	for _, kind := range []finding.EventKind{finding.Fix, finding.Return} {
		worlds[0].happen(1, finding.Event{Kind: kind})
		worlds[0].sync()
	}
	paths, _ := filepath.Glob(filepath.Join(dir, "finding-1*"))
	equal(t, "files", len(paths), 4)
	var texts []string
	for _, path := range paths {
		text, _ := os.ReadFile(path)
		texts = append(texts, filepath.Base(path)+": "+string(text))
	}
	has(t, fmt.Sprint(texts), "] launch is", "] record is", "finding-1.md: # [binding] encode is")
}

func TestPreviewLeavesThePostToBeMade(t *testing.T) {
	w := newWorld(t)
	id := w.add(regression("encode", 0.2))
	w.must(w.start().Preview(w.Context(), w.feed))
	has(w, w.out.String(), "would open", "20.0% slower")
	equal(w, "requests and records", len(w.hub.Requests())+len(w.ledger.posts)+len(w.ledger.bookmarks), 0)
	w.sync()
	w.out.Reset()
	w.must(w.start().Preview(w.Context(), w.feed))
	equal(w, "preview of nothing", w.out.String(), "")
	w.happen(id, finding.Event{Kind: finding.Fix})
	w.must(w.start().Preview(w.Context(), w.feed))
	has(w, w.out.String(), "would comment on #1", "would close #1")
	w.expect(w.issue(id), "open")
}

func TestCheck(t *testing.T) {
	for want, settings := range map[string]githubtest.Settings{
		"[]":                  {},
		"[GitHub repository]": {IssuesDisabled: true},
		"[GitHub issues]":     {Denied: []string{"issues=write"}},
		"[GitHub commands GitHub commit statuses]": {NoPush: true},
		"[GitHub commit statuses]":                 {Denied: []string{"statuses=write"}},
		"[GitHub pull requests]":                   {Denied: []string{"pull_requests=write"}},
	} {
		w := newWorld(t)
		pull := w.hub.AddPull(githubtest.Pull{})
		w.hub.Configure(func(s *githubtest.Settings) { *s = settings; s.Now = w.now })
		var failed []string
		for _, diagnosis := range w.start().Check(w.Context()) {
			if !diagnosis.OK {
				failed = append(failed, diagnosis.Name)
			}
		}
		equal(w, "failed checks", fmt.Sprint(failed), want)
		equal(w, "traces", len(w.hub.Issues())+len(w.hub.Issue(pull).Comments), 0)
	}
}

package runner

import (
	"context"
	"errors"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestHistory(t *testing.T) {
	p, ctx := newProject(t), t.Context()
	root := p.commit()
	p.git("tag", "-a", "-m", "first", "v1")
	p.git("switch", "-qc", "side")
	side := p.commit("s", "")
	p.git("switch", "-q", "main")
	second := p.commit()
	p.git("merge", "-q", "--no-edit", "side")
	w := p.open()
	merge := w.Head()
	for rev, want := range map[string]string{"HEAD": merge, "HEAD~2": root, "@^2": side, "v1": root, "side": side, second[:8]: second} {
		got, err := w.Resolve(ctx, rev)
		check(t, err)
		equal(t, got, want)
	}
	for _, rev := range []string{"HEAD~9", "absent", "--all", "", "main\nside", strings.Repeat("1", 40)} {
		if _, err := w.Resolve(ctx, rev); !errors.Is(err, ErrUnknownRef) {
			t.Errorf("%q: %v", rev, err)
		}
	}
	parents, _ := w.Parents(ctx, merge)
	equal(t, parents, []string{second, side})
	commits, _ := w.Range(ctx, "v1..")
	equal(t, commits, []string{second, merge})
	for revisions, want := range map[string]string{
		"v1...main": "exactly two dots", "v1..main..main": "exactly two dots", "v1..v1": "is empty", "main..v1": `as in "v1..main"`,
	} {
		_, err := w.Range(ctx, revisions)
		equal(t, errors.Is(failsWith[rangeError](t, err, want), ErrUnknownRef), true)
	}
	base, _ := w.MergeBase(ctx, second, side)
	equal(t, base, root)
	described, err := w.Commits(ctx, root, side, root)
	check(t, err)
	equal(t, []string{described[1].Subject, described[1].Author, described[2].SHA}, []string{"Change 2", "Tester", root})
}

func TestTriggerTakesOnlyPublishedRefs(t *testing.T) {
	p, ctx := newProject(t), t.Context()
	base := p.commit()
	p.git("tag", "v1")
	p.git("switch", "-q", "--detach")
	named, later := p.commit("x", "1"), p.commit("x", "2")
	p.git("update-ref", "refs/pull/7/head", later)
	p.git("switch", "-q", "main")
	w := p.open()
	mergeBase, err := w.FetchPull(ctx, 7, named, "main")
	check(t, err)
	equal(t, mergeBase, base)
	if _, err := w.FetchPull(ctx, 7, strings.Repeat("1", 40), "main"); !errors.Is(err, ErrUnknownRef) {
		t.Errorf("a commit that is not there: %v", err)
	}
	head := p.commit("y", "")
	for ref, want := range map[string]string{"": head, "main": head, "refs/tags/v1": base, base[:9]: base} {
		got, err := p.runner.ResolveRef(ctx, p.suite, ref)
		check(t, err)
		equal(t, got, want)
	}
	for _, ref := range []string{named, "refs/pull/7/head", "pull/7/head", "main~1", "main@{1}", "--upload-pack=x", "refs/perfbot/default", "refs/heads", "ma*"} {
		if _, err := p.runner.ResolveRef(ctx, p.suite, ref); !errors.Is(err, ErrUnknownRef) {
			t.Errorf("%q: %v", ref, err)
		}
	}
}

func TestKeepOutlastsForcePushAndCollection(t *testing.T) {
	p, ctx := newProject(t), t.Context()
	root, kept, dropped := p.commit(), p.commit("a", ""), p.commit("b", "")
	check(t, p.open().Keep(ctx, []string{kept, dropped}))
	check(t, p.open().Keep(ctx, []string{kept, strings.Repeat("1", 40)}))
	p.git("reset", "-q", "--hard", root)
	w := p.open()
	p.git("--git-dir", w.code.Dir, "gc", "-q", "--prune=now")
	equal(t, []bool{w.Has(ctx, kept), w.Has(ctx, dropped)}, []bool{true, false})
}

func TestDamagedMirrorIsRepaired(t *testing.T) {
	for name, damage := range map[string]func(p *project, mirror string){
		"stale lock": func(p *project, mirror string) { write(p.T, mirror+"/refs/heads/main.lock", "") },
		"no HEAD":    func(p *project, mirror string) { check(p.T, os.Remove(mirror+"/HEAD")) },
		"bad config": func(p *project, mirror string) { write(p.T, mirror+"/config", "\x00[") },
		"no objects": func(p *project, mirror string) { check(p.T, os.RemoveAll(mirror+"/objects")) },
		"bad blob": func(p *project, mirror string) {
			blob := p.git("rev-parse", "HEAD:results")
			file := filepath.Join(mirror, "objects", blob[:2], blob[2:])
			check(p.T, os.Remove(file))
			write(p.T, file, "rubbish")
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			base := p.commit("results", oneResult)
			damage(p, p.open().code.Dir)
			p.measure(Job{Base: base, Head: p.commit("more", "")})
		})
	}
}

func TestShallowDetachedCheckout(t *testing.T) {
	p := newProject(t)
	first, head := p.commit("results", oneResult), p.commit()
	clone := t.TempDir()
	p.git("clone", "-q", "--depth=1", "file://"+p.dir, clone)
	p.dir, p.suite.Repo = clone, clone
	p.git("switch", "-q", "--detach")
	p.git("branch", "-qD", "main")
	write(t, clone+"/results", "not committed")
	equal(t, p.open().Head(), head)
	p.measure(Job{})
	p.git("fetch", "-q", "--unshallow")
	p.measure(Job{Base: first})
}

func TestCredentialsReachOnlyTheRemote(t *testing.T) {
	p := newProject(t)
	p.commit("results", oneResult)
	gitPath, _ := exec.LookPath("git")
	backend := &cgi.Handler{Path: gitPath, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + p.dir, "GIT_HTTP_EXPORT_ALL=1"}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "hush-hush" {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	defer server.Close()
	withUser := func(user string) string { return strings.Replace(server.URL, "://", "://"+user, 1) + "/.git" }
	p.suite.Run = `{ env; cat /proc/$PPID/cmdline; } > seen; cat results`
	p.suite.Repo = withUser("me:hush-hush@")
	p.measure(Job{})
	p.suite.Repo, p.suite.RepoTokenFile = withUser(""), filepath.Join(p.notes, "token")
	write(t, p.suite.RepoTokenFile, "hush-hush\r\n")
	p.measure(Job{})
	if out, _ := exec.Command("grep", "-rl", "hush", p.runner.options.Dir).Output(); len(out) > 0 {
		t.Errorf("the password is in %s", out)
	}
	p.suite.RepoTokenFile = ""
	for _, p.suite.Repo = range []string{withUser("me:hush-wrong@"), withUser("hush@"), withUser("me:hush%zz@"), withUser("")} {
		_, err := p.runner.Open(t.Context(), p.suite, nil)
		if strings.Contains(failsWith[*InfraError](t, err, "").Error(), "hush") {
			t.Errorf("the password is in %v", err)
		}
	}
}

func TestHangingRemoteEndsWithTheContext(t *testing.T) {
	hungUp := make(chan bool, 1)
	ctx, cancel := context.WithCancel(t.Context())
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		select {
		case <-r.Context().Done():
			hungUp <- true
		case <-time.After(30 * time.Second):
			hungUp <- false
		}
	}))
	defer server.Close()
	p := newProject(t)
	p.suite.Repo = server.URL
	if _, err := p.runner.Open(ctx, p.suite, nil); !errors.Is(err, context.Canceled) || !<-hungUp {
		t.Errorf("got %v, or git's helper lives on", err)
	}
}

func TestEditedBenchmarks(t *testing.T) {
	p := newProject(t)
	file := func(a, comment string) string {
		return "package x\nfunc BenchmarkA(b *testing.B) { " + a + " }\nfunc BenchmarkB(b *testing.B) {\n" + comment + "\nf()\n}\n"
	}
	good, bad := p.commit("x/a_test.go", file("f()", "")), p.commit("x/a_test.go", file("g()", "// why"))
	names := []string{"m/x BenchmarkA/size-2", "m/x BenchmarkB-2", "m/y BenchmarkA-2"}
	edited := func() (got []string) {
		isEdited, err := p.open().FindEdits(t.Context(), good, bad)
		check(t, err)
		for _, name := range names {
			if isEdited(name) {
				got = append(got, name)
			}
		}
		return got
	}
	equal(t, edited(), names[:1])
	p.suite.Sources = []string{"elsewhere"}
	equal(t, edited(), nil)
	p.suite.Sources = []string{"x"}
	equal(t, edited(), names)
	p.suite.Pinned = []string{"x"}
	equal(t, edited(), nil)
}

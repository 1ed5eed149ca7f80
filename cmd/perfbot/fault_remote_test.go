package main

import (
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/perfbot/perfbot/internal/githubtest"
)

const password = "hush-hush"

// remote serves a project's repository on loopback, to those who know the password.
type remote struct {
	hangs, refusing atomic.Bool
	// waiting counts the requests that hang.
	waiting atomic.Int32
}

// remote makes the config watch one, with the password in its URL.
func (p *project) remote() *remote {
	git, err := exec.LookPath("git")
	p.check(err)
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + p.repo, "GIT_HTTP_EXPORT_ALL=1"}}
	r := &remote{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		switch _, given, _ := request.BasicAuth(); {
		case r.hangs.Load():
			r.waiting.Add(1)
			defer r.waiting.Add(-1)
			<-request.Context().Done()
		case given != password:
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			w.WriteHeader(http.StatusUnauthorized)
		case r.refusing.Load():
			http.Error(w, "the password "+given+" has expired", http.StatusForbidden)
		default:
			backend.ServeHTTP(w, request)
		}
	}))
	p.Cleanup(server.Close)
	p.Cleanup(server.CloseClientConnections)
	p.source = strings.Replace(server.URL, "://", "://me:"+password+"@", 1) + "/.git"
	return r
}

func TestHangingRemoteFailsOneNightAndLeavesNoChild(t *testing.T) {
	p := parallelProject(t)
	r := p.remote()
	p.perfbot("run")
	r.hangs.Store(true)
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		night := p.command("run")
		p.check(night.Start())
		p.eventually("the fetch", func() bool { return r.waiting.Load() > 0 })
		p.check(night.Process.Signal(signal))
		_ = night.Wait()
		p.expectNoChild()
		p.eventually("the hang-up", func() bool { return r.waiting.Load() == 0 })
	}

	if os.Getenv("PERFBOT_SLOW_TESTS") == "" || testing.Short() {
		p.env = append(p.env, "GIT_HTTP_LOW_SPEED_TIME=2") // or else two minutes
	}
	culprit := p.commit("A=150")
	p.contains(p.fails(1, "run"), "too slow")
	p.expect("broken open")
	r.hangs.Store(false)
	p.env = nil
	p.perfbot("run")
	p.equal(p.expect("broken fixed", "regression open A")[1].Commits, []string{culprit})
}

func TestGitHubDownForAWeek(t *testing.T) {
	slow(t)
	p := parallelProject(t).withGitHub()
	p.night()
	p.night("A=150")
	p.github.Inject(func(githubtest.Request) githubtest.Fault { return githubtest.BadGateway })
	var lasting string
	for night, edit := range []string{"B=300", "A=200", "+broken", "-broken", "B=200", "A=100", "C=450"} {
		lasting = p.commit(edit)
		p.contains(p.fails(1, "run"), "502")
		p.equal(len(p.query(`SELECT id FROM runs WHERE finished_at > 0`)), night+3)
	}
	p.equal(len(p.export()["A"].Values), 2+6)
	p.equal(len(p.issues()), 1)

	p.github.Inject(nil)
	for range 2 {
		p.perfbot("run")
		issues := p.issues()
		p.equal(len(p.github.Issues()), 3)
		p.equal([]any{issues[0].State, len(issues[0].Comments), issues[1].State, len(issues[1].Comments)}, []any{"closed", 1, "open", 0})
		p.contains(issues[1].Body, "BenchmarkC", lasting[:7])
	}
}

func TestPasswordInAGitURLStaysPrivate(t *testing.T) {
	p := parallelProject(t).withGitHub()
	r := p.remote()
	p.write("repo/bench.sh", `{ env; cat /proc/$PPID/cmdline .git/config; } >&2`+benchScript)
	p.commit()
	var seen strings.Builder
	perfbot := func(status int, args ...string) {
		stdout, stderr := p.finish(status, p.command(args...))
		seen.WriteString(stdout + stderr)
	}
	perfbot(0, "run")
	p.commit("A=150")
	perfbot(0, "run")
	perfbot(0, "compare", "HEAD~1", "HEAD")
	p.commit("+crash")
	perfbot(1, "run")
	r.refusing.Store(true)
	perfbot(1, "run")
	perfbot(1, "doctor")
	p.expect("regression open A", "broken open")
	fmt.Fprint(&seen, p.github.Issues())

	s := p.serve(yearly)
	for _, path := range []string{"/", "/feed.atom", "/metrics", "/findings/1", "/findings/2", "/runs/5", "/api/status", "/api/runs", "/api/runs/4/log", "/api/findings/2"} {
		response := s.get(path)
		p.equal([]any{path, response.StatusCode}, []any{path, http.StatusOK})
		_, _ = io.Copy(&seen, response.Body)
		response.Body.Close()
	}
	p.equal(s.stop(syscall.SIGTERM), 0)
	p.check(filepath.WalkDir(p.state(), func(path string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path)
		seen.Write(content)
		return err
	}))
	p.contains(seen.String(), "PERFBOT_COMMIT=", `[remote "origin"]`, "has expired")
	for line := range strings.Lines(seen.String()) {
		if strings.Contains(line, password) {
			t.Errorf("the password is in %.300q", line)
		}
	}
}

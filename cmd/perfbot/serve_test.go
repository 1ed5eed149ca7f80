package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/perfbot/perfbot/internal/slurmtest"
)

type server struct {
	*project
	url, token string
	process    *exec.Cmd
	// stop sends a signal, and returns the exit status.
	stop func(syscall.Signal) int
}

func (p *project) serve(schedule string) *server {
	p.top = "listen = \"127.0.0.1:0\"\nschedule = \"" + schedule + "\""
	command := p.command("serve")
	log, err := command.StderrPipe()
	p.check(err)
	p.check(command.Start())
	s := &server{project: p, process: command, stop: func(signal syscall.Signal) int {
		_ = command.Process.Signal(signal)
		_ = command.Wait()
		return command.ProcessState.ExitCode()
	}}
	p.Cleanup(func() { s.stop(syscall.SIGKILL) })
	for lines := bufio.NewScanner(log); s.url == "" && lines.Scan(); {
		s.url = regexp.MustCompile(`http://[\d.:]+`).FindString(lines.Text())
	}
	go io.Copy(io.Discard, log) //nolint:errcheck // ends with the process
	token, err := os.ReadFile(filepath.Join(p.dir, "state", "trigger-token"))
	p.check(err)
	s.token = strings.TrimSpace(string(token))
	return s
}

const yearly = "0 0 29 2 *"

func (s *server) post(path, token, body string) (status int, location string) {
	request, err := http.NewRequest(http.MethodPost, s.url+path, strings.NewReader(body))
	s.check(err)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	s.check(err)
	response.Body.Close()
	return response.StatusCode, response.Header.Get("Location")
}

func (s *server) trigger(body string) string {
	s.Helper()
	status, location := s.post("/api/runs", s.token, body)
	s.equal(status, http.StatusAccepted)
	return location
}

func (p *project) eventually(what string, holds func() bool) {
	p.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.Fatal("still waiting for", what)
		}
	}
}

func (s *server) await(location, state string) {
	s.Helper()
	s.eventually(location+" to be "+state, func() bool {
		response := s.get(location)
		defer response.Body.Close()
		var run struct{ State, Error string }
		s.check(json.NewDecoder(response.Body).Decode(&run))
		if run.State == "failed" && state == "done" {
			s.Fatal(location, "failed:", run.Error)
		}
		return run.State == state
	})
}

func TestServeStoppedWhileStartingSucceeds(t *testing.T) {
	p := parallelProject(t)
	p.top = `listen = "127.0.0.1:0"`
	p.perfbot("findings")
	// This holds it up in opening the database.
	lock := flock.New(p.state("open.lock"))
	p.check(lock.Lock())
	command := p.command("serve")
	var log strings.Builder
	command.Stderr = &log
	p.check(command.Start())
	p.eventually("the lock to be asked for", func() bool {
		files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", command.Process.Pid))
		return slices.ContainsFunc(files, func(file string) bool {
			target, _ := os.Readlink(file)
			return filepath.Base(target) == "open.lock"
		})
	})
	p.check(command.Process.Signal(syscall.SIGTERM))
	p.check(lock.Close())
	if err := command.Wait(); err != nil {
		t.Errorf("%v: %s", err, &log)
	}
}

func TestTriggerRunsNightsAndComparesOtherRefs(t *testing.T) {
	p := parallelProject(t).withGitHub()
	s := p.serve(yearly)
	status, _ := s.post("/api/runs", "wrong", "")
	p.equal(status, http.StatusUnauthorized)
	s.await(s.trigger(""), "done")

	p.git("checkout", "-q", "-b", "topic")
	p.commit("A=200")
	p.git("update-ref", "refs/pull/1/head", p.git("commit-tree", "HEAD^{tree}", "-m", "A stranger's"))
	p.git("checkout", "-q", "main")
	for _, ref := range []string{"refs/pull/1/head", p.git("rev-parse", "refs/pull/1/head"), "--upload-pack=x", "absent"} {
		status, _ := s.post("/api/runs", s.token, `{"ref":"`+ref+`"}`)
		p.equal(status/100, 4)
	}
	s.await(s.trigger(`{"suite":"s","ref":"topic"}`), "done")
	p.expect()
	p.equal(len(p.export()["A"].Values), 1)

	p.commit("A=120")
	s.await(s.trigger(`{"ref":"main"}`), "done")
	p.eventually("the issue", func() bool { return len(p.issues()) == 1 })

	// A rerun closes the issue, moves no baseline, and makes no gain of the fix.
	p.commit("A=100")
	p.github.Comment(p.issues()[0].Number, "maintainer", "/perfbot rerun")
	p.eventually("the close", func() bool { return p.issues()[0].State == "closed" })
	p.equal(len(p.export()["A"].Values), 2)
	p.perfbot("run")
	p.expect("regression fixed A")
	p.equal(s.stop(syscall.SIGTERM), 0)
}

func TestQueueOutlivesARestartAndARunCanBeCancelled(t *testing.T) {
	p := parallelProject(t)
	p.commit("+hang")
	s := p.serve(yearly)
	running := s.trigger("")
	s.await(running, "running")
	queued := s.trigger("")
	p.equal(s.trigger(""), queued)
	p.equal(s.stop(syscall.SIGTERM), 0)

	s = p.serve(yearly)
	p.eventually("the resumed run to have fetched", func() bool {
		response := s.get(running)
		defer response.Body.Close()
		run, _ := io.ReadAll(response.Body)
		return strings.Contains(string(run), "screen")
	})
	p.commit("-hang")
	status, _ := s.post(running+"/cancel", s.token, "")
	p.equal(status/100, 2)
	s.await(running, "failed")
	s.await(queued, "done")
	p.expect()
}

func TestScheduleStartsNights(t *testing.T) {
	p := parallelProject(t)
	p.serve("@every 1s")
	p.eventually("two nights", func() bool { return len(p.export()["A"].Values) >= 2 })
}

func TestSlurmTargetsShareOneIssueAndACancelledJobBlamesNobody(t *testing.T) {
	slow(t)
	cluster := slurmtest.Start(t)
	p := newProject(t).withGitHub()
	p.suite = "[[suite.target]]\nname = \"first\"\npartition = \"a\"\n[[suite.target]]\nname = \"second\"\npartition = \"b\""
	p.night()
	culprit := p.commit("A=150")
	p.night()
	p.equal(p.expect("regression open A")[0].Commits, []string{culprit})
	p.equal(len(p.issues()), 1)

	p.commit("+hang")
	night := p.command("run")
	p.check(night.Start())
	p.eventually("both jobs", func() bool { return len(cluster.Jobs()) == 2 })
	cluster.Run("scancel", cluster.Jobs()...)
	_ = night.Wait()
	p.equal(night.ProcessState.ExitCode(), 1)
	p.equal(p.expect("regression open A", "broken open")[1].Commits, []string{})
	p.equal(strings.Contains(p.issues()[1].Body, p.git("rev-parse", "--short=7", "HEAD")), false)
}

func TestFixSeenOnlyByARerunAndThenRevertedReopensItsIssue(t *testing.T) {
	p, issue := regressed(t)
	p.serve(yearly)
	p.commit("A=100")
	p.github.Comment(issue, "maintainer", "/perfbot rerun")
	p.eventually("the close", func() bool { return p.issues()[0].State == "closed" })
	back := p.night("A=120")
	p.night()
	p.expect("regression open A")
	comments := p.issues()[0].Comments
	p.contains(comments[len(comments)-1].Body, "It is back", back[:7])
}

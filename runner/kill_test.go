package runner

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
)

// daemon leaves a process that has escaped its group, its session and its parent.
const daemon = `(setsid sh -c 'echo $$ >> $NOTES/pids; exec sleep 600' &); until test -s $NOTES/pids; do sleep 0.01; done; echo $$ >> $NOTES/pids; `

func (p *project) awaitDaemon() {
	eventually(p.T, "the command runs", func() bool { return len(p.note("pids")) >= 2 })
}

func (p *project) survivors() bool { return slices.ContainsFunc(p.note("pids"), alive) }

func TestNothingOutlivesItsProcess(t *testing.T) {
	p := newProject(t)
	p.commit("results", oneResult)
	p.suite.Run = `for pid in $(cat $NOTES/pids); do test -e /proc/$pid && echo $pid >> $NOTES/met; done; rm -f $NOTES/pids; ` + daemon + "cat results"
	p.measure(Job{To: 3})
	equal(t, len(p.note("met")), 0)
	equal(t, p.survivors(), false)
}

func TestTimeoutKillsTheWholeTree(t *testing.T) {
	p := newProject(t)
	p.commit()
	p.suite.Run, p.suite.Timeout = "trap '' TERM; "+daemon+"sleep 600", 300*time.Millisecond
	_, err := p.try(Job{})
	equal(t, failsWith[*SideError](t, err, "timed out after 300ms").Hung, true)
	p.suite.Build, p.suite.BuildTimeout = p.suite.Run, p.suite.Timeout
	_, err = p.try(Job{})
	_ = failsWith[*BuildError](t, err, "the build timed out")
	equal(t, p.survivors(), false)
}

func TestCancelLeavesNoChild(t *testing.T) {
	p := newProject(t)
	p.commit()
	p.suite.Run = daemon + "sleep 600"
	w := p.open()
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() {
		_, err := w.Measure(ctx, Job{Head: w.Head(), To: 1})
		done <- err
	}()
	p.awaitDaemon()
	cancel()
	if err := <-done; !errors.Is(err, context.Canceled) || p.survivors() {
		t.Errorf("got %v; survivors: %v", err, p.survivors())
	}
}

// victim is a perfbot that waits in a build or a benchmark to be killed.
func victim(repo, step string) int {
	suite := bench.Suite{Repo: repo, Run: daemon + "sleep 600"}
	if step == "build" {
		suite.Build = suite.Run
	}
	var target bench.Target
	if step == "slurm" {
		target.Name = "default"
	}
	w, err := New(Options{Dir: os.Getenv("NOTES") + "/data"}).Open(context.Background(), suite, nil)
	if err == nil {
		_, _ = w.Measure(context.Background(), Job{Head: w.Head(), To: 1, Target: target})
	}
	return 1
}

func TestNothingOutlivesAKilledPerfbot(t *testing.T) {
	for _, step := range []string{"build", "run"} {
		p := newProject(t)
		p.commit()
		cmd := exec.Command(os.Args[0], "victim", p.dir, step)
		cmd.Env = append(os.Environ(), "NOTES="+p.notes)
		check(t, cmd.Start())
		p.awaitDaemon()
		check(t, cmd.Process.Kill())
		_ = cmd.Wait()
		eventually(t, "the "+step+" is gone", func() bool { return !p.survivors() })
	}
}

func TestKilledJobBlamesNobody(t *testing.T) {
	p := newProject(t)
	p.commit()
	p.suite.Run = `sleep 600 & echo $! >> $NOTES/pids; kill -KILL $PPID; wait`
	_, err := p.try(Job{})
	_ = failsWith[*InfraError](t, err, "cut short")
	eventually(t, "its children are gone", func() bool { return !p.survivors() })
}

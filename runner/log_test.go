package runner

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/perfbot/perfbot/internal/bench"
)

// openWithLog returns a workspace, and a function that reads its log so far.
func (p *project) openWithLog() (*Workspace, func() string) {
	file, err := os.Create(p.notes + "/run.log")
	check(p.T, err)
	w, err := p.runner.Open(p.Context(), p.suite, file)
	check(p.T, err)
	p.Cleanup(func() { _ = errors.Join(w.Close(), file.Close()) })
	return w, func() string {
		text, _ := os.ReadFile(file.Name())
		return string(text)
	}
}

func TestCancelledRunKeepsItsLog(t *testing.T) {
	p := newProject(t)
	head := p.commit()
	p.suite.Build = "printf 'compiling\\nunfinished line'; sleep 600"
	w, readLog := p.openWithLog()
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() {
		_, err := w.Measure(ctx, Job{Head: head, To: 1})
		done <- err
	}()
	eventually(t, "the running build's output is in the log", func() bool { return strings.Contains(readLog(), "compiling") })
	cancel()
	equal(t, errors.Is(<-done, context.Canceled), true)
	equal(t, readLog(), "--- build "+bench.ShortSHA(head)+"\ncompiling\nunfinished line\n")
}

func TestFirstErrorIsInTheLogAndNearTheEndOfTheExcerpt(t *testing.T) {
	p := newProject(t)
	head := p.commit()
	p.suite.Build = "seq 20000; echo 'kernel.c:42:7: error: undeclared identifier'; seq 20000; exit 2"
	w, readLog := p.openWithLog()
	_, err := w.Measure(t.Context(), Job{Head: head, To: 1})
	excerpt := failsWith[*BuildError](t, err, "status 2").Log
	equal(t, strings.HasSuffix(excerpt, "20000\n[the first errors in this output]\nkernel.c:42:7: error: undeclared identifier\n1\n"), true)
	equal(t, []int{strings.Count(readLog(), "\n"), strings.Count(readLog(), "undeclared")}, []int{40005, 2})
}

func TestRepeatedProcessesLogOnlyFailures(t *testing.T) {
	p := newProject(t)
	head := p.commit("results", oneResult)
	p.suite.Run = `echo x >> $NOTES/count; echo process $(wc -l < $NOTES/count) >&2; test $(wc -l < $NOTES/count) != 4 && cat results`
	w, readLog := p.openWithLog()
	_, err := w.Measure(t.Context(), Job{Head: head, To: 8})
	check(t, err)
	log := readLog()
	equal(t, []int{strings.Count(log, "\nprocess "), strings.Count(log, "\nprocess 1\n"), strings.Count(log, "\nprocess 4\n")}, []int{2, 1, 1})
}

func TestLogOfOneProcessIsCapped(t *testing.T) {
	p := newProject(t)
	head := p.commit("results", oneResult)
	p.suite.Run = "seq 1000000 >&2; cat results"
	w, readLog := p.openWithLog()
	_, err := w.Measure(t.Context(), Job{Head: head, To: 1})
	check(t, err)
	if log := readLog(); len(log) < 4<<20 || len(log) > 5<<20 || !strings.Contains(log, "exceeds 4 MB") || !strings.Contains(log, "\n1000000\n") {
		t.Errorf("the log has %d bytes and ends with %q", len(log), log[max(0, len(log)-100):])
	}
}

func TestSecretIsRedactedInLogsAndNames(t *testing.T) {
	p := newProject(t)
	head := p.commit()
	p.suite.SecretEnv = map[string]bench.Secret{"LICENSE": {Value: "madeup7Qx9LmZ2pV"}}
	p.suite.Run = `echo "BenchmarkA/$LICENSE 1 1 ns/op"`
	w, readLog := p.openWithLog()
	m, err := w.Measure(t.Context(), Job{Head: head, To: 1})
	check(t, err)
	equal(t, namesIn(m), []string{"BenchmarkA/[redacted]"})
	equal(t, strings.Contains(readLog(), "BenchmarkA/[redacted] 1"), true)
}

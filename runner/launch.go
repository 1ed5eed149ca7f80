package runner

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/redact"
	"github.com/perfbot/perfbot/runner/internal/host"
	"github.com/perfbot/perfbot/runner/internal/job"
	"github.com/perfbot/perfbot/runner/internal/proc"
)

const jobArgument = "job"

// launch does a job in a child process, on this host or on a Slurm target. A
// failure that the job reports is a *job.Failure.
func (w *Workspace) launch(ctx context.Context, target bench.Target, spec job.Spec, progress func(doing string, done int)) (job.Result, error) {
	self, err := os.Executable()
	if err != nil {
		return job.Result{}, err
	}
	spec.Suite, spec.Paths = w.suite, w.paths
	spec.Suite.Repo, spec.Suite.BenchRepo = "", w.benchmarks.URL
	if progress == nil {
		progress = func(string, int) {}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	argv, env, started := []string{self, jobArgument}, proc.Environ(), func() bool { return false }
	if target.Name == "" {
		spec.CPUs = host.CPUs()
	} else {
		argv, env = append(getSlurmCommand(ctx, target), argv...), getSlurmEnviron()
		progress("waiting in the Slurm queue", 0)
		if target.QueueTimeout > 0 {
			tooLong := fmt.Errorf("no node came free within %s; see squeue, or raise `queue_timeout`", target.QueueTimeout)
			started = time.AfterFunc(target.QueueTimeout, func() { cancel(tooLong) }).Stop
		}
	}
	var result *job.Result
	err = w.runJobProcess(ctx, argv, env, spec, func(event job.Event) {
		started()
		redact.Fields(w.redactor, &event)
		switch {
		case event.Result != nil:
			result = event.Result
		case event.Log != "":
			w.log.writeChunk(event.Log)
		case event.Doing != "":
			progress(event.Doing, event.Done)
		}
	})
	if err == nil && result == nil {
		err = errors.New("the job ended without a result; this program must call runner.JobMain when started with \"job\"")
	}
	switch {
	case err != nil && target.Name != "":
		return job.Result{}, fmt.Errorf("target %q of Slurm: %w", target.Name, err)
	case err != nil:
		return job.Result{}, err
	case result.Failure != nil:
		return *result, result.Failure
	}
	return *result, nil
}

// runJobProcess gives a job its spec and handles its events until it ends.
func (w *Workspace) runJobProcess(ctx context.Context, argv, env []string, spec job.Spec, handle func(job.Event)) error {
	cmd, stderr := jobCommand(ctx, argv)
	stdin, err := cmd.StdinPipe() // left open: the job ends when it closes
	if err != nil {
		return err
	}
	events, stdout := io.Pipe()
	cmd.Env, cmd.Stdout = env, stdout
	runtime.LockOSThread() // the kernel sends Pdeathsig when the starting thread ends
	defer runtime.UnlockOSThread()
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = json.NewEncoder(stdin).Encode(spec) }() // a job that cannot read it says so
	ended := make(chan error, 1)
	go func() {
		ended <- cmd.Wait()
		stdout.Close()
	}()
	for lines := bufio.NewReader(events); ; {
		line, err := lines.ReadBytes('\n')
		if event, isEvent := job.ParseEvent(line); isEvent {
			handle(event)
		} else if len(line) > 0 { // such as what Slurm's TaskProlog prints
			w.log.writeChunk("--- " + argv[0] + "\n" + w.redactor.Redact(string(line)))
		}
		if err != nil {
			break
		}
	}
	if err = <-ended; err == nil {
		return nil
	}
	proc.KillSession(cmd.Process.Pid)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return fmt.Errorf("the job was cut short (%w): %s", err, w.redactor.Redact(strings.TrimSpace(stderr.String())))
}

// jobCommand stops a job with SIGTERM, on which it kills its descendants and
// srun gives up its allocation.
func jobCommand(ctx context.Context, argv []string) (*exec.Cmd, *proc.Log) {
	var stderr proc.Log
	cmd := proc.Tool(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Stderr = "/", &stderr
	cmd.SysProcAttr.Pdeathsig = syscall.SIGTERM
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = time.Minute
	return cmd, &stderr
}

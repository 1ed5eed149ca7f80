package job

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/perfbot/perfbot/runner/internal/harness"
	"github.com/perfbot/perfbot/runner/internal/proc"
	"github.com/perfbot/perfbot/runner/internal/sandbox"
)

// command is a shell command in one build, with a clock that runs only while
// the job waits for it: time spent on the other side of a pair is not its own.
// Different commands may be used concurrently.
type command struct {
	job     *job
	build   *Build
	env     []string
	limit   time.Duration
	spent   time.Duration
	process *proc.Process
	// stopping lets several goroutines call stop and fail.
	stopping sync.Mutex
	// log is that of the latest process.
	log *processLog
	// redactors hold back output that may be the start of a secret.
	redactors [2]io.WriteCloser
	sandbox   *sandbox.Instance
	// hasUnreadableResults says that some result file was empty or invalid.
	hasUnreadableResults bool
}

func (j *job) command(b *Build, limit time.Duration, env ...string) *command {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.environs[*b] == nil {
		j.environs[*b] = Environ(j.Suite, *b)
	}
	return &command{job: j, build: b, limit: limit, env: slices.Concat(j.environs[*b], env)}
}

func (c *command) dir() string { return filepath.Join(c.build.Checkout(), c.job.Suite.Dir) }

// start runs script. Its standard output goes to the log, and to capture if
// that is not nil. A sandbox shows it the paths in shared, read-only.
func (c *command) start(script string, capture *proc.Capture, shared ...string) (err error) {
	if info, err := os.Stat(c.dir()); errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
		return c.fail(fmt.Errorf("has no directory %q to run in; check `dir`", c.job.Suite.Dir))
	}
	cmd := exec.Command("/bin/sh", "-c", script)
	cmd.Dir, cmd.Env = c.dir(), append(c.env, "PWD="+c.dir())
	if c.build.SandboxHome != "" {
		if c.sandbox, err = c.getBox(shared).NewInstance(cmd.Dir, cmd.Env, cmd.Args); err != nil {
			return err
		}
		cmd = c.sandbox.Cmd
	}
	c.log = c.job.openLog(c.build.Commit, script)
	c.redactors = [2]io.WriteCloser{c.job.redactor.NewWriter(c.log), c.job.redactor.NewWriter(c.log)}
	var stdout io.Writer = c.redactors[0]
	if capture != nil {
		stdout = io.MultiWriter(stdout, capture)
	}
	if c.process, err = c.job.supervisor.Start(cmd, stdout, c.redactors[1]); err != nil {
		return errors.Join(err, c.closeSandbox())
	}
	if c.sandbox != nil {
		c.sandbox.Supervise()
	}
	return nil
}

func (c *command) getBox(shared []string) sandbox.Box {
	j := c.job
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.storages[c.build.Dir] == nil {
		j.storages[c.build.Dir] = sandbox.NewStorage(c.build.Dir, c.build.SandboxHome)
	}
	return sandbox.Box{
		Storage: j.storages[c.build.Dir], ReadOnly: slices.Concat(shared, harness.GetReadablePaths(j.Suite)),
		Hidden: append([]string{j.Paths.DataDir, os.Getenv("HOME")}, j.Paths.Secrets...), Network: j.Build != nil, Limits: j.Suite.Sandbox,
	}
}

func (c *command) closeSandbox() error {
	if c.sandbox == nil {
		return nil
	}
	defer func() { c.sandbox = nil }()
	return c.sandbox.Close()
}

var errTimeout = errors.New("timed out")

// clock runs the command's clock until stop is called. The deadline is zero
// for a command without a limit.
func (c *command) clock() (deadline time.Time, stop func()) {
	start := time.Now()
	if c.limit > 0 {
		deadline = start.Add(c.limit - c.spent)
	}
	return deadline, func() { c.spent += time.Since(start) }
}

// timeout fires at deadline, or never if that is zero.
func timeout(deadline time.Time) <-chan time.Time {
	if deadline.IsZero() {
		return nil
	}
	return time.After(time.Until(deadline))
}

// stop ends the command's process, if it has one, and tells how that ended.
func (c *command) stop() error {
	c.stopping.Lock()
	defer c.stopping.Unlock()
	if c.process == nil {
		return nil
	}
	err := c.process.Stop()
	c.process = nil
	err = cmp.Or(c.closeSandbox(), err)
	for _, redactor := range c.redactors {
		_ = redactor.Close() // the log accepts every write
	}
	// The job itself kills a healthy process whose pair has failed.
	exit, hasExited := errors.AsType[proc.Exit](err)
	c.log.flush(hasExited && exit.Signal() != syscall.SIGKILL)
	return err
}

// run runs script to its end. An error names the command as what.
func (c *command) run(what, script string, capture *proc.Capture, shared ...string) error {
	if err := c.start(script, capture, shared...); err != nil {
		return err
	}
	deadline, stop := c.clock()
	defer stop()
	err := errTimeout
	select {
	case <-c.process.Exited:
		err = c.stop()
	case <-timeout(deadline):
	}
	if err != nil {
		return c.fail(fmt.Errorf("%s %w", what, err))
	}
	return nil
}

// fail stops the command, and blames its commit for cause.
func (c *command) fail(cause error) *Failure {
	_ = c.stop()
	failure := &Failure{Commit: c.build.Commit, Cause: cause.Error()}
	if c.log != nil {
		failure.Log = c.log.excerpt.GetExcerpt()
		c.log.flush(true)
	}
	if errors.Is(cause, errTimeout) {
		failure.Hung = true
		failure.Cause += " after " + c.limit.String()
	}
	return failure
}

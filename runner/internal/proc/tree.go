package proc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Supervisor runs untrusted commands. It makes the calling process adopt their
// orphans, so that even a daemon can be found and killed. That process must
// start children in no other way.
type Supervisor struct {
	// StartCommand forks each command. It may be replaced before the first.
	StartCommand func(*exec.Cmd) error

	mu   sync.Mutex
	live int
	// copiers counts the goroutines that read any command's output.
	copiers sync.WaitGroup
}

// NewSupervisor makes the calling process a supervisor.
func NewSupervisor() (*Supervisor, error) {
	// When memory runs out, the kernel should pick a benchmark, not the service.
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("800"), 0)
	return &Supervisor{StartCommand: (*exec.Cmd).Start}, unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
}

// Process is a running command. It must be ended with [Process.Stop].
type Process struct {
	// Exited is closed when the command itself has ended.
	Exited     chan struct{}
	supervisor *Supervisor
	cmd        *exec.Cmd
	pipes      []*os.File
	copiers    sync.WaitGroup
	outputErr  [2]error
}

// Start starts cmd. If a writer fails, the command is killed.
func (s *Supervisor) Start(cmd *exec.Cmd, stdout, stderr io.Writer) (*Process, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := &Process{Exited: make(chan struct{}), supervisor: s, cmd: cmd}
	for _, stream := range []*io.Writer{&cmd.Stdout, &cmd.Stderr} {
		r, w, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		defer w.Close()
		p.pipes, *stream = append(p.pipes, r), w
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	if err := s.StartCommand(cmd); err != nil {
		for _, pipe := range p.pipes {
			pipe.Close()
		}
		return nil, err
	}
	s.live++
	for i, w := range []io.Writer{stdout, stderr} {
		s.copiers.Add(1)
		p.copiers.Go(func() {
			defer s.copiers.Done()
			if _, err := io.Copy(w, p.pipes[i]); err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
				p.outputErr[i] = err
				p.killGroup()
			}
		})
	}
	go func() {
		_ = cmd.Wait() // Stop reads the state
		close(p.Exited)
	}()
	return p, nil
}

func (p *Process) killGroup() { _ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL) }

// Stop kills whatever is left of the command, collects its output and tells
// how it ended. Descendants that left its process group die with the
// supervisor's last live command.
func (p *Process) Stop() error {
	p.killGroup()
	_ = p.cmd.Process.Kill()
	select {
	case <-p.Exited:
	case <-time.After(killTimeout):
		return errors.New("cannot be killed; it may be stuck in a driver")
	}
	s := p.supervisor
	s.mu.Lock()
	if s.live--; s.live == 0 {
		killChildren()
	}
	s.mu.Unlock()
	for _, pipe := range p.pipes {
		_ = pipe.SetReadDeadline(time.Now().Add(drainTimeout))
		defer pipe.Close()
	}
	p.copiers.Wait()
	if err := errors.Join(p.outputErr[:]...); err != nil {
		return err
	}
	if !p.cmd.ProcessState.Success() {
		return Exit(p.cmd.ProcessState.Sys().(syscall.WaitStatus))
	}
	return nil
}

// Exit is the error of a command that ended badly.
type Exit syscall.WaitStatus

// Signal is the signal that ended the command, also when a shell reported it
// as a status, or 0.
func (e Exit) Signal() syscall.Signal {
	status := syscall.WaitStatus(e)
	if status.Signaled() {
		return status.Signal()
	}
	if code := status.ExitStatus(); code > 128 && code < 128+32 {
		return syscall.Signal(code - 128)
	}
	return 0
}

func (e Exit) Error() string {
	switch signal := e.Signal(); signal {
	case 0:
		return fmt.Sprintf("exited with status %d", syscall.WaitStatus(e).ExitStatus())
	case syscall.SIGKILL:
		return "was killed by SIGKILL, perhaps for lack of memory"
	default:
		return fmt.Sprintf("crashed with %s (%s)", unix.SignalName(signal), signal)
	}
}

// Shutdown kills every descendant and collects its output. Any later Start or Stop blocks for ever.
func (s *Supervisor) Shutdown() {
	s.mu.Lock()
	killChildren()
	drained := make(chan struct{})
	go func() {
		s.copiers.Wait()
		close(drained)
	}()
	select {
	case <-drained:
	case <-time.After(drainTimeout):
	}
}

const (
	killTimeout = 30 * time.Second
	// drainTimeout bounds the wait for a pipe that a surviving process holds open.
	drainTimeout = 2 * time.Second
)

// killChildren kills one generation at a time: the next is then adopted. With
// no children, the usual case, it costs one system call.
func killChildren() {
	for deadline := time.Now().Add(killTimeout); time.Now().Before(deadline); {
		pid, err := syscall.Wait4(-1, nil, syscall.WNOHANG|syscall.WALL, nil)
		if errors.Is(err, syscall.ECHILD) {
			return
		}
		if pid <= 0 {
			killWhere(parentField, os.Getpid())
			time.Sleep(time.Millisecond)
		}
	}
}

// KillSession kills what a supervisor that led a session left behind when it
// was itself killed.
func KillSession(leader int) { killWhere(sessionField, leader) }

// Fields of /proc/PID/stat, counted from the one after the command's name.
const (
	parentField  = 1
	sessionField = 3
)

func killWhere(field, value int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
		if len(fields) > field && string(fields[field]) == strconv.Itoa(value) {
			_ = syscall.Kill(-pid, syscall.SIGKILL) // its group, if it leads one
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
}

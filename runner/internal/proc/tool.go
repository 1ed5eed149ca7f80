package proc

import (
	"context"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Tool prepares a command for a program that perfbot trusts, such as git. It
// has no terminal to prompt on, and ends with ctx or with perfbot. Start it
// with [RunTool].
func Tool(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Env = Environ()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = 5 * time.Second
	return cmd
}

// RunTool runs a command from [Tool].
func RunTool(cmd *exec.Cmd) error {
	// The kernel sends Pdeathsig when the starting thread ends, so keep it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	// Pdeathsig spares the command's own children, such as ssh. They all inherit
	// a pipe, and the kernel kills their group when perfbot's end of it closes.
	theirs, ours, err := os.Pipe()
	if err != nil {
		return err
	}
	defer theirs.Close()
	defer ours.Close() // first, which also ends what a finished command left behind
	cmd.ExtraFiles = append(cmd.ExtraFiles, theirs)
	if err := cmd.Start(); err != nil {
		return err
	}
	for _, setting := range [][2]int{{unix.F_SETOWN, -cmd.Process.Pid}, {unix.F_SETSIG, int(unix.SIGKILL)}, {unix.F_SETFL, unix.O_ASYNC}} {
		_, _ = unix.FcntlInt(theirs.Fd(), setting[0], setting[1]) // fails only if the command has ended
	}
	return cmd.Wait()
}

package isolation

import (
	"fmt"
	"os/exec"
	"runtime"

	"golang.org/x/sys/unix"
)

// Method names a kernel mechanism that hides files.
type Method string

// The methods, in order of preference.
const (
	MountNamespace Method = "a mount namespace"
	// Landlock also denies new entries directly inside a hidden path's ancestors.
	Landlock Method = "Landlock"
)

// Thread is a confined OS thread that lasts as long as the process.
type Thread struct {
	Method Method
	calls  chan func()
}

// NewThread confines a thread to a resolved policy, with the first method that works.
// If that is [Landlock], it calls prepareLandlock before it allows the existing paths.
func NewThread(policy Policy, prepareLandlock func() error) (*Thread, error) {
	thread, mountErr := startThread(MountNamespace, func() error { return hideWithMounts(policy) })
	if mountErr != nil {
		var err error
		if thread, err = startThread(Landlock, func() error { return hideWithLandlock(policy, prepareLandlock) }); err != nil {
			return nil, fmt.Errorf("no mount namespace (%w) and no Landlock (%w)", mountErr, err)
		}
	}
	// The other threads are not confined, so a command must not ptrace this process or follow its /proc/PID/root.
	return thread, unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
}

func startThread(method Method, hide func() error) (*Thread, error) {
	thread, started := &Thread{method, make(chan func())}, make(chan error)
	go func() {
		runtime.LockOSThread() // never unlocked, so the runtime discards a half-confined thread
		err := dropPrivilegesAfter(hide)
		if started <- err; err == nil {
			for call := range thread.calls {
				call()
			}
		}
	}()
	return thread, <-started
}

// Start starts cmd as a child of the thread. It is safe for concurrent use.
func (t *Thread) Start(cmd *exec.Cmd) error {
	started := make(chan error, 1)
	t.calls <- func() { started <- cmd.Start() }
	return <-started
}

// bypassCapabilities would let root unmount a mask, or read around it through
// another process, a file handle, a new device node or the kernel.
var bypassCapabilities = []int{
	unix.CAP_SYS_ADMIN, unix.CAP_SYS_PTRACE, unix.CAP_DAC_READ_SEARCH, unix.CAP_MKNOD, unix.CAP_SYS_RAWIO, unix.CAP_SYS_MODULE, unix.CAP_BPF,
}

// dropPrivilegesAfter calls hide, then drops bypassCapabilities for good.
func dropPrivilegesAfter(hide func() error) error {
	// Landlock requires no_new_privs, which also keeps execve from restoring root's capabilities.
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("set no_new_privs: %w", err)
	}
	if err := hide(); err != nil {
		return err
	}
	header, sets, err := getCapabilities()
	if err != nil {
		return err
	}
	for _, capability := range bypassCapabilities {
		// With the capability in the bounding set, each execve by root counts as a gain of privileges and
		// resets the personality, so Google Benchmark 1.9.5 would execute itself forever. Other users get EPERM.
		_ = unix.Prctl(unix.PR_CAPBSET_DROP, uintptr(capability), 0, 0, 0)
		set, bit := &sets[capability/32], uint32(1)<<(capability%32)
		set.Effective, set.Permitted, set.Inheritable = set.Effective&^bit, set.Permitted&^bit, set.Inheritable&^bit
	}
	return unix.Capset(&header, &sets[0])
}

func getCapabilities() (header unix.CapUserHeader, sets [2]unix.CapUserData, err error) {
	header.Version = unix.LINUX_CAPABILITY_VERSION_3
	err = unix.Capget(&header, &sets[0])
	return header, sets, err
}

package host

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

// LockPath is the host-wide lock file. Unlike /tmp and /run/lock, /dev/shm is
// shared and writable on every distribution and in a hardened systemd unit.
func LockPath() string { return cmp.Or(os.Getenv("PERFBOT_LOCK"), "/dev/shm/perfbot.lock") }

// Lock takes the host's lock until the file is closed or the process ends. A
// measurement holds it alone and builds share it. If it has to wait, it calls
// waiting first.
func Lock(alone bool, waiting func()) (*os.File, error) {
	for {
		file, err := lockFile(alone, waiting)
		if err != nil {
			return nil, err
		}
		// If the file was deleted during the wait, later jobs lock a new one.
		locked, _ := file.Stat()
		if current, err := os.Stat(LockPath()); err == nil && os.SameFile(locked, current) {
			return file, nil
		}
		file.Close()
	}
}

func lockFile(alone bool, waiting func()) (*os.File, error) {
	file, err := OpenLock()
	if err != nil {
		return nil, err
	}
	mode := syscall.LOCK_SH
	if alone {
		mode = syscall.LOCK_EX
	}
	if err = syscall.Flock(int(file.Fd()), mode|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		waiting()
		err = syscall.Flock(int(file.Fd()), mode)
	}
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("lock %s: %w", LockPath(), err)
	}
	return file, nil
}

// OpenLock opens the lock file, which may be another user's. In a sticky
// folder the kernel can refuse that with O_CREAT, so creating is a step apart.
func OpenLock() (*os.File, error) {
	if created, err := os.OpenFile(LockPath(), os.O_CREATE|os.O_EXCL, 0o444); err == nil {
		return created, created.Chmod(0o444) // whatever the umask
	} else if !errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("create the host's lock (set $PERFBOT_LOCK to move it): %w", err)
	}
	return os.OpenFile(LockPath(), os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

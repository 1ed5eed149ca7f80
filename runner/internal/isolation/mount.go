package isolation

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// hideWithMounts gives the calling thread a mount namespace in which each hidden
// directory is empty and each hidden file is /dev/null.
func hideWithMounts(policy Policy) error {
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		return fmt.Errorf("unshare: %w", err)
	}
	// The masks must not propagate to the host, while its automounts must still arrive.
	if err := mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return err
	}
	sources := map[string]string{}
	for _, path := range slices.Concat(policy.ReadOnly, policy.Writable) {
		fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0) // reachable once path is masked
		if err != nil {
			return fmt.Errorf("open %s: %w", path, err)
		}
		defer unix.Close(fd)
		sources[path] = fmt.Sprintf("/proc/self/fd/%d", fd)
	}
	for _, path := range policy.Hidden {
		if err := maskPath(path); err != nil {
			return err
		}
	}
	for path, source := range sources {
		if err := bindDirectory(source, path, slices.Contains(policy.ReadOnly, path)); err != nil {
			return err
		}
	}
	return nil
}

func maskPath(path string) error {
	info, err := os.Stat(path)
	switch {
	case os.IsNotExist(err): // such as a write-ahead log that SQLite has just deleted
		return nil
	case err != nil:
		return err
	case info.IsDir():
		return mount("tmpfs", path, "tmpfs", 0, "mode=0700,size=1m")
	}
	return mount(os.DevNull, path, "", unix.MS_BIND, "")
}

func bindDirectory(source, target string, readOnly bool) error {
	if err := os.MkdirAll(target, 0o700); err != nil {
		return err
	}
	if err := mount(source, target, "", unix.MS_BIND|unix.MS_REC, ""); err != nil || !readOnly {
		return err
	}
	var stat unix.Statfs_t
	if err := unix.Statfs(target, &stat); err != nil {
		return err
	}
	// In a user namespace, a remount must repeat these flags. ST_ and MS_ have the same values.
	locked := uintptr(stat.Flags) & (unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC)
	return mount("", target, "", unix.MS_REMOUNT|unix.MS_BIND|unix.MS_RDONLY|locked, "")
}

func mount(source, target, filesystem string, flags uintptr, options string) error {
	if err := unix.Mount(source, target, filesystem, flags, options); err != nil {
		return fmt.Errorf("mount %s: %w", target, err)
	}
	return nil
}

// CanMount reports whether this process has the capability that [MountNamespace] needs.
func CanMount() bool {
	_, sets, err := getCapabilities()
	return err == nil && sets[0].Effective&(1<<unix.CAP_SYS_ADMIN) != 0
}

// GetUserNamespaceAttributes returns attributes that start a process in a new
// user namespace, where it keeps its user and group IDs and [CanMount].
func GetUserNamespaceAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{
		Cloneflags:                 unix.CLONE_NEWUSER,
		UidMappings:                getIdentityMap(os.Geteuid(), "/proc/self/uid_map"),
		GidMappings:                getIdentityMap(os.Getegid(), "/proc/self/gid_map"),
		GidMappingsEnableSetgroups: os.Geteuid() == 0,
		AmbientCaps:                []uintptr{unix.CAP_SYS_ADMIN},
	}
}

// getIdentityMap maps id to itself. For root it maps every ID in mapFile, so
// that root keeps its access to other users' files.
func getIdentityMap(id int, mapFile string) (ranges []syscall.SysProcIDMap) {
	text, err := os.ReadFile(mapFile)
	if os.Geteuid() != 0 || err != nil {
		return []syscall.SysProcIDMap{{ContainerID: id, HostID: id, Size: 1}}
	}
	for line := range strings.Lines(string(text)) {
		var first, parentFirst, count int
		if _, err := fmt.Sscan(line, &first, &parentFirst, &count); err == nil {
			ranges = append(ranges, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: count})
		}
	}
	return ranges
}

package isolation

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Listing directories and ioctls on devices stay unrestricted.
const (
	fileRights      = unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	directoryRights = fileRights | unix.LANDLOCK_ACCESS_FS_REFER | unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SYM
)

type ruleset struct {
	fd            uintptr
	handledRights uint64
}

// hideWithLandlock restricts the calling thread. Landlock has only allow rules,
// so it allows every sibling of each hidden path and of that path's ancestors.
func hideWithLandlock(policy Policy, prepare func() error) error {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	attributes := unix.LandlockRulesetAttr{Handled_access_fs: directoryRights}
	switch {
	case errno != 0:
		return errno
	case version == 1:
		return errors.New("before Linux 5.19 it denies every rename across directories, which builds need")
	case version == 2:
		attributes.Handled_access_fs &^= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attributes)), unsafe.Sizeof(attributes), 0)
	if errno != 0 {
		return errno
	}
	defer unix.Close(int(fd))
	rules := ruleset{fd, attributes.Handled_access_fs}
	err := errors.Join(prepare(), rules.allowUnlessHidden("/", policy))
	for _, path := range policy.Writable {
		err = errors.Join(err, rules.allowPath(path, directoryRights))
	}
	for _, path := range policy.ReadOnly {
		err = errors.Join(err, rules.allowPath(path, unix.LANDLOCK_ACCESS_FS_READ_FILE))
	}
	if err != nil {
		return err
	}
	if _, _, errno = unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, fd, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

func (r ruleset) allowUnlessHidden(path string, policy Policy) (err error) {
	if slices.Contains(policy.Hidden, path) {
		return nil
	}
	if !policy.HasHiddenDescendant(path) {
		return r.allowPath(path, directoryRights)
	}
	for _, name := range policy.listChildren(path) {
		err = errors.Join(err, r.allowUnlessHidden(filepath.Join(path, name), policy))
	}
	return err
}

// listChildren names the entries of directory. Those on the way to a hidden path
// are included even if directory cannot be listed, as /home often cannot.
func (p Policy) listChildren(directory string) (names []string) {
	entries, _ := os.ReadDir(directory)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	for _, path := range p.Hidden {
		for ; path != "/"; path = filepath.Dir(path) {
			if filepath.Dir(path) == directory {
				names = append(names, filepath.Base(path))
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (r ruleset) allowPath(path string, rights uint64) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil //nolint:nilerr // what this user cannot open needs no rule
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		rights &= fileRights
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rights & r.handledRights, Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, r.fd, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	if errno != 0 && errno != unix.EBADFD { // EBADFD is an internal file system, which Landlock never restricts
		return fmt.Errorf("allow %s: %w", path, errno)
	}
	return nil
}

// GetWritableView returns a directory that has the entries of original and
// accepts new ones under [Landlock]. That is original itself unless it contains
// a hidden path; then it is view, which gets a symbolic link to each entry.
func (p Policy) GetWritableView(original, view string) (string, error) {
	resolved, _ := filepath.EvalSymlinks(original)
	if !filepath.IsAbs(resolved) || !p.HasHiddenDescendant(resolved) {
		return original, nil
	}
	return view, p.linkChildren(resolved, view)
}

func (p Policy) linkChildren(original, view string) error {
	if err := os.MkdirAll(view, 0o700); err != nil {
		return err
	}
	for _, name := range p.listChildren(original) {
		var err error
		switch target, link := filepath.Join(original, name), filepath.Join(view, name); {
		case slices.Contains(p.Hidden, target):
		case p.HasHiddenDescendant(target):
			err = p.linkChildren(target, link)
		default:
			err = os.Symlink(target, link)
		}
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

package isolation

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Policy lists files and directories by absolute path.
type Policy struct {
	Hidden []string
	// ReadOnly and Writable are directories that stay visible inside hidden ones.
	ReadOnly, Writable []string
}

// Resolve returns the policy with real paths, and without those that do not exist.
func (p Policy) Resolve() Policy {
	return Policy{ResolvePaths(p.Hidden), ResolvePaths(p.ReadOnly), ResolvePaths(p.Writable)}
}

// IsHidden reports whether path, with its symbolic links followed, is hidden by a resolved policy.
func (p Policy) IsHidden(path string) bool {
	path, err := filepath.EvalSymlinks(path)
	return err == nil && isWithinAny(path, p.Hidden) && !isWithinAny(path, p.ReadOnly) && !isWithinAny(path, p.Writable)
}

// HasHiddenDescendant reports whether the real path directory is an ancestor of a hidden path.
func (p Policy) HasHiddenDescendant(directory string) bool {
	return slices.ContainsFunc(p.Hidden, func(path string) bool { return path != directory && IsWithin(path, directory) })
}

// ResolvePaths returns the sorted real paths of the directories and regular files
// among paths, without those that lie inside another.
func ResolvePaths(paths []string) (resolved []string) {
	var candidates []string
	for _, path := range paths {
		path, _ = filepath.EvalSymlinks(path)
		if info, err := os.Stat(path); err == nil && filepath.IsAbs(path) && (info.IsDir() || info.Mode().IsRegular()) {
			candidates = append(candidates, path)
		}
	}
	slices.Sort(candidates)
	for _, path := range candidates {
		if !isWithinAny(path, resolved) {
			resolved = append(resolved, path)
		}
	}
	return resolved
}

// IsWithin reports whether path is directory or lies inside it.
func IsWithin(path, directory string) bool {
	return strings.HasPrefix(path+"/", strings.TrimSuffix(directory, "/")+"/")
}

func isWithinAny(path string, directories []string) bool {
	return slices.ContainsFunc(directories, func(directory string) bool { return IsWithin(path, directory) })
}

package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"sync"
	"syscall"
)

// Storage is the directories that a build's sandboxes write to, which lie on one
// file system. It is safe for concurrent use.
type Storage struct {
	directories []string

	mu sync.Mutex
	// estimatedBytes is their last measured size plus the file system's growth since.
	estimatedBytes, filesystemBytes int64
}

// NewStorage measures directories, of which there is at least one.
func NewStorage(directories ...string) *Storage {
	s := &Storage{directories: directories, filesystemBytes: getUsedBytes(directories[0])}
	s.estimatedBytes, _ = s.measureSize()
	return s
}

// checkSize returns an error if the directories exceed limitBytes. Walking them
// would disturb a measurement, so it does that only when the estimate exceeds it.
func (s *Storage) checkSize(limitBytes int64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	previous := s.filesystemBytes
	s.filesystemBytes = getUsedBytes(s.directories[0])
	if s.estimatedBytes += max(0, s.filesystemBytes-previous); s.estimatedBytes <= limitBytes {
		return nil
	}
	if size, isComplete := s.measureSize(); isComplete && size <= limitBytes {
		s.estimatedBytes = size
		return nil
	}
	return fmt.Errorf("exceeded `sandbox_disk`, %s", formatBytes(limitBytes))
}

func (s *Storage) measureSize() (size int64, isComplete bool) {
	isComplete = true
	for _, directory := range s.directories {
		_ = filepath.WalkDir(directory, func(_ string, entry fs.DirEntry, err error) error {
			if err != nil {
				isComplete = isComplete && errors.Is(err, fs.ErrNotExist)
			} else if info, err := entry.Info(); err == nil {
				stat := info.Sys().(*syscall.Stat_t)
				size += stat.Blocks * 512 / max(1, int64(stat.Nlink)) // hard links share their blocks
			}
			return nil
		})
	}
	return size, isComplete
}

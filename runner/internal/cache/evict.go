package cache

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// idleLimit lets a weekly suite keep its baseline. An older build is seldom
// wanted again, and should not sit there until the cache is full.
const idleLimit = 8 * 24 * time.Hour

// Forget has the next eviction remove the builds with these keys, unless they are in use.
func (c Cache) Forget(keys []string) error {
	return c.locked(func() (err error) {
		for _, key := range keys {
			err = errors.Join(err, c.unlink(key))
		}
		return err
	})
}

// Evict removes what is neither complete nor in use, and then the builds used
// longest ago until the rest fit and none has lain idle too long.
func (c Cache) Evict() error {
	var doomed []*Entry
	err := c.locked(func() error {
		candidates, total, err := c.list()
		for _, candidate := range candidates {
			if !candidate.used.IsZero() && total <= c.Bytes && time.Since(candidate.used) < idleLimit {
				break
			}
			if free, _ := candidate.inUse.TryLock(); !free {
				continue
			}
			if !candidate.used.IsZero() {
				_ = c.unlink(candidate.key)
			}
			doomed, total = append(doomed, &candidate.Entry), total-candidate.Bytes
		}
		return err
	})
	for _, e := range doomed {
		err = errors.Join(err, remove(e.Dir()))
		e.Release()
		err = errors.Join(err, os.RemoveAll(e.folder))
	}
	return err
}

// candidate is a folder of the cache. An incomplete one was never used.
type candidate struct {
	Entry
	used time.Time
}

// list returns every folder, least recently used first, and their size.
func (c Cache) list() (candidates []*candidate, total int64, err error) {
	entries, err := os.ReadDir(c.Dir)
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		key, _, _ := strings.Cut(entry.Name(), "-")
		folder := filepath.Join(c.Dir, entry.Name())
		next := &candidate{folder: folder, key: key, inUse: newLock(filepath.Join(folder, inUseFile))}
		if current, r, used, _ := c.read(key); current == folder {
			next.record, next.used = r, used
		}
		candidates, total = append(candidates, next), total+next.Bytes
	}
	slices.SortFunc(candidates, func(a, b *candidate) int { return a.used.Compare(b.used) })
	return candidates, total, err
}

// remove also deletes read-only folders, such as those of Go's module cache.
func remove(folder string) error {
	if os.RemoveAll(folder) == nil {
		return nil
	}
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(folder)
}

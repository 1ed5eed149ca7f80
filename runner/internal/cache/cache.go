package cache

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/perfbot/perfbot/internal/bench"
)

// Cache is a folder of builds.
type Cache struct {
	Dir string
	// Bytes bounds the size of all builds. Those in use stay even past it.
	Bytes int64
}

// Entry is a build's folder, safe from eviction until it is released.
type Entry struct {
	folder string
	key    string
	inUse  *flock.Flock
	record
}

// record is stored with a complete build. Its file's time is that of last use.
type record struct {
	Bytes        int64
	Dependencies bench.Facts
}

const (
	recordFile = "record.json"
	inUseFile  = "in-use"
)

// Dir is where the build goes. The cache's own files lie outside it.
func (e *Entry) Dir() string { return filepath.Join(e.folder, "build") }

// Release lets the entry be evicted.
func (e *Entry) Release() { _ = e.inUse.Close() }

// locked keeps eviction from running between finding a folder and holding it.
func (c Cache) locked(do func() error) error {
	if err := os.MkdirAll(c.Dir, 0o700); err != nil {
		return err
	}
	lock := newLock(filepath.Join(c.Dir, "lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	return do()
}

// newLock opens its file for writing, without which NFS gives no exclusive lock.
func newLock(path string) *flock.Flock {
	return flock.New(path, flock.SetFlag(os.O_CREATE|os.O_RDWR))
}

func hold(folder, key string) (*Entry, error) {
	e := &Entry{folder: folder, key: key, inUse: newLock(filepath.Join(folder, inUseFile))}
	return e, e.inUse.RLock()
}

// Find returns the complete build with the key, or nil.
func (c Cache) Find(key string) (e *Entry, err error) {
	err = c.locked(func() error {
		folder, r, _, complete := c.read(key)
		if !complete {
			return nil
		}
		if e, err = hold(folder, key); err != nil {
			return err
		}
		e.record = r
		return os.Chtimes(filepath.Join(folder, recordFile), time.Time{}, time.Now())
	})
	return e, err
}

func (c Cache) read(key string) (folder string, r record, used time.Time, complete bool) {
	name, err := os.Readlink(filepath.Join(c.Dir, key))
	if err != nil {
		return "", r, used, false
	}
	folder = filepath.Join(c.Dir, name)
	text, _ := os.ReadFile(filepath.Join(folder, recordFile))
	info, err := os.Stat(filepath.Join(folder, recordFile))
	if err != nil || json.Unmarshal(text, &r) != nil {
		return "", r, used, false
	}
	return folder, r, info.ModTime(), true
}

// Create returns an empty folder. Unless it is completed, it is thrown away
// once released. The key must not hold a hyphen.
func (c Cache) Create(key string) (e *Entry, err error) {
	err = c.locked(func() error {
		// Names of one length, so that no side has longer paths than the other.
		folder := filepath.Join(c.Dir, key+"-"+strings.ToLower(rand.Text()[:8]))
		if err := os.MkdirAll(filepath.Join(folder, "build"), 0o700); err != nil {
			return err
		}
		e, err = hold(folder, key)
		return err
	})
	return e, err
}

// Complete makes e the build that its key finds.
func (c Cache) Complete(e *Entry) error {
	e.Bytes = size(e.folder)
	text, _ := json.Marshal(e.record)
	if err := os.WriteFile(filepath.Join(e.folder, recordFile), text, 0o600); err != nil {
		return err
	}
	return c.locked(func() error {
		if err := c.unlink(e.key); err != nil {
			return err
		}
		return os.Symlink(filepath.Base(e.folder), filepath.Join(c.Dir, e.key))
	})
}

func (c Cache) unlink(key string) error {
	if err := os.Remove(filepath.Join(c.Dir, key)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func size(folder string) (bytes int64) {
	_ = filepath.WalkDir(folder, func(_ string, entry fs.DirEntry, _ error) error {
		if entry != nil {
			if info, err := entry.Info(); err == nil {
				bytes += info.Size()
			}
		}
		return nil
	})
	return bytes
}

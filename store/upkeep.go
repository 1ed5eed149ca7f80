package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// Backup writes a consistent copy of the database, also while others write to
// it. The file appears only when it is whole, and replaces nothing. A copy of
// damaged values is kept, since it holds all the others, but is an error too.
func (s *Store) Backup(ctx context.Context, path string) error {
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s exists already; name a new file", path)
	}
	partial, err := os.CreateTemp(filepath.Dir(path), ".perfbot-backup-*")
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	defer partial.Close()
	if err := s.exec(ctx, `VACUUM INTO ?`, partial.Name()); err != nil {
		return err
	}
	if err := partial.Sync(); err != nil {
		return err
	}
	if err := os.Rename(partial.Name(), path); err != nil {
		return err
	}
	if err := s.checkPacked(ctx); err != nil {
		return fmt.Errorf("%s was written, but keep your older backups: %w", path, err)
	}
	return nil
}

// Prune drops the raw samples and logs of the runs that ended before a time,
// except those behind an open finding. Points, reports and findings stay.
func (s *Store) Prune(ctx context.Context, before time.Time) error {
	const expired = `SELECT id FROM runs WHERE finished_at BETWEEN 1 AND ?
		AND id NOT IN (SELECT run_id FROM findings WHERE state = 'open' AND kind != 'improvement')`
	if err := s.exec(ctx, `DELETE FROM jobs WHERE run_id IN (`+expired+`)`, millis{&before}); err != nil {
		return err
	}
	runs, err := collect(ctx, s.Queries, itself[int64], expired+` AND kind != 'import'`, millis{&before})
	for _, run := range runs {
		if err := os.Remove(s.LogPath(run)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return err
}

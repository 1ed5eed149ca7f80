package store

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

//go:embed migrations/*.sql
var migrations embed.FS

// migrate brings the database to this build's version, which is the number of
// migrations. It writes nothing to a database that it does not understand.
func (s *Store) migrate(ctx context.Context) error {
	// SQLite does not wait for a rival when it switches to WAL.
	lock := flock.New(filepath.Join(s.dir, "open.lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()

	files, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return err
	}
	var version int
	if err := s.db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version); err != nil {
		return explain(err)
	}
	if version > len(files) || version < 0 {
		return fmt.Errorf("it has format %d, from a newer perfbot; this one reads up to %d, so upgrade it", version, len(files))
	}
	// Taken for new, it would lose the baseline and have every issue opened again.
	if logs, _ := os.ReadDir(filepath.Join(s.dir, "logs")); version == 0 && len(logs) > 0 {
		return fmt.Errorf("%w (it is empty or was removed, though logs/ tells of runs)", errDamaged)
	}
	if _, err := s.db.ExecContext(ctx, "PRAGMA journal_mode = WAL"); err != nil {
		return explain(err)
	}
	if version > 0 && version < len(files) {
		if err := s.keepCopy(ctx, version); err != nil {
			return fmt.Errorf("cannot copy it before the migration from format %d: %w", version, err)
		}
	}
	for ; version < len(files); version++ {
		script, err := migrations.ReadFile(files[version])
		if err != nil {
			return err
		}
		err = s.Transact(ctx, func(tx Queries) error {
			return tx.exec(ctx, fmt.Sprintf("%s; PRAGMA user_version = %d", script, version+1))
		})
		if err != nil {
			return fmt.Errorf("%s: %w", files[version], err)
		}
	}
	return nil
}

// keepCopy saves the database in its present format, which an older perfbot can open.
func (s *Store) keepCopy(ctx context.Context, version int) error {
	path := filepath.Join(s.dir, fmt.Sprintf("perfbot-format-%d.db", version))
	// VACUUM INTO accepts an empty file, so this also discards the copy of a killed process.
	if err := os.WriteFile(path+".partial", nil, 0o600); err != nil {
		return err
	}
	if err := s.exec(ctx, `VACUUM INTO ?`, path+".partial"); err != nil {
		return errors.Join(err, os.Remove(path+".partial"))
	}
	return os.Rename(path+".partial", path)
}

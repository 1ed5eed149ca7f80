package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"

	_ "github.com/mattn/go-sqlite3" // the driver
	"golang.org/x/sys/unix"
)

// ErrNotFound means that no row has the given ID.
var ErrNotFound = errors.New("not found")

// Store is an open data folder. Each of its Queries commits on its own; use
// Transact for several that belong together.
type Store struct {
	Queries
	pool *sql.DB
	dir  string
}

// Queries are the reads and writes, on a store or within one transaction.
type Queries struct {
	db interface {
		ExecContext(context.Context, string, ...any) (sql.Result, error)
		QueryContext(context.Context, string, ...any) (*sql.Rows, error)
		QueryRowContext(context.Context, string, ...any) *sql.Row
		PrepareContext(context.Context, string) (*sql.Stmt, error)
	}
}

// Open opens the database in dir, creating and migrating it as needed.
func Open(ctx context.Context, dir string) (*Store, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	// Private, since logs and mirrors of private repositories live here too.
	if err := os.MkdirAll(filepath.Join(dir, "logs"), 0o700); err != nil {
		return nil, fmt.Errorf("cannot use the data folder: %w", err)
	}
	// SQLite would report a missing file.
	if err := unix.Access(dir, unix.W_OK); err != nil {
		return nil, fmt.Errorf("cannot write to the data folder %s: %w", dir, err)
	}
	pool, err := connect(dir, true)
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(8)
	s := &Store{Queries{pool}, pool, dir}
	if err := s.migrate(ctx); err != nil {
		pool.Close()
		return nil, fmt.Errorf("cannot open %s: %w", filepath.Join(dir, databaseFile), err)
	}
	return s, nil
}

const databaseFile = "perfbot.db"

func connect(dir string, foreignKeys bool) (*sql.DB, error) {
	// FULL, because rows guard public posts. Immediate, because a deferred
	// transaction that reads and then writes fails instead of waiting. No mutex,
	// because database/sql lets one goroutine at a time use a connection. A cache of
	// 512 KiB, because each connection keeps its own and the kernel has the pages too.
	source := url.URL{Scheme: "file", Path: filepath.Join(dir, databaseFile),
		RawQuery: "_synchronous=FULL&_busy_timeout=60000&_txlock=immediate&_mutex=no&_cache_size=-512&_foreign_keys=" + strconv.FormatBool(foreignKeys)}
	return sql.Open("sqlite3", source.String())
}

// Close closes the database.
func (s *Store) Close() error { return s.pool.Close() }

// Dir returns the data folder.
func (s *Store) Dir() string { return s.dir }

// LogPath returns the file that holds the output of a run's children.
func (s *Store) LogPath(run int64) string {
	return filepath.Join(s.dir, "logs", strconv.FormatInt(run, 10)+".log")
}

// Transact commits all that work does, or none of it. If work reads a damaged
// value, all such values are set aside and work is called once more.
func (s *Store) Transact(ctx context.Context, work func(Queries) error) error {
	err := transact(ctx, s.pool, work)
	if !errors.Is(err, errDamagedValue) {
		return err
	}
	if err := transact(ctx, s.pool, func(tx Queries) error { return tx.setAsideDamagedValues(ctx) }); err != nil {
		return err
	}
	return transact(ctx, s.pool, work)
}

func transact(ctx context.Context, pool *sql.DB, work func(Queries) error) error {
	tx, err := pool.BeginTx(ctx, nil)
	if err != nil {
		return explain(err)
	}
	defer tx.Rollback() //nolint:errcheck // does nothing after a commit
	if err := work(Queries{tx}); err != nil {
		return explain(err)
	}
	return explain(tx.Commit())
}

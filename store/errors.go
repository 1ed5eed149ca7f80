package store

import (
	"errors"
	"fmt"
	"syscall"

	"github.com/mattn/go-sqlite3"
)

var (
	errDamaged = errors.New("the database is damaged; restore a backup, or move it and logs/ away to start afresh")
	errFull    = errors.New("the disk is full; make room in the data folder, and lower `cache_size`")
)

// explain adds what to do about an error of the file or the disk.
func explain(err error) error {
	e, ok := errors.AsType[sqlite3.Error](err)
	switch {
	case !ok || errors.Is(err, errDamaged) || errors.Is(err, errFull):
		return err
	case e.Code == sqlite3.ErrCorrupt || e.Code == sqlite3.ErrNotADB:
		return fmt.Errorf("%w (%w)", errDamaged, err)
	case e.Code == sqlite3.ErrFull || e.SystemErrno == syscall.ENOSPC:
		return fmt.Errorf("%w (%w)", errFull, err)
	}
	return err
}

package store

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// Check looks through the whole database for damage.
func (s *Store) Check(ctx context.Context) error {
	verdict, err := first(collect(ctx, s.Queries, itself[string], `PRAGMA quick_check`))
	if err != nil {
		return err
	}
	if verdict != "ok" {
		return fmt.Errorf("%w (%s)", errDamaged, verdict)
	}
	return s.checkPacked(ctx)
}

type column struct{ table, name string }

// checkPacked verifies each gzipped value, since SQLite checks only its own structure.
func (s *Store) checkPacked(ctx context.Context) error {
	columns, err := s.listGzipColumns(ctx)
	for _, c := range columns {
		if err := s.checkColumn(ctx, c); err != nil {
			return err
		}
	}
	return err
}

func (s *Store) checkColumn(ctx context.Context, c column) error {
	var checks errgroup.Group
	checks.SetLimit(runtime.GOMAXPROCS(0))
	err := s.forEachValue(ctx, c, func(row int64, blob []byte) {
		checks.Go(func() error {
			if err := verify(blob); err != nil {
				return fmt.Errorf("%w (row %d of %s: %w)", errDamaged, row, c.table, err)
			}
			return nil
		})
	})
	return cmp.Or(checks.Wait(), err)
}

// verify reads a gzipped value to its end, where the checksum is.
func verify(blob []byte) error {
	unzip := unzippers.Get().(*gzip.Reader)
	defer unzippers.Put(unzip)
	if err := unzip.Reset(bytes.NewReader(blob)); err != nil {
		return err
	}
	_, err := io.Copy(io.Discard, unzip)
	return err
}

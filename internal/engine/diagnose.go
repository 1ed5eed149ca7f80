package engine

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/perfbot/perfbot/internal/bench"
)

// leastFreeBytes is room for two modest builds.
const leastFreeBytes = 1e9

// Diagnose checks all that a night needs, and measures nothing.
func (e *Engine) Diagnose(ctx context.Context) []bench.Diagnosis {
	all := []bench.Diagnosis{e.diagnoseDisk(), diagnosis("database", "no damage found", e.Store.Check(ctx))}
	for _, suite := range e.Suites {
		head, err := e.Runner.ResolveRef(ctx, suite, "")
		all = append(all, diagnosis("head of "+suite.Name, bench.ShortSHA(head), err))
		for _, d := range e.Runner.Check(ctx, suite) {
			if !slices.Contains(all, d) {
				all = append(all, d)
			}
		}
	}
	if e.Notifier != nil {
		all = append(all, e.Notifier.Check(ctx)...)
	}
	return all
}

func (e *Engine) diagnoseDisk() bench.Diagnosis {
	var disk unix.Statfs_t
	err := unix.Statfs(e.Store.Dir(), &disk)
	free := float64(disk.Bavail) * float64(disk.Bsize)
	detail := fmt.Sprintf("%.1f GB free in %s", free/1e9, e.Store.Dir())
	if err == nil && free < leastFreeBytes {
		err = fmt.Errorf("only %s; make room, or lower cache_size", detail)
	}
	return diagnosis("disk", detail, err)
}

func diagnosis(name, detail string, err error) bench.Diagnosis {
	if err != nil {
		return bench.Diagnosis{Name: name, Detail: err.Error()}
	}
	return bench.Diagnosis{Name: name, OK: true, Detail: detail}
}

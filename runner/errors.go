package runner

import (
	"context"
	"errors"
	"fmt"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/runner/internal/git"
)

// ErrUnknownRef reports a name that stands for no commit that may be measured.
var ErrUnknownRef = git.ErrUnknownRef

// BuildError says that a commit does not build.
type BuildError struct {
	Commit string
	Cause  string
	// Log is the head and tail of the build's output. It may hold local paths.
	Log string
}

func (e *BuildError) Error() string {
	return fmt.Sprintf("commit %s does not build: %s", bench.ShortSHA(e.Commit), e.Cause)
}

// SideError says that a commit's benchmarks crashed, failed, timed out or gave
// no results, and did so again when retried.
type SideError struct {
	Commit string
	// Hung says that the last try timed out.
	Hung  bool
	Cause string
	// Log is the head and tail of the last try's output. It may hold local paths.
	Log string
}

func (e *SideError) Error() string {
	return fmt.Sprintf("the benchmarks of commit %s failed: %s", bench.ShortSHA(e.Commit), e.Cause)
}

// InfraError is a failure of git, the disk, Slurm, the sandbox or the GPU's
// driver. It blames no commit.
type InfraError struct{ Err error }

func (e *InfraError) Error() string { return e.Err.Error() }
func (e *InfraError) Unwrap() error { return e.Err }

// classify gives an error the kind that callers expect: the context's own, one
// that blames a commit or a name, or else an InfraError.
func classify(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if errors.Is(err, ErrUnknownRef) || errors.As(err, new(*BuildError)) || errors.As(err, new(*SideError)) || errors.As(err, new(*InfraError)) {
		return err
	}
	return &InfraError{err}
}

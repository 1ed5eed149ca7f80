package store

import (
	"context"

	"github.com/perfbot/perfbot/internal/bench"
)

// Job is a finished measurement, with the samples of both sides.
type Job struct {
	Run int64
	// SpecHash tells a resumed run that it has this job already.
	SpecHash string
	// Purpose is the stage that asked for it, such as "screen" or "bisect".
	Purpose     string
	Base, Head  string
	Measurement bench.Measurement
}

const jobColumns = `run_id, spec_hash, purpose, base, head, measurement_gz`

func jobFields(j *Job) []any {
	return []any{&j.Run, &j.SpecHash, &j.Purpose, &j.Base, &j.Head, packed{&j.Measurement}}
}

// SaveJob keeps a finished measurement.
func (q Queries) SaveJob(ctx context.Context, job Job) error {
	return q.exec(ctx, `INSERT INTO jobs (`+jobColumns+`) VALUES (?, ?, ?, ?, ?, ?)`, jobFields(&job)...)
}

// Job returns the run's job with the given spec, or ErrNotFound.
func (q Queries) Job(ctx context.Context, run int64, specHash string) (Job, error) {
	return first(collect(ctx, q, jobFields, `SELECT `+jobColumns+` FROM jobs WHERE run_id = ? AND spec_hash = ?`, run, specHash))
}

// Jobs returns a run's jobs that paired base with head, oldest first.
func (q Queries) Jobs(ctx context.Context, run int64, base, head string) ([]Job, error) {
	return collect(ctx, q, jobFields, `SELECT `+jobColumns+` FROM jobs WHERE run_id = ? AND base = ? AND head = ? ORDER BY id`, run, base, head)
}

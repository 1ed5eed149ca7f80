package engine

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/timeline"
	"github.com/perfbot/perfbot/runner"
	"github.com/perfbot/perfbot/store"
)

var errLostGPU = errors.New("this host had a GPU and now shows none; check the driver, or accept this finding if the GPU is gone for good")

// A jobCache is the measure.Measurer of one target. It stores each job, and answers
// from the store those that an earlier attempt at the run finished.
type jobCache struct {
	attempt *runAttempt
	target  bench.Target
	// areEqual caches HaveEqualProducts by base and head.
	areEqual map[[2]string]bool
}

func (c *jobCache) completeJob(job runner.Job) runner.Job {
	job.Target, job.Pin, job.Sandbox = c.target, c.attempt.workspace.Head(), c.attempt.run.Kind == bench.PullRequest
	return job
}

func (c *jobCache) HaveEqualProducts(ctx context.Context, job runner.Job) (isEqual bool, err error) {
	isEqual, isCached := c.areEqual[[2]string{job.Base, job.Head}]
	if !isCached {
		isEqual, err = c.attempt.workspace.HaveEqualProducts(ctx, c.completeJob(job))
		c.areEqual[[2]string{job.Base, job.Head}] = isEqual
	}
	return isEqual, err
}

func (c *jobCache) Measure(ctx context.Context, purpose timeline.Purpose, job runner.Job) (bench.Measurement, error) {
	a, suite := c.attempt, c.attempt.suite
	job = c.completeJob(job)
	// The budget differs between attempts, by what each timeout has cost.
	identity := job
	identity.Budget = 0
	hash := fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%s %v %q %q %q %v", purpose, identity, suite.Repo, suite.Build, suite.Run, suite.Env)))
	var stored store.Job
	err := a.Store.Transact(ctx, func(tx store.Queries) (err error) {
		stored, err = tx.Job(ctx, a.run.ID, hash)
		return err
	})
	if !errors.Is(err, store.ErrNotFound) {
		return stored.Measurement, err
	}
	job.Progress = func(doing string, done, total int) { a.reportProgress(string(purpose)+": "+doing, done, total) }
	start := time.Now()
	m, err := a.workspace.Measure(ctx, job)
	if side, ok := errors.AsType[*runner.SideError](err); ok && side.Hung || purpose == timeline.Scan {
		// A scan builds every commit of a range, so its builds count too.
		m.Elapsed = time.Since(start)
	}
	if err != nil {
		return m, err
	}
	if !m.Facts.HasGPU() && a.snapshot.hadGPU(suite.Name, c.target.Name) {
		return m, errLostGPU
	}
	return m, a.Store.SaveJob(ctx, store.Job{Run: a.run.ID, SpecHash: hash, Purpose: string(purpose), Base: job.Base, Head: job.Head, Measurement: m})
}

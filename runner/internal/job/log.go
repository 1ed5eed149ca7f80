package job

import (
	"bytes"
	"fmt"
	"maps"
	"sync"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/runner/internal/proc"
)

const (
	// The most that one process streams to the run's log. Its excerpt follows.
	maxBuildLogBytes     = 64 << 20
	maxBenchmarkLogBytes = 4 << 20
	// maxPendingBytes bounds a line that waits for its end.
	maxPendingBytes = 64 << 10
	// maxExcerptCount bounds the excerpts of one job's repeated processes.
	maxExcerptCount = 10
)

// logRegistry decides which of a job's processes reach the run's log.
type logRegistry struct {
	mu sync.Mutex
	// streamed holds each commit and script whose first process has started.
	streamed     map[[2]string]bool
	running      map[*processLog]bool
	excerptCount int
}

// processLog receives the output of one process. The first process of each commit
// and script streams it. The hundreds that repeat it log only a failure's excerpt.
type processLog struct {
	job     *job
	header  string
	excerpt proc.Log

	mu sync.Mutex
	// limit is 0 for a process that does not stream.
	limit, writtenBytes int
	pending             []byte
	isClosed            bool
}

func (j *job) openLog(commit, script string) *processLog {
	kind, limit := "run", maxBenchmarkLogBytes
	if j.Build != nil {
		kind, limit = "build", maxBuildLogBytes
	} else if j.Profile != nil {
		kind = "profile"
	}
	log := &processLog{job: j, header: fmt.Sprintf("--- %s %s\n", kind, bench.ShortSHA(commit))}
	j.logs.mu.Lock()
	defer j.logs.mu.Unlock()
	if j.logs.streamed == nil {
		j.logs.streamed, j.logs.running = map[[2]string]bool{}, map[*processLog]bool{}
	}
	if key := [2]string{commit, script}; !j.logs.streamed[key] {
		j.logs.streamed[key], log.limit = true, limit
	}
	j.logs.running[log] = true
	return log
}

// Write streams whole lines, so that no event splits a character or a secret.
func (l *processLog) Write(data []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, _ = l.excerpt.Write(data)
	accepted := data[:min(len(data), max(0, l.limit-l.writtenBytes))]
	l.writtenBytes += len(data)
	l.pending = append(l.pending, accepted...)
	if len(l.pending) > maxPendingBytes {
		l.sendPending(len(l.pending))
	} else if len(accepted) > 0 {
		l.sendPending(bytes.LastIndexAny(l.pending, "\r\n") + 1)
	}
	return len(data), nil
}

func (l *processLog) sendPending(length int) {
	if length > 0 {
		l.job.send(Event{Log: l.header + string(l.pending[:length])})
		l.pending = l.pending[length:]
	}
}

// flush logs what is outstanding once the process has ended. It may be called
// again with hasFailed, when the failure is found only in the process's results.
func (l *processLog) flush(hasFailed bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	registry := &l.job.logs
	registry.mu.Lock()
	defer registry.mu.Unlock()
	delete(registry.running, l)
	l.sendPending(len(l.pending))
	switch {
	case l.isClosed:
	case l.writtenBytes <= l.limit:
		// The run's page shows only the end of the log.
		if l.isClosed = hasFailed; hasFailed && l.excerpt.GetFirstErrors() != "" {
			l.job.send(Event{Log: l.header + l.excerpt.GetFirstErrors()})
		}
	case l.limit > 0:
		l.isClosed = true
		l.job.send(Event{Log: fmt.Sprintf("%s[the output exceeds %d MB; an excerpt follows]\n%s", l.header, l.limit>>20, l.excerpt.GetExcerpt())})
	case hasFailed && registry.excerptCount < maxExcerptCount:
		l.isClosed = true
		registry.excerptCount++
		l.job.send(Event{Log: l.header + "[an excerpt of a later process, which did not succeed]\n" + l.excerpt.GetExcerpt()})
	}
}

// flushAll keeps the output of the processes that a cancellation has killed.
func (r *logRegistry) flushAll() {
	r.mu.Lock()
	running := maps.Clone(r.running)
	r.mu.Unlock()
	for log := range running {
		log.flush(true)
	}
}

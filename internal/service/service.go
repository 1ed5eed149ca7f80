package service

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/perfbot/perfbot/internal/engine"
	"github.com/perfbot/perfbot/store"
)

// retryAfter is the pause after the store has failed, and between looks at a
// queue that another process may have left work in.
const retryAfter = 30 * time.Second

// Service runs an engine's suites until it is stopped.
type Service struct {
	engine       *engine.Engine
	pollInterval time.Duration
	work, post   chan struct{}

	mu     sync.Mutex
	ailing map[string]bool
}

// New returns a service that reads commands and retries posts at the interval.
func New(engine *engine.Engine, pollInterval time.Duration) *Service {
	return &Service{engine: engine, pollInterval: pollInterval,
		work: make(chan struct{}, 1), post: make(chan struct{}, 1), ailing: map[string]bool{}}
}

// Run returns once ctx has ended and the run in progress is back in the queue.
func (s *Service) Run(ctx context.Context) error {
	scheduler, err := s.schedule(ctx)
	if err != nil {
		return err
	}
	scheduler.Start()
	var loops sync.WaitGroup
	loops.Go(func() { repeat(ctx, s.post, s.pollInterval, s.syncGitHub) })
	loops.Go(func() { repeat(ctx, s.work, retryAfter, s.drain) })
	loops.Wait()
	<-scheduler.Stop().Done()
	return nil
}

// Wake tells the service that the queue has changed.
func (s *Service) Wake() { signal(s.work) }

// Health names the parts whose last attempt failed. The log has the causes.
func (s *Service) Health() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.ailing) == 0 {
		return nil
	}
	return fmt.Errorf("failing: %s", strings.Join(slices.Sorted(maps.Keys(s.ailing)), ", "))
}

func (s *Service) drain(ctx context.Context) {
	for {
		result, err := s.engine.ExecuteNextRun(ctx)
		if errors.Is(err, store.ErrNotFound) {
			s.note(ctx, "running", nil)
			return
		}
		if s.note(ctx, "running", err); err != nil {
			return
		}
		if result.Run.Error != "" {
			slog.Error("run failed", "run", result.Run.ID, "suite", result.Run.Suite, "error", result.Run.Error)
		}
		signal(s.post)
	}
}

func (s *Service) syncGitHub(ctx context.Context) {
	s.note(ctx, "reading commands", s.engine.ReadCommands(ctx))
	s.Wake()
	s.note(ctx, "posting", s.engine.Publish(ctx))
}

// note records how a part's latest attempt went.
func (s *Service) note(ctx context.Context, part string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil {
		delete(s.ailing, part)
	} else if ctx.Err() == nil {
		s.ailing[part] = true
		slog.Error(part+" failed, and will be tried again", "error", err)
	}
}

// repeat does something now, and again at each signal or after each interval.
func repeat(ctx context.Context, wake <-chan struct{}, interval time.Duration, do func(context.Context)) {
	for ctx.Err() == nil {
		do(ctx)
		select {
		case <-ctx.Done():
		case <-wake:
		case <-time.After(interval):
		}
	}
}

func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

package web

import (
	"context"
	_ "embed"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"runtime/debug"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/redact"
	"github.com/perfbot/perfbot/store"
)

// Options connect the handler to the rest of the service. All are required.
type Options struct {
	Store  *store.Store
	Suites []bench.Suite
	// Token guards whatever changes state or shows children's output. If it is
	// empty, nobody is let in.
	Token   string
	Version string
	// Redactor holds the secrets to remove from every response. It may be nil.
	Redactor *redact.Set
	// CheckRef reports whether a ref is on the suite's own branches and tags.
	// It may be slow, and is called only for those who have the token.
	CheckRef func(ctx context.Context, suite bench.Suite, ref string) (known bool, err error)
	// Wake tells the worker that the queue has changed.
	Wake func()
	// Health returns nil when the scheduler, the worker and posting are well.
	Health func() error
	Now    func() time.Time
}

type server struct {
	Options
	// lifetime bounds work that several requests share.
	lifetime context.Context

	refChecks singleflight.Group
	fetching  slots
	reading   slots
	// enqueueing keeps a burst of triggers from taking every database connection.
	enqueueing sync.Mutex
	clients    clients
	digests    digests
}

func newServer(lifetime context.Context, options Options) *server {
	return &server{Options: options, lifetime: lifetime, fetching: make(slots, maxFetches), reading: make(slots, maxReaders),
		digests: digests{nights: map[int64]nightDigest{}, findings: map[int64]*findingDigest{}}}
}

// Prepare reads what would make the first pages slow. The function that it
// returns answers requests until ctx ends, and then returns nil.
func Prepare(ctx context.Context, options Options) (serve func(net.Listener) error) {
	s := newServer(ctx, options)
	s.fillDigests(ctx)
	return func(listener net.Listener) error { return s.serve(ctx, listener) }
}

func (s *server) serve(ctx context.Context, listener net.Listener) error {
	httpServer := &http.Server{
		Handler:           s.handler(),
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       30 * time.Second,
		WriteTimeout:      30 * time.Second,
		IdleTimeout:       time.Minute,
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}
	go releaseMemory(ctx)
	failed := make(chan error, 1)
	go func() { failed <- httpServer.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	err := httpServer.Shutdown(grace)
	if errors.Is(err, context.DeadlineExceeded) {
		// A stalled client is no fault of the service.
		return httpServer.Close()
	}
	return err
}

// releaseMemory keeps the idle service small. Left alone, the runtime holds on to
// what unpacking reports and findings needed, since an idle process rarely collects.
func releaseMemory(ctx context.Context) {
	for tick := time.Tick(15 * time.Second); ; {
		select {
		case <-tick:
			debug.FreeOSMemory()
		case <-ctx.Done():
			return
		}
	}
}

func (s *server) handler() http.Handler {
	mux := http.NewServeMux()
	for pattern, handler := range s.endpoints() {
		mux.Handle(pattern, handler)
	}
	s.addPages(mux)
	return withSafeHeaders(withRedaction(s.Redactor, mux))
}

// endpoints are the routes that openapi.yaml describes.
func (s *server) endpoints() map[string]http.Handler {
	return map[string]http.Handler{
		"POST /api/runs":             s.private(s.trigger),
		"POST /api/runs/{id}/cancel": s.private(s.cancel),
		"GET /api/runs":              s.public(asJSON(s.runs)),
		"GET /api/runs/{id}":         s.public(asJSON(s.run)),
		"GET /api/runs/{id}/log":     s.private(s.public(asJSON(s.log))),
		"GET /api/status":            s.public(asJSON(s.overview)),
		"GET /api/series":            s.public(asJSON(s.seriesList)),
		"GET /api/series/{id}":       s.public(asJSON(s.series)),
		"GET /api/bindings":          s.public(asJSON(s.bindings)),
		"GET /api/findings":          s.public(asJSON(s.findings)),
		"GET /api/findings/{id}":     s.public(asJSON(s.finding)),
		"GET /api/openapi.yaml":      s.public(openAPI),
		"GET /feed.atom":             s.public(s.feed),
		"GET /metrics":               s.public(s.metrics),
		"GET /healthz":               endpoint(s.healthz),
	}
}

//go:embed openapi.yaml
var openAPIDocument []byte

func openAPI(w http.ResponseWriter, _ *http.Request) error {
	write(w, http.StatusOK, "application/yaml", openAPIDocument)
	return nil
}

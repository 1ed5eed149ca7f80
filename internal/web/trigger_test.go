package web

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/store"
)

func twoSuites(o *Options) { o.Suites = append(o.Suites, bench.Suite{Name: "other"}) }

func (s *site) queued() (requests []string) {
	runs, err := s.Store.Queued(s.Context())
	s.must(err)
	for _, run := range runs {
		requests = append(requests, strings.TrimSpace(fmt.Sprint(run.Suite, " ", run.Kind, " ", run.Ref)))
	}
	return requests
}

func TestTrigger(t *testing.T) {
	for _, c := range []struct {
		bearer, body string
		status       int
		queued       string
	}{
		{token, "", 202, "binding night; other night"},
		{token, " {}\r\n", 202, "binding night; other night"},
		{token, "\uFEFF" + `{"suite":"other"}`, 202, "other night"},
		{token, `{"suite":"other","ref":"feature/x"}`, 202, "other compare feature/x"},
		{"", "", 401, ""},
		{token + "x", `{"suite":"other","ref":"unreachable"}`, 401, ""},
		{token, `{"ref":"main"}`, 400, ""},
		{token, `{"suite":"absent"}`, 400, ""},
		{token, `{"branch":"main"}`, 400, ""},
		{token, `{} {}`, 400, ""},
		{token, `suite=other`, 400, ""},
		{token, `{"suite":"other","ref":"unknown"}`, 400, ""},
		{token, `{"suite":"other","ref":"--upload-pack=x"}`, 400, ""},
		{token, `{"suite":"other","ref":"main~1"}`, 400, ""},
		{token, `{"suite":"other","ref":"a\nb"}`, 400, ""},
		{token, `{"suite":"other","ref":"unreachable"}`, 502, ""},
		{token, strings.Repeat(" ", maxBodyBytes+1), 413, ""},
	} {
		var woken atomic.Bool
		s := newSite(t, twoSuites, func(o *Options) {
			o.Wake = func() { woken.Store(true) }
			o.CheckRef = func(_ context.Context, _ bench.Suite, ref string) (bool, error) {
				if ref == "unreachable" {
					return false, errors.New(private)
				}
				return ref != "unknown", nil
			}
		})
		got := s.ask("POST /api/runs", c.bearer, c.body)
		queued := strings.Join(s.queued(), "; ")
		if got.StatusCode != c.status || queued != c.queued || woken.Load() != (c.queued != "") || strings.Contains(got.text, private) {
			t.Errorf("%.50q: %s %s, queued %q, woken %v; want %d, %q", c.body, got.Status, got.text, queued, woken.Load(), c.status, c.queued)
		}
		if c.status == 202 {
			if run := read[bench.Run](s, got.Header.Get("Location")); run.State != bench.Queued || run.Suite != "other" {
				t.Errorf("%q: Location leads to %+v", c.body, run)
			}
		}
	}
}

func TestEmptyTokenLetsNobodyIn(t *testing.T) {
	s := newSite(t, func(o *Options) { o.Token = "" })
	if got := s.ask("POST /api/runs", " ", ""); got.StatusCode != 401 {
		t.Error(got.Status)
	}
}

func TestEqualTriggersMerge(t *testing.T) {
	for _, body := range []string{"", `{"ref":"main"}`} {
		var fetches, accepted atomic.Int32
		s := newSite(t, func(o *Options) {
			o.CheckRef = func(context.Context, bench.Suite, string) (bool, error) {
				fetches.Add(1)
				time.Sleep(200 * time.Millisecond)
				return true, nil
			}
		})
		handler := handlerFor(s.Options)
		var all sync.WaitGroup
		for range 1000 {
			all.Go(func() {
				request, got := httptest.NewRequest("POST", "/api/runs", strings.NewReader(body)), httptest.NewRecorder()
				request.Header.Set("Authorization", "bearer "+token)
				if handler.ServeHTTP(got, request); got.Code == 202 && got.Header().Get("Location") == "/api/runs/1" {
					accepted.Add(1)
				}
			})
		}
		all.Wait()
		if accepted.Load() != 1000 || len(s.queued()) != 1 || fetches.Load() > 100 {
			t.Errorf("%q: %d accepted, %d fetches, queued %q", body, accepted.Load(), fetches.Load(), s.queued())
		}
	}
}

func TestFullQueue(t *testing.T) {
	s := newSite(t)
	s.must(s.Store.Transact(t.Context(), func(tx store.Queries) (err error) {
		for i := 0; i < store.MaxQueued && err == nil; i++ {
			_, err = tx.Enqueue(t.Context(), bench.Request{Suite: "binding", Kind: bench.Compare, Ref: sha(i)}, now)
		}
		return err
	}))
	if got := s.ask("POST /api/runs", token, `{"ref":"main"}`); got.StatusCode != 429 || got.Header.Get("Retry-After") == "" {
		t.Error(got.Status, got.Header)
	}
}

func TestCancel(t *testing.T) {
	s := newSite(t)
	s.addNight("binding", now, "", bench.Report{})
	s.ask("POST /api/runs", token, "")
	_, err := s.Store.StartRun(t.Context(), 2, now)
	s.must(err)
	s.ask("POST /api/runs", token, "")
	if got := s.ask("POST /api/runs/3/cancel", "", ""); got.StatusCode != 401 || len(s.queued()) != 1 {
		t.Errorf("without the token: %s", got.Status)
	}
	for id, want := range map[int]int{1: 409, 2: 202, 3: 200, 4: 404} {
		if got := s.ask(fmt.Sprintf("POST /api/runs/%d/cancel", id), token, ""); got.StatusCode != want {
			t.Errorf("run %d: %s, want %d", id, got.Status, want)
		}
	}
	if asked, _ := s.Store.IsCancelled(t.Context(), 2); !asked || read[bench.Run](s, "/api/runs/3").Error != store.Cancelled {
		t.Error("the runs were not cancelled")
	}
}

func TestServeStopsDuringAFetch(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	s := newSite(t, func(o *Options) {
		o.CheckRef = func(ctx context.Context, _ bench.Suite, _ string) (bool, error) {
			stop()
			<-ctx.Done()
			return false, ctx.Err()
		}
	})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	s.must(err)
	ended := make(chan error)
	go func() { ended <- Prepare(ctx, s.Options)(listener) }()
	s.url = "http://" + listener.Addr().String()
	if got := s.ask("POST /api/runs", token, `{"ref":"main"}`); got.StatusCode != http.StatusServiceUnavailable {
		t.Error(got.Status)
	}
	s.must(<-ended)
}

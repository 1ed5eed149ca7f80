package web

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestChildrensOutputNeedsTheToken(t *testing.T) {
	s := newSite(t, func(o *Options) { o.Health = func() error { return errors.New(private) } }).fill()
	revealing := []string{"/", "/healthz", "/api/status", "/runs/41", "/api/runs/41", "/api/runs/41/log", "/findings/2", "/api/findings/2"}
	for _, path := range slices.Concat(filledPages, filledAPI(), revealing) {
		// The token goes first, so that whatever is remembered has seen it.
		trusted := s.ask("GET "+path, token, "").text
		if strings.Contains(trusted, password) || slices.Contains(revealing, path) && !strings.Contains(trusted, private) {
			t.Errorf("%s, with the token: %s", path, trusted)
		}
		for _, bearer := range []string{"", "wrong"} {
			if text := s.ask("GET "+path, bearer, "").text; strings.Contains(text, private) || strings.Contains(text, password) {
				t.Errorf("%s leaks to %q", path, bearer)
			}
		}
	}
}

func TestLogIsBounded(t *testing.T) {
	s := newSite(t)
	s.ask("POST /api/runs", token, "")
	s.must(os.WriteFile(s.Store.LogPath(1), []byte("start"+strings.Repeat("x", maxLogBytes-3)+"end"), 0o600))
	want := `{"text":"` + strings.Repeat("x", maxLogBytes-3) + `end","omitted":5}` + "\n"
	if got := s.ask("GET /api/runs/1/log", token, "").text; got != want {
		t.Errorf("%d bytes: %.40s", len(got), got)
	}
}

func TestForeignNamesAreRefusedOnLoopback(t *testing.T) {
	s := newSite(t)
	for _, c := range []struct {
		host, header, value string
		status              int
	}{
		{"localhost:8080", "Accept", "*/*", 200},
		{"[::1]:8080", "Accept", "*/*", 200},
		{"other.example", "Accept", "*/*", 421},
		{"localhost.example", "X-Forwarded-For", "192.0.2.1", 421},
		{"other.example", "Via", "1.1 proxy", 200},
		{"other.example", "Authorization", "Bearer " + token, 200},
	} {
		request, err := http.NewRequest("GET", s.url+"/api/runs", nil)
		s.must(err)
		request.Host = c.host
		request.Header.Set(c.header, c.value)
		got, err := http.DefaultClient.Do(request)
		s.must(err)
		if got.Body.Close(); got.StatusCode != c.status {
			t.Errorf("%+v: %s", c, got.Status)
		}
	}
}

func TestRateIsLimitedForEachAddress(t *testing.T) {
	handler := handlerFor(newSite(t).Options)
	status := func(address string) int {
		request, got := httptest.NewRequest("GET", "/api/runs?page=0", nil), httptest.NewRecorder()
		request.RemoteAddr = address
		handler.ServeHTTP(got, request)
		return got.Code
	}
	for i := range requestBurst {
		if status("192.0.2.1:1") == 429 {
			t.Fatalf("request %d was refused", i)
		}
	}
	if flooder, other := status("192.0.2.1:2"), status("192.0.2.2:1"); flooder != 429 || other == 429 {
		t.Error(flooder, other)
	}
}

func TestPublicURL(t *testing.T) {
	const page = "https://github.com/acme/binding"
	for repo, want := range map[string]string{
		page: page, page + ".git/": page, "https://u:p@GitHub.com/acme/binding.git": page,
		"git@github.com:acme/binding.git": page, "ssh://git@github.com:22/acme/binding": page,
		"https://gitlab.com/a/b/c.git": "https://gitlab.com/a/b/c",
		page + "?token=x":              "", "/srv/github.com/acme/binding": "", "file:///github.com/a/b": "",
		"https://git.corp.example/a/b": "", "https://github.com@corp.example/a/b": "", "https://github.com.example/a/b": "", "": "",
	} {
		if got := publicURL(repo); got != want {
			t.Errorf("%q: %q, want %q", repo, got, want)
		}
	}
}

package api

import (
	"context"
	"net/http"
	"testing"
	"time"
)

type noBookmarks struct{}

func (noBookmarks) Bookmark(context.Context, string) (string, error)  { return "", nil }
func (noBookmarks) SetBookmark(context.Context, string, string) error { return nil }

// No request is made here, since these addresses are not on loopback.
func TestAddressesAndPacing(t *testing.T) {
	for address, want := range map[string]struct {
		base string
		wait time.Duration
	}{
		"https://github.com":           {"https://api.github.com/", 2 * time.Second},
		"https://api.acme.example":     {"https://api.acme.example/", 2 * time.Second},
		"https://ghe.example":          {"https://ghe.example/api/v3/", 2 * time.Second},
		"https://ghe.example/api/v1//": {"https://ghe.example/api/v1/", 2 * time.Second},
		"http://127.0.0.1:1":           {"http://127.0.0.1:1/", 0},
	} {
		start := time.Now()
		now := start
		c, err := New(Config{
			URL: address, Token: "t", Bookmarks: noBookmarks{}, Now: func() time.Time { return now },
			Sleep: func(_ context.Context, d time.Duration) error { now = now.Add(d); return nil },
		})
		if err != nil {
			t.Fatal(err)
		}
		for _, method := range []string{http.MethodPost, http.MethodGet, http.MethodPatch, http.MethodGet, http.MethodPost} {
			if _, err := c.awaitTurn(t.Context(), method); err != nil {
				t.Fatal(err)
			}
		}
		if c.base.String() != want.base || now.Sub(start) != want.wait {
			t.Errorf("%s: %s after %s, want %v", address, c.base, now.Sub(start), want)
		}
	}
}

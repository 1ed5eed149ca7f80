package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/google/go-github/v60/github"
)

// ErrLimited means that GitHub asked for a longer pause than is worth waiting for.
var ErrLimited = errors.New("GitHub's rate limit is reached")

const (
	// patience covers the usual secondary limit. A longer wait is left to a
	// later call, so that measuring is not held up.
	patience = time.Minute
	// maxWaits is how many refusals in a row are waited out.
	maxWaits = 2
)

// limit is what is remembered of a rate limit.
type limit struct {
	Until time.Time `json:"until"`
	// Strikes counts the refusals in a row.
	Strikes int `json:"strikes"`
}

func (c *Client) limitKey() string { return "github/limit/" + c.base.Host }

// awaitTurn waits out a short limit, and leaves a second between writes.
func (c *Client) awaitTurn(ctx context.Context, method string) (limit, error) {
	var l limit
	saved, err := c.Bookmarks.Bookmark(ctx, c.limitKey())
	if err == nil && saved != "" {
		err = json.Unmarshal([]byte(saved), &l)
	}
	if err != nil {
		return l, fmt.Errorf("reading the saved rate limit: %w", err)
	}
	wait := l.Until.Sub(c.Now())
	if wait > time.Hour { // the clock has been set back since
		wait = 0
	}
	if wait > patience || wait > 0 && l.Strikes > maxWaits {
		return l, fmt.Errorf("%w; what is pending is sent after %s", ErrLimited, l.Until.UTC().Format(time.RFC3339))
	}
	if method != http.MethodGet && !c.Loopback() {
		wait = max(wait, c.lastWrite.Add(time.Second).Sub(c.Now()))
		defer func() { c.lastWrite = c.Now() }()
	}
	if wait > 0 {
		return l, c.Sleep(ctx, wait)
	}
	return l, ctx.Err()
}

// noteLimit records what a reply says of the limits, and reports whether the
// request was turned away by one. go-github's error types miss every 429.
func (c *Client) noteLimit(ctx context.Context, before limit, response *github.Response, failure error) (bool, error) {
	if response == nil || response.Response == nil {
		return false, nil
	}
	spent := response.Header.Get("X-RateLimit-Remaining") == "0"
	seconds, err := strconv.Atoi(response.Header.Get("Retry-After"))
	told := err == nil
	limited := response.StatusCode == http.StatusTooManyRequests || response.StatusCode == http.StatusForbidden &&
		(spent || told || Says(failure, "rate limit") || Says(failure, "abuse") || Says(failure, "too quickly"))

	var wait time.Duration
	switch {
	case limited && told:
		wait = time.Duration(seconds) * time.Second
	case spent && !response.Rate.Reset.IsZero():
		wait = response.Rate.Reset.Sub(c.Now())
	case limited:
		wait = time.Minute << min(before.Strikes, 6)
	}
	var after limit
	if limited || wait > 0 {
		// No limit lasts over an hour, whatever a wrong clock makes of it.
		after.Until = c.Now().Add(min(max(wait, time.Second), time.Hour))
	}
	if limited {
		after.Strikes = before.Strikes + 1
	} else if response.Request.Method == http.MethodGet && before.Strikes > 0 && c.Now().Before(before.Until.Add(time.Hour)) {
		// Reads go on working while writes are limited, so they prove nothing.
		after.Strikes, after.Until = before.Strikes, latest(after.Until, before.Until)
	}
	if after == before {
		return limited, nil
	}
	saved, err := json.Marshal(after)
	if err != nil {
		return limited, err
	}
	return limited, c.Bookmarks.SetBookmark(ctx, c.limitKey(), string(saved))
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

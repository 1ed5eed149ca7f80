package web

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	maxHeaderBytes = 32 << 10
	// maxReaders bounds the memory and the database connections that views take
	// from the worker. Further requests wait for their turn.
	maxReaders  = 4
	readTimeout = 20 * time.Second
	// A page costs one request a second while it shows live progress, so these
	// leave room for a whole team behind one proxy.
	requestsPerSecond = 200
	requestBurst      = 5000
	maxClients        = 4096
)

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

func withSafeHeaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

// authorized reports whether the request bears the token. No cookie stands for
// it, so another site cannot borrow a browser's rights.
func (s *server) authorized(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	// Hashes are compared so that the time does not tell the token's length.
	given, wanted := sha256.Sum256([]byte(strings.TrimSpace(token))), sha256.Sum256([]byte(s.Token))
	return subtle.ConstantTimeCompare(given[:], wanted[:]) == 1 && s.Token != "" && strings.EqualFold(scheme, "Bearer")
}

// private lets in only those who bear the token.
func (s *server) private(next endpoint) endpoint {
	return func(w http.ResponseWriter, r *http.Request) error {
		if !s.authorized(r) {
			w.Header().Set("WWW-Authenticate", `Bearer realm="perfbot"`)
			return refuse(http.StatusUnauthorized, "the token is missing or wrong; send the header Authorization: Bearer TOKEN")
		}
		return next(w, r)
	}
}

// public lets anyone read, within limits.
func (s *server) public(next endpoint) endpoint {
	return func(w http.ResponseWriter, r *http.Request) error {
		switch {
		case s.authorized(r):
		case rebound(r):
			return refuse(http.StatusMisdirectedRequest, "on loopback perfbot answers only to localhost or an IP address; a reverse proxy must send such a Host header, or a Via header")
		case !s.clients.allow(r.RemoteAddr, s.Now()):
			return refuse(http.StatusTooManyRequests, "more than %d requests a second from this address; slow down", requestsPerSecond)
		}
		ctx, cancel := context.WithTimeout(r.Context(), readTimeout)
		defer cancel()
		// The answer is sent after the slot is freed, so a slow client holds none.
		answer := &buffered{ResponseWriter: w}
		if err := s.reading.do(ctx, func() error { return next(answer, r.WithContext(ctx)) }); err != nil {
			return err
		}
		answer.send()
		return nil
	}
}

// rebound reports whether a request reached loopback under a foreign name, as
// it does when another site points its own name there to read these pages.
// A script cannot set Via, so a request that has it came through a proxy.
func rebound(r *http.Request) bool {
	local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	if local == nil || !local.IP.IsLoopback() || r.Header.Get("Via") != "" {
		return false
	}
	name := strings.ToLower((&url.URL{Host: r.Host}).Hostname())
	if _, err := netip.ParseAddr(name); err == nil || name == "" || name == "localhost" || strings.HasSuffix(name, ".localhost") {
		return false
	}
	own, _ := os.Hostname()
	return !strings.EqualFold(name, own)
}

// clients holds a rate limit for each address.
type clients struct {
	mutex  sync.Mutex
	limits map[string]*rate.Limiter
}

func (c *clients) allow(remote string, now time.Time) bool {
	address, _, _ := net.SplitHostPort(remote)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.limits == nil || len(c.limits) > maxClients {
		c.limits = map[string]*rate.Limiter{}
	}
	if c.limits[address] == nil {
		c.limits[address] = rate.NewLimiter(requestsPerSecond, requestBurst)
	}
	return c.limits[address].AllowN(now, 1)
}

// slots bound how much work runs at once.
type slots chan struct{}

func (s slots) do(ctx context.Context, work func() error) error {
	select {
	case s <- struct{}{}:
		defer func() { <-s }()
		return work()
	case <-ctx.Done():
		return ctx.Err()
	}
}

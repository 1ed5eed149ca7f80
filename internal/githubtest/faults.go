package githubtest

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Fault is what goes wrong with one request.
type Fault int

// The faults, by how often the request is carried out: never, once or twice.
const (
	NoFault Fault = iota
	// BadGateway answers 502 in HTML.
	BadGateway
	// Drop cuts the connection.
	Drop
	// PrimaryLimit and PrimaryLimit429 use up the quota for 30 minutes.
	PrimaryLimit
	PrimaryLimit429
	// SecondaryLimit is a 403 with Retry-After: 30.
	SecondaryLimit
	// SecondaryLimit429 says nothing of how long; it lasts a minute.
	SecondaryLimit429
	// SecondaryLimitBare is the same as a 403, beside a primary reset that is
	// an hour off and does not apply.
	SecondaryLimitBare

	// LoseReply carries the request out, and cuts the connection.
	LoseReply
	// FailAfter carries it out, and answers 500.
	FailAfter
	// EmptyReply carries it out, and answers 200 with no content.
	EmptyReply

	// Repeat carries it out twice, as a retrying proxy would.
	Repeat
)

// Inject has decide choose the fault of each request from now on; nil ends that.
// It may call the server's other methods.
func (s *Server) Inject(decide func(Request) Fault) {
	defer s.lock()()
	s.inject = decide
}

// FailNext injects a fault into the next request with the method whose path
// ends with the suffix. It replaces any earlier injection.
func (s *Server) FailNext(method, pathSuffix string, fault Fault) {
	pending := make(chan Fault, 1)
	pending <- fault
	close(pending)
	s.Inject(func(r Request) Fault {
		if r.Method == method && strings.HasSuffix(r.Path, pathSuffix) {
			return <-pending
		}
		return NoFault
	})
}

func (f Fault) timesCarriedOut() int {
	switch {
	case f == Repeat:
		return 2
	case f == NoFault || f >= LoseReply:
		return 1
	}
	return 0
}

const secondaryMessage = "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."

// strike writes the fault's own reply, and reports whether it has one.
func (s *Server) strike(fault Fault, w http.ResponseWriter) bool {
	status := http.StatusForbidden
	if fault == PrimaryLimit429 || fault == SecondaryLimit429 {
		status = http.StatusTooManyRequests
	}
	switch fault {
	case NoFault, Repeat:
		return false
	case Drop, LoseReply:
		panic(http.ErrAbortHandler)
	case BadGateway:
		http.Error(w, "<html><h1>Bad gateway</h1></html>", http.StatusBadGateway)
	case FailAfter:
		refuse(w, http.StatusInternalServerError, "Server Error")
	case EmptyReply:
		w.WriteHeader(http.StatusOK)
	case PrimaryLimit, PrimaryLimit429:
		s.limits.pausedUntil = s.now().Add(30 * time.Minute)
		quota(w, 0, s.limits.pausedUntil)
		refuse(w, status, "API rate limit exceeded")
	case SecondaryLimit:
		s.pause(w, 30*time.Second)
	case SecondaryLimit429, SecondaryLimitBare:
		s.limits.pausedUntil = s.now().Add(time.Minute)
		quota(w, 4000, s.now().Add(time.Hour))
		answer(w, status, object{"message": secondaryMessage, "documentation_url": "https://docs.github.com/rest#secondary-rate-limits"})
	}
	return true
}

// limits tracks the rate limits by the server's clock.
type limits struct {
	reset       time.Time
	used        int
	creations   []time.Time
	pausedUntil time.Time
}

const (
	requestsPerHour    = 5000
	creationsPerMinute = 80
	creationsPerHour   = 500
)

func quota(w http.ResponseWriter, remaining int, reset time.Time) {
	w.Header().Set("X-RateLimit-Limit", strconv.Itoa(requestsPerHour))
	w.Header().Set("X-RateLimit-Remaining", strconv.Itoa(remaining))
	w.Header().Set("X-RateLimit-Reset", strconv.FormatInt(reset.Unix(), 10))
}

func (s *Server) pause(w http.ResponseWriter, length time.Duration) {
	s.limits.pausedUntil = s.now().Add(length)
	w.Header().Set("Retry-After", strconv.Itoa(int(length.Seconds())))
	refuse(w, http.StatusForbidden, secondaryMessage)
}

// admit applies the rate limits. Asking again before the time given is a
// violation, since GitHub bans for it.
func (s *Server) admit(w http.ResponseWriter, r *http.Request) bool {
	l, now := &s.limits, s.now()
	if now.Before(l.pausedUntil) {
		s.violate(r, "sent during a rate limit")
		s.pause(w, l.pausedUntil.Sub(now))
		return false
	}
	if !now.Before(l.reset) {
		l.reset, l.used = now.Add(time.Hour), 0
	}
	l.used++
	if quota(w, max(requestsPerHour-l.used, 0), l.reset); l.used > requestsPerHour {
		l.pausedUntil = l.reset
		refuse(w, http.StatusForbidden, "API rate limit exceeded")
		return false
	}
	if r.Method != http.MethodPost {
		return true
	}
	l.creations = slices.DeleteFunc(l.creations, func(t time.Time) bool { return now.Sub(t) >= time.Hour })
	if n := len(l.creations); n >= creationsPerHour || n >= creationsPerMinute && now.Sub(l.creations[n-creationsPerMinute]) < time.Minute {
		s.pause(w, time.Minute)
		return false
	}
	l.creations = append(l.creations, now)
	return true
}

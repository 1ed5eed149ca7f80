package githubtest

import (
	"bytes"
	"crypto/rsa"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	// Token is the personal token that the server accepts.
	Token = "ghp_loopbackloopbackloopbackloopback0000"
	// Bot is the account behind Token, and Maintainer one with write access.
	Bot, Maintainer = "perfbot-bot", "maintainer"
	// AppID is the App whose key is Settings.AppKey.
	AppID = 4242
)

// Settings are the repository's and the token's, and may change during a test.
type Settings struct {
	// Now is the server's clock.
	Now func() time.Time
	// PageSize, if set, lowers the most that a page holds.
	PageSize int
	// ListLag keeps new issues out of lists for so long.
	ListLag                                  time.Duration
	Archived, IssuesDisabled, VersionRetired bool
	// NoPush takes push access from the bot, so that its labels vanish.
	NoPush bool
	// Denied are permissions that the token lacks, such as "issues=write".
	Denied []string
	// Simple leaves only creating, listing and editing issues and comments.
	Simple bool
	AppKey *rsa.PublicKey
}

// Server is the loopback GitHub.
type Server struct {
	// URL is the API's address. Enterprise Server's is URL + "api/v3/".
	URL  string
	http *httptest.Server
	spec *spec

	mu         sync.Mutex
	settings   Settings
	repo       string
	oldNames   []string
	issues     []*Issue
	comments   []*Comment
	statuses   []Status
	access     map[string]string
	appTokens  map[string]time.Time
	requests   []Request
	violations []string
	inject     func(Request) Fault
	limits     limits
	routes     *http.ServeMux
}

// Request is a request as it arrived, without Enterprise Server's prefix.
type Request struct {
	Method, Path string
	At           time.Time
}

// Start serves the repository "owner/name" until Close.
func Start(repo string) (*Server, error) {
	spec, err := loadSpec()
	if err != nil {
		return nil, err
	}
	s := &Server{
		spec: spec, repo: repo, settings: Settings{Now: time.Now},
		access: map[string]string{Bot: "write", Maintainer: "admin"}, appTokens: map[string]time.Time{},
	}
	s.routes = s.newRoutes()
	s.http = httptest.NewServer(http.HandlerFunc(s.serve))
	s.URL = s.http.URL + "/"
	return s, nil
}

// New starts a server for one test, which fails if any request broke the rules.
func New(t testing.TB, repo string) *Server {
	t.Helper()
	s, err := Start(repo)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		s.Close()
		for _, violation := range s.Violations() {
			t.Errorf("GitHub would reject %s", violation)
		}
	})
	return s
}

// Close stops the server.
func (s *Server) Close() { s.http.Close() }

func (s *Server) lock() (unlock func()) {
	s.mu.Lock()
	return s.mu.Unlock
}

// Configure changes the settings.
func (s *Server) Configure(change func(*Settings)) {
	defer s.lock()()
	change(&s.settings)
}

// Requests returns all requests so far.
func (s *Server) Requests() []Request {
	defer s.lock()()
	return slices.Clone(s.requests)
}

// Violations lists the requests that were malformed or past a size limit.
func (s *Server) Violations() []string {
	defer s.lock()()
	return slices.Clone(s.violations)
}

func (s *Server) now() time.Time { return s.settings.Now().UTC().Truncate(time.Second) }

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	r.URL.Path, r.URL.RawPath = strings.TrimPrefix(r.URL.Path, "/api/v3"), ""
	fault := s.arrive(r)
	defer s.lock()()
	var reply *httptest.ResponseRecorder
	for range fault.timesCarriedOut() {
		reply = httptest.NewRecorder()
		again := r.Clone(r.Context())
		again.Body = io.NopCloser(bytes.NewReader(body))
		s.handle(reply, again)
	}
	if !s.strike(fault, w) {
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		_, _ = w.Write(reply.Body.Bytes())
	}
}

func (s *Server) arrive(r *http.Request) Fault {
	s.mu.Lock()
	request, inject := Request{r.Method, r.URL.Path, s.settings.Now()}, s.inject
	s.requests = append(s.requests, request)
	s.mu.Unlock()
	if inject == nil {
		return NoFault
	}
	return inject(request)
}

func (s *Server) violate(r *http.Request, problem any) {
	s.violations = append(s.violations, fmt.Sprintf("%s %s: %v", r.Method, r.URL.Path, problem))
}

// object is a JSON object in a reply.
type object = map[string]any

func answer(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	// A client that has hung up is its own test's business.
	_ = json.NewEncoder(w).Encode(value)
}

func refuse(w http.ResponseWriter, status int, message string) {
	answer(w, status, object{"message": message, "documentation_url": "https://docs.github.com/rest"})
}

func invalid(w http.ResponseWriter, field, code, message string) {
	answer(w, http.StatusUnprocessableEntity, object{"message": "Validation Failed", "errors": []object{{"field": field, "code": code, "message": message}}})
}

func (s *Server) decode(w http.ResponseWriter, r *http.Request, into any) bool {
	err := json.NewDecoder(r.Body).Decode(into)
	if err != nil {
		s.violate(r, err)
		refuse(w, http.StatusBadRequest, "Problems parsing JSON")
	}
	return err == nil
}

package githubtest

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

const (
	appSlug = "perfbot-app"
	// AppBot is the account that the App posts as.
	AppBot = appSlug + "[bot]"
)

// account returns who signed a request, or "".
func (s *Server) account(r *http.Request) string {
	_, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	switch {
	case strings.HasPrefix(r.URL.Path, "/app") || strings.HasSuffix(r.URL.Path, "/installation"):
		if s.signedByApp(token) {
			return AppBot
		}
	case token == Token:
		return Bot
	case s.appTokens[token].After(s.now()):
		return AppBot
	}
	return ""
}

func (s *Server) signedByApp(token string) bool {
	if s.settings.AppKey == nil {
		return false
	}
	var claims jwt.RegisteredClaims
	_, err := jwt.ParseWithClaims(token, &claims, func(*jwt.Token) (any, error) { return s.settings.AppKey, nil },
		jwt.WithValidMethods([]string{"RS256"}), jwt.WithIssuer(strconv.Itoa(AppID)),
		jwt.WithIssuedAt(), jwt.WithExpirationRequired(), jwt.WithTimeFunc(s.now))
	return err == nil && claims.ExpiresAt.Sub(s.now()) <= 10*time.Minute
}

func (s *Server) mintToken(w http.ResponseWriter, _ *http.Request) {
	token := fmt.Sprintf("ghs_loopbackinstallation%d", len(s.requests))
	s.appTokens[token] = s.now().Add(time.Hour)
	answer(w, http.StatusCreated, object{"token": token, "expires_at": s.appTokens[token]})
}

// ListAppTokens returns the installation tokens that were issued and not revoked.
func (s *Server) ListAppTokens() []string {
	defer s.lock()()
	return slices.Sorted(maps.Keys(s.appTokens))
}

// RevokeAppTokens ends every installation token early.
func (s *Server) RevokeAppTokens() {
	defer s.lock()()
	clear(s.appTokens)
}

func (s *Server) getUser(w http.ResponseWriter, r *http.Request) {
	if s.account(r) == AppBot {
		refuse(w, http.StatusForbidden, "Resource not accessible by integration")
		return
	}
	answer(w, http.StatusOK, user(Bot))
}

func (s *Server) getPermission(w http.ResponseWriter, r *http.Request) {
	if s.settings.NoPush {
		refuse(w, http.StatusForbidden, "Must have push access to view collaborator permission.")
		return
	}
	permission := s.access[r.PathValue("login")]
	if permission == "" {
		permission = "read"
	}
	answer(w, http.StatusOK, object{"permission": permission})
}

func user(login string) object { return object{"login": login} }

package api

import (
	"context"
	"crypto/rsa"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/google/go-github/v60/github"
	"golang.org/x/oauth2"

	"github.com/perfbot/perfbot/internal/redact"
)

// Bookmarks keep the rate limit across processes.
type Bookmarks interface {
	Bookmark(ctx context.Context, key string) (string, error)
	SetBookmark(ctx context.Context, key, value string) error
}

// Config says where the repository is and how to sign in: with Token, or as
// the App with AppID.
type Config struct {
	URL, Repo, Token      string
	AppID, InstallationID int64
	AppKey                []byte
	// Redactor receives Token and each installation token.
	Redactor  *redact.Set
	Bookmarks Bookmarks
	Now       func() time.Time
	Sleep     func(context.Context, time.Duration) error
}

// Client makes one request at a time, as GitHub asks.
type Client struct {
	Config
	base      *url.URL
	appKey    *rsa.PrivateKey
	appToken  github.InstallationToken
	login     *string
	lastWrite time.Time
	warned    bool
}

// GitHub gives up on a request after 10 s; the rest is for the network.
const requestTimeout = 30 * time.Second

// New checks the settings. It makes no request.
func New(config Config) (*Client, error) {
	base, err := url.Parse(strings.TrimRight(config.URL, "/") + "/")
	if err != nil || base.Hostname() == "" || base.User != nil || base.Scheme != "https" && base.Scheme != "http" {
		return nil, errors.New("github.api_url must look like https://api.github.com/ or https://HOST/api/v3/")
	}
	c := &Client{Config: config, base: base}
	if base.Scheme == "http" && !c.Loopback() {
		return nil, errors.New("github.api_url must use https, or the token would travel in the clear")
	}
	if base.Path == "/" && !c.Loopback() && !strings.HasPrefix(base.Host, "api.") {
		if base.Host == "github.com" {
			base.Host = "api.github.com"
		} else {
			base.Path = "/api/v3/"
		}
	}
	return c, c.checkCredentials()
}

// Loopback reports whether the server is on this host.
func (c *Client) Loopback() bool {
	return c.base.Hostname() == "localhost" || net.ParseIP(c.base.Hostname()).IsLoopback()
}

// WebHost is the host name of the server's pages and git URLs.
func (c *Client) WebHost() string {
	return strings.ToLower(strings.TrimPrefix(c.base.Hostname(), "api."))
}

// Settle waits for a write whose reply was lost to finish and show in lists.
func (c *Client) Settle(ctx context.Context) error {
	if c.Loopback() {
		return c.Sleep(ctx, time.Second)
	}
	return c.Sleep(ctx, 10*time.Second)
}

func (c *Client) path(format string, args ...any) string {
	return "repos/" + c.Repo + fmt.Sprintf(format, args...)
}

// call makes a request, signed in, and decodes the reply into out.
func (c *Client) call(ctx context.Context, method, path string, body, out any) (*github.Response, error) {
	for renewed := false; ; renewed = true {
		token, err := c.token(ctx)
		if err != nil {
			return nil, err
		}
		response, err := c.callAs(ctx, token, method, path, body, out)
		if c.appKey == nil || renewed || Status(err) != http.StatusUnauthorized {
			return response, err
		}
		c.appToken = github.InstallationToken{}
	}
}

func (c *Client) get(ctx context.Context, path string, out any) error {
	_, err := c.call(ctx, http.MethodGet, path, nil, out)
	return err
}

// callAs repeats a request that met a rate limit, which GitHub never carried out.
func (c *Client) callAs(ctx context.Context, token, method, path string, body, out any) (*github.Response, error) {
	for {
		limit, err := c.awaitTurn(ctx, method)
		if err != nil {
			return nil, err
		}
		response, err := c.send(ctx, token, method, path, body, out)
		limited, saveErr := c.noteLimit(ctx, limit, response, err)
		if saveErr != nil {
			return nil, saveErr
		}
		if !limited {
			return response, err
		}
	}
}

func (c *Client) send(ctx context.Context, token, method, path string, body, out any) (*github.Response, error) {
	// A go-github client blocks itself after a rate limit, at times for an hour
	// too long, so none is kept. Connections are pooled underneath.
	client := github.NewClient(&http.Client{
		Transport:     &oauth2.Transport{Source: oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token})},
		CheckRedirect: c.checkRedirect,
		Timeout:       requestTimeout,
	})
	client.BaseURL, client.UserAgent = c.base, "perfbot"
	request, err := client.NewRequest(method, path, body)
	if err != nil {
		return nil, err
	}
	if !c.sameOrigin(request.URL) {
		return nil, fmt.Errorf("GitHub pointed to another host, %s, which is not given the token", request.URL.Host)
	}
	response, err := client.Do(ctx, request, out)
	if response != nil && response.Header.Get("Sunset") != "" && !c.warned {
		c.warned = true
		slog.Warn("GitHub will retire the API version that this perfbot uses; upgrade perfbot", "on", response.Header.Get("Sunset"))
	}
	if err != nil {
		return response, newError(request, response, err)
	}
	return response, nil
}

func (c *Client) sameOrigin(u *url.URL) bool {
	return u.Scheme == c.base.Scheme && strings.EqualFold(u.Host, c.base.Host)
}

// checkRedirect keeps the token at home, since oauth2 signs every hop, and
// keeps a write from quietly becoming a GET.
func (c *Client) checkRedirect(next *http.Request, via []*http.Request) error {
	if !c.sameOrigin(next.URL) || next.Method != via[0].Method || len(via) > 5 {
		return http.ErrUseLastResponse
	}
	return nil
}

var nextLink = regexp.MustCompile(`<([^>]+)>;\s*rel="next"`)

// list follows rel="next" itself, since go-github cannot send an issue cursor.
func list[T any](ctx context.Context, c *Client, path string, query url.Values, since time.Time) ([]T, error) {
	query.Set("per_page", "100")
	if !since.IsZero() {
		query.Set("since", since.UTC().Format(time.RFC3339))
	}
	var all []T
	for seen, next := map[string]bool{}, path+"?"+query.Encode(); !seen[next]; {
		seen[next] = true
		var page []T
		response, err := c.call(ctx, http.MethodGet, next, nil, &page)
		if err != nil {
			return nil, err
		}
		if page == nil {
			return nil, emptyReply(response)
		}
		all = append(all, page...)
		link := nextLink.FindStringSubmatch(response.Header.Get("Link"))
		if link == nil {
			return all, nil
		}
		next = link[1]
	}
	return nil, fmt.Errorf("the pages of %s run in a circle", path)
}

package config

import (
	"errors"
	"math"
	"net"
	"net/url"
	"regexp"
	"strings"
	"time"
)

// The ways to keep a suite's status issue.
const (
	DigestStanding = "standing"
	DigestNightly  = "nightly"
)

// GitHub says where and how issues are posted.
type GitHub struct {
	// Repo is "owner/name".
	Repo string
	// APIURL ends in a slash.
	APIURL    string
	TokenFile string
	// AppID is not zero when perfbot is a GitHub App. An InstallationID of zero is looked up.
	AppID, InstallationID int64
	AppKeyFile            string
	Digest                string
	MentionAuthors        bool
	Labels                []string
	// MaxNewIssues caps the issues opened in one night.
	MaxNewIssues int
	PollInterval time.Duration
}

var (
	ownerAndName = regexp.MustCompile(`^\w[\w-]*/[\w.-]*[\w-][\w.-]*$`)
	parseLabel   = matching(`^.{1,50}$`, "a label of at most 50 characters")
)

func readGitHub(t *table) *GitHub {
	t.require("repo", `the repository that gets the issues, as "owner/name"`)
	g := &GitHub{
		Repo:           parsed(t, "repo", "", parseOwnerAndName),
		APIURL:         parsed(t, "api_url", "https://api.github.com/", parseAPIURL),
		TokenFile:      t.path("token_file", credential("github-token")),
		AppID:          t.number("app_id", 0, 1, math.MaxInt64),
		InstallationID: t.number("installation_id", 0, 1, math.MaxInt64),
		AppKeyFile:     t.path("app_key_file", credential("github-app-key")),
		Digest:         parsed(t, "digest", DigestStanding, oneOf(DigestStanding, DigestNightly)),
		MentionAuthors: t.flag("mention_authors", true),
		Labels:         list(t, "labels", parseLabel),
		MaxNewIssues:   int(t.number("max_new_issues", 5, 1, 100)),
		PollInterval:   quantity(t, "poll_interval", time.Minute, ParseDuration),
	}
	if t.has("app_id") || t.has("installation_id") || t.has("app_key_file") {
		t.require("app_id", "the GitHub App's ID, from its settings page")
		if t.has("token_file") {
			t.fail("token_file", "a GitHub App is configured too; keep one of the two")
		}
	}
	return g
}

func parseOwnerAndName(text string) (string, error) {
	if !ownerAndName.MatchString(text) || strings.HasSuffix(text, ".git") {
		return "", errors.New(`must be "owner/name", with no host and no .git`)
	}
	return text, nil
}

func parseAPIURL(text string) (string, error) {
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || u.User != nil || strings.ContainsAny(text, "?#") {
		return "", errors.New(`must be a URL such as "https://github.example.com/api/v3/", with no credentials or query`)
	}
	host := strings.ToLower(u.Hostname())
	loopback := host == "localhost" || net.ParseIP(host).IsLoopback()
	if u.Scheme != "https" && (u.Scheme != "http" || !loopback) {
		return "", errors.New("must start with https://, since the token is sent there; only loopback may use http://")
	}
	if host == "github.com" {
		return "", errors.New(`github.com's API is at "https://api.github.com/", the default`)
	}
	return strings.TrimRight(u.String(), "/") + "/", nil
}

package render

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/perfbot/perfbot/internal/bench"
)

// Site is the public face of a watched repository. It is zero for a local one.
type Site struct {
	Host string
	// Slug is the repository's path on its host, such as "acme/binding".
	Slug string
	// URL has no credentials. It is empty unless the host is known to be public
	// to the readers, since the name of any other must not be posted.
	URL string
	// Home means that issues go to this very repository.
	Home bool
}

var (
	scpStyle = regexp.MustCompile(`^(?:[^/@]+@)?([\w.-]+):([^/].*)$`)
	safeSlug = regexp.MustCompile(`^[\w.-]+(/[\w.-]+)+$`)
	hexOnly  = regexp.MustCompile(`^[0-9a-f]+$`)
)

// ParseSite reads a git URL. server is the host of the GitHub that is posted to.
func ParseSite(gitURL, server string) Site {
	if parts := scpStyle.FindStringSubmatch(gitURL); parts != nil {
		gitURL = "ssh://" + parts[1] + "/" + parts[2]
	}
	u, err := url.Parse(gitURL)
	if err != nil || u.Scheme == "file" || u.Host == "" {
		return Site{}
	}
	site := Site{
		Host: strings.TrimPrefix(strings.ToLower(u.Hostname()), "www."),
		Slug: strings.TrimSuffix(strings.Trim(u.Path, "/"), ".git"),
	}
	if !safeSlug.MatchString(site.Slug) {
		return Site{Host: site.Host}
	}
	switch site.Host {
	case "github.com", "gitlab.com", "codeberg.org":
		site.URL = "https://" + site.Host + "/" + site.Slug
	case server:
		if u.Scheme != "https" {
			u.Host = site.Host
		}
		site.URL = "https://" + u.Host + "/" + site.Slug
	}
	return site
}

func shortSHA(sha string) string {
	if !hexOnly.MatchString(sha) {
		return "unknown"
	}
	return bench.ShortSHA(sha)
}

func (s Site) commit(sha string) string {
	if s.URL == "" || !hexOnly.MatchString(sha) {
		return "`" + shortSHA(sha) + "`"
	}
	return fmt.Sprintf("[`%s`](%s/commit/%s)", shortSHA(sha), s.URL, sha)
}

func (s Site) span(good, bad string) string {
	text := fmt.Sprintf("`%s..%s`", shortSHA(good), shortSHA(bad))
	if s.URL == "" || !hexOnly.MatchString(good) || !hexOnly.MatchString(bad) {
		return text
	}
	return fmt.Sprintf("[%s](%s/compare/%s...%s)", text, s.URL, good, bad)
}

// pull links a pull request. In somebody else's repository it leaves no
// backlink, which is what redirect.github.com is for.
func (s Site) pull(number int) string {
	if s.Home {
		return fmt.Sprintf("#%d", number)
	}
	return fmt.Sprintf("[%s#%d](%s/pull/%d)", s.Slug, number, strings.Replace(s.URL, "//github.com/", "//redirect.github.com/", 1), number)
}

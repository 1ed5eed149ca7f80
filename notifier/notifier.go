package notifier

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/finding"
	"github.com/perfbot/perfbot/internal/redact"
	"github.com/perfbot/perfbot/notifier/internal/api"
	"github.com/perfbot/perfbot/notifier/internal/render"
	"github.com/perfbot/perfbot/notifier/internal/scrub"
)

// Ledger remembers what was posted. Every call is durable when it returns.
type Ledger interface {
	Posts(ctx context.Context, destination string) ([]finding.Post, error)
	// SavePost replaces the post with the same destination and key.
	SavePost(ctx context.Context, post finding.Post) error
	// Bookmark returns "" for a key that was never set.
	Bookmark(ctx context.Context, key string) (string, error)
	SetBookmark(ctx context.Context, key, value string) error
}

// Options say where and how to post.
type Options struct {
	// Repo is "owner/name", or empty for Markdown files in Dir. APIURL defaults
	// to github.com's.
	Repo, APIURL, Token string
	// AppID and the PEM AppKey sign in as a GitHub App instead of with Token.
	// InstallationID is looked up if it is 0.
	AppID, InstallationID int64
	AppKey                []byte

	Dir string
	// Out gets previews, and each finding's file when it is new or changed.
	Out io.Writer
	// Suites name the watched repositories, for links and commands.
	Suites []bench.Suite
	// Digest is "standing", the default, or "nightly".
	Digest         string
	MentionAuthors bool
	Labels         []string
	// MaxNewIssues is per suite and night, 5 by default. Breakage is exempt.
	MaxNewIssues int
	// Redactor holds the secrets to remove from posts, and may be nil. The
	// notifier adds the credentials that it sends to GitHub.
	Redactor *redact.Set
	// Paths are local directories to remove from posts.
	Paths []string

	// Now and Sleep default to the real clock.
	Now   func() time.Time
	Sleep func(context.Context, time.Duration) error
}

// Notifier posts to one destination. Its methods take turns within a process;
// the caller keeps other processes off the same ledger.
type Notifier struct {
	options Options
	ledger  Ledger
	// github is nil when posts are files.
	github *api.Client
	scrub  *scrub.Scrubber
	turn   sync.Mutex
}

var repoName = regexp.MustCompile(`^[\w-][\w.-]*/\.?[\w-][\w.-]*$`)

// New checks the options. It makes no request.
func New(options Options, ledger Ledger) (*Notifier, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	options.MaxNewIssues = cmp.Or(options.MaxNewIssues, 5)
	options.Out = cmp.Or(options.Out, io.Discard)
	options.Redactor = cmp.Or(options.Redactor, redact.New())
	if options.Now == nil {
		options.Now = time.Now
	}
	if options.Sleep == nil {
		options.Sleep = sleep
	}
	n := &Notifier{options: options, ledger: ledger, scrub: newScrubber(options)}
	if options.Repo == "" {
		return n, nil
	}
	var err error
	n.github, err = api.New(api.Config{
		URL: cmp.Or(options.APIURL, "https://api.github.com/"), Repo: options.Repo, Token: options.Token,
		AppID: options.AppID, InstallationID: options.InstallationID, AppKey: options.AppKey,
		Redactor: options.Redactor, Bookmarks: ledger, Now: options.Now, Sleep: options.Sleep,
	})
	if err != nil {
		return nil, err
	}
	return n, nil
}

func (o Options) check() error {
	switch {
	case o.Repo == "" && o.Dir == "":
		return errors.New("posts need a GitHub repository or a folder to go to")
	case o.Repo != "" && !repoName.MatchString(o.Repo):
		return errors.New(`github.repo must be "owner/name", not a URL or a bare name`)
	case !slices.Contains([]string{"", "standing", "nightly"}, o.Digest):
		return fmt.Errorf(`github.digest is %q; it must be "standing" or "nightly"`, o.Digest)
	case o.MaxNewIssues < 0:
		return errors.New("the cap on new issues must not be negative")
	}
	for _, label := range o.Labels {
		if strings.TrimSpace(label) == "" || utf8.RuneCountInString(label) > 50 {
			return fmt.Errorf("the label %q must have 1 to 50 characters", label)
		}
	}
	return nil
}

func newScrubber(o Options) *scrub.Scrubber {
	// What the system cannot name is not in any log either.
	host, _ := os.Hostname()
	home, _ := os.UserHomeDir()
	directories := slices.Concat(o.Paths, []string{home, o.Dir})
	for _, suite := range o.Suites {
		directories = append(directories, strings.TrimPrefix(suite.Repo, "file://"), strings.TrimPrefix(suite.BenchRepo, "file://"))
	}
	return scrub.New(o.Redactor, directories, host)
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Watches reports whether the suite's repository is the one that issues go to,
// so that its pull requests can be measured. A local path is taken to be a
// mirror of that repository.
func (n *Notifier) Watches(suite bench.Suite) bool {
	site := n.site(suite)
	return site.Home || n.github != nil && suite.Repo != "" && site.Host == ""
}

func (n *Notifier) site(suite bench.Suite) render.Site {
	server := ""
	if n.github != nil && !n.github.Loopback() {
		server = n.github.WebHost()
	}
	site := render.ParseSite(suite.Repo, server)
	site.Home = n.onServer(site) && strings.EqualFold(site.Slug, n.options.Repo)
	return site
}

// onServer reports whether the API knows the site. One on loopback is a tunnel
// or a stand-in, and could be for any host.
func (n *Notifier) onServer(site render.Site) bool {
	return n.github != nil && site.Slug != "" && (site.Host == n.github.WebHost() || n.github.Loopback())
}

func (n *Notifier) renderer(name string) render.Renderer {
	suite, _ := bench.FindSuite(n.options.Suites, name)
	return render.Renderer{Suite: name, Site: n.site(suite), Files: n.github == nil, Scrub: n.scrub}
}

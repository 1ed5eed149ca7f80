package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/perfbot/perfbot/runner/internal/proc"
)

// Remote is a repository to mirror, with its credentials kept apart.
type Remote struct {
	// URL holds no credentials.
	URL            string
	site           string // scheme and host, for HTTP(S) only
	user, password string
}

var (
	httpURL      = regexp.MustCompile(`(?i)^https?://`)
	userPassword = regexp.MustCompile(`^(\w[\w+.-]*://[^/:@]*):[^/]*@`)
)

// ParseRemote reads a git URL or path. A token file, if named, holds the
// password for HTTP(S).
func ParseRemote(repo, tokenFile string) (Remote, error) {
	if !httpURL.MatchString(repo) {
		return Remote{URL: userPassword.ReplaceAllString(repo, "$1@")}, nil
	}
	u, err := url.Parse(repo)
	if err != nil { // its text may quote a password
		return Remote{}, errors.New("the repository's URL is not valid; percent-encode any special character in its user name or password")
	}
	r := Remote{site: u.Scheme + "://" + u.Host, user: u.User.Username()}
	r.password, _ = u.User.Password()
	u.User = nil
	r.URL = u.String()
	if tokenFile != "" {
		token, err := os.ReadFile(tokenFile)
		if err == nil {
			token, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), token)
		}
		if err != nil {
			return Remote{}, fmt.Errorf("read the repository's token: %w", err)
		}
		r.user = cmp.Or(r.user, "x-access-token")
		r.password = strings.TrimSpace(string(token))
	}
	return r, nil
}

// MayShareToken reports whether r's token may be sent to other too.
func (r Remote) MayShareToken(other Remote) bool { return r.site == "" || r.site == other.site }

func (r Remote) local() bool { return filepath.IsAbs(r.URL) || strings.HasPrefix(r.URL, "file://") }

// settings override whatever in the user's own git config could prompt, run a
// hook, change a checkout's bytes or leave a process behind.
var settings = []string{
	"core.hooksPath=/dev/null", "core.fsmonitor=false", "core.autocrlf=false", "core.askPass=",
	"init.templateDir=", "gc.autoDetach=false", "maintenance.autoDetach=false", "protocol.version=2",
	"fetch.recurseSubmodules=false", "http.lowSpeedLimit=1", "http.lowSpeedTime=120",
}

// The helper is asked for one site only, so a redirect elsewhere gets nothing.
const credentialHelper = `!f() { printf 'username=%s\npassword=%s\n' "$PERFBOT_GIT_USER" "$PERFBOT_GIT_PASSWORD"; }; f`

// git runs git in dir with r's credentials, and returns its output.
func (r Remote) git(ctx context.Context, dir, stdin string, args ...string) (string, error) {
	cmd := proc.Tool(ctx, "git")
	cmd.Dir = dir
	cmd.Env = append(proc.TrustedEnviron(), "GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "SSH_ASKPASS=", "GCM_INTERACTIVE=never", "LC_ALL=C")
	for _, setting := range settings {
		cmd.Args = append(cmd.Args, "-c", setting)
	}
	if r.local() { // a partial clone serves its missing objects only with this
		cmd.Env = append(cmd.Env, "GIT_NO_LAZY_FETCH=0")
	}
	if r.user != "" || r.password != "" {
		cmd.Args = append(cmd.Args, "-c", "credential.helper=", "-c", "credential."+r.site+".helper="+credentialHelper)
		cmd.Env = append(cmd.Env, "PERFBOT_GIT_USER="+r.user, "PERFBOT_GIT_PASSWORD="+r.password)
	}
	cmd.Args = append(cmd.Args, args...)
	var stdout bytes.Buffer
	var stderr proc.Log
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	err := proc.RunTool(cmd)
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	if err != nil {
		said := strings.TrimSpace(stderr.String())
		if secret := cmp.Or(r.password, r.user); secret != "" {
			said = strings.ReplaceAll(said, secret, "***")
		}
		return "", fmt.Errorf("git: %s (%w)", said, err)
	}
	return strings.TrimSuffix(stdout.String(), "\n"), nil
}

// RootHolding returns the root of the working tree around dir, if its HEAD
// holds path.
func RootHolding(ctx context.Context, dir, path string) (root string, ok bool) {
	out, err := Remote{}.git(ctx, dir, "", "rev-parse", "--show-toplevel", "--verify", "HEAD:"+path)
	root, _, _ = strings.Cut(out, "\n")
	return root, err == nil
}

// Reach checks that the repository answers, without fetching it.
func (r Remote) Reach(ctx context.Context, branch string) error {
	_, err := r.git(ctx, "/", "", "ls-remote", "--exit-code", "--", r.URL, cmp.Or(branch, "HEAD"))
	return err
}

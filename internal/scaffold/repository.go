package scaffold

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/perfbot/perfbot/internal/config"
)

// foreignCode matches the folders in which projects keep other people's code.
var foreignCode = regexp.MustCompile(`(?i)(^|/)(_?vendor(ed)?|third[_-]?party|3rdparty|extern(al)?|testdata|node_modules)/`)

// repository reads the files of one commit, HEAD.
type repository struct {
	ctx context.Context
	// source and branch are what the config should name.
	source, branch string
	// origin is a local clone's remote, without credentials.
	origin string
	dir    string
	cloned bool
	// env holds the credentials of a URL.
	env []string
	// files are the project's own, shallowest first.
	files []string
	notes []string
	// err is the first failure of a read, which then found nothing.
	err error
}

func openRepository(ctx context.Context, source string) (*repository, error) {
	source, err := config.NormalizeRepo(source, ".")
	if err != nil {
		return nil, err
	}
	r := &repository{ctx: ctx, source: source, dir: source}
	if filepath.IsAbs(source) {
		r.openLocal()
	} else {
		r.clone()
	}
	r.files = ownFiles(r.git("ls-tree", "-r", "-z", "--full-tree", "--name-only", "HEAD"), "")
	if r.err == nil && !isPlainText(r.source+r.branch) {
		r.err = errors.New("its name holds control characters or is not UTF-8")
	}
	if r.err != nil {
		r.close()
		return nil, fmt.Errorf("cannot read %q, which must be a git repository with a commit: %w", r.source, r.err)
	}
	return r, nil
}

func (r *repository) openLocal() {
	line := func(args ...string) string { return strings.TrimSuffix(r.git(args...), "\n") }
	if line("rev-parse", "--is-bare-repository") != "false" {
		return
	}
	r.dir = line("rev-parse", "--show-toplevel")
	r.source = r.dir
	// A working tree's default branch is whichever its owner has checked out.
	r.branch = line("branch", "--show-current")
	if origin := urlCredentials.ReplaceAllString(line("config", "--default=", "remote.origin.url"), "://"); isPlainText(origin) {
		r.origin = origin
	}
	if r.git("--no-optional-locks", "status", "--porcelain", "--untracked-files=no") != "" {
		r.notes = append(r.notes, fmt.Sprintf("%s has uncommitted changes; perfbot measures commits only.", r.source))
	}
}

func (r *repository) clone() {
	u, err := url.Parse(r.source)
	if err != nil && strings.Contains(r.source, "://") {
		r.source, r.err = "the URL", errors.New("percent-encode any special character in its user name or password")
		return
	}
	var options []string
	if err == nil && u.User != nil && strings.HasPrefix(u.Scheme, "http") {
		// Not in the address, which anyone can read in git's command line.
		password, _ := u.User.Password()
		r.env = []string{"GIT_USER=" + u.User.Username(), "GIT_PASSWORD=" + password}
		options = []string{"-c", "credential.helper=", "-c", "credential." + u.Scheme + "://" + u.Host +
			`.helper=!f() { printf 'username=%s\npassword=%s\n' "$GIT_USER" "$GIT_PASSWORD"; }; f`}
		u.User = nil
		r.source = u.String()
		r.notes = append(r.notes, "The URL's credentials were left out of the config: save the token in a file and name that in repo_token_file.")
	}
	if r.dir, r.err = os.MkdirTemp("", "perfbot-init-"); r.err != nil {
		return
	}
	r.cloned = true
	r.git(append(options, "clone", "--quiet", "--bare", "--depth=1", "--", r.source, ".")...)
}

func (r *repository) close() {
	if r.cloned {
		os.RemoveAll(r.dir)
	}
}

func (r *repository) git(args ...string) string {
	if r.err != nil {
		return ""
	}
	cmd := exec.CommandContext(r.ctx, "git", append([]string{"-C", r.dir}, args...)...)
	cmd.Env = slices.Concat(os.Environ(), r.env, []string{"GIT_TERMINAL_PROMPT=0", "LC_ALL=C"})
	cmd.WaitDelay = time.Second
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	noMatch := args[0] == "grep" && cmd.ProcessState.ExitCode() == 1
	if err != nil && !noMatch {
		message := urlCredentials.ReplaceAllString(strings.TrimSpace(stderr.String()), "://")
		r.err = fmt.Errorf("git: %s (%w)", message, err)
	}
	return string(out)
}

var urlCredentials = regexp.MustCompile(`://[^/\s]*@`)

// grep lists the files in which every one of some extended regular expressions matches a line.
func (r *repository) grep(patterns []string, pathspecs ...string) []string {
	args := []string{"grep", "--no-color", "--no-recurse-submodules", "--all-match", "-lzIE"}
	for _, pattern := range patterns {
		args = append(args, "-e", pattern)
	}
	args = append(args, "HEAD", "--")
	return ownFiles(r.git(append(args, pathspecs...)...), "HEAD:")
}

// read returns a file's text, which is empty if there is no such file.
func (r *repository) read(file string) string {
	if !slices.Contains(r.files, file) {
		return ""
	}
	return strings.TrimPrefix(r.git("cat-file", "blob", "HEAD:"+file), "\ufeff")
}

// named lists the files with the given base name.
func (r *repository) named(base string) []string {
	return slices.DeleteFunc(slices.Clone(r.files), func(file string) bool { return path.Base(file) != base })
}

func ownFiles(listing, prefix string) []string {
	var files []string
	for entry := range strings.SplitSeq(listing, "\x00") {
		if file := strings.TrimPrefix(entry, prefix); file != "" && isPlainText(file) && !foreignCode.MatchString(file) {
			files = append(files, file)
		}
	}
	slices.SortStableFunc(files, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	return files
}

// isPlainText reports whether text can stand as it is in a TOML string.
func isPlainText(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}

func within(dir, file string) bool { return dir == "." || strings.HasPrefix(file, dir+"/") }

// enclosingDirs returns the folders of the markers that lie above file, outermost first.
func enclosingDirs(markers []string, file string) []string {
	var dirs []string
	for _, marker := range markers {
		if dir := path.Dir(marker); within(dir, file) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// findInnermostDirectory returns the directory of the nearest marker above file, or "".
func findInnermostDirectory(markers []string, file string) string {
	if directories := enclosingDirs(markers, file); len(directories) > 0 {
		return directories[len(directories)-1]
	}
	return ""
}

package config

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

var (
	leadingDays = regexp.MustCompile(`^(\d+(?:\.\d+)?)d(.*)$`)
	// No comma, since "1,5GB" could be one and a half or fifteen.
	size = regexp.MustCompile(`(?i)^\d+(\.\d+)? ?([kmgt]i?b?|b)$`)
	// As git does, this takes a colon before any slash to mark a remote.
	remoteRepo = regexp.MustCompile(`^[^/]+:`)
	// In such a URL, part of the password would pass for the host or the path, and be shown.
	cutPassword = regexp.MustCompile(`^\w+://[^/?#\[:]*:[^/?#]*[/?#].*@`)
)

// ParseDuration reads a positive duration in Go's syntax, which may start with days.
func ParseDuration(text string) (time.Duration, error) {
	spelled := strings.ToLower(strings.ReplaceAll(text, " ", ""))
	if parts := leadingDays.FindStringSubmatch(spelled); parts != nil {
		days, _ := strconv.ParseFloat(parts[1], 64)
		spelled = strconv.FormatFloat(24*days, 'f', -1, 64) + "h" + parts[2]
	}
	duration, err := time.ParseDuration(spelled)
	if err != nil || duration <= 0 {
		return 0, fmt.Errorf(`%q is not a time above zero with a unit (ns, us, ms, s, m, h or d), such as "30m"`, text)
	}
	return duration, nil
}

func parseSize(text string) (int64, error) {
	bytes, err := humanize.ParseBytes(text)
	if err != nil || !size.MatchString(text) || bytes == 0 || bytes > math.MaxInt64 {
		return 0, fmt.Errorf(`%q is not a size above zero with a unit, such as "20GB" or "512MiB"`, text)
	}
	return int64(bytes), nil
}

// DefaultThreshold is the smallest change worth an issue, unless a suite sets one.
const DefaultThreshold = 0.03

// ParseThreshold reads a percentage, and returns it as a fraction.
func ParseThreshold(text string) (float64, error) {
	number, hasSign := strings.CutSuffix(text, "%")
	value, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || !(value/100 > 0) || math.IsInf(value, 0) {
		return 0, fmt.Errorf(`%q is not a percentage above zero, such as "3%%" or "2.5%%"`, text)
	}
	if !hasSign {
		return 0, fmt.Errorf(`%s is ambiguous; write "%.6g%%" or "%.6g%%"`, text, value, 100*value)
	}
	return value / 100, nil
}

func oneOf[T ~string](choices ...T) func(string) (T, error) {
	return func(text string) (T, error) {
		if choice := T(strings.ToLower(text)); slices.Contains(choices, choice) {
			return choice, nil
		}
		return "", fmt.Errorf("%q is not one of %q", text, choices)
	}
}

func matching(pattern, want string) func(string) (string, error) {
	valid := regexp.MustCompile(pattern)
	return func(text string) (string, error) {
		if !valid.MatchString(text) {
			return "", fmt.Errorf("%q is not %s", text, want)
		}
		return text, nil
	}
}

func anyText(text string) (string, error) { return text, nil }

// insideCheckout refuses a path that would let two builds share files.
func insideCheckout(path string) (string, error) {
	if !filepath.IsLocal(path) {
		return "", fmt.Errorf("%q is not a relative path inside the checkout", path)
	}
	return filepath.Clean(path), nil
}

// absolutePath expands ~ and resolves a relative path against baseDir.
func absolutePath(path, baseDir string) (string, error) {
	switch {
	case path == "":
		return "", errors.New("the path is empty")
	case path == "~" || strings.HasPrefix(path, "~/"):
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		path = filepath.Join(home, path[1:])
	case path[0] == '~' || path[0] == '$':
		return "", fmt.Errorf("only ~/ is expanded, so write %q in full", path)
	case !filepath.IsAbs(path):
		path = filepath.Join(baseDir, path)
	}
	return filepath.Abs(path)
}

// NormalizeRepo returns a git URL as it is, and a local path made absolute from
// baseDir. Its errors never repeat a URL, which may hold credentials.
func NormalizeRepo(repo, baseDir string) (string, error) {
	repo = strings.TrimSpace(repo)
	switch {
	case repo == "":
		return "", errors.New("the repository is empty; give a git URL or a path")
	case repo[0] == '-':
		return "", errors.New(`git would take a repository that starts with "-" for an option; start a path with ./`)
	case strings.ContainsAny(repo, "\x00\r\n"):
		return "", errors.New("the repository holds a line break or NUL; give a git URL or a path")
	case cutPassword.MatchString(repo):
		return "", errors.New("the repository's URL is ambiguous; percent-encode any special character in its password, and any @ in its path")
	case remoteRepo.MatchString(repo):
		return repo, nil
	}
	return absolutePath(repo, baseDir)
}

// belowDir is insideCheckout for a path that starts at dir.
func belowDir(dir string) func(string) (string, error) {
	return func(path string) (string, error) {
		if path == "" || filepath.IsAbs(path) {
			return insideCheckout(path)
		}
		_, err := insideCheckout(filepath.Join(dir, path))
		return path, err
	}
}

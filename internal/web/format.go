package web

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
)

var (
	// publicRepo matches the https, ssh and scp forms of a git URL on a public
	// host. It captures neither credentials nor a query, which may hold some.
	publicRepo    = regexp.MustCompile(`(?i)^(?:(?:https?|ssh|git)://)?(?:[^/]*@)?(?:www\.)?(github\.com|gitlab\.com|codeberg\.org)(?::\d+/|[:/])([\w.-]+(?:/[\w.-]+)+?)(?:\.git)?/?$`)
	progressSteps = regexp.MustCompile(`(\d+) of (\d+)\)?$`)
	commitHash    = regexp.MustCompile(`^[0-9a-f]{7,64}$`)
)

// publicURL returns a repository's web page, or "" if its host is not a known
// public one.
func publicURL(repo string) string {
	parts := publicRepo.FindStringSubmatch(repo)
	if parts == nil {
		return ""
	}
	return "https://" + strings.ToLower(parts[1]) + "/" + strings.TrimSuffix(parts[2], ".git")
}

type commitLink struct{ SHA, Short, URL string }

// linkCommits returns a function that links a suite's commit, where it can.
func linkCommits(suites []bench.Suite) func(suite, sha string) commitLink {
	pages := map[string]string{}
	for _, suite := range suites {
		pages[suite.Name] = publicURL(suite.Repo)
	}
	return func(suite, sha string) commitLink {
		link := commitLink{SHA: sha, Short: bench.ShortSHA(sha)}
		if pages[suite] != "" && commitHash.MatchString(sha) {
			link.URL = pages[suite] + "/commit/" + sha
		}
		return link
	}
}

// formatChange writes a percentage, or the step of a count, which may start from zero.
func formatChange(c bench.Comparison) string {
	if c.Exact {
		return fmt.Sprintf("%+.6g", c.After.Value-c.Before.Value)
	}
	return c.FormatChange()
}

func formatInterval(c bench.Comparison) string {
	change := c.Change
	if change.Low >= change.High || c.IsAbsolute() {
		return ""
	}
	return fmt.Sprintf("%+.1f to %+.1f", 100*change.Low, 100*change.High)
}

// formatOverhead writes a difference of times, which is known to a tenth at best.
func formatOverhead(nanoseconds float64) string {
	return bench.FormatValue(math.Round(nanoseconds*10)/10+0, bench.Nanoseconds)
}

func formatAge(age time.Duration) string {
	switch {
	case age < time.Minute:
		return "just now"
	case age < time.Hour:
		return fmt.Sprintf("%d min ago", age/time.Minute)
	case age < 48*time.Hour:
		return fmt.Sprintf("%d h ago", age/time.Hour)
	}
	return fmt.Sprintf("%d days ago", age/(24*time.Hour))
}

// tone colours a verdict, kind or state. What is merely over is not called good.
func tone(word any) string {
	switch fmt.Sprint(word) {
	case "slower", "failed", "regression", "drift", "broken", "open":
		return "bad"
	case "undecided", "edited", "skipped", "suspected", "environment":
		return "warn"
	case "faster", "improvement", "fixed":
		return "good"
	case "running", "queued":
		return "busy"
	}
	return "plain"
}

// newest returns the last n points, newest first.
func newest(n int, points []point) []point {
	last := slices.Clone(points[max(0, len(points)-n):])
	slices.Reverse(last)
	return last
}

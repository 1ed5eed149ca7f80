package render

import (
	"embed"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"text/template"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/notifier/internal/scrub"
)

//go:embed templates/*.tmpl
var templateFiles embed.FS

const (
	// maxBody is under half of GitHub's 65,536 characters, which leaves room
	// for what people add to an issue.
	maxBody = 30_000
	// maxTitle is in characters; GitHub takes 256.
	maxTitle = 250
	// maxRows bounds every list, and is halved until the text fits.
	maxRows = 128
)

// Page is the text of an issue.
type Page struct{ Title, Body string }

// Renderer writes the posts about one suite.
type Renderer struct {
	Suite string
	Site  Site
	// Files means that nobody can answer with a comment.
	Files bool
	Scrub *scrub.Scrubber
}

var (
	// parsed waits for the first post, since every job starts this program anew.
	parsed = sync.OnceValue(func() *template.Template {
		return template.Must(template.New("").Funcs(Renderer{}.functions(nil)).ParseFS(templateFiles, "templates/*.tmpl"))
	})
	blankLines = regexp.MustCompile(`\n{3,}`)
)

// execute fills a template, shortening its lists until it fits.
func (r Renderer) execute(name string, data any) (string, error) {
	rows := maxRows
	templates, err := parsed().Clone()
	if err != nil {
		return "", err
	}
	templates.Funcs(r.functions(&rows))
	for ; rows > 0; rows /= 2 {
		var text strings.Builder
		if err := templates.ExecuteTemplate(&text, name, data); err != nil {
			return "", err
		}
		if text.Len() <= maxBody {
			return strings.TrimSpace(blankLines.ReplaceAllString(text.String(), "\n\n")), nil
		}
	}
	return "", fmt.Errorf("the %s text of suite %s does not fit in a post", name, r.Suite)
}

func (r Renderer) page(name string, data any) (Page, error) {
	title, err := r.execute(name+" title", data)
	if err != nil {
		return Page{}, err
	}
	body, err := r.execute(name, data)
	return Page{cut(oneLine(title), maxTitle), body}, err
}

func (r Renderer) functions(rows *int) template.FuncMap {
	return template.FuncMap{
		"code": r.code, "cell": r.cell, "plain": r.plain, "prose": r.prose, "log": r.log, "reason": r.reason,
		"commit": r.Site.commit, "span": r.Site.span, "pull": r.Site.pull,
		"sha": shortSHA, "percent": bench.FormatChange, "size": size, "value": r.value,
		"estimate": r.estimate, "change": r.change, "overhead": r.overhead, "aside": r.aside, "gap": gap, "tenths": tenths, "signed": signed, "share": share,
		"chart": r.chart, "reproduce": r.reproduce, "count": count, "nullDriver": nullDriver,
		"date":  func(t time.Time) string { return t.UTC().Format(time.DateOnly) },
		"suite": func() string { return r.Suite },
		"files": func() bool { return r.Files },
		"site":  func() Site { return r.Site },
		// A list is written as {{range slice . 0 (fit (len .))}}, then {{more (len .)}}.
		"fit": func(n int) int { return min(n, *rows) },
		"more": func(n int) string {
			if n <= *rows {
				return ""
			}
			return fmt.Sprintf("\n…and %d more.\n", n-*rows)
		},
	}
}

// reproduce is the command that repeats a comparison.
func (r Renderer) reproduce(good, bad string) string {
	command := fmt.Sprintf("perfbot compare %s %s --suite %s", shellWord(good), shellWord(bad), shellWord(r.Suite))
	if r.Site.URL != "" {
		command += " \\\n  --repo " + shellWord(r.Site.URL)
	}
	return fence("sh", command)
}

// Reply makes an answer to a command safe to post.
func (r Renderer) Reply(text string) string { return r.prose(text) }

package notifier

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/perfbot/perfbot/internal/finding"
	"github.com/perfbot/perfbot/notifier/internal/render"
)

func findingFile(id int64) string { return fmt.Sprintf("finding-%d.md", id) }

func markdown(page render.Page) string { return "# " + page.Title + "\n\n" + page.Body + "\n" }

// pending returns the drafts of all issues that differ from their records.
func (p plan) pending() ([]draft, error) {
	drafts, err := p.findings()
	if err != nil {
		return nil, err
	}
	for _, night := range p.feed.Nights {
		d, err := p.status(night)
		if err != nil {
			return nil, err
		}
		drafts = append(append(drafts, d), p.retired(d)...)
	}
	var stale []draft
	for _, d := range drafts {
		if d.stale(p.records.of(d.key)) {
			stale = append(stale, d)
		}
	}
	return stale, nil
}

// writeFiles is Publish without GitHub. A file is written before it is
// recorded, since writing it twice does no harm.
func (n *Notifier) writeFiles(ctx context.Context, feed finding.Feed) error {
	p, err := n.newPlan(ctx, feed)
	if err != nil {
		return err
	}
	drafts, err := p.pending()
	if err != nil {
		return err
	}
	for _, d := range drafts {
		r, name := p.records.of(d.key), findingFile(d.finding)
		if d.finding == 0 {
			name = "status-" + url.PathEscape(d.suite) + ".md"
		}
		path, text := filepath.Join(n.options.Dir, name), markdown(d.page)
		if d.finding != 0 {
			if err := setAside(path, text, r.Text); err != nil {
				return fmt.Errorf("keeping an older report: %w", err)
			}
		}
		if err := replaceFile(path, text); err != nil {
			return fmt.Errorf("writing a report: %w", err)
		}
		if d.finding != 0 && r.Text != d.text() {
			if _, err := fmt.Fprintln(n.options.Out, text); err != nil {
				return err
			}
		}
		r.Finding, r.Suite, r.Text, r.Events, r.Turn = d.finding, d.suite, d.text(), d.events, d.turn
		if err := n.save(ctx, r); err != nil {
			return err
		}
	}
	return nil
}

// setAside renames the file that text would replace, unless it has the recorded digest.
// IDs are given out again after a restore, so it may be all that is left of another finding.
func setAside(path, text, recorded string) error {
	old, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || string(old) == text {
		return nil
	} else if err != nil {
		return err
	}
	title, body, _ := strings.Cut(strings.TrimPrefix(string(old), "# "), "\n\n")
	if digest(title, strings.TrimSuffix(body, "\n")) == recorded {
		return nil
	}
	return os.Rename(path, strings.TrimSuffix(path, ".md")+"-replaced-"+digest(string(old))[:8]+".md")
}

// replaceFile never leaves half a file under the name.
func replaceFile(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", []byte(text), 0o644); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

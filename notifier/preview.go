package notifier

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/perfbot/perfbot/internal/finding"
)

// Preview prints what Publish would create or change. It sends and records nothing.
func (n *Notifier) Preview(ctx context.Context, feed finding.Feed) error {
	n.turn.Lock()
	defer n.turn.Unlock()
	p, err := n.newPlan(ctx, feed)
	if err != nil {
		return err
	}
	drafts, err := p.pending()
	if err != nil {
		return err
	}
	var out strings.Builder
	for _, d := range drafts {
		p.preview(&out, d)
	}
	for _, pull := range feed.Pulls {
		report, err := n.renderer(pull.Run.Suite).Pull(pull)
		if err != nil {
			return err
		}
		if n.watchesSuite(pull.Run.Suite) && p.records.of(pullKey(pull.Run)).Text != digest(report.Comment) {
			fmt.Fprintf(&out, "--- would tell pull request #%d, with the status %s ---\n%s\n\n", pull.Run.Pull, report.State, report.Comment)
		}
	}
	_, err = io.WriteString(n.options.Out, out.String())
	return err
}

func (p plan) preview(out *strings.Builder, d draft) {
	r := p.records.of(d.key)
	switch {
	case p.github == nil:
		fmt.Fprintf(out, "--- would write ---\n%s\n", markdown(d.page))
	case r.Number == 0 && d.create:
		fmt.Fprintf(out, "--- would open an issue in %s ---\n%s\n", p.options.Repo, markdown(d.page))
	case r.Number != 0:
		if d.page.Title != "" && d.text() != r.Text {
			fmt.Fprintf(out, "--- would update #%d ---\n%s\n", r.Number, markdown(d.page))
		}
		if d.comment != "" {
			fmt.Fprintf(out, "--- would comment on #%d ---\n%s\n\n", r.Number, d.comment)
		}
		if closed := d.closeAs != ""; d.turn != r.Turn && closed != r.Closed {
			fmt.Fprintf(out, "--- would %s #%d ---\n\n", map[bool]string{true: "close", false: "reopen"}[closed], r.Number)
		}
	}
}

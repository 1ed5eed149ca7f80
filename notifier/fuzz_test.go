package notifier

import (
	"strings"
	"testing"

	"github.com/perfbot/perfbot/internal/finding"
	"github.com/perfbot/perfbot/notifier/internal/render"
)

func FuzzCommands(f *testing.F) {
	f.Add("Thanks\r\n/Perfbot mute `a b` for 1.5 weeks\n```\n/perfbot accept\n```\n<!-- x -->/perfbot rerun")
	f.Add("/perfbot compare " + strings.Repeat("a", 40))
	f.Fuzz(func(t *testing.T, body string) {
		if quoted := commandsIn("> " + strings.ReplaceAll(body, "\n", "\n> ")); len(quoted) > 0 {
			t.Errorf("a quotation gives the commands %q", quoted)
		}
		for _, text := range commandsIn(body) {
			for _, place := range []finding.Command{{}, {Finding: 1}, {Pull: 1}} {
				c, refusal := parseCommand(text, place)
				sound := map[finding.Verb]bool{
					finding.VerbAccept: c.Finding != 0, finding.VerbBisect: c.Finding != 0, finding.VerbRerun: c.Pull == 0,
					finding.VerbMute:    c.Pull == 0 && c.Benchmark != "" && c.Duration >= 0,
					finding.VerbCompare: c.Pull != 0 && len(c.SHA) >= 40 && strings.Trim(c.SHA, "0123456789abcdef") == "",
				}
				if refusal == "" && !sound[c.Verb] {
					t.Errorf("%q gives %+v", text, c)
				}
			}
		}
	})
}

func FuzzEditedIssue(f *testing.F) {
	const m = marker(markerStart + "0123 -->")
	old, page := render.Page{Title: "Old", Body: "old"}, render.Page{Title: "New", Body: "new"}
	f.Add("Above\r\n", "\r\nBelow <!-- perfbot -->")
	f.Fuzz(func(t *testing.T, above, below string) {
		revised, ok := m.revise(render.Page{Title: old.Title, Body: above + m.wrap(old) + below}, page)
		unix := strings.NewReplacer("\r\n", "\n")
		if want := unix.Replace(above) + m.wrap(page) + unix.Replace(below); ok && !m.in(above) && revised.Body != want {
			t.Errorf("got %q, want %q", revised.Body, want)
		}
	})
}

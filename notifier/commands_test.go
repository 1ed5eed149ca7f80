package notifier_test

import (
	"strings"
	"testing"
	"time"

	"github.com/perfbot/perfbot/internal/finding"
	"github.com/perfbot/perfbot/internal/githubtest"
)

func TestCommandsAsPeopleTypeThem(t *testing.T) {
	const week = 7 * 24 * time.Hour
	mute := func(name string, d time.Duration) finding.Command {
		return finding.Command{Verb: finding.VerbMute, Benchmark: name, Duration: d}
	}
	for _, c := range []struct {
		text  string
		want  finding.Command
		reply string
	}{
		{text: "Thanks.\r\n\r\n /Perfbot  RERUN \r\nBye", want: finding.Command{Verb: finding.VerbRerun}},
		{text: "/perfbot accept needed for #12", want: finding.Command{Verb: finding.VerbAccept, Reason: "needed for #12"}},
		{text: "/perfbot mute launch with 4 arguments", want: mute("launch with 4 arguments", 0)},
		{text: "/perfbot mute launch with 4 arguments 7d", want: mute("launch with 4 arguments", week)},
		{text: "/perfbot mute `sleep 5m` for 1 week", want: mute("sleep 5m", week)},
		{text: `/perfbot mute "sleep 5m"`, want: mute("sleep 5m", 0)},
		{text: "/perfbot mute launch* 1h30m", want: mute("launch*", 90*time.Minute)},
		{text: "/perfbot mute encode 0d", reply: "Name a benchmark"},
		{text: "/perfbot mute encode 99999999999w", reply: "Name a benchmark"},
		{text: "/perfbot mute", reply: "Name a benchmark"},
		{text: "/perfbot close", reply: "The commands here"},
		{text: "/perfbot compare " + sha("x"), reply: "The commands here"},
		{text: strings.Repeat("/perfbot rerun\n", 11), reply: "at most 10"},
		{text: "> /perfbot accept"},
		{text: "Try /perfbot accept"},
		{text: "````\n```\n/perfbot accept\n````"},
		{text: "<!--\n/perfbot accept\n-->"},
		{text: "    /perfbot accept"},
		{text: "/perfbotany accept"},
	} {
		t.Run(c.text, func(t *testing.T) {
			w, id := posted(t)
			w.hub.Comment(1, maintainer, c.text)
			w.must(w.poll())
			w.must(w.poll())
			switch {
			case c.want.Verb != "":
				equal(w, "commands", len(w.obeyed), 1)
				c.want.ID, c.want.By, c.want.Finding, c.want.Suite = w.obeyed[0].ID, maintainer, id, "binding"
				equal(w, "command", w.obeyed[0], c.want)
				w.expect(w.issue(id), "open", "Done")
				return
			case c.reply != "":
				w.expect(w.issue(id), "open", c.reply)
			default:
				w.expect(w.issue(id), "open")
			}
			equal(w, "commands", len(w.obeyed), 0)
		})
	}
}

func TestCommandsThatDoNotCount(t *testing.T) {
	w := newWorld(t)
	pull, theirs := w.hub.AddPull(githubtest.Pull{Author: "stranger", Head: sha("head")}), w.hub.OpenIssue("stranger", "A bug", "")
	w.hub.Comment(pull, maintainer, "/perfbot compare "+sha("before perfbot came"))
	w.wait(time.Hour)
	id := w.add(regression("encode", 0.2))
	w.sync()
	number := w.issue(id).Number
	w.hub.Comment(theirs, maintainer, "/perfbot rerun")
	w.hub.Comment(number, "stranger", "/perfbot accept")
	w.hub.Comment(pull, "stranger", "/perfbot compare "+sha("head"))
	w.hub.Comment(pull, maintainer, "/perfbot compare "+sha("head")[:7])
	w.hub.EditComment(w.hub.Comment(number, maintainer, "Looking"), "/perfbot accept")
	w.sync()
	w.hub.SetPermission("stranger", "write")
	w.sync()
	equal(w, "commands", len(w.obeyed), 0)
	w.expect(w.issue(id), "open", "was edited")
	w.expect(w.hub.Issue(pull), "open", "full SHA")
	w.expect(w.hub.Issue(theirs), "open")
}

func TestTheTokensOwnerMayGiveCommands(t *testing.T) {
	w, _ := posted(t)
	w.hub.Comment(1, githubtest.Bot, "/perfbot rerun")
	w.sync()
	w.sync()
	equal(w, "commands", len(w.obeyed), 1)
}

package notifier_test

import (
	"strings"
	"testing"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/finding"
	"github.com/perfbot/perfbot/internal/githubtest"
)

// TestMonth lives through every event, a night a step, with two items to a page.
func TestMonth(t *testing.T) {
	w := newWorld(t)
	w.hub.Configure(func(s *githubtest.Settings) { s.PageSize = 2 })
	var encode, launch, build, drift, machine, deleted, moved int64
	var pull int
	event := func(id int64, kind finding.EventKind, commits ...bench.Commit) {
		w.Helper()
		w.happen(id, finding.Event{Kind: kind, Head: sha("head"), Commits: commits})
	}
	quiet := func() {
		writes := w.writes()
		w.sync()
		equal(w, "writes of a quiet night", w.writes()-writes, 1)
		equal(w, "the write", w.hub.Requests()[len(w.hub.Requests())-1].Method, "PATCH")
	}
	nights := []func(){
		func() {
			w.feed.Nights[0].Report.Comparisons[0].Verdict = bench.New
			w.sync()
			has(w, w.status().Body, "first time")
		},
		quiet,
		func() { // A range of commits mentions nobody.
			f := regression("encode", 0.2)
			f.Culprits = append(f.Culprits, commit("Another"))
			w.hub.AddPull(githubtest.Pull{Author: "contributor", Head: f.Bad, Merged: true})
			encode = w.add(f)
			w.sync()
			lacks(w, w.issue(encode).Body, "@")
			equal(w, "label", w.issue(encode).Labels[0], "performance")
		},
		func() {
			w.finding(encode).Culprits = w.finding(encode).Culprits[:1]
			event(encode, finding.Narrow)
			w.sync()
			w.expect(w.issue(encode), "open", "(#2) by @contributor")
			has(w, w.issue(encode).Title, "20.0% slower after "+sha("Change encode")[:7])
		},
		quiet,
		func() { // People's edits stay.
			w.hub.EditIssue(w.issue(encode).Number, func(i *githubtest.Issue) {
				i.Title, i.Labels, i.Assignees = "Mine", []string{"P1"}, []string{maintainer}
				i.Body = strings.ReplaceAll("Above\n"+i.Body+"\nBelow", "\n", "\r\n")
			})
			w.finding(encode).Changes[0].Now = new(compared("encode", 101.3, 0.4))
			event(encode, finding.Worsen)
			w.sync()
			issue := w.issue(encode)
			w.expect(issue, "open", "Narrowed", "worse")
			has(w, issue.Body, "Above", "Below", "40.0% slower")
			equal(w, "people's fields", issue.Title+issue.Labels[0]+issue.Assignees[0], "MineP1"+maintainer)
		},
		func() {
			event(encode, finding.Fix, commit("The fix"))
			w.sync()
			w.expect(w.issue(encode), "closed", "", "", sha("The fix"))
			equal(w, "title", w.issue(encode).Title, "Mine")
		},
		func() {
			event(encode, finding.Return)
			w.sync()
			w.expect(w.issue(encode), "open", "", "", "", "is back")
		},
		func() { // "Fixes #N" is checked first.
			w.hub.CloseIssue(w.issue(encode).Number, maintainer, "completed")
			w.sync()
			w.expect(w.issue(encode), "closed", "", "", "", "", "Done: close")
		},
		func() {
			event(encode, finding.Persist)
			w.sync()
			w.expect(w.issue(encode), "open", "", "", "", "", "", "Still there")
		},
		func() { // It is reopened only once.
			w.hub.CloseIssue(w.issue(encode).Number, maintainer, "completed")
			w.sync()
			equal(w, "state", w.finding(encode).State, finding.Accepted)
			w.expect(w.issue(encode), "closed", "", "", "", "", "", "", "Done: close")
		},
		func() {
			build = w.add(breakage("the build failed", "first log"))
			w.feed.Nights[0].Run.State = bench.RunFailed
			w.sync()
			has(w, w.status().Body, "The run failed")
		},
		func() {
			w.finding(build).Breakage.Log, w.finding(build).Breakage.Nights = "second log", 2
			w.sync()
			w.expect(w.issue(build), "open")
			has(w, w.issue(build).Body, "second log", "2 nights")
			lacks(w, w.status().Body, "No slowdown")
		},
		func() {
			event(build, finding.Fix)
			w.sync()
			w.expect(w.issue(build), "closed", "Recovered")
		},
		func() {
			w.hub.Rename("acme/renamed")
			f := regression("record", 0.1)
			f.Kind = finding.Drift
			drift = w.add(f)
			w.sync()
			has(w, w.issue(drift).Title, "Drift")
		},
		func() {
			w.hub.Comment(w.issue(drift).Number, "stranger", "/perfbot accept")
			w.hub.Comment(w.issue(drift).Number, maintainer, "/perfbot bisect\n/perfbot mute record 7d")
			w.hub.Comment(w.status().Number, maintainer, "/perfbot rerun")
			w.sync()
			w.expect(w.issue(drift), "open", "Done: bisect.\n\nDone: mute.")
			w.expect(w.status(), "open", "Done: rerun")
		},
		func() {
			w.hub.Comment(w.issue(drift).Number, maintainer, "/perfbot accept it is worth it")
			w.sync()
			w.expect(w.issue(drift), "closed", "", "Done: accept")
			has(w, w.issue(drift).Body, "it is worth it")
		},
		func() { // A person's reopening stands.
			w.hub.ReopenIssue(w.issue(drift).Number)
			f := regression("sync", 0.15)
			f.Kind, f.Culprits = finding.Environment, nil
			machine = w.add(f)
			w.sync()
			w.expect(w.issue(drift), "open", "", "")
		},
		func() {
			w.hub.CloseIssue(w.issue(machine).Number, maintainer, "not_planned")
			w.sync()
			equal(w, "verb", w.obeyed[len(w.obeyed)-1].Verb, finding.VerbAccept)
			w.expect(w.issue(machine), "closed", "Done: accept")
		},
		func() {
			f := regression("device", -0.3)
			f.Kind = finding.Improvement
			w.add(f)
			quiet()
			has(w, w.status().Body, "Improvements", "-30.0%", f.Bad)
		},
		func() {
			pull = w.hub.AddPull(githubtest.Pull{Author: "stranger", Head: sha("a later push"), Base: "main"})
			w.hub.Comment(pull, maintainer, "/perfbot compare "+sha("reviewed"))
			w.feed.Pulls = []finding.Outcome{w.pullRun(pull, sha("reviewed"), bench.Queued)}
			w.sync()
			got := w.obeyed[len(w.obeyed)-1]
			equal(w, "command", got, finding.Command{ID: got.ID, Verb: finding.VerbCompare, By: maintainer, Pull: pull, SHA: sha("reviewed"), BaseBranch: "main"})
			equal(w, "status", w.hub.Statuses(sha("reviewed"))[0].State, "pending")
		},
		func() {
			w.feed.Pulls[0] = w.pullRun(pull, sha("reviewed"), bench.Done, compared("encode", 100, 0.3))
			w.sync()
			w.expect(w.hub.Issue(pull), "open", "Done: compare", "+30.0%")
			equal(w, "status", w.hub.Statuses(sha("reviewed"))[1].State, "failure")
		},
		func() { // An outage begins.
			w.hub.Inject(func(githubtest.Request) githubtest.Fault { return githubtest.BadGateway })
			launch = w.add(regression("launch", 0.3))
			event(w.add(regression("short-lived", 0.3)), finding.Fix)
			equal(w, "delivered", w.publish() == nil, false)
		},
		func() {
			event(launch, finding.Worsen)
			w.hub.FailNext("POST", "/issues", githubtest.PrimaryLimit)
			equal(w, "delivered", w.publish() == nil, false)
		},
		func() {
			w.hub.FailNext("POST", "/issues", githubtest.LoseReply)
			w.sync()
			w.expect(w.issue(launch), "open")
			equal(w, "issues", len(w.titled("launch"))+len(w.titled("short-lived")), 1)
		},
		func() {
			w.hub.EditIssue(w.issue(launch).Number, func(i *githubtest.Issue) { i.Locked = true })
			event(launch, finding.Fix)
			w.sync()
			w.expect(w.issue(launch), "closed")
		},
		func() { // Seven at once: the worst five now.
			for i := range 7 {
				deleted, moved = moved, w.add(regression("flood "+string(rune('a'+i)), 0.1+float64(i)/10))
			}
			w.sync()
			w.sync()
			equal(w, "issues", len(w.titled("flood")), 5)
			equal(w, "issues of the smallest", len(w.titled("flood a"))+len(w.titled("flood b")), 0)
			equal(w, "listed", strings.Count(w.status().Body, "not opened yet"), 2)
		},
		func() {
			w.sync()
			equal(w, "issues", len(w.titled("flood")), 7)
		},
		func() {
			w.hub.DeleteIssue(w.issue(deleted).Number)
			w.hub.TransferIssue(w.issue(moved).Number, true)
			event(deleted, finding.Worsen)
			event(moved, finding.Fix)
			w.sync()
			equal(w, "issues", len(w.titled("flood")), 6)
			w.expect(w.issue(moved), "closed", "Fixed")
			has(w, w.status().Body, "deleted or moved")
		},
		quiet,
		func() {
			standing := w.status().Number
			w.options.Digest = "nightly"
			w.sync()
			w.night()
			w.sync()
			digests := w.titled("Performance on 2026-04-0")
			equal(w, "states", w.hub.Issue(standing).State+" "+digests[0].State+" "+digests[1].State, "closed closed open")
		},
	}
	for _, night := range nights {
		w.night()
		night()
	}
	equal(w, "commands obeyed", len(w.obeyed), 8)
}

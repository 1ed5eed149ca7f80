package notifier_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/finding"
	"github.com/perfbot/perfbot/internal/githubtest"
)

func posted(t *testing.T) (*world, int64) {
	w := newWorld(t)
	id := w.add(regression("encode", 0.2))
	w.sync()
	return w, id
}

func TestOneCallDeliversThroughAnyPassingFault(t *testing.T) {
	for _, simple := range []bool{false, true} {
		for _, fault := range []githubtest.Fault{
			githubtest.BadGateway, githubtest.Drop, githubtest.LoseReply, githubtest.FailAfter, githubtest.EmptyReply,
			githubtest.SecondaryLimit, githubtest.SecondaryLimit429, githubtest.SecondaryLimitBare,
		} {
			t.Run(fmt.Sprint(simple, fault), func(t *testing.T) {
				w := newWorld(t)
				w.hub.Configure(func(s *githubtest.Settings) { s.Simple = simple })
				id, start := w.add(regression("encode", 0.2)), w.now()
				w.hub.FailNext("POST", "/issues", fault)
				w.sync()
				w.happen(id, finding.Event{Kind: finding.Fix})
				w.hub.FailNext("POST", "/comments", fault)
				w.sync()
				w.happen(id, finding.Event{Kind: finding.Return})
				w.hub.FailNext("PATCH", "", fault)
				w.sync()
				equal(w, "issues", len(w.hub.Issues()), 1)
				w.expect(w.issue(id), "open", "Fixed", "is back")
				equal(w, "waited over three minutes", w.now().Sub(start) > 3*time.Minute, false)
			})
		}
	}
}

func TestLongLimitIsRememberedNotWaitedFor(t *testing.T) {
	for _, fault := range []githubtest.Fault{githubtest.PrimaryLimit, githubtest.PrimaryLimit429} {
		w := newWorld(t)
		id, start := w.add(regression("encode", 0.2)), w.now()
		w.hub.FailNext("POST", "/issues", fault)
		has(w, fmt.Sprint(w.publish()), "rate limit", "02:30:00Z")
		requests := len(w.hub.Requests())
		has(w, fmt.Sprint(w.poll(), w.publish()), "rate limit")
		equal(w, "requests", len(w.hub.Requests()), requests)
		equal(w, "time", w.now(), start)
		w.wait(30 * time.Minute)
		w.sync()
		w.expect(w.issue(id), "open")
	}
}

func TestLimitOnEveryWriteBacksOff(t *testing.T) {
	w := newWorld(t)
	w.add(regression("encode", 0.2))
	w.hub.Inject(func(r githubtest.Request) githubtest.Fault {
		return map[string]githubtest.Fault{"POST": githubtest.SecondaryLimit429}[r.Method]
	})
	for range 60 {
		has(w, fmt.Sprint(w.publish()), "rate limit")
		w.wait(time.Minute)
	}
	equal(w, fmt.Sprint(w.writes(), " tries in an hour is too many"), w.writes() > 7, false)
}

func TestFailedLookupsDoNotHoldUpTheIssue(t *testing.T) {
	w := newWorld(t)
	id := w.add(regression("encode", 0.2))
	w.hub.AddPull(githubtest.Pull{Author: "contributor", Head: w.finding(id).Bad, Merged: true})
	w.hub.Configure(func(s *githubtest.Settings) { s.NoPush = true })
	w.hub.Inject(func(r githubtest.Request) githubtest.Fault {
		if strings.HasSuffix(r.Path, "/issues") {
			return githubtest.NoFault
		}
		return githubtest.BadGateway
	})
	w.must(w.publish())
	lacks(w, w.issue(id).Body, "(#1)")
	w.hub.Inject(nil)
	w.must(w.publish())
	has(w, w.issue(id).Body, "(#1)")
}

func TestLaggingListIsMended(t *testing.T) {
	w := newWorld(t)
	w.hub.Configure(func(s *githubtest.Settings) { s.ListLag = 8 * time.Minute })
	w.add(regression("encode", 0.2))
	w.hub.FailNext("POST", "/issues", githubtest.LoseReply)
	w.sync()
	w.wait(9 * time.Minute)
	w.sync()
	w.expect(w.hub.Issue(1), "closed")
	has(w, w.hub.Issue(1).Body, "Duplicate of #2")
	w.expect(w.hub.Issue(2), "open")
}

func TestOldBackupDoublesNothingAndAPastedMarkerFoolsNobody(t *testing.T) {
	w := newWorld(t)
	w.sync()
	backup := &ledger{posts: maps.Clone(w.ledger.posts), bookmarks: maps.Clone(w.ledger.bookmarks)}
	kept, removed := w.add(regression("encode", 0.2)), w.add(regression("launch", 0.1))
	w.sync()
	pasted := w.hub.OpenIssue("stranger", "pasted", w.issue(removed).Body)
	w.hub.DeleteIssue(w.issue(removed).Number)
	w.ledger = backup
	w.sync()
	equal(w, "kept issue", w.issue(kept).Number, 1)
	equal(w, "new issue", w.issue(removed).Number, pasted+1)
}

func TestTwoPerfbotsShareARepository(t *testing.T) {
	w := newWorld(t)
	w.night()
	w.sync()
	w.ledger = newLedger()
	w.sync()
	equal(w, "status issues", len(w.hub.Issues()), 2)
}

func TestClosedRepositoryIsAnErrorAndLosesNothing(t *testing.T) {
	for advice, settings := range map[string]githubtest.Settings{
		"unarchive": {Archived: true}, "turn on issues": {IssuesDisabled: true}, "upgrade perfbot": {VersionRetired: true},
		"the permission issues=write": {Denied: []string{"issues=write"}},
	} {
		w, id := posted(t)
		w.happen(id, finding.Event{Kind: finding.Fix})
		w.hub.Configure(func(s *githubtest.Settings) { *s = settings; s.Now = w.now })
		has(w, fmt.Sprint(w.publish()), advice)
		_ = w.poll()
		w.hub.Configure(func(s *githubtest.Settings) { *s = githubtest.Settings{Now: w.now} })
		w.sync()
		w.expect(w.issue(id), "closed", "Fixed")
	}
}

func TestUnseenCloseAndReopeningAreNotUndone(t *testing.T) {
	w, id := posted(t)
	w.happen(id, finding.Event{Kind: finding.Fix})
	w.happen(id, finding.Event{Kind: finding.Return})
	w.hub.CloseIssue(1, maintainer, "completed")
	w.must(w.publish())
	w.expect(w.issue(id), "closed")
	w.sync()
	w.expect(w.issue(id), "closed", "Done: close")

	// The close gets through, the process dies, and a person reopens.
	w, id = posted(t)
	w.happen(id, finding.Event{Kind: finding.Fix})
	w.ledger.dies = func() bool { return w.hub.Issue(1).State == "closed" }
	has(w, fmt.Sprint(w.publish()), "killed")
	w.ledger.dies = nil
	w.hub.ReopenIssue(1)
	w.sync()
	w.expect(w.issue(id), "open", "Fixed")
}

func TestCloseSurvivesAnUndeliveredReply(t *testing.T) {
	for reason, state := range map[string]string{"completed": "open", "not_planned": "closed"} {
		w, id := posted(t)
		w.hub.CloseIssue(1, maintainer, reason)
		w.hub.Inject(func(r githubtest.Request) githubtest.Fault {
			return map[string]githubtest.Fault{"POST": githubtest.BadGateway}[r.Method]
		})
		has(w, fmt.Sprint(w.poll()), "502")
		w.hub.Inject(nil)
		w.finding(id).Apply(finding.Event{Kind: finding.Persist})
		w.must(w.publish())
		w.sync()
		equal(w, "state", w.issue(id).State, state)
		equal(w, "commands", len(w.obeyed), 1)
		has(w, w.issue(id).Comments[0].Body, "Done")
	}
}

func TestTransferredIssues(t *testing.T) {
	w, id := posted(t)
	w.hub.TransferIssue(1, false)
	w.happen(id, finding.Event{Kind: finding.Worsen})
	w.sync()
	equal(w, "issues", len(w.hub.Issues()), 1)

	// A close in the other repository shows in no list of ours.
	w, id = posted(t)
	w.hub.TransferIssue(1, true)
	w.hub.CloseIssue(1, maintainer, "not_planned")
	w.happen(id, finding.Event{Kind: finding.Worsen})
	w.sync()
	w.sync()
	equal(w, "state", w.finding(id).State, finding.Accepted)
}

func TestEditedBodies(t *testing.T) {
	w, id := posted(t)
	w.night()
	w.sync()
	w.hub.EditIssue(1, func(i *githubtest.Issue) { i.Body = "All my own words" })
	w.hub.EditIssue(2, func(i *githubtest.Issue) { i.Body = strings.Replace(i.Body, "Head", "My note. Head", 1) })
	w.happen(id, finding.Event{Kind: finding.Fix})
	for range 2 {
		w.night()
		w.sync()
	}
	w.expect(w.issue(id), "closed", "Fixed")
	equal(w, "body", w.issue(id).Body, "All my own words")
	has(w, w.status().Body, "My note", "this is run 3")
	lacks(w, w.status().Body, "this is run 2")

	w.hub.DeleteIssue(2)
	w.night()
	w.sync()
	has(w, w.status().Body, "this is run 4")
}

func TestTokenFollowsNoLinkOrRedirectToAnotherHost(t *testing.T) {
	var visits atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { visits.Add(1) }))
	defer other.Close()
	for _, handler := range []http.HandlerFunc{
		func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, other.URL, http.StatusTemporaryRedirect)
		},
		func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Link", "<"+other.URL+`>; rel="next"`)
			fmt.Fprint(w, "[]")
		},
	} {
		server := httptest.NewServer(handler)
		defer server.Close()
		w := newWorld(t)
		w.options.APIURL = server.URL
		w.add(regression("encode", 0.2))
		equal(w, "delivered", w.publish() == nil, false)
		equal(w, "visits to the other host", visits.Load(), 0)
	}
}

func TestAppOnEnterpriseServer(t *testing.T) {
	w := newWorld(t)
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	w.must(err)
	w.hub.Configure(func(s *githubtest.Settings) { s.AppKey = &key.PublicKey })
	w.options.Token, w.options.AppID, w.options.APIURL = "", githubtest.AppID, w.hub.URL+"api/v3"
	w.options.AppKey = pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
	n, id := w.start(), w.add(regression("encode", 0.2))
	w.hub.FailNext("POST", "/issues", githubtest.LoseReply)
	w.must(n.Publish(w.Context(), w.feed))
	w.wait(2 * time.Hour)
	w.happen(id, finding.Event{Kind: finding.Worsen})
	w.must(n.Publish(w.Context(), w.feed))
	w.hub.RevokeAppTokens()
	w.happen(id, finding.Event{Kind: finding.Fix})
	w.must(n.Publish(w.Context(), w.feed))
	equal(w, "issues", len(w.hub.Issues()), 1)
	equal(w, "author", w.issue(id).Author, githubtest.AppBot)
	w.expect(w.issue(id), "closed", "worse", "Fixed")
}

func TestTwoSuitesOnOnePullRequest(t *testing.T) {
	w := newWorld(t)
	w.options.Suites = append(w.options.Suites, bench.Suite{Name: "python", Repo: "git@github.com:Acme/Binding.git"})
	number := w.hub.AddPull(githubtest.Pull{Author: "stranger"})
	report := func(head string, state bench.RunState, comparisons ...bench.Comparison) {
		first := w.pullRun(number, head, state, comparisons...)
		second := first
		second.Run.Suite = "python"
		w.feed.Pulls = []finding.Outcome{first, second}
		w.sync()
		w.sync()
	}
	w.hub.FailNext("POST", "/comments", githubtest.LoseReply)
	report(sha("old"), bench.Running)
	w.hub.DeleteComment(2)
	report(sha("new"), bench.Done, compared("encode", 100, 0))
	w.expect(w.hub.Issue(number), "open", "No slowdown**: 1 unchanged.\n\nSuite `binding`", "Suite `python`")
	has(w, fmt.Sprint(w.hub.Statuses(sha("old"))), "error perfbot/python Superseded")
	equal(w, "statuses", len(w.hub.Statuses(sha("new"))), 2)
}

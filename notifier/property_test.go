package notifier_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/perfbot/perfbot/internal/finding"
	"github.com/perfbot/perfbot/internal/githubtest"
)

var seeds = flag.Uint64("seeds", 24, "how many random histories to try")

// chaos is one random history.
type chaos struct {
	*world
	random *rand.Rand
	// doubling lets the network repeat creates too, which no client can prevent.
	doubling bool
	commands int
	// byPerson is the state in which a person left a finding's issue, until the
	// finding gives perfbot a new reason to change it.
	byPerson map[int64]string
}

// TestAnyFailuresLeaveOneIssueInTheRightState fails, drops, limits or repeats
// requests and kills the process at random, while findings and people move on.
func TestAnyFailuresLeaveOneIssueInTheRightState(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			c := &chaos{world: newWorld(t), random: rand.New(rand.NewPCG(seed, 0)), doubling: seed%4 == 3, byPerson: map[int64]string{}}
			c.options.MaxNewIssues = 100
			c.sync()
			c.breakThings(seed)
			for range 10 {
				c.night()
				for range 3 {
					c.wait(time.Minute)
					c.act()
					// Failures are expected; what counts is the end.
					_, _ = c.poll(), c.publish()
				}
			}
			c.hub.Inject(nil)
			c.ledger.dies = nil
			c.wait(2 * time.Hour)
			c.sync()
			c.sync()
			c.verify()
		})
	}
}

func (c *chaos) breakThings(seed uint64) {
	var turn sync.Mutex
	network := rand.New(rand.NewPCG(seed, 1))
	c.hub.Configure(func(s *githubtest.Settings) { s.PageSize = 5 })
	c.hub.Inject(func(r githubtest.Request) githubtest.Fault {
		turn.Lock()
		defer turn.Unlock()
		fault := githubtest.Fault(1 + network.IntN(int(githubtest.Repeat)))
		long := fault == githubtest.PrimaryLimit || fault == githubtest.PrimaryLimit429
		odds := 8
		if r.Method != "GET" {
			odds = 2
		}
		if network.IntN(odds) > 0 || long && network.IntN(4) > 0 || fault == githubtest.Repeat && r.Method == "POST" && !c.doubling {
			return githubtest.NoFault
		}
		return fault
	})
	c.ledger.dies = func() bool {
		// A process killed between a rate limit and noting it cannot know of it,
		// so the restart has to take as long.
		dies := c.random.IntN(25) == 0
		if dies {
			c.wait(time.Hour)
		}
		return dies
	}
}

func name(id int64) string { return fmt.Sprintf("benchmark %d is", id) }

func (c *chaos) issuesOf(id int64) []githubtest.Issue {
	var issues []githubtest.Issue
	for _, issue := range c.titled(name(id)) {
		if !c.doubling || !strings.HasPrefix(issue.Body, "Duplicate of") {
			issues = append(issues, issue)
		}
	}
	return issues
}

func (c *chaos) act() {
	if len(c.feed.Findings) == 0 || c.random.IntN(5) == 0 {
		c.add(regression(fmt.Sprintf("benchmark %d", len(c.feed.Findings)+1), 0.2))
		return
	}
	f := c.finding(1 + c.random.Int64N(int64(len(c.feed.Findings))))
	issues := c.issuesOf(f.ID)
	switch action := c.random.IntN(8); {
	case action < 5:
		kind := []finding.EventKind{finding.Worsen, finding.Narrow, finding.Fix, finding.Return, finding.Persist}[action]
		// The head makes each event's comment differ from all others.
		head := sha(fmt.Sprint(f.ID, len(f.Events)))
		if f.Apply(finding.Event{Kind: kind, At: c.now(), Head: head}) && action >= 2 {
			delete(c.byPerson, f.ID)
		}
	case len(issues) != 1:
	case action == 5:
		c.commands++
		c.hub.Comment(issues[0].Number, maintainer, "/perfbot rerun")
	case issues[0].State == "open" && f.State == finding.Open:
		c.hub.CloseIssue(issues[0].Number, maintainer, []string{"completed", "not_planned"}[action-6])
		c.byPerson[f.ID] = "closed"
	}
}

func (c *chaos) verify() {
	acknowledged := 0
	for _, f := range c.feed.Findings {
		issues := c.issuesOf(f.ID)
		if len(issues) == 0 && f.State != finding.Open {
			continue
		}
		equal(c, "issues of "+name(f.ID), len(issues), 1)
		want := "closed"
		if f.State == finding.Open && !f.AwaitsCheck() {
			want = "open"
		}
		equal(c, fmt.Sprintf("state after %+v", f.Events), issues[0].State, want)
		equal(c, "a person's close was undone", c.byPerson[f.ID] == "closed" && want == "open", false)
		equal(c, "the body says fixed", strings.Contains(issues[0].Body, "**Fixed**"), f.State == finding.Fixed)
		seen := map[string]bool{}
		for _, comment := range issues[0].Comments {
			if comment.Author != githubtest.Bot || seen[comment.Body] && c.doubling {
				continue
			}
			equal(c, "doubled: "+comment.Body, seen[comment.Body], false)
			seen[comment.Body] = true
			acknowledged += strings.Count(comment.Body, "Done: rerun")
		}
	}
	reruns := 0
	for _, command := range c.obeyed {
		equal(c, "who gave a command", command.By, maintainer)
		if command.Verb == finding.VerbRerun {
			reruns++
		}
	}
	equal(c, "commands obeyed", reruns, c.commands)
	equal(c, "commands acknowledged", acknowledged, c.commands)
	open := 0
	for _, issue := range c.titled("Performance status") {
		if issue.State == "open" {
			open++
		}
	}
	equal(c, "open status issues", open, 1)
	writes := c.writes()
	c.sync()
	equal(c, "writes once all is told", c.writes(), writes)
}

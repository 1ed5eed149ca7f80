package notifier

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/perfbot/perfbot/internal/finding"
	"github.com/perfbot/perfbot/notifier/internal/render"
)

// draft is what one issue should show.
type draft struct {
	key, suite string
	finding    int64
	// page is zero for an issue whose text is final.
	page render.Page
	// create is false for an issue that is kept current only if it exists.
	create bool
	night  int64
	// since is a time before which the issue cannot have been opened.
	since time.Time

	// turn changes whenever there is a new reason to open or close the issue.
	// Between turns its state is left to people.
	turn int
	// closeAs is GitHub's state_reason, or empty for an open issue.
	closeAs string
	// comment, if any, tells the news among the finding's first so many events.
	comment, commentKey string
	events              int
}

func (d draft) text() string { return digest(d.page.Title, d.page.Body) }

// stale reports whether the issue needs any request at all.
func (d draft) stale(r *record) bool {
	if !r.posted() {
		return d.create || r.mayExist()
	}
	return !r.Done && (d.page.Title != "" && d.text() != r.Text || d.turn != r.Turn || d.events != r.Events || r.Setting != nil)
}

// plan decides what should be shown, from the feed and the records alone.
type plan struct {
	*Notifier
	feed    finding.Feed
	records records
}

const (
	findingPrefix = "finding/"
	statusPrefix  = "status/"
)

// findingKey has the time too, since a restored backup hands out IDs again.
func findingKey(f finding.Finding) string {
	return fmt.Sprintf("%s%d/%d", findingPrefix, f.ID, f.FoundAt().Unix())
}

// findings drafts the issue of each finding that has or needs one, worst first.
func (p plan) findings() ([]draft, error) {
	nights, opened := map[string]int64{}, map[string]int{}
	for _, night := range p.feed.Nights {
		nights[night.Run.Suite] = night.Run.ID
	}
	findings := slices.SortedStableFunc(slices.Values(p.feed.Findings), render.WorstFirst)
	for _, f := range findings {
		if r := p.records.of(findingKey(f)); r.mayExist() && r.Night == nights[f.Suite] && f.Kind != finding.Broken {
			opened[f.Suite]++
		}
	}
	var drafts []draft
	for _, f := range findings {
		r := p.records.of(findingKey(f))
		create := f.Kind != finding.Improvement && f.State == finding.Open && !f.AwaitsCheck()
		if create && !r.mayExist() && f.Kind != finding.Broken && p.github != nil {
			opened[f.Suite]++
			create = opened[f.Suite] <= p.options.MaxNewIssues
		}
		// A settled issue is left as it is, however long the history grows.
		if settled := f.State != finding.Open && r.posted() && r.Events == len(f.Events); settled || !create && !r.mayExist() {
			continue
		}
		d, err := p.finding(f, r)
		if err != nil {
			return nil, err
		}
		d.create, d.night = create, nights[f.Suite]
		drafts = append(drafts, d)
	}
	return drafts, nil
}

func (p plan) finding(f finding.Finding, r *record) (d draft, err error) {
	var from render.Origin
	if len(f.Culprits) == 1 && r.Origin.SHA == f.Culprits[0].SHA {
		from.Pull = r.Origin.Pull
		if p.options.MentionAuthors {
			from.Mention = r.Origin.Author
		}
	}
	d = draft{key: r.Key, suite: f.Suite, finding: f.ID, since: f.FoundAt(), events: len(f.Events), turn: r.Turn}
	// After a person's close there is nothing to do until it has been checked.
	if at := lastOf(f.Events, stateEvents...); !f.AwaitsCheck() {
		d.turn = at + 1
		d.closeAs = map[finding.State]string{finding.Fixed: "completed", finding.Accepted: "not_planned"}[f.State]
	}
	renderer := p.renderer(f.Suite)
	if d.page, err = renderer.Issue(f, from); err != nil {
		return d, err
	}
	if at := news(f, r); at >= 0 {
		d.commentKey = fmt.Sprintf("event/%s/%d", r.Key, at)
		d.comment, err = renderer.Comment(f, from, f.Events[at])
	}
	return d, err
}

// stateEvents are those that open or close an issue.
var stateEvents = []finding.EventKind{finding.Fix, finding.Accept, finding.Return, finding.Persist}

func lastOf(events []finding.Event, kinds ...finding.EventKind) int {
	for i, event := range slices.Backward(events) {
		if slices.Contains(kinds, event.Kind) {
			return i
		}
	}
	return -1
}

// news picks the one untold event that is worth a comment, or -1. A change of
// state outranks growth, which outranks narrowing; the body has them all.
func news(f finding.Finding, r *record) int {
	if f.AwaitsCheck() {
		return -1
	}
	toldEvents := f.Events[:min(r.Events, len(f.Events))]
	for _, kinds := range [][]finding.EventKind{stateEvents, {finding.Worsen}, {finding.Narrow}} {
		at := lastOf(f.Events, kinds...)
		if at < len(toldEvents) {
			continue
		}
		event := f.Events[at]
		acknowledged := event.Kind == finding.Accept && r.Answered != nil && r.Answered.By == event.By
		fixedAgain := event.Kind == finding.Fix && len(toldEvents) > 0 && toldEvents[len(toldEvents)-1].Kind == finding.Fix
		if acknowledged || fixedAgain {
			return -1
		}
		return at
	}
	return -1
}

// status drafts a suite's status issue. It links to the findings' issues, so it
// is planned once they have been sent.
func (p plan) status(night finding.Outcome) (d draft, err error) {
	suite, dated := night.Run.Suite, p.options.Digest == "nightly" && p.github != nil
	d = draft{key: statusPrefix + suite, suite: suite, create: true}
	if dated {
		d.key, d.since = fmt.Sprintf("%s/%d", d.key, night.Run.ID), night.Run.QueuedAt
	}
	links := map[int64]string{}
	for _, f := range p.feed.Findings {
		if f.Live() && f.State == finding.Open {
			links[f.ID] = p.link(f)
		}
	}
	d.page, err = p.renderer(suite).Status(render.Status{Night: night, Feed: p.feed, Links: links, Dated: dated, Now: p.options.Now()})
	return d, err
}

func (p plan) link(f finding.Finding) string {
	switch r := p.records.of(findingKey(f)); {
	case p.github == nil:
		return fmt.Sprintf("[%d](%s)", f.ID, findingFile(f.ID))
	case r.Done:
		return "deleted or moved"
	case r.Number != 0:
		return fmt.Sprintf("#%d", r.Number)
	}
	return "not opened yet"
}

// retired closes the status issues that the current one has replaced.
func (p plan) retired(current draft) []draft {
	var drafts []draft
	for _, key := range slices.Sorted(maps.Keys(p.records)) {
		if strings.HasPrefix(key, statusPrefix) && key != current.key && p.records[key].Suite == current.suite {
			drafts = append(drafts, draft{key: key, suite: current.suite, turn: 1, closeAs: "completed"})
		}
	}
	return drafts
}

package notifier_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/perfbot/perfbot/internal/githubtest"
)

const year = 365 * 24 * time.Hour

func TestRateLimitMetUnderAWrongClockEndsWithIt(t *testing.T) {
	w := newWorld(t)
	id := w.add(regression("encode", 0.2))
	w.hub.FailNext("POST", "/issues", githubtest.PrimaryLimit)
	has(w, fmt.Sprint(w.publish()), "rate limit")
	// The host's clock alone goes back; GitHub's has passed the limit.
	w.wait(time.Hour)
	w.options.Now = func() time.Time { return w.now().Add(-year) }
	w.must(w.publish())
	w.expect(w.issue(id), "open")
}

func TestFirstContactUnderAWrongClockStopsNoCommand(t *testing.T) {
	w := newWorld(t)
	id := w.add(regression("encode", 0.2))
	w.options.Now = func() time.Time { return w.now().Add(year) }
	w.sync()
	w.options.Now = w.now
	w.hub.Comment(w.issue(id).Number, "maintainer", "/perfbot rerun")
	w.sync()
	equal(w, "comments, with the reply", len(w.issue(id).Comments), 2)
}

package notifier_test

import (
	"strings"
	"testing"

	"github.com/perfbot/perfbot/internal/bench"
)

func TestTitleFollowsAnUndecidedCheckThatRulesOutTheOldSize(t *testing.T) {
	for reach, retitled := range map[float64]bool{0.05: true, 5: false} {
		w, f := newWorld(t), fullRegression()
		now := withVerdict(f.Changes[0].Comparison, bench.Undecided, "")
		now.Change = around(0.011, reach)
		f.Changes[0].Now = &now
		id := w.add(f)
		w.sync()
		if title := w.issue(id).Title; strings.Contains(title, "now +1.1%") != retitled {
			t.Errorf("within ±%v, the title is %q", reach, title)
		}
	}
}
